//! What the registers hold where a block starts.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::file::{File, bit, each, lane_of};
use super::{State, Step};
use crate::machine::*;

impl File<'_> {
    /// Starts from the earlier block that keeps the most in registers, and then from the one with the fewest moves.
    pub fn enter(&mut self, body: &Body, number: usize, exits: &[State], steps: &[Vec<Step>]) {
        let (block, liveness) = (&body.blocks[number], self.liveness);
        (self.occupied, self.pinned, self.promised) = (0, 0, 0);
        (self.around, self.position) = (block.around, liveness.starts[number]);
        let kept = |from: usize| exits[from].iter().filter(move |&&(_, reg)| liveness.is_live_in(number, reg));
        let merit = |&from: &usize| (kept(from).count(), Reverse(steps[from].len() - body.blocks[from].insts.len()));
        let Some(model) = block.predecessors.iter().copied().filter(|&from| from < number).max_by_key(merit) else {
            return;
        };
        kept(model).for_each(|&(place, reg)| self.bind(reg, place));
        let roomy_loop = block.around.filter(|&around| around.0 == number && self.make_room_for_loop(around));
        self.place_params(&block.params, &body.blocks[model].args, &exits[model]);
        let Some(around) = roomy_loop else { return };
        for &reg in liveness.live_in(number).iter().filter(|&&reg| liveness.is_used_in(reg, around)) {
            if let (None, Some(place)) = (self.place_of(reg), self.choose(reg, self.occupied | self.avoided(reg))) {
                self.bind(reg, place);
            }
        }
    }

    /// A parameter that finds no register stays in memory.
    fn place_params(&mut self, params: &[Reg], args: &[Reg], before: &State) {
        let mut unplaced: SmallVec<[Reg; 8]> = SmallVec::new();
        for (&param, arg) in params.iter().zip(args) {
            let taken = self.occupied | self.avoided(param);
            match before.iter().find(|(place, reg)| reg == arg && taken & bit(*place) == 0) {
                Some(&(place, _)) if self.suits_group(param, place) => self.settle(param, place),
                _ => unplaced.push(param),
            }
        }
        for param in unplaced {
            let displaced =
                || self.victim(param, 0).filter(|&place| self.distance(self.holder(place)) > self.distance(param));
            if let Some(place) = self.choose(param, self.occupied).or_else(displaced) {
                self.settle(param, place);
            }
        }
    }

    fn suits_group(&self, reg: Reg, place: Place) -> bool {
        self.hints.group(reg).is_none_or(|(members, lane)| {
            let beside = |(other, &member): (u8, &Reg)| {
                other == lane || self.place_of(member).is_none_or(|at| at + lane == place + other)
            };
            lane_of(place, members.len()) == lane && (0..).zip(members).all(beside)
        })
    }

    /// Spills before a loop what would be spilled inside it. Gives whether all that the loop uses then fits.
    fn make_room_for_loop(&mut self, around: (usize, usize)) -> bool {
        let liveness = self.liveness;
        let is_idle = |reg: Reg| self.regs[reg.index()].class == Class::General && !liveness.is_used_in(reg, around);
        let idle = liveness.live_in(around.0).iter().filter(|&&reg| is_idle(reg)).count() as u32;
        let needed = liveness.pressure[around.0..=around.1].iter().max().map_or(0, |most| most.saturating_sub(idle));
        let mut held: SmallVec<[Place; 32]> =
            each(self.occupied).filter(|&place| is_idle(self.holder(place))).collect();
        held.sort_by_key(|&place| self.distance(self.holder(place)));
        // Aligning groups takes a few registers more than counting shows.
        let spare = self.general.count_ones().saturating_sub(needed + 2) as usize;
        held.into_iter().skip(spare).for_each(|place| self.release(place));
        needed <= self.general.count_ones()
    }
}
