//! The timing of machine code for sm_75 to sm_120: latencies, the hazard checker and the cycle model.
//!
//! The hardware has no interlocks. An instruction with a *fixed* latency is safe to depend on once enough cycles of
//! stalls have passed. One with a *variable* latency sets a scoreboard, for which its dependants must wait.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod check;
mod cycles;
mod flow;
mod issue;
mod latency;
mod pending;
mod register;
mod reuse;
mod units;

pub use check::{Dependence, Fault, Hazard, Order, check, dependences};
pub use cycles::{READ_CYCLES, Timing, WarpClock, counted_scoreboard, drains_pipes, nominal_latency};
pub use flow::{Flow, Step, Way};
pub use latency::{
    Margin, SCOREBOARD_SETUP, STALL_WITHOUT_YIELD, least_stall, read_after_write, write_after_read, write_after_write,
};
pub use register::{Register, Touch, touches};
pub use units::{Queue, Reader, Unit, reads_late};
