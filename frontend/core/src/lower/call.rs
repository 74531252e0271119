//! Lowers calls, the arguments that a function receives, and intrinsics.

use gpuc_base::Span;
use gpuc_middle::{self as ir, Access, Args, FloatMode, FloatOp, Op, Space, Terminator, Value};

use super::lvalue::Memory;
use super::symbols::scalar_of;
use super::{Lowering, Lvalue};
use crate::tree::{Expr, ExprKind, Intrinsic};
use crate::types::{Repr, Type};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn receive_arguments(&mut self) {
        let ty = self.cx.signature(self.function);
        let params = self.cx.functions[self.function].params;
        let position = std::cell::Cell::new(0);
        let next = |this: &mut Self| this.builder.param(position.replace(position.get() + 1));
        if self.cx.is_passed_by_reference(ty.result) {
            let address = next(self);
            self.result_address = Some(address);
            if let Some(named) = self.cx.functions[self.function].cpp.named_result {
                self.set_home(named.variable, self.pointed_to(address, ty.result));
            }
        } else if self.cx.lowered_repr(ty.result) == Repr::Aggregate {
            self.result_address = Some(self.builder.result_place(0));
        }
        for (&param, &passed) in params.iter().zip(ty.params) {
            let own = self.cx.variables[param].ty;
            // Before sm_70 a parameter has no generic address, so a copy is used there.
            if self.cx.variables[param].is_grid_constant && self.cx.options.arch.number >= 70 {
                let address = self.builder.param_address(position.replace(position.get() + 1));
                self.set_home(param, Lvalue::at(address, Space::Param, own, self.cx.align_of(own)));
                continue;
            }
            let value = next(self);
            if self.cx.lowered_repr(own) == Repr::Aggregate {
                self.set_home(param, self.pointed_to(value, own));
            } else {
                let value = self.received(value, passed);
                let value = self.converted(value, self.cx.lowered_repr(passed), own);
                let lvalue = self.variable_lvalue(param);
                self.write(lvalue, value);
            }
        }
        self.further_arguments = ty.variadic.then(|| next(self));
        for &captured in self.cx.all_captures(self.function) {
            let address = next(self);
            self.set_home(captured, self.pointed_to(address, self.cx.variables[captured].ty));
        }
    }

    /// Converts a value that arrived from a call. A Boolean is passed as a byte.
    fn received(&mut self, value: Value, ty: Type) -> Value {
        if self.cx.lowered_repr(ty) == Repr::Bool { self.builder.is_nonzero(value) } else { value }
    }

    pub(super) fn passed(&mut self, expr: Expr<'a>) -> Value {
        match self.cx.lowered_repr(expr.ty) {
            Repr::Bool => {
                let truth = self.value(expr);
                self.builder.pred_to_int(truth, ir::Type::I32)
            }
            // The callee copies whole aligned words, and at least a byte.
            Repr::Aggregate if !self.cx.is_passed_by_reference(expr.ty) => {
                let memory = self.memory(self.as_operand(expr));
                let size = self.checked_size(expr.ty, expr.span);
                let align = self.cx.align_of(expr.ty);
                if size > 0 && memory.is_aligned(align) {
                    return self.address(memory);
                }
                let copy = self.new_memory(expr.ty.unqualified(), align, expr.span);
                let copy = self.in_memory(copy, expr.ty);
                self.copy(copy, memory, size);
                self.address(copy)
            }
            _ => self.value(expr),
        }
    }

    /// Lowers a call.
    /// an aggregate result is left in `result`.
    pub(super) fn call(&mut self, callee: Expr<'a>, args: &'a [Expr<'a>], result: Option<Memory>, span: Span) -> Value {
        let Some(ty) = self.cx.as_function(self.cx.pointee(callee.ty).unwrap_or(callee.ty)) else {
            return self.builder.undef(ir::Type::I32);
        };
        if let ExprKind::Function(id) = callee.kind
            && let Some(value) = self.expand(id, args, result, span)
        {
            return value;
        }
        let target = if let ExprKind::Function(id) = callee.kind { Ok(id) } else { Err(self.value(callee)) };
        let mut values: Args = result.map(|memory| self.address(memory)).into_iter().collect();
        let (fixed, further) = args.split_at(ty.params.len().min(args.len()));
        values.extend(fixed.iter().map(|arg| self.passed(arg)));
        values.extend(ty.variadic.then(|| self.packed(further)));
        let results = match target {
            Ok(id) => {
                for &captured in self.cx.all_captures(id) {
                    let lvalue = self.variable_lvalue(captured);
                    let memory = self.in_memory(lvalue, self.cx.variables[captured].ty);
                    values.push(self.address(memory));
                }
                let function = self.cx.callee_id(id);
                self.builder.span = span;
                let own = (self.cx.functions[self.function].ir == Some(function))
                    .then(|| self.builder.function.signature.clone());
                self.builder.call(
                    function,
                    own.as_ref().unwrap_or(&self.cx.module.functions[function].signature),
                    &values,
                )
            }
            Err(pointer) => {
                self.builder.span = span;
                self.builder.call_indirect(pointer, &self.cx.ir_signature(ty, 0, false), &values)
            }
        };
        match results.first() {
            Some(&value) => self.received(value, ty.result),
            None => self.builder.undef(ir::Type::I32),
        }
    }

    /// Packs a call's variadic arguments in memory, each at its own alignment, and returns their address.
    fn packed(&mut self, args: &'a [Expr<'a>]) -> Value {
        if args.is_empty() {
            return self.builder.constant(self.builder.address_type(Space::Generic), 0);
        }
        let mut size = 0u32;
        let mut align = 8;
        let mut offsets = Vec::new();
        for arg in args {
            align = align.max(self.cx.align_of(arg.ty));
            offsets.push(size.next_multiple_of(self.cx.align_of(arg.ty)));
            size = (offsets[offsets.len() - 1] + self.checked_size(arg.ty, arg.span)).min(1 << 30);
        }
        let slot = self.builder.new_slot(size.max(1).next_multiple_of(align), align);
        let buffer = self.in_memory(Lvalue::at(slot, Space::Local, Type::VOID, align), Type::VOID);
        for (arg, offset) in args.iter().zip(offsets) {
            self.initialise(Lvalue::Memory(buffer.part(offset.into(), arg.ty.unqualified(), None)), arg);
        }
        self.address(buffer)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: &'a [Expr<'a>], whole: Expr<'a>) -> Value {
        if args.iter().any(|arg| self.is_wide(arg.ty)) {
            self.refuse_wide(whole.span);
            return self.builder.undef(self.value_type(whole.ty));
        }
        let values: Args = args.iter().map(|arg| self.value(arg)).collect();
        self.builder.span = whole.span;
        let ty = self.value_type(whole.ty);
        let mode = |rounding| FloatMode { ftz: self.cx.options.flush_denormals, ..FloatMode::rounded(rounding) };
        match intrinsic {
            Intrinsic::Int(op) => return self.builder.int(op, values[0], values[1]),
            Intrinsic::IntUnary(op) => return self.builder.unary(op, values[0]),
            Intrinsic::Float(op, None) => return self.as_options_say(op, &values),
            Intrinsic::Float(op, Some(rounding)) => return self.builder.float(op, mode(rounding), &values),
            Intrinsic::Saturate => {
                return self.builder.float(
                    FloatOp::Clamp,
                    FloatMode { saturate: true, ..mode(ir::Rounding::Nearest) },
                    &values,
                );
            }
            Intrinsic::Convert(rounding) => {
                return self.converted_rounding(values[0], self.cx.lowered_repr(args[0].ty), whole.ty, mode(rounding));
            }
            Intrinsic::BitCast => return self.builder.bitcast(values[0], ty),
            Intrinsic::Atomic(op) => {
                let access = Access::atomic(Space::Generic, scalar_of(self.cx.lowered_repr(whole.ty)));
                return self.builder.emit(Op::Atomic(op, access), ty, &values);
            }
            Intrinsic::LoadReadOnly => {
                let memory = self.read_only_memory(values[0], whole.ty);
                return self.read(Lvalue::Memory(memory));
            }
            Intrinsic::FromGeneric(space) => {
                let address = self.builder.to_space(space, values[0]);
                return self.builder.resize(address, ty, false);
            }
            Intrinsic::ToGeneric(space) => {
                let address = self.builder.resize(values[0], self.builder.address_type(space), false);
                return self.builder.to_generic(space, address);
            }
            Intrinsic::Special(special) => return self.builder.special(special),
            Intrinsic::FurtherArguments => {
                return self.further_arguments.unwrap_or_else(|| self.builder.constant(ty, 0));
            }
            Intrinsic::IsConstantEvaluated => return self.builder.constant(ty, 0),
            Intrinsic::Copy => {
                let [to, from] = [0, 1].map(|at| {
                    let ty = self.cx.pointee(args[at].ty).unwrap_or(Type::VOID);
                    self.in_memory(self.pointed_to(values[at], ty), ty)
                });
                self.copy(to, from, args[2].as_int().unwrap_or(0) as u32);
                return values[0];
            }
            Intrinsic::Barrier => _ = self.builder.emit(Op::Barrier, ir::Type::Void, &[]),
            Intrinsic::Trap => self.builder.end(Terminator::Trap),
            Intrinsic::Exit => self.builder.end(Terminator::Exit),
            Intrinsic::Unreachable => self.builder.end(Terminator::Unreachable),
        }
        self.builder.undef(ir::Type::I32)
    }
}
