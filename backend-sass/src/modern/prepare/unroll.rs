//! Unrolls short loops of unknown length that load from memory, so that the loads of several iterations overlap.
//!
//! The loop is one block whose counter steps towards a bound. Before it goes a *stage*: a loop whose body is
//! several copies of it, which runs while at least that many iterations are left. The loop itself does the rest.

use gpuc_middle::analysis::{Cfg, Incoming, defining_blocks};
use gpuc_middle::passes::ValueMap;
use gpuc_middle::*;
use rustc_hash::FxHashMap;

use super::strides::{Counted, Strided};
use crate::legalise::Writer;
use crate::modern::select::spaces_of;

/// The factors, each with the most instructions that the body may have for it.
const FACTORS: [(u64, usize); 2] = [(8, 12), (4, 32)];
/// A step that is not a constant must be below this, so that its multiples cannot overflow.
const LONGEST_STEP: u64 = 1 << 26;

struct Candidate {
    block: Block,
    entry: Incoming,
    /// The side of the block's branch that repeats it.
    back: usize,
    /// The counter's position among the block's parameters.
    counter: usize,
    step: Value,
    bound: Value,
    /// The loop repeats while the stepped counter compares so with the bound.
    repeats: IntCond,
    descends: bool,
    factor: u64,
}

/// Returns whether there were any.
pub fn unroll_open_loops(function: &mut Function) -> bool {
    let repeats_itself = |(block, data): (Block, &BlockData)| data.end.edges().iter().any(|edge| edge.to == block);
    if !function.blocks.iter().any(repeats_itself) {
        return false;
    }
    let cfg = Cfg::new(function);
    let homes = defining_blocks(function, &cfg);
    let mut candidates: Vec<Candidate> =
        cfg.order().iter().filter_map(|&block| examine(function, &cfg, &homes, block)).collect();
    if candidates.is_empty() {
        return false;
    }
    pass_results_by_edges(function, &cfg, &homes, &mut candidates);
    let mut copies = ValueMap::new(function);
    for candidate in &candidates {
        let strided = strided_addresses(function, &homes, candidate);
        add_stage(function, candidate, &strided, &mut copies);
    }
    true
}

/// Within a stage the counter stays between its start and the bound, in the order that the comparison uses.
fn strided_addresses(function: &Function, homes: &[Block], candidate: &Candidate) -> Vec<Strided> {
    let Candidate { block, repeats, factor, .. } = *candidate;
    let counter = function[block].params[candidate.counter];
    if factor < 3 || repeats == IntCond::Ne || function[counter].ty != Type::I32 {
        return Vec::new();
    }
    let is_invariant = &|value: Value| homes.get(index(value)) != Some(&block);
    Counted { block, counter, is_signed: repeats.signed() == repeats, is_invariant }.strided_addresses(function)
}

fn examine(function: &Function, cfg: &Cfg, homes: &[Block], block: Block) -> Option<Candidate> {
    let data = &function[block];
    let Terminator::Branch(condition, edges) = &data.end else { return None };
    let back = edges.iter().position(|edge| edge.to == block).filter(|&back| edges[1 - back].to != block)?;
    let [entry, _] = *cfg.incoming(block) else { return None };
    let insts = || data.insts.iter().map(|&inst| &function[inst]);
    let is_slow = |inst: &Inst| {
        matches!(inst.op, Op::Float(FloatOp::Div | FloatOp::Sqrt, _))
            || matches!(inst.op, Op::Int(op) if op.is_division())
    };
    let must_stay = |inst: &Inst| {
        !matches!(inst.op, Op::Store(Access { volatile: false, .. })) && function.effects(inst.op).must_stay()
    };
    if insts().any(|inst| is_slow(inst) || must_stay(inst) || function.effects(inst.op).convergent) {
        return None;
    }
    let size = insts().filter(|inst| !matches!(inst.op, Op::Extract(_))).count();
    let stores =
        insts().fold(0, |all, inst| if let Op::Store(access) = inst.op { all | spaces_of(access.space) } else { all });
    // A load cannot go ahead of a store that may write what it reads.
    let can_overlap =
        |inst: &Inst| matches!(inst.op, Op::Load(access) if access.read_only || spaces_of(access.space) & stores == 0);
    let factor = match data.unroll {
        Unroll::Never | Unroll::Times(..2) => return None,
        Unroll::Times(times) => times.min(32).into(),
        _ if !insts().any(can_overlap) => return None,
        _ => FACTORS.into_iter().find(|&(_, most)| size <= most)?.0,
    };
    let Op::Compare(cond) = function[*condition].op else { return None };
    let cond = if back == 0 { cond } else { cond.negated() };
    let is_invariant = |value: Value| homes[index(value)] != block;
    let (stepped, bound, repeats) = match function[*condition].args[..] {
        [a, b] if is_invariant(b) => (a, b, cond),
        [a, b] if is_invariant(a) => (b, a, cond.swapped()),
        _ => return None,
    };
    let counter = edges[back].args.iter().position(|&arg| arg == stepped)?;
    let step = match (function[stepped].op, &function[stepped].args[..]) {
        (Op::Int(IntOp::Add) | Op::PtrAdd, &[a, b]) if a == data.params[counter] && is_invariant(b) => b,
        (Op::Int(IntOp::Add), &[a, b]) if b == data.params[counter] && is_invariant(a) => a,
        _ => return None,
    };
    let known = function.as_signed_constant(step);
    let descends = known.is_some_and(|step| step < 0);
    let fits = match repeats.signed() {
        IntCond::SLt | IntCond::SLe => !descends,
        IntCond::SGt | IntCond::SGe => descends,
        other => other == IntCond::Ne,
    };
    let is_usable = fits && known.is_none_or(|step| (1..LONGEST_STEP).contains(&step.unsigned_abs()));
    is_usable.then_some(Candidate { block, entry, back, counter, step, bound, repeats, descends, factor })
}

/// Gives each loop an exit block of its own, whose parameters are all the loop's values that later code uses. The
/// stage can then leave the loop too.
fn pass_results_by_edges(function: &mut Function, cfg: &Cfg, homes: &[Block], candidates: &mut [Candidate]) {
    let mut exits: FxHashMap<Block, (Block, usize)> = FxHashMap::default();
    for candidate in candidates.iter() {
        let side = 1 - candidate.back;
        exits.insert(
            candidate.block,
            (passes::split_edge(function, Incoming { from: candidate.block, edge: side as u8 }), side),
        );
    }
    let mut params: FxHashMap<Value, Value> = FxHashMap::default();
    let mut outside = |function: &mut Function, user: Block, value: Value| {
        let home = homes[index(value)];
        let Some(&(exit, side)) = exits.get(&home).filter(|_| home != user) else { return value };
        *params.entry(value).or_insert_with(|| {
            function[home].end.edges_mut()[side].args.push(value);
            function.add_block_param(exit, function[value].ty)
        })
    };
    for block in cfg.order().iter().copied().chain(candidates.iter().map(|candidate| exits[&candidate.block].0)) {
        for position in 0..function[block].insts.len() {
            let inst = function[block].insts[position];
            for at in 0..function[inst].args.len() {
                function[inst].args[at] = outside(function, block, function[inst].args[at]);
            }
        }
        let mut end = function[block].end.clone();
        end.map_uses(|value| outside(function, block, value));
        function[block].end = end;
    }
    for candidate in candidates {
        [candidate.step, candidate.bound] =
            [candidate.step, candidate.bound].map(|value| outside(function, candidate.block, value));
        if let Some(&(exit, _)) = exits.get(&candidate.entry.from) {
            candidate.entry = Incoming { from: exit, edge: 0 };
        }
    }
}

fn add_stage(function: &mut Function, candidate: &Candidate, strided: &[Strided], copies: &mut ValueMap) {
    let Candidate { block, entry, back, counter, factor, .. } = *candidate;
    let original = function[block].clone();
    let Terminator::Branch(condition, edges) = &original.end else { return };
    let new_block = |function: &mut Function| {
        let added = function.add_block();
        let params: Args =
            original.params.iter().map(|&param| function.add_block_param(added, function[param].ty)).collect();
        (added, params)
    };
    let (first, state) = new_block(function);
    entry.get_mut(function).to = first;
    let mut writer = Writer { function, block: first, span: original.end_span };
    let (stage, mut values) = new_block(writer.function);
    let (after, passed) = new_block(writer.function);
    let reach = writer.reach(candidate, factor);
    let mut enters = writer.is_far(candidate, state[counter], reach);
    if candidate.repeats != IntCond::Ne {
        // The first iteration runs even if the counter starts beyond the bound.
        let is_within = writer.emit(Op::Compare(candidate.repeats), Type::Pred, &[state[counter], candidate.bound]);
        enters = writer.int(IntOp::And, is_within, enters);
    }
    writer.end(Terminator::Branch(enters, [stage, after].map(|to| Edge { to, args: state.clone() })));
    writer.block = stage;
    let mut firsts = Args::new();
    for round in 0..factor {
        for (&param, &value) in original.params.iter().zip(&values) {
            copies.set(param, value);
        }
        for &inst in &original.insts {
            if let Some(at) = strided.iter().position(|it| it.address == inst).filter(|_| round > 0) {
                copies.set(inst, writer.stepped(&strided[at], firsts[at], candidate.step, round));
            } else {
                let copy = copies.copy_inst(writer.function, inst);
                writer.function[stage].insts.push(copy);
            }
        }
        if round == 0 {
            firsts.extend(strided.iter().map(|it| copies.get(it.address)));
        }
        values = edges[back].args.iter().map(|&arg| copies.get(arg)).collect();
    }
    let goes_on = match (copies.get(*condition), back) {
        (holds, 0) => holds,
        (fails, _) => writer.emit(Op::IntUnary(IntUnary::Not), Type::Pred, &[fails]),
    };
    let is_far = writer.is_far(candidate, values[counter], reach);
    let stays = writer.int(IntOp::And, goes_on, is_far);
    let left = writer.function.add_block();
    writer.end(Terminator::Branch(stays, [Edge { to: stage, args: values.clone() }, Edge::new(left)]));
    writer.block = left;
    let exit = Edge { to: edges[1 - back].to, args: edges[1 - back].args.iter().map(|&arg| copies.get(arg)).collect() };
    writer.end(Terminator::Branch(goes_on, [Edge { to: after, args: values }, exit]));
    writer.block = after;
    writer.jump(block, &passed);
    copies.forget(original.params.iter().chain(&original.insts).copied());
}

impl Writer<'_> {
    /// The distance to the bound that the counter must exceed for `factor` iterations to run.
    fn reach(&mut self, candidate: &Candidate, factor: u64) -> Value {
        let ty = self.function[candidate.step].ty;
        let includes_bound = u64::from(matches!(candidate.repeats.signed(), IntCond::SLe | IntCond::SGe));
        if let Some(step) = self.function.as_signed_constant(candidate.step) {
            return self.function.constant(ty, step.unsigned_abs() * (factor - 1) - includes_bound);
        }
        let steps = self.int_with(IntOp::Mul, candidate.step, factor - 1);
        let reach = self.int_with(IntOp::Sub, steps, includes_bound);
        let below = self.int_with(IntOp::Sub, candidate.step, 1);
        let [longest, never] = [LONGEST_STEP, u64::MAX].map(|bits| self.function.constant(ty, bits));
        self.choose(IntCond::ULt, [below, longest], [reach, never])
    }

    fn is_far(&mut self, candidate: &Candidate, counter: Value, reach: Value) -> Value {
        let (high, low) = if candidate.descends { (counter, candidate.bound) } else { (candidate.bound, counter) };
        let distance = self.int(IntOp::Sub, high, low);
        self.emit(Op::Compare(IntCond::UGt), Type::Pred, &[distance, reach])
    }
}
