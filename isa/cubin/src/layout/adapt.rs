//! Makes a layout fit a cubin that has changed, or that is new.

use object::elf;
use rustc_hash::FxHashSet;

use super::parts::{self, Part, SECTION_NAMES, SYMBOL_NAMES, SYMBOL_TABLE, symbol_info};
use super::{Body, Layout, SectionEntry, SymbolEntry, fresh};
use super::{IndexMap, IndexSet};
use crate::format::*;
use crate::{Binding, Cubin, word_at};

/// Whether the layout has an entry for everything in the cubin, and refers to no section that it lacks.
pub fn is_complete(cubin: &Cubin, layout: &Layout) -> bool {
    let names: FxHashSet<&str> = layout.sections.iter().map(|section| section.name.as_str()).collect();
    let keys: FxHashSet<_> = layout.symbols.iter().map(|symbol| (&symbol.section, &symbol.name)).collect();
    let symbols: FxHashSet<&str> = layout.symbols.iter().map(SymbolEntry::referable_name).collect();
    let mut links =
        layout.sections.iter().flat_map(|it| [&it.link, &it.target]).chain(layout.symbols.iter().map(|it| &it.section));
    [SECTION_NAMES, SYMBOL_NAMES, SYMBOL_TABLE].iter().all(|name| names.contains(name))
        && links.all(|link| link.as_deref().is_none_or(|name| names.contains(name)))
        && parts::parts(cubin, layout).keys().all(|name| names.contains(name.as_str()))
        && parts::defined_symbols(cubin).keys().all(|(section, name)| keys.contains(&(section, name)))
        && parts::referenced_names(cubin).iter().all(|name| symbols.contains(name))
}

impl SymbolEntry {
    pub(super) fn is_section(&self) -> bool {
        self.info & 0xf == elf::STT_SECTION.0
    }

    /// The name by which relocations and records refer to it.
    pub(super) fn referable_name(&self) -> &str {
        self.section.as_deref().filter(|_| self.is_section()).unwrap_or(&self.name)
    }

    pub(super) fn is_local(&self) -> bool {
        self.info >> 4 == elf::STB_LOCAL.0
    }
}

pub fn adapt(cubin: &Cubin, mut layout: Layout) -> Layout {
    layout.header.table_align = 8;
    layout.sections.retain(|section| !section.describes_code());
    let added = adapt_sections(cubin, &mut layout);
    let numbers = adapt_symbols(cubin, &mut layout, &added);
    for section in &mut layout.sections {
        renumber_symbols(section, &numbers);
    }
    add_calls(cubin, &mut layout);
    if layout.header.abi_version > ABI_VERSION {
        adapt_flags(&mut layout);
    }
    layout
}

fn adapt_flags(layout: &mut Layout) {
    let flags = &mut layout.header.flags;
    if *flags & FLAG_HAS_SECOND_COPY != 0 {
        *flags = *flags & !FLAG_HAS_SECOND_COPY | FLAG_ONLY_MACHINE_CODE;
    }
    if let Some(position) = layout.sections.iter().position(|section| VERSION_NOTES.contains(&section.name.as_str())) {
        *flags = *flags & !(u32::MAX << VERSION_NOTE_SHIFT) | (position as u32 + 1) << VERSION_NOTE_SHIFT;
    }
}

/// Returns the names of the new sections that need a symbol.
fn adapt_sections(cubin: &Cubin, layout: &mut Layout) -> Vec<String> {
    let parts = parts::parts(cubin, layout);
    let most = layout.sections.len() + parts.len();
    let is_made = |section: &SectionEntry| !matches!(section.body, Body::Bytes(_) | Body::Zeroed(_));
    let kept =
        layout.sections.drain(..).filter(|it| !is_made(it) || it.name == SYMBOL_TABLE || parts.contains_key(&it.name));
    let mut sections: IndexMap<String, SectionEntry> = IndexMap::with_capacity_and_hasher(most, Default::default());
    sections.extend(kept.map(|it| (it.name.clone(), SectionEntry { gap: Vec::new(), ..it })));
    if ![SECTION_NAMES, SYMBOL_NAMES, SYMBOL_TABLE].iter().all(|&name| sections.contains_key(name)) {
        for table in fresh::layout(cubin.arch).sections.into_iter().take(3) {
            sections.entry(table.name.clone()).or_insert(table);
        }
    }
    let mut added = Vec::new();
    for (name, (entry, part)) in parts {
        if !sections.contains_key(&name) {
            added.extend(matches!(part, Part::Code(_) | Part::Data(_) | Part::LaunchBank(_)).then(|| name.clone()));
            sections.insert(name, entry);
        }
    }
    // A section goes when the one that it belongs to has gone. Relocations of a kernel's bank are two steps away.
    let is_orphan = |(_, section): &(usize, &SectionEntry), all: &IndexMap<String, SectionEntry>| {
        section.target.as_ref().is_some_and(|target| !all.contains_key(target))
    };
    for _ in 0..2 {
        let orphans: FxHashSet<usize> =
            sections.values().enumerate().filter(|it| is_orphan(it, &sections)).map(|it| it.0).collect();
        if orphans.is_empty() {
            break;
        }
        let mut positions = 0..;
        sections.retain(|_, _| positions.next().is_some_and(|position| !orphans.contains(&position)));
    }
    layout.sections = sections.into_values().collect();
    layout.sections.sort_by_cached_key(|section| rank(section, cubin.arch.number));
    added
}

/// The order of ptxas, which keeps together the sections that one program header covers.
fn rank(section: &SectionEntry, arch: u32) -> u8 {
    let has = |flag: elf::SectionFlags| section.flags & flag.0 != 0;
    match section.name.as_str() {
        SECTION_NAMES => 0,
        SYMBOL_NAMES => 1,
        SYMBOL_TABLE => 2,
        parts::LINE_TABLE => 3,
        _ if section.kind == elf::SHT_NOTE.0 => 4,
        _ if section.kind == SHT_INFO.0 => 5,
        _ if [elf::SHT_REL.0, elf::SHT_RELA.0].contains(&section.kind) => 7,
        _ if !has(elf::SHF_ALLOC) => 6,
        _ if has(elf::SHF_EXECINSTR) => 9,
        _ if has(elf::SHF_WRITE) => 10 + u8::from(section.kind == elf::SHT_NOBITS.0),
        name if arch >= 90 && name.starts_with(".nv.constant0.") => 12,
        _ => 8,
    }
}

/// Returns the new number of each old symbol, or none if it has gone.
fn adapt_symbols(cubin: &Cubin, layout: &mut Layout, added_sections: &[String]) -> Vec<Option<u32>> {
    let bodies: IndexMap<&str, &Body> = layout.sections.iter().map(|it| (it.name.as_str(), &it.body)).collect();
    let mut defined = parts::defined_symbols(cubin);
    let old_count = layout.symbols.len();
    // Each symbol with its old number, if it had one.
    let mut symbols: Vec<(Option<usize>, SymbolEntry)> =
        Vec::with_capacity(old_count + added_sections.len() + defined.len());
    for (number, symbol) in (1..).zip(layout.symbols.drain(..)) {
        let definition = defined.swap_remove(&(symbol.section.clone(), symbol.name.clone()));
        let stays = match symbol.section.as_deref().map(|name| (name, bodies.get(name))) {
            Some((_, None)) => false,
            Some((name, Some(Body::Contents))) => {
                symbol.is_section() || definition.is_some() || name.starts_with(".nv.constant0.")
            }
            _ => true,
        };
        symbols.extend(stays.then_some((Some(number), symbol)));
    }
    let of_section = |name: &String| SymbolEntry {
        name: name.clone(),
        info: symbol_info(Binding::Local, elf::STT_SECTION),
        section: Some(name.clone()),
        ..SymbolEntry::default()
    };
    defined.sort_keys();
    symbols.extend(added_sections.iter().map(of_section).chain(defined.into_values()).map(|symbol| (None, symbol)));
    let known: FxHashSet<String> = symbols.iter().map(|(_, symbol)| symbol.referable_name().to_owned()).collect();
    for name in parts::referenced_names(cubin).into_iter().filter(|&name| !known.contains(name)) {
        let undefined = SymbolEntry {
            name: name.into(),
            info: symbol_info(Binding::Global, elf::STT_FUNC),
            ..SymbolEntry::default()
        };
        symbols.push((None, if bodies.contains_key(name) { of_section(&name.into()) } else { undefined }));
    }
    // New local symbols go where the old ones end, and other new symbols go last.
    let table = layout.sections.iter_mut().find(|section| section.name == SYMBOL_TABLE).expect("it was added");
    let old_end = table.info as usize;
    let group = |(number, symbol): &(Option<usize>, SymbolEntry)| match number {
        Some(number) => 2 * u8::from(*number >= old_end),
        None => 1 + 2 * u8::from(!symbol.is_local()),
    };
    symbols.sort_by_key(group);
    table.info = 1 + symbols.partition_point(|entry| group(entry) < 2) as u32;
    let mut numbers = vec![None; old_count + 1];
    numbers[0] = Some(0);
    for (new, (old, symbol)) in (1..).zip(symbols) {
        if let Some(old) = old {
            numbers[old] = Some(new);
        }
        layout.symbols.push(symbol);
    }
    numbers
}

/// Updates a section that holds numbers of symbols, and removes its entries for those that have gone.
fn renumber_symbols(section: &mut SectionEntry, numbers: &[Option<u32>]) {
    let Body::Bytes(bytes) = &mut section.body else { return };
    let entry_size = match elf::SectionType(section.kind) {
        elf::SHT_REL => 16,
        elf::SHT_RELA => 24,
        SHT_CALL_GRAPH | SHT_PROTOTYPES => 8,
        _ => return,
    };
    // The lists of the call graph that pair a function with a prototype have a string's offset in second place.
    let mut second_is_symbol = false;
    let mut kept = Vec::new();
    for entry in bytes.chunks_exact_mut(entry_size) {
        let places: &[usize] = if entry_size > 8 {
            &[12]
        } else if entry[..4] == [0; 4] {
            second_is_symbol = matches!(word_at(&entry[4..]) as i32, -1 | -4);
            &[]
        } else if second_is_symbol {
            &[0, 4]
        } else {
            &[0]
        };
        let renumber = |&at: &usize| {
            let number = (*numbers.get(word_at(&entry[at..at + 4]) as usize)?)?;
            entry[at..at + 4].copy_from_slice(&number.to_le_bytes());
            Some(())
        };
        if places.iter().try_for_each(renumber).is_some() {
            kept.extend_from_slice(entry);
        }
    }
    *bytes = kept;
}

/// Adds the calls of other sections' functions, and of the driver's, that the call graph lacks.
fn add_calls(cubin: &Cubin, layout: &mut Layout) {
    let is_function = |(symbol, _): &(&SymbolEntry, u32)| symbol.info & 0xf == elf::STT_FUNC.0;
    let functions = layout.symbols.iter().zip(1..).filter(is_function);
    let numbers: IndexMap<&str, u32> = functions.map(|(symbol, number)| (symbol.name.as_str(), number)).collect();
    let graph = layout.sections.iter_mut().find(|section| section.name == CALL_GRAPH);
    let Some(SectionEntry { body: Body::Bytes(bytes), .. }) = graph else { return };
    let mut edges: IndexSet<u64> = bytes.chunks_exact(8).map(word_at).collect();
    let known = edges.len();
    for function in &cubin.functions {
        let called =
            function.relocations.iter().filter(|it| it.is_call()).map(|it| &it.symbol).chain(&function.externs);
        let pair = |callee: &String| {
            Some(u64::from(*numbers.get(callee.as_str())?) << 32 | u64::from(*numbers.get(function.name.as_str())?))
        };
        edges.extend(called.filter_map(pair));
    }
    let at = bytes.len().min(8);
    bytes.splice(at..at, edges[known..].iter().flat_map(|edge| edge.to_le_bytes()));
}
