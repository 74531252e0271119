//! Writes the blocks in a row, with their branches. It predicates the few copies of an edge in place of branching to
//! them, jumps past empty blocks, and puts the blocks that rarely run last.

use gpuc_base::{Arch, Span};

use super::{Block, Condition, start_of};
use crate::modern::abi;
use crate::modern::draft::{Arg, fixed};
use crate::modern::family::{ALWAYS, End, Guard, Line, Op, P0, Tag};
use crate::modern::function::Setting;
use crate::modern::word::Word;

/// A predicated instruction is issued even if no lane needs it, so only short edges are predicated.
const MOST_ON_EDGE: usize = 3;
const MOST_ON_BACK_EDGE: usize = 8;

pub fn lay_out(mut blocks: Vec<Block>, is_cold: &[bool], setting: Setting) -> Vec<Line> {
    for number in (0..blocks.len()).filter(|_| setting.optimises) {
        predicate_edges(&mut blocks, number, is_cold);
    }
    let is_reached = skip_empty_blocks(&mut blocks);
    let with = |cold: bool| (0..blocks.len()).filter(move |&number| is_cold[number] == cold);
    let order: Vec<usize> = with(false).chain(with(true)).filter(|&number| is_reached[number]).collect();
    let capacity = blocks.iter().map(|block| block.lines.len() + 2).sum();
    let mut writer =
        Writer { arch: setting.arch, blocks: &blocks, lines: Vec::with_capacity(capacity), span: Span::NONE };
    let mark = fixed(setting.arch, &["NOP"], &[]);
    for (position, &number) in order.iter().enumerate() {
        writer.push(mark.tagged(Tag::Label(start_of(number))));
        writer.block(number, order.get(position + 1).copied());
    }
    writer.lines
}

fn predicate_edges(blocks: &mut [Block], number: usize, is_cold: &[bool]) {
    let Block { end: End::Branch { to, .. }, condition: Condition::Predicate((predicate, invert)), header, .. } =
        blocks[number]
    else {
        return;
    };
    for (side, edge) in to.into_iter().enumerate().filter(|&(_, edge)| !is_cold[edge]) {
        let Block { end: End::Jump(next), is_edge: true, ref lines, header: around, .. } = blocks[edge] else {
            continue;
        };
        let mut changes_condition = false;
        for line in lines {
            line.op
                .for_each_register(|phys, port, _| changes_condition |= port.is_written && phys == P0.plus(predicate));
        }
        if around == header
            && !changes_condition
            && lines.len() <= if next <= number { MOST_ON_BACK_EDGE } else { MOST_ON_EDGE }
        {
            let guarded = |line: Line| Line { op: line.op.guarded((predicate, invert ^ (side == 1))), ..line };
            let lines = std::mem::take(&mut blocks[edge].lines);
            blocks[number].lines.extend(lines.into_iter().map(guarded));
        }
    }
}

fn is_bare_end(block: &Block) -> bool {
    block.lines.is_empty() && matches!(block.end, End::Exit | End::Trap)
}

/// Returns which blocks must still be written. An edge to a block that only exits becomes that one instruction.
fn skip_empty_blocks(blocks: &mut [Block]) -> Vec<bool> {
    let mut targets: Vec<usize> = (0..blocks.len()).collect();
    for (number, block) in blocks.iter().enumerate().rev() {
        if let (End::Jump(next), true) = (block.end, block.lines.is_empty()) {
            targets[number] = if next > number { targets[next] } else { next };
        }
    }
    let mut is_reached = vec![false; blocks.len()];
    let mut work = vec![0];
    while let Some(number) = work.pop() {
        if !std::mem::replace(&mut is_reached[number], true) {
            for next in blocks[number].end.successors_mut() {
                *next = targets[*next];
            }
            work.extend(blocks[number].end.successors().iter().filter(|&&next| !is_bare_end(&blocks[next])));
        }
    }
    is_reached
}

struct Writer<'a> {
    arch: Arch,
    blocks: &'a [Block],
    lines: Vec<Line>,
    span: Span,
}

impl Writer<'_> {
    fn push(&mut self, op: Op) {
        self.lines.push(Line { op, span: self.span });
    }

    /// `next` is the block that is written after this one.
    fn block(&mut self, number: usize, next: Option<usize>) {
        let block = &self.blocks[number];
        self.lines.extend_from_slice(&block.lines);
        self.span = block.span;
        let otherwise = match (block.end, block.condition) {
            (End::Jump(to), _) => to,
            (End::Branch { to, .. }, _) if to[0] == to[1] => to[0],
            (End::Branch { to, .. }, Condition::HasDiverged) => {
                self.branch_if_diverged(to[0]);
                to[1]
            }
            (End::Branch { to, .. }, Condition::Predicate((predicate, invert))) => {
                // An exit or a back edge is written first, and a side that falls through is written last.
                let is_early = |to: usize| to <= number || is_bare_end(&self.blocks[to]);
                let first = usize::from(Some(to[0]) == next || (Some(to[1]) != next && is_early(to[1])));
                self.go(to[first], (predicate, invert ^ (first == 1)));
                to[1 - first]
            }
            (end, _) => return self.end(end, ALWAYS),
        };
        if Some(otherwise) != next {
            self.go(otherwise, ALWAYS);
        }
    }

    fn branch_if_diverged(&mut self, to: usize) {
        let mask = Arg::In(Word::uniform(abi::UNIFORM_SCRATCH));
        let branch = if self.arch.number < 80 {
            fixed(self.arch, &["BRA.DIV"], &[Arg::Target])
        } else {
            self.push(fixed(self.arch, &["UMOV"], &[mask, Arg::In(Word::ONES)]));
            fixed(self.arch, &["BRA.DIV"], &[mask, Arg::Target])
        };
        self.push(branch.tagged(Tag::To(start_of(to))));
    }

    fn go(&mut self, to: usize, guard: Guard) {
        if is_bare_end(&self.blocks[to]) {
            return self.end(self.blocks[to].end, guard);
        }
        self.push(fixed(self.arch, &["BRA"], &[Arg::Target]).guarded(guard).tagged(Tag::To(start_of(to))));
    }

    fn end(&mut self, end: End, guard: Guard) {
        match end {
            End::Trap => self.push(fixed(self.arch, &["BPT.TRAP"], &[Arg::Literal(1)]).guarded(guard)),
            End::Exit => self.push(fixed(self.arch, &["EXIT"], &[]).guarded(guard)),
            // The return is among the block's lines.
            _ => {}
        }
    }
}
