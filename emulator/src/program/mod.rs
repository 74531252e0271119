//! A kernel in the form that all decoders produce: blocks of lane operations on 32-bit registers.
//!
//! A 64-bit value is two registers, and a predicate is a register whose first word holds one bit for each lane.
//! Constants, parameters and thread indices are registers too, filled before a warp starts, so an operation has
//! only one kind of operand.

mod batch;
mod builder;
mod flow;
mod layout;
mod link;
mod marks;
mod notes;
mod script;
mod tidy;
mod uniform;

use std::sync::Arc;

use gpuc_isa_hazards::Timing;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::{Chain, Chains, Kind, Row, Warp};
use crate::fault::{Flow, Place};
pub use builder::{Builder, set_wide, wide};
pub use marks::{Class, Declared, Facts, Instruction, Mark, Scope};
pub use notes::Notes;
pub use script::{BlockScript, Part, Script};
pub use uniform::UniformRead;

/// A register. The decoders number them freely; linking turns each into its byte offset in a warp's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(u32);

impl Reg {
    /// Zero in every lane, and the predicate that is never true.
    pub const ZERO: Reg = Reg(0);
    /// Takes the results that nobody wants.
    pub const SINK: Reg = Reg(1);
    /// The end of the local memory that each thread may use.
    pub const LOCAL_END: Reg = Reg(2);
    /// `SINK` and `LOCAL_END` after linking.
    pub const LINKED_SINK: Reg = Reg(size_of::<Row>() as u32);
    pub const LINKED_LOCAL_END: Reg = Reg(2 * size_of::<Row>() as u32);

    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0 as usize
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The low and the high half of a value. A narrow value has `Reg::ZERO` as its high half.
pub type Pair = [Reg; 2];

/// A predicate or its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cond {
    pub reg: Reg,
    /// All ones if the predicate is negated, and otherwise zero.
    pub flip: u32,
}

impl Cond {
    pub const NEVER: Cond = Cond::of(Reg::ZERO);
    pub const ALWAYS: Cond = Cond { reg: Reg::ZERO, flip: !0 };

    pub const fn of(reg: Reg) -> Cond {
        Cond { reg, flip: 0 }
    }

    pub fn negated_if(self, negate: bool) -> Cond {
        Cond { flip: if negate { !self.flip } else { self.flip }, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    #[default]
    Generic,
    Global,
    Shared,
    Local,
    /// The shared memory of the block with this rank in the cluster. Only resolving an address gives it.
    Remote(u8),
    /// A bank of constants. Bank 0 holds the kernel's parameters.
    Bank(u8),
}

pub const BANKS: usize = 32;

/// What a memory operation touches.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub space: Space,
    pub base: Pair,
    pub offset: i32,
}

impl Address {
    /// One lane's address in a custom operation, which reads the base as its two operands from `position`.
    pub fn of_lane(&self, inputs: &[Row], position: usize, lane: usize) -> u64 {
        wide(inputs, position, lane).wrapping_add_signed(self.offset.into())
    }

    pub fn further(self, bytes: usize) -> Address {
        Address { offset: self.offset + bytes as i32, ..self }
    }
}

/// The value that a register has before the warp starts, and keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Preset {
    Constant(u32),
    Bank {
        bank: u8,
        offset: u32,
    },
    Thread(u8),
    Block(u8),
    BlockShape(u8),
    GridShape(u8),
    ClusterShape(u8),
    /// 1 if the kernel or its launch gives a shape for clusters.
    IsExplicitCluster,
    /// The low or the high half of the address of a cooperative launch's workspace. Other launches have zero.
    Workspace(u8),
    RankInCluster,
    Lane,
    Warp,
    /// The sizes of the two parts of shared memory. The dynamic part follows the static one.
    StaticShared,
    DynamicShared,
}

/// An operation too rare to have a handler of its own. It gets its operands' rows and fills its results' rows,
/// for the lanes in the warp's mask.
pub type Routine = Arc<dyn Fn(&mut Warp<'_>, &[Row], &mut [Row]) -> Flow + Send + Sync>;

pub struct Custom {
    pub routine: Routine,
    pub writes: Vec<Reg>,
    pub reads: Vec<Reg>,
    pub mark: Mark,
}

/// The kinds of entry on Fermi's reconvergence stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// The other side of a branch that diverged.
    Diverged,
    Sync,
    Break,
    Continue,
    Return,
    LongJump,
}

/// What the lanes that pass a block's guard do at its end. The others go to its `next`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(BlockId),
    Call(BlockId),
    /// A jump or call to the block that the program's `targets` give for each lane's value.
    Indirect {
        target: Reg,
        call: bool,
    },
    Finish,
    /// A barrier. `threads` is zero for the whole block. The warp learns how many threads had `vote` true.
    Barrier {
        id: Reg,
        threads: Reg,
        vote: Cond,
        wait: bool,
    },
    /// Waits for the lanes in `members`, then runs a custom operation across them.
    Collective {
        members: Reg,
        custom: u32,
    },
    Push(Token, BlockId),
    Pop(Token),
    /// A jump to the address in a register, which returns from a call.
    Return(Reg),
    /// Waits for the lanes in a convergence barrier, whose mask each of them has in this register.
    Join(Reg),
    /// Lanes that have different values in the register go on apart.
    Split(Reg),
    /// Lets the warp's other lanes run, if these seem to be waiting for something.
    Yield,
}

/// An operation before linking.
#[derive(Clone)]
pub struct Step {
    pub kind: Kind,
    pub writes: SmallVec<[Reg; 4]>,
    pub reads: SmallVec<[Reg; 6]>,
    pub immediate: u32,
    pub space: Space,
    pub guard: Cond,
    pub source: u32,
    pub mark: Mark,
    /// The operation's result may be how the thread polls for another thread.
    polls: bool,
    /// Other threads must see all of this access or none of it.
    is_indivisible: bool,
}

/// A block before linking.
#[derive(Clone)]
struct Draft {
    steps: Vec<Step>,
    timings: Vec<Timing>,
    tail: Tail,
}

/// All of a block but its operations.
#[derive(Clone, Copy)]
pub struct Tail {
    /// How many source instructions the block stands for.
    pub instructions: u32,
    pub guard: Cond,
    pub exit: Exit,
    pub next: BlockId,
    pub source: u32,
}

pub struct Block {
    pub chain: Option<Chain>,
    /// The further chains of a long block.
    pub more: Box<[Chain]>,
    pub polls: bool,
    pub tail: Tail,
    /// The schedule of each instruction, for machine code that has one.
    pub timings: Box<[Timing]>,
    pub uniform_reads: Box<[UniformRead]>,
    /// A bit for the number of each of those.
    pub read_uniforms: u128,
}

/// How the lanes of a warp diverge and reconverge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Each lane has its own position and makes progress, as PTX promises from sm_70 on.
    Independent,
    /// PTX for earlier targets. Lanes that have left a loop or a branch wait for those that are still in it.
    InStep,
    /// The code says where lanes rejoin, with entries on a reconvergence stack.
    Stack,
    /// The code says where lanes rejoin, with convergence barriers, as it does from sm_70 on.
    Explicit,
}

/// The registers that a recursive function saves on entry.
#[derive(Default)]
pub struct Saved {
    pub values: Vec<Reg>,
    pub predicates: Vec<Reg>,
}

pub struct Program {
    pub policy: Policy,
    /// The architecture, if the program is machine code. PTX has none.
    pub machine: Option<gpuc_base::Arch>,
    pub entry: BlockId,
    pub blocks: Vec<Block>,
    pub chains: Chains,
    pub places: Vec<Place>,
    pub customs: Vec<Custom>,
    pub saved: Vec<Saved>,
    pub targets: FxHashMap<u32, BlockId>,
    pub presets: Vec<(Reg, Preset)>,
    pub registers: usize,
    /// The script, which only a watched program has.
    pub script: Option<Box<Script>>,
}

impl Tail {
    fn registers(&mut self) -> SmallVec<[&mut Reg; 4]> {
        let mut all: SmallVec<[&mut Reg; 4]> = SmallVec::new();
        all.push(&mut self.guard.reg);
        match &mut self.exit {
            Exit::Indirect { target: reg, .. } | Exit::Return(reg) | Exit::Join(reg) | Exit::Split(reg) => {
                all.push(reg)
            }
            Exit::Barrier { id, threads, vote, .. } => all.extend([id, threads, &mut vote.reg]),
            Exit::Collective { members, .. } => all.push(members),
            Exit::Jump(_) | Exit::Call(_) | Exit::Finish | Exit::Push(..) | Exit::Pop(_) | Exit::Yield => {}
        }
        all
    }
}
