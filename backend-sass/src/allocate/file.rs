//! What the registers hold as the walk goes on, and the choice of one to take or to free.

use gpuc_isa_fermi::abi;

use super::hints::Hints;
use super::liveness::Liveness;
use super::{Location, Move, SCRATCH_PREDICATE, State, Step};
use crate::machine::*;

pub struct File<'a> {
    pub liveness: &'a Liveness,
    pub hints: Hints,
    pub regs: Vec<RegInfo>,
    pub general: Places,
    holders: [Reg; SCRATCH_PREDICATE as usize],
    pub occupied: Places,
    /// Each value's one place. It is stale unless that place's holder agrees.
    homes: Vec<Place>,
    /// Places that the current instruction reads, which nothing may overwrite before it.
    pub pinned: Places,
    /// Free places that the rest of a group will want.
    pub promised: Places,
    pub around: Option<(usize, usize)>,
    pub position: u32,
    /// Of the current block.
    pub steps: Vec<Step>,
}

pub const fn bit(place: Place) -> Places {
    1 << place
}

pub fn run_of(first: Place, count: u8) -> Places {
    (bit(count) - 1) << first
}

pub fn each(mut places: Places) -> impl Iterator<Item = Place> {
    std::iter::from_fn(move || {
        let lowest = (places != 0).then(|| places.trailing_zeros() as Place)?;
        places &= places - 1;
        Some(lowest)
    })
}

/// The lane that a place is, in an aligned group of this size.
pub fn lane_of(place: Place, count: usize) -> u8 {
    place % count.next_power_of_two() as u8
}

impl<'a> File<'a> {
    pub fn new(body: &Body, liveness: &'a Liveness, registers: u32) -> File<'a> {
        File {
            liveness,
            hints: Hints::new(body),
            regs: body.regs.clone(),
            general: run_of(0, registers as u8) & !bit(abi::STACK_POINTER),
            holders: [Reg(0); _],
            occupied: 0,
            homes: vec![0; body.regs.len()],
            pinned: 0,
            promised: 0,
            around: None,
            position: 0,
            steps: Vec::new(),
        }
    }

    pub fn state(&self) -> State {
        each(self.occupied).map(|place| (place, self.holder(place))).collect()
    }

    pub fn holder(&self, place: Place) -> Reg {
        self.holders[usize::from(place)]
    }

    pub fn place_of(&self, reg: Reg) -> Option<Place> {
        let home = self.homes[reg.index()];
        (self.occupied & bit(home) != 0 && self.holder(home) == reg).then_some(home)
    }

    pub fn bind(&mut self, reg: Reg, place: Place) {
        (self.holders[usize::from(place)], self.homes[reg.index()]) = (reg, place);
        self.occupied |= bit(place);
        self.promised &= !bit(place);
    }

    /// If the value is needed again, it is loaded again.
    pub fn release(&mut self, place: Place) {
        self.occupied &= !bit(place);
    }

    /// Puts a new value in its place, and keeps the places beside it for the rest of its group.
    pub fn settle(&mut self, reg: Reg, place: Place) {
        self.bind(reg, place);
        self.hints.prefer(reg, place);
        let Some((members, lane)) =
            self.hints.group(reg).filter(|(members, lane)| lane_of(place, members.len()) == *lane)
        else {
            return;
        };
        for (at, member) in (place - lane..).zip(members.clone()) {
            if self.liveness.ranges[member.index()].1 > self.position
                && self.place_of(member).is_none()
                && self.general & !self.occupied & bit(at) != 0
            {
                self.hints.prefer(member, at);
                self.promised |= bit(at);
            }
        }
    }

    fn file_of(&self, reg: Reg) -> Places {
        if self.regs[reg.index()].class == Class::Predicate {
            run_of(PREDICATES, SCRATCH_PREDICATE - PREDICATES)
        } else {
            self.general
        }
    }

    /// The places that a call would drive this value from.
    pub fn avoided(&self, reg: Reg) -> Places {
        let changed = self.liveness.changed_by_calls;
        if self.liveness.crosses_call[reg.index()] && self.file_of(reg) & !changed != 0 { changed } else { 0 }
    }

    /// The best of the places that are not `taken`, if there is one.
    pub fn choose(&self, reg: Reg, taken: Places) -> Option<Place> {
        let free = self.file_of(reg) & !taken;
        let free = if free & !self.avoided(reg) == 0 { free } else { free & !self.avoided(reg) };
        let beside = self.hints.group(reg).and_then(|(members, lane)| {
            let (other, at) = (0..).zip(members).find_map(|(other, &member)| Some((other, self.place_of(member)?)))?;
            (lane_of(at, members.len()) == other).then(|| at - other + lane)
        });
        if let Some(place) = [beside, self.hints.place(reg)].into_iter().flatten().find(|&place| free & bit(place) != 0)
        {
            return Some(place);
        }
        let unclaimed = free & !self.promised;
        let in_free_run = self.hints.group(reg).and_then(|(members, lane)| {
            let whole = |&first: &Place| {
                lane_of(first, members.len()) == 0 && run_of(first, members.len() as u8) & !unclaimed == 0
            };
            each(unclaimed).find(whole).map(|first| first + lane)
        });
        in_free_run.or(each(unclaimed).next()).or(each(free).next())
    }

    pub fn distance(&self, reg: Reg) -> u64 {
        let distance = self.liveness.distance(reg, self.position, self.around);
        // A constant costs one move to get back, and no store.
        if self.regs[reg.index()].constant.is_some() { distance * 8 } else { distance }
    }

    /// The place, of this value's kind, whose holder is needed last.
    pub fn victim(&self, reg: Reg, spared: Places) -> Option<Place> {
        each(self.file_of(reg) & self.occupied & !spared).max_by_key(|&place| self.distance(self.holder(place)))
    }

    /// A place for a value that is not among `spared`, freed if need be.
    pub fn take(&mut self, reg: Reg, spared: Places) -> Place {
        let place = self
            .choose(reg, self.occupied | spared)
            .or_else(|| self.victim(reg, spared | self.pinned).or(self.victim(reg, spared)));
        let place = place.expect("no instruction needs every register");
        self.release(place);
        place
    }

    /// Moves a value out of the way, to a register if one is free.
    pub fn vacate(&mut self, place: Place, wanted: Places) {
        let reg = self.holder(place);
        let other = self
            .choose(reg, self.occupied | self.pinned | wanted)
            .filter(|_| self.regs[reg.index()].constant.is_none());
        self.release(place);
        if let Some(other) = other {
            self.add_move(other, Location::Place(place));
            self.bind(reg, other);
        }
    }

    pub fn add_move(&mut self, to: Place, from: Location) {
        self.steps.push(Step::Move(Move { to: Location::Place(to), from }));
    }
}
