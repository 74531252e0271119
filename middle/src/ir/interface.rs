//! The source's types, as far as a host program needs them to fill parameters and buffers.

use crate::Scalar;

/// What one source offers the host.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// All that its kernels and variables hold or point to. Each comes after those that it holds.
    pub records: Vec<RecordShape>,
    /// Each kernel's symbol and parameters.
    pub kernels: Vec<(String, Vec<Shape>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementShape {
    Bool,
    Char,
    Scalar(Scalar),
    Pointer,
    /// A position among the records.
    Record(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub element: ElementShape,
    /// An array's first index and length on each axis, outermost first.
    pub axes: Vec<(i64, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RecordShape {
    /// In the source's words, and empty if it has none.
    pub name: String,
    pub size: u64,
    pub align: u32,
    /// With those of its bases and anonymous members. They may overlap.
    pub fields: Vec<FieldShape>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldShape {
    pub name: String,
    pub offset: u64,
    pub shape: Shape,
    /// A bit-field's first bit from its offset, and its width.
    pub bits: Option<(u8, u8)>,
}
