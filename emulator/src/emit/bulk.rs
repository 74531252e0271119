//! Asynchronous copies: of a few bytes for each thread, of a run of bytes, and of a box of a tensor.
//!
//! Each happens at once, so only the checker notices a missing wait.

use super::atomic::{Reduction, Update};
use super::mbarrier::Change;
use crate::engine::{Row, Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Trap};
use crate::memory::{CLUSTER_WINDOW, WINDOW_BYTES};
use crate::numeric::float::{Format, Rounding};
use crate::numeric::narrow::{Element, Narrowing};
use crate::program::{Address, Builder, Mark, Reg, Space};
use crate::tensor_map::{TensorElement, TensorMap, Words, swizzled};

/// Bulk copies move parts of this size, and are aligned to it.
const PART: usize = 16;

/// How a copy into shared memory tells that it has finished.
#[derive(Clone, Copy)]
pub struct Completion {
    pub barrier: Address,
    /// For a multicast, a bit for each block of the cluster that gets the data and the signal.
    pub blocks: Option<Reg>,
}

/// The box of a tensor that a copy moves, and its place in shared memory.
pub struct TensorBox {
    pub map: Address,
    pub corner: Vec<Reg>,
    pub shared: Address,
    /// For an im2col copy, the offsets along the image's axes, packed into 16 bits.
    pub offsets: Option<Reg>,
}

impl TensorBox {
    /// The operands of a [`Transfer`].
    fn reads(&self) -> Vec<Reg> {
        [&self.map.base[..], &self.shared.base, &[self.offsets.unwrap_or(Reg::ZERO)], &self.corner].concat()
    }
}

/// The bits of each packed offset of an im2col copy with this many coordinates.
pub fn offset_bits(rank: usize) -> u32 {
    16 / (rank.max(3) as u32 - 2)
}

/// The places that an address stands for in a multicast to `blocks`, or else that address alone.
fn receivers(warp: &Warp<'_>, space: Space, address: u64, blocks: Option<u32>) -> Vec<(Space, u64)> {
    let in_block = |rank: usize| {
        let low = (u32::from(warp.tags.first) + rank as u32) * WINDOW_BYTES + address as u32 % WINDOW_BYTES;
        (Space::Generic, u64::from(CLUSTER_WINDOW) << 32 | u64::from(low))
    };
    blocks.map_or_else(|| vec![(space, address)], |blocks| lanes_of(blocks & 0xffff).map(in_block).collect())
}

/// Writes one part of a copy, or combines it with what is there.
fn deposit(
    warp: &mut Warp<'_>,
    lane: usize,
    (space, address): (Space, u64),
    part: &[u8],
    reduction: Option<Reduction>,
) -> Flow {
    let Some(reduction) = reduction else { return warp.store(space, lane, address, part) };
    let size = reduction.bytes as usize;
    for (element, offset) in part.chunks(size).zip((0..).step_by(size)) {
        let value = element.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        warp.update(space, lane, address.wrapping_add(offset), reduction.bytes, &|old| reduction.apply(old, value, 0))?;
    }
    Ok(())
}

pub fn read_tensor_map(warp: &mut Warp<'_>, space: Space, lane: usize, address: u64) -> Flow<Words> {
    let mut words = [0; 32];
    for (quad, offset) in words.chunks_mut(4).zip((0..).step_by(PART)) {
        let mut bytes = [[0; 4]; 4];
        warp.read(space, lane, address.wrapping_add(offset), bytes.as_flattened_mut())?;
        quad.copy_from_slice(&bytes.map(u32::from_le_bytes));
    }
    Ok(words)
}

/// A tensor copy as one lane has asked for it.
struct Transfer {
    map: TensorMap,
    corner: [i32; 5],
    offsets: [u32; 5],
    lane: usize,
}

impl Transfer {
    fn read(warp: &mut Warp<'_>, lane: usize, tensor: &TensorBox, inputs: &[Row]) -> Flow<Transfer> {
        let map = tensor.map;
        let shared = tensor.shared.of_lane(inputs, 2, lane);
        let words = read_tensor_map(warp, map.space, lane, map.of_lane(inputs, 0, lane))?;
        let map = TensorMap::from_words(&words).map_err(|feature| {
            Trap::new(FaultKind::Unsupported, lane, format!("the emulator cannot copy by a tensor map with {feature}"))
        })?;
        if map.im2col.is_some() != tensor.offsets.is_some() {
            return Err(Trap::new(FaultKind::Trap, lane, "only one of the copy and its tensor map is for im2col"));
        }
        let rank = tensor.corner.len();
        if map.rank != rank {
            let message = format!("the copy has {rank} coordinates, but its tensor map has {} axes", map.rank);
            return Err(Trap::new(FaultKind::Trap, lane, message));
        }
        let corner = [0, 1, 2, 3, 4].map(|axis| if axis < rank { inputs[5 + axis][lane] as i32 } else { 0 });
        let mut offsets = [0; 5];
        for (offset, position) in offsets.iter_mut().take(rank - 1).skip(1).zip(0..) {
            *offset = inputs[4][lane] >> (position * offset_bits(rank)) & ((1 << offset_bits(rank)) - 1);
        }
        if !shared.is_multiple_of(128) {
            let message = format!(
                "a tensor copy needs shared memory aligned to 128 bytes, not at offset {}",
                shared as u32 % WINDOW_BYTES
            );
            return Err(Trap::new(FaultKind::Misaligned, lane, message));
        }
        if map.box_bytes() > warp.shared().len {
            let message =
                format!("the tensor map's box has {} bytes, which is more than all shared memory", map.box_bytes());
            return Err(Trap::new(FaultKind::OutOfBounds, lane, message));
        }
        Ok(Transfer { map, corner, offsets, lane })
    }

    /// Visits the box in pieces, each with its offset in shared memory before swizzling, its size, and its global
    /// address if it is within the array. A piece is a whole part where that is aligned, and otherwise an element.
    fn for_pieces(&self, mut visit: impl FnMut(u64, usize, Option<u64>) -> Flow) -> Flow {
        let size = i64::from(self.map.element.bytes());
        let start = i64::from(self.corner[0]) * size;
        let end = self.map.extents[0] as i64 * size;
        for (row, address) in self.map.rows(self.corner, self.offsets) {
            let mut offset = 0;
            while offset < i64::from(self.map.box_extents[0]) * size {
                let at = start + offset;
                let is_whole = (at | offset) % PART as i64 == 0 && (at < 0 || at >= end || at + PART as i64 <= end);
                let bytes = if is_whole { PART as i64 } else { size };
                let address = address.filter(|_| (0..end).contains(&at)).map(|row| row.wrapping_add(at as u64));
                visit(row + offset as u64, bytes as usize, address)?;
                offset += bytes;
            }
        }
        Ok(())
    }

    fn load(&self, warp: &mut Warp<'_>, receivers: &[(Space, u64)]) -> Flow {
        let size = self.map.element.bytes() as usize;
        let to_tf32 = Narrowing {
            to: Element::Float(Format::TF32),
            from: Element::Float(Format::F32),
            rounding: Rounding::Nearest,
            rectifies: false,
            stays_finite: false,
        };
        self.for_pieces(|offset, bytes, address| {
            let mut part = [0; PART];
            let part = &mut part[..bytes];
            match address {
                Some(address) => warp.read(Space::Global, self.lane, address, part)?,
                None if self.map.fills_with_nan => {
                    part.fill(0xff);
                    part.chunks_mut(size).for_each(|element| element[size - 1] = 0x7f);
                }
                None => {}
            }
            for word in part.as_chunks_mut().0.iter_mut().filter(|_| self.map.rounds_to_tf32) {
                *word = (to_tf32.one(u32::from_le_bytes(*word).into()) as u32).to_le_bytes();
            }
            receivers.iter().try_for_each(|&(space, start)| {
                warp.store(space, self.lane, swizzled(start.wrapping_add(offset), self.map.swizzle), part)
            })
        })
    }

    fn store(&self, warp: &mut Warp<'_>, (space, start): (Space, u64), update: Option<Update>) -> Flow {
        let element = self.map.element;
        let flush = element == TensorElement::FlushedF32;
        let reduction =
            update.map(|update| Reduction { update, number: element.number(), bytes: element.bytes(), flush });
        self.for_pieces(|offset, bytes, address| {
            let Some(address) = address else { return Ok(()) };
            let mut part = [0; PART];
            warp.read(space, self.lane, swizzled(start.wrapping_add(offset), self.map.swizzle), &mut part[..bytes])?;
            deposit(warp, self.lane, (Space::Global, address), &part[..bytes], reduction)
        })
    }
}

impl Builder {
    /// Emits a thread's own copy of `bytes`. Only the first `wanted` are read, and the rest become zeros.
    pub fn copy_async(&mut self, to: Address, from: Address, bytes: usize, wanted: Reg) {
        self.custom(&[], &[to.base[0], to.base[1], from.base[0], from.base[1], wanted], move |warp, inputs, _| {
            for lane in lanes_of(warp.mask) {
                let mut data = [0; PART];
                let wanted = bytes.min(inputs[4][lane] as usize);
                let source = from.of_lane(inputs, 2, lane);
                for (part, at) in data[..wanted].chunks_mut(if wanted == bytes { bytes } else { 1 }).zip(0..) {
                    warp.read(from.space, lane, source.wrapping_add(at), part)?;
                }
                warp.store(to.space, lane, to.of_lane(inputs, 0, lane), &data[..bytes])?;
            }
            Ok(())
        });
        self.mark_last(Mark::AsyncCopy);
    }

    /// Emits a copy of a run of bytes. With no source, it writes zeros.
    pub fn copy_bulk(
        &mut self,
        to: Address,
        from: Option<Address>,
        bytes: Reg,
        reduction: Option<Reduction>,
        completion: Option<Completion>,
    ) {
        let blocks = completion.and_then(|completion| completion.blocks);
        let reads = [&to.base[..], &from.unwrap_or(to).base, &[bytes], blocks.as_slice()].concat();
        let unit = if from.is_some() { PART } else { 8 };
        self.custom(&[], &reads, move |warp, inputs, _| {
            for lane in lanes_of(warp.mask) {
                let bytes = u64::from(inputs[4][lane]);
                if !bytes.is_multiple_of(unit as u64) {
                    let message = format!("a bulk copy of {bytes} bytes, which is not a multiple of {unit}");
                    return Err(Trap::new(FaultKind::Misaligned, lane, message));
                }
                if bytes > warp.shared().len {
                    let message = format!("a bulk copy of {bytes} bytes, which is more than all shared memory");
                    return Err(Trap::new(FaultKind::OutOfBounds, lane, message));
                }
                let receivers =
                    receivers(warp, to.space, to.of_lane(inputs, 0, lane), inputs.get(5).map(|row| row[lane]));
                for offset in (0..bytes).step_by(unit) {
                    let part = &mut [0; PART][..unit];
                    if let Some(from) = from {
                        warp.read(from.space, lane, from.of_lane(inputs, 2, lane).wrapping_add(offset), part)?;
                    }
                    for &(space, start) in &receivers {
                        deposit(warp, lane, (space, start.wrapping_add(offset)), part, reduction)?;
                    }
                }
            }
            Ok(())
        });
        self.mark_last(if completion.is_some() { Mark::BulkLoad } else { Mark::BulkStore });
        if let Some(completion) = completion {
            self.complete_copy(completion, bytes);
        }
    }

    pub fn load_tensor(&mut self, tensor: TensorBox, completion: Completion) {
        let bytes = self.scratch();
        let mut reads = tensor.reads();
        let end = reads.len();
        reads.extend(completion.blocks);
        let shared = tensor.shared;
        self.custom(&[bytes], &reads, move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let start = shared.of_lane(inputs, 2, lane);
                let transfer = Transfer::read(warp, lane, &tensor, inputs)?;
                transfer.load(warp, &receivers(warp, shared.space, start, inputs.get(end).map(|row| row[lane])))?;
                outputs[0][lane] = transfer.map.box_bytes() as u32;
            }
            Ok(())
        });
        self.mark_last(Mark::BulkLoad);
        self.complete_copy(completion, bytes);
    }

    /// Emits a copy of a box to global memory, or a reduction into it.
    pub fn store_tensor(&mut self, tensor: TensorBox, update: Option<Update>) {
        self.custom(&[], &tensor.reads(), move |warp, inputs, _| {
            for lane in lanes_of(warp.mask) {
                let start = (tensor.shared.space, tensor.shared.of_lane(inputs, 2, lane));
                Transfer::read(warp, lane, &tensor, inputs)?.store(warp, start, update)?;
            }
            Ok(())
        });
        self.mark_last(Mark::BulkStore);
    }

    fn complete_copy(&mut self, Completion { barrier, blocks }: Completion, bytes: Reg) {
        self.track_copies(barrier);
        self.fence();
        self.custom(&[], &[&barrier.base[..], &[bytes], blocks.as_slice()].concat(), move |warp, inputs, _| {
            for lane in lanes_of(warp.mask) {
                let blocks = inputs.get(3).map(|row| row[lane]);
                for (space, address) in receivers(warp, barrier.space, barrier.of_lane(inputs, 0, lane), blocks) {
                    warp.change_mbarrier(space, lane, address, Change::completing(inputs[2][lane]))?;
                }
            }
            Ok(())
        });
        self.mark_last(Mark::Strong);
    }
}
