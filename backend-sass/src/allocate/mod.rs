//! Register allocation on SSA form, in one walk over the blocks in dominance order (a tree scan).
//!
//! When no register is free, the value with the furthest next use is evicted (Braun and Hack, "Register Spilling and
//! Live-Range Splitting for SSA-Form Programs"). Unlike in that paper, a value keeps its name wherever it is, so SSA
//! form needs no repair. A spilled value is stored once, at its definition, and each edge gets a parallel copy for
//! what its two ends disagree on. Hints put most values where a vector needs them, and moves place the rest.
//!
//! It expects a [`Body`] without dead code, in which no instruction needs more registers than a file has. It leaves a
//! physical register in each operand, and the moves to make between the instructions. The family turns each move into
//! code, so it alone knows how a predicate or a barrier gets to memory.

mod assign;
mod check;
mod edges;
mod entry;
mod hints;
mod spill;
mod state;
#[cfg(test)]
mod tests;

use crate::liveness::Liveness;
use crate::machine::*;
use crate::registers::PhysReg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(PhysReg),
    /// The spill slot of this value.
    Memory(Reg),
    /// The constant that this value is.
    Constant(Reg),
}

impl Location {
    /// Where a value is when no register holds it.
    fn evicted<F: Family>(regs: &[RegInfo<F>], reg: Reg) -> Location {
        if regs[reg.index()].constant.is_some() { Location::Constant(reg) } else { Location::Memory(reg) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Location,
    pub from: Location,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The block's instruction at this position.
    Inst(usize),
    Move(Move),
}

/// The value in each occupied register, at one point of the function.
type Snapshot = Vec<(PhysReg, Reg)>;

pub struct Allocation {
    /// For each block, its instructions and the moves between them.
    pub steps: Vec<Vec<Step>>,
    pub slots: spill::Slots,
    entries: Vec<Snapshot>,
    limit: u32,
}

/// Uses at most `limit` general registers, counting the reserved ones and the scratch register.
pub fn allocate<F: Family>(body: &mut Body<F>, limit: u32) -> Allocation {
    let liveness = Liveness::new(body);
    let mut allocator = state::Allocator::new(body, &liveness, limit);
    let mut steps = Vec::with_capacity(body.blocks.len());
    let [mut entries, mut exits] = [(); 2].map(|()| Vec::with_capacity(body.blocks.len()));
    for number in 0..body.blocks.len() {
        allocator.enter(body, number, &exits, &steps);
        entries.push(allocator.snapshot());
        allocator.steps.reserve(body.blocks[number].insts.len());
        for (position, inst) in body.blocks[number].insts.iter_mut().enumerate() {
            allocator.assign(inst, &body.clobbers);
            allocator.steps.push(Step::Inst(position));
        }
        exits.push(allocator.snapshot());
        steps.push(std::mem::take(&mut allocator.steps));
    }
    let temporaries = edges::resolve(body, &mut steps, &entries, &exits);
    let spilled = spill::find_spilled(body.regs.len(), &steps);
    spill::store_at_definitions(body, &mut steps, &entries, &spilled);
    Allocation { steps, slots: spill::Slots::new(&liveness, &spilled, &temporaries), entries, limit }
}
