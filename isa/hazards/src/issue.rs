//! What one instruction does to the accesses that are pending.

use gpuc_isa_modern::{File, Instruction, Opcode};
use smallvec::SmallVec;

use crate::check::{Dependence, Fault, Finding, Hazard, Order};
use crate::cycles::counted_scoreboard;
use crate::latency::Margin;
use crate::pending::{Condition, Event, MOST_COUNTED, Pending, State, bit};
use crate::register::{Register, Touch};
use crate::units::{Queue, Reader, Unit, reads_late};

/// An instruction at the moment that it issues.
pub struct Issued<'a> {
    pub index: usize,
    pub instruction: &'a Instruction,
    pub unit: Unit,
    pub queue: Option<Queue>,
    pub touched: &'a [Touch],
}

impl Issued<'_> {
    /// Whether this instruction reads and writes only after a pending access is over.
    fn follows(&self, pending: &Pending) -> bool {
        self.queue.zip(pending.queue()).is_some_and(|(own, earlier)| own.follows(earlier, pending.event.is_write))
    }

    /// Reports each pending access that this instruction conflicts with. A missing wait is reported only once.
    pub fn meet(&self, state: &mut State, report: &mut dyn FnMut(Finding)) {
        let excluded = Condition::of(self.instruction.guard).map(Condition::opposite);
        let mut reported: SmallVec<[(u32, bool); 2]> = SmallVec::new();
        for touch in self.touched {
            let register = touch.register;
            for pending in state.list.iter().filter(|pending| pending.event.register == register) {
                let order = match (pending.event.is_write, touch.is_written) {
                    _ if excluded.is_some() && pending.event.condition == excluded && touch.operand.is_some() => {
                        continue;
                    }
                    (false, false) => continue,
                    (true, false) => Order::ReadAfterWrite,
                    (true, true) => Order::WriteAfterWrite,
                    (false, true) => Order::WriteAfterRead,
                };
                let (first, second) = (pending.step as usize, self.index);
                if pending.queue().is_none() {
                    let to = match touch.is_written {
                        true => Reader::By(self.unit.writing(self.instruction, *touch)),
                        false => self.unit.reading(self.instruction, *touch),
                    };
                    let (from, distance) = (pending.event.unit, pending.age);
                    report(Finding::Dependence(Dependence { first, second, register, order, from, to, distance }));
                } else if !self.follows(pending)
                    || (order == Order::ReadAfterWrite && pending.queue() != Some(Queue::WarpGroup))
                {
                    let scoreboard = pending.scoreboard();
                    report(Finding::Hazard(Hazard {
                        first,
                        second,
                        fault: Fault::Wait { register, order, scoreboard },
                    }));
                    reported.push((pending.step, pending.event.is_write));
                }
            }
        }
        if !reported.is_empty() {
            state.list.retain(|pending| !reported.contains(&(pending.step, pending.event.is_write)));
        }
    }

    /// Reports everything that is pending, since unknown code comes next.
    pub fn leave(&self, state: &State, margin: Margin, report: &mut dyn FnMut(Finding)) {
        let excluded = Condition::of(self.instruction.guard).map(Condition::opposite);
        for pending in state.list.iter().filter(|it| excluded.is_none() || it.event.condition != excluded) {
            let (first, second, register) = (pending.step as usize, self.index, pending.event.register);
            let order = if pending.event.is_write { Order::ReadAfterWrite } else { Order::WriteAfterRead };
            if pending.queue().is_some() {
                report(Finding::Hazard(Hazard {
                    first,
                    second,
                    fault: Fault::Unfinished { register, order, scoreboard: pending.scoreboard() },
                }));
            } else if pending.event.is_write && margin == Margin::Safe {
                let to = if register.file == File::Uniform {
                    Reader::BankIndex
                } else if register.file == File::Register {
                    Reader::By(Unit::Tensor(0))
                } else {
                    Reader::Guard
                };
                let (from, distance) = (pending.event.unit, pending.age + self.instruction.control.stall);
                report(Finding::Dependence(Dependence { first, second, register, order, from, to, distance }));
            }
        }
    }

    /// Adds this instruction's own accesses, and lets its scoreboards cover those that it follows.
    pub fn start(&self, state: &mut State) {
        let control = self.instruction.control;
        let (on_write, on_read) = (bit(control.write_scoreboard), bit(control.read_scoreboard));
        let condition = Condition::of(self.instruction.guard);
        if let Some((scoreboard, count)) =
            counted_scoreboard(self.instruction).filter(|_| self.instruction.opcode == Opcode::DEPBAR)
        {
            state.list.retain(|it| it.event.scoreboards & bit(Some(scoreboard)) == 0 || u64::from(it.age) < count);
        }
        if self.instruction.opcode == Opcode::WARPGROUP && self.instruction.has("DEPBAR") {
            state.list.retain(|pending| pending.queue() != Some(Queue::WarpGroup));
        }
        // A barrier is passed only when the accesses before it have been sent.
        if self.instruction.opcode == Opcode::BAR && !self.instruction.has("ARV") {
            state.list.retain(|pending| pending.event.is_write || !self.follows(pending));
        }
        let writes =
            |register: Register| self.touched.iter().any(|touch| touch.is_written && touch.register == register);
        state.list.retain_mut(|pending| {
            if pending.queue().is_some() {
                if pending.event.scoreboards & (on_write | on_read) != 0 {
                    pending.age = (pending.age + 1).min(MOST_COUNTED);
                }
                if self.follows(pending) {
                    pending.event.scoreboards |= on_write | if pending.event.is_write { 0 } else { on_read };
                }
            }
            let is_replaced =
                writes(pending.event.register) && (condition.is_none() || condition == pending.event.condition);
            pending.event.condition.take_if(|it| writes(it.predicate));
            !is_replaced
        });
        let condition = condition.filter(|it| !writes(it.predicate));
        for &touch @ Touch { register, is_written: is_write, .. } in self.touched {
            let mut add = |unit, scoreboards| {
                let event = Event { register, is_write, unit, condition, scoreboards };
                state.list.retain(|pending| pending.event != event);
                state.list.push(Pending { event, age: 0, step: self.index as u32 });
            };
            match self.unit {
                Unit::Variable(_) => {}
                unit if is_write => add(unit.writing(self.instruction, touch), 0),
                unit if unit != Unit::Control && touch.operand.is_some() => add(unit, 0),
                _ => {}
            }
            if let Some(queue) = self.queue.filter(|_| is_write || reads_late(self.instruction, register.file)) {
                // A generic atomic says whether it could run as soon as it has read its address.
                let ends_with_reads =
                    !is_write || (self.instruction.opcode == Opcode::ATOM && register.file == File::Predicate);
                add(Unit::Variable(queue), if ends_with_reads { on_write | on_read } else { on_write });
            }
        }
    }
}
