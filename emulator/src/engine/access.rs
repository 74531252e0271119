//! Loads and stores for a whole warp. When all lanes stay inside one allocation, which is nearly always, the
//! bounds are checked once, and contiguous or repeated addresses need no gather. All else goes to `spaces`.

use super::op::{Handler, Op, Vectorised, handler};
use super::simd::{Level, Simd};
use super::{ALL_LANES, Row, Warp, each_lane, lanes_of, row, spaces};
use crate::fault::Flow;
use crate::memory::Span;
use crate::program::Space;

/// Where the lanes' accesses lie in the host's memory. Inactive lanes repeat an active one.
enum Reach {
    /// Each lane's bytes follow the last lane's.
    Contiguous(*mut u8),
    Scattered(*mut u8, Row),
}

/// Checks an access whose address is in the two operands from `position`. `FLAT` spaces are one span from zero.
#[inline(always)]
fn reach<S: Simd, const BYTES: u32, const FLAT: bool>(warp: &mut Warp<'_>, op: &Op, position: usize) -> Option<Reach> {
    let (mask, first) = (warp.mask, warp.first_lane());
    let first_low = warp.row(op.operands[position])[first];
    // The span covers `len` bytes at `host`, and starts where the low half of the base register equals `start`.
    let (host, start, len) = if FLAT {
        let span = warp.flat_span(op.space);
        (span.host, op.immediate.wrapping_neg(), span.len)
    } else {
        let high = warp.row(op.operands[position + 1]);
        let first_high = high[first];
        let differing = row!(lane => high[lane] ^ first_high);
        if !S::is_zero(&differing) && !S::is_zero(&S::blend(mask, &differing, &[0; 32])) {
            return None;
        }
        let address = (u64::from(first_high) << 32 | u64::from(first_low)).wrapping_add(op.immediate as i32 as u64);
        let Span { start, len, host } = warp.cached_span(op, address)?;
        // Only the part that needs no other high half.
        let before = (address - start).min(first_low.into());
        let after = (len - (address - start)).min((1 << 32) - u64::from(first_low));
        (host.wrapping_add((address - start - before) as usize), first_low - before as u32, before + after)
    };
    let last = len.checked_sub(BYTES.into())? as u32;
    let low = warp.row(op.operands[position]);
    if !FLAT && mask == ALL_LANES {
        let offset = first_low.wrapping_sub(start);
        let is_contiguous = S::is_zero(&row!(lane => low[lane] ^ first_low.wrapping_add(lane as u32 * BYTES)));
        if is_contiguous && u64::from(offset) + 31 * u64::from(BYTES) <= last.into() {
            let host = host.wrapping_add(offset as usize);
            return host.addr().is_multiple_of(BYTES as usize).then_some(Reach::Contiguous(host));
        }
    }
    let low = if mask == ALL_LANES { *low } else { S::blend(mask, low, &[first_low; 32]) };
    let offsets = row!(lane => low[lane].wrapping_sub(start));
    let skew = if FLAT { 0 } else { host.addr() as u32 };
    let wrong = row!(lane => (offsets[lane].max(last) ^ last) | (offsets[lane].wrapping_add(skew) & (BYTES - 1)));
    S::is_zero(&wrong).then_some(Reach::Scattered(host, offsets))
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

pub struct Load<const BYTES: u32, const WORDS: usize, const FLAT: bool>;

impl<const BYTES: u32, const WORDS: usize> Load<BYTES, WORDS, false> {
    pub fn handler(space: Space, level: Level) -> Handler {
        match space {
            Space::Generic | Space::Global => handler::<Self>(level),
            Space::Shared | Space::Bank(_) => handler::<Load<BYTES, WORDS, true>>(level),
            Space::Local => |warp, op| spaces::load(warp, op, BYTES),
        }
    }
}

impl<const BYTES: u32, const WORDS: usize, const FLAT: bool> Vectorised for Load<BYTES, WORDS, FLAT> {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let Some(reach) = reach::<S, BYTES, FLAT>(warp, op, WORDS) else { return spaces::load(warp, op, BYTES) };
        // SAFETY: `reach` has checked each lane's bounds and alignment, and every span may be read a little beyond.
        unsafe {
            match reach {
                Reach::Contiguous(host) => {
                    // The next warp is likely to want what follows.
                    S::prefetch(host.wrapping_add(32 * BYTES as usize));
                    S::prefetch(host.wrapping_add(32 * BYTES as usize + 64));
                    for word in 0..WORDS {
                        let loaded = row!(lane => read_word::<BYTES>(host.add(lane * BYTES as usize + 4 * word)));
                        warp.write::<S>(op, word, &loaded);
                    }
                }
                Reach::Scattered(host, offsets) => {
                    if BYTES == 4
                        && let Some(loaded) = S::load_nearby(host, &offsets)
                    {
                        warp.write::<S>(op, 0, &loaded);
                    } else if BYTES != 4 && S::is_zero(&row!(lane => offsets[lane] ^ offsets[0])) {
                        for word in 0..WORDS {
                            warp.write::<S>(
                                op,
                                word,
                                &[read_word::<BYTES>(host.add(offsets[0] as usize + 4 * word)); 32],
                            );
                        }
                    } else {
                        for word in 0..WORDS {
                            warp.write::<S>(op, word, &gather::<BYTES>(host.add(4 * word), offsets));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// Out of line, so that the quick paths need not keep their offsets in memory.
///
/// # Safety
/// As for `read_word`, at each offset.
#[inline(never)]
unsafe fn gather<const BYTES: u32>(host: *const u8, offsets: Row) -> Row {
    // SAFETY: the caller's promise.
    row!(lane => unsafe { read_word::<BYTES>(host.add(offsets[lane] as usize)) })
}

pub struct Store<const BYTES: u32, const WORDS: usize, const FLAT: bool>;

impl<const BYTES: u32, const WORDS: usize> Store<BYTES, WORDS, false> {
    pub fn handler(space: Space, level: Level) -> Handler {
        match space {
            Space::Generic | Space::Global => handler::<Self>(level),
            Space::Shared => handler::<Store<BYTES, WORDS, true>>(level),
            Space::Local | Space::Bank(_) => |warp, op| spaces::store(warp, op, BYTES),
        }
    }
}

impl<const BYTES: u32, const WORDS: usize, const FLAT: bool> Vectorised for Store<BYTES, WORDS, FLAT> {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let Some(mut reach) = reach::<S, BYTES, FLAT>(warp, op, 0) else { return spaces::store(warp, op, BYTES) };
        if FLAT
            && warp.mask == ALL_LANES
            && let Reach::Scattered(host, offsets) = &reach
            && S::is_zero(&row!(lane => offsets[lane] ^ offsets[0].wrapping_add(lane as u32 * BYTES)))
        {
            reach = Reach::Contiguous(host.wrapping_add(offsets[0] as usize));
        }
        // SAFETY: `reach` has checked each lane's bounds and alignment.
        unsafe {
            match reach {
                Reach::Contiguous(host) => {
                    for word in 0..WORDS {
                        let values = *warp.row(op.operands[2 + word]);
                        each_lane!(lane => write_word::<BYTES>(host.add(lane * BYTES as usize + 4 * word), values[lane]));
                    }
                }
                Reach::Scattered(host, offsets) => {
                    for word in 0..WORDS {
                        let values = warp.row(op.operands[2 + word]);
                        for lane in lanes_of(warp.mask) {
                            write_word::<BYTES>(host.add(offsets[lane] as usize + 4 * word), values[lane]);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// The commonest atomic. One host thread runs a whole block, so in shared memory it needs no lock.
pub struct AtomicAdd;

impl Vectorised for AtomicAdd {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
        let reach = if op.space == Space::Shared { reach::<S, 4, true>(warp, op, 1) } else { None };
        let Some(Reach::Scattered(host, offsets)) = reach else { return spaces::atomic_add(warp, op) };
        // Inactive lanes add nothing, to an active lane's word.
        let values = S::blend(warp.mask, warp.row(op.operands[3]), &[0; 32]);
        let mut old = [0; 32];
        // SAFETY: `reach` has checked each lane's bounds and alignment.
        unsafe { add_each(host, &offsets, &values, &mut old) };
        warp.write::<S>(op, 0, &old);
        Ok(())
    }
}

/// # Safety
/// An aligned word can be read and written at each offset.
#[inline(never)]
unsafe fn add_each(host: *mut u8, offsets: &Row, values: &Row, old: &mut Row) {
    // SAFETY: the caller's promise.
    each_lane!(lane => unsafe {
        let word = host.add(offsets[lane] as usize).cast::<u32>();
        old[lane] = *word;
        *word = old[lane].wrapping_add(values[lane]);
    });
}
