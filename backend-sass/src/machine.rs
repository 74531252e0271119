//! Machine instructions on virtual registers, in SSA form.
//!
//! Every register is 32 bits wide or a predicate. A pair or a quad is a demand of one instruction.

use gpuc_base::Span;
use gpuc_isa_fermi::{Instruction, Operand};
use gpuc_middle::FuncId;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Predicate,
    /// The condition code. There is one, and selection never lets two values of it overlap.
    Carry,
}

#[derive(Clone, Copy, Debug)]
pub struct RegInfo {
    pub class: Class,
    /// Its value, if one move makes it again.
    pub constant: Option<Operand>,
    /// A constant that nothing defines. It stands only where a move is due anyway: on edges and in calls.
    pub floating: bool,
}

/// A register of the chip: a general one by its number, or a predicate from [`PREDICATES`] on.
pub type Place = u8;
pub const PREDICATES: Place = 64;
/// A bit for each [`Place`].
pub type Places = u128;

/// Where an instruction names a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Operand(u8),
    Guard,
    /// Nowhere: it follows another in a group, or it is the condition code.
    Implied,
    /// The calling convention has chosen its place.
    Fixed,
}

/// One register that an instruction reads or writes. Those of a group stand together.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub reg: Reg,
    pub field: Field,
    pub is_def: bool,
    /// Its position in its group, and the group's size.
    pub lane: u8,
    pub count: u8,
    /// Nothing reads the value after this instruction.
    pub is_last: bool,
    pub place: Place,
}

impl Mention {
    pub fn new(reg: Reg, field: Field, is_def: bool) -> Mention {
        Mention { reg, field, is_def, lane: 0, count: 1, is_last: false, place: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pure,
    /// It reads memory that may change, and goes if nothing uses its result.
    Load,
    Effect,
    /// It reaches into the caller's frame: the size of the own frame is yet to be added to its offset.
    CallerFrame,
    /// With the places that the callee may change.
    Call(FuncId, Places),
    /// No code: it only defines the parameters or uses the results.
    Boundary,
    /// No code: its guard is the condition of the block's branch.
    Condition,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub machine: Instruction,
    pub mentions: SmallVec<[Mention; 5]>,
    pub role: Role,
    pub span: Span,
}

impl Inst {
    pub fn defs(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(|mention| mention.is_def)
    }

    pub fn uses(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(|mention| !mention.is_def)
    }
}

/// Blocks are named by their positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    Jump(usize),
    /// To the first block if the condition holds.
    Branch {
        to: [usize; 2],
        divergent: bool,
    },
    Return,
    Exit,
    #[default]
    Trap,
}

impl End {
    pub fn successors(&self) -> &[usize] {
        match self {
            End::Jump(to) => std::slice::from_ref(to),
            End::Branch { to, .. } => to,
            _ => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [usize] {
        match self {
            End::Jump(to) => std::slice::from_mut(to),
            End::Branch { to, .. } => to,
            _ => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Reg>,
    pub insts: Vec<Inst>,
    pub end: End,
    /// For the parameters of the block that it jumps to. A branch leads to blocks that nothing else leads to.
    pub args: Vec<Reg>,
    pub end_span: Span,
    pub predecessors: SmallVec<[usize; 2]>,
    /// The first and the last block of the innermost loop around it.
    pub around: Option<(usize, usize)>,
}

/// Blocks stand in reverse postorder, with each loop's together.
#[derive(Debug, Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    pub regs: Vec<RegInfo>,
    /// The part of the frame that is known before registers are allocated.
    pub frame_bytes: u32,
    pub barriers: u32,
}

impl Body {
    pub fn add_reg(&mut self, class: Class) -> Reg {
        self.regs.push(RegInfo { class, constant: None, floating: false });
        Reg(self.regs.len() as u32 - 1)
    }
}
