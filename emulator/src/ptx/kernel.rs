//! Decodes one kernel, and every function that it can reach, into one program.

use std::rc::Rc;

use gpuc_base::{Arch, Code, Diagnostic, with_stack};
use gpuc_isa_ptx::StateSpace;
use gpuc_isa_ptx::syntax::{Function, Statement, Variable};
use rustc_hash::FxHashMap;

use super::calls::StackUse;
use super::data::{self, CONSTANT_BANK};
use super::instruction::Meaning;
use super::scopes::{Scope, Stored, Symbol};
use super::unit::{Unit, first_location};
use super::{Decoded, wrong};
use crate::program::{BlockId, Builder, Declared, Exit, Policy, Reg, Space};
use crate::{Kernel, Parameter, ParameterKind, limits};

/// A function's part of local memory.
#[derive(Clone, Copy)]
pub struct Frame {
    pub base: Reg,
    /// The end of the variables in scope, and the greatest that it has been.
    end: u32,
    pub bytes: u32,
    pub alignment: u32,
}

impl Frame {
    pub fn new(base: Reg) -> Frame {
        Frame { base, end: 0, bytes: 0, alignment: 16 }
    }

    /// Adds a variable with a gap on each side, if there is room. Returns the variable's offset, and the gap.
    pub fn add_apart(&mut self, variable: &Variable) -> Decoded<(u32, u32)> {
        const GAP: u32 = 128;
        let has_room = data::size(variable)?.saturating_add(self.end.into()) < u64::from(limits::LOCAL_BYTES / 2);
        let gap = if has_room { GAP } else { 0 };
        self.end += gap;
        let offset = self.add(variable)?;
        self.end += gap;
        self.bytes = self.bytes.max(self.end.next_multiple_of(4));
        Ok((offset, gap))
    }

    pub fn add(&mut self, variable: &Variable) -> Decoded<u32> {
        // Variables take whole words, since calls copy parameters by the word.
        self.end = self.end.next_multiple_of(4);
        let offset = data::append(&mut self.end, variable, limits::LOCAL_BYTES)?;
        self.bytes = self.bytes.max(self.end.next_multiple_of(4));
        self.alignment = self.alignment.max(data::alignment(variable));
        Ok(offset)
    }
}

pub struct Decoder<'a> {
    pub unit: &'a Unit<'a>,
    pub builder: Builder,
    pub scopes: Vec<Scope<'a>>,
    pub frame: Frame,
    /// The frame at the bottom of local memory, with the kernel's own variables and the module's.
    pub kernel_frame: Frame,
    pub parameter_bytes: u32,
    pub shared_bytes: u32,
    pub dynamic_alignment: u32,
    /// Where `ret` goes, outside the kernel.
    pub epilogue: Option<BlockId>,
    /// The carry that instructions such as `add.cc` leave.
    pub carry: Reg,
    /// The file and the line of the last `.loc`.
    pub location: Option<(u32, u32)>,
    pub meanings: FxHashMap<(&'a str, usize), Rc<Meaning<'a>>>,
    /// The entry block of each function that has been called so far. `pending` has those that are not yet decoded.
    pub entries: FxHashMap<usize, BlockId>,
    pub pending: Vec<usize>,
    /// The registers through which arguments and results pass.
    pub transfer: Vec<Reg>,
    pub last_indirect_caller: Option<Option<usize>>,
    /// The stack use of each function, by its index. The kernel's is under `None`.
    pub stack_uses: FxHashMap<Option<usize>, StackUse>,
    /// The function that is being decoded, unless that is the kernel.
    pub function: Option<usize>,
    pub has_dynamic_stack: bool,
    pub has_cluster_barrier: bool,
    /// For the checker, the present function's local variables.
    pub locals: Vec<Declared>,
}

pub fn decode<'a>(unit: &'a Unit<'a>, index: usize) -> Decoded<Kernel> {
    let syntax = unit.functions[index].syntax;
    let location = first_location(syntax.body.unwrap_or_default());
    let target = Arch::sm(unit.target);
    let policy = if target.target().warps_run_in_step { Policy::InStep } else { Policy::Independent };
    let mut builder = Builder::new(policy, None, unit.settings.watch);
    builder.facts.variables = unit.constant_variables.clone();
    let [entry, prologue, body] = [(); 3].map(|()| builder.label());
    builder.begin_function(entry, unit.place(syntax.name.span, location));
    builder.exit(Exit::Jump(prologue));
    builder.bind(body);
    let mut decoder = Decoder {
        unit,
        carry: builder.global(),
        builder,
        scopes: vec![Scope::default(), Scope::default()],
        frame: Frame::new(Reg::ZERO),
        kernel_frame: Frame::new(Reg::ZERO),
        parameter_bytes: 0,
        shared_bytes: 0,
        dynamic_alignment: 1,
        epilogue: None,
        location,
        meanings: FxHashMap::default(),
        entries: FxHashMap::default(),
        pending: Vec::new(),
        transfer: Vec::new(),
        last_indirect_caller: None,
        stack_uses: FxHashMap::default(),
        function: None,
        has_dynamic_stack: false,
        has_cluster_barrier: false,
        locals: Vec::new(),
    };
    let parameters = decoder.kernel_body(syntax)?;
    let locals = std::mem::take(&mut decoder.locals);
    while let Some(index) = decoder.pending.pop() {
        decoder.function(index)?;
    }
    let calls_bytes = decoder.deepest_calls(None);
    let Decoder { has_dynamic_stack, has_cluster_barrier, .. } = decoder;
    let Decoder { mut builder, parameter_bytes, shared_bytes, dynamic_alignment, kernel_frame, .. } = decoder;
    builder.bind(prologue);
    let local_bytes = builder.constant(kernel_frame.bytes);
    builder.copy(Reg::LOCAL_END, local_bytes);
    builder.mark_locals(Reg::ZERO, locals);
    builder.exit(Exit::Jump(body));
    // The dynamic part follows the checker's gaps, which do not count against the limit.
    let static_shared_bytes = (shared_bytes - builder.facts.shared_gaps).next_multiple_of(dynamic_alignment);
    builder.facts.shared_gaps = builder.facts.shared_gaps.next_multiple_of(dynamic_alignment);
    let program = builder.finish(unit.settings.level());
    let shape = |name: &str| {
        let values = syntax.directives.iter().find(|directive| directive.name.text == name)?.values;
        Some([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(1)))
    };
    Ok(Kernel {
        name: syntax.name.text.to_owned(),
        parameters,
        parameter_bytes,
        static_shared_bytes,
        reserved_shared_bytes: 0,
        most_threads: shape("maxntid").map(|extents| extents.into_iter().fold(1, u32::saturating_mul)),
        required_block: shape("reqntid"),
        required_cluster: shape("reqnctapercluster"),
        most_cluster_blocks: shape("maxclusterrank").map(|[blocks, ..]| blocks),
        needs_cluster: shape("explicitcluster").is_some(),
        target,
        registers: None,
        local_bytes: kernel_frame.bytes.saturating_add(calls_bytes),
        has_dynamic_stack,
        workspace: None,
        counts_clusters: shape("blocksareclusters").is_some(),
        has_cluster_barrier,
        program: program.map_err(|error| Diagnostic::error(Code::Limit, syntax.name.span, error.to_string()))?,
        address_size: unit.address_size,
        banks: vec![(CONSTANT_BANK, unit.constants)],
    })
}

impl<'a> Decoder<'a> {
    fn kernel_body(&mut self, syntax: &'a Function<'a>) -> Decoded<Vec<Parameter>> {
        let body = syntax.body.unwrap_or_default();
        let in_body = body.iter().filter(|_| self.unit.version.0 < 14).flat_map(|statement| match statement {
            Statement::Variables(variables) => *variables,
            _ => &[],
        });
        let declared: Vec<&Variable> =
            syntax.params.iter().chain(in_body.filter(|one| one.space == StateSpace::Param)).collect();
        let mut parameters = Vec::new();
        let mut end = 0;
        for variable in declared {
            if variable.space != StateSpace::Param {
                return wrong(variable.name.span, "a kernel's parameters are in the .param space");
            }
            let offset = data::append(&mut end, variable, limits::PARAMETER_BYTES)?;
            self.define(
                variable.name,
                Symbol::Stored(Stored { variable, space: Space::Bank(0), base: [Reg::ZERO; 2], offset }),
            )?;
            let name = variable.name.text.to_owned();
            parameters.push(Parameter { name, kind: ParameterKind::of(variable), offset, bytes: end - offset });
        }
        // The module's local variables come first, so that their addresses do not depend on the kernel's scopes.
        let mut outer: Vec<&Variable> = self.unit.variables.values().copied().collect();
        outer.retain(|variable| matches!(variable.space, StateSpace::Local | StateSpace::Param));
        outer.sort_by_key(|variable| variable.name.span.start);
        outer.into_iter().try_for_each(|variable| self.find(variable.name.text).map(drop))?;
        self.frame = self.kernel_frame;
        self.parameter_bytes = end;
        self.block(body)?;
        self.builder.exit(Exit::Finish);
        self.kernel_frame = self.frame;
        Ok(parameters)
    }

    pub fn block(&mut self, statements: &'a [Statement<'a>]) -> Decoded {
        let frame_end = self.frame.end;
        let locals = self.locals.len();
        self.scopes.push(Scope::default());
        for statement in statements {
            match statement {
                Statement::Label(name) => {
                    let label = self.builder.label();
                    self.define(**name, Symbol::Label(label))?;
                }
                Statement::BranchTargets(list) => self.define(list.name, Symbol::Targets(list.targets))?,
                _ => {}
            }
        }
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        self.scopes.pop();
        // The checker's gaps last for the whole function.
        if self.locals.len() == locals {
            self.frame.end = frame_end;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Decoded {
        match *statement {
            Statement::Instruction(instruction) => self.instruction(instruction)?,
            Statement::Label(name) => {
                let label = self.label(name.text, name.span)?;
                self.builder.bind(label);
            }
            Statement::Variables(variables) => {
                let is_old_kernel = self.unit.version.0 < 14 && self.epilogue.is_none();
                for variable in
                    variables.iter().filter(|variable| !is_old_kernel || variable.space != StateSpace::Param)
                {
                    self.declare(variable)?;
                }
            }
            Statement::Block(inner) => with_stack(|| self.block(inner))?,
            Statement::Loc { file, line, .. } if line != 0 => self.location = Some((file, line)),
            _ => {}
        }
        Ok(())
    }
}
