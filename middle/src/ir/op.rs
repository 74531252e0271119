//! The operations. Where C leaves a result undefined, an operation has PTX's result.

use crate::{FuncId, GlobalId, OpaqueId, Scalar, SignatureId, SlotId, Space, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These stand in no block, and may be used anywhere in their function.
    /// The value's bits, with zeros above them.
    Const(u64),
    /// An arbitrary value, which is the same at every use.
    Undef,
    /// A variable's address in its own space.
    GlobalAddr(GlobalId),
    /// As wide as a generic address.
    FuncAddr(FuncId),
    /// An address in [`Space::Local`].
    SlotAddr(SlotId),
    /// The address of a kernel's parameter in [`Space::Param`].
    ParamAddr(u32),

    /// A parameter of a block, which does the job of a phi node. It is listed in the block's `params`.
    BlockParam,
    /// One result of a tuple. The extracts of a tuple follow it directly; unused ones may be missing.
    Extract(u32),
    /// Reads a variable. Promotion removes every `Get` and `Set`, except those of pinned variables.
    Get(Variable),
    Set(Variable),

    /// `(a, b)`, of `I32` or `I64`. `And`, `Or` and `Xor` also take predicates.
    Int(IntOp),
    /// `(a)`, of `I32` or `I64`. `Not` also takes a predicate.
    IntUnary(IntUnary),
    /// `(address, offset)`: an addition whose result points into the same object, and space, as `address`.
    PtrAdd,
    /// `(a, b)`: the whole `I64` product of two `I32`.
    MulWide {
        signed: bool,
    },
    /// `(a, b, carry)` gives the tuple `(a + b + carry, carry out)`. Carries are predicates.
    AddCarry,
    /// `(a, b, borrow)` gives the tuple `(a - b - borrow, borrow out)`.
    SubBorrow,
    /// `(a, b)` gives a predicate.
    Compare(IntCond),

    /// `(a)`, `(a, b)` or `(a, b, c)`, of any float type, with IEEE results. Half precision has no `Div` and no
    /// `Sqrt`, and its arithmetic only rounds to nearest.
    Float(FloatOp, FloatMode),
    /// `(a, b)` gives a predicate. For pairs it gives a tuple of two: that of the low halves, then that of the high.
    FloatCompare {
        cond: FloatCond,
        ftz: bool,
    },

    /// `(condition, if true, if false)`, of any type.
    Select,
    /// To a wider integer.
    Extend {
        signed: bool,
    },
    /// To a narrower integer.
    Truncate,
    /// Copies the top one of the low 8 or 16 bits through the rest of an `I32`.
    SignExtendLow(u8),
    /// `(low, high)`: an `I64` from two `I32`.
    Pack,
    /// The high `I32` of an `I64`.
    High,
    /// Between two types of the same width.
    Bitcast,
    /// From `I32` or `I64`.
    IntToFloat {
        signed: bool,
        mode: FloatMode,
    },
    /// To `I32` or `I64`, saturating.
    FloatToInt {
        signed: bool,
        mode: FloatMode,
    },
    /// `(a)` converts between two scalar float types. `(high, low)` makes a pair from two `F32`.
    FloatResize(FloatMode),

    /// From an address in this space to a generic one.
    ToGeneric(Space),
    FromGeneric(Space),
    /// `(address)` gives a value, or a tuple of `lanes` values.
    Load(Access),
    /// `(address, values...)`
    Store(Access),
    /// `(address, value)` or `(address, compared, value)` gives the old value.
    /// For a half-precision `Add`, the access has the integer scalar of the same width.
    Atomic(AtomicOp, Access),
    /// Orders this thread's accesses, as the threads within the scope see them.
    Fence(Order, Scope),
    /// Emits nothing, but the compiler moves no access across it. It is what `asm("" ::: "memory")` means.
    CompilerFence,
    /// `(shared address)` gives the tuple `(value, whether this lane got the address's lock)`. Only a back end makes
    /// it, for a chip that has no atomics in shared memory.
    LoadAndLock(Scalar),
    /// `(shared address, value, locked)` stores and releases the lock, if `locked` is true.
    StoreAndUnlock,
    /// `(a, b)` of `F32` gives whether the chip's short sequence may be wrong for `a / b`. Only a back end makes it.
    IsHardQuotient,
    /// Whether some lanes of the warp are elsewhere. Only a back end makes it, as the condition of a branch.
    HasDiverged,
    /// `(to, from)`, which are the same or do not overlap. Back ends never see it.
    Copy {
        size: u32,
        align: u16,
        to: Space,
        from: Space,
    },
    /// `(address)`: fills with zeros. Back ends never see it.
    Clear {
        size: u32,
        align: u16,
        space: Space,
    },

    /// An `I32` that is fixed for the thread's life.
    Special(Special),
    /// `bar.sync 0`
    Barrier,
    /// `(arguments...)`, as [`Signature`](crate::Signature) describes.
    Call(FuncId),
    /// `(callee, arguments...)`
    CallIndirect(SignatureId),
    /// A PTX instruction that the IR does not model.
    Opaque(OpaqueId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// The high half of the product.
    UMulHi,
    SMulHi,
    /// Division by zero gives some value, and never traps. The least integer over -1 is itself.
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    /// The amount of a shift is an unsigned `I32`. One of the type's width or more shifts everything out.
    Shl,
    UShr,
    SShr,
    UMin,
    SMin,
    UMax,
    SMax,
}

impl IntOp {
    pub fn is_commutative(self) -> bool {
        use IntOp::*;
        matches!(self, Add | Mul | UMulHi | SMulHi | And | Or | Xor | UMin | SMin | UMax | SMax)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, IntOp::Shl | IntOp::UShr | IntOp::SShr)
    }

    pub fn is_division(self) -> bool {
        matches!(self, IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntUnary {
    Neg,
    Not,
    Abs,
    /// Returns an `I32`.
    PopCount,
    /// Returns an `I32`; for zero, the type's width.
    LeadingZeros,
    Reverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    SLt,
    SLe,
    SGt,
    SGe,
    ULt,
    ULe,
    UGt,
    UGe,
}

impl IntCond {
    pub fn negated(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            SLt => SGe,
            SLe => SGt,
            SGt => SLe,
            SGe => SLt,
            ULt => UGe,
            ULe => UGt,
            UGt => ULe,
            UGe => ULt,
        }
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq => Eq,
            Ne => Ne,
            SLt => SGt,
            SLe => SGe,
            SGt => SLt,
            SGe => SLe,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
        }
    }

    /// The same order, with the operands read as signed.
    pub fn signed(self) -> IntCond {
        use IntCond::*;
        match self {
            ULt => SLt,
            ULe => SLe,
            UGt => SGt,
            UGe => SGe,
            other => other,
        }
    }

    /// The same order, with the operands read as unsigned.
    pub fn unsigned(self) -> IntCond {
        use IntCond::*;
        match self {
            SLt => ULt,
            SLe => ULe,
            SGt => UGt,
            SGe => UGe,
            other => other,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, IntCond::SLt | IntCond::SLe | IntCond::SGt | IntCond::SGe)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b + c`, rounded once.
    Fma,
    /// With one NaN, gives the other operand.
    Min,
    Max,
    Sqrt,
    Neg,
    Abs,
    /// To a whole number, in the mode's direction.
    Round,
    /// The operand itself, after the mode's flushing and saturation.
    Clamp,
}

impl FloatOp {
    pub fn arity(self) -> usize {
        match self {
            FloatOp::Sqrt | FloatOp::Neg | FloatOp::Abs | FloatOp::Round | FloatOp::Clamp => 1,
            FloatOp::Fma => 3,
            _ => 2,
        }
    }
}

/// PTX's comparisons. Those that end in `u` are also true if an operand is NaN, so C's `!=` is `Neu`.
/// The number has a bit for each of less, equal, greater and unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCond {
    Lt = 1,
    Eq,
    Le,
    Gt,
    Ne,
    Ge,
    Num,
    Nan,
    Ltu,
    Equ,
    Leu,
    Gtu,
    Neu,
    Geu,
}

impl FloatCond {
    fn from_bits(bits: u8) -> FloatCond {
        use FloatCond::*;
        [Lt, Eq, Le, Gt, Ne, Ge, Num, Nan, Ltu, Equ, Leu, Gtu, Neu, Geu][bits as usize - 1]
    }

    pub fn negated(self) -> FloatCond {
        FloatCond::from_bits(self as u8 ^ 15)
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> FloatCond {
        let bits = self as u8;
        FloatCond::from_bits(bits & 10 | (bits & 1) << 2 | (bits & 4) >> 2)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    #[default]
    Nearest,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub rounding: Rounding,
    /// Denormal operands and results become zeros of the same sign. In a conversion, this applies only to `F32`.
    pub ftz: bool,
    /// The result is clamped to 0..=1, and NaN becomes 0. Only where PTX has `.sat`.
    pub saturate: bool,
    /// A multiply and an add that both have this may become one `Fma`.
    pub fuse: bool,
}

impl FloatMode {
    pub const PLAIN: FloatMode = FloatMode::rounded(Rounding::Nearest);

    pub const fn rounded(rounding: Rounding) -> FloatMode {
        FloatMode { rounding, ftz: false, saturate: false, fuse: false }
    }
}

/// How memory is read or written. The address plus `offset` is a multiple of the whole access's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub scalar: Scalar,
    /// 1, 2 or 4 scalars, of 16 bytes at most.
    pub lanes: u8,
    /// A power of two that the address plus `offset` is known to be a multiple of. A field of a `float4` may
    /// promise more than its own size, which lets neighbouring accesses join into a vector.
    pub align: u8,
    pub volatile: bool,
    /// Nothing writes this memory while the kernel runs: `ld.global.nc`.
    pub read_only: bool,
    /// An atomic operation is never `Weak`. A load or a store that is not `Weak` is also `volatile`.
    pub order: Order,
    /// It means nothing if the order is `Weak`.
    pub scope: Scope,
    pub offset: i32,
}

/// The memory orders of PTX's consistency model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// An ordinary access, which does not synchronise.
    Weak,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    /// Sequentially consistent. Only a fence can have this order.
    Sequential,
}

/// The threads with which an ordered operation synchronises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Block,
    Cluster,
    Device,
    System,
}

impl Access {
    pub fn new(space: Space, scalar: Scalar) -> Access {
        Access {
            space,
            scalar,
            lanes: 1,
            align: scalar.bytes() as u8,
            volatile: false,
            read_only: false,
            order: Order::Weak,
            scope: Scope::Device,
            offset: 0,
        }
    }

    /// The access of CUDA's plain atomic functions, which are relaxed and have device scope.
    pub fn atomic(space: Space, scalar: Scalar) -> Access {
        Access { order: Order::Relaxed, ..Access::new(space, scalar) }
    }

    /// Whether the order and the scope are those of [`Access::atomic`].
    pub fn is_plain_atomic(self) -> bool {
        self.order == Order::Relaxed && self.scope == Scope::Device
    }

    pub fn bytes(self) -> u32 {
        self.scalar.bytes() * u32::from(self.lanes)
    }

    /// Whether a load gives the same value at any time.
    pub fn is_invariant(self) -> bool {
        !self.volatile && (self.read_only || matches!(self.space, Space::Const | Space::Param))
    }
}

/// The access's scalar gives the width, the sign of `Min` and `Max`, and whether `Add` is of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Min,
    Max,
    Inc,
    Dec,
    And,
    Or,
    Xor,
    Exchange,
    CompareSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    ThreadIdx(Axis),
    BlockDim(Axis),
    BlockIdx(Axis),
    GridDim(Axis),
    LaneId,
}

/// What an operation does besides giving its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    /// The result depends on memory that may change.
    pub reads: bool,
    /// It changes memory, or lets other threads' changes be seen.
    pub writes: bool,
    /// It is never removed, merged with an equal operation, or reordered with another volatile one.
    pub volatile: bool,
    /// The set of lanes that arrive together is a hidden operand. It never moves to another block, and is never
    /// copied onto separate paths.
    pub convergent: bool,
}

impl Effects {
    pub const NONE: Effects = Effects { reads: false, writes: false, volatile: false, convergent: false };
    pub const ALL: Effects = Effects { reads: true, writes: true, volatile: true, convergent: true };

    pub fn is_pure(self) -> bool {
        self == Effects::NONE
    }

    /// Whether the operation must stay although nothing uses its result.
    pub fn must_stay(self) -> bool {
        self.writes || self.volatile
    }
}

impl Op {
    /// Whether the operation *floats*: it is a constant or a fixed address, belongs to no block, and can be used
    /// anywhere in its function. The word has nothing to do with floating point.
    pub fn is_floating(self) -> bool {
        matches!(
            self,
            Op::Const(_) | Op::Undef | Op::GlobalAddr(_) | Op::FuncAddr(_) | Op::SlotAddr(_) | Op::ParamAddr(_)
        )
    }
}
