//! Merges cubins. Resolving the calls between them takes an instruction set, and is left to its crate.

use gpuc_base::InstructionSet;
use rustc_hash::FxHashSet;

use crate::{Binding, Cubin, ImageError, Segment, Space, fault, limits};

impl Cubin {
    /// Adds all of `other` to this cubin.
    pub fn merge(&mut self, mut other: Cubin) -> Result<(), ImageError> {
        let is_modern = |cubin: &Cubin| cubin.arch.instruction_set() == Some(InstructionSet::Modern);
        if (is_modern(self) || is_modern(&other)) && self.arch != other.arch {
            return fault(format!("one input is for {}, and another for {}", self.arch, other.arch));
        }
        if self.is_object_file() || other.is_object_file() {
            return fault(format!("an input is an object file for {}, and gpuc does not link those", self.arch));
        }
        if self.address_size != other.address_size {
            return fault("one input has addresses of 32 bits, and another of 64");
        }
        other.drop_weak(&self.names().collect());
        self.drop_weak(&other.names().collect());
        let own: FxHashSet<&str> = self.names().collect();
        if let Some(name) = other.names().find(|name| own.contains(name)) {
            return fault(format!("`{name}` is defined twice"));
        }
        for segment in other.segments {
            merge_segment(&mut self.segments, segment)?;
        }
        for line in other.functions.iter_mut().flat_map(|function| &mut function.lines) {
            line.file += self.files.len() as u32;
        }
        self.keeps_calls = false;
        self.arch = self.arch.max(other.arch);
        self.functions.extend(other.functions);
        self.handles.extend(other.handles);
        self.records.extend(other.records);
        self.files.extend(other.files);
        if self.functions.len() > limits::FUNCTIONS {
            return fault(format!("a cubin holds {} functions at most", limits::FUNCTIONS));
        }
        Ok(())
    }

    /// Drops the weak definitions of these names. Relocations name their symbols, and so then mean the other cubin's.
    /// Code holds addresses in a constant bank as plain numbers, so only variables in global memory are dropped.
    fn drop_weak(&mut self, names: &FxHashSet<&str>) {
        let stays = |name: &str, binding| binding != Binding::Weak || !names.contains(name);
        self.functions.retain(|function| stays(&function.name, function.binding));
        for segment in self.segments.iter_mut().filter(|it| matches!(it.space, Space::Global | Space::GlobalInit)) {
            segment.variables.retain(|variable| stays(&variable.name, variable.binding));
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let functions = self.functions.iter().map(|function| &function.name);
        let variables = self.segments.iter().flat_map(|segment| &segment.variables).map(|variable| &variable.name);
        let handles = self.handles.iter().map(|handle| &handle.name);
        functions.chain(variables).chain(handles).map(String::as_str)
    }
}

/// Adds a segment to a list. Only global memory can be appended to a segment of the same space: code holds addresses
/// in the other spaces as plain numbers, which cannot be relocated.
pub fn merge_segment(segments: &mut Vec<Segment>, mut added: Segment) -> Result<(), ImageError> {
    let Some(segment) = segments.iter_mut().find(|segment| segment.space == added.space) else {
        segments.push(added);
        return Ok(());
    };
    if !matches!(added.space, Space::Global | Space::GlobalInit) {
        return fault(format!(
            "two of the inputs each have a `{}`, and its addresses are fixed in their code",
            added.space.section_name()
        ));
    }
    let start = segment.reserve(added.size, added.align);
    if !added.data.is_empty() {
        segment.fill(start, &added.data);
    }
    for variable in added.variables.iter_mut() {
        variable.offset += start;
    }
    for relocation in added.relocations.iter_mut() {
        relocation.offset += start;
    }
    segment.variables.extend(added.variables);
    segment.relocations.extend(added.relocations);
    Ok(())
}
