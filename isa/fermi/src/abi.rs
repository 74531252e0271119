//! The ABI: the constant banks that the driver fills, and the calling convention.

/// Each kernel's own bank, which the driver fills at a launch.
pub const LAUNCH_BANK: u8 = 0;
/// In the launch bank: the generic address of shared memory. It is a multiple of [`WINDOW_BYTES`] below 4 GiB.
pub const SHARED_WINDOW: i32 = 0x0;
/// In the launch bank: the same for local memory.
pub const LOCAL_WINDOW: i32 = 0x4;
/// In the launch bank: the block's size and then the grid's, each as three words.
pub const BLOCK_SIZE: i32 = 0x8;
pub const GRID_SIZE: i32 = 0x14;
pub const PARAMS: u32 = 0x20;
pub const WINDOW_BYTES: u32 = 1 << 24;

pub const DRIVER_BANK: u8 = 1;
/// In the driver's bank: the local address at which the stack starts, a multiple of 16. It grows downwards.
pub const STACK_TOP: i32 = 0x100;
/// The module's `__constant__` variables.
pub const USER_BANK: u8 = 2;
/// Addresses of global variables, which relocations fill in.
pub const ADDRESS_BANK: u8 = 14;
/// Each kernel's bank of the compiler's own constants.
pub const LITERAL_BANK: u8 = 16;

pub const STACK_POINTER: u8 = 1;
/// Arguments and results take the registers from here to [`LAST_ARGUMENT`]. One of 64 bits takes an even pair.
pub const FIRST_ARGUMENT: u8 = 4;
pub const LAST_ARGUMENT: u8 = 13;
/// A routine may change the registers below this one, every predicate and the condition code. It keeps the rest.
pub const FIRST_KEPT: u8 = 16;

pub use gpuc_base::DRIVER_ROUTINES;
