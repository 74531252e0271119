//! Runs PTX text and Fermi cubins on the CPU.
//!
//! Two decoders, `ptx` and `fermi`, turn a kernel into a `program` of operations on whole warps, with the help of
//! `emit`. The `engine` runs it against a [`Memory`]. Nothing here knows the compiler's IR, so the emulator can
//! judge the compiler.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod emit;
mod engine;
mod fault;
mod fermi;
mod launch;
pub mod limits;
mod memory;
mod module;
mod numeric;
mod program;
mod ptx;
mod runtime;
mod texture;

pub use fault::{Error, Fault, FaultKind, Place};
pub use launch::{Launch, Outcome, Statistics};
pub use memory::Memory;
pub use module::{Kernel, Module, Parameter, ParameterKind, Settings, Variable};
pub use texture::{Addressing, Channel, Texture};
