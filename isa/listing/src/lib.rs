//! Listings of cubins for sm_75 to sm_120: the disassembler, the assembler, and the messages about hazards.
//!
//! docs/modern.md describes the format. A *tag* is a word after an instruction, such as `@offset(.L_1)`, that ties
//! something else in the cubin to that instruction. It moves with its line, and goes when the line is deleted.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod addresses;
mod assemble;
mod control;
mod live;
mod needs;
mod print;
mod records;
mod report;
mod scan;
mod validate;

pub use assemble::{Assembled, assemble, assemble_raw, has_control_fields, named_arch};
pub use live::{Use, uses};
pub use print::{Style, disassemble, disassemble_raw, instruction_text};
pub use report::report_hazards;
pub use validate::{limits, read};
