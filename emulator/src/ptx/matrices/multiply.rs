//! `mma`, `wmma.mma` and `wgmma`.

use gpuc_isa_ptx::Ty;

use crate::emit::matrix::{GroupProduct, Layout, LeftFactor, Product, Role, Scales, Sparsity};
use crate::program::Reg;
use crate::ptx::instruction::Current;
use crate::ptx::kernel::Decoder;
use crate::ptx::operands::as_pair;
use crate::ptx::{Decoded, wrong};

impl<'a> Decoder<'a> {
    pub(super) fn multiply(&mut self, it: &Current<'a>, shape: [usize; 3]) -> Decoded {
        let types = match it.opcode.types[..] {
            [d, c] => [d, Ty::F16, Ty::F16, c],
            [d, a, b, c, ..] => [d, a, b, c],
            _ => return self.refuse(it),
        };
        let by_rows: Vec<bool> = it
            .opcode
            .modifiers
            .iter()
            .filter(|&&word| word == "row" || word == "col")
            .map(|&word| word == "row")
            .collect();
        let layout = |role: Role| match it.name() {
            "wmma" => Layout::Wmma,
            _ if shape == [8, 8, 4] && types[1] == Ty::F16 => {
                Layout::Quads { by_rows: by_rows.get(role as usize) == Some(&true) }
            }
            _ => Layout::Mma,
        };
        let layouts = [Role::Sum, Role::A, Role::B, Role::Sum].map(layout);
        let Some(fragments) = Product::fragments_for(layouts, types, shape, super::is_sparse(it)) else {
            return self.refuse(it);
        };
        let mut words = Vec::new();
        for (position, fragment) in fragments.iter().enumerate() {
            words.push(self.fragment_words(it, position, fragment.ty, position == 0, Some(fragment.words()))?);
        }
        let sparsity = self.sparsity(it, 4)?;
        words.extend(sparsity.map(|(_, metadata)| vec![metadata]));
        let count = it.opcode.choice(&["scale_vec::1X", "scale_vec::2X", "scale_vec::4X"]);
        let count = 1 << count.unwrap_or(it.has("kind::mxf4").into());
        let scales = it.has("block_scale").then_some(Scales { ty: it.last_type(), count });
        for position in (if sparsity.is_some() { 6 } else { 4 }..it.count()).step_by(2) {
            let selectors = self.elements(it.operand(position + 1), Some(Ty::B16), false)?;
            let [byte, lanes] = &selectors[..] else {
                return wrong(it.operand(position + 1).span, "two selectors are needed here");
            };
            words.push(vec![self.word(it, position)?, byte[0], lanes[0]]);
        }
        let rounding = it.mode().rounding;
        let sparsity = sparsity.map(|(sparsity, _)| sparsity);
        let product = Product {
            fragments,
            differs: it.has("xor"),
            stays_finite: it.has("satfinite"),
            rounding,
            sparsity,
            scales,
        };
        self.builder.multiply_matrices(product, &words[0], &words[1..].concat());
        Ok(())
    }

    /// The selector and the metadata of a sparse product, whose operands start at `position`.
    fn sparsity(&mut self, it: &Current<'a>, position: usize) -> Decoded<Option<(Sparsity, Reg)>> {
        if !super::is_sparse(it) {
            return Ok(None);
        }
        Ok(Some((Sparsity { selector: it.immediate(position + 1)? as usize }, self.word(it, position)?)))
    }

    /// Decodes `wgmma`. A product is complete at once, so its fences and waits have nothing to do.
    pub fn group_multiply(&mut self, it: &Current<'a>) -> Decoded {
        if !it.has("mma_async") {
            return Ok(());
        }
        let (Some([_, n, k]), &[sum, a, b]) = (super::shape(it), &it.opcode.types[..]) else {
            return self.refuse(it);
        };
        self.builder.branch_on_guard();
        let left = match self.vector_length(it.operand(1))? {
            1 => LeftFactor::Descriptor(as_pair(&self.words(it.operand(1), Ty::B64)?, Reg::ZERO)),
            _ => LeftFactor::Registers(self.fragment_words(it, 1, a, false, Some(4))?),
        };
        let sparsity = self.sparsity(it, 3)?;
        let switch = if sparsity.is_some() { 5 } else { 3 };
        let options = (switch + 1..it.count()).map(|position| it.immediate(position)).collect::<Decoded<Vec<u64>>>()?;
        let (signs, transposed) = options.split_at(options.len().min(2));
        let transposed = match *transposed {
            [left, right] => [left != 0, right != 0],
            [right] => [false, right != 0],
            _ => [false; 2],
        };
        let negates = signs.iter().filter(|&&sign| (sign as i32) < 0).count() == 1;
        let product =
            GroupProduct { types: [sum, a, b], n, k, transposed, negates, stays_finite: it.has("satfinite"), sparsity };
        if !product.is_valid() {
            return wrong(it.syntax.span, format!("`{}` has no such shape or layout for its types", it.opcode.text));
        }
        let sums = self.fragment_words(it, 0, sum, true, Some(product.sum_words()))?;
        let right = self.source(it, 2)?;
        let accumulates = self.condition(it.operand(switch))?;
        self.builder.multiply_in_group(product, &sums, left, right, &sums, accumulates);
        Ok(())
    }
}
