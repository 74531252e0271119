//! The control-flow graph. It has petgraph's traits, so that petgraph's walks run on our own blocks.

use fixedbitset::FixedBitSet;
use petgraph::Direction;
use petgraph::visit::{self, DfsPostOrder, Walker};
use smallvec::{SmallVec, smallvec};

use super::Lists;
use crate::{Block, Edge, Function, index};

/// An edge, seen from the block that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incoming {
    pub from: Block,
    /// Its position among the edges of `from`.
    pub edge: u8,
}

impl Incoming {
    pub fn get(self, function: &Function) -> &Edge {
        &function[self.from].end.edges()[self.edge as usize]
    }

    pub fn get_mut(self, function: &mut Function) -> &mut Edge {
        &mut function[self.from].end.edges_mut()[self.edge as usize]
    }
}

/// The blocks that the entry reaches, and the edges among them.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: Vec<Node>,
    incoming: Lists<Incoming>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    position: u32,
    successors: [Block; 2],
    successor_count: u8,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let entry = function.entry();
        let nodes = function.blocks.values().map(|block| {
            let edges = block.end.edges();
            let successors = [0, 1].map(|edge| edges.get(edge).map_or(entry, |edge| edge.to));
            Node { position: UNREACHED, successors, successor_count: edges.len() as u8 }
        });
        let mut cfg = Cfg { order: Vec::new(), nodes: nodes.collect(), incoming: Lists::EMPTY };
        let mut order = Vec::with_capacity(cfg.nodes.len());
        let mut walk = DfsPostOrder::empty(&cfg);
        walk.stack.reserve(cfg.nodes.len() + 4);
        walk.move_to(entry);
        order.extend(walk.iter(&cfg));
        order.reverse();
        let mut edges = Vec::with_capacity(2 * order.len());
        for (position, &from) in (0..).zip(&order) {
            cfg.nodes[index(from)].position = position;
            edges
                .extend((0..).zip(cfg.successors(from)).map(|(edge, &to)| (index(to) as u32, Incoming { from, edge })));
        }
        cfg.incoming = Lists::new(cfg.nodes.len(), &edges);
        cfg.order = order;
        cfg
    }

    /// The blocks that the entry reaches, in no particular order. This is cheaper than building a `Cfg`.
    pub fn reachable(function: &Function) -> impl Iterator<Item = Block> {
        let mut seen: SmallVec<[bool; 128]> = smallvec![false; function.blocks.len()];
        let mut work: SmallVec<[Block; 16]> = smallvec![function.entry()];
        std::iter::from_fn(move || {
            let block = work.pop()?;
            work.extend(function.successors(block).filter(|&next| !std::mem::replace(&mut seen[index(next)], true)));
            Some(block)
        })
    }

    /// Whether the function's edges are still exactly those of this graph.
    pub fn describes(&self, function: &Function) -> bool {
        self.order.iter().all(|&block| function.successors(block).eq(self.successors(block).iter().copied()))
    }

    /// Reverse postorder: each block stands before its successors, except along edges that close a cycle.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's position in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.nodes[index(block)].position as usize
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes.get(index(block)).is_some_and(|node| node.position != UNREACHED)
    }

    /// One more than the greatest index of a block.
    pub fn block_bound(&self) -> usize {
        self.nodes.len()
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        let node = &self.nodes[index(block)];
        &node.successors[..node.successor_count as usize]
    }

    /// The edges from reachable blocks, in the order of those blocks.
    pub fn incoming(&self, block: Block) -> &[Incoming] {
        self.incoming.get(index(block))
    }

    pub fn predecessors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.incoming(block).iter().map(|incoming| incoming.from)
    }

    /// Whether an edge between these blocks closes a cycle.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    pub fn is_cycle_head(&self, block: Block) -> bool {
        self.incoming(block).last().is_some_and(|last| self.goes_back(last.from, block))
    }

    pub fn has_cycle(&self) -> bool {
        self.order.iter().any(|&block| self.is_cycle_head(block))
    }
}

impl<T> Lists<T> {
    const EMPTY: Lists<T> = Lists { starts: Vec::new(), items: Vec::new() };
}

#[derive(Clone, Debug, Default)]
pub struct BlockSet(FixedBitSet);

impl visit::VisitMap<Block> for BlockSet {
    fn visit(&mut self, block: Block) -> bool {
        !self.0.put(index(block))
    }

    fn is_visited(&self, block: &Block) -> bool {
        self.0.contains(index(*block))
    }

    fn unvisit(&mut self, block: Block) -> bool {
        let was_visited = self.is_visited(&block);
        self.0.remove(index(block));
        was_visited
    }
}

impl visit::GraphBase for Cfg {
    type NodeId = Block;
    type EdgeId = (Block, Block);
}

impl visit::Visitable for Cfg {
    type Map = BlockSet;

    fn visit_map(&self) -> BlockSet {
        BlockSet(FixedBitSet::with_capacity(self.nodes.len()))
    }

    fn reset_map(&self, map: &mut BlockSet) {
        map.0.clear();
        map.0.grow(self.nodes.len());
    }
}

impl<'a> visit::IntoNeighbors for &'a Cfg {
    type Neighbors = std::iter::Copied<std::slice::Iter<'a, Block>>;

    fn neighbors(self, block: Block) -> Self::Neighbors {
        self.successors(block).iter().copied()
    }
}

impl<'a> visit::IntoNeighborsDirected for &'a Cfg {
    type NeighborsDirected = std::iter::Chain<
        std::iter::Copied<std::slice::Iter<'a, Block>>,
        std::iter::Map<std::slice::Iter<'a, Incoming>, fn(&Incoming) -> Block>,
    >;

    fn neighbors_directed(self, block: Block, direction: Direction) -> Self::NeighborsDirected {
        let (after, before): (&[Block], &[Incoming]) = match direction {
            Direction::Outgoing => (self.successors(block), &[]),
            Direction::Incoming => (&[], self.incoming(block)),
        };
        after.iter().copied().chain(before.iter().map((|incoming| incoming.from) as fn(&Incoming) -> Block))
    }
}

impl<'a> visit::IntoNodeIdentifiers for &'a Cfg {
    type NodeIdentifiers = std::iter::Copied<std::slice::Iter<'a, Block>>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        self.order.iter().copied()
    }
}
