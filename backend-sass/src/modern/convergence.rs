//! Plans where the lanes of a warp rejoin, and finds the blocks at which the whole warp is known to be together.
//!
//! Lanes rejoin only at a convergence barrier. A *region* runs from a join's dominator, where `BSSY` enrols the lanes,
//! to the join, where `BSYNC` waits for them. A lane that leaves the region by another edge withdraws with `BREAK`.
//! Results never depend on these barriers, because an operation on several lanes gathers them itself unless the plan
//! proves that they are together.
//!
//! It expects a reducible graph without critical edges, in which each loop has one entry and one latch.

use gpuc_isa_ptx::{Mnemonic, Modifier};
use gpuc_middle::analysis::Uniformity;
use gpuc_middle::*;
use smallvec::SmallVec;

use super::abi;
use super::graph::{Graph, is_dead_end};

/// Rejoining pays before this many instructions. It takes more if some lanes leave the region, since they must withdraw.
const WORTH_JOINING: u32 = 4;
const WORTH_BREAKING: u32 = 24;
/// For light code after a join, only a region of this many blocks is examined.
const SHORT_REGION: usize = 64;

/// What a function does to the lanes that call it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// A bit for each convergence barrier that it or its callees use.
    pub barriers: u16,
    pub returns_apart: bool,
    /// It may wait for other threads, and so may let lanes pass a barrier.
    pub polls: bool,
}

impl Summary {
    pub const UNKNOWN: Summary = Summary { barriers: abi::ROUTINE_BARRIERS, returns_apart: true, polls: true };
}

/// The sets of barriers have a bit for each.
#[derive(Clone, Debug, Default)]
pub struct BlockPlan {
    pub breaks_at_start: u16,
    pub joins_at: Option<u8>,
    /// It heads a loop that may wait for other lanes, which must then get their turn.
    pub yields: bool,
    pub breaks_at_end: u16,
    /// Each barrier that it opens, with the position of its join.
    pub opens: SmallVec<[(u8, u32); 2]>,
    pub is_together: bool,
}

pub struct Plan {
    /// By position.
    pub blocks: Vec<BlockPlan>,
    pub summary: Summary,
    pub saved_barriers: u16,
}

/// What a block's instructions mean for convergence.
#[derive(Clone, Copy, Default)]
struct Contents {
    /// The instructions in it and in the blocks that it dominates.
    weight: u32,
    callees_barriers: u16,
    has_block_barrier: bool,
}

struct Planner<'a> {
    function: &'a Function,
    graph: &'a Graph,
    contents: Vec<Contents>,
    plan: Plan,
    /// The positions of the divergent branches whose lanes have not all rejoined, in rising order.
    unresolved: Vec<usize>,
    /// For each barrier, the position of its last join.
    free_from: [usize; 16],
    /// The changes, by position, in the number of reasons for which the warp may be apart.
    apart: Vec<i32>,
}

/// Whether an operation leaves the groups of lanes that its masks name apart.
pub fn parts_lanes(function: &Function, inst: &Inst) -> bool {
    let Op::Opaque(id) = inst.op else { return false };
    let opaque = function.opaque(id);
    let last = match opaque.operands.last() {
        Some(&(OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at))) => function.as_constant(inst.args[at as usize]),
        Some(&OpaqueOperand::Int(number)) => Some(number as u64),
        _ => None,
    };
    opaque.opcode.mnemonic == Mnemonic::Redux && last.is_none_or(|mask| mask as u32 != u32::MAX)
}

/// Whether all the lanes that compute this predicate together get the same result, whatever its operands are.
fn is_warp_wide(function: &Function, condition: Value) -> bool {
    let Op::Opaque(id) = function[condition].op else { return false };
    let opcode = &function.opaque(id).opcode;
    opcode.mnemonic == Mnemonic::Vote && !opcode.has(Modifier::Sync)
}

pub fn plan(function: &Function, graph: &Graph, summary_of: &dyn Fn(FuncId) -> Summary) -> Plan {
    let count = graph.layout.len();
    let mut planner = Planner {
        function,
        graph,
        contents: vec![Contents::default(); count],
        plan: Plan { blocks: vec![BlockPlan::default(); count], summary: Summary::default(), saved_barriers: 0 },
        unresolved: Vec::new(),
        free_from: [0; 16],
        apart: vec![0; count + 1],
    };
    planner.read_blocks(summary_of);
    let may_part = |block: Block| match &function[block].end {
        Terminator::Branch(condition, edges) => {
            !is_warp_wide(function, *condition) && !edges.iter().any(|edge| is_dead_end(function, edge.to))
        }
        _ => false,
    };
    if graph.layout.iter().any(|&block| may_part(block)) {
        let uniformity = Uniformity::new(function, &graph.cfg, &graph.loops);
        for (position, &block) in graph.layout.iter().enumerate() {
            planner.consider_join(block);
            if may_part(block) && uniformity.is_divergent_branch(block) {
                planner.unresolved.push(position);
            }
        }
    }
    planner.finish()
}

impl Planner<'_> {
    fn read_blocks(&mut self, summary_of: &dyn Fn(FuncId) -> Summary) {
        let (function, graph) = (self.function, self.graph);
        let mut uses = None;
        for (position, &block) in graph.layout.iter().enumerate().rev() {
            let data = &function[block];
            let mut contents = self.contents[position];
            let mut is_heavy = matches!(data.end, Terminator::Return(_)) || self.is_latch(block);
            let mut polls = false;
            let mut parts = false;
            for &value in &data.insts {
                let inst = &function[value];
                let effects = function.effects(inst.op);
                is_heavy |= effects.convergent;
                match inst.op {
                    Op::Call(callee) => {
                        let called = summary_of(callee);
                        contents.callees_barriers |= called.barriers;
                        polls |= called.polls;
                        parts |= called.polls || (called.returns_apart && !function.is_kernel);
                    }
                    Op::Barrier => contents.has_block_barrier = true,
                    Op::Opaque(id) if effects.convergent => {
                        let opcode = &function.opaque(id).opcode;
                        let is_barrier = matches!(opcode.mnemonic, Mnemonic::Bar | Mnemonic::Barrier);
                        contents.has_block_barrier |= is_barrier && !opcode.has(Modifier::Warp);
                        parts |= !function.is_kernel && parts_lanes(function, inst);
                    }
                    Op::Opaque(id) if function.opaque(id).opcode.mnemonic == Mnemonic::Nanosleep => parts = true,
                    _ if effects.reads && effects.volatile => {
                        polls |= uses.get_or_insert_with(|| function.use_counts(&graph.layout))[index(value)] > 0;
                    }
                    _ => {}
                }
            }
            self.plan.summary.barriers |= contents.callees_barriers;
            self.plan.summary.polls |= polls || parts;
            for found in graph.loops.around(block).filter(|_| polls) {
                self.plan.blocks[graph.position(graph.loops.all[found].header)].yields = true;
                parts = true;
            }
            if parts {
                self.mark_apart(block, position, graph.layout.len());
            }
            contents.weight =
                contents.weight.saturating_add(if is_heavy { WORTH_BREAKING } else { data.insts.len() as u32 });
            self.contents[position] = contents;
            if let Some(parent) = graph.dominators.parent(block) {
                let weight = &mut self.contents[graph.position(parent)].weight;
                *weight = weight.saturating_add(contents.weight);
            }
        }
    }

    fn is_latch(&self, block: Block) -> bool {
        self.graph.cfg.successors(block).iter().any(|&next| self.graph.cfg.goes_back(block, next))
    }

    /// Lanes that part in `block` may be apart from position `start` to before `end`, and around any loop that they
    /// do not rejoin in.
    fn mark_apart(&mut self, block: Block, start: usize, end: usize) {
        let loops = &self.graph.loops;
        let extents = loops
            .around(block)
            .map(|found| (self.graph.position(loops.all[found].header), loops.all[found].blocks.len()));
        let outermost = extents.take_while(|&(header, length)| header + length <= end).last();
        self.apart[outermost.map_or(start, |(header, _)| header)] += 1;
        self.apart[end] -= 1;
    }

    /// The block at whose end a region for this join opens: its dominator, or the entry of the loops that it is outside.
    fn opener(&self, join: Block) -> Option<Block> {
        let Graph { dominators, loops, .. } = self.graph;
        let parent = dominators.parent(join)?;
        match loops.around(parent).take_while(|&found| !loops.contains(found, join)).last() {
            Some(left) => dominators.parent(loops.all[left].header),
            None => (self.graph.cfg.incoming(join).len() > 1 && !loops.is_header(join)).then_some(parent),
        }
    }

    fn consider_join(&mut self, join: Block) {
        let graph = self.graph;
        let Some((opener, &latest)) = self.unresolved.last().and_then(|latest| Some((self.opener(join)?, latest)))
        else {
            return;
        };
        let (start, end) = (graph.position(opener), graph.position(join));
        let weight = self.contents[end].weight;
        let allowed =
            if self.function.is_kernel { abi::KERNEL_BARRIERS } else { abi::ROUTINE_BARRIERS | abi::SAVED_BARRIERS };
        let mut free =
            (0..16).filter(|&number| self.free_from[number] <= start).fold(0, |all, number| all | 1 << number)
                & allowed;
        let is_too_light = weight < WORTH_JOINING || (weight < WORTH_BREAKING && end - start > SHORT_REGION);
        if latest < start || free == 0 || is_too_light || is_dead_end(self.function, join) {
            return;
        }
        let is_inside = |block: Block| graph.position(block) < end && graph.dominators.dominates(opener, block);
        let mut leaving: SmallVec<[(Block, Block); 4]> = SmallVec::new();
        let mut has_block_barrier = false;
        for position in (start..end).filter(|&position| is_inside(graph.layout[position])) {
            let block = graph.layout[position];
            if position > start {
                free &= !self.contents[position].callees_barriers;
                has_block_barrier |= self.contents[position].has_block_barrier;
            }
            let leaves = |&&next: &&Block| next != join && !is_inside(next) && !is_dead_end(self.function, next);
            leaving.extend(graph.cfg.successors(block).iter().filter(leaves).map(|&next| (block, next)));
        }
        // Lanes on a short way round a loop must not wait at its latch for lanes that wait for them at a block's barrier.
        let would_block = has_block_barrier && self.is_latch(join) && self.function[join].insts.is_empty();
        if free == 0 || would_block || (weight < WORTH_BREAKING && !leaving.is_empty()) {
            return;
        }
        let barrier = free.trailing_zeros() as u8;
        self.free_from[usize::from(barrier)] = end;
        match 1 << barrier {
            bit if !self.function.is_kernel && abi::SAVED_BARRIERS & bit != 0 => self.plan.saved_barriers |= bit,
            bit => self.plan.summary.barriers |= bit,
        }
        self.plan.blocks[start].opens.push((barrier, end as u32));
        self.plan.blocks[end].joins_at = Some(barrier);
        for &(from, to) in &leaving {
            match graph.cfg.successors(from) {
                [_] => self.plan.blocks[graph.position(from)].breaks_at_end |= 1 << barrier,
                _ => self.plan.blocks[graph.position(to)].breaks_at_start |= 1 << barrier,
            }
        }
        if leaving.is_empty() {
            for branch in self.unresolved.split_off(self.unresolved.partition_point(|&branch| branch < start)) {
                match is_inside(graph.layout[branch]) {
                    true => self.mark_apart(graph.layout[branch], branch + 1, end),
                    false => self.unresolved.push(branch),
                }
            }
        }
    }

    fn finish(mut self) -> Plan {
        self.plan.summary.returns_apart = self.plan.summary.polls || !self.unresolved.is_empty();
        for branch in std::mem::take(&mut self.unresolved) {
            self.mark_apart(self.graph.layout[branch], branch + 1, self.graph.layout.len());
        }
        let mut reasons = 0;
        for (block, change) in self.plan.blocks.iter_mut().zip(self.apart) {
            reasons += change;
            block.is_together = self.function.is_kernel && reasons == 0;
        }
        self.plan
    }
}
