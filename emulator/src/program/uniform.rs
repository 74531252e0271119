//! Uniform registers, of which a warp has one copy for all its lanes.
//!
//! Lanes that have diverged share them too. So while some lanes wait, the others must not change a uniform register
//! that the waiting ones will read. This file finds, for each block, which those are.

use super::{BlockId, Builder, Reg, layout};
use crate::engine::{FIRST_UNIFORM_PREDICATE, Kind};

impl Builder {
    /// Makes the uniform registers and predicates, of which the latter start at [`FIRST_UNIFORM_PREDICATE`].
    pub fn make_uniforms(&mut self) -> Vec<Reg> {
        self.uniforms = (0..u128::BITS).map(|_| self.global()).collect();
        self.uniforms.clone()
    }

    /// Gives a uniform register or predicate the value that the first active lane has.
    pub fn set_uniform(&mut self, number: u32, value: Reg) {
        let kind = if number < FIRST_UNIFORM_PREDICATE { Kind::SetUniform } else { Kind::SetUniformPredicate };
        self.push(kind, &[self.uniforms[number as usize]], &[value], number);
    }

    /// For each block, the uniform registers that are live at its start. A guarded write counts as a write, and a call's
    /// own reads are left out, so that no register is taken to be live that a compiler knows to be dead.
    pub(super) fn live_uniforms(&self) -> Vec<u128> {
        let Some(first) = self.uniforms.first() else { return Vec::new() };
        let bit = |reg: Reg| 1u128.unbounded_shl(reg.0.wrapping_sub(first.0));
        let mut live = vec![0; self.blocks.len()];
        let mut written = vec![0; self.blocks.len()];
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (block, draft) in self.blocks.iter().enumerate() {
            live[block] = { draft.tail }.registers().into_iter().fold(0, |all, reg| all | bit(*reg));
            for step in draft.steps.iter().rev() {
                let writes = step.writes.iter().fold(0, |all, &reg| all | bit(reg));
                written[block] |= writes;
                live[block] = step.inputs().fold(live[block] & !writes, |all, reg| all | bit(reg));
            }
            if matches!(draft.tail.exit, super::Exit::Call(_) | super::Exit::Indirect { call: true, .. }) {
                // The callee may return a value in any of them.
                continue;
            }
            for next in layout::successors(self, BlockId(block as u32)) {
                predecessors[next.0 as usize].push(block);
            }
        }
        let mut work: Vec<usize> = (0..self.blocks.len()).filter(|&block| live[block] != 0).collect();
        while let Some(block) = work.pop() {
            for &before in &predecessors[block] {
                let more = live[block] & !written[before] & !live[before];
                if more != 0 {
                    live[before] |= more;
                    work.push(before);
                }
            }
        }
        live
    }
}
