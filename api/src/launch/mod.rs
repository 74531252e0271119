//! Loads a module on a device and launches its kernels.
