//! The moves on each edge, from what one block leaves to what the next expects. They all read before any writes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Location, Move, SCRATCH, SCRATCH_PREDICATE, State, Step};
use crate::machine::*;

/// Gives the memory that it needed for a moment: a new name, and the block at whose end it is used.
pub fn connect(body: &Body, steps: &mut [Vec<Step>], entries: &[State], exits: &[State]) -> Vec<(Reg, usize)> {
    let mut shadows = Vec::new();
    for (number, block) in body.blocks.iter().enumerate() {
        let End::Jump(next) = block.end else { continue };
        let mut moves = edge_moves(body, block, &exits[number], next, &entries[next]);
        let written: FxHashSet<Location> =
            moves.iter().map(|step| step.to).filter(|to| matches!(to, Location::Memory(_))).collect();
        for step in moves.iter_mut().filter(|step| written.contains(&step.from)) {
            let shadow = Reg((body.regs.len() + shadows.len()) as u32);
            shadows.push((shadow, number));
            steps[number].push(Step::Move(Move { to: Location::Memory(shadow), from: step.from }));
            step.from = Location::Memory(shadow);
        }
        order(moves, &mut steps[number]);
    }
    shadows
}

fn edge_moves(body: &Body, block: &Block, exit: &State, next: usize, entry: &State) -> Vec<Move> {
    let params = &body.blocks[next].params;
    let mut args: FxHashMap<Reg, Reg> = params.iter().copied().zip(block.args.iter().copied()).collect();
    let mut wanted: Vec<(Location, Reg)> =
        entry.iter().map(|&(place, reg)| (Location::Place(place), args.remove(&reg).unwrap_or(reg))).collect();
    wanted.extend(params.iter().filter_map(|param| Some((Location::Memory(*param), *args.get(param)?))));
    let moves = wanted.into_iter().map(|(to, reg)| {
        let held = exit.iter().find(|&&(_, held)| held == reg);
        Move { to, from: held.map_or(Location::away(&body.regs, reg), |&(place, _)| Location::Place(place)) }
    });
    moves.filter(|step| step.to != step.from).collect()
}

/// Stores come first, then moves among registers, then loads.
fn order(moves: Vec<Move>, steps: &mut Vec<Step>) {
    let (stores, rest): (Vec<Move>, Vec<Move>) =
        moves.into_iter().partition(|step| matches!(step.to, Location::Memory(_)));
    let (mut pending, loads): (Vec<Move>, Vec<Move>) =
        rest.into_iter().partition(|step| matches!(step.from, Location::Place(_)));
    steps.extend(stores.into_iter().map(Step::Move));
    while !pending.is_empty() {
        match pending.iter().position(|step| pending.iter().all(|other| other.from != step.to)) {
            Some(ready) => steps.push(Step::Move(pending.swap_remove(ready))),
            None => {
                let from = pending[0].from;
                let to = Location::Place(if matches!(from, Location::Place(PREDICATES..)) {
                    SCRATCH_PREDICATE
                } else {
                    SCRATCH
                });
                steps.push(Step::Move(Move { to, from }));
                pending.iter_mut().filter(|step| step.from == from).for_each(|step| step.from = to);
            }
        }
    }
    steps.extend(loads.into_iter().map(Step::Move));
}
