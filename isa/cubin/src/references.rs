//! The texture and surface references whose handles a driver puts into a kernel's launch bank, from sm_75 on.

use crate::bytes::word_at;
use crate::layout::Body;
use crate::{Cubin, Function};

/// The sections of relocations, with the size of an entry. An entry starts with an offset, a kind and a symbol.
const RELOCATION_SECTIONS: [(&str, usize); 2] = [(".rel", 16), (".rela", 24)];

impl Cubin {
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
