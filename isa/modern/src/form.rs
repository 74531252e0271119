//! A form: one layout of one instruction. Decoding, encoding and parsing all read it.

use smallvec::SmallVec;

use crate::{Opcode, Shown};

/// The bits of a word that hold one number. Each run is a first bit and a length, and the lowest run comes first.
#[derive(Clone, Debug, Default)]
pub struct Field(pub SmallVec<[(u8, u8); 4]>);

/// What each value of a field means. A value without an entry makes the word unknown.
#[derive(Clone, Debug)]
pub struct Choice<T> {
    pub field: Field,
    pub entries: Vec<Option<T>>,
}

/// A number in a field, which counts in steps of `unit`.
#[derive(Clone, Debug)]
pub struct Number {
    pub field: Field,
    pub is_signed: bool,
    pub unit: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Register,
    Uniform,
    Predicate,
    UniformPredicate,
    Barrier,
    Integer,
    Float,
    /// The field holds as many of the double's high bits as it has room for.
    Double,
    Half,
    BFloat,
    Halves,
    BFloats,
    Constant,
    Address(&'static str),
    Target,
    Name,
    Scoreboards,
}

#[derive(Clone, Debug)]
pub struct OperandForm {
    pub kind: Kind,
    /// The register's number, the immediate, or the offset of an address.
    pub number: Number,
    /// The field holds the complement of the number.
    pub is_complemented: bool,
    /// A uniform register is this many after the one in its field, which another operand has too.
    pub ahead: u8,
    pub names: Option<Choice<&'static str>>,
    pub bank: Option<Field>,
    pub base: Option<Field>,
    pub uniform: Option<Field>,
    pub descriptor: Option<Field>,
    pub negate: Option<u8>,
    pub absolute: Option<u8>,
    pub invert: Option<u8>,
    pub reuse: Option<u8>,
    pub slot: Option<u8>,
    pub selector: Option<Choice<&'static str>>,
    /// The operand's width is the product of these.
    pub width: Vec<Choice<u8>>,
    pub base_width: Vec<Choice<u8>>,
    /// With this number in its field, and this `invert` flag, the text leaves the operand out.
    pub default: Option<(u64, bool)>,
    pub is_written: bool,
    pub shown: Shown,
}

#[derive(Clone, Debug)]
pub struct Form {
    pub opcode: Opcode,
    /// The place of its row among all rows of the table.
    pub row: usize,
    /// A word has this form if `word & mask == fixed`. Every bit that no field explains is in the mask.
    pub mask: u128,
    pub fixed: u128,
    /// Values that these fields may not have.
    pub excluded: Vec<(Field, u64)>,
    pub has_uniform_guard: bool,
    /// An entry may hold several words, as `STRONG.GPU` does, or none.
    pub modifiers: Vec<Choice<&'static str>>,
    pub operands: Vec<OperandForm>,
}

pub const GUARD_BIT: u8 = 12;
pub const GUARD_INVERT_BIT: u8 = 15;
pub const FIRST_REUSE_BIT: u8 = 122;

impl Field {
    pub fn run(first: u8, length: u8) -> Field {
        Field(SmallVec::from_slice(&[(first, length)]))
    }

    pub fn length(&self) -> u32 {
        self.0.iter().map(|&(_, length)| u32::from(length)).sum()
    }

    /// The greatest value that fits.
    pub fn all_ones(&self) -> u64 {
        ((1u128 << self.length()) - 1) as u64
    }

    pub fn read(&self, word: u128) -> u64 {
        let runs = self.0.iter().rev();
        runs.fold(0, |value, &(first, length)| value << length | word >> first & ((1 << length) - 1)) as u64
    }

    /// The value in its place in a word. Bits that do not fit are dropped.
    pub fn place(&self, value: u64) -> u128 {
        let mut rest = u128::from(value);
        let mut word = 0;
        for &(first, length) in &self.0 {
            word |= (rest & ((1 << length) - 1)) << first;
            rest >>= length;
        }
        word
    }

    pub fn mask(&self) -> u128 {
        self.place(u64::MAX)
    }
}

impl<T: Copy> Choice<T> {
    pub fn read(&self, word: u128) -> Option<T> {
        *self.entries.get(self.field.read(word) as usize)?
    }

    /// Each value that has a meaning, with that meaning.
    pub fn iter(&self) -> impl Iterator<Item = (u64, T)> {
        self.entries.iter().enumerate().filter_map(|(value, entry)| Some((value as u64, (*entry)?)))
    }
}

impl Number {
    pub fn read(&self, word: u128) -> i64 {
        let unused = if self.is_signed { (64 - self.field.length()) % 64 } else { 0 };
        ((self.field.read(word) << unused) as i64 >> unused).wrapping_mul(self.unit)
    }

    /// What the field must hold for `number`. A field of 32 bits or 64 takes signed and unsigned numbers alike.
    pub fn bits(&self, number: i64) -> Option<u64> {
        let (steps, length) = (i128::from(number / self.unit), self.field.length());
        let is_whole_word = matches!(length, 32 | 64) && self.unit == 1;
        let least = if self.is_signed || is_whole_word { -(1 << length >> 1) } else { 0 };
        let end = if self.is_signed && !is_whole_word { (1 << length >> 1).max(1) } else { 1 << length };
        (number % self.unit == 0 && (least..end).contains(&steps)).then(|| steps as u64 & self.field.all_ones())
    }
}

impl Form {
    pub fn matches(&self, word: u128) -> bool {
        word & self.mask == self.fixed && self.excluded.iter().all(|(field, value)| field.read(word) != *value)
    }
}

impl OperandForm {
    pub fn new(kind: Kind, field: Field) -> OperandForm {
        OperandForm {
            kind,
            number: Number { field, is_signed: false, unit: 1 },
            is_complemented: false,
            names: None,
            bank: None,
            base: None,
            uniform: None,
            descriptor: None,
            negate: None,
            absolute: None,
            invert: None,
            reuse: None,
            slot: None,
            ahead: 0,
            selector: None,
            width: Vec::new(),
            base_width: Vec::new(),
            default: None,
            is_written: false,
            shown: Shown::AfterComma,
        }
    }

    /// The bits that the operand explains. Its widths explain none, since they only follow from other fields.
    pub fn mask(&self) -> u128 {
        let choices = [&self.names, &self.selector].into_iter().flatten().map(|choice| &choice.field);
        let parts = [&self.bank, &self.base, &self.uniform, &self.descriptor].into_iter().flatten();
        let flags = [self.negate, self.absolute, self.invert, self.reuse].into_iter().flatten();
        let masks = choices.chain(parts).map(Field::mask).chain(flags.map(|bit| 1 << bit));
        masks.fold(self.number.field.mask(), |all, mask| all | mask)
    }
}

/// The words of an entry in a choice of modifiers.
pub fn words(entry: &'static str) -> impl Iterator<Item = &'static str> {
    entry.split_terminator('.')
}
