//! Global memory: a table of named allocations with wide gaps between them, so that a stray access hits nothing.
//!
//! Generic addresses are the same for both address sizes. The low ones are windows on shared memory, local
//! memory and the kernel's parameters; the heap and the allocations lie above.

mod bytes;
mod heap;
pub(crate) mod local;
mod pages;
mod sparse;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gpuc_base::AddressSize;

use crate::{Error, Texture, limits};
use bytes::Source;
pub(crate) use bytes::{Bytes, Span};
pub(crate) use heap::Heap;
pub use sparse::ByteSet;
pub(crate) use sparse::{Bits, Words};

/// One word for each lane of a warp: a register, or a word of local memory.
pub(crate) type Row = [u32; 32];

pub(crate) const WINDOW_BYTES: u32 = 1 << 24;
pub(crate) const SHARED_WINDOW: u32 = 0x0100_0000;
pub(crate) const LOCAL_WINDOW: u32 = 0x0200_0000;
pub(crate) const PARAMETER_WINDOW: u32 = 0x0300_0000;
/// Where the addresses of PTX functions point. Nothing can be read there.
pub(crate) const CODE_WINDOW: u32 = 0x0400_0000;
/// From sm_80 on, each block has this much shared memory for the system. NVIDIA's libraries use it from the offset on.
pub(crate) const RESERVED_SHARED_BYTES: u32 = 1024;
pub(crate) const LIBRARY_SHARED_OFFSET: u32 = 64;
/// The high word of a generic address in a cluster's shared memory. The low word's top byte says which block it is in.
pub(crate) const CLUSTER_WINDOW: u32 = 0x0080_0000;
pub(crate) const GLOBAL_START: u64 = heap::START;

/// The addresses that allocations of one address size get.
struct Zone {
    start: u64,
    end: u64,
    gap: u64,
    /// An offset that keeps an allocation clear of a multiple of 4 GB, where a base just before it would have a
    /// different high half.
    skew: u64,
}

const NARROW: Zone = Zone { start: 0x1000_0000, end: 0xffff_0000, gap: 1 << 16, skew: 0 };
/// The zone for 64-bit addresses. It is above 4 GB, so that a pointer cut to 32 bits faults, and above the host's own
/// addresses.
const WIDE: Zone = Zone { start: 0x0100_0000_0080_0000, end: 0x0200_0000_0000_0000, gap: 1 << 36, skew: 1 << 23 };

struct Allocation {
    name: String,
    bytes: Bytes,
    /// The bytes that something has written, unless all count as written.
    written: Mutex<Option<Bits>>,
}

pub(crate) const HEAP_PIECE: &str = "a piece from `malloc`";

/// Describes, for a fault's message, an offset in an object of `len` bytes.
pub(crate) fn at_offset(offset: i64, name: &str, len: u64) -> String {
    format!("at offset {offset} of {name}, which has {len} bytes")
}

#[derive(Default)]
pub struct Memory {
    /// A snapshot shares this table until either of the two changes it.
    allocations: Arc<BTreeMap<u64, Arc<Allocation>>>,
    /// The name and the length of allocations that were freed, and whose addresses have not been reused.
    freed: Arc<Mutex<BTreeMap<u64, (String, u64)>>>,
    /// Whether any allocation has been mapped, so that the host can reach it while kernels run.
    pub is_mapped: bool,
    held: u64,
    /// The end of the latest allocation in each zone. Addresses are not used again until the zone runs out.
    cursors: [u64; 2],
    heap: Arc<Mutex<Heap>>,
    /// What is bound to each handle.
    pub textures: BTreeMap<u64, Texture>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    /// Returns the present allocations and textures, for work that runs later or on another thread. It shares their
    /// bytes, and keeps them alive even if they are freed here.
    ///
    /// # Safety
    /// While both live, no slice from [`Self::bytes`] of either covers bytes that the other is using.
    pub unsafe fn snapshot(&self) -> Memory {
        Memory {
            allocations: self.allocations.clone(),
            freed: self.freed.clone(),
            heap: self.heap.clone(),
            textures: self.textures.clone(),
            ..*self
        }
    }

    /// Allocates zeroed memory. Faults call it by `name`.
    pub fn allocate(&mut self, name: &str, len: u64, size: AddressSize) -> Result<u64, Error> {
        let bytes = self.reserve(name, len, Source::Allocator)?;
        let address = self.claim_addresses(name, len, size)?;
        Ok(self.insert(address, name, bytes))
    }

    fn claim_addresses(&mut self, name: &str, len: u64, size: AddressSize) -> Result<u64, Error> {
        let (zone, cursor) = if size == AddressSize::Bits32 { (NARROW, 0) } else { (WIDE, 1) };
        let from = self.cursors[cursor].max(zone.start);
        let room = self.find_room(&zone, from, len).or_else(|| self.find_room(&zone, zone.start, len));
        let address = room.ok_or_else(|| Error::Memory(format!("no addresses are left for {name} ({len} bytes)")))?;
        self.cursors[cursor] = zone.after(address, len);
        Ok(address)
    }

    /// Lets kernels reach the host's own memory, and returns its device address. That is its host address, unless it
    /// lies below 4 GB.
    ///
    /// # Safety
    /// The bytes can be read and written until they are freed here and in every snapshot.
    pub unsafe fn map(&mut self, name: &str, host: std::ptr::NonNull<u8>, len: usize) -> Result<u64, Error> {
        let mut address = host.addr().get() as u64;
        if address < NARROW.end {
            let skew = address % bytes::ALIGNMENT as u64;
            address = self.claim_addresses(name, skew + len as u64, AddressSize::Bits64)? + skew;
        }
        self.is_mapped = true;
        // SAFETY: the caller's promise.
        Ok(self.insert(address, name, unsafe { Bytes::borrowed(host, len) }))
    }

    /// Allocates memory whose device address is also its address on the host, for 64-bit kernels.
    pub fn allocate_mapped(&mut self, name: &str, len: u64) -> Result<u64, Error> {
        let bytes = self.reserve(name, len, Source::Pages)?;
        let address = bytes.host().expose_provenance() as u64;
        if address < NARROW.end {
            return Err(Error::Memory(format!("the host has no address above 4 GB for {name}")));
        }
        self.is_mapped = true;
        Ok(self.insert(address, name, bytes))
    }

    fn reserve(&self, name: &str, len: u64, source: Source) -> Result<Bytes, Error> {
        if len > self.available() {
            let limit = limits::GLOBAL_BYTES >> 30;
            return Err(Error::Memory(format!("{name} needs {len} bytes, and the emulator has {limit} GB in all")));
        }
        let bytes = usize::try_from(len).ok().and_then(|len| Bytes::zeroed_from(source, len));
        bytes.ok_or_else(|| Error::Memory(format!("the host has no memory left for {name} ({len} bytes)")))
    }

    fn insert(&mut self, address: u64, name: &str, bytes: Bytes) -> u64 {
        self.held += bytes.owned_len() as u64;
        lock(&self.freed).extract_if(address..=address + bytes.len() as u64, |_, _| true).for_each(drop);
        let allocation = Allocation { name: name.to_owned(), bytes, written: Mutex::default() };
        Arc::make_mut(&mut self.allocations).insert(address, Arc::new(allocation));
        address
    }

    fn find_room(&self, zone: &Zone, from: u64, len: u64) -> Option<u64> {
        let mut candidate = from;
        for (&start, allocation) in self.allocations.range(from..zone.end.max(from)) {
            if zone.after(candidate, len) <= start {
                break;
            }
            candidate = zone.after(start, allocation.bytes.len() as u64);
        }
        (candidate + len <= zone.end).then_some(candidate)
    }

    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let freed = Arc::make_mut(&mut self.allocations).remove(&address);
        let freed = freed.ok_or_else(|| Error::Memory(format!("no allocation starts at {address:#x}")))?;
        self.held -= freed.bytes.owned_len() as u64;
        let mut remembered = lock(&self.freed);
        if remembered.len() == limits::REMEMBERED_FREES {
            remembered.pop_first();
        }
        remembered.insert(address, (freed.name.clone(), freed.bytes.len() as u64));
        Ok(())
    }

    /// Tells the checker that nothing has written the allocation that starts at `address`.
    pub fn forget_contents(&mut self, address: u64) {
        self.exchange_written(address, Some(Bits::default()));
    }

    /// Sets which bytes of the allocation at `start` have been written, and gives what was known before.
    pub(crate) fn exchange_written(&self, start: u64, written: Option<Bits>) -> Option<Bits> {
        if Heap::owns(start) {
            return Some(std::mem::replace(&mut self.heap().written, written.unwrap_or_default()));
        }
        let mut known = lock(&self.allocations.get(&start)?.written);
        std::mem::replace(&mut known, written)
    }

    /// Bytes that may still be allocated.
    pub fn available(&self) -> u64 {
        limits::GLOBAL_BYTES - self.held
    }

    /// The start and the length of the allocation that holds `address`.
    pub fn extent(&self, address: u64) -> Option<(u64, u64)> {
        self.span(address).map(|span| (span.start, span.len))
    }

    /// As [`Self::extent`], for an address that may be the host's. One below 4 GB always counts as the host's, whatever
    /// the device has there.
    pub fn unified_extent(&self, address: u64) -> Option<(u64, u64)> {
        self.extent(address).filter(|_| address >= NARROW.end)
    }

    /// The `len` bytes at `address`, which must lie in one allocation. The checker takes them to be written.
    pub fn bytes(&mut self, address: u64, len: usize) -> Result<&mut [u8], Error> {
        self.note_written(address, len);
        self.bytes_unnoted(address, len)
    }

    /// As [`Self::bytes`], but the checker does not take the bytes to be written.
    pub fn bytes_unnoted(&mut self, address: u64, len: usize) -> Result<&mut [u8], Error> {
        if len == 0 {
            return Ok(&mut []);
        }
        let host = self.locate(address, len)?;
        // SAFETY: the range lies in memory that `self` holds, and the exclusive borrow shows that no kernel uses it.
        Ok(unsafe { std::slice::from_raw_parts_mut(host, len) })
    }

    /// The host's pointer to the `len` bytes at `address`, which must lie in one allocation.
    pub fn locate(&self, address: u64, len: usize) -> Result<*mut u8, Error> {
        let host = self.span(address).and_then(|span| span.locate(address, len as u64));
        host.ok_or_else(|| Error::Memory(format!("a copy of {len} bytes {}", self.describe(address))))
    }

    /// Whether the allocation that starts here comes from [`Self::allocate_mapped`], and so has whole pages to itself.
    pub fn has_own_pages(&self, start: u64) -> bool {
        self.allocations.get(&start).is_some_and(|held| held.bytes.has_own_pages())
    }

    /// Tells the checker that the host has written these bytes, if they lie in one allocation.
    pub fn note_written(&self, address: u64, len: usize) {
        if let Some((&start, held)) = self.allocations.range(..=address).next_back()
            && held.bytes.span(start).locate(address, len as u64).is_some()
            && let Some(written) = &mut *lock(&held.written)
        {
            written.set(address - start, len as u64);
        }
    }

    pub(crate) fn name_at(&self, address: u64) -> Option<&str> {
        Some(&self.allocations.get(&address)?.name)
    }

    pub(crate) fn heap(&self) -> MutexGuard<'_, Heap> {
        lock(&self.heap)
    }

    pub(crate) fn span(&self, address: u64) -> Option<Span> {
        let span = match Heap::owns(address) {
            true => self.heap().piece_before(address)?,
            false => self.allocations.range(..=address).next_back().map(|(&start, held)| held.bytes.span(start))?,
        };
        span.contains(address).then_some(span)
    }

    /// The start, the name and the length of the freed allocation or piece that held `address`.
    pub(crate) fn freed_at(&self, address: u64) -> Option<(u64, String, u64)> {
        if Heap::owns(address) {
            return self.heap().freed_piece(address).map(|(start, len)| (start, HEAP_PIECE.to_owned(), len));
        }
        let freed = lock(&self.freed);
        let (&start, (name, len)) = freed.range(..=address).next_back()?;
        (address - start < *len).then(|| (start, name.clone(), *len))
    }

    /// The start, the name and the length of the live allocation or piece that `address` is in or near.
    pub(crate) fn nearest(&self, address: u64) -> Option<(u64, &str, u64)> {
        if Heap::owns(address) {
            let piece = self.heap().piece_before(address).filter(|piece| address - piece.start < piece.len + 16)?;
            return Some((piece.start, HEAP_PIECE, piece.len));
        }
        let neighbours = self.allocations.range(..=address).next_back().into_iter();
        let distance = |&(&start, held): &(&u64, &Arc<Allocation>)| match address < start {
            true => start - address,
            false => (address - start).saturating_sub(held.bytes.len() as u64),
        };
        let reach = if address < NARROW.end { NARROW.gap << 8 } else { WIDE.gap / 2 };
        let nearest = neighbours.chain(self.allocations.range(address..).next()).min_by_key(distance)?;
        (distance(&nearest) < reach).then_some((*nearest.0, &nearest.1.name, nearest.1.bytes.len() as u64))
    }

    /// Says where an address lies, for a message.
    pub fn describe(&self, address: u64) -> String {
        match (self.freed_at(address), self.nearest(address)) {
            (Some((start, name, len)), _) => {
                format!("at offset {} of {name}, which had {len} bytes and was freed", address - start)
            }
            (_, Some((start, name, len))) => at_offset(address.wrapping_sub(start) as i64, name, len),
            _ if Heap::owns(address) => format!("at {address:#x}, in heap memory that `malloc` has not given out"),
            _ if address < 4096 => format!("at {address:#x}, through a null pointer"),
            _ => format!("at {address:#x}, which is in no buffer"),
        }
    }
}

impl Zone {
    fn after(&self, start: u64, len: u64) -> u64 {
        (start + len + self.gap).next_multiple_of(self.gap) + self.skew
    }
}
