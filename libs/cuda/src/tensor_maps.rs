//! Tensor maps, which describe an array to the tensor copies of sm_90 and later.

use gpuc_emulator::{TensorElement, TensorMap};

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

calls! {
    fn cuTensorMapEncodeTiled(
        driver, map: Out<[u32; 32]>, kind: u32, rank: u32, address: u64, extents: In<u64>, strides: In<u64>,
        box_extents: In<u32>, steps: In<u32>, interleave: u32, swizzle: u32, promotion: u32, fill: u32,
    ) {
        require((1..=5).contains(&rank) && interleave <= 2 && swizzle <= 6 && promotion <= 3 && fill <= 1)?;
        supported(driver.arch().number >= 90 && interleave == 0 && swizzle <= 3)?;
        let rank = rank as usize;
        let (element, rounds_to_tf32) = element(kind)?;
        let described = TensorMap {
            address,
            rank,
            element,
            rounds_to_tf32,
            extents: axes(extents, rank, 1)?,
            strides: axes(strides, rank - 1, 0)?,
            box_extents: axes(box_extents, rank, 1)?,
            steps: axes(steps, rank, 1)?,
            swizzle,
            fills_with_nan: fill == 1,
        };
        check(&described)?;
        map.set(described.to_words())
    }

    fn cuTensorMapReplaceAddress(_, map: Out<[u32; 32]>, address: u64) {
        require(address.is_multiple_of(16))?;
        let mut words = map.get()?;
        TensorMap::replace_address(&mut words, address);
        map.set(words)
    }
}
