//! Arithmetic on floats of every size.

use gpuc_middle::{FloatMode, FloatOp, IntOp, Op, Rounding, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::emit::flag;
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::family::PREDICATE;
use crate::modern::shape::Name;
use crate::modern::word::*;

/// The modifier for a rounding: of a result, or to a whole number.
pub fn rounding(rounding: Rounding, whole: bool) -> &'static str {
    let names = match rounding {
        Rounding::Nearest => ["", ""],
        Rounding::Zero => ["RZ", "TRUNC"],
        Rounding::Down => ["RM", "FLOOR"],
        Rounding::Up => ["RP", "CEIL"],
    };
    names[usize::from(whole)]
}

/// The modifier for a type, where a single has none.
pub fn float_name(ty: Type) -> &'static str {
    match ty.element() {
        Type::F16 => "F16",
        Type::Bf16 => "BF16",
        Type::F64 => "F64",
        _ => "",
    }
}

pub const MINUS_ZERO: Word = Word { negate: true, ..Word::ZERO };

fn negated(ty: Type, mut words: Words) -> Words {
    words[word_count(ty) - 1] = words[word_count(ty) - 1].float_negated();
    words
}

impl Selector<'_, '_> {
    /// The words of a single or a double, with any `Neg` or `Abs` absorbed as signs. `flushes` says whether the
    /// instruction that uses them flushes denormals.
    pub fn float_operand(&mut self, mut value: Value, flushes: bool) -> Words {
        let ty = self.ty(value);
        let (mut negate, mut absolute) = (false, false);
        for _ in 0..2 {
            match self.source(value) {
                (Op::Float(_, mode), _) if mode.saturate || (mode.ftz && !flushes) => break,
                (Op::Float(FloatOp::Neg, _), &[inner]) => (value, negate) = (inner, negate ^ !absolute),
                (Op::Float(FloatOp::Abs, _), &[inner]) => (value, absolute) = (inner, true),
                _ => break,
            }
        }
        let mut words = self.words(value);
        if absolute {
            words[word_count(ty) - 1] = words[word_count(ty) - 1].float_absolute();
        }
        if negate { negated(ty, words) } else { words }
    }

    pub fn float_arg(&mut self, ty: Type, words: Words) -> Arg<'static> {
        if ty == Type::F64 { Arg::Double(self.uniform_double(words)) } else { Arg::In(words[0]) }
    }

    pub fn select_float(&mut self, op: FloatOp, mode: FloatMode, ty: Type, args: &[Value]) -> Words {
        use FloatOp::*;
        let mode = FloatMode { ftz: mode.ftz && ty == Type::F32, ..mode };
        let saturates_itself = ty == Type::F32 && matches!(op, Add | Sub | Mul | Fma | Clamp);
        let own = FloatMode { saturate: mode.saturate && saturates_itself, ..mode };
        let mut sources: SmallVec<[Words; 3]> = args.iter().map(|&arg| self.float_operand(arg, mode.ftz)).collect();
        let result = match op {
            Add | Sub => self.fuse(op == Sub, own, args).unwrap_or_else(|| {
                sources[1] = if op == Sub { negated(ty, sources[1]) } else { sources[1] };
                self.arithmetic(Add, own, ty, &sources)
            }),
            Mul | Fma => self.arithmetic(op, own, ty, &sources),
            Min | Max if ty == Type::F32 => {
                narrow(self.single_extreme(&["FMNMX", flag("FTZ", mode.ftz)], op == Min, sources[0][0], sources[1][0]))
            }
            Min | Max => {
                let [a, b] = [args[0], args[1]].map(|arg| self.words(arg));
                self.double_extreme(op == Min, a, b)
            }
            Neg | Abs => self.change_sign(op == Neg, mode.ftz, ty, args[0]),
            Round => {
                let source = self.float_arg(ty, sources[0]);
                self.produce(
                    &["FRND", flag("FTZ", mode.ftz), float_name(ty), rounding(mode.rounding, true)],
                    word_count(ty),
                    &[source],
                )
            }
            Clamp if ty == Type::F32 && (mode.ftz || mode.saturate) => {
                narrow(self.pass_single(mode.ftz, mode.saturate, sources[0][0]))
            }
            Clamp => self.words(args[0]),
            Div | Sqrt => unreachable!("preparation has turned these into calls"),
        };
        if mode.saturate && !saturates_itself { self.saturate(ty, result) } else { result }
    }

    /// A sum with a product among its terms, as one operation, where both allow it.
    fn fuse(&mut self, subtracts: bool, mode: FloatMode, args: &[Value]) -> Option<Words> {
        let ty = self.ty(args[0]);
        let side = self.fusable_side(mode, args)?;
        let factors = self.source(args[side]).1;
        let mut sources = [factors[0], factors[1], args[1 - side]].map(|value| self.float_operand(value, mode.ftz));
        if subtracts {
            sources[2 * (1 - side)] = negated(ty, sources[2 * (1 - side)]);
        }
        Some(self.arithmetic(FloatOp::Fma, mode, ty, &sources))
    }

    fn fusable_side(&self, mode: FloatMode, args: &[Value]) -> Option<usize> {
        let wanted = Op::Float(FloatOp::Mul, FloatMode { saturate: false, ..mode });
        (0..2).find(|&side| mode.fuse && self.source(args[side]).0 == wanted && self.can_absorb(args[side]))
    }

    /// `op` is `Add`, `Mul` or `Fma`.
    pub fn arithmetic(&mut self, op: FloatOp, mode: FloatMode, ty: Type, sources: &[Words]) -> Words {
        let top = word_count(ty) - 1;
        let names = match op {
            FloatOp::Add => ["FADD", "DADD"],
            FloatOp::Mul => ["FMUL", "DMUL"],
            _ => ["FFMA", "DFMA"],
        };
        let mut args: SmallVec<[Arg; 3]> = sources.iter().map(|&words| self.float_arg(ty, words)).collect();
        if prefers_swap(sources[0][top], sources[1][top]) {
            args.swap(0, 1);
        }
        self.produce(
            &[names[top], flag("FTZ", mode.ftz), rounding(mode.rounding, false), flag("SAT", mode.saturate)],
            top + 1,
            &args,
        )
    }

    pub fn single_extreme(&mut self, name: Name, least: bool, a: Word, b: Word) -> Word {
        let [a, b] = register_first(a, b);
        self.op(name, &[a, b, Word::TRUE.inverted_if(!least)])
    }

    fn double_extreme(&mut self, least: bool, a: Words, b: Words) -> Words {
        let [a, b] = if prefers_swap(a[1], b[1]) { [b, a] } else { [a, b] };
        let both_nan = self.body.add_reg(PREDICATE);
        let args = [Arg::Test(both_nan), Arg::Double(a), Arg::Double(b), Arg::In(Word::TRUE)];
        let takes_first = self.test(&["DSETP", if least { "MIN" } else { "MAX" }, "AND"], &args);
        let [low, high] = self.choose_wide(takes_first, a, b);
        let quiet = self.bitwise(IntOp::Or, b[1], Word::number(1 << 19));
        [low, self.choose(Word::predicate(both_nan), quiet, high)]
    }

    /// Adds minus zero. That leaves the value as it is, but applies the operand's signs and the instruction's modes.
    pub fn pass_single(&mut self, flushes: bool, saturates: bool, a: Word) -> Word {
        self.op(&["FADD", flag("FTZ", flushes), flag("SAT", saturates)], &register_first(a, MINUS_ZERO))
    }

    fn change_sign(&mut self, negates: bool, flushes: bool, ty: Type, value: Value) -> Words {
        let mut words = self.words(value);
        let top = word_count(ty) - 1;
        if flushes {
            return narrow(self.pass_single(
                true,
                false,
                if negates { words[0].float_negated() } else { words[0].float_absolute() },
            ));
        }
        words[top] = self.with_sign_bits(negates, words[top], 1 << 31);
        words
    }

    fn with_sign_bits(&mut self, negates: bool, word: Word, signs: u32) -> Word {
        let (op, mask) = if negates { (IntOp::Xor, signs) } else { (IntOp::And, !signs) };
        self.bitwise(op, word, Word::number(mask))
    }

    pub fn saturate(&mut self, ty: Type, a: Words) -> Words {
        match ty {
            Type::F32 => narrow(self.pass_single(false, true, a[0])),
            Type::F64 => {
                let positive = self.double_extreme(false, a, numbers(0));
                self.double_extreme(true, positive, numbers(1f64.to_bits()))
            }
            _ => narrow(self.op(&["HADD2.SAT"], &[a[0], MINUS_ZERO])),
        }
    }

    pub fn select_quotient_test(&mut self, args: &[Value]) -> Word {
        let [a, b] = [args[0], args[1]].map(|arg| Arg::In(self.float_operand(arg, false)[0]));
        self.test(&["FCHK"], &[a, b])
    }

    /// Arithmetic on 16-bit floats. That of a single one runs on the arbitrary upper half of its register too.
    pub fn select_half(&mut self, op: FloatOp, mode: FloatMode, ty: Type, args: &[Value]) -> Word {
        use FloatOp::*;
        let mut sources: SmallVec<[Word; 3]> = args.iter().map(|&arg| self.word(arg)).collect();
        let (kind, flush, saturate) =
            (flag("BF16_V2", ty.element() == Type::Bf16), flag("FTZ", mode.ftz), flag("SAT", mode.saturate));
        let mut op = op;
        let mut negated = (op == Sub).then_some(1);
        if let Some(side) = matches!(op, Add | Sub).then(|| self.fusable_side(mode, args)).flatten() {
            let factors = self.source(args[side]).1;
            sources = [self.word(factors[0]), self.word(factors[1]), sources[1 - side]].into();
            (op, negated) = (Fma, negated.map(|_| 2 * (1 - side)));
        }
        if let Some(at) = negated {
            sources[at] = match sources[at].as_number() {
                Some(bits) => Word::number(bits ^ 0x8000_8000),
                None => sources[at].negated(),
            };
        }
        if sources.len() > 1 && prefers_swap(sources[0], sources[1]) {
            sources.swap(0, 1);
        }
        match op {
            Add | Sub => self.op(&["HADD2", kind, flush, saturate], &sources),
            Mul => self.op(&["HMUL2", kind, flush, saturate], &sources),
            Fma => self.op(&["HFMA2", kind, flush, saturate], &sources),
            Min | Max => self.single_extreme(&["HMNMX2", kind, flush], op == Min, sources[0], sources[1]),
            Neg | Abs | Clamp => {
                let word =
                    if op == Clamp { sources[0] } else { self.with_sign_bits(op == Neg, sources[0], 0x8000_8000) };
                if mode.ftz || mode.saturate {
                    self.op(&["HADD2", kind, flush, saturate], &[word, MINUS_ZERO])
                } else {
                    word
                }
            }
            Round => {
                let source = self.register(sources[0]);
                let whole = self.op(&["FRND", float_name(ty), rounding(mode.rounding, true)], &[source]);
                if mode.saturate { self.saturate(ty, narrow(whole))[0] } else { whole }
            }
            Div | Sqrt => unreachable!("half precision has neither"),
        }
    }
}
