//! Lowers expressions to values. A Boolean is a predicate, and a narrow integer is an `I32` that is kept extended.

use gpuc_base::with_stack;
use gpuc_isa_ptx::{Mnemonic, Modifier, Suffix, Ty, TypedOpcode};
use gpuc_middle::{
    self as ir, Block, FloatCond, FloatMode, FloatOp, IntCond, IntOp, IntUnary, Op, Opaque, Rounding, Value,
};

use super::{Lowering, Lvalue};
use crate::eval::float_bits;
use crate::tree::{BinaryOp, CompareOp, Expr, ExprKind, Intrinsic, UnaryOp};
use crate::types::{Repr, Type};

/// How many operations may be run speculatively to save a branch.
const SPECULATED: u32 = 6;

impl<'a> Lowering<'_, 'a> {
    /// A scalar's value, or an aggregate's generic address.
    #[inline]
    pub fn value(&mut self, expr: Expr<'a>) -> Value {
        match expr.kind {
            _ if self.is_wide(expr.ty) => self.address_of(self.as_operand(expr)),
            ExprKind::Int(bits) => self.builder.constant(self.value_type(expr.ty), bits),
            ExprKind::Float(value) => {
                self.builder.constant(self.value_type(expr.ty), float_bits(value, self.cx.repr(expr.ty)))
            }
            ExprKind::Variable(_) => self.compute(expr),
            _ => with_stack(|| self.compute(expr)),
        }
    }

    fn compute(&mut self, expr: Expr<'a>) -> Value {
        use ExprKind::*;
        let ty = expr.ty;
        let repr = self.cx.repr(expr.ty);
        match expr.kind {
            _ if repr == Repr::Aggregate => self.address_of(expr),
            Error | Untyped(_) => self.builder.undef(self.value_type(ty)),
            Function(_) => self.address_of(expr),
            AddressOf(lvalue) => self.address_of(lvalue),
            Unary(op, operand) => {
                let operand = self.value(operand);
                self.builder.span = expr.span;
                self.unary(op, operand, repr)
            }
            Binary(op, a, b) => {
                let operands = [self.value(a), self.value(self.narrow_count(b))];
                self.builder.span = expr.span;
                self.binary(op, operands, repr)
            }
            Compare(..) | Not(_) | And(..) | Or(..) => {
                let truth = self.condition(expr);
                self.converted(truth, Repr::Bool, ty)
            }
            Offset(pointer, count, stride) => {
                let count = self.narrow_count(count);
                let address = self.value(pointer);
                let steps = self.value(count);
                self.builder.span = expr.span;
                self.moved(address, steps, count.ty, stride)
            }
            Conditional(condition, yes, no) => self.conditional(condition, [yes, no], ty),
            Convert(operand) if repr == Repr::Void => {
                self.discard(operand);
                self.builder.undef(ir::Type::I32)
            }
            Convert(operand) if self.is_wide(operand.ty) => {
                let halves = self.wide(operand);
                self.builder.span = expr.span;
                self.narrowed_from_wide(halves, self.cx.is_signed(operand.ty), ty)
            }
            Convert(operand) => {
                // Only implicit conversions are checked. A cast, whose span is longer than its operand's, is
                // deliberate.
                if operand.span == expr.span && !self.is_library {
                    self.cx.warn_of_accidental_double(operand, ty, false);
                }
                let value = self.value(operand);
                self.builder.span = expr.span;
                self.converted(value, self.cx.repr(operand.ty), ty)
            }
            Assign(..) | Update { .. } => self.modify(expr).1,
            Call(callee, args) => self.call(callee, args, None, expr.span),
            Intrinsic(intrinsic, args) => self.intrinsic(intrinsic, args, expr),
            Sequence(statements, last) => {
                self.steps(statements);
                self.value(last)
            }
            Aggregate(_) => self.builder.constant(self.value_type(ty), 0),
            Constructed(id, statements) => {
                self.steps(statements);
                let lvalue = self.variable_lvalue(id);
                self.read(lvalue)
            }
            Variable(id)
                if self.cx.variables[id].is_constant
                    && let literal @ crate::tree::Node { kind: Int(_) | Float(_), .. } = self.cx.simplified(expr) =>
            {
                self.value(literal)
            }
            _ => {
                let lvalue = self.lvalue(expr);
                self.builder.span = expr.span;
                self.read(lvalue)
            }
        }
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, expr: Expr<'a>) {
        match expr.kind {
            ExprKind::Assign(..) | ExprKind::Update { .. } => _ = with_stack(|| self.modify(expr)),
            ExprKind::Function(_) | ExprKind::Variable(_) if !expr.ty.is_volatile() => {}
            ExprKind::Deref(pointer) if !expr.ty.is_volatile() => _ = self.value(pointer),
            _ => _ = self.value(expr),
        }
    }

    /// Lowers an `Assign` or an `Update`, right side first, and returns its target and its scalar value.
    pub(super) fn modify(&mut self, expr: Expr<'a>) -> (Lvalue, Value) {
        let (ExprKind::Assign(target, operand) | ExprKind::Update { lvalue: target, operand, .. }) = expr.kind else {
            unreachable!("only assignments modify an lvalue");
        };
        let own = self.cx.repr(target.ty);
        if own.is_wide() {
            let memory = self.modify_wide(expr).0;
            return (Lvalue::Memory(memory), memory.base);
        }
        if own == Repr::Aggregate {
            let from = self.memory(operand);
            let to = self.memory(target);
            self.builder.span = expr.span;
            self.copy(to, from, self.checked_size(target.ty, expr.span));
            return (Lvalue::Memory(to), to.base);
        }
        if let ExprKind::Update { op, through, gives_old, .. } = expr.kind
            && self.is_wide(through)
            && self.cx.pointee(target.ty).is_none()
        {
            let value = self.widened(operand, through);
            let lvalue = self.lvalue(target);
            self.builder.span = expr.span;
            let old = self.read(lvalue);
            let signed = self.cx.is_signed(through);
            let widened = self.wide_from(old, own, signed);
            let result = self.wide_binary(op, widened, value, signed);
            let new = self.narrowed_from_wide(result, signed, target.ty);
            let new = self.write(lvalue, new);
            return (lvalue, if gives_old { old } else { new });
        }
        let operand = self.narrow_count(operand);
        let value = self.value(operand);
        let lvalue = self.lvalue(target);
        self.builder.span = expr.span;
        let ExprKind::Update { op, through, gives_old, .. } = expr.kind else {
            return (lvalue, self.write(lvalue, value));
        };
        let old = self.read(lvalue);
        let new = if let Some(element) = self.cx.pointee(target.ty) {
            let stride = self.cx.size_of(element) as i64;
            self.moved(old, value, operand.ty, if op == BinaryOp::Sub { -stride } else { stride })
        } else {
            if !self.is_library {
                self.cx.warn_of_accidental_double(operand, target.ty, true);
            }
            let widened = self.converted(old, own, through);
            let result = self.binary(op, [widened, value], self.cx.repr(through));
            self.converted(result, self.cx.repr(through), target.ty)
        };
        let new = self.write(lvalue, new);
        (lvalue, if gives_old { old } else { new })
    }

    /// Extends a narrow integer's low bits again, after an operation that may have disturbed the rest.
    fn narrowed(&mut self, value: Value, repr: Repr) -> Value {
        match repr {
            Repr::Int { bytes: bytes @ (1 | 2), signed } => self.builder.extend_low(value, bytes * 8, signed),
            _ => value,
        }
    }

    fn overflow_is_undefined(&self, repr: Repr) -> bool {
        !self.wraps && matches!(repr, Repr::Int { bytes: 4 | 8, signed: true })
    }

    fn unary(&mut self, op: UnaryOp, operand: Value, repr: Repr) -> Value {
        let result = match (op, repr) {
            (_, Repr::Float { .. }) => {
                self.builder.float(FloatOp::Neg, FloatMode { fuse: false, ..self.float_mode }, &[operand])
            }
            (UnaryOp::Complement, _) => self.builder.unary(IntUnary::Not, operand),
            (UnaryOp::Negate, _) => {
                let negated = self.builder.unary(IntUnary::Neg, operand);
                self.builder.function[negated].no_overflow = self.overflow_is_undefined(repr);
                negated
            }
        };
        self.narrowed(result, repr)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, [a, mut b]: [Value; 2], repr: Repr) -> Value {
        use BinaryOp::*;
        if let Repr::Float { .. } = repr {
            return match op {
                Add => self.builder.float(FloatOp::Add, self.float_mode, &[a, b]),
                Sub => self.builder.float(FloatOp::Sub, self.float_mode, &[a, b]),
                Mul => self.builder.float(FloatOp::Mul, self.float_mode, &[a, b]),
                _ if self.is_library => self.builder.float(FloatOp::Div, FloatMode::PLAIN, &[a, b]),
                _ => self.as_options_say(FloatOp::Div, &[a, b]),
            };
        }
        let by_sign = |signed, unsigned| if repr.is_signed() { signed } else { unsigned };
        let int_op = match op {
            Add => IntOp::Add,
            Sub => IntOp::Sub,
            Mul => IntOp::Mul,
            Div => by_sign(IntOp::SDiv, IntOp::UDiv),
            Rem => by_sign(IntOp::SRem, IntOp::URem),
            And => IntOp::And,
            Or => IntOp::Or,
            Xor => IntOp::Xor,
            Shl => IntOp::Shl,
            Shr => by_sign(IntOp::SShr, IntOp::UShr),
        };
        if int_op.is_shift() {
            b = self.builder.resize(b, ir::Type::I32, false);
        }
        // Shifting into the sign bit is common, and gcc and C++ define it.
        let is_undefined = matches!(op, Add | Sub | Mul) && self.overflow_is_undefined(repr);
        let result =
            if is_undefined { self.builder.int_no_overflow(int_op, a, b) } else { self.builder.int(int_op, a, b) };
        if matches!(op, Add | Sub | Mul | Div | Shl) { self.narrowed(result, repr) } else { result }
    }

    /// Emits a float operation that rounds to nearest, or an approximate division or square root if the options allow
    /// one.
    pub(super) fn as_options_say(&mut self, op: FloatOp, args: &[Value]) -> Value {
        let options = self.cx.options;
        let approximation = match op {
            _ if self.builder.ty(args[0]) != ir::Type::F32 => None,
            FloatOp::Div if !options.precise_division => {
                Some((Mnemonic::Div, if options.fast_functions { Modifier::Approx } else { Modifier::Full }))
            }
            FloatOp::Sqrt if !options.precise_sqrt => Some((Mnemonic::Sqrt, Modifier::Approx)),
            _ => None,
        };
        let Some((mnemonic, precision)) = approximation else {
            return self.builder.float(op, FloatMode { ftz: options.flush_denormals, ..FloatMode::PLAIN }, args);
        };
        let modifiers = std::iter::once(precision).chain(options.flush_denormals.then_some(Modifier::Ftz));
        let opcode = TypedOpcode::new(mnemonic, modifiers.map(Suffix::from).chain([Ty::F32.into()]));
        self.builder.opaque(Opaque::pure(opcode, ir::Type::F32, args.len() as u32), args)[0]
    }

    /// C's conversion between scalars.
    pub fn converted(&mut self, value: Value, from: Repr, to: Type) -> Value {
        let rounding = if matches!(self.cx.repr(to), Repr::Int { .. }) { Rounding::Zero } else { Rounding::Nearest };
        self.converted_rounding(value, from, to, FloatMode { ftz: self.float_mode.ftz, ..FloatMode::rounded(rounding) })
    }

    pub(super) fn converted_rounding(&mut self, value: Value, from: Repr, to: Type, mode: FloatMode) -> Value {
        let repr = self.cx.repr(to);
        let ty = self.value_type(to);
        match (from, repr) {
            _ if from == repr => value,
            (Repr::Float { .. }, Repr::Bool) => {
                let zero = self.builder.constant(self.builder.ty(value), 0);
                self.builder.float_compare(FloatCond::Neu, mode.ftz, value, zero)
            }
            (_, Repr::Bool) => self.builder.is_nonzero(value),
            (Repr::Bool, Repr::Float { .. }) => {
                let [one, zero] = [1.0, 0.0].map(|number| self.builder.float_constant(ty, number));
                self.builder.select(value, one, zero)
            }
            (Repr::Bool, _) => self.builder.pred_to_int(value, ty),
            (Repr::Int { bytes: narrow, signed: had_sign }, Repr::Int { bytes, signed }) => {
                let resized = self.builder.resize(value, ty, had_sign);
                if narrow < bytes && (signed || !had_sign) { resized } else { self.narrowed(resized, repr) }
            }
            (Repr::Int { signed, .. }, Repr::Float { .. }) => {
                self.builder.emit(Op::IntToFloat { signed, mode: FloatMode { ftz: false, ..mode } }, ty, &[value])
            }
            (Repr::Float { bytes }, Repr::Int { signed, .. }) => {
                let mode = FloatMode { ftz: mode.ftz && bytes == 4, ..mode };
                let whole = self.builder.emit(Op::FloatToInt { signed, mode }, ty, &[value]);
                self.narrowed(whole, repr)
            }
            (Repr::Float { .. }, Repr::Float { .. }) => self.builder.emit(Op::FloatResize(mode), ty, &[value]),
            _ => value,
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, mut operands: [Value; 2], repr: Repr) -> Value {
        use {FloatCond as F, IntCond::*};
        if repr == Repr::Bool {
            operands = operands.map(|operand| self.builder.pred_to_int(operand, ir::Type::I32));
        }
        let [a, b] = operands;
        let (float, signed, unsigned) = match op {
            CompareOp::Eq => (F::Eq, Eq, Eq),
            CompareOp::Ne => (F::Neu, Ne, Ne),
            CompareOp::Lt => (F::Lt, SLt, ULt),
            CompareOp::Le => (F::Le, SLe, ULe),
            CompareOp::Gt => (F::Gt, SGt, UGt),
            CompareOp::Ge => (F::Ge, SGe, UGe),
        };
        match repr {
            Repr::Float { .. } => self.builder.float_compare(float, self.float_mode.ftz, a, b),
            Repr::Int { signed: true, .. } => self.builder.compare(signed, a, b),
            _ => self.builder.compare(unsigned, a, b),
        }
    }

    /// Whether a scalar is not zero, as a predicate.
    pub fn condition(&mut self, expr: Expr<'a>) -> Value {
        with_stack(|| match expr.kind {
            ExprKind::Compare(op, a, b) if self.is_wide(a.ty) => self.compare_wide(op, a, b, expr.span),
            ExprKind::Compare(op, a, b) => {
                let operands = [self.value(a), self.value(b)];
                self.builder.span = expr.span;
                self.compare(op, operands, self.cx.repr(a.ty))
            }
            ExprKind::Not(operand) => {
                let truth = self.condition(operand);
                self.builder.unary(IntUnary::Not, truth)
            }
            ExprKind::And(a, b) | ExprKind::Or(a, b) if self.is_cheap(b) => {
                let a = self.condition(a);
                let b = self.condition(b);
                self.builder.int(if matches!(expr.kind, ExprKind::And(..)) { IntOp::And } else { IntOp::Or }, a, b)
            }
            ExprKind::And(a, b) => {
                self.choose(a, [b, self.cx.int(0, Type::BOOL, expr.span)], ir::Type::Pred, Self::condition)
            }
            ExprKind::Or(a, b) => {
                self.choose(a, [self.cx.int(1, Type::BOOL, expr.span), b], ir::Type::Pred, Self::condition)
            }
            ExprKind::Convert(inner) if self.cx.repr(inner.ty) == Repr::Bool || self.cx.repr(expr.ty) == Repr::Bool => {
                self.condition(inner)
            }
            ExprKind::Int(bits) => self.builder.constant(ir::Type::Pred, (bits != 0).into()),
            _ if self.is_wide(expr.ty) => {
                let halves = self.wide(expr);
                self.narrowed_from_wide(halves, false, Type::BOOL)
            }
            _ => {
                let value = self.value(expr);
                self.converted(value, self.cx.repr(expr.ty), Type::BOOL)
            }
        })
    }

    pub(super) fn branch(&mut self, expr: Expr<'a>, yes: Block, no: Block) {
        with_stack(|| match expr.kind {
            ExprKind::Int(bits) => self.builder.jump(if bits != 0 { yes } else { no }),
            ExprKind::Not(operand) => self.branch(operand, no, yes),
            ExprKind::And(a, b) | ExprKind::Or(a, b) if !self.is_cheap(b) => {
                let undecided = self.builder.new_block();
                if let ExprKind::And(..) = expr.kind {
                    self.branch(a, undecided, no)
                } else {
                    self.branch(a, yes, undecided)
                }
                self.builder.switch_to(undecided);
                self.branch(b, yes, no);
            }
            _ => {
                let truth = self.condition(expr);
                self.builder.span = expr.span;
                self.builder.branch(truth, yes, no);
            }
        })
    }

    /// Branches on `condition`, and lowers each of the two arms with `run`.
    pub(super) fn either<T>(&mut self, condition: Expr<'a>, arms: [T; 2], mut run: impl FnMut(&mut Self, T)) {
        let [yes, no, join] = [(); 3].map(|()| self.builder.new_block());
        self.branch(condition, yes, no);
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.builder.switch_to(block);
            run(self, arm);
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
    }

    pub(super) fn choose(
        &mut self,
        condition: Expr<'a>,
        arms: [Expr<'a>; 2],
        ty: ir::Type,
        get: fn(&mut Self, Expr<'a>) -> Value,
    ) -> Value {
        let chosen = self.builder.new_variable(ty);
        self.either(condition, arms, |this, arm| {
            let value = get(this, arm);
            this.builder.set(chosen, value);
        });
        self.builder.get(chosen)
    }

    fn conditional(&mut self, condition: Expr<'a>, arms: [Expr<'a>; 2], ty: Type) -> Value {
        if ty.is_void() {
            self.either(condition, arms, Self::discard);
            return self.builder.undef(ir::Type::I32);
        }
        if !arms.iter().all(|arm| self.is_cheap(arm)) {
            return self.choose(condition, arms, self.value_type(ty), Self::value);
        }
        let truth = self.condition(condition);
        let [yes, no] = arms.map(|arm| self.value(arm));
        self.builder.select(truth, yes, no)
    }

    /// Whether `expr` may be evaluated speculatively. It never is at `-O0`, where the code must read only what the
    /// source reads, so that the checker is exact.
    fn is_cheap(&self, expr: Expr<'a>) -> bool {
        self.cx.options.opt_level > 0 && self.spend(expr, SPECULATED).is_some()
    }

    /// Subtracts the expression's cost from `budget`. Returns `None` if it costs more, has an effect, or can trap.
    fn spend(&self, expr: Expr<'a>, budget: u32) -> Option<u32> {
        match expr.kind {
            _ if self.is_wide(expr.ty) => None,
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Intrinsic(Intrinsic::Special(_), _) => Some(budget),
            ExprKind::Variable(id) => {
                let variable = &self.cx.variables[id];
                let is_register =
                    matches!(variable.storage, crate::entity::Storage::Local(_)) && !variable.in_memory.get();
                (variable.is_constant || is_register && !expr.ty.is_volatile()).then_some(budget)
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => None,
            ExprKind::Unary(_, a) | ExprKind::Not(a) | ExprKind::Convert(a) => self.spend(a, budget.checked_sub(1)?),
            ExprKind::Binary(_, a, b) | ExprKind::Compare(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                self.spend(b, self.spend(a, budget.checked_sub(1)?)?)
            }
            _ => None,
        }
    }
}
