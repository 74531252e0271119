//! The state of one warp that operations see.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use super::cluster::{BlockTags, Cluster};
use super::cycles::Cycles;
use super::frames::Frames;
use super::locks::Locks;
use super::simd::{Portable, Simd};
use super::uniform::Uniforms;
use super::{ALL_LANES, Arrival, Context, Op, POLL_LIMIT, Row, Touch, Votes, lanes_of, row};
use crate::Statistics;
use crate::fault::{FaultKind, Flow, Trap};
use crate::memory::Span;
use crate::memory::local::Local;
use crate::program::{Block, BlockId, Cond, Custom, Exit, Preset, Reg};
use crate::watch::Watcher;

/// A row that is aligned to cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct AlignedRow(Row);

/// What a warp has done since its scheduler last looked.
#[derive(Default)]
pub(super) struct Tally {
    instructions: u64,
    /// How often the warp has polled memory that others change.
    pub polls: u32,
}

pub type SharedWatcher<'a> = Rc<RefCell<Watcher<'a>>>;

pub struct Warp<'a> {
    registers: Box<[AlignedRow]>,
    /// The lanes that run the present operation. Never empty while one runs.
    pub mask: u32,
    /// The lanes in `mask`, and those that have finished, whose registers are never read again.
    pub(super) writable: u32,
    /// The lanes that have not finished.
    pub live: u32,
    /// The lanes that take part in the current collective operation, whichever instruction they came from.
    pub participants: u32,
    /// The outcome of the last barrier.
    pub votes: Votes,
    pub statistics: Statistics,
    pub(super) context: &'a Context<'a>,
    /// The block's position in the order of the grid.
    pub block: u64,
    /// This warp's position in its block.
    pub index: usize,
    pub(super) shared: Span,
    pub(super) cluster: Option<Rc<RefCell<Cluster>>>,
    pub tags: BlockTags,
    pub(super) locks: Rc<Locks>,
    /// The lanes that hold a lock.
    pub(super) locking: u32,
    pub(super) spans: [Span; Op::CACHE_SLOTS],
    pub(super) last_loads: [usize; Op::CACHE_SLOTS],
    /// What is left of the warp's turn.
    pub(super) fuel: i64,
    pub(super) uniforms: Uniforms,
    pub cycles: Cycles,
    pub(super) local: Local,
    pub(super) frames: Frames,
    pub(super) inputs: Vec<Row>,
    outputs: Vec<Row>,
    pub(super) watcher: Option<SharedWatcher<'a>>,
    /// The slot of the warp's block among the blocks that are running.
    pub block_slot: usize,
    /// The accesses so far, while a watcher runs an operation that finds its addresses lane by lane.
    pub touches: Option<Vec<Touch>>,
}

/// Counts the lanes in a mask. The schedulers are built for any x86, which may lack an instruction for this.
#[inline(always)]
fn count_lanes(lanes: u32) -> u32 {
    match lanes {
        0 => 0,
        ALL_LANES => 32,
        _ => {
            std::hint::cold_path();
            lanes.count_ones()
        }
    }
}

impl<'a> Warp<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        locks: Rc<Locks>,
        watcher: Option<SharedWatcher<'a>>,
        block_slot: usize,
    ) -> Option<Warp<'a>> {
        let rows = context.program.registers.max(context.program.chains.rows());
        let mut registers = Vec::new();
        registers.try_reserve_exact(rows).ok()?;
        registers.resize(rows, AlignedRow([0; 32]));
        let mut warp = Warp {
            registers: registers.into(),
            mask: 0,
            writable: 0,
            live: 0,
            participants: 0,
            votes: Votes::default(),
            statistics: Statistics::default(),
            context,
            block: 0,
            index: 0,
            shared: Span::EMPTY,
            cluster: None,
            tags: BlockTags::of(context, 0),
            locks,
            locking: 0,
            spans: [Span::EMPTY; Op::CACHE_SLOTS],
            last_loads: [0; Op::CACHE_SLOTS],
            fuel: 0,
            uniforms: Uniforms::default(),
            cycles: Cycles::default(),
            local: Local::default(),
            frames: Frames::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            watcher,
            block_slot,
            touches: None,
        };
        for &(reg, preset) in &context.program.presets {
            *warp.row_mut(reg) = match preset {
                Preset::Lane => row!(lane => lane as u32),
                _ => [context.preset(preset); 32],
            };
        }
        Some(warp)
    }

    /// Restarts this as the warp at `index` of a block. Registers that are not presets keep what the last warp left in
    /// them.
    pub(super) fn start(&mut self, block: u64, position: [u32; 3], index: usize, shared: Span) {
        let context = self.context;
        self.block = block;
        self.index = index;
        self.shared = shared;
        if context.cluster != [1; 3] {
            self.tags = BlockTags::of(context, context.rank_in_cluster(block));
        }
        self.cycles.restart();
        self.uniforms.parted = 0;
        self.live = context.lanes_in(index);
        for &(reg, preset) in &context.varying_presets {
            *self.row_mut(reg) = match preset {
                Preset::Thread(axis) => context.thread_indices[index][axis as usize],
                Preset::Block(axis) => [position[axis as usize]; 32],
                Preset::RankInCluster => [(self.tags.own - self.tags.first).into(); 32],
                _ => [index as u32; 32],
            };
        }
    }

    #[inline(always)]
    pub fn row(&self, reg: Reg) -> &Row {
        &self.registers[reg.offset() / size_of::<Row>()].0
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, reg: Reg) -> &mut Row {
        &mut self.registers[reg.offset() / size_of::<Row>()].0
    }

    /// One of an operation's registers, whose bounds were checked when it was linked.
    #[inline(always)]
    pub(super) fn operand(&self, op: &Op, position: usize) -> &Row {
        // SAFETY: an `Op` can be reached only in a handler, which `run_chain` has called with an operation of this
        // warp's own chains. Those count the rows that their operands need, and `new` has made as many.
        unsafe { &(*self.registers.as_ptr().byte_add(op.operands[position].offset())).0 }
    }

    #[inline(always)]
    pub(super) fn operand_mut(&mut self, op: &Op, position: usize) -> &mut Row {
        // SAFETY: as in `operand`.
        unsafe { &mut (*self.registers.as_mut_ptr().byte_add(op.operands[position].offset())).0 }
    }

    pub fn context(&self) -> &'a Context<'a> {
        self.context
    }

    pub fn shared(&self) -> Span {
        self.shared
    }

    #[inline(always)]
    pub fn holds(&self, condition: Cond) -> u32 {
        self.row(condition.reg)[0] ^ condition.flip
    }

    #[inline(always)]
    pub fn activate(&mut self, lanes: u32) {
        self.mask = lanes;
        self.writable = lanes | !self.live;
    }

    #[inline(always)]
    pub fn first_lane(&self) -> usize {
        self.mask.trailing_zeros() as usize % 32
    }

    /// Sets the active lanes of an operation's result.
    #[inline(always)]
    pub(super) fn write<S: Simd>(&mut self, op: &Op, position: usize, values: S) {
        let mask = self.writable | op.unmasked;
        let row = self.operand_mut(op, position);
        if mask == ALL_LANES { *row = values.row() } else { values.merge_into(mask, row) }
    }

    pub(super) fn write_row(&mut self, reg: Reg, values: &Row) {
        let mask = self.writable;
        let row = self.row_mut(reg);
        if mask == ALL_LANES { *row = *values } else { Portable::of(values).merge_into(mask, row) }
    }

    #[inline(always)]
    pub(super) fn write_predicate(&mut self, op: &Op, bits: u32) {
        let mask = self.mask;
        let word = &mut self.operand_mut(op, 0)[0];
        *word = *word & !mask | bits & mask;
    }

    /// Traps if the launch has been stopped. Long operations call this, since the schedulers check only between turns.
    #[inline]
    pub fn check_stop(&self) -> Flow {
        if self.context.stop.load(Relaxed) { Err(Trap::stopped(self.first_lane())) } else { Ok(()) }
    }

    pub(super) fn apply(&mut self, custom: &Custom, inputs: &[Row]) -> Flow {
        self.check_stop()?;
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.resize(custom.writes.len(), [0; 32]);
        (custom.routine)(self, inputs, &mut outputs)?;
        for (&reg, values) in custom.writes.iter().zip(&outputs) {
            self.write_row(reg, values);
        }
        self.outputs = outputs;
        Ok(())
    }

    /// Runs a block's operations in the active lanes, and gives those that take its exit.
    #[inline(always)]
    pub(super) fn run_block(&mut self, block: &Block, tally: &mut Tally) -> Flow<u32> {
        if let Some(chain) = block.chain {
            self.run_chain(chain)?;
            if !block.more.is_empty() {
                block.more.iter().try_for_each(|&chain| self.run_chain(chain))?;
            }
        }
        tally.instructions += u64::from(block.tail.instructions);
        tally.polls += u32::from(block.polls);
        self.fuel -= 1;
        Ok(self.mask & self.holds(block.tail.guard))
    }

    /// Whether the active lanes should let others run.
    #[inline(always)]
    pub(super) fn is_due(&self, tally: &Tally) -> bool {
        self.fuel <= 0 || tally.polls >= POLL_LIMIT
    }

    /// Calls the watcher, if there is one.
    #[inline(always)]
    pub(super) fn watched<R>(&mut self, call: impl FnOnce(&mut Watcher<'a>, &mut Warp<'a>) -> R) -> Option<R> {
        let watcher = self.watcher.take()?;
        let result = call(&mut watcher.borrow_mut(), self);
        self.watcher = Some(watcher);
        Some(result)
    }

    /// Hashes the threads' own registers and local memory.
    pub(super) fn hash_state(&self, hasher: &mut impl Hasher) {
        for row in self.registers.iter().map(|row| &row.0).chain(self.local.rows()) {
            row.hash(hasher);
        }
    }

    #[inline(always)]
    pub(super) fn count(&mut self, tally: &mut Tally, lanes: u32) {
        let instructions = std::mem::take(&mut tally.instructions);
        self.statistics.warp_instructions += instructions;
        self.statistics.thread_instructions += instructions * u64::from(count_lanes(lanes));
    }

    /// The arrival of `lanes` at the barrier that ends `block`, with their votes.
    #[inline(always)]
    pub(super) fn arrival(&self, block: &Block, lanes: u32) -> Arrival {
        let Exit::Barrier { id, threads, vote, wait } = block.tail.exit else { unreachable!("not a barrier") };
        let first = lanes.trailing_zeros() as usize;
        let votes = Votes { yes: count_lanes(self.holds(vote) & lanes), cast: count_lanes(lanes) };
        Arrival { id: self.row(id)[first], threads: self.row(threads)[first], wait, votes }
    }

    /// The block to which an indirect jump takes the first of `lanes`, and all of `lanes` that go there.
    pub(super) fn indirect_target(&self, target: Reg, lanes: u32) -> Flow<(BlockId, u32)> {
        let values = self.row(target);
        let first = lanes.trailing_zeros() as usize;
        let together = lanes_of(lanes).filter(|&lane| values[lane] == values[first]).map(|lane| 1 << lane).sum();
        match self.context.program.targets.get(&values[first]) {
            Some(&block) => Ok((block, together)),
            None => {
                let message = format!("a jump or a call to {:#x}, where no code starts", values[first]);
                Err(Trap::new(FaultKind::BadTarget, first, message))
            }
        }
    }
}
