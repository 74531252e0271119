//! Loads and stores for a whole warp. When all lanes stay inside one allocation, which is nearly always, the
//! bounds are checked once, and contiguous or repeated addresses need no gather. All else goes to `spaces`.

use super::op::{Handler, Op, Vectorised, handler};
use super::simd::{Level, Simd};
use super::{ALL_LANES, Row, TIME_SLICE, Warp, each_lane, for_lanes, lanes_of, row, spaces};
use crate::fault::Flow;
use crate::memory::Span;
use crate::program::{Reg, Space};

/// The kind of address for shared memory and the constant banks: one span that starts at zero, with a 32-bit base.
const FLAT: u8 = 0;
/// The kind of address for global and generic memory.
const FAR: u8 = 1;
const LOCAL: u8 = 2;

#[inline(always)]
fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The host address of the first lane's access, provided that all lanes are active, each lane's access is `stride`
/// bytes after the previous lane's, and all are valid. The base is in the two operands from `position`.
#[inline(always)]
fn regular<S: Simd, const BYTES: u32, const KIND: u8>(
    warp: &Warp<'_>,
    op: &Op,
    position: usize,
    stride: u32,
) -> Option<*mut u8> {
    let low = warp.operand(op, position);
    let high = warp.operand(op, position + 1);
    let mut wrong = S::of(low).xor(S::splat(low[0]).add(S::of(&row!(lane => lane as u32 * stride))));
    let (span, address) = if KIND == FLAT {
        (warp.flat_span(op.space), low[0].wrapping_add(op.immediate).into())
    } else {
        wrong = wrong.or(S::of(high).xor(S::splat(high[0])));
        low[0].checked_add(31 * stride)?;
        (
            warp.spans[op.cache_slot as usize % Op::CACHE_SLOTS],
            joined(low[0], high[0]).wrapping_add(op.immediate as i32 as u64),
        )
    };
    let is_regular = warp.mask == ALL_LANES && wrong.lacks(!0) && address.is_multiple_of(BYTES.into());
    if is_regular { span.locate(address, (31 * stride + BYTES).into()) } else { None }
}

/// The host memory that all lanes access, and each lane's checked offset in it. Inactive lanes repeat an active lane's
/// offset.
#[inline(always)]
fn scattered<S: Simd, const BYTES: u32, const KIND: u8>(
    warp: &mut Warp<'_>,
    op: &Op,
    position: usize,
) -> Option<(*mut u8, S)> {
    let mask = warp.mask;
    let first = warp.first_lane();
    let first_low = warp.operand(op, position)[first];
    // The span covers `len` bytes at `host`, and starts where the low half of the base equals `start`.
    let (host, start, len) = if KIND == FLAT {
        let span = warp.flat_span(op.space);
        (span.host, op.immediate.wrapping_neg(), span.len)
    } else {
        let high = warp.operand(op, position + 1);
        let differing = S::of(high).xor(S::splat(high[first]));
        if !differing.lacks(!0) && !differing.blend(mask, S::splat(0)).lacks(!0) {
            return None;
        }
        let address = joined(first_low, high[first]).wrapping_add(op.immediate as i32 as u64);
        let Span { start, len, host } = warp.cached_span(op, address)?;
        // Only the part of the span whose addresses have this high half is used.
        let before = (address - start).min(first_low.into());
        let after = (len - (address - start)).min((1 << 32) - u64::from(first_low));
        (host.wrapping_add((address - start - before) as usize), first_low - before as u32, before + after)
    };
    let last = S::splat(len.checked_sub(BYTES.into())? as u32);
    let low = S::of(warp.operand(op, position));
    let offsets = if mask == ALL_LANES { low } else { low.blend(mask, S::splat(first_low)) }.sub(S::splat(start));
    let is_aligned = if KIND == FLAT { offsets } else { offsets.add(S::splat(host.addr() as u32)) }.lacks(BYTES - 1);
    (is_aligned && offsets.max(last).xor(last).lacks(!0)).then_some((host, offsets))
}

/// The distance of each lane's address from that of the first lane in its group of eight, provided that all are within
/// eight words. This covers broadcasts, contiguous words, and rows of a tile.
#[inline(always)]
fn nearby<S: Simd>(addresses: &Row) -> Option<(S, [u32; 4])> {
    let distances = S::of(addresses).sub(S::leaders(addresses));
    distances.lacks(!0x1c).then_some((distances, [addresses[0], addresses[8], addresses[16], addresses[24]]))
}

/// The host address of an eight-word window at each start, provided that the windows `reach` bytes further on are still
/// in the span.
#[inline(always)]
fn windows(span: Span, [a, b, c, d]: [u32; 4], offset: u32, reach: u32) -> Option<[*const u8; 4]> {
    let [a, b, c, d] = [a.wrapping_add(offset), b.wrapping_add(offset), c.wrapping_add(offset), d.wrapping_add(offset)];
    let is_valid = (a | b | c | d) % 4 == 0 && u64::from(a.max(b).max(c.max(d))) + u64::from(reach) + 32 <= span.len;
    let host = span.host.cast_const();
    is_valid.then_some([
        host.wrapping_add(a as usize),
        host.wrapping_add(b as usize),
        host.wrapping_add(c as usize),
        host.wrapping_add(d as usize),
    ])
}

#[inline(always)]
fn far_nearby<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Option<S> {
    let (distances, starts) = nearby::<S>(warp.operand(op, 1))?;
    let high = warp.operand(op, 2);
    let span = warp.spans[op.cache_slot as usize % Op::CACHE_SLOTS];
    // `origin` is the base at which the span starts. The span is cut so that no low half wraps around within it.
    let origin = span.start.wrapping_sub(op.immediate as i32 as u64);
    let span = Span { len: span.len.min((1 << 32) - (origin & 0xffff_ffff)), ..span };
    let starts = windows(span, starts, (origin as u32).wrapping_neg(), 0)?;
    if !S::of(high).xor(S::splat((origin >> 32) as u32)).lacks(!0) {
        return None;
    }
    // SAFETY: `nearby` and `windows` have checked the distances and the bounds.
    Some(unsafe { distances.pick(starts) })
}

/// Loads words at several offsets from one base in a flat space, and examines the addresses only once. The batch's
/// immediate is the distance from the first load's offset, which is the least, to the greatest.
#[inline(always)]
pub fn load_batch<S: Simd>(warp: &mut Warp<'_>, batch: &Op, loads: &[Op]) -> bool {
    let first = &loads[0];
    let Some((distances, starts)) = nearby::<S>(warp.operand(first, 1)) else { return false };
    let Some([a, b, c, d]) = windows(warp.flat_span(first.space), starts, first.immediate, batch.immediate) else {
        return false;
    };
    let is_broadcast = distances.lacks(!0);
    let is_contiguous = distances.xor(S::of(&row!(lane => lane as u32 % 8 * 4))).lacks(!0);
    for load in loads {
        let further = load.immediate.wrapping_sub(first.immediate) as usize;
        // SAFETY: `windows` has checked the bounds, and the offsets in a batch differ by whole words.
        let loaded = unsafe {
            let starts = [a.add(further), b.add(further), c.add(further), d.add(further)];
            match (is_broadcast, is_contiguous) {
                (true, _) => S::broadcast(starts),
                (_, true) => S::concatenate(starts),
                _ => distances.pick(starts),
            }
        };
        warp.write(load, 0, loaded);
    }
    true
}

/// # Safety
/// `min(BYTES, 4)` aligned bytes can be read at `host`.
#[inline(always)]
unsafe fn read_word<const BYTES: u32>(host: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        match BYTES {
            1 => *host as u32,
            2 => *host.cast::<u16>() as u32,
            _ => *host.cast::<u32>(),
        }
    }
}

/// # Safety
/// `min(BYTES, 4)` aligned bytes can be written at `host`.
#[inline(always)]
unsafe fn write_word<const BYTES: u32>(host: *mut u8, value: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        match BYTES {
            1 => *host = value as u8,
            2 => *host.cast::<u16>() = value as u16,
            _ => *host.cast::<u32>() = value,
        }
    }
}

/// The loops over lanes are out of line, so that their offsets come from memory and not from vector registers.
///
/// # Safety
/// As for `read_word`, at each offset.
#[inline(never)]
unsafe fn gather<const BYTES: u32>(host: *const u8, offsets: &Row, mask: u32, to: &mut Row) {
    // SAFETY: the caller's promise.
    for_lanes(mask, |lane| to[lane] = unsafe { read_word::<BYTES>(host.add(offsets[lane] as usize)) });
}

/// # Safety
/// As for `write_word`, at each offset.
#[inline(never)]
unsafe fn scatter<const BYTES: u32>(host: *mut u8, offsets: &Row, mask: u32, values: &Row) {
    // SAFETY: the caller's promise.
    for_lanes(mask, |lane| unsafe { write_word::<BYTES>(host.add(offsets[lane] as usize), values[lane]) });
}

/// Prefetches for a warp that strides through memory. It touches a line or two of each page, which defeats caches and
/// hardware prefetchers. Its neighbours need the bytes in between, so it prefetches theirs, and soon yields to them.
#[inline(always)]
fn prefetch<S: Simd>(warp: &mut Warp<'_>, op: &Op, host: *const u8, bytes: usize) {
    const PAGE: usize = 4096;
    const STRIDES_IN_A_TURN: u32 = 8;
    let last = std::mem::replace(&mut warp.last_loads[op.cache_slot as usize % Op::CACHE_SLOTS], host.addr());
    if bytes >= 128 && host.addr().abs_diff(last) >= PAGE {
        warp.fuel -= i64::from(TIME_SLICE / STRIDES_IN_A_TURN);
    }
    for line in 0..bytes.div_ceil(64) {
        S::prefetch(host.wrapping_add(bytes.max(64) + 64 * line));
    }
}

/// The local address of a whole-word access, if it is valid and the same in all lanes.
#[inline(always)]
fn common_local<S: Simd, const BYTES: u32>(warp: &Warp<'_>, op: &Op, position: usize) -> Option<u32> {
    let first = warp.first_lane();
    let low = warp.operand(op, position);
    let end = warp.row(Reg::LINKED_LOCAL_END);
    let differing = S::of(low).xor(S::splat(low[first])).or(S::of(end).xor(S::splat(end[first])));
    let address = low[first].wrapping_add(op.immediate);
    let is_valid = BYTES >= 4 && address.is_multiple_of(BYTES) && warp.has_local(first, address.into(), BYTES);
    (is_valid && differing.blend(warp.mask, S::splat(0)).lacks(!0)).then_some(address)
}

pub struct Load<const BYTES: u32, const WORDS: usize, const KIND: u8 = FAR>;

impl<const BYTES: u32, const WORDS: usize> Load<BYTES, WORDS> {
    pub fn handler(space: Space, level: Level) -> Handler {
        match space {
            Space::Generic | Space::Global | Space::Remote(_) => handler::<Self>(level),
            Space::Shared | Space::Bank(_) => handler::<Load<BYTES, WORDS, FLAT>>(level),
            Space::Local => handler::<Load<BYTES, WORDS, LOCAL>>(level),
        }
    }
}

impl<const BYTES: u32, const WORDS: usize, const KIND: u8> Vectorised for Load<BYTES, WORDS, KIND> {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        if KIND == LOCAL {
            let Some(address) = common_local::<S, BYTES>(warp, op, WORDS) else { return false };
            for word in 0..WORDS {
                let loaded = S::of(warp.local.row(address + 4 * word as u32));
                warp.write(op, word, loaded);
            }
        } else if KIND == FLAT && BYTES == 4 {
            let Some((distances, starts)) = nearby::<S>(warp.operand(op, 1)) else { return false };
            let Some(starts) = windows(warp.flat_span(op.space), starts, op.immediate, 0) else { return false };
            // SAFETY: `nearby` and `windows` have checked the distances and the bounds.
            warp.write(op, 0, unsafe { distances.pick(starts) });
        } else if KIND == FAR
            && let Some(host) = regular::<S, BYTES, KIND>(warp, op, WORDS, BYTES)
        {
            prefetch::<S>(warp, op, host, 32 * BYTES as usize);
            for word in 0..WORDS {
                // SAFETY: `regular` has checked the bounds and the alignment.
                let loaded = row!(lane => unsafe { read_word::<BYTES>(host.add(lane * BYTES as usize + 4 * word)) });
                warp.write(op, word, S::of(&loaded));
            }
        } else if KIND == FAR && BYTES == 4 {
            let Some(loaded) = far_nearby::<S>(warp, op) else { return false };
            warp.write(op, 0, loaded);
        } else {
            let Some(host) = regular::<S, BYTES, KIND>(warp, op, WORDS, 0) else { return false };
            for word in 0..WORDS {
                // SAFETY: as above.
                warp.write(op, word, S::splat(unsafe { read_word::<BYTES>(host.add(4 * word)) }));
            }
        }
        true
    }

    #[inline(always)]
    fn otherwise<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let found = if KIND == LOCAL { None } else { scattered::<S, BYTES, KIND>(warp, op, WORDS) };
        let Some((host, offsets)) = found else { return spaces::load(warp, op, BYTES) };
        let offsets = offsets.row();
        let mask = warp.mask;
        let is_in_one_page = |start: &u32| (host.addr() + *start as usize) % 4096 <= 4096 - 32;
        let windows = if BYTES == 4 { nearby::<S>(&offsets) } else { None };
        // SAFETY: `scattered` has checked each lane's bounds and alignment, and a window stays in its first lane's page.
        unsafe {
            match windows.filter(|(_, starts)| starts.iter().all(is_in_one_page)) {
                Some((distances, starts)) => {
                    warp.write(op, 0, distances.pick(starts.map(|start| host.cast_const().add(start as usize))))
                }
                None => {
                    for word in 0..WORDS {
                        gather::<BYTES>(host.add(4 * word), &offsets, mask, warp.operand_mut(op, word));
                    }
                }
            }
        }
        Ok(())
    }
}

pub struct Store<const BYTES: u32, const WORDS: usize, const KIND: u8 = FAR>;

impl<const BYTES: u32, const WORDS: usize> Store<BYTES, WORDS> {
    pub fn handler(space: Space, level: Level) -> Handler {
        match space {
            Space::Generic | Space::Global | Space::Remote(_) => handler::<Self>(level),
            Space::Shared => handler::<Store<BYTES, WORDS, FLAT>>(level),
            Space::Local | Space::Bank(_) => handler::<Store<BYTES, WORDS, LOCAL>>(level),
        }
    }
}

impl<const BYTES: u32, const WORDS: usize, const KIND: u8> Vectorised for Store<BYTES, WORDS, KIND> {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        if KIND == LOCAL {
            let (Space::Local, Some(address)) = (op.space, common_local::<S, BYTES>(warp, op, 0)) else { return false };
            for word in 0..WORDS {
                let values = S::of(warp.operand(op, 2 + word));
                let mask = warp.mask;
                values.merge_into(mask, warp.local.row(address + 4 * word as u32));
            }
            return true;
        }
        let Some(host) = regular::<S, BYTES, KIND>(warp, op, 0, BYTES) else { return false };
        for word in 0..WORDS {
            let values = *warp.operand(op, 2 + word);
            // SAFETY: `regular` has checked the bounds and the alignment.
            each_lane!(lane => unsafe { write_word::<BYTES>(host.add(lane * BYTES as usize + 4 * word), values[lane]) });
        }
        true
    }

    #[inline(always)]
    fn otherwise<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let found = if KIND == LOCAL { None } else { scattered::<S, BYTES, KIND>(warp, op, 0) };
        let Some((host, offsets)) = found else { return spaces::store(warp, op, BYTES) };
        let offsets = offsets.row();
        for word in 0..WORDS {
            // SAFETY: `scattered` has checked each lane's bounds and alignment.
            unsafe { scatter::<BYTES>(host.add(4 * word), &offsets, warp.mask, warp.operand(op, 2 + word)) };
        }
        Ok(())
    }
}

/// The handler of the commonest atomic. One host thread runs a whole block, so in shared memory it needs no lock.
pub struct AtomicAdd;

impl Vectorised for AtomicAdd {
    fn run<S: Simd>(_: &mut Warp<'_>, _: &Op) -> bool {
        false
    }

    #[inline(always)]
    fn otherwise<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let found = if op.space == Space::Shared { scattered::<S, 4, FLAT>(warp, op, 1) } else { None };
        let Some((host, offsets)) = found else { return spaces::atomic_add(warp, op) };
        let offsets = offsets.row();
        let values = warp.operand(op, 3);
        if warp.mask == ALL_LANES && op.operands[0] == Reg::LINKED_SINK {
            // SAFETY: `scattered` has checked each lane's bounds and alignment.
            unsafe { add_each(host, &offsets, values) };
            return Ok(());
        }
        for lane in lanes_of(warp.mask) {
            // SAFETY: as above.
            let word = unsafe { &mut *host.add(offsets[lane] as usize).cast::<u32>() };
            let old = std::mem::replace(word, word.wrapping_add(warp.operand(op, 3)[lane]));
            warp.operand_mut(op, 0)[lane] = old;
        }
        Ok(())
    }
}

/// # Safety
/// An aligned word can be read and written at each offset.
#[inline(never)]
unsafe fn add_each(host: *mut u8, offsets: &Row, values: &Row) {
    // SAFETY: the caller's promise.
    each_lane!(lane => unsafe {
        let word = host.add(offsets[lane] as usize).cast::<u32>();
        *word = (*word).wrapping_add(values[lane]);
    });
}
