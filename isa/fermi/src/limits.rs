//! The limits of the chip, and of what gpuc reads.

pub const REGISTERS: u32 = 63;
pub const BARRIERS: u32 = 16;
pub const TEXTURES: u32 = 128;
pub const SURFACES: u32 = 8;
pub const PARAM_BYTES: u32 = 4096;
pub const SHARED_BYTES: u32 = 48 << 10;
pub const LOCAL_BYTES: u32 = 512 << 10;
pub const BANK_BYTES: u32 = 64 << 10;
/// Of one kernel with all that it calls: the reach of a branch.
pub const CODE_BYTES: u32 = 8 << 20;
/// Of all the code and data in a cubin or a fatbin, once it is unpacked.
pub const IMAGE_BYTES: usize = 1 << 30;
/// ELF numbers sections with 16 bits, and a kernel takes up to six.
pub const FUNCTIONS: usize = 10_000;
/// Of a function's graph, and the instructions that may be visited to find those of its data flow.
pub const GRAPH_EDGES: usize = 1_000_000;
pub const GRAPH_STEPS: usize = 100_000_000;
