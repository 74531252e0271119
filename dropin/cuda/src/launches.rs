//! Kernel launches, and occupancy.

use std::io::Write;

use gpuc_emulator::{Launch, limits};

use crate::boundary::{In, Out, Pointer, report};
use crate::devices::{MULTIPROCESSOR_BLOCKS, MULTIPROCESSOR_THREADS, MULTIPROCESSORS};
use crate::driver::{Driver, Handle};
use crate::modules::most_threads;
use crate::status::{Outcome, Status, require};
use crate::work::Work;

/// A launch with its own copy of the parameters.
#[derive(Clone)]
pub struct KernelLaunch {
    pub function: Handle,
    pub shape: Shape,
    pub parameters: Vec<u8>,
}

/// As `CUlaunchConfig` and `CUDA_KERNEL_NODE_PARAMS` have it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Configuration {
    shape: Shape,
    stream: Handle,
}

/// An array of pointers.
pub type Pointers = In<Pointer<u8>>;

/// The buffer among the `extra` options: pairs of a tag and a pointer, up to a zero.
fn packed(extra: Pointers) -> Outcome<Vec<u8>> {
    let (mut buffer, mut len) = (None, None);
    for index in (0..).step_by(2) {
        match extra.at(index).get()?.address() {
            0 => break,
            1 => buffer = Some(extra.at(index + 1).get()?),
            2 => len = Some(extra.at(index + 1).get()?.cast::<usize>().get()?),
            _ => return Err(Status::InvalidValue),
        }
    }
    let (buffer, len) = buffer.zip(len).ok_or(Status::InvalidValue)?;
    Ok(buffer.bytes(len.min(limits::PARAMETER_BYTES as usize))?.to_vec())
}

impl Driver {
    pub fn kernel_work(&self, function: Handle, shape: Shape, listed: Pointers, extra: Pointers) -> Outcome<Work> {
        let kernel = self.kernel(function)?;
        require(listed.is_null() || extra.is_null())?;
        let mut parameters = if extra.is_null() { vec![0; kernel.parameter_bytes as usize] } else { packed(extra)? };
        for (index, parameter) in kernel.parameters.iter().enumerate().filter(|_| extra.is_null()) {
            let value = listed.at(index).get()?.bytes(parameter.bytes as usize)?;
            parameters[parameter.offset as usize..][..value.len()].copy_from_slice(value);
        }
        require(shape.shared_bytes <= self.functions.get(function)?.most_dynamic_shared)?;
        Ok(Work::Kernel(KernelLaunch { function, shape, parameters }))
    }

    /// As on a GPU, a fault is not the launch's own error, but that of every later call in the context.
    pub fn run_kernel(&mut self, KernelLaunch { function, shape, parameters }: &KernelLaunch) -> Outcome {
        let (kernel, Shape { grid, block, shared_bytes }) = (self.kernel(*function)?, *shape);
        let outcome =
            kernel.launch(&self.memory, &Launch { grid, block, shared_bytes, parameters, ..Launch::default() })?;
        if !outcome.printed.is_empty() {
            let mut stdout = std::io::stdout().lock();
            _ = stdout.write_all(&outcome.printed).and_then(|()| stdout.flush());
        }
        if let Some(fault) = outcome.fault {
            report(format_args!("error in `{}`: {fault}", kernel.name));
            self.contexts.get_mut(self.context()?)?.fault = Some(Status::of_fault(fault.kind));
        }
        Ok(())
    }

    fn resident_blocks(&self, function: Handle, threads: u32, shared_bytes: usize) -> Outcome<u32> {
        let kernel = self.kernel(function)?;
        require((1..=i32::MAX as u32).contains(&threads))?;
        let shared = shared_bytes.saturating_add(kernel.static_shared_bytes as usize).max(1);
        let by_threads =
            if threads > most_threads(kernel) { 0 } else { MULTIPROCESSOR_THREADS / threads.next_multiple_of(32) };
        Ok(by_threads.min((limits::SHARED_BYTES as usize / shared) as u32).min(MULTIPROCESSOR_BLOCKS))
    }
}

calls! {
    fn cuLaunchKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers, extra: Pointers,
    ) {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        driver.submit(stream, driver.kernel_work(function, shape, parameters, extra)?)
    }

    fn cuLaunchKernelEx(driver, configuration: In<Configuration>, function: Handle, parameters: Pointers, extra: Pointers) {
        let Configuration { shape, stream } = configuration.get()?;
        driver.submit(stream, driver.kernel_work(function, shape, parameters, extra)?)
    }

    fn cuLaunchCooperativeKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers,
    ) {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        let [blocks, threads] = [shape.grid, shape.block].map(|extents| extents.into_iter().fold(1, u32::saturating_mul));
        if blocks > MULTIPROCESSORS * driver.resident_blocks(function, threads, shared_bytes as usize)? {
            return Err(Status::CooperativeLaunchTooLarge);
        }
        driver.submit(stream, driver.kernel_work(function, shape, parameters, Pointer::NULL)?)
    }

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
