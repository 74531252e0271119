//! The back end for Fermi: sm_20 and sm_21.
//!
//! Each function is legalised, selected, given registers and laid out. A kernel's section then gets a copy of every
//! routine that it reaches, as in NVIDIA's cubins.

mod evidence;
mod family;
mod flow;
mod handles;
mod legalise;
pub mod limits;
mod module;
mod section;
mod select;

pub use module::compile;

pub use crate::legalise::routines::{call_routines, needed_routines};
