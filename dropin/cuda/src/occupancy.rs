//! How many blocks fit on the device that we describe. Threads and shared memory limit them; registers never do.

use gpuc_emulator::limits;

use crate::boundary::Out;
use crate::devices::{MULTIPROCESSOR_BLOCKS, MULTIPROCESSOR_THREADS, MULTIPROCESSORS};
use crate::driver::{Driver, Handle};
use crate::modules::most_threads;
use crate::status::{Outcome, Status, require};

impl Driver {
    /// On one multiprocessor.
    pub fn resident_blocks(&self, function: Handle, threads: u32, shared_bytes: usize) -> Outcome<u32> {
        let kernel = self.kernel(function)?;
        require((1..=i32::MAX as u32).contains(&threads))?;
        let shared = shared_bytes.saturating_add(kernel.static_shared_bytes as usize).max(1);
        let is_allowed = threads <= most_threads(kernel)
            && shared_bytes <= self.functions.get(function)?.most_dynamic_shared as usize;
        let by_threads = if !is_allowed { 0 } else { MULTIPROCESSOR_THREADS / threads.next_multiple_of(32) };
        Ok(by_threads.min((limits::SHARED_BYTES as usize / shared) as u32).min(MULTIPROCESSOR_BLOCKS))
    }
}

calls! {
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor | cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        driver, blocks: Out<u32>, function: Handle, threads: u32, shared_bytes: usize,
    ) {
        blocks.set(driver.resident_blocks(function, threads, shared_bytes)?)
    }

    fn cuOccupancyMaxPotentialBlockSize | cuOccupancyMaxPotentialBlockSizeWithFlags(
        driver, grid: Out<u32>, block: Out<u32>, function: Handle, shared_for: Option<extern "system" fn(u32) -> usize>,
        shared_bytes: usize, limit: u32,
    ) {
        let most = most_threads(driver.kernel(function)?).min(if limit == 0 { u32::MAX } else { limit });
        let mut best = (0, 0, 0);
        for threads in (32..most).step_by(32).chain([most]) {
            let blocks = driver.resident_blocks(function, threads, shared_for.map_or(shared_bytes, |bytes| bytes(threads)))?;
            best = best.max((blocks * threads, if blocks == 0 { 0 } else { threads }, blocks));
        }
        block.set(best.1).and(grid.set(best.2 * MULTIPROCESSORS))
    }

    fn cuOccupancyAvailableDynamicSMemPerBlock(driver, bytes: Out<usize>, function: Handle, blocks: u32) {
        let share = limits::SHARED_BYTES.checked_div(blocks).ok_or(Status::InvalidValue)?;
        let dynamic = share.saturating_sub(driver.kernel(function)?.static_shared_bytes);
        bytes.set(dynamic.min(driver.functions.get(function)?.most_dynamic_shared) as usize)
    }
}
