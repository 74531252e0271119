//! Logic on words and on predicates. One instruction computes any function of three operands, from its truth table.

use gpuc_middle::{IntOp, IntUnary, Op, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::compare::Combination;
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::word::*;

/// The truth table of each operand alone.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// The first operand chooses between the second and the third.
pub const CHOICE: u8 = 0xca;
const DEEPEST_TREE: u32 = 3;

type Leaves = SmallVec<[Value; 3]>;

fn apply(op: IntOp, a: u8, b: u8) -> u8 {
    match op {
        IntOp::And => a & b,
        IntOp::Or => a | b,
        _ => a ^ b,
    }
}

/// The table of a function whose operands have these tables.
fn compose(table: u8, inputs: [u8; 3]) -> u8 {
    let bit = |row: u8| table >> inputs.iter().fold(0, |at, input| at << 1 | input >> row & 1) & 1;
    (0..8).fold(0, |all, row| all | bit(row) << row)
}

impl Selector<'_, '_> {
    /// The table of a value over `leaves`, to which it adds. Fails, and adds none, if that would take more than three.
    fn gather(&self, value: Value, leaves: &mut Leaves, depth: u32) -> Option<u8> {
        let known = leaves.len();
        match self.source(value) {
            _ if leaves.contains(&value) || depth > DEEPEST_TREE => {}
            (Op::IntUnary(IntUnary::Not), &[inner]) if depth == 0 || self.is_here(value) => {
                return Some(!self.gather(inner, leaves, depth + 1)?);
            }
            (Op::Int(op @ (IntOp::And | IntOp::Or | IntOp::Xor)), &[a, b]) if depth == 0 || self.can_absorb(value) => {
                // If opening the first operand leaves no room for the second, the first stays whole.
                for first_depth in [depth, DEEPEST_TREE] {
                    let tables = self
                        .gather(a, leaves, first_depth + 1)
                        .and_then(|a| Some((a, self.gather(b, leaves, depth + 1)?)));
                    if let Some((a, b)) = tables {
                        return Some(apply(op, a, b));
                    }
                    leaves.truncate(known);
                }
            }
            _ => {}
        }
        let position = leaves.iter().position(|&leaf| leaf == value).unwrap_or(known);
        let table = *INPUTS.get(position)?;
        leaves.extend((position == known).then_some(value));
        Some(table)
    }

    pub fn select_logic(&mut self, value: Value) -> Words {
        if let Some(rotated) = self.select_funnel(value) {
            return narrow(rotated);
        }
        let mut leaves = Leaves::new();
        let table = self.gather(value, &mut leaves, 0).expect("an operation has two operands at most");
        let operands = [0, 1, 2].map(|at| leaves.get(at).map_or(numbers(0), |&leaf| self.words(leaf)));
        [0, 1].map(|lane| {
            if lane < word_count(self.ty(value)) {
                self.table(operands.map(|words| words[lane]), table)
            } else {
                Word::ZERO
            }
        })
    }

    /// Two shifts that make up one word, as in a rotation.
    fn select_funnel(&mut self, value: Value) -> Option<Word> {
        let (Op::Int(IntOp::Or | IntOp::Xor), &[a, b]) = self.source(value) else { return None };
        (self.ty(value) == Type::I32).then_some(())?;
        [(a, b), (b, a)].into_iter().find_map(|(left, right)| {
            let ((high, up), (low, down)) = (self.as_shift(left, IntOp::Shl)?, self.as_shift(right, IntOp::UShr)?);
            (up + down == 32).then(|| self.funnel([low, high], up))
        })
    }

    /// `op` is `And`, `Or` or `Xor`.
    pub fn bitwise(&mut self, op: IntOp, a: Word, b: Word) -> Word {
        self.table([a, b, Word::ZERO], apply(op, INPUTS[0], INPUTS[1]))
    }

    /// The operands in the order that `LOP3` takes them, and the table for that order.
    fn arrange(words: [Word; 3], table: u8) -> ([Word; 3], u8) {
        let mut order = [0, 1, 2];
        order.sort_by_key(|&at| (words[at] == Word::ZERO || words[at] == Word::ONES, rank(words[at])));
        if !words[order[2]].is_register() && words[order[2]] != Word::ONES {
            order.swap(1, 2);
        }
        let mut inputs = [0; 3];
        let arranged = [0, 1, 2].map(|position| match words[order[position]] {
            Word::ZERO => Word::ZERO,
            Word::ONES => {
                inputs[order[position]] = 0xff;
                Word::ZERO
            }
            word => {
                inputs[order[position]] = INPUTS[position];
                word
            }
        });
        (arranged, compose(table, inputs))
    }

    pub fn table(&mut self, words: [Word; 3], table: u8) -> Word {
        if let [Some(a), Some(b), Some(c)] = words.map(Word::as_number) {
            let bit = |at: u32| u32::from(table >> (4 * (a >> at & 1) + 2 * (b >> at & 1) + (c >> at & 1)) & 1) << at;
            return Word::number((0..32).map(bit).sum());
        }
        match Self::arrange(words, table) {
            (_, 0) => Word::ZERO,
            (_, 0xff) => Word::ONES,
            (words, table) if let Some(only) = INPUTS.iter().position(|&input| input == table) => words[only],
            (words, table) => {
                let [a, b, c] = words.map(Arg::In);
                self.produce(&["LOP3.LUT"], 1, &[a, b, c, Arg::Literal(table.into()), Arg::In(Word::FALSE)])[0]
            }
        }
    }

    /// Whether two words have a bit in common.
    pub fn have_common_bit(&mut self, a: Word, b: Word) -> Word {
        let [a, b] = register_first(a, b).map(Arg::In);
        let zero = Arg::In(Word::ZERO);
        self.test(
            &["LOP3.LUT"],
            &[zero, a, b, zero, Arg::Literal((INPUTS[0] & INPUTS[1]).into()), Arg::In(Word::FALSE)],
        )
    }

    pub fn select_predicate_logic(&mut self, op: IntOp, value: Value) -> Word {
        let args = self.source(value).1;
        // Absorbing the later comparison keeps its operands alive for less long.
        let (earlier, later) = (args[0].min(args[1]), args[0].max(args[1]));
        for (comparison, other) in [(later, earlier), (earlier, later)] {
            if let (Op::Compare(_) | Op::FloatCompare { .. }, compared) = self.source(comparison)
                && !self.ty(compared[0]).is_half()
                && self.can_absorb(comparison)
            {
                let other = self.word(other);
                return self.select_comparison(comparison, Combination(op, other));
            }
        }
        let [a, b] = [args[0], args[1]].map(|arg| self.word(arg));
        self.combine(op, a, b)
    }

    pub fn combine(&mut self, op: IntOp, a: Word, b: Word) -> Word {
        self.predicate_table([a, b, Word::TRUE], apply(op, INPUTS[0], INPUTS[1]) & INPUTS[2])
    }

    pub fn predicate_table(&mut self, words: [Word; 3], table: u8) -> Word {
        let [a, b, c] = words.map(Arg::In);
        self.test(&["PLOP3.LUT"], &[Arg::In(Word::TRUE), a, b, c, Arg::Literal(table.into()), Arg::Literal(0)])
    }
}
