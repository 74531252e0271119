//! The locks that Fermi's `LDSLK` and `LDLK` take, from which its code builds atomics in shared memory.
//! As in the hardware, words whose addresses agree in bits 2 to 11 share a lock.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Op, Warp, lanes_of};
use crate::fault::Flow;
use crate::memory::{SHARED_WINDOW, WINDOW_BYTES};
use crate::program::Space;

const COUNT: usize = 1024;

pub struct Locks([AtomicBool; COUNT]);

impl Default for Locks {
    fn default() -> Locks {
        Locks([const { AtomicBool::new(false) }; COUNT])
    }
}

impl Locks {
    fn at(&self, address: u32) -> &AtomicBool {
        &self.0[address as usize / 4 % COUNT]
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|lock| lock.store(false, Relaxed));
    }
}

/// Whether the lock is the block's own, which no other host thread sees.
fn is_private(op: &Op, address: u32) -> bool {
    op.space == Space::Shared || address.wrapping_sub(SHARED_WINDOW) < WINDOW_BYTES
}

pub fn lock(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let (bases, mut granted) = (warp.row(op.operands[1]), 0u32);
    for lane in lanes_of(warp.mask) {
        let address = bases[lane].wrapping_add(op.immediate);
        let was_taken = if is_private(op, address) {
            let was_taken = warp.locks.at(address).load(Relaxed);
            warp.locks.at(address).store(true, Relaxed);
            was_taken
        } else {
            warp.context.locks.at(address).swap(true, Acquire)
        };
        granted |= u32::from(!was_taken) << lane;
    }
    warp.locking |= granted;
    warp.write_predicate(op.operands[0], granted);
    Ok(())
}

pub fn unlock(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let bases = warp.row(op.operands[0]);
    for lane in lanes_of(warp.mask) {
        let address = bases[lane].wrapping_add(op.immediate);
        if is_private(op, address) { &*warp.locks } else { &warp.context.locks }.at(address).store(false, Release);
    }
    warp.locking &= !warp.mask;
    Ok(())
}
