//! Uniform registers, of which a warp has one copy for all its lanes.
//!
//! Lanes that have diverged share them too, so one part of a warp can spoil a value that another part goes on to read.
//! To find that, each lane keeps the value that it expects, and the scheduler compares it with the warp's before a
//! block reads it. This file lists those reads.

use super::{Builder, Cond, Draft, Reg};
use crate::engine::{FIRST_UNIFORM_PREDICATE, Kind};

/// A block's first read of a uniform register that it has not written before.
#[derive(Clone, Copy)]
pub struct UniformRead {
    pub number: u32,
    pub reg: Reg,
    pub source: u32,
}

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

    /// A read under a guard is left out, since a compiler may know that it happens only where the value is right.
    pub(super) fn uniform_reads(&self, draft: &Draft) -> Vec<UniformRead> {
        let Some(first) = self.uniforms.first() else { return Vec::new() };
        let number = |reg: Reg| reg.0.wrapping_sub(first.0);
        let mut seen = 0u128;
        let mut is_new = |reg: Reg| {
            let bit = 1u128.unbounded_shl(number(reg)) & !seen;
            seen |= bit;
            bit != 0
        };
        let mut reads = Vec::new();
        for step in &draft.steps {
            let certain = step.reads.iter().filter(|_| step.guard == Cond::ALWAYS).chain([&step.guard.reg]);
            let new = certain.filter(|&&reg| is_new(reg));
            reads.extend(new.map(|&reg| UniformRead { number: number(reg), reg, source: step.source }));
            for &reg in &step.writes {
                is_new(reg);
            }
        }
        let mut tail = draft.tail;
        let new = tail.registers().into_iter().map(|reg| *reg).filter(|&reg| is_new(reg));
        reads.extend(new.map(|reg| UniformRead { number: number(reg), reg, source: draft.tail.source }));
        reads
    }
}
