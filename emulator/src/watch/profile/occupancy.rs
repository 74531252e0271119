//! How many warps one multiprocessor of the module's target would hold at a time.

use crate::engine::Context;
use crate::program::Facts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The architecture whose multiprocessor is meant: 75 for sm_75.
    pub target: u32,
    pub blocks: u32,
    pub warps: u32,
    pub most_warps: u32,
    /// `warps`, `blocks`, `shared memory` or `registers`.
    pub limit: &'static str,
    pub shared_bytes: u32,
    /// For each thread. PTX does not say.
    pub registers: Option<u32>,
}

/// From each architecture on, the warps, the blocks and the kilobytes of shared memory that a multiprocessor holds.
const MULTIPROCESSORS: [(u32, u32, u32, u32); 17] = [
    (20, 48, 8, 48),
    (30, 64, 16, 48),
    (37, 64, 16, 112),
    (50, 64, 32, 64),
    (52, 64, 32, 96),
    (53, 64, 32, 64),
    (61, 64, 32, 96),
    (62, 64, 32, 64),
    (70, 64, 32, 96),
    (75, 32, 16, 64),
    (80, 64, 32, 164),
    (86, 48, 16, 100),
    (87, 48, 16, 164),
    (89, 48, 24, 100),
    (90, 64, 32, 228),
    (101, 48, 24, 228),
    (120, 48, 24, 100),
];

/// Fermi gives its registers to warps in units of 64, and to two warps at a time.
fn fermi_warps(registers: u32) -> u32 {
    32_768 / (32 * registers.clamp(1, 255)).next_multiple_of(64) / 2 * 2
}

impl Occupancy {
    pub(super) fn of(context: &Context<'_>, facts: &Facts) -> Occupancy {
        let target = facts.target.max(20);
        let row = MULTIPROCESSORS.into_iter().rfind(|row| row.0 <= target);
        let ((_, most_warps, most_blocks, kilobytes), registers) =
            (row.unwrap_or(MULTIPROCESSORS[0]), facts.register_count);
        let shared_bytes = (context.shared_bytes - facts.shared_gaps).saturating_sub(facts.notes.shared_gaps());
        let taken = match target {
            ..30 => shared_bytes.next_multiple_of(128),
            30..80 => shared_bytes.next_multiple_of(256),
            // The system keeps a kilobyte of each block's.
            80.. => shared_bytes.next_multiple_of(128) + 1024,
        };
        let warps = context.block_threads.div_ceil(32);
        let limits = [
            (most_warps / warps, "warps"),
            (most_blocks, "blocks"),
            ((kilobytes << 10).checked_div(taken).unwrap_or(u32::MAX), "shared memory"),
            (registers.map_or(u32::MAX, |registers| fermi_warps(registers) / warps), "registers"),
        ];
        let (blocks, limit) = limits.into_iter().min_by_key(|limit| limit.0).unwrap_or(limits[0]);
        Occupancy { target, blocks, warps: blocks * warps, most_warps, limit, shared_bytes, registers }
    }

    pub fn fraction(&self) -> f64 {
        f64::from(self.warps) / f64::from(self.most_warps)
    }
}
