//! Gives scoreboards to the instructions of variable latency, and knows which registers each one guards.
//!
//! A wait lasts until every instruction on the scoreboard is over. So those that must share one are chosen to end at
//! about the same time. The times here are nominal, and only speed depends on them.

use gpuc_isa_hazards::{Queue, READ_CYCLES};

use crate::modern::abi::COPY_SCOREBOARD;
use crate::modern::family::{PhysReg, RegSet};

const COUNT: u8 = 6;
/// These and the later ones guard sources, and the earlier ones results.
const FIRST_FOR_READS: u8 = 4;
pub const FOR_READS: u8 = (1 << COUNT) - (1 << FIRST_FOR_READS);
/// Results that arrive within this many cycles of each other may share a scoreboard, to keep another free.
const NEAR: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Scoreboard {
    guarded: RegSet,
    ends_at: u32,
    /// What it waits for may take far longer than its nominal time.
    is_slow: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Scoreboards {
    all: [Scoreboard; COUNT as usize],
    /// A bit for each one that guards anything.
    pub busy: u8,
    /// What any of them guards.
    guarded: RegSet,
}

fn numbers_in(mut mask: u8) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let number = (mask != 0).then(|| mask.trailing_zeros() as u8)?;
        mask &= mask - 1;
        Some(number)
    })
}

impl Scoreboards {
    fn get(&self, number: u8) -> &Scoreboard {
        &self.all[usize::from(number)]
    }

    #[inline]
    pub fn may_guard(&self, phys: PhysReg) -> bool {
        self.guarded.contains(phys)
    }

    /// Those that an instruction must wait for before it reads or writes a register.
    #[inline]
    pub fn guarding(&self, phys: PhysReg, is_written: bool) -> u8 {
        let candidates = if is_written { self.busy } else { self.busy & !FOR_READS };
        numbers_in(candidates)
            .filter(|&number| self.get(number).guarded.contains(phys))
            .fold(0, |all, number| all | 1 << number)
    }

    /// Returns the time at which the wait is over.
    pub fn wait_for(&mut self, mask: u8, now: u32) -> u32 {
        if mask & self.busy == 0 {
            return now;
        }
        let ends =
            numbers_in(mask & self.busy).map(|number| std::mem::take(&mut self.all[usize::from(number)]).ends_at);
        let end = ends.fold(now, u32::max);
        self.busy &= !mask;
        self.guarded = numbers_in(self.busy).fold(RegSet::EMPTY, |all, number| all | self.get(number).guarded);
        end
    }

    /// Chooses a scoreboard for results. Also returns what the instruction must wait for to have it alone.
    pub fn for_results(&mut self, results: RegSet, queue: Queue, now: u32, latency: u8, has_copies: bool) -> (u8, u8) {
        let usable = (!FOR_READS & ((1 << COUNT) - 1)) & !(u8::from(has_copies) << COPY_SCOREBOARD);
        let is_slow = matches!(queue, Queue::Global | Queue::Texture);
        self.take(usable, Scoreboard { guarded: results, ends_at: now + u32::from(latency), is_slow }, now)
    }

    pub fn for_sources(&mut self, sources: RegSet, now: u32) -> (u8, u8) {
        self.take(
            FOR_READS,
            Scoreboard { guarded: sources, ends_at: now + u32::from(READ_CYCLES), is_slow: false },
            now,
        )
    }

    fn take(&mut self, usable: u8, added: Scoreboard, now: u32) -> (u8, u8) {
        let is_over = |&number: &u8| self.get(number).ends_at <= now && !self.get(number).is_slow;
        let over = numbers_in(usable & self.busy).filter(is_over).fold(0, |all, number| all | 1 << number);
        let available = usable & (!self.busy | over);
        let distance = |&number: &u8| self.get(number).ends_at.abs_diff(added.ends_at);
        let nearest = numbers_in(usable & !available).min_by_key(distance);
        let shared =
            nearest.filter(|number| available == 0 || (available.count_ones() < 3 && distance(number) <= NEAR));
        let number =
            shared.or(numbers_in(usable & !self.busy).chain(numbers_in(over)).next()).expect("a scoreboard is usable");
        let waits = over & 1 << number;
        self.wait_for(waits, now);
        self.add(number, &added);
        (number, waits)
    }

    fn add(&mut self, number: u8, added: &Scoreboard) {
        let scoreboard = &mut self.all[usize::from(number)];
        scoreboard.guarded |= added.guarded;
        scoreboard.ends_at = scoreboard.ends_at.max(added.ends_at);
        scoreboard.is_slow |= added.is_slow;
        self.guarded |= added.guarded;
        self.busy |= 1 << number;
    }

    /// Adds what is pending on another path.
    pub fn join(&mut self, other: &Scoreboards) {
        for number in numbers_in(other.busy) {
            self.add(number, other.get(number));
        }
    }

    /// Those that guard a register which they do not guard in `known`.
    pub fn beyond(&self, known: Option<&Scoreboards>) -> u8 {
        let is_known =
            |number: u8| known.is_some_and(|known| (self.get(number).guarded - known.get(number).guarded).is_empty());
        numbers_in(self.busy).filter(|&number| !is_known(number)).fold(0, |all, number| all | 1 << number)
    }
}
