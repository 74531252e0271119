//! Inlines short library routines during lowering. Most are one operation. Making a function of each, only for the
//! optimiser to inline it, would cost more than the rest of a small kernel.

use gpuc_base::Span;
use gpuc_middle::{self as ir, Args, FloatMode, Inline, Linkage, Value};

use super::lvalue::Memory;
use super::{Lowering, Lvalue};
use crate::entity::{Body, FunctionId};
use crate::tree::{Expr, Stmt};
use crate::types::Repr;

const MOST_STATEMENTS: usize = 8;
const DEEPEST: usize = 8;

impl<'a> Lowering<'_, 'a> {
    /// The body of a routine that takes scalars and has no jump but its last `return`.
    fn straight_body(&mut self, id: FunctionId<'a>) -> Option<&'a [Stmt<'a>]> {
        let function = &self.cx.functions[id];
        let signature = self.cx.signature(id);
        let is_plain = function.built_in
            && function.mode == crate::token::Mode::C
            && function.inline != Inline::Never
            && function.linkage == Linkage::Internal;
        let takes_scalars =
            || !signature.variadic && signature.params.iter().all(|&ty| self.cx.lowered_repr(ty) != Repr::Aggregate);
        if !is_plain
            || !takes_scalars()
            || id == self.function
            || self.expanding.contains(&id)
            || self.expanding.len() >= DEEPEST
        {
            return None;
        }
        self.cx.require_body(id);
        let Body::Checked(body @ [first @ .., last]) = self.cx.functions[id].body else { return None };
        let is_step = |statement: &Stmt| matches!(statement, Stmt::Expr(_) | Stmt::Init(..) | Stmt::Build(..));
        let ends_well = matches!(last, Stmt::Return(Some(_), _)) || is_step(last) && signature.result.is_void();
        (body.len() <= MOST_STATEMENTS && first.iter().all(is_step) && ends_well).then_some(body)
    }

    /// Inlines a call and returns its value, or returns `None` if it must stay a call. An aggregate is left in
    /// `result`.
    pub(super) fn expand(
        &mut self,
        id: FunctionId<'a>,
        args: &'a [Expr<'a>],
        result: Option<Memory>,
        span: Span,
    ) -> Option<Value> {
        let body = self.straight_body(id)?;
        let params = self.cx.functions[id].params;
        if params.len() != args.len()
            || params
                .iter()
                .zip(args)
                .any(|(&param, arg)| self.cx.lowered_repr(self.cx.variables[param].ty) != self.cx.lowered_repr(arg.ty))
        {
            return None;
        }
        let values: Args = args.iter().map(|arg| self.value(arg)).collect();
        let insts = self.builder.function.insts.len();
        let blocks = self.builder.function.blocks.len();
        let first_block = self.builder.current_block();
        let outer = (self.float_mode, self.wraps, self.is_library);
        self.float_mode = FloatMode::PLAIN;
        self.wraps = true;
        self.is_library = true;
        self.expanding.push(id);
        for (&param, value) in params.iter().zip(values) {
            let lvalue = self.variable_lvalue(param);
            self.write(lvalue, value);
        }
        let value = self.run_straight(body, result);
        self.expanding.pop();
        (self.float_mode, self.wraps, self.is_library) = outer;

        // The inlined code takes the call's span, since the library's lines mean nothing to a user.
        let function = &mut self.builder.function;
        for at in insts..function.insts.len() {
            function.insts[ir::id(at)].span = span;
        }
        for block in (blocks..function.blocks.len()).map(ir::id).chain([first_block]) {
            function.blocks[block].end_span = span;
        }
        self.builder.span = span;
        Some(value)
    }

    fn run_straight(&mut self, body: &'a [Stmt<'a>], result: Option<Memory>) -> Value {
        match (body, result) {
            ([first @ .., Stmt::Return(Some(value), _)], None) => {
                self.statements(first);
                return self.value(value);
            }
            ([first @ .., Stmt::Return(Some(value), _)], Some(memory)) => {
                self.statements(first);
                self.initialise(Lvalue::Memory(memory), value);
            }
            _ => self.statements(body),
        }
        self.builder.undef(ir::Type::I32)
    }
}
