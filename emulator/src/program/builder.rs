//! The builder with which the decoders write a program.

use std::sync::Arc;

use gpuc_base::Arch;
use gpuc_isa_hazards::Timing;
use rustc_hash::FxHashMap;

use super::{Address, BlockId, Cond, Custom, Draft, Exit, Facts, Mark, Pair, Policy, Preset, Reg, Space, Step, Tail};
use crate::Watch;
use crate::engine::{Kind, Row, Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Place, Trap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A variable of the function with this number.
    Variable {
        function: u32,
        predicate: bool,
    },
    /// A temporary that lives within one source instruction and one block.
    Scratch,
    /// A register that all functions share.
    Global,
    Preset(Preset),
}

pub struct Builder {
    pub(super) policy: Policy,
    pub(super) machine: Option<Arch>,
    pub(super) roles: Vec<Role>,
    pub(super) blocks: Vec<Draft>,
    pub(super) places: Vec<Place>,
    pub(super) customs: Vec<Custom>,
    pub(super) targets: FxHashMap<u32, BlockId>,
    /// Blocks that an indirect jump at the end of a block may reach.
    pub(super) indirect_edges: FxHashMap<BlockId, Vec<BlockId>>,
    pub(super) entries: Vec<BlockId>,
    presets: FxHashMap<Preset, Reg>,
    pub(super) current: BlockId,
    /// The guard of the operations that are emitted next.
    pub guard: Cond,
    /// The block at which lanes go on that failed the current instruction's guard.
    bypass: Option<BlockId>,
    pub watch: Watch,
    /// The mark of the operations that are emitted, until the instruction ends.
    pub mark: Mark,
    pub facts: Facts,
    /// The uniform registers and predicates, by their numbers.
    pub(super) uniforms: Vec<Reg>,
}

impl Builder {
    /// `machine` is the architecture of machine code, and none for PTX.
    pub fn new(policy: Policy, machine: Option<Arch>, watch: Watch) -> Builder {
        let zero = Preset::Constant(0);
        Builder {
            policy,
            machine,
            roles: vec![Role::Preset(zero), Role::Global, Role::Global],
            blocks: Vec::new(),
            places: Vec::new(),
            customs: Vec::new(),
            targets: FxHashMap::default(),
            indirect_edges: FxHashMap::default(),
            entries: Vec::new(),
            presets: FxHashMap::from_iter([(zero, Reg::ZERO)]),
            current: BlockId(0),
            guard: Cond::ALWAYS,
            bypass: None,
            watch,
            mark: Mark::Plain,
            facts: Facts::default(),
            uniforms: Vec::new(),
        }
    }

    fn register(&mut self, role: Role) -> Reg {
        self.roles.push(role);
        Reg(self.roles.len() as u32 - 1)
    }

    fn function(&self) -> u32 {
        self.entries.len().saturating_sub(1) as u32
    }

    pub fn variable(&mut self) -> Reg {
        self.register(Role::Variable { function: self.function(), predicate: false })
    }

    pub fn predicate(&mut self) -> Reg {
        self.register(Role::Variable { function: self.function(), predicate: true })
    }

    pub fn global(&mut self) -> Reg {
        self.register(Role::Global)
    }

    pub fn scratch(&mut self) -> Reg {
        self.register(Role::Scratch)
    }

    pub fn scratch_pair(&mut self) -> Pair {
        [self.scratch(), self.scratch()]
    }

    pub fn preset(&mut self, preset: Preset) -> Reg {
        if let Some(&reg) = self.presets.get(&preset) {
            return reg;
        }
        let reg = self.register(Role::Preset(preset));
        self.presets.insert(preset, reg);
        reg
    }

    pub fn constant(&mut self, value: u32) -> Reg {
        self.preset(Preset::Constant(value))
    }

    pub fn constant_pair(&mut self, value: u64) -> Pair {
        [self.constant(value as u32), self.constant((value >> 32) as u32)]
    }

    pub fn constant_value(&self, reg: Reg) -> Option<u32> {
        match self.roles[reg.index()] {
            Role::Preset(Preset::Constant(value)) => Some(value),
            _ => None,
        }
    }

    /// Makes a new block. Until code is emitted into it, it finishes the lanes that reach it.
    pub fn label(&mut self) -> BlockId {
        let id = BlockId(self.blocks.len() as u32);
        let tail = Tail { instructions: 0, guard: Cond::ALWAYS, exit: Exit::Finish, next: id, source: self.source() };
        self.blocks.push(Draft { steps: Vec::new(), timings: Vec::new(), tail });
        id
    }

    /// Starts a function at `entry`. The first function is the kernel.
    pub fn begin_function(&mut self, entry: BlockId, place: Place) {
        self.entries.push(entry);
        self.places.push(place);
        self.current = entry;
    }

    /// Falls into `label`, and goes on there.
    pub fn bind(&mut self, label: BlockId) {
        self.close(Cond::NEVER, Exit::Jump(label), label);
    }

    fn close(&mut self, guard: Cond, exit: Exit, next: BlockId) {
        let source = self.source();
        let tail = &mut self.blocks[self.current.0 as usize].tail;
        *tail = Tail { guard, exit, next, source, ..*tail };
        self.current = next;
    }

    /// Ends the block, under the present guard.
    pub fn exit(&mut self, exit: Exit) {
        let next = self.label();
        self.close(self.guard, exit, next);
    }

    /// Lets an indirect jump or call with this value reach `block`.
    pub fn target(&mut self, value: u32, block: BlockId) {
        self.targets.insert(value, block);
    }

    /// Jumps to the block that `index` picks.
    pub fn switch(&mut self, index: Reg, cases: Vec<BlockId>) {
        // The keys count down from the top, so they cannot collide with the addresses of functions.
        let first = self.indirect_edges.values().fold(u32::MAX, |key, cases| key - cases.len() as u32 - 1);
        for (&case, position) in cases.iter().zip(0..) {
            self.target(first - position, case);
        }
        let count = self.constant(cases.len() as u32);
        let first = self.constant(first);
        let bounded = self.compute(Kind::MinUnsigned, &[index, count]);
        let target = self.compute(Kind::Sub, &[first, bounded]);
        self.indirect_edges.insert(self.current, cases);
        self.exit(Exit::Indirect { target, call: false });
    }

    pub fn set_place(&mut self, place: Place) {
        // A watcher tells instructions apart by their locations.
        if self.is_watched() || self.places.last() != Some(&place) {
            self.places.push(place);
        }
    }

    pub fn begin_instruction(&mut self, place: Place, guard: Cond) {
        self.set_place(place);
        self.blocks[self.current.0 as usize].tail.instructions += 1;
        self.guard = guard;
    }

    /// Gives the instruction that has just begun its schedule.
    pub fn time(&mut self, timing: Timing) {
        self.blocks[self.current.0 as usize].timings.push(timing);
    }

    /// The block that is being written, and how many operations it has so far.
    pub fn position(&self) -> (BlockId, usize) {
        (self.current, self.blocks[self.current.0 as usize].steps.len())
    }

    /// Lets the indirect jump that ends the present block reach these blocks, in the control-flow graph.
    pub fn may_reach(&mut self, blocks: Vec<BlockId>) {
        self.indirect_edges.insert(self.current, blocks);
    }

    /// Turns the guard into a branch, for an instruction that spans several blocks.
    pub fn branch_on_guard(&mut self) {
        if self.guard != Cond::ALWAYS {
            let bypass = self.label();
            self.guard = self.guard.negated_if(true);
            self.exit(Exit::Jump(bypass));
            self.guard = Cond::ALWAYS;
            self.bypass = Some(bypass);
        }
    }

    pub fn end_instruction(&mut self) {
        self.guard = Cond::ALWAYS;
        self.mark = Mark::Plain;
        if let Some(bypass) = self.bypass.take() {
            self.bind(bypass);
        }
    }

    pub(super) fn source(&self) -> u32 {
        self.places.len().saturating_sub(1) as u32
    }

    pub(super) fn push(&mut self, kind: Kind, writes: &[Reg], reads: &[Reg], immediate: u32) -> &mut Step {
        if writes.contains(&self.guard.reg) {
            // The rest of the instruction must still see the guard's old value.
            let old = std::mem::replace(&mut self.guard, Cond::ALWAYS);
            let copy = self.scratch();
            self.copy_predicate(copy, old);
            self.guard = Cond::of(copy);
        }
        let writes = writes.into();
        let reads = reads.into();
        let guard = self.guard;
        let source = self.source();
        let steps = &mut self.blocks[self.current.0 as usize].steps;
        let mark = self.mark;
        steps.push_mut(Step {
            kind,
            writes,
            reads,
            immediate,
            space: Space::Generic,
            guard,
            source,
            mark,
            polls: false,
            is_indivisible: false,
        })
    }

    pub fn emit(&mut self, kind: Kind, writes: &[Reg], reads: &[Reg]) {
        self.push(kind, writes, reads, 0);
    }

    pub fn compute(&mut self, kind: Kind, reads: &[Reg]) -> Reg {
        let result = self.scratch();
        self.emit(kind, &[result], reads);
        result
    }

    pub fn compute_pair(&mut self, kind: Kind, reads: &[Reg]) -> Pair {
        let result = self.scratch_pair();
        self.emit(kind, &result, reads);
        result
    }

    /// Computes the operation `kind` on a register and a constant.
    pub fn compute_with(&mut self, kind: Kind, value: Reg, constant: u32) -> Reg {
        let constant = self.constant(constant);
        self.compute(kind, &[value, constant])
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        self.emit(Kind::Move, &[to], &[from]);
    }

    /// Sets `to` from a comparison, or from its opposite.
    pub fn compare(&mut self, kind: Kind, negate: bool, to: Reg, reads: &[Reg]) {
        self.push(kind, &[to], reads, if negate { !0 } else { 0 });
    }

    pub fn test(&mut self, kind: Kind, reads: &[Reg]) -> Cond {
        Cond::of(self.compute(kind, reads))
    }

    pub fn is_nonzero(&mut self, value: Reg) -> Cond {
        self.test(Kind::Equal, &[value, Reg::ZERO]).negated_if(true)
    }

    /// Sets `to` from any function of three predicates, given as one of bit masks.
    pub fn logic(&mut self, to: Reg, [a, b, c]: [Cond; 3], function: impl Fn(u32, u32, u32) -> u32) {
        let table = function(0xf0 ^ a.flip, 0xcc ^ b.flip, 0xaa ^ c.flip) & 0xff;
        self.push(Kind::Logic, &[to], &[a.reg, b.reg, c.reg], table);
    }

    pub fn copy_predicate(&mut self, to: Reg, from: Cond) {
        self.logic(to, [from, Cond::NEVER, Cond::NEVER], |a, _, _| a);
    }

    /// A condition that holds in all active lanes if `condition` does, and otherwise in none.
    pub fn unanimous(&mut self, condition: Cond) -> Cond {
        let result = self.scratch();
        self.push(Kind::Unanimous, &[result], &[condition.reg], condition.flip);
        Cond::of(result)
    }

    pub fn select(&mut self, to: Reg, condition: Cond, yes: Reg, no: Reg) {
        let [yes, no] = if condition.flip == 0 { [yes, no] } else { [no, yes] };
        self.emit(Kind::Select, &[to], &[condition.reg, yes, no]);
    }

    /// A register that is `yes` where the condition holds, and zero elsewhere.
    pub fn number_if(&mut self, condition: Cond, yes: u32) -> Reg {
        let result = self.scratch();
        let yes = self.constant(yes);
        self.select(result, condition, yes, Reg::ZERO);
        result
    }

    fn access(&mut self, kind: Kind, writes: &[Reg], address: Address, values: &[Reg]) -> &mut Step {
        let reads = [&address.base[..], values].concat();
        let step = self.push(kind, writes, &reads, address.offset as u32);
        step.space = address.space;
        step
    }

    /// Loads 1, 2, 4, 8 or 16 bytes, extended with zeros. `volatile` is for values that other threads may change.
    pub fn load(&mut self, to: &[Reg], address: Address, bytes: u32, volatile: bool) {
        let kind = [Kind::Load1, Kind::Load2, Kind::Load4, Kind::Load8, Kind::Load16][bytes.ilog2() as usize];
        let step = self.access(kind, to, address, &[]);
        step.polls = volatile;
        step.is_indivisible = volatile;
    }

    pub fn store(&mut self, from: &[Reg], address: Address, bytes: u32) {
        let kind = [Kind::Store1, Kind::Store2, Kind::Store4, Kind::Store8, Kind::Store16][bytes.ilog2() as usize];
        self.access(kind, &[], address, from);
    }

    /// A store that other threads may be watching, and so must not be torn.
    pub fn volatile_store(&mut self, from: &[Reg], address: Address, bytes: u32) {
        self.store(from, address, bytes);
        if let Some(step) = self.blocks[self.current.0 as usize].steps.last_mut() {
            step.is_indivisible = true;
        }
    }

    /// Tries to take the lock on an address, and sets `granted` in the lanes that got theirs.
    pub fn lock(&mut self, granted: Reg, address: Address) {
        self.access(Kind::Lock, &[granted], address, &[]);
    }

    pub fn unlock(&mut self, address: Address) {
        self.access(Kind::Unlock, &[], address, &[]);
    }

    pub fn atomic_add(&mut self, old: Reg, address: Address, value: Reg) {
        self.access(Kind::AtomicAdd, &[old], address, &[value]).polls = true;
    }

    /// Atomically replaces `bytes` of memory by `update(old, first, second)`.
    pub fn atomic(
        &mut self,
        old: Pair,
        address: Address,
        bytes: u32,
        [first, second]: [Pair; 2],
        update: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) {
        let update: Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync> = Box::new(update);
        self.custom(&old, &[address.base, first, second].concat(), move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let [base, first, second] = [0, 2, 4].map(|at| wide(inputs, at, lane));
                let at = base.wrapping_add_signed(address.offset.into());
                let old = warp.update(address.space, lane, at, bytes, &|old| update(old, first, second))?;
                set_wide(outputs, 0, lane, old);
            }
            Ok(())
        });
        self.mark_polling();
    }

    /// Marks the last operation as one that may be polling for another thread.
    pub fn mark_polling(&mut self) {
        if let Some(step) = self.blocks[self.current.0 as usize].steps.last_mut() {
            step.polls = true;
        }
    }

    /// Saves the present function's variables, or brings them back, so that it may call itself.
    pub fn keep_variables(&mut self, kind: Kind) {
        self.push(kind, &[], &[], self.function());
    }

    pub fn custom(
        &mut self,
        writes: &[Reg],
        reads: &[Reg],
        routine: impl Fn(&mut Warp<'_>, &[Row], &mut [Row]) -> Flow + Send + Sync + 'static,
    ) {
        self.customs.push(Custom {
            routine: Arc::new(routine),
            writes: Vec::new(),
            reads: Vec::new(),
            mark: self.mark,
        });
        self.push(Kind::Custom, writes, reads, self.customs.len() as u32 - 1);
    }

    /// Emits a custom operation across the lanes in `members`, which runs once all have arrived. Returns its results.
    pub fn collective(
        &mut self,
        members: Reg,
        reads: &[Reg],
        results: usize,
        routine: impl Fn(&mut Warp<'_>, &[Row], &mut [Row]) -> Flow + Send + Sync + 'static,
    ) -> Vec<Reg> {
        let writes: Vec<Reg> = (0..results).map(|_| self.variable()).collect();
        self.customs.push(Custom {
            routine: Arc::new(routine),
            writes: writes.clone(),
            reads: reads.to_vec(),
            mark: self.mark,
        });
        self.exit(Exit::Collective { members, custom: self.customs.len() as u32 - 1 });
        writes
    }

    /// Computes each lane by itself, from up to four values.
    pub fn scalar(&mut self, to: Pair, reads: &[Pair], function: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) {
        self.boxed_scalar(to, reads, Box::new(function));
    }

    fn boxed_scalar(&mut self, to: Pair, reads: &[Pair], function: Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>) {
        self.custom(&to, reads.as_flattened(), move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let mut values = [0; 4];
                for (position, value) in values.iter_mut().enumerate().take(inputs.len() / 2) {
                    *value = wide(inputs, 2 * position, lane);
                }
                set_wide(outputs, 0, lane, function(values));
            }
            Ok(())
        });
    }

    /// As [`Self::scalar`], for 32-bit values.
    pub fn scalar32(&mut self, to: Reg, reads: &[Reg], function: impl Fn([u32; 4]) -> u32 + Send + Sync + 'static) {
        let reads: Vec<Pair> = reads.iter().map(|&reg| [reg, Reg::ZERO]).collect();
        self.scalar([to, Reg::SINK], &reads, move |[a, b, c, d]| {
            function([a as u32, b as u32, c as u32, d as u32]).into()
        });
    }

    /// As [`Self::trap`], at an earlier position and under another guard.
    pub fn trap_at(&mut self, (block, position): (BlockId, usize), guard: Cond, kind: FaultKind, message: String) {
        let present = (std::mem::replace(&mut self.current, block), std::mem::replace(&mut self.guard, guard));
        self.trap(kind, message);
        self.blocks[block.0 as usize].steps[position..].rotate_right(1);
        (self.current, self.guard) = present;
    }

    /// Sets `to` from any function of three words' bits, which `table` gives as PTX's `lop3` does.
    pub fn lookup(&mut self, to: Reg, reads: [Reg; 3], table: u32) {
        self.push(Kind::Lookup, &[to], &reads, table);
    }

    /// Faults in any lane that gets here.
    pub fn trap(&mut self, kind: FaultKind, message: String) {
        self.custom(&[], &[], move |warp, _, _| Err(Trap::new(kind, warp.first_lane(), message.as_str())));
    }
}

/// One lane's value from two rows.
pub fn wide(rows: &[Row], at: usize, lane: usize) -> u64 {
    u64::from(rows[at][lane]) | u64::from(rows[at + 1][lane]) << 32
}

pub fn set_wide(rows: &mut [Row], at: usize, lane: usize, value: u64) {
    (rows[at][lane], rows[at + 1][lane]) = (value as u32, (value >> 32) as u32);
}
