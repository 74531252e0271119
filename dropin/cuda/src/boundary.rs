//! What every call passes through on its way in from C, and the pointers that it brings.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::driver::Driver;
use crate::status::{Outcome, Status};

/// A function's exported name and its address.
pub type Call = (&'static str, *const c_void);

/// Defines functions of the driver, each under one name or several, and lists them in `CALLS`.
macro_rules! calls {
    ($($(#[$doc:meta])* fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(calls!(@names [$($name)+] ($($parameters)*) $body);)*

        pub const CALLS: &[$crate::boundary::Call] = &[$($((stringify!($name), $name as *const std::ffi::c_void),)+)*];
    };
    (@names [$($name:ident)+] $parameters:tt $body:block) => {
        $(calls!(@one $name $parameters $body);)+
    };
    (@one $name:ident ($driver:pat $(, $parameter:tt: $type:ty)* $(,)?) $body:block) => {
        #[unsafe(no_mangle)]
        extern "system" fn $name($($parameter: $type),*) -> i32 {
            $crate::boundary::enter(stringify!($name), &mut |$driver| $body)
        }
    };
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);

/// The calls that work before `cuInit`.
const EARLY: [&str; 4] = ["cuInit", "cuDriverGetVersion", "cuGetError", "cuGetProcAddress"];

pub fn enter(name: &str, body: &mut dyn FnMut(&mut Driver) -> Outcome) -> i32 {
    let _environment = FloatEnvironment::standard();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
        if !driver.is_initialised && !EARLY.iter().any(|early| name.starts_with(early)) {
            return Err(Status::NotInitialized);
        }
        gpuc_base::with_stack(|| body(&mut driver))
    }));
    let Err(status) = outcome.unwrap_or(Err(Status::Unknown)) else { return 0 };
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

/// Pascal programs trap on floating-point exceptions, and others flush denormals. Kernels must do neither.
struct FloatEnvironment(#[cfg(target_arch = "x86_64")] u32);

#[cfg(target_arch = "x86_64")]
impl FloatEnvironment {
    fn standard() -> FloatEnvironment {
        let mut callers = 0u32;
        // SAFETY: this saves the control word, and sets the one that Rust code assumes.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut callers, in(reg) &0x1f80u32, options(nostack))
        };
        FloatEnvironment(callers)
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for FloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: the caller gets its own control word back, and none of our arithmetic follows.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const self.0, options(nostack)) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl FloatEnvironment {
    fn standard() -> FloatEnvironment {
        FloatEnvironment()
    }
}

/// A pointer from the caller, who answers for its being null or valid for what the call documents. Only C can
/// make one, which is what makes its methods safe.
#[repr(transparent)]
pub struct Pointer<T>(*mut T);

pub type In<T> = Pointer<T>;
pub type Out<T> = Pointer<T>;
pub type Text = Pointer<c_char>;

// SAFETY: what the pointer refers to is the caller's to keep alive and to order, on whichever thread.
unsafe impl<T> Send for Pointer<T> {}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Pointer<T> {
    pub const NULL: Pointer<T> = Pointer(std::ptr::null_mut());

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
