//! The CUDA driver's C interface, over the emulator.
//!
//! There is one device. Every call takes one lock, and gives it up while it waits. A stream's work goes into a queue,
//! which worker threads empty. Handles are numbers in tables, so a stale one is an error and never a crash.

#[macro_use]
mod boundary;

mod check;
mod contexts;
mod devices;
mod driver;
mod events;
mod exit;
mod functions;
mod graphs;
mod jit;
mod launches;
mod legacy;
mod limits;
mod linker;
mod lookup;
mod memory;
mod modules;
mod occupancy;
mod pointer;
mod queues;
mod runtime;
mod status;
mod streams;
mod tensor_maps;
#[cfg(test)]
mod tests;
mod textures;
mod unsupported;
mod work;
mod workers;
