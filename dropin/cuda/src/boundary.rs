//! What every call passes through on its way in from C, and the pointers that it brings.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::driver::Driver;
use crate::status::{Outcome, Status};

/// A function's exported name and its address.
pub type Call = (&'static str, *const c_void);

/// Defines functions of the driver, each under one name or several, and lists them in `CALLS`. A suffix after the
/// parameters exports each name with that too, for programs built with a default stream for each thread.
///
/// A function may leave out its last parameters: on 64-bit hosts the caller cleans the stack.
macro_rules! calls {
    ($($(#[$doc:meta])* fn $($name:ident)|* ($($parameters:tt)*) $(+ $suffix:literal)? $body:block)*) => {
        $(calls!(@names [$($name)*] [$($suffix)?] ($($parameters)*) $body);)*

        pub const CALLS: &[$crate::boundary::Call] = &[$($((stringify!($name), $name as *const std::ffi::c_void),)*)*];
    };
    (@names [$($name:ident)*] $suffix:tt $parameters:tt $body:block) => {
        $(calls!(@one $name $suffix $parameters $body);)*
    };
    (@one $name:ident [] ($driver:pat $(, $parameter:ident: $type:ty)* $(,)?) $body:block) => {
        #[unsafe(no_mangle)]
        extern "system" fn $name($($parameter: $type),*) -> i32 {
            $crate::boundary::enter(stringify!($name), &mut |$driver| $body)
        }
    };
    (@one $name:ident [$suffix:literal] ($driver:pat $(, $parameter:ident: $type:ty)* $(,)?) $body:block) => {
        calls!(@one $name [] ($driver $(, $parameter: $type)*) $body);

        const _: () = {
            #[unsafe(export_name = concat!(stringify!($name), $suffix))]
            extern "system" fn with_suffix($($parameter: $type),*) -> i32 {
                $name($($parameter),*)
            }
        };
    };
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);

/// The calls that work before `cuInit`.
const EARLY: [&str; 4] = ["cuInit", "cuDriverGetVersion", "cuGetError", "cuGetProcAddress"];

thread_local! {
    /// A host function runs under the lock, and may not call the driver.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

pub fn enter(name: &str, body: &mut dyn FnMut(&mut Driver) -> Outcome) -> i32 {
    let locked = || {
        let mut driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
        if !driver.is_initialised && !EARLY.iter().any(|early| name.starts_with(early)) {
            return Err(Status::NotInitialized);
        }
        body(&mut driver)
    };
    let outcome = if IS_INSIDE.replace(true) {
        Err(Status::NotPermitted)
    } else {
        let outcome = gpuc_api::foreign::guarded(locked);
        IS_INSIDE.set(false);
        outcome.unwrap_or(Err(Status::Unknown))
    };
    answer(name, outcome)
}

pub fn answer(name: &str, outcome: Outcome) -> i32 {
    let Err(status) = outcome else { return 0 };
    log(format_args!("{name} returned {}", status.name().to_string_lossy()));
    status as i32
}

/// Says something on standard error, if `GPUC_LOG` is set.
pub fn log(message: std::fmt::Arguments<'_>) {
    if std::env::var_os("GPUC_LOG").is_some() {
        report(message);
    }
}

pub fn report(message: std::fmt::Arguments<'_>) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "gpuc: {message}");
}

/// A pointer from the caller, who answers for its being null or valid for what the call documents. Only those that C
/// made are followed, which is what makes the methods safe.
#[repr(transparent)]
pub struct Pointer<T>(*mut T);

pub type In<T> = Pointer<T>;
pub type Out<T> = Pointer<T>;
pub type Text = Pointer<c_char>;

// SAFETY: what the pointer refers to is the caller's to keep alive and to order, on whichever thread.
unsafe impl<T> Send for Pointer<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Pointer<T> {}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Pointer<T> {
    pub const NULL: Pointer<T> = Pointer(std::ptr::null_mut());

    /// For a list of ours that the caller may read.
    pub fn lent(list: &[T]) -> Pointer<T> {
        Pointer(list.as_ptr().cast_mut())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    /// For where the driver's interface passes one kind of pointer as another.
    pub fn cast<U>(self) -> Pointer<U> {
        Pointer(self.0.cast())
    }

    pub fn at(self, index: usize) -> Pointer<T> {
        Pointer(if self.is_null() { self.0 } else { self.0.wrapping_add(index) })
    }

    fn checked(self) -> Outcome<*mut T> {
        if self.is_null() { Err(Status::InvalidValue) } else { Ok(self.0) }
    }

    pub fn get(self) -> Outcome<T>
    where
        T: Copy,
    {
        // SAFETY: the caller's promise. Pascal's records may be packed.
        Ok(unsafe { self.checked()?.read_unaligned() })
    }

    pub fn set(self, value: T) -> Outcome {
        // SAFETY: as in `get`.
        unsafe { self.checked()?.write_unaligned(value) };
        Ok(())
    }

    /// For a result that the caller may not want.
    pub fn offer(self, value: T) {
        _ = self.set(value);
    }

    pub fn list(self, count: usize) -> Outcome<Vec<T>>
    where
        T: Copy,
    {
        (0..count).map(|index| self.at(index).get()).collect()
    }
}

impl Pointer<u8> {
    pub fn bytes<'a>(self, len: usize) -> Outcome<&'a [u8]> {
        // SAFETY: the caller's promise.
        Ok(if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.checked()?, len) } })
    }
}

impl Text {
    pub fn text(self) -> Outcome<String> {
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(self.checked()?) }.to_string_lossy().into_owned())
    }

    /// Writes as much as fits with its final zero, and gives how much that was.
    pub fn write(self, room: usize, text: &str) -> Outcome<usize> {
        let kept = text.len().min(room.checked_sub(1).ok_or(Status::InvalidValue)?);
        text.bytes()
            .take(kept)
            .chain([0])
            .enumerate()
            .try_for_each(|(index, byte)| self.at(index).set(byte as c_char))?;
        Ok(kept)
    }
}
