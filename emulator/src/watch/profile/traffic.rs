//! What a request to memory costs, and where it goes.

use super::{Histogram, Profiler, Requests};
use crate::engine::{Warp, lanes_of};
use crate::watch::regions::{Region, Regions, entry};
use crate::watch::request::{Piece, Request, Shape};
use crate::watch::shadow::Shadow;
use crate::{AccessKind, MemorySpace};

const SEGMENT_BYTES: u64 = 128;
const BUCKETS: u64 = 64;
/// The low bits of a writer's stamp, which a plane fills with the lane.
const LANE_BITS: u32 = 3;

/// How many of the numbers differ. They mostly come in order.
#[inline]
fn count_different(numbers: &mut [u64]) -> u64 {
    if !numbers.is_sorted() {
        numbers.sort_unstable();
    }
    numbers.chunk_by(|a, b| a == b).count() as u64
}

#[inline]
fn segments(region: &Region, piece: &Piece) -> u64 {
    let segment = |offset: u64| (region.start + offset) / SEGMENT_BYTES;
    let spanned = segment(piece.base + piece.extent() - 1) - segment(piece.base) + 1;
    if spanned <= 2 || piece.is_contiguous() {
        return spanned;
    }
    let (mut numbers, mut count) = ([0; 32], 0);
    for lane in lanes_of(piece.lanes) {
        (numbers[count], count) = (segment(piece.offset(lane)), count + 1);
    }
    count_different(&mut numbers[..count])
}

/// The same word of all lanes is one segment of local memory.
fn local_segments(piece: &Piece) -> u64 {
    let different =
        || count_different(&mut lanes_of(piece.lanes).map(|lane| piece.offset(lane) / 4).collect::<Vec<_>>());
    u64::from(piece.bytes.div_ceil(4)) * if piece.reach == 0 { 1 } else { different() }
}

/// There are 32 banks of one word, and one pass serves each bank one word. Accesses of 8 bytes go by halves of the
/// warp, and those of 16 by quarters.
#[inline]
fn bank_conflicts(piece: &Piece) -> u64 {
    if piece.base % 4 + piece.extent() <= SEGMENT_BYTES || piece.is_contiguous() {
        return 0;
    }
    let (unit, mut conflicts) = (u64::from(piece.bytes.clamp(4, 16)), 0);
    let together = (SEGMENT_BYTES / unit) as usize;
    for first in (0..32).step_by(together) {
        // For each bank, the rows that are wanted of it, as bits. Rows far apart need a search.
        let (mut rows, mut passes, mut most) = ([0u64; 32], [0u8; 32], 1);
        let lanes = piece.lanes >> first << (32 - together) >> (32 - together) << first;
        for lane in lanes_of(lanes) {
            let at = piece.offset(lane) / unit;
            let (bank, row) = (at as usize % together, 1 << (piece.offset(lane) / SEGMENT_BYTES % 64));
            let is_twin = |other: usize| other < lane && piece.offset(other) / unit == at;
            let is_new =
                rows[bank] & row == 0 || (piece.extent() > 63 * SEGMENT_BYTES && !lanes_of(lanes).any(is_twin));
            rows[bank] |= row;
            passes[bank] += u8::from(is_new);
            most = most.max(passes[bank]);
        }
        conflicts += u64::from(most - 1);
    }
    conflicts
}

/// The logarithm of the bytes in one bucket of a region's histogram.
#[inline]
fn bucket_shift(region: &Region) -> u32 {
    region.len.div_ceil(BUCKETS).max(4).next_power_of_two().ilog2()
}

/// Notes the block as the writer of what a piece stores, and counts its loads of what another block stored.
#[inline]
fn exchange(writers: &mut Shadow<1>, piece: &Piece, kind: AccessKind, block: u64) -> u64 {
    let (stamp, reads, writes) = ((block + 1) << LANE_BITS, kind != AccessKind::Write, kind != AccessKind::Read);
    if !writes && !writers.planes[0].is_used() {
        return 0;
    }
    let (cells, shift, [plane]) = (writers.fit(piece.bytes), writers.shift, &mut writers.planes);
    let is_other = |found: u64| reads && found != 0 && found >> LANE_BITS != block + 1;
    let mut loads = 0;
    for (octet, shape) in piece.shapes.into_iter().enumerate() {
        let first = piece.offset(8 * octet) >> shift;
        match plane.octet(first / 8).filter(|_| shape == Shape::Contiguous && cells == 1 && first % 8 == 0) {
            Some(found) => {
                loads += 8 * u64::from(is_other(found));
                writes.then(|| plane.set_octet(first / 8, stamp));
            }
            None => {
                for first in lanes_of(piece.lanes & 0xff << (8 * octet)).map(|lane| piece.offset(lane) >> shift) {
                    loads += u64::from((first..first + cells).any(|cell| is_other(plane.get(cell))));
                    (first..first + cells).filter(|_| writes).for_each(|cell| *plane.get_mut(cell) = stamp);
                }
            }
        }
    }
    loads
}

impl Profiler<'_> {
    #[inline]
    pub fn access(&mut self, warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, pieces: &[Piece]) {
        let mut spaces_seen = 0;
        for piece in pieces {
            let (region, state) = (&regions[piece.region], entry(&mut self.regions, piece.region));
            let (space, accesses) = (MemorySpace::of(region.space), u64::from(piece.lanes.count_ones()));
            let (segments, bank_conflicts) = match space {
                MemorySpace::Shared => (0, bank_conflicts(piece)),
                MemorySpace::Local => (local_segments(piece), 0),
                MemorySpace::Global | MemorySpace::Constant => (segments(region, piece), 0),
            };
            let line =
                entry(&mut self.lines, self.script.lines[request.source as usize] as usize).get_or_insert_default();
            let (requests, bytes) = (!spaces_seen >> space as u64 & 1, accesses * u64::from(piece.bytes));
            spaces_seen |= 1 << space as u64;
            line.figures.memory[space as usize].kinds[request.kind as usize] +=
                Requests { requests, accesses, bytes, segments, bank_conflicts };
            if space == MemorySpace::Global {
                line.figures.other_block_loads += exchange(&mut state.writers, piece, request.kind, warp.block);
            }
            let (touched, buckets) =
                (entry(&mut line.touched, piece.region), &mut state.buckets[request.kind as usize]);
            if piece.extent() > 2048 || !touched.all(piece.base, piece.extent()) {
                piece.for_each_range(|offset, len, _| touched.set(offset, len));
            }
            if space != MemorySpace::Local {
                buckets.resize(BUCKETS as usize, 0);
                fill_buckets(buckets, bucket_shift(region), piece);
            }
        }
    }

    pub(super) fn histograms(&mut self, regions: &Regions) -> Vec<Histogram> {
        let used = regions
            .iter()
            .zip(&mut self.regions)
            .filter(|(_, state)| state.buckets.iter().any(|kind| !kind.is_empty()));
        used.map(|(region, state)| {
            let (bucket_bytes, mut buckets) = (1 << bucket_shift(region), std::mem::take(&mut state.buckets));
            buckets.iter_mut().for_each(|kind| kind.resize(region.len.div_ceil(bucket_bytes) as usize, 0));
            let (name, space) = (region.name.to_owned(), MemorySpace::of(region.space));
            Histogram { name, space, bytes: region.len, bucket_bytes, buckets }
        })
        .collect()
    }
}

/// An access counts where it starts.
#[inline]
fn fill_buckets(buckets: &mut [u64], shift: u32, piece: &Piece) {
    let bucket = |offset: u64| (offset >> shift) as usize;
    if bucket(piece.base) == bucket(piece.base + u64::from(piece.reach)) {
        buckets[bucket(piece.base)] += u64::from(piece.lanes.count_ones());
        return;
    }
    piece.for_each_range(|offset, len, lanes| {
        if bucket(offset) == bucket(offset + len - u64::from(piece.bytes)) {
            buckets[bucket(offset)] += u64::from(lanes);
        } else {
            (offset..offset + len).step_by(piece.bytes as usize).for_each(|at| buckets[bucket(at)] += 1);
        }
    });
}
