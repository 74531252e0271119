//! Works out each instruction's control fields, in one walk over the laid-out code.
//!
//! Fixed latencies are followed exactly along the text, and a jump stalls until all of them are over. Scoreboards are
//! carried along forward jumps. A backward jump waits for those that its target was not prepared for. Calls and
//! returns leave nothing pending.

use gpuc_base::Arch;
use gpuc_isa_hazards::{Margin, Queue, Reader, SCOREBOARD_SETUP, STALL_WITHOUT_YIELD, Unit, read_after_write};
use gpuc_isa_modern::{Control, File, Opcode, PT};

use super::scoreboards::{FOR_READS, Scoreboards};
use crate::modern::abi;
use crate::modern::draft::fixed;
use crate::modern::family::*;
use crate::modern::function::{Code, Setting};
use crate::modern::shape::PIPES;
use crate::modern::timing::{Dependence, Party, Timing};

const LONGEST_STALL: u32 = 15;
/// ptxas lets another warp go first during a stall of this length.
const STALL_WITH_YIELD: u8 = 4;
/// No fixed latency is as long.
const LONG_AGO: u32 = 64;

/// The cycle in which an instruction of this party was issued.
type Event = (u32, Party);

struct Timer<'a> {
    arch: Arch,
    timing: Timing,
    setting: Setting<'a>,
    code: &'a mut Code,
    controls: Vec<Control>,
    /// The cycle of the last instruction, counting stalls only, and the first in which the next may be issued.
    last: u32,
    next: u32,
    /// The nominal cycles that have been spent on waits.
    waited: u32,
    writes: Box<[Event; PhysReg::COUNT]>,
    reads: Box<[Event; PhysReg::COUNT]>,
    pipes: [u32; PIPES],
    /// When all fixed latencies are over: for any instruction but a matrix product, and for that too.
    settled: [u32; 2],
    /// A matrix product may follow a jump only from this cycle on.
    first_product: u32,
    last_product: u32,
    scoreboards: Scoreboards,
    /// The scoreboard of the last access that acquires.
    awaited: u8,
    /// For each label, whether a jump leads there, and what is pending there if anything is.
    is_target: Vec<bool>,
    at_labels: Vec<Option<Box<Scoreboards>>>,
    /// The labels that stand before the next instruction.
    open_labels: Vec<Label>,
}

pub fn add_controls(lines: Vec<Line>, labels: Label, setting: Setting, code: &mut Code) {
    let mut is_target = vec![false; labels as usize];
    for line in lines.iter().filter(|line| line.op.is(Opcode::BRA)) {
        if let Tag::To(label) = line.op.tag {
            is_target[label as usize] = true;
        }
    }
    code.labels = vec![u32::MAX; labels as usize];
    code.lines.reserve(lines.len());
    let never = || Box::new([(0, Party::GUARD); PhysReg::COUNT]);
    let mut timer = Timer {
        arch: setting.arch,
        timing: Timing::of(setting.arch),
        setting,
        code,
        controls: Vec::with_capacity(lines.len()),
        last: LONG_AGO,
        next: LONG_AGO,
        waited: 0,
        writes: never(),
        reads: never(),
        pipes: [0; PIPES],
        settled: [0; 2],
        first_product: 0,
        last_product: 0,
        scoreboards: Scoreboards::default(),
        awaited: 0,
        is_target,
        at_labels: vec![None; labels as usize],
        open_labels: Vec::new(),
    };
    timer.land();
    for line in lines {
        match line.op.tag {
            Tag::Label(label) => timer.reach(label),
            _ => timer.issue(line),
        }
    }
    timer.stall_until(timer.next);
    for (line, control) in timer.code.lines.iter_mut().zip(timer.controls) {
        line.op.word |= control.bits().expect("each field is within its range");
    }
}

fn is_product(unit: Unit) -> bool {
    matches!(unit, Unit::Tensor(_) | Unit::Variable(Queue::Matrix))
}

impl Timer<'_> {
    /// Control comes here from elsewhere, where any register may have been written just before the jump.
    fn land(&mut self) {
        let needed = read_after_write(self.arch, Margin::Safe, File::Register, Unit::Alu, Reader::Accumulator);
        self.first_product = self.next + u32::from(needed) - 5;
    }

    fn reach(&mut self, label: Label) {
        self.open_labels.push(label);
        if !self.is_target[label as usize] {
            return;
        }
        // A wait may yet be added to the next instruction.
        self.next = self.next.max(self.last + self.setup_before(u8::MAX));
        self.land();
        let known = &mut self.at_labels[label as usize];
        if let Some(other) = known {
            self.scoreboards.join(other);
        }
        *known = (self.scoreboards.busy != 0).then(|| Box::new(self.scoreboards.clone()));
    }

    /// The stall that the last instruction needs before a wait for these scoreboards.
    fn setup_before(&self, waits: u8) -> u32 {
        let set = self.controls.last().into_iter().flat_map(|it| [it.write_scoreboard, it.read_scoreboard]).flatten();
        set.filter(|number| waits >> number & 1 != 0).map(|_| SCOREBOARD_SETUP.into()).next().unwrap_or(0)
    }

    /// The first cycle in which the registers let an instruction be issued, and the scoreboards that guard them.
    fn dependences(&self, op: &Op) -> (u32, u8) {
        let (mut cycle, mut waits) = (self.next, 0);
        let mut after = |dependence, (at, first): Event, second| {
            if at + LONG_AGO > self.next {
                cycle = cycle.max(at + self.timing.cycles(dependence, first, second));
            }
        };
        if let (predicate @ ..PT, _) = op.guard() {
            let phys = P0.plus(predicate);
            after(Dependence::ReadAfterWrite, self.writes[phys.index()], Party::GUARD);
            waits |= self.scoreboards.guarding(phys, false);
        }
        op.for_each_register(|phys, port, part| {
            if self.scoreboards.may_guard(phys) {
                waits |= self.scoreboards.guarding(phys, port.is_written);
            }
            if port.is_written {
                after(Dependence::WriteAfterWrite, self.writes[phys.index()], port.writer(part));
                after(Dependence::WriteAfterRead, self.reads[phys.index()], port.writer(part));
            } else {
                after(Dependence::ReadAfterWrite, self.writes[phys.index()], port.reader(part));
            }
        });
        (cycle, waits)
    }

    fn issue(&mut self, line: Line) {
        let op = line.op;
        let shape = op.shape;
        let (mut cycle, mut waits) = self.dependences(&op);
        cycle =
            cycle.max(self.pipes[shape.pipe as usize]).max(if is_product(shape.unit) { self.first_product } else { 0 });
        let mut control = Control::default();
        let mut settled = 0;
        match (shape.opcode, op.tag) {
            (Opcode::BRA, Tag::To(label)) => {
                waits |= self.prepare_jump(label, waits);
                settled = self.settled[0];
            }
            (Opcode::CALL | Opcode::RET, tag) => {
                let is_inside =
                    matches!(tag, Tag::Call(callee) if (self.setting.callee)(callee).entry == abi::Entry::Inside);
                waits |= self.scoreboards.busy;
                settled = self.settled[usize::from(!is_inside)];
            }
            (Opcode::CCTL, _) => waits |= std::mem::take(&mut self.awaited),
            (_, Tag::Commit) => control.write_scoreboard = Some(abi::COPY_SCOREBOARD),
            _ => {}
        }
        cycle = cycle.max(settled.saturating_sub(STALL_WITHOUT_YIELD.into())).max(self.last + self.setup_before(waits));
        self.waited = self.scoreboards.wait_for(waits, cycle + self.waited) - cycle;
        control.wait_mask = waits;
        if let Some(queue) = shape.queue {
            self.set_scoreboards(&op, queue, cycle + self.waited, &mut control);
            cycle = cycle.max(self.last + self.setup_before(control.wait_mask));
        }
        self.stall_until(cycle);
        if control.wait_mask == 0 && self.open_labels.iter().all(|&label| !self.is_target[label as usize]) {
            self.reuse_for(&op);
        }
        for label in self.open_labels.drain(..) {
            self.code.labels[label as usize] = self.controls.len() as u32;
        }
        self.code.lines.push(line);
        self.controls.push(control);
        self.record(&op, cycle);
        let least = if op.tag == Tag::Commit { SCOREBOARD_SETUP } else { shape.least_stall };
        self.next = (cycle + u32::from(least)).max(settled);
        if op.guard() == ALWAYS && shape.ends_path {
            self.scoreboards = Scoreboards::default();
        }
    }

    /// Returns what else the jump must wait for.
    fn prepare_jump(&mut self, label: Label, waits: u8) -> u8 {
        let known = &mut self.at_labels[label as usize];
        let Some(head) = self.controls.get_mut(self.code.labels[label as usize] as usize) else {
            if self.scoreboards.busy & !waits != 0 && !self.open_labels.contains(&label) {
                let mut pending = self.scoreboards.clone();
                pending.wait_for(waits, 0);
                known.get_or_insert_default().join(&pending);
            }
            return 0;
        };
        // The target's own wait for sources runs beside the jump's stall.
        let unknown = self.scoreboards.beyond(known.as_deref());
        head.wait_mask |= unknown & FOR_READS & !waits;
        unknown & !FOR_READS
    }

    fn set_scoreboards(&mut self, op: &Op, queue: Queue, now: u32, control: &mut Control) {
        let (mut results, mut sources) = (RegSet::EMPTY, RegSet::EMPTY);
        op.for_each_register(|phys, port, _| match port.is_written {
            true => results.insert(phys),
            false if port.file == File::Register => sources.insert(phys),
            false => {}
        });
        sources = sources - results;
        if !results.is_empty() || op.tag == Tag::Awaited {
            let (number, waits) =
                self.scoreboards.for_results(results, queue, now, op.shape.latency, self.setting.has_copies);
            control.write_scoreboard = Some(number);
            self.awaited |= u8::from(op.tag == Tag::Awaited) << number;
            control.wait_mask |= waits;
        }
        if !sources.is_empty() {
            let (number, waits) = self.scoreboards.for_sources(sources, now);
            control.read_scoreboard = Some(number);
            control.wait_mask |= waits;
        }
    }

    fn record(&mut self, op: &Op, cycle: u32) {
        let shape = op.shape;
        self.last = cycle;
        self.pipes[shape.pipe as usize] = cycle + u32::from(shape.interval);
        self.settled = [0, 1].map(|kind| self.settled[kind].max(cycle + u32::from(shape.settles[kind])));
        if !matches!(shape.unit, Unit::Variable(_) | Unit::Control) {
            // A matrix product goes on reading after a later instruction has finished.
            let follows_product = !is_product(shape.unit) && self.last_product + LONGEST_STALL >= cycle;
            op.for_each_register(|phys, port, part| {
                let (at, earlier) = self.reads[phys.index()];
                if port.is_written {
                    self.writes[phys.index()] = (cycle, port.writer(part));
                } else if !follows_product || at + LONGEST_STALL < cycle || !is_product(earlier.unit()) {
                    self.reads[phys.index()] = (cycle, port.unit);
                }
            });
            if is_product(shape.unit) {
                self.last_product = cycle;
            }
        }
    }

    /// Sets the last instruction's stall. What that has no room for goes into `NOP` instructions.
    fn stall_until(&mut self, cycle: u32) {
        let (Some(&line), Some(control)) = (self.code.lines.last(), self.controls.last_mut()) else { return };
        let mut left = cycle - self.last;
        if line.op.tag == Tag::Drain {
            control.yields = true;
            return;
        }
        control.stall = left.min(LONGEST_STALL) as u8;
        control.yields =
            control.stall >= if line.op.shape.least_stall > 1 { STALL_WITHOUT_YIELD + 1 } else { STALL_WITH_YIELD };
        while left > LONGEST_STALL {
            left -= LONGEST_STALL;
            self.code.lines.push(Line { op: fixed(self.arch, &["NOP"], &[]), ..line });
            self.controls.push(Control { stall: left.min(LONGEST_STALL) as u8, yields: true, ..Control::default() });
        }
    }

    /// Lets the last instruction keep each register in the operand cache that this one reads through the same slot.
    fn reuse_for(&mut self, op: &Op) {
        let (Some(Line { op: last, .. }), Some(control)) = (self.code.lines.last_mut(), self.controls.last()) else {
            return;
        };
        if control.yields || !self.setting.optimises || last.guard() != ALWAYS || op.guard() != ALWAYS {
            return;
        }
        for (port, bit) in last.shape.ports.iter().filter_map(|port| Some((port, port.reuse_bit?))) {
            let Some(phys) = last.register_in(port) else { continue };
            let is_read =
                op.shape.ports.iter().any(|other| other.reuse_bit == Some(bit) && op.register_in(other) == Some(phys));
            if is_read && self.writes[phys.index()].0 != self.last {
                last.word |= 1 << bit;
            }
        }
    }
}
