//! Where each instruction may go on to, with the reconvergence stack followed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Piece;
use crate::{Guard, Instruction, Mod, Opcode, Value};

/// How control passes to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Next,
    Branch,
    /// An indirect jump is taken to reach the code after it that nothing else does.
    Indirect,
    Call,
    Return,
    Join,
    Break,
    Continue,
    LongJump,
}

/// Each way on, with the position of the piece that it leads to.
pub type Ways = SmallVec<[(usize, Way); 2]>;

/// No search goes further down the stack, so that time stays linear in the code.
const DEPTH_SEARCHED: usize = 64;

#[derive(Clone, Copy)]
struct Entry {
    popped_by: Way,
    /// The piece that it leads to. For a call, the first of the routine.
    to: usize,
    below: Option<usize>,
}

fn popping(inst: &Instruction) -> Option<Way> {
    match inst.opcode {
        Opcode::Brk => Some(Way::Break),
        Opcode::Cont => Some(Way::Continue),
        Opcode::Longjmp => Some(Way::LongJump),
        Opcode::Ret => Some(Way::Return),
        _ => inst.has(Mod::S).then_some(Way::Join),
    }
}

fn pushing(opcode: Opcode) -> Option<Way> {
    match opcode {
        Opcode::Ssy => Some(Way::Join),
        Opcode::Pbk => Some(Way::Break),
        Opcode::Pcnt => Some(Way::Continue),
        Opcode::Plongjmp => Some(Way::LongJump),
        _ => None,
    }
}

fn jumps(inst: &Instruction) -> bool {
    matches!(inst.opcode, Opcode::Bra | Opcode::Brx | Opcode::Jmp | Opcode::Jmx)
}

fn is_indirect(inst: &Instruction) -> bool {
    jumps(inst) && inst.target().is_none()
}

fn falls_through(piece: &Piece) -> bool {
    let Some((inst, _)) = &piece.decoded else { return true };
    let is_tested = matches!(inst.operands.first().map(|test| test.value), Some(Value::Name(test)) if test != Mod::T);
    let leaves = jumps(inst) || popping(inst).is_some() || matches!(inst.opcode, Opcode::Exit | Opcode::Kil);
    !leaves || inst.guard != Guard::ALWAYS || (is_tested && inst.opcode.is_control())
}

struct Walk<'a> {
    pieces: &'a [Piece],
    ways: Vec<Option<Ways>>,
    entries: Vec<Entry>,
    /// Pieces to visit, each with the top of its stack.
    work: Vec<(usize, Option<usize>)>,
    is_named: Vec<bool>,
    /// For each routine, where its callers go on.
    continuations: FxHashMap<usize, Vec<usize>>,
    /// Each `RET`, with its routine.
    returns: Vec<(usize, usize)>,
}

/// The stack is followed along one path to each piece, since all must agree on it.
pub(super) fn ways_on(pieces: &[Piece]) -> Vec<Ways> {
    let mut walk = Walk {
        pieces,
        ways: vec![None; pieces.len()],
        entries: Vec::new(),
        work: Vec::new(),
        is_named: vec![false; pieces.len()],
        continuations: FxHashMap::default(),
        returns: Vec::new(),
    };
    for position in 0..pieces.len() {
        if let Some(target) = walk.target(position) {
            walk.is_named[target] = true;
        }
    }
    // Code that the entry does not lead to may still be called from outside.
    for start in 0..pieces.len() {
        walk.work.push((start, None));
        while let Some((position, top)) = walk.work.pop() {
            if walk.ways[position].is_none() {
                walk.ways[position] = Some(walk.visit(position, top));
            }
        }
    }
    let mut ways: Vec<Ways> = walk.ways.into_iter().flatten().collect();
    let mut room = crate::limits::GRAPH_EDGES;
    for (position, routine) in walk.returns {
        let continuations = walk.continuations.get(&routine).map_or(&[][..], |all| &all[..all.len().min(room)]);
        ways[position].extend(continuations.iter().map(|&to| (to, Way::Return)));
        room -= continuations.len();
    }
    ways
}

impl Walk<'_> {
    /// An absolute call leaves the section.
    fn target(&self, position: usize) -> Option<usize> {
        let (inst, _) = self.pieces[position].decoded.as_ref().filter(|(inst, _)| inst.opcode != Opcode::Jcal)?;
        self.pieces.binary_search_by_key(&inst.target()?, |piece| piece.address).ok()
    }

    fn push(&mut self, popped_by: Way, to: usize, below: Option<usize>) -> Option<usize> {
        self.entries.push(Entry { popped_by, to, below });
        Some(self.entries.len() - 1)
    }

    fn visit(&mut self, position: usize, mut top: Option<usize>) -> Ways {
        let (pieces, next) = (self.pieces, Some(position + 1).filter(|&next| next < self.pieces.len()));
        let mut onward: SmallVec<[(usize, Way, Option<usize>); 2]> = SmallVec::new();
        if let Some((inst, _)) = &pieces[position].decoded {
            let stack = std::iter::successors(top, |&entry| self.entries[entry].below).map(|entry| self.entries[entry]);
            let popped = popping(inst).and_then(|way| stack.take(DEPTH_SEARCHED).find(|entry| entry.popped_by == way));
            match popped {
                Some(Entry { popped_by: Way::Return, to, .. }) => self.returns.push((position, to)),
                Some(Entry { popped_by, to, below }) => onward.push((to, popped_by, below)),
                None => {}
            }
            match (inst.opcode, self.target(position)) {
                (Opcode::Bra | Opcode::Jmp, Some(target)) => onward.push((target, Way::Branch, top)),
                (Opcode::Cal, Some(routine)) => {
                    self.continuations.entry(routine).or_default().extend(next);
                    onward.push((routine, Way::Call, self.push(Way::Return, routine, None)));
                }
                // It stands for its own routine, whose one continuation is its target.
                (Opcode::Pret, Some(target)) => {
                    self.continuations.entry(position).or_default().push(target);
                    self.work.push((target, top));
                    top = self.push(Way::Return, position, top);
                }
                (opcode, Some(target)) if let Some(way) = pushing(opcode) => top = self.push(way, target, top),
                _ if is_indirect(inst) => match top.map(|entry| self.entries[entry]) {
                    // Straight after `PRET` it is a call through a pointer, which comes back.
                    Some(Entry { popped_by: Way::Return, to, .. }) if to + 1 == position => {
                        self.returns.push((position, to));
                    }
                    _ => onward.extend(self.orphans_after(position).map(|to| (to, Way::Indirect, top))),
                },
                _ => {}
            }
        }
        onward.extend(next.filter(|_| falls_through(&pieces[position])).map(|next| (next, Way::Next, top)));
        self.work.extend(onward.iter().map(|&(to, _, top)| (to, top)));
        onward.iter().map(|&(to, way, _)| (to, way)).collect()
    }

    /// The pieces, up to the next indirect jump, that nothing names or falls into.
    fn orphans_after(&self, position: usize) -> impl Iterator<Item = usize> {
        let ends = |at: usize| self.pieces[at].decoded.as_ref().is_some_and(|(inst, _)| is_indirect(inst));
        let stretch = (position + 1..self.pieces.len()).take_while(move |&at| at == position + 1 || !ends(at - 1));
        stretch.filter(|&at| !self.is_named[at] && !falls_through(&self.pieces[at - 1]))
    }
}
