//! Reads the layout of a cubin whose contents have been read.

use indexmap::IndexSet;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{self, Part, SYMBOL_TABLE};
use super::{Body, Header, Layout, SectionEntry, SymbolEntry};
use crate::format::*;
use crate::read::{section_has_data, text};
use crate::{Cubin, ImageError, fault, limits, records};

impl Cubin {
    /// Adds all that is needed to write the same file again, to a cubin for sm_75 or later that was read from `bytes`.
    pub fn with_layout(self, bytes: &[u8]) -> Result<Cubin, ImageError> {
        let mut cubin = self;
        // The writer makes these records from the functions' fields.
        let names: FxHashSet<&str> = cubin.functions.iter().map(|function| function.name.as_str()).collect();
        cubin
            .records
            .retain(|it| it.attribute != records::REGISTERS || !names.contains(it.symbol.as_deref().unwrap_or("")));
        for function in &mut cubin.functions {
            function.records.retain(|record| record.attribute != records::BARRIERS);
            function.relocations.sort_by_key(|relocation| std::cmp::Reverse(relocation.offset));
        }
        cubin.layout = Some(read(&cubin, bytes)?);
        Ok(cubin)
    }
}

fn read(cubin: &Cubin, bytes: &[u8]) -> Result<Layout, ImageError> {
    let Ok(file) = FileHeader64::<LE>::parse(bytes) else {
        return fault(format!("a cubin for {} must have addresses of 64 bits", cubin.arch));
    };
    let table = file.sections(LE, bytes)?;
    let mut names = IndexSet::new();
    for raw in table.iter() {
        let name = text(table.section_name(LE, raw)?)?;
        if !names.insert(name) {
            return fault(format!("two sections have the name `{name}`"));
        }
    }
    let header = Header {
        os_abi: file.e_ident().os_abi.0,
        abi_version: file.e_ident().abi_version,
        kind: file.e_type(LE).0,
        version: file.e_version(LE),
        flags: file.e_flags(LE).0,
        table_align: if file.e_shoff(LE).is_multiple_of(8) { 8 } else { 1 },
        params_ascend: false,
        joins_code: cubin.arch.number >= 90
            && file.program_headers(LE, bytes)?.first().is_some_and(|first| first.p_flags(LE).0 & elf::PF_X.0 != 0),
    };
    let mut layout = Layout { arch: Some(cubin.arch), checksum: cubin.checksum(), header, ..Layout::default() };
    let name_of = |number: u32| names.get_index(number as usize).filter(|_| number != 0).map(|&name| name.to_owned());
    let symbols = table.symbols(LE, bytes, elf::SHT_SYMTAB)?;
    let defined = parts::defined_symbols(cubin);
    for raw in symbols.iter().skip(1) {
        let name = text(symbols.symbol_name(LE, raw)?)?.to_owned();
        let section = name_of(raw.st_shndx(LE).0.into());
        let (value, size) = (raw.st_value(LE), raw.st_size(LE));
        layout.symbols.push(SymbolEntry { name, info: raw.st_info().0, other: raw.st_other().0, section, value, size });
    }
    crate::read::rename_namesakes(layout.symbols.iter_mut().filter(|it| !it.is_section()).filter_map(|it| {
        let is_local = it.is_local();
        Some((it.section.as_deref()?, is_local, &mut it.name))
    }));
    for symbol in layout.symbols.iter_mut().filter(|it| it.section.is_some()) {
        if defined.contains_key(&(symbol.section.clone(), symbol.name.clone())) {
            (symbol.value, symbol.size) = (0, 0);
        }
    }
    let mut places = Places { end: size_of::<FileHeader64<LE>>(), earlier: FxHashMap::default(), copied: 0 };
    for (raw, &name) in table.iter().zip(&names).skip(1) {
        let mut entry =
            parts::section(name, raw.sh_type(LE).0, raw.sh_addralign(LE).min(limits::ALIGNMENT.into()) as u32);
        entry.flags = raw.sh_flags(LE).0;
        entry.entry_size = raw.sh_entsize(LE) as u32;
        entry.link = name_of(raw.sh_link(LE));
        let has_target =
            entry.flags & elf::SHF_INFO_LINK.0 != 0 || matches!(raw.sh_type(LE), elf::SHT_REL | elf::SHT_RELA);
        entry.target = name_of(raw.sh_info(LE)).filter(|_| has_target);
        entry.info = if entry.target.is_some() { 0 } else { raw.sh_info(LE) };
        places.read_body(&mut entry, raw, bytes)?;
        layout.sections.push(entry);
    }
    remove_contents(cubin, &mut layout)?;
    Ok(layout)
}

/// Where the sections so far lie in the file.
struct Places {
    end: usize,
    /// The name of the section at each offset and size.
    earlier: FxHashMap<(usize, usize), String>,
    copied: usize,
}

impl Places {
    fn read_body(
        &mut self,
        entry: &mut SectionEntry,
        raw: &SectionHeader64<LE>,
        bytes: &[u8],
    ) -> Result<(), ImageError> {
        let is_stored = raw.sh_type(LE) != elf::SHT_NOBITS && section_has_data(&entry.name);
        let data = if is_stored { raw.data(LE, bytes)? } else { &[] };
        let offset = raw.sh_offset(LE) as usize;
        if let Some(original) =
            self.earlier.get(&(offset, data.len())).filter(|_| is_stored && offset < self.end && entry.describes_code())
        {
            entry.body = Body::Alias(original.clone());
            return Ok(());
        }
        if let Some(gap) = bytes.get(self.end..offset) {
            if gap.len() >= entry.align.max(1) as usize || gap.iter().any(|&byte| byte != 0) {
                entry.gap = gap.to_vec();
            }
            self.end = offset + data.len();
        }
        self.copied += data.len();
        if self.copied > 2 * bytes.len() {
            return fault("the cubin's sections overlap");
        }
        self.earlier.extend(is_stored.then(|| ((offset, data.len()), entry.name.clone())));
        entry.body = if is_stored { Body::Bytes(data.to_vec()) } else { Body::Zeroed(raw.sh_size(LE)) };
        Ok(())
    }
}

/// Takes out of the layout what the cubin holds itself.
fn remove_contents(cubin: &Cubin, layout: &mut Layout) -> Result<(), ImageError> {
    let parts = parts::parts(cubin, layout);
    let name_of = |number: u32| {
        let symbol = layout.symbols.get((number as usize).checked_sub(1)?)?;
        Some(symbol.referable_name().to_owned()).filter(|name| !name.is_empty())
    };
    for section in &mut layout.sections {
        let bytes: &[u8] = if let Body::Bytes(bytes) = &section.body { bytes } else { &[] };
        section.body = match parts.get(&section.name).map(|entry| &entry.1) {
            None if section.name != SYMBOL_TABLE => continue,
            Some(&Part::LaunchBank(size)) if size != bytes.len() as u64 || bytes.iter().any(|&byte| byte != 0) => {
                continue;
            }
            Some(Part::Info(_)) => {
                let records = records::read(bytes, &name_of)?;
                let params = records.iter().filter(|it| matches!(it.attribute, records::PARAM | records::LARGE_PARAM));
                let mut positions = params.map(|record| record.word(1) & 0xffff);
                layout.header.params_ascend |= (positions.next(), positions.next()) == (Some(0), Some(1));
                Body::Records(records.into_iter().map(|record| (record.attribute, record.symbol)).collect())
            }
            Some(Part::Relocations(list)) => {
                let entries = bytes.chunks_exact(if section.kind == elf::SHT_REL.0 { 16 } else { 24 });
                let offsets: Vec<u64> = entries.map(crate::word_at).collect();
                if list.iter().map(|it| it.offset).eq(offsets.iter().copied()) {
                    Body::Contents
                } else {
                    Body::Relocations(offsets)
                }
            }
            Some(Part::Code(_)) => {
                section.info = 0;
                section.flags &= !(0x7f << BARRIERS_SHIFT);
                Body::Contents
            }
            _ => Body::Contents,
        };
    }
    Ok(())
}
