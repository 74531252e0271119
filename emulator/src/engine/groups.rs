//! The SIMT scheduler for PTX, where each lane has its own program counter.
//!
//! It uses minimum-PC reconvergence. Lanes at the same block and call depth form a *group*. The group that is deepest
//! in calls, and then earliest in the program, runs first, and groups merge when they reach the same block. It expects
//! the block order that `program::layout` makes, in which this reconverges lanes as early as possible. It runs until
//! the warp finishes, reaches a barrier, spins or uses up its time slice.
//!
//! From sm_70 on, a group that seems to be waiting for another yields to it. Before sm_70 none does. The sorted groups
//! then act as the warp's reconvergence stack: only the top one runs, until it reaches the block of the one below.

use std::hash::{Hash, Hasher};

use super::simd::{Portable, Simd};
use super::warp::Tally;
use super::{POLL_LIMIT, Pause, Row, TIME_SLICE, Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Trap};
use crate::program::{Block, BlockId, Custom, Exit, Policy};

#[derive(Clone, Copy, Hash)]
pub(super) struct Group {
    pub block: BlockId,
    pub depth: u32,
    pub lanes: u32,
}

impl Group {
    /// The group's priority. The greatest runs first.
    fn priority(&self) -> (u32, u32) {
        (self.depth, !self.block.0)
    }

    pub(super) fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize
    }
}

#[derive(Default)]
pub struct Groups {
    /// The groups that can run, by rising priority.
    pub(super) ready: Vec<Group>,
    /// The groups that have yielded, until the warp's next turn.
    pub(super) yielded: Vec<Group>,
    /// The groups that wait at a collective operation, such as a shuffle, for the other lanes in its mask.
    pub(super) at_collective: Vec<Group>,
    pub(super) at_barrier: Vec<Group>,
    /// The groups that wait at a convergence barrier. This and the next two fields are for machine code.
    pub(super) at_join: Vec<Group>,
    /// The running group has seemed to spin, and gives way when the code next allows it.
    pub(super) should_yield: bool,
    /// Groups do not merge unless the code says so, and the last to become ready runs first.
    is_explicit: bool,
    /// How often lanes have polled memory that others change, since they last yielded.
    pub(super) polls: u32,
    /// The lane that ran last, and its source location.
    pub last: (usize, u32),
}

pub(super) fn block_of<'a>(warp: &Warp<'a>, group: &Group) -> &'a Block {
    &warp.context.program.blocks[group.block.0 as usize]
}

impl Groups {
    pub fn start(&mut self, warp: &Warp<'_>) {
        self.polls = 0;
        self.should_yield = false;
        self.is_explicit = warp.context.program.policy == Policy::Explicit;
        self.ready.push(Group { block: warp.context.program.entry, depth: 0, lanes: warp.live });
    }

    /// Hashes everything that decides which lanes run next.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        (&self.ready, &self.yielded, &self.at_collective, &self.at_barrier, self.polls.min(8 * POLL_LIMIT))
            .hash(hasher);
        (&self.at_join, self.should_yield).hash(hasher);
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, group: Group) {
        if group.lanes != 0 {
            self.insert(group);
        }
    }

    fn insert(&mut self, group: Group) {
        if self.is_explicit {
            return self.ready.push(group);
        }
        let position = self.ready.iter().rposition(|other| other.priority() <= group.priority());
        match position {
            Some(same) if self.ready[same].priority() == group.priority() => self.ready[same].lanes |= group.lanes,
            _ => self.ready.insert(position.map_or(0, |before| before + 1), group),
        }
    }

    pub fn run(&mut self, warp: &mut Warp<'_>) -> Flow<Pause> {
        if self.is_explicit {
            return self.run_explicit(warp);
        }
        while let Some(group) = self.yielded.pop() {
            self.schedule(group);
        }
        let is_in_step = warp.context.program.policy == Policy::InStep;
        warp.fuel = TIME_SLICE.into();
        while warp.fuel > 0 {
            if let Some(group) = self.ready.pop() {
                self.advance(warp, group)?;
                if is_in_step && !self.yielded.is_empty() {
                    return Ok(Pause::Spinning);
                }
                if let [all] = self.at_barrier[..]
                    && all.lanes == warp.live
                {
                    // This is a fast path for the usual case, where the whole warp is at one barrier.
                    let block = block_of(warp, &all);
                    self.at_barrier.clear();
                    self.ready.push(Group { block: block.tail.next, ..all });
                    return Ok(Pause::Barrier(warp.arrival(block, all.lanes)));
                }
            } else if !self.complete_collective(warp)? {
                return self.pause(warp);
            }
        }
        if self.polls < 8 * POLL_LIMIT {
            return Ok(Pause::Preempted);
        }
        if is_in_step {
            self.polls = 0;
            return Ok(Pause::Spinning);
        }
        // The wait may be a loop in which lanes diverge and reconverge, so that no single group reached the limit on
        // polls.
        self.yielded.extend(self.ready.pop());
        self.polls = 0;
        warp.fuel = TIME_SLICE.into();
        while warp.fuel > 0
            && let Some(group) = self.ready.pop()
        {
            self.advance(warp, group)?;
        }
        Ok(Pause::Spinning)
    }

    /// Runs a group until it splits, waits or catches up with another.
    fn advance(&mut self, warp: &mut Warp<'_>, mut group: Group) -> Flow {
        let rival = self.ready.last().filter(|rival| rival.depth == group.depth);
        let rival = rival.map_or(BlockId(u32::MAX), |rival| rival.block);
        let blocks = &warp.context.program.blocks[..];
        warp.activate(group.lanes);
        warp.frames.depth = group.depth;
        let mut tally = Tally::default();
        let (block, taken) = loop {
            let block = &blocks[group.block.0 as usize];
            let taken = warp.run_block(block, &mut tally)?;
            group.block = match block.tail.exit {
                _ if taken == 0 => block.tail.next,
                Exit::Jump(target) if taken == group.lanes => target,
                _ => break (block, taken),
            };
            if group.block >= rival || warp.is_due(&tally) {
                break (block, 0);
            }
        };
        warp.count(&mut tally, group.lanes);
        self.polls = self.polls.saturating_add(tally.polls);
        self.last = (group.first_lane(), block.tail.source);
        if taken == group.lanes && matches!(block.tail.exit, Exit::Barrier { .. }) {
            self.at_barrier.push(group);
            return Ok(());
        }
        if taken != 0 {
            self.schedule(Group { block: block.tail.next, lanes: group.lanes & !taken, ..group });
            return self.take_exit(warp, Group { lanes: taken, ..group }).map_err(|trap| trap.at(block.tail.source));
        }
        if tally.polls >= POLL_LIMIT {
            self.yielded.push(group)
        } else {
            self.schedule(group)
        }
        Ok(())
    }

    pub(super) fn take_exit(&mut self, warp: &mut Warp<'_>, group: Group) -> Flow {
        let tail = &block_of(warp, &group).tail;
        let mut lanes = group.lanes;
        match tail.exit {
            Exit::Jump(block) => self.schedule(Group { block, ..group }),
            Exit::Call(block) => {
                warp.frames.enter(group.depth, lanes, tail.next)?;
                self.schedule(Group { block, depth: group.depth + 1, lanes });
            }
            Exit::Indirect { target, call } => {
                if call {
                    warp.frames.enter(group.depth, lanes, tail.next)?;
                }
                while lanes != 0 {
                    let (block, together) = warp.indirect_target(target, lanes)?;
                    self.schedule(Group { block, depth: group.depth + u32::from(call), lanes: together });
                    lanes &= !together;
                }
            }
            Exit::Pop(_) if group.depth > 0 => {
                while lanes != 0 {
                    let (block, together) = warp.frames.leave(group.depth - 1, lanes);
                    self.schedule(Group { block, depth: group.depth - 1, lanes: together });
                    lanes &= !together;
                }
            }
            Exit::Finish | Exit::Pop(_) => warp.live &= !lanes,
            Exit::Barrier { .. } => self.at_barrier.push(group),
            Exit::Collective { .. } if awaited(warp, &group) & !lanes == 0 => self.exchange(warp, &[group])?,
            Exit::Collective { .. } => self.at_collective.push(group),
            Exit::Push(..) | Exit::Return(_) | Exit::Join(_) | Exit::Split(_) | Exit::Yield => {
                unreachable!("not an exit of PTX")
            }
        }
        Ok(())
    }

    /// Completes a collective operation whose member lanes have all arrived, perhaps at different instructions.
    pub(super) fn complete_collective(&mut self, warp: &mut Warp<'_>) -> Flow<bool> {
        let present = self.at_collective.iter().fold(0, |lanes, group| lanes | group.lanes);
        for lane in lanes_of(present) {
            let wanted = |lane: usize| {
                let group = self.at_collective.iter().find(|group| group.lanes >> lane & 1 != 0)?;
                Some(awaited(warp, &Group { lanes: 1 << lane, ..*group }))
            };
            let Some(members) = wanted(lane) else { continue };
            // A member whose mask names other lanes is still at an earlier collective operation.
            if lanes_of(members).all(|member| wanted(member) == Some(members)) {
                let parts = self.at_collective.iter().map(|group| Group { lanes: group.lanes & members, ..*group });
                let mut parts: Vec<Group> = parts.filter(|group| group.lanes != 0).collect();
                parts.sort_by_key(Group::priority);
                parts.dedup_by(|later, kept| {
                    let is_same = later.priority() == kept.priority();
                    kept.lanes |= if is_same { later.lanes } else { 0 };
                    is_same
                });
                for group in &mut self.at_collective {
                    group.lanes &= !members;
                }
                self.at_collective.retain(|group| group.lanes != 0);
                self.exchange(warp, &parts)?;
                // Any other operations that are complete go on too, so that the warp stays converged.
                self.complete_collective(warp)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs each group's operation on the operands of them all.
    fn exchange(&mut self, warp: &mut Warp<'_>, groups: &[Group]) -> Flow {
        let mut inputs: Vec<Row> = std::mem::take(&mut warp.inputs);
        inputs.clear();
        for group in groups {
            for (position, &reg) in custom_of(warp, group).reads.iter().enumerate() {
                match inputs.get_mut(position) {
                    Some(input) => Portable::of(warp.row(reg)).merge_into(group.lanes, input),
                    None => inputs.push(*warp.row(reg)),
                }
            }
        }
        warp.participants = groups.iter().fold(0, |lanes, group| lanes | group.lanes);
        warp.watched(|watcher, warp| watcher.record_touches(warp));
        for group in groups {
            let tail = &block_of(warp, group).tail;
            let custom = custom_of(warp, group);
            warp.activate(group.lanes);
            warp.apply(custom, &inputs[..custom.reads.len()]).map_err(|trap| trap.at(tail.source))?;
            self.schedule(Group { block: tail.next, ..*group });
        }
        let met = warp.watched(|watcher, warp| {
            let groups: Vec<(BlockId, u32)> = groups.iter().map(|group| (group.block, group.lanes)).collect();
            watcher.observe_collective(warp, &groups, &inputs)
        });
        warp.inputs = inputs;
        met.unwrap_or(Ok(()))
    }

    /// Finds out why no lane can run: the warp spins, has finished, is at a barrier or has deadlocked.
    pub(super) fn pause(&mut self, warp: &Warp<'_>) -> Flow<Pause> {
        let stuck = |group: &Group, message: String| {
            Err(Trap::new(FaultKind::Deadlock, group.first_lane(), message).at(block_of(warp, group).tail.source))
        };
        if !self.yielded.is_empty() {
            return Ok(Pause::Spinning);
        }
        if let Some(group) = self.at_collective.first() {
            let missing = awaited(warp, group) & !group.lanes;
            return stuck(group, format!("deadlock: the mask names lanes {missing:#010x}, which never come with it"));
        }
        let Some(group) = self.at_barrier.pop() else { return Ok(Pause::Finished) };
        let mut arrival = warp.arrival(block_of(warp, &group), group.lanes);
        self.schedule(Group { block: block_of(warp, &group).tail.next, ..group });
        while let Some(other) = self.at_barrier.pop() {
            let more = warp.arrival(block_of(warp, &other), other.lanes);
            if more.id != arrival.id {
                return stuck(&other, format!("deadlock: one warp waits at barriers {} and {}", more.id, arrival.id));
            }
            arrival.votes.yes += more.votes.yes;
            arrival.votes.cast += more.votes.cast;
            self.schedule(Group { block: block_of(warp, &other).tail.next, ..other });
        }
        self.last = (group.first_lane(), block_of(warp, &group).tail.source);
        Ok(Pause::Barrier(arrival))
    }
}

/// The live lanes that a group's collective operation waits for, including the group's own.
fn awaited(warp: &Warp<'_>, group: &Group) -> u32 {
    let Exit::Collective { members, .. } = block_of(warp, group).tail.exit else {
        unreachable!("not a collective operation")
    };
    let members = warp.row(members);
    lanes_of(group.lanes).fold(group.lanes, |all, lane| all | members[lane]) & warp.live
}

fn custom_of<'a>(warp: &Warp<'a>, group: &Group) -> &'a Custom {
    let Exit::Collective { custom, .. } = block_of(warp, group).tail.exit else {
        unreachable!("not a collective operation")
    };
    &warp.context.program.customs[custom as usize]
}
