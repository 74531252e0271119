//! A module: functions and variables, with what the outside needs to know of each.

use gpuc_base::{AddressSize, Span};
use la_arena::{Arena, Idx};

use crate::{Function, Scalar, Space, Type};

pub type FuncId = Idx<Function>;
pub type GlobalId = Idx<Global>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub address_size: AddressSize,
    pub functions: Arena<Function>,
    pub globals: Arena<Global>,
    /// One for each source, if host code is wanted.
    pub interfaces: Vec<crate::Interface>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Dropped if unused. Its name need not be unique or a valid PTX identifier, since back ends rename it as needed.
    #[default]
    Internal,
    /// Other sources of the same compile may use it. It is dropped if unused in a module that has kernels.
    Linkable,
    /// As `Linkable`, but several sources may define it, as they do a C++ inline function.
    Weak,
    /// Always kept under its name: a kernel, a variable that the host can look up, or PTX's `.visible`.
    Exported,
    /// Defined elsewhere: in another source or, as `vprintf` is, by the driver. In shared memory, the array whose
    /// size the launch gives.
    Imported,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub span: Span,
    pub linkage: Linkage,
    /// The host may look it up, but other modules cannot: it is `static` in CUDA C++, or lacks `.visible` in PTX.
    pub is_file_local: bool,
    /// Every source that uses the variable defines it, and linking keeps one copy, even of an internal variable.
    pub is_merged: bool,
    /// `Global`, `Shared` or `Const`.
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes of its initial value. The rest are zero.
    pub bytes: Vec<u8>,
    /// Addresses in its initial value, by rising offset. `bytes` has zeros there, or ends before.
    pub addresses: Vec<AddressInit>,
    /// Neither the device nor the host changes it, so a load may be folded.
    pub immutable: bool,
    pub managed: bool,
    pub handle: Option<Handle>,
}

impl Global {
    pub fn new(name: impl Into<String>, space: Space, size: u64, align: u32) -> Global {
        Global {
            name: name.into(),
            span: Span::NONE,
            linkage: Linkage::Internal,
            is_file_local: false,
            is_merged: false,
            space,
            size,
            align,
            bytes: Vec::new(),
            addresses: Vec::new(),
            immutable: false,
            managed: false,
            handle: None,
        }
    }
}

/// A texture, surface or sampler reference, which has a name and no bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handle {
    pub kind: HandleKind,
    /// Fields and their values, such as `filter_mode` and `nearest`.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    Texture,
    Sampler,
    Surface,
}

/// An address, as wide as a generic one, in a variable's initial value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressInit {
    pub offset: u64,
    pub target: AddressTarget,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressTarget {
    /// The variable's generic address.
    Generic(GlobalId),
    /// Its address in its own space.
    InSpace(GlobalId),
    Function(FuncId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    Scalar(Scalar),
    /// A generic address. A kernel's points to global memory.
    Pointer {
        restrict: bool,
    },
    /// Only PTX's `.reg .pred` parameters.
    Pred,
    /// A record by value. Its value in the IR is a generic address, and the callee has a copy of its own.
    Bytes {
        size: u32,
        align: u32,
    },
}

impl ParamKind {
    pub fn value_type(self, size: AddressSize) -> Type {
        match self {
            ParamKind::Scalar(scalar) => scalar.value_type(),
            ParamKind::Pred => Type::Pred,
            ParamKind::Pointer { .. } | ParamKind::Bytes { .. } => Space::Generic.address_type(size),
        }
    }

    /// Its size and alignment among a kernel's parameters.
    pub fn layout(self, size: AddressSize) -> (u32, u32) {
        match self {
            ParamKind::Scalar(scalar) => (scalar.bytes(), scalar.bytes()),
            ParamKind::Pred => (1, 1),
            ParamKind::Pointer { .. } => (size.bytes(), size.bytes()),
            ParamKind::Bytes { size, align } => (size, align),
        }
    }
}

/// What a function takes and gives.
///
/// A call's arguments, and the entry block's parameters, are an address for each `Bytes` result and then a value
/// for each parameter. The other results are returned. Whoever passes a narrow integer has extended it.
/// A kernel's entry block has no parameters: it loads from [`Op::ParamAddr`](crate::Op::ParamAddr).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<ParamKind>,
    pub results: Vec<ParamKind>,
}

impl Signature {
    /// How many leading arguments are places for results.
    pub fn result_places(&self) -> usize {
        self.results.iter().filter(|kind| matches!(kind, ParamKind::Bytes { .. })).count()
    }

    pub fn argument_types(&self, size: AddressSize) -> impl Iterator<Item = Type> {
        let places = std::iter::repeat_n(Space::Generic.address_type(size), self.result_places());
        places.chain(self.params.iter().map(move |kind| kind.value_type(size)))
    }

    pub fn returned_types(&self, size: AddressSize) -> impl Iterator<Item = Type> {
        let returned = self.results.iter().filter(|kind| !matches!(kind, ParamKind::Bytes { .. }));
        returned.map(move |kind| kind.value_type(size))
    }
}

/// A parameter as its source declared it, for messages and for host code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceParam {
    pub name: String,
    /// The type in the source's own words: `const float *`, `PSingle`.
    pub type_text: String,
    /// What a pointer points to, if that is a scalar.
    pub pointee: Option<Scalar>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inline {
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LaunchBounds {
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    pub min_blocks: Option<u32>,
    pub max_registers: Option<u32>,
    /// The kernel must be launched in clusters.
    pub explicit_cluster: bool,
    /// The shape, in blocks, that each cluster must have.
    pub cluster_shape: Option<[u32; 3]>,
    pub max_cluster_blocks: Option<u32>,
}
