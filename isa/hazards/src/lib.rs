//! The timing of machine code for sm_75 to sm_120: latencies, the hazard checker and the cycle model.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod cycles;

pub use cycles::{Timing, WarpClock};
