//! The CUDA runtime, as the files that a toolkit holds.
//!
//! The runtime is written in C, in `runtime`, so that a program that links it needs nothing of Rust's. It reaches the
//! driver through `dlopen`, and so runs on NVIDIA's driver and on ours.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

/// Each header's path below the `include` folder, and its text.
pub const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// `libcudart_static.a`. It is empty on any system but Linux.
pub const STATIC_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcudart_static.a"));

/// `libcudart.so.13`. It is empty on any system but Linux.
pub const SHARED_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcudart.so.13"));
