//! Atomic operations on memory.

use super::convert::Number;
use crate::engine::lanes_of;
use crate::numeric::bits::{Int, low_bits};
use crate::numeric::float::{Format, Operation, Rounding};
use crate::program::{Address, Builder, Mark, Pair, Reg, Space, set_wide, wide};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add,
    Min,
    Max,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Exchange,
    CompareAndSwap,
}

impl Update {
    pub const ALL: [Update; 10] = {
        use Update::*;
        [Add, Min, Max, Inc, Dec, And, Or, Xor, Exchange, CompareAndSwap]
    };
    pub const NAMES: [&str; 10] = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];

    pub fn integer(self, int: Int, old: u64, first: u64, second: u64) -> u64 {
        let old = int.value(old);
        let first = int.value(first);
        (match self {
            Update::Add => old + first,
            Update::Min => old.min(first),
            Update::Max => old.max(first),
            Update::Inc if old >= first => 0,
            Update::Inc => old + 1,
            Update::Dec if old == 0 || old > first => first,
            Update::Dec => old - 1,
            Update::And => old & first,
            Update::Or => old | first,
            Update::Xor => old ^ first,
            Update::Exchange => first,
            Update::CompareAndSwap if old == first => second.into(),
            Update::CompareAndSwap => old,
        }) as u64
    }

    fn float(self, format: Format, flush: bool, old: u64, value: u64) -> u64 {
        let flushed = |bits: u64| if flush { format.flush(bits) } else { bits };
        let [old, value] = [old, value].map(|bits| flushed(bits & low_bits(format.width())));
        match self {
            Update::Add => flushed(format.compute(Operation::Add, [old, value, 0], Rounding::Nearest)),
            _ => format.extreme(self == Update::Max, old, value),
        }
    }
}

/// An update of a value of a given type.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    pub update: Update,
    pub number: Number,
    /// The size of the value, which may hold two floats of 16 bits.
    pub bytes: u32,
    /// Denormal singles become zeros.
    pub flush: bool,
}

impl Reduction {
    pub fn apply(&self, old: u64, first: u64, second: u64) -> u64 {
        match self.number {
            Number::Int(int) => self.update.integer(int, old, first, second),
            Number::Float(format) => {
                let flush = self.flush && format == Format::F32;
                let shifts = (0..8 * self.bytes).step_by(format.width() as usize);
                shifts.map(|by| self.update.float(format, flush, old >> by, first >> by) << by).sum()
            }
        }
    }
}

impl Builder {
    /// Emits an atomic update. Its `bytes` may hold two floats of 16 bits.
    pub fn update(
        &mut self,
        old: Pair,
        address: Address,
        update: Update,
        number: Number,
        bytes: u32,
        operands: [Pair; 2],
    ) {
        self.reduce(old, address, Reduction { update, number, bytes, flush: address.space != Space::Shared }, operands);
    }

    pub fn reduce(&mut self, old: Pair, address: Address, reduction: Reduction, operands: [Pair; 2]) {
        match reduction {
            Reduction { update: Update::Add, number: Number::Int(_), bytes: 4, .. } => {
                self.atomic_add(old[0], address, operands[0][0])
            }
            _ => self.atomic(old, address, reduction.bytes, operands, move |old, first, second| {
                reduction.apply(old, first, second)
            }),
        }
        self.mark_update(reduction.update);
    }

    /// Exchanges 16 bytes atomically: always, or only where they equal `expected`.
    pub fn exchange_quad(&mut self, old: &[Reg], address: Address, expected: Option<&[Reg]>, new: &[Reg]) {
        let reads = [&address.base[..], new, expected.unwrap_or_default()].concat();
        self.custom(old, &reads, move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let quad = |at| u128::from(wide(inputs, at, lane)) | u128::from(wide(inputs, at + 2, lane)) << 64;
                let change = |old| if inputs.len() > 6 && old != quad(6) { old } else { quad(2) };
                let old = warp.update_quad(address.space, lane, address.of_lane(inputs, 0, lane), &change)?;
                set_wide(outputs, 0, lane, old as u64);
                set_wide(outputs, 2, lane, (old >> 64) as u64);
            }
            Ok(())
        });
        self.mark_polling();
        self.mark_update(if expected.is_some() { Update::CompareAndSwap } else { Update::Exchange });
    }

    fn mark_update(&mut self, update: Update) {
        self.mark_last(match update {
            Update::CompareAndSwap => Mark::Swap,
            Update::Exchange => Mark::Exchange,
            _ => Mark::Strong,
        });
    }

    pub fn fence(&mut self) {
        self.custom(&[], &[], |_, _, _| {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
            Ok(())
        });
        self.mark_last(Mark::Fence);
    }
}
