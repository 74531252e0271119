//! The conversions that clamp or pack, and those to and from the small formats of the tensor cores.

use gpuc_isa_ptx::{Modifier, Ty};
use gpuc_middle::{FloatCond, IntOp, Type};

use super::PtxInst;
use crate::modern::draft::Arg;
use crate::modern::select::Selector;
use crate::modern::select::float::rounding;
use crate::modern::word::*;

/// The bits of a single that TF32 lacks.
const DROPPED: u32 = 0x1fff;

fn small_name(ty: Ty) -> Option<&'static str> {
    let names =
        [(Ty::E4m3x2, "E4M3"), (Ty::E5m2x2, "E5M2"), (Ty::E2m3x2, "E2M3"), (Ty::E3m2x2, "E3M2"), (Ty::E2m1x2, "E2M1")];
    names.into_iter().find(|&(named, _)| named == ty).map(|(_, name)| name)
}

impl Selector<'_, '_> {
    pub fn expand_conversion(&mut self, ptx: &PtxInst) -> Option<Word> {
        let mut types = ptx.opcode.types();
        let (to, from) = (types.next()?, types.next()?);
        let [a, b, c] = [0, 1, 2].map(|position| ptx.word(position));
        let (finite, relu) = (ptx.flag(Modifier::Satfinite, "SATFINITE"), ptx.flag(Modifier::Relu, "RELU"));
        if ptx.has(Modifier::Rs) || ptx.has(Modifier::ScaledN2Ue8m0) || ptx.has(Modifier::Ftz) {
            return None;
        }
        Some(match (to, from) {
            (_, Ty::S32) if ptx.has(Modifier::Pack) => self.pack_integers(to, [a, b, c])?,
            (Ty::F16 | Ty::Bf16 | Ty::F16x2 | Ty::Bf16x2, Ty::F32) => {
                let ty = if matches!(to, Ty::F16 | Ty::F16x2) { Type::F16 } else { Type::Bf16 };
                let [high, low] = if to.bits() == 32 { [a, b] } else { [Word::ZERO, a] };
                self.pack_halves(ty, [finite, relu], ptx.rounding(), high, low)
            }
            (Ty::Tf32, Ty::F32) if ptx.has(Modifier::Rna) => self.round_away_to_tensor_float(a, !finite.is_empty()),
            (Ty::Tf32, Ty::F32) => {
                self.op(&["F2FP", finite, relu, "TF32.F32.PACK_B", rounding(ptx.rounding(), false)], &[a])
            }
            (_, Ty::F32) => {
                self.op(&["F2FP.SATFINITE", relu, small_name(to)?, "F32.PACK_AB_MERGE_C"], &[a, b, Word::ZERO])
            }
            (_, Ty::F16x2 | Ty::Bf16x2) => self.op(
                &[
                    "F2FP.SATFINITE",
                    relu,
                    small_name(to)?,
                    if from == Ty::F16x2 { "F16" } else { "BF16" },
                    "UNPACK_B_MERGE_C",
                ],
                &[a, Word::ZERO],
            ),
            (Ty::F16x2, _) => self.op(&["F2FP", relu, "F16", small_name(from)?, "UNPACK_B"], &[a]),
            _ => return None,
        })
    }

    fn pack_integers(&mut self, to: Ty, [a, b, c]: [Word; 3]) -> Option<Word> {
        let (name, kept) = match to {
            Ty::U16 => ("U16", ""),
            Ty::S16 => ("S16", ""),
            Ty::U8 => ("U8", ""),
            Ty::S8 => ("S8", ""),
            Ty::U4 => ("U4", "24"),
            Ty::S4 => ("S4", "24"),
            Ty::U2 => ("U2", "28"),
            Ty::S2 => ("S2", "28"),
            _ => return None,
        };
        Some(self.produce(&["I2IP", name, "S32.SAT"], 1, &[Arg::In(a), Arg::In(b), Arg::Part(c, kept)])[0])
    }

    fn round_away_to_tensor_float(&mut self, a: Word, stays_finite: bool) -> Word {
        let is_finite = self.magnitude_is(FloatCond::Lt, a, f32::INFINITY);
        let raised = self.add(a, Word::number(DROPPED.div_ceil(2)));
        let rounded = self.choose(is_finite, raised, a);
        let cut = self.bitwise(IntOp::And, rounded, Word::number(!DROPPED));
        if !stays_finite {
            return cut;
        }
        let is_infinite = self.magnitude_is(FloatCond::Eq, cut, f32::INFINITY);
        let greatest = self.subtract(cut, Word::number(DROPPED + 1));
        self.choose(is_infinite, greatest, cut)
    }
}
