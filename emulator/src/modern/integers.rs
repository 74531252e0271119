//! Integer arithmetic. A negated term is its complement plus one, and that one counts towards the carry.

use gpuc_isa_modern::{Opcode, Operand};

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::compare::{Compared, EQUAL};
use crate::engine::Kind;
use crate::numeric::bits::{Int, low_bits};
use crate::program::{Cond, Reg};

/// One term of a sum, with its low word first.
struct Term {
    words: Vec<Reg>,
    negate: bool,
}

/// The parts of a register that a packed instruction works on, and whether a negative result becomes zero.
#[derive(Clone, Copy)]
struct Parts {
    int: Int,
    rectifies: bool,
}

impl Parts {
    fn of(it: &Current) -> Parts {
        let names = [
            ("U32", (32, false)),
            ("32", (32, false)),
            ("S32", (32, true)),
            ("16x2", (16, false)),
            ("U16x2", (16, false)),
            ("S16x2", (16, true)),
            ("U8x4", (8, false)),
            ("S8x4", (8, true)),
        ];
        let (width, signed) = it.choice(&names).unwrap_or((32, true));
        Parts { int: Int { width, signed }, rectifies: it.has("RELU") }
    }

    fn map(self, words: [u32; 3], function: impl Fn([i128; 3]) -> i128) -> u32 {
        let part = |shift: u32| {
            let value = function(words.map(|word| self.int.value((word >> shift).into())));
            ((if self.rectifies { value.max(0) } else { value }) as u64 & low_bits(self.int.width)) << shift
        };
        (0..32).step_by(self.int.width as usize).map(part).sum::<u64>() as u32
    }
}

impl Decoder<'_> {
    fn term(&mut self, operand: &Operand, count: usize) -> Option<Term> {
        let words = self.words(&Operand { negate: false, invert: false, ..*operand }, count)?;
        Some(self.signed_term(words, operand))
    }

    /// A term that has the signs of an operand.
    fn signed_term(&mut self, mut words: Vec<Reg>, operand: &Operand) -> Term {
        for word in words.iter_mut().filter(|_| operand.invert) {
            *word = self.complement(*word);
        }
        Term { words, negate: operand.negate }
    }

    /// Adds terms and the instruction's carries, sets its predicates from the carry out, and returns the sum.
    fn sum(&mut self, it: &Current, mut terms: Vec<Term>) -> Option<Vec<Reg>> {
        let count = terms[0].words.len();
        let carries = if it.has("X") {
            it.conditions().map(|carry| self.condition(carry)).collect::<Option<_>>()?
        } else {
            Vec::new()
        };
        for carry in carries.into_iter().filter(|&carry| carry != Cond::NEVER) {
            let mut words = vec![Reg::ZERO; count];
            words[0] = self.builder.number_if(carry, 1);
            terms.push(Term { words, negate: false });
        }
        let to = self.predicate_targets(it);
        terms.retain(|term| term.words.iter().any(|&word| word != Reg::ZERO) || (term.negate && to != [Reg::SINK; 2]));
        terms.sort_by_key(|term| term.negate);
        match (&terms[..], to) {
            (_, [Reg::SINK, Reg::SINK]) => Some(self.wrapping_sum(terms, count)),
            ([Term { words: a, negate: false }, Term { words: b, negate }], [carry, Reg::SINK]) if count == 1 => {
                let sum = self.builder.compute(if *negate { Kind::Sub } else { Kind::Add }, &[a[0], b[0]]);
                self.builder.compare(Kind::LessUnsigned, *negate, carry, &[if *negate { a[0] } else { sum }, b[0]]);
                Some(vec![sum])
            }
            _ => Some(self.carrying_sum(&terms, count, to)),
        }
    }

    fn wrapping_sum(&mut self, terms: Vec<Term>, count: usize) -> Vec<Reg> {
        let [add, subtract] = if count == 1 { [Kind::Add, Kind::Sub] } else { [Kind::Add64, Kind::Sub64] };
        let mut terms = terms.into_iter().peekable();
        let first = terms.next_if(|term| !term.negate).map_or(vec![Reg::ZERO; count], |term| term.words);
        terms.fold(first, |sum, term| {
            let result: Vec<Reg> = (0..count).map(|_| self.builder.scratch()).collect();
            self.builder.emit(if term.negate { subtract } else { add }, &result, &[sum, term.words].concat());
            result
        })
    }

    /// The carry out may be 2. The first predicate says that it is at least 1, and the second that it is 2.
    fn carrying_sum(&mut self, terms: &[Term], count: usize, to: [Reg; 2]) -> Vec<Reg> {
        let mut carry = self.builder.constant(terms.iter().filter(|term| term.negate).count() as u32);
        let mut sum = Vec::new();
        for position in 0..count {
            let words: Vec<Reg> = terms
                .iter()
                .map(|term| if term.negate { self.complement(term.words[position]) } else { term.words[position] })
                .collect();
            let mut word = std::mem::replace(&mut carry, Reg::ZERO);
            for two in words.chunks(2) {
                let [low, high] = self
                    .builder
                    .compute_pair(Kind::AddCarry, &[word, two[0], two.get(1).copied().unwrap_or(Reg::ZERO)]);
                word = low;
                carry = if carry == Reg::ZERO { high } else { self.builder.compute(Kind::Add, &[carry, high]) };
            }
            sum.push(word);
        }
        for (to, below) in to.into_iter().zip(0..) {
            let below = self.builder.constant(below);
            self.builder.compare(Kind::LessUnsigned, false, to, &[below, carry]);
        }
        sum
    }

    pub fn addition(&mut self, it: &Current) -> Option<()> {
        let count = if it.has("64") { 2 } else { 1 };
        let terms = it.values().into_iter().map(|operand| self.term(operand, count)).collect::<Option<_>>()?;
        let sum = self.sum(it, terms)?;
        self.set_result(it, &sum)
    }

    /// Decodes `LEA`, which adds one word of a 64-bit value that is shifted left.
    pub fn shifted_addition(&mut self, it: &Current) -> Option<()> {
        let (shifted, addend, high, by) = match it.values()[..] {
            [shifted, addend, by] => (shifted, addend, None, by),
            [shifted, addend, high, by] => (shifted, addend, Some(high), by),
            _ => return None,
        };
        let low = self.raw(shifted, 0)?;
        let by = by.value.bits()? as u32;
        let word = match (it.has("HI"), high) {
            (false, _) => self.builder.compute_with(Kind::ShiftLeft, low, by),
            (true, None) if it.has("SX32") => self.builder.compute_with(Kind::ShiftRightSigned, low, 32 - by),
            (true, high) => {
                let reads = [low, self.word(high?)?, self.builder.constant(32 - by)];
                self.builder.compute(Kind::Funnel, &reads)
            }
        };
        let terms = vec![self.signed_term(vec![word], shifted), self.term(addend, 1)?];
        let sum = self.sum(it, terms)?;
        self.set_result(it, &sum)
    }

    pub fn multiplication(&mut self, it: &Current) -> Option<()> {
        it.allow(&["MOV", "SHL", "IADD"]);
        let [a, b, c] = it.sources()?;
        let factors = [self.word(a)?, self.word(b)?];
        let kind = if it.has("U32") { Kind::MulWideUnsigned } else { Kind::MulWideSigned };
        let is_high = it.has("HI");
        let words = match self.builder.constant_value(factors[1]) {
            _ if is_high || it.has("WIDE") => self.builder.compute_pair(kind, &factors).to_vec(),
            _ if factors.contains(&Reg::ZERO) => vec![Reg::ZERO],
            Some(1) => vec![factors[0]],
            Some(power) if power.is_power_of_two() => {
                vec![self.builder.compute_with(Kind::ShiftLeft, factors[0], power.ilog2())]
            }
            _ => vec![self.builder.compute(Kind::Mul, &factors)],
        };
        let addend = self.term(c, words.len())?;
        let sum = self.sum(it, vec![Term { words, negate: false }, addend])?;
        self.set_result(it, &sum[usize::from(is_high)..])
    }

    fn compared_type(it: &Current) -> (Compared, usize) {
        let types =
            [("U32", (Compared::Unsigned, 1)), ("U64", (Compared::Unsigned64, 2)), ("S64", (Compared::Signed64, 2))];
        it.choice(&types).unwrap_or((Compared::Signed, 1))
    }

    pub fn integer_comparison(&mut self, it: &Current) -> Option<()> {
        let (compared, count) = Self::compared_type(it);
        let [a, b] = it.sources()?;
        let [a, b] = [self.pair(a, count)?, self.pair(b, count)?];
        if !it.has("EX") {
            return self.set_by_comparing(it, compared, a, b);
        }
        // The high words decide, unless they are equal.
        let inputs = [
            self.builder.compared(EQUAL, compared, a, b),
            self.nth_condition(it, 1)?,
            self.builder.compared(it.outcomes()?, compared, a, b),
        ];
        let test = self.builder.scratch();
        self.builder.logic(test, inputs, |equal, low, high| equal & low | !equal & high);
        self.set_from(it, Cond::of(test))
    }

    /// Decodes the minima and maxima. A true predicate asks for the minimum.
    pub fn integer_extreme(&mut self, it: &Current) -> Option<()> {
        self.has_no_predicate_result(it)?;
        let least = self.nth_condition(it, 0)?;
        if self.nth_condition(it, 1).is_some_and(|second| second != Cond::NEVER) {
            return None;
        }
        if it.instruction.one_of(&["U64", "S64"]).is_some() {
            let [a, b] = it.sources()?;
            let [a, b] = [self.pair(a, 2)?, self.pair(b, 2)?];
            let is_less = self.builder.compared(crate::emit::compare::LESS, Self::compared_type(it).0, a, b);
            let takes_second = self.builder.joined(is_less, crate::emit::compare::Join::Xor, least);
            let words = [0, 1].map(|half| self.selected(takes_second, b[half], a[half]));
            return self.set_result(it, &words);
        }
        let parts = Parts::of(it);
        let operands = it.values();
        let mut values = Vec::new();
        if let (Opcode::VIADDMNMX, [a, b, c]) = (it.opcode, &operands[..]) {
            values.extend([self.packed_sum(parts, a, b, false)?, self.word(c)?]);
        } else {
            values = operands.into_iter().map(|operand| self.word(operand)).collect::<Option<_>>()?;
        }
        let [min, max] = [true, false].map(|is_least| {
            let is_needed = least != Cond::ALWAYS.negated_if(is_least);
            if is_needed {
                values[1..].iter().fold(values[0], |a, &b| self.extreme_of(parts, is_least, a, b))
            } else {
                Reg::ZERO
            }
        });
        let result = match least {
            Cond::ALWAYS => min,
            Cond::NEVER => max,
            _ => self.selected(least, min, max),
        };
        self.set_result(it, &[result])
    }

    fn extreme_of(&mut self, parts: Parts, is_least: bool, a: Reg, b: Reg) -> Reg {
        let kinds =
            if parts.int.signed { [Kind::MaxSigned, Kind::MinSigned] } else { [Kind::MaxUnsigned, Kind::MinUnsigned] };
        if parts.int.width == 32 && !parts.rectifies {
            return self.builder.compute(kinds[usize::from(is_least)], &[a, b]);
        }
        self.computed(&[a, b], move |[a, b, c]| {
            parts.map([a, b, c], |[a, b, _]| if is_least { a.min(b) } else { a.max(b) })
        })
    }

    /// Computes a word lane by lane.
    pub fn computed(&mut self, reads: &[Reg], function: impl Fn([u32; 3]) -> u32 + Send + Sync + 'static) -> Reg {
        let result = self.builder.scratch();
        self.builder.scalar32(result, reads, move |[a, b, c, _]| function([a, b, c]));
        result
    }

    fn packed_sum(&mut self, parts: Parts, a: &Operand, b: &Operand, saturates: bool) -> Option<Reg> {
        let terms = vec![self.term(a, 1)?, self.term(b, 1)?];
        if parts.int.width == 32 && !saturates {
            return Some(self.wrapping_sum(terms, 1)[0]);
        }
        let signs = [a, b].map(|operand| if operand.negate { -1 } else { 1 });
        let parts = Parts { rectifies: false, ..parts };
        Some(self.computed(&[terms[0].words[0], terms[1].words[0]], move |words| {
            parts.map(words, |[a, b, _]| {
                let sum = signs[0] * a + signs[1] * b;
                if saturates { parts.int.saturate(sum) } else { sum }
            })
        }))
    }

    pub fn packed_integers(&mut self, it: &Current) -> Option<()> {
        self.has_no_predicate_result(it)?;
        let result = match (it.opcode, &it.values()[..]) {
            (Opcode::VIADD, [a, b]) => self.packed_sum(Parts::of(it), a, b, it.has("ISAT"))?,
            (Opcode::IDP, [a, b, c]) => {
                let reads = [self.word(a)?, self.word(b)?, self.integer(c)?];
                let skipped = if it.has("HI") { 16 } else { 0 };
                it.allow(&["2A", "4A", "LO"]);
                let types = [("U8", (8, false)), ("S8", (8, true)), ("U16", (16, false)), ("S16", (16, true))];
                let [left, right] =
                    [it.choice(&types)?, it.choice(&types)?].map(|(width, signed)| Int { width, signed });
                self.computed(&reads, move |[a, b, c]| {
                    let product = |at: u32| {
                        left.value((a >> (at * left.width)).into()) * right.value((b >> (skipped + 8 * at)).into())
                    };
                    c.wrapping_add((0..32 / left.width).map(product).sum::<i128>() as u32)
                })
            }
            _ => {
                let reads = self.plain_sources::<3>(it)?;
                let is_whole = it.opcode == Opcode::VABSDIFF;
                let int = Int { width: if is_whole { 32 } else { 8 }, signed: !it.has("U32") && !it.has("U8") };
                let accumulates = is_whole || it.has("ACC");
                self.computed(&reads, move |[a, b, c]| {
                    let distance =
                        |shift: u32| int.value((a >> shift).into()).abs_diff(int.value((b >> shift).into())) as u32;
                    let placed = (0..32)
                        .step_by(int.width as usize)
                        .map(|shift| distance(shift) << if accumulates { 0 } else { shift });
                    placed.fold(if accumulates { c } else { 0 }, u32::wrapping_add)
                })
            }
        };
        self.set_result(it, &[result])
    }
}
