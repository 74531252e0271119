//! Gives the mentions of one instruction their places.

use super::Location;
use super::file::{File, bit, each, lane_of, run_of};
use crate::machine::*;

/// The groups that an instruction writes, or those that it reads.
fn groups(inst: &mut Inst, written: bool) -> impl Iterator<Item = &mut [Mention]> {
    inst.mentions.chunk_by_mut(|_, next| next.lane > 0).filter(move |group| group[0].is_def == written)
}

fn is_fixed(mention: &Mention) -> bool {
    mention.field == Field::Fixed
}

fn places<'a>(mentions: impl Iterator<Item = &'a Mention>) -> Places {
    mentions.fold(0, |places, mention| places | bit(mention.place))
}

impl File<'_> {
    pub fn assign(&mut self, inst: &mut Inst) {
        (self.pinned, self.position) = (0, self.position + 1);
        let fixed_uses = places(inst.uses().filter(|used| is_fixed(used)));
        inst.uses().filter(|used| is_fixed(used)).for_each(|used| self.bring(used, used.place, fixed_uses));
        for count in (1..=4).rev() {
            groups(inst, false)
                .filter(|group| group.len() == count && !is_fixed(&group[0]))
                .for_each(|group| self.assign_uses(group));
        }
        // Values that end here leave their places to the results.
        for used in inst.uses().filter(|used| used.is_last) {
            self.place_of(used.reg).into_iter().for_each(|home| self.release(home));
        }
        if let Role::Call(_, changes) = inst.role {
            let lost = changes | places(inst.defs());
            each(self.occupied & lost).for_each(|place| self.vacate(place, lost));
        }
        let mut written = 0;
        for group in groups(inst, true) {
            let first = if is_fixed(&group[0]) { group[0].place } else { self.room_for_results(group, written) };
            written |= run_of(first, group[0].count);
            (first..).zip(group).for_each(|(place, def)| def.place = place);
        }
        inst.defs().filter(|def| !def.is_last).for_each(|def| self.settle(def.reg, def.place));
    }

    fn assign_uses(&mut self, group: &mut [Mention]) {
        let is_in_place = |&first: &Place| {
            lane_of(first, group.len()) == 0
                && (first..).zip(&*group).all(|(place, used)| self.place_of(used.reg) == Some(place))
        };
        let first = match self.place_of(group[0].reg).filter(is_in_place) {
            Some(first) => first,
            None if group.len() == 1 => self.take(group[0].reg, self.pinned),
            None => self.cheapest_run(group, 0),
        };
        let wanted = run_of(first, group[0].count);
        for (place, used) in (first..).zip(group) {
            self.bring(used, place, wanted);
            used.place = place;
        }
    }

    /// Gets a value to `place`, for the current instruction. What is in the way goes anywhere but to `wanted`.
    fn bring(&mut self, used: &Mention, place: Place, wanted: Places) {
        let reg = used.reg;
        if self.place_of(reg) != Some(place) {
            if self.occupied & bit(place) != 0 {
                self.vacate(place, wanted);
            }
            let home = self.place_of(reg);
            self.add_move(place, home.map_or(Location::away(&self.regs, reg), Location::Place));
            match home {
                // A value that lives on stays where it is, and the instruction gets a copy.
                Some(home) if self.pinned & bit(home) != 0 || (!used.is_last && wanted & bit(home) == 0) => {}
                None if self.regs[reg.index()].floating => {}
                _ => {
                    home.into_iter().for_each(|home| self.release(home));
                    self.bind(reg, place);
                }
            }
        }
        self.pinned |= bit(place);
    }

    fn room_for_results(&mut self, group: &[Mention], written: Places) -> Place {
        if let [def] = group {
            return self.take(def.reg, written);
        }
        let first = self.cheapest_run(group, written);
        let wanted = run_of(first, group[0].count);
        each(self.occupied & wanted).for_each(|place| self.vacate(place, wanted | written));
        first
    }

    /// The aligned run that takes the fewest moves to hold the group.
    fn cheapest_run(&self, group: &[Mention], written: Places) -> Place {
        let cost = |first: Place| {
            (first..).zip(group).map(|(place, mention)| self.lane_cost(mention, place, written)).sum::<Option<u32>>()
        };
        let runs = each(self.general).filter(|&first| lane_of(first, group.len()) == 0);
        runs.filter_map(|first| Some((cost(first)?, first)))
            .min()
            .expect("sixteen registers hold any instruction's groups")
            .1
    }

    fn lane_cost(&self, mention: &Mention, place: Place, written: Places) -> Option<u32> {
        const MOVE: u32 = 12;
        if !mention.is_def && self.place_of(mention.reg) == Some(place) {
            return Some(0);
        } else if (if mention.is_def { written } else { self.pinned } | !self.general) & bit(place) != 0 {
            return None;
        }
        let displacing = match self.occupied & bit(place) {
            0 => 0,
            _ => MOVE + if self.distance(self.holder(place)) < 8 { 8 } else { 4 },
        };
        let is_hinted = self.hints.place(mention.reg) == Some(place);
        let unwise = self.avoided(mention.reg) | if is_hinted { 0 } else { self.promised };
        Some(MOVE + displacing + u32::from(!is_hinted) + 2 * u32::from(unwise & bit(place) != 0))
    }
}
