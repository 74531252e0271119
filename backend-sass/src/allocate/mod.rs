//! Register allocation, in one walk over the blocks.
//!
//! In SSA form, values that fit always colour in dominance order. Where they do not fit, the one used furthest ahead
//! leaves its register (Braun and Hack). A value keeps its name wherever it is, so nothing has to be repaired: it is
//! stored once, where it is defined, and each edge moves what its two ends disagree on. A pair or a quad is a demand
//! of one instruction. Hints place most values where it needs them, and moves do the rest.

mod assign;
mod check;
mod edges;
mod entry;
mod file;
mod hints;
mod liveness;
mod schedule;
mod stack;

pub use schedule::hoist_loads;

use crate::machine::*;

/// Stands for a register that holds nothing between two moves, until a real one is chosen.
pub const SCRATCH: Place = 62;
/// The same among the predicates. This one is real.
pub const SCRATCH_PREDICATE: Place = PREDICATES + 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Place(Place),
    /// Where this value is spilled.
    Memory(Reg),
    /// This value is a constant.
    Constant(Reg),
}

impl Location {
    /// Where a value is when no register holds it.
    fn away(regs: &[RegInfo], reg: Reg) -> Location {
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

/// What the registers hold at one point.
type State = Vec<(Place, Reg)>;

pub struct Allocation {
    /// For each block. The instructions' mentions have their places.
    pub steps: Vec<Vec<Step>>,
    pub stack: stack::Stack,
    entries: Vec<State>,
}

/// Uses registers below `limit`, and leaves one of them for [`SCRATCH`].
pub fn allocate(body: &mut Body, limit: u32) -> Allocation {
    let liveness = liveness::Liveness::new(body);
    let mut file = file::File::new(body, &liveness, limit - 1);
    let (mut steps, mut entries, mut exits) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..body.blocks.len() {
        file.enter(body, number, &exits, &steps);
        entries.push(file.state());
        for (position, inst) in body.blocks[number].insts.iter_mut().enumerate() {
            file.assign(inst);
            file.steps.push(Step::Inst(position));
        }
        exits.push(file.state());
        steps.push(std::mem::take(&mut file.steps));
    }
    let shadows = edges::connect(body, &mut steps, &entries, &exits);
    let spilled = stack::find_spilled(body, &steps);
    stack::store_at_definitions(body, &mut steps, &entries, &spilled);
    Allocation { steps, stack: stack::Stack::new(&liveness, &spilled, &shadows), entries }
}
