//! The PTX instruction set: its syntax, and a table of what each opcode takes and does.
//!
//! The grammar knows only the shape of a line. [`Opcode`] splits `add.sat.s32` into its parts.
//! This crate is internal to gpuc. Its interface may change in any release.

mod actions;
pub mod constant;
mod lexer;
mod opcode;
mod parse;
pub mod syntax;
mod token;
mod types;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar
);

pub use bumpalo::Bump;
pub use lexer::Lexer;
pub use opcode::Opcode;
pub use parse::{parse_items, parse_module, parse_statements};
pub use token::Token;
pub use types::{StateSpace, Ty};
