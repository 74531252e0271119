//! Floating-point arithmetic, with a vector handler where the host rounds in the same way.

use crate::engine::Kind;
use crate::numeric::approximate::Function;
use crate::numeric::float::{Format, Operation, Rounding};
use crate::program::{Builder, Pair, Reg};

#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    pub rounding: Rounding,
    /// Denormal operands and results become zeros.
    pub flush: bool,
    /// The result is clamped to 0 to 1.
    pub saturate: bool,
}

impl Builder {
    pub fn flushed(&mut self, value: Reg, flush: bool) -> Reg {
        match self.constant_value(value) {
            _ if !flush => value,
            Some(bits) => self.constant(Format::F32.flush(bits.into()) as u32),
            None => self.compute(Kind::FlushF32, &[value]),
        }
    }

    /// Emits a single-precision operation with a mode's flushing and saturation around it.
    pub fn single_with(&mut self, to: Reg, operands: &[Reg], mode: Mode, emit: impl FnOnce(&mut Builder, Reg, &[Reg])) {
        let operands: Vec<Reg> = operands.iter().map(|&operand| self.flushed(operand, mode.flush)).collect();
        let result = if mode.flush || mode.saturate { self.scratch() } else { to };
        emit(self, result, &operands);
        if mode.saturate {
            let result = self.flushed(result, mode.flush);
            self.emit(Kind::SaturateF32, &[to], &[result]);
        } else if mode.flush {
            self.emit(Kind::FlushF32, &[to], &[result]);
        }
    }

    pub fn single(&mut self, operation: Operation, to: Reg, operands: &[Reg], mode: Mode) {
        let kinds = [Kind::AddF32, Kind::SubF32, Kind::MulF32, Kind::FmaF32, Kind::DivF32, Kind::SqrtF32];
        self.single_with(to, operands, mode, |builder, to, operands| match mode.rounding {
            Rounding::Nearest => builder.emit(kinds[operation as usize], &[to], operands),
            rounding => builder.scalar32(to, operands, move |[a, b, c, _]| {
                Format::F32.compute(operation, [a, b, c].map(u64::from), rounding) as u32
            }),
        });
    }

    /// Emits a product of two values, or a fused multiply-add of three. Only the former is scaled. With `zero_wins`, a
    /// zero times anything is zero.
    pub fn scaled_product(&mut self, to: Reg, values: &[Reg], mode: Mode, scale: f64, zero_wins: bool) {
        let operation = if values.len() == 3 { Operation::Fma } else { Operation::Mul };
        if scale == 1.0 && !zero_wins {
            return self.single(operation, to, values, mode);
        }
        self.single_with(to, values, mode, |builder, to, values| {
            builder.scalar32(to, values, move |[a, b, c, _]| {
                let [a, b] = if zero_wins && (a << 1 == 0 || b << 1 == 0) { [0, 0] } else { [a, b] }.map(u64::from);
                (match operation {
                    Operation::Mul => {
                        Format::F32.encode(Format::F32.decode(a) * scale * Format::F32.decode(b), mode.rounding)
                    }
                    _ => Format::F32.compute(operation, [a, b, c.into()], mode.rounding),
                }) as u32
            });
        });
    }

    /// An angle in turns, as radians between -pi and pi.
    pub fn radians(&mut self, turns: Reg) -> Reg {
        let radians = self.scratch();
        self.scalar32(radians, &[turns], |[turns, ..]| {
            let turns = f32::from_bits(Format::F32.flush(turns.into()) as u32);
            ((turns - turns.round()).copysign(if turns == 0.0 { turns } else { turns - turns.round() })
                * std::f32::consts::TAU)
                .to_bits()
        });
        radians
    }

    pub fn double(&mut self, operation: Operation, to: Pair, operands: &[Pair], rounding: Rounding) {
        let kinds = [Kind::AddF64, Kind::SubF64, Kind::MulF64, Kind::FmaF64, Kind::DivF64, Kind::SqrtF64];
        match rounding {
            Rounding::Nearest => self.emit(kinds[operation as usize], &to, operands.as_flattened()),
            _ => self.scalar(to, operands, move |[a, b, c, _]| Format::F64.compute(operation, [a, b, c], rounding)),
        }
    }

    /// Emits an approximate function. With a seed, the result has the hardware's error.
    pub fn approximate(&mut self, function: Function, to: Reg, operand: Reg, mode: Mode, seed: Option<u64>) {
        let bits = |value: f32| if value.is_nan() { 0x7fff_ffff } else { value.to_bits() };
        self.single_with(to, &[operand], mode, |builder, to, operands| match (function, seed) {
            (_, Some(seed)) => {
                builder.scalar32(to, operands, move |[x, ..]| bits(function.disturbed(f32::from_bits(x), seed)))
            }
            (Function::Reciprocal, None) => {
                let one = builder.constant(1f32.to_bits());
                builder.emit(Kind::DivF32, &[to], &[one, operands[0]]);
            }
            (Function::Sqrt, None) => builder.emit(Kind::SqrtF32, &[to], operands),
            (Function::Rsqrt, None) => builder.emit(Kind::RsqrtF32, &[to], operands),
            _ => builder.scalar32(to, operands, move |[x, ..]| bits(function.exact(f32::from_bits(x).into()) as f32)),
        });
    }

    /// The 16-bit float at a position in a word, as a single.
    pub fn widened(&mut self, word: Reg, position: u32, format: Format) -> Reg {
        let result = self.scratch();
        self.scalar32(result, &[word], move |[bits, ..]| {
            Format::F32.encode(format.decode((bits >> position & 0xffff).into()), Rounding::Nearest) as u32
        });
        result
    }

    /// Applies the modifiers `|a|` and `-a`, in that order, to a float whose sign is this word's top bit.
    pub fn with_sign(&mut self, word: Reg, absolute: bool, negate: bool) -> Reg {
        const SIGN: u32 = 1 << 31;
        if let Some(bits) = self.constant_value(word) {
            return self.constant((if absolute { bits & !SIGN } else { bits }) ^ if negate { SIGN } else { 0 });
        }
        match (absolute, negate) {
            (false, false) => word,
            (false, true) => self.compute_with(Kind::Xor, word, SIGN),
            (true, false) => self.compute_with(Kind::And, word, !SIGN),
            (true, true) => self.compute_with(Kind::Or, word, SIGN),
        }
    }
}
