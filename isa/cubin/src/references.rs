//! The texture and surface references whose handles a driver puts into a kernel's launch bank, from sm_75 on.

use std::collections::BTreeSet;

use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytes::word_at;
use crate::format::LAUNCH_BANK;
use crate::layout::{Body, SectionEntry};
use crate::{Cubin, Function, Handle, Record};

/// The sections of relocations, with the size of an entry. An entry starts with an offset, a kind and a symbol.
const RELOCATION_SECTIONS: [(&str, usize); 2] = [(".rel", 16), (".rela", 24)];

/// For textures and then for surfaces: the kind of relocation, and the record that names the bank.
const KINDS: [(u64, u8); 2] = [(6, 0x15), (0x34, 0x16)];

impl Cubin {
    /// Lays a new cubin out with room for these handles, each list of which comes with its kernel's name.
    pub fn add_launch_references(&mut self, kernels: &[(String, Vec<(u32, String)>)]) {
        let is_texture = |handle: &&Handle| handle.kind == Handle::TEXTURE;
        let textures: FxHashSet<String> = self.handles.iter().filter(is_texture).map(|it| it.name.clone()).collect();
        let kind_of = |name: &String| KINDS[usize::from(!textures.contains(name))];
        let lists: FxHashMap<&str, _> = kernels.iter().map(|(kernel, list)| (kernel.as_str(), list)).collect();
        for function in &mut self.functions {
            let list = lists.get(function.name.as_str()).copied().into_iter().flatten();
            let attributes: BTreeSet<u8> = list.map(|(_, name)| kind_of(name).1).collect();
            function.records.extend(attributes.into_iter().map(|attribute| Record::byte(attribute, LAUNCH_BANK)));
        }
        let mut layout = self.adapted_layout();
        let numbers: FxHashMap<&String, u64> = layout.symbols.iter().map(|symbol| &symbol.name).zip(1..).collect();
        let (prefix, size) = RELOCATION_SECTIONS[usize::from(self.arch.number >= 90)];
        let mut added = Vec::new();
        for bank in &mut layout.sections {
            let Some(list) = bank.name.strip_prefix(".nv.constant0.").and_then(|kernel| lists.get(kernel)) else {
                continue;
            };
            bank.body = Body::Bytes(vec![0; list.iter().map(|(offset, _)| *offset as usize + 4).max().unwrap_or(0)]);
            let words = list.iter().flat_map(|(offset, name)| {
                [u64::from(*offset), numbers[name] << 32 | kind_of(name).0, 0].into_iter().take(size / 8)
            });
            added.push(SectionEntry {
                name: format!("{prefix}{}", bank.name),
                kind: if size == 16 { elf::SHT_REL.0 } else { elf::SHT_RELA.0 },
                flags: elf::SHF_INFO_LINK.0,
                align: 8,
                entry_size: size as u32,
                link: Some(".symtab".into()),
                target: Some(bank.name.clone()),
                body: Body::Bytes(words.flat_map(u64::to_le_bytes).collect()),
                ..SectionEntry::default()
            });
        }
        layout.sections.extend(added);
        // Without a checksum, the writer puts the new sections in their order.
        self.layout = Some(layout);
    }

    /// The offset of each handle in the bank, with the name of its reference.
    pub fn launch_references(&self, kernel: &Function) -> Vec<(u32, &str)> {
        let Some(layout) = self.layout.as_ref().filter(|_| !self.handles.is_empty()) else { return Vec::new() };
        let entries = RELOCATION_SECTIONS.into_iter().filter_map(|(prefix, size)| {
            let name = format!("{prefix}.nv.constant0.{}", kernel.name);
            match &layout.sections.iter().find(|section| section.name == name)?.body {
                Body::Bytes(bytes) => Some(bytes.chunks_exact(size)),
                _ => None,
            }
        });
        let reference = |entry: &[u8]| {
            let symbol = layout.symbols.get((word_at(&entry[12..16]) as usize).checked_sub(1)?)?;
            Some((word_at(entry) as u32, symbol.name.as_str()))
        };
        entries.flatten().filter_map(reference).collect()
    }
}
