//! The front end's limits, which docs/c.md states. Each is far above real use.

/// The depth of nested includes.
pub(crate) const INCLUDE_DEPTH: usize = 200;

/// The includes in one compile. A file counts each time that it is included.
pub(crate) const INCLUDES: usize = 100_000;

/// Tokens that macros make in one compile.
pub(crate) const EXPANDED_TOKENS: usize = 8 << 20;

/// Bytes of the tokens that `#` and `##` make in one compile.
pub(crate) const PASTED_BYTES: usize = 64 << 20;

/// Operators in a row without brackets, as in `a + b + c`.
pub const OPERATOR_CHAIN: u32 = 100_000;

/// The depth of nested template instantiations.
pub const TEMPLATE_DEPTH: u32 = 1024;

/// Instances of templates in one compile.
pub const TEMPLATE_INSTANCES: u32 = 400_000;

/// This many arguments in a pack count as one more template instance.
pub const PACKED_PER_INSTANCE: usize = 8;

/// An instantiated function that code uses counts as this many more instances, since its body is checked and lowered.
pub const INSTANCES_PER_BODY: u32 = 6;

/// The arguments of one instance.
pub const TEMPLATE_ARGUMENTS: usize = 1 << 16;

/// Classes in a row that each derive from the one before.
pub const DERIVATION_DEPTH: u32 = 2048;

/// Functions of one name in one scope. Overload resolution ranks them all at each call.
pub(crate) const OVERLOADS: usize = 4096;

/// Namespaces that one scope uses. Each lookup searches them all.
pub const USED_NAMESPACES: usize = 256;

/// Nodes of the tree that are run to evaluate one constant.
pub(crate) const CONSTANT_STEPS: u32 = 20_000_000;

/// The same for an expression that need not be a constant, and is otherwise left to run on the device.
pub(crate) const TRIED_CONSTANT_STEPS: u32 = 2_000_000;

/// The depth of calls while a constant is evaluated.
pub(crate) const CONSTANT_CALL_DEPTH: usize = 512;

/// Bytes of the objects that are written while one constant or static initialiser is evaluated.
pub const CONSTANT_BYTES: u64 = 64 << 20;

/// Bytes of one type.
pub const TYPE_BYTES: u64 = 1 << 40;

/// Bytes of one local variable, parameter or copied value.
pub const VALUE_BYTES: u64 = 16 << 20;

/// Subobjects that are examined, in the layout of one class, to keep empty bases of one type at different addresses.
pub const PARTS_BESIDE_EMPTY_BASES: usize = 4096;

/// The greatest alignment.
pub const ALIGNMENT: u64 = 1 << 20;

/// Warnings of likely mistakes, such as unused variables, before the rest are dropped.
pub(crate) const LINTS: usize = 100;

/// Pascal routines of one name in one scope.
pub const PASCAL_OVERLOADS: usize = 256;

/// Bytes of a Pascal string constant that `+` makes.
pub const PASCAL_STRING_BYTES: usize = 4096;

/// Fields and bases of a record that host code names. A record with more is plain bytes there.
pub(crate) const DESCRIBED_FIELDS: usize = 4096;
