//! Sparse left factors. Half of the elements of each row are zero and are not stored, and metadata places the others.
//!
//! A row is cut into chunks of four places. A place has one element, or a pair of 4-bit elements, or half of a 32-bit
//! one. Each chunk has four bits of metadata, which are the numbers of its two places that are stored.

use super::fragment::Fragment;
use crate::engine::Row;

/// Which lanes of each four have the metadata, where they are not all needed.
#[derive(Clone, Copy)]
pub struct Sparsity {
    pub selector: usize,
}

impl Sparsity {
    /// Whether the stored half of a factor has a shape for which there is metadata.
    pub(super) fn fits(fragment: &Fragment) -> bool {
        let row_bits = fragment.columns * fragment.width as usize;
        fragment.rows == 16 && (4..=32).contains(&fragment.width) && matches!(row_bits, 128 | 256)
    }

    /// The whole factor, from its stored half.
    pub(super) fn expand(self, fragment: &Fragment, stored: &[f64], metadata: &Row) -> Vec<f64> {
        let in_chunk = match fragment.width {
            4 => 4,
            32 => 1,
            _ => 2,
        };
        let chunks = fragment.columns / in_chunk;
        let first_lane = self.selector % 4 * chunks / 4 % 4;
        let mut whole = vec![0.0; 2 * stored.len()];
        for (at, (elements, places)) in stored.chunks(in_chunk).zip(whole.chunks_mut(2 * in_chunk)).enumerate() {
            let row = at / chunks;
            let chunk = at % chunks;
            // A lane's word has four chunks of two rows that are 8 apart, or for narrow types eight chunks of one row.
            let (lane, nibble) = match fragment.width {
                16.. => (chunk / 4, row / 8 * 4 + chunk % 4),
                _ => (chunk / 8 * 2 + row / 8, chunk % 8),
            };
            let bits = metadata[row % 8 * 4 + first_lane + lane] as usize >> (4 * nibble);
            for (index, &element) in elements.iter().enumerate() {
                let place = bits >> (2 * (2 * index / in_chunk)) & 3;
                places[place * in_chunk / 2 + index % in_chunk.div_ceil(2)] = element;
            }
        }
        whole
    }
}
