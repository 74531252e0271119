//! Matrices that are spread over a warp: their products, and their moves to and from shared memory.

mod fragment;
mod group;
mod moves;
mod multiply;
mod sparse;

pub use fragment::{Fragment, Layout, Role};
pub use group::{GroupProduct, LeftFactor};
pub use multiply::{Product, Scales};
pub use sparse::Sparsity;

use crate::engine::{ALL_LANES, Row, Warp};
use crate::fault::Flow;
use crate::program::{Builder, Reg};

impl Builder {
    /// Runs `routine` once the whole warp is here. The guard must have been turned into a branch.
    pub fn in_whole_warp(
        &mut self,
        to: &[Reg],
        reads: &[Reg],
        routine: impl Fn(&mut Warp<'_>, &[Row], &mut [Row]) -> Flow + Send + Sync + 'static,
    ) {
        let everyone = self.constant(ALL_LANES);
        let results = self.collective(everyone, reads, to.len(), routine);
        for (&to, result) in to.iter().zip(results) {
            self.copy(to, result);
        }
    }
}
