//! The operands of an instruction, in the program's terms. A reader gives `None` for an operand that has a sign or a
//! selector which that reader does not apply.

use gpuc_isa_modern::{Constant, Operand, PT, URZ, Value};

use super::current::Current;
use super::header::{self, Entry};
use super::kernel::Decoder;
use crate::emit::compare::{Compared, Join};
use crate::engine::{FIRST_UNIFORM_PREDICATE, Kind};
use crate::program::{BANKS, Cond, Pair, Reg};

pub fn is_plain(operand: &Operand) -> bool {
    !(operand.negate || operand.absolute || operand.invert) && operand.selector.is_empty()
}

/// The operand without its selector, which the caller applies.
pub fn unselected(operand: &Operand) -> Operand {
    Operand { selector: "", ..*operand }
}

impl Decoder<'_> {
    /// The register `further` after this one, or `missing` for `RZ`.
    pub fn register(&self, number: u8, further: usize, missing: Reg) -> Reg {
        self.registers.get(usize::from(number) + further).copied().unwrap_or(missing)
    }

    pub fn uniform(&self, number: u8, further: usize) -> Reg {
        let index = usize::from(number) + further;
        if index < FIRST_UNIFORM_PREDICATE as usize { self.uniforms[index] } else { Reg::ZERO }
    }

    pub fn predicate(&self, number: u8, is_uniform: bool) -> Cond {
        match number {
            PT.. => Cond::ALWAYS,
            _ if is_uniform => Cond::of(self.uniforms[FIRST_UNIFORM_PREDICATE as usize + usize::from(number)]),
            _ => Cond::of(self.predicates[usize::from(number)]),
        }
    }

    /// Checks that a place in a bank means something here, and notes a read of the workspace's address.
    pub fn admit_constant(&mut self, Constant { bank, offset, .. }: Constant, is_indexed: bool) -> Option<()> {
        let arch = self.linked.cubin.arch;
        if bank == 0 && (0..arch.target().parameter_offset as i32).contains(&offset) {
            match header::entry_at(arch, offset as u32) {
                Some((Entry::Environment, 4 | 8)) => self.uses.workspace = true,
                Some((Entry::ReservedShared | Entry::ReservedOffsets, _)) => self.uses.reserved_shared = true,
                None if !is_indexed => {
                    return self.refuse("what the driver keeps at that place in bank 0 is not known");
                }
                _ => {}
            }
        }
        (usize::from(bank) < BANKS).then_some(())
    }

    /// One word of an operand, whatever its signs and its selector are.
    pub fn raw(&mut self, operand: &Operand, further: usize) -> Option<Reg> {
        Some(match operand.value {
            Value::Register(number) => self.register(number, further, Reg::ZERO),
            Value::Uniform(number) => self.uniform(number, further),
            Value::Barrier(number) => *self.barriers.get(usize::from(number))?,
            Value::Constant(constant @ Constant { bank, index: None, uniform: None, offset }) => {
                self.admit_constant(constant, false)?;
                self.bank_word(bank, (offset as u32).wrapping_add(4 * further as u32))
            }
            value => self.builder.constant(value.bits()?.unbounded_shr(32 * further as u32) as u32),
        })
    }

    pub fn word(&mut self, operand: &Operand) -> Option<Reg> {
        is_plain(operand).then(|| self.raw(operand, 0))?
    }

    pub fn words(&mut self, operand: &Operand, count: usize) -> Option<Vec<Reg>> {
        is_plain(operand).then(|| (0..count).map(|further| self.raw(operand, further)).collect())?
    }

    /// An operand of one word or two, as a pair.
    pub fn pair(&mut self, operand: &Operand, count: usize) -> Option<Pair> {
        let words = self.words(operand, count)?;
        Some([words[0], words.get(1).copied().unwrap_or(Reg::ZERO)])
    }

    /// The first word of each of the instruction's sources, if there are just `N`.
    pub fn plain_sources<const N: usize>(&mut self, it: &Current) -> Option<[Reg; N]> {
        let words: Option<Vec<Reg>> = it.values().into_iter().map(|operand| self.word(operand)).collect();
        words?.try_into().ok()
    }

    pub fn complement(&mut self, word: Reg) -> Reg {
        match self.builder.constant_value(word) {
            Some(bits) => self.builder.constant(!bits),
            None => self.builder.compute_with(Kind::Xor, word, !0),
        }
    }

    /// An integer operand, with its `~` or its `-` applied.
    pub fn integer(&mut self, operand: &Operand) -> Option<Reg> {
        let word = self.word(&Operand { negate: false, invert: false, ..*operand })?;
        Some(match (operand.invert, operand.negate) {
            (true, _) => self.complement(word),
            (_, true) => self.builder.compute(Kind::Sub, &[Reg::ZERO, word]),
            _ => word,
        })
    }

    /// A single-precision operand, with its `|a|` and `-a` applied.
    pub fn float(&mut self, operand: &Operand) -> Option<Reg> {
        let word = self.word(&Operand { negate: false, absolute: false, ..*operand })?;
        Some(self.builder.with_sign(word, operand.absolute, operand.negate))
    }

    pub fn double(&mut self, operand: &Operand) -> Option<Pair> {
        let [low, high] = self.pair(&Operand { negate: false, absolute: false, ..*operand }, 2)?;
        Some([low, self.builder.with_sign(high, operand.absolute, operand.negate)])
    }

    pub fn condition(&self, operand: &Operand) -> Option<Cond> {
        let condition = match operand.value {
            Value::Predicate(number) => self.predicate(number, false),
            Value::UniformPredicate(number) => self.predicate(number, true),
            _ => return None,
        };
        Some(condition.negated_if(operand.invert))
    }

    /// The instruction's predicate source at this position among those.
    pub fn nth_condition(&self, it: &Current, position: usize) -> Option<Cond> {
        self.condition(it.conditions().nth(position)?)
    }

    /// A register or a predicate to write. A uniform one is set from a temporary once the instruction has ended.
    pub fn target(&mut self, operand: &Operand, further: usize) -> Reg {
        match operand.value {
            Value::Register(number) => self.register(number, further, Reg::SINK),
            Value::Barrier(number) => self.barriers.get(usize::from(number)).copied().unwrap_or(Reg::SINK),
            Value::Predicate(number) => self.predicates.get(usize::from(number)).copied().unwrap_or(Reg::SINK),
            Value::Uniform(number)
                if number != URZ && u32::from(number) + (further as u32) < FIRST_UNIFORM_PREDICATE =>
            {
                self.uniform_target(u32::from(number) + further as u32)
            }
            Value::UniformPredicate(number) if number != PT => {
                self.uniform_target(FIRST_UNIFORM_PREDICATE + u32::from(number))
            }
            _ => Reg::SINK,
        }
    }

    fn uniform_target(&mut self, number: u32) -> Reg {
        let temporary = self.builder.scratch();
        self.uniform_results.push((number, temporary));
        temporary
    }

    pub fn result(&mut self, it: &Current) -> Option<Reg> {
        Some(self.target(it.result()?, 0))
    }

    pub fn results(&mut self, it: &Current, count: usize) -> Option<Vec<Reg>> {
        let result = it.result()?;
        Some((0..count).map(|further| self.target(result, further)).collect())
    }

    /// A result of one word or two, as a pair.
    pub fn result_pair(&mut self, it: &Current, count: usize) -> Option<Pair> {
        let words = self.results(it, count)?;
        Some([words[0], words.get(1).copied().unwrap_or(Reg::SINK)])
    }

    /// Copies words into the result. They may be the instruction's own sources.
    pub fn set_result(&mut self, it: &Current, words: &[Reg]) -> Option<()> {
        let to = self.results(it, words.len())?;
        let is_overwritten = |position: usize| to[..position].contains(&words[position]);
        let kept: Vec<Reg> = (0..words.len())
            .map(|at| if is_overwritten(at) { self.builder.compute(Kind::Move, &words[at..=at]) } else { words[at] })
            .collect();
        for (&to, from) in to.iter().zip(kept) {
            self.builder.copy(to, from);
        }
        Some(())
    }

    /// The first two predicates that the instruction writes. One that is missing or unused is the sink.
    pub fn predicate_targets(&mut self, it: &Current) -> [Reg; 2] {
        let mut operands = it.predicate_results();
        [(); 2].map(|()| operands.next().map_or(Reg::SINK, |operand| self.target(operand, 0)))
    }

    /// Succeeds if the instruction's predicate results, whose meaning is not known, are unused.
    pub fn has_no_predicate_result(&mut self, it: &Current) -> Option<()> {
        match self.predicate_targets(it) {
            [Reg::SINK, Reg::SINK] => Some(()),
            _ => self.refuse("the meaning of its predicate result is not known"),
        }
    }

    /// Finishes a `SETP`, by combining the test and its opposite with the first predicate source.
    pub fn set_from(&mut self, it: &Current, test: Cond) -> Option<()> {
        let other = self.nth_condition(it, 0)?;
        let to = self.predicate_targets(it);
        self.builder.set_predicates(to, [test, test.negated_if(true)], it.join()?, other);
        Some(())
    }

    /// Emits the comparison of a `SETP`. In the usual case it writes straight to the predicate.
    pub fn set_by_comparing(&mut self, it: &Current, compared: Compared, a: Pair, b: Pair) -> Option<()> {
        let outcomes = it.outcomes()?;
        let join = it.join()?;
        let other = self.nth_condition(it, 0)?;
        let to = self.predicate_targets(it);
        if (join, other, to[1]) == (Join::And, Cond::ALWAYS, Reg::SINK) {
            self.builder.comparison(to[0], outcomes, compared, a, b);
        } else {
            let test = self.builder.compared(outcomes, compared, a, b);
            self.builder.set_predicates(to, [test, test.negated_if(true)], join, other);
        }
        Some(())
    }
}
