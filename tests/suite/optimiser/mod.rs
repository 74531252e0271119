//! The optimiser and the PTX back end.
