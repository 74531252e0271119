//! Fermi machine code.
