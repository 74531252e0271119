//! Addresses: those of variables, their forms in instructions, and their conversions between spaces.

use crate::modern::family::Tag;
use gpuc_base::Code as Kind;
use gpuc_isa_cubin::Relocation;
use gpuc_middle::{GlobalId, IntCond, IntOp, Op, SlotId, Space, Type, Value, index};

use super::Selector;
use crate::memory::Pointee;
use crate::modern::abi;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::Extent;
use crate::modern::word::*;

pub const STACK: Word = Word::physical(abi::STACK_POINTER);

/// What an instruction's address can hold besides a base.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The bits of its offset.
    pub bits: u32,
    /// In shared memory: a uniform register, and a scale.
    pub is_rich: bool,
    /// In global memory: the descriptor.
    pub has_descriptor: bool,
}

impl Reach {
    pub const USUAL: Reach = Reach { bits: 23, is_rich: true, has_descriptor: true };
    pub const PLAIN: Reach = Reach { bits: 20, is_rich: false, has_descriptor: false };
    pub const BANK: Reach = Reach { bits: 16, ..Reach::PLAIN };

    /// Leaves room for the parts of a wide access.
    fn holds(self, offset: i64) -> bool {
        offset.unsigned_abs() < (1 << (self.bits - 1)) - 16
    }
}

/// An address, and the memory that it may mean.
pub struct Location {
    pub address: Address,
    pub extent: Extent,
}

pub fn spaces_of(space: Space) -> u8 {
    match space {
        Space::Generic => Extent::GLOBAL | Extent::SHARED | Extent::LOCAL,
        Space::Global => Extent::GLOBAL,
        Space::Shared => Extent::SHARED,
        Space::Local => Extent::LOCAL,
        Space::Const | Space::Param => 0,
    }
}

impl Selector<'_, '_> {
    pub fn global_address(&mut self, global: GlobalId) -> Words {
        let data = &self.around.module.globals[global];
        match data.space {
            _ if let Some(&offset) = self.around.kernel.slots.get(&global) => narrow(self.launch_word(offset as i32)),
            _ if data.handle.is_some() => self.refuse(&format!("the reference `{}`", data.name), Type::I64),
            space if self.around.memory.is_object => self.relocated_address(global, space),
            Space::Shared => {
                let base = self.shared_base();
                narrow(self.add(base, Word::number(self.shared_offset(global))))
            }
            Space::Const => numbers(self.around.memory.offset(global).into()),
            _ => self.banked_address(Pointee::Variable(global)),
        }
    }

    fn relocated_address(&mut self, global: GlobalId, space: Space) -> Words {
        let mut word = |kind: u32| {
            let word = self.produce(&["MOV"], 1, &[Arg::Literal(0)])[0];
            self.last().machine.tag = Tag::Variable(global, kind);
            word
        };
        match space {
            Space::Const => narrow(word(Relocation::BANK_OFFSET)),
            Space::Shared => {
                // The linker counts from the end of the part that the system keeps.
                let (offset, base) = (word(Relocation::SHARED_WORD), self.shared_base());
                let kept = if self.arch >= 90 { self.setting.arch.target().reserved_shared_bytes } else { 0 };
                let start = self.add(base, Word::number(kept));
                narrow(self.add(start, offset))
            }
            _ => [Relocation::LOW_WORD, Relocation::HIGH_WORD].map(word),
        }
    }

    fn shared_offset(&self, global: GlobalId) -> u32 {
        self.around.kernel.offsets.get(&global).copied().unwrap_or(0)
    }

    pub fn banked_address(&mut self, pointee: Pointee) -> Words {
        let Some(offset) = self.around.memory.address_entry(pointee) else {
            return self.fail(
                Kind::Resources,
                Type::I64,
                "the module uses more global variables than a bank has room for".into(),
            );
        };
        if Reach::BANK.holds(offset.into()) {
            return self.constant_words(abi::ADDRESS_BANK, offset, 2);
        }
        let index = self.register(Word::number(offset as u32));
        self.produce(&["LDC.64"], 2, &[Arg::Bank(abi::ADDRESS_BANK, Some(index), 0)])
    }

    /// Code of other sections keeps the stack aligned to less than a kernel's own does.
    fn stack_align(&self) -> u32 {
        if self.setting.descriptor == abi::KERNEL_DESCRIPTOR { 16 } else { 8 }
    }

    /// A slot gets its place in the frame when it is first used.
    fn slot_offset(&mut self, slot: SlotId) -> u32 {
        let (data, most) = (self.function.slots[slot], self.stack_align());
        let end = &mut self.body.frame_bytes;
        *self.slot_offsets[index(slot)].get_or_insert_with(|| {
            let offset = (*end).min(1 << 30).next_multiple_of(data.align.clamp(1, most));
            *end = offset.saturating_add(data.size).saturating_add(data.align.saturating_sub(most));
            offset
        })
    }

    pub fn slot_address(&mut self, slot: SlotId) -> Word {
        let (offset, align) = (self.slot_offset(slot), self.function.slots[slot].align);
        let key = (
            self.block,
            Source::Physical(abi::STACK_POINTER),
            Some((Source::Number(offset), align.trailing_zeros() as u8)),
        );
        if let Some(&(reg, _)) = self.loaded.get(&key) {
            return Word::general(reg);
        }
        let mut address = self.add(STACK, Word::number(offset + align.saturating_sub(self.stack_align())));
        if align > self.stack_align() {
            address = self.bitwise(IntOp::And, address, Word::number(align.wrapping_neg()));
        }
        self.loaded.extend(address.reg().map(|reg| (key, (reg, 0))));
        address
    }

    /// A term of an address as a base that is a register or is fixed for the launch, and a number.
    fn split_term(&mut self, value: Value) -> (Word, i64) {
        match self.source(value).0 {
            Op::SlotAddr(slot) if self.function.slots[slot].align <= self.stack_align() => {
                (STACK, self.slot_offset(slot).into())
            }
            Op::GlobalAddr(global)
                if self.around.module.globals[global].space == Space::Shared && !self.around.memory.is_object =>
            {
                (self.shared_base(), self.shared_offset(global).into())
            }
            _ => match self.word(value) {
                word if let Some(number) = word.as_number() => (Word::ZERO, (number as i32).into()),
                word => (word, 0),
            },
        }
    }

    /// Where an access of `bytes` at `value + offset` goes.
    pub fn locate(&mut self, space: Space, mut value: Value, mut offset: i64, bytes: u32, reach: Reach) -> Location {
        while let (Op::PtrAdd | Op::Int(IntOp::Add), &[base, step]) = self.source(value)
            && let Some(sum) = self
                .function
                .as_signed_constant(step)
                .and_then(|step| step.checked_add(offset))
                .filter(|&sum| reach.holds(sum))
        {
            (value, offset) = (base, sum);
        }
        let bytes = if reach.holds(offset) { bytes as u8 } else { 0 };
        let extent = Extent { spaces: spaces_of(space), bytes, base: index(value) as u32, offset: offset as i32 };
        let address = match space {
            Space::Generic | Space::Global => {
                let base = self.words(value);
                self.wide_address(base, offset, reach)
            }
            _ => self.narrow_address(value, offset, reach, reach.is_rich && space == Space::Shared),
        };
        Location { address, extent }
    }

    pub fn wide_address(&mut self, mut base: Words, mut offset: i64, reach: Reach) -> Address {
        if !reach.holds(offset) {
            base = self.add_wide(base, numbers(std::mem::take(&mut offset) as u64));
        }
        let mut address = Address::new(&super::emit::words_of(&self.registers(&base)), offset as i32);
        if reach.has_descriptor && self.arch >= 80 {
            address.selector = "64";
            address.descriptor = (self.arch >= 90).then_some(self.setting.descriptor);
        }
        address
    }

    fn narrow_address(&mut self, value: Value, mut offset: i64, reach: Reach, is_rich: bool) -> Address {
        let is_spare = |word: Word| word == Word::ZERO || (is_rich && matches!(word.source, Source::Uniform(_)));
        let mut varying = value;
        let mut fixed = Word::ZERO;
        if let (Op::PtrAdd | Op::Int(IntOp::Add), &[a, b]) = self.source(value) {
            for (first, second) in [(a, b), (b, a)] {
                let (word, number) = self.split_term(first);
                if is_spare(word) && reach.holds(offset + number) {
                    (varying, fixed, offset) = (second, word, offset + number);
                    break;
                }
            }
        }
        let (mut base, number) = self.split_term(varying);
        offset += number;
        let mut selector = "";
        if fixed == Word::ZERO && is_spare(base) {
            (base, fixed) = (Word::ZERO, base);
        }
        if !reach.holds(offset) || (offset < 0 && base == Word::ZERO) {
            base = self.add(base, Word::number(std::mem::take(&mut offset) as u32));
        } else if let Some((scaled, amount @ 2..=4)) =
            self.as_shift(varying, IntOp::Shl).filter(|_| is_rich && self.arch < 90)
        {
            (base, selector) = (scaled, ["X4", "X8", "X16"][amount as usize - 2]);
        }
        let base = (base != Word::ZERO).then(|| if base.is_register() { base } else { self.register(base) });
        let uniform = if let Source::Uniform(number) = fixed.source { Some(number) } else { None };
        Address { selector, uniform, ..Address::new(base.as_slice(), offset as i32) }
    }

    /// The generic address that stands for address 0 of a space, and for a parameter what to take from its address.
    fn window(&mut self, space: Space) -> (Words, u32) {
        let header = abi::header(self.setting.arch);
        let (entry, first) = match space {
            Space::Shared => (header.shared_window, 0),
            Space::Local => (header.local_window, 0),
            Space::Const => (header.constant_address, 0),
            _ => (header.param_address, if self.arch >= 90 { self.setting.arch.target().parameter_offset } else { 0 }),
        };
        (self.constant_words(abi::LAUNCH_BANK, entry, 2), first)
    }

    pub fn make_generic(&mut self, space: Space, address: Words) -> Words {
        match space {
            Space::Generic | Space::Global => address,
            Space::Shared if self.arch >= 90 => [address[0], self.read_special("SR_SWINHI")],
            _ => {
                let (window, first) = self.window(space);
                let offset = self.subtract(address[0], Word::number(first));
                self.add_wide(window, narrow(offset))
            }
        }
    }

    pub fn narrow_to(&mut self, space: Space, address: Words) -> Words {
        match space {
            Space::Generic | Space::Global => address,
            Space::Shared if self.arch >= 90 => narrow(address[0]),
            _ => {
                let (window, first) = self.window(space);
                let offset = self.subtract(address[0], window[0]);
                narrow(self.add(offset, Word::number(first)))
            }
        }
    }

    /// Whether a generic address lies in the window that `QSPC` has this letter for.
    pub fn is_in_window(&mut self, letter: &'static str, address: Words) -> Word {
        let address = self.wide_address(address, 0, Reach::PLAIN);
        self.test(&["QSPC.E", letter], &[Arg::In(Word::ZERO), Arg::At(&address)])
    }

    /// Whether it lies in the constant bank, or among the kernel's parameters.
    pub fn is_in_bank(&mut self, space: Space, address: Words) -> Option<Word> {
        let (start, bytes) = match space {
            Space::Const if self.around.memory.is_object => return None,
            Space::Const => (0, self.around.memory.constant_bytes().into()),
            _ if self.function.is_kernel => (self.setting.arch.target().parameter_offset, *self.param_offsets.last()?),
            _ => return None,
        };
        let start = self.make_generic(space, numbers(start.into()));
        let offset = self.subtract_wide(address, start);
        Some(self.compare_wide(IntCond::ULt, offset, numbers(bytes)))
    }
}
