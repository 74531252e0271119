//! Tests that cross the crates of gpuc.
