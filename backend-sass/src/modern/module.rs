//! Compiles a module: gathers each kernel and its callees into a section.

use std::sync::Arc;

use gpuc_base::{AddressSize, Code as Kind, DRIVER_ROUTINES, Diagnostic, Diagnostics, Options, SourceMap, Span};
use gpuc_isa_cubin::Cubin;
use gpuc_isa_ptx::Mnemonic;
use gpuc_middle::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::abi::{self, Entry};
use super::convergence::Summary;
use super::family::{CALLER_SAVED, P0, PREDICATES, R0, RegSet};
use super::function::{self, Callee, Code, Setting, Surroundings};
use super::library::{self, Source};
use super::object;
use super::prepare::{Marks, prepare};
use super::section::Section;
use crate::Compiled;
use crate::lines::LineTable;
use crate::memory::{Banks, KernelMemory, ModuleMemory, Names};
use crate::sections::{self, CallGraph};

pub const BANKS: Banks = Banks { user: abi::USER_BANK, addresses: abi::ADDRESS_BANK };

/// Expects an optimised module.
pub fn compile(
    module: &mut Module,
    options: &Options,
    sources: &mut SourceMap,
    library: &dyn Fn(&str, &Options, &mut SourceMap) -> Option<Module>,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    if module.address_size != AddressSize::Bits64 {
        diagnostics.push(Diagnostic::error(
            Kind::Architecture,
            Span::NONE,
            format!("machine code for {} has 64-bit addresses", options.arch),
        ));
        return None;
    }
    if options.relocatable {
        object::check(module).map_err(|error| diagnostics.push(error)).ok()?;
    }
    gpuc_middle::passes::pass_records_by_address(module);
    gpuc_middle::prepare(module);
    let marks = prepare(module, options);
    let (module, names) = (&*module, Names::new(module));
    let memory = ModuleMemory::new(module, &names, BANKS, options).map_err(|error| diagnostics.push(error)).ok()?;
    let mut is_root = vec![false; module.functions.len()];
    let roots = if options.relocatable { object::roots(module) } else { sections::roots(module) };
    for &root in &roots {
        is_root[index(root)] = true;
    }
    let is_copy = |opaque: &Arc<Opaque>| opaque.opcode.mnemonic == Mnemonic::Cp;
    let mut compiler = Compiler {
        module,
        options,
        marks: &marks,
        memory,
        calls: CallGraph::new(module),
        is_root,
        has_copies: module.functions.values().any(|function| function.opaques.iter().any(is_copy)),
        finished: FxHashMap::default(),
    };
    let mut compiled =
        Compiled { cubin: Cubin::new(options.arch, module.address_size), spills: Vec::new(), imports: Vec::new() };
    let mut references = Vec::new();
    let mut lines = LineTable::new(options);
    sections::for_each_root(module, roots, diagnostics, |root| {
        let (codes, memory) = compiler.compile_section(root, &mut |name, options| library(name, options, sources))?;
        let section = Section {
            is_object: options.relocatable,
            module,
            names: &names,
            sources,
            lines: &mut lines,
            compiled: &mut compiled,
        };
        let slots = memory.slots.iter().map(|(&id, &offset)| (offset, names.globals[index(id)].clone()));
        references.extend((slots.len() > 0).then(|| (names.functions[index(root)].clone(), slots.collect())));
        section.add(&codes).map_err(|error| vec![error])?.segments.extend(memory.segment);
        Ok(())
    })?;
    let unplaced = options.relocatable.then(|| compiler.memory.unplaced());
    compiler.memory.finish(&mut compiled.cubin);
    lines.finish(sources, &mut compiled.cubin);
    if let Some(unplaced) = unplaced {
        compiled.cubin.make_object(&unplaced);
    } else if !references.is_empty() {
        compiled.cubin.add_launch_references(&references);
    }
    Some(compiled)
}

/// The functions of a section, with callees before their callers and the section's own function last.
pub type Codes = Vec<(FuncId, Arc<Code>)>;

struct Compiler<'a> {
    module: &'a Module,
    options: &'a Options,
    marks: &'a [Marks],
    memory: ModuleMemory<'a>,
    calls: CallGraph,
    is_root: Vec<bool>,
    has_copies: bool,
    /// The routines whose code is the same in every kernel, by register limit.
    finished: FxHashMap<(FuncId, u32), Arc<Code>>,
}

pub fn is_in_driver(function: &Function) -> bool {
    !function.has_body() && DRIVER_ROUTINES.contains(&function.name.as_str())
}

impl Compiler<'_> {
    fn compile_section(&mut self, root: FuncId, source: Source) -> Result<(Codes, KernelMemory), Vec<Diagnostic>> {
        let (module, options) = (self.module, self.options);
        let is_kernel = module.functions[root].is_kernel;
        // A function that other sections call is reached through a relocation, so that no section has a long chain.
        let is_root = &self.is_root;
        let is_copied = |callee: FuncId| {
            let function = &module.functions[callee];
            library::is_routine(function)
                || (function.has_body() && ((is_kernel && !options.relocatable) || !is_root[index(callee)]))
        };
        let members = self.calls.members(root, is_copied);
        let variables = self.calls.variables(if options.relocatable { &[] } else { &members });
        if let Some(&variable) = variables.first().filter(|_| !is_kernel) {
            let global = &module.globals[variable];
            let message =
                format!("gpuc cannot yet give `{}` a place in a function that is linked separately", global.name);
            return Err(vec![Diagnostic::error(Kind::Unsupported, global.span, message)]);
        }
        let mut memory = KernelMemory::new(module, &variables, options.arch).map_err(|error| vec![error])?;
        // The driver puts the handles of texture and surface references after the parameters.
        let end = module.functions[root].param_offsets().last().map_or(0, |&end| end.min(1 << 16) as u32);
        let offsets = (options.arch.target().parameter_offset + end.next_multiple_of(4)..).step_by(4);
        memory.slots =
            variables.iter().copied().filter(|&id| module.globals[id].handle.is_some()).zip(offsets).collect();
        let most = options.arch.target().thread_registers;
        let limit = sections::wanted_registers(&module.functions[root].bounds, options)
            .unwrap_or(most)
            .clamp(abi::LEAST_REGISTERS, most);
        let calls_outside = members.iter().any(|&member| self.calls.callees(member).any(|callee| !is_copied(callee)));
        let mut known: FxHashMap<FuncId, Reach> = FxHashMap::default();
        let mut codes = Codes::new();
        let mut errors = Vec::new();
        let mut written = RegSet::EMPTY;
        let mut is_shared = is_kernel;
        for member in members {
            let function = &module.functions[member];
            // Once one routine depends on the kernel, so does every later one, since any of them may call it.
            is_shared &= member != root && self.calls.variables(&[member]).is_empty();
            is_shared &= self.calls.callees(member).all(|callee| known.contains_key(&callee) || !is_copied(callee));
            let setting = Setting {
                arch: options.arch,
                entry: match (member == root, is_kernel) {
                    (false, _) => Entry::Inside,
                    (true, false) => Entry::Outside,
                    (true, true) => Entry::Launch,
                },
                descriptor: if is_kernel { abi::KERNEL_DESCRIPTOR } else { abi::FOREIGN_DESCRIPTOR },
                limit,
                optimises: options.opt_level > 0,
                has_copies: self.has_copies || !is_kernel,
                calls_outside,
                written_by_others: written,
                callee: &|callee| {
                    known
                        .get(&callee)
                        .map(Reach::as_callee)
                        .unwrap_or_else(|| unknown_callee(&module.functions[callee], is_copied(callee), options))
                },
            };
            let code = match self.finished.get(&(member, limit)).filter(|_| is_shared) {
                Some(code) => Ok(code.clone()),
                None if library::is_routine(function) => library::code_of(&function.name, options.arch, limit, source),
                None => {
                    let around = Surroundings { module, memory: &mut self.memory, kernel: &memory };
                    function::compile(function, &self.marks[index(member)], around, setting).map(Arc::new)
                }
            };
            match code {
                Ok(code) => {
                    written |= code.written;
                    known.insert(member, Reach::of(member, &code, &known, is_copied));
                    self.finished.extend(is_shared.then(|| ((member, limit), code.clone())));
                    codes.push((member, code));
                }
                Err(found) => errors.extend(found),
            }
        }
        if errors.is_empty() { Ok((codes, memory)) } else { Err(errors) }
    }
}

/// What a call of a finished function of the section may do.
struct Reach {
    summary: Summary,
    written: RegSet,
    /// The unfinished functions that it calls through recursion. They may yet write any register.
    unfinished: FxHashSet<FuncId>,
}

impl Reach {
    fn of(id: FuncId, code: &Code, known: &FxHashMap<FuncId, Reach>, is_copied: impl Fn(FuncId) -> bool) -> Reach {
        let mut reach = Reach { summary: code.summary, written: code.written, unfinished: FxHashSet::default() };
        let (mut seen, mut work) = (FxHashSet::from_iter([id]), Vec::from_iter(code.callees()));
        while let Some(callee) = work.pop() {
            match known.get(&callee) {
                _ if !seen.insert(callee) => {}
                Some(other) => {
                    reach.written |= other.written;
                    work.extend(&other.unfinished);
                }
                None if is_copied(callee) => _ = reach.unfinished.insert(callee),
                None => reach.written |= CALLER_SAVED,
            }
        }
        reach
    }

    fn as_callee(&self) -> Callee {
        let clobbers = if self.unfinished.is_empty() { self.written } else { every_register() };
        Callee { entry: Entry::Inside, clobbers, summary: self.summary }
    }
}

fn every_register() -> RegSet {
    RegSet::range(R0, 256) | RegSet::range(P0, PREDICATES as usize)
}

/// A function of another section, or one of this section that recursion reaches before it is compiled.
fn unknown_callee(function: &Function, is_copied: bool, options: &Options) -> Callee {
    if is_copied {
        Callee { entry: Entry::Inside, clobbers: every_register(), summary: Summary::UNKNOWN }
    } else if is_in_driver(function) {
        Callee {
            entry: if options.relocatable { Entry::Outside } else { Entry::Driver },
            clobbers: CALLER_SAVED,
            summary: Summary { returns_apart: false, ..Summary::UNKNOWN },
        }
    } else {
        Callee { entry: Entry::Outside, clobbers: CALLER_SAVED, summary: Summary::UNKNOWN }
    }
}
