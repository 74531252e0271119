//! Support for the C libraries, which are called from programs in other languages.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gpuc_base::{AddressSize, Arch, PtxVersion};
use gpuc_isa_cubin::fatbin;

/// Runs `work` in the state that Rust code expects: with enough stack, and with the default floating-point environment.
/// It returns `None` if `work` panics.
pub fn guarded<R>(work: impl FnOnce() -> R) -> Option<R> {
    // Pascal programs trap on floating-point exceptions, and other programs may flush denormals or change the rounding
    // mode.
    let callers = exchange_float_control(STANDARD_FLOAT_CONTROL);
    let result = catch_unwind(AssertUnwindSafe(|| gpuc_base::with_stack(work)));
    exchange_float_control(callers);
    result.ok()
}

const STANDARD_FLOAT_CONTROL: usize = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };

#[cfg(target_arch = "x86_64")]
fn exchange_float_control(new: usize) -> usize {
    let mut old = 0usize;
    // SAFETY: only the control word changes, and our arithmetic runs only under the one that Rust assumes.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new, options(nostack))
    };
    old
}

#[cfg(target_arch = "aarch64")]
fn exchange_float_control(new: usize) -> usize {
    let old;
    // SAFETY: only the control word changes, and our arithmetic runs only under the one that Rust assumes.
    unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new, options(nostack)) };
    old
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn exchange_float_control(new: usize) -> usize {
    new
}

/// Finds a directive such as `.target` in PTX, and returns the first of its values that `read` accepts.
fn directive<T>(ptx: &str, name: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
    let mut words = ptx.lines().flat_map(|line| line.split("//").next().unwrap_or_default().split([' ', '\t', ',']));
    loop {
        words.find(|word| *word == name)?;
        if let Some(value) = words.find(|word| !word.is_empty()).and_then(&read) {
            return Some(value);
        }
    }
}

pub fn target_of(ptx: &str) -> Option<Arch> {
    directive(ptx, ".target", Arch::parse)
}

/// Makes a fatbin that holds only this PTX. The driver compiles the PTX when it loads the fatbin.
pub fn fatbin_of(ptx: &str) -> Vec<u8> {
    fatbin::write(&[ptx_entry(ptx)])
}

pub(crate) fn ptx_entry(ptx: &str) -> fatbin::Entry {
    let version = directive(ptx, ".version", |text| text.replace('.', "").parse().ok());
    let is_wide = directive(ptx, ".address_size", |text| Some(text == "64")) == Some(true);
    fatbin::Entry {
        ptx: Some(PtxVersion(version.unwrap_or(20))),
        arch: target_of(ptx).unwrap_or(Arch::SM_20),
        address_size: if is_wide { AddressSize::Bits64 } else { AddressSize::Bits32 },
        bytes: ptx.into(),
    }
}
