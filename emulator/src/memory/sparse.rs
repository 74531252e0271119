//! Tables about memory that take room only where they are not zero.

use std::cell::Cell;

const PAGE: usize = 512;

/// Any number of words.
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

    /// `index` is a multiple of `N`, which is a power of two.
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

    /// Those that are not zero, with their indices.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let pages =
            self.pages.iter().zip((0..).step_by(PAGE)).filter_map(|(page, first)| Some((page.as_ref()?, first)));
        pages.flat_map(|(page, first)| (first..).zip(page.iter().copied())).filter(|&(_, word)| word != 0)
    }

    /// Keeps the pages, for a small table that is cleared often.
    pub fn clear(&mut self) {
        self.pages.iter_mut().flatten().for_each(|page| page.fill(0));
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
    /// Ranges that were found to be all ones. The kilobyte that a question starts in picks one.
    whole: [Cell<(u64, u64)>; 8],
}

/// Each word that `len` bits from `start` touch, with the mask of those bits in it.
#[inline(always)]
fn masks(mut start: u64, len: u64) -> impl Iterator<Item = (u64, u64)> {
    let end = start + len;
    std::iter::from_fn(move || {
        let (first, count) = (start, (end - start).min(64 - start % 64));
        start += count;
        (count > 0).then(|| (first / 64, u64::MAX >> (64 - count) << (first % 64)))
    })
}

impl Bits {
    #[inline]
    pub fn set(&mut self, start: u64, len: u64) {
        masks(start, len).for_each(|(index, mask)| *self.words.get_mut(index) |= mask);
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
        let ((first, last), end) = (known.get(), start + len);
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
            other.words.iter().for_each(|(index, word)| *self.words.get_mut(index) |= word);
        }
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.whole = Default::default();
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
            let (mut bits, mut flags) = (Bits::default(), vec![false; 34_000]);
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
