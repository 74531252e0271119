//! Runs PTX text and cubins on the CPU.
//!
//! Three decoders, `ptx`, `fermi` and `modern`, turn a kernel into a `program` of operations on whole warps, with the help of
//! `emit`. The `engine` runs it against a [`Memory`]. Nothing here knows the compiler's IR, so the emulator can judge
//! the compiler. The module `watch` checks, profiles and traces a program that was decoded for watching.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod admission;
mod emit;
mod engine;
mod fault;
mod fermi;
mod image;
mod launch;
pub mod limits;
mod memory;
mod modern;
mod module;
mod numeric;
mod program;
mod ptx;
mod runtime;
mod tensor_map;
mod texture;
mod watch;

pub use admission::check_shape;
pub use fault::{Error, Fault, FaultKind, Place, Whereabouts};
pub use launch::{Launch, Limits, Outcome, Statistics};
pub use memory::{ByteSet, Memory};
pub use module::{Kernel, Module, Parameter, ParameterKind, Settings, Variable, Watch};
pub use program::Class;
pub use tensor_map::{PixelRun, TensorElement, TensorMap};
pub use texture::{Addressing, Channel, Texture};
pub use watch::analysis::{AccessKind, Analysis, BranchEvent, Event, MemoryEvent, MemorySpace};
pub use watch::check::{Finding, Footprint, Related, Usage};
pub use watch::profile::{Count, Figures, FlowNode, Histogram, Occupancy, Profile, Requests, Traffic};
