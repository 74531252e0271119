//! The warp scheduler of one thread block, with the block's shared memory and barriers.
//!
//! Scheduling is round-robin. Each warp that is not waiting at a barrier gets a turn, which lasts until it finishes,
//! reaches a barrier, uses up its time slice or seems to spin. A barrier opens when enough warps have arrived.
//!
//! `run` returns when the block has finished or faulted, or when it must let other blocks run. If every unfinished warp
//! waits at a barrier that cannot open, that is reported as a deadlock.

use std::cell::RefCell;
use std::hash::Hasher;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHasher;

use super::cluster::Cluster;
use super::groups::Groups;
use super::locks::Locks;
use super::stack::Stack;
use super::{ALL_BARRIERS, Arrival, Context, Pause, SharedWatcher, Votes, Warp, barrier_index, lanes_of};
use crate::fault::{Fault, FaultKind, Flow, Trap};
use crate::memory::{Bytes, Span};
use crate::program::Policy;
use crate::{Statistics, Whereabouts, limits};

enum Control {
    Independent(Groups),
    Stack(Stack),
}

struct Runner<'a> {
    warp: Warp<'a>,
    control: Control,
}

impl Runner<'_> {
    fn run(&mut self) -> Flow<Pause> {
        let pause = match &mut self.control {
            Control::Independent(groups) => groups.run(&mut self.warp),
            Control::Stack(stack) => stack.run(&mut self.warp),
        };
        // Running out of memory is reported first, since any other fault may be its consequence.
        if self.warp.local.is_exhausted() {
            return Err(Trap::out_of_memory(self.last().0, "the threads' local memory").at(self.last().1));
        }
        if let Err(trap) = &pause {
            let (Control::Independent(Groups { last, .. }) | Control::Stack(Stack { last, .. })) = &mut self.control;
            *last = (trap.lane, trap.source);
        }
        pause
    }

    /// The lane that ran last, and its source location.
    fn last(&self) -> (usize, u32) {
        let (Control::Independent(Groups { last, .. }) | Control::Stack(Stack { last, .. })) = self.control;
        last
    }

    /// Makes a trap at the location where the warp last ran.
    fn trap(&self, kind: FaultKind, message: String) -> Box<Trap> {
        Trap::new(kind, self.last().0, message).at(self.last().1)
    }

    fn state(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.warp.hash_state(&mut hasher);
        match &self.control {
            Control::Independent(groups) => groups.hash_state(&mut hasher),
            Control::Stack(stack) => stack.hash_state(&mut hasher),
        }
        hasher.finish()
    }

    /// Under the checker, treats a warp that has returned to an earlier state as spinning, whatever its loop looks
    /// like.
    fn judge(&self, pause: Pause) -> Pause {
        let Some(watcher) = &self.warp.watcher else { return pause };
        let at_barrier = matches!(pause, Pause::Barrier(_));
        let repeats = pause != Pause::Finished && watcher.borrow_mut().repeats(&self.warp, at_barrier, || self.state());
        if repeats && !at_barrier { Pause::Spinning } else { pause }
    }
}

#[derive(Clone, Copy, Default)]
struct Barrier {
    arrived: u32,
    /// How many threads the barrier waits for. Zero means all the warps that have not finished.
    threads: u32,
    /// A bit for each warp that waits at this barrier.
    waiting: u32,
    votes: Votes,
}

#[derive(PartialEq, Eq)]
pub enum Progress {
    Finished,
    /// All the block's warps have long been waiting for memory to change, perhaps by a block that has not started.
    Stalled,
    /// The block has used its time slice, and other blocks are guaranteed to make progress.
    Preempted,
}

/// Turns that each warp gets before its block is preempted.
const SHARED_ROUNDS: u32 = 256;

/// Turns in which every warp spins before a block counts as stalled.
const STALLED_ROUNDS: u32 = 8;

/// The state of a running block. It is reused for a later block.
pub struct Resident<'a> {
    context: &'a Context<'a>,
    number: u64,
    position: [u32; 3],
    /// The block's shared memory, or `None` if the host had no memory for it.
    shared: Option<Bytes>,
    cluster: Option<Rc<RefCell<Cluster>>>,
    locks: Rc<Locks>,
    barriers: [Barrier; ALL_BARRIERS],
    /// The warps' register files. A warp gets one when it first runs, and gives it back when it ends. So without
    /// barriers, one file serves all warps and stays in the cache.
    runners: Vec<Runner<'a>>,
    spare: Vec<usize>,
    assigned: [Option<usize>; 32],
    /// A bit for each warp that has not finished.
    unfinished: u32,
    waiting: u32,
    watcher: Option<SharedWatcher<'a>>,
    block_slot: usize,
}

impl<'a> Resident<'a> {
    pub fn new(context: &'a Context<'a>, watcher: Option<SharedWatcher<'a>>, block_slot: usize) -> Resident<'a> {
        Resident {
            context,
            number: 0,
            position: [0; 3],
            shared: Bytes::zeroed(context.shared_bytes as usize),
            cluster: None,
            locks: Rc::default(),
            barriers: Default::default(),
            runners: Vec::new(),
            spare: Vec::new(),
            assigned: [None; 32],
            unfinished: 0,
            waiting: 0,
            watcher,
            block_slot,
        }
    }

    pub fn start(&mut self, number: u64, cluster: Option<Rc<RefCell<Cluster>>>) {
        self.cluster = cluster;
        self.number = number;
        self.lend_shared(self.shared.as_ref().map_or(Span::EMPTY, |shared| shared.span(0)));
        self.position = self.context.block_position(number);
        if let Some(shared) = &mut self.shared {
            shared.as_mut_slice().fill(0);
        }
        if self.runners.iter_mut().fold(0, |lanes, runner| lanes | std::mem::take(&mut runner.warp.locking)) != 0 {
            self.locks.clear();
        }
        self.barriers = Default::default();
        self.unfinished = !u32::MAX.unbounded_shl(self.context.thread_indices.len() as u32);
        if let Some(watcher) = &self.watcher {
            watcher.borrow_mut().start_block(self.block_slot, number);
        }
    }

    /// Sets the shared memory that the cluster's other blocks see of this one.
    fn lend_shared(&self, shared: Span) {
        if let Some(cluster) = &self.cluster {
            cluster.borrow_mut().shared[self.context.rank_in_cluster(self.number) as usize] = shared;
        }
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn statistics(&self) -> impl Iterator<Item = Statistics> {
        self.runners.iter().map(|runner| runner.warp.statistics)
    }

    /// The location of each warp that has started and not finished.
    pub fn whereabouts(&self) -> impl Iterator<Item = Whereabouts> {
        lanes_of(self.unfinished).filter_map(|index| {
            let place = self.context.program.places[self.runners[self.assigned[index]?].last().1 as usize].clone();
            let waits = self.waiting >> index & 1 != 0;
            Some(Whereabouts { place, waits, count: 1, block: self.position, warp: index as u32 })
        })
    }

    /// Whether the checker knows that nothing here will happen until another block writes to memory.
    pub fn is_stuck(&self) -> bool {
        let running = self.unfinished & !self.waiting;
        self.watcher.as_ref().is_some_and(|watcher| watcher.borrow().are_stuck(self.block_slot, running, self.waiting))
    }

    /// The fault to report for a block that is stuck for ever.
    pub fn endless_wait(&self) -> Fault {
        let index = (self.unfinished & !self.waiting).trailing_zeros() as usize;
        let runner = &self.runners[self.assigned[index].unwrap_or(0)];
        let mut message =
            "deadlock: this loop never ends, since no thread that can run changes what it waits for".to_owned();
        message += match self.context.program.policy {
            _ if runner.warp.mask == runner.warp.live => "",
            Policy::InStep | Policy::Stack => {
                "; before sm_70 a warp runs in step, so its other lanes cannot run until the loop ends"
            }
            Policy::Explicit => "; the warp's other lanes can run only if the loop has a `YIELD`",
            Policy::Independent => "",
        };
        self.fault(index, *runner.trap(FaultKind::Deadlock, message))
    }

    pub fn run(&mut self) -> Result<Progress, Fault> {
        let mut stalled = 0;
        let mut rounds = 0u32;
        while self.unfinished != 0 {
            if self.unfinished == self.waiting {
                return Err(self.deadlock());
            }
            if self.is_stuck() {
                return Ok(Progress::Stalled);
            }
            stalled += 1;
            for index in lanes_of(self.unfinished & !self.waiting) {
                if self.turn(index).map_err(|trap| self.fault(index, *trap))? != Pause::Spinning {
                    stalled = 0;
                }
            }
            if stalled == STALLED_ROUNDS {
                return Ok(Progress::Stalled);
            }
            rounds = rounds.saturating_add(1);
            if rounds == SHARED_ROUNDS && self.context.shares_time() {
                return Ok(Progress::Preempted);
            }
        }
        if let Some(watcher) = &self.watcher {
            watcher.borrow_mut().finish_block(self.block_slot);
        }
        self.lend_shared(Span::EMPTY);
        Ok(Progress::Finished)
    }

    fn turn(&mut self, index: usize) -> Flow<Pause> {
        let slot = match self.assigned[index] {
            Some(slot) => slot,
            None => self
                .start_warp(index)
                .ok_or_else(|| Trap::out_of_memory(0, "the block's registers and shared memory"))?,
        };
        let runner = &mut self.runners[slot];
        let pause = runner.run()?;
        if runner.warp.cluster.is_some()
            && runner.warp.retire_from_cluster()
            && let Some(watcher) = &self.watcher
        {
            watcher.borrow_mut().note_change();
        }
        let pause = runner.judge(pause);
        if self.context.stop.load(Relaxed) || self.context.first_faulty.load(Relaxed) < self.number {
            return Err(Trap::stopped(runner.last().0).at(runner.last().1));
        }
        match pause {
            Pause::Finished => {
                self.assigned[index] = None;
                self.spare.push(slot);
                self.unfinished &= !(1 << index);
                if self.waiting != 0 {
                    for id in 0..ALL_BARRIERS {
                        self.open_if_complete(id);
                    }
                }
            }
            Pause::Barrier(Arrival { id, .. }) if barrier_index(id).is_none() => {
                return Err(runner.trap(FaultKind::Trap, format!("there is no barrier {id}")));
            }
            Pause::Barrier(arrival) => self.arrive(index, arrival),
            Pause::Preempted | Pause::Spinning => {}
        }
        Ok(pause)
    }

    fn start_warp(&mut self, index: usize) -> Option<usize> {
        let shared = self.shared.as_ref()?.span(0);
        let slot = self.spare.pop().or_else(|| {
            let control = match self.context.program.policy {
                Policy::Independent | Policy::InStep | Policy::Explicit => Control::Independent(Groups::default()),
                Policy::Stack => Control::Stack(Stack::default()),
            };
            let warp = Warp::new(self.context, self.locks.clone(), self.watcher.clone(), self.block_slot)?;
            self.runners.push(Runner { warp, control });
            Some(self.runners.len() - 1)
        })?;
        let Runner { warp, control } = &mut self.runners[slot];
        warp.start(self.number, self.position, index, shared);
        warp.cluster.clone_from(&self.cluster);
        match control {
            Control::Independent(groups) => groups.start(warp),
            Control::Stack(stack) => stack.start(warp),
        }
        Some(*self.assigned[index].insert(slot))
    }

    fn arrive(&mut self, index: usize, arrival: Arrival) {
        let Some(id) = barrier_index(arrival.id) else { return };
        let barrier = &mut self.barriers[id];
        barrier.arrived += 1;
        barrier.threads = arrival.threads;
        barrier.votes.yes += arrival.votes.yes;
        barrier.votes.cast += arrival.votes.cast;
        barrier.waiting |= u32::from(arrival.wait) << index;
        self.waiting |= barrier.waiting;
        self.open_if_complete(id);
    }

    fn open_if_complete(&mut self, id: usize) {
        let barrier = self.barriers[id];
        let needed = if barrier.threads == 0 { self.unfinished.count_ones() } else { barrier.threads.div_ceil(32) };
        if barrier.arrived >= needed {
            for slot in lanes_of(barrier.waiting).filter_map(|index| self.assigned[index]) {
                self.runners[slot].warp.votes = barrier.votes;
            }
            if let Some(watcher) = &self.watcher {
                watcher.borrow_mut().open_barrier(self.block_slot, id, barrier.waiting, self.unfinished);
            }
            self.waiting &= !barrier.waiting;
            self.barriers[id] = Barrier::default();
        }
    }

    fn deadlock(&self) -> Fault {
        let index = self.waiting.trailing_zeros() as usize;
        let id = self.barriers.iter().position(|barrier| barrier.waiting >> index & 1 != 0).unwrap_or(0);
        let message = match id {
            ..limits::BARRIERS => format!("deadlock: barrier {id} waits for threads that never come to it"),
            _ => "deadlock: only some of the warpgroup's four warps come to this instruction".to_owned(),
        };
        self.fault(index, *self.runners[self.assigned[index].unwrap_or(0)].trap(FaultKind::Deadlock, message))
    }

    fn fault(&self, index: usize, Trap { kind, lane, message, source }: Trap) -> Fault {
        let thread = self.context.thread_position((32 * index + lane) as u32);
        Fault {
            kind,
            message,
            place: self.context.program.places[source as usize].clone(),
            block: self.position,
            thread,
        }
    }
}
