//! The Fermi back end of gpuc: from IR to a cubin.
//!
//! Each function is legalised, selected, given registers and laid out. A kernel's section then gets a copy of every
//! routine that it reaches, as NVIDIA's do. This crate is internal to gpuc. Its interface may change in any release.

mod allocate;
mod dead;
mod evidence;
mod flow;
mod legalise;
pub mod limits;
mod machine;
mod memory;
mod module;
mod section;
mod select;

pub use legalise::routines::{call_routines, needed_routines};
pub use module::{Compiled, Spills, compile};
