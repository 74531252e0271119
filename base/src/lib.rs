//! What every other crate shares: source positions, diagnostics, targets and limits.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

pub mod bytes;
mod diagnostic;
pub mod limits;
pub mod notes;
mod occupancy;
mod options;
mod parallel;
mod pasted;
mod render;
mod source;
mod spelling;
mod symbols;
mod targets;

pub use diagnostic::{Code, Diagnostic, Diagnostics, Fix, Label, OUR_FAULT, Severity};
pub use occupancy::{Occupancy, OccupancyLimit};
pub use options::{Abi, AddressSize, Options, PtxVersion};
pub use parallel::map_in_parallel;
pub use pasted::{foreign_space, look_alike};
pub use render::{ErrorFormat, render};
pub use source::{FileId, Location, SourceFile, SourceMap, Span};
pub use spelling::near_spellings;
pub use symbols::{DRIVER_ROUTINES, source_name};
pub use targets::{Arch, Family, InstructionSet, Target};

/// Runs `work`, on a new stack segment if little stack is left. Every recursion over the user's input goes through
/// here, because a library runs on its caller's stack, which may be small.
#[inline]
pub fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 2 << 20, work)
}

/// Runs `work` with at least `bytes` of stack, on a new piece of stack if less is left.
pub fn with_stack_of<R>(bytes: usize, work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(bytes, bytes, work)
}
