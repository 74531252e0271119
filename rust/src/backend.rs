//! The memory of either kind of device, behind one set of calls.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuc_api::AddressSize;
use gpuc_api::gpu::Gpu;
use gpuc_emulator::Memory;

use crate::error::{Result, from_device};

pub enum Backend {
    Emulator(Box<Mutex<Memory>>),
    Gpu(Gpu),
}

pub fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The calling thread has the GPU's context only meanwhile, so other users of the driver are not disturbed.
pub fn inside<T>(gpu: &Gpu, work: impl FnOnce() -> std::result::Result<T, String>) -> std::result::Result<T, String> {
    gpu.enter()?;
    let (result, left) = (work(), gpu.leave());
    result.and_then(|value| left.map(|()| value))
}

impl Backend {
    /// Zeroed.
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        match self {
            Backend::Emulator(memory) => {
                lock(memory).allocate("a buffer", bytes as u64, AddressSize::Bits64).map_err(from_device)
            }
            Backend::Gpu(gpu) => {
                let cleared = || gpu.allocate(bytes).and_then(|address| gpu.clear(address, bytes).map(|()| address));
                inside(gpu, cleared).map_err(from_device)
            }
        }
    }

    /// After a GPU's fault this fails, and the memory goes with the device.
    pub fn free(&self, address: u64) {
        match self {
            Backend::Emulator(memory) => _ = lock(memory).free(address),
            Backend::Gpu(gpu) => _ = inside(gpu, || gpu.free(address)),
        }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        match self {
            Backend::Emulator(memory) => {
                lock(memory).bytes(address, bytes.len()).map(|place| place.copy_from_slice(bytes)).map_err(from_device)
            }
            Backend::Gpu(gpu) => inside(gpu, || gpu.write(address, bytes)).map_err(from_device),
        }
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        match self {
            Backend::Emulator(memory) => lock(memory)
                .bytes_unnoted(address, bytes.len())
                .map(|found| bytes.copy_from_slice(found))
                .map_err(from_device),
            Backend::Gpu(gpu) => inside(gpu, || gpu.read(address, bytes)).map_err(from_device),
        }
    }
}
