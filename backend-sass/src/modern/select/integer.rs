//! Arithmetic and shifts on integers of 32 bits.

use gpuc_middle::{IntOp, IntUnary, Op, Type, Value};

use super::Selector;
use super::emit::flag;
use crate::modern::draft::Arg;
use crate::modern::word::*;

/// The modifier of an instruction that is signed without it.
pub fn sign(signed: bool) -> &'static str {
    flag("U32", !signed)
}

fn signed_if(word: Word, negates: bool) -> Word {
    if negates { word.negated() } else { word }
}

impl Selector<'_, '_> {
    pub fn select_integer(&mut self, op: IntOp, args: &[Value]) -> Word {
        use IntOp::*;
        if matches!(op, Add | Sub) {
            return self.select_sum(args[0], args[1], op == Sub);
        }
        let [a, b] = [args[0], args[1]].map(|arg| self.word(arg));
        match op {
            Mul => self.uniform_op(Mul, a, b).unwrap_or_else(|| self.multiply_add(a, b, Word::ZERO)),
            UMulHi | SMulHi => self.multiply_high(op == SMulHi, a, b),
            Shl => self.uniform_op(Shl, a, b).unwrap_or_else(|| self.shift_left(a, b)),
            UShr | SShr => self.shift_right(a, b, op == SShr),
            UMin | SMin | UMax | SMax => self.extreme(a, b, matches!(op, SMin | SMax), matches!(op, UMin | SMin)),
            _ => unreachable!("preparation has expanded divisions, and logic is selected elsewhere"),
        }
    }

    /// The operand and the distance, if a value is this shift of a register by a constant.
    pub fn as_shift(&mut self, value: Value, wanted: IntOp) -> Option<(Word, u32)> {
        let (Op::Int(op), &[shifted, amount]) = self.source(value) else { return None };
        let amount = self.function.as_constant(amount).filter(|amount| op == wanted && (1..32).contains(amount))?;
        Some((self.word(shifted), amount as u32)).filter(|(word, _)| word.reg().is_some())
    }

    fn select_sum(&mut self, a: Value, b: Value, subtracts: bool) -> Word {
        let sides = [(b, a, subtracts, false), (a, b, false, subtracts)];
        for (term, other, negates_term, negates_other) in
            sides.into_iter().filter(|side| self.is_here(side.0)).collect::<smallvec::SmallVec<[_; 2]>>()
        {
            let other = signed_if(self.word(other), negates_other);
            if let Some((shifted, amount)) = self.as_shift(term, IntOp::Shl) {
                return self.produce(
                    &["LEA"],
                    1,
                    &[Arg::In(signed_if(shifted, negates_term)), Arg::In(other), Arg::Literal(amount)],
                )[0];
            } else if !self.can_absorb(term) {
                continue;
            } else if let Some((shifted, amount)) = self.as_shift(term, IntOp::UShr).filter(|_| !negates_term) {
                let [shifted, other, high] = [shifted, other, Word::ZERO].map(Arg::In);
                return self.produce(&["LEA.HI"], 1, &[shifted, other, high, Arg::Literal(32 - amount)])[0];
            } else if let (Op::Int(IntOp::Mul), &[x, y]) = self.source(term) {
                let [x, y] = register_first(self.word(x), self.word(y));
                if !negates_term || y.as_number().is_some() {
                    return self.multiply_add(x, signed_if(y, negates_term), other);
                }
            }
        }
        for (term, other, negates_term, negates_other) in sides {
            if let (op @ (Op::Int(IntOp::Add | IntOp::Sub) | Op::PtrAdd), &[x, y]) = self.source(term)
                && self.can_absorb(term)
            {
                let signs = [negates_term, negates_term != (op == Op::Int(IntOp::Sub)), negates_other];
                let terms = [0, 1, 2].map(|at| signed_if(self.word([x, y, other][at]), signs[at]));
                if terms.iter().filter(|word| !word.is_register()).count() < 2
                    && terms.iter().filter(|word| word.negate).count() < 2
                {
                    return self.add_three(terms);
                }
            }
        }
        let [a, b] = [a, b].map(|value| self.word(value));
        self.add(a, signed_if(b, subtracts))
    }

    fn add_three(&mut self, mut terms: [Word; 3]) -> Word {
        terms.sort_by_key(|&word| (rank(word), word == Word::ZERO));
        let [a, b, c] = if terms[2].is_register() { terms } else { [terms[0], terms[2], terms[1]] };
        self.op(&["IADD3"], &[Word::TRUE, Word::TRUE, a, b, c])
    }

    /// At most one of the two is negated.
    pub fn add(&mut self, a: Word, b: Word) -> Word {
        let [a, b] = register_first(a, b);
        match (a.as_number(), b.as_number()) {
            (Some(a), Some(b)) => Word::number(a.wrapping_add(b)),
            (_, Some(0)) if a.is_plain() => a,
            (Some(0), _) if b.is_plain() => b,
            _ if let Some(sum) = self.uniform_op(IntOp::Add, a, b) => sum,
            (_, None) if self.prefers_multiplier() && b.is_register() => {
                let [a, b] = if a.negate { [b, a] } else { [a, b] };
                self.op(&["IMAD"], &[a, Word::number(1), b])
            }
            (_, Some(_)) if self.prefers_multiplier() && self.arch >= 90 && a.is_plain() => {
                self.op(&["VIADD"], &[a, b])
            }
            _ => self.op(&["IADD3"], &[Word::TRUE, Word::TRUE, a, b, Word::ZERO]),
        }
    }

    pub fn subtract(&mut self, a: Word, b: Word) -> Word {
        self.add(a, b.negated())
    }

    pub fn multiply_add(&mut self, a: Word, b: Word, c: Word) -> Word {
        let [a, b] = register_first(a, b);
        self.op(&["IMAD"], &[a, b, c])
    }

    pub fn multiply_high(&mut self, signed: bool, a: Word, b: Word) -> Word {
        let [a, b] = register_first(a, b);
        self.produce(&["IMAD.HI", sign(signed)], 1, &[Arg::In(a), Arg::In(b), Arg::Pair(numbers(0))])[0]
    }

    pub fn shift_left(&mut self, a: Word, amount: Word) -> Word {
        match (a.as_number(), amount.as_number()) {
            (Some(0), _) | (_, Some(0)) => a,
            (_, Some(32..)) => Word::ZERO,
            (Some(bits), Some(amount)) => Word::number(bits << amount),
            (_, Some(amount)) if self.prefers_multiplier() => {
                self.op(&["IMAD.U32"], &[a, Word::number(1 << amount), Word::ZERO])
            }
            _ => self.op(&["SHF.L.U32"], &[a, amount, Word::ZERO]),
        }
    }

    pub fn shift_right(&mut self, a: Word, amount: Word, signed: bool) -> Word {
        match (a.as_number(), amount.as_number()) {
            (Some(0), _) | (_, Some(0)) => a,
            (_, Some(32..)) if !signed => Word::ZERO,
            (_, Some(32..)) => self.shift_right(a, Word::number(31), true),
            (Some(bits), Some(amount)) => {
                Word::number(if signed { (bits as i32 >> amount) as u32 } else { bits >> amount })
            }
            _ => self.op(&["SHF.R", if signed { "S32.HI" } else { "U32.HI" }], &[Word::ZERO, amount, a]),
        }
    }

    /// The high word of `[low, high] << amount`, for an amount from 0 to 32.
    pub fn funnel(&mut self, [low, high]: Words, amount: u32) -> Word {
        match amount {
            0 => high,
            32 => low,
            _ if low == Word::ZERO => self.shift_left(high, Word::number(amount)),
            _ => self.op(&["SHF.L.W.U32.HI"], &[low, Word::number(amount), high]),
        }
    }

    pub fn extreme(&mut self, a: Word, b: Word, signed: bool, least: bool) -> Word {
        self.packed_extreme(if signed { flag("S32", self.arch >= 120) } else { "U32" }, "", a, b, least)
    }

    pub fn packed_extreme(&mut self, ty: &'static str, relu: &'static str, a: Word, b: Word, least: bool) -> Word {
        let [a, b] = register_first(a, b);
        let sources = [Word::TRUE, Word::TRUE, a, b, Word::TRUE.inverted_if(!least)];
        self.op(
            &[if self.arch < 90 { "IMNMX" } else { "VIMNMX" }, ty, relu],
            &sources[if self.arch == 100 { 0 } else { 2 }..],
        )
    }

    pub fn select_unary(&mut self, op: IntUnary, value: Value) -> Word {
        let a = self.word(value);
        match op {
            IntUnary::Neg => self.subtract(Word::ZERO, a),
            IntUnary::Not => unreachable!("logic is selected elsewhere"),
            IntUnary::Abs => self.op(&["IABS"], &[a]),
            IntUnary::PopCount => self.op(&["POPC"], &[a]),
            IntUnary::LeadingZeros => self.leading_zeros(a),
            IntUnary::Reverse => self.op(&["BREV"], &[a]),
        }
    }

    pub fn leading_zeros(&mut self, a: Word) -> Word {
        let top = self.op(&["FLO.U32"], &[a]);
        self.subtract(Word::number(31), top)
    }

    /// The part of a word with this many bits and this number, extended to the whole word.
    pub fn part_of(&mut self, a: Word, bits: u32, part: u32, signed: bool) -> Word {
        let (first, last) = (part * bits / 8, (part + 1) * bits / 8 - 1);
        let filling = if signed { 8 | last } else { 4 };
        let selector =
            (0..4).fold(0, |all, byte| all | (if first + byte <= last { first + byte } else { filling }) << (4 * byte));
        self.op(&["PRMT"], &[a, Word::number(selector), Word::ZERO])
    }

    pub fn extend_low(&mut self, a: Word, bits: u32, signed: bool) -> Word {
        let unused = 32 - bits;
        match a.as_number() {
            Some(number) if signed => Word::number(((number << unused) as i32 >> unused) as u32),
            _ if !signed => self.bitwise(IntOp::And, a, Word::number(u32::MAX >> unused)),
            _ if bits.is_multiple_of(8) => self.part_of(a, bits, 0, true),
            _ => self.op(&["SGXT"], &[a, Word::number(bits)]),
        }
    }

    /// Extends an integer. In a 16-bit value, the upper bits of the register are arbitrary.
    pub fn select_extend(&mut self, signed: bool, to: Type, value: Value) -> Words {
        let mut low = self.word(value);
        if self.ty(value) == Type::I16 {
            low = self.extend_low(low, 16, signed);
        }
        [low, if signed && to == Type::I64 { self.shift_right(low, Word::number(31), true) } else { Word::ZERO }]
    }
}
