//! Writes a cubin in a layout that has an entry for everything in it.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf::{self, SectionFlags, SectionType};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};
use rustc_hash::FxHashMap;

use super::parts::{self, Order, Part, Parts, SECTION_NAMES, SYMBOL_NAMES, SYMBOL_TABLE};
use super::{Body, Layout, SectionEntry};
use crate::format::*;
use crate::{Cubin, Function, Relocation, records};

/// A string table that starts with given bytes, and grows by the names that those lack.
struct Strings<'a> {
    bytes: Vec<u8>,
    offsets: FxHashMap<&'a [u8], u32>,
}

impl<'a> Strings<'a> {
    fn of(layout: &'a Layout, name: &str, expected: usize) -> Strings<'a> {
        let given: &[u8] = match layout.sections.iter().find(|section| section.name == name) {
            Some(SectionEntry { body: Body::Bytes(bytes), .. }) if !bytes.is_empty() => bytes,
            _ => &[0],
        };
        let mut strings = Strings {
            bytes: Vec::with_capacity(given.len() + 32 * expected),
            offsets: FxHashMap::with_capacity_and_hasher(expected + 1, Default::default()),
        };
        for string in given.strip_suffix(&[0]).unwrap_or(given).split(|&byte| byte == 0) {
            strings.offsets.entry(string).or_insert(strings.bytes.len() as u32);
            strings.bytes.extend_from_slice(string);
            strings.bytes.push(0);
        }
        strings
    }

    fn offset(&mut self, name: &'a str) -> u32 {
        *self.offsets.entry(name.as_bytes()).or_insert_with(|| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend_from_slice(name.as_bytes());
            self.bytes.push(0);
            offset
        })
    }
}

struct Writer<'a> {
    cubin: &'a Cubin,
    layout: &'a Layout,
    encoder: Encoder<LE>,
    parts: Parts<'a>,
    section_numbers: FxHashMap<&'a str, u32>,
    symbol_numbers: FxHashMap<&'a str, u32>,
}

pub fn write(cubin: &Cubin, layout: &Layout) -> Vec<u8> {
    let mut symbol_numbers = FxHashMap::with_capacity_and_hasher(layout.symbols.len() + 1, Default::default());
    symbol_numbers.insert("", 0);
    for (symbol, number) in layout.symbols.iter().zip(1..) {
        symbol_numbers.entry(symbol.referable_name()).or_insert(number);
    }
    let writer = Writer {
        cubin,
        layout,
        encoder: Encoder::new(LE, true, elf::EM_CUDA),
        parts: parts::parts(cubin, layout),
        section_numbers: layout.sections.iter().map(|section| section.name.as_str()).zip(1..).collect(),
        symbol_numbers,
    };
    let mut out = Vec::with_capacity(cubin.functions.iter().map(|function| function.code.len() + 4096).sum());
    out.resize(writer.encoder.file_header_size() as usize, 0);
    let headers = writer.write_sections(&mut out);
    writer.write_headers(&mut out, &headers);
    out
}

fn pad(out: &mut Vec<u8>, align: u64) {
    out.resize(out.len().next_multiple_of(align.max(1) as usize), 0);
}

impl Writer<'_> {
    fn section_number(&self, name: Option<&str>) -> Option<u32> {
        self.section_numbers.get(name?).copied()
    }

    fn symbol_number(&self, name: &str) -> u32 {
        self.symbol_numbers.get(name).copied().unwrap_or(0)
    }

    /// Returns the header of each section, without the null one.
    fn write_sections(&self, out: &mut Vec<u8>) -> Vec<SectionHeader> {
        let mut section_names = Strings::of(self.layout, SECTION_NAMES, self.layout.sections.len());
        let mut symbol_names = Strings::of(self.layout, SYMBOL_NAMES, self.layout.symbols.len());
        let name_offsets: Vec<u32> = self.layout.sections.iter().map(|it| section_names.offset(&it.name)).collect();
        let symbols = self.symbol_table(&mut symbol_names);
        let mut headers: Vec<SectionHeader> = Vec::with_capacity(name_offsets.len());
        for (section, sh_name) in self.layout.sections.iter().zip(name_offsets) {
            let mut header = SectionHeader {
                sh_name,
                sh_type: SectionType(section.kind),
                sh_flags: SectionFlags(section.flags),
                sh_link: self.section_number(section.link.as_deref()).unwrap_or(0),
                sh_info: self.section_number(section.target.as_deref()).unwrap_or(section.info),
                sh_addralign: section.align.into(),
                sh_entsize: section.entry_size.into(),
                ..SectionHeader::default()
            };
            let bytes = match section.name.as_str() {
                SECTION_NAMES => Some(Cow::from(&section_names.bytes)),
                SYMBOL_NAMES => Some(Cow::from(&symbol_names.bytes)),
                SYMBOL_TABLE => Some(Cow::from(&symbols)),
                _ => self.contents(section, &mut header),
            };
            let original = if let Body::Alias(name) = &section.body { self.section_number(Some(name)) } else { None };
            if let Some(original) = original.and_then(|number| headers.get(number as usize - 1)) {
                (header.sh_offset, header.sh_size) = (original.sh_offset, original.sh_size);
            } else {
                out.extend(&section.gap);
                pad(out, header.sh_addralign);
                header.sh_offset = out.len() as u64;
                if let Some(bytes) = bytes {
                    header.sh_size = header.sh_size.max(bytes.len() as u64);
                    out.extend_from_slice(&bytes);
                    out.resize((header.sh_offset + header.sh_size) as usize, 0);
                }
            }
            headers.push(header);
        }
        headers
    }

    /// The first bytes of a section, or none if it takes no room. It sets the fields that depend on the contents.
    fn contents<'s>(&'s self, section: &'s SectionEntry, header: &mut SectionHeader) -> Option<Cow<'s, [u8]>> {
        let own: &[u8] = if let Body::Bytes(bytes) = &section.body { bytes } else { &[] };
        let order: &Order = if let Body::Records(order) = &section.body { order } else { &[] };
        Some(match (self.parts.get(&section.name).map(|entry| &entry.1), &section.body) {
            (Some(Part::Code(function)), _) => {
                let registers = if self.cubin.arch.number < 90 { function.registers << REGISTERS_SHIFT } else { 0 };
                header.sh_info = registers | self.symbol_number(&function.name);
                if self.layout.header.abi_version <= ABI_VERSION {
                    header.sh_flags.0 |= u64::from(function.barriers) << BARRIERS_SHIFT;
                }
                Cow::from(&function.code)
            }
            (Some(Part::Data(segment)), _) => {
                (header.sh_size, header.sh_addralign) = (segment.size, segment.align.into());
                segment.space.has_data().then_some(Cow::from(&segment.data))?
            }
            (Some(&Part::LaunchBank(size)), _) => {
                header.sh_size = size;
                own.into()
            }
            (Some(&Part::Info(function)), _) => self.records(function, order).into(),
            (Some(Part::Relocations(list)), _) => self.relocations(list, section).into(),
            (Some(Part::Lines(bytes)), _) => bytes.into(),
            (None, &Body::Zeroed(size)) => {
                header.sh_size = size;
                return None;
            }
            (None, _) => own.into(),
        })
    }

    /// A record that the order lacks stays after the one that it follows by default.
    fn records(&self, function: Option<&Function>, order: &Order) -> Vec<u8> {
        let number_of = |name: &str| self.symbol_number(name);
        let list = match function {
            Some(function) => parts::function_records(self.cubin, function, self.layout.header, order, &number_of),
            None => parts::module_records(self.cubin),
        };
        if order.is_empty() {
            return records::write(&list, &number_of);
        }
        let mut ranks: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (rank, (attribute, symbol)) in order.iter().enumerate().rev() {
            ranks.entry((*attribute, symbol.clone())).or_default().push(rank);
        }
        let mut rank = 0;
        let mut ranked = Vec::new();
        for record in list {
            rank = ranks.get_mut(&(record.attribute, record.symbol.clone())).and_then(Vec::pop).unwrap_or(rank);
            ranked.push((rank, record));
        }
        ranked.sort_by_key(|entry| entry.0);
        records::write(&Vec::from_iter(ranked.into_iter().map(|entry| entry.1)), &number_of)
    }

    fn relocations(&self, list: &[Relocation], section: &SectionEntry) -> Vec<u8> {
        let has_addends = section.name.starts_with(".rela");
        let mut list: Vec<&Relocation> = list.iter().collect();
        if let Body::Relocations(offsets) = &section.body {
            let ranks: FxHashMap<&u64, usize> = offsets.iter().zip(0..).collect();
            list.sort_by_key(|relocation| ranks.get(&relocation.offset));
        }
        let mut out = Vec::new();
        for Relocation { offset, kind, symbol, addend } in list {
            let entry = Rel {
                r_offset: *offset,
                r_sym: self.symbol_number(symbol),
                r_type: elf::RelocationType(*kind),
                r_addend: *addend,
            };
            self.encoder.relocation(&mut out, has_addends, &entry);
        }
        out
    }

    fn symbol_table<'s>(&'s self, names: &mut Strings<'s>) -> Vec<u8> {
        let defined = parts::defined_symbols(self.cubin);
        let mut out = vec![0; size_of::<elf::Sym64<LE>>()];
        for entry in &self.layout.symbols {
            let mut symbol = Sym {
                section: self.section_number(entry.section.as_deref()),
                st_name: names.offset(&entry.name),
                st_info: elf::SymbolInfo(entry.info),
                st_other: elf::SymbolOther(entry.other),
                st_shndx: elf::SHN_UNDEF,
                st_value: entry.value,
                st_size: entry.size,
            };
            if let Some(own) =
                defined.get(&(entry.section.clone(), entry.name.clone())).filter(|it| it.section.is_some())
            {
                (symbol.st_value, symbol.st_size) = (own.value, own.size);
                symbol.st_info.0 = own.info & 0xf0 | entry.info & 0xf;
                symbol.st_other.0 = entry.other & !ENTRY | own.other;
            }
            self.encoder.symbol(&mut out, &symbol);
        }
        out
    }

    /// The file ends with the section headers and the program headers.
    fn write_headers(&self, out: &mut Vec<u8>, sections: &[SectionHeader]) {
        let header = self.layout.header;
        pad(out, header.table_align.into());
        let e_shoff = out.len() as u64;
        for section in [SectionHeader::default()].iter().chain(sections) {
            self.encoder.section_header(out, section);
        }
        let is_executable = header.kind == elf::ET_EXEC.0;
        let e_phoff = if is_executable { out.len() as u64 } else { 0 };
        let programs = if is_executable { self.program_headers(sections, e_phoff) } else { Vec::new() };
        for program in &programs {
            self.encoder.program_header(out, program);
        }
        let places = FileHeaderLayout {
            e_phoff,
            segment_num: programs.len() as u32,
            e_shoff,
            section_num: sections.len() as u32 + 1,
            shstrtab_index: self.section_numbers[SECTION_NAMES],
        };
        let fields = FileHeader {
            os_abi: elf::OsAbi(header.os_abi),
            abi_version: header.abi_version,
            e_type: elf::FileType(header.kind),
            e_machine: elf::EM_CUDA,
            e_entry: 0,
            e_flags: elf::FileFlags(header.flags),
        };
        let mut start = Vec::new();
        self.encoder.file_header(&mut start, &fields, &places).expect("the file has section headers");
        // NVIDIA's own values of `e_version` and `e_phentsize`, which the library does not let us choose.
        start[20..24].copy_from_slice(&header.version.to_le_bytes());
        if self.cubin.arch.number < 90 {
            start[54] = self.encoder.program_header_size() as u8;
        }
        out[..start.len()].copy_from_slice(&start);
    }

    /// Two for the program headers themselves, and one for each run of sections with the same permissions.
    fn program_headers(&self, sections: &[SectionHeader], own_offset: u64) -> Vec<ProgramHeader> {
        let separates_code = self.cubin.arch.number >= 90 && !self.layout.header.joins_code;
        let read_only = if separates_code { elf::PF_R } else { elf::PF_R | elf::PF_X };
        let has = |section: &SectionHeader, flag: SectionFlags| section.sh_flags.0 & flag.0 != 0;
        let permissions =
            |section: &SectionHeader| match (has(section, elf::SHF_WRITE), has(section, elf::SHF_EXECINSTR)) {
                (true, _) => elf::PF_R | elf::PF_W,
                (false, true) => elf::PF_R | elf::PF_X,
                (false, false) => read_only,
            };
        let header = |p_type, p_flags, p_offset, p_filesz, p_memsz| ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr: 0,
            p_paddr: 0,
            p_filesz,
            p_memsz,
            p_align: 8,
        };
        let is_loaded =
            |(header, entry): &(&SectionHeader, &SectionEntry)| has(header, elf::SHF_ALLOC) && !entry.describes_code();
        let loaded: Vec<&SectionHeader> =
            sections.iter().zip(&self.layout.sections).filter(is_loaded).map(|it| it.0).collect();
        let mut headers = Vec::new();
        for run in loaded.chunk_by(|a, b| permissions(a) == permissions(b)) {
            let start = run[0].sh_offset;
            let (stored, zeroed) = run.split_at(run.iter().take_while(|it| it.sh_type != elf::SHT_NOBITS).count());
            let stored_end = stored.last().map_or(start, |last| last.sh_offset + last.sh_size);
            let p_filesz = zeroed.last().map_or(stored_end, |last| last.sh_offset).saturating_sub(start);
            let place = |size: u64, it: &&SectionHeader| {
                size.next_multiple_of(it.sh_addralign.max(1)).saturating_add(it.sh_size).min(1 << 60)
            };
            headers.push(header(
                elf::PT_LOAD,
                permissions(run[0]),
                start,
                p_filesz,
                zeroed.iter().fold(p_filesz, place),
            ));
        }
        let size = (headers.len() as u64 + 2) * self.encoder.program_header_size();
        headers.insert(
            if separates_code { 0 } else { headers.len() },
            header(elf::PT_LOAD, read_only, own_offset, size, size),
        );
        headers.insert(0, header(elf::PT_PHDR, read_only, own_offset, size, size));
        headers
    }
}
