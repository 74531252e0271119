//! Division and square roots, from the special function unit's estimates.
//!
//! A float's result comes from a few Newton steps and one correction by the exact remainder, as in Markstein's
//! "IA-64 and Elementary Functions". That rounds correctly unless an operand or the result is near the end of its
//! range. If that is so for any lane, the whole warp calls the library, so that it stays together.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::*;

use super::Marks;
use crate::legalise::{Writer, expand_where};

/// Expands those of 32 bits. Returns whether there were any.
pub fn expand_integer_divisions(function: &mut Function) -> bool {
    let divides =
        |_: &Function, inst: &Inst| inst.ty == Type::I32 && matches!(inst.op, Op::Int(op) if op.is_division());
    expand_where(function, divides, |writer, inst, _| {
        let Inst { op: Op::Int(op), ref args, .. } = writer.function[inst] else { return };
        writer.divide(op, args[0], args[1]);
        writer.end_as(inst);
    })
}

pub fn has_short_sequence(inst: &Inst) -> bool {
    matches!(inst.op, Op::Float(FloatOp::Div | FloatOp::Sqrt, mode) if mode.rounding == Rounding::Nearest && !mode.saturate)
}

impl Writer<'_> {
    /// The result is the last instruction.
    fn divide(&mut self, op: IntOp, a: Value, b: Value) {
        let is_signed = matches!(op, IntOp::SDiv | IntOp::SRem);
        let wants_quotient = matches!(op, IntOp::UDiv | IntOp::SDiv);
        let [top, bottom] =
            [a, b].map(|it| if is_signed { self.emit(Op::IntUnary(IntUnary::Abs), Type::I32, &[it]) } else { it });
        let mut quotient = self.estimate_quotient(top, bottom);
        let minus = self.emit(Op::IntUnary(IntUnary::Neg), Type::I32, &[bottom]);
        let product = self.int(IntOp::Mul, quotient, minus);
        let mut rest = self.int(IntOp::Add, product, top);
        for is_last in [false, true] {
            if wants_quotient {
                let more = self.int_with(IntOp::Add, quotient, 1);
                quotient = self.choose(IntCond::UGe, [rest, bottom], [more, quotient]);
            }
            if !(wants_quotient && is_last) {
                // A subtraction that wraps gives a greater number.
                let less = self.int(IntOp::Sub, rest, bottom);
                rest = self.int(IntOp::UMin, rest, less);
            }
        }
        if is_signed {
            let (size, sign) = if wants_quotient { (quotient, self.int(IntOp::Xor, a, b)) } else { (rest, a) };
            let negated = self.emit(Op::IntUnary(IntUnary::Neg), Type::I32, &[size]);
            let zero = self.function.constant(Type::I32, 0);
            self.choose(IntCond::SLt, [sign, zero], [negated, size]);
        }
    }

    /// At most two short of the quotient. It starts from a reciprocal that is never too great.
    fn estimate_quotient(&mut self, a: Value, b: Value) -> Value {
        let rounded_up =
            self.emit(Op::IntToFloat { signed: false, mode: FloatMode::rounded(Rounding::Up) }, Type::F32, &[b]);
        let rough = self.estimate(Mnemonic::Rcp, rounded_up);
        let bits = self.bitcast(rough, Type::I32);
        // Times 2^32, less two units in the last place.
        let scaled = self.int_with(IntOp::Add, bits, 0x0fff_fffe);
        let scaled = self.bitcast(scaled, Type::F32);
        let mode = FloatMode { ftz: true, ..FloatMode::rounded(Rounding::Zero) };
        let inverse = self.emit(Op::FloatToInt { signed: false, mode }, Type::I32, &[scaled]);
        let minus = self.emit(Op::IntUnary(IntUnary::Neg), Type::I32, &[b]);
        let error = self.int(IntOp::Mul, inverse, minus);
        let correction = self.int(IntOp::UMulHi, inverse, error);
        let inverse = self.int(IntOp::Add, inverse, correction);
        self.int(IntOp::UMulHi, inverse, a)
    }

    fn estimate(&mut self, function: Mnemonic, x: Value) -> Value {
        let ty = self.function[x].ty;
        let name = if ty == Type::F32 { Ty::F32 } else { Ty::F64 };
        self.ptx(function, &[Modifier::Approx.into(), Modifier::Ftz.into(), name.into()], ty, &[x])
    }

    fn float(&mut self, op: FloatOp, args: &[Value]) -> Value {
        self.emit(Op::Float(op, FloatMode::PLAIN), self.function[args[0]].ty, args)
    }

    fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.float(FloatOp::Fma, &[a, b, c])
    }

    /// `c - a * b`
    fn remainder(&mut self, a: Value, b: Value, c: Value) -> Value {
        let minus = self.float(FloatOp::Neg, &[a]);
        self.fma(minus, b, c)
    }

    fn number(&mut self, ty: Type, value: f64) -> Value {
        self.function.constant(ty, if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    fn high_word(&mut self, double: Value) -> Value {
        let bits = self.bitcast(double, Type::I64);
        self.emit(Op::High, Type::I32, &[bits])
    }

    fn double_of(&mut self, low: Value, high: Value) -> Value {
        let bits = self.emit(Op::Pack, Type::I64, &[low, high]);
        self.bitcast(bits, Type::F64)
    }

    fn is_above(&mut self, bits: Value, most: u32) -> Value {
        let most = self.function.constant(Type::I32, most.into());
        self.emit(Op::Compare(IntCond::UGt), Type::Pred, &[bits, most])
    }

    pub(super) fn expand_short_sequence(&mut self, value: Value, marks: &mut Marks) {
        let (inst, _, join) = self.take_apart(value, &[]);
        let (result, is_hard) = match (inst.ty, &inst.args[..]) {
            (Type::F32, &[a, b]) if self.function.as_constant(a) == Some(1f32.to_bits().into()) => {
                self.single_reciprocal(b)
            }
            (Type::F32, &[a, b]) => self.single_quotient(a, b),
            (_, &[a, b]) => self.double_quotient(a, b),
            (Type::F32, args) => self.single_root(args[0]),
            (_, args) => self.double_root(args[0]),
        };
        let any = self.ptx(Mnemonic::Vote, &[Modifier::Any.into(), Ty::Pred.into()], Type::Pred, &[is_hard]);
        let easy = self.fork(any);
        marks.cold.insert(self.block);
        let exact = self.emit(inst.op, inst.ty, &inst.args);
        self.jump(join, &[exact]);
        self.block = easy;
        self.jump(join, &[result]);
        self.block = join;
    }

    // Each of these returns its result, and whether that may be wrong.

    fn single_reciprocal(&mut self, b: Value) -> (Value, Value) {
        let guess = self.estimate(Mnemonic::Rcp, b);
        let one = self.number(Type::F32, 1.0);
        let error = self.remainder(b, guess, one);
        let bits = self.bitcast(b, Type::I32);
        // The exponent's field must be from 1 to 252.
        let doubled = self.int_with(IntOp::Shl, bits, 1);
        let moved = self.int_with(IntOp::Add, doubled, 0xff00_0000);
        (self.fma(guess, error, guess), self.is_above(moved, 0xfbff_ffff))
    }

    fn single_quotient(&mut self, a: Value, b: Value) -> (Value, Value) {
        let guess = self.estimate(Mnemonic::Rcp, b);
        let is_hard = self.emit(Op::IsHardQuotient, Type::Pred, &[a, b]);
        let [zero, one] = [0.0, 1.0].map(|value| self.number(Type::F32, value));
        let error = self.remainder(b, guess, one);
        let inverse = self.fma(guess, error, guess);
        let quotient = self.fma(inverse, a, zero);
        let rest = self.remainder(b, quotient, a);
        (self.fma(inverse, rest, quotient), is_hard)
    }

    fn single_root(&mut self, x: Value) -> (Value, Value) {
        let guess = self.estimate(Mnemonic::Rsqrt, x);
        let half = self.number(Type::F32, 0.5);
        let [root, slope] = [x, half].map(|factor| self.float(FloatOp::Mul, &[guess, factor]));
        let rest = self.remainder(root, root, x);
        let bits = self.bitcast(x, Type::I32);
        // It must be finite, and 2^-101 at least.
        let moved = self.int_with(IntOp::Sub, bits, 0x0d00_0000);
        (self.fma(rest, slope, root), self.is_above(moved, 0x727f_ffff))
    }

    fn double_quotient(&mut self, a: Value, b: Value) -> (Value, Value) {
        let rough = self.estimate(Mnemonic::Rcp, b);
        let (low, high) = (self.function.constant(Type::I32, 1), self.high_word(rough));
        let guess = self.double_of(low, high);
        let one = self.number(Type::F64, 1.0);
        let error = self.remainder(b, guess, one);
        let error = self.fma(error, error, error);
        let inverse = self.fma(guess, error, guess);
        let error = self.remainder(b, inverse, one);
        let inverse = self.fma(inverse, error, inverse);
        let near = self.float(FloatOp::Mul, &[a, inverse]);
        let rest = self.remainder(b, near, a);
        let quotient = self.fma(inverse, rest, near);
        // Read as singles, the high words show what is tiny, and become NaN for what is huge.
        let [top, bottom, result] = [a, b, quotient].map(|double| {
            let high = self.high_word(double);
            self.bitcast(high, Type::F32)
        });
        let zero = self.number(Type::F32, 0.0);
        let result = self.fma(zero, bottom, result);
        let tests =
            [(top, FloatCond::Lt, 0x0360_0000), (result, FloatCond::Leu, 0x0010_0000)].map(|(single, cond, least)| {
                let (size, least) = (self.float(FloatOp::Abs, &[single]), self.function.constant(Type::F32, least));
                self.emit(Op::FloatCompare { cond, ftz: false }, Type::Pred, &[size, least])
            });
        (quotient, self.int(IntOp::Or, tests[0], tests[1]))
    }

    fn double_root(&mut self, x: Value) -> (Value, Value) {
        let rough = self.estimate(Mnemonic::Rsqrt, x);
        let high = self.high_word(x);
        // It must be finite, and 2^-970 at least.
        let moved = self.int_with(IntOp::Sub, high, 0x0350_0000);
        let high = self.high_word(rough);
        let guess = self.double_of(moved, high);
        let [one, half, three_eighths] = [1.0, 0.5, 0.375].map(|value| self.number(Type::F64, value));
        let square = self.float(FloatOp::Mul, &[guess, guess]);
        let error = self.remainder(square, x, one);
        let series = self.fma(error, three_eighths, half);
        let step = self.float(FloatOp::Mul, &[guess, error]);
        let inverse = self.fma(series, step, guess);
        let [root, slope] = [x, half].map(|factor| self.float(FloatOp::Mul, &[inverse, factor]));
        let rest = self.remainder(root, root, x);
        (self.fma(rest, slope, root), self.is_above(moved, 0x7c9f_ffff))
    }
}
