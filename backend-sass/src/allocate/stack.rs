//! Memory for spilled values. Those that are never alive together share a slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use super::{Location, Move, State, Step};
use crate::machine::*;

pub struct Stack {
    slots: FxHashMap<Reg, u32>,
    /// Each slot is a word.
    pub count: u32,
}

impl Stack {
    pub(super) fn new(liveness: &Liveness, spilled: &[bool], shadows: &[(Reg, usize)]) -> Stack {
        let values = (0..)
            .zip(spilled)
            .filter(|(_, spilled)| **spilled)
            .map(|(reg, _)| (liveness.ranges[reg as usize], Reg(reg)));
        let shadows =
            shadows.iter().map(|&(reg, block)| ((liveness.starts[block + 1] - 1, liveness.starts[block + 1] - 1), reg));
        let mut ranges: Vec<((u32, u32), Reg)> = values.chain(shadows).collect();
        ranges.sort_unstable();
        let (mut stack, mut busy) = (Stack { slots: FxHashMap::default(), count: 0 }, BinaryHeap::new());
        for ((start, end), reg) in ranges {
            let slot = match busy.peek() {
                Some(&Reverse((until, slot))) if until < start => busy.pop().map_or(slot, |_| slot),
                _ => stack.count,
            };
            stack.count = stack.count.max(slot + 1);
            stack.slots.insert(reg, slot);
            busy.push(Reverse((end, slot)));
        }
        stack
    }

    pub fn slot(&self, reg: Reg) -> u32 {
        self.slots[&reg]
    }
}

/// The values whose memory some move touches.
pub fn find_spilled(body: &Body, steps: &[Vec<Step>]) -> Vec<bool> {
    let mut spilled = vec![false; body.regs.len()];
    for step in steps.iter().flatten() {
        let Step::Move(Move { to, from }) = *step else { continue };
        for location in [to, from] {
            if let Location::Memory(reg) = location
                && let Some(mark) = spilled.get_mut(reg.index())
            {
                *mark = true;
            }
        }
    }
    spilled
}

/// One store, right after the definition, serves every place where a value is spilled.
pub fn store_at_definitions(body: &Body, steps: &mut [Vec<Step>], entries: &[State], spilled: &[bool]) {
    if !spilled.contains(&true) {
        return;
    }
    let store = |(place, reg): (Place, Reg)| {
        spilled[reg.index()].then_some(Step::Move(Move { to: Location::Memory(reg), from: Location::Place(place) }))
    };
    for ((block, steps), entry) in body.blocks.iter().zip(steps).zip(entries) {
        let mut with_stores: Vec<Step> =
            entry.iter().copied().filter(|(_, reg)| block.params.contains(reg)).filter_map(store).collect();
        for &step in &*steps {
            with_stores.push(step);
            if let Step::Inst(position) = step {
                with_stores.extend(block.insts[position].defs().filter_map(|def| store((def.place, def.reg))));
            }
        }
        *steps = with_stores;
    }
}
