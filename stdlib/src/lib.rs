//! The built-in headers and routines of gpuc.
