//! A shape is an instruction without its registers and numbers. The table is searched once for each, and the process
//! keeps the answer with what the scheduler needs to know of it.

use std::sync::{LazyLock, RwLock};

use gpuc_base::Arch;
use gpuc_isa_hazards::{self as hazards, Margin, Queue, Reader, Register, Touch, Unit};
use gpuc_isa_modern::{Address, Constant, File, Instruction, Opcode, Operand, PT, Place, RZ, Template, Value};
use rustc_hash::FxHashMap;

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
    /// The field's greatest value.
    pub ones: u8,
    pub width: u8,
    pub is_written: bool,
    /// Its reuse flag, if gpuc sets that.
    pub reuse_bit: Option<u8>,
    /// How the first register of the run is read or written, and how the others are.
    readers: [Reader; 2],
    writers: [Unit; 2],
}

impl Port {
    pub fn reader(&self, part: u8) -> Reader {
        self.readers[usize::from(part > 0)]
    }

    pub fn writer(&self, part: u8) -> Unit {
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

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    arch: Arch,
    name: Name<'a>,
    operands: &'a [Pattern],
}

static SHAPES: LazyLock<RwLock<FxHashMap<Key<'static>, Option<&'static Shape>>>> = LazyLock::new(Default::default);

impl Shape {
    /// Returns `None` if the architecture has no such instruction.
    pub fn find(arch: Arch, name: Name, operands: &[Pattern]) -> Option<&'static Shape> {
        {
            let shapes = SHAPES.read().unwrap_or_else(|poisoned| poisoned.into_inner());
            let shapes: &FxHashMap<Key, _> = &shapes;
            if let Some(&known) = shapes.get(&Key { arch, name, operands }) {
                return known;
            }
        }
        // The compiler asks for a bounded number of shapes, so they are never freed.
        let shape = Shape::new(arch, name, operands).map(|shape| &*Box::leak(Box::new(shape)));
        let key = Key { arch, name: name.to_vec().leak(), operands: operands.to_vec().leak() };
        SHAPES.write().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(key, shape);
        shape
    }

    fn new(arch: Arch, name: Name, patterns: &[Pattern]) -> Option<Shape> {
        let operands: Vec<Operand> = patterns.iter().map(|pattern| pattern.operand()).collect();
        let Template { word, instruction, places } = Template::new(name, &operands, arch).ok()?;
        let unit = Unit::of(&instruction, arch);
        let mut ports = Vec::new();
        for (pattern, place) in patterns.iter().zip(&places) {
            add_ports(&mut ports, pattern, place, &instruction, arch)?;
        }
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
            readers: touches.map(|touch| unit.reading(instruction, touch)),
            writers: touches.map(|touch| unit.writing(instruction, touch)),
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
        let (file, writer) = (port.file, port.writer(1));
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
