//! Memory on a device.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::Device;
use crate::error::{ErrorKind, Result};

/// An array in a device's memory, which is freed when this is dropped. For records, `T` is a `#[repr(C)]` struct
/// that derives bytemuck's [`Pod`].
#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) device: Device,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Buffer<T>> {
        let address = device.backend.allocate(len.saturating_mul(size_of::<T>()))?;
        Ok(Buffer { device: device.clone(), address, len, element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its address on the device, for a pointer inside a record.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Copies all of it to the host.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len];
        self.device.backend.read(self.address, bytemuck::cast_slice_mut(&mut values)).map(|()| values)
    }

    /// Replaces all of it. There must be as many values as elements.
    pub fn write(&self, values: &[T]) -> Result<()> {
        if values.len() != self.len {
            return Err(ErrorKind::Usage.because(format!(
                "the buffer has {} elements, not {}",
                self.len,
                values.len()
            )));
        }
        self.device.backend.write(self.address, bytemuck::cast_slice(values))
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.device.backend.free(self.address);
    }
}
