//! What decoders record for a watcher, beyond what running a kernel needs.

use rustc_hash::FxHashMap;

use super::builder::Role;
use super::{BlockId, Builder, Cond, Exit, Notes, Reg, Space, flow};
use crate::Watch;

/// The kind of work that an instruction does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// Arithmetic and logic on integers and predicates.
    Integer,
    /// Arithmetic in single and half precision.
    Float,
    Double,
    /// Reciprocals, roots, logarithms and similar functions.
    Special,
    Compare,
    Convert,
    /// Copies and selections, and the passing of parameters.
    Move,
    Load,
    Store,
    Atomic,
    /// Branches, calls, returns, and work on the reconvergence stack.
    Control,
    /// Barriers and fences.
    Barrier,
    /// Votes, shuffles and other operations across a warp.
    Warp,
    Texture,
    Matrix,
    #[default]
    Other,
}

impl Class {
    pub const ALL: [Class; 16] = {
        use Class::*;
        [
            Integer, Float, Double, Special, Compare, Convert, Move, Load, Store, Atomic, Control, Barrier, Warp,
            Texture, Matrix, Other,
        ]
    };

    /// The name as profiles and traces spell it.
    pub fn name(self) -> &'static str {
        match self {
            Class::Integer => "integer",
            Class::Float => "float",
            Class::Double => "double",
            Class::Special => "special",
            Class::Compare => "compare",
            Class::Convert => "convert",
            Class::Move => "move",
            Class::Load => "load",
            Class::Store => "store",
            Class::Atomic => "atomic",
            Class::Control => "control",
            Class::Barrier => "barrier",
            Class::Warp => "warp",
            Class::Texture => "texture",
            Class::Matrix => "matrix",
            Class::Other => "other",
        }
    }
}

/// What an operation means to the checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Plain,
    /// The operation merges parts of words, of which some may rightly be unset.
    Merging,
    /// The operation passes arguments, or serves a call to the driver, so it is not the program's own memory traffic.
    Passing,
    Volatile,
    /// A load of data that nothing may write during the launch.
    ReadOnly,
    /// A `cp.async`, which has not finished until it is waited for.
    AsyncCopy,
    /// A bulk copy into shared memory, which is asynchronous too.
    BulkLoad,
    /// A bulk copy or reduction into global memory.
    BulkStore,
    /// An atomic, or an access that PTX orders as one.
    Strong,
    Exchange,
    /// A compare-and-swap.
    Swap,
    /// A load or a store under one of Fermi's locks.
    Locked,
    Fence,
    Shuffle,
    /// A `__syncwarp` among lanes that are together already. The operation reads their mask.
    WarpBarrier,
    ClusterArrive,
    ClusterWait,
    /// Nothing has written the registers that this operation reads. This and the following operations do nothing but
    /// carry their mark.
    Unset,
    /// The operation reads the base of a frame, which holds the variable with this index.
    Local(u32),
    /// Local memory from the first register's address to the second's is released.
    Release,
    /// The operation reads a quotient's two halves, and then the code of a [`Division`](gpuc_base::notes::Division) or
    /// zero.
    Quotient,
    CommitCopies,
    /// The thread waits for all its groups of copies but this many of the latest.
    AwaitCopies(u32),
    /// The thread's copies so far finish with the `mbarrier` whose address the operation reads.
    TrackCopies,
    /// The operation reads an `mbarrier`'s address, and the predicate that says whether the wait is over.
    AwaitBarrier,
}

/// The threads for which an atomic is atomic, or for which a fence orders accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Block,
    Cluster,
    #[default]
    Device,
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::Block, Scope::Cluster, Scope::Device];
}

/// A variable in memory. The `gap` bytes after it are unused, as are those before a local one.
#[derive(Clone, Debug)]
pub struct Declared {
    pub name: String,
    pub space: Space,
    pub start: u64,
    pub bytes: u64,
    pub gap: u32,
}

#[derive(Clone, Default)]
pub struct Instruction {
    /// The instruction's position among those of the kernel and its functions.
    pub number: u32,
    pub class: Class,
    pub opcode: String,
    pub text: String,
    /// A barrier that threads may reach through different instructions.
    pub is_loose_barrier: bool,
    pub scope: Scope,
}

#[derive(Default)]
pub struct Facts {
    /// The registers of each thread, which only machine code knows.
    pub register_count: Option<u32>,
    /// The instructions, by the index of their source locations. Some locations belong to no instruction.
    pub instructions: Vec<Instruction>,
    /// The block that each instruction starts in, and its source location.
    pub(super) listing: Vec<(BlockId, u32)>,
    pub registers: FxHashMap<Reg, String>,
    pub variables: Vec<Declared>,
    /// The bytes of gaps that the decoder has added to the kernel's shared memory.
    pub shared_gaps: u32,
    /// Where the decoder has put the shared memory that the system keeps. In machine code its place is fixed.
    pub reserved_shared: Option<u32>,
    pub notes: Notes,
    /// The machine code is NVIDIA's, whose records list each `__syncwarp`.
    pub shows_warp_barriers: bool,
}

/// The search for unset registers gives up after this many steps, and takes the rest to be set.
const SEARCH_STEPS: usize = 50_000_000;

impl Builder {
    pub fn is_watched(&self) -> bool {
        self.watch != Watch::Nothing
    }

    pub fn is_checked(&self) -> bool {
        self.watch == Watch::Check
    }

    /// Describes the instruction that has just begun.
    pub fn describe(&mut self, class: Class, opcode: String, text: String) -> &mut Instruction {
        let source = self.source();
        let number = self.facts.listing.len() as u32;
        self.facts.listing.push((self.current, source));
        self.facts.instructions.resize(source as usize, Instruction::default());
        self.facts.instructions.push_mut(Instruction { number, class, opcode, text, ..Instruction::default() })
    }

    pub fn name_register(&mut self, reg: Reg, name: impl ToString) {
        if self.is_checked() {
            self.facts.registers.insert(reg, name.to_string());
        }
    }

    pub fn mark_last(&mut self, mark: Mark) {
        if let Some(step) = self.blocks[self.current.0 as usize].steps.last_mut() {
            step.mark = mark;
        }
    }

    /// An operation that does nothing but tell the checker something.
    pub fn marker(&mut self, mark: Mark, reads: &[Reg]) {
        if self.is_checked() {
            self.custom(&[], reads, |_, _, _| Ok(()));
            self.mark_last(mark);
        }
    }

    /// Tells the checker that from here on the frame at `base` holds these variables.
    pub fn mark_locals(&mut self, base: Reg, locals: Vec<Declared>) {
        for local in locals {
            self.marker(Mark::Local(self.facts.variables.len() as u32), &[base]);
            self.facts.variables.push(local);
        }
    }

    pub fn mark_release(&mut self, start: Reg, end: Reg) {
        self.marker(Mark::Release, &[start, end]);
    }

    /// Starts each function with a mark on the named registers that it may read before it writes them.
    pub(super) fn mark_unset_registers(&mut self) {
        if !self.is_checked() {
            return;
        }
        let mut unset = vec![Vec::new(); self.entries.len()];
        for (function, reg) in self.live_on_entry() {
            unset[function].push(reg);
        }
        for (function, regs) in unset.into_iter().enumerate().filter(|(_, regs)| !regs.is_empty()) {
            self.current = self.entries[function];
            self.marker(Mark::Unset, &regs);
            self.blocks[self.current.0 as usize].steps.rotate_right(1);
        }
    }

    fn live_on_entry(&self) -> Vec<(usize, Reg)> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (from, edges) in flow::edges(self).iter().enumerate() {
            // Machine code has one set of registers for all its functions.
            let across = edges.across.iter().filter(|_| self.machine.is_some());
            for to in edges.within.iter().chain(across) {
                predecessors[to.0 as usize].push(from);
            }
        }
        let mut live = Vec::new();
        let mut steps = 0;
        let mut visited = vec![usize::MAX; self.blocks.len()];
        let mut written = vec![usize::MAX; self.blocks.len()];
        for (reg, (mut work, writers)) in self.readers_and_writers().into_iter().enumerate() {
            let Role::Variable { function, .. } = self.roles[reg] else { continue };
            if !self.facts.registers.contains_key(&Reg(reg as u32)) {
                continue;
            }
            for block in writers {
                written[block] = reg;
            }
            while let Some(block) = work.pop().filter(|_| steps < SEARCH_STEPS) {
                steps += 1;
                if std::mem::replace(&mut visited[block], reg) != reg {
                    work.extend(predecessors[block].iter().filter(|&&from| written[from] != reg));
                }
            }
            if visited[self.entries[function as usize].0 as usize] == reg {
                live.push((function as usize, Reg(reg as u32)));
            }
        }
        live
    }

    /// For each register, the blocks that read it before they write it, and those that write it in all lanes.
    fn readers_and_writers(&self) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut found = vec![(Vec::new(), Vec::new()); self.roles.len()];
        for (block, draft) in self.blocks.iter().enumerate() {
            let mut note = |reg: Reg, is_write: bool| {
                let (readers, writers) = &mut found[reg.index()];
                if writers.last() != Some(&block) && (is_write || readers.last() != Some(&block)) {
                    if is_write { writers } else { readers }.push(block);
                }
            };
            for step in &draft.steps {
                for reg in step.inputs() {
                    note(reg, false);
                }
                for &reg in step.writes.iter().filter(|_| step.guard == Cond::ALWAYS) {
                    note(reg, true);
                }
            }
            for reg in { draft.tail }.registers() {
                note(*reg, false);
            }
            if let Exit::Collective { custom, .. } = draft.tail.exit {
                for &reg in self.customs[custom as usize].reads.iter() {
                    note(reg, false);
                }
                for &reg in self.customs[custom as usize].writes.iter() {
                    note(reg, true);
                }
            }
        }
        found
    }
}
