//! What NVIDIA adds to ELF.

use object::elf::{OsAbi, SectionType};

pub const OS_ABI: OsAbi = OsAbi(0x33);
/// The version that gpuc writes. Later versions have the architecture in the second byte of the flags, not the first.
pub const ABI_VERSION: u8 = 7;
pub const FLAG_UNIFIED_TEXTURES: u32 = 0x100;
pub const FLAG_64_BITS: u32 = 0x400;
/// Marks code for an architecture with the suffix `a`. Code for the suffix `f` has no mark.
pub const FLAG_SPECIFIC: u32 = 0x800;
pub const FLAG_SPECIFIC_ABI_8: u32 = 0x8;
/// The section whose records say which cards may load the code. From CUDA 13 on, it has the mark in place of the flags.
pub const COMPATIBILITY: &str = ".nv.compat";
/// The bit of the header's flags at which the PTX's target starts.
pub const PTX_ARCH_SHIFT: u32 = 16;

pub const SHT_INFO: SectionType = SectionType(0x7000_0000);
/// The bit at which a text section's `sh_flags` hold its barrier count.
pub const BARRIERS_SHIFT: u32 = 20;
/// The bit at which a text section's `sh_info` holds its register count.
pub const REGISTERS_SHIFT: u32 = 24;

/// Marks a kernel, in a symbol's `st_other`.
pub const ENTRY: u8 = 0x10;
/// Marks a variable in shared memory there, in an object file.
pub const SHARED_VARIABLE: u8 = 0x40;

/// The constant bank that the driver fills at each launch. It holds the parameters.
pub const LAUNCH_BANK: u8 = 0;

pub fn launch_bank_name(kernel: &str) -> String {
    format!(".nv.constant{LAUNCH_BANK}.{kernel}")
}
