//! Finds loops that wait for ever. A warp that returns to an earlier state, while memory has not changed, stays in that
//! cycle until some other warp writes. If every warp is in such a cycle, none ever will.

use rustc_hash::FxHashSet;

use super::Checker;
use super::races::is_silent;
use crate::AccessKind;
use crate::engine::{Warp, lanes_of};
use crate::program::Mark;
use crate::watch::piece::Piece;
use crate::watch::regions::Regions;
use crate::watch::request::Request;

/// How many of a warp's states are kept. A longer cycle is not noticed.
const STATES_KEPT: usize = 4096;

/// How many pauses must pass without a change to memory before a warp's states are compared.
const QUIET_PAUSES: u32 = 4;

#[derive(Default)]
pub struct Wait {
    /// The checker's count of changes when the other fields were last reset.
    changes: u64,
    pauses: u32,
    states: FxHashSet<u64>,
    is_stuck: bool,
    /// The warp's cycle may contain a barrier, and so depend on the other warps.
    has_barrier: bool,
}

/// Whether a write may change memory. Only the kinds of write that a waiting loop is likely to make are examined.
#[inline]
pub fn may_change(warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece) -> bool {
    match (request.kind, request.step) {
        (AccessKind::Update, Some(add)) => lanes_of(piece.lanes).any(|lane| warp.row(add.reads[2])[lane] != 0),
        // Such an update has reported any change itself, by `Touch::Changed`.
        (AccessKind::Update, None) => false,
        _ if matches!(request.mark, Mark::Locked | Mark::Swap) => {
            lanes_of(piece.lanes).any(|lane| !is_silent(warp, regions, request, piece, lane))
        }
        _ => true,
    }
}

impl Checker<'_> {
    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    pub fn repeats(&mut self, warp: &Warp<'_>, at_barrier: bool, state: impl FnOnce() -> u64) -> bool {
        let changes = self.changes;
        // The host may write mapped memory at any time, and another stream may write any memory.
        let may_be_released = self.context.memory.is_mapped || self.context.launch.is_waiting.is_some();
        let wait = &mut self.state(warp).wait;
        if wait.changes != changes || wait.states.len() == STATES_KEPT || may_be_released {
            *wait = Wait { changes, ..Wait::default() };
        }
        wait.pauses = wait.pauses.saturating_add(1);
        if wait.pauses > QUIET_PAUSES {
            wait.has_barrier |= at_barrier;
            wait.is_stuck = !wait.states.insert(state());
        }
        wait.is_stuck
    }

    /// Whether a block can make no progress. `running` has a bit for each warp that can run, and `waiting` for each
    /// that is at a barrier.
    pub fn are_stuck(&self, block_slot: usize, running: u32, waiting: u32) -> bool {
        let waits = |warps: u32| lanes_of(warps).map(|index| &self.blocks[block_slot].warps[index].wait);
        let is_stuck = |wait: &Wait| wait.is_stuck && wait.changes == self.changes;
        let may_open_barriers = || waits(running).any(|wait| wait.has_barrier);
        running != 0 && waits(running).all(is_stuck) && (!may_open_barriers() || waits(waiting).all(is_stuck))
    }
}
