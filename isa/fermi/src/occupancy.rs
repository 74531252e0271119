//! How many warps a multiprocessor can hold at once.

use crate::limits;

pub const WARPS: u32 = 48;
const BLOCKS: u32 = 8;
const REGISTER_FILE: u32 = 32 << 10;
/// Registers go to a warp in units of this many, and to warps in pairs.
const REGISTER_UNIT: u32 = 64;
const SHARED_UNIT: u32 = 128;

/// The warps that are resident, with blocks of `threads`.
pub fn resident_warps(threads: u32, registers: u32, shared_bytes: u32) -> u32 {
    let warps = threads.div_ceil(32).max(1);
    let by_registers = REGISTER_FILE / (32 * registers.max(1)).next_multiple_of(REGISTER_UNIT) / 2 * 2 / warps;
    let by_shared = limits::SHARED_BYTES / shared_bytes.max(1).next_multiple_of(SHARED_UNIT);
    warps * BLOCKS.min(WARPS / warps).min(by_registers).min(by_shared)
}

/// The most registers with which this many blocks are resident.
pub fn registers_for(threads: u32, blocks: u32) -> u32 {
    let warps = threads.div_ceil(32).saturating_mul(blocks).clamp(1, WARPS).next_multiple_of(2);
    (REGISTER_FILE / warps / REGISTER_UNIT * REGISTER_UNIT / 32).min(limits::REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_and_shared_memory_each_limit_the_warps() {
        assert_eq!(resident_warps(256, 20, 0), 48);
        assert_eq!(resident_warps(256, 21, 0), 40);
        assert_eq!(resident_warps(256, 63, 0), 16);
        assert_eq!(resident_warps(256, 16, 20 << 10), 16);
        assert_eq!(resident_warps(32, 16, 0), 8);
        assert_eq!([registers_for(1024, 1), registers_for(256, 6), registers_for(128, 1)], [32, 20, 63]);
    }
}
