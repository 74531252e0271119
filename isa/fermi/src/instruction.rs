//! An instruction, as the decoder gives it and the encoder takes it.

use smallvec::SmallVec;

use crate::{Key, Mod, Modifiers, Opcode};

/// The register that reads as zero and drops what is written to it. As a pair or a quad it is all zeros.
pub const RZ: u8 = 63;
/// The predicate that is always true.
pub const PT: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A register, or the first of a pair or quad.
    Register(u8),
    Predicate(u8),
    /// An integer extended to 32 bits, the bits of a float, or the high word of a double.
    Immediate(u32),
    /// `c[bank][index + offset]`. Only `LDC` and indirect jumps have an index other than `RZ`.
    Constant {
        bank: u8,
        index: u8,
        offset: i32,
    },
    /// `[base + offset]`. With `.E` the base is a pair.
    Memory {
        base: u8,
        offset: i32,
    },
    /// A register of `S2R`: see [`special`](crate::special).
    Special(u8),
    /// An address in the code, counted from its start even where the word holds a distance.
    Target(u32),
    /// A test of the condition code (`Mod::T` where none is written), a texture's shape, `CC` or `PR`.
    Name(Mod),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub value: Value,
    /// `-a`. It applies after `absolute`.
    pub negate: bool,
    /// `|a|`
    pub absolute: bool,
    /// `~a`, or `!p`.
    pub invert: bool,
    /// The byte or half that is read, such as `B1` or `H1`. With none it is the lowest, or each lane's own.
    pub select: Mod,
}

impl Operand {
    pub const fn new(value: Value) -> Operand {
        Operand { value, negate: false, absolute: false, invert: false, select: Mod::None }
    }

    pub const fn register(number: u8) -> Operand {
        Operand::new(Value::Register(number))
    }

    pub const fn predicate(number: u8, invert: bool) -> Operand {
        Operand { invert, ..Operand::new(Value::Predicate(number)) }
    }

    pub const fn immediate(bits: u32) -> Operand {
        Operand::new(Value::Immediate(bits))
    }

    pub const fn constant(bank: u8, offset: i32) -> Operand {
        Operand::new(Value::Constant { bank, index: RZ, offset })
    }
}

/// `@P0` or `@!P0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub predicate: u8,
    pub invert: bool,
}

impl Guard {
    pub const ALWAYS: Guard = Guard { predicate: PT, invert: false };
}

/// Operands stand in the order of the opcode's row, with those that the text leaves out filled in. A short form has
/// the operands of its long form. `ISUB` is an `IADD` with a negated operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub guard: Guard,
    pub modifiers: Modifiers,
    pub operands: SmallVec<[Operand; 5]>,
    /// Bits that mean nothing and differ from the row's. NVIDIA's tools have not always filled them alike.
    pub stray_bits: u64,
}

impl Instruction {
    pub fn new(opcode: Opcode, modifiers: Modifiers, operands: &[Operand]) -> Instruction {
        Instruction { opcode, guard: Guard::ALWAYS, modifiers, operands: SmallVec::from_slice(operands), stray_bits: 0 }
    }

    pub fn has(&self, flag: Mod) -> bool {
        self.modifiers.has(flag)
    }

    pub fn get(&self, key: Key) -> Mod {
        self.modifiers.get(key)
    }

    /// Its length in bytes.
    pub fn size(&self) -> u32 {
        if self.has(Mod::Short) { 4 } else { 8 }
    }

    pub fn target(&self) -> Option<u32> {
        self.operands.iter().find_map(|operand| match operand.value {
            Value::Target(address) => Some(address),
            _ => None,
        })
    }
}
