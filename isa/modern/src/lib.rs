//! The instruction set of sm_75 to sm_120: its table, decoder, encoder, parser and printer.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod access;
mod alias;
mod decode;
mod encode;
mod float;
mod form;
mod instruction;
mod opcode;
mod parse;
mod print;
mod row;
pub mod sample;
mod table;
mod template;
mod texture;

pub use access::{Access, File};
pub use decode::decode;
pub use encode::{Error, encode};
pub use instruction::{
    Address, Constant, Control, Guard, INSTRUCTION_BYTES, Instruction, Operand, PT, RZ, Shown, URZ, Value,
};
pub use opcode::Opcode;
pub use parse::{Parsed, Symbol, parse};
pub use table::{ARCHITECTURES, supports};
pub use template::{Place, Template};
