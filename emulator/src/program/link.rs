//! Turns a builder's drafts into a program: orders the blocks, gives each register its row, and picks handlers.
//!
//! Registers that live within one block share a few rows, which therefore stay in the cache. No waiting lane
//! has a value there, so they are written without a mask.

use super::builder::Role;
use super::tidy::{self, Usage};
use super::{Block, BlockId, Builder, Cond, Draft, Exit, Program, Reg, Saved, Script, Space, Step, layout};
use crate::engine::{Chain, Chains, Kind, Level, Link, Row, Unlinked};
use crate::{Error, limits};

struct Rows<'a> {
    roles: &'a [Role],
    usage: &'a [Usage],
    assigned: Vec<Option<Reg>>,
    free: Vec<Reg>,
    count: usize,
}

impl Rows<'_> {
    fn row(&mut self, reg: Reg) -> Reg {
        *self.assigned[reg.index()].get_or_insert_with(|| {
            self.usage[reg.index()].local.then(|| self.free.pop()).flatten().unwrap_or_else(|| {
                self.count += 1;
                Reg(((self.count - 1) * size_of::<Row>()) as u32)
            })
        })
    }

    /// Renames a block's registers. Walking backwards, a local one is free again above its first write.
    fn assign(&mut self, draft: &mut Draft, first_write: &mut [Option<usize>]) -> Vec<bool> {
        for (position, step) in draft.steps.iter().enumerate() {
            for reg in step.writes.iter() {
                let _ = first_write[reg.index()].get_or_insert(position);
            }
        }
        for reg in draft.tail.registers() {
            *reg = self.row(*reg);
        }
        let mut unmasked = vec![false; draft.steps.len()];
        for (position, step) in draft.steps.iter_mut().enumerate().rev() {
            let is_local = |reg: &Reg| self.usage[reg.index()].local;
            let is_first = |reg: &Reg| is_local(reg) && first_write[reg.index()] == Some(position);
            let overwrites = |reg: &Reg| is_first(reg) || (is_local(reg) && step.guard == Cond::ALWAYS);
            unmasked[position] = step.writes.iter().all(|reg| *reg == Reg::SINK || overwrites(reg));
            let born: smallvec::SmallVec<[bool; 4]> = step.writes.iter().map(is_first).collect();
            for reg in &mut step.writes {
                *reg = self.row(*reg);
            }
            step.guard.reg = self.row(step.guard.reg);
            // Handlers read all their operands before they write, so a result may take an operand's row.
            for (at, &row) in step.writes.iter().enumerate() {
                if born[at] && !step.writes[..at].contains(&row) {
                    self.free.push(row);
                }
            }
            for reg in &mut step.reads {
                *reg = self.row(*reg);
            }
        }
        unmasked
    }

    fn describe(&self, program: &mut Program) {
        if let Some(script) = &mut program.script {
            let names = std::mem::take(&mut script.facts.registers).into_iter();
            let is_own = |reg: &Reg| !self.usage[reg.index()].local;
            let names = names.filter(|(reg, _)| is_own(reg));
            script.facts.registers =
                names.filter_map(|(reg, name)| Some((self.assigned[reg.index()]?, name))).collect();
        }
        for ((role, usage), row) in self.roles.iter().zip(self.usage).zip(&self.assigned) {
            match (*role, *row) {
                (Role::Preset(preset), Some(row)) => program.presets.push((row, preset)),
                (Role::Variable { function, predicate }, Some(row)) if !usage.local => {
                    let saved = &mut program.saved[function as usize];
                    if predicate { &mut saved.predicates } else { &mut saved.values }.push(row);
                }
                _ => {}
            }
        }
        program.registers = self.count;
    }
}

impl Builder {
    pub fn finish(mut self, level: Level) -> Result<Program, Error> {
        if self.roles.len() > limits::REGISTERS {
            return Err(Error::Launch(format!("the kernel uses more than {} registers", limits::REGISTERS)));
        }
        self.mark_unset_registers();
        let mut uniform_reads: Vec<_> = self.blocks.iter().map(|draft| self.uniform_reads(draft)).collect();
        tidy::tidy(&mut self);
        let order = match self.machine {
            None => layout::order(&mut self),
            // Machine code is already laid out.
            Some(_) => (0..self.blocks.len() as u32).map(BlockId).collect(),
        };
        // An unreachable block is named only by edges that no lane takes, so its new number does not matter.
        let mut renamed = vec![BlockId(0); self.blocks.len()];
        for (block, position) in order.iter().zip(0..) {
            renamed[block.0 as usize] = BlockId(position);
        }
        let usage = tidy::survey(&mut self);
        let mut script = self.is_watched().then(|| Box::new(Script::new(&mut self, &order, &renamed)));
        let mut program = Program {
            policy: self.policy,
            machine: self.machine,
            entry: renamed[self.entries[0].0 as usize],
            blocks: Vec::with_capacity(order.len()),
            chains: Chains::default(),
            places: self.places,
            customs: self.customs,
            saved: self.entries.iter().map(|_| Saved::default()).collect(),
            targets: self.targets.iter().map(|(&value, block)| (value, renamed[block.0 as usize])).collect(),
            presets: Vec::new(),
            registers: 0,
            script: None,
        };
        let assigned = vec![None; self.roles.len()];
        let mut rows = Rows { roles: &self.roles, usage: &usage, assigned, free: Vec::new(), count: 0 };
        for reg in [Reg::ZERO, Reg::SINK, Reg::LOCAL_END] {
            let _ = rows.row(reg);
        }
        for custom in &mut program.customs {
            for reg in custom.reads.iter_mut().chain(&mut custom.writes) {
                *reg = rows.row(*reg);
            }
        }
        let mut first_write = vec![None; self.roles.len()];
        for (block, position) in order.into_iter().zip(0..) {
            let draft = &mut self.blocks[block.0 as usize];
            let unmasked = rows.assign(draft, &mut first_write);
            draft.tail.next = renamed[draft.tail.next.0 as usize];
            if let Exit::Jump(target) | Exit::Call(target) | Exit::Push(_, target) = &mut draft.tail.exit {
                *target = renamed[target.0 as usize];
            }
            let chains = match &mut script {
                Some(script) => {
                    script.fill(BlockId(position), draft, |steps| {
                        program.add_chains(&draft.steps[steps.clone()], &unmasked[steps], level)
                    });
                    vec![program.chains.add([Link::single(Unlinked::watched(BlockId(position)))])]
                }
                None => program.add_chains(&draft.steps, &unmasked, level),
            };
            let polls = draft.steps.iter().any(|step| step.polls && step.writes.first() != Some(&Reg::LINKED_SINK));
            let chain = chains.first().copied();
            let more = chains.into_iter().skip(1).collect();
            let timings = std::mem::take(&mut draft.timings).into();
            let mut uniform_reads: Box<[_]> =
                uniform_reads.get_mut(block.0 as usize).map(std::mem::take).unwrap_or_default().into_boxed_slice();
            for read in &mut uniform_reads {
                read.reg = rows.row(read.reg);
            }
            let read_uniforms = uniform_reads.iter().fold(0, |all, read| all | 1 << read.number);
            program.blocks.push(Block { chain, more, polls, tail: draft.tail, timings, uniform_reads, read_uniforms });
        }
        program.script = script;
        rows.describe(&mut program);
        Ok(program)
    }
}

impl Program {
    fn add_chains(&mut self, mut steps: &[Step], unmasked: &[bool], level: Level) -> Vec<Chain> {
        let mut ops = Vec::new();
        let mut unmasked = unmasked.iter();
        while let [first, rest @ ..] = steps {
            // The builder copies a guard that its own instruction changes, but the next instruction may use the new value.
            let is_guarded_alike =
                |pair: &[Step]| pair[1].guard == first.guard && !pair[0].writes.contains(&first.guard.reg);
            let more = match first.guard {
                Cond::ALWAYS if first.may_be_batched() => {
                    rest.iter().take_while(|step| step.follows(first)).take(Chains::LONGEST).count()
                }
                Cond::ALWAYS => 0,
                _ => steps.windows(2).take_while(|pair| is_guarded_alike(pair)).take(Chains::LONGEST).count(),
            };
            let mut members: Vec<Unlinked> = steps[..=more]
                .iter()
                .zip(&mut unmasked)
                .map(|(step, &unmasked)| self.op(step, unmasked, level))
                .collect();
            ops.push(match (first.guard, more) {
                (Cond::ALWAYS, 0) => Link::single(members.remove(0)),
                (Cond::ALWAYS, _) => Unlinked::batch(level, members),
                (guard, _) => Unlinked::guard(guard, members),
            });
            steps = &rest[more..];
        }
        let count = ops.len().div_ceil(Chains::LONGEST);
        let mut ops = ops.into_iter();
        (0..count).map(|_| self.chains.add(ops.by_ref().take(Chains::LONGEST))).collect()
    }

    fn op(&mut self, step: &Step, unmasked: bool, level: Level) -> Unlinked {
        if step.kind == Kind::Custom {
            let custom = &mut self.customs[step.immediate as usize];
            custom.writes = step.writes.to_vec();
            custom.reads = step.reads.to_vec();
        }
        // Only global memory is shared between host threads.
        let kind = match (step.kind, step.is_indivisible && matches!(step.space, Space::Generic | Space::Global)) {
            (Kind::Load8, true) => Kind::IndivisibleLoad8,
            (Kind::Load16, true) => Kind::IndivisibleLoad16,
            (Kind::Store8, true) => Kind::IndivisibleStore8,
            (Kind::Store16, true) => Kind::IndivisibleStore16,
            (kind, _) => kind,
        };
        Unlinked::new(kind, step, unmasked, level)
    }
}
