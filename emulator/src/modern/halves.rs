//! Arithmetic on pairs of 16-bit floats.

use gpuc_isa_modern::{Opcode, Operand};

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::compare::{EQUAL, GREATER, Join, LESS, UNORDERED};
use crate::engine::Kind;
use crate::numeric::float::{Format, Operation, Rounding};
use crate::numeric::narrow::{Extreme, rectified};
use crate::program::{Cond, Reg};

const SIGNS: u32 = 0x8000_8000;

fn format_of(it: &Current) -> Format {
    if it.has("BF16_V2") { Format::BF16 } else { Format::F16 }
}

/// Applies a function to the low halves of some words, and to the high ones.
fn on_halves(format: Format, flush: bool, words: [u32; 3], function: impl Fn([u64; 3]) -> u64) -> u32 {
    let half = |word: u32, shift: u32| {
        let bits = u64::from(word >> shift & 0xffff);
        if flush { format.flush(bits) } else { bits }
    };
    [0, 16].map(|shift| (function(words.map(|word| half(word, shift))) as u32) << shift).into_iter().sum()
}

impl Decoder<'_> {
    /// An operand with its selector and its signs applied.
    fn halves(&mut self, operand: &Operand) -> Option<Reg> {
        let mut word = self.raw(operand, 0)?;
        let selector = match operand.selector {
            "" => None,
            "H0_H0" => Some(0x1010),
            "H1_H1" => Some(0x3232),
            // The operand is a single, which both halves get.
            "F32" => {
                word = self.computed(&[word], |[bits, ..]| {
                    Format::F16.encode(f32::from_bits(bits).into(), Rounding::Zero) as u32
                });
                Some(0x1010)
            }
            _ => return None,
        };
        if let Some(selector) = selector.filter(|_| word != Reg::ZERO) {
            let reads = [word, Reg::ZERO, self.builder.constant(selector)];
            word = self.builder.compute(Kind::Permute, &reads);
        }
        let kept = if operand.absolute { !SIGNS } else { !0 };
        let flipped = if operand.negate { SIGNS } else { 0 };
        if let Some(bits) = self.builder.constant_value(word) {
            return Some(self.builder.constant(bits & kept ^ flipped));
        }
        let word = if operand.absolute { self.builder.compute_with(Kind::And, word, kept) } else { word };
        Some(if operand.negate { self.builder.compute_with(Kind::Xor, word, flipped) } else { word })
    }

    pub fn half_arithmetic(&mut self, it: &Current) -> Option<()> {
        it.allow(&["MMA"]);
        let format = format_of(it);
        let mode = it.mode();
        if it.has("F32") {
            let [a, b] = it.sources()?;
            let mut values = [self.widened(a, format)?, self.widened(b, format)?];
            for value in values.iter_mut().filter(|_| mode.flush) {
                *value = self.computed(&[*value], |[bits, ..]| {
                    if f32::from_bits(bits).abs() < 2f32.powi(-14) { bits & 1 << 31 } else { bits }
                });
            }
            let to = self.result(it)?;
            self.builder.single(Operation::Add, to, &values, mode);
            return Some(());
        }
        let operation = match it.opcode {
            Opcode::HADD2 => Operation::Add,
            Opcode::HMUL2 => Operation::Mul,
            Opcode::HFMA2 => Operation::Fma,
            _ => return self.half_extreme(it, format, mode.flush),
        };
        let rectifies = it.has("RELU");
        if self.nth_condition(it, 0).is_some_and(|condition| condition != Cond::ALWAYS) {
            return None;
        }
        let function = move |words| {
            on_halves(format, mode.flush, words, |values| {
                let result = format.compute(operation, values, Rounding::Nearest);
                let result = if mode.flush { format.flush(result) } else { result };
                let result = if mode.saturate { format.saturate(result) } else { result };
                if rectifies { rectified(format, result) } else { result }
            })
        };
        let values: Vec<Reg> = it.values().into_iter().map(|operand| self.halves(operand)).collect::<Option<_>>()?;
        // Compilers load constants with this instruction.
        let known: Option<Vec<u32>> = values.iter().map(|&value| self.builder.constant_value(value)).collect();
        let result = match known.and_then(|known| known.try_into().ok()) {
            Some(known) => self.builder.constant(function(known)),
            None => self.computed(&values, function),
        };
        self.set_result(it, &[result])
    }

    fn half_extreme(&mut self, it: &Current, format: Format, flush: bool) -> Option<()> {
        let (extreme, operands) = Self::extreme_options(it, format)?;
        let mut reads = vec![self.builder.number_if(self.nth_condition(it, 0)?, 1)];
        for operand in &operands {
            reads.push(self.halves(operand)?);
        }
        let count = operands.len();
        let to = self.result(it)?;
        self.builder.scalar32(to, &reads, move |[least, a, b, c]| {
            let extreme = Extreme { greatest: least == 0, ..extreme };
            on_halves(format, flush, [a, b, c], |values| {
                values[1..count].iter().fold(values[0], |a, &b| extreme.of(a, b))
            })
        });
        Some(())
    }

    pub fn half_comparison(&mut self, it: &Current) -> Option<()> {
        let format = format_of(it);
        let flush = it.has("FTZ");
        let outcomes = it.outcomes()?;
        let [a, b] = it.sources()?;
        let reads = [self.halves(a)?, self.halves(b)?];
        let found = self.computed(&reads, move |words| {
            on_halves(format, flush, words, |[a, b, _]| {
                let order = format.decode(a).partial_cmp(&format.decode(b));
                (outcomes & order.map_or(UNORDERED, |order| [LESS, EQUAL, GREATER][(order as i8 + 1) as usize]) != 0)
                    .into()
            })
        });
        let mut tests = [1, 1 << 16].map(|bit| {
            let one = self.builder.compute_with(Kind::And, found, bit);
            self.builder.is_nonzero(one)
        });
        let join = it.join()?;
        let other = self.nth_condition(it, 0)?;
        if it.opcode == Opcode::HSETP2 {
            if it.has("H_AND") {
                let both = self.builder.joined(tests[0], Join::And, tests[1]);
                tests = [both, both.negated_if(true)];
            }
            let to = self.predicate_targets(it);
            self.builder.set_predicates(to, tests, join, other);
            return Some(());
        }
        let truth = if it.has("BF") { format.encode(1.0, Rounding::Nearest) as u32 } else { 0xffff };
        let halves = [0, 1].map(|half| {
            let holds = self.builder.joined(tests[half], join, other);
            self.builder.number_if(holds, truth << (16 * half))
        });
        let result = self.builder.compute(Kind::Or, &halves);
        self.set_result(it, &[result])
    }
}
