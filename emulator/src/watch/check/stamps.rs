//! What the race checker keeps of an access, in one word.

use super::findings::Spot;
use crate::AccessKind;
use crate::engine::Context;
use crate::program::Mark;
use crate::watch::request::Request;

/// The planes of a history. Those of reads and of updates are the first of two.
pub const WRITES: usize = 0;
pub const READS: usize = 1;
pub const UPDATES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    /// This and the following are strong: atomics, and volatile accesses that are used as such.
    StrongRead,
    StrongWrite,
    Swap,
}

impl Sort {
    const ALL: [Sort; 8] = {
        use Sort::*;
        [Read, Write, VolatileRead, VolatileWrite, StrongRead, StrongWrite, Swap, Swap]
    };

    pub fn of(request: &Request<'_>, is_fenced: bool) -> Sort {
        match (request.mark, request.kind) {
            (Mark::Swap, _) => Sort::Swap,
            (Mark::Strong | Mark::Locked, AccessKind::Read) => Sort::StrongRead,
            (Mark::Strong | Mark::Locked, _) | (_, AccessKind::Update) => Sort::StrongWrite,
            (Mark::Volatile, AccessKind::Read) => Sort::VolatileRead,
            (Mark::Volatile, _) if is_fenced => Sort::StrongWrite,
            (Mark::Volatile, _) => Sort::VolatileWrite,
            (_, AccessKind::Read) => Sort::Read,
            (_, AccessKind::Write) => Sort::Write,
        }
    }

    pub fn home(self) -> usize {
        [READS, WRITES, READS, WRITES, READS, UPDATES, UPDATES][self as usize]
    }

    /// A bit for each plane that may hold an access which conflicts with this one.
    pub fn rivals(self) -> u32 {
        [0b11001, 0b11111, 0b00001, 0b00111, 0b00001, 0b00111, 0b00001][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["read", "write", "volatile read", "volatile write", "read", "atomic update", "atomic update"][self as usize]
    }
}

/// From its low bits up, a stamp has the thread, the sort, the place, the time and the block.
#[derive(Clone, Copy)]
pub struct Layout {
    time: u32,
    block: u32,
}

const SORT: u32 = 10;
const SOURCE: u32 = 13;
const STAMP_BITS: u32 = 63;
const LEAST_TIME_BITS: u32 = 12;

impl Layout {
    pub fn new(context: &Context<'_>) -> Layout {
        let bits = |count: u64| count.next_power_of_two().ilog2();
        let time = SOURCE + bits(context.program.places.len() as u64);
        Layout {
            time,
            block: STAMP_BITS.saturating_sub(bits(context.blocks())).clamp(time + LEAST_TIME_BITS, time + 30),
        }
    }

    pub fn latest_time(self) -> u32 {
        (1 << (self.block - self.time)) - 1
    }

    /// What a stamp keeps of a block's number.
    pub fn block_of(self, number: u64) -> u64 {
        number & (u64::MAX >> (self.block + 1))
    }

    #[inline(always)]
    pub fn time_of(self, stamp: u64) -> u32 {
        (stamp >> self.time) as u32 & self.latest_time()
    }

    /// The stamp of a warp's first lane. `block` is cut already.
    #[inline(always)]
    pub fn stamp(self, block: u64, time: u32, source: u32, sort: Sort, warp: usize) -> u64 {
        let when = block << self.block | u64::from(time) << self.time;
        when | u64::from(source) << SOURCE | (sort as u64) << SORT | (32 * warp) as u64
    }

    #[inline(always)]
    pub fn is_same_block(self, a: u64, b: u64) -> bool {
        (a ^ b) >> self.block == 0
    }

    #[inline(always)]
    pub fn is_same_warp(self, a: u64, b: u64) -> bool {
        self.is_same_block(a, b) && thread_of(a ^ b) < 32
    }

    pub fn spot(self, stamp: u64) -> Spot {
        let source = ((stamp & ((1 << self.time) - 1)) >> SOURCE) as u32;
        Spot { source, block: stamp >> self.block, thread: thread_of(stamp) as u32 }
    }
}

#[inline(always)]
pub fn thread_of(stamp: u64) -> usize {
    stamp as usize % (1 << SORT)
}

#[inline(always)]
pub fn sort_of(stamp: u64) -> Sort {
    Sort::ALL[(stamp >> SORT) as usize % 8]
}

/// Whether two stamps differ in nothing but their threads.
pub fn is_same_step(a: u64, b: u64) -> bool {
    (a ^ b) >> SORT == 0
}
