//! What NVIDIA adds to ELF.

use object::elf::{self, OsAbi, SectionFlags, SectionType};

use crate::{Binding, Space};

pub const OS_ABI: OsAbi = OsAbi(0x33);
/// The version that gpuc writes. Later versions have the architecture in the second byte of the flags, not the first.
pub const ABI_VERSION: u8 = 7;
pub const FLAG_UNIFIED_TEXTURES: u32 = 0x100;
pub const FLAG_64_BITS: u32 = 0x400;
/// Marks code for an architecture with the suffix `a`. Code for the suffix `f` has no mark.
pub const FLAG_SPECIFIC: u32 = 0x800;
pub const FLAG_SPECIFIC_ABI_8: u32 = 0x8;
/// In ABI 8, one of these says whether the file has a second copy of the program, in its `.nv.merc` sections. nvlink
/// crashes if that is promised and missing.
pub const FLAG_HAS_SECOND_COPY: u32 = 0x2;
pub const FLAG_ONLY_MACHINE_CODE: u32 = 0x4;
/// The bit of ABI 8's flags at which they hold the number of the note that gives the versions, and that note's names.
pub const VERSION_NOTE_SHIFT: u32 = 24;
pub const VERSION_NOTES: [&str; 2] = [".note.nv.cuver", ".note.nv.cuinfo"];
/// The section whose records say which cards may load the code. From CUDA 13 on, it has the mark in place of the flags.
pub const COMPATIBILITY: &str = ".nv.compat";
/// The bit of the header's flags at which the PTX's target starts.
pub const PTX_ARCH_SHIFT: u32 = 16;

pub const SHT_INFO: SectionType = SectionType(0x7000_0000);
pub const SHT_CALL_GRAPH: SectionType = SectionType(0x7000_0001);
pub const SHT_PROTOTYPES: SectionType = SectionType(0x7000_0002);
pub const SHT_RELOCATION_ACTIONS: SectionType = SectionType(0x7000_000b);
pub const SHT_COMPATIBILITY: SectionType = SectionType(0x7000_0086);
pub const CALL_GRAPH: &str = ".nv.callgraph";
/// How the sections of the shared memory that the system keeps for itself are named, from sm_90 on.
pub const RESERVED_SHARED: &str = ".nv.shared.reserved.";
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

impl Space {
    pub(crate) fn section_flags(self) -> SectionFlags {
        match self {
            Space::Constant(_) => elf::SHF_ALLOC,
            _ => elf::SHF_ALLOC | elf::SHF_WRITE,
        }
    }
}

impl Binding {
    pub(crate) fn to_elf(self) -> elf::SymbolBind {
        match self {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        }
    }
}
