//! A function's graph, in the order in which its blocks are selected.

use gpuc_middle::analysis::{Cfg, Dominators, Loops};
use gpuc_middle::{Block, Function, Terminator, index};

pub struct Graph {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Reverse postorder, with the blocks of each loop together.
    pub layout: Vec<Block>,
    positions: Vec<usize>,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = if cfg.has_cycle() { Loops::new(&cfg, &dominators) } else { Loops::default() };
        let layout = loops.layout(&cfg);
        let mut positions = vec![0; cfg.block_bound()];
        for (position, &block) in layout.iter().enumerate() {
            positions[index(block)] = position;
        }
        Graph { cfg, dominators, loops, layout, positions }
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[index(block)]
    }

    /// The header of the innermost loop around a block.
    pub fn header_around(&self, block: Block) -> Option<Block> {
        self.loops.innermost(block).map(|found| self.loops.all[found].header)
    }
}

/// Whether the lanes that enter this block are never waited for: they exit at once, or the whole kernel ends.
pub fn is_dead_end(function: &Function, block: Block) -> bool {
    match function[block].end {
        Terminator::Exit => function[block].insts.is_empty(),
        Terminator::Trap | Terminator::Unreachable => true,
        _ => false,
    }
}
