//! Comparisons whose result is a number, and logic whose result is also tested.

use gpuc_isa_ptx::{Modifier, Ty};
use gpuc_middle::{FloatCond, IntCond, IntOp, Type};

use super::{PtxInst, as_predicate};
use crate::modern::select::Selector;
use crate::modern::select::compare::UNCOMBINED;
use crate::modern::word::{Word, Words, narrow};

impl PtxInst<'_> {
    fn joining(&self) -> Option<IntOp> {
        self.opcode.choose(&[(Modifier::And, IntOp::And), (Modifier::Or, IntOp::Or), (Modifier::Xor, IntOp::Xor)])
    }
}

impl Selector<'_, '_> {
    /// The results for the low and the high half, of which only a pair has the second.
    fn set_test(&mut self, ptx: &PtxInst, ty: Ty) -> Option<[Word; 2]> {
        use FloatCond as F;
        use Modifier::*;
        let ([a, b], ftz) = ([ptx.sources[0], ptx.sources[1]], ptx.has(Ftz));
        let ordered = [(Eq, F::Eq), (Ne, F::Ne), (Lt, F::Lt), (Le, F::Le), (Gt, F::Gt), (Ge, F::Ge), (Num, F::Num)];
        let others =
            [(Equ, F::Equ), (Neu, F::Neu), (Ltu, F::Ltu), (Leu, F::Leu), (Gtu, F::Gtu), (Geu, F::Geu), (Nan, F::Nan)];
        let float = ptx.opcode.choose(&ordered).or(ptx.opcode.choose(&others));
        let holds = match ty {
            Ty::F16 | Ty::F16x2 | Ty::Bf16 | Ty::Bf16x2 => {
                return Some(self.test_halves(float?, ftz, matches!(ty, Ty::Bf16 | Ty::Bf16x2), a[0], b[0]));
            }
            Ty::F32 => self.compare_floats_combined(float?, ftz, Type::F32, [a, b], UNCOMBINED),
            Ty::F64 => self.compare_floats(float?, Type::F64, a, b),
            _ => {
                use IntCond as I;
                let conds = [(Eq, I::Eq), (Ne, I::Ne), (Lt, I::SLt), (Le, I::SLe), (Gt, I::SGt), (Ge, I::SGe)];
                let unsigned = [(Lo, I::ULt), (Ls, I::ULe), (Hi, I::UGt), (Hs, I::UGe)];
                let cond = ptx.opcode.choose(&conds).or(ptx.opcode.choose(&unsigned))?;
                let cond = if ty.is_signed() { cond } else { cond.unsigned() };
                match ty.bits() {
                    64 => self.compare_wide(cond, a, b),
                    32 => self.compare(cond, a[0], b[0]),
                    _ => {
                        let [a, b] = [a, b].map(|words| self.extend_low(words[0], 16, ty.is_signed()));
                        self.compare(cond, a, b)
                    }
                }
            }
        };
        Some([holds; 2])
    }

    pub fn expand_set(&mut self, ptx: &PtxInst) -> Option<Word> {
        let (to, from) = (ptx.opcode.types().next()?, ptx.opcode.last_type()?);
        let is_pair = matches!(from, Ty::F16x2 | Ty::Bf16x2);
        let truth = match to {
            Ty::F16 | Ty::F16x2 => 0x3c00,
            Ty::Bf16 | Ty::Bf16x2 => 0x3f80,
            Ty::F32 => 1f32.to_bits(),
            _ if is_pair => 0xffff,
            _ => u32::MAX,
        };
        let mut result = Word::ZERO;
        for (half, mut holds) in self.set_test(ptx, from)?.into_iter().enumerate().take(1 + usize::from(is_pair)) {
            if let Some(op) = ptx.joining() {
                holds = self.combine(op, holds, as_predicate(ptx.word(2)));
            }
            let part = self.choose(holds, Word::number(truth << (16 * half)), Word::ZERO);
            result = self.bitwise(IntOp::Or, result, part);
        }
        Some(result)
    }

    pub fn expand_tested_logic(&mut self, ptx: &PtxInst) -> Option<Words> {
        let word = self.table([0, 1, 2].map(|position| ptx.word(position)), ptx.word(3).as_number()? as u8);
        let is_set = self.compare(IntCond::Ne, word, Word::ZERO);
        let holds = self.combine(ptx.joining()?, is_set, as_predicate(ptx.word(4)));
        self.deliver(&ptx.opaque.operands[0], ptx, &[word, holds].map(narrow))
    }
}
