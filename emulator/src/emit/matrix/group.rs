//! The matrix product of a warpgroup, which is four warps. Each warp computes its own 16 rows at once. The warps then
//! meet, so that none can release the factors in shared memory while another has yet to read them.

use gpuc_isa_ptx::Ty;

use super::fragment::{Fragment, Layout, Role, value_of};
use super::multiply::Product;
use super::sparse::Sparsity;
use crate::engine::{Kind, WARPGROUP_BARRIER, Warp};
use crate::fault::Flow;
use crate::numeric::bits::low_bits;
use crate::numeric::float::Rounding;
use crate::program::{Builder, Cond, Exit, Pair, Preset, Reg, Space, wide};

#[derive(Clone, Copy)]
pub struct GroupProduct {
    /// The types of the sum and of the two factors.
    pub types: [Ty; 3],
    pub n: usize,
    pub k: usize,
    /// For each factor in shared memory, whether its elements are next to each other along `m` or `n`, and not along `k`.
    pub transposed: [bool; 2],
    pub negates: bool,
    pub stays_finite: bool,
    /// With the register that has the metadata.
    pub sparsity: Option<(Sparsity, Reg)>,
}

pub enum LeftFactor {
    Descriptor(Pair),
    Registers(Vec<Reg>),
}

/// Where a factor lies in shared memory. It is made of cores of 8 rows of 16 bytes.
struct Descriptor {
    start: u64,
    leading: u64,
    stride: u64,
    /// The row of the swizzling pattern at which the factor starts.
    base: u64,
    /// Rows have `16 << swizzle` bytes.
    swizzle: u32,
}

impl Descriptor {
    fn new(bits: u64) -> Descriptor {
        let [start, leading, stride] = [0, 16, 32].map(|position| (bits >> position & 0x3fff) << 4);
        Descriptor { start, leading, stride, base: bits >> 49 & 7, swizzle: [0, 3, 2, 1][(bits >> 62) as usize] }
    }

    /// The address of the 16 bytes that are `part` along a row. The rows of a transposed factor are counted along `k`.
    fn address(&self, transposed: bool, row: u64, part: u64) -> u64 {
        let parts = 1 << self.swizzle;
        let [across_rows, across_parts] =
            if transposed && self.swizzle == 0 { [self.leading, self.stride] } else { [self.stride, self.leading] };
        let address =
            self.start + row / 8 * across_rows + row % 8 * 16 * parts + part / parts * across_parts + part % parts * 16;
        address ^ ((address >> 7).wrapping_sub(self.base) & low_bits(self.swizzle)) << 4
    }
}

impl GroupProduct {
    /// The extent along `k` of each factor, as it is stored.
    fn depths(&self) -> [usize; 2] {
        [if self.sparsity.is_some() { self.k / 2 } else { self.k }, self.k]
    }

    fn fragments(&self) -> [Fragment; 4] {
        let [sum, left, right] = self.types;
        let [stored, k] = self.depths();
        let fragment = |role, ty, k| Fragment::new(role, Layout::Mma, ty, [16, self.n, k]);
        [
            fragment(Role::Sum, sum, k),
            fragment(Role::A, left, stored),
            fragment(Role::B, right, k),
            fragment(Role::Sum, sum, k),
        ]
    }

    pub fn is_valid(&self) -> bool {
        let is_transposable = self.types[1].bits() == 16 || self.transposed == [false; 2];
        let fills_rows = self.types[1..].iter().all(|ty| self.depths()[0] * ty.bits() as usize == 256)
            && (self.sparsity.is_none() || Sparsity::fits(&self.fragments()[1]));
        (8..=256).contains(&self.n) && self.n.is_multiple_of(8) && fills_rows && is_transposable
    }

    pub fn sum_words(&self) -> usize {
        self.fragments()[0].words()
    }

    /// Reads the rows of `a`, or the columns of `b`, from `first` on. `put` gets each element with its place among
    /// those and along `k`.
    fn read(
        &self,
        warp: &mut Warp<'_>,
        factor: usize,
        descriptor: u64,
        first: usize,
        mut put: impl FnMut(usize, usize, f64),
    ) -> Flow {
        let descriptor = Descriptor::new(descriptor);
        let ty = self.types[1 + factor];
        let transposed = self.transposed[factor];
        let count = [16, self.n][factor];
        let in_part = 128 / ty.bits() as usize;
        let depth = self.depths()[factor];
        let (rows, along) =
            if transposed { (0..depth, first..first + count) } else { (first..first + count, 0..depth) };
        for row in rows {
            for start in along.clone().step_by(in_part) {
                let mut part = [0; 16];
                warp.read(
                    Space::Shared,
                    row % 32,
                    descriptor.address(transposed, row as u64, (start / in_part) as u64),
                    &mut part,
                )?;
                let part = u128::from_le_bytes(part);
                for index in 0..in_part {
                    let value = value_of(ty, (part >> (index as u32 * ty.bits())) as u64 & low_bits(ty.bits()));
                    if transposed {
                        put(start + index - first, row, value)
                    } else {
                        put(row - first, start + index, value)
                    }
                }
            }
        }
        Ok(())
    }
}

impl Builder {
    /// Emits a product, to which `addend` is added where `accumulates` holds. The guard must have been turned into a branch.
    pub fn multiply_in_group(
        &mut self,
        product: GroupProduct,
        to: &[Reg],
        left: LeftFactor,
        right: Pair,
        addend: &[Reg],
        accumulates: Cond,
    ) {
        let is_described = matches!(left, LeftFactor::Descriptor(_));
        let left = match left {
            LeftFactor::Descriptor(descriptor) => descriptor.to_vec(),
            LeftFactor::Registers(words) => words,
        };
        let mut addend = addend.to_vec();
        if accumulates != Cond::ALWAYS {
            for word in &mut addend {
                let chosen = self.scratch();
                self.select(chosen, accumulates, *word, Reg::ZERO);
                *word = chosen;
            }
        }
        let fragments @ [_, a, _, c] = product.fragments();
        let GroupProduct { n, k, stays_finite, .. } = product;
        let whole = Product {
            fragments,
            differs: false,
            stays_finite,
            rounding: Rounding::Nearest,
            sparsity: None,
            scales: None,
        };
        let metadata = product.sparsity.map_or(Reg::ZERO, |(_, metadata)| metadata);
        self.in_whole_warp(to, &[&right[..], &addend, &left, &[metadata]].concat(), move |warp, inputs, outputs| {
            let own = &inputs[2 + c.words()..];
            let mut left = if is_described { vec![0.0; 16 * a.columns] } else { a.gather(own) };
            if is_described {
                product.read(warp, 0, wide(own, 0, 0), warp.index % 4 * 16, |row, along, value| {
                    left[row * a.columns + along] = value
                })?;
            }
            if let (Some((sparsity, _)), [.., metadata]) = (product.sparsity, inputs) {
                left = sparsity.expand(&a, &left, metadata);
            }
            for value in left.iter_mut().filter(|_| product.negates) {
                *value = -*value;
            }
            let mut right = vec![0.0; k * n];
            product.read(warp, 1, wide(inputs, 0, 0), 0, |column, along, value| right[along * n + column] = value)?;
            whole.finish(&left, &right, c.gather(&inputs[2..]), outputs);
            Ok(())
        });
        let warp = self.preset(Preset::Warp);
        let group = self.compute_with(Kind::ShiftRightUnsigned, warp, 2);
        let id = self.compute_with(Kind::Add, group, WARPGROUP_BARRIER);
        let threads = self.constant(128);
        self.exit(Exit::Barrier { id, threads, vote: Cond::NEVER, wait: true });
    }
}
