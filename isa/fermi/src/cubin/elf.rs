//! NVIDIA's numbers in ELF, and bytes in order.

use super::{Binding, ImageError, fault};

pub const OS_ABI: u8 = 0x33;
pub const ABI_VERSION: u8 = 7;
pub const MACHINE: u16 = 190;
pub const FLAG_UNIFIED_TEXTURES: u32 = 0x100;
pub const FLAG_64_BITS: u32 = 0x400;

pub const PROGBITS: u32 = 1;
pub const SYMTAB: u32 = 2;
pub const STRTAB: u32 = 3;
pub const NOBITS: u32 = 8;
pub const REL: u32 = 9;
pub const INFO: u32 = 0x7000_0000;

pub const WRITE: u64 = 1;
pub const ALLOC: u64 = 2;
pub const EXECUTE: u64 = 4;
/// Where a text section's flags hold the barrier count, and its info the register count.
pub const BARRIERS_AT: u32 = 20;
pub const REGISTERS_AT: u32 = 24;

pub const OBJECT: u8 = 1;
pub const FUNCTION: u8 = 2;
pub const SECTION: u8 = 3;
/// In a symbol's `st_other`.
pub const ENTRY: u8 = 0x10;

pub const BINDINGS: [Binding; 3] = [Binding::Local, Binding::Global, Binding::Weak];

/// Reads little-endian numbers from the front of some bytes.
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    /// What is being read, for the error.
    pub what: &'static str,
}

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], ImageError> {
        self.rest.split_off(..count).map_or_else(|| fault(format!("{} is cut short", self.what)), Ok)
    }

    pub fn number(&mut self, bytes: usize) -> Result<u64, ImageError> {
        self.take(bytes).map(crate::word_at)
    }

    pub fn byte(&mut self) -> Result<u8, ImageError> {
        Ok(self.number(1)? as u8)
    }

    pub fn word(&mut self) -> Result<u32, ImageError> {
        Ok(self.number(4)? as u32)
    }
}

pub fn put(out: &mut Vec<u8>, number: u64, bytes: usize) {
    out.extend_from_slice(&number.to_le_bytes()[..bytes]);
}
