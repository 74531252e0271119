//! sm_75 to sm_120 as the shared passes see them: the register files, and an instruction as a word with open fields.

use gpuc_base::Span;
use gpuc_isa_modern::{Opcode, PT};
use gpuc_middle::{FuncId, GlobalId};

use super::abi;
use super::shape::{Port, Shape};
use super::word::Word;
use crate::machine::{self, Family};
pub use crate::machine::{End, Field, Loop, Reg, RegOperand, Role};
use crate::registers::{Class, FileKind, RegisterFile};
pub use crate::registers::{PhysReg, RegSet};

pub type Body = machine::Body<Modern>;
pub type Block = machine::Block<Modern>;
pub type Inst = machine::Inst<Modern>;
pub type RegInfo = machine::RegInfo<Modern>;

pub const GENERAL: Class = Class(0);
pub const PREDICATE: Class = Class(1);

pub const R0: PhysReg = PhysReg(0);
/// Selection places uniform registers itself, so they are in no file.
pub const UR0: PhysReg = PhysReg(256);
pub const P0: PhysReg = PhysReg(320);
pub const PREDICATES: u32 = PT as u32;

/// The registers that NVIDIA's convention lets any routine change.
pub const CALLER_SAVED: RegSet = RegSet::EMPTY.with_mask(R0, 0xfff9 | 3 << abi::FOREIGN_LINK).with_mask(P0, 0x7f);

const GUARD_BIT: u8 = 12;
const GUARD_INVERT_BIT: u8 = 15;

#[derive(Clone, Copy, Debug, Default)]
pub struct Modern;

impl Family for Modern {
    type Instruction = Op;
    type Constant = Word;

    const FILES: &'static [RegisterFile] = &[
        RegisterFile {
            kind: FileKind::General,
            first: R0,
            count: 253,
            reserved: &[R0.plus(abi::SCRATCH), R0.plus(abi::STACK_POINTER)],
            scratch: R0.plus(abi::SCRATCH),
        },
        RegisterFile {
            kind: FileKind::Whole,
            first: P0,
            count: PT as u16,
            reserved: &[],
            scratch: R0.plus(abi::SCRATCH),
        },
    ];

    /// Full occupancy allows 32 registers, of which four are hidden or reserved.
    const FREE_PRESSURE: u32 = 27;

    /// A field that gets no register already names `RZ` or `PT`.
    fn discard_result(_: &mut Op, _: Class) {}

    fn reads_late(op: &Op) -> bool {
        op.shape.queue.is_some()
    }
}

/// An instruction. The fields of its virtual registers are all ones until those are allocated.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub shape: &'static Shape,
    pub word: u128,
    pub order: Order,
    pub tag: Tag,
}

/// Which other instructions one may not pass, apart from those that it shares a register with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Free,
    Read(Extent),
    Write(Extent),
    /// It passes only those that are free.
    Fence,
    /// It passes none.
    Wall,
}

/// The memory that an access may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// A bit for each space, and [`Extent::VOLATILE`].
    pub spaces: u8,
    /// It is zero if nothing is known but the spaces.
    pub bytes: u8,
    /// The value of the IR that the address is an offset from.
    pub base: u32,
    pub offset: i32,
}

impl Extent {
    pub const GLOBAL: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const LOCAL: u8 = 4;
    /// All volatile accesses keep their order.
    pub const VOLATILE: u8 = 8;

    pub fn anywhere_in(spaces: u8) -> Extent {
        Extent { spaces, ..Extent::default() }
    }

    pub fn may_overlap(self, other: Extent) -> bool {
        let is_comparable =
            self.bytes != 0 && other.bytes != 0 && (self.base, self.spaces) == (other.base, other.spaces);
        let is_before = |a: Extent, b: Extent| a.offset + i32::from(a.bytes) <= b.offset;
        self.spaces & other.spaces != 0 && !(is_comparable && (is_before(self, other) || is_before(other, self)))
    }
}

/// A place in a function's code.
pub type Label = u32;

/// What the later stages must do for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    None,
    /// It is no instruction, and only marks a place.
    Label(Label),
    /// Its last operand is the distance to this place.
    To(Label),
    /// Its last operand is the offset of this place in the section, or a word of its address.
    Offset(Label),
    Address {
        of: Label,
        is_high: bool,
    },
    /// Its last operand is a part of a variable's address, which a relocation of this kind gives it.
    Variable(GlobalId, u32),
    Call(FuncId),
    /// Its last operand is the distance to the start of the section.
    Return,
    /// It accesses this offset in the caller's frame.
    CallerFrame(i32),
    /// It holds the warp until it is over.
    Drain,
    /// The next fence waits for its result.
    Awaited,
    /// It only orders others, and is not written.
    Omitted,
    /// It ends a group of asynchronous copies.
    Commit,
    /// It is an operation of a warp's lanes, which the cubin lists for debuggers.
    Group,
    /// The instructions from the first of these to the second may part the lanes.
    Parting,
    Parted,
    /// It stands for the condition that the warp has diverged.
    Diverged,
}

/// A predicate, and whether it is inverted.
pub type Guard = (u8, bool);

pub const ALWAYS: Guard = (PT, false);

impl Op {
    pub fn is(&self, opcode: Opcode) -> bool {
        self.shape.opcode == opcode
    }

    pub fn tagged(self, tag: Tag) -> Op {
        Op { tag, ..self }
    }

    pub fn guard(&self) -> Guard {
        ((self.word >> GUARD_BIT) as u8 & PT, self.word >> GUARD_INVERT_BIT & 1 != 0)
    }

    pub fn guarded(self, (predicate, invert): Guard) -> Op {
        let bits = u128::from(predicate) << GUARD_BIT | u128::from(invert) << GUARD_INVERT_BIT;
        Op { word: self.word & !(0xf << GUARD_BIT) | bits, ..self }
    }

    pub fn set_register(&mut self, port: &Port, number: u8) {
        let change = ((self.word >> port.bit) as u8 ^ number) & port.ones;
        self.word ^= u128::from(change) << port.bit;
    }

    /// Sets the number in the operand at `position`, counted from the last. The caller has checked that it fits.
    pub fn set_number(&mut self, position: usize, number: i64) {
        let place = &self.shape.places[self.shape.places.len() - 1 - position];
        self.word = place.with_number(self.word, number).expect("the number is within the limits of a function");
    }

    /// The first register in a port, unless that names a constant such as `RZ`, or a convergence barrier.
    #[inline]
    pub fn register_in(&self, port: &Port) -> Option<PhysReg> {
        let number = (self.word >> port.bit) as u8 & port.ones;
        Some(port.first.filter(|_| number != port.ones)?.plus(number))
    }

    /// Each physical register that it names, with its port and its position there.
    #[inline]
    pub fn for_each_register(&self, mut visit: impl FnMut(PhysReg, &'static Port, u8)) {
        for port in &self.shape.ports {
            if let Some(first) = self.register_in(port) {
                for part in 0..port.width {
                    visit(first.plus(part), port, part);
                }
            }
        }
    }
}

/// An instruction on physical registers.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub op: Op,
    pub span: Span,
}
