//! What a profile holds. docs/profiling.md defines each figure.

use std::ops::AddAssign;

use super::Occupancy;
use crate::{AccessKind, Class, MemorySpace, Place};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub total: Figures,
    /// The lines that ran, with the most instructions first.
    pub lines: Vec<(Place, Figures)>,
    pub occupancy: Occupancy,
    /// The part of the control-flow graph that ran, with the kernel's start first.
    pub flow: Vec<FlowNode>,
    /// One for each buffer or space that was touched.
    pub histograms: Vec<Histogram>,
}

/// How often something ran: once for each warp, and once for each active lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub warps: u64,
    pub threads: u64,
}

/// The figures of a kernel, or of one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Figures {
    pub warp_instructions: u64,
    pub thread_instructions: u64,
    /// The cycles that warps spend here by the cycle model. It is zero unless the code is for sm_75 or later.
    pub warp_cycles: u64,
    /// The count for each class, in the order of [`Class::ALL`].
    pub classes: [Count; Class::ALL.len()],
    pub branches: u64,
    pub divergent_branches: u64,
    /// The traffic in each space, in the order of [`MemorySpace::ALL`].
    pub memory: [Traffic; MemorySpace::ALL.len()],
    /// Loads by single lanes of what another block stored last.
    pub other_block_loads: u64,
    /// The warp instructions of the block that ran the most.
    pub busiest_block: u64,
}

/// The memory traffic in one space.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// The requests of each kind, in the order of [`AccessKind::ALL`].
    pub kinds: [Requests; AccessKind::ALL.len()],
    /// How many different bytes were touched.
    pub working_set: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requests {
    /// Accesses counted once for each warp.
    pub requests: u64,
    /// Accesses counted once for each lane.
    pub accesses: u64,
    pub bytes: u64,
    /// The 128-byte segments that are touched, summed over the requests. Shared memory has none.
    pub segments: u64,
    /// The further passes that requests to shared memory need.
    pub bank_conflicts: u64,
}

/// Instructions that always run one after another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlowNode {
    pub runs: Count,
    pub instructions: Vec<(Place, String)>,
    /// The node that each edge leads to, and how many warps went there.
    pub edges: Vec<(usize, u64)>,
}

/// Accesses by single lanes over the addresses of one buffer or space.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    pub name: String,
    pub space: MemorySpace,
    pub bytes: u64,
    pub bucket_bytes: u64,
    /// The buckets for each kind of access, in the order of [`AccessKind::ALL`].
    pub buckets: [Vec<u64>; AccessKind::ALL.len()],
}

impl AddAssign for Count {
    #[inline]
    fn add_assign(&mut self, other: Count) {
        self.warps = self.warps + other.warps;
        self.threads = self.threads + other.threads;
    }
}

impl AddAssign for Requests {
    #[inline]
    fn add_assign(&mut self, other: Requests) {
        self.requests += other.requests;
        self.accesses += other.accesses;
        self.bytes += other.bytes;
        self.segments += other.segments;
        self.bank_conflicts += other.bank_conflicts;
    }
}

/// The quotient, or zero if `whole` is zero.
fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Count {
    pub fn active_lanes(self) -> f64 {
        ratio(self.threads, self.warps)
    }
}

impl Requests {
    pub fn segments_per_request(self) -> f64 {
        ratio(self.segments, self.requests)
    }
}

impl Traffic {
    /// The requests of all kinds together.
    pub fn sum(&self) -> Requests {
        let mut sum = Requests::default();
        for &kind in self.kinds.iter() {
            sum += kind;
        }
        sum
    }
}

impl Figures {
    /// The mean number of active lanes for an instruction, which is the parallelism within warps.
    pub fn active_lanes(&self) -> f64 {
        ratio(self.thread_instructions, self.warp_instructions)
    }

    /// The speed-up if every block had a multiprocessor to itself.
    pub fn block_parallelism(&self) -> f64 {
        ratio(self.warp_instructions, self.busiest_block)
    }

    pub fn traffic(&self, space: MemorySpace) -> &Traffic {
        &self.memory[space as usize]
    }

    /// Adds the figures of `other` that can be summed.
    pub(super) fn add_counts(&mut self, other: &Figures) {
        self.warp_instructions += other.warp_instructions;
        self.thread_instructions += other.thread_instructions;
        self.warp_cycles += other.warp_cycles;
        self.branches += other.branches;
        self.divergent_branches += other.divergent_branches;
        self.other_block_loads += other.other_block_loads;
        for (sum, count) in self.classes.iter_mut().zip(other.classes) {
            *sum += count;
        }
        let kinds = self.memory.iter_mut().flat_map(|traffic| &mut traffic.kinds);
        for (sum, requests) in kinds.zip(other.memory.iter().flat_map(|traffic| traffic.kinds)) {
            *sum += requests;
        }
    }
}
