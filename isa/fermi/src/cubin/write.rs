//! To ELF, with sections and symbols in the order of NVIDIA's ABI 7.

use std::borrow::Cow;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::elf::*;
use super::*;
use crate::abi;

/// What a section holds, where that needs the numbers of symbols.
enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    Info(Option<&'a Function>),
    Relocations(&'a [Relocation]),
}

struct Section<'a> {
    name: String,
    kind: u32,
    flags: u64,
    align: u32,
    /// At least the length of the content.
    size: u64,
    content: Content<'a>,
    /// The section that its info field names.
    about: Option<String>,
    offset: u64,
}

impl<'a> Section<'a> {
    fn new(name: impl Into<String>, kind: u32, align: u32, content: Content<'a>) -> Section<'a> {
        Section { name: name.into(), kind, flags: 0, align, size: 0, content, about: None, offset: 0 }
    }

    fn of_segment(segment: &'a Segment, owner: Option<&Function>) -> Section<'a> {
        let name = segment.space.section_name() + &owner.map_or(String::new(), |owner| format!(".{}", owner.name));
        let kind = if segment.space.has_data() { PROGBITS } else { NOBITS };
        let flags = if matches!(segment.space, Space::Constant(_)) { ALLOC } else { ALLOC | WRITE };
        let section = Section::new(name, kind, segment.align, Content::Bytes(segment.data.as_slice().into()));
        Section { flags, size: segment.size, about: owner.map(text_name), ..section }
    }
}

struct Entry<'a> {
    name: Cow<'a, str>,
    offset: u64,
    size: u64,
    binding: Binding,
    kind: u8,
    other: u8,
    section: usize,
}

fn text_name(function: &Function) -> String {
    format!(".text.{}", function.name)
}

fn sorted(segments: &[Segment]) -> Vec<&Segment> {
    let mut segments: Vec<&Segment> = segments.iter().collect();
    segments.sort_by_key(|segment| segment.space);
    segments
}

impl Cubin {
    pub fn write(&self) -> Vec<u8> {
        let has_lines = self.functions.iter().any(|function| !function.lines.is_empty());
        let line_table = has_lines.then(|| lines::write(self));
        let mut writer = Writer {
            cubin: self,
            width: self.address_size.bytes() as usize,
            sections: Vec::new(),
            section_numbers: FxHashMap::default(),
            symbols: Vec::new(),
            symbol_numbers: FxHashMap::default(),
        };
        writer.list_sections(line_table.as_ref());
        writer.list_symbols();
        writer.fill_sections();
        writer.lay_out()
    }
}

struct Writer<'a> {
    cubin: &'a Cubin,
    width: usize,
    sections: Vec<Section<'a>>,
    section_numbers: FxHashMap<String, usize>,
    symbols: Vec<Entry<'a>>,
    symbol_numbers: FxHashMap<String, u32>,
}

const SECTION_NAMES: usize = 1;
const SYMBOL_NAMES: usize = 2;
const SYMBOLS: usize = 3;

impl<'a> Writer<'a> {
    fn list_sections(&mut self, line_table: Option<&'a (Vec<u8>, Vec<Relocation>)>) {
        let (cubin, word) = (self.cubin, self.width as u32);
        let empty = |name, kind, align| Section::new(name, kind, align, Content::Bytes(Cow::default()));
        let mut first = vec![
            empty("", 0, 0),
            empty(".shstrtab", STRTAB, 1),
            empty(".strtab", STRTAB, 1),
            empty(".symtab", SYMTAB, word),
        ];
        let mut loaded: Vec<(Section, &[Relocation])> = Vec::new();
        if let Some((bytes, relocations)) = line_table {
            loaded.push((Section::new(".debug_line", PROGBITS, 1, Content::Bytes(bytes.into())), relocations));
        }
        loaded
            .extend(sorted(&cubin.segments).into_iter().map(|it| (Section::of_segment(it, None), &it.relocations[..])));
        for (position, function) in cubin.functions.iter().enumerate() {
            let info = Section::new(format!(".nv.info.{}", function.name), INFO, 4, Content::Info(Some(function)));
            let is_silent = function.lacks_stack_record && !function.is_kernel && function.own_records(&[]).is_empty();
            first.extend((!is_silent).then(|| Section { about: Some(text_name(function)), ..info }));
            first.extend((position == 0).then(|| Section::new(".nv.info", INFO, 4, Content::Info(None))));
            loaded.extend(
                sorted(&function.segments)
                    .into_iter()
                    .map(|it| (Section::of_segment(it, Some(function)), &it.relocations[..])),
            );
            if function.is_kernel {
                let (name, size) =
                    (format!(".nv.constant0.{}", function.name), (abi::PARAMS + function.param_bytes).into());
                loaded.push((
                    Section { name, flags: ALLOC, size, about: Some(text_name(function)), ..empty("", PROGBITS, 4) },
                    &[],
                ));
            }
            let text = Section::new(text_name(function), PROGBITS, 4, Content::Bytes(function.code.as_slice().into()));
            let flags = ALLOC | EXECUTE | u64::from(function.barriers) << BARRIERS_AT;
            loaded.push((Section { flags, ..text }, &function.relocations));
        }
        // Constants, code, data, and then what takes no room in the file.
        loaded.sort_by_key(|(section, _)| (section.flags & WRITE, section.flags & EXECUTE, section.kind));
        for (section, relocations) in loaded.iter().filter(|(_, relocations)| !relocations.is_empty()) {
            let list = Section::new(format!(".rel{}", section.name), REL, word, Content::Relocations(relocations));
            first.push(Section { about: Some(section.name.clone()), ..list });
        }
        self.sections = first.into_iter().chain(loaded.into_iter().map(|(section, _)| section)).collect();
        self.section_numbers = self.sections.iter().enumerate().map(|(number, it)| (it.name.clone(), number)).collect();
    }

    fn add_section_symbol(&mut self, name: String) -> usize {
        let section = self.section_numbers[&name];
        self.symbols.push(Entry {
            name: name.into(),
            offset: 0,
            size: 0,
            binding: Binding::Local,
            kind: SECTION,
            other: 0,
            section,
        });
        section
    }

    fn add_members(&mut self, section: usize, members: &'a [Symbol], kind: u8) {
        self.symbols.extend(members.iter().map(|&Symbol { ref name, offset, size, binding }| Entry {
            name: name.into(),
            offset,
            size,
            binding,
            kind,
            other: 0,
            section,
        }));
    }

    fn add_segment_symbols(&mut self, segments: &'a [Segment], owner: Option<&Function>) {
        for segment in sorted(segments) {
            let section = self.add_section_symbol(Section::of_segment(segment, owner).name);
            self.add_members(section, &segment.variables, OBJECT);
        }
    }

    fn list_symbols(&mut self) {
        let cubin = self.cubin;
        let outside = |name: &'a str, binding, kind| Entry {
            name: name.into(),
            offset: 0,
            size: 0,
            binding,
            kind,
            other: 0,
            section: 0,
        };
        self.symbols.push(outside("", Binding::Local, 0));
        for function in &cubin.functions {
            let section = self.add_section_symbol(text_name(function));
            let (size, other) = (function.code.len() as u64, if function.is_kernel { ENTRY } else { 0 });
            self.symbols.push(Entry { size, other, section, ..outside(&function.name, function.binding, FUNCTION) });
            self.add_members(section, &function.routines, FUNCTION);
            self.add_segment_symbols(&function.segments, Some(function));
            if function.is_kernel {
                self.add_section_symbol(format!(".nv.constant0.{}", function.name));
            }
        }
        self.add_segment_symbols(&cubin.segments, None);
        self.symbols.extend(cubin.handles.iter().map(|handle| outside(&handle.name, Binding::Global, handle.kind)));
        let defined: IndexSet<&str> = self.symbols.iter().map(|entry| &*entry.name).collect();
        let missing: IndexSet<&'a str> = self.named_symbols().filter(|name| !defined.contains(name)).collect();
        self.symbols.extend(missing.into_iter().map(|name| outside(name, Binding::Global, FUNCTION)));
        self.symbols.sort_by_key(|entry| entry.binding != Binding::Local);
        self.symbol_numbers =
            (0..).zip(&self.symbols).map(|(number, entry)| (entry.name.to_string(), number)).collect();
    }

    /// Every name in a relocation or a record.
    fn named_symbols(&self) -> impl Iterator<Item = &'a str> {
        let relocations = self.sections.iter().flat_map(|section| match section.content {
            Content::Relocations(list) => list,
            _ => &[],
        });
        let records = self.cubin.functions.iter().flat_map(|function| &function.records).chain(&self.cubin.records);
        relocations
            .map(|relocation| relocation.symbol.as_str())
            .chain(records.filter_map(|record| record.symbol.as_deref()))
    }

    fn symbol(&self, name: &str) -> u32 {
        self.symbol_numbers.get(name).copied().unwrap_or(0)
    }

    fn fill_sections(&mut self) {
        for number in 0..self.sections.len() {
            let bytes = match self.sections[number].content {
                Content::Bytes(_) => continue,
                Content::Info(function) => records::write(&self.records(function), &|name| self.symbol(name)),
                Content::Relocations(list) => self.relocations(list),
            };
            self.sections[number].content = Content::Bytes(bytes.into());
        }
        let (mut table, mut names) = (Vec::new(), Vec::new());
        for entry in &self.symbols {
            self.put_symbol(&mut table, entry, names.len() as u64);
            names.extend(entry.name.bytes().chain([0]));
        }
        let section_names: Vec<u8> = self.sections.iter().flat_map(|section| section.name.bytes().chain([0])).collect();
        for (number, bytes) in [(SYMBOLS, table), (SYMBOL_NAMES, names), (SECTION_NAMES, section_names)] {
            self.sections[number].content = Content::Bytes(bytes.into());
        }
    }

    fn records(&self, function: Option<&Function>) -> Vec<Record> {
        let Some(function) = function else {
            let sizes = self.cubin.functions.iter().rev().flat_map(Function::size_records);
            return self.cubin.records.iter().cloned().chain(sizes).collect();
        };
        let used = function.relocations.iter().map(|relocation| self.symbol(&relocation.symbol));
        let is_import =
            |&number: &u32| matches!(self.symbols[number as usize], Entry { section: 0, kind: FUNCTION, .. });
        function.own_records(&Vec::from_iter(used.filter(is_import).collect::<IndexSet<u32>>()))
    }

    fn relocations(&self, list: &[Relocation]) -> Vec<u8> {
        let (mut out, shift) = (Vec::new(), if self.width == 8 { 32 } else { 8 });
        for relocation in list {
            put(&mut out, relocation.offset, self.width);
            put(&mut out, u64::from(self.symbol(&relocation.symbol)) << shift | u64::from(relocation.kind), self.width);
        }
        out
    }

    fn put_all(out: &mut Vec<u8>, fields: &[(u64, usize)]) {
        fields.iter().for_each(|&(number, bytes)| put(out, number, bytes));
    }

    fn put_symbol(&self, out: &mut Vec<u8>, entry: &Entry, name: u64) {
        let kind = (entry.binding as u64) << 4
            | u64::from(entry.kind)
            | u64::from(entry.other) << 8
            | (entry.section as u64) << 16;
        if self.width == 8 {
            Self::put_all(out, &[(name, 4), (kind, 4), (entry.offset, 8), (entry.size, 8)]);
        } else {
            Self::put_all(out, &[(name, 4), (entry.offset, 4), (entry.size, 4), (kind, 4)]);
        }
    }

    /// The sizes of the file's header, a program header and a section header.
    fn header_sizes(&self) -> [u64; 3] {
        if self.width == 8 { [64, 56, 64] } else { [52, 32, 40] }
    }

    fn lay_out(mut self) -> Vec<u8> {
        let mut out = vec![0; self.header_sizes()[0] as usize];
        for section in &mut self.sections[1..] {
            let Content::Bytes(bytes) = &section.content else { continue };
            out.resize(out.len().next_multiple_of(section.align.clamp(1, 16) as usize), 0);
            (section.offset, section.size) = (out.len() as u64, section.size.max(bytes.len() as u64));
            if section.kind != NOBITS {
                out.extend_from_slice(bytes);
                out.resize((section.offset + section.size) as usize, 0);
            }
        }
        out.resize(out.len().next_multiple_of(self.width), 0);
        let section_headers = out.len() as u64;
        self.put_section_headers(&mut out);
        let header = self.file_header(section_headers, out.len() as u64);
        self.put_program_headers(&mut out);
        out[..header.len()].copy_from_slice(&header);
        out
    }

    fn put_section_headers(&self, out: &mut Vec<u8>) {
        let (word, mut name) = (self.width, 0);
        let mut functions = self.cubin.functions.iter();
        for section in &self.sections {
            let about = section.about.as_ref().map_or(0, |name| self.section_numbers[name]);
            let (link, info, entry_size) = match section.kind {
                // NVIDIA's tools give the last local symbol, where ELF has the one after it.
                SYMTAB => {
                    (SYMBOL_NAMES, self.symbols.partition_point(|it| it.binding == Binding::Local) - 1, 8 + 2 * word)
                }
                REL => (SYMBOLS, about, 2 * word),
                INFO => (SYMBOLS, about, 0),
                _ if section.flags & EXECUTE != 0
                    && let Some(function) = functions.next() =>
                {
                    (SYMBOLS, (function.registers << REGISTERS_AT | self.symbol(&function.name)) as usize, 0)
                }
                _ => (0, about, 0),
            };
            Self::put_all(out, &[(name, 4), (section.kind.into(), 4), (section.flags, word), (0, word)]);
            Self::put_all(out, &[(section.offset, word), (section.size, word), (link as u64, 4), (info as u64, 4)]);
            Self::put_all(out, &[(section.align.into(), word), (entry_size as u64, word)]);
            name += section.name.len() as u64 + 1;
        }
    }

    /// The headers themselves, what is read-only, and what is written.
    fn put_program_headers(&self, out: &mut Vec<u8>) {
        let extent = |flags: u64| {
            let members = || self.sections.iter().filter(|section| section.flags & (ALLOC | WRITE) == flags);
            let start = members().next().map_or(0, |section| section.offset);
            let stored = members().rfind(|it| it.kind != NOBITS).map_or(0, |last| last.offset + last.size - start);
            [
                start,
                stored,
                members().filter(|it| it.kind == NOBITS).fold(stored, |sum, it| sum.saturating_add(it.size)),
            ]
        };
        let own = 3 * self.header_sizes()[1];
        for (kind, flags, [offset, stored, size]) in
            [(6, 5, [out.len() as u64, own, own]), (1, 5, extent(ALLOC)), (1, 6, extent(ALLOC | WRITE))]
        {
            if self.width == 8 {
                Self::put_all(
                    out,
                    &[(kind, 4), (flags, 4), (offset, 8), (0, 8), (0, 8), (stored, 8), (size, 8), (8, 8)],
                );
            } else {
                Self::put_all(out, &[(kind, 4), (offset, 4), (0, 8), (stored, 4), (size, 4), (flags, 4), (4, 4)]);
            }
        }
    }

    fn file_header(&self, section_headers: u64, program_headers: u64) -> Vec<u8> {
        let (word, [own, program, section]) = (self.width, self.header_sizes());
        let mut out = vec![0x7f, b'E', b'L', b'F', word as u8 / 4, 1, 1, OS_ABI, ABI_VERSION, 0, 0, 0, 0, 0, 0, 0];
        let flags = u32::from(self.cubin.ptx_arch) << 16 | FLAG_UNIFIED_TEXTURES | self.cubin.arch.number;
        let flags = if word == 8 { flags | FLAG_64_BITS } else { flags };
        Self::put_all(
            &mut out,
            &[(2, 2), (MACHINE.into(), 2), (1, 4), (0, word), (program_headers, word), (section_headers, word)],
        );
        Self::put_all(&mut out, &[(flags.into(), 4), (own, 2), (program, 2), (3, 2), (section, 2)]);
        Self::put_all(&mut out, &[(self.sections.len() as u64, 2), (SECTION_NAMES as u64, 2)]);
        out
    }
}
