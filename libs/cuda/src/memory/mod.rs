//! Allocations. Host and managed memory have the same address on both sides.

pub mod arrays;
pub mod copies;
pub mod pointers;
pub mod pools;
pub mod registered;
pub mod transfer;
pub mod words;

use gpuc_api_compile::AddressSize;
use gpuc_emulator::limits;

use crate::boundary::log;
use crate::driver::{Driver, Handle};
use crate::pointer::Out;
use crate::status::{Outcome, Status, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allocation {
    Device(AddressSize),
    /// Host memory, with the flags of `cuMemHostAlloc`.
    Host(u32),
    Managed,
}

const WIDE: Allocation = Allocation::Device(AddressSize::Bits64);

pub const PITCH_ALIGNMENT: usize = 512;

impl Driver {
    pub fn allocate(&mut self, kind: Allocation, bytes: usize) -> Outcome<u64> {
        self.context().and_then(|_| self.refuse_unsafe_call())?;
        self.allocate_in_order(kind, bytes)
    }

    /// An allocation that is ordered in a stream is allowed during a capture.
    pub fn allocate_in_order(&mut self, kind: Allocation, bytes: usize) -> Outcome<u64> {
        let context = self.context()?;
        require(bytes > 0)?;
        let name = match (kind, self.serves_runtime) {
            (Allocation::Device(_), false) => "a buffer from cuMemAlloc",
            (Allocation::Device(_), true) => "a buffer from cudaMalloc",
            (Allocation::Host(_), false) => "a buffer from cuMemHostAlloc",
            (Allocation::Host(_), true) => "a buffer from cudaMallocHost",
            (Allocation::Managed, false) => "a buffer from cuMemAllocManaged",
            (Allocation::Managed, true) => "a buffer from cudaMallocManaged",
        };
        let allocated = match kind {
            Allocation::Device(size) => self.memory.allocate(name, bytes as u64, size),
            _ => self.memory.allocate_mapped(name, bytes as u64),
        };
        let address = allocated.inspect_err(|error| log(format_args!("{error}"))).map_err(|_| Status::OutOfMemory)?;
        if let Allocation::Device(_) = kind {
            self.inspector.allocated(&mut self.memory, address);
        }
        self.note_allocated(address);
        self.allocations.add_as(Handle(address as usize), context, kind);
        Ok(address)
    }

    fn allocate_into(&mut self, address: Out<u64>, kind: Allocation, bytes: usize) -> Outcome {
        require(!address.is_null())?;
        address.set(self.allocate(kind, bytes)?)
    }

    /// Allocates for the calls that return a null pointer for a size of zero. `cuMemAlloc` returns an error instead.
    pub fn allocate_or_null(&mut self, address: Out<u64>, kind: Allocation, bytes: usize) -> Outcome {
        if bytes == 0 { self.context().and(address.set(0)) } else { self.allocate_into(address, kind, bytes) }
    }

    fn check_free(&self, address: u64, on_host: bool) -> Outcome {
        let kind = self.allocations.get(Handle(address as usize));
        let is_pooled = !on_host && self.pools.pool_of(address) != Handle::NULL;
        require(is_pooled || kind.is_ok_and(|kind| matches!(kind, Allocation::Host(_)) == on_host))
    }

    pub fn free(&mut self, address: u64, on_host: bool) -> Outcome {
        let context = self.context()?;
        if address == 0 {
            return Ok(());
        }
        self.check_free(address, on_host).and_then(|()| self.refuse_unsafe_call())?;
        self.free_in_order(address);
        self.when_idle(context, move |driver| driver.show_fault(context))
    }

    /// Work that has been submitted keeps the memory until it has run, and later work does not find it.
    fn free_in_order(&mut self, address: u64) {
        if !self.release_graph_memory(address) {
            self.release(address);
        }
    }

    /// Removes every record of an allocation.
    pub fn release(&mut self, address: u64) {
        _ = self.allocations.remove(Handle(address as usize));
        self.pools.release(address);
        self.note_freed(address);
        _ = self.memory.free(address);
    }
}

calls! {
    fn cuMemGetInfo_v2(driver, free: Out<usize>, total: Out<usize>) {
        driver.context()?;
        free.set_optional(driver.memory.available() as usize);
        total.set_optional(limits::GLOBAL_BYTES as usize);
        Ok(())
    }

    fn cuMemAlloc_v2(driver, address: Out<u64>, bytes: usize) {
        driver.allocate_into(address, WIDE, bytes)
    }

    fn cuMemAllocPitch_v2(driver, address: Out<u64>, pitch: Out<usize>, width: usize, height: usize, element: u32) {
        require(matches!(element, 4 | 8 | 16))?;
        let padded = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Status::InvalidValue)?;
        pitch.set(padded).and_then(|()| driver.allocate_into(address, WIDE, padded.saturating_mul(height)))
    }

    fn cuMemAllocManaged(driver, address: Out<u64>, bytes: usize, flags: u32) {
        require(matches!(flags, 1 | 2)).and_then(|()| driver.allocate_into(address, Allocation::Managed, bytes))
    }

    fn cuMemAllocHost_v2(driver, address: Out<u64>, bytes: usize) {
        driver.allocate_or_null(address, Allocation::Host(0), bytes)
    }

    fn cuMemHostAlloc(driver, address: Out<u64>, bytes: usize, flags: u32) {
        require(flags < 8).and_then(|()| driver.allocate_or_null(address, Allocation::Host(flags), bytes))
    }

    fn cuMemFree_v2(driver, address: u64) {
        driver.free(address, false)
    }

    fn cuMemFreeHost(driver, address: u64) {
        driver.free(address, true)
    }
}
