//! The control-flow graph, for the checker and the profiler.
//!
//! Where a Fermi `BRK` or `.S` leads depends on the reconvergence stack, so the walk carries a stack. Each block is
//! visited with the first stack that reaches it, which is exact for structured code.

use petgraph::algo::{dominators, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::{BlockId, Builder, Cond, Exit, Program, Token};

#[derive(Clone, Default)]
pub struct Edges {
    /// The successors in the same function. A call's successor is the block to which it returns.
    pub within: Vec<BlockId>,
    /// The successors in other functions: a callee's entry, or the blocks to which this function returns.
    pub across: Vec<BlockId>,
}

/// An entry of the stack. The lowest is a `Return` whose block is the function's first.
#[derive(Clone, Copy)]
struct Entry {
    token: Token,
    block: BlockId,
    below: Option<usize>,
}

pub(super) fn edges(builder: &Builder) -> Vec<Edges> {
    let mut edges = vec![Edges::default(); builder.blocks.len()];
    let mut seen = vec![false; builder.blocks.len()];
    let bottom = |block| Entry { token: Token::Return, block, below: None };
    let mut entries: Vec<Entry> = builder.entries.iter().copied().map(bottom).collect();
    let mut work: Vec<(BlockId, usize)> = builder.entries.iter().copied().zip(0..).collect();
    let mut returns = Vec::new();
    let mut callers = FxHashMap::<BlockId, Vec<BlockId>>::default();
    while let Some((block, top)) = work.pop() {
        if std::mem::replace(&mut seen[block.0 as usize], true) {
            continue;
        }
        let tail = builder.blocks[block.0 as usize].tail;
        let out = &mut edges[block.0 as usize];
        let mut next = Vec::new();
        match tail.exit {
            _ if tail.guard == Cond::NEVER => {}
            Exit::Jump(target) => next.push((target, top)),
            Exit::Call(target) => {
                out.across.push(target);
                callers.entry(target).or_default().push(tail.next);
                work.push((target, entries.len()));
                entries.push(bottom(target));
                next.push((tail.next, top));
            }
            Exit::Indirect { call: false, .. } => {
                next.extend(builder.indirect_edges.get(&block).into_iter().flatten().map(|&case| (case, top)));
            }
            Exit::Push(token, target) => {
                next.push((tail.next, entries.len()));
                entries.push(Entry { token, block: target, below: Some(top) });
            }
            Exit::Pop(token) => {
                let mut stack = std::iter::successors(Some(entries[top]), |entry| Some(entries[entry.below?]));
                match stack.find(|entry| entry.token == token) {
                    Some(Entry { block: target, below: Some(below), .. }) => next.push((target, below)),
                    Some(function) => returns.push((block, function.block)),
                    None => {}
                }
            }
            Exit::Return(_) => returns.push((block, entries[top].block)),
            Exit::Indirect { .. }
            | Exit::Barrier { .. }
            | Exit::Collective { .. }
            | Exit::Join(_)
            | Exit::Split(_)
            | Exit::Yield => next.push((tail.next, top)),
            Exit::Finish => {}
        }
        if tail.guard != Cond::ALWAYS {
            next.push((tail.next, top));
        }
        out.within.extend(next.iter().map(|(to, _)| *to));
        out.within.dedup();
        work.extend(next);
    }
    for (block, function) in returns {
        edges[block.0 as usize].across.extend(callers.get(&function).into_iter().flatten());
    }
    edges
}

impl Program {
    /// Whether some loop has more than one entry: a cycle remains without the edges that lead back to a dominator.
    /// Indirect branches are not followed.
    pub fn has_irreducible_loop(&self) -> bool {
        let root = self.blocks.len() as u32;
        let mut edges = vec![(root, self.entry.0)];
        for (from, block) in (0..).zip(&self.blocks) {
            let tail = &block.tail;
            match tail.exit {
                _ if tail.guard == Cond::NEVER => {}
                Exit::Jump(target) => edges.push((from, target.0)),
                Exit::Call(target) => edges.push((root, target.0)),
                _ => {}
            }
            let ends = matches!(
                tail.exit,
                Exit::Jump(_) | Exit::Finish | Exit::Return(_) | Exit::Indirect { call: false, .. }
            );
            if !ends || tail.guard != Cond::ALWAYS {
                edges.push((from, tail.next.0));
            }
        }
        let mut graph = DiGraph::<(), ()>::from_edges(edges);
        let dominators = dominators::simple_fast(&graph, NodeIndex::new(root as usize));
        graph.retain_edges(|graph, edge| {
            graph.edge_endpoints(edge).is_some_and(|(from, to)| {
                dominators.dominators(from).is_some_and(|mut above| above.all(|block| block != to))
            })
        });
        toposort(&graph, None).is_err()
    }
}
