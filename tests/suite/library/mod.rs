//! The maths library and the CUDA C++ libraries.
