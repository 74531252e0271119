//! Removes the work that decoding one instruction at a time leaves behind: copies, unused halves of 64-bit
//! values, and pairs of operations that have a single handler. It changes no result and no count of instructions.

use super::builder::Role;
use super::{Builder, Cond, Draft, Mark, Reg, Step, batch};
use crate::engine::Kind;

const NOWHERE: u32 = u32::MAX;

/// How the whole program uses one register.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub reads: u32,
    writes: u32,
    block: u32,
    /// The register's value never passes from one block to another.
    pub local: bool,
}

impl Usage {
    /// Whether the register is written once, and read only later in the same block.
    pub fn is_private(&self) -> bool {
        self.local && self.writes == 1
    }
}

pub(super) fn survey(builder: &mut Builder) -> Vec<Usage> {
    let roles = &builder.roles;
    let fresh = |role: &Role| {
        let local = matches!(role, Role::Variable { .. } | Role::Scratch);
        Usage { reads: (*role == Role::Global).into(), writes: 0, block: NOWHERE, local }
    };
    let mut usage: Vec<Usage> = roles.iter().map(fresh).collect();
    let read = |usage: &mut Usage, block| {
        usage.reads += 1;
        usage.local &= usage.block == block;
    };
    for (draft, block) in builder.blocks.iter_mut().zip(0..) {
        for step in &draft.steps {
            for reg in step.inputs() {
                read(&mut usage[reg.index()], block);
            }
            if step.mark == Mark::Unset {
                // Marking a register as unset counts as a write to it.
                for reg in step.reads.iter() {
                    usage[reg.index()].writes += 1;
                }
            }
            for reg in &step.writes {
                let usage = &mut usage[reg.index()];
                // A guarded write keeps the old value in the other lanes.
                let whole = step.guard == Cond::ALWAYS || roles[reg.index()] == Role::Scratch;
                usage.local &= usage.block == block || (usage.block == NOWHERE && whole);
                usage.writes += 1;
                usage.block = block;
            }
        }
        // Lanes may wait at an exit while others run, so only its guard is read at once.
        for (position, reg) in draft.tail.registers().into_iter().enumerate() {
            read(&mut usage[reg.index()], if position == 0 { block } else { NOWHERE - 1 });
        }
    }
    for custom in &builder.customs {
        for reg in custom.reads.iter().chain(&custom.writes) {
            read(&mut usage[reg.index()], NOWHERE - 1);
            usage[reg.index()].writes += 1;
        }
    }
    usage
}

pub(super) fn tidy(builder: &mut Builder) {
    split_variables(builder);
    let usage = survey(builder);
    forward_presets(builder, &usage);
    forward_copies(builder);
    let mut usage = survey(builder);
    remove_unused(builder, &mut usage);
    fuse(builder, &mut usage);
    remove_unused(builder, &mut usage);
    let mut usage = survey(builder);
    if !builder.is_watched() {
        for draft in &mut builder.blocks {
            batch::gather_loads(draft, &usage);
        }
    }
    coalesce(builder, &mut usage);
}

/// Gives a fresh register to each value that is overwritten in its own block. Machine code has many such values, since
/// it is short of registers.
fn split_variables(builder: &mut Builder) {
    let count = builder.roles.len();
    let mut overwritten_in = vec![NOWHERE; count];
    let mut current = vec![None; count];
    for (draft, block) in builder.blocks.iter_mut().zip(0..) {
        let mut is_passing = Vec::new();
        for step in draft.steps.iter().rev() {
            for reg in step.writes.iter().rev() {
                let whole = step.guard == Cond::ALWAYS && matches!(builder.roles[reg.index()], Role::Variable { .. });
                is_passing.push(
                    std::mem::replace(&mut overwritten_in[reg.index()], if whole { block } else { NOWHERE }) == block
                        && whole,
                );
            }
        }
        for step in &mut draft.steps {
            for reg in step.reads.iter_mut().chain([&mut step.guard.reg]) {
                *reg = current[reg.index()].unwrap_or(*reg);
            }
            for reg in &mut step.writes {
                let fresh = (is_passing.pop() == Some(true)).then(|| {
                    builder.roles.push(Role::Scratch);
                    Reg(builder.roles.len() as u32 - 1)
                });
                current[reg.index()] = fresh;
                *reg = fresh.unwrap_or(*reg);
            }
        }
    }
}

/// Computes a value straight into the variable that it would be copied to.
fn coalesce(builder: &mut Builder, usage: &mut [Usage]) {
    let count = builder.roles.len();
    let mut merged: Vec<Option<Reg>> = vec![None; count];
    // Steps are numbered through the whole program, as in `forward_copies`.
    let mut written_at = vec![0; count];
    let mut read_at = vec![0; count];
    let mut last_write = vec![0; count];
    let mut start = 1;
    for Draft { steps, tail, .. } in &mut builder.blocks {
        for (step, now) in steps.iter().zip(start..) {
            for reg in step.writes.iter() {
                last_write[reg.index()] = now;
            }
        }
        for (step, now) in steps.iter().zip(start..) {
            for reg in step.inputs() {
                read_at[reg.index()] = now;
            }
            if let Some((to, from)) = step.plain_copy().map(|(to, from)| (to.index(), from.index()))
                && usage[from].is_private()
                && merged[from].is_none()
                && builder.roles[to] != Role::Global
                && steps[written_at[from] - start].guard == Cond::ALWAYS
                && written_at[to] < written_at[from]
                && read_at[to] <= written_at[from]
                && (last_write[to] == now || usage[from].reads == 1)
            {
                merged[from] = Some(Reg(to as u32));
                written_at[to] = written_at[from];
                read_at[to] = now;
                usage[to].reads += usage[from].reads - 1;
            } else {
                for reg in step.writes.iter() {
                    written_at[reg.index()] = now;
                }
            }
        }
        start += steps.len();
        let operands = steps
            .iter_mut()
            .flat_map(|step| step.writes.iter_mut().chain(&mut step.reads).chain([&mut step.guard.reg]));
        for reg in operands.chain([&mut tail.guard.reg]) {
            while let Some(into) = merged[reg.index()] {
                *reg = into;
            }
        }
        steps.retain(|step| step.plain_copy().is_none_or(|(to, from)| to != from));
    }
}

impl Step {
    pub(super) fn inputs(&self) -> impl Iterator<Item = Reg> {
        self.reads.iter().copied().chain([self.guard.reg])
    }

    fn plain_copy(&self) -> Option<(Reg, Reg)> {
        (self.kind == Kind::Move && self.guard == Cond::ALWAYS).then(|| (self.writes[0], self.reads[0]))
    }
}

/// Replaces a variable by a preset, if it is only ever a copy of that preset.
fn forward_presets(builder: &mut Builder, usage: &[Usage]) {
    let mut same: Vec<Reg> = (0..builder.roles.len() as u32).map(Reg).collect();
    for (to, from) in builder.blocks.iter().flat_map(|draft| &draft.steps).filter_map(Step::plain_copy) {
        let from = same[from.index()];
        let only_value = usage[to.index()].writes == 1 && builder.roles[to.index()] != Role::Global;
        if only_value && matches!(builder.roles[from.index()], Role::Preset(_)) {
            same[to.index()] = from;
        }
    }
    for step in builder.blocks.iter_mut().flat_map(|draft| &mut draft.steps) {
        for reg in &mut step.reads {
            *reg = same[reg.index()];
        }
    }
}

/// Copy propagation within a block: reads the original instead of its copy, while both are unchanged.
fn forward_copies(builder: &mut Builder) {
    // Steps are numbered through the whole program, so that no table needs clearing between blocks.
    let mut written_at = vec![0; builder.roles.len()];
    let mut original: Vec<Option<Reg>> = vec![None; builder.roles.len()];
    let mut now = 0;
    for draft in &mut builder.blocks {
        let start = now;
        for step in &mut draft.steps {
            now += 1;
            for reg in &mut step.reads {
                let copied_at = written_at[reg.index()];
                let unchanged = |from: &Reg| copied_at > start && written_at[from.index()] < copied_at;
                *reg = original[reg.index()].filter(unchanged).unwrap_or(*reg);
            }
            for reg in &step.writes {
                written_at[reg.index()] = now;
                original[reg.index()] = None;
            }
            // Globals carry values across `Restore`, which changes variables without naming them.
            if let Some((to, from)) = step.plain_copy()
                && builder.roles[to.index()] != Role::Global
            {
                original[to.index()] = Some(from);
            }
        }
    }
}

fn remove_unused(builder: &mut Builder, usage: &mut [Usage]) {
    for draft in builder.blocks.iter_mut().rev() {
        draft.steps.reverse();
        draft.steps.retain_mut(|step| {
            for reg in step.writes.iter_mut().filter(|reg| usage[reg.index()].reads == 0) {
                *reg = Reg::SINK;
            }
            let unused = step.kind.is_pure() && step.writes.iter().all(|&reg| reg == Reg::SINK);
            if unused {
                for reg in step.inputs() {
                    usage[reg.index()].reads -= 1;
                }
            }
            !unused
        });
        draft.steps.reverse();
    }
}

/// The handler for `second(first(..), other)`, which takes the first's operands and then the other.
fn fused(first: Kind, second: Kind) -> Option<Kind> {
    Some(match (first, second) {
        (Kind::Mul, Kind::Add) => Kind::MulAdd,
        (Kind::ShiftLeft, Kind::Add) => Kind::ShiftAdd,
        (Kind::Add, Kind::Add) => Kind::Add3,
        (Kind::MulWideSigned, Kind::Add64) => Kind::MulAddWideSigned,
        (Kind::MulWideUnsigned, Kind::Add64) => Kind::MulAddWideUnsigned,
        _ => return None,
    })
}

/// Moves an operation into the only one that reads its result.
fn fuse(builder: &mut Builder, usage: &mut [Usage]) {
    let mut written_at = vec![0; builder.roles.len()];
    let mut start = 1;
    for draft in &mut builder.blocks {
        for position in 0..draft.steps.len() {
            let (earlier, [step, ..]) = draft.steps.split_at_mut(position) else { continue };
            let width = step.writes.len().max(1);
            for side in 0..if step.reads.len() == 2 * width { 2 } else { 0 } {
                let value = &step.reads[side * width..][..width];
                let defined_at: usize = written_at[value[0].index()];
                let Some(first) = defined_at.checked_sub(start).map(|at| &earlier[at]) else { continue };
                let private = |reg: &Reg| usage[reg.index()].reads == 1 && written_at[reg.index()] == defined_at;
                if let Some(kind) = fused(first.kind, step.kind)
                    && first.guard == Cond::ALWAYS
                    && first.writes[..] == *value
                    && value.iter().all(private)
                    && first.reads.iter().all(|reg| written_at[reg.index()] < defined_at)
                {
                    for reg in value.iter() {
                        usage[reg.index()].reads -= 1;
                    }
                    for reg in first.reads.iter() {
                        usage[reg.index()].reads += 1;
                    }
                    let other = &step.reads[(1 - side) * width..][..width];
                    step.kind = kind;
                    step.reads = first.reads.iter().chain(other).copied().collect();
                    break;
                }
            }
            for reg in step.writes.iter() {
                written_at[reg.index()] = start + position;
            }
        }
        start += draft.steps.len();
    }
}
