//! A linked operation: its handler, chosen once, and its operands.

use super::simd::{Level, Portable, Simd};
use super::{Kind, Warp};
use crate::fault::Flow;
use crate::program::{Cond, Reg, Space};

/// Unsafe only because it may need vector instructions that some hosts lack.
pub type Handler = unsafe fn(&mut Warp<'_>, &Op) -> Flow;

pub struct Op {
    run: Handler,
    /// The results, then the operands.
    pub operands: [Reg; 8],
    pub immediate: u32,
    /// All ones if inactive lanes of the results may be overwritten.
    pub unmasked: u32,
    pub space: Space,
    /// Where a warp remembers the allocation that this operation last used.
    pub cache_slot: u8,
    guard: Cond,
    unguarded: Handler,
}

impl Op {
    pub const CACHE_SLOTS: usize = 32;

    pub fn new(kind: Kind, space: Space, guard: Cond, level: Level) -> Op {
        let unguarded = kind.handler(space, level);
        let run = if guard == Cond::ALWAYS { unguarded } else { guarded };
        Op { run, operands: [Reg::ZERO; 8], immediate: 0, unmasked: 0, space, cache_slot: 0, guard, unguarded }
    }

    #[inline(always)]
    pub fn run(&self, warp: &mut Warp<'_>) -> Flow {
        // SAFETY: `handler` picks AVX2 code only at a level that was detected on this host.
        unsafe { (self.run)(warp, self) }
    }
}

fn guarded(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let (outer, passing) = (warp.mask, warp.mask & warp.holds(op.guard));
    if passing == 0 {
        return Ok(());
    }
    warp.activate(passing);
    // SAFETY: as in `Op::run`.
    let flow = unsafe { (op.unguarded)(warp, op) };
    warp.activate(outer);
    flow
}

/// An operation that is compiled once for each level. Its `run` must be inlined, to take on the level's features.
pub trait Vectorised {
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow;
}

pub fn handler<V: Vectorised>(level: Level) -> Handler {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn avx2<V: Vectorised>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        V::run::<super::simd::Avx2>(warp, op)
    }

    match level.has_avx2() {
        #[cfg(target_arch = "x86_64")]
        true => avx2::<V>,
        _ => V::run::<Portable>,
    }
}
