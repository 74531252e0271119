//! The program's own memory, registered with the driver. Kernels then reach it directly.

use std::ptr::NonNull;

use super::transfer::host_pointer;
use crate::driver::{Driver, Handle};
use crate::status::{Status, require, supported};

#[derive(Clone, Copy)]
pub struct Registered {
    pub start: u64,
    pub len: usize,
    pub flags: u32,
    /// The range's address on the device. It differs from `start` only where that is below 4 GB.
    pub address: u64,
}

impl Driver {
    /// The range around an address of the host's.
    pub fn registered_at(&self, address: u64) -> Option<Registered> {
        self.registered.values().copied().find(|range| address.wrapping_sub(range.start) < range.len as u64)
    }

    /// The host's address for a device address in a registered range.
    pub fn registered_host_address(&self, address: u64) -> Option<u64> {
        let range = self.registered.values().find(|range| address.wrapping_sub(range.address) < range.len as u64)?;
        Some(range.start + (address - range.address))
    }

    /// Whether the host reaches the memory at a device address too.
    pub fn is_mapped(&self, address: u64) -> bool {
        let is_shared = address >> 56 == 0 && self.memory.unified_extent(address).is_some();
        is_shared || self.registered_host_address(address).is_some()
    }
}

calls! {
    fn cuMemHostRegister | cuMemHostRegister_v2(driver, start: u64, len: usize, flags: u32) {
        let context = driver.context()?;
        let end = start.saturating_add(len as u64);
        let host = NonNull::new(host_pointer(start)).ok_or(Status::InvalidValue)?;
        require(len > 0 && end >> 56 == 0 && flags < 0x10)?;
        // The emulator would not stop a kernel's write to read-only memory, and a device's registers are not memory.
        const REGISTERS_OR_READ_ONLY: u32 = 4 | 8;
        supported(flags & REGISTERS_OR_READ_ONLY == 0).and_then(|()| driver.refuse_unsafe_call())?;
        let overlaps = |range: &Registered| range.start < end && start < range.start + range.len as u64;
        if driver.registered.values().any(overlaps) {
            return Err(Status::HostMemoryAlreadyRegistered);
        }
        require(driver.memory.unified_extent(start).is_none())?;
        let address = driver.memory.map("registered host memory", host, len).map_err(|_| Status::OutOfMemory)?;
        driver.registered.add_as(Handle(start as usize), context, Registered { start, len, flags, address });
        Ok(())
    }

    fn cuMemHostUnregister(driver, start: u64) {
        let context = driver.context()?;
        require(start != 0).and_then(|()| driver.refuse_unsafe_call())?;
        let range = driver.registered.remove(Handle(start as usize)).map_err(|_| Status::HostMemoryNotRegistered)?;
        driver.release(range.address);
        driver.when_idle(Handle::NULL, move |driver| driver.show_fault(context))
    }
}
