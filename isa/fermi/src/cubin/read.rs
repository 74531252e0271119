//! From ELF, as CUDA 3 to 8 wrote it.

use gpuc_base::{AddressSize, Arch};
use object::LittleEndian as LE;
use object::elf::{FileHeader32, FileHeader64, SHT_SYMTAB};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, Sym};
use rustc_hash::FxHashMap;

use super::*;
use crate::limits;

struct RawSection<'a> {
    name: &'a str,
    flags: u64,
    info: u32,
    size: u64,
    align: u32,
    data: &'a [u8],
    /// Of the section that `info` names: offset, kind, symbol and addend.
    relocations: Vec<(u64, u32, u32, i64)>,
}

struct RawSymbol {
    symbol: Symbol,
    kind: u8,
    other: u8,
    section: usize,
}

/// What a section became.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Other,
    Code(usize),
    /// A function's segment or the module's, and its position.
    Data(Option<usize>, usize),
}

impl From<object::Error> for ImageError {
    fn from(error: object::Error) -> ImageError {
        ImageError(format!("the ELF file is damaged: {error}"))
    }
}

impl Cubin {
    pub fn read(bytes: &[u8]) -> Result<Cubin, ImageError> {
        match bytes {
            [0x7f, b'E', b'L', b'F', 1, ..] => read_class::<FileHeader32<LE>>(bytes, AddressSize::Bits32),
            [0x7f, b'E', b'L', b'F', 2, ..] => read_class::<FileHeader64<LE>>(bytes, AddressSize::Bits64),
            _ => fault("this is not a cubin: it does not start as an ELF file does"),
        }
    }
}

fn text(bytes: &[u8]) -> Result<&str, ImageError> {
    std::str::from_utf8(bytes).or_else(|_| fault("a name in the cubin is not UTF-8"))
}

fn read_class<Elf: FileHeader<Endian = LE>>(bytes: &[u8], address_size: AddressSize) -> Result<Cubin, ImageError> {
    let header = Elf::parse(bytes)?;
    if header.e_machine(LE).0 != elf::MACHINE {
        return fault("this is not a cubin: the ELF file is for another machine");
    }
    let flags = header.e_flags(LE).0;
    let arch = Arch::sm(if header.e_ident().abi_version > elf::ABI_VERSION { flags >> 8 } else { flags } & 0xff);
    if !arch.is_fermi() {
        return fault(format!("the cubin is for {arch}, and gpuc reads only those for sm_20 and sm_21"));
    }
    let table = header.sections(LE, bytes)?;
    let sections =
        table.iter().map(|section| read_section::<Elf>(section, text(table.section_name(LE, section)?)?, bytes));
    let sections: Vec<RawSection> = sections.collect::<Result<_, _>>()?;
    let symbol_table = table.symbols(LE, bytes, SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    for raw in symbol_table.iter() {
        let (kind, section) = (raw.st_type().0, usize::from(raw.st_shndx(LE).0));
        let name = match sections.get(section) {
            Some(section) if kind == elf::SECTION => section.name,
            _ => text(symbol_table.symbol_name(LE, raw)?)?,
        };
        let binding = elf::BINDINGS.get(usize::from(raw.st_bind().0)).copied().unwrap_or_default();
        let symbol =
            Symbol { name: name.into(), offset: raw.st_value(LE).into(), size: raw.st_size(LE).into(), binding };
        symbols.push(RawSymbol { symbol, kind, other: raw.st_other().0, section });
    }
    if sections.iter().map(|section| section.data.len()).sum::<usize>() > bytes.len() {
        return fault("the cubin's sections overlap");
    }
    let cubin = Cubin { ptx_arch: (flags >> 16) as u8, ..Cubin::new(arch, address_size) };
    Reader {
        places: vec![Place::Other; sections.len()],
        sections: &sections,
        symbols: &symbols,
        functions: FxHashMap::default(),
        cubin,
    }
    .read()
}

fn read_section<'a, Elf: FileHeader<Endian = LE>>(
    section: &Elf::SectionHeader,
    name: &'a str,
    bytes: &'a [u8],
) -> Result<RawSection<'a>, ImageError> {
    let mut relocations = Vec::new();
    if let Some((list, _)) = section.rel(LE, bytes)? {
        relocations.extend(list.iter().map(|rel| (rel.r_offset(LE).into(), rel.r_type(LE).0, rel.r_sym(LE), 0)));
    }
    if let Some((list, _)) = section.rela(LE, bytes)? {
        let entry = |rel: &Elf::Rela| {
            (rel.r_offset(LE).into(), rel.r_type(LE, false).0, rel.r_sym(LE, false), rel.r_addend(LE).into())
        };
        relocations.extend(list.iter().map(entry));
    }
    // Old tools give shared and local memory a size, and no bytes, whatever the section's type.
    let has_data = parse_space(name).is_none_or(|(space, _)| space.has_data());
    Ok(RawSection {
        name,
        flags: section.sh_flags(LE).0,
        info: section.sh_info(LE),
        size: section.sh_size(LE).into(),
        align: (section.sh_addralign(LE).into().clamp(1, 1 << 16) as u32).next_power_of_two(),
        data: if has_data { section.data(LE, bytes)? } else { &[] },
        relocations,
    })
}

/// A data section's space, and the function that owns it.
fn parse_space(name: &str) -> Option<(Space, Option<&str>)> {
    let rest = name.strip_prefix(".nv.")?;
    let (kind, owner) = rest.split_once('.').map_or((rest, None), |(kind, owner)| (kind, Some(owner)));
    Some(match (kind, owner) {
        ("global", Some("init")) => (Space::GlobalInit, None),
        ("global", None) => (Space::Global, None),
        ("shared", _) => (Space::Shared, owner),
        ("local", _) => (Space::Local, owner),
        _ => (Space::Constant(kind.strip_prefix("constant")?.parse().ok().filter(|&bank| bank < 32)?), owner),
    })
}

struct Reader<'a> {
    sections: &'a [RawSection<'a>],
    symbols: &'a [RawSymbol],
    places: Vec<Place>,
    functions: FxHashMap<&'a str, usize>,
    cubin: Cubin,
}

impl Reader<'_> {
    fn read(mut self) -> Result<Cubin, ImageError> {
        self.read_code()?;
        self.read_segments()?;
        self.read_symbols()?;
        self.read_relocations()?;
        self.read_records()?;
        self.read_lines()?;
        self.cubin.segments.sort_by_key(|segment| segment.space);
        self.cubin.functions.iter_mut().for_each(|function| function.segments.sort_by_key(|segment| segment.space));
        self.cubin.keeps_calls = self.cubin.has_calls_between_sections();
        Ok(self.cubin)
    }

    fn read_code(&mut self) -> Result<(), ImageError> {
        for (number, section) in self.sections.iter().enumerate() {
            let Some(name) = section.name.strip_prefix(".text.") else { continue };
            let (registers, position) = (section.info >> elf::REGISTERS_AT, self.cubin.functions.len());
            if section.data.len() % 4 != 0
                || registers > limits::REGISTERS + 1
                || self.functions.insert(name, position).is_some()
            {
                return fault(format!("the section of `{name}` is damaged"));
            }
            self.places[number] = Place::Code(position);
            self.cubin.functions.push(Function {
                name: name.into(),
                code: section.data.to_vec(),
                registers,
                barriers: (section.flags >> elf::BARRIERS_AT) as u32 & 0x7f,
                stack_bytes: Some(0),
                lacks_stack_record: true,
                ..Function::default()
            });
        }
        Ok(())
    }

    fn read_segments(&mut self) -> Result<(), ImageError> {
        for (number, section) in self.sections.iter().enumerate() {
            let Some((space, owner)) = parse_space(section.name) else { continue };
            let most = match space {
                Space::Constant(_) => limits::BANK_BYTES.into(),
                Space::Shared | Space::Local => crate::abi::WINDOW_BYTES.into(),
                Space::GlobalInit => section.data.len() as u64,
                Space::Global => 1 << 40,
            };
            let function = owner.and_then(|name| self.functions.get(name).copied());
            if section.size > most || function.is_some() != owner.is_some() {
                return fault(format!("the section `{}` is too large, or belongs to no function", section.name));
            }
            if space == Space::Constant(crate::abi::LAUNCH_BANK) {
                continue;
            }
            let segments =
                function.map_or(&mut self.cubin.segments, |position| &mut self.cubin.functions[position].segments);
            self.places[number] = Place::Data(function, segments.len());
            segments.push(Segment {
                size: section.size,
                align: section.align,
                data: section.data.to_vec(),
                ..Segment::new(space)
            });
        }
        Ok(())
    }

    fn place(&self, section: usize) -> Place {
        self.places.get(section).copied().unwrap_or(Place::Other)
    }

    fn segment(&mut self, function: Option<usize>, position: usize) -> &mut Segment {
        &mut function.map_or(&mut self.cubin.segments, |function| &mut self.cubin.functions[function].segments)
            [position]
    }

    fn read_symbols(&mut self) -> Result<(), ImageError> {
        for RawSymbol { symbol, kind, other, section } in self.symbols {
            let place = self.place(*section);
            if *kind == elf::SECTION || symbol.name.is_empty() {
                continue;
            }
            if place != Place::Other && symbol.offset.saturating_add(symbol.size) > self.sections[*section].size {
                return fault(format!("the symbol `{}` lies outside its section", symbol.name));
            }
            match place {
                Place::Code(position) => {
                    let function = &mut self.cubin.functions[position];
                    if function.name == symbol.name {
                        (function.is_kernel, function.binding) = (other & elf::ENTRY != 0, symbol.binding);
                    } else {
                        function.routines.push(symbol.clone());
                    }
                }
                Place::Data(function, position) => self.segment(function, position).variables.push(symbol.clone()),
                Place::Other if (Handle::TEXTURE..=Handle::SAMPLER).contains(kind) => {
                    self.cubin.handles.push(Handle { name: symbol.name.clone(), kind: *kind });
                }
                Place::Other => {}
            }
        }
        let segments = self.cubin.functions.iter_mut().flat_map(|function| {
            function.routines.sort_by_key(|routine| routine.offset);
            &mut function.segments
        });
        segments
            .chain(&mut self.cubin.segments)
            .for_each(|segment| segment.variables.sort_by_key(|variable| variable.offset));
        Ok(())
    }

    fn name_of(&self, symbol: u32) -> Option<String> {
        self.symbols.get(symbol as usize).map(|raw| raw.symbol.name.clone()).filter(|name| !name.is_empty())
    }

    fn read_relocations(&mut self) -> Result<(), ImageError> {
        for section in self.sections {
            for &(offset, kind, symbol, addend) in &section.relocations {
                let symbol = self.name_of(symbol);
                let (bytes, list) = match self.place(section.info as usize) {
                    Place::Code(position) => {
                        let function = &mut self.cubin.functions[position];
                        (&mut function.code, &mut function.relocations)
                    }
                    Place::Data(function, position) => {
                        let segment = self.segment(function, position);
                        (&mut segment.data, &mut segment.relocations)
                    }
                    Place::Other => break,
                };
                let relocation = symbol.map(|symbol| Relocation { offset, kind, symbol });
                match relocation
                    .filter(|it| offset < bytes.len() as u64 && (addend == 0 || it.apply(bytes, addend as u64)))
                {
                    Some(relocation) => list.push(relocation),
                    None => return fault(format!("a relocation in `{}` is damaged", section.name)),
                }
            }
        }
        Ok(())
    }

    fn read_records(&mut self) -> Result<(), ImageError> {
        for section in self.sections {
            let Some(owner) = section.name.strip_prefix(".nv.info") else { continue };
            let records = records::read(section.data, &|symbol| self.name_of(symbol))?;
            if let Some(&position) = owner.strip_prefix('.').and_then(|name| self.functions.get(name)) {
                self.cubin.functions[position].absorb(records)?;
                continue;
            }
            for record in records {
                let function = record.symbol.as_deref().and_then(|name| self.functions.get(name));
                if !function.is_some_and(|&position| self.cubin.functions[position].absorb_size(&record)) {
                    self.cubin.records.push(record);
                }
            }
        }
        Ok(())
    }

    fn read_lines(&mut self) -> Result<(), ImageError> {
        let Some(number) = self.sections.iter().position(|section| section.name == ".debug_line") else {
            return Ok(());
        };
        let lists = self.sections.iter().filter(|section| section.info as usize == number);
        let starts = lists.flat_map(|section| &section.relocations).filter_map(|&(offset, _, symbol, addend)| {
            let raw = self.symbols.get(symbol as usize)?;
            let Place::Code(position) = self.place(raw.section) else { return None };
            Some((offset, (position, raw.symbol.offset.wrapping_add_signed(addend) as u32)))
        });
        lines::read(self.sections[number].data, &starts.collect(), &mut self.cubin)
    }
}
