//! Counts the cycles that a warp would take alone, by the model in `gpuc_isa_hazards`.
//!
//! A block's time depends only on the state of the scoreboards at its start, and few states occur. So the states are
//! numbered, and each block is worked out once for each.

use gpuc_isa_hazards::{Timing, WarpClock};
use rustc_hash::FxHashMap;

use crate::program::BlockId;

/// What has been worked out is forgotten when it has grown to this many passages.
const MOST_PASSAGES: usize = 1 << 16;

/// A run of one block from one state.
#[derive(Clone, Copy)]
struct Passage {
    before: u32,
    after: u32,
    cycles: u64,
}

#[derive(Default)]
pub struct Cycles {
    /// The present state. State 0 has all scoreboards free.
    state: u32,
    states: Vec<WarpClock>,
    numbers: FxHashMap<WarpClock, u32>,
    passages: FxHashMap<(BlockId, u32), Passage>,
    /// The last passage through each block.
    latest: Vec<Option<Passage>>,
}

impl Cycles {
    pub fn restart(&mut self) {
        self.state = 0;
    }

    /// The scoreboards as they are now, with the time at zero.
    pub fn clock(&self) -> WarpClock {
        self.states.get(self.state as usize).copied().unwrap_or_default()
    }

    /// Moves on by one block, and returns its cycles.
    #[inline(always)]
    pub fn pass(&mut self, block: BlockId, timings: &[Timing]) -> u64 {
        let passage = match self.latest.get(block.0 as usize) {
            Some(&Some(passage)) if passage.before == self.state => passage,
            _ => self.find(block, timings),
        };
        self.state = passage.after;
        passage.cycles
    }

    #[inline(never)]
    fn find(&mut self, block: BlockId, timings: &[Timing]) -> Passage {
        let mut clock = self.clock();
        if self.states.is_empty() || self.passages.len() == MOST_PASSAGES {
            *self = Cycles::default();
            self.number(WarpClock::default());
            self.state = self.number(clock);
        }
        let before = self.state;
        let passage = self.passages.get(&(block, before)).copied().unwrap_or_else(|| {
            let cycles = timings.iter().map(|timing| clock.issue(timing)).sum();
            let passage = Passage { before, after: self.number(clock.rewound()), cycles };
            self.passages.insert((block, before), passage);
            passage
        });
        self.latest.resize(self.latest.len().max(block.0 as usize + 1), None);
        *self.latest[block.0 as usize].insert(passage)
    }

    fn number(&mut self, clock: WarpClock) -> u32 {
        *self.numbers.entry(clock).or_insert_with(|| {
            self.states.push(clock);
            self.states.len() as u32 - 1
        })
    }
}
