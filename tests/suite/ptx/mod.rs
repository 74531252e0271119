//! PTX as input.
