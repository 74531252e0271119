//! The machine-code back end of gpuc: from IR to a cubin.
//!
//! Each family of chips has a module of its own, which selects instructions, lays them out and encodes them. The other
//! modules are shared. They see a family only through [`machine::Family`], and never name one.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod allocate;
mod calling;
mod compiled;
mod dead;
pub mod fermi;
mod legalise;
mod lines;
mod liveness;
mod machine;
mod memory;
pub mod modern;
mod registers;
mod schedule;
mod sections;

pub use compiled::{Compiled, Spills};
