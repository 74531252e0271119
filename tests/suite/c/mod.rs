//! C and CUDA C++, and files that mix languages.
