//! Emitters for the operations that PTX and machine code share. Each expands to the lane operations that compute it.

pub mod atomic;
pub mod bulk;
mod cluster;
pub mod compare;
pub mod convert;
pub mod float;
mod integer;
pub mod lanes;
pub mod matrix;
pub mod mbarrier;
pub mod special;
pub mod texture;
