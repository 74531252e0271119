//! What the driver knows of an address.

use super::transfer::{DEVICE, HOST};
use super::{Allocation, WIDE};
use crate::boundary::{In, Out, Pointer};
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};

const DEVICE_POINTER: i32 = 3;

/// The allocation or the registered range around an address.
struct Found {
    start: u64,
    len: usize,
    kind: Allocation,
    context: Handle,
}

impl Driver {
    fn around(&self, address: u64) -> Outcome<Found> {
        if let Some(range) = self.registered_at(address) {
            let context = self.registered.owner(Handle(range.start as usize))?;
            return Ok(Found { start: range.start, len: range.len, kind: Allocation::Host(range.flags), context });
        }
        self.allocation(self.memory.unified_extent(address).ok_or(Status::InvalidValue)?)
    }

    /// A module's variable counts as device memory of the present context.
    fn allocation(&self, (start, len): (u64, u64)) -> Outcome<Found> {
        let handle = Handle(start as usize);
        let context = self.allocations.owner(handle).or_else(|_| self.context())?;
        Ok(Found { start, len: len as usize, kind: self.allocations.get(handle).copied().unwrap_or(WIDE), context })
    }

    /// Writes one `CUpointer_attribute`.
    fn pointer_attribute(&mut self, value: Out<u8>, number: i32, address: u64) -> Outcome {
        let address = self.mirrored_at(address).unwrap_or(address);
        let Found { start, len, kind, context } = self.around(address)?;
        match number {
            1 => value.cast().set(context),
            2 => value.cast().set(if matches!(kind, Allocation::Host(_)) { HOST } else { DEVICE }),
            DEVICE_POINTER => match self.registered_at(address) {
                Some(range) => value.cast().set(self.mirror_address(range, address)?),
                None => value.cast().set(address),
            },
            4 => require(!matches!(kind, Allocation::Device(_))).and_then(|()| value.cast().set(address)),
            // Every copy is synchronous, and all memory is mapped.
            6 | 13 => value.cast().set(1u32),
            7 | 11 => value.cast().set(start),
            8 => value.cast().set(u32::from(kind == Allocation::Managed)),
            // The device's number, and sharing with other processes and devices.
            9 | 10 | 15 => value.cast().set(0u32),
            12 => value.cast().set(len),
            // Reading and writing.
            16 => value.cast().set(3u32),
            5 | 14 | 17..=22 => Err(Status::NotSupported),
            _ => Err(Status::InvalidValue),
        }
    }

    /// Hints about where memory should live mean nothing when there is one memory.
    fn take_hint(&mut self, address: u64, bytes: usize, stream: Handle) -> Outcome {
        self.context().and(self.capture_of(stream))?;
        require(bytes > 0 && self.around(address)?.kind == Allocation::Managed)?;
        Ok(self.memory.bytes_unnoted(address, bytes).map(drop)?)
    }
}

calls! {
    fn cuMemHostGetDevicePointer_v2(driver, address: Out<u64>, host: u64, flags: u32) {
        driver.context().and(require(flags == 0 && !matches!(driver.around(host)?.kind, Allocation::Device(_))))?;
        driver.pointer_attribute(address.cast(), DEVICE_POINTER, host)
    }

    fn cuMemHostGetFlags(driver, flags: Out<u32>, host: u64) {
        let Allocation::Host(given) = driver.around(host)?.kind else { return Err(Status::InvalidValue) };
        flags.set(given)
    }

    fn cuMemGetAddressRange_v2(driver, start: Out<u64>, len: Out<usize>, address: u64) {
        driver.context()?;
        let found = driver.memory.extent(address).map_or_else(|| driver.around(address), |it| driver.allocation(it));
        let found = found.map_err(|_| Status::NotFound)?;
        start.offer(found.start);
        len.offer(found.len);
        Ok(())
    }

    fn cuPointerGetAttribute(driver, value: Out<u8>, number: i32, address: u64) {
        driver.pointer_attribute(value, number, address)
    }

    /// What is not known of a pointer is zero.
    fn cuPointerGetAttributes(driver, count: u32, numbers: In<i32>, values: In<Pointer<u8>>, address: u64) {
        for (number, value) in numbers.list(count as usize)?.into_iter().zip(values.list(count as usize)?) {
            match (driver.pointer_attribute(value, number, address), number) {
                (Err(Status::InvalidValue), 2 | 6 | 8..=10 | 13 | 15 | 16) => value.cast().set(0u32)?,
                (Err(Status::InvalidValue), 1 | 3 | 4 | 7 | 11 | 12) => value.cast().set(0u64)?,
                (outcome, _) => outcome?,
            }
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
        driver.take_hint(address, bytes, stream)
    }

    fn cuMemPrefetchAsync_v2(driver, address: u64, bytes: usize, _place: u64, flags: u32, stream: Handle) + "_ptsz" {
        require(flags == 0).and_then(|()| driver.take_hint(address, bytes, stream))
    }

    fn cuMemAdvise | cuMemAdvise_v2(driver, address: u64, bytes: usize, advice: u32) {
        require((1..=6).contains(&advice)).and_then(|()| driver.take_hint(address, bytes, Handle::NULL))
    }

    fn cuStreamAttachMemAsync(driver, stream: Handle, address: u64, bytes: usize, flags: u32) + "_ptsz" {
        require(matches!(flags, 1 | 2 | 4)).and_then(|()| driver.take_hint(address, bytes.max(1), stream))
    }
}
