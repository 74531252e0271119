//! Finds the host's use of pinned or managed memory before it has synchronised with the work that uses it.
//!
//! While the program runs its own code, the pages that such work has used are protected, and the handler of the fault
//! compares the address with the work's footprints. An innocent access opens its page until the next call. Every call
//! lifts the guards, and they are set again only if no work is left, so no task ever meets one.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use gpuc_emulator::Usage;
use libc::{PROT_NONE, PROT_READ, PROT_WRITE, SIGSEGV, siginfo_t};

use super::{Access, Site};
use crate::boundary::{inside, lock};
use crate::driver::Driver;
use crate::memory::transfer::host_pointer;
use crate::status::require;

// SAFETY: the call has no conditions.
static PAGE: LazyLock<u64> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64);
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

#[derive(Default)]
pub struct Guards {
    /// The protected ranges of pages: whether the device has written there, and their start and end.
    ranges: BTreeSet<(bool, u64, u64)>,
    /// The pages that have been opened for reading.
    readable: BTreeSet<u64>,
}

/// Returns whether the system allowed it.
fn protect(pages: Range<u64>, protection: c_int) -> bool {
    // SAFETY: the pages belong to one allocation, which the driver's own code does not use while guards are set.
    unsafe { libc::mprotect(host_pointer(pages.start).cast(), (pages.end - pages.start) as usize, protection) == 0 }
}

/// The pages to guard for an access to an allocation of `len` bytes.
fn pages_of(access: &Access, len: u64) -> Range<u64> {
    let Range { start, end } = access.footprint.bytes.bounds();
    let outer = start / *PAGE * *PAGE..end.next_multiple_of(*PAGE);
    // A system call fails on a guarded page, and a program may well read a file into the bytes beside a copy's.
    let inner = start.next_multiple_of(*PAGE)..if end == len { outer.end } else { end / *PAGE * *PAGE };
    let pages = if access.footprint.place.is_none() && !inner.is_empty() { inner } else { outer };
    access.footprint.start + pages.start..access.footprint.start + pages.end
}

fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut earlier = std::mem::zeroed();
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_guarded_access as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(SIGSEGV, &action, &mut earlier);
        earlier
    }
}

/// The fault comes from the program's own instruction, so the thread holds none of the driver's locks.
#[inline(never)]
extern "C" fn on_guarded_access(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the system gives a valid description, and every thread has an `errno`.
    let (address, errno) = unsafe { ((*info).si_addr() as u64, *libc::__errno_location()) };
    let is_ours = inside(|| require(lock().handle_access(address))).is_ok();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
    let Some(earlier) = EARLIER_HANDLER.get().filter(|_| !is_ours) else { return };
    // SAFETY: the earlier handler has the signature that its flags say. Without one, the instruction faults again.
    unsafe {
        if earlier.sa_sigaction > libc::SIG_IGN && earlier.sa_flags & libc::SA_SIGINFO != 0 {
            type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
            std::mem::transmute::<usize, Handler>(earlier.sa_sigaction)(signal, info, context);
        } else {
            libc::sigaction(SIGSEGV, earlier, std::ptr::null_mut());
        }
    }
}

impl Driver {
    pub fn set_guards(&mut self) {
        self.lift_guards();
        let Some(checker) = self.checker.as_mut().filter(|_| self.memory.is_mapped && self.queues.is_empty()) else {
            return;
        };
        let guarded = |access: &Access| {
            let start = access.footprint.start;
            // The host may write what a kernel polls.
            let is_guarded = access.footprint.usage != Usage::Poll && self.memory.has_own_pages(start);
            let pages = pages_of(access, self.memory.extent(start).filter(|_| is_guarded)?.1);
            Some((access.writes(), pages.start, pages.end))
        };
        checker.guards.ranges = checker.all_accesses().filter_map(guarded).collect();
        // The ranges that were written come last, so that their protection wins.
        for &(is_written, start, end) in &checker.guards.ranges {
            EARLIER_HANDLER.get_or_init(install_handler);
            protect(start..end, if is_written { PROT_NONE } else { PROT_READ });
        }
    }

    pub fn lift_guards(&mut self) {
        let Some(checker) = &mut self.checker else { return };
        for (_, start, end) in std::mem::take(&mut checker.guards).ranges {
            protect(start..end, PROT_READ | PROT_WRITE);
        }
    }

    /// Handles a fault at an address, and returns whether a guard can have caused it.
    fn handle_access(&mut self, address: u64) -> bool {
        let page = address / *PAGE * *PAGE;
        let buffer = self.memory.extent(page).filter(|extent| self.memory.has_own_pages(extent.0));
        let (Some(checker), Some((start, _))) = (&mut self.checker, buffer) else { return false };
        if !checker.guards.ranges.iter().any(|range| (range.1..range.2).contains(&page)) {
            // Another thread's call has lifted the guard.
            return true;
        }
        // The signal does not say whether this is a write. It is one if the page can be read.
        let is_closed = checker.guards.ranges.iter().any(|range| range.0 && (range.1..range.2).contains(&page));
        let is_write = !is_closed || !checker.guards.readable.insert(page);
        let clashes = |access: &&Access| {
            let is_rival = access.writes() || (is_write && access.footprint.usage != Usage::Poll);
            is_rival && access.footprint.start == start && access.footprint.bytes.contains(address - start)
        };
        let Some(access) = checker.all_accesses().filter(clashes).last().cloned() else {
            if !protect(page..page + *PAGE, if is_write { PROT_READ | PROT_WRITE } else { PROT_READ }) {
                self.lift_guards();
            }
            return true;
        };
        checker.forget_task(&access.origin);
        let help = "synchronise with the stream, an event or the device before the host uses the memory";
        let site = Site::here();
        self.report_finding(access.key(), help, |driver| {
            let own = if is_write { "writes" } else { "uses" };
            let that = format!("{} {}", access.origin.name(), access.verb());
            let place = driver.memory.describe(address);
            let error = format!("missing synchronisation: the host {own} memory that {that}, {place}");
            [vec![site.at_interruption(&error, "on_guarded_access")], access.messages(format!("{that} it here"))]
                .concat()
        });
        self.set_guards();
        true
    }
}
