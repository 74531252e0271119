//! The few operations on rows that the optimiser cannot find by itself, for each level of vector instructions.

use super::{Row, each_lane, row};

/// The host's vector instructions that a program uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    avx2: bool,
}

impl Level {
    pub const PORTABLE: Level = Level { avx2: false };

    pub fn best() -> Level {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            Level {
                avx2: has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt"),
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        Level::PORTABLE
    }

    /// True only if this host has the instructions.
    pub fn has_avx2(self) -> bool {
        self.avx2
    }
}

pub trait Simd {
    /// The top bit of each lane.
    fn signs(row: &Row) -> u32;

    fn is_zero(row: &Row) -> bool;

    /// `yes` in the lanes of `mask`, and `no` in the rest.
    fn blend(mask: u32, yes: &Row, no: &Row) -> Row;

    /// The word at each offset, if each eight lanes read among the eight words that their first lane starts.
    ///
    /// # Safety
    /// The 32 bytes at each offset from `host` can be read.
    unsafe fn load_nearby(host: *const u8, offsets: &Row) -> Option<Row>;

    /// Asks for memory that will soon be read. Any address will do.
    fn prefetch(_: *const u8) {}
}

pub struct Portable;

impl Simd for Portable {
    fn signs(row: &Row) -> u32 {
        let mut signs = 0;
        each_lane!(lane => signs |= row[lane] >> 31 << lane);
        signs
    }

    fn is_zero(row: &Row) -> bool {
        *row == [0; 32]
    }

    fn blend(mask: u32, yes: &Row, no: &Row) -> Row {
        row!(lane => if mask & 1 << lane != 0 { yes[lane] } else { no[lane] })
    }

    unsafe fn load_nearby(_: *const u8, _: &Row) -> Option<Row> {
        None
    }
}

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Row, Simd};

    /// Named only by handlers that `Level::has_avx2` has allowed.
    pub struct Avx2;

    #[inline(always)]
    fn vectors(row: &Row) -> [__m256i; 4] {
        // SAFETY: both are 128 bytes of plain data.
        unsafe { transmute::<Row, [__m256i; 4]>(*row) }
    }

    #[inline(always)]
    fn row(vectors: [__m256i; 4]) -> Row {
        // SAFETY: both are 128 bytes of plain data.
        unsafe { transmute::<[__m256i; 4], Row>(vectors) }
    }

    /// Applies an expression to each eighth of a row, with no closure, which would lack the target's features.
    macro_rules! quarters {
        ($part:ident => $value:expr) => {
            [
                {
                    let $part = 0;
                    $value
                },
                {
                    let $part = 1;
                    $value
                },
                {
                    let $part = 2;
                    $value
                },
                {
                    let $part = 3;
                    $value
                },
            ]
        };
    }

    impl Simd for Avx2 {
        #[inline(always)]
        fn signs(row: &Row) -> u32 {
            let [a, b, c, d] = vectors(row);
            // SAFETY: the host has AVX2.
            unsafe {
                let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
                let in_order = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
                _mm256_movemask_epi8(in_order) as u32
            }
        }

        #[inline(always)]
        fn is_zero(row: &Row) -> bool {
            let [a, b, c, d] = vectors(row);
            // SAFETY: the host has AVX2.
            unsafe {
                let any = _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));
                _mm256_testz_si256(any, any) != 0
            }
        }

        #[inline(always)]
        fn blend(mask: u32, yes: &Row, no: &Row) -> Row {
            let (yes, no) = (vectors(yes), vectors(no));
            // SAFETY: the host has AVX2.
            unsafe {
                let (mask, shifts) =
                    (_mm256_set1_epi32(mask as i32), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
                row(quarters!(part => {
                    let signs = _mm256_sllv_epi32(mask, _mm256_sub_epi32(shifts, _mm256_set1_epi32(8 * part as i32)));
                    let (yes, no) = (_mm256_castsi256_ps(yes[part]), _mm256_castsi256_ps(no[part]));
                    _mm256_castps_si256(_mm256_blendv_ps(no, yes, _mm256_castsi256_ps(signs)))
                }))
            }
        }

        #[inline(always)]
        unsafe fn load_nearby(host: *const u8, offsets: &Row) -> Option<Row> {
            let all = vectors(offsets);
            // SAFETY: the host has AVX2, and the caller answers for the loads.
            unsafe {
                let ahead = quarters!(part => _mm256_sub_epi32(all[part], _mm256_set1_epi32(offsets[8 * part] as i32)));
                let any = _mm256_or_si256(_mm256_or_si256(ahead[0], ahead[1]), _mm256_or_si256(ahead[2], ahead[3]));
                if _mm256_testz_si256(any, _mm256_set1_epi32(!0x1c)) == 0 {
                    return None;
                }
                Some(row(quarters!(part => {
                    let words = _mm256_loadu_si256(host.add(offsets[8 * part] as usize).cast());
                    _mm256_permutevar8x32_epi32(words, _mm256_srli_epi32::<2>(ahead[part]))
                })))
            }
        }

        #[inline(always)]
        fn prefetch(address: *const u8) {
            // SAFETY: a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        }
    }
}
