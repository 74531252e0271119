//! Compile, load and launch GPU kernels with gpuc.
