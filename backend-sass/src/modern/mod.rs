//! The back end for sm_75 to sm_120.
//!
//! Each function is prepared as IR, and then selected, scheduled, given registers and finished with its control fields.
//! A kernel's section gets a copy of every routine that it reaches, as in NVIDIA's cubins.

mod abi;
mod convergence;
mod draft;
mod family;
mod finish;
mod function;
mod graph;
mod library;
mod module;
mod object;
mod prepare;
mod schedule;
mod section;
mod select;
mod shape;
mod timing;
mod word;

pub use module::compile;
