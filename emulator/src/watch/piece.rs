//! The lanes of an access that fall in one region, and the pattern of their addresses.
//!
//! An instruction nearly always repeats its pattern from another base, so all that follows from the pattern alone is
//! worked out once.

use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use crate::engine::{Row, each_lane, lanes_of};

/// How the addresses of eight lanes lie.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    /// All are active, and each lane's bytes follow those of the last.
    Contiguous,
    /// All are active, with one address.
    Same,
    #[default]
    Other,
}

#[derive(Clone, Default)]
pub struct Pattern {
    pub lanes: u32,
    /// How many lanes that is.
    pub count: u32,
    pub bytes: u32,
    /// From the least address to each lane's, and the greatest of these. An inactive lane repeats an active one.
    pub distances: Row,
    pub reach: u32,
    /// All the bits that any distance has.
    pub bits: u32,
    pub shapes: [Shape; 4],
    /// The lanes' bytes follow each other through the whole warp.
    pub is_contiguous: bool,
    /// For the profiler: the bank conflicts, with the base's position in its word for which they hold.
    pub conflicts: Cell<Option<(u64, u64)>>,
}

/// Valid accesses in one region.
#[derive(Clone)]
pub struct Piece {
    pub region: usize,
    /// The least offset in the region.
    pub base: u64,
    pub pattern: Rc<Pattern>,
}

impl Deref for Piece {
    type Target = Pattern;

    #[inline(always)]
    fn deref(&self) -> &Pattern {
        &self.pattern
    }
}

/// All ones in the lanes of a mask.
#[inline(always)]
pub fn spread(lanes: u32) -> Row {
    const BITS: Row = {
        let mut bits = [0; 32];
        each_lane!(lane => bits[lane] = 1 << lane);
        bits
    };
    let mut row = [0; 32];
    each_lane!(lane => row[lane] = u32::from(lanes & BITS[lane] != 0).wrapping_neg());
    row
}

impl Pattern {
    /// Becomes the pattern of the addresses in `lanes`, of which there is at least one.
    #[inline(always)]
    pub fn set(&mut self, lanes: u32, bytes: u32, addresses: &Row) {
        let (distances, first) = (&mut self.distances, addresses[lanes.trailing_zeros() as usize % 32]);
        let active = spread(lanes);
        each_lane!(lane => distances[lane] = addresses[lane] & active[lane] | first & !active[lane]);
        let (mut least, mut greatest, mut bits) = (first, first, 0);
        each_lane!(lane => (least, greatest) = (least.min(distances[lane]), greatest.max(distances[lane])));
        each_lane!(lane => distances[lane] -= least);
        each_lane!(lane => bits |= distances[lane]);
        (self.lanes, self.count, self.bytes, self.reach, self.bits) =
            (lanes, lanes.count_ones(), bytes, greatest - least, bits);
        for (octet, distances) in self.distances.as_chunks::<8>().0.iter().enumerate() {
            let steps_by = |step: u32| (1..8).all(|lane| distances[lane].wrapping_sub(distances[lane - 1]) == step);
            self.shapes[octet] = match lanes >> (8 * octet) & 0xff {
                0xff if steps_by(bytes) => Shape::Contiguous,
                0xff if steps_by(0) => Shape::Same,
                _ => Shape::Other,
            };
        }
        self.is_contiguous = (0..4).all(|octet| {
            self.shapes[octet] == Shape::Contiguous && self.distances[8 * octet] == 8 * octet as u32 * bytes
        });
        self.conflicts.set(None);
    }

    /// The bytes from the first that is touched to the last.
    #[inline(always)]
    pub fn extent(&self) -> u64 {
        u64::from(self.reach) + u64::from(self.bytes)
    }
}

impl Piece {
    /// `offsets` are counted from `origin`. There is none without lanes.
    pub fn of(region: usize, lanes: u32, bytes: u32, origin: u64, offsets: &Row) -> Option<Piece> {
        let (first, mut pattern) = (lanes_of(lanes).next()?, Pattern::default());
        pattern.set(lanes, bytes, offsets);
        Some(Piece {
            region,
            base: origin + u64::from(offsets[first] - pattern.distances[first]),
            pattern: Rc::new(pattern),
        })
    }

    pub fn without(&self, lanes: u32) -> Option<Piece> {
        Piece::of(self.region, self.lanes & !lanes, self.bytes, self.base, &self.distances)
    }

    #[inline(always)]
    pub fn offset(&self, lane: usize) -> u64 {
        self.base + u64::from(self.distances[lane % 32])
    }

    /// Visits the offset and the length of ranges that together cover just what is touched, and how many lanes
    /// each stands for.
    #[inline(always)]
    pub fn for_each_range(&self, mut visit: impl FnMut(u64, u64, u32)) {
        let bytes = u64::from(self.bytes);
        if self.reach == 0 || self.is_contiguous {
            return visit(self.base, self.extent(), self.count);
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
