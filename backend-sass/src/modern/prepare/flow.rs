//! Gives a reducible graph the form that convergence is planned on. A routine returns in one place, and each loop has
//! one entry and one latch, so that lanes have a place to rejoin. A kernel exits wherever it has nothing left to do.

use gpuc_middle::analysis::{Cfg, Dominators, Incoming, Loops};
use gpuc_middle::*;

pub fn normalise(function: &mut Function) {
    if function[function.entry()].end.edges().is_empty() {
        return exit_early(function);
    }
    merge_returns(function);
    let cfg = Cfg::new(function);
    if cfg.order().iter().any(|&block| cfg.incoming(block).len() > 2 && cfg.is_cycle_head(block)) {
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        for (id, found) in loops.all.iter() {
            merge_edges(function, &loops.entries(&cfg, id).collect::<Vec<_>>(), found.header);
            merge_edges(function, &found.latches, found.header);
        }
    }
    passes::split_critical_edges(function);
    exit_early(function);
}

/// A new block with the parameters of another, and the arguments that pass them on.
fn block_like(function: &mut Function, types: &[Type]) -> (Block, Args) {
    let block = function.add_block();
    (block, types.iter().map(|&ty| function.add_block_param(block, ty)).collect())
}

fn merge_edges(function: &mut Function, edges: &[Incoming], to: Block) {
    if edges.len() > 1 {
        let types: Vec<Type> = function[to].params.iter().map(|&param| function[param].ty).collect();
        let (between, args) = block_like(function, &types);
        function[between].end = Terminator::Jump(Edge { to, args });
        function[between].end_span = function[edges[0].from].end_span;
        for edge in edges {
            edge.get_mut(function).to = between;
        }
    }
}

fn merge_returns(function: &mut Function) {
    let returns = |&block: &Block| !function.is_kernel && matches!(function[block].end, Terminator::Return(_));
    let blocks: Vec<Block> = Cfg::reachable(function).filter(returns).collect();
    if let [first, _, ..] = blocks[..] {
        let types: Vec<Type> = function[first].end.operands().iter().map(|&value| function[value].ty).collect();
        let (last, results) = block_like(function, &types);
        function[last].end = Terminator::Return(results);
        function[last].end_span = function[first].end_span;
        for block in blocks {
            function[block].end = Terminator::Jump(Edge { to: last, args: function[block].end.operands().into() });
        }
    }
}

/// Whether a kernel ends at once from this block.
pub fn only_exits(function: &Function, block: Block) -> bool {
    let data = &function[block];
    data.insts.is_empty()
        && (data.end == Terminator::Exit || (function.is_kernel && matches!(data.end, Terminator::Return(_))))
}

fn exit_early(function: &mut Function) {
    let is_kernel = function.is_kernel;
    for data in function.blocks.values_mut().filter(|data| is_kernel && matches!(data.end, Terminator::Return(_))) {
        data.end = Terminator::Exit;
    }
    // Splitting edges leaves short chains of empty blocks.
    for _ in 0..3 {
        for block in (0..function.blocks.len()).map(id::<BlockData>) {
            if matches!(&function[block].end, Terminator::Jump(edge) if only_exits(function, edge.to)) {
                function[block].end = Terminator::Exit;
            }
        }
    }
}
