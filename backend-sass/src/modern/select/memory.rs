//! Loads, stores and fences.

use gpuc_base::Code as Kind;
use gpuc_middle::{Access, Order as Ordering, Scalar, Scope, Space, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::address::{Location, Reach};
use super::emit::flag;
use crate::modern::abi;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::{Extent, Order, Role, Tag};
use crate::modern::shape::Name;
use crate::modern::word::*;

pub type Run = SmallVec<[Word; 4]>;

/// What an access to global memory asks of the caches.
#[derive(Clone, Copy, Default)]
pub struct Caching {
    pub eviction: &'static str,
    pub prefetch: &'static str,
    /// The threads whose stores it must see, or that must see it, even if it does not synchronise.
    pub coherence: Option<Scope>,
    pub is_device_register: bool,
}

pub fn size_name(bytes: u32, signed: bool) -> &'static str {
    match (bytes, signed) {
        (1, false) => "U8",
        (1, true) => "S8",
        (2, false) => "U16",
        (2, true) => "S16",
        (4, _) => "",
        (8, _) => "64",
        _ => "128",
    }
}

impl Selector<'_, '_> {
    pub fn strong(&self, scope: Scope) -> &'static str {
        match scope {
            Scope::Block if self.arch < 80 => "STRONG.CTA",
            Scope::Block => "STRONG.SM",
            Scope::Cluster | Scope::Device => "STRONG.GPU",
            Scope::System => "STRONG.SYS",
        }
    }

    fn strength(&self, access: Access, caching: Caching) -> &'static str {
        let is_constant = access.read_only && access.space == Space::Global;
        match caching.coherence {
            _ if caching.is_device_register => "MMIO.SYS",
            _ if access.order != Ordering::Weak => self.strong(access.scope),
            _ if access.volatile => self.strong(Scope::System),
            Some(scope) => self.strong(scope),
            None if self.arch < 80 && is_constant => "CONSTANT.SYS",
            None if self.arch < 80 => "SYS",
            None => flag("CONSTANT", is_constant),
        }
    }

    /// Adds an access under the current guard. Up to sm_89, the descriptor is an operand of its own.
    pub fn access(&mut self, name: Name, args: &[Arg], order: Order, role: Role) {
        let hides_descriptor = |arg: &Arg| matches!(arg, Arg::At(Address { selector: "64", descriptor: None, .. }));
        let mut args: SmallVec<[Arg; 8]> = args.into();
        if args.iter().any(hides_descriptor) {
            args.push(Arg::In(Word::uniform(self.setting.descriptor)));
        }
        self.effect(name, &args, order).role = role;
        if let Some(guard) = self.guard {
            self.guard_last(guard);
        }
    }

    pub fn select_load(&mut self, access: Access, address: Value) -> Words {
        let is_banked = matches!(access.space, Space::Const | Space::Param);
        let location = self.locate(
            access.space,
            address,
            access.offset.into(),
            access.bytes(),
            if is_banked { Reach::BANK } else { Reach::USUAL },
        );
        let words = self.load_from(access, &location, Caching::default());
        let lanes = self.unpack(access.scalar, access.lanes.into(), &words);
        self.give(&lanes)
    }

    pub fn load_from(&mut self, access: Access, Location { address, extent }: &Location, caching: Caching) -> Run {
        let size = size_name(access.bytes(), access.scalar.is_signed() && access.lanes == 1);
        let opcode = if access.space == Space::Global { "LDG.E" } else { "LD.E" };
        let name: Name = match access.space {
            Space::Const => return self.load_from_bank(abi::USER_BANK, size, access.bytes(), address),
            Space::Param => return self.load_from_bank(abi::LAUNCH_BANK, size, access.bytes(), address),
            Space::Shared => &["LDS", flag("U", self.arch < 80), size],
            Space::Local => &["LDL", size],
            Space::Global | Space::Generic => {
                &[opcode, caching.eviction, caching.prefetch, size, self.strength(access, caching)]
            }
        };
        let regs = self.generals(access.bytes().div_ceil(4) as usize);
        let (order, role) = match access {
            Access { volatile: true, .. } => (volatile(*extent), Role::Effect),
            Access { read_only: true, .. } => (Order::Read(Extent::default()), Role::Load),
            _ => (Order::Read(*extent), Role::Load),
        };
        self.access(name, &[Arg::Out(&regs), Arg::At(address)], order, role);
        self.acquire(access);
        regs.into_iter().map(Word::general).collect()
    }

    fn load_from_bank(&mut self, bank: u8, size: &'static str, bytes: u32, address: &Address) -> Run {
        let index = address.base.first().copied();
        // A uniform register and `LDC` take a pair at most.
        let (size, count) = if bytes >= 8 { ("64", 2) } else { (size, 1) };
        let mut words = Run::new();
        for offset in (address.offset..).step_by(8).take(bytes.div_ceil(8) as usize) {
            if index.is_none() && bytes >= 4 && offset % (4 * count as i32) == 0 && self.guard.is_none() {
                words.extend_from_slice(&self.constant_words(bank, offset, count)[..count]);
            } else {
                let regs = self.generals(count);
                self.access(
                    &["LDC", size],
                    &[Arg::Out(&regs), Arg::Bank(bank, index.or(Some(Word::ZERO)), offset)],
                    Order::Free,
                    Role::Pure,
                );
                words.extend(regs.into_iter().map(Word::general));
            }
        }
        words
    }

    /// The lanes of a loaded vector.
    pub fn unpack(&mut self, scalar: Scalar, lanes: usize, words: &[Word]) -> SmallVec<[Words; 4]> {
        let bits = 8 * scalar.bytes();
        let lane = |lane: usize| match bits {
            64 => [words[2 * lane], words[2 * lane + 1]],
            _ if bits == 32 || lanes == 1 => narrow(words[lane]),
            _ => narrow(self.part_of(
                words[lane * bits as usize / 32],
                bits,
                lane as u32 % (32 / bits),
                scalar.is_signed(),
            )),
        };
        (0..lanes).map(lane).collect()
    }

    /// The words that hold these lanes side by side.
    pub fn pack(&mut self, bytes: u32, lanes: &[Words]) -> Run {
        let mut words = Run::new();
        for (position, lane) in (0..).step_by(bytes as usize).zip(lanes) {
            match words.last_mut() {
                Some(word) if position % 4 != 0 => {
                    let (mask, shift) = ((1 << (4 * bytes)) - 1, 4 * (position % 4));
                    *word = self.op(
                        &["PRMT"],
                        &[*word, Word::number(0x3210 & !(mask << shift) | (0x54 & mask) << shift), lane[0]],
                    );
                }
                _ => words.extend_from_slice(&lane[..bytes.div_ceil(4) as usize]),
            }
        }
        words
    }

    pub fn select_store(&mut self, access: Access, args: &[Value]) -> Words {
        if matches!(access.space, Space::Const | Space::Param) {
            return self.fail(Kind::Operand, Type::Void, "constant memory and parameters cannot be written".into());
        }
        let location = self.locate(access.space, args[0], access.offset.into(), access.bytes(), Reach::USUAL);
        let lanes: SmallVec<[Words; 4]> = args[1..].iter().map(|&arg| self.words(arg)).collect();
        let words = self.pack(access.scalar.bytes(), &lanes);
        self.store_to(access, &location, Caching::default(), &words);
        self.give(&[])
    }

    pub fn store_to(
        &mut self,
        access: Access,
        Location { address, extent }: &Location,
        caching: Caching,
        words: &[Word],
    ) {
        let size = size_name(access.bytes(), false);
        let strength = self.strength(Access { read_only: false, ..access }, caching);
        let name: Name = match access.space {
            Space::Shared => &["STS", size],
            Space::Local => &["STL", size],
            space => &[if space == Space::Global { "STG.E" } else { "ST.E" }, caching.eviction, size, strength],
        };
        let regs = self.group(words);
        self.release(access);
        self.access(
            name,
            &[Arg::At(address), Arg::Group(&regs)],
            if access.volatile { volatile(*extent) } else { Order::Write(*extent) },
            Role::Effect,
        );
    }

    /// What must precede an access that releases.
    pub fn release(&mut self, access: Access) {
        if matches!(access.order, Ordering::Release | Ordering::AcquireRelease) {
            self.memory_barrier("ALL", access.scope);
        }
    }

    /// What must follow an access that acquires. Later loads must not find older values in the L1 cache.
    pub fn acquire(&mut self, access: Access) {
        if matches!(access.order, Ordering::Acquire | Ordering::AcquireRelease) {
            self.last().machine.order = Order::Fence;
            if access.scope != Scope::Block {
                self.last().machine.tag = Tag::Awaited;
                self.effect(&["CCTL.IVALL"], &[], Order::Fence);
            }
        }
    }

    /// ptxas puts loads that never run before some operations, from sm_80 on.
    pub fn pad_shared_queue(&mut self, count: usize) {
        for _ in 0..if self.arch >= 80 { count } else { 0 } {
            self.effect(&["LDS"], &[Arg::In(Word::ZERO), Arg::At(&Address::new(&[], 0))], Order::Fence);
            self.guard_last(Word::FALSE);
        }
    }

    /// `kind` is `SC` or `ALL`.
    pub fn memory_barrier(&mut self, kind: &'static str, scope: Scope) {
        self.pad_shared_queue(4);
        let level = match scope {
            Scope::Block => {
                self.effect(&["MEMBAR", kind, "CTA"], &[], Order::Fence);
                return;
            }
            Scope::Cluster | Scope::Device => "GPU",
            Scope::System => "SYS",
        };
        if self.arch >= 90 {
            self.effect(&["MEMBAR.ALL.CTA"], &[], Order::Fence).machine.tag = Tag::Drain;
        }
        self.effect(&["MEMBAR", kind, level], &[], Order::Fence);
        self.effect(&["ERRBAR"], &[], Order::Fence).machine.tag = Tag::Drain;
        if self.arch >= 90 {
            self.effect(&["CGAERRBAR"], &[], Order::Fence);
        }
    }

    pub fn select_fence(&mut self, order: Ordering, scope: Scope) -> Words {
        self.memory_barrier(if order == Ordering::Sequential { "SC" } else { "ALL" }, scope);
        if scope != Scope::Block {
            self.effect(&["CCTL.IVALL"], &[], Order::Fence);
        }
        self.give(&[])
    }

    /// Keeps the scheduler from moving accesses across this place, and leaves no instruction.
    pub fn keep_order(&mut self) -> Words {
        let machine = &mut self.mark(Role::Effect).machine;
        (machine.order, machine.tag) = (Order::Fence, Tag::Omitted);
        self.give(&[])
    }
}

pub fn volatile(extent: Extent) -> Order {
    Order::Write(Extent::anywhere_in(extent.spaces | Extent::VOLATILE))
}
