//! Pointer attributes, and hints about managed memory.

use super::transfer::{DEVICE, HOST};
use super::{Allocation, WIDE};
use crate::driver::{Driver, Handle};
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require};

const DEVICE_POINTER: i32 = 3;

/// The allocation or the registered range around an address.
struct Found {
    start: u64,
    len: usize,
    kind: Allocation,
    context: Handle,
}

/// The size of an attribute's value.
#[derive(Clone, Copy)]
enum Width {
    Word,
    Address,
}

impl Width {
    fn of(number: i32) -> Outcome<Width> {
        match number {
            2 | 6 | 8..=10 | 13 | 15 | 16 | 21 | 22 => Ok(Width::Word),
            1 | 3 | 4 | 7 | 11 | 12 | 14 | 17..=20 => Ok(Width::Address),
            // The tokens for a peer's kernel driver.
            5 => Err(Status::NotSupported),
            _ => Err(Status::InvalidValue),
        }
    }

    /// # Safety
    /// `place` is null, or has room for an attribute of this width.
    unsafe fn write(self, place: Out<u8>, value: u64) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Width::Word => place.cast().set(value as u32),
                Width::Address => place.cast().set(value),
            }
        }
    }
}

impl Driver {
    fn around(&self, address: u64) -> Outcome<Found> {
        if let Some(range) = self.registered_at(address) {
            let context = self.registered.owner(Handle(range.start as usize))?;
            return Ok(Found { start: range.start, len: range.len, kind: Allocation::Host(range.flags), context });
        }
        self.allocation(self.memory.unified_extent(address).ok_or(Status::InvalidValue)?)
    }

    /// A module's variable counts as device or managed memory of the present context.
    fn allocation(&self, (start, len): (u64, u64)) -> Outcome<Found> {
        let handle = Handle(start as usize);
        let context = self.allocations.owner(handle).or_else(|_| self.context())?;
        let variable = if self.memory.has_own_pages(start) { Allocation::Managed } else { WIDE };
        Ok(Found { start, len: len as usize, kind: self.allocations.get(handle).copied().unwrap_or(variable), context })
    }

    /// One `CUpointer_attribute`.
    fn pointer_attribute(&self, number: i32, address: u64) -> Outcome<u64> {
        let address = self.registered_host_address(address).unwrap_or(address);
        let Found { start, len, kind, context } = self.around(address)?;
        Ok(match number {
            1 => context.0 as u64,
            2 => if matches!(kind, Allocation::Host(_)) { HOST } else { DEVICE }.into(),
            DEVICE_POINTER => match self.registered_at(address) {
                Some(range) => range.address + (address - range.start),
                None => address,
            },
            4 => require(!matches!(kind, Allocation::Device(_))).map(|()| address)?,
            // Synchronous copies always wait, and all memory is mapped.
            6 | 13 => 1,
            // The start address also serves as the identifier of the buffer and of the memory block.
            7 | 11 | 19 | 20 => start,
            8 => (kind == Allocation::Managed).into(),
            12 | 18 => len as u64,
            // Reading and writing.
            16 => 3,
            // It lies in no locality domain.
            22 => u32::MAX.into(),
            17 => self.pools.pool_of(start).0 as u64,
            // The device's number, and the ways of sharing and of decompressing it.
            _ => 0,
        })
    }

    /// Checks a hint about where memory should be placed. The hint has no effect, because host and device share one
    /// memory.
    fn check_hint(&mut self, address: u64, bytes: usize, stream: Handle) -> Outcome {
        self.context().and(self.capture_of(stream))?;
        require(bytes > 0 && self.around(address)?.kind == Allocation::Managed)?;
        Ok(self.memory.locate(address, bytes).map(drop)?)
    }
}

calls! {
    fn cuMemHostGetDevicePointer_v2(driver, address: Out<u64>, host: u64, flags: u32) {
        driver.context().and(require(flags == 0 && !matches!(driver.around(host)?.kind, Allocation::Device(_))))?;
        address.set(driver.pointer_attribute(DEVICE_POINTER, host)?)
    }

    fn cuMemHostGetFlags(driver, flags: Out<u32>, host: u64) {
        let Allocation::Host(given) = driver.around(host)?.kind else { return Err(Status::InvalidValue) };
        flags.set(given)
    }

    fn cuMemGetAddressRange_v2(driver, start: Out<u64>, len: Out<usize>, address: u64) {
        driver.context()?;
        let found = driver.memory.extent(address).map_or_else(|| driver.around(address), |it| driver.allocation(it));
        let found = found.map_err(|_| Status::NotFound)?;
        start.set_optional(found.start);
        len.set_optional(found.len);
        Ok(())
    }

    fn cuPointerGetAttribute(driver, value: Out<u8>, number: i32, address: u64) {
        Width::of(number)?.write(value, driver.pointer_attribute(number, address)?)
    }

    /// An attribute that is unknown for the pointer is returned as zero.
    fn cuPointerGetAttributes(driver, count: u32, numbers: In<i32>, values: In<Out<u8>>, address: u64) {
        for (number, value) in numbers.list(count as usize)?.into_iter().zip(values.list(count as usize)?) {
            let found = driver.pointer_attribute(number, address);
            Width::of(number)?.write(value, if found == Err(Status::InvalidValue) { 0 } else { found? })?;
        }
        Ok(())
    }

    /// Only whether copies are synchronous can be set.
    fn cuPointerSetAttribute(driver, value: In<u32>, number: i32, address: u64) {
        driver.around(address).and(value.get()).and(require(number == 6))
    }

    fn cuMemPrefetchAsync(driver, address: u64, bytes: usize, device: i32, stream: Handle) + "_ptsz" {
        const CPU: i32 = -1;
        if device != CPU {
            crate::devices::check(device)?;
        }
        driver.check_hint(address, bytes, stream)
    }

    fn cuMemPrefetchAsync_v2(driver, address: u64, bytes: usize, _place: u64, flags: u32, stream: Handle) + "_ptsz" {
        require(flags == 0).and_then(|()| driver.check_hint(address, bytes, stream))
    }

    fn cuMemAdvise | cuMemAdvise_v2(driver, address: u64, bytes: usize, advice: u32) {
        require((1..=6).contains(&advice)).and_then(|()| driver.check_hint(address, bytes, Handle::NULL))
    }

    fn cuStreamAttachMemAsync(driver, stream: Handle, address: u64, bytes: usize, flags: u32) + "_ptsz" {
        driver.refuse_in_capture(stream)?;
        require(matches!(flags, 1 | 2 | 4)).and_then(|()| driver.check_hint(address, bytes.max(1), stream))
    }
}
