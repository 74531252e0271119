//! Loops that wait for ever. A warp that comes back to an earlier state, while memory has not changed, goes round in
//! a circle until some other warp writes. If all are like that, none ever will.

use rustc_hash::FxHashSet;

use super::Checker;
use super::races::is_silent;
use crate::AccessKind;
use crate::engine::{Warp, lanes_of};
use crate::program::Mark;
use crate::watch::piece::Piece;
use crate::watch::regions::Regions;
use crate::watch::request::Request;

/// A longer circle is not noticed.
const STATES_KEPT: usize = 4096;

#[derive(Default)]
pub struct Wait {
    /// The checker's count of changes, for which the rest holds.
    changes: u64,
    states: FxHashSet<u64>,
    is_stuck: bool,
}

impl Wait {
    pub fn forget(&mut self) {
        self.states.clear();
        self.is_stuck = false;
    }
}

/// Whether a write may leave memory different. Only those that a wait is likely to have are looked into.
#[inline]
pub fn may_change(warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece) -> bool {
    match (request.kind, request.step) {
        (AccessKind::Update, Some(add)) => lanes_of(piece.lanes).any(|lane| warp.row(add.reads[2])[lane] != 0),
        // It has said so itself.
        (AccessKind::Update, None) => false,
        _ if matches!(request.mark, Mark::Locked | Mark::Swap) => {
            lanes_of(piece.lanes).any(|lane| !is_silent(warp, regions, request, piece, lane))
        }
        _ => true,
    }
}

impl Checker<'_> {
    pub fn repeats(&mut self, warp: &Warp<'_>, state: impl FnOnce() -> u64) -> bool {
        // The host may write mapped memory at any time.
        let (changes, may_be_released) = (self.changes, self.context.memory.is_mapped);
        let wait = &mut self.state(warp).wait;
        if std::mem::replace(&mut wait.changes, changes) != changes
            || wait.states.len() == STATES_KEPT
            || may_be_released
        {
            wait.forget();
        } else if !wait.is_stuck {
            wait.is_stuck = !wait.states.insert(state());
        }
        wait.is_stuck
    }

    /// `warps` has a bit for each.
    pub fn are_stuck(&self, seat: usize, warps: u32) -> bool {
        let is_stuck = |wait: &Wait| wait.is_stuck && wait.changes == self.changes;
        warps != 0 && lanes_of(warps).all(|index| is_stuck(&self.blocks[seat].warps[index].wait))
    }
}
