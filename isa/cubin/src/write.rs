//! Writes a cubin as ELF, with its sections and symbols in the order of NVIDIA's ABI 7 for Fermi. A cubin for sm_75 or
//! later has a writer of its own, in `layout`.

use std::borrow::Cow;

use gpuc_base::{AddressSize, InstructionSet};
use indexmap::IndexSet;
use object::LittleEndian as LE;
use object::elf::{self, SectionFlags, SectionType, SymbolType};
use object::write::StringTable;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};
use rustc_hash::FxHashMap;

use crate::contents::*;
use crate::format::*;
use crate::{lines, records};

/// The numbers of the sections that every cubin has.
const SECTION_NAMES: usize = 1;
const SYMBOL_NAMES: usize = 2;
const SYMBOLS: usize = 3;

/// The last two kinds become bytes once the symbols have numbers.
enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    /// The records of one function or, with none, of the module.
    Info(Option<&'a Function>),
    Relocations(&'a [Relocation]),
}

struct Section<'a> {
    name: String,
    /// Its `sh_size` may exceed the content's length. The rest is zeros.
    header: SectionHeader,
    content: Content<'a>,
    /// The section that its `sh_info` refers to.
    refers_to: Option<String>,
    relocations: &'a [Relocation],
}

impl<'a> Section<'a> {
    fn new(name: impl Into<String>, sh_type: SectionType, sh_addralign: u64, bytes: &'a [u8]) -> Section<'a> {
        Section {
            name: name.into(),
            header: SectionHeader { sh_type, sh_addralign, ..SectionHeader::default() },
            content: Content::Bytes(bytes.into()),
            refers_to: None,
            relocations: &[],
        }
    }

    fn of_segment(segment: &'a Segment, owner: Option<&Function>) -> Section<'a> {
        let kind = if segment.space.has_data() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS };
        let mut section = Section::new(segment.section_name(owner), kind, segment.align.into(), &segment.data);
        section.header.sh_flags = segment.space.section_flags();
        section.header.sh_size = segment.size;
        Section { refers_to: owner.map(text_name), relocations: &segment.relocations, ..section }
    }

    fn of_info(function: Option<&'a Function>) -> Section<'a> {
        let name = function.map_or(".nv.info".into(), |function| format!(".nv.info.{}", function.name));
        let mut section = Section::new(name, SHT_INFO, 4, &[]);
        section.header.sh_link = SYMBOLS as u32;
        Section { content: Content::Info(function), refers_to: function.map(text_name), ..section }
    }

    fn of_launch_bank(kernel: &Function, param_offset: u32) -> Section<'a> {
        let mut section = Section::new(launch_bank_name(&kernel.name), elf::SHT_PROGBITS, 4, &[]);
        section.header.sh_flags = elf::SHF_ALLOC;
        section.header.sh_size = (param_offset + kernel.param_bytes).into();
        Section { refers_to: Some(text_name(kernel)), ..section }
    }

    fn of_code(function: &'a Function) -> Section<'a> {
        let mut section = Section::new(text_name(function), elf::SHT_PROGBITS, 4, &function.code);
        let barriers = SectionFlags(u64::from(function.barriers) << BARRIERS_SHIFT);
        section.header.sh_flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR | barriers;
        section.header.sh_link = SYMBOLS as u32;
        Section { relocations: &function.relocations, ..section }
    }

    fn has(&self, flag: SectionFlags) -> bool {
        self.header.sh_flags.0 & flag.0 != 0
    }

    fn is_stored(&self) -> bool {
        self.header.sh_type != elf::SHT_NOBITS
    }
}

struct SymbolEntry {
    symbol: Symbol,
    kind: SymbolType,
    is_kernel: bool,
    /// None if the cubin does not define it.
    section: Option<usize>,
}

impl SymbolEntry {
    /// A symbol with no offset and no size.
    fn new(name: &str, binding: Binding, kind: SymbolType, section: Option<usize>) -> SymbolEntry {
        let symbol = Symbol { name: name.into(), offset: 0, size: 0, binding };
        SymbolEntry { symbol, kind, is_kernel: false, section }
    }
}

fn text_name(function: &Function) -> String {
    format!(".text.{}", function.name)
}

fn sorted(segments: &[Segment]) -> Vec<&Segment> {
    let mut segments: Vec<&Segment> = segments.iter().collect();
    segments.sort_by_key(|segment| segment.space);
    segments
}

fn has_addends(relocations: &[Relocation]) -> bool {
    relocations.iter().any(|relocation| relocation.addend != 0)
}

impl Cubin {
    pub fn write(&self) -> Vec<u8> {
        if self.arch.instruction_set() == Some(InstructionSet::Modern) {
            return self.write_with_layout();
        }
        let has_lines = self.functions.iter().any(|function| !function.lines.is_empty());
        let line_table = has_lines.then(|| lines::write(self));
        let mut writer = Writer {
            cubin: self,
            encoder: Encoder::new(LE, self.address_size == AddressSize::Bits64, elf::EM_CUDA),
            sections: Vec::new(),
            section_numbers: FxHashMap::default(),
            symbols: Vec::new(),
            symbol_numbers: FxHashMap::default(),
        };
        writer.list_sections(line_table.as_ref());
        writer.list_symbols();
        writer.fill_sections();
        writer.fill_tables();
        writer.lay_out()
    }
}

struct Writer<'a> {
    cubin: &'a Cubin,
    encoder: Encoder<LE>,
    sections: Vec<Section<'a>>,
    section_numbers: FxHashMap<String, usize>,
    symbols: Vec<SymbolEntry>,
    symbol_numbers: FxHashMap<String, u32>,
}

impl<'a> Writer<'a> {
    fn param_offset(&self, function: &Function) -> u32 {
        function.unusual_param_offset.unwrap_or(self.cubin.arch.target().parameter_offset)
    }

    fn list_sections(&mut self, line_table: Option<&'a (Vec<u8>, Vec<Relocation>)>) {
        let table = |name, header| Section { header, ..Section::new(name, elf::SHT_NULL, 0, &[]) };
        let mut sections = vec![
            table("", SectionHeader::default()),
            table(".shstrtab", self.encoder.strtab_section_header()),
            table(".strtab", self.encoder.strtab_section_header()),
            table(".symtab", self.encoder.symtab_section_header(SYMBOL_NAMES as u32, 0)),
        ];
        let mut payload = Vec::new();
        if let Some((bytes, relocations)) = line_table {
            payload.push(Section { relocations, ..Section::new(".debug_line", elf::SHT_PROGBITS, 1, bytes) });
        }
        payload.extend(sorted(&self.cubin.segments).into_iter().map(|segment| Section::of_segment(segment, None)));
        for (position, function) in self.cubin.functions.iter().enumerate() {
            let param_offset = self.param_offset(function);
            if function.is_kernel || !function.lacks_stack_record || !function.own_records(param_offset, &[]).is_empty()
            {
                sections.push(Section::of_info(Some(function)));
            }
            if position == 0 {
                sections.push(Section::of_info(None));
            }
            payload.extend(sorted(&function.segments).into_iter().map(|it| Section::of_segment(it, Some(function))));
            if function.is_kernel {
                payload.push(Section::of_launch_bank(function, param_offset));
            }
            payload.push(Section::of_code(function));
        }
        // Constants come first, then code, then data, and last what takes no room in the file.
        payload.sort_by_key(|it| (it.has(elf::SHF_WRITE), it.has(elf::SHF_EXECINSTR), !it.is_stored()));
        sections.extend(payload.iter().filter(|it| !it.relocations.is_empty()).map(|it| self.relocation_section(it)));
        sections.extend(payload);
        self.section_numbers = sections.iter().enumerate().map(|(number, it)| (it.name.clone(), number)).collect();
        self.sections = sections;
    }

    fn relocation_section(&self, target: &Section<'a>) -> Section<'a> {
        let is_rela = has_addends(target.relocations);
        let header = self.encoder.relocation_section_header(is_rela);
        Section {
            name: format!("{}{}", if is_rela { ".rela" } else { ".rel" }, target.name),
            // NVIDIA's cubins for Fermi do not set `SHF_INFO_LINK`.
            header: SectionHeader { sh_flags: SectionFlags(0), sh_link: SYMBOLS as u32, ..header },
            content: Content::Relocations(target.relocations),
            refers_to: Some(target.name.clone()),
            relocations: &[],
        }
    }

    /// Returns the section's number.
    fn add_section_symbol(&mut self, name: &str) -> Option<usize> {
        let section = Some(self.section_numbers[name]);
        self.symbols.push(SymbolEntry::new(name, Binding::Local, elf::STT_SECTION, section));
        section
    }

    fn add_members(&mut self, section: Option<usize>, members: &[Symbol], kind: SymbolType) {
        let entry = |symbol: &Symbol| SymbolEntry { symbol: symbol.clone(), kind, is_kernel: false, section };
        self.symbols.extend(members.iter().map(entry));
    }

    fn add_segment_symbols(&mut self, segments: &[Segment], owner: Option<&Function>) {
        for segment in sorted(segments) {
            let section = self.add_section_symbol(&segment.section_name(owner));
            self.add_members(section, &segment.variables, elf::STT_OBJECT);
        }
    }

    fn list_symbols(&mut self) {
        let cubin = self.cubin;
        self.symbols.push(SymbolEntry::new("", Binding::Local, elf::STT_NOTYPE, None));
        for function in &cubin.functions {
            let section = self.add_section_symbol(&text_name(function));
            let mut entry = SymbolEntry::new(&function.name, function.binding, elf::STT_FUNC, section);
            entry.symbol.size = function.code.len() as u64;
            entry.is_kernel = function.is_kernel;
            self.symbols.push(entry);
            self.add_members(section, &function.routines, elf::STT_FUNC);
            self.add_segment_symbols(&function.segments, Some(function));
            if function.is_kernel {
                self.add_section_symbol(&launch_bank_name(&function.name));
            }
        }
        self.add_segment_symbols(&cubin.segments, None);
        for handle in &cubin.handles {
            self.symbols.push(SymbolEntry::new(&handle.name, Binding::Global, SymbolType(handle.kind), None));
        }
        let defined: IndexSet<&str> = self.symbols.iter().map(|entry| &*entry.symbol.name).collect();
        let missing: IndexSet<&'a str> = self.referenced_names().filter(|name| !defined.contains(name)).collect();
        self.symbols
            .extend(missing.into_iter().map(|name| SymbolEntry::new(name, Binding::Global, elf::STT_FUNC, None)));
        self.symbols.sort_by_key(|entry| entry.symbol.binding != Binding::Local);
        self.symbol_numbers = self.symbols.iter().map(|entry| entry.symbol.name.clone()).zip(0..).collect();
    }

    /// Every name in a relocation or a record.
    fn referenced_names(&self) -> impl Iterator<Item = &'a str> {
        let relocations = self.sections.iter().flat_map(|section| section.relocations);
        let records = self.cubin.functions.iter().flat_map(|function| &function.records).chain(&self.cubin.records);
        relocations
            .map(|relocation| relocation.symbol.as_str())
            .chain(records.filter_map(|record| record.symbol.as_deref()))
    }

    fn symbol_number(&self, name: &str) -> u32 {
        self.symbol_numbers.get(name).copied().unwrap_or(0)
    }

    /// Encodes the records and the relocations, and sets each section's `sh_info`.
    fn fill_sections(&mut self) {
        for number in 0..self.sections.len() {
            if let Some(name) = &self.sections[number].refers_to {
                self.sections[number].header.sh_info = self.section_numbers[name] as u32;
            }
            let bytes = match self.sections[number].content {
                Content::Bytes(_) => continue,
                Content::Info(function) => records::write(&self.records(function), &|name| self.symbol_number(name)),
                Content::Relocations(list) => self.encode_relocations(list),
            };
            self.sections[number].content = Content::Bytes(bytes.into());
        }
        for function in &self.cubin.functions {
            let info = function.registers << REGISTERS_SHIFT | self.symbol_number(&function.name);
            self.sections[self.section_numbers[&text_name(function)]].header.sh_info = info;
        }
        // NVIDIA's tools give the number of the last local symbol, where ELF asks for the one after it.
        let locals = self.symbols.partition_point(|entry| entry.symbol.binding == Binding::Local);
        self.sections[SYMBOLS].header.sh_info = locals as u32 - 1;
    }

    fn records(&self, function: Option<&Function>) -> Vec<Record> {
        let Some(function) = function else {
            let sizes = self.cubin.functions.iter().rev().flat_map(Function::size_records);
            return self.cubin.records.iter().cloned().chain(sizes).collect();
        };
        let names = function.relocations.iter().map(|relocation| &relocation.symbol).chain(&function.externs);
        let is_import = |&number: &u32| {
            let entry = &self.symbols[number as usize];
            entry.section.is_none() && entry.kind == elf::STT_FUNC
        };
        let externs: IndexSet<u32> = names.map(|name| self.symbol_number(name)).filter(is_import).collect();
        function.own_records(self.param_offset(function), &Vec::from_iter(externs))
    }

    fn encode_relocations(&self, list: &[Relocation]) -> Vec<u8> {
        let is_rela = has_addends(list);
        let mut out = Vec::new();
        for relocation in list {
            let entry = Rel {
                r_offset: relocation.offset,
                r_sym: self.symbol_number(&relocation.symbol),
                r_type: elf::RelocationType(relocation.kind),
                r_addend: relocation.addend,
            };
            self.encoder.relocation(&mut out, is_rela, &entry);
        }
        out
    }

    /// The bytes of a string table, and each name's offset in it.
    fn string_table<'n>(&self, names: impl Iterator<Item = &'n String>) -> (Vec<u8>, Vec<u32>) {
        let mut table = StringTable::new_in_order(1);
        let offsets = names.map(|name| {
            // In ELF a zero byte ends a name, and the empty name is at offset 0.
            let name = name.split('\0').next().filter(|name| !name.is_empty());
            let id = name.map(|name| table.add(name.as_bytes()));
            table.maybe_get_offset(id)
        });
        let offsets = offsets.collect();
        let mut bytes = Vec::new();
        self.encoder.strtab(&mut bytes, &mut table).expect("the names of a cubin take less than 4 GiB");
        (bytes, offsets)
    }

    /// Encodes the symbol table and the two string tables.
    fn fill_tables(&mut self) {
        let (symbol_names, offsets) = self.string_table(self.symbols.iter().map(|entry| &entry.symbol.name));
        let mut symbols = Vec::new();
        for (entry, st_name) in self.symbols.iter().zip(offsets) {
            let symbol = Sym {
                section: entry.section.map(|number| number as u32),
                st_name,
                st_info: elf::SymbolInfo::new(entry.symbol.binding.to_elf(), entry.kind),
                st_other: elf::SymbolOther(if entry.is_kernel { ENTRY } else { 0 }),
                st_shndx: elf::SHN_UNDEF,
                st_value: entry.symbol.offset,
                st_size: entry.symbol.size,
            };
            self.encoder.symbol(&mut symbols, &symbol);
        }
        let (section_names, offsets) = self.string_table(self.sections.iter().map(|section| &section.name));
        for (section, offset) in self.sections.iter_mut().zip(offsets) {
            section.header.sh_name = offset;
        }
        for (number, bytes) in [(SYMBOLS, symbols), (SYMBOL_NAMES, symbol_names), (SECTION_NAMES, section_names)] {
            self.sections[number].content = Content::Bytes(bytes.into());
        }
    }

    /// The file is its header, the sections, the section headers and the program headers, in that order.
    fn lay_out(mut self) -> Vec<u8> {
        let encoder = self.encoder;
        let pad = |out: &mut Vec<u8>, align: u64| out.resize(out.len().next_multiple_of(align as usize), 0);
        let mut out = vec![0; encoder.file_header_size() as usize];
        for section in &mut self.sections[1..] {
            let Content::Bytes(bytes) = &section.content else { continue };
            pad(&mut out, section.header.sh_addralign.clamp(1, 16));
            section.header.sh_offset = out.len() as u64;
            section.header.sh_size = section.header.sh_size.max(bytes.len() as u64);
            if section.is_stored() {
                out.extend_from_slice(bytes);
                out.resize((section.header.sh_offset + section.header.sh_size) as usize, 0);
            }
        }
        pad(&mut out, encoder.address_size());
        let e_shoff = out.len() as u64;
        for section in &self.sections {
            encoder.section_header(&mut out, &section.header);
        }
        let e_phoff = out.len() as u64;
        let program_headers = self.program_headers(e_phoff);
        for header in &program_headers {
            encoder.program_header(&mut out, header);
        }
        let layout = FileHeaderLayout {
            e_phoff,
            segment_num: program_headers.len() as u32,
            e_shoff,
            section_num: self.sections.len() as u32,
            shstrtab_index: SECTION_NAMES as u32,
        };
        let mut header = Vec::new();
        encoder.file_header(&mut header, &self.file_header(), &layout).expect("the file has section headers");
        out[..header.len()].copy_from_slice(&header);
        out
    }

    /// One for the program headers themselves, one for what is read-only, and one for what is writable.
    fn program_headers(&self, own_offset: u64) -> [ProgramHeader; 3] {
        let size = 3 * self.encoder.program_header_size();
        let own = ProgramHeader {
            p_type: elf::PT_PHDR,
            p_flags: elf::PF_R | elf::PF_X,
            p_offset: own_offset,
            p_vaddr: 0,
            p_paddr: 0,
            p_filesz: size,
            p_memsz: size,
            p_align: self.encoder.address_size(),
        };
        let load = |is_writable: bool| {
            let members =
                || self.sections.iter().filter(|it| it.has(elf::SHF_ALLOC) && it.has(elf::SHF_WRITE) == is_writable);
            let p_offset = members().next().map_or(0, |first| first.header.sh_offset);
            let last_stored = members().rfind(|it| it.is_stored());
            let p_filesz = last_stored.map_or(0, |last| last.header.sh_offset + last.header.sh_size - p_offset);
            let zeroed = members().filter(|it| !it.is_stored()).map(|it| it.header.sh_size);
            let p_memsz = zeroed.fold(p_filesz, u64::saturating_add);
            let p_flags = elf::PF_R | if is_writable { elf::PF_W } else { elf::PF_X };
            ProgramHeader { p_type: elf::PT_LOAD, p_flags, p_offset, p_filesz, p_memsz, ..own }
        };
        [own.clone(), load(false), load(true)]
    }

    fn file_header(&self) -> FileHeader {
        let width = if self.encoder.is_64() { FLAG_64_BITS } else { 0 };
        let ptx_arch = u32::from(self.cubin.ptx_arch) << PTX_ARCH_SHIFT;
        FileHeader {
            os_abi: OS_ABI,
            abi_version: ABI_VERSION,
            e_type: elf::ET_EXEC,
            e_machine: elf::EM_CUDA,
            e_entry: 0,
            e_flags: elf::FileFlags(ptx_arch | width | FLAG_UNIFIED_TEXTURES | self.cubin.arch.number),
        }
    }
}
