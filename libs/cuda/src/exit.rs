//! The end of the process: work that is still queued, and the checker's verdict.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crate::boundary::{inside, lock};
use crate::driver::Driver;
use crate::workers::poll;

/// How long unfinished work may go on. It could be waiting for the host, and nothing can read its results any more.
const GRACE: Duration = Duration::from_secs(1);

/// The process that initialised the driver. A child from `fork` has none of its workers.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn atexit(handler: extern "C" fn()) -> i32;
}

pub fn prepare() {
    PROCESS.store(std::process::id(), Ordering::Relaxed);
    // Windows ends a process's other threads before it calls a library's handlers.
    if cfg!(unix) {
        // SAFETY: the handler takes no arguments, and does not unwind.
        unsafe { atexit(end_work) };
    }
}

/// Whether the queues are being emptied for the end of the process. The data of a host function may be gone by now.
pub fn is_under_way() -> bool {
    IS_UNDER_WAY.load(Ordering::Relaxed)
}

fn is_own_process() -> bool {
    PROCESS.load(Ordering::Relaxed) == std::process::id()
}

/// Leaves no work running. The driver can still be used afterwards, as the destructors of static objects do.
extern "C" fn end_work() {
    if !is_own_process() {
        return;
    }
    _ = inside(|| {
        IS_UNDER_WAY.store(true, Ordering::Relaxed);
        let start = Instant::now();
        let mut driver = lock();
        driver.lift_guards();
        let is_late = |driver: &Driver| start.elapsed() > GRACE && !driver.inspector.observes();
        driver = poll(driver, |driver| driver.queues.are_at_rest() || is_late(driver));
        driver.queues.abandon();
        driver.queues.stop(None);
        let start = Instant::now();
        driver = poll(driver, |driver| driver.queues.is_empty() || start.elapsed() > GRACE);
        driver.print_kernels_output();
        IS_UNDER_WAY.store(false, Ordering::Relaxed);
        Ok(())
    });
}

/// The loader calls this after the program's own handlers and destructors, which may still free memory.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".fini_array")]
static LAST_HANDLER: extern "C" fn() = give_verdict;

#[cfg(target_os = "linux")]
extern "C" fn give_verdict() {
    if !is_own_process() {
        return;
    }
    end_work();
    _ = inside(|| {
        let mut driver = lock();
        for context in driver.contexts.handles_of(crate::driver::Handle::NULL).collect::<Vec<_>>() {
            driver.report_leaks(context);
        }
        if driver.checker.as_ref().is_some_and(|checker| checker.has_findings) {
            // SAFETY: a null pointer stands for all files, and the process is ending anyway.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(1);
            }
        }
        Ok(())
    });
}
