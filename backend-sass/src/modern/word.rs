//! The 32-bit pieces of values, as instructions take them.

use gpuc_isa_modern::URZ;

use super::family::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    General(Reg),
    Predicate(Reg),
    /// A general register or a predicate that has its number already.
    Physical(u8),
    PhysicalPredicate(u8),
    Uniform(u8),
    True,
    UniformTrue,
    Number(u32),
    /// A bank and an offset.
    Constant(u8, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub source: Source,
    pub negate: bool,
    pub absolute: bool,
    pub invert: bool,
}

/// A value's low and high words. One that fits in a word has zero above.
pub type Words = [Word; 2];

impl Word {
    pub const ZERO: Word = Word::number(0);
    pub const ONES: Word = Word::number(u32::MAX);
    pub const UNIFORM_ZERO: Word = Word::uniform(URZ);
    pub const TRUE: Word = Word::of(Source::True);
    pub const FALSE: Word = Word { invert: true, ..Word::TRUE };

    pub const fn of(source: Source) -> Word {
        Word { source, negate: false, absolute: false, invert: false }
    }

    pub const fn number(bits: u32) -> Word {
        Word::of(Source::Number(bits))
    }

    pub const fn float(value: f32) -> Word {
        Word::number(value.to_bits())
    }

    pub const fn general(reg: Reg) -> Word {
        Word::of(Source::General(reg))
    }

    pub const fn predicate(reg: Reg) -> Word {
        Word::of(Source::Predicate(reg))
    }

    pub const fn physical(number: u8) -> Word {
        Word::of(Source::Physical(number))
    }

    pub const fn uniform(number: u8) -> Word {
        Word::of(Source::Uniform(number))
    }

    pub fn reg(self) -> Option<Reg> {
        if let Source::General(reg) | Source::Predicate(reg) = self.source { Some(reg) } else { None }
    }

    pub fn as_number(self) -> Option<u32> {
        if let (Source::Number(bits), true) = (self.source, self.is_plain()) { Some(bits) } else { None }
    }

    /// Whether it can stand where only a register can.
    pub fn is_register(self) -> bool {
        !matches!(self.source, Source::Number(1..) | Source::Uniform(_) | Source::Constant(..))
    }

    /// Whether it is the same in all threads for the whole launch.
    pub fn is_fixed(self) -> bool {
        matches!(self.source, Source::Number(_) | Source::Uniform(_) | Source::Constant(..))
    }

    pub fn is_plain(self) -> bool {
        !(self.negate || self.absolute || self.invert)
    }

    pub fn plain(self) -> Word {
        Word::of(self.source)
    }

    /// This word, with the signs of `other`.
    pub fn signed_as(self, other: Word) -> Word {
        Word { source: self.source, ..other }
    }

    /// For an integer.
    pub fn negated(self) -> Word {
        self.as_number().map_or(Word { negate: !self.negate, ..self }, |bits| Word::number(bits.wrapping_neg()))
    }

    pub fn inverted(self) -> Word {
        self.as_number().map_or(Word { invert: !self.invert, ..self }, |bits| Word::number(!bits))
    }

    pub fn inverted_if(self, inverts: bool) -> Word {
        if inverts { self.inverted() } else { self }
    }

    /// For the word that holds a float's sign.
    pub fn float_negated(self) -> Word {
        match self.as_number() {
            Some(bits @ 1..) => Word::number(bits ^ 1 << 31),
            _ => Word { negate: !self.negate, ..self },
        }
    }

    pub fn float_absolute(self) -> Word {
        match self.source {
            Source::Number(bits) => Word::number(bits << 1 >> 1),
            _ => Word { negate: false, absolute: true, ..self },
        }
    }
}

pub fn numbers(bits: u64) -> Words {
    [Word::number(bits as u32), Word::number((bits >> 32) as u32)]
}

pub fn narrow(word: Word) -> Words {
    [word, Word::ZERO]
}

/// Puts a register first, for an operation that commutes.
pub fn register_first(a: Word, b: Word) -> [Word; 2] {
    if prefers_swap(a, b) { [b, a] } else { [a, b] }
}

/// Only the second source may be other than a register. Of two such, a number is the better one to load.
pub fn prefers_swap(a: Word, b: Word) -> bool {
    rank(a) > rank(b)
}

pub fn rank(word: Word) -> u8 {
    match word.source {
        _ if word.is_register() => 0,
        Source::Number(_) => 1,
        _ => 2,
    }
}
