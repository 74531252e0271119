//! Uniform registers. A kernel sets them as it starts, while each warp is still whole, and then only reads them. They
//! hold its parameters, and sums and products of those.

use gpuc_base::Span;
use gpuc_middle::IntOp;
use rustc_hash::FxHashMap;

use super::Selector;
use crate::modern::abi::{self, Entry};
use crate::modern::draft::{Arg, fixed, load_uniform};
use crate::modern::family::{Inst, Op, Role, UR0};
use crate::modern::function::Setting;
use crate::modern::word::*;

/// Arithmetic leaves this many registers for the constants, which gain more from them.
const FOR_CONSTANTS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meaning {
    /// A bank, an offset and a number of words.
    Constant(u8, i32, usize),
    Result(IntOp, Word, Word),
    Double(Words),
}

pub struct Uniforms {
    /// A bit for each register.
    free: u64,
    used: u64,
    known: FxHashMap<Meaning, u8>,
    prologue: Vec<Op>,
}

/// The uniform registers that an instruction reads, and those that it writes.
fn touched(op: &Op) -> [u64; 2] {
    let mut sets = [0; 2];
    for port in op.shape.ports.iter().filter(|port| port.file == gpuc_isa_modern::File::Uniform) {
        let first = op.register_in(port).map(|first| first.0 - UR0.0);
        sets[usize::from(port.is_written)] |= first.map_or(0, |first| ((1 << port.width) - 1) << first);
    }
    sets
}

impl Uniforms {
    pub fn new(setting: Setting) -> Uniforms {
        let keeps_any = setting.entry == Entry::Launch && !setting.calls_outside;
        Uniforms {
            free: if keeps_any { abi::KEPT_UNIFORMS } else { 0 },
            used: 0,
            known: FxHashMap::default(),
            prologue: Vec::new(),
        }
    }

    pub fn note_uses(&mut self, op: &Op) {
        self.used |= touched(op)[0];
    }

    pub fn note_use(&mut self, word: Word) {
        if let Source::Uniform(number @ ..64) = word.source {
            self.used |= 1 << number;
        }
    }

    /// Takes one register, or an aligned pair.
    fn take(&mut self, count: usize) -> Option<u8> {
        let pairs = self.free & self.free >> 1 & 0x5555_5555_5555_5555;
        let lone = self.free & !(pairs * 3);
        let candidates = if count == 2 || lone == 0 { pairs } else { lone };
        let first = (candidates != 0).then(|| candidates.trailing_zeros() as u8)?;
        self.free &= !(((1 << count) - 1) << first);
        Some(first)
    }

    fn define(&mut self, meaning: Meaning, count: usize, make: impl FnOnce(u8, &mut Vec<Op>)) -> Option<u8> {
        if let Some(&first) = self.known.get(&meaning) {
            return Some(first);
        }
        let first = self.take(count)?;
        make(first, &mut self.prologue);
        self.known.insert(meaning, first);
        Some(first)
    }
}

impl Selector<'_, '_> {
    fn in_uniforms(&mut self, bank: u8, offset: i32, count: usize) -> Option<u8> {
        let arch = self.setting.arch;
        self.uniforms.define(Meaning::Constant(bank, offset, count), count, |first, ops| {
            ops.push(load_uniform(arch, first, count, bank, offset))
        })
    }

    /// One word or an aligned pair at a small, fixed place in a constant bank.
    pub fn constant_words(&mut self, bank: u8, offset: i32, count: usize) -> Words {
        let first = (self.arch >= 90).then(|| self.in_uniforms(bank, offset, count)).flatten();
        [0, 1].map(|lane| match first {
            _ if usize::from(lane) >= count => Word::ZERO,
            Some(first) => Word::uniform(first + lane),
            None => Word::of(Source::Constant(bank, offset + 4 * i32::from(lane))),
        })
    }

    /// A word of what precedes the parameters.
    pub fn launch_word(&mut self, offset: i32) -> Word {
        self.constant_words(abi::LAUNCH_BANK, offset, 1)[0]
    }

    fn as_uniform(&mut self, word: Word) -> Option<Word> {
        match word.source {
            Source::Constant(bank, offset) => Some(Word::uniform(self.in_uniforms(bank, offset, 1)?).signed_as(word)),
            Source::Number(0) => Some(Word::UNIFORM_ZERO),
            _ => word.is_fixed().then_some(word),
        }
    }

    /// Computes a sum, a product or a left shift once for the whole warp, if the operands and the room allow.
    pub fn uniform_op(&mut self, op: IntOp, a: Word, b: Word) -> Option<Word> {
        if !(a.is_fixed() && b.is_fixed() && self.setting.optimises) || self.uniforms.free.count_ones() <= FOR_CONSTANTS
        {
            return None;
        }
        let [a, b] = if a.as_number().is_some() && op.is_commutative() { [b, a] } else { [a, b] };
        let [a, b] = [self.as_uniform(a).filter(|a| a.as_number().is_none())?, self.as_uniform(b)?];
        let (arch, zero, unused) = (self.setting.arch, Word::UNIFORM_ZERO, Word::of(Source::UniformTrue));
        let make = |number, ops: &mut Vec<Op>| {
            let result = Word::uniform(number);
            ops.push(match op {
                IntOp::Add => fixed(arch, &["UIADD3"], &[result, unused, unused, a, b, zero].map(Arg::In)),
                IntOp::Mul => fixed(arch, &["UIMAD"], &[result, a, b, zero].map(Arg::In)),
                _ => fixed(arch, &["USHF.L.U32"], &[result, a, b, zero].map(Arg::In)),
            });
        };
        self.uniforms.define(Meaning::Result(op, a, b), 1, make).map(Word::uniform)
    }

    /// In a loop, a double that no immediate can hold is better in uniform registers than in general ones.
    pub fn uniform_double(&mut self, words: Words) -> Words {
        let is_long = words[0].as_number().is_some_and(|low| low != 0) && words[1].as_number().is_some();
        if !is_long || self.preheaders[self.block].is_none() || self.uniforms.free.count_ones() <= FOR_CONSTANTS {
            return words;
        }
        let arch = self.setting.arch;
        let set = |number, word: Word| {
            fixed(arch, &["UMOV"], &[Arg::In(Word::uniform(number)), Arg::Literal(word.as_number().unwrap_or(0))])
        };
        let first = self.uniforms.define(Meaning::Double(words), 2, |first, ops| {
            ops.extend([set(first, words[0]), set(first + 1, words[1])])
        });
        first.map_or(words, |first| [first, first + 1].map(Word::uniform))
    }

    /// The address at which this block's shared memory starts. From sm_90 on, its top byte is the block's rank in
    /// its cluster.
    pub fn shared_base(&mut self) -> Word {
        if self.arch < 90 {
            return Word::ZERO;
        }
        if self.shared_base.is_none() {
            let arch = self.setting.arch;
            self.shared_base = Some(match self.uniforms.take(2) {
                Some(first) => {
                    let [rank, base] = [first, first + 1].map(Word::uniform);
                    self.uniforms.prologue.push(fixed(arch, &["S2UR"], &[Arg::In(rank), Arg::Name("SR_CgaCtaId")]));
                    self.uniforms.prologue.push(fixed(
                        arch,
                        &["USHF.L.U32"],
                        &[base, rank, Word::number(24), Word::UNIFORM_ZERO].map(Arg::In),
                    ));
                    base
                }
                None => self.in_block(0, |this| {
                    let rank = this.read_special("SR_CgaCtaId");
                    this.shift_left(rank, Word::number(24))
                }),
            });
        }
        self.shared_base.unwrap_or(Word::ZERO)
    }

    /// Puts a word in the uniform scratch register. All the lanes that are here must have the same value.
    pub fn in_uniform_scratch(&mut self, word: Word) -> Word {
        let (arch, scratch) = (self.setting.arch, Word::uniform(abi::UNIFORM_SCRATCH));
        let order = crate::modern::family::Order::Free;
        match word.source {
            Source::Constant(bank, offset) => {
                let op = load_uniform(arch, abi::UNIFORM_SCRATCH, 1, bank, offset);
                self.mark(Role::Effect).machine = op;
            }
            Source::Number(bits) => _ = self.effect(&["UMOV"], &[Arg::In(scratch), Arg::Literal(bits)], order),
            _ => {
                _ = self.effect(&[if word.is_fixed() { "UMOV" } else { "R2UR" }], &[scratch, word].map(Arg::In), order)
            }
        }
        scratch
    }

    /// Puts the instructions that set the used registers at the start of the function.
    pub fn add_uniform_prologue(&mut self) {
        let Setting { arch, entry, descriptor, .. } = self.setting;
        let mut needed = self.uniforms.used;
        let mut ops = std::mem::take(&mut self.uniforms.prologue);
        ops.reverse();
        ops.retain(|op| {
            let [read, written] = touched(op);
            let is_needed = needed & written != 0;
            needed |= if is_needed { read } else { 0 };
            is_needed
        });
        let is_own = |callee| crate::modern::library::is_routine(&self.around.module.functions[callee]);
        let is_wanted = needed >> descriptor & 1 != 0 || !self.body.clobbers.keys().copied().all(is_own);
        if entry != Entry::Inside && arch.number >= 80 && is_wanted {
            ops.push(load_uniform(arch, descriptor, 2, abi::LAUNCH_BANK, abi::header(arch).descriptor));
        }
        let at = usize::from(entry != Entry::Launch);
        let insts = ops.into_iter().rev().map(|machine| Inst {
            machine,
            regs: Default::default(),
            role: Role::Effect,
            span: Span::NONE,
        });
        self.body.blocks[0].insts.splice(at..at, insts);
    }
}
