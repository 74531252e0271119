//! Integers of 64 bits, as pairs of words, and chains of carries.

use gpuc_middle::{IntCond, IntOp, IntUnary, Op, Value};

use super::Selector;
use super::integer::sign;
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::family::PREDICATE;
use crate::modern::word::*;

impl Selector<'_, '_> {
    pub fn select_wide(&mut self, op: IntOp, args: &[Value]) -> Words {
        use IntOp::*;
        if op == Add
            && let Some(sum) = self.add_scaled(args[0], args[1]).or_else(|| self.add_scaled(args[1], args[0]))
        {
            return sum;
        }
        let [a, b] = [args[0], args[1]].map(|arg| self.words(arg));
        match op {
            Add => self.add_wide(a, b),
            Sub => self.subtract_wide(a, b),
            Mul => match self.as_product(self.current) {
                Some((signed, a, b)) => self.multiply_wide(signed, a, b, numbers(0)),
                None => self.multiply_low(a, b, numbers(0)),
            },
            UMulHi | SMulHi => self.multiply_upper(a, b, op == SMulHi),
            Shl => self.shift_left_wide(a, b[0]),
            UShr | SShr => self.shift_right_wide(a, b[0], op == SShr),
            UMin | SMin | UMax | SMax => {
                let less = self.compare_wide(if matches!(op, SMin | SMax) { IntCond::SLt } else { IntCond::ULt }, a, b);
                self.choose_wide(less.inverted_if(matches!(op, UMax | SMax)), a, b)
            }
            _ => unreachable!("divisions are calls, and logic is selected elsewhere"),
        }
    }

    /// The word that a value is the extension of.
    fn as_extended(&mut self, value: Value, signed: bool) -> Option<Word> {
        let fits = match self.source(value) {
            (Op::Extend { signed: sign }, _) if sign == signed => true,
            (Op::Const(bits), _) if signed => i32::try_from(bits as i64).is_ok(),
            _ => !signed && self.words(value)[1] == Word::ZERO,
        };
        fits.then(|| self.word(value))
    }

    /// A value as the whole product of two words.
    fn as_product(&mut self, value: Value) -> Option<(bool, Word, Word)> {
        match self.source(value) {
            (Op::MulWide { signed }, &[a, b]) => Some((signed, self.word(a), self.word(b))),
            (Op::Int(IntOp::Mul), &[a, b]) => [true, false]
                .into_iter()
                .find_map(|signed| Some((signed, self.as_extended(a, signed)?, self.as_extended(b, signed)?))),
            (Op::Extend { signed: true }, _) => Some((true, self.word(value), Word::number(1))),
            (Op::Int(IntOp::Shl), &[a, amount]) => {
                let scale = Word::number(1 << self.function.as_constant(amount).filter(|&amount| amount < 31)?);
                [true, false].into_iter().find_map(|signed| Some((signed, self.as_extended(a, signed)?, scale)))
            }
            _ => None,
        }
    }

    /// Adds a product or a shifted value to a base, as in the address of an array element.
    fn add_scaled(&mut self, base: Value, term: Value) -> Option<Words> {
        self.function.as_constant(base).is_none().then_some(())?;
        if let Some((signed, a, b)) = self.as_product(term) {
            let base = self.words(base);
            return Some(self.multiply_wide(signed, a, b, base));
        }
        match self.source(term) {
            (Op::Int(IntOp::Mul), &[a, b]) if self.can_absorb(term) => {
                let [a, b, base] = [a, b, base].map(|value| self.words(value));
                Some(self.multiply_low(a, b, base))
            }
            (Op::Int(IntOp::Shl), &[shifted, amount]) if self.is_here(term) => {
                let amount =
                    Arg::Literal(self.function.as_constant(amount).filter(|amount| (1..32).contains(amount))? as u32);
                let [[low, high], base] = [shifted, base].map(|value| self.words(value));
                let carry = self.body.add_reg(PREDICATE);
                let first = self.produce(&["LEA"], 1, &[Arg::Test(carry), Arg::In(low), Arg::In(base[0]), amount])[0];
                let high = if high.is_register() { high } else { self.register(high) };
                let [low, base, high, carry] = [low, base[1], high, Word::predicate(carry)].map(Arg::In);
                Some([first, self.produce(&["LEA.HI.X"], 1, &[low, base, high, amount, carry])[0]])
            }
            _ => None,
        }
    }

    /// Returns a sum and its carry. With a carry in, a term may be inverted, and without one it may be negated.
    fn add_with_carry(&mut self, a: Word, b: Word, carry_in: Option<Word>) -> (Word, Word) {
        let carry = self.body.add_reg(PREDICATE);
        let [a, b] = register_first(a, b);
        let [unused, a, b, zero, first, second] =
            [Word::TRUE, a, b, Word::ZERO, carry_in.unwrap_or(Word::FALSE), Word::FALSE].map(Arg::In);
        let args = [Arg::Test(carry), unused, a, b, zero, first, second];
        let sum = if carry_in.is_some() {
            self.produce(&["IADD3.X"], 1, &args)
        } else {
            self.produce(&["IADD3"], 1, &args[..5])
        };
        (sum[0], Word::predicate(carry))
    }

    pub fn add_wide(&mut self, a: Words, b: Words) -> Words {
        if a[0] == Word::ZERO || b[0] == Word::ZERO {
            return [0, 1].map(|lane| self.add(a[lane], b[lane]));
        }
        let (low, carry) = self.add_with_carry(a[0], b[0], None);
        [low, self.add_with_carry(a[1], b[1], Some(carry)).0]
    }

    pub fn subtract_wide(&mut self, a: Words, b: Words) -> Words {
        if b[0] == Word::ZERO {
            return [a[0], self.subtract(a[1], b[1])];
        }
        let (low, carry) = self.add_with_carry(a[0], b[0].negated(), None);
        [low, self.add_with_carry(a[1], b[1].inverted(), Some(carry)).0]
    }

    pub fn multiply_wide(&mut self, signed: bool, a: Word, b: Word, addend: Words) -> Words {
        let [a, b] = register_first(a, b);
        self.produce(&["IMAD.WIDE", sign(signed)], 2, &[Arg::In(a), Arg::In(b), Arg::Pair(addend)])
    }

    pub fn multiply_low(&mut self, a: Words, b: Words, addend: Words) -> Words {
        let [low, mut high] = self.multiply_wide(false, a[0], b[0], addend);
        for (x, y) in [(a[0], b[1]), (a[1], b[0])] {
            if x != Word::ZERO && y != Word::ZERO {
                high = self.multiply_add(x, y, high);
            }
        }
        [low, high]
    }

    /// The upper half of a product of 128 bits. No partial sum here can overflow.
    fn multiply_upper(&mut self, a: Words, b: Words, signed: bool) -> Words {
        let lowest = self.multiply_high(false, a[0], b[0]);
        let first = self.multiply_wide(false, a[1], b[0], narrow(lowest));
        let second = self.multiply_wide(false, a[0], b[1], narrow(first[0]));
        let upper = self.multiply_wide(false, a[1], b[1], narrow(first[1]));
        let mut product = self.add_wide(upper, narrow(second[1]));
        for (x, y) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let negative = self.shift_right(x[1], Word::number(31), true);
            let excess = y.map(|word| self.bitwise(IntOp::And, word, negative));
            product = self.subtract_wide(product, excess);
        }
        product
    }

    pub fn shift_left_wide(&mut self, [low, high]: Words, amount: Word) -> Words {
        let high = match amount.as_number() {
            Some(amount @ 0..=32) => self.funnel([low, high], amount),
            Some(amount) => self.shift_left(low, Word::number(amount - 32)),
            None => self.op(&["SHF.L.U64.HI"], &[low, amount, high]),
        };
        [self.shift_left(low, amount), high]
    }

    pub fn shift_right_wide(&mut self, [low, high]: Words, amount: Word, signed: bool) -> Words {
        let low = match amount.as_number() {
            Some(amount @ 0..=32) => self.funnel([low, high], 32 - amount),
            Some(amount) => self.shift_right(high, Word::number(amount - 32), signed),
            None => self.op(&["SHF.R", if signed { "S64" } else { "U64" }], &[low, amount, high]),
        };
        [low, self.shift_right(high, amount, signed)]
    }

    pub fn select_wide_unary(&mut self, op: IntUnary, value: Value) -> Words {
        let a = self.words(value);
        match op {
            IntUnary::Neg => self.subtract_wide(numbers(0), a),
            IntUnary::Not => unreachable!("logic is selected elsewhere"),
            IntUnary::Abs => {
                let negated = self.subtract_wide(numbers(0), a);
                let negative = self.compare(IntCond::SLt, a[1], Word::ZERO);
                self.choose_wide(negative, negated, a)
            }
            IntUnary::PopCount => {
                let [low, high] = a.map(|word| self.op(&["POPC"], &[word]));
                narrow(self.add(low, high))
            }
            IntUnary::LeadingZeros => {
                let is_short = self.compare(IntCond::Eq, a[1], Word::ZERO);
                let top = self.choose(is_short, a[0], a[1]);
                let top = self.op(&["FLO.U32"], &[top]);
                let last = self.choose(is_short, Word::number(63), Word::number(31));
                narrow(self.subtract(last, top))
            }
            IntUnary::Reverse => [a[1], a[0]].map(|word| self.op(&["BREV"], &[word])),
        }
    }

    /// The chip's carry is the opposite of a borrow.
    pub fn select_carrying(&mut self, subtracts: bool, args: &[Value]) -> Words {
        let [a, b] = [args[0], args[1]].map(|arg| self.words(arg));
        let mut carry = self.word(args[2]).inverted_if(subtracts);
        let mut sum = numbers(0);
        for lane in 0..word_count(self.ty(args[0])) {
            (sum[lane], carry) = match (subtracts, carry) {
                (false, Word::FALSE) => self.add_with_carry(a[lane], b[lane], None),
                (true, Word::TRUE) if b[lane] != Word::ZERO => self.add_with_carry(a[lane], b[lane].negated(), None),
                _ => self.add_with_carry(a[lane], b[lane].inverted_if(subtracts), Some(carry)),
            };
        }
        self.give(&[sum, narrow(carry.inverted_if(subtracts))])
    }
}
