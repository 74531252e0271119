//! Loads, stores, atomics and fences.

use gpuc_isa_modern::{self as isa, Access, File, Opcode, Operand, RZ, URZ, Value};

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::atomic::{Reduction, Update};
use crate::emit::convert::Number;
use crate::engine::Kind;
use crate::memory::GLOBAL_START;
use crate::numeric::bits::Int;
use crate::numeric::float::Format;
use crate::program::{Address, BlockId, Builder, Cond, Mark, Pair, Reg, Space};

/// The modifiers that say only how an access is cached, how wide its address is, and for which threads it is ordered.
pub const ACCESS_HINTS: [&str; 22] = [
    "E", "EF", "EL", "EU", "LU", "NA", "EFL2", "ENL2", "ELL2", "LTC64B", "LTC128B", "LTC256B", "U", "BYPASS",
    "CONSTANT", "STRONG", "MMIO", "PRIVATE", "CTA", "SM", "GPU", "SYS",
];

/// The sum of an address's base and its uniform register. Accesses that share it can be batched.
pub struct Sum {
    block: BlockId,
    parts: isa::Address,
    scale: u32,
    uniform_words: u8,
    value: Pair,
}

impl Sum {
    pub fn is_changed_by(&self, access: &Access) -> bool {
        let first = match access.file {
            File::Register => self.parts.base,
            File::Uniform => self.parts.uniform,
            _ => None,
        };
        let written = u32::from(access.first)..u32::from(access.first) + u32::from(access.count);
        access.is_written && first.is_some_and(|first| (0..2).any(|word| written.contains(&(u32::from(first) + word))))
    }
}

fn space(opcode: Opcode) -> Space {
    match opcode {
        Opcode::LDL | Opcode::STL => Space::Local,
        Opcode::LDS | Opcode::STS | Opcode::ATOMS => Space::Shared,
        Opcode::LD | Opcode::ST | Opcode::ATOM | Opcode::RED => Space::Generic,
        _ => Space::Global,
    }
}

/// The bytes that an access moves, and whether it extends a sign.
pub fn size(it: &Current) -> (u32, bool) {
    let sizes = [
        ("U8", (1, false)),
        ("S8", (1, true)),
        ("U16", (2, false)),
        ("S16", (2, true)),
        ("32", (4, false)),
        ("64", (8, false)),
        ("128", (16, false)),
        ("256", (32, false)),
    ];
    it.choice(&sizes).unwrap_or((4, false))
}

/// Takes an atomic's operation and its type. A vector has `count` such values.
pub fn reduction(it: &Current) -> Option<(Reduction, usize)> {
    let update = if it.has("CAST") { Update::CompareAndSwap } else { Update::ALL[it.position_in(&Update::NAMES)?] };
    let int = |width, signed| (Number::Int(Int { width, signed }), width / 8, 1);
    let (number, bytes, count) = it
        .take(|modifier| {
            let (name, count) = modifier
                .split_once('x')
                .map_or(Some((modifier, 1)), |(name, count)| Some((name, count.parse().ok()?)))?;
            let half = |format| (Number::Float(format), if count == 1 { 2 } else { 4 }, usize::div_ceil(count, 2));
            Some(match name {
                "32" => int(32, false),
                "S32" => int(32, true),
                "64" | "U64" => int(64, false),
                "S64" => int(64, true),
                "F16" => half(Format::F16),
                "BF16" => half(Format::BF16),
                "F32" => (Number::Float(Format::F32), 4, count),
                "F64" => (Number::Float(Format::F64), 8, count),
                _ => return None,
            })
        })
        .unwrap_or(int(32, false));
    it.allow(&["RN"]);
    Some((Reduction { update, number, bytes, flush: it.has("FTZ") }, count))
}

impl Decoder<'_> {
    pub fn address(&mut self, operand: &Operand, space: Space) -> Option<Address> {
        let (space, parts, uniform_words) = match operand.value {
            Value::Address(parts) if parts.space.is_empty() => (space, parts, operand.width),
            Value::Constant(constant @ isa::Constant { bank, index, uniform, offset }) => {
                self.admit_constant(constant, true)?;
                (
                    Space::Bank(bank),
                    isa::Address { space: "", descriptor: None, base: index, base_width: 1, uniform, offset },
                    1,
                )
            }
            _ => return None,
        };
        let word = |count: u8, half: usize, reg: Reg| if half < count.into() { reg } else { Reg::ZERO };
        let base =
            [0, 1].map(|half| word(parts.base_width, half, self.register(parts.base.unwrap_or(RZ), half, Reg::ZERO)));
        let uniform = [0, 1].map(|half| word(uniform_words, half, self.uniform(parts.uniform.unwrap_or(URZ), half)));
        let scale = operand.scale();
        let base = match (base[0], uniform[0], scale) {
            (Reg::ZERO, ..) => uniform,
            (_, Reg::ZERO, 1) => base,
            _ => self.summed(
                Sum {
                    block: self.builder.position().0,
                    parts: isa::Address { offset: 0, ..parts },
                    scale,
                    uniform_words,
                    value: base,
                },
                uniform,
            ),
        };
        Some(Address { space, base, offset: parts.offset })
    }

    /// Adds `uniform` to the sum's base, unless the block has done so already.
    fn summed(&mut self, sum: Sum, uniform: Pair) -> Pair {
        self.sums.retain(|known| known.block == sum.block);
        let key = |sum: &Sum| (sum.parts, sum.scale, sum.uniform_words);
        if let Some(known) = self.sums.iter().find(|known| key(known) == key(&sum)) {
            return known.value;
        }
        let guard = std::mem::replace(&mut self.builder.guard, Cond::ALWAYS);
        let value = if [sum.value[1], uniform[1]] == [Reg::ZERO; 2] {
            let reads = [sum.value[0], self.builder.constant(sum.scale.ilog2()), uniform[0]];
            [self.builder.compute(Kind::ShiftAdd, &reads), Reg::ZERO]
        } else {
            self.builder.compute_pair(Kind::Add64, [sum.value, uniform].as_flattened())
        };
        self.builder.guard = guard;
        self.sums.push(Sum { value, ..sum });
        value
    }

    fn is_volatile(&self, it: &Current) -> bool {
        it.instruction.one_of(&["STRONG", "MMIO"]).is_some() || self.flag_accesses.contains(&self.here)
    }

    pub fn load(&mut self, it: &Current) -> Option<()> {
        it.allow(&ACCESS_HINTS);
        self.has_no_predicate_result(it)?;
        if self.nth_condition(it, 0).is_some_and(|condition| condition != Cond::ALWAYS) {
            return self.refuse("the meaning of its predicate source is not known");
        }
        let [operand] = it.sources()?;
        let (bytes, signed) = size(it);
        let int = Int { width: 8 * bytes.min(4), signed };
        let count = bytes.div_ceil(4) as usize;
        let address = self.address(operand, space(it.opcode))?;
        if let (Value::Constant(constant), [Reg::ZERO, _], 0) =
            (operand.value, address.base, address.offset % bytes as i32)
        {
            self.admit_constant(constant, false)?;
            let offset = address.offset as u32;
            let word = |at: u32| {
                let word = self.bank_word(constant.bank, (offset & !3).wrapping_add(4 * at));
                self.builder.field(word, offset % 4 * 8, int)
            };
            let words: Vec<Reg> = (0..count as u32).map(word).collect();
            return self.set_result(it, &words);
        }
        if bytes == 32 {
            let halves = [0, 16].map(|offset| {
                let words = [(); 4].map(|()| self.builder.scratch());
                self.builder.load(&words, address.further(offset), 16, self.is_volatile(it));
                words
            });
            for (operand, words) in it.instruction.destinations().zip(halves.into_iter().rev()) {
                for (further, word) in words.into_iter().enumerate() {
                    let to = self.target(operand, further);
                    self.builder.copy(to, word);
                }
            }
            return Some(());
        }
        if self.barrier_instructions.contains(&self.here) {
            let to = self.results(it, count)?;
            self.poll_as_ampere(&to, address, bytes);
            return Some(());
        }
        let to = if signed { vec![self.builder.scratch()] } else { self.results(it, count)? };
        self.builder.load(&to, address, bytes, self.is_volatile(it));
        if signed {
            let extended = self.builder.field(to[0], 0, int);
            self.set_result(it, &[extended])?;
        }
        Some(())
    }

    pub fn store(&mut self, it: &Current) -> Option<()> {
        it.allow(&ACCESS_HINTS);
        let operands = it.values();
        let (address, values) = operands.split_first()?;
        let address = self.address(address, space(it.opcode))?;
        let bytes = size(it).0.min(16);
        let store = if self.is_volatile(it) { Builder::volatile_store } else { Builder::store };
        for (part, operand) in values.iter().enumerate() {
            let words = self.words(operand, bytes.div_ceil(4) as usize)?;
            store(&mut self.builder, &words, address.further(16 * part), bytes);
        }
        Some(())
    }

    pub fn atomic(&mut self, it: &Current) -> Option<()> {
        it.allow(&ACCESS_HINTS);
        let operands = it.values();
        let (address, values) = operands.split_first()?;
        let address = self.address(address, space(it.opcode))?;
        let stored = if it.has("ARRIVE") {
            it.allow(&["64"]);
            let old = self.result_pair(it, 2)?;
            self.arrive_as_ampere(old, address);
            Cond::ALWAYS
        } else if it.has("POPC") && it.has("INC") && it.has("32") {
            let one = self.builder.constant_pair(1);
            let old = self.result_pair(it, 1)?;
            self.builder.update(old, address, Update::Add, Number::Int(Int::U32), 4, [one; 2]);
            Cond::ALWAYS
        } else {
            self.update(it, address, values)?
        };
        // A generic atomic says whether it has happened, and code falls back on a loop in the spaces where it has not.
        let to = self.predicate_targets(it)[0];
        self.builder.copy_predicate(to, if it.result().is_some() { Cond::ALWAYS } else { stored });
        Some(())
    }

    /// Emits an atomic update. For `.CAST` it returns whether the value was stored, which is then its result too.
    fn update(&mut self, it: &Current, address: Address, values: &[&Operand]) -> Option<Cond> {
        let (reduction, count) = reduction(it)?;
        if it.has("128") {
            let words: Vec<Vec<Reg>> = values.iter().map(|operand| self.words(operand, 4)).collect::<Option<_>>()?;
            let old = self
                .results(it, 4)
                .filter(|_| matches!(reduction.update, Update::Exchange | Update::CompareAndSwap) && !it.has("CAST"))?;
            self.builder.exchange_quad(&old, address, words.get(1).map(|_| &words[0][..]), words.last()?);
            return Some(Cond::ALWAYS);
        }
        let width = reduction.bytes.div_ceil(4) as usize;
        let words: Vec<Vec<Reg>> =
            values.iter().map(|operand| self.words(operand, width * count)).collect::<Option<_>>()?;
        let mut olds = Vec::new();
        let mut stored = Cond::ALWAYS;
        for part in 0..count {
            let word = |operand: usize, half: usize| {
                words.get(operand).filter(|_| half < width).map_or(Reg::ZERO, |words| words[part * width + half])
            };
            let operands = [0, 1].map(|operand| [word(operand, 0), word(operand, 1)]);
            let old = self.builder.scratch_pair();
            self.builder.reduce(old, address.further(4 * part), reduction, operands);
            olds.extend(&old[..width]);
            if it.has("CAST") {
                it.allow(&["SPIN"]);
                stored = self.builder.test(Kind::Equal64, [old, operands[0]].as_flattened());
                olds = [self.builder.number_if(stored, 1), Reg::ZERO][..width].to_vec();
            }
        }
        if it.result().is_some() {
            self.set_result(it, &olds)?;
        }
        Some(stored)
    }

    /// Emits an arrival at a barrier as sm_80 lays it out. The low word is 2^30 less the expected count. The high word
    /// counts up from 2^31 less that count, so that its top bit is the phase.
    pub fn arrive_as_ampere(&mut self, old: Pair, address: Address) {
        self.builder.fence();
        self.builder.atomic(old, address, 8, [[Reg::ZERO; 2]; 2], |state, _, _| {
            let high = ((state >> 32) as u32).wrapping_add(1);
            let high = if high << 1 == 0 { high.wrapping_add(state as u32).wrapping_add(1 << 30) } else { high };
            u64::from(high) << 32 | state & 0xffff_ffff
        });
        self.builder.mark_last(Mark::Strong);
    }

    /// Emits the load with which code for sm_80 tests a barrier. The checker takes the wait to be over.
    fn poll_as_ampere(&mut self, to: &[Reg], address: Address, bytes: u32) {
        let identity = self.builder.mbarrier_identity(address);
        let reads = [self.builder.compute_with(Kind::And, identity, !7), self.builder.constant(!0)];
        self.builder.load(to, address, bytes, true);
        self.builder.mark_last(Mark::Strong);
        self.builder.marker(Mark::AwaitBarrier, &reads);
    }

    pub fn query_space(&mut self, it: &Current) -> Option<()> {
        it.allow(&["E"]);
        let [operand] = it.sources()?;
        let Address { base, offset, .. } = self.address(operand, Space::Generic)?;
        let offset = self.builder.constant_pair(offset as u64);
        let address = self.builder.compute_pair(Kind::Add64, [base, offset].as_flattened());
        let wanted = it.choice(&[("G", 'G'), ("L", 'L'), ("S", 'S'), ("D", 'D')])?;
        (self.result(it)? == Reg::SINK).then_some(())?;
        let to = self.predicate_targets(it)[0];
        self.builder.test_space(to, address, move |space, offset| match space {
            Space::Shared => matches!(wanted, 'S' | 'D'),
            Space::Remote(_) => wanted == 'D',
            Space::Local => wanted == 'L',
            Space::Bank(_) => wanted == 'G',
            Space::Generic | Space::Global => wanted == 'G' && offset >= GLOBAL_START,
        });
        Some(())
    }

    /// Decodes the fences, and the control of caches, of which the emulator has none.
    pub fn fence(&mut self, it: &Current) -> Option<()> {
        it.allow(&["SC", "ALL", "CTA", "SM", "GPU", "SYS", "VC", "VIEW", "ASYNC", "S", "G", "T"]);
        it.allow(&[
            "E", "C", "U", "I", "LDCU", "DEEP", "PF1", "PF2", "PML2", "DML2", "RML2", "IV", "IVALL", "IVALLP", "WB",
            "WBALL", "WBALLP",
        ]);
        if it.opcode == Opcode::MEMBAR {
            self.builder.fence();
        }
        Some(())
    }
}
