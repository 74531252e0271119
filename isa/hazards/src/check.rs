//! The hazard checker: a forward data-flow analysis of the reads and writes that may still be under way.
//!
//! Most queues finish their instructions in order, so a wait for a later one also covers the earlier ones. A routine is
//! checked with what any of its callers leaves pending. After a call, what the routine itself left is pending, and what
//! the caller left unless every path through the routine waits for it.

use std::collections::BTreeSet;

use gpuc_isa_modern::Opcode;
use smallvec::SmallVec;

use crate::cycles::{drained_scoreboards, drains_pipes};
use crate::flow::{Flow, Step, Way};
use crate::issue::Issued;
use crate::latency::{self, Margin};
use crate::pending::{MOST_COUNTED, Pending, State, bit};
use crate::register::{Register, Touch, touches};
use crate::reuse;
use crate::units::{Reader, Unit};

/// How the second instruction depends on the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Too few cycles lie between the two, on some path.
    Stall { register: Register, order: Order, needed: u8, found: u8 },
    /// The second does not wait for the first. A wait for `scoreboard` would do, and with none the first must set one.
    Wait { register: Register, order: Order, scoreboard: Option<u8> },
    /// The second passes control to other code, which cannot know that the first is not over.
    Unfinished { register: Register, order: Order, scoreboard: Option<u8> },
    /// The second waits for a scoreboard one cycle after the first has set it.
    EarlyWait { scoreboard: u8 },
    /// The first needs a longer stall whatever follows it.
    OwnStall { needed: u8 },
    /// The first has a stall that exists only with the yield flag, and lacks that flag.
    LongStall,
    /// The first has a reuse flag and the yield flag, which share an encoding.
    ReuseWithYield,
    /// The first keeps the register in the operand cache, `writer` changes it, and the second reads the old value.
    StaleReuse { register: Register, writer: usize },
}

/// A fault between two instructions, which are given by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub first: usize,
    pub second: usize,
    pub fault: Fault,
}

/// Two instructions that touch one register, of which the first has a fixed latency.
#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub first: usize,
    pub second: usize,
    pub register: Register,
    pub order: Order,
    pub from: Unit,
    pub to: Reader,
    /// The least number of cycles between them.
    pub distance: u8,
}

impl Dependence {
    pub fn latency(&self, flow: &Flow, margin: Margin) -> u8 {
        let file = self.register.file;
        match (self.order, self.to) {
            (Order::WriteAfterWrite, Reader::By(unit)) => {
                latency::write_after_write(flow.arch, margin, file, self.from, unit)
            }
            (Order::WriteAfterRead, Reader::By(unit)) => {
                latency::write_after_read(flow.arch, margin, file, self.from, unit)
            }
            _ => latency::read_after_write(flow.arch, margin, file, self.from, self.to),
        }
    }
}

pub(crate) enum Finding {
    Dependence(Dependence),
    Hazard(Hazard),
}

/// The hazards of a function, in the order of their second instructions. Each pair of instructions has one of each kind.
pub fn check(flow: &Flow, margin: Margin) -> Vec<Hazard> {
    let mut hazards = reuse::check(flow);
    Analysis::new(flow, margin).run(&mut |finding| match finding {
        Finding::Hazard(hazard) => hazards.push(hazard),
        Finding::Dependence(dependence @ Dependence { first, second, register, order, distance: found, .. }) => {
            let needed = dependence.latency(flow, margin);
            hazards.extend((found < needed).then_some(Hazard {
                first,
                second,
                fault: Fault::Stall { register, order, needed, found },
            }));
        }
    });
    let shortfall =
        |hazard: &Hazard| if let Fault::Stall { needed, found, .. } = hazard.fault { needed - found } else { 0 };
    hazards.sort_by_key(|hazard| (hazard.second, hazard.first, std::cmp::Reverse(shortfall(hazard))));
    hazards.dedup_by_key(|hazard| (hazard.second, hazard.first, std::mem::discriminant(&hazard.fault)));
    hazards
}

/// Shows every dependence on an instruction of fixed latency that is near enough to matter.
pub fn dependences(flow: &Flow, visit: &mut dyn FnMut(Dependence)) {
    Analysis::new(flow, Margin::Least).run(&mut |finding| {
        if let Finding::Dependence(dependence) = finding {
            visit(dependence);
        }
    });
}

struct Analysis<'a> {
    flow: &'a Flow,
    margin: Margin,
    starts: Vec<bool>,
    /// What is pending at the start of each block that has been reached.
    states: Vec<Option<State>>,
    /// For each routine: what it leaves pending of its own, and the positions of its calls.
    leftovers: Vec<State>,
    callers: Vec<Vec<usize>>,
    /// For each routine, the scoreboards that it waits for on every path.
    drains: Vec<u8>,
    work: BTreeSet<usize>,
}

impl<'a> Analysis<'a> {
    fn new(flow: &'a Flow, margin: Margin) -> Analysis<'a> {
        let routines = flow.entries.len();
        let mut analysis = Analysis {
            flow,
            margin,
            starts: flow.block_starts(),
            states: vec![None; flow.steps.len()],
            leftovers: vec![State::default(); routines],
            callers: vec![Vec::new(); routines],
            drains: Vec::new(),
            work: BTreeSet::new(),
        };
        analysis.drains = analysis.find_drains();
        let mut block = 0;
        for (index, step) in flow.steps.iter().enumerate() {
            block = if analysis.starts[index] { index } else { block };
            if let Some(routine) = analysis.callee(step) {
                analysis.callers[routine].push(block);
            }
        }
        analysis
    }

    fn routine_of(&self, index: usize) -> usize {
        self.flow.entries.partition_point(|&entry| entry <= index) - 1
    }

    fn callee(&self, step: &Step) -> Option<usize> {
        step.successors.iter().find(|edge| edge.1 == Way::Call).map(|edge| self.routine_of(edge.0))
    }

    /// A call is taken to wait for everything here. The routine that it reaches is checked with what is pending.
    fn find_drains(&self) -> Vec<u8> {
        let mut drains = vec![0x3f; self.flow.entries.len()];
        // The scoreboards that some path from the routine's entry has not waited for.
        let mut unwaited = vec![0; self.flow.steps.len()];
        let mut work: Vec<(usize, u8)> = self.flow.entries.iter().map(|&entry| (entry, 0x3f)).collect();
        while let Some((index, mask)) = work.pop() {
            let step = &self.flow.steps[index];
            let added = mask & !waits(step) & !unwaited[index];
            unwaited[index] |= added;
            if step.is(Opcode::RET) {
                drains[self.routine_of(index)] &= !added;
            }
            let edges = step.successors.iter().filter(|edge| added != 0 && !matches!(edge.1, Way::Call | Way::Return));
            work.extend(edges.map(|edge| (edge.0, added)));
        }
        drains
    }

    fn run(mut self, report: &mut dyn FnMut(Finding)) {
        for &entry in &self.flow.entries {
            self.reach(entry, &State::default());
        }
        // A block that no known edge leads to is checked too, with nothing pending.
        for index in 0..self.states.len() {
            if self.starts[index] && self.states[index].is_none() {
                self.reach(index, &State::default());
            }
            while let Some(start) = self.work.pop_first() {
                let (last, state) = self.run_block(start, &mut |_| {});
                self.leave(last, state);
            }
        }
        for start in (0..self.states.len()).filter(|&start| self.states[start].is_some()) {
            self.run_block(start, report);
        }
    }

    fn reach(&mut self, start: usize, state: &State) {
        let is_new = self.states[start].is_none();
        if self.states[start].get_or_insert_default().join(state) || is_new {
            self.work.insert(start);
        }
    }

    /// Returns the position of the block's last instruction, and the state after it.
    fn run_block(&self, start: usize, report: &mut dyn FnMut(Finding)) -> (usize, State) {
        let mut state = self.states[start].clone().unwrap_or_default();
        let mut index = start;
        loop {
            self.issue(index, &mut state, report);
            if self.starts.get(index + 1).is_none_or(|&is_start| is_start) {
                return (index, state);
            }
            index += 1;
        }
    }

    /// Passes the state on to the successors of a block's last instruction.
    fn leave(&mut self, last: usize, state: State) {
        let step = &self.flow.steps[last];
        if step.is(Opcode::RET) {
            let routine = self.routine_of(last);
            let mut own = state.clone();
            own.list.retain(|pending| self.routine_of(pending.step as usize) == routine);
            if self.leftovers[routine].join(&own) {
                self.work.extend(self.callers[routine].iter().filter(|&&block| self.states[block].is_some()));
            }
        }
        for &(to, way) in &step.successors {
            let mut state = state.clone();
            if way == Way::Return {
                let callee = self.callee(step);
                let drained = callee.map_or(0x3f, |routine| self.drains[routine]);
                let outlasts = |it: &Pending| it.queue().is_some() || self.margin == Margin::Safe;
                state.list.retain(|it| callee.is_some() && outlasts(it) && it.event.scoreboards & drained == 0);
                state.list.extend(callee.into_iter().flat_map(|routine| &self.leftovers[routine].list));
            }
            self.reach(to, &state);
        }
    }

    /// Whether an instruction may pass control to code that is not checked with what is pending here.
    fn leaves_known_code(&self, index: usize) -> bool {
        let step = &self.flow.steps[index];
        let has = |way| step.successors.iter().any(|edge| edge.1 == way);
        match step.instruction.as_ref().map(|instruction| instruction.opcode) {
            Some(Opcode::CALL) => !has(Way::Call),
            Some(Opcode::RET) => self.margin == Margin::Safe || self.callers[self.routine_of(index)].is_empty(),
            Some(Opcode::BRX | Opcode::BRXU | Opcode::JMX) => !has(Way::Indirect),
            _ => false,
        }
    }

    fn issue(&self, index: usize, state: &mut State, report: &mut dyn FnMut(Finding)) {
        let step = &self.flow.steps[index];
        let control = step.control;
        if let Some((mask, first)) = state.unsettled.filter(|(mask, _)| mask & control.wait_mask != 0) {
            let scoreboard = (mask & control.wait_mask).trailing_zeros() as u8;
            report(Finding::Hazard(Hazard {
                first: first as usize,
                second: index,
                fault: Fault::EarlyWait { scoreboard },
            }));
        }
        if control.stall > latency::STALL_WITHOUT_YIELD && !control.yields {
            report(Finding::Hazard(Hazard { first: index, second: index, fault: Fault::LongStall }));
        }
        let waited = waits(step);
        if waited != 0 {
            state.list.retain(|pending| pending.event.scoreboards & waited == 0);
        }
        match &step.instruction {
            Some(instruction) if !instruction.guard.is_never() => {
                let unit = Unit::of(instruction, self.flow.arch);
                let mut touched: SmallVec<[Touch; 12]> = touches(instruction).collect();
                // Where an instruction both reads and writes a register, the message is about the read.
                touched.sort_by_key(|touch| touch.is_written);
                let queue = unit.queue(instruction, self.flow.arch, self.margin);
                let issued = Issued { index, instruction, unit, queue, touched: &touched };
                issued.meet(state, report);
                if self.leaves_known_code(index) {
                    issued.leave(state, self.margin, report);
                }
                issued.start(state);
                let needed = latency::least_stall(instruction, self.flow.arch, self.margin);
                if control.stall.max(1) < needed && !drains_pipes(control) {
                    report(Finding::Hazard(Hazard { first: index, second: index, fault: Fault::OwnStall { needed } }));
                }
            }
            Some(_) => {}
            // An unknown word may be in any queue, and so may cover anything.
            None => {
                for pending in state.list.iter_mut().filter(|pending| pending.queue().is_some()) {
                    pending.age = (pending.age + 1).min(MOST_COUNTED);
                    pending.event.scoreboards |= bit(control.write_scoreboard) | bit(control.read_scoreboard);
                }
            }
        }
        if drains_pipes(control) {
            // What has a scoreboard may outlast the drain, as a load does.
            state.list.retain(|pending| pending.event.scoreboards != 0);
            state.unsettled = None;
            return;
        }
        let stall = control.stall.max(1);
        state.list.retain_mut(|pending| {
            pending.age += if pending.queue().is_none() { stall } else { 0 };
            pending.queue().is_some()
                || pending.age < if pending.event.is_write { latency::LONGEST_WRITE } else { latency::LONGEST_READ }
        });
        let set = bit(control.write_scoreboard) | bit(control.read_scoreboard);
        state.unsettled = (set != 0 && stall < latency::SCOREBOARD_SETUP).then_some((set, index as u32));
    }
}

/// The scoreboards that are free once the instruction has issued.
fn waits(step: &Step) -> u8 {
    let depbar = step.instruction.as_ref().filter(|instruction| instruction.opcode == Opcode::DEPBAR);
    step.control.wait_mask | depbar.map_or(0, drained_scoreboards)
}
