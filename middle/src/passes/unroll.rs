//! Unrolls innermost loops whose trip count is known: fully if they are short, and otherwise by a factor that divides
//! the count. No remainder loop is made, so barriers and shuffles are never copied onto separate paths.
//!
//! The copies go before the original body, which remains as the last iteration. Code after the loop therefore keeps its
//! operands, unless a copy can also leave the loop. In that case the values pass through variables, which the caller
//! must promote.

use super::ValueMap;
use super::simplify::evaluate;
use super::trips::count_trips;
use crate::analysis::{Cfg, Dominators, Incoming, LoopId, Loops, defining_blocks};
use crate::*;

/// The size in instructions that a fully unrolled loop may have: by default, if unrolling may let an array live in
/// registers, and if a pragma asks for it.
const PLAIN_BUDGET: usize = 400;
const ARRAY_BUDGET: usize = 3_000;
const PRAGMA_BUDGET: usize = 100_000;
/// The size that the body of a partly unrolled loop may have.
const BODY_BUDGET: usize = 160;
/// Copies of a body with calls or many branches gain little, so each of those counts as this many more instructions.
const DETOUR_WEIGHT: usize = 8;
const MAX_TRIP_COUNT: usize = 1_024;

struct Plan {
    of: LoopId,
    entry: Incoming,
    latch: Incoming,
    /// The exit whose condition gives the trip count.
    exit: Incoming,
    copies: usize,
    is_full: bool,
    has_other_exits: bool,
}

/// `room` is how many instructions the function may still grow by. Returns whether any loop was unrolled; if so there
/// may be variables to promote.
pub fn unroll_loops(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    room: &mut usize,
) -> bool {
    let innermost = loops.all.iter().filter(|(_, found)| found.is_innermost);
    let mut plans: Vec<Plan> =
        innermost.filter_map(|(of, _)| plan(function, cfg, dominators, loops, of, room)).collect();
    if plans.is_empty() {
        return false;
    }
    if plans.iter().any(|plan| plan.has_other_exits) {
        pass_out_by_variables(function, cfg, loops, &plans);
    }
    let mut unroller =
        Unroller { copies: ValueMap::new(function), blocks: vec![None; cfg.block_bound()], function, loops };
    // A loop's entry may be the exit of the one before, which must still be whole when that one is copied.
    plans.sort_by_key(|plan| std::cmp::Reverse(cfg.position(loops.all[plan.of].header)));
    for plan in plans.iter() {
        unroller.unroll(plan, &loops.all[plan.of].blocks);
    }
    true
}

fn plan(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    of: LoopId,
    room: &mut usize,
) -> Option<Plan> {
    let found = &loops.all[of];
    let mut entries = loops.entries(cfg, of);
    let entry = entries.next()?;
    let [latch] = found.latches[..] else { return None };
    if entries.next().is_some() || found.blocks[1..].iter().any(|&block| cfg.is_cycle_head(block)) {
        return None;
    }
    let insts = || found.blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| &function[inst]);
    let size = insts().count() + found.blocks.len();
    let calls = insts().filter(|inst| matches!(inst.op, Op::Call(_) | Op::CallIndirect(_))).count();
    let weight = size + DETOUR_WEIGHT * (calls + found.blocks.len().saturating_sub(3));
    let indexes_slot = |inst: &Inst| {
        matches!(inst.op, Op::Load(Access { space: Space::Local, .. }) | Op::Store(Access { space: Space::Local, .. }))
    };
    let hint = function[found.header].unroll;
    let max_full_trips = match hint {
        Unroll::Never => return None,
        Unroll::Full => PRAGMA_BUDGET / size,
        Unroll::Times(times) => (PRAGMA_BUDGET / size).min(times as usize),
        Unroll::Auto if insts().any(indexes_slot) => ARRAY_BUDGET / size,
        Unroll::Auto => PLAIN_BUDGET / weight,
    };
    let mut exits = loops.exits(cfg, of).filter(|exit| dominators.dominates(exit.from, latch.from));
    let max_trips = max_full_trips.max(MAX_TRIP_COUNT);
    let (exit, trips) = exits.find_map(|exit| Some((exit, count_trips(function, entry, latch, exit, max_trips)?)))?;
    let is_full = trips <= max_full_trips.max(1);
    let factor = match hint {
        _ if is_full => trips,
        Unroll::Times(times) => (2..=times as usize).rev().find(|factor| trips.is_multiple_of(*factor))?,
        _ => [8, 4, 2].into_iter().find(|&factor| trips.is_multiple_of(factor) && factor * weight <= BODY_BUDGET)?,
    };
    *room = room.checked_sub((factor - 1) * size)?;
    Some(Plan {
        of,
        entry,
        latch,
        exit,
        copies: factor - 1,
        is_full,
        has_other_exits: loops.exits(cfg, of).nth(1).is_some(),
    })
}

/// Routes the values that leave a loop with several exits through variables, which every copy of the body then sets.
fn pass_out_by_variables(function: &mut Function, cfg: &Cfg, loops: &Loops, plans: &[Plan]) {
    let mut is_open = vec![false; loops.all.len()];
    for plan in plans.iter() {
        is_open[index(plan.of)] = plan.has_other_exits;
    }
    let defined_in = defining_blocks(function, cfg);
    let mut variables: Vec<Option<Variable>> = vec![None; function.insts.len()];
    for &block in cfg.order() {
        let mut out = Vec::with_capacity(function[block].insts.len());
        let mut fetch = |function: &mut Function, out: &mut Vec<Value>, value: Value| {
            let home = loops.innermost(defined_in[index(value)]);
            if !home.is_some_and(|home| is_open[index(home)]) || home == loops.innermost(block) {
                return value;
            }
            let Inst { ty, span, .. } = function[value];
            let variable = *variables[index(value)].get_or_insert_with(|| function.add_variable(ty));
            out.push(function.insts.alloc(Inst::new(Op::Get(variable), ty, &[], span)));
            out[out.len() - 1]
        };
        for inst in std::mem::take(&mut function[block].insts) {
            for position in 0..function[inst].args.len() {
                function[inst].args[position] = fetch(function, &mut out, function[inst].args[position]);
            }
            out.push(inst);
        }
        let mut end = std::mem::take(&mut function[block].end);
        end.map_uses(|value| fetch(function, &mut out, value));
        function[block].insts = out;
        function[block].end = end;
    }
    for (position, variable) in variables.into_iter().enumerate() {
        if let Some(variable) = variable {
            let set =
                function.insts.alloc(Inst::new(Op::Set(variable), Type::Void, &[id(position)], Default::default()));
            function[defined_in[position]].insts.push(set);
        }
    }
}

struct Unroller<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
    copies: ValueMap,
    /// The copy of each block in this iteration, once an edge leads to it.
    blocks: Vec<Option<Block>>,
}

impl Unroller<'_> {
    fn unroll(&mut self, plan: &Plan, body: &[Block]) {
        let header = body[0];
        let first = self.function.add_block();
        plan.entry.get_mut(self.function).to = first;
        let mut args = plan.entry.get(self.function).args.clone();
        for arg in &mut args {
            let param = self.function.add_block_param(first, self.function[*arg].ty);
            if !plan.is_full || !self.function[*arg].op.is_floating() {
                *arg = param;
            }
        }
        let mut next = Some((first, args));
        for _ in 0..plan.copies {
            next = next.and_then(|(block, args)| self.copy_iteration(plan, body, block, &args));
        }
        if let Some((block, args)) = next {
            self.function[block].end = Terminator::Jump(Edge { to: header, args });
        }
        self.function[header].unroll = Unroll::Auto;
        if plan.is_full {
            self.function[plan.exit.from].end = Terminator::Jump(plan.exit.get(self.function).clone());
        } else {
            plan.latch.get_mut(self.function).to = first;
            self.function[first].unroll = Unroll::Never;
        }
        for &block in body {
            self.copies.forget(self.function[block].params.iter().chain(&self.function[block].insts).copied());
        }
    }

    /// Continues `start` with one iteration. Returns the block and the arguments for the next, if the iteration can get
    /// there.
    fn copy_iteration(&mut self, plan: &Plan, body: &[Block], start: Block, args: &[Value]) -> Option<(Block, Args)> {
        let header = body[0];
        for (&param, &arg) in self.function[header].params.iter().zip(args) {
            self.copies.set(param, arg);
        }
        self.blocks[index(header)] = Some(start);
        let mut next = None;
        for &original in body {
            let Some(copy) = self.blocks[index(original)].take() else { continue };
            self.copy_insts(original, copy);
            let mut end = self.copies.copy_end(&self.function[original].end);
            if let Terminator::Branch(condition, edges) = &end {
                let known = self.function.as_constant(*condition).map(|truth| usize::from(truth == 0));
                if let Some(side) =
                    if original == plan.exit.from { Some(1 - usize::from(plan.exit.edge)) } else { known }
                {
                    end = Terminator::Jump(edges[side].clone());
                }
            }
            if let Terminator::Jump(edge) = &mut end
                && edge.to == header
            {
                next = Some((copy, std::mem::take(&mut edge.args)));
                continue;
            }
            for edge in end.edges_mut() {
                if edge.to == header {
                    let between = self.function.add_block();
                    next = Some((between, std::mem::replace(edge, Edge::new(between)).args));
                } else if self.loops.innermost(edge.to) == Some(plan.of) {
                    edge.to = self.block_copy(edge.to);
                }
            }
            self.function[copy].end = end;
            self.function[copy].end_span = self.function[original].end_span;
        }
        next
    }

    fn block_copy(&mut self, original: Block) -> Block {
        *self.blocks[index(original)].get_or_insert_with(|| {
            let copy = self.function.add_block();
            for param in self.function[original].params.clone() {
                self.copies.set(param, self.function.add_block_param(copy, self.function[param].ty));
            }
            copy
        })
    }

    /// Constants fold on the way, so that the counter and what it decides are never built.
    fn copy_insts(&mut self, original: Block, copy: Block) {
        for position in 0..self.function[original].insts.len() {
            let value = self.function[original].insts[position];
            let inst = &self.function[value];
            let constant =
                |at: usize| inst.args.get(at).map_or(Some(0), |&arg| self.function.as_constant(self.copies.get(arg)));
            let folded = inst.args.first().and_then(|&first| {
                evaluate(inst.op, inst.ty, self.function[first].ty, [constant(0)?, constant(1)?, constant(2)?])
            });
            match folded {
                Some(bits) => self.copies.set(value, self.function.constant(inst.ty, bits)),
                None => {
                    let new = self.copies.copy_inst(self.function, value);
                    self.function[copy].insts.push(new);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::after_pass;

    #[test]
    fn only_a_loop_with_a_known_trip_count_is_unrolled() {
        let before = "
        internal function @f(u32) {
        b0(v0: i32):
            jump b1(0)
        b1(v1: i32):
            store.shared.u32 v0, v1
            v2: i32 = add v1, 1
            v3: pred = compare.ult v2, 3
            branch v3, b1(v2), b2(0)
        b2(v4: i32):
            v5: i32 = add v4, 1
            v6: pred = compare.ult v5, v0
            branch v6, b2(v5), b3
        b3:
            return
        }";
        insta::assert_snapshot!(after_pass(before, |function, inputs| unroll_loops(function, inputs.cfg, inputs.dominators, inputs.loops, &mut 1000)), @r"
        internal function @f(u32) {
        b0(v0: i32):
            jump b4(0)
        b4(v11: i32):
            store.shared.u32 v0, 0
            store.shared.u32 v0, 1
            jump b1(2)
        b1(v1: i32):
            store.shared.u32 v0, v1
            v2: i32 = add v1, 1
            v3: pred = compare.ult v2, 3
            jump b2(0)
        b2(v4: i32):
            v5: i32 = add v4, 1
            v6: pred = compare.ult v5, v0
            branch v6, b2(v5), b3
        b3:
            return
        }
        ");
    }
}
