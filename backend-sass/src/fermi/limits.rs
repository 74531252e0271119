//! The limits of the back end. Those of the chip are in `gpuc_isa_fermi::limits`.

/// The calling convention needs this many registers, so a lower `-maxrregcount` is raised to it.
pub const LEAST_REGISTERS: u32 = 16;
