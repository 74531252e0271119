//! Divergence analysis. A value is *uniform* if all the lanes of a warp that compute it together get the same result,
//! and *divergent* otherwise.
//!
//! Divergence starts at values such as the thread's index. A worklist spreads it to their users, to the block
//! parameters at joins below a divergent branch, and to the uses, outside a loop with a divergent exit, of values from
//! inside it.
//!
//! The analysis assumes that lanes which diverge at a branch reconverge at its post-dominator, and at a loop's single
//! latch.

use fixedbitset::FixedBitSet;

use super::{Cfg, Lists, Loops, PostDominators};
use crate::{Block, Function, Op, Order, Space, Special, Terminator, Value, index};

#[derive(Clone, Debug)]
pub struct Uniformity {
    /// The divergent values.
    values: FixedBitSet,
    /// The blocks that end in a divergent branch.
    branches: FixedBitSet,
    /// The blocks that only some lanes reach, because of a divergent branch.
    controlled: FixedBitSet,
}

#[derive(Clone, Copy)]
enum User {
    Value(Value),
    Branch,
}

struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    post: PostDominators,
    /// For each value, what uses it and in which block.
    users: Lists<(User, Block)>,
    /// For each block under a divergent branch, where that branch's lanes reconverge.
    reconverges_at: Vec<Option<Block>>,
    left_loops: FixedBitSet,
    work: Vec<(User, Block)>,
    found: Uniformity,
}

impl Uniformity {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Uniformity {
        let blocks = FixedBitSet::with_capacity(cfg.block_bound());
        let values = FixedBitSet::with_capacity(function.insts.len());
        let mut search = Search {
            function,
            cfg,
            loops,
            post: PostDominators::new(cfg),
            users: users(function, cfg),
            reconverges_at: vec![None; cfg.block_bound()],
            left_loops: FixedBitSet::with_capacity(loops.all.len()),
            work: Vec::new(),
            found: Uniformity { values, branches: blocks.clone(), controlled: blocks },
        };
        let entry = function.entry();
        search.work.extend(function[entry].params.iter().map(|&param| (User::Value(param), entry)));
        for &block in cfg.order() {
            let sources = function[block].insts.iter().filter(|&&inst| is_source(function, inst));
            search.work.extend(sources.map(|&inst| (User::Value(inst), block)));
        }
        search.run();
        search.found
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.values.contains(index(value))
    }

    /// Whether lanes may leave this block by different edges.
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.branches.contains(index(block))
    }
}

fn is_source(function: &Function, inst: Value) -> bool {
    match function[inst].op {
        Op::Special(special) => matches!(special, Special::ThreadIdx(_) | Special::LaneId),
        Op::Load(access) => matches!(access.space, Space::Local | Space::Generic) || access.order != Order::Weak,
        Op::Atomic(..) | Op::LoadAndLock(_) | Op::Call(_) | Op::CallIndirect(_) | Op::Get(_) => true,
        Op::Opaque(id) => function.opaque(id).divergent || function.opaque(id).effects.reads,
        _ => false,
    }
}

fn users(function: &Function, cfg: &Cfg) -> Lists<(User, Block)> {
    let mut pairs = Vec::with_capacity(function.insts.len());
    for &block in cfg.order() {
        let mut add = |used: Value, user: User, at: Block| pairs.push((index(used) as u32, (user, at)));
        for &inst in &function[block].insts {
            for &arg in function[inst].args.iter() {
                add(arg, User::Value(inst), block);
            }
        }
        if let Terminator::Branch(condition, _) = function[block].end {
            add(condition, User::Branch, block);
        }
        for edge in function[block].end.edges() {
            for (&arg, &to) in edge.args.iter().zip(&function[edge.to].params) {
                add(arg, User::Value(to), edge.to);
            }
        }
    }
    Lists::new(function.insts.len(), &pairs)
}

impl Search<'_> {
    fn run(&mut self) {
        while let Some((user, block)) = self.work.pop() {
            match user {
                User::Value(value) if !self.found.values.put(index(value)) => {
                    self.work.extend_from_slice(self.users.get(index(value)));
                }
                User::Branch if !self.found.branches.put(index(block)) => {
                    self.mark_joins(block);
                    self.mark_loops_left(block);
                }
                _ => {}
            }
        }
    }

    /// Between a divergent branch and its post-dominator, lanes may reach a join by different edges.
    fn mark_joins(&mut self, branch: Block) {
        if self.found.controlled.contains(index(branch)) {
            // An outer branch has marked all that this one can reach.
            return;
        }
        let meet = self.post.parent(branch);
        let mut blocks = self.cfg.successors(branch).to_vec();
        while let Some(block) = blocks.pop() {
            if Some(block) != meet && self.found.controlled.put(index(block)) {
                // Step over a region that is marked already, to where its lanes meet.
                blocks.extend(std::mem::replace(&mut self.reconverges_at[index(block)], meet));
                continue;
            }
            if Some(block) != meet {
                self.reconverges_at[index(block)] = meet;
                blocks.extend_from_slice(self.cfg.successors(block));
            }
            let edges = self.cfg.incoming(block).len();
            if edges > 2 || (edges == 2 && !self.loops.is_header(block)) {
                self.work.extend(self.function[block].params.iter().map(|&param| (User::Value(param), block)));
            }
        }
    }

    /// Lanes may leave these loops in different iterations, each with the values of its own last iteration.
    fn mark_loops_left(&mut self, branch: Block) {
        let meet = self.post.parent(branch);
        for left in self.loops.around(branch) {
            if meet.is_some_and(|meet| self.loops.contains(left, meet) && !self.cfg.goes_back(branch, meet)) {
                return;
            }
            if self.left_loops.put(index(left)) {
                continue;
            }
            for &block in &self.loops.all[left].blocks {
                for &value in self.function[block].params.iter().chain(&self.function[block].insts) {
                    let users = self.users.get(index(value)).iter();
                    self.work.extend(users.filter(|(_, at)| !self.loops.contains(left, *at)));
                }
            }
        }
    }
}
