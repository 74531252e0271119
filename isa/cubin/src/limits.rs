//! The limits of what gpuc reads and writes.

/// The size of all the code and data in a cubin, or in a fatbin once it is unpacked.
pub const IMAGE_BYTES: usize = 1 << 30;
/// The functions in a cubin. ELF numbers sections with 16 bits, and a kernel takes up to six sections.
pub const FUNCTIONS: usize = 10_000;
/// The alignment of a section.
pub const ALIGNMENT: u32 = 1 << 16;
