//! Which accesses are known to have happened before which.
//!
//! Each block has a clock, which ticks at every barrier, `__syncwarp` and fence. An access carries the time at which it
//! happened, and is ordered before a thread that knows of that time in the other thread.
//!
//! Between blocks, and between warps without a barrier, a fence and then an atomic or volatile write publish what
//! came before. A warp that makes an atomic or volatile read acquires all that has been published so far, through
//! whatever address. That costs the same however many blocks there are, and errs only towards silence.

use rustc_hash::FxHashMap;

use crate::engine::{Row, lanes_of};

#[derive(Clone, Default)]
pub struct WarpOrder {
    /// For each other warp, the latest time that a barrier of only some warps has made known.
    warps: Row,
    /// When all its lanes last met.
    together: u32,
    /// What each lane knows of each other, once only some of them have met.
    lanes: Option<Box<[Row; 32]>>,
    fence: u32,
    /// The time up to which it has published.
    published: u32,
    /// How many publications it has acquired.
    pub acquired: u64,
    /// It has looked at the result of an atomic.
    pub has_polled: bool,
}

#[derive(Default)]
pub struct Order {
    pub clock: u32,
    /// Here the clock stops, and from then on everything counts as ordered.
    latest: u32,
    /// When the whole block last met.
    pub together: u32,
    has_fenced: bool,
    published: u32,
    pub warps: Vec<WarpOrder>,
}

/// A block, and one of its warps or else all.
type Publisher = (u64, Option<usize>);

/// For each publisher, each time up to which it has published and the number of that publication.
#[derive(Default)]
pub struct Published {
    count: u64,
    lists: FxHashMap<Publisher, Vec<(u32, u64)>>,
}

impl Published {
    fn add(&mut self, block: u64, warp: Option<usize>, time: u32) {
        self.count += 1;
        self.lists.entry((block, warp)).or_default().push((time, self.count));
    }

    /// Whether the first `acquired` publications cover what a warp did at `time`.
    pub fn covers(&self, acquired: u64, block: u64, warp: usize, time: u32) -> bool {
        [Some(warp), None].into_iter().filter_map(|warp| self.lists.get(&(block, warp))).any(|list| {
            list.get(list.partition_point(|&(until, _)| until < time)).is_some_and(|&(_, number)| number <= acquired)
        })
    }
}

impl Order {
    pub fn start(&mut self, warps: usize, latest: u32) {
        self.warps.clear();
        self.warps.resize(warps, WarpOrder::default());
        (self.clock, self.latest, self.together, self.has_fenced, self.published) = (1, latest, 0, false, 0);
    }

    /// Gives the time that ends.
    pub fn tick(&mut self) -> u32 {
        let next = (self.clock + 1).min(self.latest);
        std::mem::replace(&mut self.clock, next)
    }

    /// Whether `thread` knows of what `other`, of the same block, did at `time`.
    #[inline]
    pub fn knows(&self, thread: usize, other: usize, time: u32) -> bool {
        let own = &self.warps[thread / 32];
        let of_lane = || own.lanes.as_ref().map_or(0, |lanes| lanes[thread % 32][other % 32]);
        time <= self.together
            || thread == other
            || time <= own.warps[other / 32 % 32]
            || (thread / 32 == other / 32 && time <= own.together.max(of_lane()))
    }

    /// Whether the lanes of a warp may differ in what they know.
    #[inline]
    pub fn is_parted(&self, warp: usize) -> bool {
        self.warps[warp].lanes.is_some()
    }

    pub fn meet(&mut self, warp: usize, lanes: u32, live: u32) {
        let (now, own) = (self.tick(), &mut self.warps[warp]);
        if live & !lanes == 0 {
            (own.together, own.lanes) = (now, None);
            return;
        }
        let (known, mut joined) = (own.lanes.get_or_insert_default(), [0; 32]);
        for lane in lanes_of(lanes) {
            joined.iter_mut().zip(&known[lane]).for_each(|(all, &one)| *all = one.max(*all));
            joined[lane] = now;
        }
        lanes_of(lanes).for_each(|lane| known[lane] = joined);
    }

    /// Each of the warps in `waiting` learns what the others knew when they arrived, which is given with each.
    pub fn barrier(&mut self, arrived: impl Iterator<Item = (usize, u32)>, waiting: u32, is_whole: bool) {
        let (now, mut known, mut acquired) = (self.tick(), [0; 32], 0);
        for (warp, time) in arrived {
            if !is_whole {
                known.iter_mut().zip(&self.warps[warp].warps).for_each(|(all, &one)| *all = one.max(*all));
                known[warp] = time;
            }
            acquired = acquired.max(self.warps[warp].acquired);
        }
        for warp in lanes_of(waiting) {
            let own = &mut self.warps[warp];
            (own.warps, own.acquired, own.lanes) = (known, acquired, None);
        }
        self.together = if is_whole { now } else { self.together };
    }

    pub fn fence(&mut self, warp: usize) {
        (self.warps[warp].fence, self.has_fenced) = (self.tick(), true);
    }

    /// Whether the warp has had a fence since the block last met.
    #[inline]
    pub fn is_fenced(&self, warp: usize) -> bool {
        self.warps[warp].fence > self.together
    }

    #[inline]
    pub fn release(&mut self, block: u64, warp: usize, published: &mut Published) {
        let own = &mut self.warps[warp];
        if own.fence > own.published {
            own.published = own.fence;
            published.add(block, Some(warp), own.fence);
        }
        if self.has_fenced && self.together > self.published {
            self.published = self.together;
            published.add(block, None, self.together);
        }
    }

    #[inline]
    pub fn acquire(&mut self, warp: usize, published: &Published) {
        self.warps[warp].acquired = published.count;
    }
}
