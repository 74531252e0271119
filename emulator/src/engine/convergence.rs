//! The SIMT scheduler for machine code from sm_70 on, where lanes rejoin only where the code says.
//!
//! A branch splits a group of lanes, and one part runs until it finishes or waits. Groups merge again only at a
//! convergence barrier (`BSYNC`) or at a collective operation (`WARPSYNC`). A group that seems to be spinning gives way
//! at its next `YIELD`, and nowhere else, since a compiler may keep uniform registers live in between.
//!
//! A convergence barrier does not wait for lanes that have yielded, or that are held at another kind of barrier. This
//! is how the hardware lets the lanes of a warp wait for each other.

use super::groups::{Group, Groups, block_of};
use super::uniform::remove_members;
use super::warp::Tally;
use super::{POLL_LIMIT, Pause, TIME_SLICE, Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Trap};
use crate::program::{Exit, Reg};

fn all_lanes<'g>(groups: impl IntoIterator<Item = &'g Group>) -> u32 {
    groups.into_iter().fold(0, |lanes, group| lanes | group.lanes)
}

/// The convergence barrier at which a group waits, and the live lanes that are in it.
fn barrier_of(warp: &Warp<'_>, group: &Group) -> (Reg, u32) {
    let Exit::Join(barrier) = block_of(warp, group).tail.exit else { unreachable!("not a convergence barrier") };
    (barrier, warp.row(barrier)[group.first_lane()] & warp.live)
}

impl Groups {
    pub fn run_explicit(&mut self, warp: &mut Warp<'_>) -> Flow<Pause> {
        warp.fuel = TIME_SLICE.into();
        self.polls = 0;
        loop {
            if !self.at_join.is_empty() {
                self.complete_join(warp, 0);
            }
            if let Some(group) = self.ready.pop() {
                if let Some(pause) = self.run_group(warp, group)? {
                    return Ok(pause);
                }
                if warp.fuel <= 0 || self.polls >= POLL_LIMIT {
                    self.should_yield = true;
                    return Ok(if self.polls >= POLL_LIMIT { Pause::Spinning } else { Pause::Preempted });
                }
            } else if !self.complete_collective(warp)? {
                let excused = all_lanes(self.yielded.iter().chain(&self.at_collective).chain(&self.at_barrier));
                if !self.complete_join(warp, excused) {
                    return self.stop(warp);
                }
            }
        }
    }

    /// Runs a group until it splits or waits. If the whole warp is at a barrier, this returns that pause.
    fn run_group(&mut self, warp: &mut Warp<'_>, mut group: Group) -> Flow<Option<Pause>> {
        let blocks = &warp.context.program.blocks[..];
        let is_whole = group.lanes == warp.live;
        warp.uniforms.group = group.lanes;
        warp.activate(group.lanes);
        let mut tally = Tally::default();
        let mut cycles = 0;
        let (block, taken) = loop {
            let block = &blocks[group.block.0 as usize];
            if block.read_uniforms & warp.uniforms.parted != 0 {
                warp.check_uniforms(&block.uniform_reads)?;
            }
            let taken = warp.run_block(block, &mut tally)?;
            cycles += warp.cycles.pass(group.block, &block.timings);
            group.block = match block.tail.exit {
                _ if taken == 0 => block.tail.next,
                _ if taken != group.lanes => break (block, taken),
                Exit::Jump(target) | Exit::Call(target) => target,
                Exit::Join(_) if is_whole => block.tail.next,
                Exit::Yield if is_whole || !self.should_yield => block.tail.next,
                _ => break (block, taken),
            };
            if warp.is_due(&tally) {
                break (block, 0);
            }
        };
        warp.count(&mut tally, group.lanes);
        warp.statistics.warp_cycles += cycles;
        self.polls += tally.polls;
        self.last = (group.first_lane(), block.tail.source);
        if taken == 0 {
            self.ready.push(group);
            return Ok(None);
        }
        if taken == warp.live && matches!(block.tail.exit, Exit::Barrier { .. }) {
            self.ready.push(Group { block: block.tail.next, ..group });
            return Ok(Some(Pause::Barrier(warp.arrival(block, taken))));
        }
        self.schedule(Group { block: block.tail.next, lanes: group.lanes & !taken, ..group });
        self.leave(warp, Group { lanes: taken, ..group }).map_err(|trap| trap.at(block.tail.source))?;
        Ok(None)
    }

    fn leave(&mut self, warp: &mut Warp<'_>, group: Group) -> Flow {
        let tail = &block_of(warp, &group).tail;
        let mut lanes = group.lanes;
        match tail.exit {
            Exit::Call(block) => self.ready.push(Group { block, ..group }),
            Exit::Indirect { target, .. } | Exit::Return(target) => {
                while lanes != 0 {
                    let (block, together) = warp.indirect_target(target, lanes)?;
                    self.ready.push(Group { block, lanes: together, ..group });
                    lanes &= !together;
                }
            }
            Exit::Split(by) => {
                while lanes != 0 {
                    let values = warp.row(by);
                    let is_alike = |&lane: &usize| values[lane] == values[lanes.ilog2() as usize];
                    let together: u32 = lanes_of(lanes).filter(is_alike).map(|lane| 1 << lane).sum();
                    self.ready.push(Group { block: tail.next, lanes: together, ..group });
                    lanes &= !together;
                }
            }
            Exit::Join(_) => {
                let barrier = barrier_of(warp, &group);
                match self
                    .at_join
                    .iter_mut()
                    .find(|other| other.block == group.block && barrier_of(warp, other) == barrier)
                {
                    Some(other) => other.lanes |= lanes,
                    None => self.at_join.push(group),
                }
            }
            Exit::Yield => {
                self.should_yield = false;
                self.yielded.push(Group { block: tail.next, ..group });
            }
            _ => self.take_exit(warp, group)?,
        }
        Ok(())
    }

    /// Releases the lanes at the latest convergence barrier whose members have all come, or are `excused`.
    fn complete_join(&mut self, warp: &mut Warp<'_>, excused: u32) -> bool {
        let complete = self.at_join.iter().rev().find_map(|group| {
            let barrier @ (reg, members) = barrier_of(warp, group);
            let present = all_lanes(self.at_join.iter().filter(|other| barrier_of(warp, other) == barrier));
            (members & !present & !excused == 0).then_some((reg, members, present))
        });
        let Some((reg, members, present)) = complete else { return false };
        if members & !present != 0 {
            remove_members(warp.row_mut(reg), present);
        }
        let released = self.at_join.extract_if(.., |group| group.lanes & present != 0);
        self.ready.extend(released.map(|group| Group { block: block_of(warp, &group).tail.next, ..group }));
        true
    }

    /// Finds out why no lane can run.
    fn stop(&mut self, warp: &Warp<'_>) -> Flow<Pause> {
        if !self.yielded.is_empty() {
            self.ready.extend(self.yielded.drain(..).rev());
            return Ok(Pause::Spinning);
        }
        let Some(group) = self.at_join.last() else { return self.pause(warp) };
        let missing = barrier_of(warp, group).1 & !group.lanes;
        let message =
            format!("deadlock: `BSYNC` waits for lanes {missing:#010x}, which wait at another without a `BREAK`");
        Err(Trap::new(FaultKind::Deadlock, group.first_lane(), message).at(block_of(warp, group).tail.source))
    }
}
