//! Where the arguments and the results of a call go: in a run of registers, and then at the bottom of the caller's frame.

use gpuc_middle::Type;

/// The words that a value takes. A predicate is passed as a number.
pub fn word_count(ty: Type) -> usize {
    ty.bits().div_ceil(32) as usize
}

/// For each value, the number of its first word, counted from the first argument register.
pub fn positions(types: impl Iterator<Item = Type>) -> impl Iterator<Item = (Type, usize)> {
    types.scan(0usize, |next, ty| {
        let first = next.next_multiple_of(word_count(ty));
        *next = first + word_count(ty);
        Some((ty, first))
    })
}

pub fn stack_bytes(positions: impl Iterator<Item = (Type, usize)>, in_registers: usize) -> u32 {
    positions.map(|(ty, first)| 4 * (first + word_count(ty)).saturating_sub(in_registers) as u32).max().unwrap_or(0)
}

pub fn stack_offset(position: usize, in_registers: usize) -> Option<i32> {
    position.checked_sub(in_registers).map(|beyond| 4 * beyond as i32)
}

/// As [`positions`], but a word fills the gap that a pair has left before it. ptxas does that from sm_75 on.
pub fn packed_positions(types: impl Iterator<Item = Type>) -> impl Iterator<Item = (Type, usize)> {
    types.scan((0usize, None), |(next, gap), ty| {
        if let Some(first) = gap.take_if(|_| word_count(ty) == 1) {
            return Some((ty, first));
        }
        let first = next.next_multiple_of(word_count(ty));
        *gap = gap.or((first > *next).then_some(*next));
        *next = first + word_count(ty);
        Some((ty, first))
    })
}
