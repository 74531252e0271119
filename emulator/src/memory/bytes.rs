//! Host memory that stands for a device's. Blocks on different cores may race on it, so running kernels reach it
//! only through raw pointers.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use mmap_rs::MmapMut;

use super::pages;

/// Host and device addresses agree modulo this, so an aligned access is aligned on the host too.
pub const ALIGNMENT: usize = 256;

/// A vector load may read this far beyond the last byte that a lane asked for, but never into another page.
const OVERREAD: usize = 64;

/// Zeroed bytes, which the system commits only when they are touched, or else bytes of the host program's.
pub struct Bytes {
    host: NonNull<u8>,
    len: usize,
    owner: Owner,
}

enum Owner {
    Allocator(NonNull<u8>, Layout),
    /// The bytes last until this mapping is dropped.
    Pages {
        _mapping: MmapMut,
    },
    Program,
}

#[derive(Clone, Copy)]
pub enum Source {
    Allocator,
    /// Pages from the system. This is slower, but gives an address above 4 GB.
    Pages,
}

// SAFETY: `Bytes` owns its allocation, and shared references give out only raw pointers.
unsafe impl Send for Bytes {}
// SAFETY: as above.
unsafe impl Sync for Bytes {}

impl Bytes {
    pub fn zeroed(len: usize) -> Option<Bytes> {
        Bytes::zeroed_from(Source::Allocator, len)
    }

    pub fn zeroed_from(source: Source, len: usize) -> Option<Bytes> {
        // The bytes are aligned by hand, because with a large alignment the allocator would write the zeros itself.
        let layout = Layout::from_size_align(len.checked_add(ALIGNMENT + OVERREAD)?, 1).ok()?;
        let (allocation, owner) = match source {
            Source::Allocator => {
                // SAFETY: the layout's size is not zero.
                let allocation = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
                (allocation.as_ptr(), Owner::Allocator(allocation, layout))
            }
            Source::Pages => {
                let mut pages = pages::map(layout.size())?;
                (pages.as_mut_ptr(), Owner::Pages { _mapping: pages })
            }
        };
        let host = NonNull::new(allocation.map_addr(|address| address.next_multiple_of(ALIGNMENT)))?;
        let bytes = Bytes { host, len, owner };
        #[cfg(target_os = "linux")]
        bytes.ask_for_huge_pages();
        Some(bytes)
    }

    /// # Safety
    /// The bytes can be read and written for as long as the result lives.
    pub unsafe fn borrowed(host: NonNull<u8>, len: usize) -> Bytes {
        Bytes { host, len, owner: Owner::Program }
    }

    pub fn owned_len(&self) -> usize {
        if matches!(self.owner, Owner::Program) { 0 } else { self.len }
    }

    pub fn has_own_pages(&self) -> bool {
        matches!(self.owner, Owner::Pages { .. })
    }

    /// Asks the system for huge pages. Warps stride through a large buffer, and with small pages most accesses would
    /// miss the TLB.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = self.host().align_offset(HUGE_PAGE);
        if let Some(len @ HUGE_PAGE..) = self.len.checked_sub(skipped) {
            // SAFETY: the range is ours, and this advice changes no contents.
            unsafe { libc::madvise(self.host().add(skipped).cast(), len / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
    }

    pub fn copy_of(contents: &[u8]) -> Option<Bytes> {
        let mut bytes = Bytes::zeroed(contents.len())?;
        bytes.as_mut_slice().copy_from_slice(contents);
        Some(bytes)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn host(&self) -> *mut u8 {
        self.host.as_ptr()
    }

    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        // SAFETY: `len` initialised bytes follow `host`, and the exclusive borrow shows that no kernel is running.
        unsafe { std::slice::from_raw_parts_mut(self.host(), self.len) }
    }

    pub fn span(&self, start: u64) -> Span {
        Span { start, len: self.len as u64, host: self.host() }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if let Owner::Allocator(allocation, layout) = self.owner {
            // SAFETY: `zeroed_from` allocated it with this layout.
            unsafe { alloc::dealloc(allocation.as_ptr(), layout) };
        }
    }
}

/// A range of device addresses and the host memory behind it, which outlives the launch that uses the span.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u64,
    pub len: u64,
    pub host: *mut u8,
}

// SAFETY: a span is only an address; those who follow it answer for the access.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

impl Span {
    pub const EMPTY: Span = Span { start: 0, len: 0, host: std::ptr::null_mut() };

    #[inline(always)]
    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.len
    }

    /// The host's pointer to `size` bytes at `address`, if they are all inside.
    #[inline(always)]
    pub fn locate(&self, address: u64, size: u64) -> Option<*mut u8> {
        let offset = address.wrapping_sub(self.start);
        (offset < self.len && size <= self.len - offset).then(|| self.host.wrapping_add(offset as usize))
    }
}
