//! Tables about memory that take room only where they are not zero.

use std::cell::Cell;

const PAGE: usize = 512;

/// A sparse array of words, which are zero until they are written.
#[derive(Clone, Default)]
pub struct Words {
    pages: Vec<Option<Box<[u64; PAGE]>>>,
}

impl Words {
    #[inline(always)]
    pub fn get(&self, index: u64) -> u64 {
        self.get_several::<1>(index)[0]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: u64) -> &mut u64 {
        &mut self.get_several_mut::<1>(index)[0]
    }

    /// Reads `N` words. `N` is a power of two, and `index` is a multiple of it.
    #[inline(always)]
    pub fn get_several<const N: usize>(&self, index: u64) -> &[u64; N] {
        match self.pages.get(index as usize / PAGE) {
            Some(Some(page)) => &page.as_chunks().0[index as usize % PAGE / N],
            _ => &[0; N],
        }
    }

    #[inline(always)]
    pub fn get_several_mut<const N: usize>(&mut self, index: u64) -> &mut [u64; N] {
        let number = index as usize / PAGE;
        if number >= self.pages.len() {
            std::hint::cold_path();
            self.pages.resize(number + 1, None);
        }
        &mut self.pages[number].get_or_insert_with(new_page).as_chunks_mut().0[index as usize % PAGE / N]
    }

    /// The words that are not zero, with their indices.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let pages =
            self.pages.iter().zip((0..).step_by(PAGE)).filter_map(|(page, first)| Some((page.as_ref()?, first)));
        pages.flat_map(|(page, first)| (first..).zip(page.iter().copied())).filter(|&(_, word)| word != 0)
    }

    /// Zeroes the words but keeps the pages, which suits a small table that is cleared often.
    pub fn clear(&mut self) {
        for page in self.pages.iter_mut().flatten() {
            page.fill(0);
        }
    }
}

#[cold]
fn new_page() -> Box<[u64; PAGE]> {
    Box::new([0; PAGE])
}

/// One bit for each byte.
#[derive(Clone, Default)]
pub struct Bits {
    words: Words,
    /// A cache of ranges that were found to be all ones, indexed by the kilobyte in which a query starts.
    whole: [Cell<(u64, u64)>; 8],
}

/// Each word that `len` bits from `start` touch, with the mask of those bits in it.
#[inline(always)]
fn masks(mut start: u64, len: u64) -> impl Iterator<Item = (u64, u64)> {
    let end = start + len;
    std::iter::from_fn(move || {
        let first = start;
        let count = (end - start).min(64 - start % 64);
        start += count;
        (count > 0).then(|| (first / 64, u64::MAX >> (64 - count) << (first % 64)))
    })
}

impl Bits {
    #[inline]
    pub fn set(&mut self, start: u64, len: u64) {
        for (index, mask) in masks(start, len) {
            *self.words.get_mut(index) |= mask;
        }
    }

    pub fn unset(&mut self, start: u64, len: u64) {
        self.whole = Default::default();
        for (index, mask) in masks(start, len) {
            if self.words.get(index) & mask != 0 {
                *self.words.get_mut(index) &= !mask;
            }
        }
    }

    #[inline]
    pub fn all(&self, start: u64, len: u64) -> bool {
        let known = &self.whole[(start >> 10) as usize % 8];
        let (first, last) = known.get();
        let end = start + len;
        if first <= start && end <= last {
            return true;
        }
        let is_whole = masks(start, len).all(|(index, mask)| self.words.get(index) & mask == mask);
        if is_whole {
            known.set(if start <= last && first <= end { (first.min(start), last.max(end)) } else { (start, end) });
        }
        is_whole
    }

    #[inline]
    pub fn any(&self, start: u64, len: u64) -> bool {
        masks(start, len).any(|(index, mask)| self.words.get(index) & mask != 0)
    }

    pub fn count(&self) -> u64 {
        let pages = self.words.pages.iter().flatten();
        pages.map(|page| page.iter().map(|word| u64::from(word.count_ones())).sum::<u64>()).sum()
    }

    pub fn add_all(&mut self, other: Bits) {
        if self.words.pages.is_empty() {
            *self = other;
        } else {
            for (index, word) in other.words.iter() {
                *self.words.get_mut(index) |= word;
            }
        }
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.whole = Default::default();
    }
}

/// A set of offsets in an allocation.
#[derive(Clone, Default)]
pub struct ByteSet {
    words: Words,
    bounds: std::ops::Range<u64>,
}

impl ByteSet {
    #[inline]
    pub fn insert(&mut self, start: u64, len: u64) {
        for (index, mask) in masks(start, len) {
            *self.words.get_mut(index) |= mask;
        }
        let first = if self.bounds.is_empty() { start } else { self.bounds.start.min(start) };
        self.bounds = first..self.bounds.end.max(start + len);
    }

    /// The least range that holds the set.
    pub fn bounds(&self) -> std::ops::Range<u64> {
        self.bounds.clone()
    }

    pub fn contains(&self, offset: u64) -> bool {
        self.words.get(offset / 64) >> (offset % 64) & 1 != 0
    }

    pub fn first_in_common(&self, other: &ByteSet) -> Option<u64> {
        if self.bounds.end <= other.bounds.start || other.bounds.end <= self.bounds.start {
            return None;
        }
        let mut common = self.words.iter().map(|(index, word)| (index, word & other.words.get(index)));
        common.find(|&(_, word)| word != 0).map(|(index, word)| 64 * index + u64::from(word.trailing_zeros()))
    }

    pub fn is_subset(&self, other: &ByteSet) -> bool {
        let is_inside = other.bounds.start <= self.bounds.start && self.bounds.end <= other.bounds.end;
        is_inside && self.words.iter().all(|(index, word)| word & !other.words.get(index) == 0)
    }
}

impl std::fmt::Debug for ByteSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "bytes in {:?}", self.bounds)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
            #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]
            #[test]
            fn bits_agree_with_a_list_of_flags(changes in prop::collection::vec((32_600..32_900u64, 0..150u64, any::<bool>()), 1..30)) {
                let mut bits = Bits::default();
    let mut flags = vec![false; 34_000];
                for (start, len, value) in changes {
                    let range = &mut flags[start as usize..][..len as usize];
                    prop_assert_eq!(bits.all(start, len), range.iter().all(|&flag| flag));
                    prop_assert_eq!(bits.any(start, len), range.contains(&true));
                    range.fill(value);
                    if value { bits.set(start, len) } else { bits.unset(start, len) }
                }
                prop_assert_eq!(bits.count() as usize, flags.iter().filter(|&&flag| flag).count());
            }
        }
}
