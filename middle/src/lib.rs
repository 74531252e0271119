//! The typed SSA IR in which all source languages meet, with its analyses and passes.
//!
//! A front end fills a [`Module`] through a [`Builder`]. The pipeline optimises it and prepares it for a back end.
//! This crate is internal to gpuc. Its interface, and the IR's text, may change in any release.

mod builder;
mod ir;

pub use builder::Builder;
pub use ir::*;
