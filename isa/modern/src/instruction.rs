//! An instruction, as the decoder gives it and the encoder takes it.

use smallvec::SmallVec;

use crate::Opcode;

/// The register that reads as zero and drops what is written to it. As a pair or a quad it is all zeros.
pub const RZ: u8 = 255;
/// The same among the uniform registers. It has this number here even where the word holds 63.
pub const URZ: u8 = 255;
/// The predicate, plain or uniform, that is always true.
pub const PT: u8 = 7;
/// The length of an instruction in bytes.
pub const INSTRUCTION_BYTES: u64 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub guard: Guard,
    /// The words after the mnemonic, in nvdisasm's order and without their dots. A default that nvdisasm does not
    /// print, such as rounding to nearest, is not among them.
    pub modifiers: SmallVec<[&'static str; 6]>,
    /// In nvdisasm's order. Those that it leaves out, such as an unused carry, are here too.
    pub operands: SmallVec<[Operand; 4]>,
    pub control: Control,
}

/// The predicate that decides which lanes run an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub predicate: u8,
    pub invert: bool,
    /// The predicate is a uniform one. It is so for all instructions of the uniform datapath, even under `UPT`.
    pub is_uniform: bool,
}

/// The fields that schedule an instruction. The reuse flags are with the operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Control {
    /// Cycles before the warp's next instruction may issue, from 0 to 15.
    pub stall: u8,
    /// The scheduler should prefer another warp next. The word holds the opposite, in bit 109.
    pub yields: bool,
    /// The scoreboard, from 0 to 5, that is busy until the results are written.
    pub write_scoreboard: Option<u8>,
    /// The scoreboard that is busy until the sources have been read.
    pub read_scoreboard: Option<u8>,
    /// A bit for each scoreboard that must be free before the instruction issues.
    pub wait_mask: u8,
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
    /// `.reuse`: the operand cache keeps the register for the next instruction that has it in the same slot.
    pub reuse: bool,
    /// What follows the register after a dot, such as `H0_H0`, `B1`, `ROW`, or an address's `64` or `X4`. It may be empty.
    pub selector: &'static str,

    // The table gives the fields below, and the encoder does not read them.
    pub is_written: bool,
    /// How many 32-bit registers, or words of a constant bank, the operand covers. For an address it is the width of
    /// the uniform register. It is 0 where the modifiers leave the operand unused.
    pub width: u8,
    /// The slot of the operand cache that the register passes through: 0 to 3, for reuse bits 122 to 125.
    pub slot: Option<u8>,
    /// The lowest bit of the field that holds [`Value::number`]. A relocation finds its operand by it.
    pub number_bit: Option<u8>,
    pub shown: Shown,
}

/// Where an operand stands in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    AfterComma,
    /// After a space alone, like the target in `RET.REL.NODEC R20 0x0`.
    AfterSpace,
    /// It has its default value, and nvdisasm leaves it out.
    Omitted,
    /// nvdisasm never shows it, so it follows the semicolon as `{name=value}`.
    InNote(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A register, or the first of several.
    Register(u8),
    Uniform(u8),
    Predicate(u8),
    UniformPredicate(u8),
    /// A convergence barrier, `B0` to `B15`.
    Barrier(u8),
    /// It is negative only where nvdisasm prints a sign. An operation on 32 bits uses the low 32.
    Integer(i64),
    /// The bits of a float.
    Float(u32),
    /// The bits of a double.
    Double(u64),
    /// The bits of one half, which a conversion or `MUFU` reads.
    Half(u16),
    BFloat(u16),
    /// The bits of two halves, as a register would hold them. The text has the high one first.
    Halves(u32),
    /// The same for two bfloat16 values.
    BFloats(u32),
    Constant(Constant),
    Address(Address),
    /// A place in the code, as its distance in bytes from the end of this instruction.
    Target(i64),
    /// A special register such as `SR_TID.X` or `SRZ`, or another name such as `PR`, `SB0` or `2D`.
    Name(&'static str),
    /// The scoreboards that `DEPBAR` lists in braces, a bit for each.
    Scoreboards(u8),
}

/// `c[bank][index + uniform + offset]`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub bank: u8,
    pub index: Option<u8>,
    pub uniform: Option<u8>,
    pub offset: i32,
}

/// `[base * scale + uniform + offset]`. A part is `None` where the instruction has no field for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// The word before the bracket, such as `gdesc` or `tmem`. It is empty for memory.
    pub space: &'static str,
    /// The pair of uniform registers in `desc[UR4][R2.64]`, which holds a cache policy and adds nothing to the address.
    pub descriptor: Option<u8>,
    pub base: Option<u8>,
    /// 2 if the base is a pair, and 1 if it is one register, which is extended with zeros. The table gives it.
    pub base_width: u8,
    pub uniform: Option<u8>,
    pub offset: i32,
}

impl Guard {
    pub const ALWAYS: Guard = Guard { predicate: PT, invert: false, is_uniform: false };

    pub fn is_always(self) -> bool {
        self.predicate == PT && !self.invert
    }

    pub fn is_never(self) -> bool {
        self.predicate == PT && self.invert
    }
}

impl Value {
    /// The bits of an immediate.
    pub fn bits(self) -> Option<u64> {
        match self {
            Value::Integer(number) => Some(number as u64),
            Value::Float(bits) | Value::Halves(bits) | Value::BFloats(bits) => Some(bits.into()),
            Value::Half(bits) | Value::BFloat(bits) => Some(bits.into()),
            Value::Double(bits) => Some(bits),
            _ => None,
        }
    }

    /// The part that a label or a relocation can stand for: an integer, a target's distance or an offset.
    pub fn number(self) -> Option<i64> {
        match self {
            Value::Integer(number) | Value::Target(number) => Some(number),
            Value::Constant(Constant { offset, .. }) | Value::Address(Address { offset, .. }) => Some(offset.into()),
            _ => None,
        }
    }

    /// The value with another [`number`](Value::number), if it has one and the new one fits.
    pub fn with_number(self, number: i64) -> Option<Value> {
        Some(match self {
            Value::Integer(_) => Value::Integer(number),
            Value::Target(_) => Value::Target(number),
            Value::Constant(constant) => Value::Constant(Constant { offset: number.try_into().ok()?, ..constant }),
            Value::Address(address) => Value::Address(Address { offset: number.try_into().ok()?, ..address }),
            _ => return None,
        })
    }
}

impl Operand {
    pub const fn new(value: Value) -> Operand {
        Operand {
            value,
            negate: false,
            absolute: false,
            invert: false,
            reuse: false,
            selector: "",
            is_written: false,
            width: 1,
            slot: None,
            number_bit: None,
            shown: Shown::AfterComma,
        }
    }

    /// What an address's base is multiplied by.
    pub fn scale(&self) -> u32 {
        match self.selector {
            "X4" => 4,
            "X8" => 8,
            "X16" => 16,
            _ => 1,
        }
    }
}

impl Instruction {
    /// An unguarded instruction for the encoder. Operands that nvdisasm would leave out may be left out.
    pub fn new(opcode: Opcode, modifiers: &[&'static str], operands: impl IntoIterator<Item = Operand>) -> Instruction {
        Instruction {
            opcode,
            guard: Guard::ALWAYS,
            modifiers: modifiers.into(),
            operands: operands.into_iter().collect(),
            control: Control::default(),
        }
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// The first of the instruction's modifiers that is among `choices`.
    pub fn one_of(&self, choices: &[&str]) -> Option<&'static str> {
        self.modifiers.iter().copied().find(|modifier| choices.contains(modifier))
    }

    pub fn destinations(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| operand.is_written)
    }

    /// All other operands. The address of a store is one of them.
    pub fn sources(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| !operand.is_written)
    }

    /// The place in the code that the instruction names, if it stands at `address`.
    pub fn target(&self, address: u64) -> Option<u64> {
        self.operands.iter().find_map(|operand| match operand.value {
            Value::Target(distance) => Some(address.wrapping_add(INSTRUCTION_BYTES).wrapping_add_signed(distance)),
            _ => None,
        })
    }
}

impl Control {
    /// An instruction's own fields lie below this bit.
    pub const FIRST_BIT: u32 = 105;
    /// The bits of a word that hold these fields.
    pub const MASK: u128 = 0x1_ffff << Control::FIRST_BIT;
    const NO_SCOREBOARD: u8 = 7;

    /// The fields of any word, even one that the table does not know.
    pub fn of(word: u128) -> Control {
        let field = |at: u32, length: u32| (word >> (Control::FIRST_BIT + at)) as u8 & ((1 << length) - 1);
        let scoreboard = |at| Some(field(at, 3)).filter(|&number| number != Control::NO_SCOREBOARD);
        Control {
            stall: field(0, 4),
            yields: field(4, 1) == 0,
            write_scoreboard: scoreboard(5),
            read_scoreboard: scoreboard(8),
            wait_mask: field(11, 6),
        }
    }

    /// The fields in their places in a word, if each is within its range.
    pub fn bits(self) -> Option<u128> {
        let [written, read] = [self.write_scoreboard, self.read_scoreboard];
        if self.stall > 15 || self.wait_mask > 63 || written.max(read) > Some(5) {
            return None;
        }
        let fields = u128::from(self.stall)
            | u128::from(!self.yields) << 4
            | u128::from(written.unwrap_or(Control::NO_SCOREBOARD)) << 5
            | u128::from(read.unwrap_or(Control::NO_SCOREBOARD)) << 8
            | u128::from(self.wait_mask) << 11;
        Some(fields << Control::FIRST_BIT)
    }
}
