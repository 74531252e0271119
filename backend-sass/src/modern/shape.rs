//! A shape is an instruction without its registers and numbers. The table is searched once for each, and the process
//! keeps the answer with what the scheduler needs to know of it.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use gpuc_base::Arch;
use gpuc_isa_hazards::{self as hazards, Margin, Queue, Reader, Register, Touch, Unit};
use gpuc_isa_modern::{Address, Constant, File, Instruction, Opcode, Operand, PT, Place, RZ, Template, Value};
use rustc_hash::FxHashMap;

use super::family::{P0, PhysReg, R0, UR0};
use super::timing::Party;

/// An opcode and its modifiers. A part may be empty, or hold several words with dots between them.
pub type Name<'a> = &'a [&'static str];

/// What a field that can hold a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Absent,
    /// `RZ`, `URZ` or `PT`.
    Constant,
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Register(Slot),
    Uniform(Slot),
    Predicate(Slot),
    UniformTrue,
    Barrier,
    Number,
    /// A number on which the widths of other operands depend.
    Mask(u8),
    Target,
    Name,
    Constant {
        bank: u8,
        index: Slot,
    },
    Address {
        base: Slot,
        uniform: Slot,
        descriptor: Slot,
    },
}

/// One operand of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub kind: Kind,
    /// Whether it is negated, absolute and inverted, from the lowest bit up.
    pub signs: u8,
    /// Its selector, or the name that it is.
    pub text: &'static str,
}

/// A field of a shape that is open for a run of registers.
#[derive(Debug)]
pub struct Port {
    pub file: File,
    pub bit: u8,
    /// The file's first register, unless the back end keeps no account of it.
    pub first: Option<PhysReg>,
    /// The field's greatest value.
    pub ones: u8,
    pub width: u8,
    pub is_written: bool,
    /// Its reuse flag, if gpuc sets that.
    pub reuse_bit: Option<u8>,
    /// How the first register of the run is read or written, and how the others are.
    readers: [Party; 2],
    writers: [Party; 2],
    /// The instruction's unit as a reader, for the writes that follow.
    pub unit: Party,
}

impl Port {
    pub fn reader(&self, part: u8) -> Party {
        self.readers[usize::from(part > 0)]
    }

    pub fn writer(&self, part: u8) -> Party {
        self.writers[usize::from(part > 0)]
    }
}

/// A pipe that takes a warp's instruction over several cycles, during which another cannot enter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    None,
    Alu,
    Fma,
    Half,
    Double,
    Tensor,
    Special,
    Memory,
}

pub const PIPES: usize = Pipe::Memory as usize + 1;

#[derive(Debug)]
pub struct Shape {
    pub opcode: Opcode,
    /// The fields of its ports are all ones.
    pub word: u128,
    pub places: Vec<Place>,
    /// In the order of the operands.
    pub ports: Vec<Port>,
    pub unit: Unit,
    /// It has one if it needs scoreboards.
    pub queue: Option<Queue>,
    /// The nominal cycles until a result with a scoreboard is written.
    pub latency: u8,
    pub least_stall: u8,
    /// Without a guard, control never passes from it to the next instruction.
    pub ends_path: bool,
    pub pipe: Pipe,
    /// The cycles for which it fills its pipe.
    pub interval: u8,
    /// The cycles after which any instruction but a matrix product may follow it, and after which that may too.
    pub settles: [u8; 2],
}

/// No instruction has more operands and parts of a name than half of this.
const KEY_WORDS: usize = 40;
const KEPT_BITS: u32 = 12;
/// How many places from its own a key may be kept.
const PROBES: usize = 16;

/// Equal texts may have several addresses, and then share a shape through this slower table.
type Spelling = (Arch, String, Vec<Pattern>);
type Kept = (Box<[u64]>, Option<&'static Shape>);

/// The compiler asks for a bounded number of shapes, so they are never freed.
static BY_SPELLING: LazyLock<Mutex<FxHashMap<Spelling, Option<&'static Shape>>>> = LazyLock::new(Default::default);
/// A hash table whose places are written once, so that reading takes no lock.
static BY_KEY: [OnceLock<Kept>; 1 << KEPT_BITS] = [const { OnceLock::new() }; 1 << KEPT_BITS];

/// Writes a request for a shape as numbers. A text stands for itself by its address, so no characters are compared.
fn key_of<'k>(key: &'k mut [u64; KEY_WORDS], arch: Arch, name: Name, operands: &[Pattern]) -> &'k [u64] {
    key[0] = u64::from(arch.number) << 32 | u64::from(arch.suffix.unwrap_or('\0'));
    let mut end = 1;
    let mut add = |code: u32, text: &'static str| {
        (key[end], key[end + 1]) = (u64::from(code) << 32 | text.len() as u64, text.as_ptr().addr() as u64);
        end += 1 + usize::from(!text.is_empty());
    };
    name.iter().filter(|part| !part.is_empty()).for_each(|part| add(0, part));
    operands.iter().for_each(|pattern| add(pattern.code(), pattern.text));
    &key[..end]
}

impl Shape {
    /// Returns `None` if the architecture has no such instruction.
    pub fn find(arch: Arch, name: Name, operands: &[Pattern]) -> Option<&'static Shape> {
        let mut words = [0; KEY_WORDS];
        let key = key_of(&mut words, arch, name, operands);
        let mix = |hash: u64, word: &u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let first = (key.iter().fold(0, mix) >> (64 - KEPT_BITS)) as usize;
        for place in BY_KEY[first..].iter().take(PROBES) {
            let (known, shape) = place.get_or_init(|| (key.into(), Shape::spelled(arch, name, operands)));
            if **known == *key {
                return *shape;
            }
        }
        Shape::spelled(arch, name, operands)
    }

    #[cold]
    fn spelled(arch: Arch, name: Name, operands: &[Pattern]) -> Option<&'static Shape> {
        let mut shapes = BY_SPELLING.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || Shape::new(arch, name, operands).map(|shape| &*Box::leak(Box::new(shape)));
        *shapes.entry((arch, name.join("."), operands.to_vec())).or_insert_with(make)
    }

    fn new(arch: Arch, name: Name, patterns: &[Pattern]) -> Option<Shape> {
        let operands: Vec<Operand> = patterns.iter().map(|pattern| pattern.operand()).collect();
        let Template { word, instruction, places } = Template::new(name, &operands, arch).ok()?;
        let unit = Unit::of(&instruction, arch);
        let mut ports = Vec::new();
        for (pattern, place) in patterns.iter().zip(&places) {
            add_ports(&mut ports, pattern, place, &instruction, arch)?;
        }
        let word = ports.iter().fold(word, |word, port| word | u128::from(port.ones) << port.bit);
        let (pipe, interval) = pipe_of(&instruction, unit, arch);
        Some(Shape {
            opcode: instruction.opcode,
            word,
            places,
            unit,
            queue: unit.queue(&instruction, arch, Margin::Safe),
            latency: hazards::nominal_latency(&instruction, arch),
            least_stall: hazards::least_stall(&instruction, arch, Margin::Safe),
            ends_path: instruction.opcode == Opcode::EXIT
                || (instruction.opcode == Opcode::BRA && instruction.modifiers.is_empty()),
            pipe,
            interval,
            settles: settling_cycles(&ports, unit, arch),
            ports,
        })
    }
}

impl Pattern {
    /// A number that differs for every kind and signs, and is never zero.
    fn code(self) -> u32 {
        let [kind, a, b] = match self.kind {
            Kind::Register(slot) => [1, slot as u8, 0],
            Kind::Uniform(slot) => [2, slot as u8, 0],
            Kind::Predicate(slot) => [3, slot as u8, 0],
            Kind::UniformTrue => [4, 0, 0],
            Kind::Barrier => [5, 0, 0],
            Kind::Number => [6, 0, 0],
            Kind::Mask(bits) => [7, bits, 0],
            Kind::Target => [8, 0, 0],
            Kind::Name => [9, 0, 0],
            Kind::Constant { bank, index } => [10, bank, index as u8],
            Kind::Address { base, uniform, descriptor } => [11, base as u8, (uniform as u8) << 4 | descriptor as u8],
        };
        u32::from_le_bytes([kind, a, b, self.signs])
    }

    fn operand(self) -> Operand {
        let number = |slot| match slot {
            Slot::Absent => None,
            Slot::Constant => Some(RZ),
            Slot::Open => Some(0),
        };
        let or_zero = |slot| number(slot).unwrap_or(RZ);
        let value = match self.kind {
            Kind::Register(slot) => Value::Register(or_zero(slot)),
            Kind::Uniform(slot) => Value::Uniform(or_zero(slot)),
            Kind::Predicate(slot) => Value::Predicate(or_zero(slot) & PT),
            Kind::UniformTrue => Value::UniformPredicate(PT),
            Kind::Barrier => Value::Barrier(0),
            Kind::Number => Value::Integer(0),
            Kind::Mask(bits) => Value::Integer(bits.into()),
            Kind::Target => Value::Target(0),
            Kind::Name => return Operand::new(Value::Name(self.text)),
            Kind::Constant { bank, index } => {
                Value::Constant(Constant { bank, index: number(index), uniform: None, offset: 0 })
            }
            Kind::Address { base, uniform, descriptor } => Value::Address(Address {
                space: "",
                descriptor: number(descriptor),
                base: number(base),
                base_width: 1,
                uniform: number(uniform),
                offset: 0,
            }),
        };
        let [negate, absolute, invert] = [1, 2, 4].map(|bit| self.signs & bit != 0);
        Operand { negate, absolute, invert, selector: self.text, ..Operand::new(value) }
    }

    /// What each of the fields in [`Place::register_bits`] holds.
    fn slots(self) -> [Slot; 3] {
        let only = |slot| [slot, Slot::Absent, Slot::Absent];
        match self.kind {
            Kind::Register(slot) | Kind::Uniform(slot) | Kind::Predicate(slot) | Kind::Constant { index: slot, .. } => {
                only(slot)
            }
            Kind::Barrier => only(Slot::Open),
            Kind::Address { base, uniform, descriptor } => [base, uniform, descriptor],
            Kind::UniformTrue | Kind::Number | Kind::Mask(_) | Kind::Target | Kind::Name => only(Slot::Absent),
        }
    }
}

/// Fails if the instruction leaves one of the operand's registers unused.
fn add_ports(
    ports: &mut Vec<Port>,
    pattern: &Pattern,
    place: &Place,
    instruction: &Instruction,
    arch: Arch,
) -> Option<()> {
    let unit = Unit::of(instruction, arch);
    let mut accesses = instruction.accesses().into_iter().filter(|access| access.operand == Some(place.operand));
    for (bit, _) in place.register_bits().into_iter().zip(pattern.slots()).filter(|&(_, slot)| slot == Slot::Open) {
        let access = accesses.next()?;
        let register = Register { file: access.file, number: 0 };
        let touches =
            [0, 1].map(|part| Touch { register, is_written: access.is_written, operand: access.operand, part });
        let is_cached =
            access.slot.is_some() && access.count == 1 && matches!(unit, Unit::Alu | Unit::Either | Unit::Fma);
        ports.push(Port {
            file: access.file,
            bit: bit?,
            first: match access.file {
                File::Register => Some(R0),
                File::Uniform => Some(UR0),
                File::Predicate => Some(P0),
                File::UniformPredicate | File::Barrier => None,
            },
            ones: match access.file {
                File::Register => RZ,
                File::Uniform if arch.number >= 100 => RZ,
                File::Uniform => 0x3f,
                File::Predicate | File::UniformPredicate => PT,
                File::Barrier => 0xf,
            },
            width: access.count,
            is_written: access.is_written,
            reuse_bit: place.reuse_bit().filter(|_| is_cached),
            readers: touches.map(|touch| Party::of(access.file, unit.reading(instruction, touch))),
            writers: touches.map(|touch| Party::of(access.file, Reader::By(unit.writing(instruction, touch)))),
            unit: Party::of(access.file, Reader::By(unit)),
        });
    }
    Some(())
}

/// The intervals are those that ptxas leaves between two instructions of one pipe.
fn pipe_of(instruction: &Instruction, unit: Unit, arch: Arch) -> (Pipe, u8) {
    let has_two_float_pipes = arch.number > 80;
    match unit {
        Unit::Fma if has_two_float_pipes && !matches!(instruction.opcode, Opcode::IMAD | Opcode::IDP) => {
            (Pipe::None, 1)
        }
        Unit::Alu | Unit::Pair => (Pipe::Alu, 2),
        Unit::Fma | Unit::WideHigh => (Pipe::Fma, 2),
        Unit::Half | Unit::HalfCompare => (Pipe::Half, 2),
        Unit::Double | Unit::Variable(Queue::Double) => (Pipe::Double, 2),
        Unit::Tensor(_) | Unit::Variable(Queue::Matrix) => (Pipe::Tensor, 4),
        Unit::Variable(Queue::Special) => (Pipe::Special, 2),
        Unit::Variable(Queue::Global | Queue::Shared | Queue::Texture) => (Pipe::Memory, 2),
        _ => (Pipe::None, 1),
    }
}

fn settling_cycles(ports: &[Port], unit: Unit, arch: Arch) -> [u8; 2] {
    use Unit::*;
    if matches!(unit, Variable(_) | Control) {
        return [0; 2];
    }
    let units = [Alu, Fma, WideHigh, Half, HalfCompare, Double, UniformMove, Control, Variable(Queue::Global)];
    let mut cycles = [0; 2];
    for port in ports {
        let (file, writer) = (port.file, port.writer(1).unit());
        let read_by = |reader| hazards::read_after_write(arch, Margin::Safe, file, writer, reader);
        let before = |other| match port.is_written {
            true => read_by(Reader::By(other)).max(hazards::write_after_write(arch, Margin::Safe, file, writer, other)),
            false => hazards::write_after_read(arch, Margin::Safe, file, unit, other),
        };
        cycles[0] = units.into_iter().map(before).fold(cycles[0], u8::max);
        if port.is_written && file == File::Register {
            cycles[1] = cycles[1].max(read_by(Reader::Accumulator));
        }
    }
    [cycles[0], cycles[0].max(cycles[1])]
}
