//! The handlers of operations that concern a warp as a whole: its uniform registers, and which of its lanes are active.

use super::op::{Op, Vectorised};
use super::simd::Simd;
use super::{Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Trap};

/// Uniform registers and predicates are numbered together, and this is the number of `UP0`.
pub const FIRST_UNIFORM_PREDICATE: u32 = 120;

impl Warp<'_> {
    /// Whether lanes that wait still need the uniform register that an operation sets.
    #[inline(always)]
    fn protects(&self, op: &Op) -> bool {
        self.needed_uniforms >> (op.immediate % u128::BITS) & 1 != 0
    }

    #[cold]
    fn overwritten(&self, op: &Op) -> Flow {
        let name = match op.immediate.checked_sub(FIRST_UNIFORM_PREDICATE) {
            Some(predicate) => format!("UP{predicate}"),
            None => format!("UR{}", op.immediate),
        };
        let message = format!(
            "a uniform instruction in a divergent warp: lanes {:#010x} change {name}, which the other lanes still need",
            self.mask
        );
        Err(Trap::new(FaultKind::DivergentWarp, self.first_lane(), message))
    }
}

pub struct SetUniform;

impl Vectorised for SetUniform {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        let value = warp.operand(op, 1)[warp.first_lane()];
        if warp.needed_uniforms != 0 && warp.protects(op) && warp.operand(op, 0)[0] != value {
            return false;
        }
        *warp.operand_mut(op, 0) = S::splat(value).row();
        true
    }

    fn otherwise<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        warp.overwritten(op)
    }
}

pub fn set_predicate(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let value = (warp.operand(op, 1)[0] >> warp.first_lane() & 1).wrapping_neg();
    if std::mem::replace(&mut warp.operand_mut(op, 0)[0], value) != value && warp.protects(op) {
        return warp.overwritten(op);
    }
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
