//! Memory as one lane sees it: which space an address is in, whether it may be touched, and what to say if not.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use portable_atomic::AtomicU128;

use super::simd::{Portable, Simd};
use super::{BlockTags, Op, Row, Warp, lanes_of, row};
use crate::fault::{FaultKind, Flow, Trap};
use crate::memory::local::{STACK_FLOOR, is_tagged};
use crate::memory::{
    CLUSTER_WINDOW, GLOBAL_START, Heap, LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, Span, WINDOW_BYTES,
};
use crate::program::{BANKS, Reg, Space};
use crate::{AccessKind as Use, Watch, limits};

/// What one lane did to memory, for a watcher.
#[derive(Clone, Copy)]
pub enum Touch {
    Access {
        lane: usize,
        space: Space,
        address: u64,
        bytes: u32,
        kind: Use,
    },
    /// An atomic update changed the value in memory.
    Changed,
    /// A call of `printf` uses a feature that a GPU's `printf` lacks.
    Unprintable {
        lane: usize,
        problem: &'static str,
    },
    Allocated {
        address: u64,
        bytes: u64,
    },
    Freed {
        lane: usize,
        address: u64,
    },
}

enum Location {
    Host(*mut u8),
    Local(u32),
}

/// The space that an address is really in, and the address there.
#[inline]
pub fn resolve(space: Space, address: u64, tags: BlockTags) -> (Space, u64) {
    let offset = address % u64::from(WINDOW_BYTES);
    match (space, u32::try_from(address - offset)) {
        (Space::Generic, Ok(SHARED_WINDOW)) => (Space::Shared, offset),
        (Space::Generic, Ok(LOCAL_WINDOW)) => (Space::Local, offset),
        (Space::Generic | Space::Global, Ok(PARAMETER_WINDOW)) => (Space::Bank(0), offset),
        (Space::Generic, _) if is_tagged(address) => (Space::Local, offset),
        (Space::Generic, _) if address >> 32 == u64::from(CLUSTER_WINDOW) => tags.resolve(address as u32),
        (Space::Generic | Space::Global, _) => (Space::Global, address),
        (Space::Shared, _) if (address >> 24) as u8 == tags.own => (Space::Shared, offset),
        _ => (space, address & 0xffff_ffff),
    }
}

impl Warp<'_> {
    pub fn outgrows_stack(&self, space: Space, address: u64) -> bool {
        space == Space::Local && (STACK_FLOOR / 2..self.context.stack_floor).contains(&(address as u32))
    }

    #[inline(always)]
    pub(super) fn flat_span(&self, space: Space) -> Span {
        match space {
            Space::Bank(bank) => {
                std::hint::cold_path();
                self.context.banks[bank as usize % BANKS]
            }
            _ => self.shared,
        }
    }

    /// The span around a generic or global address, if all lanes may read and write it alike.
    #[inline(always)]
    pub(super) fn cached_span(&mut self, op: &Op, address: u64) -> Option<Span> {
        let cached = self.spans[op.cache_slot as usize % Op::CACHE_SLOTS];
        if cached.contains(address) { Some(cached) } else { self.find_span(op, address) }
    }

    #[inline(never)]
    fn find_span(&mut self, op: &Op, address: u64) -> Option<Span> {
        if address < GLOBAL_START {
            let window = Span { start: SHARED_WINDOW.into(), ..self.shared };
            return (op.space == Space::Generic && window.contains(address)).then_some(window);
        }
        if address >> 32 == u64::from(CLUSTER_WINDOW) {
            let start = u64::from(CLUSTER_WINDOW) << 32 | u64::from(self.tags.own) << 24;
            return Some(Span { start, ..self.shared })
                .filter(|own| op.space == Space::Generic && own.contains(address));
        }
        let span = self.context.memory.span(address)?;
        // A piece of the heap may be freed at any time.
        if !Heap::owns(address) {
            self.spans[op.cache_slot as usize % Op::CACHE_SLOTS] = span;
        }
        Some(span)
    }

    #[inline(always)]
    pub fn has_local(&self, lane: usize, address: u64, bytes: u32) -> bool {
        let end = address + u64::from(bytes);
        let limit = self.row(Reg::LINKED_LOCAL_END)[lane].min(limits::LOCAL_BYTES);
        let on_stack = address >= self.context.stack_floor.into() && end <= WINDOW_BYTES.into();
        end <= limit.into() || (on_stack && self.context.program.machine.is_some())
    }

    fn locate(&mut self, space: Space, lane: usize, address: u64, bytes: u32, usage: Use) -> Flow<Location> {
        assert!(bytes.is_power_of_two() && bytes as usize <= size_of::<Row>());
        self.touch(Touch::Access { lane, space, address, bytes, kind: usage });
        let (space, address) = resolve(space, address, self.tags);
        let location = match space {
            Space::Local => self.has_local(lane, address, bytes).then_some(Location::Local(address as u32)),
            Space::Bank(_) if usage != Use::Read => None,
            Space::Remote(rank) => self.shared_of(rank).locate(address, bytes.into()).map(Location::Host),
            Space::Shared | Space::Bank(_) => self.flat_span(space).locate(address, bytes.into()).map(Location::Host),
            Space::Generic | Space::Global => {
                let cached = Some(self.spans[0]).filter(|span| span.contains(address));
                let span = cached.or_else(|| self.context.memory.span(address));
                self.spans[0] = span.filter(|_| !Heap::owns(address)).unwrap_or(Span::EMPTY);
                span.and_then(|span| span.locate(address, bytes.into())).map(Location::Host)
            }
        };
        match location {
            Some(location) if address.is_multiple_of(bytes.into()) => Ok(location),
            Some(_) => self.refuse(FaultKind::Misaligned, space, lane, address, bytes, usage),
            None => self.refuse(FaultKind::OutOfBounds, space, lane, address, bytes, usage),
        }
    }

    #[inline]
    pub fn touch(&mut self, touch: Touch) {
        if let Some(touches) = &mut self.touches {
            touches.push(touch);
        }
    }

    /// Handles an invalid access. It is a fault, except under the checker, which reports it itself. There, such a read
    /// gives zeros and such a write is lost.
    #[cold]
    fn refuse(
        &mut self,
        kind: FaultKind,
        space: Space,
        lane: usize,
        address: u64,
        bytes: u32,
        usage: Use,
    ) -> Flow<Location> {
        if self.outgrows_stack(space, address) {
            return Err(Trap::new(FaultKind::StackOverflow, lane, "the stack has outgrown local memory"));
        }
        let is_checked = self.context.program.script.as_ref().is_some_and(|script| script.watch == Watch::Check);
        if is_checked && !matches!(space, Space::Remote(_)) {
            let sink = self.row_mut(Reg::LINKED_SINK);
            *sink = [0; 32];
            return Ok(Location::Host(sink.as_mut_ptr().cast()));
        }
        Err(Trap::new(
            kind,
            lane,
            format!("{} {} {}", kind.name(), usage.of_bytes(bytes), self.describe(space, lane, address)),
        ))
    }

    /// Says where a bad address lies in a space that is not generic.
    pub fn describe(&self, space: Space, lane: usize, address: u64) -> String {
        let within = |name: &str, len: u64| crate::memory::at_offset((address as i32).into(), name, len);
        match space {
            Space::Generic | Space::Global => self.context.memory.describe(address),
            Space::Local => within("local memory", self.row(Reg::LINKED_LOCAL_END)[lane].into()),
            Space::Shared => within("shared memory", self.shared.len),
            Space::Remote(rank) if self.shared_of(rank).host.is_null() => {
                format!("in the shared memory of the cluster's block {rank}, which has finished")
            }
            Space::Remote(rank) => within(&format!("the shared memory of the cluster's block {rank}"), self.shared.len),
            Space::Bank(0) => within("the read-only parameter bank", self.flat_span(space).len),
            Space::Bank(_) => within("constant memory", self.flat_span(space).len),
        }
    }

    /// Fills `bytes`, whose length is a power of two that `address` must be aligned to. Here and in `store`, an
    /// access of 8 or 16 bytes is one atomic access on the host.
    pub fn read(&mut self, space: Space, lane: usize, address: u64, bytes: &mut [u8]) -> Flow {
        match self.locate(space, lane, address, bytes.len() as u32, Use::Read)? {
            // SAFETY: `locate` has checked the bounds and the alignment.
            Location::Host(host) => unsafe {
                match bytes.len() {
                    8 => bytes.copy_from_slice(&AtomicU64::from_ptr(host.cast()).load(Relaxed).to_ne_bytes()),
                    16 => bytes.copy_from_slice(&AtomicU128::from_ptr(host.cast()).load(Relaxed).to_ne_bytes()),
                    len => host.copy_to_nonoverlapping(bytes.as_mut_ptr(), len),
                }
            },
            Location::Local(address) => self.local.read(lane, address, bytes),
        }
        Ok(())
    }

    pub fn read_number(&mut self, space: Space, lane: usize, address: u64, bytes: u32) -> Flow<u64> {
        let mut value = [0; 8];
        self.read(space, lane, address, &mut value[..bytes as usize])?;
        Ok(u64::from_le_bytes(value))
    }

    pub fn store(&mut self, space: Space, lane: usize, address: u64, bytes: &[u8]) -> Flow {
        match self.locate(space, lane, address, bytes.len() as u32, Use::Write)? {
            // SAFETY: `locate` has checked the bounds and the alignment.
            Location::Host(host) => unsafe {
                if let Ok(bytes) = bytes.try_into() {
                    AtomicU64::from_ptr(host.cast()).store(u64::from_ne_bytes(bytes), Relaxed);
                } else if let Ok(bytes) = bytes.try_into() {
                    AtomicU128::from_ptr(host.cast()).store(u128::from_ne_bytes(bytes), Relaxed);
                } else {
                    host.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                }
            },
            Location::Local(address) => self.local.write(lane, address, bytes),
        }
        Ok(())
    }

    /// Changes 2, 4 or 8 bytes atomically, and gives their old value.
    pub fn update(
        &mut self,
        space: Space,
        lane: usize,
        address: u64,
        bytes: u32,
        change: &dyn Fn(u64) -> u64,
    ) -> Flow<u64> {
        let Location::Host(host) = self.locate(space, lane, address, bytes, Use::Update)? else {
            let old = self.read_number(space, lane, address, bytes)?;
            self.store(space, lane, address, &change(old).to_le_bytes()[..bytes as usize])?;
            return Ok(old);
        };
        // SAFETY: `locate` has checked the bounds and the alignment.
        let old = unsafe {
            match bytes {
                2 => AtomicU16::from_ptr(host.cast()).update(SeqCst, SeqCst, |old| change(old.into()) as u16).into(),
                4 => AtomicU32::from_ptr(host.cast()).update(SeqCst, SeqCst, |old| change(old.into()) as u32).into(),
                8 => AtomicU64::from_ptr(host.cast()).update(SeqCst, SeqCst, change),
                _ => unreachable!("an atomic has 2, 4 or 8 bytes"),
            }
        };
        if self.touches.is_some() && (change(old) ^ old) << (64 - 8 * bytes) != 0 {
            self.touch(Touch::Changed);
        }
        Ok(old)
    }

    /// As [`Self::update`], for 16 bytes.
    pub fn update_quad(
        &mut self,
        space: Space,
        lane: usize,
        address: u64,
        change: &dyn Fn(u128) -> u128,
    ) -> Flow<u128> {
        let Location::Host(host) = self.locate(space, lane, address, 16, Use::Update)? else {
            return Err(Trap::new(FaultKind::OutOfBounds, lane, "an atomic of 16 bytes in local memory"));
        };
        // SAFETY: `locate` has checked the bounds and the alignment.
        let cell = unsafe { AtomicU128::from_ptr(host.cast()) };
        let (Ok(old) | Err(old)) = cell.fetch_update(SeqCst, SeqCst, |old| Some(change(old)));
        if change(old) != old {
            self.touch(Touch::Changed);
        }
        Ok(old)
    }

    fn address(&self, op: &Op, position: usize, lane: usize) -> u64 {
        let low = self.operand(op, position)[lane];
        let high = self.operand(op, position + 1)[lane];
        (u64::from(high) << 32 | u64::from(low)).wrapping_add(op.immediate as i32 as u64)
    }

    /// The local address of an access, if it is valid and the same in all active lanes.
    fn common_local(&self, op: &Op, position: usize, bytes: u32) -> Option<u32> {
        let first = self.first_lane();
        let (space, address) = resolve(op.space, self.address(op, position, first), self.tags);
        if space != Space::Local || !address.is_multiple_of(bytes.into()) || !self.has_local(first, address, bytes) {
            return None;
        }
        let [low, high, end] =
            [op.operands[position], op.operands[position + 1], Reg::LINKED_LOCAL_END].map(|reg| self.row(reg));
        let differing = row!(lane => (low[lane] ^ low[first]) | (high[lane] ^ high[first]) | (end[lane] ^ end[first]));
        let agree = Portable::of(&differing).lacks(!0) || lanes_of(self.mask).all(|lane| differing[lane] == 0);
        agree.then_some(address as u32)
    }
}

/// The mask of the bits that an access of `bytes` at `address` covers in its word, and the position of the lowest.
fn field(address: u32, bytes: u32) -> (u32, u32) {
    let shift = address % 4 * 8;
    (u32::MAX >> (32 - 8 * bytes.min(4)) << shift, shift)
}

#[inline(never)]
pub fn load(warp: &mut Warp<'_>, op: &Op, bytes: u32) -> Flow {
    let words = bytes.div_ceil(4) as usize;
    if let Some(address) = warp.common_local(op, words, bytes) {
        let (bits, shift) = field(address, bytes);
        for word in 0..words {
            let stored = warp.local.row(address + 4 * word as u32);
            let loaded = row!(lane => (stored[lane] & bits) >> shift);
            warp.write(op, word, Portable::of(&loaded));
        }
        return Ok(());
    }
    for lane in lanes_of(warp.mask) {
        let mut loaded = [[0; 4]; 4];
        warp.read(op.space, lane, warp.address(op, words, lane), &mut loaded.as_flattened_mut()[..bytes as usize])?;
        for (&reg, word) in op.operands[..words].iter().zip(loaded) {
            warp.row_mut(reg)[lane] = u32::from_le_bytes(word);
        }
    }
    Ok(())
}

#[inline(never)]
pub fn store(warp: &mut Warp<'_>, op: &Op, bytes: u32) -> Flow {
    let values = &op.operands[2..][..bytes.div_ceil(4) as usize];
    if let Some(address) = warp.common_local(op, 0, bytes) {
        let (bits, shift) = field(address, bytes);
        for (&reg, at) in values.iter().zip((address..).step_by(4)) {
            let value = *warp.row(reg);
            let mask = warp.writable;
            let stored = warp.local.row(at);
            let merged = row!(lane => stored[lane] & !bits | value[lane] << shift & bits);
            if mask == !0 { *stored = merged } else { Portable::of(&merged).merge_into(mask, stored) }
        }
        return Ok(());
    }
    for lane in lanes_of(warp.mask) {
        let mut stored = [[0; 4]; 4];
        for (word, &reg) in stored.iter_mut().zip(values) {
            *word = warp.row(reg)[lane].to_le_bytes();
        }
        warp.store(op.space, lane, warp.address(op, 0, lane), &stored.as_flattened()[..bytes as usize])?;
    }
    Ok(())
}

/// Loads a wide value in one piece. The usual handlers move it a word at a time, which another host thread could see
/// half done.
pub fn load_indivisibly<const BYTES: u32>(warp: &mut Warp<'_>, op: &Op) -> Flow {
    load(warp, op, BYTES)
}

pub fn store_indivisibly<const BYTES: u32>(warp: &mut Warp<'_>, op: &Op) -> Flow {
    store(warp, op, BYTES)
}

#[inline(never)]
pub fn atomic_add(warp: &mut Warp<'_>, op: &Op) -> Flow {
    for lane in lanes_of(warp.mask) {
        let address = warp.address(op, 1, lane);
        let value = warp.operand(op, 3)[lane];
        let old = warp.update(op.space, lane, address, 4, &|old| old + u64::from(value))?;
        warp.operand_mut(op, 0)[lane] = old as u32;
    }
    Ok(())
}
