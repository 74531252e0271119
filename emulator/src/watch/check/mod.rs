//! The checker. Its state is here, and each kind of fault has a file.
//!
//! | file | finds |
//! |---|---|
//! | `bounds` | accesses out of bounds, misaligned or after `free` |
//! | `spaces` | accesses that their kind of memory does not allow |
//! | `copies` | accesses to shared memory that an asynchronous copy has yet to fill |
//! | `written`, `unset` | memory and registers that nothing wrote, once their values come to matter |
//! | `races`, with `history`, `stamps` and `order` | data races |
//! | `synchronisation` | barriers that only some threads reach, and wrong warp masks |
//! | `waits` | loops that wait for ever |
//! | `footprint` | the bytes that the launch uses, from which the driver finds races between launches |

mod bounds;
mod copies;
mod findings;
mod footprint;
mod history;
mod notes;
mod order;
mod races;
mod spaces;
mod stamps;
mod synchronisation;
mod unset;
mod waits;
mod written;

use rustc_hash::FxHashMap;

use super::piece::Piece;
use super::regions::{Regions, SHARED, entry};
use super::request::Request;
use crate::engine::{Context, Row, Touch, Warp, for_lanes};
use crate::fault::{Flow, Trap};
use crate::memory::local::Local;
use crate::memory::{Bits, RESERVED_SHARED_BYTES};
use crate::program::{BlockId, Class, Declared, Exit, Instruction, Mark, Part, Scope, Script, Space, Step, Tail};
use crate::{AccessKind, FaultKind, Outcome};
use copies::Copies;
pub use findings::{Finding, Related};
use findings::{Findings, Spot, Subject, Text};
use footprint::Footprints;
pub use footprint::{Footprint, Usage};
use history::History;
pub use notes::read_notes;
use order::{Order, Published};
use spaces::ReadOnly;
use stamps::Layout;
use synchronisation::{Absence, Arrival, Reach};
use unset::{Origins, Taints, Value};
use waits::Wait;
use written::Word;

#[derive(Default)]
struct WarpState {
    taints: Taints,
    local: Local<Word>,
    locals: Vec<Declared>,
    /// Unset values that were copied to local memory, by lane and address.
    copies: FxHashMap<(usize, u64), Value>,
    /// The lanes in which every part of the current record that has been stored so far is unset.
    unset_record: u32,
    /// For each lane, one more than the last block in which it wrote memory.
    last_work: Row,
    /// The lanes that are noted as absent from a barrier, and from a collective operation whose mask named them.
    absent: [u32; 2],
    strays: u32,
    wait: Wait,
}

#[derive(Default)]
struct BlockState {
    number: u64,
    warps: Vec<WarpState>,
    shared: RegionState,
    /// Unset values that were copied to shared memory, by address.
    copies: FxHashMap<u64, Value>,
    async_copies: Copies,
    order: Order,
    arrivals: [Vec<Arrival>; crate::engine::ALL_BARRIERS],
    absences: Vec<Absence>,
}

#[derive(Default)]
struct RegionState {
    /// The bytes that have been written. `None` means that every byte counts as written.
    written: Option<Bits>,
    history: History,
    read_only: ReadOnly,
}

pub struct Checker<'a> {
    context: &'a Context<'a>,
    script: &'a Script,
    findings: Findings<'a>,
    /// The running blocks, by their slots.
    blocks: Vec<BlockState>,
    /// The state of each region. That of shared memory is kept with each block instead.
    regions: Vec<Option<RegionState>>,
    layout: Layout,
    published: Published,
    /// The lanes of a warp count as running in step. This is for machine code that
    /// shows no `__syncwarp` and may rely on the hardware.
    is_in_step: bool,
    has_narrow_atomics: bool,
    has_narrow_fences: bool,
    has_read_only_loads: bool,
    origins: Origins,
    /// Where each piece of the heap was freed, by its address.
    frees: FxHashMap<u64, Spot>,
    /// Which of the notes about the module's variables have been taken.
    declared: Vec<bool>,
    reaches: FxHashMap<BlockId, Reach>,
    /// Counts the writes that may have changed what another thread reads.
    changes: u64,
    footprints: Footprints,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, script: &'a Script) -> Checker<'a> {
        let narrow = || script.facts.instructions.iter().filter(|one| one.scope != Scope::Device);
        let is_access = |one: &Instruction| matches!(one.class, Class::Load | Class::Store | Class::Atomic);
        let mut steps = script.blocks.iter().flat_map(|block_script| &block_script.steps);
        Checker {
            context,
            script,
            findings: Findings::new(context, script),
            blocks: Vec::new(),
            regions: Vec::new(),
            layout: Layout::new(context),
            published: Published::default(),
            is_in_step: context.program.machine.is_some()
                && !script.facts.notes.exist()
                && !script.facts.shows_warp_barriers,
            has_narrow_atomics: narrow().any(|one| is_access(one) && !one.opcode.starts_with("cp")),
            has_narrow_fences: narrow().any(|one| one.class == Class::Barrier),
            has_read_only_loads: steps.any(|step| step.mark == Mark::ReadOnly),
            origins: Origins::default(),
            frees: FxHashMap::default(),
            declared: Vec::new(),
            reaches: FxHashMap::default(),
            changes: 0,
            footprints: Footprints::default(),
        }
    }

    /// Adds what was found to the outcome, and stores in the memory which bytes have been written, for the next launch.
    pub fn finish(self, regions: &Regions, outcome: &mut Outcome) {
        let is_known = !self.has_waited();
        for (region, state) in regions.iter().zip(self.regions).filter(|(region, _)| region.space == Space::Global) {
            if let Some(state) = state {
                self.context.memory.exchange_written(region.start, state.written.filter(|_| is_known));
            }
        }
        outcome.findings = self.findings.finish(outcome.fault.clone());
        outcome.footprints = self.footprints.list;
    }

    pub fn start_block(&mut self, block_slot: usize, number: u64) {
        self.footprints.polls = 0;
        let block = entry(&mut self.blocks, block_slot);
        block.number = number;
        block.warps.resize_with(self.context.block_threads.div_ceil(32) as usize, WarpState::default);
        for warp in &mut block.warps {
            let mut local = std::mem::take(&mut warp.local);
            local.clear();
            *warp = WarpState { local, ..WarpState::default() };
        }
        let written = block.shared.written.get_or_insert_default();
        written.clear();
        // NVIDIA's libraries set their words in the reserved part bit by bit, with atomics.
        let kernel = self.context.kernel;
        let fixed =
            if kernel.target.number >= 90 { 0 } else { self.context.shared_bytes - kernel.reserved_shared_bytes };
        if let Some(start) = self.script.facts.reserved_shared.or((kernel.reserved_shared_bytes > 0).then_some(fixed)) {
            written.set(start.into(), RESERVED_SHARED_BYTES.into());
        }
        block.shared.history.clear();
        block.copies.clear();
        block.async_copies = Copies::default();
        block.order.start(block.warps.len(), self.layout.latest_time());
        for arrivals in &mut block.arrivals {
            arrivals.clear();
        }
    }

    #[inline]
    fn state(&mut self, warp: &Warp<'_>) -> &mut WarpState {
        &mut self.blocks[warp.block_slot].warps[warp.index]
    }

    #[inline]
    fn region_state(&mut self, block_slot: usize, regions: &Regions, index: usize) -> &mut RegionState {
        if index == SHARED {
            return &mut self.blocks[block_slot].shared;
        }
        entry(&mut self.regions, index).get_or_insert_with(|| RegionState {
            written: self.context.memory.exchange_written(regions[index].start, None),
            ..RegionState::default()
        })
    }

    /// Checks some of the valid lanes of a request.
    #[inline]
    pub fn access(&mut self, warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece, part: Part) {
        let outside = match self.report_invalid(warp, regions, request, piece) {
            0 => self.report_gaps(warp, regions, request, piece),
            invalid => invalid,
        };
        match regions[piece.region].space {
            _ if outside != 0 => {
                for rest in piece.without(outside).iter() {
                    self.access(warp, regions, request, rest, part);
                }
            }
            Space::Bank(_) => {}
            Space::Local => self.access_local(warp, regions, request, piece),
            _ => {
                if piece.region == SHARED && self.races_with_copies(warp, regions, request, piece) {
                    return;
                }
                if piece.region != SHARED && self.has_read_only_loads {
                    self.check_read_only(warp, regions, request, piece);
                }
                if piece.region != SHARED && self.context.launch.records_footprints {
                    // Launches that share nothing may still get the same addresses from `malloc`.
                    if !regions[piece.region].is_heap() {
                        self.add_to_footprint(warp, regions, request, piece);
                    }
                    if self.has_waited() {
                        self.region_state(warp.block_slot, regions, piece.region).written = None;
                    }
                }
                self.access_written(warp, regions, request, piece, part);
                self.find_races(warp, regions, request, piece);
                self.changes +=
                    u64::from(request.kind != AccessKind::Read && waits::may_change(warp, regions, request, piece));
            }
        }
    }

    /// Follows the lanes that access another block's shared memory. What they write there counts as written, and an
    /// atomic publishes as any other does. Races between blocks are not looked for there.
    pub fn access_remote(&mut self, warp: &Warp<'_>, request: &Request<'_>, lanes: u32) {
        if request.kind == AccessKind::Read {
            return;
        }
        let context = self.context;
        for lane in crate::engine::lanes_of(lanes) {
            let (Space::Remote(rank), offset) = request.address(lane) else { continue };
            let is_target = |block: &&mut BlockState| {
                context.cluster_of(block.number) == context.cluster_of(warp.block)
                    && context.rank_in_cluster(block.number) == u32::from(rank)
            };
            for block in self.blocks.iter_mut().filter(is_target) {
                block.shared.written.get_or_insert_default().set(offset, request.bytes.into());
            }
        }
        if request.kind == AccessKind::Update {
            let block = &mut self.blocks[warp.block_slot];
            block.order.release(context, self.layout.block_of(block.number), warp.index, &mut self.published);
        }
        self.changes += 1;
    }

    /// Follows an operation that has no handler of its own.
    pub fn observe_mark(&mut self, warp: &Warp<'_>, step: &Step) {
        let lanes = warp.mask & warp.holds(step.guard);
        match step.mark {
            _ if lanes == 0 => {}
            Mark::Fence => self.blocks[warp.block_slot]
                .order
                .fence(warp.index, self.script.facts.instructions[step.source as usize].scope),
            Mark::ClusterArrive => {
                let block = &mut self.blocks[warp.block_slot];
                block.order.release(self.context, self.layout.block_of(block.number), warp.index, &mut self.published);
            }
            Mark::ClusterWait => self.blocks[warp.block_slot].order.acquire(warp.index, &self.published),
            Mark::WarpBarrier => self.order_by_masks(warp, lanes, warp.row(step.reads[0])),
            Mark::Quotient => self.unset_quotient(warp, step, lanes),
            Mark::CommitCopies => self.commit_copies(warp, lanes),
            Mark::AwaitCopies(latest) => self.await_copies(warp, lanes, latest),
            Mark::TrackCopies => self.track_copies(warp, lanes, warp.row(step.reads[0])),
            Mark::AwaitBarrier => self.await_barrier(warp, lanes & warp.row(step.reads[1])[0], warp.row(step.reads[0])),
            Mark::Unset => {
                for &reg in step.reads.iter() {
                    self.unset_register(warp, reg, lanes);
                }
            }
            Mark::Local(index) => {
                let variable = &self.script.facts.variables[index as usize];
                self.declare_local(warp, lanes, warp.row(step.reads[0]), variable);
            }
            Mark::Release => self.release_local(warp, lanes, warp.row(step.reads[0]), warp.row(step.reads[1])),
            _ => {}
        }
    }

    pub fn observe_touch(&mut self, warp: &Warp<'_>, regions: &mut Regions, source: u32, touch: Touch) {
        match touch {
            Touch::Access { .. } => {}
            Touch::Unprintable { lane, problem } => {
                let spot = Spot::of(warp, lane, source);
                let subject = Subject::Thing(bounds::number_of(problem));
                self.findings.add(FaultKind::PrintfFormat, spot, subject, 1, || Text {
                    message: format!("`printf` on a GPU {problem}"),
                    ..Text::default()
                });
            }
            Touch::Changed => self.changes += 1,
            Touch::Freed { lane, address } => _ = self.frees.insert(address, Spot::of(warp, lane, source)),
            Touch::Allocated { address, bytes } => {
                let Some(index) = regions.find_global(address) else { return };
                let offset = address - regions[index].start;
                let state = self.region_state(warp.block_slot, regions, index);
                state.written.get_or_insert_default().unset(offset, bytes);
                state.history.erase(offset, bytes);
                state.read_only.erase(offset, bytes);
            }
        }
    }

    /// Checks the end of `block`, where the lanes in `taken` take its exit.
    #[inline]
    pub fn leave(&mut self, warp: &Warp<'_>, block: BlockId, tail: &Tail, taken: u32) -> Flow {
        if self.state(warp).local.is_exhausted() {
            return Err(Trap::out_of_memory(warp.first_lane(), "checking the threads' local memory").at(tail.source));
        }
        if self.script.blocks[block.0 as usize].works {
            let last_work = &mut self.state(warp).last_work;
            for_lanes(warp.mask, |lane| last_work[lane] = block.0 + 1);
        }
        if self.holds_unset(warp) {
            self.use_at_exit(warp, tail, taken);
        }
        if taken != 0 && matches!(tail.exit, Exit::Barrier { .. }) {
            self.arrive(warp, block, tail, taken);
        }
        Ok(())
    }
}
