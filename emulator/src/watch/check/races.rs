//! Data races: two accesses to the same bytes, one of them a write, by different threads and with no order.
//!
//! For each granule, the history has the last write, two reads and two atomic writes. Two are enough: a later write
//! may be by the thread of one of them, but not of both.

use super::Checker;
use super::findings::{Spot, Subject, Text};
use super::order::{Order, Published};
use crate::engine::{Context, Warp, lanes_of};
use crate::program::{Mark, Policy, Reg};
use crate::watch::regions::{Regions, SHARED};
use crate::watch::request::{Piece, Request, Shape};
use crate::watch::shadow::{Plane, Shadow};
use crate::{AccessKind, FaultKind};

pub type History = Shadow<5>;

/// The planes of a history. Those of reads and of updates are the first of two.
const WRITES: usize = 0;
const READS: usize = 1;
const UPDATES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    /// This and the following are strong: atomics, and volatile accesses that are used as such.
    StrongRead,
    StrongWrite,
    Swap,
}

impl Sort {
    const ALL: [Sort; 8] = {
        use Sort::*;
        [Read, Write, VolatileRead, VolatileWrite, StrongRead, StrongWrite, Swap, Swap]
    };

    fn of(request: &Request<'_>, is_fenced: bool) -> Sort {
        match (request.mark, request.kind) {
            (Mark::Swap, _) => Sort::Swap,
            (Mark::Strong | Mark::Locked, AccessKind::Read) => Sort::StrongRead,
            (Mark::Strong | Mark::Locked, _) | (_, AccessKind::Update) => Sort::StrongWrite,
            (Mark::Volatile, AccessKind::Read) => Sort::VolatileRead,
            (Mark::Volatile, _) if is_fenced => Sort::StrongWrite,
            (Mark::Volatile, _) => Sort::VolatileWrite,
            (_, AccessKind::Read) => Sort::Read,
            (_, AccessKind::Write) => Sort::Write,
        }
    }

    fn home(self) -> usize {
        [READS, WRITES, READS, WRITES, READS, UPDATES, UPDATES][self as usize]
    }

    /// A bit for each plane that may hold an access which conflicts with this one.
    fn rivals(self) -> u32 {
        [0b11001, 0b11111, 0b00001, 0b00111, 0b00001, 0b00111, 0b00001][self as usize]
    }

    fn noun(self) -> &'static str {
        ["read", "write", "volatile read", "volatile write", "read", "atomic update", "atomic update"][self as usize]
    }
}

/// From its low bits up, a stamp has the thread, the sort, the place, the time and the block.
#[derive(Clone, Copy)]
pub struct Layout {
    time: u32,
    block: u32,
}

const SORT: u32 = 10;
const SOURCE: u32 = 13;
const STAMP_BITS: u32 = 63;
const LEAST_TIME_BITS: u32 = 12;

impl Layout {
    pub fn new(context: &Context<'_>) -> Layout {
        let bits = |count: u64| count.next_power_of_two().ilog2();
        let time = SOURCE + bits(context.program.places.len() as u64);
        Layout {
            time,
            block: STAMP_BITS.saturating_sub(bits(context.blocks())).clamp(time + LEAST_TIME_BITS, time + 30),
        }
    }

    pub fn latest_time(self) -> u32 {
        (1 << (self.block - self.time)) - 1
    }

    /// What a stamp keeps of a block's number.
    fn block_of(self, number: u64) -> u64 {
        number & (u64::MAX >> (self.block + 1))
    }

    #[inline(always)]
    fn time_of(self, stamp: u64) -> u32 {
        (stamp >> self.time) as u32 & self.latest_time()
    }

    fn spot(self, stamp: u64) -> Spot {
        let source = ((stamp & ((1 << self.time) - 1)) >> SOURCE) as u32;
        Spot { source, block: stamp >> self.block, thread: thread_of(stamp) as u32 }
    }
}

#[inline(always)]
fn thread_of(stamp: u64) -> usize {
    stamp as usize % (1 << SORT)
}

#[inline(always)]
fn sort_of(stamp: u64) -> Sort {
    Sort::ALL[(stamp >> SORT) as usize % 8]
}

/// One piece on its way into a history.
struct Visit<'v> {
    layout: Layout,
    order: &'v Order,
    published: &'v Published,
    /// That of the warp's first lane.
    stamp: u64,
    sort: Sort,
    /// The planes that are in use and may hold a rival.
    rivals: u32,
    is_global: bool,
    /// Machine code that gpuc did not compile for checking shows no `__syncwarp`, and may rely on the hardware.
    is_in_step: bool,
    /// Each lane that races, with the stamp of its rival.
    found: Vec<(usize, u64)>,
}

impl Visit<'_> {
    #[inline(always)]
    fn is_same_block(&self, other: u64) -> bool {
        (other ^ self.stamp) >> self.layout.block == 0
    }

    #[inline(always)]
    fn races(&self, other: u64, lane: usize) -> bool {
        let thread = thread_of(self.stamp) + lane;
        let is_ordered = other == 0
            || (self.is_same_block(other) && self.order.knows(thread, thread_of(other), self.layout.time_of(other)));
        !is_ordered && self.conflicts(other, thread)
    }

    /// For accesses that no barrier orders.
    fn conflicts(&self, other: u64, thread: usize) -> bool {
        let (sort, own) = (sort_of(other), &self.order.warps[thread / 32]);
        let is_same_warp = self.is_same_block(other) && thread_of(other) / 32 == thread / 32;
        let (weaker, stronger) = (sort.min(self.sort), sort.max(self.sort));
        let is_meant =
            weaker >= Sort::VolatileRead && (stronger >= Sort::StrongRead || (self.is_global && !is_same_warp));
        // A loop around a compare-and-swap starts from a plain read.
        let is_guess = (weaker, stronger) == (Sort::Read, Sort::Swap);
        // The last to draw a ticket may put the counter back.
        let is_seen = sort >= Sort::VolatileRead && own.has_polled && (self.sort == Sort::Write || own.acquired > 0);
        let is_acquired = || {
            let Spot { block, thread, .. } = self.layout.spot(other);
            own.acquired > 0
                && self.published.covers(own.acquired, block, thread as usize / 32, self.layout.time_of(other))
        };
        let is_earlier_step = self.is_in_step && is_same_warp && (other ^ self.stamp) >> SORT != 0;
        !(is_meant || is_guess || is_seen || is_earlier_step || is_acquired())
    }

    /// Whether a kept access tells nothing that this one does not.
    #[inline(always)]
    fn replaces(&self, kept: u64, lane: usize) -> bool {
        let is_own = thread_of(kept) == thread_of(self.stamp) + lane && sort_of(kept) >= self.sort;
        kept == 0 || (self.is_same_block(kept) && (is_own || self.layout.time_of(kept) <= self.order.together))
    }

    /// Whether the second of two kept accesses is by the same warp as the first, and later.
    #[inline(always)]
    fn supersedes(&self, second: u64, first: u64) -> bool {
        let is_same_warp = (first ^ second) >> self.layout.block == 0 && thread_of(first ^ second) < 32;
        is_same_warp && second >> self.layout.time > first >> self.layout.time
    }

    #[inline(always)]
    fn cell(&mut self, planes: &mut [Plane; 5], cell: u64, lane: usize) {
        let rival = lanes_of(self.rivals).map(|plane| planes[plane].get(cell)).find(|&other| self.races(other, lane));
        if let Some(rival) = rival.filter(|_| self.found.last().is_none_or(|last| last.0 != lane)) {
            self.found.push((lane, rival));
        }
        let (home, stamp) = (self.sort.home(), self.stamp + lane as u64);
        let [first, second, ..] = &mut planes[home..] else { return };
        let first = first.get_mut(cell);
        if home == WRITES || self.replaces(*first, lane) {
            *first = stamp;
        } else {
            let second = std::mem::replace(second.get_mut(cell), stamp);
            *first = if self.supersedes(second, *first) { second } else { *first };
        }
    }

    /// Eight cells for eight lanes at once. Gives nothing, and changes nothing, unless they are all alike and right.
    #[inline(always)]
    fn octet(&self, planes: &mut [Plane; 5], octet: u64, lane: usize) -> Option<()> {
        for plane in lanes_of(self.rivals) {
            planes[plane].octet(octet).filter(|&other| !self.races(other, lane))?;
        }
        let (home, stamp) = (self.sort.home(), self.stamp + lane as u64);
        let first = if home == WRITES { 0 } else { planes[home].octet(octet)? };
        if self.replaces(first, lane) {
            planes[home].set_octet(octet, stamp);
            return Some(());
        }
        let second = planes[home + 1].octet(octet)?;
        if self.supersedes(second, first) {
            planes[home].set_octet(octet, second);
        }
        planes[home + 1].set_octet(octet, stamp);
        Some(())
    }

    #[inline(always)]
    fn piece(&mut self, history: &mut History, piece: &Piece) {
        let (cells, shift, planes) = (history.fit(piece.bytes), history.shift, &mut history.planes);
        let is_used = |plane: usize| planes[plane].is_used() || (plane == WRITES && self.sort.home() == WRITES);
        self.rivals = lanes_of(self.sort.rivals()).filter(|&plane| is_used(plane)).map(|plane| 1 << plane).sum();
        let is_alike = !self.order.is_parted(thread_of(self.stamp) / 32);
        let mut left = piece.lanes;
        for (octet, shape) in piece.shapes.into_iter().enumerate().filter(|_| is_alike) {
            let (lane, first) = (8 * octet, piece.offset(8 * octet) >> shift);
            let is_quiet = |cell| {
                lanes_of(self.rivals)
                    .all(|plane| [0, 7].iter().all(|at| !self.races(planes[plane].get(cell), lane + at)))
            };
            let done = match shape {
                Shape::Contiguous if cells == 1 && first % 8 == 0 => {
                    self.octet(planes, first / 8, lane).map_or(0, |()| 0xff)
                }
                // Of many readers, the first and the last stand for all.
                Shape::Same if self.sort.home() != WRITES && (first..first + cells).all(is_quiet) => {
                    let is_like = |other: usize| {
                        piece.shapes.get(other) == Some(&Shape::Same) && piece.offset(8 * other) >> shift == first
                    };
                    0x7e | u32::from(is_like(octet.wrapping_sub(1))) | u32::from(is_like(octet + 1)) << 7
                }
                _ => 0,
            };
            left &= !(done << lane);
        }
        for lane in lanes_of(left) {
            let first = piece.offset(lane) >> shift;
            (first..first + cells).for_each(|cell| self.cell(planes, cell, lane));
        }
    }
}

/// Whether a lane's store leaves its bytes as the lanes before it, or else memory, have them.
pub fn is_silent(warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece, lane: usize) -> bool {
    let Some(step) = request.step.filter(|_| request.kind == AccessKind::Write) else { return false };
    let stored = |lane: usize| {
        step.reads[2..].iter().flat_map(move |&reg| warp.row(reg)[lane].to_le_bytes()).take(piece.bytes as usize)
    };
    let host = if piece.region == SHARED { warp.shared.host.cast_const() } else { regions[piece.region].host };
    match earlier_twin(piece, lane) {
        Some(twin) => stored(lane).eq(stored(twin)),
        // SAFETY: a piece is in bounds, and no other host thread runs.
        None => stored(lane).zip(piece.offset(lane)..).all(|(byte, at)| byte == unsafe { *host.add(at as usize) }),
    }
}

/// The last lane before this one that has the same address.
fn earlier_twin(piece: &Piece, lane: usize) -> Option<usize> {
    (0..lane).rfind(|&other| piece.lanes >> other & 1 != 0 && piece.distances[other] == piece.distances[lane])
}

impl Checker<'_> {
    #[inline]
    pub(super) fn find_races(&mut self, warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece) {
        self.region_state(warp.seat, regions, piece.region);
        let (layout, block) = (self.layout, &mut self.blocks[warp.seat]);
        let (number, sort) = (layout.block_of(block.number), Sort::of(request, block.order.is_fenced(warp.index)));
        if sort >= Sort::VolatileRead {
            synchronise(&mut block.order, &mut self.published, number, warp.index, request);
        }
        let state = self.regions.get_mut(piece.region).and_then(Option::as_mut).unwrap_or(&mut block.shared);
        let when = number << layout.block | u64::from(block.order.clock) << layout.time;
        let mut visit = Visit {
            layout,
            order: &block.order,
            published: &self.published,
            stamp: when | u64::from(request.source) << SOURCE | (sort as u64) << SORT | (32 * warp.index) as u64,
            sort,
            rivals: 0,
            is_global: piece.region != SHARED,
            is_in_step: self.context.program.policy == Policy::Stack && !self.script.facts.notes.exist(),
            found: Vec::new(),
        };
        visit.piece(&mut state.history, piece);
        let (found, stamp, is_in_step) = (visit.found, visit.stamp, visit.is_in_step);
        for (lane, rival) in found {
            let is_same_step = is_in_step && (rival ^ stamp) >> 5 == 0 && earlier_twin(piece, lane).is_none();
            if !(is_same_step || (sort_of(rival).home() == WRITES && is_silent(warp, regions, request, piece, lane))) {
                self.report_race(warp, regions, piece, stamp + lane as u64, rival);
            }
        }
    }

    #[cold]
    fn report_race(&mut self, warp: &Warp<'_>, regions: &Regions, piece: &Piece, own: u64, rival: u64) {
        let (spot, other, region) = (self.layout.spot(own), self.layout.spot(rival), &regions[piece.region]);
        let address = region.start + piece.offset(spot.thread as usize % 32);
        let subject = Subject::Pair(self.owner_number(warp, region, address), other.source);
        if self.findings.repeat(FaultKind::DataRace, spot, subject, 1) {
            return;
        }
        let (owner, noun) = (self.owner(warp, region, address), sort_of(rival).noun());
        let (offset, bytes) = (address.wrapping_sub(owner.start), piece.bytes);
        let plural = if bytes == 1 { "" } else { "s" };
        let access = format!("{} of {bytes} byte{plural} at offset {offset} of {}", sort_of(own).noun(), owner.name);
        let is_one_line = self.script.lines[spot.source as usize] == self.script.lines[other.source as usize];
        let help = match (spot.block == other.block, spot.thread / 32 == other.thread / 32) {
            (false, _) => "no barrier orders blocks: use an atomic, a fence and an atomic flag, or a second launch",
            _ if is_one_line && sort_of(own).home() == WRITES && sort_of(rival).home() == WRITES => {
                "let only one thread write there, or use an atomic"
            }
            (_, true) => {
                "the lanes of a warp need not run in step: put a barrier (`__syncwarp` will do) between the two, or use an atomic"
            }
            (_, false) => "put a barrier between the two, or use an atomic",
        };
        self.findings.add(FaultKind::DataRace, spot, subject, 1, || Text {
            message: format!("data race: {access}, with nothing to order it after another thread's {noun}"),
            related: Some((other, format!("the other {noun} is here"))),
            help: Some(help),
        });
    }
}

/// What an atomic or a volatile access publishes and acquires.
fn synchronise(order: &mut Order, published: &mut Published, block: u64, warp: usize, request: &Request<'_>) {
    if request.kind != AccessKind::Read {
        order.release(block, warp, published);
    }
    let is_looked_at = request.step.is_none_or(|step| step.writes.iter().any(|&reg| reg != Reg::LINKED_SINK));
    if request.kind != AccessKind::Write && is_looked_at {
        order.acquire(warp, published);
        // Under a lock, every atomic reads, whether or not the program wants the value.
        order.warps[warp].has_polled |= request.mark != Mark::Locked || order.warps[warp].acquired > 0;
    }
}
