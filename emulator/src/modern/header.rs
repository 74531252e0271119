//! What the driver writes into constant bank 0, before a kernel's parameters. The places are those that ptxas's code
//! reads for PTX's special registers and windows.

use gpuc_base::Arch;

use crate::fermi::STACK_RESERVE;
use crate::memory::{LIBRARY_SHARED_OFFSET, LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, WINDOW_BYTES};
use crate::{Kernel, Launch};

/// The bank of the module's constant variables.
const USER_BANK: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    BlockShape,
    GridShape,
    SharedWindow,
    LocalWindow,
    StackPointer,
    DynamicShared,
    ReservedShared,
    GridId,
    /// The generic address of bank 0, and the length of that bank.
    BankAddress,
    BankBytes,
    /// The generic addresses of the parameters' start and end.
    ParameterAddresses,
    ConstantAddress,
    /// The first sixteen of `%envreg`. Numbers 1 and 2 have the address of a cooperative launch's workspace, and from
    /// sm_90 on numbers 10 and 11 have the `ReservedOffsets`.
    Environment,
    /// The other sixteen, which are zero.
    UpperEnvironment,
    /// The end of the reserved shared memory, and the part of it that libraries may use.
    ReservedOffsets,
    /// A switch between two sequences for a fence, which both do the same here.
    FenceSwitch,
    /// The shared memory that the kernel may use, static and dynamic together.
    UsableShared,
    Multiprocessors,
    /// The cache policy of an access that names none.
    Descriptor,
    IsExplicitCluster,
    /// The cluster's extents, and then each one's reciprocal as a float.
    ClusterShape,
    ClusterReciprocals,
    ClusterCounts,
    ClusterBlocks,
}

use Entry::*;

const UP_TO_ADA: &[(u32, Entry)] = &[
    (0x0, BlockShape),
    (0xc, GridShape),
    (0x18, SharedWindow),
    (0x20, LocalWindow),
    (0x28, StackPointer),
    (0x2c, DynamicShared),
    (0x30, GridId),
    (0x40, BankAddress),
    (0x50, ConstantAddress),
    (0x88, Environment),
    (0xc8, UpperEnvironment),
    (0x10c, Multiprocessors),
];
const TURING: &[(u32, Entry)] = &[(0x114, BankBytes), (0x120, FenceSwitch)];
const AMPERE: &[(u32, Entry)] =
    &[(0x114, ReservedShared), (0x118, Descriptor), (0x120, ReservedOffsets), (0x128, FenceSwitch), (0x12c, BankBytes)];
const HOPPER: &[(u32, Entry)] = &[
    (0x0, BlockShape),
    (0xc, GridShape),
    (0x20, LocalWindow),
    (0x28, StackPointer),
    (0x2c, DynamicShared),
    (0x30, GridId),
    (0x40, Environment),
    (0x80, UpperEnvironment),
    (0xd0, ConstantAddress),
    (0x10c, Multiprocessors),
    (0x114, ReservedShared),
    (0x13c, UsableShared),
    (0x140, IsExplicitCluster),
    (0x144, ClusterShape),
    (0x150, ClusterReciprocals),
    (0x15c, ClusterCounts),
    (0x188, ClusterBlocks),
    (0x18c, FenceSwitch),
    (0x198, ParameterAddresses),
    (0x208, Descriptor),
];
const BLACKWELL: &[(u32, Entry)] = &[
    (0xd0, UpperEnvironment),
    (0x120, ConstantAddress),
    (0x140, GridId),
    (0x16c, ReservedShared),
    (0x250, Environment),
    (0x2a0, ClusterShape),
    (0x2ac, DynamicShared),
    (0x2b0, ClusterReciprocals),
    (0x2bc, UsableShared),
    (0x2c0, ClusterCounts),
    (0x2cc, ClusterBlocks),
    (0x2d0, Multiprocessors),
    (0x2d8, FenceSwitch),
    (0x2f8, LocalWindow),
    (0x348, ParameterAddresses),
    (0x358, Descriptor),
    (0x360, BlockShape),
    (0x36c, IsExplicitCluster),
    (0x370, GridShape),
    (0x37c, StackPointer),
];

fn layout(arch: Arch) -> impl Iterator<Item = (u32, Entry)> {
    let parts: [&[(u32, Entry)]; 2] = match arch.number {
        ..80 => [UP_TO_ADA, TURING],
        80..90 => [UP_TO_ADA, AMPERE],
        90..100 => [HOPPER, &[]],
        _ => [BLACKWELL, &[]],
    };
    parts.into_iter().flatten().copied()
}

impl Entry {
    fn words(self) -> u32 {
        match self {
            Environment | UpperEnvironment => 16,
            ParameterAddresses => 4,
            BlockShape | GridShape | ClusterShape | ClusterReciprocals | ClusterCounts => 3,
            SharedWindow | LocalWindow | GridId | BankAddress | ConstantAddress | Descriptor | ReservedOffsets => 2,
            _ => 1,
        }
    }

    fn values(self, kernel: &Kernel, launch: &Launch<'_>) -> Vec<u32> {
        let halves = |address: u64| vec![address as u32, (address >> 32) as u32];
        let parameters = kernel.target.target().parameter_offset;
        let end = parameters + kernel.parameter_bytes;
        let given_cluster = launch.cluster.or(kernel.required_cluster);
        let cluster = given_cluster.unwrap_or([1; 3]);
        let usable_shared = kernel.static_shared_bytes + launch.shared_bytes;
        match self {
            BlockShape => launch.block.into(),
            GridShape => launch.grid.into(),
            SharedWindow => vec![SHARED_WINDOW],
            LocalWindow => vec![LOCAL_WINDOW],
            StackPointer => vec![WINDOW_BYTES - STACK_RESERVE],
            DynamicShared => vec![launch.shared_bytes],
            ReservedShared => vec![kernel.reserved_shared_bytes],
            GridId | Multiprocessors => vec![1],
            BankAddress => vec![PARAMETER_WINDOW],
            BankBytes => vec![end],
            ParameterAddresses => vec![PARAMETER_WINDOW + parameters, 0, PARAMETER_WINDOW + end],
            ConstantAddress => {
                halves(kernel.banks.iter().find(|(bank, _)| *bank == USER_BANK).map_or(0, |bank| bank.1))
            }
            Environment => {
                let workspace = kernel.workspace.filter(|_| launch.cooperative).unwrap_or(0);
                let mut words = vec![0, (workspace >> 32) as u32, workspace as u32];
                if kernel.target.number >= 90 {
                    words.resize(10, 0);
                    words.extend(ReservedOffsets.values(kernel, launch));
                }
                words
            }
            ReservedOffsets => {
                // Before sm_90 the reserved part follows the kernel's own.
                let start = if kernel.target.number >= 90 { 0 } else { usable_shared.next_multiple_of(16) };
                vec![start + kernel.reserved_shared_bytes, start + LIBRARY_SHARED_OFFSET]
            }
            UsableShared => vec![usable_shared],
            Descriptor | UpperEnvironment | FenceSwitch => Vec::new(),
            IsExplicitCluster => vec![given_cluster.is_some().into()],
            ClusterShape => cluster.into(),
            // The code truncates a product with it, so it must not be too small.
            ClusterReciprocals => cluster.map(|extent| (1.0 / extent as f32).next_up().to_bits()).into(),
            ClusterCounts => (0..3).map(|axis| launch.grid[axis] / cluster[axis]).collect(),
            ClusterBlocks => vec![cluster.iter().product()],
        }
    }
}

/// The entry that holds a byte of the header, and the byte's offset in it.
pub fn entry_at(arch: Arch, offset: u32) -> Option<(Entry, u32)> {
    layout(arch)
        .find_map(|(start, entry)| Some((entry, offset.checked_sub(start).filter(|&at| at < 4 * entry.words())?)))
}

/// What precedes the parameters in bank 0.
pub fn launch_header(kernel: &Kernel, launch: &Launch<'_>) -> Vec<u8> {
    let mut words = vec![0; kernel.target.target().parameter_offset as usize / 4];
    for (offset, entry) in layout(kernel.target) {
        let values = entry.values(kernel, launch);
        words[offset as usize / 4..][..values.len()].copy_from_slice(&values);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
