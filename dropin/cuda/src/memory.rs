//! Allocations. Host and managed memory have the same address on both sides.

use gpuc_api::AddressSize;
use gpuc_emulator::limits;

use crate::boundary::{In, Out, Pointer, log};
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allocation {
    Device(AddressSize),
    Host,
    Managed,
}

const DEVICE: Allocation = Allocation::Device(AddressSize::Bits64);

pub const PITCH_ALIGNMENT: usize = 512;

impl Driver {
    pub fn allocate(&mut self, kind: Allocation, bytes: usize) -> Outcome<u64> {
        let context = self.context()?;
        require(bytes > 0)?;
        let allocated = match kind {
            Allocation::Device(size) => self.memory.allocate("a buffer from cuMemAlloc", bytes as u64, size),
            Allocation::Host => self.memory.allocate_mapped("a buffer from cuMemHostAlloc", bytes as u64),
            Allocation::Managed => self.memory.allocate_mapped("a buffer from cuMemAllocManaged", bytes as u64),
        };
        let address = allocated.inspect_err(|error| log(format_args!("{error}"))).map_err(|_| Status::OutOfMemory)?;
        self.allocations.add_as(Handle(address as usize), context, kind);
        Ok(address)
    }

    fn allocate_into(&mut self, address: Out<u64>, kind: Allocation, bytes: usize) -> Outcome {
        require(!address.is_null())?;
        address.set(self.allocate(kind, bytes)?)
    }

    pub fn free(&mut self, address: u64, on_host: bool) -> Outcome {
        self.context()?;
        if address == 0 {
            return Ok(());
        }
        let handle = Handle(address as usize);
        require(self.allocations.get(handle).is_ok_and(|&kind| (kind == Allocation::Host) == on_host))?;
        self.allocations.remove(handle)?;
        Ok(self.memory.free(address)?)
    }

    /// Writes one `CUpointer_attribute`. A module's variable counts as device memory of the present context.
    fn pointer_attribute(&self, value: Out<u8>, number: i32, address: u64) -> Outcome {
        let (start, len) = self.memory.extent(address).ok_or(Status::InvalidValue)?;
        let handle = Handle(start as usize);
        let kind = self.allocations.get(handle).copied().unwrap_or(DEVICE);
        match number {
            1 => value.cast().set(self.allocations.owner(handle).or_else(|_| self.context())?),
            2 => value.cast().set(if kind == Allocation::Host { 1u32 } else { 2 }),
            3 => value.cast().set(address),
            4 => require(!matches!(kind, Allocation::Device(_))).and_then(|()| value.cast().set(address)),
            7 | 11 => value.cast().set(start),
            8 => value.cast().set(u32::from(kind == Allocation::Managed)),
            9 => value.cast().set(0i32),
            12 => value.cast().set(len as usize),
            13 => value.cast().set(1u32),
            _ => Err(Status::NotSupported),
        }
    }
}

calls! {
    fn cuMemGetInfo_v2(driver, free: Out<usize>, total: Out<usize>) {
        driver.context()?;
        free.offer(driver.memory.available() as usize);
        total.offer(limits::GLOBAL_BYTES as usize);
        Ok(())
    }

    fn cuMemAlloc_v2 | cuMemAllocAsync(driver, address: Out<u64>, bytes: usize) {
        driver.allocate_into(address, DEVICE, bytes)
    }

    fn cuMemAllocPitch_v2(driver, address: Out<u64>, pitch: Out<usize>, width: usize, height: usize, element: u32) {
        require(matches!(element, 4 | 8 | 16))?;
        let padded = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Status::InvalidValue)?;
        pitch.set(padded).and_then(|()| driver.allocate_into(address, DEVICE, padded.saturating_mul(height)))
    }

    fn cuMemAllocManaged(driver, address: Out<u64>, bytes: usize, flags: u32) {
        require(matches!(flags, 1 | 2)).and_then(|()| driver.allocate_into(address, Allocation::Managed, bytes))
    }

    fn cuMemAllocHost_v2 | cuMemHostAlloc(driver, address: Out<u64>, bytes: usize) {
        driver.allocate_into(address, Allocation::Host, bytes)
    }

    fn cuMemFree_v2 | cuMemFreeAsync(driver, address: u64) {
        driver.free(address, false)
    }

    fn cuMemFreeHost(driver, address: u64) {
        driver.free(address, true)
    }

    fn cuMemHostGetDevicePointer_v2(driver, address: Out<u64>, host: u64, flags: u32) {
        driver.context().and(require(flags == 0))?;
        driver.pointer_attribute(address.cast(), 4, host)
    }

    fn cuMemGetAddressRange_v2(driver, start: Out<u64>, len: Out<usize>, address: u64) {
        driver.context()?;
        let extent = driver.memory.extent(address).ok_or(Status::NotFound)?;
        start.offer(extent.0);
        len.offer(extent.1 as usize);
        Ok(())
    }

    fn cuPointerGetAttribute(driver, value: Out<u8>, number: i32, address: u64) {
        driver.pointer_attribute(value, number, address)
    }

    /// What is not known of a pointer is zero.
    fn cuPointerGetAttributes(driver, count: u32, numbers: In<i32>, values: In<Pointer<u8>>, address: u64) {
        for (number, value) in numbers.list(count as usize)?.into_iter().zip(values.list(count as usize)?) {
            match (driver.pointer_attribute(value, number, address), number) {
                (Err(Status::InvalidValue), 2 | 8 | 9 | 13) => value.cast().set(0u32)?,
                (Err(Status::InvalidValue), 1 | 3 | 4 | 7 | 11 | 12) => value.cast().set(0u64)?,
                (outcome, _) => outcome?,
            }
        }
        Ok(())
    }

    /// Hints about where memory should live mean nothing when there is one memory.
    fn cuMemPrefetchAsync | cuMemPrefetchAsync_v2 | cuMemAdvise | cuMemAdvise_v2(driver, address: u64, bytes: usize) {
        driver.context()?;
        Ok(driver.memory.bytes(address, bytes).map(drop)?)
    }
}
