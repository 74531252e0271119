//! Follows an allocation with symbols in place of numbers, and finds any instruction that gets the wrong value.

use std::collections::BTreeSet;

use gpuc_isa_fermi::abi;
use rustc_hash::FxHashMap;

use super::file::lane_of;
use super::{Allocation, Location, Move, Step};
use crate::machine::*;

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    StaleValue { block: usize, inst: usize, reg: Reg, place: Place },
    BrokenGroup { block: usize, inst: usize, reg: Reg },
    WrongFile { block: usize, inst: usize, reg: Reg },
    UnsetParam { block: usize, reg: Reg },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Place(Place),
    Slot(u32),
}

/// The value that each cell is known to hold. One from an earlier turn of a loop cannot pass for the new one: it is
/// not there on the way into the loop, so the header does not know it.
type Knowledge = FxHashMap<Cell, Reg>;

impl Allocation {
    pub fn check(&self, body: &Body) -> Result<(), Fault> {
        let mut known: Vec<Option<Knowledge>> = vec![None; body.blocks.len()];
        let mut work = BTreeSet::from([0]);
        while let Some(number) = work.pop_first() {
            let mut now = known[number].clone().unwrap_or_default();
            self.steps[number].iter().try_for_each(|&step| self.follow(body, number, step, &mut now))?;
            for &next in body.blocks[number].end.successors() {
                let passed = self.cross(body, number, next, now.clone())?;
                let before = known[next].as_ref().map(Knowledge::len);
                let agreed = known[next].get_or_insert_with(|| passed.clone());
                agreed.retain(|cell, reg| passed.get(cell) == Some(reg));
                work.extend((before != Some(agreed.len())).then_some(next));
            }
        }
        Ok(())
    }

    /// Each argument must be where its parameter lives, and takes its name.
    fn cross(&self, body: &Body, from: usize, to: usize, mut now: Knowledge) -> Result<Knowledge, Fault> {
        for (&param, &arg) in body.blocks[to].params.iter().zip(&body.blocks[from].args) {
            let place = self.entries[to].iter().find(|&&(_, reg)| reg == param);
            let cell = place.map_or_else(|| Cell::Slot(self.stack.slot(param)), |&(place, _)| Cell::Place(place));
            if now.insert(cell, param) != Some(arg) {
                return Err(Fault::UnsetParam { block: to, reg: param });
            }
        }
        Ok(now)
    }

    fn cell(&self, location: Location) -> Cell {
        match location {
            Location::Place(place) => Cell::Place(place),
            Location::Memory(reg) | Location::Constant(reg) => Cell::Slot(self.stack.slot(reg)),
        }
    }

    fn follow(&self, body: &Body, block: usize, step: Step, now: &mut Knowledge) -> Result<(), Fault> {
        let inst = match step {
            Step::Inst(inst) => inst,
            Step::Move(Move { to, from }) => {
                let held =
                    if let Location::Constant(reg) = from { Some(reg) } else { now.get(&self.cell(from)).copied() };
                now.remove(&self.cell(to));
                now.extend(held.map(|reg| (self.cell(to), reg)));
                return Ok(());
            }
        };
        let data = &body.blocks[block].insts[inst];
        for (position, &Mention { reg, place, lane, count, is_def, .. }) in data.mentions.iter().enumerate() {
            if (place >= PREDICATES) != (body.regs[reg.index()].class == Class::Predicate)
                || place == abi::STACK_POINTER
            {
                return Err(Fault::WrongFile { block, inst, reg });
            } else if lane_of(place, count.into()) != lane
                || data.mentions[position - usize::from(lane)].place + lane != place
            {
                return Err(Fault::BrokenGroup { block, inst, reg });
            } else if !is_def && now.get(&Cell::Place(place)) != Some(&reg) {
                return Err(Fault::StaleValue { block, inst, reg, place });
            }
        }
        if let Role::Call(_, changes) = data.role {
            now.retain(|cell, _| !matches!(cell, Cell::Place(place) if changes >> place & 1 != 0));
        }
        now.extend(data.defs().map(|def| (Cell::Place(def.place), def.reg)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use gpuc_isa_fermi::{Instruction, Modifiers, Opcode};

    use super::*;

    /// Defines forty values, and then uses each.
    fn crowded() -> Body {
        let mut body = Body::default();
        let regs: Vec<Reg> = (0..40).map(|_| body.add_reg(Class::General)).collect();
        let inst = |reg, is_def| Inst {
            machine: Instruction::new(Opcode::Nop, Modifiers::NONE, &[]),
            mentions: [Mention::new(reg, Field::Implied, is_def)].into_iter().collect(),
            role: Role::Effect,
            span: Default::default(),
        };
        let insts =
            [true, false].into_iter().flat_map(|is_def| regs.iter().map(move |&reg| inst(reg, is_def))).collect();
        body.blocks.push(Block { insts, ..Block::default() });
        body
    }

    #[test]
    fn losing_any_one_move_is_found() {
        let mut body = crowded();
        let mut allocation = crate::allocate::allocate(&mut body, 16);
        // The stack pointer and the scratch register leave 14 for the values.
        assert_eq!((allocation.check(&body), allocation.stack.count), (Ok(()), 40 - 14));
        for position in 0..allocation.steps[0].len() {
            if let step @ Step::Move(_) = allocation.steps[0][position] {
                allocation.steps[0].remove(position);
                assert!(matches!(allocation.check(&body), Err(Fault::StaleValue { .. })));
                allocation.steps[0].insert(position, step);
            }
        }
    }
}
