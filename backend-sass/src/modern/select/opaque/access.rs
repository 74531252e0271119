//! The accesses that name a cache's policy, another block's memory or a vector of atomics, and the tests of addresses.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::{Access, AtomicOp, OpaqueOperand, Order as Ordering, Scalar, Scope, Space};

use super::PtxInst;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::{Extent, Order};
use crate::modern::select::Selector;
use crate::modern::select::address::{Location, Reach, spaces_of};
use crate::modern::select::memory::{Caching, Run};
use crate::modern::word::*;

impl PtxInst<'_> {
    /// The space that it names first. Another block's shared memory is reached by a generic address.
    pub fn space(&self) -> Space {
        use Modifier::*;
        let spaces = [
            (Shared, Space::Shared),
            (SharedCta, Space::Shared),
            (Global, Space::Global),
            (Local, Space::Local),
            (Const, Space::Const),
            (Param, Space::Param),
            (ParamEntry, Space::Param),
        ];
        self.opcode.choose(&spaces).unwrap_or(Space::Generic)
    }

    pub fn scope(&self) -> Scope {
        self.opcode
            .choose(&[
                (Modifier::Cta, Scope::Block),
                (Modifier::Cluster, Scope::Cluster),
                (Modifier::Sys, Scope::System),
            ])
            .unwrap_or(Scope::Device)
    }

    fn ordering(&self) -> Option<Ordering> {
        use Modifier::{AcqRel, Acquire, Relaxed, Release};
        self.opcode.choose(&[
            (Relaxed, Ordering::Relaxed),
            (Acquire, Ordering::Acquire),
            (Release, Ordering::Release),
            (AcqRel, Ordering::AcquireRelease),
        ])
    }

    pub fn lanes(&self) -> u32 {
        self.opcode.choose(&[(Modifier::V2, 2), (Modifier::V4, 4), (Modifier::V8, 8)]).unwrap_or(1)
    }

    /// A policy of the L2 cache changes no result, and is left out.
    pub fn caching(&self) -> Caching {
        use Modifier::*;
        let evictions = [
            (Cs, "EF"),
            (L1EvictFirst, "EF"),
            (L1EvictLast, "EL"),
            (Lu, "LU"),
            (L1EvictUnchanged, "EU"),
            (L1NoAllocate, "NA"),
        ];
        let scopes =
            [(Ca, Scope::Block), (Wb, Scope::Block), (Cg, Scope::Device), (Cv, Scope::System), (Wt, Scope::System)];
        Caching {
            eviction: self.opcode.choose(&evictions).unwrap_or_default(),
            prefetch: self
                .opcode
                .choose(&[(L264B, "LTC64B"), (L2128B, "LTC128B"), (L2256B, "LTC256B")])
                .unwrap_or_default(),
            is_device_register: self.has(Mmio),
            coherence: self.opcode.choose(&scopes).filter(|_| !self.has(Nc)),
        }
    }
}

impl Selector<'_, '_> {
    /// Where an operand in brackets points in `space`.
    pub fn locate_operand(
        &mut self,
        ptx: &PtxInst,
        operand: &OpaqueOperand,
        space: Space,
        reach: Reach,
    ) -> Option<Location> {
        let OpaqueOperand::Address(parts, offset) = operand else { return None };
        let is_remote = ptx.has(Modifier::SharedCluster) && space == Space::Generic;
        // Some instructions take a generic address that must point into shared memory.
        let is_narrowed = space == Space::Shared && ptx.space() == Space::Generic && !ptx.has(Modifier::SharedCluster);
        let mut base = match parts[..] {
            [OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at)] if !is_remote && !is_narrowed => {
                return Some(self.locate(space, ptx.args[at as usize], *offset, 0, reach));
            }
            [ref only] => self.opaque_source(only, ptx.args)?,
            [] => numbers(0),
            _ => return None,
        };
        base = if is_remote {
            self.make_generic(Space::Shared, base)
        } else if is_narrowed {
            self.narrow_to(space, base)
        } else {
            base
        };
        let address = if matches!(space, Space::Generic | Space::Global) {
            self.wide_address(base, *offset, reach)
        } else {
            let whole = self.add(base[0], Word::number(*offset as u32));
            Address::new(&[self.register(whole)], 0)
        };
        Some(Location { address, extent: Extent::anywhere_in(spaces_of(space)) })
    }

    pub fn expand_access(&mut self, ptx: &PtxInst) -> Option<Words> {
        let (mnemonic, ty, operands) = (ptx.opcode.mnemonic, ptx.opcode.last_type()?, &ptx.opaque.operands);
        if ptx.has(Modifier::Async) || ptx.has(Modifier::Bulk) {
            return None;
        }
        let bytes = ty.bytes().min(8);
        let scalar = match ty {
            Ty::S8 => Scalar::S8,
            Ty::S16 => Scalar::S16,
            Ty::S32 => Scalar::S32,
            _ => Scalar::unsigned(bytes),
        };
        let lanes = ptx.lanes() * ty.bytes() / bytes;
        let is_atomic = matches!(mnemonic, Mnemonic::Atom | Mnemonic::Red);
        let order = ptx.ordering().unwrap_or(if is_atomic { Ordering::Relaxed } else { Ordering::Weak });
        // An access of 32 bytes is made in two halves.
        let access = Access {
            lanes: lanes.min(16 / bytes) as u8,
            volatile: ptx.has(Modifier::Volatile) || order != Ordering::Weak,
            read_only: ptx.has(Modifier::Nc),
            order,
            scope: ptx.scope(),
            ..Access::new(ptx.space(), scalar)
        };
        let is_banked = matches!(access.space, Space::Const | Space::Param);
        let reach = if is_banked {
            Reach::BANK
        } else if ptx.has(Modifier::Cas) || ptx.has(Modifier::Mmio) {
            Reach::PLAIN
        } else {
            Reach::USUAL
        };
        let writes_first = matches!(mnemonic, Mnemonic::St | Mnemonic::Red);
        let mut location = self.locate_operand(ptx, &operands[usize::from(!writes_first)], access.space, reach)?;
        let mut loaded = Run::new();
        if is_atomic {
            loaded = self.expand_update(ptx, access, &location)?;
        } else if writes_first {
            let values = self.vector(&operands[1], ptx)?;
            for half in self.pack(bytes, &values).chunks(4) {
                self.store_to(access, &location, ptx.caching(), half);
                location.address.offset += 16;
            }
        } else {
            for _ in 0..(lanes * bytes).div_ceil(16) {
                loaded.extend(self.load_from(access, &location, ptx.caching()));
                location.address.offset += 16;
            }
        }
        if loaded.is_empty() {
            return Some(self.give(&[]));
        }
        let mut values = self.unpack(scalar, lanes as usize, &loaded);
        for value in values.iter_mut().filter(|_| bytes < 8 && ty.is_signed()) {
            value[1] = self.shift_right(value[0], Word::number(31), true);
        }
        self.deliver(&operands[0], ptx, &values)
    }

    /// The atomic operations that need no loop in this space.
    fn expand_update(&mut self, ptx: &PtxInst, access: Access, location: &Location) -> Option<Run> {
        use Modifier::*;
        let ops = [
            (Add, AtomicOp::Add),
            (Min, AtomicOp::Min),
            (Max, AtomicOp::Max),
            (Inc, AtomicOp::Inc),
            (Dec, AtomicOp::Dec),
            (And, AtomicOp::And),
            (Or, AtomicOp::Or),
            (Xor, AtomicOp::Xor),
            (Exch, AtomicOp::Exchange),
            (Cas, AtomicOp::CompareSwap),
        ];
        let op = ptx.opcode.choose(&ops)?;
        let (is_signed, is_global) = (
            matches!(op, AtomicOp::Min | AtomicOp::Max) && ptx.is_signed(),
            access.space == Space::Global || ptx.lanes() > 1,
        );
        let swaps = matches!(op, AtomicOp::Exchange | AtomicOp::CompareSwap);
        let name = match (ptx.opcode.last_type()?, access.bytes()) {
            (Ty::B32 | Ty::U32 | Ty::S32, _) => {
                if is_signed {
                    "S32"
                } else {
                    ""
                }
            }
            (Ty::B128, _) => "128",
            _ if !is_global && !swaps => return None,
            (Ty::B64 | Ty::U64 | Ty::S64, _) => {
                if is_signed {
                    "S64"
                } else {
                    "64"
                }
            }
            (Ty::F64, _) => "F64.RN",
            (Ty::F32, bytes) if ptx.has(Noftz) => ["F32.RN", "F32x2.RN", "F32x4.RN"][bytes as usize / 8],
            (Ty::F32, bytes) => ["F32.FTZ.RN", "F32x2.FTZ.RN", "F32x4.FTZ.RN"][bytes as usize / 8],
            (Ty::F16 | Ty::F16x2, bytes @ 4..) => ["F16x2.RN", "F16x4.RN", "F16x8.RN"][bytes as usize / 8],
            (Ty::Bf16 | Ty::Bf16x2, bytes @ 4..) => ["BF16x2.RN", "BF16x4.RN", "BF16x8.RN"][bytes as usize / 8],
            _ => return None,
        };
        let is_used = ptx.opcode.mnemonic == Mnemonic::Atom;
        let mut words = Run::new();
        for operand in
            ptx.opaque.operands.iter().skip(1 + usize::from(is_used)).take(1 + usize::from(op == AtomicOp::CompareSwap))
        {
            let values = self.vector(operand, ptx)?;
            words.extend(self.pack(access.scalar.bytes(), &values));
        }
        let access = Access { space: if is_global { Space::Global } else { access.space }, ..access };
        let old = self.update_at(op, name, access, location, &words, is_used);
        Some(if is_used { old } else { Run::new() })
    }

    pub fn expand_address(&mut self, ptx: &PtxInst) -> Option<Words> {
        let address = *ptx.sources.first()?;
        let is_remote = ptx.has(Modifier::SharedCluster);
        Some(match (ptx.opcode.mnemonic, if is_remote { Space::Shared } else { ptx.space() }) {
            (Mnemonic::Isspacep, Space::Global) => narrow(self.is_in_window("G", address)),
            (Mnemonic::Isspacep, Space::Local) => narrow(self.is_in_window("L", address)),
            (Mnemonic::Isspacep, Space::Shared) => {
                narrow(self.is_in_window(if is_remote { "D" } else { "S" }, address))
            }
            (Mnemonic::Isspacep, space) => narrow(self.is_in_bank(space, address)?),
            (Mnemonic::Cvta, space) if ptx.has(Modifier::To) => self.narrow_to(space, address),
            (Mnemonic::Cvta, space) => self.make_generic(space, address),
            // The top byte of a shared address, which is also the low word of a generic one, is a block's rank.
            (Mnemonic::Mapa, _) => [self.op(&["PRMT"], &[ptx.word(1), Word::number(0x654), address[0]]), address[1]],
            _ => narrow(self.shift_right(address[0], Word::number(24), false)),
        })
    }

    /// Of the hints, only the plain prefetches of global memory leave an instruction. No policy is ever read.
    pub fn expand_hint(&mut self, ptx: &PtxInst) -> Option<Words> {
        let level = ptx
            .opcode
            .choose(&[(Modifier::L1, "PF1"), (Modifier::L2, "PF2")])
            .filter(|_| ptx.opcode.mnemonic == Mnemonic::Prefetch);
        if let (Some(level), Space::Global | Space::Generic) = (level, ptx.space()) {
            let location = self.locate_operand(ptx, &ptx.opaque.operands[0], ptx.space(), Reach::PLAIN)?;
            self.effect(&["CCTL.E", level], &[Arg::At(&location.address)], Order::Read(location.extent));
        }
        Some(self.give(&[]))
    }

    /// The fences for a proxy, or for some accesses only, become fences for all.
    pub fn expand_fence(&mut self, ptx: &PtxInst) -> Option<Words> {
        use Modifier::*;
        if [TensormapGeneric, FabricFabric, FabricGeneric, GenericFabric].into_iter().any(|proxy| ptx.has(proxy)) {
            return None;
        }
        let is_asynchronous = ptx.has(Async) || ptx.has(AsyncGeneric);
        let scope = if ptx.has(Alias) {
            Scope::System
        } else if ptx.has(SharedCta) {
            Scope::Block
        } else {
            ptx.scope()
        };
        self.select_fence(if ptx.has(Alias) { Ordering::Sequential } else { Ordering::AcquireRelease }, scope);
        if is_asynchronous {
            self.effect(&["FENCE.VIEW.ASYNC", if ptx.has(Global) { "G" } else { "S" }], &[], Order::Fence)
                .machine
                .tag = crate::modern::family::Tag::Drain;
        }
        Some(self.give(&[]))
    }
}
