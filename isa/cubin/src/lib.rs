//! NVIDIA's containers for GPU code, for every family of chips: cubins, their line tables, and fatbins.
//!
//! Code is only bytes here. This crate knows no instruction set, and never decodes an instruction.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod bytes;
mod contents;
mod error;
pub mod fatbin;
mod fields;
mod format;
pub mod layout;
mod length;
pub mod limits;
mod lines;
mod merge;
mod read;
mod records;
mod references;
mod write;

pub use bytes::word_at;
pub use contents::*;
pub use error::{ImageError, fault};
pub use fields::{FIELDS, Field};
pub use layout::Layout;
pub use length::image_length;
pub use merge::merge_segment;

pub fn is_cubin(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::elf::ELFMAG)
}

/// Whether a cubin is still to be linked, as `ptxas -c` leaves it.
pub fn is_object_file(bytes: &[u8]) -> bool {
    bytes.get(16..18).map(word_at) == Some(object::elf::ET_REL.0.into())
}
