//! Orders blocks so that running the earliest waiting lanes first reconverges them where a GPU would.
//!
//! The order is reverse postorder, with each loop contiguous. All of a loop's back edges go through one latch at its
//! end, so that lanes which `continue` wait for the rest of the iteration.

use super::{BlockId, Builder, Cond, Exit};

const NONE: u32 = u32::MAX;

/// The blocks that can be reached, in order.
pub(super) fn order(builder: &mut Builder) -> Vec<BlockId> {
    let forward = reverse_postorder(builder);
    let mut rank = vec![NONE; builder.blocks.len()];
    for (block, position) in forward.iter().zip(0..) {
        rank[block.0 as usize] = position;
    }
    let mut predecessors = vec![Vec::new(); forward.len()];
    for (&block, position) in forward.iter().zip(0..) {
        for to in successors(builder, block) {
            predecessors[rank[to.0 as usize] as usize].push(position);
        }
    }
    let parents = enclosing_loops(&predecessors);
    let mut members = vec![Vec::new(); forward.len()];
    let mut work = Vec::new();
    for (position, &parent) in parents.iter().enumerate().rev() {
        if parent == NONE { &mut work } else { &mut members[parent as usize] }.push(Visit::Block(position));
    }
    let mut order = Vec::with_capacity(forward.len());
    while let Some(visit) = work.pop() {
        match visit {
            Visit::Block(position) => {
                order.push(forward[position]);
                work.push(Visit::EndOfLoop(position));
                work.append(&mut members[position]);
            }
            Visit::EndOfLoop(header) => {
                let latches = predecessors[header].iter().filter(|&&from| from as usize >= header);
                let latches: Vec<BlockId> = latches.map(|&from| forward[from as usize]).collect();
                if latches.iter().any(|latch| Some(latch) != order.last()) {
                    order.push(common_latch(builder, forward[header], &latches));
                }
            }
        }
    }
    order
}

#[derive(Clone)]
enum Visit {
    Block(usize),
    EndOfLoop(usize),
}

fn successors(builder: &Builder, block: BlockId) -> impl Iterator<Item = BlockId> {
    let tail = builder.blocks[block.0 as usize].tail;
    let (taken, returns) = match tail.exit {
        Exit::Jump(target) => (Some(target), false),
        Exit::Finish | Exit::Pop(_) | Exit::Return(_) | Exit::Indirect { call: false, .. } => (None, false),
        _ => (None, true),
    };
    let cases = builder.indirect_edges.get(&block).into_iter().flatten().copied();
    taken.into_iter().chain(cases).chain((returns || tail.guard != Cond::ALWAYS).then_some(tail.next))
}

fn reverse_postorder(builder: &Builder) -> Vec<BlockId> {
    let mut seen = vec![false; builder.blocks.len()];
    let mut order = Vec::new();
    for &entry in &builder.entries {
        let mut path = vec![(entry, successors(builder, entry))];
        seen[entry.0 as usize] = true;
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|to| !std::mem::replace(&mut seen[to.0 as usize], true)) {
                Some(to) => path.push((to, successors(builder, to))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

/// For each block, by position, the header of the innermost loop around it. A header belongs to the next loop out.
fn enclosing_loops(predecessors: &[Vec<u32>]) -> Vec<u32> {
    let mut parents = vec![NONE; predecessors.len()];
    // The outermost header found so far, as a union-find forest.
    let mut outermost: Vec<u32> = (0..predecessors.len() as u32).collect();
    for header in (0..predecessors.len() as u32).rev() {
        let mut work: Vec<u32> = predecessors[header as usize].iter().copied().filter(|&from| from > header).collect();
        while let Some(mut block) = work.pop() {
            while outermost[block as usize] != block {
                outermost[block as usize] = outermost[outermost[block as usize] as usize];
                block = outermost[block as usize];
            }
            if block > header {
                parents[block as usize] = header;
                outermost[block as usize] = header;
                work.extend(&predecessors[block as usize]);
            }
        }
    }
    parents
}

fn common_latch(builder: &mut Builder, header: BlockId, latches: &[BlockId]) -> BlockId {
    let common = builder.label();
    let source = builder.blocks[latches[0].0 as usize].tail.source;
    let tail = &mut builder.blocks[common.0 as usize].tail;
    tail.exit = Exit::Jump(header);
    tail.source = source;
    for latch in latches {
        let tail = &mut builder.blocks[latch.0 as usize].tail;
        if tail.exit == Exit::Jump(header) {
            tail.exit = Exit::Jump(common);
        }
        if tail.next == header {
            tail.next = common;
        }
    }
    common
}
