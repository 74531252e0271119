//! Describes and performs copies and fills.

use gpuc_emulator::{ByteSet, Footprint, Memory, Usage};

use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};

/// `CUmemorytype`
pub const HOST: u32 = 1;
pub const DEVICE: u32 = 2;
pub const ARRAY: u32 = 3;
/// A unified address belongs to the device if it is above 4 GB and the device has allocated it.
pub const UNIFIED: u32 = 4;

/// The part of `CUDA_MEMCPY2D` and `CUDA_MEMCPY3D` that says which memory is meant.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Location {
    pub kind: u32,
    pub host: u64,
    pub device: u64,
    pub array: Handle,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Endpoint {
    /// The start of the copy, in bytes, rows and slices.
    origin: [usize; 3],
    level: usize,
    place: Location,
    /// Reserved, or a peer's context.
    context: usize,
    pitch: usize,
    height: usize,
}

impl Endpoint {
    pub fn plane([x, y]: [usize; 2], place: Location, pitch: usize) -> Endpoint {
        Endpoint { origin: [x, y, 0], place, pitch, ..Endpoint::default() }
    }

    pub fn line(kind: u32, address: u64) -> Endpoint {
        Endpoint::plane([0; 2], Location { kind, host: address, device: address, array: Handle::NULL }, 0)
    }

    pub fn in_array(array: Handle, offset: usize) -> Endpoint {
        Endpoint::plane([offset, 0], Location { kind: ARRAY, array, ..Location::default() }, 0)
    }
}

/// Bytes in a row, rows, and slices.
type Extent = [usize; 3];

/// `CUDA_MEMCPY3D`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3d {
    pub from: Endpoint,
    pub to: Endpoint,
    pub extent: Extent,
}

/// `CUDA_MEMSET_NODE_PARAMS`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fill {
    pub address: u64,
    pub pitch: usize,
    pub value: u32,
    pub element_bytes: u32,
    /// Elements in a row, and rows.
    pub extent: [usize; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Residence {
    Device,
    /// Pinned, registered or managed memory, which both sides reach.
    Mapped,
    /// Any other memory of the host's.
    Pageable,
}

/// The rows of one end of a copy. Device memory is emulated, so they always lie in this process's memory.
#[derive(Clone, Copy)]
struct Rows {
    first: u64,
    /// The distances from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
    /// The device address of the first row, and the number of bytes from there to the end of the last.
    span: (u64, usize),
    residence: Residence,
}

impl Rows {
    fn offsets(self, [_, height, depth]: Extent) -> impl Iterator<Item = usize> {
        (0..depth).flat_map(move |z| (0..height).map(move |y| y * self.pitches[0] + z * self.pitches[1]))
    }

    fn starts(self, extent: Extent) -> impl Iterator<Item = *mut u8> {
        self.offsets(extent).map(move |offset| host_pointer(self.first).wrapping_add(offset))
    }
}

enum Source {
    Rows(Rows),
    /// A copy of rows in pageable memory, with no gaps between them.
    Staged(Vec<u8>),
    /// The element of a fill.
    Element(Vec<u8>),
}

/// A copy or a fill that has been checked.
pub struct Transfer {
    from: Source,
    to: Rows,
    extent: Extent,
    /// This keeps the device's rows alive.
    memory: Memory,
}

/// The most bytes of pageable memory that a copy sets aside, rather than waiting for its stream.
const MOST_STAGED_BYTES: usize = 1 << 20;

impl Transfer {
    pub fn is_fill(&self) -> bool {
        matches!(self.from, Source::Element(_))
    }

    pub fn writes_pageable_memory(&self) -> bool {
        self.to.residence == Residence::Pageable
    }

    pub fn involves_host(&self) -> bool {
        self.to.residence != Residence::Device
            || matches!(self.from, Source::Rows(rows) if rows.residence != Residence::Device)
    }

    /// Makes the transfer independent of pageable memory, and returns whether it is.
    ///
    /// # Safety
    /// As for [`Transfer::run`].
    pub unsafe fn stage(&mut self) -> bool {
        let Source::Rows(rows @ Rows { residence: Residence::Pageable, .. }) = self.from else { return true };
        if rows.span.1 > MOST_STAGED_BYTES {
            return false;
        }
        // SAFETY: the caller's promise.
        let row = |start: *mut u8| unsafe { std::slice::from_raw_parts(start, self.extent[0]) };
        self.from = Source::Staged(rows.starts(self.extent).map(row).collect::<Vec<_>>().concat());
        true
    }

    /// # Safety
    /// The rows that lie in the host's memory are valid.
    pub unsafe fn run(&self) {
        if self.to.residence == Residence::Device {
            self.memory.note_written(self.to.span.0, self.to.span.1);
        }
        let width = self.extent[0];
        let rows = self.to.starts(self.extent);
        // SAFETY: `Driver::rows` has checked the device's rows, and the caller answers for the host's.
        unsafe {
            match &self.from {
                Source::Rows(from) => {
                    for (to, from) in rows.zip(from.starts(self.extent)) {
                        to.copy_from(from, width);
                    }
                }
                Source::Staged(bytes) => {
                    for (to, from) in rows.zip(bytes.chunks(width)) {
                        to.copy_from(from.as_ptr(), width);
                    }
                }
                Source::Element(element) if element.iter().all(|&byte| byte == element[0]) => {
                    for to in rows {
                        to.write_bytes(element[0], width);
                    }
                }
                Source::Element(element) => {
                    for to in rows {
                        for offset in (0..width).step_by(element.len()) {
                            to.add(offset).copy_from(element.as_ptr(), element.len());
                        }
                    }
                }
            }
        }
    }

    /// The bytes that the transfer reads and writes, apart from those in pageable memory.
    pub fn footprints(&self) -> Vec<Footprint> {
        let footprint = |rows: Rows, usage| {
            let (start, _) = self.memory.extent(rows.span.0).filter(|_| rows.residence != Residence::Pageable)?;
            let mut bytes = ByteSet::default();
            for offset in rows.offsets(self.extent) {
                bytes.insert(rows.span.0 - start + offset as u64, self.extent[0] as u64);
            }
            Some(Footprint { start, usage, place: None, bytes })
        };
        let read = if let Source::Rows(rows) = self.from { footprint(rows, Usage::Read) } else { None };
        read.into_iter().chain(footprint(self.to, Usage::Write)).collect()
    }
}

impl Driver {
    /// Finds the rows at one end of a copy, and checks that rows on the device lie in one allocation. No extent may be
    /// zero.
    fn rows(&mut self, end: Endpoint, extent: Extent) -> Outcome<Rows> {
        let fits = |axis: usize, capacity: usize| end.origin[axis].saturating_add(extent[axis]) <= capacity;
        let (kind, start, pitch, height) = match end.place.kind {
            HOST => (HOST, end.place.host, end.pitch, end.height),
            DEVICE | UNIFIED => (end.place.kind, end.place.device, end.pitch, end.height),
            ARRAY => {
                let texture = self.arrays.get(end.place.array)?.texture;
                let capacity = [texture.pitch as usize, texture.extent[1] as usize, texture.extent[2] as usize];
                require((0..3).all(|axis| fits(axis, capacity[axis])))?;
                (DEVICE, texture.address, capacity[0], capacity[1])
            }
            _ => return Err(Status::InvalidValue),
        };
        require(start != 0 && end.level == 0)?;
        require((extent[1..] == [1, 1] || fits(0, pitch)) && (extent[2] == 1 || fits(1, height)))?;
        let pitches = [pitch, pitch.saturating_mul(height)];
        let offset = |[x, y, z]: Extent| {
            x.saturating_add(y.saturating_mul(pitches[0])).saturating_add(z.saturating_mul(pitches[1]))
        };
        let len = offset([extent[0], extent[1] - 1, extent[2] - 1]);
        let address = start.saturating_add(offset(end.origin) as u64);
        require(len <= isize::MAX as usize)?;
        // Registered memory below 4 GB has a device address of its own.
        let registered = self.registered_at(address).filter(|_| kind != DEVICE);
        let address = registered.map_or(address, |range| range.address + (address - range.start));
        let is_mapped = self.is_mapped(address);
        // The emulator's own addresses lie above any that the host has.
        let (first, residence) = if is_mapped || kind == DEVICE || address >> 56 != 0 {
            require(is_mapped || kind != HOST)?;
            let first = self.locate(address, len)?.expose_provenance() as u64;
            (first, if is_mapped { Residence::Mapped } else { Residence::Device })
        } else {
            (address, Residence::Pageable)
        };
        Ok(Rows { first, pitches, span: (address, len), residence })
    }

    /// As [`Memory::locate`], and under the checker a failure is also a finding.
    pub fn locate(&mut self, address: u64, len: usize) -> Outcome<*mut u8> {
        Ok(self.memory.locate(address, len).inspect_err(|error| {
            let buffer = self.memory.extent(address).or_else(|| self.memory.extent(address.wrapping_sub(1)));
            self.report_overrun(&error.to_string(), buffer.map(|extent| extent.0));
        })?)
    }

    fn transfer(&self, from: Source, to: Rows, extent: Extent) -> Outcome<Option<Box<Transfer>>> {
        // SAFETY: the driver takes no slice of memory that work may be using.
        Ok(Some(Box::new(Transfer { from, to, extent, memory: unsafe { self.memory.snapshot() } })))
    }

    /// Returns `None` if there is nothing to fill.
    pub fn fill_job(&mut self, fill: &Fill) -> Outcome<Option<Box<Transfer>>> {
        let element = fill.element_bytes as usize;
        require(matches!(element, 1 | 2 | 4) && fill.address.is_multiple_of(element as u64))?;
        require(fill.extent[1] <= 1 || fill.pitch.is_multiple_of(element))?;
        let extent = [fill.extent[0].saturating_mul(element), fill.extent[1], 1];
        if extent.contains(&0) {
            return Ok(None);
        }
        let to = self.rows(Endpoint { pitch: fill.pitch, ..Endpoint::line(DEVICE, fill.address) }, extent)?;
        self.transfer(Source::Element(fill.value.to_le_bytes()[..element].to_vec()), to, extent)
    }

    /// Returns `None` if there is nothing to copy.
    pub fn copy_job(&mut self, &Copy3d { from, to, extent }: &Copy3d) -> Outcome<Option<Box<Transfer>>> {
        if extent.contains(&0) {
            return Ok(None);
        }
        let from = self.rows(from, extent)?;
        let to = self.rows(to, extent)?;
        self.transfer(Source::Rows(from), to, extent)
    }
}

pub fn host_pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
