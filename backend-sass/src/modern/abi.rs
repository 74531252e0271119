//! The calling conventions, and what the driver puts in the constant banks. Both are read off ptxas's code.

use gpuc_base::Arch;

/// It breaks the cycles of parallel copies, and carries what no single instruction can copy.
pub const SCRATCH: u8 = 0;
pub const STACK_POINTER: u8 = 1;
/// Within a section, the pair that has the offset to return to.
pub const LINK: u8 = 2;
pub const FIRST_ARGUMENT: u8 = 4;
pub const ARGUMENT_REGISTERS: usize = 12;
/// The pair that has the address of the driver's routine which is being called.
pub const DRIVER_ROUTINE: u8 = 14;
/// Between sections, the pair that has the address to return to.
pub const FOREIGN_LINK: u8 = 20;

/// The convention needs this many registers, so a lower `-maxrregcount` is raised to it.
pub const LEAST_REGISTERS: u32 = 24;
/// The hardware keeps this many registers of each thread for itself, above those that the code names.
pub const HIDDEN_REGISTERS: u32 = 2;

/// The uniform pair with the cache policy of global memory. Calls preserve a kernel's, and not another section's.
pub const KERNEL_DESCRIPTOR: u8 = 36;
pub const FOREIGN_DESCRIPTOR: u8 = 4;
/// A uniform pair that holds a value for only a few instructions.
pub const UNIFORM_SCRATCH: u8 = 6;
/// The uniform registers in which a kernel keeps values for its whole run.
pub const KEPT_UNIFORMS: u64 = ((1 << 63) - 1) & !0xff & !(3 << KERNEL_DESCRIPTOR);

/// The convergence barriers that a routine may use, and those that a kernel may.
pub const ROUTINE_BARRIERS: u16 = 0x3f;
pub const KERNEL_BARRIERS: u16 = 0x7fff;
/// Those that a routine may use around its calls, if it saves them first.
pub const SAVED_BARRIERS: u16 = 0xc0;
/// The barrier at which a kernel gathers the lanes that one call or one instruction has parted.
pub const SHORT_BARRIER: u8 = 15;

/// The scoreboard that counts the groups of asynchronous copies.
pub const COPY_SCOREBOARD: u8 = 0;

pub const LAUNCH_BANK: u8 = 0;
pub const USER_BANK: u8 = 3;
pub const ADDRESS_BANK: u8 = 4;

/// The offsets of what precedes the parameters in the launch bank. An entry that an architecture lacks is never read.
#[derive(Clone, Copy)]
pub struct Header {
    pub block_shape: i32,
    pub grid_shape: i32,
    pub shared_window: i32,
    pub local_window: i32,
    pub stack_top: i32,
    pub dynamic_shared: i32,
    pub reserved_shared: i32,
    pub grid_id: i32,
    /// The generic address of the bank itself or, from sm_90 on, of the parameters.
    pub param_address: i32,
    pub constant_address: i32,
    /// The first sixteen of `%envreg`, and the others.
    pub environment: [i32; 2],
    pub multiprocessors: i32,
    pub descriptor: i32,
    pub is_explicit_cluster: i32,
    pub cluster_shape: i32,
    pub cluster_reciprocals: i32,
    pub cluster_counts: i32,
    pub cluster_blocks: i32,
}

const UP_TO_ADA: Header = Header {
    block_shape: 0,
    grid_shape: 0xc,
    shared_window: 0x18,
    local_window: 0x20,
    stack_top: 0x28,
    dynamic_shared: 0x2c,
    reserved_shared: 0x114,
    grid_id: 0x30,
    param_address: 0x40,
    constant_address: 0x50,
    environment: [0x88, 0xc8],
    multiprocessors: 0x10c,
    descriptor: 0x118,
    is_explicit_cluster: 0,
    cluster_shape: 0,
    cluster_reciprocals: 0,
    cluster_counts: 0,
    cluster_blocks: 0,
};

const HOPPER: Header = Header {
    param_address: 0x198,
    constant_address: 0xd0,
    environment: [0x40, 0x80],
    descriptor: 0x208,
    is_explicit_cluster: 0x140,
    cluster_shape: 0x144,
    cluster_reciprocals: 0x150,
    cluster_counts: 0x15c,
    cluster_blocks: 0x188,
    ..UP_TO_ADA
};

const BLACKWELL: Header = Header {
    block_shape: 0x360,
    grid_shape: 0x370,
    shared_window: 0,
    local_window: 0x2f8,
    stack_top: 0x37c,
    dynamic_shared: 0x2ac,
    reserved_shared: 0x16c,
    grid_id: 0x140,
    param_address: 0x348,
    constant_address: 0x120,
    environment: [0x250, 0xd0],
    multiprocessors: 0x2d0,
    descriptor: 0x358,
    is_explicit_cluster: 0x36c,
    cluster_shape: 0x2a0,
    cluster_reciprocals: 0x2b0,
    cluster_counts: 0x2c0,
    cluster_blocks: 0x2cc,
};

pub fn header(arch: Arch) -> &'static Header {
    match arch.number {
        ..90 => &UP_TO_ADA,
        90..100 => &HOPPER,
        _ => &BLACKWELL,
    }
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Launch,
    /// By a call from its own section, whose caller knows which registers it changes.
    Inside,
    /// By a call from another section, under NVIDIA's convention.
    Outside,
    /// The same, for a routine of the driver, whose address is in the address bank.
    Driver,
}
