//! The instruction that is being decoded, with a record of which of its modifiers a decoder has asked about.

use std::cell::Cell;

use gpuc_isa_modern::{Instruction, Opcode, Operand, Shown, Value};

use crate::emit::compare::{self, Join};
use crate::emit::float::Mode;
use crate::numeric::float::Rounding;

pub struct Current<'a> {
    pub instruction: &'a Instruction,
    /// The opcode, or for an instruction of the uniform datapath the plain one that it mirrors.
    pub opcode: Opcode,
    /// A bit for each modifier that has been asked about.
    known: Cell<u32>,
}

/// The plain opcode that computes what a uniform one does.
fn mirrored(opcode: Opcode) -> Opcode {
    match opcode {
        Opcode::S2UR => Opcode::S2R,
        Opcode::CS2UR => Opcode::CS2R,
        Opcode::VOTEU => Opcode::VOTE,
        Opcode::LDCU => Opcode::LDC,
        Opcode::UP2UR => Opcode::P2R,
        Opcode::UR2UP => Opcode::R2P,
        _ => opcode.name().strip_prefix('U').and_then(Opcode::named).unwrap_or(opcode),
    }
}

fn is_predicate(operand: &Operand) -> bool {
    matches!(operand.value, Value::Predicate(_) | Value::UniformPredicate(_))
}

impl<'a> Current<'a> {
    pub fn new(instruction: &'a Instruction) -> Current<'a> {
        Current { instruction, opcode: mirrored(instruction.opcode), known: Cell::new(0) }
    }

    /// Takes the first modifier that has not been asked about yet and that `read` understands.
    pub fn take<T>(&self, read: impl Fn(&'static str) -> Option<T>) -> Option<T> {
        let unknown =
            self.instruction.modifiers.iter().zip(0..).filter(|(_, position)| self.known.get() >> position & 1 == 0);
        let (value, position) = { unknown }.find_map(|(modifier, position)| Some((read(modifier)?, position)))?;
        self.known.set(self.known.get() | 1 << position);
        Some(value)
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.take(|modifier| (modifier == wanted).then_some(())).is_some() || self.instruction.has(wanted)
    }

    /// Takes a modifier that is among `choices`, and returns what goes with it.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        self.take(|modifier| choices.iter().find(|choice| choice.0 == modifier).map(|choice| choice.1))
    }

    /// Takes a modifier that is one of PTX's `names` in capitals, and returns its position among those.
    pub fn position_in(&self, names: &[&str]) -> Option<usize> {
        self.take(|modifier| names.iter().position(|name| name.eq_ignore_ascii_case(modifier)))
    }

    /// Accepts modifiers that change no result here, such as hints for caches.
    pub fn allow(&self, hints: &[&str]) {
        while self.take(|modifier| hints.contains(&modifier).then_some(())).is_some() {}
    }

    pub fn unknown_modifier(&self) -> Option<&'static str> {
        self.take(Some)
    }

    /// The sources that are not predicates. A hidden cache policy is left out too.
    pub fn values(&self) -> Vec<&'a Operand> {
        self.instruction
            .sources()
            .filter(|operand| !is_predicate(operand) && operand.shown != Shown::InNote("desc"))
            .collect()
    }

    /// The same, if there are just `N`.
    pub fn sources<const N: usize>(&self) -> Option<[&'a Operand; N]> {
        self.values().try_into().ok()
    }

    pub fn conditions(&self) -> impl Iterator<Item = &'a Operand> {
        self.instruction.sources().filter(|operand| is_predicate(operand))
    }

    /// The first destination that is not a predicate.
    pub fn result(&self) -> Option<&'a Operand> {
        self.instruction.destinations().find(|operand| !is_predicate(operand))
    }

    pub fn predicate_results(&self) -> impl Iterator<Item = &'a Operand> {
        self.instruction.destinations().filter(|operand| is_predicate(operand))
    }

    pub fn rounding(&self) -> Rounding {
        use Rounding::*;
        let names =
            [("RN", Nearest), ("RM", Down), ("RP", Up), ("RZ", Zero), ("FLOOR", Down), ("CEIL", Up), ("TRUNC", Zero)];
        self.choice(&names).unwrap_or(Nearest)
    }

    pub fn mode(&self) -> Mode {
        Mode { rounding: self.rounding(), flush: self.has("FTZ"), saturate: self.has("SAT") }
    }

    /// The outcomes for which a comparison is true.
    pub fn outcomes(&self) -> Option<u8> {
        self.position_in(&compare::NAMES).map(|outcomes| outcomes as u8)
    }

    pub fn join(&self) -> Option<Join> {
        self.choice(&[("AND", Join::And), ("OR", Join::Or), ("XOR", Join::Xor)])
    }
}
