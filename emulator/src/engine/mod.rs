//! Runs a program: operations on rows of 32 lanes, warps within a block, and blocks on the host's cores.

mod access;
mod arithmetic;
mod block;
mod cluster;
mod convergence;
mod cycles;
mod frames;
mod grid;
mod groups;
mod locks;
mod op;
mod simd;
mod spaces;
mod stack;
mod uniform;
mod warp;

pub use arithmetic::Kind;
pub use cluster::BlockTags;
pub use grid::{Context, run, run_watched};
use op::Op;
pub use op::{Chain, Chains, Link, Unlinked};
pub use simd::{Level, Portable, Simd, Vectorised};
pub use spaces::{Touch, resolve};
pub use uniform::FIRST_UNIFORM_PREDICATE;
pub use warp::{SharedWatcher, Warp};

pub(crate) use crate::memory::Row;

pub const ALL_LANES: u32 = !0;

#[inline]
pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Runs `action` for the lanes of a mask, in a loop that is unrolled when all lanes are active.
#[inline(always)]
pub fn for_lanes(mask: u32, mut action: impl FnMut(usize)) {
    if mask == ALL_LANES { (0..32).for_each(action) } else { lanes_of(mask).for_each(&mut action) }
}

/// A loop over the lanes that the optimiser turns into vector instructions, and that calls nothing in a debug build.
macro_rules! each_lane {
    ($lane:ident => $body:expr) => {{
        let mut $lane = 0;
        while $lane < 32 {
            $body;
            $lane += 1;
        }
    }};
}
pub(crate) use each_lane;

/// The row that has `$value` in each lane.
macro_rules! row {
    ($lane:ident => $value:expr) => {{
        let mut row: $crate::engine::Row = [0; 32];
        $crate::engine::each_lane!($lane => row[$lane] = $value);
        row
    }};
}
pub(crate) use row;

/// Why a warp gave up the host's thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    Finished,
    Barrier(Arrival),
    /// The warp has used its time slice.
    Preempted,
    /// The warp seems to be waiting for another thread to write something.
    Spinning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Arrival {
    id: u32,
    threads: u32,
    wait: bool,
    votes: Votes,
}

/// How many threads voted true at a barrier, and how many took part.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Votes {
    pub yes: u32,
    pub cast: u32,
}

/// How many basic blocks a warp runs before the others get their turn.
const TIME_SLICE: u32 = 1 << 14;

/// How many times in a row the same lanes may poll memory that others change before they yield.
const POLL_LIMIT: u32 = 128;

/// A block's named barriers, and then one for each warpgroup, at which its warps meet after a matrix product.
pub const ALL_BARRIERS: usize = crate::limits::BARRIERS + WARPGROUPS as usize;
const WARPGROUPS: u32 = crate::limits::BLOCK_THREADS / 128;

/// The number of the first warpgroup's barrier, which is far from any that a program may name.
pub const WARPGROUP_BARRIER: u32 = 0x7717_0000;

/// The position of a barrier among all of a block's.
pub fn barrier_index(id: u32) -> Option<usize> {
    match id.wrapping_sub(WARPGROUP_BARRIER) {
        group @ ..WARPGROUPS => Some(crate::limits::BARRIERS + group as usize),
        _ => Some(id as usize).filter(|&id| id < crate::limits::BARRIERS),
    }
}
