//! A program as a watcher runs it. Each block is cut before every operation that the watcher must see, and the
//! stretches between run with the ordinary handlers at their ordinary speed. A plain program has none of this.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::{self, Edges};
use super::{BlockId, Builder, Class, Draft, Exit, Facts, Instruction, Mark, Reg, Space, Step};
use crate::engine::{Chain, Kind};
use crate::{AccessKind, Watch};

/// Where a store stands among those that together write one record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub is_first: bool,
    pub is_last: bool,
}

/// Operations of which only the first may need watching.
pub struct Stretch {
    pub steps: Range<usize>,
    pub chains: SmallVec<[Chain; 2]>,
    pub part: Part,
}

/// One block.
#[derive(Default)]
pub struct Passage {
    pub steps: Vec<Step>,
    /// For the checker, each step alone.
    pub singles: Vec<Chain>,
    pub stretches: Vec<Stretch>,
    /// The places of its instructions.
    pub instructions: Vec<u32>,
    pub edges: Edges,
    /// It ends in a branch that the program itself has, and that lanes may take or not.
    pub branches: bool,
    /// Some step [works](Step::works).
    pub works: bool,
}

pub struct Script {
    pub watch: Watch,
    pub passages: Vec<Passage>,
    /// For each place, the first that is equal to it.
    pub lines: Vec<u32>,
    pub facts: Facts,
}

impl Step {
    /// What a load, a store or the common atomic does, and to how many bytes.
    #[inline]
    pub fn access(&self) -> Option<(AccessKind, u32)> {
        Some(match self.kind {
            Kind::Load1 => (AccessKind::Read, 1),
            Kind::Load2 => (AccessKind::Read, 2),
            Kind::Load4 | Kind::Load8 | Kind::Load16 => (AccessKind::Read, 4 * self.writes.len() as u32),
            Kind::Store1 => (AccessKind::Write, 1),
            Kind::Store2 => (AccessKind::Write, 2),
            Kind::Store4 | Kind::Store8 | Kind::Store16 => (AccessKind::Write, 4 * (self.reads.len() as u32 - 2)),
            Kind::AtomicAdd => (AccessKind::Update, 4),
            _ => return None,
        })
    }

    /// Whether it writes memory that other threads may see.
    pub fn works(&self) -> bool {
        let is_atomic = matches!(self.kind, Kind::AtomicAdd | Kind::Custom)
            && matches!(self.mark, Mark::Strong | Mark::Exchange | Mark::Swap);
        is_atomic || (self.is_store() && self.space != Space::Local)
    }

    fn is_store(&self) -> bool {
        matches!(self.access(), Some((AccessKind::Write, _)))
    }
}

impl Script {
    pub(super) fn new(builder: &mut Builder, order: &[BlockId], renamed: &[BlockId]) -> Script {
        let mut edges = flow::edges(builder);
        let mut facts = std::mem::take(&mut builder.facts);
        facts.instructions.resize(builder.places.len(), Instruction::default());
        let mut instructions = vec![Vec::new(); builder.blocks.len()];
        facts.listing.drain(..).for_each(|(block, source)| instructions[block.0 as usize].push(source));
        let passage = |block: &BlockId| {
            let mut edges = std::mem::take(&mut edges[block.0 as usize]);
            edges.within.iter_mut().chain(&mut edges.across).for_each(|to| *to = renamed[to.0 as usize]);
            Passage { edges, instructions: std::mem::take(&mut instructions[block.0 as usize]), ..Passage::default() }
        };
        let mut firsts = FxHashMap::default();
        let lines = builder.places.iter().zip(0..).map(|(place, source)| *firsts.entry(place).or_insert(source));
        Script { watch: builder.watch, passages: order.iter().map(passage).collect(), lines: lines.collect(), facts }
    }

    /// Takes a linked block. `link` gives the chains for some of its steps.
    pub(super) fn fill(&mut self, block: BlockId, draft: &Draft, mut link: impl FnMut(Range<usize>) -> Vec<Chain>) {
        let (steps, tail, parts) = (&draft.steps, draft.tail, self.parts(&draft.steps));
        let passage = &mut self.passages[block.0 as usize];
        let mut start = 0;
        for end in 1..=steps.len() {
            let is_seen = |step: &Step| step.kind == Kind::Custom || step.access().is_some();
            if steps.get(end).is_none_or(is_seen) || steps[start].kind == Kind::Custom {
                passage.stretches.push(Stretch {
                    steps: start..end,
                    chains: link(start..end).into(),
                    part: parts[start],
                });
                start = end;
            }
        }
        if self.watch == Watch::Check {
            passage.singles = (0..steps.len()).flat_map(|at| link(at..at + 1)).collect();
        }
        let is_control = self.facts.instructions[tail.source as usize].class == Class::Control;
        let may_part = tail.guard.reg != Reg::ZERO || matches!(tail.exit, Exit::Indirect { .. });
        passage.branches = is_control && may_part;
        passage.works = steps.iter().any(Step::works);
        passage.steps = steps.clone();
        mark_waits(&mut passage.steps, tail.guard.reg);
        mark_swaps(&mut passage.steps);
    }

    /// Stores of one line that go upwards from one base are taken to copy a record, which may have padding.
    fn parts(&self, steps: &[Step]) -> Vec<Part> {
        let mut parts = vec![Part { is_first: true, is_last: true }; steps.len()];
        let mut last: Option<usize> = None;
        for (position, step) in steps.iter().enumerate() {
            if step.is_store() {
                let follows = |before: &Step| {
                    before.reads[..2] == step.reads[..2]
                        && (before.immediate as i32) < step.immediate as i32
                        && self.lines[before.source as usize] == self.lines[step.source as usize]
                };
                if let Some(before) = last.replace(position).filter(|&before| follows(&steps[before])) {
                    (parts[before].is_last, parts[position].is_first) = (false, false);
                }
            } else {
                last.take_if(|before| step.writes.iter().any(|reg| steps[*before].reads[..2].contains(reg)));
            }
        }
        parts
    }
}

/// A volatile load that decides the block's branch is a wait for a flag, and counts as atomic.
fn mark_waits(steps: &mut [Step], guard: Reg) {
    let mut deciding = vec![guard];
    for step in steps.iter_mut().rev() {
        let count = deciding.len();
        deciding.retain(|reg| !step.writes.contains(reg));
        if deciding.len() < count && step.kind.is_pure() && count < 16 {
            deciding.extend(&step.reads);
        } else if deciding.len() < count && step.mark == Mark::Volatile {
            step.mark = Mark::Strong;
        }
    }
}

/// Fermi's compare-and-swap in shared memory is a comparison between a locked load and a locked store.
fn mark_swaps(steps: &mut [Step]) {
    let mut has_compared = false;
    for step in steps {
        has_compared = step.kind == Kind::Equal || (has_compared && step.kind != Kind::Lock);
        if has_compared && step.mark == Mark::Locked && step.is_store() {
            step.mark = Mark::Swap;
        }
    }
}
