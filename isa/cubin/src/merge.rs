//! Merges cubins. Resolving the calls between them takes an instruction set, and is left to its crate.

use gpuc_base::InstructionSet;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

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

impl Cubin {
    /// Gives each kernel for sm_75 or later the registers, barriers and stack of the other sections that it calls.
    /// Figures that are high enough already stay as they are.
    pub fn add_needs_of_callees(&mut self) {
        let positions: FxHashMap<&str, usize> = self.functions.iter().map(|it| it.name.as_str()).zip(0..).collect();
        let mut calls = DiGraph::<(), ()>::new();
        for _ in &self.functions {
            calls.add_node(());
        }
        for (caller, function) in self.functions.iter().enumerate() {
            let called =
                function.relocations.iter().filter(|it| it.is_call()).filter_map(|it| positions.get(&*it.symbol));
            calls.extend_with_edges(called.map(|&callee| (caller as u32, callee as u32)));
        }
        // The registers, barriers and stack of each function with its callees, which come first.
        let mut needs = vec![(0, 0, None); self.functions.len()];
        for component in petgraph::algo::kosaraju_scc(&calls) {
            let (mut registers, mut barriers, mut below) = (0, 0, Some(0));
            for &member in &component {
                let function = &self.functions[member.index()];
                let called = calls.neighbors(member).map(|callee| needs[callee.index()]);
                for (more, highest, stack) in called.chain([(function.registers, function.barriers, Some(0))]) {
                    (registers, barriers) = (registers.max(more), barriers.max(highest));
                    below = below.zip(stack).map(|(one, other): (u32, u32)| one.max(other));
                }
            }
            for member in component {
                let function = &mut self.functions[member.index()];
                let own = if function.lacks_stack_record { Some(function.frame_bytes) } else { function.stack_bytes };
                let stack = own.zip(below).map(|(own, below)| own.saturating_add(below));
                needs[member.index()] = (registers, barriers, stack);
                if function.is_kernel && calls.neighbors(member).next().is_some() {
                    let has_counted = own >= below.map(|below| function.frame_bytes.saturating_add(below))
                        && function.routines.is_empty();
                    (function.registers, function.barriers) = (registers, barriers);
                    function.stack_bytes = if has_counted && stack.is_some() { own } else { stack };
                }
            }
        }
    }
}
