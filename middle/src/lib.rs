//! The typed SSA IR in which all source languages meet, with its analyses and passes.
//!
//! A front end fills a [`Module`] through a [`Builder`]. [`optimise`] runs the passes, and [`prepare`] readies the
//! module for a back end. A module can be printed as text, and parsed from it.
//!
//! This crate is internal to gpuc. Its interface, and the IR's text, may change in any release.

pub mod analysis;
mod builder;
mod calls;
mod checking;
mod ir;
mod link;
pub mod passes;
mod pipeline;
#[cfg(test)]
mod testing;
mod text;
mod verify;

pub use builder::Builder;
pub use checking::prepare_for_checking;
pub use ir::*;
pub use pipeline::{STAGES, optimise, optimise_and_print, prepare, refine};
pub use text::{FunctionText, ReadError, SymbolNames, check_round_trip};
pub use verify::{Fault, VerifyError, verifies, verify, verify_function};
