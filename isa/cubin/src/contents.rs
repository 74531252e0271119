//! What a cubin holds, apart from how ELF lays it out.

use gpuc_base::{AddressSize, Arch};

use crate::Layout;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cubin {
    pub arch: Arch,
    /// The target of the PTX that it was made from.
    pub ptx_arch: u8,
    pub address_size: AddressSize,
    pub functions: Vec<Function>,
    /// Global memory, and the constant banks that all kernels see.
    pub segments: Vec<Segment>,
    /// Textures, samplers and surfaces.
    pub handles: Vec<Handle>,
    /// The records of `.nv.info` that are not read into fields.
    pub records: Vec<Record>,
    /// The files that [`Line`]s refer to.
    pub files: Vec<String>,
    /// Its kernels call routines in other sections through relocations, and a linker must not give them copies.
    pub keeps_calls: bool,
    /// The rest of the file that it was read from, for sm_75 and later.
    pub layout: Option<Layout>,
}

/// A section of code. In gpuc's cubins, a kernel's section has a copy of each routine that it calls, except the driver's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub binding: Binding,
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The routines inside `code`.
    pub routines: Vec<Symbol>,
    /// The undefined routines that the file lists for it. Those that its relocations name need not be here.
    pub externs: Vec<String>,
    pub registers: u32,
    pub barriers: u32,
    pub params: Vec<Param>,
    pub param_bytes: u32,
    /// Where the parameters start in the launch bank, if not at the target's `parameter_offset`.
    pub unusual_param_offset: Option<u32>,
    /// Its shared and local memory, and its own constant banks. The launch bank is not among them.
    pub segments: Vec<Segment>,
    /// The file has no record of `stack_bytes`. NVIDIA's compiler writes one only for a kernel.
    pub lacks_stack_record: bool,
    pub frame_bytes: u32,
    /// The stack that it needs with all that it calls. None if recursion makes that unknown.
    pub stack_bytes: Option<u32>,
    /// Memory for the entries of the reconvergence stack that the chip has no room for.
    pub sync_stack_bytes: Option<u32>,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// The records of `.nv.info.NAME` that are not read into fields.
    pub records: Vec<Record>,
    /// In order of address.
    pub lines: Vec<Line>,
}

/// The offset counts from the start of the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub offset: u32,
    pub size: u32,
    /// What a pointer is declared to point at: the logarithm of its alignment, and above those 8 bits its space.
    pub pointee: u16,
}

impl Param {
    pub fn new(offset: u32, size: u32) -> Param {
        Param { offset, size, pointee: 0 }
    }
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
    /// Global memory with initial values.
    GlobalInit,
    /// Global memory that starts as zeros.
    Global,
    /// Static shared memory. The dynamic shared memory of a launch starts where this ends.
    Shared,
    /// It starts at local address 0. Only code without a stack has it.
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

/// A section of data. One in a constant bank starts at the bank's address 0.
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

    pub fn section_name(&self, owner: Option<&Function>) -> String {
        let name = self.space.section_name();
        owner.map_or(name.clone(), |owner| format!("{name}.{}", owner.name))
    }

    /// Makes room at the end, and returns its offset.
    pub fn reserve(&mut self, size: u64, align: u32) -> u64 {
        let offset = self.size.next_multiple_of(align.max(1).into());
        self.size = offset.saturating_add(size);
        self.align = self.align.max(align);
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

/// A field to which the loader adds the address of a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// One of the constants here, or a kind that patches an instruction. Each instruction set has its own of those.
    pub kind: u32,
    /// A variable, a function, a handle, a routine of the driver, or a segment by its section's name. It is empty
    /// for the relocations of later chips that only mark an instruction.
    pub symbol: String,
    pub addend: i64,
}

impl Relocation {
    /// The symbol's address in its own space.
    pub const ADDRESS_32: u32 = 1;
    pub const ADDRESS_64: u32 = 2;
    /// Its generic address. A constant bank has one too, at which it can be read.
    pub const GENERIC_32: u32 = 3;
    pub const GENERIC_64: u32 = 4;
    pub fn new(offset: u64, kind: u32, symbol: String) -> Relocation {
        Relocation { offset, kind, symbol, addend: 0 }
    }

    pub fn is_generic(&self) -> bool {
        matches!(self.kind, Self::GENERIC_32 | Self::GENERIC_64)
    }
}

/// A record of an info section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// 1 to 3 for a value in the record's own 16 bits, and 4 for bytes that follow.
    pub format: u8,
    pub attribute: u8,
    /// The symbol, if any, whose number precedes `data` in the file.
    pub symbol: Option<String>,
    pub data: Vec<u8>,
}

impl Cubin {
    pub fn new(arch: Arch, address_size: AddressSize) -> Cubin {
        Cubin {
            arch,
            ptx_arch: (arch.number / 10 * 10) as u8,
            address_size,
            functions: Vec::new(),
            segments: Vec::new(),
            handles: Vec::new(),
            records: Vec::new(),
            files: Vec::new(),
            keeps_calls: false,
            layout: None,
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

/// Returns the segment of that space, and adds an empty one first if there is none.
pub fn segment_mut(segments: &mut Vec<Segment>, space: Space) -> &mut Segment {
    let position = segments.iter().position(|segment| segment.space == space).unwrap_or_else(|| {
        segments.push(Segment::new(space));
        segments.len() - 1
    });
    &mut segments[position]
}
