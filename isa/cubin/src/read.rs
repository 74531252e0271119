//! Reads a cubin from ELF, in NVIDIA's ABIs 4 to 8.

use gpuc_base::{AddressSize, Arch};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, Sym};
use rustc_hash::FxHashMap;

use crate::contents::*;
use crate::format::*;
use crate::{ImageError, fault, limits, lines, records};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    Metadata,
}

struct RawRelocation {
    offset: u64,
    kind: u32,
    symbol: u32,
    addend: i64,
}

struct RawSection<'a> {
    name: &'a str,
    flags: u64,
    info: u32,
    size: u64,
    align: u32,
    data: &'a [u8],
    /// They apply to the section that `info` refers to.
    relocations: Vec<RawRelocation>,
}

struct RawSymbol {
    symbol: Symbol,
    kind: elf::SymbolType,
    other: u8,
    section: usize,
}

/// The part of the cubin that a section became.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Other,
    Code(usize),
    /// A segment: its function's position, or none for the module, and its own position there.
    Data(Option<usize>, usize),
}

impl Cubin {
    /// Reads a cubin for any architecture. Its instruction set's crate checks it against the limits of the chip.
    pub fn read(bytes: &[u8]) -> Result<Cubin, ImageError> {
        read(bytes, Extent::Whole)
    }

    /// Reads what a launch needs to know: functions, parameters, variables and records. It leaves out the code, the data,
    /// their relocations and the line table, and so accepts a cubin whatever those hold.
    pub fn read_metadata(bytes: &[u8]) -> Result<Cubin, ImageError> {
        read(bytes, Extent::Metadata)
    }
}

fn read(bytes: &[u8], extent: Extent) -> Result<Cubin, ImageError> {
    match bytes {
        [0x7f, b'E', b'L', b'F', 1, ..] => read_class::<FileHeader32<LE>>(bytes, AddressSize::Bits32, extent),
        [0x7f, b'E', b'L', b'F', 2, ..] => read_class::<FileHeader64<LE>>(bytes, AddressSize::Bits64, extent),
        _ => fault("this is not a cubin: it does not start as an ELF file does"),
    }
}

pub(crate) fn text(bytes: &[u8]) -> Result<&str, ImageError> {
    std::str::from_utf8(bytes).or_else(|_| fault("a name in the cubin is not UTF-8"))
}

fn read_class<Elf: FileHeader<Endian = LE>>(
    bytes: &[u8],
    address_size: AddressSize,
    extent: Extent,
) -> Result<Cubin, ImageError> {
    let header = Elf::parse(bytes)?;
    if header.e_machine(LE) != elf::EM_CUDA {
        return fault("this is not a cubin: the ELF file is for another machine");
    }
    // A driver is given no length, so all that the headers describe must be there.
    header.program_headers(LE, bytes)?;
    let table = header.sections(LE, bytes)?;
    let mut sections = Vec::new();
    let mut copied_bytes = 0;
    for raw in table.iter() {
        let mut section = read_section::<Elf>(raw, text(table.section_name(LE, raw)?)?, bytes)?;
        // The `.nv.merc` sections of sm_100 and later share their bytes with others, and are not read.
        if !section.name.starts_with(".nv.merc") {
            copied_bytes += section.data.len();
        }
        if copied_bytes > bytes.len() {
            return fault("the cubin's sections overlap");
        }
        if extent == Extent::Whole && !section.name.starts_with(".nv.merc") {
            section.relocations = read_relocations::<Elf>(raw, bytes)?;
        }
        sections.push(section);
    }
    let symbol_table = table.symbols(LE, bytes, elf::SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    for (number, raw) in symbol_table.enumerate() {
        let kind = raw.st_type();
        let section = symbol_table.symbol_section(LE, raw, number)?.map_or(0, |section| section.0);
        let name = match sections.get(section) {
            Some(section) if kind == elf::STT_SECTION => section.name,
            _ => text(symbol_table.symbol_name(LE, raw)?)?,
        };
        let binding = match raw.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        };
        let symbol =
            Symbol { name: name.into(), offset: raw.st_value(LE).into(), size: raw.st_size(LE).into(), binding };
        symbols.push(RawSymbol { symbol, kind, other: raw.st_other().0, section });
    }
    let named = symbols.iter_mut().filter(|raw| raw.kind != elf::STT_SECTION);
    rename_namesakes(named.filter_map(|raw| {
        Some((sections.get(raw.section)?.name, raw.symbol.binding == Binding::Local, &mut raw.symbol.name))
    }));
    let flags = header.e_flags(LE).0;
    let cubin = if header.e_ident().abi_version > ABI_VERSION {
        let compatibility = sections.iter().find(|section| section.name == COMPATIBILITY);
        let is_specific = flags & FLAG_SPECIFIC_ABI_8 != 0
            || compatibility.is_some_and(|section| records::says_architecture_specific(section.data));
        Cubin::new(Arch { number: flags >> 8 & 0xff, suffix: is_specific.then_some('a') }, address_size)
    } else {
        let number = flags & 0xff;
        let arch = Arch { number, suffix: (number >= 90 && flags & FLAG_SPECIFIC != 0).then_some('a') };
        Cubin { ptx_arch: (flags >> PTX_ARCH_SHIFT) as u8, ..Cubin::new(arch, address_size) }
    };
    let parts = vec![Part::Other; sections.len()];
    Reader { extent, sections: &sections, symbols: &symbols, parts, functions: FxHashMap::default(), cubin }.read()
}

/// A linker may leave several files' static variables with one name, and a relocation here goes by name. So the later
/// ones get a number. Each symbol comes as its section, whether it is local, and its name.
pub(crate) fn rename_namesakes<'a>(symbols: impl Iterator<Item = (&'a str, bool, &'a mut String)>) {
    let is_of_module = |section| matches!(parse_space(section), Some((space, None)) if space != Space::Shared);
    let mut variables: Vec<_> = symbols.filter(|(section, ..)| is_of_module(section)).collect();
    variables.sort_by_key(|&(_, is_local, _)| is_local);
    let mut counts: FxHashMap<String, u32> = FxHashMap::default();
    for (_, is_local, name) in variables {
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        if is_local && *count > 1 {
            *name = format!("{name}${count}");
        }
    }
}

fn read_relocations<Elf: FileHeader<Endian = LE>>(
    section: &Elf::SectionHeader,
    bytes: &[u8],
) -> Result<Vec<RawRelocation>, ImageError> {
    let mut relocations = Vec::new();
    for rel in section.rel(LE, bytes)?.map_or(&[][..], |(list, _)| list) {
        let offset = rel.r_offset(LE).into();
        relocations.push(RawRelocation { offset, kind: rel.r_type(LE).0, symbol: rel.r_sym(LE), addend: 0 });
    }
    for rel in section.rela(LE, bytes)?.map_or(&[][..], |(list, _)| list) {
        relocations.push(RawRelocation {
            offset: rel.r_offset(LE).into(),
            kind: rel.r_type(LE, false).0,
            symbol: rel.r_sym(LE, false),
            addend: rel.r_addend(LE).into(),
        });
    }
    Ok(relocations)
}

fn read_section<'a, Elf: FileHeader<Endian = LE>>(
    section: &Elf::SectionHeader,
    name: &'a str,
    bytes: &'a [u8],
) -> Result<RawSection<'a>, ImageError> {
    Ok(RawSection {
        name,
        flags: section.sh_flags(LE).0,
        info: section.sh_info(LE),
        size: section.sh_size(LE).into(),
        align: (section.sh_addralign(LE).into().clamp(1, limits::ALIGNMENT.into()) as u32).next_power_of_two(),
        data: if section_has_data(name) { section.data(LE, bytes)? } else { &[] },
        relocations: Vec::new(),
    })
}

/// A section of zeroed memory has a size and no bytes, but NVIDIA's tools do not always give it the type `NOBITS`.
pub(crate) fn section_has_data(name: &str) -> bool {
    name != ".nv_debug.shared"
        && parse_space(name.strip_prefix(".nv.merc").unwrap_or(name)).is_none_or(|(space, _)| space.has_data())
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

fn name_of(symbols: &[RawSymbol], number: u32) -> Option<String> {
    symbols.get(number as usize).map(|raw| raw.symbol.name.clone()).filter(|name| !name.is_empty())
}

struct Reader<'a> {
    extent: Extent,
    sections: &'a [RawSection<'a>],
    symbols: &'a [RawSymbol],
    parts: Vec<Part>,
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
        if self.extent == Extent::Whole {
            self.read_lines()?;
        }
        self.cubin.segments.sort_by_key(|segment| segment.space);
        for function in &mut self.cubin.functions {
            function.segments.sort_by_key(|segment| segment.space);
        }
        Ok(self.cubin)
    }

    fn contents(&self, section: &RawSection) -> Vec<u8> {
        match self.extent {
            Extent::Whole => section.data.to_vec(),
            Extent::Metadata => Vec::new(),
        }
    }

    fn read_code(&mut self) -> Result<(), ImageError> {
        for (number, section) in self.sections.iter().enumerate() {
            let Some(name) = section.name.strip_prefix(".text.") else { continue };
            let position = self.cubin.functions.len();
            if self.functions.insert(name, position).is_some() {
                return fault(format!("two sections hold the code of `{name}`"));
            }
            self.parts[number] = Part::Code(position);
            self.cubin.functions.push(Function {
                name: name.into(),
                code: self.contents(section),
                registers: section.info >> REGISTERS_SHIFT,
                barriers: (section.flags >> BARRIERS_SHIFT) as u32 & 0x7f,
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
            let function = owner.and_then(|name| self.functions.get(name).copied());
            if function.is_none() && owner.is_some() {
                if self.extent == Extent::Metadata || section.name.starts_with(RESERVED_SHARED) {
                    continue;
                }
                return fault(format!("the section `{}` belongs to no function", section.name));
            }
            if space == Space::Constant(LAUNCH_BANK) {
                continue;
            }
            let data = self.contents(section);
            let segments =
                function.map_or(&mut self.cubin.segments, |position| &mut self.cubin.functions[position].segments);
            self.parts[number] = Part::Data(function, segments.len());
            segments.push(Segment { size: section.size, align: section.align, data, ..Segment::new(space) });
        }
        Ok(())
    }

    fn part(&self, section: usize) -> Part {
        self.parts.get(section).copied().unwrap_or(Part::Other)
    }

    fn segment(&mut self, function: Option<usize>, position: usize) -> &mut Segment {
        &mut function.map_or(&mut self.cubin.segments, |function| &mut self.cubin.functions[function].segments)
            [position]
    }

    fn read_symbols(&mut self) -> Result<(), ImageError> {
        for RawSymbol { symbol, kind, other, section } in self.symbols {
            let part = self.part(*section);
            if *kind == elf::STT_SECTION || symbol.name.is_empty() {
                continue;
            }
            // In an object file, the value of a shared variable is its alignment. The linker gives it its place.
            let end = if other & SHARED_VARIABLE == 0 { symbol.offset.saturating_add(symbol.size) } else { 0 };
            if self.extent == Extent::Whole && part != Part::Other && end > self.sections[*section].size {
                return fault(format!("the symbol `{}` lies outside its section", symbol.name));
            }
            match part {
                Part::Code(position) => {
                    let function = &mut self.cubin.functions[position];
                    if function.name == symbol.name {
                        function.is_kernel = other & ENTRY != 0;
                        function.binding = symbol.binding;
                    } else {
                        function.routines.push(symbol.clone());
                    }
                }
                Part::Data(function, position) => self.segment(function, position).variables.push(symbol.clone()),
                Part::Other if (Handle::TEXTURE..=Handle::SAMPLER).contains(&kind.0) => {
                    self.cubin.handles.push(Handle { name: symbol.name.clone(), kind: kind.0 });
                }
                Part::Other => {}
            }
        }
        for function in &mut self.cubin.functions {
            function.routines.sort_by_key(|routine| routine.offset);
        }
        let own_segments = self.cubin.functions.iter_mut().flat_map(|function| &mut function.segments);
        for segment in own_segments.chain(&mut self.cubin.segments) {
            segment.variables.sort_by_key(|variable| variable.offset);
        }
        Ok(())
    }

    fn read_relocations(&mut self) -> Result<(), ImageError> {
        for section in self.sections {
            for &RawRelocation { offset, kind, symbol, addend } in &section.relocations {
                let symbol = if symbol == 0 { Some(String::new()) } else { name_of(self.symbols, symbol) };
                let (bytes, list) = match self.part(section.info as usize) {
                    Part::Code(position) => {
                        let function = &mut self.cubin.functions[position];
                        (&function.code, &mut function.relocations)
                    }
                    Part::Data(function, position) => {
                        let segment = self.segment(function, position);
                        (&segment.data, &mut segment.relocations)
                    }
                    Part::Other => break,
                };
                match symbol.filter(|_| offset < bytes.len() as u64) {
                    Some(symbol) => list.push(Relocation { offset, kind, symbol, addend }),
                    None => return fault(format!("a relocation in `{}` is damaged", section.name)),
                }
            }
        }
        Ok(())
    }

    fn read_records(&mut self) -> Result<(), ImageError> {
        for section in self.sections {
            let Some(owner) = section.name.strip_prefix(".nv.info") else { continue };
            let name_of = |symbol| name_of(self.symbols, symbol);
            let records = records::read(section.data, &name_of)?;
            if let Some(&position) = owner.strip_prefix('.').and_then(|name| self.functions.get(name)) {
                let param_offset = self.cubin.arch.target().parameter_offset;
                self.cubin.functions[position].take_own_records(records, param_offset, &name_of);
                continue;
            }
            for record in records {
                let function = record.symbol.as_deref().and_then(|name| self.functions.get(name));
                if !function.is_some_and(|&position| self.cubin.functions[position].take_module_record(&record)) {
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
        let relocations = lists.flat_map(|section| &section.relocations).filter_map(|relocation| {
            let raw = self.symbols.get(relocation.symbol as usize)?;
            let function = if let Part::Code(position) = self.part(raw.section) { Some(position) } else { None };
            let offset = raw.symbol.offset.wrapping_add_signed(relocation.addend) as u32;
            Some((relocation.offset, lines::Referent { function, offset }))
        });
        let data_of = |name| self.sections.iter().find(|section| section.name == name).map_or(&[][..], |it| it.data);
        let sections = lines::Sections {
            debug_line: self.sections[number].data,
            debug_line_str: data_of(".debug_line_str"),
            debug_str: data_of(".debug_str"),
            relocations: relocations.collect(),
        };
        lines::read(&sections, &mut self.cubin)
    }
}
