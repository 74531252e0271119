//! The tensor cores' instructions. Their fragments are laid out as those of PTX's `mma` and `wgmma`.

use gpuc_isa_modern::{Opcode, Operand, URZ, Value};
use gpuc_isa_ptx::Ty;

use super::current::Current;
use super::kernel::Decoder;
use super::operands::unselected;
use crate::FaultKind;
use crate::emit::matrix::{Fragment, GroupProduct, Layout, LeftFactor, Product, Scales, Sparsity};
use crate::engine::{ALL_LANES, Kind};
use crate::fault::Trap;
use crate::numeric::bits::Int;
use crate::numeric::float::Rounding;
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
        if self.nth_condition(it, 0).is_some_and(|it| it != Cond::ALWAYS) {
            return None;
        }
        if it.opcode == Opcode::HMMA && shape == [8, 8, 4] {
            return self.product_step(it);
        }
        let [sum, left, right] = types(it)?;
        let is_sparse = it.has("SP");
        let fragments = Product::fragments_for([Layout::Mma; 4], [sum, left, right, sum], shape, is_sparse)?;
        self.need_whole_warp(it);
        let operands = it.values();
        let mut reads = Vec::new();
        for (position, fragment) in fragments[1..].iter().enumerate() {
            reads.extend(self.fragment_words(operands.get(position)?, fragment)?);
        }
        let is_scaled = it.has("SF");
        let mut sparsity = None;
        if is_sparse {
            reads.push(self.word(operands.get(3)?)?);
            sparsity = Some(Sparsity { selector: operands.get(if is_scaled { 6 } else { 4 })?.value.bits()? as usize });
        }
        let mut scales = None;
        if let (true, [left, right, selectors, ..]) = (is_scaled, &operands[3..]) {
            // A's scales follow any metadata. The selectors are, for each factor, a byte and then the lanes.
            let selectors = self.word(selectors)?;
            let mut field = |first, width| self.builder.field(selectors, first, Int { width, signed: false });
            let [left_byte, left_lanes, right_byte, right_lanes] = [field(0, 2), field(2, 1), field(3, 2), field(5, 2)];
            reads.extend([self.raw(left, is_sparse.into())?, left_byte, left_lanes]);
            reads.extend([self.word(right)?, right_byte, right_lanes]);
            let count = if it.has("4X") { 4 } else { fragments[1].columns / 32 };
            scales = Some(Scales { ty: it.choice(&TYPES)?, count });
        }
        it.allow(&["AND", "POPC"]);
        let (differs, stays_finite) = (it.has("XOR"), it.has("SAT"));
        let product = Product { fragments, differs, stays_finite, rounding: it.rounding(), sparsity, scales };
        let to = self.results(it, fragments[0].words())?;
        self.builder.multiply_matrices(product, &to, &reads);
        Some(())
    }

    /// Decodes a step of `HMMA.884`, which computes two registers of what `mma.m8n8k4` gives. It reads only the two
    /// registers of the addend that those depend on.
    fn product_step(&mut self, it: &Current) -> Option<()> {
        let [sum, addend] = [it.choice(&TYPES)?, it.choice(&TYPES)?];
        let step = it.position_in(&["step0", "step1", "step2", "step3"])?;
        let [a, b, c] = it.sources()?;
        let layouts = [a, a, b, a].map(|operand| Layout::Quads { by_rows: operand.selector == "ROW" });
        let fragments = Product::fragments_for(layouts, [sum, Ty::F16, Ty::F16, addend], [8, 8, 4], false)?;
        self.need_whole_warp(it);
        let mut addends = vec![Reg::ZERO; fragments[3].words()];
        let first = if sum == addend { 2 * step } else { step / 2 * 2 };
        addends.get_mut(first..first + 2)?.copy_from_slice(&self.words(c, 2)?);
        let reads = [self.fragment_words(a, &fragments[1])?, self.fragment_words(b, &fragments[2])?, addends].concat();
        let sums: Vec<Reg> = (0..fragments[0].words()).map(|_| self.builder.scratch()).collect();
        let rounding = Rounding::Nearest;
        let product =
            Product { fragments, differs: false, stays_finite: false, rounding, sparsity: None, scales: None };
        self.builder.multiply_matrices(product, &sums, &reads);
        self.set_result(it, sums.get(2 * step..2 * step + 2)?)
    }

    /// Decodes a warpgroup's product. The descriptor of `b` is always the second of two.
    pub fn group_product(&mut self, it: &Current) -> Option<()> {
        it.allow(&["AND", "POPC"]);
        let [_, n, k] = shape(it)?;
        let mut operands = it.values();
        operands.retain(|operand| !matches!(operand.value, Value::Name(_)));
        let mut sparsity = None;
        if it.has("SP") {
            let selector = operands.pop_if(|last| last.value.bits().is_some()).and_then(|last| last.value.bits());
            sparsity = Some((Sparsity { selector: selector.unwrap_or(0) as usize }, self.word(operands.pop()?)?));
        }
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
            sparsity,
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
