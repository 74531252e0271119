//! Comparisons and choices.

use gpuc_middle::{FloatCond, IntCond, IntOp, Op, Type, Value};

use super::Selector;
use super::emit::flag;
use super::integer::sign;
use super::logic::CHOICE;
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::family::PREDICATE;
use crate::modern::word::*;

fn float_test(cond: FloatCond) -> &'static str {
    ["LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU"][cond as usize - 1]
}

fn int_test(cond: IntCond) -> &'static str {
    match cond {
        IntCond::Eq => "EQ",
        IntCond::Ne => "NE",
        IntCond::SLt | IntCond::ULt => "LT",
        IntCond::SLe | IntCond::ULe => "LE",
        IntCond::SGt | IntCond::UGt => "GT",
        IntCond::SGe | IntCond::UGe => "GE",
    }
}

/// How a comparison's result is combined, and with what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Combination(pub IntOp, pub Word);

pub const UNCOMBINED: Combination = Combination(IntOp::And, Word::TRUE);

impl Combination {
    fn name(self) -> &'static str {
        match self.0 {
            IntOp::And => "AND",
            IntOp::Or => "OR",
            _ => "XOR",
        }
    }
}

impl Selector<'_, '_> {
    pub fn select_comparison(&mut self, value: Value, combination: Combination) -> Word {
        let (op, args) = self.source(value);
        let ty = self.ty(args[0]);
        match op {
            Op::FloatCompare { cond, ftz } => {
                let sides = [args[0], args[1]].map(|arg| self.float_operand(arg, ftz));
                self.compare_floats_combined(cond, ftz, ty, sides, combination)
            }
            Op::Compare(cond) => {
                let [mut a, mut b] = [args[0], args[1]].map(|arg| self.words(arg));
                let tests_bits = matches!(cond, IntCond::Eq | IntCond::Ne)
                    && ty == Type::I32
                    && b[0] == Word::ZERO
                    && combination == UNCOMBINED;
                if let (Op::Int(IntOp::And), &[x, y]) = self.source(args[0])
                    && tests_bits
                    && self.can_absorb(args[0])
                {
                    let [x, y] = [x, y].map(|it| self.word(it));
                    return self.have_common_bit(x, y).inverted_if(cond == IntCond::Eq);
                }
                if ty == Type::I16 {
                    [a, b] = [a, b].map(|words| narrow(self.extend_low(words[0], 16, cond.is_signed())));
                }
                self.compare_combined(cond, &a[..word_count(ty)], &b[..word_count(ty)], combination)
            }
            _ => unreachable!("only comparisons come here"),
        }
    }

    pub fn compare(&mut self, cond: IntCond, a: Word, b: Word) -> Word {
        self.compare_combined(cond, &[a], &[b], UNCOMBINED)
    }

    pub fn compare_wide(&mut self, cond: IntCond, a: Words, b: Words) -> Word {
        self.compare_combined(cond, &a, &b, UNCOMBINED)
    }

    fn compare_combined(&mut self, cond: IntCond, a: &[Word], b: &[Word], combination: Combination) -> Word {
        let top = a.len() - 1;
        let swaps = prefers_swap(a[0], b[0]) || (prefers_swap(a[top], b[top]) && !prefers_swap(b[0], a[0]));
        let (cond, a, b) = if swaps { (cond.swapped(), b, a) } else { (cond, a, b) };
        if top == 1 && a[1] == Word::ZERO && b[1] == Word::ZERO {
            return self.compare_combined(cond.unsigned(), &a[..1], &b[..1], combination);
        }
        // Nothing is borrowed from a low word of zero, so the high words alone decide these.
        let is_decided = b[0] == Word::ZERO && matches!(cond.signed(), IntCond::SLt | IntCond::SGe);
        let lower = (top == 1 && !is_decided).then(|| self.compare(cond.unsigned(), a[0], b[0]));
        let signed = cond.is_signed() || matches!(cond, IntCond::Eq | IntCond::Ne);
        let args = [Word::TRUE, a[top], b[top], combination.1, lower.unwrap_or(Word::TRUE)].map(Arg::In);
        let name = ["ISETP", int_test(cond), sign(signed), combination.name(), flag("EX", lower.is_some())];
        self.test(&name, &args[..4 + usize::from(lower.is_some())])
    }

    pub fn compare_floats(&mut self, cond: FloatCond, ty: Type, a: Words, b: Words) -> Word {
        self.compare_floats_combined(cond, false, ty, [a, b], UNCOMBINED)
    }

    pub fn compare_floats_combined(
        &mut self,
        cond: FloatCond,
        ftz: bool,
        ty: Type,
        [a, b]: [Words; 2],
        combination: Combination,
    ) -> Word {
        let top = word_count(ty) - 1;
        let (cond, sides) = if prefers_swap(a[top], b[top]) { (cond.swapped(), [b, a]) } else { (cond, [a, b]) };
        let [a, b] = sides.map(|words| self.float_arg(ty, words));
        let name = [
            if top == 1 { "DSETP" } else { "FSETP" },
            float_test(cond),
            flag("FTZ", ftz && top == 0),
            combination.name(),
        ];
        self.test(&name, &[Arg::In(Word::TRUE), a, b, Arg::In(combination.1)])
    }

    pub fn compare_halves(&mut self, cond: FloatCond, ftz: bool, args: &[Value]) -> Words {
        let [a, b] = [args[0], args[1]].map(|arg| self.word(arg));
        let results = self.test_halves(cond, ftz, self.ty(args[0]).element() == Type::Bf16, a, b);
        self.give(&results.map(narrow))
    }

    /// Returns the result for the low halves, and then that for the high ones.
    pub fn test_halves(&mut self, cond: FloatCond, ftz: bool, is_brain: bool, a: Word, b: Word) -> [Word; 2] {
        let results = [(); 2].map(|()| self.body.add_reg(PREDICATE));
        let name = ["HSETP2", flag("BF16_V2", is_brain), float_test(cond), flag("FTZ", ftz), "AND"];
        self.emit(&name, &[Arg::Test(results[0]), Arg::Test(results[1]), Arg::In(a), Arg::In(b), Arg::In(Word::TRUE)]);
        results.map(Word::predicate)
    }

    pub fn select_choice(&mut self, ty: Type, args: &[Value]) -> Words {
        let [condition, yes, no] = [args[0], args[1], args[2]].map(|arg| self.words(arg));
        if ty == Type::Pred {
            return narrow(self.predicate_table([condition[0], yes[0], no[0]], CHOICE));
        }
        // Any value will do for one that is not defined.
        match [args[1], args[2]].map(|arg| self.function[arg].op == Op::Undef) {
            [true, _] => no,
            [_, true] => yes,
            _ => self.choose_wide(condition[0], yes, no),
        }
    }

    pub fn choose(&mut self, condition: Word, yes: Word, no: Word) -> Word {
        match () {
            _ if yes == no => yes,
            _ if prefers_swap(yes, no) => self.op(&["SEL"], &[no, yes, condition.inverted()]),
            _ => self.op(&["SEL"], &[yes, no, condition]),
        }
    }

    pub fn choose_wide(&mut self, condition: Word, yes: Words, no: Words) -> Words {
        [0, 1].map(|lane| self.choose(condition, yes[lane], no[lane]))
    }
}
