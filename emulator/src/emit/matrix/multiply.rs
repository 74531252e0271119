//! A warp's matrix product. Terms are summed in double precision and rounded once, which is within what the PTX manual
//! allows, though a GPU's last bit may differ.

use gpuc_isa_ptx::Ty;

use super::fragment::{Fragment, Layout, Role, format_of, value_of};
use super::sparse::Sparsity;
use crate::engine::Row;
use crate::numeric::bits::Int;
use crate::numeric::float::{Format, Operation, Rounding};
use crate::program::{Builder, Reg};

/// `d = a * b + c`
#[derive(Clone, Copy)]
pub struct Product {
    /// The fragments `d`, `a`, `b` and `c`. A sparse `a` has only the columns that are stored.
    pub fragments: [Fragment; 4],
    /// The factors are bits, and a term is their exclusive or.
    pub differs: bool,
    /// The result saturates.
    pub stays_finite: bool,
    /// This is for doubles, which are rounded after each term.
    pub rounding: Rounding,
    pub sparsity: Option<Sparsity>,
    pub scales: Option<Scales>,
}

/// Scales for each row of `a` and each column of `b`, which are both cut into `count` blocks. The last operands
/// are, for each factor, the register of its scales, the first byte to use there, and which lanes of four have them.
#[derive(Clone, Copy)]
pub struct Scales {
    pub ty: Ty,
    pub count: usize,
}

impl Scales {
    fn of(&self, operands: &[Row], lane: usize, block: usize) -> f64 {
        let byte = (operands[1][0] as usize + block) % 4;
        value_of(self.ty, u64::from(operands[0][lane] >> (8 * byte) & 0xff))
    }

    fn apply(&self, operands: &[Row], left: &mut [f64], right: &mut [f64], [n, k]: [usize; 2]) {
        let length = k / self.count;
        for (at, value) in left.iter_mut().enumerate() {
            let lane = at / k % 8 * 4 + operands[2][0] as usize % 2 * 2 + at / k / 8;
            *value *= self.of(operands, lane, at % k / length);
        }
        for (at, value) in right.iter_mut().enumerate() {
            *value *= self.of(&operands[3..], at % n * 4 + operands[5][0] as usize % 4, at / n / length);
        }
    }
}

impl Product {
    /// The fragments `d`, `a`, `b` and `c` of a product, if the types fit its shape.
    pub fn fragments_for(
        layouts: [Layout; 4],
        types: [Ty; 4],
        [m, n, k]: [usize; 3],
        is_sparse: bool,
    ) -> Option<[Fragment; 4]> {
        let roles = [Role::Sum, Role::A, Role::B, Role::Sum];
        let stored = [m, n, if is_sparse { k / 2 } else { k }];
        let mut fragments = [0, 1, 2, 3].map(|at| Fragment::new(roles[at], layouts[at], types[at], stored));
        fragments[2].rows = k;
        (fragments.iter().all(Fragment::fits) && (!is_sparse || Sparsity::fits(&fragments[1]))).then_some(fragments)
    }

    /// Adds the product of two matrices to `sums`, and spreads the result over the lanes.
    pub(super) fn finish(&self, left: &[f64], right: &[f64], mut sums: Vec<f64>, outputs: &mut [Row]) {
        let [d, _, b, _] = self.fragments;
        let [m, n, k] = [d.rows, d.columns, b.rows];
        for (row, sums) in sums.chunks_mut(n).enumerate() {
            for (&x, factors) in left[row * k..][..k].iter().zip(right[row / m * k * n..].chunks(n)) {
                let terms = sums.iter_mut().zip(factors);
                if self.differs {
                    terms.for_each(|(sum, &y)| *sum += f64::from(x != y));
                } else if d.ty == Ty::F64 {
                    terms.for_each(|(sum, &y)| *sum = self.fused(x, y, *sum));
                } else {
                    terms.for_each(|(sum, &y)| *sum += x * y);
                }
            }
        }
        for (lane, index) in d.elements() {
            let (row, column) = d.position(lane, index);
            d.set_bits(outputs, lane, index, self.encode(sums[row * n + column]));
        }
    }

    fn fused(&self, x: f64, y: f64, sum: f64) -> f64 {
        match self.rounding {
            Rounding::Nearest => x.mul_add(y, sum),
            rounding => f64::from_bits(Format::F64.compute(Operation::Fma, [x, y, sum].map(f64::to_bits), rounding)),
        }
    }

    fn encode(&self, sum: f64) -> u64 {
        match format_of(self.fragments[0].ty) {
            None if self.stays_finite => Int::S32.saturate(sum as i128) as u64,
            None => sum as i64 as u64,
            Some(_) if self.stays_finite && sum.is_nan() => 0,
            Some(format) if self.stays_finite => {
                let greatest = format.decode(format.greatest());
                format.encode(sum.clamp(-greatest, greatest), Rounding::Nearest)
            }
            Some(format) => format.encode(sum, Rounding::Nearest),
        }
    }
}

impl Builder {
    /// Emits a product. `reads` has the words of `a`, `b` and `c`, and then any metadata and operands for scales.
    pub fn multiply_matrices(&mut self, product: Product, to: &[Reg], reads: &[Reg]) {
        self.in_whole_warp(to, reads, move |_, inputs, outputs| {
            let [_, a, b, c] = product.fragments;
            let mut left = a.gather(inputs);
            let mut right = b.gather(&inputs[a.words()..]);
            let rest = &inputs[a.words() + b.words()..];
            let mut further = &rest[c.words()..];
            if let Some(sparsity) = product.sparsity {
                left = sparsity.expand(&a, &left, &further[0]);
                further = &further[1..];
            }
            if let Some(scales) = product.scales {
                scales.apply(further, &mut left, &mut right, [b.columns, b.rows]);
            }
            product.finish(&left, &right, c.gather(rest), outputs);
            Ok(())
        });
    }
}
