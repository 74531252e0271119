//! Taint tracking of uninitialised values through a warp's registers.
//!
//! Compilers copy, select and even compute with such values on paths where the result is dropped. So one is a fault
//! only once it matters: as an address, a condition, an operand of an atomic, or a result in global memory. It is then
//! reported where it was read. A warp that holds no such value, as is usual, costs nothing here.

use gpuc_base::notes::Division;
use rustc_hash::FxHashMap;

use super::Checker;
use super::bounds::Owner;
use super::findings::{Spot, Subject, Text};
use crate::engine::{Kind, Warp, lanes_of};
use crate::numeric::bits::lookup;
use crate::program::{Custom, Exit, Mark, Reg, Step, Tail};
use crate::{AccessKind, FaultKind};

pub const MEMORY_HELP: &str = "write it before reading it";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    Register(Reg),
    /// An unset variable, identified by the index of its note.
    Variable(u32),
    Memory {
        owner: u64,
        kind: AccessKind,
        bytes: u32,
    },
    /// A shuffle read the value from a lane that took no part.
    Lane,
    /// A bad division. An optimiser may divide before it knows that the quotient is needed, so in PTX the quotient is
    /// only unset.
    Quotient(Division),
}

pub fn division_text(fault: Division) -> Text {
    let message = match fault {
        Division::ByZero => "integer division by zero",
        Division::Overflow => "integer division of the least value by -1, whose quotient does not fit",
    };
    Text { message: message.to_owned(), related: None, help: Some("a GPU does not trap here, but gives some value") }
}

/// What is known of one lane's unset value.
#[derive(Clone, Copy, Default)]
pub struct Value {
    origin: u32,
    /// The offset in memory, or the lane, that the value came from.
    detail: u32,
    /// Some bits have been cleared, as they are before a bit field is put there.
    is_masked: bool,
}

/// The causes of unset values, each with the location that read it. An unset register has no location while it is only
/// copied.
#[derive(Default)]
pub struct Origins {
    list: Vec<(Cause, Option<u32>)>,
    known: FxHashMap<(Cause, Option<u32>), u32>,
    owners: FxHashMap<u32, Owner>,
}

impl Origins {
    pub fn value(&mut self, cause: Cause, source: Option<u32>) -> Value {
        let origin = *self.known.entry((cause, source)).or_insert_with(|| {
            self.list.push((cause, source));
            self.list.len() as u32 - 1
        });
        Value { origin, ..Value::default() }
    }

    pub fn in_memory(&mut self, cause: Cause, source: u32, offset: u32, owner: Owner) -> Value {
        let value = self.value(cause, Some(source));
        self.owners.entry(value.origin).or_insert(owner);
        Value { detail: offset, ..value }
    }

    /// Records `source` as the location that read the value, unless it has one.
    pub fn read_at(&mut self, value: Value, source: u32) -> Value {
        match self.list[value.origin as usize] {
            (cause, None) => Value { origin: self.value(cause, Some(source)).origin, ..value },
            _ => value,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Taint {
    lanes: u32,
    values: [Value; 32],
}

impl Taint {
    /// Takes the values of `other`, in those of `lanes` that are unset there and still set here.
    fn join(&mut self, other: &Taint, lanes: u32) {
        let new = other.lanes & lanes & !self.lanes;
        for lane in lanes_of(new) {
            self.values[lane] = other.values[lane];
        }
        self.lanes |= new;
    }
}

/// The registers that are unset in some lane.
#[derive(Default)]
pub struct Taints(FxHashMap<Reg, Box<Taint>>);

impl Taints {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn lanes(&self, reg: Reg) -> u32 {
        self.0.get(&reg).map_or(0, |taint| taint.lanes)
    }

    pub fn value(&self, reg: Reg, lane: usize) -> Value {
        self.0[&reg].values[lane]
    }

    pub fn add(&mut self, reg: Reg, lanes: u32, value: Value) {
        self.assign(reg, lanes, &Taint { lanes, values: [value; 32] });
    }

    fn clear(&mut self, reg: Reg, lanes: u32) {
        if let Some(taint) = self.0.get_mut(&reg) {
            taint.lanes &= !lanes;
            if taint.lanes == 0 {
                self.0.remove(&reg);
            }
        }
    }

    fn assign(&mut self, reg: Reg, lanes: u32, from: &Taint) {
        if from.lanes & lanes == 0 || reg == Reg::LINKED_SINK {
            return self.clear(reg, lanes);
        }
        let taint = self.0.entry(reg).or_default();
        taint.lanes &= !lanes;
        taint.join(from, lanes);
    }

    /// The union of the taints of `parts`, each register in its own lanes.
    fn union(&self, parts: impl Iterator<Item = (Reg, u32)>) -> Taint {
        let mut all = Taint::default();
        for (one, lanes) in parts.filter_map(|(reg, lanes)| Some((self.0.get(&reg)?, lanes))) {
            all.join(one, lanes);
        }
        all
    }

    /// The lanes in which an operand of a step decides its result.
    fn deciding_lanes(&self, warp: &Warp<'_>, step: &Step, position: usize) -> u32 {
        let predicate = |position: usize| warp.row(step.reads[position])[0];
        match (step.kind, step.mark) {
            (Kind::Select, _) => [!0, predicate(0), !predicate(0)][position],
            (Kind::Logic, _) => {
                let result = |flipped: usize| {
                    let [a, b, c] = [0, 1, 2]
                        .map(|at| predicate(at) ^ if flipped >> at & 1 != 0 { self.lanes(step.reads[at]) } else { 0 });
                    lookup(step.immediate, a, b, c)
                };
                (0..8).fold(0, |lanes, flipped| lanes | result(flipped) ^ result(flipped ^ 1 << position))
            }
            (Kind::Or, Mark::Plain) => self.0.get(&step.reads[position]).map_or(0, |taint| {
                lanes_of(taint.lanes).filter(|&lane| !taint.values[lane].is_masked).map(|lane| 1 << lane).sum()
            }),
            (Kind::Or | Kind::ShiftAdd, _) if step.mark != Mark::Plain => 0,
            (Kind::Custom, Mark::Merging | Mark::Passing) | (Kind::Lookup | Kind::Choose | Kind::Permute, _) => 0,
            _ => !0,
        }
    }
}

/// Whether a step only changes the form of a value, as the compiler does with a variable that is not yet read.
fn only_copies(step: &Step) -> bool {
    match step.kind {
        Kind::Move | Kind::Select | Kind::Logic => true,
        Kind::Equal => step.reads[1] == Reg::ZERO,
        _ => step.mark != Mark::Plain,
    }
}

impl Checker<'_> {
    #[inline]
    pub fn holds_unset(&self, warp: &Warp<'_>) -> bool {
        !self.origins.list.is_empty() && !self.blocks[warp.block_slot].warps[warp.index].taints.is_empty()
    }

    pub(super) fn unset_register(&mut self, warp: &Warp<'_>, reg: Reg, lanes: u32) {
        let value = self.origins.value(Cause::Register(reg), None);
        self.state(warp).taints.add(reg, lanes, value);
    }

    /// Handles a [`Mark::Quotient`] step, by marking a bad division's result as unset.
    pub(super) fn unset_quotient(&mut self, warp: &Warp<'_>, step: &Step, lanes: u32) {
        let [low, high, code] = step.reads[..] else { return };
        for lane in lanes_of(lanes & !self.state(warp).taints.lanes(code)) {
            if let Some(fault) = Division::from_code(warp.row(code)[lane]) {
                let value = self.origins.value(Cause::Quotient(fault), Some(step.source));
                for half in [low, high] {
                    self.state(warp).taints.add(half, 1 << lane, value);
                }
            }
        }
    }

    /// Propagates the unset values through a step that is about to run.
    pub fn carry(&mut self, warp: &Warp<'_>, step: &Step) {
        self.use_register(warp, step.guard.reg, warp.mask, step.source);
        let lanes = warp.mask & warp.holds(step.guard);
        let is_atomic = step.kind == Kind::Custom && matches!(step.mark, Mark::Strong | Mark::Exchange | Mark::Swap);
        let used = match step.access() {
            Some((AccessKind::Read | AccessKind::Write, _)) => &step.reads[..2],
            _ if is_atomic || matches!(step.kind, Kind::AtomicAdd | Kind::Lock | Kind::Unlock) => &step.reads[..],
            _ => &[],
        };
        for &reg in used.iter() {
            self.use_register(warp, reg, lanes, step.source);
        }
        let taints = &mut self.blocks[warp.block_slot].warps[warp.index].taints;
        let origins = &mut self.origins;
        if step.kind == Kind::Restore {
            let saved = &self.context.program.saved[step.immediate as usize];
            for &reg in saved.values.iter().chain(&saved.predicates) {
                taints.clear(reg, lanes);
            }
        }
        if !used.is_empty() || step.reads.iter().all(|&reg| taints.lanes(reg) & lanes == 0) {
            for &reg in &step.writes {
                taints.clear(reg, lanes);
            }
            return;
        }
        let deciding = |(position, &reg): (usize, &Reg)| (reg, lanes & taints.deciding_lanes(warp, step, position));
        let mut result = taints.union(step.reads.iter().enumerate().map(deciding));
        for lane in lanes_of(result.lanes) {
            let value = &mut result.values[lane];
            value.is_masked = matches!(step.kind, Kind::And | Kind::AndNot)
                || (value.is_masked && matches!(step.kind, Kind::Move | Kind::ShiftLeft));
            if !only_copies(step) {
                *value = origins.read_at(*value, step.source);
            }
        }
        for &reg in step.writes.iter() {
            taints.assign(reg, lanes, &result);
        }
    }

    /// Propagates the unset values through a collective operation that has just run in `lanes`.
    pub(super) fn carry_across(&mut self, warp: &Warp<'_>, custom: &Custom, lanes: u32, source: u32) {
        let taints = &mut self.blocks[warp.block_slot].warps[warp.index].taints;
        let origins = &mut self.origins;
        // The value that a shuffle moves is handled by `carry_shuffled`.
        let own = custom.reads.iter().skip(if custom.mark == Mark::Shuffle { 2 } else { 0 });
        let mut result = taints.union(own.map(|&reg| (reg, lanes)));
        for lane in lanes_of(result.lanes) {
            result.values[lane] = origins.read_at(result.values[lane], source);
        }
        for &reg in custom.writes.iter() {
            taints.assign(reg, lanes, &result);
        }
    }

    /// Propagates an unset value through a shuffle, which read it from another lane's register, or from a lane that
    /// took no part.
    pub(super) fn carry_shuffled(
        &mut self,
        warp: &Warp<'_>,
        to: (Reg, usize),
        from: (Option<Reg>, usize),
        source: u32,
    ) {
        let taints = &mut self.blocks[warp.block_slot].warps[warp.index].taints;
        let origins = &mut self.origins;
        let value = match from.0 {
            None => Value { detail: from.1 as u32, ..origins.value(Cause::Lane, Some(source)) },
            Some(reg) if taints.lanes(reg) >> from.1 & 1 != 0 => origins.read_at(taints.value(reg, from.1), source),
            Some(_) => return,
        };
        taints.add(to.0, 1 << to.1, value);
    }

    pub(super) fn use_at_exit(&mut self, warp: &Warp<'_>, tail: &Tail, taken: u32) {
        self.use_register(warp, tail.guard.reg, warp.mask, tail.source);
        let used = match tail.exit {
            Exit::Indirect { target: reg, .. } | Exit::Collective { members: reg, .. } => &[reg][..],
            Exit::Barrier { id, threads, vote, .. } => &[id, threads, vote.reg],
            _ => &[],
        };
        for &reg in used.iter() {
            self.use_register(warp, reg, taken, tail.source);
        }
    }

    /// Reports a register that is unset at a use that matters. After the report it counts as set.
    pub(super) fn use_register(&mut self, warp: &Warp<'_>, reg: Reg, lanes: u32, source: u32) {
        let unset = self.state(warp).taints.lanes(reg) & lanes;
        for lane in lanes_of(unset) {
            let value = self.state(warp).taints.value(reg, lane);
            self.report_unset(warp, lane, source, value);
        }
        self.state(warp).taints.clear(reg, unset);
    }

    pub(super) fn report_unset(&mut self, warp: &Warp<'_>, lane: usize, used_at: u32, value: Value) {
        let (cause, read_at) = self.origins.list[value.origin as usize];
        let facts = &self.script.facts;
        let read_at = read_at.unwrap_or(used_at);
        let owners = &self.origins.owners;
        let name = match cause {
            Cause::Register(reg) => facts.registers.get(&reg).map_or("", String::as_str),
            Cause::Variable(index) => facts.notes.name(index),
            _ => "",
        };
        let (kind, subject) = match cause {
            Cause::Lane => (FaultKind::WarpMask, 0),
            Cause::Quotient(fault) => (FaultKind::Division, fault as u64),
            Cause::Memory { owner, .. } => (FaultKind::UnsetRead, owner),
            _ => (FaultKind::UnsetRead, super::bounds::number_of(name)),
        };
        let is_elsewhere = self.script.lines[read_at as usize] != self.script.lines[used_at as usize];
        self.findings.add(kind, Spot::of(warp, lane, read_at), Subject::Thing(subject), 1, || {
            let related =
                is_elsewhere.then(|| (Spot::of(warp, lane, used_at), "the value comes to matter here".to_owned()));
            let (message, help) = match cause {
                Cause::Quotient(fault) => return Text { related, ..division_text(fault) },
                Cause::Lane => {
                    let message = format!("the shuffle reads from lane {}, which takes no part in it", value.detail);
                    (message, "read only from lanes that the mask names and that execute the shuffle")
                }
                Cause::Memory { kind, bytes, .. } => {
                    let access = kind.of_bytes(bytes);
                    let owner = &owners[&value.origin].name;
                    (format!("{access} that nothing has written, at offset {} of {owner}", value.detail), MEMORY_HELP)
                }
                _ if name.is_empty() => ("read of a value that nothing has written".to_owned(), "set it on every path"),
                _ => (format!("read of `{name}`, which nothing has written"), "set it on every path"),
            };
            Text { message, related, help: Some(help) }
        });
    }
}
