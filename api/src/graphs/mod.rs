//! Graphs of a module's functions.

pub(crate) mod ir;
