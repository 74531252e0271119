//! Gives the textures and surfaces of a kernel their slots.

use gpuc_base::{Code, Diagnostic};
use gpuc_isa_fermi::limits;
use gpuc_middle::{GlobalId, HandleKind, Module};
use indexmap::{IndexMap, IndexSet};

pub fn slots(module: &Module, used: &IndexSet<GlobalId>) -> Result<IndexMap<GlobalId, u32>, Diagnostic> {
    let mut textures = 0;
    let mut surfaces = 0;
    let slots = used.iter().filter(|&&id| module.globals[id].handle.is_some()).map(|&id| {
        let global = &module.globals[id];
        let (count, most, what) = match global.handle.as_ref().map(|handle| handle.kind) {
            Some(HandleKind::Surface) => (&mut surfaces, limits::SURFACES, "surfaces"),
            _ => (&mut textures, limits::TEXTURES, "textures"),
        };
        if *count == most {
            let message = format!("a Fermi kernel can use {most} {what}");
            return Err(Diagnostic::error(Code::Resources, global.span, message));
        }
        *count += 1;
        Ok((id, *count - 1))
    });
    slots.collect()
}
