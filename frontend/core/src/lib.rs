//! What the front ends of C, Pascal and PTX share.
//!
//! `lex` makes the tokens of all languages. Each language's own crate parses and checks them on one chain of scopes,
//! and builds one typed tree, which `eval` can run and `lower` turns into IR. This crate reaches the languages only
//! through [`front_end::FrontEnds`].
//!
//! It is internal to gpuc. Its interface may change in any release.

pub mod asm;
pub mod context;
pub mod cpp;
pub mod entity;
pub mod eval;
pub mod extensions;
pub mod front_end;
mod hints;
pub mod lex;
pub mod limits;
pub mod lint;
pub mod literal;
pub mod lower;
pub mod names;
pub mod request;
pub mod scope;
pub mod token;
pub mod tree;
mod type_text;
pub mod types;

pub use request::{Files, Language, Request};
