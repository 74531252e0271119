//! If-conversion by predication. Both arms of a short `if` run, with their accesses to memory guarded by its condition,
//! and selections choose between their results.
//!
//! The guards are only in the marks, so no pass that moves or merges accesses may follow.

use gpuc_middle::analysis::Cfg;
use gpuc_middle::*;

use super::Marks;
use super::flow::only_exits;

/// The greatest cost of the two arms and their selections. A branch and its barrier take about as long.
const MOST_PREDICATED: usize = 14;

struct Converter<'a> {
    function: &'a mut Function,
    marks: &'a mut Marks,
    /// How many edges lead to each block now.
    entries: Vec<u32>,
}

pub fn convert_branches(function: &mut Function, marks: &mut Marks) {
    if function[function.entry()].end.edges().is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let entries = (0..cfg.block_bound()).map(|block| cfg.incoming(id(block)).len() as u32).collect();
    let mut converter = Converter { function, marks, entries };
    // Going backwards makes an inner `if` straight code before the outer one is looked at. Long blocks are merged only
    // afterwards, so that instructions are not copied again and again.
    for &block in cfg.order().iter().rev() {
        while converter.convert(block) && converter.merge_next(block, MOST_PREDICATED) {}
    }
    for &block in cfg.order() {
        while converter.merge_next(block, usize::MAX) {}
    }
}

fn cost(function: &Function, inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::Extract(_)
        | Op::Bitcast
        | Op::Truncate
        | Op::High
        | Op::Pack
        | Op::ToGeneric(Space::Global)
        | Op::FromGeneric(Space::Global) => Some(0),
        Op::Load(access) | Op::Store(access) => (access.order == Order::Weak).then_some(1),
        Op::Atomic(_, access) => (access.order == Order::Relaxed).then_some(1),
        _ if !function.effects(inst.op).is_pure() => None,
        Op::Opaque(_) | Op::IntToFloat { .. } | Op::FloatToInt { .. } | Op::FloatResize(_) => Some(4),
        _ => Some(if inst.ty.bits() == 64 && inst.op != Op::PtrAdd { 2 } else { 1 }),
    }
}

impl Converter<'_> {
    /// The edge out of the arm that `edge` leads to, the arm, and its cost.
    fn past_arm(&self, edge: &Edge) -> Option<(Edge, Option<Block>, usize)> {
        let data = &self.function[edge.to];
        let Terminator::Jump(onward) = &data.end else { return None };
        let is_arm =
            self.entries[index(edge.to)] == 1 && data.params.is_empty() && data.insts.len() <= 3 * MOST_PREDICATED;
        let costs = data.insts.iter().map(|&inst| cost(self.function, &self.function[inst]));
        Some((onward.clone(), Some(edge.to), is_arm.then(|| costs.sum::<Option<usize>>())??))
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.insts.alloc(Inst::new(op, ty, args, self.function[block].end_span));
        self.function[block].insts.push(value);
        value
    }

    fn convert(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = &self.function[block].end else { return false };
        let direct = |side: usize| (edges[side].clone(), None, 0);
        let [(yes, first, first_cost), (no, second, second_cost)] =
            match (self.past_arm(&edges[0]), self.past_arm(&edges[1])) {
                (Some(first), Some(second)) if first.0.to == second.0.to => [first, second],
                (Some(first), _) if first.0.to == edges[1].to => [first, direct(1)],
                (_, Some(second)) if second.0.to == edges[0].to => [direct(0), second],
                _ => return false,
            };
        let differences = yes.args.iter().zip(&no.args).filter(|(a, b)| a != b).count();
        // Lanes with nothing left to do had better exit.
        let one_side_exits = only_exits(self.function, yes.to) && (first.is_none() || second.is_none());
        if first_cost + second_cost + differences > MOST_PREDICATED || one_side_exits {
            return false;
        }
        let condition = *condition;
        for (arm, truth) in [(first, true), (second, false)] {
            let Some(arm) = arm else { continue };
            self.entries[index(arm)] = 0;
            self.absorb_arm(block, arm, (condition, truth));
        }
        let mut args = Args::new();
        for (&a, &b) in yes.args.iter().zip(&no.args) {
            args.push(if a == b { a } else { self.append(block, Op::Select, self.function[a].ty, &[condition, a, b]) });
        }
        self.entries[index(yes.to)] -= 1;
        self.function[block].end = Terminator::Jump(Edge { to: yes.to, args });
        true
    }

    fn absorb_arm(&mut self, block: Block, arm: Block, guard: (Value, bool)) {
        let mut combined = None;
        for inst in std::mem::take(&mut self.function[arm]).insts {
            if matches!(self.function[inst].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
                let own = match (self.marks.guards.get(&inst).copied(), combined) {
                    (None, _) => guard,
                    (Some(inner), Some((known, both))) if known == inner => (both, true),
                    (Some(inner), _) => {
                        let sides = [guard, inner].map(|(value, truth)| match truth {
                            true => value,
                            false => self.append(block, Op::IntUnary(IntUnary::Not), Type::Pred, &[value]),
                        });
                        let both = self.append(block, Op::Int(IntOp::And), Type::Pred, &sides);
                        combined = Some((inner, both));
                        (both, true)
                    }
                };
                self.marks.guards.insert(inst, own);
            }
            self.function[block].insts.push(inst);
        }
    }

    /// Appends the block that only this one leads to. Its parameters become copies of their arguments.
    fn merge_next(&mut self, block: Block, longest: usize) -> bool {
        let Terminator::Jump(edge) = &self.function[block].end else { return false };
        if self.entries[index(edge.to)] != 1 || edge.to == block || self.function[edge.to].insts.len() > longest {
            return false;
        }
        let Edge { to, args } = edge.clone();
        let BlockData { params, insts, end, end_span, .. } = std::mem::take(&mut self.function[to]);
        for (&param, &arg) in params.iter().zip(&args) {
            self.function[param] = Inst::new(Op::Bitcast, self.function[param].ty, &[arg], end_span);
        }
        self.entries[index(to)] = 0;
        let data = &mut self.function[block];
        data.insts.extend(params.into_iter().chain(insts));
        (data.end, data.end_span) = (end, end_span);
        true
    }
}
