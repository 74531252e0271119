//! The CUDA driver's C interface, over the emulator.
//!
//! There is one device. Every call takes one lock and finishes its work before it returns, so streams and events
//! have nothing to wait for. Handles are numbers in tables, so a stale one is an error and never a crash.

#[macro_use]
mod boundary;

mod contexts;
mod devices;
mod driver;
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
mod status;
mod streams;
mod tensor_maps;
#[cfg(test)]
mod tests;
mod textures;
mod unsupported;
mod work;
