//! Dominators and post-dominators, by the iterative algorithm of Cooper, Harvey and Kennedy.
//!
//! petgraph has the same algorithm, but its hash maps are too slow for analyses that follow every change to the graph.
//! So it is written here on vectors, and tests compare it with petgraph's.

use super::{Cfg, Lists};
use crate::{Block, index};

#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// The position in the preorder, and the size of the subtree that starts there.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.order();
        let mut nodes = vec![Node { parent: order[0], first: 0, size: 0 }; cfg.block_bound()];
        find_parents(cfg, &mut nodes);
        for &block in order[1..].iter().rev() {
            let node = nodes[index(block)];
            nodes[index(node.parent)].size += node.size;
        }
        // While numbering, `size` counts up again as each child takes its range.
        let mut preorder = order.to_vec();
        nodes[index(order[0])].size = 1;
        for &block in &order[1..] {
            let Node { parent, size, .. } = nodes[index(block)];
            let first = nodes[index(parent)].first + nodes[index(parent)].size;
            nodes[index(parent)].size += size;
            nodes[index(block)] = Node { parent, first, size: 1 };
            preorder[first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator. The entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(self.nodes[index(block)].parent).filter(|&parent| parent != block)
    }

    /// Whether every path to `block` passes `by`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, by: Block, block: Block) -> bool {
        let by = self.nodes[index(by)];
        let block = self.nodes[index(block)];
        block.first.wrapping_sub(by.first) < by.size
    }

    /// Each block, then those that it dominates. Siblings keep the graph's order.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The dominance frontier of each block.
    pub fn frontiers(&self, cfg: &Cfg) -> Lists<Block> {
        let mut pairs = Vec::new();
        let mut last_join = vec![None; self.nodes.len()];
        for &join in cfg.order().iter().filter(|&&block| cfg.incoming(block).len() > 1) {
            for mut runner in cfg.predecessors(join) {
                while runner != self.nodes[index(join)].parent && last_join[index(runner)].replace(join) != Some(join) {
                    pairs.push((index(runner) as u32, join));
                    runner = self.nodes[index(runner)].parent;
                }
            }
        }
        Lists::new(self.nodes.len(), &pairs)
    }
}

/// Leaves each reachable node with its parent, and a size of 1.
fn find_parents(cfg: &Cfg, nodes: &mut [Node]) {
    nodes[index(cfg.order()[0])].size = 1;
    let mut search = 0;
    loop {
        let mut changed = false;
        let mut skipped = false;
        for &block in &cfg.order()[1..] {
            let mut parent = None;
            search += 1;
            for from in cfg.predecessors(block) {
                if nodes[index(from)].size == 0 || cfg.goes_back(from, block) {
                    skipped = true;
                }
                if nodes[index(from)].size != 0 {
                    parent = Some(parent.map_or(from, |found| meet(cfg, nodes, found, from, search)));
                }
            }
            let node = &mut nodes[index(block)];
            let parent = parent.expect("an earlier block leads here");
            changed |= node.size == 0 || node.parent != parent;
            node.parent = parent;
            node.size = 1;
        }
        if !(changed && skipped) {
            return;
        }
    }
}

/// The nearest common dominator of two blocks. A block that this search has already passed is dominated by `found`, so
/// the climb stops there, and a long chain is climbed only once. Until the nodes are numbered, `first` holds the number
/// of the last search that passed.
fn meet(cfg: &Cfg, nodes: &mut [Node], mut found: Block, mut other: Block, search: u32) -> Block {
    while found != other && nodes[index(other)].first != search {
        let later = if cfg.position(found) > cfg.position(other) { &mut found } else { &mut other };
        let node = &mut nodes[index(*later)];
        node.first = search;
        *later = node.parent;
    }
    found
}

/// Paths that never reach the end of the function are ignored.
#[derive(Clone, Debug)]
pub struct PostDominators {
    parents: Vec<Option<Block>>,
}

impl PostDominators {
    pub fn new(cfg: &Cfg) -> PostDominators {
        // The search runs on the reversed graph, in which one extra node, the first, leads to every exit block.
        let order = backwards_order(cfg);
        let mut positions = vec![None; cfg.block_bound()];
        for (position, &block) in (1..).zip(&order) {
            positions[index(block)] = Some(position);
        }
        let mut above: Vec<Option<usize>> = vec![None; order.len() + 1];
        above[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, &block) in (1..).zip(&order) {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        let later = if a > b { &mut a } else { &mut b };
                        *later = above[*later].unwrap_or(0);
                    }
                    a
                };
                let next = cfg.successors(block).iter().filter_map(|&next| positions[index(next)]);
                let parent = Some(next.filter(|&next| above[next].is_some()).reduce(meet).unwrap_or(0));
                changed |= std::mem::replace(&mut above[position], parent) != parent;
            }
        }
        let parent_at = |position: Option<usize>| Some(order[above[position?]?.checked_sub(1)?]);
        PostDominators { parents: positions.into_iter().map(parent_at).collect() }
    }

    /// The first block that every path from `block` passes, if there is one.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[index(block)]
    }
}

/// The blocks from which an exit can be reached, in a reverse postorder of the reversed graph.
fn backwards_order(cfg: &Cfg) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.order().len());
    let mut seen = vec![false; cfg.block_bound()];
    let mut stack = Vec::with_capacity(cfg.order().len());
    for &end in cfg.order().iter().filter(|&&block| cfg.successors(block).is_empty()) {
        stack.push((end, cfg.incoming(end).iter()));
        while let Some((block, edges)) = stack.last_mut() {
            if let Some(edge) = edges.find(|edge| !std::mem::replace(&mut seen[index(edge.from)], true)) {
                stack.push((edge.from, cfg.incoming(edge.from).iter()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::{DiGraph, NodeIndex};

    use super::*;
    use crate::id;
    use crate::testing::{Random, graph};

    #[test]
    fn dominators_of_random_graphs_agree_with_petgraph() {
        let mut random = Random::new(1);
        let mut below = |bound| random.below(bound);
        for _ in 0..500 {
            let count = 2 + below(14);
            let edges: Vec<Vec<usize>> =
                (0..count).map(|_| (0..below(5).min(2)).map(|_| 1 + below(count - 1)).collect()).collect();
            let cfg = Cfg::new(&graph(&edges.iter().map(Vec::as_slice).collect::<Vec<_>>()));
            let ours = Dominators::new(&cfg);
            let theirs = simple_fast(&cfg, cfg.order()[0]);
            let reversed = cfg.order().iter().flat_map(|&block| {
                let exit = cfg.successors(block).is_empty().then_some(count);
                cfg.successors(block).iter().map(|&to| index(to)).chain(exit).map(move |to| (to, index(block)))
            });
            let reversed: DiGraph<(), (), usize> = DiGraph::from_edges(reversed.chain([(count, count)]));
            let (post, their_post) = (PostDominators::new(&cfg), simple_fast(&reversed, NodeIndex::new(count)));
            for &block in cfg.order() {
                let after = their_post.immediate_dominator(NodeIndex::new(index(block))).map(NodeIndex::index);
                assert_eq!(post.parent(block).map(index), after.filter(|&after| after != count), "{edges:?}");
                assert_eq!(ours.parent(block), theirs.immediate_dominator(block), "{edges:?}");
                for &by in cfg.order() {
                    assert_eq!(ours.dominates(by, block), theirs.dominators(block).unwrap().any(|found| found == by));
                }
            }
        }
    }

    #[test]
    fn a_diamond_joins_and_two_exits_do_not() {
        let post = PostDominators::new(&Cfg::new(&graph(&[&[1, 2], &[3], &[3], &[4, 5], &[], &[]])));
        assert_eq!(post.parent(id(0)), Some(id(3)));
        assert_eq!(post.parent(id(3)), None);
    }
}
