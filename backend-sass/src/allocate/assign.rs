//! Assigns physical registers to the operands of one instruction.

use gpuc_middle::FuncId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Location;
use super::state::Allocator;
use crate::machine::*;
use crate::registers::{PhysReg, RegSet};

/// A register that an instruction reads late is avoided for this many instructions at least.
const COOLING: u32 = 3;

/// The vectors that an instruction writes, or those that it reads. A scalar is a vector of one lane.
fn vectors(operands: &mut [RegOperand], is_def: bool) -> impl Iterator<Item = &mut [RegOperand]> {
    operands.chunk_by_mut(|_, next| next.lane > 0).filter(move |vector| vector[0].is_def == is_def)
}

fn is_fixed(operand: &RegOperand) -> bool {
    operand.field == Field::Fixed
}

impl<F: Family> Allocator<'_, F> {
    pub fn assign(&mut self, inst: &mut Inst<F>, clobbers: &FxHashMap<FuncId, RegSet>) {
        self.pinned = RegSet::EMPTY;
        self.position += 1;
        // The most constrained uses go first: the fixed ones, and then the widest vectors.
        let widest = if self.find_in_place(&mut inst.regs) { 0 } else { self.bring_fixed(inst) };
        for width in (1..=widest).rev() {
            for vector in vectors(&mut inst.regs, false).filter(|it| it[0].width == width && !is_fixed(&it[0])) {
                self.assign_uses(vector);
            }
        }
        // The results may reuse the registers of values that die here.
        for used in inst.uses().filter(|used| used.is_last) {
            if let Some(home) = self.home(used.reg) {
                self.release(home);
            }
        }
        if let Role::Call(callee) = inst.role {
            let lost = clobbers[&callee] | inst.defs().map(|def| def.phys).collect();
            for phys in (self.occupied & lost).iter() {
                self.vacate(phys, lost);
            }
        }
        let mut written = RegSet::EMPTY;
        for vector in vectors(&mut inst.regs, true) {
            let first = if is_fixed(&vector[0]) { vector[0].phys } else { self.room_for_results(vector, written) };
            for def in vector {
                def.phys = first.plus(def.lane);
                written.insert(def.phys);
            }
        }
        for def in inst.defs().filter(|def| !def.is_last) {
            self.define(def.reg, def.phys);
        }
        if self.position.is_multiple_of(COOLING) {
            self.cooling = [RegSet::EMPTY, self.cooling[0]];
        }
        if F::reads_late(&inst.machine) {
            self.cooling[0] |= inst.uses().filter(|used| used.is_last).map(|used| used.phys).collect();
        }
    }

    /// Nearly always, every use is where the instruction can read it. If one is not, this pins none.
    fn find_in_place(&mut self, operands: &mut [RegOperand]) -> bool {
        let mut last = PhysReg(0);
        for used in operands.iter_mut().filter(|operand| !operand.is_def) {
            let fits = |home: &PhysReg| match used.lane {
                0 => !is_fixed(used) && (used.width == 1 || home.lane(used.width.into()) == 0),
                _ => *home == last.plus(1),
            };
            let Some(home) = self.home(used.reg).filter(fits) else {
                self.pinned = RegSet::EMPTY;
                return false;
            };
            (used.phys, last) = (home, home);
            self.pinned.insert(home);
        }
        true
    }

    /// Returns the width of the widest use.
    fn bring_fixed(&mut self, inst: &Inst<F>) -> u8 {
        let fixed_uses: RegSet = inst.uses().filter(|used| is_fixed(used)).map(|used| used.phys).collect();
        for used in inst.uses().filter(|used| is_fixed(used)) {
            self.bring(used, used.phys, fixed_uses);
        }
        inst.uses().map(|used| used.width).max().unwrap_or(0)
    }

    fn assign_uses(&mut self, vector: &mut [RegOperand]) {
        let is_in_place = |&first: &PhysReg| {
            first.lane(vector.len()) == 0
                && vector.iter().all(|used| self.home(used.reg) == Some(first.plus(used.lane)))
        };
        if let Some(first) = self.home(vector[0].reg).filter(is_in_place) {
            for used in vector {
                used.phys = first.plus(used.lane);
                self.pinned.insert(used.phys);
            }
            return;
        }
        let first = match vector {
            [used] => self.take(used.reg, self.pinned),
            _ => self.cheapest_vector(vector, self.pinned),
        };
        let wanted = RegSet::range(first, vector.len());
        for used in vector {
            used.phys = first.plus(used.lane);
            self.bring(used, used.phys, wanted);
        }
    }

    /// Gets a value into `phys` for the current instruction. The value that is there moves outside `wanted`.
    fn bring(&mut self, used: &RegOperand, phys: PhysReg, wanted: RegSet) {
        let reg = used.reg;
        if self.home(reg) != Some(phys) {
            if self.occupied.contains(phys) {
                self.vacate(phys, wanted);
            }
            let home = self.home(reg);
            self.add_move(phys, home.map_or(Location::evicted(&self.regs, reg), Location::Register));
            match home {
                // A value that is still needed stays where it is, and the instruction reads a copy.
                Some(home) if self.pinned.contains(home) || (!used.is_last && !wanted.contains(home)) => {}
                Some(home) => {
                    self.release(home);
                    self.bind(reg, phys);
                }
                None if self.regs[reg.index()].lacks_def => {}
                None => self.bind(reg, phys),
            }
        }
        self.pinned.insert(phys);
    }

    /// Frees registers outside `written` for a vector of results, and returns the first.
    fn room_for_results(&mut self, vector: &[RegOperand], written: RegSet) -> PhysReg {
        if let [def] = vector {
            return self.take(def.reg, written);
        }
        let first = self.cheapest_vector(vector, written);
        let wanted = RegSet::range(first, vector.len());
        for phys in (self.occupied & wanted).iter() {
            self.vacate(phys, wanted | written);
        }
        first
    }

    /// The start of the aligned registers that need the fewest moves to hold a vector, without changing any `spared`.
    fn cheapest_vector(&self, vector: &[RegOperand], spared: RegSet) -> PhysReg {
        let file = *self.allocatable(vector[0].reg);
        let available = file - spared;
        let cost = |first: PhysReg| {
            vector.iter().map(|it| self.lane_cost(it, first.plus(it.lane), &available)).sum::<Option<u32>>()
        };
        let is_aligned = |first: &PhysReg| first.lane(vector.len()) == 0;
        let priced = |first: PhysReg| Some((cost(first)?, first));
        let unwise = vector
            .iter()
            .fold(self.promised | self.cooling[0] | self.cooling[1], |all, it| all | *self.avoided(it.reg));
        let cheapest = match (available - self.occupied - unwise).first_vector(vector.len()) {
            // Only a place that some lane is in, or is hinted at, can be cheaper than the first free one.
            Some(free) => {
                let places = |it: &RegOperand| {
                    [self.home(it.reg), self.hints.preferred(it.reg)].map(|at| at?.0.checked_sub(it.lane.into()))
                };
                let mut starts: SmallVec<[PhysReg; 8]> =
                    vector.iter().flat_map(places).flatten().map(PhysReg).filter(is_aligned).collect();
                starts.dedup();
                starts.into_iter().chain([free]).filter_map(priced).min()
            }
            None => file.iter().filter(is_aligned).filter_map(priced).min(),
        };
        cheapest.expect("a file holds all the vectors of any one instruction").1
    }

    fn lane_cost(&self, operand: &RegOperand, phys: PhysReg, available: &RegSet) -> Option<u32> {
        const MOVE: u32 = 12;
        if !operand.is_def && self.home(operand.reg) == Some(phys) {
            return Some(0);
        } else if !available.contains(phys) {
            return None;
        }
        let displacing = match self.occupied.contains(phys) {
            true if self.distance(self.holder(phys)) < 8 => MOVE + 8,
            true => MOVE + 4,
            false => 0,
        };
        let is_hinted = self.hints.preferred(operand.reg) == Some(phys);
        let is_unwise = self.avoided(operand.reg).contains(phys)
            || (!is_hinted && (self.promised | self.cooling[0] | self.cooling[1]).contains(phys));
        Some(MOVE + displacing + u32::from(!is_hinted) + 2 * u32::from(is_unwise))
    }
}
