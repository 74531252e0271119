//! Resolves each edge: a parallel copy takes values from where one block leaves them to where the next expects them.
//!
//! The copy is sequentialised as in Boissinot and others, "Revisiting Out-of-SSA Translation". A cycle of registers
//! is broken with the scratch register of their file, and a conflict between spill slots with a temporary slot.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Location, Move, Snapshot, Step};
use crate::machine::*;
use crate::registers::PhysReg;

/// Returns the temporary slots: for each a new register number, and the block at whose end it is used.
pub fn resolve<F: Family>(
    body: &Body<F>,
    steps: &mut [Vec<Step>],
    entries: &[Snapshot],
    exits: &[Snapshot],
) -> Vec<(Reg, usize)> {
    let mut temporaries = Vec::new();
    for (number, block) in body.blocks.iter().enumerate() {
        let End::Jump(next) = block.end else { continue };
        let mut moves = parallel_copy(body, block, &exits[number], next, &entries[next]);
        let written: FxHashSet<Location> =
            moves.iter().map(|step| step.to).filter(|to| matches!(to, Location::Memory(_))).collect();
        for step in moves.iter_mut().filter(|step| written.contains(&step.from)) {
            let temporary = Reg((body.regs.len() + temporaries.len()) as u32);
            temporaries.push((temporary, number));
            steps[number].push(Step::Move(Move { to: Location::Memory(temporary), from: step.from }));
            step.from = Location::Memory(temporary);
        }
        sequentialise::<F>(moves, &mut steps[number]);
    }
    temporaries
}

fn parallel_copy<F: Family>(
    body: &Body<F>,
    block: &Block<F>,
    exit: &Snapshot,
    next: usize,
    entry: &Snapshot,
) -> Vec<Move> {
    let params = &body.blocks[next].params;
    let mut args: FxHashMap<Reg, Reg> = params.iter().copied().zip(block.args.iter().copied()).collect();
    // Both lists are in the order of the registers, and most values stay where they are.
    let stays = |place: &(PhysReg, Reg)| exit.binary_search(place).is_ok();
    let needed = entry.iter().map(|&(phys, reg)| (phys, args.remove(&reg).unwrap_or(reg)));
    let mut wanted: Vec<(Location, Reg)> =
        needed.filter(|place| !stays(place)).map(|(phys, reg)| (Location::Register(phys), reg)).collect();
    wanted.extend(params.iter().filter_map(|param| Some((Location::Memory(*param), *args.get(param)?))));
    let moves = wanted.into_iter().map(|(to, reg)| {
        let held = exit.iter().find(|&&(_, held)| held == reg);
        Move { to, from: held.map_or(Location::evicted(&body.regs, reg), |&(phys, _)| Location::Register(phys)) }
    });
    moves.filter(|step| step.to != step.from).collect()
}

/// Stores come first, then moves among registers, and then loads.
fn sequentialise<F: Family>(moves: Vec<Move>, steps: &mut Vec<Step>) {
    let (stores, rest): (Vec<Move>, Vec<Move>) =
        moves.into_iter().partition(|step| matches!(step.to, Location::Memory(_)));
    let (mut pending, loads): (Vec<Move>, Vec<Move>) =
        rest.into_iter().partition(|step| matches!(step.from, Location::Register(_)));
    steps.extend(stores.into_iter().map(Step::Move));
    while let Some(&Move { from: from @ Location::Register(source), .. }) = pending.first() {
        if let Some(ready) = pending.iter().position(|step| pending.iter().all(|other| other.from != step.to)) {
            steps.push(Step::Move(pending.swap_remove(ready)));
            continue;
        }
        let to = Location::Register(scratch_for::<F>(source));
        steps.push(Step::Move(Move { to, from }));
        for step in pending.iter_mut().filter(|step| step.from == from) {
            step.from = to;
        }
    }
    steps.extend(loads.into_iter().map(Step::Move));
}

fn scratch_for<F: Family>(phys: PhysReg) -> PhysReg {
    let file = F::FILES.iter().find(|file| (file.first.0..file.first.0 + file.count).contains(&phys.0));
    file.expect("an allocated register is in a file").scratch
}
