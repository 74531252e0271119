//! Barriers that live in shared memory, and that count both arrivals and the bytes of asynchronous copies.
//!
//! To PTX their 64 bits are opaque. The layout here is the one that ptxas's code for sm_90 sets up and takes apart.

use crate::engine::{Kind, Warp, lanes_of};
use crate::fault::Flow;
use crate::memory::WINDOW_BYTES;
use crate::numeric::bits::{insert, low_bits};
use crate::program::{Address, Builder, Mark, Pair, Reg, Space, set_wide};

/// The position and the length of each field. Counts of arrivals are kept negated.
const EXPECTED: (u32, u32) = (1, 20);
const BYTES: (u32, u32) = (21, 21);
const PENDING: (u32, u32) = (43, 20);
const PHASE: u64 = 1 << 63;

fn field(state: u64, (position, length): (u32, u32)) -> u64 {
    state >> position & low_bits(length)
}

fn increased(state: u64, place: (u32, u32), by: u32) -> u64 {
    insert(field(state, place) + u64::from(by), state, place.0, place.1)
}

#[derive(Clone, Copy)]
pub struct Change {
    pub arrivals: u32,
    /// The arrivals are not expected in later phases.
    pub drops: bool,
    /// The bytes that the phase must also wait for, or the negation of those that have come.
    pub bytes: u32,
}

impl Change {
    pub fn completing(bytes: u32) -> Change {
        Change { arrivals: 0, drops: false, bytes: bytes.wrapping_neg() }
    }

    fn apply(self, state: u64) -> u64 {
        let state = increased(state, EXPECTED, if self.drops { self.arrivals } else { 0 });
        let state = increased(increased(state, BYTES, self.bytes), PENDING, self.arrivals);
        match (field(state, PENDING), field(state, BYTES)) {
            (0, 0) => increased(state, PENDING, field(state, EXPECTED) as u32) ^ PHASE,
            _ => state,
        }
    }
}

impl Warp<'_> {
    /// Changes a barrier, and returns its old state.
    pub fn change_mbarrier(&mut self, space: Space, lane: usize, address: u64, change: Change) -> Flow<u64> {
        self.update(space, lane, address, 8, &|state| change.apply(state))
    }
}

impl Builder {
    pub fn start_mbarrier(&mut self, address: Address, count: Reg) {
        let state = self.scratch_pair();
        self.scalar(state, &[[count, Reg::ZERO]], |[count, ..]| {
            let negated = (count as u32).wrapping_neg();
            increased(increased(0, EXPECTED, negated), PENDING, negated)
        });
        self.store(&state, address, 8);
    }

    /// Emits a [`Change`], after all that the thread has written.
    pub fn change_mbarrier(&mut self, old: Pair, address: Address, arrivals: Reg, drops: bool, bytes: Reg) {
        self.fence();
        self.custom(&old, &[address.base[0], address.base[1], arrivals, bytes], move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let change = Change { arrivals: inputs[2][lane], drops, bytes: inputs[3][lane] };
                let old = warp.change_mbarrier(address.space, lane, address.of_lane(inputs, 0, lane), change)?;
                set_wide(outputs, 0, lane, old);
            }
            Ok(())
        });
        self.mark_last(Mark::Strong);
    }

    pub fn complete_transaction(&mut self, address: Address, bytes: Reg) {
        let negated = self.compute(Kind::Sub, &[Reg::ZERO, bytes]);
        self.change_mbarrier([Reg::SINK; 2], address, Reg::ZERO, false, negated);
    }

    /// The arrivals that a barrier in this state still waited for.
    pub fn pending_arrivals(&mut self, to: Reg, state: Pair) {
        self.scalar([to, Reg::SINK], &[state], |[state, ..]| {
            field(state, PENDING).wrapping_neg() & low_bits(PENDING.1)
        });
    }

    /// Sets a predicate if the phase whose parity is the top bit of `phase` is over.
    pub fn test_mbarrier(&mut self, to: Reg, address: Address, phase: Reg) {
        let identity = self.mbarrier_identity(address);
        let state = self.scratch_pair();
        self.load(&state, address, 8, true);
        self.mark_last(Mark::Strong);
        let changed = self.compute(Kind::Xor, &[state[1], phase]);
        self.emit(Kind::LessSigned, &[to], &[changed, Reg::ZERO]);
        self.marker(Mark::AwaitBarrier, &[identity, to]);
    }

    /// Tells the checker that the thread's copies so far finish with this barrier's phase.
    pub fn track_copies(&mut self, address: Address) {
        let identity = self.mbarrier_identity(address);
        self.marker(Mark::TrackCopies, &[identity]);
    }

    /// A number that tells one barrier from another, whether its address is generic or not.
    pub fn mbarrier_identity(&mut self, address: Address) -> Reg {
        let sum = self.compute_with(Kind::Add, address.base[0], address.offset as u32);
        self.compute_with(Kind::And, sum, WINDOW_BYTES - 1)
    }
}
