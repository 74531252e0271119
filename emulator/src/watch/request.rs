//! One warp's access to memory, and how it is split into pieces.

use std::rc::Rc;

use super::piece::{Pattern, Piece};
use super::regions::{LOCAL, Regions};
use crate::AccessKind;
use crate::engine::{BlockTags, Row, Simd, Touch, Vectorised, Warp, lanes_of, resolve};
use crate::program::{Mark, Space, Step};

#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub source: u32,
    pub mark: Mark,
    pub kind: AccessKind,
    pub bytes: u32,
    pub lanes: u32,
    space: Space,
    tags: BlockTags,
    low: &'r Row,
    high: &'r Row,
    offset: i32,
    /// The step that makes the access, or `None` if the access has happened already, lane by lane.
    pub step: Option<&'r Step>,
}

/// The pattern that an instruction's addresses had last.
#[derive(Default)]
pub struct Memo {
    pattern: Rc<Pattern>,
}

/// Brings a memo up to date with a request. The result is `None` if the high halves of the addresses differ.
struct Recall<'r> {
    request: &'r Request<'r>,
    memo: &'r mut Memo,
}

impl Vectorised for Recall<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<S: Simd>(self) -> Option<()> {
        let &Request { lanes, bytes, low, high, .. } = self.request;
        let first = self.request.first_lane();
        let pattern = &mut self.memo.pattern;
        let least = S::splat(low[first].wrapping_sub(pattern.distances[first]));
        let moved = S::of(low).sub(S::of(&pattern.distances)).xor(least);
        let apart = S::of(high).xor(S::splat(high[first]));
        if (pattern.lanes, pattern.bytes) == (lanes, bytes) && moved.or(apart).differs(S::splat(0)) & lanes == 0 {
            return Some(());
        }
        Rc::make_mut(pattern).set::<S>(lanes, bytes, low);
        (apart.differs(S::splat(0)) & lanes == 0).then_some(())
    }
}

impl<'r> Request<'r> {
    #[inline(always)]
    pub fn of_step(warp: &'r Warp<'_>, step: &'r Step) -> Option<Request<'r>> {
        let (kind, bytes) = step.access()?;
        let lanes = warp.mask & warp.holds(step.guard);
        let low = warp.row(step.reads[0]);
        let high = warp.row(step.reads[1]);
        let offset = step.immediate as i32;
        let source = step.source;
        let mark = step.mark;
        let space = step.space;
        let step = Some(step);
        (lanes != 0).then_some(Request {
            source,
            mark,
            kind,
            bytes,
            lanes,
            space,
            tags: warp.tags,
            low,
            high,
            offset,
            step,
        })
    }

    /// Builds a request by taking each lane's first touch out of `touches`, among those that are like the very first.
    pub fn of_touches(
        touches: &mut Vec<Touch>,
        rows: &'r mut [Row; 2],
        source: u32,
        mark: Mark,
        tags: BlockTags,
    ) -> Option<Request<'r>> {
        let mut sort = None;
        let mut lanes = 0;
        touches.retain(|touch| {
            let &Touch::Access { lane, space, address, bytes, kind } = touch else { return false };
            let is_taken = *sort.get_or_insert((space, bytes, kind)) == (space, bytes, kind) && lanes >> lane & 1 == 0;
            if is_taken {
                lanes |= 1 << lane;
                (rows[0][lane], rows[1][lane]) = (address as u32, (address >> 32) as u32);
            }
            !is_taken
        });
        let (space, bytes, kind) = sort?;
        let [low, high] = &*rows;
        Some(Request { source, mark, kind, bytes, lanes, space, tags, low, high, offset: 0, step: None })
    }

    /// The space that a lane's access is really in, and the address there.
    #[inline(always)]
    pub fn address(&self, lane: usize) -> (Space, u64) {
        self.resolved(self.low[lane], self.high[lane])
    }

    #[inline(always)]
    fn resolved(&self, low: u32, high: u32) -> (Space, u64) {
        resolve(self.space, (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(self.offset.into()), self.tags)
    }

    pub fn is_generic(&self) -> bool {
        self.space == Space::Generic
    }

    /// The high half of a lane's base address.
    pub fn high(&self, lane: usize) -> u32 {
        self.high[lane]
    }

    #[inline(always)]
    pub fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize % 32
    }

    /// The request as a single piece, if it is valid and lies in one region.
    #[inline(always)]
    pub fn whole(&self, warp: &Warp<'_>, regions: &mut Regions, memo: &mut Memo) -> Option<Piece> {
        let first = self.first_lane();
        Recall { request: self, memo }.run_best()?;
        let pattern = &memo.pattern;
        let least = self.low[first].wrapping_sub(pattern.distances[first]);
        least.checked_add(pattern.reach)?;
        let (space, address) = self.resolved(least, self.high[first]);
        let index = self.region_of(regions, space, address)?;
        let region = &regions[index];
        let len = pattern.extent();
        let base = address - region.start;
        let is_inside = base + len <= region.len && (index != LOCAL || warp.has_local(first, base, len as u32));
        let is_aligned = (address as u32 | pattern.bits) & (self.bytes - 1) == 0;
        (is_inside && is_aligned && !region.is_heap()).then(|| Piece { region: index, base, pattern: pattern.clone() })
    }

    #[inline(always)]
    fn region_of(&self, regions: &mut Regions, space: Space, address: u64) -> Option<usize> {
        let is_allowed = self.kind == AccessKind::Read || !matches!(space, Space::Bank(_));
        regions.find(self.source, space, address).filter(|_| is_allowed)
    }

    /// The region and the offset of a lane's access, if it is in bounds.
    pub fn locate(&self, warp: &Warp<'_>, regions: &mut Regions, lane: usize) -> Option<(usize, u64)> {
        let (space, address) = self.address(lane);
        let index = self.region_of(regions, space, address)?;
        let region = &regions[index];
        let bytes = u64::from(self.bytes);
        let is_inside = match space {
            Space::Local => warp.has_local(lane, address, self.bytes),
            _ if region.is_heap() => warp.context().memory.span(address)?.locate(address, bytes).is_some(),
            _ => address - region.start + bytes <= region.len,
        };
        is_inside.then_some((index, address - region.start))
    }

    /// Returns the valid pieces, and the lanes whose access is out of bounds or misaligned.
    #[cold]
    pub fn split(&self, warp: &Warp<'_>, regions: &mut Regions) -> (Vec<Piece>, u32) {
        let mut stray = 0;
        let mut found = Vec::new();
        for lane in lanes_of(self.lanes) {
            match self.locate(warp, regions, lane) {
                Some((region, offset)) if self.address(lane).1.is_multiple_of(self.bytes.into()) => {
                    found.push((region, offset, lane))
                }
                _ => stray |= 1 << lane,
            }
        }
        found.sort_unstable();
        let piece = |alike: &[(usize, u64, usize)]| {
            let (region, base, _) = alike[0];
            let mut offsets = [0; 32];
            let mut lanes = 0;
            for &(_, offset, lane) in alike {
                offsets[lane] = (offset - base) as u32;
                lanes |= 1 << lane;
            }
            Piece::of(region, lanes, self.bytes, base, &offsets)
        };
        (found.chunk_by(|a, b| (a.0, a.1 >> 32) == (b.0, b.1 >> 32)).filter_map(piece).collect(), stray)
    }
}
