//! Lowers 128-bit integers, which the IR lacks, to pairs of 64-bit values.
//!
//! Between operations such an integer is treated as a record of 16 bytes: it lives in memory, and is passed and returned
//! as nvcc does it. The optimiser then moves the halves into registers. Division and conversions from and to floats
//! call the library.

use gpuc_base::{Code, Span, with_stack};
use gpuc_middle::{self as ir, Args, Block, IntCond, IntOp, IntUnary, Value};

use super::lvalue::Memory;
use super::{Lowering, Lvalue};
use crate::tree::{BinaryOp, CompareOp, Expr, ExprKind, Intrinsic, UnaryOp};
use crate::types::{Bits, Repr, Type};

/// The low half and the high half.
pub(super) type Halves = [Value; 2];

const HALF: ir::Type = ir::Type::I64;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn is_wide(&self, ty: Type) -> bool {
        self.cx.repr(ty).is_wide()
    }

    /// An index or a shift's amount, of which only the low 64 bits can matter.
    pub(super) fn narrow_count(&self, count: Expr<'a>) -> Expr<'a> {
        if self.is_wide(count.ty) { self.cx.convert(count, Type::LONG_LONG) } else { count }
    }

    /// An expression whose value is wanted in memory. A 128-bit lvalue is read now, since it may be a bit-field, or
    /// change before its value is used.
    pub(super) fn as_operand(&self, expr: Expr<'a>) -> Expr<'a> {
        if self.is_wide(expr.ty) { self.cx.expr(ExprKind::Convert(expr), expr.ty, expr.span) } else { expr }
    }

    pub(super) fn wide(&mut self, expr: Expr<'a>) -> Halves {
        with_stack(|| self.compute_wide(self.cx.simplified(expr)))
    }

    fn compute_wide(&mut self, expr: Expr<'a>) -> Halves {
        use ExprKind::*;
        let signed = self.cx.is_signed(expr.ty);
        let memory = match expr.kind {
            Int(_) | WideInt(..) | Aggregate(_) => return self.wide_constant(self.cx.wide_bits(expr).unwrap_or(0)),
            Unary(op, operand) => {
                let halves = self.wide(operand);
                self.builder.span = expr.span;
                let zero = self.wide_constant(0);
                return match op {
                    UnaryOp::Complement => halves.map(|half| self.builder.unary(IntUnary::Not, half)),
                    UnaryOp::Negate => self.wide_binary(BinaryOp::Sub, zero, halves, signed),
                };
            }
            Binary(op, a, b) => {
                let operands = [self.wide(a), self.widened(b, expr.ty)];
                self.builder.span = expr.span;
                return self.wide_binary(op, operands[0], operands[1], signed);
            }
            Convert(operand) => return self.widened(operand, expr.ty),
            Assign(..) | Update { .. } => return self.modify_wide(expr).1,
            Sequence(statements, last) => {
                self.steps(statements);
                return self.wide(last);
            }
            Conditional(condition, yes, no) => {
                let chosen = [(); 2].map(|()| self.builder.new_variable(HALF));
                self.either(condition, [yes, no], |this, arm| {
                    for (variable, half) in chosen.into_iter().zip(this.wide(arm)) {
                        this.builder.set(variable, half);
                    }
                });
                return chosen.map(|variable| self.builder.get(variable));
            }
            Call(callee, args) => {
                let result = self.wide_slot(expr.span);
                self.call(callee, args, Some(result), expr.span);
                result
            }
            Constructed(id, statements) => {
                self.steps(statements);
                let lvalue = self.variable_lvalue(id);
                self.in_memory(lvalue, expr.ty)
            }
            Intrinsic(self::Intrinsic::LoadReadOnly, [pointer]) => {
                let address = self.value(pointer);
                self.read_only_memory(address, expr.ty)
            }
            Variable(_) | Deref(_) | Field(..) | BitField(..) | Index(..) | Temporary(..) => self.memory(expr),
            Error => return self.wide_constant(0),
            _ => {
                self.refuse_wide(expr.span);
                return self.wide_constant(0);
            }
        };
        self.builder.span = expr.span;
        self.read_wide(memory, signed)
    }

    pub(super) fn refuse_wide(&self, span: Span) {
        self.cx.error(Code::Unsupported, span, "this operation is not supported on 128-bit integers");
    }

    fn wide_constant(&mut self, bits: u128) -> Halves {
        [bits as u64, (bits >> 64) as u64].map(|half| self.builder.constant(HALF, half))
    }

    fn wide_slot(&mut self, span: Span) -> Memory {
        let slot = self.new_memory(Type::UINT128, 16, span);
        self.in_memory(slot, Type::UINT128)
    }

    /// The high half that extends a low one.
    fn extension(&mut self, low: Value, signed: bool) -> Value {
        if signed { self.builder.int_with(IntOp::SShr, low, 63) } else { self.builder.constant(HALF, 0) }
    }

    /// Where the halves lie. A bit-field of 64 bits or fewer has no high one.
    fn half_lvalues(memory: Memory, signed: bool) -> (Lvalue, Option<Lvalue>) {
        let half =
            |offset, ty, width| Lvalue::Memory(memory.part(offset, ty, memory.bits.map(|bits| Bits { width, ..bits })));
        match memory.bits.map_or(128, |bits| bits.width) {
            width @ ..=64 => (half(0, Type::integer(8, signed), width), None),
            width => (half(0, Type::ULONG_LONG, 64), Some(half(8, Type::integer(8, signed), width - 64))),
        }
    }

    fn read_wide(&mut self, memory: Memory, signed: bool) -> Halves {
        let (low, high) = Self::half_lvalues(memory, signed);
        let low = self.read(low);
        match high {
            Some(high) => [low, self.read(high)],
            None => [low, self.extension(low, signed)],
        }
    }

    /// Writes an integer, and returns the value that the memory then holds.
    pub(super) fn write_wide(&mut self, memory: Memory, halves: Halves, signed: bool) -> Halves {
        let (low, high) = Self::half_lvalues(memory, signed);
        let low = self.write(low, halves[0]);
        match high {
            Some(high) => [low, self.write(high, halves[1])],
            None => [low, self.extension(low, signed)],
        }
    }

    /// Lowers an `Assign` or an `Update` of a 128-bit integer, and returns its target and its value.
    pub(super) fn modify_wide(&mut self, expr: Expr<'a>) -> (Memory, Halves) {
        let (ExprKind::Assign(target, operand) | ExprKind::Update { lvalue: target, operand, .. }) = expr.kind else {
            unreachable!("only assignments modify an lvalue");
        };
        let signed = self.cx.is_signed(target.ty);
        let ExprKind::Update { op, through, gives_old, .. } = expr.kind else {
            let value = self.wide(operand);
            let memory = self.memory(target);
            self.builder.span = expr.span;
            return (memory, self.write_wide(memory, value, signed));
        };
        let float = through.is_float().then(|| self.value(operand));
        let value = if float.is_none() { self.widened(operand, through) } else { self.wide_constant(0) };
        let memory = self.memory(target);
        self.builder.span = expr.span;
        let old = self.read_wide(memory, signed);
        let new = match float {
            None => self.wide_binary(op, old, value, self.cx.is_signed(through)),
            Some(float) => {
                let left = self.narrowed_from_wide(old, signed, through);
                let result = self.binary(op, [left, float], self.cx.repr(through));
                self.wide_from(result, self.cx.repr(through), signed)
            }
        };
        let new = self.write_wide(memory, new, signed);
        (memory, if gives_old { old } else { new })
    }

    /// Evaluates any scalar, and converts it to a 128-bit type.
    pub(super) fn widened(&mut self, expr: Expr<'a>, to: Type) -> Halves {
        if self.is_wide(expr.ty) {
            return self.wide(expr);
        }
        let value = self.value(expr);
        self.wide_from(value, self.cx.repr(expr.ty), self.cx.is_signed(to))
    }

    pub(super) fn wide_from(&mut self, value: Value, from: Repr, signed: bool) -> Halves {
        if let Repr::Float { .. } = from {
            let double = self.converted(value, from, Type::DOUBLE);
            return self.wide_routine("__gpuc_wide_from_double", &[double], &[signed]);
        }
        let low = self.converted(value, from, Type::LONG_LONG);
        [low, self.extension(low, from.is_signed())]
    }

    /// Converts a 128-bit integer to any other scalar.
    pub(super) fn narrowed_from_wide(&mut self, [low, high]: Halves, signed: bool, to: Type) -> Value {
        match self.cx.repr(to) {
            Repr::Bool => {
                let either = self.builder.int(IntOp::Or, low, high);
                self.builder.is_nonzero(either)
            }
            Repr::Float { bytes } => {
                let name = if bytes == 4 { "__gpuc_wide_to_float" } else { "__gpuc_wide_to_double" };
                let results = self.call_routine(name, &[low, high], &[signed]);
                results.first().copied().unwrap_or_else(|| self.builder.undef(self.value_type(to)))
            }
            _ => self.converted(low, self.cx.repr(Type::ULONG_LONG), to),
        }
    }

    /// Calls the library, with the flags as further arguments of type `int`.
    fn call_routine(&mut self, name: &'static str, args: &[Value], flags: &[bool]) -> Args {
        let name = self.cx.names.intern_kept(name);
        let Some(&id) = self.cx.built_ins_named(name).first() else { return Args::new() };
        let flags = flags.iter().map(|&flag| self.builder.constant(ir::Type::I32, flag.into()));
        let values: Args = args.iter().copied().chain(flags).collect();
        let function = self.cx.function_id(id);
        self.builder.call(function, &self.cx.module.functions[function].signature, &values)
    }

    /// Calls a routine of the library that returns two halves.
    fn wide_routine(&mut self, name: &'static str, args: &[Value], flags: &[bool]) -> Halves {
        let result = self.wide_slot(self.builder.span);
        let args = [&[self.address(result)], args].concat();
        self.call_routine(name, &args, flags);
        self.read_wide(result, false)
    }

    pub(super) fn wide_binary(&mut self, op: BinaryOp, a: Halves, b: Halves, signed: bool) -> Halves {
        let mut by_halves = |op| [0, 1].map(|half| self.builder.int(op, a[half], b[half]));
        match op {
            BinaryOp::And => by_halves(IntOp::And),
            BinaryOp::Or => by_halves(IntOp::Or),
            BinaryOp::Xor => by_halves(IntOp::Xor),
            BinaryOp::Add | BinaryOp::Sub => {
                let int_op = if op == BinaryOp::Add { IntOp::Add } else { IntOp::Sub };
                let [low, high] = by_halves(int_op);
                let carries = self.builder.compare(IntCond::ULt, if op == BinaryOp::Add { low } else { a[0] }, b[0]);
                let carry = self.builder.pred_to_int(carries, HALF);
                [low, self.builder.int(int_op, high, carry)]
            }
            BinaryOp::Mul => {
                let terms = [(IntOp::Mul, a[0], b[1]), (IntOp::Mul, a[1], b[0]), (IntOp::UMulHi, a[0], b[0])];
                let [first, second, carried] = terms.map(|(op, x, y)| self.builder.int(op, x, y));
                let crossed = self.builder.int(IntOp::Add, first, second);
                [self.builder.int(IntOp::Mul, a[0], b[0]), self.builder.int(IntOp::Add, crossed, carried)]
            }
            BinaryOp::Div | BinaryOp::Rem => {
                self.wide_routine("__gpuc_wide_divide", &[a, b].concat(), &[signed, op == BinaryOp::Rem])
            }
            BinaryOp::Shl => {
                let [high, low] = self.shifted_halves([a[1], a[0]], b[0], [IntOp::Shl, IntOp::Shl, IntOp::UShr]);
                [low, high]
            }
            BinaryOp::Shr => {
                self.shifted_halves(a, b[0], [IntOp::UShr, if signed { IntOp::SShr } else { IntOp::UShr }, IntOp::Shl])
            }
        }
    }

    /// Shifts bits from the half `giver` into the half `taker`. The operations shift the taker, the giver, and the bits
    /// that cross. As in PTX, an amount of 64 or more shifts everything out of a half.
    fn shifted_halves(&mut self, [taker, giver]: Halves, amount: Value, [take, give, cross]: [IntOp; 3]) -> Halves {
        let builder = &mut self.builder;
        let amount = builder.resize(amount, ir::Type::I32, false);
        let width = builder.constant(ir::Type::I32, 64);
        let rest = builder.int(IntOp::Sub, width, amount);
        let excess = builder.int(IntOp::Sub, amount, width);
        let kept = builder.int(take, taker, amount);
        let crossing = builder.int(cross, giver, rest);
        let near = builder.int(IntOp::Or, kept, crossing);
        let far = builder.int(give, giver, excess);
        let is_near = builder.compare(IntCond::ULt, amount, width);
        [builder.select(is_near, near, far), builder.int(give, giver, amount)]
    }

    pub(super) fn compare_wide(&mut self, op: CompareOp, a: Expr<'a>, b: Expr<'a>, span: Span) -> Value {
        let left = self.wide(a);
        let right = self.wide(b);
        self.builder.span = span;
        let by_low = self.compare(op, [left[0], right[0]], self.cx.repr(Type::ULONG_LONG));
        let high_repr = self.cx.repr(Type::integer(8, self.cx.is_signed(a.ty)));
        let by_high = self.compare(op, [left[1], right[1]], high_repr);
        let is_tied = self.builder.compare(IntCond::Eq, left[1], right[1]);
        let is_decided = self.builder.unary(IntUnary::Not, is_tied);
        let low_says = self.builder.int(IntOp::And, is_tied, by_low);
        let high_says = self.builder.int(IntOp::And, is_decided, by_high);
        self.builder.int(IntOp::Or, low_says, high_says)
    }

    /// The low half of a switch's value. A value that is more than its low half matches no case, and goes to `default`.
    pub(super) fn switched_half(&mut self, [low, high]: Halves, signed: bool, default: Block) -> Value {
        let extension = self.extension(low, signed);
        let fits = self.builder.compare(IntCond::Eq, high, extension);
        let next = self.builder.new_block();
        self.builder.branch(fits, next, default);
        self.builder.switch_to(next);
        low
    }
}
