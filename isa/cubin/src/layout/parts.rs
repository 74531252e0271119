//! The sections, symbols and records that stand for the contents of a cubin.

use object::elf;
use rustc_hash::FxHashSet;

use super::{Body, Header, Layout, SectionEntry, SymbolEntry};
use super::{IndexMap, IndexSet};
use crate::format::*;
use crate::records::{self, BARRIERS, FRAME_SIZE, LARGE_PARAM, PARAM, PARAM_BANK, PARAM_SIZE, REGISTERS, STACK_SIZE};
use crate::{Binding, Cubin, Function, Record, Relocation, Segment, Symbol, lines};

pub const LINE_TABLE: &str = ".debug_line";
pub const SYMBOL_TABLE: &str = ".symtab";
pub const SYMBOL_NAMES: &str = ".strtab";
pub const SECTION_NAMES: &str = ".shstrtab";
/// Parameters that take more bytes than this have records of another kind.
const SMALL_PARAMS: u32 = 0x1100;

/// What a section's bytes are made from.
pub enum Part<'a> {
    Code(&'a Function),
    Data(&'a Segment),
    /// The constant bank that the driver fills, and its size.
    LaunchBank(u64),
    /// The records of one function or, with none, of the module.
    Info(Option<&'a Function>),
    Relocations(Vec<Relocation>),
    Lines(Vec<u8>),
}

pub type Parts<'a> = IndexMap<String, (SectionEntry, Part<'a>)>;

pub fn text_name(function: &Function) -> String {
    [".text.", &function.name].concat()
}

pub fn section(name: &str, kind: u32, align: u32) -> SectionEntry {
    SectionEntry { name: name.into(), kind, align, ..SectionEntry::default() }
}

/// A section that refers to the symbol table.
pub fn linked_section(name: &str, kind: u32, align: u32, entry_size: u32) -> SectionEntry {
    SectionEntry { link: Some(SYMBOL_TABLE.into()), entry_size, ..section(name, kind, align) }
}

fn owned_by(owner: Option<&Function>, flags: u64, section: SectionEntry) -> SectionEntry {
    let link_flag = if owner.is_some() { elf::SHF_INFO_LINK.0 } else { 0 };
    SectionEntry { flags: flags | link_flag, target: owner.map(text_name), ..section }
}

fn param_offset(cubin: &Cubin, function: &Function) -> u32 {
    function.unusual_param_offset.unwrap_or(cubin.arch.target().parameter_offset)
}

fn segments(cubin: &Cubin) -> impl Iterator<Item = (&Segment, Option<&Function>)> {
    let own = cubin.functions.iter().flat_map(|owner| owner.segments.iter().map(move |it| (it, Some(owner))));
    cubin.segments.iter().map(|segment| (segment, None)).chain(own)
}

/// Every section that the cubin's contents need, by name, with the header that a new one gets.
pub fn parts<'a>(cubin: &'a Cubin, layout: &Layout) -> Parts<'a> {
    let names: FxHashSet<&str> = layout.sections.iter().map(|section| section.name.as_str()).collect();
    let mut parts = Parts::with_capacity_and_hasher(4 + 3 * cubin.functions.len(), Default::default());
    let mut add = |section: SectionEntry, part: Part<'a>, relocations: &[Relocation]| {
        // Before sm_90, a relocation has room for an addend only if it needs one.
        let has_short_form =
            cubin.arch.number < 90 || (!relocations.is_empty() && names.contains(&*format!(".rel{}", section.name)));
        let (short, long) = relocations.iter().cloned().partition(|it| has_short_form && it.addend == 0);
        let lists: [(_, _, _, Vec<Relocation>); 2] =
            [(".rel", elf::SHT_REL, 16, short), (".rela", elf::SHT_RELA, 24, long)];
        for (prefix, kind, entry_size, list) in lists.into_iter().filter(|row| !row.3.is_empty()) {
            let entry = linked_section(&format!("{prefix}{}", section.name), kind.0, 8, entry_size);
            let entry = SectionEntry { flags: elf::SHF_INFO_LINK.0, target: Some(section.name.clone()), ..entry };
            parts.insert(entry.name.clone(), (entry, Part::Relocations(list)));
        }
        parts.insert(section.name.clone(), (section, part));
    };
    let info = |name: &str| SectionEntry { body: Body::Records(Vec::new()), ..linked_section(name, SHT_INFO.0, 4, 0) };
    if !cubin.functions.is_empty() || !cubin.records.is_empty() || names.contains(".nv.info") {
        add(info(".nv.info"), Part::Info(None), &[]);
    }
    for (segment, owner) in segments(cubin) {
        let kind = if segment.space.has_data() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS };
        let entry = section(&segment.section_name(owner), kind.0, segment.align);
        add(owned_by(owner, segment.space.section_flags().0, entry), Part::Data(segment), &segment.relocations);
    }
    for function in &cubin.functions {
        let name = [".nv.info.", &function.name].concat();
        if !function.records.is_empty()
            || names.contains(name.as_str())
            || !function_records(cubin, function, layout.header, &[], &|_| 0).is_empty()
        {
            add(owned_by(Some(function), 0, info(&name)), Part::Info(Some(function)), &[]);
        }
        if function.is_kernel {
            let entry = section(&launch_bank_name(&function.name), elf::SHT_PROGBITS.0, 4);
            let size = u64::from(param_offset(cubin, function)) + u64::from(function.param_bytes);
            add(owned_by(Some(function), elf::SHF_ALLOC.0, entry), Part::LaunchBank(size), &[]);
        }
        let flags = (elf::SHF_ALLOC | elf::SHF_EXECINSTR).0;
        let entry = SectionEntry { flags, ..linked_section(&text_name(function), elf::SHT_PROGBITS.0, 128, 0) };
        add(entry, Part::Code(function), &function.relocations);
    }
    let has_own_table = layout.sections.iter().any(|it| it.name == LINE_TABLE && it.body != Body::Contents);
    if !has_own_table && cubin.functions.iter().any(|function| !function.lines.is_empty()) {
        let (bytes, relocations) = lines::write(cubin);
        add(section(LINE_TABLE, elf::SHT_PROGBITS.0, 1), Part::Lines(bytes), &relocations);
    }
    parts
}

/// A symbol's section and its name.
pub type SymbolKey = (Option<String>, String);

pub fn symbol_info(binding: Binding, kind: elf::SymbolType) -> u8 {
    elf::SymbolInfo::new(binding.to_elf(), kind).0
}

/// The functions, routines, variables and handles of the cubin.
pub fn defined_symbols(cubin: &Cubin) -> IndexMap<SymbolKey, SymbolEntry> {
    let mut symbols = IndexMap::with_capacity_and_hasher(cubin.functions.len(), Default::default());
    let mut add = |section: Option<String>, symbol: &Symbol, kind: elf::SymbolType, other: u8| {
        let Symbol { name, offset: value, size, binding } = symbol.clone();
        let entry = SymbolEntry { name, info: symbol_info(binding, kind), other, section, value, size };
        symbols.insert((entry.section.clone(), entry.name.clone()), entry);
    };
    for function in &cubin.functions {
        let size = function.code.len() as u64;
        let whole = Symbol { name: function.name.clone(), offset: 0, size, binding: function.binding };
        add(Some(text_name(function)), &whole, elf::STT_FUNC, if function.is_kernel { ENTRY } else { 0 });
        for routine in &function.routines {
            add(Some(text_name(function)), routine, elf::STT_FUNC, 0);
        }
    }
    for (segment, owner) in segments(cubin) {
        for variable in &segment.variables {
            add(Some(segment.section_name(owner)), variable, elf::STT_OBJECT, 0);
        }
    }
    for handle in &cubin.handles {
        let symbol = Symbol { name: handle.name.clone(), offset: 0, size: 0, binding: Binding::Global };
        add(None, &symbol, elf::SymbolType(handle.kind), 0);
    }
    symbols
}

/// Every name in a relocation, a record or a list of external routines.
pub fn referenced_names(cubin: &Cubin) -> IndexSet<&str> {
    let in_code = cubin.functions.iter().flat_map(|function| &function.relocations);
    let relocations = in_code.chain(segments(cubin).flat_map(|(segment, _)| &segment.relocations));
    let records = cubin.functions.iter().flat_map(|function| &function.records).chain(&cubin.records);
    let externs = cubin.functions.iter().flat_map(|function| &function.externs);
    let names = relocations.map(|it| &it.symbol).chain(records.filter_map(|it| it.symbol.as_ref())).chain(externs);
    names.map(String::as_str).filter(|name| !name.is_empty()).collect()
}

pub type Order = [(u8, Option<String>)];

/// The records of a function's own section, in the order of ptxas 12.9. `order` is that of the file that was read.
pub fn function_records(
    cubin: &Cubin,
    function: &Function,
    header: Header,
    order: &Order,
    number_of: &dyn Fn(&str) -> u32,
) -> Vec<Record> {
    let had = |attribute: u8| order.iter().any(|entry| entry.0 == attribute);
    let mut list = Vec::with_capacity(function.params.len() + function.records.len() + 4);
    if function.param_bytes > 0 || had(PARAM_BANK) {
        let place = function.param_bytes << 16 | param_offset(cubin, function);
        list.push(Record::words(PARAM_BANK, Some(launch_bank_name(&function.name)), &[place]));
        list.push(Record::half(PARAM_SIZE, function.param_bytes as u16));
    }
    let are_large = had(LARGE_PARAM) || function.param_bytes > SMALL_PARAMS;
    let mut params: Vec<_> = function.params.iter().enumerate().collect();
    if !header.params_ascend {
        params.reverse();
    }
    for (position, param) in params {
        let pointee = u32::from(param.pointee);
        let (attribute, last) = match are_large {
            true => (LARGE_PARAM, pointee << 16 | param.size),
            false => (PARAM, param.size << 18 | 0x1f000 | pointee),
        };
        list.push(Record::words(attribute, None, &[0, param.offset << 16 | position as u32, last]));
    }
    if had(BARRIERS) || (function.barriers > 0 && header.abi_version > ABI_VERSION) {
        list.push(Record::byte(BARRIERS, function.barriers as u8));
    }
    let externs: Vec<u32> = function.externs.iter().map(|name| number_of(name)).collect();
    list.extend((!externs.is_empty()).then(|| Record::words(records::EXTERNS, None, &externs)));
    let mut others = function.records.clone();
    others.sort_by_key(|record| record.attribute);
    list.extend(others);
    list.extend(function.max_threads.map(|threads| Record::words(records::MAX_THREADS, None, &threads)));
    list.extend(function.required_threads.map(|threads| Record::words(records::REQUIRED_THREADS, None, &threads)));
    list.extend(function.sync_stack_bytes.map(|bytes| Record::words(records::SYNC_STACK_SIZE, None, &[bytes])));
    list.sort_by_key(|record| usual_rank(record.attribute, cubin.arch.number));
    list
}

fn usual_rank(attribute: u8, arch: u32) -> u8 {
    match attribute {
        records::WORKAROUNDS if arch < 90 => 0,
        records::API_VERSION | records::WORKAROUND_2861232 => 1,
        PARAM_BANK if arch < 90 => 2,
        PARAM_SIZE if arch < 90 => 3,
        PARAM | LARGE_PARAM => 4,
        records::SPARSE_MMA_MASK => 5,
        records::REGISTER_LIMIT => 6,
        PARAM_SIZE => 8,
        PARAM_BANK => 9,
        records::WORKAROUNDS => 10,
        _ => 7,
    }
}

pub fn module_records(cubin: &Cubin) -> Vec<Record> {
    let record =
        |attribute, function: &Function, value| Record::words(attribute, Some(function.name.clone()), &[value]);
    let sizes = |function| {
        [record(REGISTERS, function, function.registers), record(FRAME_SIZE, function, function.frame_bytes)]
    };
    let stacks = cubin.functions.iter().filter(|function| !function.lacks_stack_record);
    let stacks = stacks.map(|function| record(STACK_SIZE, function, function.stack_bytes.unwrap_or(u32::MAX)));
    cubin.functions.iter().rev().flat_map(sizes).chain(cubin.records.iter().cloned()).chain(stacks).collect()
}
