//! The tensor cores' products, and the moves of their fragments.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::Space;
use smallvec::SmallVec;

use super::PtxInst;
use super::warp::AMONG_LANES;
use crate::modern::draft::Arg;
use crate::modern::family::{Order, Reg, Role};
use crate::modern::select::Selector;
use crate::modern::select::address::Reach;
use crate::modern::select::emit::Regs;
use crate::modern::select::emit::{flag, words_of};
use crate::modern::select::float::rounding;
use crate::modern::word::*;

/// Each shape's name, and the one that products of doubles have from sm_90 on.
const SHAPES: [(Modifier, [&str; 2]); 11] = [
    (Modifier::M8n8k4, ["884", "8x8x4"]),
    (Modifier::M8n8k16, ["8816", ""]),
    (Modifier::M8n8k32, ["8832", ""]),
    (Modifier::M8n8k128, ["88128", ""]),
    (Modifier::M16n8k4, ["1684", "16x8x4"]),
    (Modifier::M16n8k8, ["1688", "16x8x8"]),
    (Modifier::M16n8k16, ["16816", "16x8x16"]),
    (Modifier::M16n8k32, ["16832", ""]),
    (Modifier::M16n8k64, ["16864", ""]),
    (Modifier::M16n8k128, ["168128", ""]),
    (Modifier::M16n8k256, ["168256", ""]),
];

fn type_name(ty: Ty) -> Option<&'static str> {
    use Ty::*;
    let names = [
        (F16, "F16"),
        (F32, "F32"),
        (Bf16, "BF16"),
        (Tf32, "TF32"),
        (U8, "U8"),
        (S8, "S8"),
        (U4, "U4"),
        (S4, "S4"),
        (E4m3, "E4M3"),
        (E5m2, "E5M2"),
        (E3m2, "E3M2"),
        (E2m3, "E2M3"),
        (E2m1, "E2M1"),
    ];
    names.into_iter().find(|&(named, _)| named == ty).map(|(_, name)| name)
}

impl Selector<'_, '_> {
    fn deliver_registers(&mut self, ptx: &PtxInst, regs: &[Reg], count: usize) -> Option<Words> {
        let values: SmallVec<[Words; 4]> = regs.chunks(count).map(words_of).collect();
        self.deliver(&ptx.opaque.operands[0], ptx, &values)
    }

    /// Issues one product. `types` are those of the sum and the factors, and `sparsity` has the metadata and its selector.
    pub fn multiply_fragments(
        &mut self,
        ptx: &PtxInst,
        shape: Modifier,
        [sum, left, right]: [Ty; 3],
        [a, b, c]: [&[Word]; 3],
        sparsity: &[Arg<'static>],
    ) -> Option<Regs> {
        let (_, [shape, long_shape]) = SHAPES.into_iter().find(|row| row.0 == shape)?;
        let sparse = flag("SP", !sparsity.is_empty());
        let (name, has_layouts) = match left {
            Ty::F16 => (["HMMA", sparse, shape, type_name(sum)?, "", ""], false),
            Ty::Bf16 | Ty::Tf32 => (["HMMA", sparse, shape, "F32", type_name(left)?, ""], false),
            Ty::F64 => (
                ["DMMA", if self.arch >= 90 { long_shape } else { shape }, rounding(ptx.rounding(), false), "", "", ""],
                false,
            ),
            Ty::B1 => (["BMMA", shape, if ptx.has(Modifier::Xor) { "XOR" } else { "AND" }, "POPC", "", ""], true),
            _ if sum == Ty::S32 => (
                ["IMMA", sparse, shape, type_name(left)?, type_name(right)?, ptx.flag(Modifier::Satfinite, "SAT")],
                true,
            ),
            _ => (["QMMA", sparse, shape, type_name(sum)?, type_name(left)?, type_name(right)?], self.arch < 120),
        };
        let results = self.generals(c.len());
        let (a, b, c) = (self.registers(a), self.registers(b), self.group(c));
        let factors = [Arg::Fragment(&a, flag("ROW", has_layouts)), Arg::Fragment(&b, flag("COL", has_layouts))];
        let args = [&[Arg::Out(&results), factors[0], factors[1], Arg::Group(&c)], sparsity].concat();
        self.gather_lanes(Word::ONES);
        self.effect(&name, &args, AMONG_LANES).role = Role::Load;
        Some(results)
    }

    pub fn expand_product(&mut self, ptx: &PtxInst) -> Option<Words> {
        let [sum, left, right, addend] = ptx.opcode.types().collect::<SmallVec<[Ty; 4]>>()[..] else { return None };
        let shape = SHAPES.into_iter().map(|row| row.0).find(|&shape| ptx.has(shape)).filter(|_| sum == addend)?;
        let (operands, count) = (&ptx.opaque.operands, 1 + usize::from(sum == Ty::F64));
        let [a, b, c] = [1, 2, 3].map(|position| self.vector_words(&operands[position], ptx, count));
        let mut sparsity = Vec::new();
        if ptx.has(Modifier::Sp) || ptx.has(Modifier::SpOrderedMetadata) {
            let metadata = self.opaque_source(&operands[4], ptx.args)?[0];
            sparsity.extend([Arg::In(self.register(metadata)), Arg::Literal(ptx.last_word().as_number()?)]);
        }
        let results = self.multiply_fragments(ptx, shape, [sum, left, right], [&a?, &b?, &c?], &sparsity)?;
        self.deliver_registers(ptx, &results, count)
    }

    pub fn expand_matrix_move(&mut self, ptx: &PtxInst) -> Option<Words> {
        (ptx.has(Modifier::M8n8) && ptx.has(Ty::B16)).then_some(())?;
        let operands = &ptx.opaque.operands;
        let layout = if ptx.has(Modifier::Trans) { "16.MT88" } else { "16.M88" };
        let (count, matrices) =
            ptx.opcode.choose(&[(Modifier::X2, (2, "2")), (Modifier::X4, (4, "4"))]).unwrap_or((1, ""));
        let reach = Reach { is_rich: self.arch >= 90, ..Reach::USUAL };
        self.gather_lanes(Word::ONES);
        if ptx.opcode.mnemonic == Mnemonic::Stmatrix {
            let location = self.locate_operand(ptx, &operands[0], Space::Shared, reach)?;
            let words = self.vector_words(&operands[1], ptx, 1)?;
            let regs = self.registers(&words);
            self.effect(
                &["STSM", layout, matrices],
                &[Arg::At(&location.address), Arg::Group(&regs)],
                Order::Write(location.extent),
            );
            return Some(self.give(&[]));
        }
        let results = self.generals(count);
        if ptx.opcode.mnemonic == Mnemonic::Movmatrix {
            self.effect(&["MOVM", layout], &[Arg::Out(&results), Arg::In(ptx.word(0))], AMONG_LANES);
        } else {
            let location = self.locate_operand(ptx, &operands[1], Space::Shared, reach)?;
            self.effect(
                &["LDSM", layout, matrices],
                &[Arg::Out(&results), Arg::At(&location.address)],
                Order::Read(location.extent),
            );
        }
        self.deliver_registers(ptx, &results, 1)
    }
}
