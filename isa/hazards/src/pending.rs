//! What earlier instructions may not have finished at a point in the code.

use gpuc_isa_modern::{File, Guard, PT};

use crate::register::Register;
use crate::units::{Queue, Unit};

/// No `DEPBAR` counts further.
pub const MOST_COUNTED: u8 = 64;

/// A scoreboard as a mask.
pub fn bit(scoreboard: Option<u8>) -> u8 {
    scoreboard.map_or(0, |number| 1 << number & 0x3f)
}

/// The condition under which an instruction ran, while the predicate still has the value that it had then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub predicate: Register,
    pub invert: bool,
}

impl Condition {
    pub fn of(guard: Guard) -> Option<Condition> {
        let file = if guard.is_uniform { File::UniformPredicate } else { File::Predicate };
        let predicate = Register { file, number: guard.predicate };
        (guard.predicate != PT).then_some(Condition { predicate, invert: guard.invert })
    }

    pub fn opposite(self) -> Condition {
        Condition { invert: !self.invert, ..self }
    }
}

/// A read or a write of a register that may still be under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub register: Register,
    pub is_write: bool,
    pub unit: Unit,
    pub condition: Option<Condition>,
    /// For a variable latency, the scoreboards that stay busy until it is over, a bit for each.
    pub scoreboards: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pending {
    pub event: Event,
    /// For a fixed latency, the least number of cycles since its instruction issued. For a variable one, the least
    /// number of later instructions that have set its scoreboard, which is what `DEPBAR.LE` counts.
    pub age: u8,
    /// The position of its instruction.
    pub step: u32,
}

impl Pending {
    /// A scoreboard to wait for.
    pub fn scoreboard(&self) -> Option<u8> {
        (0..6).find(|number| self.event.scoreboards >> number & 1 == 1)
    }

    pub fn queue(&self) -> Option<Queue> {
        if let Unit::Variable(queue) = self.event.unit { Some(queue) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub list: Vec<Pending>,
    /// The scoreboards that the last instruction set too recently for a wait to see, and its position.
    pub unsettled: Option<(u8, u32)>,
}

impl State {
    /// Adds what is pending on another path. Returns whether that made anything worse.
    ///
    /// Of two equal events only the younger is kept, so the state's size depends on the registers and not on the code.
    pub fn join(&mut self, other: &State) -> bool {
        let before: Vec<(Event, u8)> = self.list.iter().map(|pending| (pending.event, pending.age)).collect();
        let was_unsettled = self.unsettled;
        self.list.extend(&other.list);
        self.compact();
        if let Some((mask, step)) = other.unsettled {
            self.unsettled.get_or_insert((0, step)).0 |= mask;
        }
        self.unsettled != was_unsettled || !self.list.iter().map(|pending| (pending.event, pending.age)).eq(before)
    }

    pub fn compact(&mut self) {
        self.list.sort_unstable();
        self.list.dedup_by_key(|pending| pending.event);
    }
}
