//! Compiles a module: runs the passes on each function, and gathers each kernel and its callees into a section.

use std::rc::Rc;

use gpuc_base::{Code as Kind, Diagnostic, Diagnostics, Options, SourceMap};
use gpuc_isa_cubin::{Cubin, Record, Segment, Space as Bank};
use gpuc_isa_fermi::{abi, limits};
use gpuc_isa_ptx::SpecialName;
use gpuc_middle::*;
use rustc_hash::FxHashMap;

use crate::Compiled;
use crate::fermi::family::{CALLER_SAVED, RegSet};
use crate::fermi::flow::{self, Choices, Code};
use crate::fermi::section::Section;
use crate::fermi::select::{Literals, Surroundings, select};
use crate::lines::LineTable;
use crate::memory::{Banks, KernelMemory, ModuleMemory, Names};
use crate::sections::{self, CallGraph};

/// Expects a module that has been prepared for Fermi, in which library routines have become calls.
pub fn compile(
    module: &mut Module,
    options: &Options,
    sources: &SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    let callable = crate::legalise::address_taken(module);
    for function in module.functions.values_mut().filter(|function| function.has_body()) {
        crate::fermi::legalise::legalise(function, &callable);
    }
    let (module, names) = (&*module, Names::new(module));
    let memory =
        ModuleMemory::new(module, &names, Banks { user: abi::USER_BANK, addresses: abi::ADDRESS_BANK }, options)
            .map_err(|error| diagnostics.push(error))
            .ok()?;
    let mut compiler = Compiler::new(module, options, &names, memory);
    let mut compiled =
        Compiled { cubin: Cubin::new(options.arch, module.address_size), spills: Vec::new(), imports: Vec::new() };
    let mut lines = LineTable::new(options);
    sections::for_each_root(module, sections::roots(module), diagnostics, |root| {
        compiler.add_section(root, sources, &mut lines, &mut compiled)
    })?;
    compiler.memory.finish(&mut compiled.cubin);
    lines.finish(sources, &mut compiled.cubin);
    Some(compiled)
}

struct Compiler<'a> {
    module: &'a Module,
    options: &'a Options,
    names: &'a Names,
    memory: ModuleMemory<'a>,
    calls: CallGraph,
    changes: Vec<RegSet>,
    /// The routines whose code is the same in every kernel, by register limit, with the registers that a call changes.
    finished: FxHashMap<(FuncId, u32), (Rc<Code>, RegSet)>,
    /// Whether any routine compiled so far for the current section has a barrier.
    has_barriers: bool,
}

impl<'a> Compiler<'a> {
    fn new(module: &'a Module, options: &'a Options, names: &'a Names, memory: ModuleMemory<'a>) -> Compiler<'a> {
        Compiler {
            module,
            options,
            names,
            memory,
            calls: CallGraph::new(module),
            changes: vec![CALLER_SAVED; module.functions.len()],
            finished: FxHashMap::default(),
            has_barriers: false,
        }
    }

    fn add_section(
        &mut self,
        root: FuncId,
        sources: &SourceMap,
        lines: &mut LineTable,
        compiled: &mut Compiled,
    ) -> Result<(), Vec<Diagnostic>> {
        let module = self.module;
        let function = &self.module.functions[root];
        // Callees are compiled first, so that their callers know which registers they change.
        let members = self.calls.members(root, |callee| module.functions[callee].has_body());
        let variables = self.calls.variables(&members);
        let mut memory = KernelMemory::new(module, &variables, self.options.arch).map_err(|error| vec![error])?;
        memory.slots = crate::fermi::handles::slots(module, &variables).map_err(|error| vec![error])?;
        let wanted = sections::wanted_registers(&function.bounds, self.options).unwrap_or(limits::REGISTERS);
        let limit = wanted.clamp(crate::fermi::limits::LEAST_REGISTERS, limits::REGISTERS);
        let mut literals = Literals::default();
        for &member in members.iter() {
            self.changes[index(member)] = CALLER_SAVED;
        }
        self.has_barriers = false;
        let mut codes = Vec::new();
        let mut errors = Vec::new();
        let mut is_per_kernel = false;
        for &member in &members {
            // Once one routine depends on the kernel, so does every later one, since any of them may call it.
            is_per_kernel |= !self.calls.variables(&[member]).is_empty()
                || module.functions[member].is_kernel
                || reads_shared_size(&module.functions[member]);
            let literals = module.functions[member].is_kernel.then_some(&mut literals);
            match self.code_of(member, limit, &memory, literals, is_per_kernel) {
                Ok(code) => {
                    self.has_barriers |= code.barriers > 0;
                    codes.push((member, code));
                }
                Err(found) => errors.extend(found),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let section = Section { module, names: self.names, sources, lines, compiled };
        let made = section.add(&codes).map_err(|error| vec![error])?;
        if !literals.bytes.is_empty() {
            let size = literals.bytes.len() as u64;
            made.segments.push(Segment {
                size,
                align: 8,
                data: literals.bytes,
                ..Segment::new(Bank::Constant(abi::LITERAL_BANK))
            });
        }
        made.segments.extend(memory.segment);
        made.records
            .extend(memory.slots.iter().map(|(&handle, &slot)| Record::slot(&self.names.globals[index(handle)], slot)));
        Ok(())
    }

    fn code_of(
        &mut self,
        id: FuncId,
        limit: u32,
        kernel: &KernelMemory,
        literals: Option<&mut Literals>,
        is_per_kernel: bool,
    ) -> Result<Rc<Code>, Vec<Diagnostic>> {
        if let Some((code, changes)) = self.finished.get(&(id, limit)).filter(|_| !is_per_kernel) {
            self.changes[index(id)] = *changes;
            return Ok(code.clone());
        }
        let function = &self.module.functions[id];
        let mut body = select(
            function,
            Surroundings { module: self.module, memory: &mut self.memory, kernel, changes: &self.changes },
            literals,
        )?;
        crate::dead::remove_dead_code(&mut body);
        if self.options.opt_level > 1 {
            crate::schedule::hoist_loads(&mut body, limit);
        }
        let changed_by_calls = body.clobbered_by_calls();
        let allocation = crate::allocate::allocate(&mut body, limit);
        if let Some(Err(fault)) = verifies().then(|| allocation.check(&body)) {
            let message = format!("the registers of `{}` are allocated wrongly: {fault:?}", function.name);
            return Err(vec![Diagnostic::error(Kind::Internal, function.span, message)]);
        }
        let choices = Choices {
            is_kernel: function.is_kernel,
            optimise: self.options.opt_level > 0,
            limit,
            changed_by_calls,
            calls_wait: self.has_barriers,
        };
        let code = Rc::new(flow::finish(body, &allocation, choices));
        self.changes[index(id)] = code.changes | changed_by_calls;
        if !is_per_kernel {
            self.finished.insert((id, limit), (code.clone(), self.changes[index(id)]));
        }
        Ok(code)
    }
}

fn reads_shared_size(function: &Function) -> bool {
    function.opaques.iter().any(|opaque| opaque.special_register() == Some(SpecialName::DynamicSmemSize))
}
