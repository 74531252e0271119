//! Physical registers, sets of them, and register files.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A physical register. All of a family's files share one numbering: see [`RegisterFile::first`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg(pub u16);

impl PhysReg {
    /// Room for 256 general registers, and 128 in the other files together.
    pub const COUNT: usize = 384;

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The register in this lane of the vector that starts here.
    pub const fn plus(self, lane: u8) -> PhysReg {
        PhysReg(self.0 + lane as u16)
    }

    /// The start of the vector that has this register in that lane.
    pub fn minus(self, lane: u8) -> PhysReg {
        PhysReg(self.0 - u16::from(lane))
    }

    /// The lane that this register is in an aligned vector of `width` registers.
    pub fn lane(self, width: usize) -> u8 {
        (self.index() & (width.next_power_of_two() - 1)) as u8
    }
}

const WORDS: usize = PhysReg::COUNT / 64;

/// A set of physical registers, of any files. It iterates in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    pub const EMPTY: RegSet = RegSet([0; WORDS]);

    /// `count` consecutive registers.
    pub fn range(first: PhysReg, count: usize) -> RegSet {
        let below = |end: usize, word: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * word) as u32);
        RegSet(std::array::from_fn(|word| below(first.index() + count, word) & !below(first.index(), word)))
    }

    /// Adds a register for each bit of `mask`. Bit 0 stands for `first`, which is a multiple of 64.
    pub const fn with_mask(mut self, first: PhysReg, mask: u64) -> RegSet {
        self.0[first.0 as usize / 64] |= mask;
        self
    }

    /// A bit for each of the 64 registers from `first`, which is a multiple of 64.
    pub fn mask(&self, first: PhysReg) -> u64 {
        self.0[first.index() / 64]
    }

    pub fn contains(&self, reg: PhysReg) -> bool {
        self.0[reg.index() / 64] >> (reg.0 % 64) & 1 != 0
    }

    pub fn insert(&mut self, reg: PhysReg) {
        self.0[reg.index() / 64] |= 1 << (reg.0 % 64);
    }

    pub fn remove(&mut self, reg: PhysReg) {
        self.0[reg.index() / 64] &= !(1 << (reg.0 % 64));
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(mut self) -> impl Iterator<Item = PhysReg> {
        let mut position = 0;
        std::iter::from_fn(move || {
            while *self.0.get(position)? == 0 {
                position += 1;
            }
            let word = self.0[position];
            self.0[position] &= word - 1;
            Some(PhysReg(64 * position as u16 + word.trailing_zeros() as u16))
        })
    }

    /// The start of the first aligned vector of `width` registers that lies wholly in the set.
    pub fn first_vector(&self, width: usize) -> Option<PhysReg> {
        let starts = u64::MAX / (u64::MAX >> (64 - width.next_power_of_two()));
        (0..).zip(self.0).find_map(|(position, word): (u16, u64)| {
            let whole = (1..width).fold(word & starts, |all, lane| all & word >> lane);
            (whole != 0).then(|| PhysReg(64 * position + whole.trailing_zeros() as u16))
        })
    }

    fn combine(mut self, other: RegSet, operation: impl Fn(u64, u64) -> u64) -> RegSet {
        for position in 0..WORDS {
            self.0[position] = operation(self.0[position], other.0[position]);
        }
        self
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a & !b)
    }
}

impl FromIterator<PhysReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(regs: I) -> RegSet {
        let mut set = RegSet::EMPTY;
        for reg in regs {
            set.insert(reg);
        }
        set
    }
}

/// A register class: the position of a file in [`Family::FILES`](crate::machine::Family::FILES).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// The file whose use decides occupancy. The kernel's register limit bounds it, and register pressure counts its
    /// values. A family has one.
    General,
    /// A file that every kernel has in full, such as the predicates.
    Whole,
    /// A single flag, such as a carry. Selection never lets two of its values overlap, so it is not allocated.
    Implicit,
}

/// One row of a family's table of register files.
#[derive(Debug)]
pub struct RegisterFile {
    pub kind: FileKind,
    /// The file's register 0. It is a multiple of the widest vector, so that alignment can be read off a [`PhysReg`].
    pub first: PhysReg,
    /// The allocator uses this many registers from `first`, except those in `reserved`.
    pub count: u16,
    pub reserved: &'static [PhysReg],
    /// A register beyond `count`, which breaks the cycles in parallel copies.
    pub scratch: PhysReg,
}

impl RegisterFile {
    /// The registers that values may have in a kernel with this limit. The scratch register counts against the limit.
    pub fn allocatable(&self, limit: u32) -> RegSet {
        let count = match self.kind {
            FileKind::General => u32::from(self.count).min(limit - 1),
            FileKind::Whole => self.count.into(),
            FileKind::Implicit => 0,
        };
        RegSet::range(self.first, count as usize) - self.reserved.iter().copied().collect()
    }
}
