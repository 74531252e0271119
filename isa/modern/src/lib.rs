//! The instruction set of sm_75 to sm_120: its table, decoder, encoder, parser and printer.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod access;
mod instruction;
mod opcode;

pub use access::{Access, File};
pub use instruction::{
    Address, Constant, Control, Guard, INSTRUCTION_BYTES, Instruction, Operand, PT, RZ, Shown, URZ, Value,
};
pub use opcode::Opcode;
