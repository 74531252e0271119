//! The PTX instruction set: its syntax, and a table of what each opcode takes and does.
//!
//! The grammar knows only the shape of a line. [`Opcode`] splits `add.sat.s32` into its parts, and
//! [`Form`] says what it takes.
//! This crate is internal to gpuc. Its interface may change in any release.

mod actions;
pub mod constant;
mod form;
mod legacy;
mod lexer;
mod opcode;
mod parse;
mod special;
pub mod syntax;
mod token;
mod types;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar
);

pub use bumpalo::Bump;
pub use form::{Allows, Effects, Form, MNEMONICS, Need, OperandRule, Role, Shape};
pub use legacy::modernise;
pub use lexer::Lexer;
pub use opcode::Opcode;
pub use parse::{parse_items, parse_module, parse_statements};
pub use special::SpecialRegister;
pub use token::Token;
pub use types::{StateSpace, Ty};
