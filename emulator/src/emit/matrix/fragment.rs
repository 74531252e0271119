//! How a matrix's elements are spread over the lanes of a warp. For `mma` the PTX manual says; for `wmma` the layout is
//! ours to choose.

use gpuc_isa_ptx::Ty;

use crate::engine::Row;
use crate::numeric::bits::{Int, insert, low_bits};
use crate::numeric::float::Format;
use crate::numeric::narrow::Element;
use crate::program::{set_wide, wide};

/// The format of an element, unless it is an integer.
pub fn format_of(ty: Ty) -> Option<Format> {
    Some(match ty {
        Ty::F64 => Format::F64,
        Ty::F32 => Format::F32,
        Ty::Tf32 => Format::TF32,
        Ty::F16 => Format::F16,
        Ty::Bf16 => Format::BF16,
        Ty::E4m3 | Ty::Ue4m3 => Format::E4M3,
        Ty::E5m2 => Format::E5M2,
        Ty::E3m2 => Format::E3M2,
        Ty::E2m3 => Format::E2M3,
        Ty::E2m1 => Format::E2M1,
        _ => return None,
    })
}

/// The value of an element. A double holds every one exactly.
#[inline]
pub fn value_of(ty: Ty, bits: u64) -> f64 {
    match (ty, format_of(ty)) {
        (Ty::Ue8m0, _) => Element::Scale.decode(bits),
        (Ty::Ue4m3, _) => Format::E4M3.decode(bits & 0x7f),
        (_, Some(format)) => Element::Float(format).decode(bits),
        (_, None) => Int { width: ty.bits(), signed: ty.is_signed() || ty == Ty::S4 }.value(bits) as f64,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    A,
    B,
    Sum,
}

#[derive(Clone, Copy)]
pub enum Layout {
    Mma,
    Wmma,
    /// The layout of `mma.m8n8k4` on halves, which computes four products at once. Their matrices are stacked one below
    /// another here.
    Quads {
        by_rows: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Fragment {
    pub role: Role,
    pub layout: Layout,
    pub ty: Ty,
    /// The bits that an element takes in a register.
    pub width: u32,
    pub rows: usize,
    pub columns: usize,
}

impl Fragment {
    pub fn new(role: Role, layout: Layout, ty: Ty, [m, n, k]: [usize; 3]) -> Fragment {
        let (rows, columns) = match role {
            Role::A => (m, k),
            Role::B => (k, n),
            Role::Sum => (m, n),
        };
        // A 4-bit float takes a whole byte in the shapes that 8-bit floats have too.
        let width = if ty == Ty::E2m1 && k <= 32 { 8 } else { ty.bits() };
        Fragment { role, layout, ty, width, rows, columns }
    }

    pub fn products(&self) -> usize {
        if matches!(self.layout, Layout::Quads { .. }) { 4 } else { 1 }
    }

    /// The number of elements in each lane. `wmma` holds several copies of half-precision factors.
    pub fn len(&self) -> usize {
        match self.layout {
            Layout::Wmma if self.ty == Ty::F16 && self.role != Role::Sum => 16,
            _ => self.products() * self.rows * self.columns / 32,
        }
    }

    pub fn words(&self) -> usize {
        (self.len() * self.width as usize).div_ceil(32)
    }

    /// The row and the column of a lane's element.
    pub fn position(&self, lane: usize, index: usize) -> (usize, usize) {
        let group = lane / 4;
        let member = lane % 4;
        let packed = (32 / self.width as usize).max(1);
        let register = index / packed;
        let along = member * packed + index % packed;
        let bands = self.rows.div_ceil(8);
        match (self.layout, self.role) {
            (Layout::Mma, Role::A) => (group + 8 * (register % bands), register / bands * 4 * packed + along),
            (Layout::Mma, Role::B) => (register * 4 * packed + along, group),
            (Layout::Mma | Layout::Wmma, Role::Sum) => {
                (group + 8 * (index / 2 % bands), 8 * (index / 2 / bands) + 2 * member + index % 2)
            }
            (Layout::Wmma, _) => {
                ((lane * self.len() + index) / self.columns % self.rows, (lane * self.len() + index) % self.columns)
            }
            (Layout::Quads { by_rows }, role) => {
                let upper = lane / 16 * 4;
                let (row, column) = match (role, by_rows) {
                    (Role::A, true) => (member + upper, index),
                    (Role::A, false) => (index + upper, member),
                    (Role::B, true) => (member, index + upper),
                    (Role::B, false) => (index, member + upper),
                    (Role::Sum, _) if self.ty == Ty::F16 => (member + upper, index),
                    (Role::Sum, _) => ((lane & 1) + (index & 2) + upper, (index & 5) + (lane & 2)),
                };
                (group % 4 * self.rows + row, column)
            }
        }
    }

    pub fn bits(&self, rows: &[Row], lane: usize, index: usize) -> u64 {
        let width = self.width;
        let start = index * self.width as usize;
        if width == 64 {
            wide(rows, start / 32, lane)
        } else {
            u64::from(rows[start / 32][lane] >> (start % 32)) & low_bits(width)
        }
    }

    pub fn set_bits(&self, rows: &mut [Row], lane: usize, index: usize, bits: u64) {
        let width = self.width;
        let start = index * self.width as usize;
        if width == 64 {
            return set_wide(rows, start / 32, lane, bits);
        }
        let word = &mut rows[start / 32][lane];
        *word = insert(bits, (*word).into(), start as u32 % 32, width) as u32;
    }

    /// The whole matrix, row by row.
    pub fn gather(&self, rows: &[Row]) -> Vec<f64> {
        let mut matrix = vec![0.0; self.products() * self.rows * self.columns];
        // A 4-bit float lies in the middle of its byte.
        let padding = (self.width - self.ty.bits()) / 2;
        for (lane, index) in self.elements() {
            let (row, column) = self.position(lane, index);
            matrix[row * self.columns + column] = value_of(self.ty, self.bits(rows, lane, index) >> padding);
        }
        matrix
    }

    /// Every lane with each of its indices.
    pub fn elements(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let len = self.len();
        (0..32).flat_map(move |lane| (0..len).map(move |index| (lane, index)))
    }

    /// Whether the shape and the type belong together.
    pub fn fits(&self) -> bool {
        self.len() > 0
            && self.elements().all(|(lane, index)| {
                let (row, column) = self.position(lane, index);
                row < self.products() * self.rows && column < self.columns
            })
    }
}
