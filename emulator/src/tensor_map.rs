//! Tensor maps, which describe an array in global memory and the box of it that one copy moves.
//!
//! To programs their 128 bytes are opaque. The fields lie where ptxas's code for `tensormap.replace` writes them.

use crate::emit::convert::Number;
use crate::numeric::bits::{Int, insert, low_bits};
use crate::numeric::float::Format;

/// The types of element, in the order of their numbers in a map and in PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorElement {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    FlushedF32,
    F64,
    Bf16,
}

impl TensorElement {
    const ALL: [TensorElement; 11] = {
        use TensorElement::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, FlushedF32, F64, Bf16]
    };

    pub(crate) fn number(self) -> Number {
        let int = |width, signed| Number::Int(Int { width, signed });
        match self {
            TensorElement::U8 => int(8, false),
            TensorElement::U16 => int(16, false),
            TensorElement::U32 => int(32, false),
            TensorElement::S32 => int(32, true),
            TensorElement::U64 => int(64, false),
            TensorElement::S64 => int(64, true),
            TensorElement::F16 => Number::Float(Format::F16),
            TensorElement::F32 | TensorElement::FlushedF32 => Number::Float(Format::F32),
            TensorElement::F64 => Number::Float(Format::F64),
            TensorElement::Bf16 => Number::Float(Format::BF16),
        }
    }

    pub fn bytes(self) -> u32 {
        match self.number() {
            Number::Int(int) => int.width / 8,
            Number::Float(format) => format.width() / 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.number(), Number::Float(_))
    }
}

/// What a map for im2col copies has beyond one for tiles. Such a copy takes a run of pixels, each with its channels along
/// axis 0. It goes along the axes of the image in turn, and then on to the next image along the last axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelRun {
    /// For each axis of an image, how far the positions that the run visits start from its first pixel.
    pub lower: [i32; 3],
    /// The same, for how far they end from its last pixel.
    pub upper: [i32; 3],
    pub pixels: u32,
}

/// The word of a map from which a [`PixelRun`] is kept. No instruction changes those, so their place is ours to choose.
const PIXEL_RUN: usize = 16;

/// A tensor map. Axis 0 is the one along which elements are next to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorMap {
    pub address: u64,
    /// The number of axes, from 1 to 5. The arrays below have 1 for the other axes.
    pub rank: usize,
    pub element: TensorElement,
    /// A load rounds singles to TF32.
    pub rounds_to_tf32: bool,
    pub extents: [u64; 5],
    /// The bytes from one element to the next along each axis after the first.
    pub strides: [u64; 4],
    pub box_extents: [u32; 5],
    /// The box takes every so many elements along each axis after the first.
    pub steps: [u32; 5],
    /// The rows in shared memory have their 16-byte parts permuted within spans of `16 << swizzle` bytes.
    pub swizzle: u32,
    /// A load from outside the array gives NaN, and not zero.
    pub fills_with_nan: bool,
    pub im2col: Option<PixelRun>,
}

/// A field of a map. An extent, a step and the rank are kept less one, and a stride in units of 16 bytes.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Address,
    Rank,
    Element,
    Interleave,
    Swizzle,
    Fill,
    Tf32,
    Stride(u32),
    Extent(u32),
    Step(u32),
    BoxExtent(u32),
}

/// A map as memory holds it.
pub(crate) type Words = [u32; 32];

impl Field {
    /// The word, the position and the length of each run of the field's bits, from the lowest.
    fn parts(self) -> [(u32, u32, u32); 2] {
        let one = |word, position, length| [(word, position, length), (0, 0, 0)];
        match self {
            Field::Address => [(0, 0, 32), (1, 0, 32)],
            Field::Rank => one(2, 4, 3),
            Field::Element => one(2, 7, 4),
            Field::Interleave => one(2, 11, 2),
            Field::Swizzle => one(2, 13, 2),
            Field::Fill => one(2, 15, 1),
            Field::Tf32 => one(2, 16, 1),
            Field::Stride(axis) => [(3 + axis, 0, 32), (7, 4 * axis, 4)],
            Field::Extent(axis) => one(8 + axis, 0, 32),
            Field::Step(axis) => one(13, 3 * axis, 3),
            Field::BoxExtent(0) => one(13, 24, 8),
            Field::BoxExtent(axis) => one(14, 8 * (axis - 1), 8),
        }
    }

    fn get(self, words: &Words) -> u64 {
        let [low, high] =
            self.parts().map(|(word, position, length)| u64::from(words[word as usize] >> position) & low_bits(length));
        match self {
            Field::Stride(_) => (high << 32 | low) << 4,
            Field::Extent(_) | Field::Step(_) | Field::BoxExtent(_) => low + 1,
            _ => high << 32 | low,
        }
    }

    pub fn set(self, words: &mut Words, value: u64) {
        let value = match self {
            Field::Stride(_) => value >> 4,
            Field::Extent(_) | Field::Step(_) | Field::BoxExtent(_) => value.wrapping_sub(1),
            _ => value,
        };
        for ((word, position, length), bits) in self.parts().into_iter().zip([value, value >> 32]) {
            let word = &mut words[word as usize];
            *word = insert(bits, (*word).into(), position, length) as u32;
        }
    }
}

/// Where a byte of shared memory lies once its 16-byte part is permuted within a span of `16 << swizzle` bytes.
pub(crate) fn swizzled(address: u64, swizzle: u32) -> u64 {
    address ^ (address >> 7 & low_bits(swizzle)) << 4
}

impl TensorMap {
    pub fn to_words(&self) -> [u32; 32] {
        let mut words = [0; 32];
        Field::Address.set(&mut words, self.address);
        Field::Rank.set(&mut words, self.rank as u64 - 1);
        Field::Element.set(&mut words, self.element as u64);
        Field::Swizzle.set(&mut words, self.swizzle.into());
        Field::Fill.set(&mut words, self.fills_with_nan.into());
        Field::Tf32.set(&mut words, self.rounds_to_tf32.into());
        for (axis, index) in (0..5).zip(0..) {
            Field::Extent(axis).set(&mut words, self.extents[index]);
            Field::Step(axis).set(&mut words, self.steps[index].into());
            Field::BoxExtent(axis).set(&mut words, self.box_extents[index].into());
        }
        for (axis, stride) in (0..).zip(self.strides) {
            Field::Stride(axis).set(&mut words, stride);
        }
        if let Some(PixelRun { lower, upper, pixels }) = self.im2col {
            words[PIXEL_RUN] = pixels;
            words[PIXEL_RUN + 1..][..6]
                .copy_from_slice([lower, upper].map(|corner| corner.map(|at| at as u32)).as_flattened());
        }
        words
    }

    pub fn replace_address(words: &mut [u32; 32], address: u64) {
        Field::Address.set(words, address);
    }

    /// Reads a map, or says what it has that is not emulated.
    pub(crate) fn from_words(words: &Words) -> Result<TensorMap, &'static str> {
        if Field::Interleave.get(words) != 0 {
            return Err("an interleaved layout");
        }
        if words[2] >> 19 & 3 != 0 {
            return Err("a swizzle of parts wider than 16 bytes");
        }
        let rank = Field::Rank.get(words) as u32 + 1;
        let along =
            |field: fn(u32) -> Field| [0, 1, 2, 3, 4].map(|axis| if axis < rank { field(axis).get(words) } else { 1 });
        let corner = |at: usize| [0, 1, 2].map(|axis| words[PIXEL_RUN + at + axis] as i32);
        let map = TensorMap {
            address: Field::Address.get(words),
            rank: rank as usize,
            element: *TensorElement::ALL.get(Field::Element.get(words) as usize).ok_or("packed elements")?,
            rounds_to_tf32: Field::Tf32.get(words) != 0,
            extents: along(Field::Extent),
            strides: [0, 1, 2, 3].map(|axis| Field::Stride(axis).get(words)),
            box_extents: along(Field::BoxExtent).map(|extent| extent as u32),
            steps: along(Field::Step).map(|step| step as u32),
            swizzle: Field::Swizzle.get(words) as u32,
            fills_with_nan: Field::Fill.get(words) != 0,
            im2col: (words[PIXEL_RUN] != 0).then(|| PixelRun {
                lower: corner(1),
                upper: corner(4),
                pixels: words[PIXEL_RUN],
            }),
        };
        let fills_span = map.swizzle == 0 || map.box_extents[0] * map.element.bytes() == 16 << map.swizzle;
        if fills_span { Ok(map) } else { Err("a box whose rows are not as long as its swizzle") }
    }

    fn row_count(&self) -> u64 {
        let tile = (1..5).map(|axis| u64::from(self.box_extents[axis].div_ceil(self.steps[axis]))).product();
        self.im2col.map_or(tile, |run| run.pixels.into())
    }

    fn row_bytes(&self) -> u64 {
        u64::from(self.box_extents[0] * self.element.bytes())
    }

    pub(crate) fn box_bytes(&self) -> u64 {
        self.row_count() * self.row_bytes()
    }

    /// Moves on from one row of a box that starts at `corner` to the next.
    fn advance(&self, position: &mut [i64; 5], corner: [i64; 5]) {
        for axis in 1..self.rank {
            let (first, end) = match self.im2col {
                None => (corner[axis], corner[axis] + i64::from(self.box_extents[axis])),
                Some(_) if axis == self.rank - 1 => (0, i64::MAX),
                Some(run) => (run.lower[axis - 1].into(), self.extents[axis] as i64 + i64::from(run.upper[axis - 1])),
            };
            position[axis] += i64::from(self.steps[axis]);
            if position[axis] < end {
                return;
            }
            position[axis] = first;
        }
    }

    /// Each row of the box that starts at `corner`, as its offset in shared memory and, if the row is within the array,
    /// the address of the array's element 0 on it. An im2col copy reads each pixel at `offsets` from its position.
    pub(crate) fn rows(&self, corner: [i32; 5], offsets: [u32; 5]) -> impl Iterator<Item = (u64, Option<u64>)> {
        let corner = corner.map(i64::from);
        let mut position = corner;
        (0..self.row_count()).map(move |row| {
            let address = (1..self.rank).try_fold(self.address, |address, axis| {
                let index = u64::try_from(position[axis] + i64::from(offsets[axis]))
                    .ok()
                    .filter(|&index| index < self.extents[axis])?;
                Some(address.wrapping_add(index.wrapping_mul(self.strides[axis - 1])))
            });
            self.advance(&mut position, corner);
            (row * self.row_bytes(), address)
        })
    }
}
