//! One warp's access to memory, and its pieces: the lanes that fall in one region, with the shape of their addresses.

use super::regions::{LOCAL, Regions};
use crate::AccessKind;
use crate::engine::{ALL_LANES, Row, Touch, Warp, lanes_of, resolve};
use crate::program::{Mark, Space, Step};

pub struct Request<'r> {
    pub source: u32,
    pub mark: Mark,
    pub kind: AccessKind,
    pub bytes: u32,
    pub lanes: u32,
    space: Space,
    low: &'r Row,
    high: &'r Row,
    offset: i32,
    /// There is none if the access has happened already, lane by lane.
    pub step: Option<&'r Step>,
}

/// How the addresses of eight lanes lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// All are active, and each lane's bytes follow those of the last.
    Contiguous,
    /// All are active, with one address.
    Same,
    Other,
}

/// Valid accesses in one region.
pub struct Piece {
    pub region: usize,
    pub lanes: u32,
    pub bytes: u32,
    /// The least offset in the region.
    pub base: u64,
    /// From there to each lane's offset, which is zero for an inactive lane, and the greatest of these.
    pub distances: Row,
    pub reach: u32,
    pub shapes: [Shape; 4],
}

impl<'r> Request<'r> {
    #[inline]
    pub fn of_step(warp: &'r Warp<'_>, step: &'r Step) -> Option<Request<'r>> {
        let ((kind, bytes), lanes) = (step.access()?, warp.mask & warp.holds(step.guard));
        let (low, high, offset) = (warp.row(step.reads[0]), warp.row(step.reads[1]), step.immediate as i32);
        let (source, mark, space, step) = (step.source, step.mark, step.space, Some(step));
        (lanes != 0).then_some(Request { source, mark, kind, bytes, lanes, space, low, high, offset, step })
    }

    /// Takes out the first access of each lane, among those that are like the very first.
    pub fn of_touches(
        touches: &mut Vec<Touch>,
        rows: &'r mut [Row; 2],
        source: u32,
        mark: Mark,
    ) -> Option<Request<'r>> {
        let (mut sort, mut lanes) = (None, 0);
        touches.retain(|touch| {
            let &Touch::Access { lane, space, address, bytes, kind } = touch else { return false };
            let is_taken = *sort.get_or_insert((space, bytes, kind)) == (space, bytes, kind) && lanes >> lane & 1 == 0;
            if is_taken {
                lanes |= 1 << lane;
                (rows[0][lane], rows[1][lane]) = (address as u32, (address >> 32) as u32);
            }
            !is_taken
        });
        let ((space, bytes, kind), [low, high]) = (sort?, &*rows);
        Some(Request { source, mark, kind, bytes, lanes, space, low, high, offset: 0, step: None })
    }

    /// The space that a lane's access is really in, and the address there.
    #[inline]
    pub fn address(&self, lane: usize) -> (Space, u64) {
        self.resolved(self.low[lane], self.high[lane])
    }

    #[inline]
    fn resolved(&self, low: u32, high: u32) -> (Space, u64) {
        resolve(self.space, (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(self.offset.into()))
    }

    #[inline]
    pub fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize % 32
    }

    /// Fills `pieces`, and gives the lanes whose access is out of bounds or misaligned.
    #[inline]
    pub fn split(&self, warp: &Warp<'_>, regions: &mut Regions, pieces: &mut Vec<Piece>) -> u32 {
        pieces.clear();
        if self.split_at_once(warp, regions, pieces).is_some() { 0 } else { self.split_by_lanes(warp, regions, pieces) }
    }

    #[inline]
    fn split_at_once(&self, warp: &Warp<'_>, regions: &mut Regions, pieces: &mut Vec<Piece>) -> Option<()> {
        let first = self.first_lane();
        let (mut low, mut differing) = (*self.low, 0);
        if self.lanes == ALL_LANES {
            differing = self.high.iter().fold(0, |bits, high| bits | high ^ self.high[first]);
        } else {
            lanes_of(!self.lanes).for_each(|lane| low[lane] = self.low[first]);
            lanes_of(self.lanes).for_each(|lane| differing |= self.high[lane] ^ self.high[first]);
        }
        // Nearly always the first lane has the least address, and then no search is needed.
        let mut least = low[first];
        if low.iter().fold(0, |bits, low| bits | low.wrapping_sub(least)) >> 31 != 0 {
            least = low.into_iter().fold(least, u32::min);
        }
        let distances = low.map(|low| low.wrapping_sub(least));
        let bits = distances.iter().fold(0, |bits, distance| bits | distance);
        let (space, address) = self.resolved(least, self.high[first]);
        let index = self.region_of(regions, space, address)?;
        let (region, reach) = (&regions[index], if bits == 0 { 0 } else { distances.into_iter().fold(0, u32::max) });
        let (base, len) = (address - region.start, u64::from(reach) + u64::from(self.bytes));
        let is_plain = differing == 0 && least.checked_add(reach).is_some() && !region.is_heap();
        let is_inside = base + len <= region.len && (index != LOCAL || warp.has_local(first, base, len as u32));
        let is_aligned = (address as u32 | bits) & (self.bytes - 1) == 0;
        (is_plain && is_inside && is_aligned).then(|| {
            let shapes = [Shape::Other; 4];
            pieces
                .push_mut(Piece { region: index, lanes: self.lanes, bytes: self.bytes, base, distances, reach, shapes })
                .find_shapes();
        })
    }

    #[inline]
    fn region_of(&self, regions: &mut Regions, space: Space, address: u64) -> Option<usize> {
        let is_allowed = self.kind == AccessKind::Read || !matches!(space, Space::Bank(_));
        regions.find(self.source, space, address).filter(|_| is_allowed)
    }

    /// The region and the offset of a lane's access, if it is in bounds.
    pub fn locate(&self, warp: &Warp<'_>, regions: &mut Regions, lane: usize) -> Option<(usize, u64)> {
        let (space, address) = self.address(lane);
        let index = self.region_of(regions, space, address)?;
        let (region, bytes) = (&regions[index], u64::from(self.bytes));
        let is_inside = match space {
            Space::Local => warp.has_local(lane, address, self.bytes),
            _ if region.is_heap() => warp.context.memory.span(address)?.locate(address, bytes).is_some(),
            _ => address - region.start + bytes <= region.len,
        };
        is_inside.then_some((index, address - region.start))
    }

    #[cold]
    fn split_by_lanes(&self, warp: &Warp<'_>, regions: &mut Regions, pieces: &mut Vec<Piece>) -> u32 {
        let (mut stray, mut found) = (0, Vec::new());
        for lane in lanes_of(self.lanes) {
            match self.locate(warp, regions, lane) {
                Some((region, offset)) if self.address(lane).1.is_multiple_of(self.bytes.into()) => {
                    found.push((region, offset, lane))
                }
                _ => stray |= 1 << lane,
            }
        }
        found.sort_unstable();
        for alike in found.chunk_by(|a, b| (a.0, a.1 >> 32) == (b.0, b.1 >> 32)) {
            let (region, base, _) = alike[0];
            let shapes = [Shape::Other; 4];
            let mut piece = Piece { region, lanes: 0, bytes: self.bytes, base, distances: [0; 32], reach: 0, shapes };
            for &(_, offset, lane) in alike {
                piece.reach = (offset - base) as u32;
                (piece.distances[lane], piece.lanes) = (piece.reach, piece.lanes | 1 << lane);
            }
            pieces.push_mut(piece).find_shapes();
        }
        stray
    }
}

impl Piece {
    #[inline]
    fn find_shapes(&mut self) {
        let steps: [u32; 8] = std::array::from_fn(|lane| lane as u32 * self.bytes);
        for (octet, distances) in self.distances.as_chunks::<8>().0.iter().enumerate() {
            let apart = distances.map(|distance| distance.wrapping_sub(distances[0]));
            self.shapes[octet] = match self.lanes_in(octet) {
                0xff if apart == steps => Shape::Contiguous,
                0xff if apart == [0; 8] => Shape::Same,
                _ => Shape::Other,
            };
        }
    }

    /// The active lanes among the eight from `8 * octet`, in the low bits.
    #[inline]
    pub fn lanes_in(&self, octet: usize) -> u32 {
        self.lanes >> (8 * octet) & 0xff
    }

    #[inline]
    pub fn offset(&self, lane: usize) -> u64 {
        self.base + u64::from(self.distances[lane % 32])
    }

    /// The bytes from the first that is touched to the last.
    #[inline]
    pub fn extent(&self) -> u64 {
        u64::from(self.reach) + u64::from(self.bytes)
    }

    pub fn drop_lanes(&mut self, lanes: u32) {
        self.lanes &= !lanes;
        self.find_shapes();
    }

    /// Whether the lanes' bytes follow each other through the whole warp.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.shapes == [Shape::Contiguous; 4]
            && (0..4).all(|octet| self.distances[8 * octet] == 8 * octet as u32 * self.bytes)
    }

    /// Visits the offset and the length of ranges that together cover just what is touched, and how many lanes
    /// each stands for.
    #[inline]
    pub fn for_each_range(&self, mut visit: impl FnMut(u64, u64, u32)) {
        let bytes = u64::from(self.bytes);
        if self.reach == 0 || self.is_contiguous() {
            return visit(self.base, self.extent(), self.lanes.count_ones());
        }
        for (octet, shape) in self.shapes.into_iter().enumerate() {
            match shape {
                Shape::Contiguous => visit(self.offset(8 * octet), 8 * bytes, 8),
                Shape::Same => visit(self.offset(8 * octet), bytes, 8),
                Shape::Other => {
                    lanes_of(self.lanes & 0xff << (8 * octet)).for_each(|lane| visit(self.offset(lane), bytes, 1))
                }
            }
        }
    }
}
