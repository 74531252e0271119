//! Machine instructions on virtual registers, in SSA form, for any family.
//!
//! A virtual register holds one word or one predicate. A *vector* is a run of aligned, consecutive registers that one
//! instruction demands for an operand. Each of its *lanes* is a virtual register of its own.

use std::fmt::Debug;

use gpuc_base::Span;
use gpuc_middle::FuncId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::registers::{Class, FileKind, PhysReg, RegSet, RegisterFile};

/// All that the shared passes know of a family of chips.
pub trait Family: Copy + Debug + Default {
    /// The family's own form of an instruction. The shared passes only carry it along.
    type Instruction: Clone + Debug;
    /// A value that one move can put in a register.
    type Constant: Copy + Debug;

    /// The register files, indexed by [`Class`].
    const FILES: &'static [RegisterFile];
    /// This many general values may be live at once at no cost in occupancy.
    const FREE_PRESSURE: u32;

    /// Changes an instruction so that it no longer writes a result of this class, which nothing reads.
    fn discard_result(instruction: &mut Self::Instruction, class: Class);

    /// Whether an instruction reads its sources well after it is issued, so that overwriting one soon means a wait.
    fn reads_late(_instruction: &Self::Instruction) -> bool {
        false
    }
}

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegInfo<F: Family> {
    pub class: Class,
    /// Its value, if it can be rematerialised instead of spilled.
    pub constant: Option<F::Constant>,
    /// It is a constant that no instruction defines. Only the arguments of blocks and calls may be such registers,
    /// because the allocator emits a move for those anyway.
    pub lacks_def: bool,
}

impl<F: Family> RegInfo<F> {
    pub fn file(&self) -> &'static RegisterFile {
        &F::FILES[usize::from(self.class.0)]
    }

    pub fn is_general(&self) -> bool {
        self.file().kind == FileKind::General
    }
}

/// Where an instruction names a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// In the operand at this position.
    Operand(u8),
    Guard,
    /// Nowhere: it is a later lane of a vector, or of an implicit file.
    Implied,
    /// Nowhere: the calling convention has chosen its physical register.
    Fixed,
}

/// One register that an instruction reads or writes. The lanes of a vector are adjacent in the instruction's list.
#[derive(Clone, Copy, Debug)]
pub struct RegOperand {
    pub reg: Reg,
    pub field: Field,
    pub is_def: bool,
    /// Its position in its vector, and the vector's width. A scalar is lane 0 of 1.
    pub lane: u8,
    pub width: u8,
    /// Nothing reads the value after this instruction. Liveness analysis sets it.
    pub is_last: bool,
    /// The allocator sets it, unless the field is [`Field::Fixed`].
    pub phys: PhysReg,
}

impl RegOperand {
    pub fn new(reg: Reg, field: Field, is_def: bool) -> RegOperand {
        RegOperand { reg, field, is_def, lane: 0, width: 1, is_last: false, phys: PhysReg(0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pure,
    /// It reads memory that may change. It is removed if nothing uses its result.
    Load,
    Effect,
    /// It accesses the caller's frame, so the size of this function's frame must later be added to its offset.
    CallerFrame,
    /// [`Body::clobbers`] has the registers that the callee may change.
    Call(FuncId),
    /// A pseudo-instruction that defines the function's parameters or uses its results.
    Boundary,
    /// A pseudo-instruction whose guard is the condition of the block's branch.
    Condition,
}

#[derive(Clone, Debug)]
pub struct Inst<F: Family> {
    pub machine: F::Instruction,
    pub regs: SmallVec<[RegOperand; 5]>,
    pub role: Role,
    pub span: Span,
}

impl<F: Family> Inst<F> {
    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs.iter().filter(|operand| operand.is_def)
    }

    pub fn uses(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs.iter().filter(|operand| !operand.is_def)
    }
}

/// A block's terminator. Blocks are named by their positions in the body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    Jump(usize),
    /// It goes to the first block if the condition holds. Each of the two has no other predecessor.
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

/// The blocks of a loop, which are consecutive.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: usize,
    pub last: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Block<F: Family> {
    pub params: Vec<Reg>,
    pub insts: Vec<Inst<F>>,
    pub end: End,
    /// The values for the parameters of the block that it jumps to. A branch passes none.
    pub args: Vec<Reg>,
    pub end_span: Span,
    pub predecessors: SmallVec<[usize; 2]>,
    pub innermost_loop: Option<Loop>,
}

/// A function. Its blocks are in reverse postorder, with those of each loop together.
#[derive(Debug, Default)]
pub struct Body<F: Family> {
    pub blocks: Vec<Block<F>>,
    pub regs: Vec<RegInfo<F>>,
    /// For each function that it calls, the registers that the call may change.
    pub clobbers: FxHashMap<FuncId, RegSet>,
    /// The part of the frame that is known before registers are allocated.
    pub frame_bytes: u32,
    pub barriers: u32,
}

impl<F: Family> Body<F> {
    pub fn add_reg(&mut self, class: Class) -> Reg {
        self.regs.push(RegInfo { class, constant: None, lacks_def: false });
        Reg(self.regs.len() as u32 - 1)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst<F>> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// The registers that any of its calls may change.
    pub fn clobbered_by_calls(&self) -> RegSet {
        self.clobbers.values().fold(RegSet::EMPTY, |all, &clobbers| all | clobbers)
    }
}
