//! Addresses, loads, stores and atomics.

use gpuc_base::{AddressSize, Code};
use gpuc_isa_fermi::{self as isa, Key, Mod, Modifiers, Opcode, Operand, abi, special};
use gpuc_middle::{
    Access, AtomicOp, GlobalId, IntCond, IntOp, Op, Scalar, Scope, SlotId, Space, Special, Type, Value, index,
};
use smallvec::SmallVec;

use super::emit::{Arg, PLAIN};
use super::word::*;
use super::{Selector, word_count};
use crate::fermi::family::{Field, PREDICATE, Reg, Role};
use crate::memory::Pointee;

pub const STACK: Word = Word::fixed(Operand::register(abi::STACK_POINTER));
pub const STACK_ALIGN: u32 = 16;

/// A base, and an offset that the instruction has room for.
pub struct Address {
    base: SmallVec<[Word; 2]>,
    offset: i32,
}

impl Address {
    pub fn arg(&self) -> Arg<'_> {
        Arg::At(&self.base, self.offset)
    }

    pub fn modifiers(&self) -> Modifiers {
        PLAIN.flag_if(Mod::E, self.base.len() == 2)
    }
}

pub fn size_name(bytes: u32, signed: bool) -> Mod {
    match (bytes, signed) {
        (1, false) => Mod::U8,
        (1, true) => Mod::S8,
        (2, false) => Mod::U16,
        (2, true) => Mod::S16,
        (4, _) => Mod::B32,
        (8, _) => Mod::B64,
        _ => Mod::B128,
    }
}

impl Selector<'_, '_> {
    fn is_wide(&self) -> bool {
        self.function.address_size == AddressSize::Bits64
    }

    pub fn global_address(&mut self, global: GlobalId) -> Words {
        let data = &self.around.module.globals[global];
        match data.space {
            _ if data.handle.is_some() => numbers(index(global) as u64),
            Space::Shared => numbers(self.around.kernel.offsets.get(&global).copied().unwrap_or(0).into()),
            Space::Const => numbers(self.around.memory.offset(global).into()),
            _ => self.banked_address(Pointee::Variable(global)),
        }
    }

    fn banked_address(&mut self, pointee: Pointee) -> Words {
        let Some(offset) = self.around.memory.address_entry(pointee) else {
            return self.fail(
                Code::Resources,
                Type::I64,
                "the module uses more global variables than a bank has room for".into(),
            );
        };
        let word = |offset| Word::constant(abi::ADDRESS_BANK, offset);
        [word(offset), if self.is_wide() { word(offset + 4) } else { Word::ZERO }]
    }

    /// A slot gets its place in the frame when it is first used.
    fn slot_offset(&mut self, slot: SlotId) -> u32 {
        let data = self.function.slots[slot];
        let end = &mut self.body.frame_bytes;
        *self.slot_offsets[index(slot)].get_or_insert_with(|| {
            let offset = (*end).min(1 << 30).next_multiple_of(data.align.clamp(1, STACK_ALIGN));
            *end = offset.saturating_add(data.size).saturating_add(data.align.saturating_sub(STACK_ALIGN));
            offset
        })
    }

    pub fn slot_address(&mut self, slot: SlotId) -> Word {
        let offset = self.slot_offset(slot);
        let align = self.function.slots[slot].align;
        let key = (self.block, isa::Value::Memory { base: abi::STACK_POINTER, offset: offset as i32 }, align.into());
        if let Some(&reg) = self.loaded.get(&key) {
            return Word::general(reg);
        }
        let mut address = self.add(STACK, Word::number(offset + align.saturating_sub(STACK_ALIGN)));
        if align > STACK_ALIGN {
            address = self.bitwise(IntOp::And, address, Word::number(align.wrapping_neg()));
        }
        self.loaded.extend(address.reg.map(|reg| (key, reg)));
        address
    }

    /// `reach` is the number of bits that the instruction has for an offset.
    pub fn address(&mut self, mut value: Value, mut offset: i64, reach: u32) -> Address {
        let fits = |offset: i64| offset.unsigned_abs() < (1 << (reach - 1)) - 16;
        if let (Op::PtrAdd | Op::Int(IntOp::Add), &[base, step]) = self.source(value)
            && let Some(sum) = self
                .function
                .as_signed_constant(step)
                .and_then(|step| step.checked_add(offset))
                .filter(|&sum| fits(sum))
        {
            value = base;
            offset = sum;
        }
        let count = word_count(self.ty(value));
        let (mut base, known) = match self.source(value) {
            (Op::SlotAddr(slot), _) if self.function.slots[slot].align <= STACK_ALIGN => {
                (narrow(STACK), self.slot_offset(slot))
            }
            // A variable's address is a small number, and the index is the register.
            (Op::PtrAdd, &[base, step])
                if count == 1
                    && let Some(known @ ..0x10000) = self.word(base).as_number() =>
            {
                (self.words(step), known)
            }
            _ => match self.words(value) {
                [low, Word::ZERO] if let Some(known) = low.as_number() => (numbers(0), known),
                words => (words, 0),
            },
        };
        offset += i64::from(known);
        if !fits(offset) {
            base = if count == 2 {
                self.add_wide(base, numbers(offset as u64))
            } else {
                narrow(self.add(base[0], Word::number(offset as u32)))
            };
            offset = 0;
        }
        Address { base: base[..count].into(), offset: offset as i32 }
    }

    fn access_address(&mut self, access: Access, value: Value) -> Address {
        let reach = match access.space {
            Space::Generic | Space::Global => 32,
            Space::Shared | Space::Local => 24,
            Space::Const | Space::Param => 16,
        };
        self.address(value, access.offset.into(), reach)
    }

    pub fn select_load(&mut self, access: Access, address: Value) -> Words {
        let address = self.access_address(access, address);
        let bytes = access.bytes();
        let count = access.bytes().div_ceil(4) as usize;
        let size = size_name(bytes, access.scalar.is_signed() && access.lanes == 1);
        let words = match access.space {
            Space::Const => self.load_constant(abi::USER_BANK, size, &address),
            Space::Param => self.load_constant(abi::LAUNCH_BANK, size, &address),
            space => {
                let opcode = match space {
                    Space::Shared => Opcode::Lds,
                    Space::Local => Opcode::Ldl,
                    _ => Opcode::Ld,
                };
                let cache = if access.volatile && opcode == Opcode::Ld { Mod::Cv } else { Mod::None };
                let regs: SmallVec<[Reg; 4]> = (0..count).map(|_| self.general()).collect();
                let modifiers = address.modifiers().with(Key::Type, size).with(Key::Cache, cache);
                self.emit(opcode, modifiers, &[Arg::Out(&regs), address.arg()]).role =
                    if access.volatile { Role::Effect } else { Role::Load };
                regs.into_iter().map(Word::general).collect()
            }
        };
        self.unpack(access.scalar, access.lanes.into(), &words)
    }

    fn load_constant(&mut self, bank: u8, size: Mod, address: &Address) -> SmallVec<[Word; 4]> {
        let base = address.base[0];
        let offset = address.offset;
        let bytes = size.bytes() as i32;
        if base == Word::ZERO && bytes >= 4 && offset >= 0 && offset % 4 == 0 {
            return (0..bytes / 4).map(|word| Word::constant(bank, offset + 4 * word)).collect();
        }
        // `LDC` gives a pair at most.
        let (size, count) = if bytes >= 8 { (Mod::B64, 2) } else { (size, 1) };
        let pieces = (0..bytes).step_by(8).map(|part| {
            self.produce(Opcode::Ldc, PLAIN.with(Key::Type, size), count, &[Arg::Indexed(bank, base, offset + part)])
        });
        pieces.flat_map(|words| words.into_iter().take(count)).collect()
    }

    /// Makes the lanes of a loaded vector the results.
    pub fn unpack(&mut self, scalar: Scalar, lanes: usize, words: &[Word]) -> Words {
        let bits = 8 * scalar.bytes();
        let lanes = (0..lanes).map(|lane| match bits {
            64 => [words[2 * lane], words[2 * lane + 1]],
            _ if bits == 32 || lanes == 1 => narrow(words[lane]),
            _ => {
                let position = lane as u32 * bits;
                let sign = super::integer::sign(scalar.is_signed());
                narrow(self.op(
                    Opcode::Bfe,
                    sign,
                    &[words[position as usize / 32], Word::number((bits << 8) | (position % 32))],
                ))
            }
        });
        let lanes: SmallVec<[Words; 4]> = lanes.collect();
        self.give(&lanes)
    }

    /// The words that hold these lanes side by side.
    pub fn pack(&mut self, bytes: u32, lanes: &[Words]) -> SmallVec<[Word; 4]> {
        let mut words: SmallVec<[Word; 4]> = SmallVec::new();
        for (position, lane) in (0..).step_by(8 * bytes as usize).zip(lanes) {
            match words.last_mut() {
                Some(word) if position % 32 != 0 => {
                    *word =
                        self.op(Opcode::Bfi, PLAIN, &[lane[0], Word::number((bytes << 11) | (position % 32)), *word]);
                }
                _ => words.extend_from_slice(&lane[..bytes.div_ceil(4) as usize]),
            }
        }
        words
    }

    pub fn select_store(&mut self, access: Access, args: &[Value]) -> Words {
        let opcode = match access.space {
            Space::Shared => Opcode::Sts,
            Space::Local => Opcode::Stl,
            Space::Generic | Space::Global => Opcode::St,
            Space::Const | Space::Param => {
                return self.fail(Code::Operand, Type::Void, "constant memory and parameters cannot be written".into());
            }
        };
        let address = self.access_address(access, args[0]);
        let lanes: SmallVec<[Words; 4]> = args[1..].iter().map(|&arg| self.words(arg)).collect();
        let words = self.pack(access.scalar.bytes(), &lanes);
        let cache = if access.volatile && opcode == Opcode::St { Mod::Wt } else { Mod::None };
        let modifiers = address.modifiers().with(Key::Type, size_name(access.bytes(), false)).with(Key::Cache, cache);
        self.emit(opcode, modifiers, &[address.arg(), Arg::Group(&words)]).role = Role::Effect;
        self.give(&[])
    }

    /// Selects an atomic operation on global memory. Legalisation has expanded those that the chip lacks.
    pub fn select_atomic(&mut self, op: AtomicOp, access: Access, args: &[Value], is_used: bool) -> Words {
        let operation = match op {
            AtomicOp::Add => Mod::Add,
            AtomicOp::Min => Mod::Min,
            AtomicOp::Max => Mod::Max,
            AtomicOp::Inc => Mod::Inc,
            AtomicOp::Dec => Mod::Dec,
            AtomicOp::And => Mod::And,
            AtomicOp::Or => Mod::Or,
            AtomicOp::Xor => Mod::Xor,
            AtomicOp::Exchange => Mod::Exch,
            AtomicOp::CompareSwap => Mod::Cas,
        };
        let ty = match access.scalar {
            Scalar::F32 if op == AtomicOp::Add => Mod::F32,
            Scalar::S32 if matches!(op, AtomicOp::Min | AtomicOp::Max) => Mod::S32,
            scalar if scalar.bytes() == 8 => Mod::U64,
            _ => Mod::U32,
        };
        let reduces = !is_used && !matches!(operation, Mod::Exch | Mod::Cas);
        let address = self.address(args[0], access.offset.into(), if reduces { 32 } else { 20 });
        let modifiers = address.modifiers().with(Key::Operation, operation).with(Key::Type, ty);
        let count = ty.bytes() as usize / 4;
        let mut words: SmallVec<[Word; 4]> =
            args[1..].iter().flat_map(|&arg| self.words(arg).into_iter().take(count)).collect();
        if operation == Mod::Cas {
            // The compared and the new value are one group, which `RZ` cannot stand for.
            words[0] = Word::general(self.register(words[0]));
        }
        let mut old = numbers(0);
        if reduces {
            self.emit(Opcode::Red, modifiers, &[address.arg(), Arg::Group(&words)]);
        } else {
            old = self.produce(Opcode::Atom, modifiers, count, &[address.arg(), Arg::Group(&words)]);
        }
        let inst = self.last();
        inst.role = Role::Effect;
        if operation == Mod::Cas {
            let new = inst.regs.len() - count;
            inst.regs[new].field = Field::Operand(3);
            inst.machine.operands.push(Operand::register(isa::RZ));
        }
        if !reduces {
            // The atomic operation runs in the L2 cache, so the stale line in the L1 cache must be invalidated.
            let forget = address.modifiers().with(Key::Operation, Mod::Iv);
            let word = Arg::At(&address.base, (address.offset + 3) & !3);
            self.emit(Opcode::Cctl, forget, &[Arg::Raw(isa::Value::Register(0)), word]).role = Role::Effect;
        }
        old
    }

    pub fn select_fence(&mut self, scope: Scope) -> Words {
        let level = match scope {
            Scope::Block => Mod::Cta,
            Scope::Cluster | Scope::Device => Mod::Gl,
            Scope::System => Mod::Sys,
        };
        self.emit(Opcode::Membar, PLAIN.with(Key::Operation, level), &[]).role = Role::Effect;
        if scope != Scope::Block {
            // Invalidate the L1 cache, so that later loads see what other blocks have stored.
            let unused = [Arg::Raw(isa::Value::Register(0)), Arg::At(&[Word::ZERO], 0)];
            self.emit(Opcode::Cctl, PLAIN.with(Key::Operation, Mod::Ivall), &unused).role = Role::Effect;
        }
        self.give(&[])
    }

    pub fn select_lock(&mut self, ty: Type, address: Value) -> Words {
        let address = self.address(address, 0, 24);
        let value = self.fresh(ty);
        let locked = self.body.add_reg(PREDICATE);
        let regs: SmallVec<[Reg; 2]> = value.iter().filter_map(|word| word.reg).collect();
        let modifiers = PLAIN.with(Key::Type, size_name(ty.bits() / 8, false));
        self.emit(Opcode::Ldslk, modifiers, &[Arg::Out(&[locked]), Arg::Out(&regs), address.arg()]).role = Role::Effect;
        self.give(&[value, narrow(Word::predicate(locked))])
    }

    pub fn select_unlock(&mut self, args: &[Value]) -> Words {
        let address = self.address(args[0], 0, 24);
        let value = self.words(args[1]);
        let locked = self.word(args[2]);
        let ty = self.ty(args[1]);
        let modifiers = PLAIN.with(Key::Type, size_name(ty.bits() / 8, false));
        self.emit(Opcode::Stsul, modifiers, &[address.arg(), Arg::Group(&value[..word_count(ty)])]).role = Role::Effect;
        self.guard(locked);
        self.give(&[])
    }

    fn window(space: Space) -> Word {
        Word::constant(abi::LAUNCH_BANK, if space == Space::Shared { abi::SHARED_WINDOW } else { abi::LOCAL_WINDOW })
    }

    pub fn select_to_generic(&mut self, space: Space, value: Value) -> Words {
        let address = self.words(value);
        match space {
            Space::Generic | Space::Global => address,
            Space::Shared | Space::Local => narrow(self.add(address[0], Self::window(space))),
            Space::Const => {
                let base = self.banked_address(Pointee::UserBank);
                self.add_wide(base, narrow(address[0]))
            }
            Space::Param => self.fail(
                Code::Architecture,
                Type::I64,
                "the generic address of a parameter needs sm_70 or later".into(),
            ),
        }
    }

    pub fn select_from_generic(&mut self, space: Space, value: Value) -> Words {
        let address = self.words(value);
        let base = match space {
            Space::Generic | Space::Global => return address,
            Space::Shared | Space::Local => Self::window(space),
            Space::Const => self.banked_address(Pointee::UserBank)[0],
            Space::Param => return self.select_to_generic(space, value),
        };
        narrow(self.subtract(address[0], base))
    }

    /// `isspacep`
    pub fn is_in_space(&mut self, space: Space, mut address: Words) -> Word {
        let (base, size) = match space {
            Space::Shared | Space::Local => (narrow(Self::window(space)), abi::WINDOW_BYTES),
            Space::Const => (self.banked_address(Pointee::UserBank), self.around.memory.constant_bytes()),
            _ => {
                let [shared, local] = [Space::Shared, Space::Local].map(|space| self.is_in_space(space, address));
                return self.combine(Mod::Or, shared, local).inverted();
            }
        };
        if space == Space::Const {
            address = self.subtract_wide(address, base);
        } else {
            address[0] = self.subtract(address[0], base[0]);
        }
        self.compare_wide(IntCond::ULt, address, numbers(size.into()))
    }

    pub fn select_special(&mut self, special: Special) -> Word {
        match special {
            Special::ThreadIdx(axis) => self.read_special(special::THREAD_ID + axis as u8),
            Special::BlockIdx(axis) => self.read_special(special::BLOCK_ID + axis as u8),
            Special::LaneId => self.read_special(special::LANE_ID),
            Special::BlockDim(axis) => Word::constant(abi::LAUNCH_BANK, abi::BLOCK_SIZE + 4 * axis as i32),
            Special::GridDim(axis) => Word::constant(abi::LAUNCH_BANK, abi::GRID_SIZE + 4 * axis as i32),
        }
    }

    pub fn read_special(&mut self, number: u8) -> Word {
        self.produce(Opcode::S2r, PLAIN, 1, &[Arg::Raw(isa::Value::Special(number))])[0]
    }
}
