//! Natural loops and their nesting. A cycle with several entries is irreducible: it sets a flag, and is not counted as
//! a loop.

use la_arena::{Arena, Idx};
use smallvec::SmallVec;

use super::{Cfg, Dominators, Incoming};
use crate::{Block, index};

pub type LoopId = Idx<Loop>;

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// All its blocks, including those of inner loops, in reverse postorder. The header is the first.
    pub blocks: Vec<Block>,
    /// The edges back to the header.
    pub latches: SmallVec<[Incoming; 2]>,
}

/// The default value has no loops, which is right for a graph without cycles.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    /// An inner loop comes before the loops that contain it.
    pub all: Arena<Loop>,
    /// Whether some cycle can be entered at two blocks.
    pub irreducible: bool,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: Arena::new(), irreducible: false, innermost: vec![None; cfg.block_bound()] };
        let mut work = Vec::with_capacity(cfg.order().len());
        for &header in cfg.order().iter().rev().filter(|&&block| cfg.is_cycle_head(block)) {
            let back = cfg.incoming(header).iter().filter(|edge| cfg.goes_back(edge.from, header));
            let latches: SmallVec<[Incoming; 2]> =
                back.clone().filter(|edge| dominators.dominates(header, edge.from)).copied().collect();
            loops.irreducible |= latches.len() < back.count();
            if !latches.is_empty() {
                work.extend(latches.iter().map(|latch| latch.from));
                let found = Loop { header, parent: None, depth: 1, is_innermost: true, blocks: Vec::new(), latches };
                let found = loops.all.alloc(found);
                loops.innermost[index(header)] = Some(found);
                loops.claim(cfg, found, &mut work);
            }
        }
        for &block in cfg.order() {
            let mut around = loops.innermost(block);
            while let Some(found) = around {
                around = loops.all[found].parent;
                loops.all[found].blocks.push(block);
                loops.all[found].depth = around.map_or(1, |parent| loops.all[parent].depth + 1);
            }
        }
        loops
    }

    /// Walks backwards from the latches. A block that is in no loop yet joins this one, and any loop that is met
    /// becomes nested in it.
    fn claim(&mut self, cfg: &Cfg, found: LoopId, work: &mut Vec<Block>) {
        while let Some(block) = work.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[index(block)] = Some(found);
                    work.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != found => {
                    self.all[inner].parent = Some(found);
                    self.all[found].is_innermost = false;
                    work.extend(cfg.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// A block that is newer than the analysis is in no loop.
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(index(block)).copied().flatten()
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&inner| self.all[inner].parent)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |found| self.all[found].depth)
    }

    pub fn contains(&self, outer: LoopId, block: Block) -> bool {
        self.around(block).find(|&found| found >= outer) == Some(outer)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|found| self.all[found].header == block)
    }

    /// The edges into the header from outside.
    pub fn entries(&self, cfg: &Cfg, of: LoopId) -> impl Iterator<Item = Incoming> {
        cfg.incoming(self.all[of].header).iter().copied().filter(move |edge| !self.contains(of, edge.from))
    }

    /// The edges that leave the loop.
    pub fn exits(&self, cfg: &Cfg, of: LoopId) -> impl Iterator<Item = Incoming> {
        self.all[of].blocks.iter().flat_map(move |&from| {
            let leaving = (0..).zip(cfg.successors(from)).filter(move |&(_, &to)| !self.contains(of, to));
            leaving.map(move |(edge, _)| Incoming { from, edge })
        })
    }

    /// The graph's order, changed so that each loop's blocks stand together.
    pub fn layout(&self, cfg: &Cfg) -> Vec<Block> {
        let mut layout = Vec::with_capacity(cfg.order().len());
        let mut open = vec![(None, cfg.order().iter())];
        while let Some((current, blocks)) = open.last_mut() {
            let Some(&block) = blocks.next() else {
                open.pop();
                continue;
            };
            match self.innermost(block) {
                found if found == *current => layout.push(block),
                Some(inner) if self.all[inner].header == block && self.all[inner].parent == *current => {
                    open.push((Some(inner), self.all[inner].blocks.iter()));
                }
                _ => {}
            }
        }
        layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id;
    use crate::testing::graph;

    fn analyse(edges: &[&[usize]]) -> (Cfg, Loops) {
        let cfg = Cfg::new(&graph(edges));
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        (cfg, loops)
    }

    #[test]
    fn loops_nest_and_are_laid_out_before_their_exits() {
        let (cfg, loops) = analyse(&[&[1], &[4, 2], &[2, 3], &[1], &[]]);
        assert_eq!([0, 1, 2, 3, 4].map(|block| loops.depth(id(block))), [0, 1, 2, 1, 0]);
        assert_eq!(loops.layout(&cfg), [0, 1, 2, 3, 4].map(id));
        assert!(!loops.irreducible);
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        let (_, loops) = analyse(&[&[1, 2], &[2], &[1, 3], &[]]);
        assert!(loops.irreducible && loops.all.is_empty());
    }
}
