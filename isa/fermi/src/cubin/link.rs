//! Joins cubins, and copies each routine into the kernels that call it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::{Opcode, Value, abi, decode_at, limits};

impl Cubin {
    /// Takes in everything of `other`. Calls between the two stay open until [`Self::resolve_calls`].
    pub fn merge(&mut self, mut other: Cubin) -> Result<(), ImageError> {
        if self.address_size != other.address_size {
            return fault("one input has addresses of 32 bits, and another of 64");
        }
        let own: FxHashSet<&str> = self.names().collect();
        if let Some(name) = other.names().find(|name| own.contains(name)) {
            return fault(format!("`{name}` is defined twice"));
        }
        other.segments.into_iter().try_for_each(|segment| merge_segment(&mut self.segments, segment))?;
        other
            .functions
            .iter_mut()
            .flat_map(|function| &mut function.lines)
            .for_each(|line| line.file += self.files.len() as u32);
        self.keeps_calls = false;
        self.arch = self.arch.max(other.arch);
        self.functions.extend(other.functions);
        self.handles.extend(other.handles);
        self.records.extend(other.records);
        self.files.extend(other.files);
        if self.functions.len() > limits::FUNCTIONS {
            fault(format!("a cubin holds {} functions at most", limits::FUNCTIONS))
        } else {
            Ok(())
        }
    }

    /// Drops the other kernels, with the records of their symbols.
    pub fn keep_kernels(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let dropped: Vec<Function> = self.functions.extract_if(.., |it| it.is_kernel && !is_wanted(&it.name)).collect();
        let inside = dropped.iter().flat_map(|kernel| &kernel.routines).map(|routine| &routine.name);
        let gone: FxHashSet<&String> = dropped.iter().map(|kernel| &kernel.name).chain(inside).collect();
        self.records.retain(|record| record.symbol.as_ref().is_none_or(|symbol| !gone.contains(symbol)));
        self.keeps_calls &= self.has_calls_between_sections();
    }

    /// Whether anything in it depends on the width of an address.
    pub fn has_generic_addresses(&self) -> bool {
        let reaches_out = |function: &Function| {
            let mut insts = (0..function.code.len() as u32)
                .step_by(4)
                .filter_map(|address| decode_at(&function.code, address).filter(|inst| address % inst.size() == 0));
            function.is_kernel
                || insts.any(|inst| {
                    matches!(inst.opcode, Opcode::Ld | Opcode::Ldu | Opcode::St | Opcode::Atom | Opcode::Red)
                })
        };
        self.segments.iter().any(|segment| !segment.relocations.is_empty()) || self.functions.iter().any(reaches_out)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let variables = self.segments.iter().flat_map(|segment| &segment.variables).map(|variable| &variable.name);
        self.functions
            .iter()
            .map(|it| &it.name)
            .chain(variables)
            .chain(self.handles.iter().map(|it| &it.name))
            .map(String::as_str)
    }

    /// Gives each kernel a copy of the routines that it calls by name.
    pub fn resolve_calls(&mut self) -> Result<(), ImageError> {
        if self.keeps_calls {
            return Ok(());
        }
        let routines: FxHashMap<String, Function> =
            self.functions.iter().filter(|it| !it.is_kernel).map(|it| (it.name.clone(), it.clone())).collect();
        self.functions
            .iter_mut()
            .filter(|it| it.is_kernel && !routines.is_empty())
            .try_for_each(|kernel| kernel.take_in(&routines))
    }

    /// A routine that a kernel calls, and that neither the module nor the driver has.
    pub fn undefined_call(&self) -> Option<&str> {
        self.call_where(|name, is_defined| !is_defined && !abi::DRIVER_ROUTINES.contains(&name))
    }

    /// Whether a kernel calls one of the module's routines by name.
    pub(super) fn has_calls_between_sections(&self) -> bool {
        self.call_where(|_, is_defined| is_defined).is_some()
    }

    fn call_where(&self, holds: impl Fn(&str, bool) -> bool) -> Option<&str> {
        let defined: FxHashSet<&str> = self.functions.iter().filter(|it| !it.is_kernel).map(|it| &*it.name).collect();
        let calls =
            self.kernels().flat_map(|kernel| kernel.relocations.iter().filter(|relocation| kernel.is_call(relocation)));
        calls.map(|call| call.symbol.as_str()).find(|name| holds(name, defined.contains(name)))
    }
}

/// Code holds its addresses in a bank as numbers, so two banks cannot become one.
fn merge_segment(segments: &mut Vec<Segment>, mut added: Segment) -> Result<(), ImageError> {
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
    added.variables.iter_mut().for_each(|variable| variable.offset += start);
    added.relocations.iter_mut().for_each(|relocation| relocation.offset += start);
    segment.variables.extend(added.variables);
    segment.relocations.extend(added.relocations);
    Ok(())
}

impl Function {
    fn is_call(&self, relocation: &Relocation) -> bool {
        relocation.kind == Relocation::FIELD
            && decode_at(&self.code, relocation.offset as u32).is_some_and(|inst| inst.opcode == Opcode::Jcal)
    }

    fn take_in(&mut self, routines: &FxHashMap<String, Function>) -> Result<(), ImageError> {
        let (mut starts, mut open, mut position) = (FxHashMap::default(), Vec::new(), 0);
        while let Some(relocation) = self.relocations.get(position).cloned() {
            position += 1;
            let address = relocation.offset as u32;
            let call = decode_at(&self.code, address).filter(|_| self.is_call(&relocation));
            let (Some(mut call), Some(routine)) = (call, routines.get(&relocation.symbol)) else {
                open.push(relocation);
                continue;
            };
            let start = match starts.get(&routine.name) {
                Some(&start) => start,
                None => *starts.entry(&routine.name).or_insert(self.append(routine)?),
            };
            // A call back to an earlier routine may be recursion.
            self.stack_bytes = self.stack_bytes.filter(|_| start > address);
            (call.opcode, call.stray_bits, call.operands[0].value) = (Opcode::Cal, 0, Value::Target(start));
            let word =
                call.encode(address).or_else(|_| fault(format!("`{}` is out of reach of its call", routine.name)))?;
            self.code[address as usize..][..8].copy_from_slice(&word.to_le_bytes());
        }
        self.relocations = open;
        Ok(())
    }

    /// Gives the routine's address.
    fn append(&mut self, routine: &Function) -> Result<u32, ImageError> {
        self.code.resize(self.code.len().next_multiple_of(8), 0);
        let start = self.code.len() as u32;
        if self.code.len() + routine.code.len() > limits::CODE_BYTES as usize {
            return fault(format!(
                "with `{}`, `{}` has more than {} bytes of code",
                routine.name,
                self.name,
                limits::CODE_BYTES
            ));
        }
        self.code.extend(&routine.code);
        let size = routine.routines.first().map_or(routine.code.len() as u64, |inner| inner.offset);
        let inside = |name: &str, offset: u64, size| Symbol {
            name: format!("${}${name}", self.name),
            offset: offset + u64::from(start),
            size,
            binding: Binding::Local,
        };
        self.routines.push(inside(&routine.name, 0, size));
        self.routines.extend(routine.routines.iter().map(|inner| inside(&inner.name, inner.offset, inner.size)));
        self.relocations.extend(
            routine.relocations.iter().map(|it| Relocation { offset: it.offset + u64::from(start), ..it.clone() }),
        );
        self.lines.extend(routine.lines.iter().map(|line| Line { address: line.address + start, ..*line }));
        (self.registers, self.barriers) = (self.registers.max(routine.registers), self.barriers.max(routine.barriers));
        self.stack_bytes = self.stack_bytes.zip(routine.stack_bytes).and_then(|(own, added)| own.checked_add(added));
        self.sync_stack_bytes =
            self.sync_stack_bytes.zip(routine.sync_stack_bytes).map(|(own, added)| own.saturating_add(added));
        routine.segments.iter().try_for_each(|segment| merge_segment(&mut self.segments, segment.clone()))?;
        Ok(start)
    }
}
