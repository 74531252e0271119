//! Appends machine instructions. If the table has no form for a constant operand, the constant moves to a register.

use gpuc_base::{Code as Kind, Span};
use gpuc_middle::Type;
use smallvec::SmallVec;

use super::Selector;
use crate::modern::draft::{Arg, MOST_OPERANDS, RegOperands, draft, fixed, move_from};
use crate::modern::family::*;
use crate::modern::shape::{Name, Pipe};
use crate::modern::word::*;

/// A constant stays in its register only while its uses are this close, and a loop keeps only so many.
const KEPT_FOR: usize = 48;
const MOST_HOISTED: u8 = 8;

pub type Regs = SmallVec<[Reg; 4]>;

/// A block, a constant, and the other word of the pair that it is in, with its own lane.
pub type Loaded = (usize, Source, Option<(Source, u8)>);

impl Arg<'_> {
    /// How much is gained if the operand need not be loaded. None if it is a register already.
    fn rank(&self) -> Option<u8> {
        match *self {
            Arg::In(word) | Arg::Part(word, _) => Some(rank(word)).filter(|&rank| rank > 0),
            Arg::Pair(words) | Arg::Double(words) => {
                let is_whole = words.iter().all(|word| word.reg().is_some())
                    || words.iter().all(|word| word.plain() == Word::ZERO);
                (!is_whole).then_some(3)
            }
            _ => None,
        }
    }

    fn in_registers(self, regs: &[Reg]) -> Self {
        let pair = |high: Word| [Word::general(regs[0]), Word::general(regs[1]).signed_as(high)];
        match self {
            Arg::In(word) => Arg::In(Word::general(regs[0]).signed_as(word)),
            Arg::Part(word, selector) => Arg::Part(Word::general(regs[0]).signed_as(word), selector),
            Arg::Pair([_, high]) => Arg::Pair(pair(high)),
            Arg::Double([_, high]) => Arg::Double(pair(high)),
            other => other,
        }
    }
}

impl Selector<'_, '_> {
    pub fn general(&mut self) -> Reg {
        self.body.add_reg(GENERAL)
    }

    pub fn generals(&mut self, count: usize) -> Regs {
        (0..count).map(|_| self.general()).collect()
    }

    #[inline]
    fn push(&mut self, (machine, regs): (Op, RegOperands), role: Role) -> &mut Inst {
        self.uniforms.note_uses(&machine);
        let change = i32::from(machine.shape.pipe == Pipe::Alu) - i32::from(machine.shape.pipe == Pipe::Fma);
        self.imbalance = (self.imbalance + change).clamp(-4, 8);
        self.body.blocks[self.block].insts.push_mut(Inst { machine, regs, role, span: self.span })
    }

    /// Adds a pseudo-instruction.
    pub fn mark(&mut self, role: Role) -> &mut Inst {
        self.push((fixed(self.setting.arch, &["NOP"], &[]), RegOperands::new()), role)
    }

    /// The instruction that was added last.
    pub fn last(&mut self) -> &mut Inst {
        self.body.blocks[self.block].insts.last_mut().expect("an instruction was just added")
    }

    /// Whether the integer pipe is so busy that the multiplier had better do what it can.
    pub fn prefers_multiplier(&self) -> bool {
        self.imbalance >= 4 && self.arch < 120
    }

    pub fn emit(&mut self, name: Name, args: &[Arg]) -> &mut Inst {
        match draft(self.setting.arch, name, args).or_else(|| self.load_and_draft(name, args)) {
            Some(drafted) => self.push(drafted, Role::Pure),
            None => {
                let name: Vec<&str> = name.iter().copied().filter(|part| !part.is_empty()).collect();
                let message = format!("this needs a form of `{}` that {} lacks", name.join("."), self.setting.arch);
                self.fail(Kind::Unsupported, Type::Void, message);
                self.mark(Role::Pure)
            }
        }
    }

    /// Loads every constant operand, but for the dearest one that can stay.
    fn load_and_draft(&mut self, name: Name, args: &[Arg]) -> Option<(Op, RegOperands)> {
        let arch = self.setting.arch;
        let mut constants: SmallVec<[(u8, usize); 4]> =
            args.iter().enumerate().filter_map(|(at, arg)| Some((arg.rank()?, at))).collect();
        constants.sort_unstable();
        let can_stay = |&kept: &usize| {
            let trial = args.iter().enumerate().map(|(at, &arg)| {
                if at == kept || arg.rank().is_none() { arg } else { arg.in_registers(&[Reg(0); 2]) }
            });
            draft(arch, name, &trial.collect::<SmallVec<[Arg; 10]>>()).is_some()
        };
        let kept = constants.iter().rev().map(|&(_, at)| at).filter(|_| constants.len() > 1).find(can_stay);
        let mut args: SmallVec<[Arg; 10]> = args.into();
        for &(_, at) in constants.iter().filter(|&&(_, at)| Some(at) != kept) {
            let regs = match args[at] {
                Arg::In(word) | Arg::Part(word, _) => self.registers(&[word.plain()]),
                Arg::Pair(words) | Arg::Double(words) => self.registers(&words.map(Word::plain)),
                _ => continue,
            };
            args[at] = args[at].in_registers(&regs);
        }
        draft(arch, name, &args)
    }

    /// Adds an instruction that must stay even if nothing uses its results.
    pub fn effect(&mut self, name: Name, args: &[Arg], order: Order) -> &mut Inst {
        let inst = self.emit(name, args);
        (inst.role, inst.machine.order) = (Role::Effect, order);
        inst
    }

    /// Registers that hold the words, or none if `RZ` will do.
    pub fn group(&mut self, words: &[Word]) -> Regs {
        if words.iter().all(|&word| word == Word::ZERO) { Regs::new() } else { self.registers(words) }
    }

    pub fn registers(&mut self, words: &[Word]) -> Regs {
        if let [Word { source: Source::Constant(bank, offset), .. }, high] = *words
            && self.arch >= 90
            && offset % 8 == 0
            && high.source == Source::Constant(bank, offset + 4)
        {
            return self.load_constant_pair(bank, offset);
        }
        // A constant's register is shared only where it can keep its position in a group.
        let is_whole = words.iter().all(|word| word.reg().is_none());
        let load = |(lane, &word): (usize, &Word)| match (word.reg(), words) {
            (Some(reg), _) => reg,
            (_, [_]) => self.load(word, None, true),
            (_, [_, _]) => self.load(word, Some((words[1 - lane].source, lane as u8)), is_whole),
            _ => self.define_constant(word),
        };
        words.iter().enumerate().map(load).collect()
    }

    pub fn register(&mut self, word: Word) -> Word {
        Word::general(self.registers(&[word.plain()])[0]).signed_as(word)
    }

    /// A register that holds a constant here already, if there is one.
    fn known(&mut self, source: Source, partner: Option<(Source, u8)>) -> Option<Reg> {
        if let Some(&(reg, _)) =
            self.preheaders[self.block].and_then(|before| self.loaded.get(&(!before, source, partner)))
        {
            return Some(reg);
        }
        let now = self.body.blocks[self.block].insts.len();
        let (reg, last_use) = self.loaded.get_mut(&(self.block, source, partner))?;
        (now - std::mem::replace(last_use, now).min(now) <= KEPT_FOR).then_some(*reg)
    }

    /// Defines constants before the current loop if it may keep more, and here otherwise. Returns their key's block.
    fn define_once<R>(&mut self, may_hoist: bool, define: impl FnOnce(&mut Self) -> R) -> (usize, R) {
        let Some(before) =
            self.preheaders[self.block].filter(|&before| may_hoist && self.hoisted[before] < MOST_HOISTED)
        else {
            return (self.block, define(self));
        };
        self.hoisted[before] += 1;
        (!before, self.in_block(before, define))
    }

    /// Adds instructions at the end of a block that dominates the current one.
    pub fn in_block<R>(&mut self, block: usize, add: impl FnOnce(&mut Self) -> R) -> R {
        let state = (self.block, self.span, self.guard.take(), self.imbalance);
        (self.block, self.span) = (block, Span::NONE);
        let condition = self.body.blocks[block].insts.pop_if(|last| last.role == Role::Condition);
        let result = add(self);
        self.body.blocks[block].insts.extend(condition);
        (self.block, self.span, self.guard, self.imbalance) = state;
        result
    }

    fn load(&mut self, word: Word, partner: Option<(Source, u8)>, may_hoist: bool) -> Reg {
        self.known(word.source, partner).unwrap_or_else(|| {
            let (home, reg) = self.define_once(may_hoist, |this| this.define_constant(word));
            self.loaded.insert((home, word.source, partner), (reg, self.body.blocks[self.block].insts.len()));
            reg
        })
    }

    fn define_constant(&mut self, word: Word) -> Reg {
        let reg = self.general();
        self.body.regs[reg.index()].constant = Some(word);
        let (name, source) = move_from(self.setting.arch, word);
        self.emit(name, &[Arg::Out(&[reg]), source]);
        reg
    }

    fn load_constant_pair(&mut self, bank: u8, offset: i32) -> Regs {
        let sources = [offset, offset + 4].map(|offset| Source::Constant(bank, offset));
        let partner = |lane: usize| Some((sources[1 - lane], lane as u8));
        if let [Some(low), Some(high)] = [0, 1].map(|lane| self.known(sources[lane], partner(lane))) {
            return Regs::from_slice(&[low, high]);
        }
        let regs = self.generals(2);
        let (home, ()) = self.define_once(true, |this| {
            _ = this.emit(&["LDC.64"], &[Arg::Out(&regs), Arg::Bank(bank, Some(Word::ZERO), offset)])
        });
        for lane in 0..2 {
            self.body.regs[regs[lane].index()].constant = Some(Word::of(sources[lane]));
            self.loaded
                .insert((home, sources[lane], partner(lane)), (regs[lane], self.body.blocks[self.block].insts.len()));
        }
        regs
    }

    /// A register that holds the word, for an argument that will be moved in any case.
    pub fn passed(&mut self, word: Word) -> Reg {
        match word.reg() {
            Some(reg) if word.is_plain() => reg,
            Some(_) => self.predicate_table([word, Word::TRUE, Word::TRUE], 0x80).reg().expect("it is a new predicate"),
            None => {
                self.uniforms.note_use(word);
                let class = if word.source == Source::True { PREDICATE } else { GENERAL };
                self.body.regs.push(RegInfo { class, constant: Some(word), lacks_def: true });
                Reg(self.body.regs.len() as u32 - 1)
            }
        }
    }

    /// Makes the last instruction depend on a predicate.
    pub fn guard_last(&mut self, predicate: Word) {
        let inst = self.last();
        inst.machine = inst.machine.guarded((ALWAYS.0, predicate.invert));
        inst.regs.extend(predicate.reg().map(|reg| RegOperand::new(reg, Field::Guard, false)));
    }

    /// An instruction that writes one register and reads words.
    pub fn op(&mut self, name: Name, sources: &[Word]) -> Word {
        let result = [self.general()];
        self.emit_after(name, Arg::Out(&result), sources.iter().map(|&word| Arg::In(word)));
        Word::general(result[0])
    }

    /// An instruction whose first operand is one or two registers that it writes.
    pub fn produce(&mut self, name: Name, count: usize, sources: &[Arg]) -> Words {
        let results = [self.general(), if count == 2 { self.general() } else { Reg(0) }];
        self.emit_after(name, Arg::Out(&results[..count]), sources.iter().copied());
        words_of(&results[..count])
    }

    fn emit_after<'r>(&mut self, name: Name, first: Arg<'r>, rest: impl ExactSizeIterator<Item = Arg<'r>>) {
        let (mut args, count) = ([Arg::Target; MOST_OPERANDS], 1 + rest.len());
        args[0] = first;
        args[1..count].iter_mut().zip(rest).for_each(|(place, arg)| *place = arg);
        self.emit(name, &args[..count]);
    }

    /// An instruction whose first operand is a predicate that it writes.
    pub fn test(&mut self, name: Name, rest: &[Arg]) -> Word {
        let result = self.body.add_reg(PREDICATE);
        self.emit_after(name, Arg::Test(result), rest.iter().copied());
        Word::predicate(result)
    }
}

pub fn words_of(regs: &[Reg]) -> Words {
    [0, 1].map(|lane| regs.get(lane).map_or(Word::ZERO, |&reg| Word::general(reg)))
}

/// The modifier if `is_set`, and otherwise none.
pub fn flag(modifier: &'static str, is_set: bool) -> &'static str {
    if is_set { modifier } else { "" }
}
