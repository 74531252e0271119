//! What a cubin holds, apart from how ELF lays it out.

pub(crate) mod elf;
mod lines;
mod link;
mod read;
mod records;
mod write;

use std::fmt;

use gpuc_base::{AddressSize, Arch};

/// Why bytes are not a cubin or a fatbin that gpuc can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageError(pub String);

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ImageError {}

pub(crate) fn fault<T>(message: impl Into<String>) -> Result<T, ImageError> {
    Err(ImageError(message.into()))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cubin {
    pub arch: Arch,
    /// The target of the PTX that it was made from.
    pub ptx_arch: u8,
    pub address_size: AddressSize,
    pub functions: Vec<Function>,
    /// Global memory, and the constant banks that all kernels see.
    pub segments: Vec<Segment>,
    /// Textures, samplers and surfaces. Routines that are only named need no entry.
    pub handles: Vec<Handle>,
    /// The records of `.nv.info` that no field stands for.
    pub records: Vec<Record>,
    /// The files that [`Line`]s refer to.
    pub files: Vec<String>,
    /// Its kernels call routines where they stand, through relocations, and are to stay so.
    pub keeps_calls: bool,
}

/// A section of code. gpuc puts in a kernel's a copy of every routine that it calls, but for the driver's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub binding: Binding,
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The routines inside `code`.
    pub routines: Vec<Symbol>,
    pub registers: u32,
    pub barriers: u32,
    pub params: Vec<Param>,
    pub param_bytes: u32,
    /// Its shared and local memory, and its own constant banks. The launch bank is not among them.
    pub segments: Vec<Segment>,
    /// No record gives `stack_bytes`. NVIDIA's compiler writes one only for a kernel.
    pub lacks_stack_record: bool,
    pub frame_bytes: u32,
    /// With all that it calls. None where recursion leaves it open.
    pub stack_bytes: Option<u32>,
    /// Memory for the entries of the reconvergence stack that the chip has no room for.
    pub sync_stack_bytes: Option<u32>,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// The records of `.nv.info.NAME` that no field stands for.
    pub records: Vec<Record>,
    /// By rising address.
    pub lines: Vec<Line>,
}

/// The offset counts from [`abi::PARAMS`](crate::abi::PARAMS).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub offset: u32,
    pub size: u32,
}

/// The source of the code from `address` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub address: u32,
    /// A position in [`Cubin::files`].
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Constant(u8),
    /// Global memory with first values.
    GlobalInit,
    /// Global memory that starts as zeros.
    Global,
    /// What a launch asks for besides starts where this ends.
    Shared,
    /// From local address 0. Only code without a stack has it.
    Local,
}

impl Space {
    /// Whether the file holds its bytes.
    pub fn has_data(self) -> bool {
        matches!(self, Space::Constant(_) | Space::GlobalInit)
    }

    pub fn section_name(self) -> String {
        match self {
            Space::Constant(bank) => format!(".nv.constant{bank}"),
            Space::GlobalInit => ".nv.global.init".into(),
            Space::Global => ".nv.global".into(),
            Space::Shared => ".nv.shared".into(),
            Space::Local => ".nv.local".into(),
        }
    }
}

/// A stretch of memory. One in a constant bank starts at the bank's address 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// Its first bytes. The rest are zero.
    pub data: Vec<u8>,
    pub variables: Vec<Symbol>,
    pub relocations: Vec<Relocation>,
}

impl Segment {
    pub fn new(space: Space) -> Segment {
        Segment { space, size: 0, align: 4, data: Vec::new(), variables: Vec::new(), relocations: Vec::new() }
    }

    /// Makes room at the end, and gives its offset.
    pub fn reserve(&mut self, size: u64, align: u32) -> u64 {
        let offset = self.size.next_multiple_of(align.max(1).into());
        (self.size, self.align) = (offset.saturating_add(size), self.align.max(align));
        offset
    }

    pub fn fill(&mut self, offset: u64, bytes: &[u8]) {
        let end = offset as usize + bytes.len();
        self.data.resize(self.data.len().max(end), 0);
        self.data[offset as usize..end].copy_from_slice(bytes);
        self.size = self.size.max(end as u64);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    Local,
    #[default]
    Global,
    Weak,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    pub binding: Binding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handle {
    pub name: String,
    /// The symbol's ELF type: one of the constants here.
    pub kind: u8,
}

impl Handle {
    pub const TEXTURE: u8 = 10;
    pub const SURFACE: u8 = 11;
    pub const SAMPLER: u8 = 12;
}

/// An address that the loader adds to what is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// One of the constants here, or another of NVIDIA's numbers.
    pub kind: u32,
    /// A variable, a function, a handle, a routine of the driver, or a segment by its section's name.
    pub symbol: String,
}

impl Relocation {
    /// The symbol's address in its own space.
    pub const ADDRESS_32: u32 = 1;
    pub const ADDRESS_64: u32 = 2;
    /// Its generic address. A constant bank has one too, at which it can be read.
    pub const GENERIC_32: u32 = 3;
    pub const GENERIC_64: u32 = 4;
    /// In an instruction's field of 32 bits: the target of `JCAL`, or an immediate.
    pub const FIELD: u32 = 5;
    pub const FIELD_LOW: u32 = 10;
    pub const FIELD_HIGH: u32 = 11;
    /// In a narrower field at the same place: an address in shared, local or constant memory.
    pub const FIELD_24: u32 = 15;
    pub const FIELD_16: u32 = 17;
    /// The slot of a reference, in the instruction that uses it.
    pub const TEXTURE_SLOT: u32 = 19;
    pub const SAMPLER_SLOT: u32 = 20;
    pub const SURFACE_SLOT: u32 = 21;

    pub fn is_generic(&self) -> bool {
        matches!(self.kind, Self::GENERIC_32 | Self::GENERIC_64)
    }

    /// Adds `address` at its place in `bytes`. False if the kind is unknown or the place is not in `bytes`.
    pub fn apply(&self, bytes: &mut [u8], address: u64) -> bool {
        let (length, at, count, address) = match self.kind {
            Self::ADDRESS_32 | Self::GENERIC_32 => (4, 0, 32, address),
            Self::ADDRESS_64 | Self::GENERIC_64 => (8, 0, 64, address),
            Self::FIELD | Self::FIELD_LOW => (8, 26, 32, address),
            Self::FIELD_HIGH => (8, 26, 32, address >> 32),
            Self::FIELD_24 => (8, 26, 24, address),
            Self::FIELD_16 => (8, 26, 16, address),
            Self::TEXTURE_SLOT => (8, 32, 8, address),
            Self::SAMPLER_SLOT => (8, 40, 5, address),
            Self::SURFACE_SLOT => (8, 26, 6, address),
            _ => return false,
        };
        let Some(place) = bytes.get_mut(self.offset as usize..).and_then(|rest| rest.get_mut(..length)) else {
            return false;
        };
        let (old, mask) = (crate::word_at(place), u64::MAX >> (64 - count) << at);
        let new = old & !mask | (old >> at).wrapping_add(address) << at & mask;
        place.copy_from_slice(&new.to_le_bytes()[..length]);
        true
    }
}

/// A record of an info section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// 1 to 3 for a value in the record's own 16 bits, and 4 for bytes that follow.
    pub format: u8,
    pub attribute: u8,
    /// The symbol whose number comes before `data`.
    pub symbol: Option<String>,
    pub data: Vec<u8>,
}

impl Cubin {
    pub fn new(arch: Arch, address_size: AddressSize) -> Cubin {
        Cubin {
            arch,
            ptx_arch: 20,
            address_size,
            functions: Vec::new(),
            segments: Vec::new(),
            handles: Vec::new(),
            records: Vec::new(),
            files: Vec::new(),
            keeps_calls: false,
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_kernel)
    }

    /// The position in `segments` of a variable or a section, and its offset there.
    pub fn locate(&self, name: &str) -> Option<(usize, u64)> {
        self.segments.iter().enumerate().find_map(|(position, segment)| {
            let variable = segment.variables.iter().find(|variable| variable.name == name);
            let whole = || (name.starts_with('.') && segment.space.section_name() == name).then_some(0);
            Some((position, variable.map(|variable| variable.offset).or_else(whole)?))
        })
    }
}

impl Function {
    pub fn segment(&self, space: Space) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.space == space)
    }

    pub fn bytes_of(&self, space: Space) -> u64 {
        self.segment(space).map_or(0, |segment| segment.size)
    }

    pub fn line_at(&self, address: u32) -> Option<Line> {
        self.lines[..self.lines.partition_point(|line| line.address <= address)].last().copied()
    }
}

/// The segment of that space, which is added if it is missing.
pub fn segment_mut(segments: &mut Vec<Segment>, space: Space) -> &mut Segment {
    let position = segments.iter().position(|segment| segment.space == space).unwrap_or_else(|| {
        segments.push(Segment::new(space));
        segments.len() - 1
    });
    &mut segments[position]
}
