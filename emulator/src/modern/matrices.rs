//! The tensor cores' instructions. Their fragments are laid out as those of PTX's `mma` and `wgmma`.

use gpuc_isa_modern::{Opcode, Operand, URZ, Value};
use gpuc_isa_ptx::Ty;

use super::current::Current;
use super::kernel::Decoder;
use super::operands::unselected;
use crate::FaultKind;
use crate::emit::matrix::{Fragment, GroupProduct, Layout, LeftFactor, Product, Role, Scales};
use crate::engine::{ALL_LANES, Kind};
use crate::fault::Trap;
use crate::program::{Cond, Reg, Space};

const TYPES: [(&str, Ty); 15] = [
    ("F16", Ty::F16),
    ("F32", Ty::F32),
    ("BF16", Ty::Bf16),
    ("TF32", Ty::Tf32),
    ("U8", Ty::U8),
    ("S8", Ty::S8),
    ("U4", Ty::U4),
    ("S4", Ty::S4),
    ("E4M3", Ty::E4m3),
    ("E5M2", Ty::E5m2),
    ("E3M2", Ty::E3m2),
    ("E2M3", Ty::E2m3),
    ("E2M1", Ty::E2m1),
    ("E8", Ty::Ue8m0),
    ("UE4M3", Ty::Ue4m3),
];

/// Takes a modifier such as `16816` or `64x8x16`, and returns its `m`, `n` and `k`.
fn shape(it: &Current) -> Option<[usize; 3]> {
    it.take(|modifier| {
        if modifier.contains('x') {
            return modifier.split('x').map(|extent| extent.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok();
        }
        let (m, rest) = modifier
            .strip_prefix("168")
            .map(|rest| (16, rest))
            .or(modifier.strip_prefix("88").map(|rest| (8, rest)))?;
        Some([m, 8, rest.parse().ok()?])
    })
}

/// Takes the types of the sum and of the two factors.
fn types(it: &Current) -> Option<[Ty; 3]> {
    let next = || it.choice(&TYPES);
    Some(match it.opcode {
        Opcode::HMMA | Opcode::HGMMA => {
            let sum = next()?;
            let factor = next().unwrap_or(Ty::F16);
            [sum, factor, factor]
        }
        Opcode::IMMA | Opcode::IGMMA => [Ty::S32, next()?, next()?],
        Opcode::BMMA | Opcode::BGMMA => [Ty::S32, Ty::B1, Ty::B1],
        Opcode::DMMA => [Ty::F64; 3],
        _ => [next()?, next()?, next()?],
    })
}

impl Decoder<'_> {
    /// Faults unless all the warp's lanes are here together, and turns the guard into a branch.
    fn need_whole_warp(&mut self, it: &Current) {
        let name = it.opcode.name();
        let everyone = self.builder.constant(ALL_LANES);
        self.builder.branch_on_guard();
        self.builder.guard = self.builder.test(Kind::HasDiverged, &[everyone]);
        self.builder.custom(&[], &[], move |warp, _, _| {
            let message = format!("`{name}` needs the whole warp, but only lanes {:#010x} are here", warp.mask);
            Err(Trap::new(FaultKind::DivergentWarp, warp.first_lane(), message))
        });
        self.builder.guard = Cond::ALWAYS;
    }

    /// The words of a fragment, with the operand's signs applied to each element.
    fn fragment_words(&mut self, operand: &Operand, fragment: &Fragment) -> Option<Vec<Reg>> {
        let mut words =
            self.words(&Operand { negate: false, absolute: false, ..unselected(operand) }, fragment.words())?;
        let signs = match fragment.ty {
            _ if !(operand.negate || operand.absolute) => return Some(words),
            Ty::F64 => [0, 1 << 31],
            Ty::Tf32 => [1 << 31; 2],
            Ty::F16 | Ty::Bf16 => [0x8000_8000; 2],
            Ty::E4m3 | Ty::E5m2 => [0x8080_8080; 2],
            _ => return None,
        };
        for (word, signs) in words.iter_mut().zip(signs.into_iter().cycle()) {
            let kept = self.builder.compute_with(Kind::And, *word, if operand.absolute { !signs } else { !0 });
            *word = self.builder.compute_with(Kind::Xor, kept, if operand.negate { signs } else { 0 });
        }
        Some(words)
    }

    pub fn matrix_product(&mut self, it: &Current) -> Option<()> {
        let shape = shape(it)?;
        let [sum, left, right] = types(it)?;
        if it.instruction.has("SP")
            || (it.opcode == Opcode::HMMA && shape == [8, 8, 4])
            || self.nth_condition(it, 0).is_some_and(|it| it != Cond::ALWAYS)
        {
            return None;
        }
        let roles = [(Role::Sum, sum), (Role::A, left), (Role::B, right), (Role::Sum, sum)];
        let fragments = roles.map(|(role, ty)| Fragment::new(role, Layout::Mma, ty, shape));
        fragments.iter().all(Fragment::fits).then_some(())?;
        self.need_whole_warp(it);
        let operands = it.values();
        let mut reads = Vec::new();
        for (position, fragment) in fragments[1..].iter().enumerate() {
            reads.extend(self.fragment_words(operands.get(position)?, fragment)?);
        }
        let scales = match operands[3..] {
            [] => None,
            [left, right, selectors] if it.has("SF") && selectors.value == Value::Uniform(URZ) => {
                reads.extend([self.word(left)?, Reg::ZERO, Reg::ZERO, self.word(right)?, Reg::ZERO, Reg::ZERO]);
                Some(Scales { ty: it.choice(&TYPES)?, count: if it.has("4X") { 4 } else { shape[2] / 32 } })
            }
            _ => return None,
        };
        it.allow(&["AND", "POPC"]);
        let product =
            Product { fragments, differs: it.has("XOR"), stays_finite: it.has("SAT"), rounding: it.rounding(), scales };
        let to = self.results(it, fragments[0].words())?;
        self.builder.multiply_matrices(product, &to, &reads);
        Some(())
    }

    /// Decodes a warpgroup's product. The descriptor of `b` is always the second of two.
    pub fn group_product(&mut self, it: &Current) -> Option<()> {
        it.allow(&["AND", "POPC"]);
        let [_, n, k] = shape(it)?;
        let mut operands = it.values();
        operands.retain(|operand| !matches!(operand.value, Value::Name(_)));
        let (left, descriptors, addend) = match operands[..] {
            [descriptors, addend] => (None, descriptors, addend),
            [left, descriptors, addend] => (Some(left), descriptors, addend),
            _ => return None,
        };
        let has = |option: &str| descriptors.selector.split('.').any(|given| given == option);
        let negates = (has("negA") || left.is_some_and(|left| left.negate)) != has("negB");
        let product = GroupProduct {
            types: types(it)?,
            n,
            k,
            transposed: [has("tnspA"), has("tnspB")],
            negates,
            stays_finite: it.has("SAT"),
        };
        let (Value::Address(address), true) = (descriptors.value, product.is_valid()) else { return None };
        let [first, second] =
            [0, 2].map(|at| [at, at + 1].map(|further| self.uniform(address.uniform.unwrap_or(URZ), further)));
        let left = match left {
            Some(left) => LeftFactor::Registers(self.words(&Operand { negate: false, ..*left }, 4)?),
            None => LeftFactor::Descriptor(first),
        };
        self.need_whole_warp(it);
        let addend = self.words(addend, product.sum_words())?;
        let to = self.results(it, product.sum_words())?;
        self.builder.multiply_in_group(product, &to, left, second, &addend, self.nth_condition(it, 0)?);
        Some(())
    }

    pub fn move_matrices(&mut self, it: &Current) -> Option<()> {
        it.has("16").then_some(())?;
        let transposes = it.choice(&[("M88", false), ("MT88", true)])?;
        let count = it.choice(&[("2", 2), ("4", 4)]).unwrap_or(1);
        self.need_whole_warp(it);
        match (it.opcode, &it.values()[..]) {
            (Opcode::MOVM, [from]) => {
                let from = self.word(from)?;
                let to = self.result(it)?;
                self.builder.transpose_matrix(to, from);
            }
            (Opcode::LDSM, [address]) => {
                let address = self.address(address, Space::Shared)?;
                let to = self.results(it, count)?;
                self.builder.load_matrices(&to, address, transposes);
            }
            (Opcode::STSM, [address, from]) => {
                let address = self.address(address, Space::Shared)?;
                let from = self.words(from, count)?;
                self.builder.store_matrices(&from, address, transposes);
            }
            _ => return None,
        }
        Some(())
    }
}
