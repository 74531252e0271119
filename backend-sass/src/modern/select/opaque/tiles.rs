//! `wmma`, whose tiles are loaded element by element and multiplied in the shapes of `mma`.
//!
//! A tile has *bands* of eight rows, or of eight columns for the right factor. A factor has a register for each band
//! and each stretch of the inner dimension, and a sum has two elements for each square of eight by eight.

use gpuc_isa_ptx::{Modifier, Ty};
use gpuc_middle::{Access, IntOp, Rounding, Scalar, Space, Type};

use super::{PtxInst, lanes_of};
use crate::modern::draft::Address;
use crate::modern::family::Extent;
use crate::modern::select::Selector;
use crate::modern::select::address::{Location, Reach, spaces_of};
use crate::modern::select::memory::{Caching, Run};
use crate::modern::word::{Word, Words, narrow, numbers};

const TILES: [(Modifier, [u32; 3]); 7] = [
    (Modifier::M16n16k16, [16, 16, 16]),
    (Modifier::M8n32k16, [8, 32, 16]),
    (Modifier::M32n8k16, [32, 8, 16]),
    (Modifier::M16n16k8, [16, 16, 8]),
    (Modifier::M8n8k4, [8, 8, 4]),
    (Modifier::M8n8k32, [8, 8, 32]),
    (Modifier::M8n8k128, [8, 8, 128]),
];

/// How many elements of a factor one lane has side by side.
fn packing(ty: Ty) -> u32 {
    (32 / ty.bits()).max(1)
}

fn words_in(ty: Ty) -> usize {
    1 + usize::from(ty == Ty::F64)
}

/// Where a lane's elements are in memory.
struct Tile {
    space: Space,
    bits: u32,
    start: Address,
    /// In bytes: from one row of a band to the next, and from one element along a row to the next.
    steps: [Word; 2],
}

impl Selector<'_, '_> {
    pub fn expand_tiles(&mut self, ptx: &PtxInst) -> Option<Words> {
        let shape = ptx.opcode.choose(&TILES)?;
        self.gather_lanes(Word::ONES);
        let was_gathered = std::mem::replace(&mut self.is_gathered, true);
        let result = if ptx.has(Modifier::Mma) { self.multiply_tiles(ptx, shape) } else { self.move_tile(ptx, shape) };
        self.is_gathered = was_gathered;
        result
    }

    /// `run` elements of each lane lie side by side along a row, which has `extents[1]` in all.
    fn open_tile(&mut self, ptx: &PtxInst, is_along: bool, extents: [u32; 2], run: u32) -> Option<Tile> {
        let (operands, space, bits) = (&ptx.opaque.operands, ptx.space(), ptx.opcode.last_type()?.bits());
        let stride = match operands.get(2) {
            Some(given) => self.opaque_source(given, ptx.args)?[0],
            None => Word::number(extents[usize::from(is_along)]),
        };
        let stride = match bits {
            8.. => self.shift_left(stride, Word::number((bits / 8).ilog2())),
            _ => self.shift_right(stride, Word::number((8 / bits).ilog2()), false),
        };
        let lane = self.read_special("SR_LANEID");
        let group = self.shift_right(lane, Word::number(2), false);
        let member = self.bitwise(IntOp::And, lane, Word::number(3));
        let element = Word::number(bits / 8);
        let (across, by_member) = match is_along {
            true => (stride, Word::number(run * bits / 8)),
            false => (element, self.shift_left(stride, Word::number(run.ilog2()))),
        };
        let offset = self.multiply_add(member, by_member, Word::ZERO);
        let offset = self.multiply_add(group, across, offset);
        let place = &operands[usize::from(ptx.has(Modifier::Load))];
        let start = self.locate_operand(ptx, place, space, Reach { is_rich: false, ..Reach::USUAL })?.address;
        let start = self.moved_by(&start, offset);
        Some(Tile { space, bits, start, steps: [across, if is_along { element } else { stride }] })
    }

    fn moved_by(&mut self, address: &Address, bytes: Word) -> Address {
        match address.base[..] {
            _ if let Some(small @ ..0x10000) = bytes.as_number() => {
                Address { offset: address.offset + small as i32, ..address.clone() }
            }
            [low, high] => {
                let moved = self.multiply_wide(false, bytes, Word::number(1), [low, high]);
                Address { base: moved[..].into(), ..address.clone() }
            }
            ref base => {
                let moved = self.add(base.first().copied().unwrap_or(Word::ZERO), bytes);
                Address::new(&[self.register(moved)], address.offset)
            }
        }
    }

    fn element_at(&mut self, tile: &Tile, place: [u32; 2], elements: u32) -> (Access, Location) {
        let mut address = tile.start.clone();
        for (count, step) in place.into_iter().zip(tile.steps).filter(|&(count, _)| count > 0) {
            let known = step.as_number().map(|step| Word::number(step.wrapping_mul(count)));
            let bytes = known.unwrap_or_else(|| self.multiply_add(step, Word::number(count), Word::ZERO));
            address = self.moved_by(&address, bytes);
        }
        let access = Access::new(tile.space, Scalar::unsigned(elements * tile.bits / 8));
        (access, Location { address, extent: Extent::anywhere_in(spaces_of(tile.space)) })
    }

    fn move_tile(&mut self, ptx: &PtxInst, [m, n, k]: [u32; 3]) -> Option<Words> {
        let (ty, is_right) = (ptx.opcode.last_type()?, ptx.has(Modifier::B));
        let is_along = ptx.has(Modifier::Row) != is_right;
        let (extents, run) = match is_right || ptx.has(Modifier::A) {
            true => ([if is_right { n } else { m }, k], packing(ty)),
            false => ([m, n], 2),
        };
        // One access takes a register's elements if they are neighbours in memory.
        let together = if is_along { packing(ty).min(run) } else { 1 };
        (together * ty.bits() >= 8).then_some(())?;
        let tile = self.open_tile(ptx, is_along, extents, run)?;
        let corners = (0..extents[1])
            .step_by(4 * run as usize)
            .flat_map(|along| (0..extents[0]).step_by(8).map(move |row| (row, along)));
        let places: Vec<[u32; 2]> = corners
            .flat_map(|(row, along)| (along..along + run).step_by(together as usize).map(move |at| [row, at]))
            .collect();
        let (bytes, operands) = (together * ty.bits() / 8, &ptx.opaque.operands);
        if ptx.has(Modifier::Store) {
            let words = self.vector_words(&operands[1], ptx, words_in(ty))?;
            for (start, place) in (0..).step_by(bytes as usize).zip(places) {
                let (access, location) = self.element_at(&tile, place, together);
                let mut stored = Run::from_slice(words.get(start / 4..start / 4 + words_in(ty))?);
                stored[0] = self.shift_right(stored[0], Word::number(8 * start as u32 % 32), false);
                self.store_to(access, &location, Caching::default(), &stored);
            }
            return Some(self.give(&[]));
        }
        let loaded = places.into_iter().map(|place| {
            let (access, location) = self.element_at(&tile, place, together);
            let words = self.load_from(access, &location, Caching::default());
            [words[0], words[words.len() - 1]]
        });
        let loaded: Vec<Words> = loaded.collect();
        let words = self.pack(bytes, &loaded);
        // A factor of halves has more registers than it needs, and fills them with copies.
        let values = words.chunks(words_in(ty)).map(|words| [words[0], words[words.len() - 1]]).cycle();
        self.deliver(&operands[0], ptx, &Vec::from_iter(values.take(lanes_of(&operands[0]).len())))
    }

    /// The shape of `mma` that a tile is cut into, with its bands and its stretches.
    fn piece(&self, ty: Ty) -> Option<(Modifier, usize, usize)> {
        Some(match ty {
            Ty::F16 if self.arch < 80 => (Modifier::M16n8k8, 2, 1),
            Ty::F16 | Ty::Bf16 => (Modifier::M16n8k16, 2, 2),
            Ty::Tf32 => (Modifier::M16n8k8, 2, 2),
            Ty::S8 | Ty::U8 if self.arch < 80 => (Modifier::M8n8k16, 1, 1),
            Ty::S8 | Ty::U8 => (Modifier::M16n8k16, 2, 1),
            Ty::F64 => (Modifier::M8n8k4, 1, 1),
            Ty::S4 | Ty::U4 => (Modifier::M8n8k32, 1, 1),
            Ty::B1 => (Modifier::M8n8k128, 1, 1),
            _ => return None,
        })
    }

    fn multiply_tiles(&mut self, ptx: &PtxInst, [m, n, k]: [u32; 3]) -> Option<Words> {
        let [result, left, right, addend] = match ptx.opcode.types().collect::<Vec<Ty>>()[..] {
            [result, addend] => [result, Ty::F16, Ty::F16, addend],
            ref types => types.try_into().ok()?,
        };
        (result == Ty::S32 || !ptx.has(Modifier::Satfinite)).then_some(())?;
        let (operands, count) = (&ptx.opaque.operands, words_in(left));
        let [a, b, c] = [1, 2, 3].map(|position| self.vector_words(&operands[position], ptx, count));
        let (a, b, mut sums) = (a?, b?, c?.to_vec());
        let sum = if result == addend { result } else { Ty::F32 };
        if sum != addend {
            sums =
                sums.into_iter().flat_map(|pair| ["H0_H0", "H1_H1"].map(|half| self.single_of(pair, half))).collect();
        }
        let (shape, bands, stretches) = self.piece(left)?;
        let [rows, columns, inner] = [m / 8, n / 8, k / (4 * packing(left))].map(|it| it as usize);
        let square = 2 * sum.bits() as usize / 32;
        // A tile with one band leaves the second one of a piece zero.
        let part = |words: &[Word], width: usize, bands: usize, band: usize, along: usize| -> Run {
            let at = |offset| words.get((along * bands + band) * width + offset).copied().filter(|_| band < bands);
            (0..width).map(|offset| at(offset).unwrap_or(Word::ZERO)).collect()
        };
        for (column, first) in (0..columns).flat_map(|column| (0..rows).step_by(bands).map(move |row| (column, row))) {
            let mut own: Run =
                (first..first + bands).flat_map(|band| part(&sums, square, rows, band, column)).collect();
            for start in (0..inner).step_by(stretches) {
                let along = || start..start + stretches;
                let places = along().flat_map(|at| (first..first + bands).map(move |band| (band, at)));
                let a: Run = places.flat_map(|(band, at)| part(&a, count, rows, band, at)).collect();
                let b: Run = along().flat_map(|at| part(&b, count, columns, column, at)).collect();
                let regs = self.multiply_fragments(ptx, shape, [sum, left, right], [&a, &b, &own], &[])?;
                own = regs.into_iter().map(Word::general).collect();
            }
            let length = square * bands.min(rows);
            sums.get_mut((column * rows + first) * square..)?.get_mut(..length)?.copy_from_slice(&own[..length]);
        }
        let mut values: Vec<Words> = sums.chunks(count).map(|words| [words[0], words[count - 1]]).collect();
        if sum != result {
            values = sums.chunks(2).map(|pair| narrow(self.halves_of(pair[0], pair[1]))).collect();
        }
        self.deliver(&operands[0], ptx, &values)
    }

    /// Rounds two singles to a pair of halves.
    pub fn halves_of(&mut self, low: Word, high: Word) -> Word {
        if self.arch >= 80 {
            return self.pack_halves(Type::F16, [""; 2], Rounding::Nearest, high, low);
        }
        let mut halves = [numbers(0); 2];
        for (half, single) in halves.iter_mut().zip([low, high]) {
            half[0] = self.op(&["F2F.F16.F32"], &[single]);
        }
        self.pack(2, &halves)[0]
    }
}
