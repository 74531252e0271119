//! Kernel launches.

use std::io::Write;

use gpuc_base::Abi;
use gpuc_emulator::{Launch, limits};

use crate::boundary::{In, Pointer, report};
use crate::devices::MULTIPROCESSORS;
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
    attributes: In<Attribute>,
    attribute_count: u32,
}

/// `CUlaunchAttribute`
#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

const COOPERATIVE: u32 = 2;
const CLUSTER_SHAPE: u32 = 4;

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
        let threads = shape.block.into_iter().fold(1, u32::saturating_mul);
        require((1..=most_threads(kernel)).contains(&threads) && !shape.grid.contains(&0))?;
        require(parameters.len() >= kernel.parameter_bytes as usize)?;
        Ok(Work::Kernel(KernelLaunch { function, shape, parameters }))
    }

    /// As on a GPU, a fault is not the launch's own error, but that of every later call in the context.
    pub fn run_kernel(&mut self, KernelLaunch { function, shape, parameters }: &KernelLaunch) -> Outcome {
        let (kernel, Shape { grid, block, shared_bytes }) = (self.kernel(*function)?, *shape);
        let abi = if cfg!(windows) { Abi::Windows } else { Abi::Linux };
        let launch = Launch { grid, block, shared_bytes, parameters, abi, ..Launch::default() };
        let outcome = self.inspector.borrow_mut().launch(kernel, &self.memory, &launch)?;
        if !outcome.printed.is_empty() {
            print(&outcome.printed);
        }
        if let Some(fault) = outcome.fault {
            report(format_args!("error in `{}`: {fault}", kernel.name));
            self.contexts.get_mut(self.context()?)?.fault = Some(Status::of_fault(fault.kind));
        }
        Ok(())
    }

    /// All of a cooperative launch's blocks must be on the device at once.
    fn check_cooperative(&self, function: Handle, shape: Shape) -> Outcome {
        let [blocks, threads] =
            [shape.grid, shape.block].map(|extents| extents.into_iter().fold(1, u32::saturating_mul));
        let room = MULTIPROCESSORS * self.resident_blocks(function, threads, shape.shared_bytes as usize)?;
        if blocks <= room { Ok(()) } else { Err(Status::CooperativeLaunchTooLarge) }
    }
}

/// The program's own output may be waiting in the C library's buffer, and must come first.
fn print(text: &[u8]) {
    unsafe extern "C" {
        fn fflush(file: *mut std::ffi::c_void) -> i32;
    }
    // SAFETY: a null pointer stands for all files.
    unsafe { fflush(std::ptr::null_mut()) };
    let mut stdout = std::io::stdout().lock();
    _ = stdout.write_all(text).and_then(|()| stdout.flush());
}

calls! {
    fn cuLaunchKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers, extra: Pointers,
    ) + "_ptsz" {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        driver.submit(stream, driver.kernel_work(function, shape, parameters, extra)?)
    }

    fn cuLaunchKernelEx(
        driver, configuration: In<Configuration>, function: Handle, parameters: Pointers, extra: Pointers,
    ) + "_ptsz" {
        let Configuration { shape, stream, attributes, attribute_count } = configuration.get()?;
        for Attribute { id, value, .. } in attributes.list(attribute_count as usize)? {
            match id {
                COOPERATIVE if value[0] != 0 => driver.check_cooperative(function, shape)?,
                CLUSTER_SHAPE if value[..3].iter().any(|&extent| extent > 1) => return Err(Status::NotSupported),
                // The others are hints, or allow overlaps that never happen here.
                _ => {}
            }
        }
        driver.submit(stream, driver.kernel_work(function, shape, parameters, extra)?)
    }

    fn cuLaunchCooperativeKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers,
    ) + "_ptsz" {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        driver.check_cooperative(function, shape)?;
        driver.submit(stream, driver.kernel_work(function, shape, parameters, Pointer::NULL)?)
    }
}
