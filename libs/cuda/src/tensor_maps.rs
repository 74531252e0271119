//! Tensor maps, which describe an array to the tensor copies of sm_90 and later.

use gpuc_emulator::{PixelRun, TensorElement, TensorMap};

use crate::driver::Driver;
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require, supported};

/// A `CUtensorMapDataType`, and whether it is one of the kinds of TF32.
fn element(kind: u32) -> Outcome<(TensorElement, bool)> {
    use TensorElement::*;
    const FIRST_TF32: u32 = 11;
    const PACKED: std::ops::Range<u32> = 13..16;
    supported(!PACKED.contains(&kind))?;
    let elements = [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, FlushedF32, F32, FlushedF32];
    Ok((*elements.get(kind as usize).ok_or(Status::InvalidValue)?, kind >= FIRST_TF32))
}

/// Reads a value for each of `count` axes. The other axes get `rest`.
///
/// # Safety
/// `values` has `count` elements.
unsafe fn axes<T: Copy, const N: usize>(values: In<T>, count: usize, rest: T) -> Outcome<[T; N]> {
    // SAFETY: the caller's promise.
    let values = unsafe { values.list(count) }?;
    Ok(std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(rest)))
}

fn check(map: &TensorMap) -> Outcome {
    let row_bytes = u64::from(map.box_extents[0]) * u64::from(map.element.bytes());
    require(map.extents.iter().all(|extent| (1..=1 << 32).contains(extent)))?;
    require(map.strides.iter().all(|&stride| stride.is_multiple_of(16) && stride < 1 << 40))?;
    require(map.box_extents.iter().all(|extent| (1..=256).contains(extent)))?;
    require(map.steps.iter().all(|step| (1..=8).contains(step)))?;
    require(map.address.is_multiple_of(16) && row_bytes.is_multiple_of(16))?;
    require(map.swizzle == 0 || row_bytes <= 16 << map.swizzle)?;
    require(map.element.is_float() || !map.fills_with_nan)
}

/// The arguments that both kinds of map have.
struct Array {
    kind: u32,
    rank: u32,
    address: u64,
    extents: In<u64>,
    strides: In<u64>,
    steps: In<u32>,
    /// The interleaving, the swizzle, the promotion in the L2 cache, and what fills the elements outside the array.
    options: [u32; 4],
}

impl Array {
    /// A map of the array, whose box is one element.
    ///
    /// # Safety
    /// The lists have a value for each axis, except that the first axis has no stride.
    unsafe fn map(&self, driver: &Driver) -> Outcome<TensorMap> {
        let [interleave, swizzle, promotion, fill] = self.options;
        require((1..=5).contains(&self.rank) && interleave <= 2 && swizzle <= 6 && promotion <= 3 && fill <= 1)?;
        supported(driver.arch().number >= 90 && interleave == 0 && swizzle <= 3)?;
        let rank = self.rank as usize;
        let (element, rounds_to_tf32) = element(self.kind)?;
        // SAFETY: the caller's promise.
        let (extents, strides, steps) =
            unsafe { (axes(self.extents, rank, 1)?, axes(self.strides, rank - 1, 0)?, axes(self.steps, rank, 1)?) };
        let address = self.address;
        Ok(TensorMap {
            address,
            rank,
            element,
            rounds_to_tf32,
            extents,
            strides,
            box_extents: [1; 5],
            steps,
            swizzle,
            fills_with_nan: fill == 1,
            im2col: None,
        })
    }
}

fn check_run(map: &TensorMap, run: PixelRun) -> Outcome {
    let bound = 1i32 << (16 / (map.rank - 2) - 1);
    require(run.lower.iter().chain(&run.upper).all(|corner| (-bound..bound).contains(corner)))?;
    let is_empty = |axis: usize| map.extents[axis + 1] as i64 + i64::from(run.upper[axis] - run.lower[axis]) <= 0;
    require((1..=1024).contains(&run.pixels) && !(0..map.rank - 2).any(is_empty))
}

calls! {
    fn cuTensorMapEncodeTiled(
        driver, map: Out<[u32; 32]>, kind: u32, rank: u32, address: u64, extents: In<u64>, strides: In<u64>,
        box_extents: In<u32>, steps: In<u32>, interleave: u32, swizzle: u32, promotion: u32, fill: u32,
    ) {
        let options = [interleave, swizzle, promotion, fill];
        let mut described = Array { kind, rank, address, extents, strides, steps, options }.map(driver)?;
        described.box_extents = axes(box_extents, described.rank, 1)?;
        check(&described)?;
        map.set(described.to_words())
    }

    fn cuTensorMapEncodeIm2col(
        driver, map: Out<[u32; 32]>, kind: u32, rank: u32, address: u64, extents: In<u64>, strides: In<u64>,
        lower: In<i32>, upper: In<i32>, channels: u32, pixels: u32, steps: In<u32>, interleave: u32, swizzle: u32,
        promotion: u32, fill: u32,
    ) {
        require(rank >= 3)?;
        let options = [interleave, swizzle, promotion, fill];
        let mut described = Array { kind, rank, address, extents, strides, steps, options }.map(driver)?;
        let image_axes = described.rank - 2;
        let run = PixelRun { lower: axes(lower, image_axes, 0)?, upper: axes(upper, image_axes, 0)?, pixels };
        described.box_extents[0] = channels;
        described.im2col = Some(run);
        check(&described)?;
        check_run(&described, run)?;
        map.set(described.to_words())
    }

    fn cuTensorMapReplaceAddress(_, map: Out<[u32; 32]>, address: u64) {
        require(address.is_multiple_of(16))?;
        let mut words = map.get()?;
        TensorMap::replace_address(&mut words, address);
        map.set(words)
    }
}
