//! The handlers of operations that concern a warp as a whole: its uniform registers, and which of its lanes are active.

use super::op::{Op, Vectorised};
use super::simd::{Portable, Simd};
use super::{ALL_LANES, Warp, lanes_of};
use crate::Watch;
use crate::fault::{FaultKind, Flow, Trap};
use crate::program::UniformRead;

/// Uniform registers and predicates are numbered together, and this is the number of `UP0`.
pub const FIRST_UNIFORM_PREDICATE: u32 = 120;

/// What a warp knows of the uniform registers that were last set by only some of its lanes. A register's row has the
/// value that each lane expects.
pub(super) struct Uniforms {
    /// The lanes that run together now, whether or not they pass the present guard.
    pub group: u32,
    /// A bit for each such register.
    pub parted: u128,
    /// Each one's value, and the source location that set it.
    latest: [(u32, u32); u128::BITS as usize],
}

impl Default for Uniforms {
    fn default() -> Uniforms {
        Uniforms { group: 0, parted: 0, latest: [(0, 0); _] }
    }
}

impl Warp<'_> {
    /// Activates every lane of the quads in which the running group has a lane, or else just that group again.
    pub fn fill_quads(&mut self, fills: bool) {
        let lanes = self.uniforms.group;
        let quads = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111_1111;
        self.activate(if fills { quads * 0xf } else { lanes });
    }

    /// Records a write, and returns the lanes that learn of it.
    #[inline(always)]
    fn note_uniform(&mut self, op: &Op, value: u32) -> u32 {
        let number = op.immediate % u128::BITS;
        let lanes = self.uniforms.group | !self.live;
        if lanes != ALL_LANES {
            self.uniforms.parted |= 1 << number;
            self.uniforms.latest[number as usize] = (value, op.source);
        } else if self.uniforms.parted != 0 {
            self.uniforms.parted &= !(1 << number);
        }
        lanes
    }

    /// Checks that the uniform registers which a block reads have the values that the active lanes expect.
    ///
    /// ptxas takes lanes that enter a loop at different places to be together, though no instruction joins them. So in
    /// a program with such a loop, an unchecked launch only warns, and each lane reads the value that it expects.
    #[inline(never)]
    pub(super) fn check_uniforms(&self, reads: &[UniformRead]) -> Flow {
        if self.context.spoiled_uniform.get().is_some() {
            return Ok(());
        }
        for read in reads.iter().filter(|read| self.uniforms.parted >> read.number & 1 != 0) {
            let (value, writer) = self.uniforms.latest[read.number as usize];
            let row = self.row(read.reg);
            let (name, spoiled) = match read.number.checked_sub(FIRST_UNIFORM_PREDICATE) {
                Some(predicate) => (("UP", predicate), row[0] ^ value),
                None => (("UR", read.number), Portable::of(row).differs(Portable::splat(value))),
            };
            if let Some(lane) = lanes_of(spoiled & self.mask).next() {
                let program = self.context.program;
                let [reader, writer] = [read.source, writer].map(|source| &program.places[source as usize]);
                let reading = format!("reads {}{}, which other lanes have changed at {writer}", name.0, name.1);
                let is_checked = program.script.as_ref().is_some_and(|script| script.watch == Watch::Check);
                if is_checked || !program.has_irreducible_loop() {
                    let message = format!("a uniform instruction ran in a divergent warp: this {reading}");
                    return Err(Trap::new(FaultKind::DivergentWarp, lane, message).at(read.source));
                }
                _ = self.context.spoiled_uniform.set(format!(
                    "{reader} {reading}. The kernel jumps into the middle of a loop, where ptxas does not make lanes \
                     rejoin. The emulator gave each lane the value that it expects, which a GPU may not"
                ));
            }
        }
        Ok(())
    }
}

pub struct SetUniform;

impl Vectorised for SetUniform {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        let value = warp.operand(op, 1)[warp.first_lane()];
        match warp.note_uniform(op, value) {
            ALL_LANES => *warp.operand_mut(op, 0) = S::splat(value).row(),
            lanes => S::splat(value).merge_into(lanes, warp.operand_mut(op, 0)),
        }
        true
    }
}

pub fn set_predicate(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let value = (warp.operand(op, 1)[0] >> warp.first_lane() & 1).wrapping_neg();
    let lanes = warp.note_uniform(op, value);
    let word = &mut warp.operand_mut(op, 0)[0];
    *word = *word & !lanes | value & lanes;
    Ok(())
}

pub struct ActiveLanes;

impl Vectorised for ActiveLanes {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        warp.write(op, 0, S::splat(warp.mask));
        true
    }
}

/// Whether any lane in a mask has not finished, and is not active.
pub fn has_diverged(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let absent = warp.operand(op, 1)[warp.first_lane()] & warp.live & !warp.mask;
    warp.write_predicate(op, if absent != 0 { !0 } else { 0 });
    Ok(())
}

/// Takes the active lanes out of a convergence barrier.
pub fn leave_barrier(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let leaving = warp.mask;
    remove_members(warp.operand_mut(op, 0), leaving);
    Ok(())
}

/// Takes lanes out of a convergence barrier. Each lane has its own copy of the barrier's mask, since lanes that are
/// apart may use one barrier for different regions.
pub(super) fn remove_members(masks: &mut super::Row, leaving: u32) {
    let members = masks[leaving.trailing_zeros() as usize % 32];
    for lane in lanes_of(members) {
        if masks[lane] == members {
            masks[lane] = if leaving >> lane & 1 != 0 { 0 } else { members & !leaving };
        }
    }
}
