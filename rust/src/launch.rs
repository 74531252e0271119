//! Running a kernel.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use gpuc_emulator::{self as emulator, Kernel, Memory};

use crate::analysis::Analysis;
use crate::backend::{Backend, inside, lock};
use crate::error::{ErrorKind, Result, from_device};
use crate::module::find;
use crate::{Buffer, Module};

/// A kernel with its shape and its arguments, from [`Module::launch`]. It may be run many times.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `run`"]
pub struct Launch<'a> {
    module: &'a Module,
    kernel: &'a str,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    arguments: Vec<Vec<u8>>,
    /// The first argument that is another device's buffer.
    stranger: Option<usize>,
}

fn extents<const AXES: usize>(given: [u32; AXES]) -> [u32; 3] {
    const { assert!(1 <= AXES && AXES <= 3, "a grid or a block has one to three extents") };
    std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1))
}

impl<'a> Launch<'a> {
    pub(crate) fn new(module: &'a Module, kernel: &'a str) -> Launch<'a> {
        Launch { module, kernel, grid: [1; 3], block: [1; 3], shared_bytes: 0, arguments: Vec::new(), stranger: None }
    }

    /// The number of blocks in one, two or three dimensions.
    pub fn grid<const AXES: usize>(self, blocks: [u32; AXES]) -> Self {
        Launch { grid: extents(blocks), ..self }
    }

    /// The number of threads of a block in one, two or three dimensions.
    pub fn block<const AXES: usize>(self, threads: [u32; AXES]) -> Self {
        Launch { block: extents(threads), ..self }
    }

    /// The size of each block's `extern __shared__` array.
    pub fn shared_bytes(self, bytes: u32) -> Self {
        Launch { shared_bytes: bytes, ..self }
    }

    /// Adds an argument by value. It must have its parameter's size, so write `2.0f32` for a `float`.
    pub fn arg<T: Pod>(mut self, value: T) -> Self {
        self.arguments.push(bytemuck::bytes_of(&value).to_vec());
        self
    }

    /// Adds a pointer to the buffer's first element.
    pub fn buffer<T: Pod>(mut self, buffer: &'a Buffer<T>) -> Self {
        if !Arc::ptr_eq(&buffer.device.backend, &self.module.device.backend) {
            self.stranger.get_or_insert(self.arguments.len());
        }
        self.arg(buffer.address())
    }

    /// Runs the kernel to its end, and gives the time that it took. What it prints goes to standard output.
    pub fn run(&self) -> Result<Duration> {
        let kernel = self.checked_kernel()?;
        match &*self.module.device.backend {
            Backend::Emulator(memory) => self.emulate(kernel, &lock(memory), None),
            Backend::Gpu(gpu) => {
                let handle = inside(gpu, || gpu.kernel(self.module.on_gpu, &kernel.name)).map_err(from_device)?;
                // SAFETY: the arguments have been checked against the kernel's parameters.
                let launch =
                    || unsafe { gpu.launch(handle, [self.grid, self.block], self.shared_bytes, &self.arguments) };
                inside(gpu, launch)
                    .map_err(|problem| ErrorKind::Kernel.because(format!("`{}`: {problem}", self.kernel)))
            }
        }
    }

    /// Runs the kernel, and tells `analysis` all that happens. The device must be the emulator, and the module one
    /// from [`Device::load_for_analysis`](crate::Device::load_for_analysis). The device is busy meanwhile, so the
    /// analysis must not use it.
    pub fn analyse(&self, analysis: &mut dyn Analysis) -> Result<Duration> {
        match &*self.module.device.backend {
            Backend::Emulator(memory) => self.emulate(self.checked_kernel()?, &lock(memory), Some(analysis)),
            Backend::Gpu(_) => Err(ErrorKind::Usage.because("an analysis needs the emulator, and not a GPU")),
        }
    }

    fn checked_kernel(&self) -> Result<&'a Kernel> {
        let kernel = find(&self.module.read.kernels, |kernel| &kernel.name, self.kernel, "kernel")?;
        let (name, wanted, given) = (self.kernel, kernel.parameters.len(), self.arguments.len());
        let mut sizes = kernel
            .parameters
            .iter()
            .zip(&self.arguments)
            .map(|(wanted, given)| (wanted.bytes as usize, given.len()))
            .enumerate();
        Err(ErrorKind::Usage.because(if wanted != given {
            format!("`{name}` takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" })
        } else if let Some((position, (wanted, given))) = sizes.find(|(_, (wanted, given))| wanted != given) {
            format!("argument {position} of `{name}` takes {wanted} bytes, not {given}")
        } else if let Some(position) = self.stranger {
            format!("argument {position} of `{name}` is a buffer of another device")
        } else {
            return Ok(kernel);
        }))
    }

    fn emulate(&self, kernel: &Kernel, memory: &Memory, analysis: Option<&mut dyn Analysis>) -> Result<Duration> {
        let mut parameters = vec![0; kernel.parameter_bytes as usize];
        for (parameter, argument) in kernel.parameters.iter().zip(&self.arguments) {
            parameters[parameter.offset as usize..][..argument.len()].copy_from_slice(argument);
        }
        let (&Launch { grid, block, shared_bytes, .. }, start) = (self, Instant::now());
        let launch = emulator::Launch { grid, block, shared_bytes, parameters: &parameters, ..Default::default() };
        let outcome = match analysis {
            Some(analysis) => kernel.launch_with(memory, &launch, analysis),
            None => kernel.launch(memory, &launch),
        };
        let outcome = outcome.map_err(|problem| ErrorKind::Kernel.because(problem))?;
        let time = start.elapsed();
        print!("{}", String::from_utf8_lossy(&outcome.printed));
        outcome.fault.map_or(Ok(time), |fault| Err(ErrorKind::Kernel.because(format!("`{}`: {fault}", self.kernel))))
    }
}
