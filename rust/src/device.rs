//! Where kernels run.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use gpuc_api::gpu::Gpu;
use gpuc_emulator::Watch;

use crate::backend::Backend;
use crate::error::{Result, from_device};
use crate::{Buffer, Module};

/// A GPU or the emulator, with memory of its own. A clone is the same device, and threads may share it.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: Arc<Backend>,
    name: Arc<str>,
}

impl Device {
    /// The first GPU if NVIDIA's driver has one, and else the emulator.
    pub fn new() -> Device {
        Device::gpu(0).unwrap_or_else(|_| Device::emulator())
    }

    /// The GPU of that number, from 0. The driver is loaded only now, so a program needs none to start.
    pub fn gpu(number: u32) -> Result<Device> {
        let gpu = Gpu::open(number).map_err(from_device)?;
        let name = gpu.leave().and_then(|()| gpu.name()).map_err(from_device)?.into();
        Ok(Device { backend: Arc::new(Backend::Gpu(gpu)), name })
    }

    /// Runs kernels on the host's cores, and says where a faulty one went wrong.
    pub fn emulator() -> Device {
        Device { backend: Arc::new(Backend::Emulator(Box::default())), name: "emulator".into() }
    }

    /// What the driver calls the GPU, or `emulator`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Loads an [`Image`](crate::Image), or the bytes of a file with 64-bit PTX, a Fermi cubin or a fatbin.
    pub fn load(&self, image: impl AsRef<[u8]>) -> Result<Module> {
        Module::load(self, image.as_ref(), Watch::Nothing)
    }

    /// The same, for [`Launch::analyse`](crate::Launch::analyse). The kernels run on one host thread of the emulator.
    pub fn load_for_analysis(&self, image: impl AsRef<[u8]>) -> Result<Module> {
        Module::load(self, image.as_ref(), Watch::Observe)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self, len)
    }

    /// A buffer with a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.zeros(values.len())?;
        buffer.write(values).map(|()| buffer)
    }
}

impl Default for Device {
    fn default() -> Device {
        Device::new()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name).finish()
    }
}
