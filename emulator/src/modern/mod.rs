//! The decoder for machine code of sm_75 and later. `image` links a cubin's code, `header` has the constants that the
//! driver would give it, and `kernel` decodes the code from its bytes.
//!
//! NVIDIA does not document these instructions. Each means here what makes ptxas's code give the results of the PTX that
//! it was made from. A modifier or an operand that a decoder has not asked about makes the instruction a fault.

mod asynchronous;
mod bits;
mod classes;
mod code;
mod control;
mod conversions;
mod current;
mod floats;
mod halves;
mod header;
mod image;
mod integers;
mod kernel;
mod lanes;
mod matrices;
mod memory;
mod moves;
mod operands;
mod routines;
mod textures;

pub use header::launch_header;
pub use image::{load, prepare};
