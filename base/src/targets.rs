//! The table of targets: what each architecture is, and what a card of that architecture allows.
//!
//! The figures are those of the CUDA programming guide. From sm_50 on they agree with ptxas, `cuda_occupancy.h` and
//! libcu++'s architecture traits.

use std::fmt;

use crate::PtxVersion;

/// An NVIDIA architecture, such as sm_75 or sm_90a.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Arch {
    /// 75 for sm_75.
    pub number: u32,
    /// `a` or `f`, for features that later chips need not have.
    pub suffix: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Fermi,
    Kepler,
    Maxwell,
    Pascal,
    Volta,
    Turing,
    Ampere,
    Ada,
    Hopper,
    Blackwell,
}

/// An instruction set for which gpuc has an assembler and an emulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    Fermi,
    /// The instructions of 128 bits, from sm_75 on.
    Modern,
}

/// One row of the table. Every limit is the greatest value that is allowed.
#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    /// 75 for sm_75.
    pub number: u32,
    pub family: Family,
    /// The instruction set of its machine code. With none, gpuc knows only PTX for it.
    instruction_set: Option<InstructionSet>,
    /// gpuc's machine code has passed the hardware check on such a card, so it is sent to one without being asked for.
    pub is_confirmed: bool,
    /// The first PTX versions that know the architecture plain, with `a` and with `f`. Zero means that none does.
    ptx_versions: [u8; 3],
    /// The lanes of a warp share one program counter, so a lane that leaves a loop waits for those that stay.
    pub warps_run_in_step: bool,
    pub has_funnel_shift: bool,
    /// Global memory can be loaded through the read-only cache, with `ld.global.nc`.
    pub has_read_only_cache: bool,
    /// gpuc passes the cache operators of `ld` and `st` on to the output. If it does not, a load or a store that asks for
    /// coherence becomes volatile, and the other operators, which are only hints, are dropped.
    pub keeps_cache_operators: bool,
    /// Where a kernel's parameters start in constant bank 0.
    pub parameter_offset: u32,

    pub grid_shape: [u32; 3],
    pub block_shape: [u32; 3],
    pub block_threads: u32,
    /// Blocks in a cluster. It is 1 where there are no clusters.
    pub cluster_blocks: u32,
    /// The same, for a kernel that allows sizes that are not portable.
    pub non_portable_cluster_blocks: u32,
    pub has_cooperative_launch: bool,

    pub thread_registers: u32,
    pub block_registers: u32,
    pub multiprocessor_registers: u32,
    /// A warp is given registers in multiples of this.
    pub register_unit: u32,
    /// The register file has this many equal parts, and all of a warp's registers lie in one of them.
    pub register_partitions: u32,

    /// A block's static shared memory. It also bounds static and dynamic together, unless the kernel opts in to more.
    pub static_shared_bytes: u32,
    pub multiprocessor_shared_bytes: u32,
    /// Static and dynamic shared memory together, for a block of a kernel that opts in.
    pub opt_in_shared_bytes: u32,
    /// What the system keeps of the multiprocessor's shared memory for each block.
    pub reserved_shared_bytes: u32,
    /// A block is given shared memory in multiples of this.
    pub shared_unit: u32,

    pub constant_bytes: u32,
    pub parameter_bytes: u32,
    /// For each thread, with its stack.
    pub local_bytes: u32,

    pub multiprocessor_warps: u32,
    pub multiprocessor_blocks: u32,

    /// Of the address of linear memory that a texture reads.
    pub texture_alignment: u32,
    pub texture_pitch_alignment: u32,
}

const K: u32 = 1024;

const FERMI: Target = Target {
    number: 20,
    family: Family::Fermi,
    instruction_set: Some(InstructionSet::Fermi),
    is_confirmed: false,
    ptx_versions: [20, 0, 0],
    warps_run_in_step: true,
    has_funnel_shift: false,
    has_read_only_cache: false,
    keeps_cache_operators: false,
    parameter_offset: 0x20,
    grid_shape: [65_535; 3],
    block_shape: [1024, 1024, 64],
    block_threads: 1024,
    cluster_blocks: 1,
    non_portable_cluster_blocks: 1,
    has_cooperative_launch: false,
    thread_registers: 63,
    block_registers: 32 * K,
    multiprocessor_registers: 32 * K,
    register_unit: 64,
    register_partitions: 2,
    static_shared_bytes: 48 * K,
    multiprocessor_shared_bytes: 48 * K,
    opt_in_shared_bytes: 48 * K,
    reserved_shared_bytes: 0,
    shared_unit: 128,
    constant_bytes: 64 * K,
    parameter_bytes: 4096,
    local_bytes: 512 * K,
    multiprocessor_warps: 48,
    multiprocessor_blocks: 8,
    texture_alignment: 512,
    texture_pitch_alignment: 32,
};

const KEPLER: Target = Target {
    family: Family::Kepler,
    has_funnel_shift: true,
    has_read_only_cache: true,
    keeps_cache_operators: true,
    instruction_set: None,
    parameter_offset: 0x140,
    grid_shape: [i32::MAX as u32, 65_535, 65_535],
    thread_registers: 255,
    block_registers: 64 * K,
    multiprocessor_registers: 64 * K,
    register_unit: 256,
    register_partitions: 4,
    shared_unit: 256,
    ..FERMI
};

const MAXWELL: Target = Target { family: Family::Maxwell, ..KEPLER };
const PASCAL: Target = Target { family: Family::Pascal, has_cooperative_launch: true, ..MAXWELL };
const VOLTA: Target = Target {
    family: Family::Volta,
    warps_run_in_step: false,
    parameter_offset: 0x160,
    parameter_bytes: 32_764,
    ..PASCAL
};
const TURING: Target = Target { family: Family::Turing, ..VOLTA };
const AMPERE: Target = Target { family: Family::Ampere, reserved_shared_bytes: K, shared_unit: 128, ..TURING };
const ADA: Target = Target { family: Family::Ada, ..AMPERE };
const HOPPER: Target = Target {
    family: Family::Hopper,
    parameter_offset: 0x210,
    cluster_blocks: 8,
    non_portable_cluster_blocks: 16,
    ..ADA
};
const BLACKWELL: Target = Target { family: Family::Blackwell, parameter_offset: 0x380, ..HOPPER };

/// A member of a family, with the warps, the blocks and the kilobytes of shared memory that its multiprocessor holds.
const fn row(number: u32, family: Target, ptx_versions: [u8; 3], warps: u32, blocks: u32, shared_kb: u32) -> Target {
    let all_shared = shared_kb * K - family.reserved_shared_bytes;
    Target {
        number,
        ptx_versions,
        multiprocessor_warps: warps,
        multiprocessor_blocks: blocks,
        multiprocessor_shared_bytes: shared_kb * K,
        opt_in_shared_bytes: if number < 70 { family.static_shared_bytes } else { all_shared },
        ..family
    }
}

/// A row whose machine code is in the table of `isa/modern`.
const fn modern(row: Target) -> Target {
    Target { instruction_set: Some(InstructionSet::Modern), ..row }
}

static TARGETS: [Target; 27] = [
    row(20, FERMI, [20, 0, 0], 48, 8, 48),
    row(21, FERMI, [20, 0, 0], 48, 8, 48),
    Target {
        thread_registers: 63,
        has_funnel_shift: false,
        has_read_only_cache: false,
        ..row(30, KEPLER, [30, 0, 0], 64, 16, 48)
    },
    Target { block_registers: 32 * K, ..row(32, KEPLER, [40, 0, 0], 64, 16, 48) },
    row(35, KEPLER, [31, 0, 0], 64, 16, 48),
    Target { multiprocessor_registers: 128 * K, ..row(37, KEPLER, [41, 0, 0], 64, 16, 112) },
    row(50, MAXWELL, [40, 0, 0], 64, 32, 64),
    row(52, MAXWELL, [41, 0, 0], 64, 32, 96),
    Target { block_registers: 32 * K, ..row(53, MAXWELL, [42, 0, 0], 64, 32, 64) },
    Target { register_partitions: 2, ..row(60, PASCAL, [50, 0, 0], 64, 32, 64) },
    row(61, PASCAL, [50, 0, 0], 64, 32, 96),
    Target { block_registers: 32 * K, ..row(62, PASCAL, [50, 0, 0], 64, 32, 64) },
    row(70, VOLTA, [60, 0, 0], 64, 32, 96),
    row(72, VOLTA, [61, 0, 0], 64, 32, 96),
    modern(row(75, TURING, [63, 0, 0], 32, 16, 64)),
    modern(row(80, AMPERE, [70, 0, 0], 64, 32, 164)),
    modern(row(86, AMPERE, [71, 0, 0], 48, 16, 100)),
    row(87, AMPERE, [74, 0, 0], 48, 16, 164),
    row(88, AMPERE, [90, 0, 0], 48, 16, 100),
    modern(row(89, ADA, [78, 0, 0], 48, 24, 100)),
    modern(row(90, HOPPER, [78, 80, 0], 64, 32, 228)),
    modern(row(100, BLACKWELL, [86, 86, 88], 64, 32, 228)),
    row(101, BLACKWELL, [86, 86, 88], 48, 24, 228),
    row(103, BLACKWELL, [88, 88, 88], 64, 32, 228),
    row(110, BLACKWELL, [90, 90, 90], 48, 24, 228),
    Target { non_portable_cluster_blocks: 8, ..modern(row(120, BLACKWELL, [87, 87, 88], 48, 24, 100)) },
    Target { non_portable_cluster_blocks: 8, ..row(121, BLACKWELL, [88, 88, 88], 48, 24, 100) },
];

impl Arch {
    pub const SM_20: Arch = Arch::sm(20);
    pub const SM_75: Arch = Arch::sm(75);

    /// The architecture of PTX, if the user names none.
    pub const DEFAULT_FOR_PTX: Arch = Arch::SM_75;
    /// The architecture of machine code, if the user names none.
    pub const DEFAULT_FOR_MACHINE_CODE: Arch = Arch::SM_20;

    /// The architecture to use if the user names none.
    pub fn default_for(is_machine_code: bool) -> Arch {
        if is_machine_code { Arch::DEFAULT_FOR_MACHINE_CODE } else { Arch::DEFAULT_FOR_PTX }
    }

    pub const fn sm(number: u32) -> Arch {
        Arch { number, suffix: None }
    }

    /// Reads `sm_75` or `compute_75`, if gpuc can emit code for it.
    pub fn parse(text: &str) -> Option<Arch> {
        let rest = text.strip_prefix("sm_").or_else(|| text.strip_prefix("compute_"))?;
        let suffix = rest.chars().next_back().filter(|last| matches!(last, 'a' | 'f'));
        let arch = Arch { number: rest[..rest.len() - usize::from(suffix.is_some())].parse().ok()?, suffix };
        arch.first_ptx_version().map(|_| arch)
    }

    pub fn all() -> impl Iterator<Item = Arch> {
        TARGETS.iter().map(|target| Arch::sm(target.number))
    }

    /// The architecture's row. A number that has none gets the nearest row below it, and those before Fermi get Fermi's.
    pub fn target(self) -> &'static Target {
        TARGETS.iter().rfind(|target| target.number <= self.number).unwrap_or(&TARGETS[0])
    }

    /// The instruction set in which gpuc reads, writes and runs this architecture's machine code, if it does.
    pub fn instruction_set(self) -> Option<InstructionSet> {
        TARGETS.iter().find(|target| target.number == self.number)?.instruction_set
    }

    pub fn is_fermi(self) -> bool {
        self.instruction_set() == Some(InstructionSet::Fermi)
    }

    /// The oldest PTX that can name this architecture as its target.
    pub fn first_ptx_version(self) -> Option<PtxVersion> {
        let [plain, specific, family] = TARGETS.iter().find(|target| target.number == self.number)?.ptx_versions;
        let version = match self.suffix {
            None => plain,
            Some('a') => specific,
            Some('f') => family,
            Some(_) => 0,
        };
        (version != 0).then_some(PtxVersion(version))
    }

    /// Whether a driver compiles PTX of this target for a card. Plain PTX serves every later card, `f` the later cards
    /// of the same major version, and `a` only that card.
    pub fn ptx_runs_on(self, card: Arch) -> bool {
        match self.suffix {
            None => self.number <= card.number,
            Some(_) => self.machine_code_runs_on(card),
        }
    }

    /// Whether a card runs machine code of this architecture.
    pub fn machine_code_runs_on(self, card: Arch) -> bool {
        match self.suffix {
            Some('a') => self.number == card.number,
            _ => self.number / 10 == card.number / 10 && self.number <= card.number,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.number)?;
        self.suffix.map_or(Ok(()), |suffix| write!(f, "{suffix}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_architectures_parse() {
        assert_eq!(Arch::parse("compute_75"), Some(Arch::SM_75));
        assert_eq!(Arch::parse("sm_90a").unwrap().to_string(), "sm_90a");
        for wrong in ["sm_75a", "sm_76", "sm_", "75", "sm_13"] {
            assert_eq!(Arch::parse(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn opt_in_shared_memory_is_the_programming_guides() {
        let kilobytes = [20, 52, 61, 70, 75, 80, 86, 89, 90, 120].map(|n| Arch::sm(n).target().opt_in_shared_bytes / K);
        assert_eq!(kilobytes, [48, 48, 48, 96, 64, 163, 99, 99, 227, 99]);
    }

    #[test]
    fn a_suffix_narrows_the_cards_that_take_ptx() {
        let cards = |name| {
            let arch = Arch::parse(name).unwrap();
            [75, 90, 100, 103, 120].map(|card| arch.ptx_runs_on(Arch::sm(card)))
        };
        assert_eq!(cards("sm_90"), [false, true, true, true, true]);
        assert_eq!(cards("sm_90a"), [false, true, false, false, false]);
        assert_eq!(cards("sm_100f"), [false, false, true, true, false]);
    }
}
