//! Conversions between floats, and between floats and integers.

use gpuc_middle::{FloatMode, IntOp, Op, Rounding, Type, Value};

use super::Selector;
use super::emit::flag;
use super::float::{MINUS_ZERO, float_name, rounding};
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::word::*;

/// The modifier for an integer type, where a signed word has none.
fn int_name(ty: Type, signed: bool) -> &'static str {
    match (ty, signed) {
        (Type::I64, true) => "S64",
        (Type::I64, false) => "U64",
        _ => flag("U32", !signed),
    }
}

/// Whether the quick conversions, which run beside other arithmetic, have this rounding.
fn is_quick(mode: FloatMode) -> bool {
    matches!(mode.rounding, Rounding::Nearest | Rounding::Zero)
}

impl Selector<'_, '_> {
    /// A float as the source of a conversion.
    fn converted(&mut self, value: Value, flushes: bool) -> Arg<'static> {
        match self.ty(value) {
            Type::F64 => Arg::Double(self.float_operand(value, false)),
            Type::F32 => Arg::In(self.float_operand(value, flushes)[0]),
            _ => {
                let word = self.word(value);
                Arg::In(self.register(word))
            }
        }
    }

    pub fn select_to_float(&mut self, signed: bool, mode: FloatMode, to: Type, value: Value) -> Words {
        let (from, source, round) = (self.ty(value), self.words(value), rounding(mode.rounding, false));
        let result = if self.arch >= 86 && (from, to) == (Type::I32, Type::F32) && is_quick(mode) {
            narrow(self.op(&["I2FP.F32", if signed { "S32" } else { "U32" }, round], &source[..1]))
        } else {
            let source = if from == Type::I64 { Arg::Pair(source) } else { Arg::In(source[0]) };
            self.produce(&["I2F", float_name(to), int_name(from, signed), round], word_count(to), &[source])
        };
        if mode.saturate { self.saturate(to, result) } else { result }
    }

    /// With `.NTZ` a NaN gives zero, as PTX has it unless one of the types has 64 bits.
    pub fn select_to_integer(&mut self, signed: bool, mode: FloatMode, to: Type, value: Value) -> Words {
        let from = self.ty(value);
        let flushes = mode.ftz && from == Type::F32;
        let source = self.converted(value, flushes);
        let zero = flag("NTZ", to != Type::I64 && from != Type::F64);
        self.produce(
            &["F2I", flag("FTZ", flushes), int_name(to, signed), float_name(from), rounding(mode.rounding, true), zero],
            word_count(to),
            &[source],
        )
    }

    /// Rounds two singles into a pair of 16-bit floats. `clamps` are the modifiers that limit the results.
    pub fn pack_halves(&mut self, to: Type, clamps: [&'static str; 2], mode: Rounding, high: Word, low: Word) -> Word {
        let types = match (self.arch >= 89, to.element() == Type::Bf16) {
            (true, true) => "BF16.F32",
            (true, false) => "F16.F32",
            (false, is_brain) => flag("BF16", is_brain),
        };
        self.op(&["F2FP", clamps[0], clamps[1], types, "PACK_AB", rounding(mode, false)], &[high, low])
    }

    /// A 16-bit float as a single. It may be the high half of a word.
    fn widen_half(&mut self, value: Value) -> Word {
        let mut bits = value;
        while let (Op::Bitcast | Op::Truncate, &[inner]) = self.source(bits) {
            bits = inner;
        }
        let upper = (self.ty(bits) == Type::I32)
            .then(|| self.as_shift(bits, IntOp::UShr))
            .flatten()
            .filter(|&(_, amount)| amount == 16);
        let word = upper.map_or_else(|| self.word(value), |(word, _)| word);
        if self.ty(value) == Type::Bf16 {
            return if upper.is_some() {
                self.bitwise(IntOp::And, word, Word::number(0xffff_0000))
            } else {
                self.shift_left(word, Word::number(16))
            };
        }
        self.single_of(word, if upper.is_some() { "H1_H1" } else { "H0_H0" })
    }

    pub fn single_of(&mut self, halves: Word, selector: &'static str) -> Word {
        let half = Arg::Part(self.register(halves), selector);
        let sources = if self.arch < 80 { [half, Arg::Part(MINUS_ZERO, "H0_H0")] } else { [Arg::In(MINUS_ZERO), half] };
        self.produce(&["HADD2.F32"], 1, &sources)[0]
    }

    pub fn select_resize(&mut self, mode: FloatMode, to: Type, args: &[Value]) -> Words {
        let from = self.ty(args[0]);
        let flushed = |this: &mut Self, word: Word| if mode.ftz { this.pass_single(true, false, word) } else { word };
        let mut result = match (from, to) {
            (Type::F16 | Type::Bf16, Type::F32) => narrow(self.widen_half(args[0])),
            (Type::F32, _) if to.is_half() && self.arch >= 80 && is_quick(mode) => {
                let [first, last] = [args[0], args[args.len() - 1]].map(|arg| self.word(arg));
                let high = if to.is_pair() { flushed(self, first) } else { Word::ZERO };
                let low = flushed(self, last);
                narrow(self.pack_halves(to, [""; 2], mode.rounding, high, low))
            }
            _ => {
                let source = match self.converted(args[0], mode.ftz) {
                    Arg::In(word) if from == Type::F32 => Arg::In(flushed(self, word)),
                    other => other,
                };
                let [to_name, from_name] = [to, from].map(|ty| if ty == Type::F32 { "F32" } else { float_name(ty) });
                self.produce(
                    &["F2F", to_name, from_name, flag(rounding(mode.rounding, false), to != Type::F64)],
                    word_count(to),
                    &[source],
                )
            }
        };
        if to == Type::F32 && from != Type::F16 {
            result[0] = flushed(self, result[0]);
        }
        if mode.saturate { self.saturate(to, result) } else { result }
    }
}
