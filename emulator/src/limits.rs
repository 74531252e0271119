//! The limits that docs/emulator.md states.

/// Threads in a block.
pub const BLOCK_THREADS: u32 = 1024;

/// A block's extent in x, y and z.
pub const BLOCK_SHAPE: [u32; 3] = [1024, 1024, 64];

/// A grid's extent in x, y and z.
pub const GRID_SHAPE: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// Bytes of shared memory for a block, static and dynamic together.
pub const SHARED_BYTES: u32 = 227 << 10;

/// Bytes of shared memory for a block of Fermi machine code.
pub const FERMI_SHARED_BYTES: u32 = 48 << 10;

/// Bytes of local memory for a thread, its stack included.
pub const LOCAL_BYTES: u32 = 512 << 10;

/// Bytes of a kernel's parameters.
pub const PARAMETER_BYTES: u32 = 32_764;

/// Bytes of global memory, all allocations together.
pub const GLOBAL_BYTES: u64 = 16 << 30;

/// Bytes that kernels may hold from `malloc`, unless the launch says otherwise.
pub const HEAP_BYTES: u64 = 8 << 20;

/// The greatest heap that a launch may ask for.
pub const MOST_HEAP_BYTES: u64 = 128 << 20;

/// Blocks and threads in a cooperative launch, which are all resident at once. No GPU holds more.
pub const COOPERATIVE_BLOCKS: u64 = 8192;
pub const COOPERATIVE_THREADS: u64 = 1 << 19;

/// Depth of calls in PTX, and entries on a Fermi warp's reconvergence stack.
pub const CALL_DEPTH: usize = 16_384;

/// Bytes of registers that one warp's recursive calls may have saved.
pub const SAVED_REGISTER_BYTES: usize = 128 << 20;

/// 32-bit registers that one kernel and the functions it calls may use.
pub const REGISTERS: usize = 1 << 22;

pub use gpuc_base::limits::PRINTED_BYTES;

/// Blocks that one host thread keeps in flight while they wait for each other.
pub const RESIDENT_BLOCKS: usize = 256;

/// Named barriers in a block.
pub const BARRIERS: usize = 16;

/// Host threads that one launch uses.
pub const HOST_THREADS: usize = 1024;

/// Different faults that the checker reports for one launch.
pub const FINDINGS: usize = 200;

/// Accesses outside all memory after which the checker ends a warp, since it may be searching for ever.
pub const STRAY_ACCESSES: u32 = 100_000;

/// Freed allocations, and freed pieces of the heap, that faults can still name.
pub const REMEMBERED_FREES: usize = 1 << 16;

/// The handle of a texture or a surface object is below this. Machine code keeps only 20 bits of a handle, and the
/// numbers above are for references.
pub const TEXTURE_HANDLES: u32 = 1 << 19;
