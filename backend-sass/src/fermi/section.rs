//! Encodes a kernel and its routines into one section, and sums up what they need.

use std::rc::Rc;

use gpuc_base::{Code as Kind, Diagnostic, SourceMap};
use gpuc_isa_cubin::{self as cubin, Binding, Relocation, Symbol};
use gpuc_isa_fermi::{Opcode, Value, limits};
use gpuc_middle::{FuncId, Module, index};
use rustc_hash::FxHashMap;

use crate::fermi::flow::{Code, Line, Patch};
use crate::lines::LineTable;
use crate::memory::{Names, set_params};
use crate::{Compiled, Spills};

/// The size of an entry of the reconvergence stack. NVIDIA's cubins add two spare entries for every kernel.
const SYNC_ENTRY_BYTES: u32 = 12;
const SYNC_SPARE_ENTRIES: u32 = 2;

pub struct Section<'a, 'c> {
    pub module: &'a Module,
    pub names: &'a Names,
    pub sources: &'a SourceMap,
    pub lines: &'c mut LineTable,
    pub compiled: &'c mut Compiled,
}

fn callees(code: &Code) -> impl Iterator<Item = FuncId> {
    code.lines.iter().filter_map(|line| if let Patch::Callee(callee) = line.patch { Some(callee) } else { None })
}

impl<'c> Section<'_, 'c> {
    /// `codes` has callees before their callers, and the section's own function last.
    pub fn add(mut self, codes: &[(FuncId, Rc<Code>)]) -> Result<&'c mut cubin::Function, Diagnostic> {
        let (root, root_code) = codes.last().expect("a section has its own function");
        let function = &self.module.functions[*root];
        let mut made = cubin::Function {
            name: self.names.functions[index(*root)].clone(),
            is_kernel: function.is_kernel,
            binding: if function.is_merged { Binding::Weak } else { Binding::Global },
            frame_bytes: root_code.frame_bytes,
            max_threads: function.bounds.max_threads,
            required_threads: function.bounds.required_threads,
            ..cubin::Function::default()
        };
        if function.is_kernel {
            set_params(function, &mut made, self.compiled.cubin.arch)?;
        }
        self.sum_needs(codes, &mut made);
        let size: usize = codes.iter().map(|(_, code)| 8 * code.lines.len()).sum();
        let stack =
            made.stack_bytes.into_iter().chain(codes.iter().map(|(_, code)| code.frame_bytes)).max().unwrap_or(0);
        for (needed, most, what) in
            [(size, limits::CODE_BYTES, "code"), (stack as usize, limits::LOCAL_BYTES, "local memory")]
        {
            if needed > most as usize {
                let message = format!("`{}` needs {needed} bytes of {what}, and Fermi allows {most}", function.name);
                return Err(Diagnostic::error(Kind::Resources, function.span, message));
            }
        }
        self.encode(codes, &mut made)?;
        let sum = |part: fn(&Code) -> u32| codes.iter().map(|(_, code)| part(code)).sum();
        self.compiled
            .spills
            .push(Spills { stores: sum(|code| code.spill_stores), loads: sum(|code| code.spill_loads) });
        Ok(self.compiled.cubin.functions.push_mut(made))
    }

    fn sum_needs(&self, codes: &[(FuncId, Rc<Code>)], made: &mut cubin::Function) {
        // For each function with its callees, the greatest depth of the stack and of the reconvergence stack. Recursion
        // makes them unknown.
        let mut depths: FxHashMap<FuncId, Option<(u32, u32)>> = FxHashMap::default();
        let mut deepest = None;
        let mut divergence = 0;
        for (id, code) in codes {
            let mut below = callees(code).map(|callee| match self.module.functions[callee].has_body() {
                true => depths.get(&callee).copied().flatten(),
                false => Some((0, 0)),
            });
            let most = below
                .try_fold((0, 0), |most, depth| depth.map(|(stack, sync)| (stack.max(most.0), most.1.max(sync + 1))));
            deepest = most.map(|(stack, sync)| (stack.saturating_add(code.frame_bytes), sync + code.sync_depth));
            depths.insert(*id, deepest);
            divergence = (divergence + code.divergence).min(31);
            made.registers = made.registers.max(code.registers);
            made.barriers = made.barriers.max(code.barriers);
            if callees(code).any(|callee| !self.module.functions[callee].has_body()) {
                made.registers = made.registers.max(gpuc_isa_fermi::abi::FIRST_KEPT.into());
            }
        }
        made.stack_bytes = deepest.map(|(stack, _)| stack);
        let entries = deepest.map(|(_, sync)| sync + divergence + SYNC_SPARE_ENTRIES);
        made.sync_stack_bytes = Some(entries.map_or(u32::MAX, |entries| entries * SYNC_ENTRY_BYTES));
    }

    fn encode(&mut self, codes: &[(FuncId, Rc<Code>)], made: &mut cubin::Function) -> Result<(), Diagnostic> {
        let mut starts = FxHashMap::default();
        let mut end = 0u32;
        for (id, code) in codes.iter().rev() {
            let size = 8 * code.lines.len() as u32;
            if end > 0 {
                let name = format!("${}${}", made.name, self.names.functions[index(*id)]);
                made.routines.push(Symbol { name, offset: end.into(), size: size.into(), binding: Binding::Local });
            }
            starts.insert(*id, end);
            end += size;
        }
        made.code.reserve(end as usize);
        for (id, code) in codes.iter().rev() {
            code.lines.iter().try_for_each(|line| self.encode_line(line, starts[id], &starts, made))?;
        }
        Ok(())
    }

    fn encode_line(
        &mut self,
        line: &Line,
        start: u32,
        starts: &FxHashMap<FuncId, u32>,
        made: &mut cubin::Function,
    ) -> Result<(), Diagnostic> {
        let address = made.code.len() as u32;
        let word = match line.patch {
            Patch::Callee(callee) => {
                let mut call = line.inst.clone();
                call.operands[0].value = Value::Target(starts.get(&callee).copied().unwrap_or(0));
                if !starts.contains_key(&callee) {
                    let symbol = &self.names.functions[index(callee)];
                    call.opcode = Opcode::Jcal;
                    made.relocations.push(Relocation::new(
                        address.into(),
                        gpuc_isa_fermi::cubin::FIELD,
                        symbol.clone(),
                    ));
                    self.compiled.imports.push((symbol.clone(), line.span));
                }
                call.encode(address)
            }
            _ => line.inst.encode(address - start),
        };
        let fault = |error| {
            Diagnostic::error(Kind::Internal, line.span, format!("no Fermi instruction fits {:?}: {error}", line.inst))
        };
        let word = word.map_err(fault)?;
        if let Some(feature) = gpuc_middle::verifies().then(|| crate::fermi::evidence::unsupported(word)).flatten() {
            return Err(Diagnostic::error(
                Kind::Internal,
                line.span,
                format!("no source confirms the encoding of {feature}"),
            ));
        }
        made.code.extend(word.to_le_bytes());
        self.lines.note(self.sources, line.span, address, made);
        Ok(())
    }
}
