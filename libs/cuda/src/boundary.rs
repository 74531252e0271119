//! The entry into the library from C: exporting the functions, taking the lock, and logging failures.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::driver::Driver;
use crate::status::{Outcome, Status};

pub struct Call {
    /// The exported name.
    pub name: &'static str,
    pub function: *const c_void,
    /// The form for programs with a default stream for each thread.
    pub per_thread: *const c_void,
}

/// Defines functions of the driver, each under one name or several, and lists them in `CALLS`. A suffix after the
/// parameters exports each name with that too, for programs built with a default stream for each thread.
///
/// The functions and their bodies are unsafe, because they rely on what cuda.h demands of the caller's pointers. A
/// function may leave out its last parameters, because on 64-bit hosts the caller cleans up the stack.
macro_rules! calls {
    ($($(#[$doc:meta])* fn $($name:ident)|* ($($parameters:tt)*) $(+ $suffix:literal)? $body:block)*) => {
        $(calls!(@names [$($name)*] [$($suffix)?] ($($parameters)*) $body);)*

        pub const CALLS: &[$crate::boundary::Call] = &[$($($crate::boundary::Call {
            name: stringify!($name),
            function: $name as *const std::ffi::c_void,
            per_thread: $name::PER_THREAD,
        },)*)*];
    };
    (@names [$($name:ident)*] $suffix:tt $parameters:tt $body:block) => {$(
        calls!(@plain $name $parameters $body);

        #[allow(non_camel_case_types)]
        enum $name {}

        impl $name {
            const PER_THREAD: *const std::ffi::c_void = calls!(@per_thread $name $suffix $parameters);
        }
    )*};
    (@plain $name:ident ($driver:pat $(, $parameter:ident: $type:ty)* $(,)?) $body:block) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "system" fn $name($($parameter: $type),*) -> i32 {
            // SAFETY: the caller keeps to cuda.h, which says how much each pointer covers, and for how long.
            $crate::boundary::enter(stringify!($name), &mut |$driver| unsafe { $body })
        }
    };
    (@per_thread $name:ident [] $parameters:tt) => {
        $name as *const std::ffi::c_void
    };
    (@per_thread $name:ident [$suffix:literal] ($driver:pat $(, $parameter:ident: $type:ty)* $(,)?)) => {{
        #[unsafe(export_name = concat!(stringify!($name), $suffix))]
        unsafe extern "system" fn with_suffix($($parameter: $type),*) -> i32 {
            // SAFETY: the caller's promise is the same for both names.
            $crate::boundary::with_per_thread_stream(|| unsafe { $name($($parameter),*) })
        }
        with_suffix as *const std::ffi::c_void
    }};
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);

pub type Locked = MutexGuard<'static, Driver>;

pub fn lock() -> Locked {
    DRIVER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The calls that work before `cuInit`.
const EARLY: [&str; 6] =
    ["cuInit", "cuDriverGetVersion", "cuGetError", "cuGetProcAddress", "cuGetExportTable", "cuEmulator"];

thread_local! {
    /// Set while this thread is in a call, or is a worker. A host function runs on such a thread, and must not call the
    /// driver.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    static IS_PER_THREAD: Cell<bool> = const { Cell::new(false) };
}

pub fn with_per_thread_stream(call: impl FnOnce() -> i32) -> i32 {
    let before = IS_PER_THREAD.replace(true);
    let status = call();
    IS_PER_THREAD.set(before);
    status
}

/// Whether the null stream means the per-thread stream in the current call. Otherwise it means the legacy stream.
pub fn is_per_thread() -> bool {
    IS_PER_THREAD.get()
}

/// Runs the driver's own code on this thread. It fails if the thread is running that already.
pub fn inside(work: impl FnOnce() -> Outcome) -> Outcome {
    if IS_INSIDE.replace(true) {
        return Err(Status::NotPermitted);
    }
    let outcome = gpuc_api_compile::foreign::guarded(work);
    IS_INSIDE.set(false);
    outcome.unwrap_or(Err(Status::Unknown))
}

pub fn enter(name: &str, body: &mut dyn FnMut(&mut Driver) -> Outcome) -> i32 {
    let outcome = inside(|| {
        let mut driver = lock();
        if !driver.is_initialised && !EARLY.iter().any(|early| name.starts_with(early)) {
            return Err(Status::NotInitialized);
        }
        driver.lift_guards();
        let outcome = body(&mut driver);
        crate::workers::finish_call(driver, outcome)
    });
    if outcome == Err(Status::NotReady) {
        // The program is polling, and the workers need the lock and a core.
        std::thread::yield_now();
        return Status::NotReady as i32;
    }
    answer(name, outcome)
}

pub fn answer(name: &str, outcome: Outcome) -> i32 {
    let Err(status) = outcome else { return 0 };
    log(format_args!("{name} returned {}", status.name().to_string_lossy()));
    status as i32
}

/// Prints a message on standard error if `GPUC_LOG` is set.
pub fn log(message: std::fmt::Arguments<'_>) {
    if gpuc_api_compile::environment::is_on("GPUC_LOG") == Ok(true) {
        report(message);
    }
}

pub fn report(message: std::fmt::Arguments<'_>) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "gpuc: {message}");
}
