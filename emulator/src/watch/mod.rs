//! Runs a program under observation: the checker, the profiler, and a user's own analysis.
//!
//! Every block of a watched program is one operation, which calls [`Watcher::run_block`]. That follows the block's
//! script. An event covers a whole warp and has a mask, and the observers see it before it takes effect.

pub mod analysis;
pub mod check;
mod piece;
pub mod profile;
mod regions;
mod request;
mod shadow;

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::{self, Context, Kind, Row, Touch, Warp};
use crate::fault::{Flow, Trap};
use crate::program::{BlockId, BlockScript, Exit, Mark, Part, Script, Space};
use crate::{Outcome, Watch};
use analysis::{Analysis, Reporter};
use check::Checker;
use piece::Piece;
use profile::Profiler;
use regions::{Regions, entry};
use request::{Memo, Request};

pub struct Watcher<'a> {
    context: &'a Context<'a>,
    script: &'a Script,
    regions: Regions<'a>,
    /// The cached address pattern of each source location.
    memos: Vec<Option<Box<Memo>>>,
    spare_touches: Vec<Touch>,
    checker: Option<Checker<'a>>,
    profiler: Option<Profiler<'a>>,
    reporter: Option<Reporter<'a>>,
}

pub fn run(kernel: &str, context: &Context<'_>, script: &Script, analysis: Option<&mut dyn Analysis>) -> Outcome {
    let watcher = Rc::new(RefCell::new(Watcher {
        context,
        script,
        regions: Regions::new(context, script),
        memos: Vec::new(),
        spare_touches: Vec::new(),
        checker: (script.watch == Watch::Check).then(|| Checker::new(context, script)),
        profiler: context.launch.profile.then(|| Profiler::new(context, script)),
        reporter: analysis.map(|analysis| Reporter::new(context, script, analysis)),
    }));
    let mut outcome = engine::run_watched(context, watcher.clone());
    let Watcher { regions, checker, profiler, .. } = &mut *watcher.borrow_mut();
    if let Some(checker) = checker.take() {
        checker.finish(regions, &mut outcome);
    }
    outcome.profile = profiler.take().map(|profiler| profiler.finish(kernel, regions));
    outcome
}

impl<'a> Watcher<'a> {
    pub fn start_block(&mut self, block_slot: usize, number: u64) {
        if let Some(checker) = &mut self.checker {
            checker.start_block(block_slot, number);
        }
    }

    pub fn finish_block(&mut self, block_slot: usize) {
        if let Some(checker) = &mut self.checker {
            checker.finish_block(block_slot);
        }
        if let Some(profiler) = &mut self.profiler {
            profiler.finish_block(block_slot);
        }
    }

    /// Tells the checker that a barrier has opened. The masks have a bit for each warp.
    pub fn open_barrier(&mut self, block_slot: usize, id: usize, waiting: u32, unfinished: u32) {
        if let Some(checker) = &mut self.checker {
            checker.open_barrier(block_slot, id, waiting, unfinished);
        }
    }

    /// Whether a warp that pauses has been in this state before, with memory as it is now.
    pub fn repeats(&mut self, warp: &Warp<'_>, at_barrier: bool, state: impl FnOnce() -> u64) -> bool {
        self.checker.as_mut().is_some_and(|checker| checker.repeats(warp, at_barrier, state))
    }

    /// Records that something other than memory has changed, which a warp may be waiting for.
    pub fn note_change(&mut self) {
        if let Some(checker) = &mut self.checker {
            checker.note_change();
        }
    }

    pub fn are_stuck(&self, block_slot: usize, running: u32, waiting: u32) -> bool {
        self.checker.as_ref().is_some_and(|checker| checker.are_stuck(block_slot, running, waiting))
    }

    /// The checker, if it must follow each step because the warp holds unset values.
    #[inline]
    fn tracker(&mut self, warp: &Warp<'_>) -> Option<&mut Checker<'a>> {
        self.checker.as_mut().filter(|checker| checker.holds_unset(warp))
    }

    pub fn run_block(&mut self, warp: &mut Warp<'a>, block: BlockId) -> Flow {
        let block_script = &self.script.blocks[block.0 as usize];
        let program = self.context.program;
        if let Some(reporter) = &mut self.reporter {
            reporter.enter(block_script);
        }
        for stretch in &block_script.stretches {
            let first = &block_script.steps[stretch.steps.start];
            if let Some(tracker) = self.tracker(warp) {
                tracker.carry(warp, first);
            }
            if first.kind == Kind::Custom {
                self.record_touches(warp);
            } else if let Some(request) = Request::of_step(warp, first) {
                self.observe(warp, &request, stretch.part)?;
            }
            if self.tracker(warp).is_some() {
                self.run_singly(warp, block_script, stretch.steps.clone())?;
            } else {
                stretch.chains.iter().try_for_each(|&chain| warp.run_chain(chain))?;
            }
            if first.kind == Kind::Custom {
                if let Some(checker) = &mut self.checker {
                    checker.observe_mark(warp, first);
                }
                self.take_touches(warp, first.source, first.mark)?;
            }
        }
        let tail = &program.blocks[block.0 as usize].tail;
        let taken = warp.mask & warp.holds(tail.guard);
        if let Some(checker) = &mut self.checker {
            checker.leave(warp, block, tail, taken)?;
        }
        if self.profiler.is_some() || self.reporter.is_some() {
            let parts_ways = |target| {
                engine::lanes_of(taken).any(|lane| warp.row(target)[lane] != warp.row(target)[taken.ilog2() as usize])
            };
            let diverges = (taken != 0 && taken != warp.mask)
                || matches!(tail.exit, Exit::Indirect { target, .. } | Exit::Return(target) if parts_ways(target));
            if let Some(profiler) = &mut self.profiler {
                profiler.leave(warp, block, taken, diverges);
            }
            let branch = block_script.branches.then_some(analysis::BranchEvent { taken, diverges });
            if let Some(reporter) = &mut self.reporter {
                reporter.leave(warp, tail.source, branch);
                if reporter.is_finished() {
                    return Err(Trap::stopped(warp.first_lane()).at(tail.source));
                }
                // An analysis may take long over each block.
                warp.check_stop().map_err(|trap| trap.at(tail.source))?;
            }
        }
        Ok(())
    }

    /// Runs steps one at a time, following unset values. They have been propagated through the first step already.
    fn run_singly(&mut self, warp: &mut Warp<'a>, block_script: &BlockScript, steps: std::ops::Range<usize>) -> Flow {
        for position in steps.clone() {
            if let Some(tracker) = self.tracker(warp).filter(|_| position > steps.start) {
                tracker.carry(warp, &block_script.steps[position]);
            }
            warp.run_chain(block_script.singles[position])?;
        }
        Ok(())
    }

    fn observe(&mut self, warp: &Warp<'a>, request: &Request<'_>, part: Part) -> Flow {
        if self.checker.as_mut().is_some_and(|checker| checker.take_note(warp, &mut self.regions, request)) {
            return Ok(());
        }
        let memo = entry(&mut self.memos, request.source as usize).get_or_insert_default();
        if let Some(piece) = request.whole(warp, &mut self.regions, memo) {
            self.observe_piece(warp, request, &piece, true, part);
            return Ok(());
        }
        let is_remote = |&lane: &usize| matches!(request.address(lane).0, Space::Remote(_));
        let remote: u32 = engine::lanes_of(request.lanes).filter(is_remote).map(|lane| 1 << lane).sum();
        if let Some(checker) = self.checker.as_mut().filter(|_| remote != 0) {
            checker.access_remote(warp, request, remote);
        }
        let mut request = *request;
        request.lanes &= !remote;
        let request = &request;
        let (pieces, stray) = request.split(warp, &mut self.regions);
        for (position, piece) in pieces.iter().enumerate() {
            let is_first = pieces[..position]
                .iter()
                .all(|other| self.regions[other.region].space != self.regions[piece.region].space);
            self.observe_piece(warp, request, piece, is_first, part);
        }
        self.checker.as_mut().map_or(Ok(()), |checker| checker.report_stray(warp, &mut self.regions, request, stray))
    }

    /// Shows one piece of a request to the observers.
    /// `is_first` says that the request has no earlier piece in the same space.
    fn observe_piece(&mut self, warp: &Warp<'a>, request: &Request<'_>, piece: &Piece, is_first: bool, part: Part) {
        if let Some(profiler) = self.profiler.as_mut().filter(|_| request.mark != Mark::Passing) {
            profiler.access(warp, &self.regions, request, piece, is_first);
        }
        if let Some(reporter) = self.reporter.as_mut().filter(|_| request.mark != Mark::Passing) {
            reporter.access(warp, &self.regions, request, piece);
        }
        if let Some(checker) = &mut self.checker {
            checker.access(warp, &self.regions, request, piece, part);
        }
    }

    pub fn record_touches(&mut self, warp: &mut Warp<'a>) {
        warp.touches = Some(std::mem::take(&mut self.spare_touches));
    }

    /// Observes what an operation has just done lane by lane, as requests of whole warps.
    fn take_touches(&mut self, warp: &mut Warp<'a>, source: u32, mark: Mark) -> Flow {
        let mut touches = warp.touches.take().unwrap_or_default();
        if let Some(checker) = &mut self.checker {
            for &touch in touches.iter() {
                checker.observe_touch(warp, &mut self.regions, source, touch);
            }
        }
        // One lane makes all the accesses of a bulk copy, so there is nothing to gather among them.
        if matches!(mark, Mark::BulkLoad | Mark::BulkStore) {
            let mark = if mark == Mark::BulkLoad { Mark::AsyncCopy } else { Mark::Plain };
            for touch in touches.drain(..) {
                self.observe_touches(warp, &mut vec![touch], source, mark)?;
            }
        }
        self.observe_touches(warp, &mut touches, source, mark)?;
        self.spare_touches = touches;
        Ok(())
    }

    fn observe_touches(&mut self, warp: &Warp<'a>, touches: &mut Vec<Touch>, source: u32, mark: Mark) -> Flow {
        while !touches.is_empty() {
            let mut addresses = [[0; 32]; 2];
            if let Some(request) = Request::of_touches(touches, &mut addresses, source, mark, warp.tags) {
                self.observe(warp, &request, Part { is_first: true, is_last: true })?;
            }
        }
        Ok(())
    }

    /// Observes a collective operation, at which each group of lanes has arrived at the end of its block.
    pub fn observe_collective(&mut self, warp: &mut Warp<'a>, groups: &[(BlockId, u32)], inputs: &[Row]) -> Flow {
        let touches = warp.touches.take();
        if let Some(checker) = &mut self.checker {
            checker.observe_collective(warp, groups, inputs)?;
        }
        // Matrices move between memory and the whole warp, so all its lanes count as one.
        let moves_matrices = touches.as_ref().is_some_and(|touches| !touches.is_empty());
        if moves_matrices && let Some(checker) = &mut self.checker {
            checker.order_lanes(warp, warp.participants);
        }
        warp.touches = touches;
        let source = self.context.program.blocks[groups[0].0.0 as usize].tail.source;
        self.take_touches(warp, source, Mark::Plain)?;
        if moves_matrices && let Some(checker) = &mut self.checker {
            checker.order_lanes(warp, warp.participants);
        }
        Ok(())
    }
}
