//! Lowers the typed tree to IR.
//!
//! This is a worklist algorithm. It starts from the exported functions and variables, and queues each entity when it is
//! first named, so unused code is never lowered. It expects a tree without errors, and checks deferred bodies as it
//! reaches them. It leaves a module that is not yet in SSA form: a scalar local is an IR variable unless it is volatile
//! or its address is taken, and every other local has a stack slot.

mod call;
mod expand;
mod expr;
mod interface;
mod lvalue;
mod stmt;
mod symbols;
mod wide;

use gpuc_base::{Code, Span};
use gpuc_middle::{self as ir, Block, Builder, Linkage, Module, Value, index};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::entity::{Body, FunctionId, Label, Storage, VariableId};
use crate::limits;
use crate::tree::{Expr, Stmt};
use crate::types::{Repr, Type};
pub use interface::describe;
pub use lvalue::Lvalue;

#[derive(Default)]
pub struct State<'a> {
    /// The functions and variables that have been added to the module, as queues of bodies and initial values to lower.
    functions: Vec<FunctionId<'a>>,
    variables: Vec<VariableId<'a>>,
    strings: FxHashMap<&'a [u8], ir::GlobalId>,
    /// Where each local variable lives, and the function for which that entry is valid.
    homes: Vec<Option<(FunctionId<'a>, Lvalue)>>,
    blocks: Vec<Option<(FunctionId<'a>, Block)>>,
    captures: FxHashMap<FunctionId<'a>, &'a [VariableId<'a>]>,
    /// Some temporary has a destructor, so each condition must be evaluated and cleaned up before its branch.
    pub destroys_temporaries: bool,
    /// The source takes a misaligned field's address, so no pointer in it can be trusted to be aligned.
    pub has_misaligned_pointers: std::cell::Cell<bool>,
}

/// Writes the IR of one function.
pub struct Lowering<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub builder: Builder,
    pub function: FunctionId<'a>,
    /// How this function's operators treat floats.
    float_mode: ir::FloatMode,
    wraps: bool,
    /// The code being lowered belongs to the library, and may be inlined in the user's function.
    is_library: bool,
    /// The library routines that are being inlined.
    expanding: smallvec::SmallVec<[FunctionId<'a>; 8]>,
    result_address: Option<Value>,
    further_arguments: Option<Value>,
    /// The clean-ups of the open `Guarded` statements.
    guards: Vec<Expr<'a>>,
    /// The temporaries of the current full expression. Each has a flag that is set once it is constructed, and a call
    /// of its destructor.
    temporaries: Vec<(ir::Variable, Expr<'a>)>,
}

/// Lowers the whole module. Returns `None` if there are errors.
pub fn module(cx: &mut Context) -> Option<Module> {
    if cx.error_count() > 0 {
        return None;
    }
    for number in 0..cx.functions.len() {
        let id = ir::id(number);
        let function = &cx.functions[id];
        if matches!(function.linkage, Linkage::Exported | Linkage::Linkable) && !matches!(function.body, Body::Missing)
        {
            cx.function_id(id);
        }
    }
    for number in 0..cx.variables.len() {
        if matches!(cx.variables[ir::id(number)].linkage, Linkage::Exported | Linkage::Linkable) {
            cx.global_id(ir::id(number));
        }
    }
    let mut functions_done = 0;
    let mut variables_done = 0;
    while !cx.is_quiet() {
        if let Some(&id) = cx.lowering.functions.get(functions_done) {
            functions_done += 1;
            function(cx, id);
        } else if let Some(&id) = cx.lowering.variables.get(variables_done) {
            variables_done += 1;
            cx.define_global(id);
        } else {
            break;
        }
    }
    let module = (cx.error_count() == 0).then(|| std::mem::take(&mut cx.module))?;
    cx.warn_of_unused_variables();
    cx.warn_of_divergent_barriers(&module);
    Some(module)
}

fn function<'a>(cx: &mut Context<'a>, id: FunctionId<'a>) {
    cx.require_body(id);
    let target = cx.function_id(id);
    match cx.functions[id].body {
        Body::Checked(body) if cx.error_count() == 0 => {
            cx.describe_function(id);
            let builder = Builder::new(std::mem::take(&mut cx.module.functions[target]));
            let mut lowering = Lowering::new(cx, id, builder);
            lowering.receive_arguments();
            lowering.body(body);
            let finished = lowering.builder.finish();
            cx.warn_of_unset_variables(&finished);
            cx.module.functions[target] = finished;
        }
        Body::Missing => cx.module.functions[target].linkage = Linkage::Imported,
        _ => {}
    }
}

impl<'c, 'a> Lowering<'c, 'a> {
    fn new(cx: &'c mut Context<'a>, function: FunctionId<'a>, builder: Builder) -> Self {
        let is_user_code = !cx.functions[function].built_in;
        let wraps = cx.functions[function].wraps;
        let ftz = is_user_code && cx.options.flush_denormals;
        let fuse = is_user_code && cx.options.fmad && !cx.functions[function].cpp.forbids_contraction;
        Lowering {
            cx,
            builder,
            function,
            float_mode: ir::FloatMode { ftz, fuse, ..ir::FloatMode::PLAIN },
            wraps,
            is_library: !is_user_code,
            expanding: Default::default(),
            result_address: None,
            further_arguments: None,
            guards: Vec::new(),
            temporaries: Vec::new(),
        }
    }

    fn body(&mut self, body: &'a [Stmt<'a>]) {
        self.statements(body);
        if self.builder.is_open() {
            self.builder.function.last_block = Some(self.builder.current_block());
            self.leave(None, self.builder.span);
        }
    }

    /// The IR's type for a scalar, or an aggregate's address.
    pub(crate) fn value_type(&self, ty: Type) -> ir::Type {
        match self.cx.lowered_repr(ty) {
            Repr::Void => ir::Type::I32,
            Repr::Bool => ir::Type::Pred,
            Repr::Aggregate => self.builder.address_type(ir::Space::Generic),
            repr => symbols::scalar_of(repr).value_type(),
        }
    }

    /// The type's size, after a check that the IR can hold it.
    fn checked_size(&self, ty: Type, span: Span) -> u32 {
        self.cx.value_size(ty, span)
    }

    fn set_home(&mut self, id: VariableId<'a>, lvalue: Lvalue) {
        let homes = &mut self.cx.lowering.homes;
        homes.resize(self.cx.variables.len(), None);
        homes[index(id)] = Some((self.function, lvalue));
    }

    pub(crate) fn variable_lvalue(&mut self, id: VariableId<'a>) -> Lvalue {
        if let Some(&Some((function, lvalue))) = self.cx.lowering.homes.get(index(id))
            && function == self.function
        {
            return lvalue;
        }
        let variable = &self.cx.variables[id];
        let ty = variable.ty;
        let align = self.cx.align_of(variable.ty).max(variable.align);
        let lvalue = match variable.storage {
            Storage::Local(owner)
                if owner == Some(self.function)
                    || !variable.is_constant
                    || owner.is_some_and(|owner| self.expanding.contains(&owner)) =>
            {
                if variable.in_memory.get() || ty.is_volatile() || self.cx.lowered_repr(ty) == Repr::Aggregate {
                    self.new_memory(ty, align, variable.span)
                } else {
                    let pinned = variable.pinned.get();
                    let declared = variable.span;
                    let register = self.builder.new_variable(self.value_type(ty));
                    self.cx.note_register(register, id);
                    let data = &mut self.builder.function.variables[register];
                    data.pinned = pinned;
                    data.declared = declared;
                    Lvalue::Register(register)
                }
            }
            _ => {
                let global = self.cx.global_id(id);
                let space = self.cx.module.globals[global].space;
                Lvalue::at(self.builder.global_address(global, space), space, ty, align)
            }
        };
        self.set_home(id, lvalue);
        lvalue
    }

    fn new_memory(&mut self, ty: Type, align: u32, span: Span) -> Lvalue {
        let size = self.checked_size(ty, span).max(1);
        let address = self.builder.new_slot(size, align);
        if let Some(slot) = self.builder.function.slots.values_mut().next_back() {
            slot.declared = span;
        }
        Lvalue::at(address, ir::Space::Local, ty, align)
    }

    /// The block that starts at a label.
    pub(crate) fn block_of(&mut self, label: Label) -> Block {
        let blocks = &mut self.cx.lowering.blocks;
        blocks.resize(self.cx.labels.len(), None);
        match blocks[index(label)] {
            Some((function, block)) if function == self.function => block,
            _ => blocks[index(label)].insert((self.function, self.builder.new_block())).1,
        }
    }
}

impl Context<'_> {
    /// How lowered code holds a type. That is its representation, except that 128-bit integers live in memory.
    #[inline]
    fn lowered_repr(&self, ty: Type) -> Repr {
        Some(self.repr(ty)).filter(|repr| !repr.is_wide()).unwrap_or(Repr::Aggregate)
    }

    /// The size of something that is copied or lives in local memory.
    fn value_size(&self, ty: Type, span: Span) -> u32 {
        let size = self.size_of(ty);
        if size > limits::VALUE_BYTES {
            self.error(
                Code::Limit,
                span,
                format!("a local variable or a copied value has {} bytes at most", limits::VALUE_BYTES),
            );
        }
        size.min(limits::VALUE_BYTES) as u32
    }
}
