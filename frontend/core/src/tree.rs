//! The typed tree that the front ends build. Every conversion, offset and jump is explicit in it, so the evaluator and
//! the lowering need no knowledge of the source language.
//!
//! An lvalue is read wherever a value is needed; there is no node for that. A node may be shared, and is then evaluated
//! at each use.

use gpuc_base::Span;
use gpuc_middle::{AtomicOp, FloatOp, IntOp, IntUnary, Rounding, Special, Unroll};

use crate::context::Context;
use crate::cpp;
use crate::entity::{FunctionId, Label, Storage, VariableId};
use crate::lower::Lowering;
use crate::types::{Bits, Repr, Type, TypeKind};

pub type Expr<'a> = &'a Node<'a>;

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub kind: ExprKind<'a>,
    /// The type is never a reference, except on the operand of the `Deref` that reads one.
    pub ty: Type,
    pub category: Category,
    /// In C, the node is an integer literal from the source, which C++ requires of a null pointer constant. In Pascal,
    /// the source states the type, as with a cast.
    pub is_written: bool,
    pub remark: Remark,
    pub span: Span,
}

/// What only C++'s rules for constant expressions need to know of a node. Lowering ignores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    None,
    /// A `Field` or `BitField` names the member at this position of a union. An `Aggregate`, whose type is then an
    /// array of no such unions, makes that member the active one.
    Variant(u8),
    /// The node is a cast that reinterprets an address, or that starts from `void *`.
    Reinterprets,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Prvalue,
    Lvalue,
    /// An object that C++ may move from.
    Xvalue,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// An expression with an error, which has been reported.
    Error,
    /// A constant of any type that is held as an integer or a Boolean, extended to 64 bits according to the type's
    /// sign.
    Int(u64),
    /// The low and high halves of a 128-bit constant that `Int` cannot hold. See [`Context::wide_int`].
    WideInt(u64, u64),
    /// A constant that has been rounded to its type.
    Float(f64),
    /// An array of these bytes, in constant storage.
    String(&'a [u8]),
    Variable(VariableId<'a>),
    /// A function, which appears only in a `Call` or an `AddressOf`.
    Function(FunctionId<'a>),
    Deref(Expr<'a>),
    /// The bytes at an offset in any lvalue or value, viewed as this node's type. This also serves to reinterpret a
    /// value.
    Field(Expr<'a>, u64),
    BitField(Expr<'a>, u64, Bits),
    /// An array's element. The index has any integer type, and the array's `low` is subtracted from it.
    Index(Expr<'a>, Expr<'a>),
    /// The address of an lvalue, or of a temporary that holds a prvalue.
    AddressOf(Expr<'a>),
    Unary(UnaryOp, Expr<'a>),
    /// Both operands have the node's type, except for a shift's amount.
    Binary(BinaryOp, Expr<'a>, Expr<'a>),
    /// Compares two scalars of the same representation. Like `Not`, `And` and `Or`, it gives a Boolean, or 0 or 1 of an
    /// integer type.
    Compare(CompareOp, Expr<'a>, Expr<'a>),
    /// `(pointer, count, stride)`: the pointer moved by `count * stride` bytes. The count has any integer type.
    Offset(Expr<'a>, Expr<'a>, i64),
    /// Conditions, here and in statements, are any scalars, and are true unless zero.
    Not(Expr<'a>),
    And(Expr<'a>, Expr<'a>),
    Or(Expr<'a>, Expr<'a>),
    Conditional(Expr<'a>, Expr<'a>, Expr<'a>),
    /// Converts between scalars as in C, or from anything to `void`, or between aggregates of the same layout.
    Convert(Expr<'a>),
    /// `(lvalue, value)`, both of one type. The result is the value.
    Assign(Expr<'a>, Expr<'a>),
    /// `lvalue = op(lvalue, operand)`, computed in the type `through`. A pointer moves by elements.
    Update {
        lvalue: Expr<'a>,
        op: BinaryOp,
        operand: Expr<'a>,
        through: Type,
        gives_old: bool,
    },
    /// Calls a `Function` or a pointer to one. Each argument has its parameter's type. References are passed and
    /// returned as pointers. Variadic arguments are packed as `vprintf` takes them.
    Call(Expr<'a>, &'a [Expr<'a>]),
    Intrinsic(Intrinsic, &'a [Expr<'a>]),
    /// An aggregate: zeros, then these parts in order.
    Aggregate(&'a [Part<'a>]),
    /// An aggregate that is built by statements, in which the local variable names it.
    Constructed(VariableId<'a>, &'a [Stmt<'a>]),
    /// Statements, followed by the expression that gives the result.
    Sequence(&'a [Stmt<'a>], Expr<'a>),
    /// A local variable, its initialiser, and the call that destroys it at the end of the full expression.
    Temporary(VariableId<'a>, Expr<'a>, Option<Expr<'a>>),
    /// A braced list or an overload set, which has no type until it is used. It is never evaluated.
    Untyped(&'a cpp::Untyped<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub offset: u64,
    pub bits: Option<Bits>,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
}

/// The node's type decides between signed and unsigned. Signed overflow wraps in functions whose `wraps` is set, and is
/// undefined in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// An amount of the type's width or more shifts everything out.
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Operations of the IR. Operands are of 32 or 64 bits. Those on `float` follow `-ftz`, even in the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// An integer operation that wraps on overflow.
    Int(IntOp),
    IntUnary(IntUnary),
    /// A float operation that is never fused. With no rounding mode, division and square root follow `-prec-div` and
    /// `-prec-sqrt`.
    Float(FloatOp, Option<Rounding>),
    Saturate,
    /// Converts to the node's type. The operand or the result is a float.
    Convert(Rounding),
    /// Reinterprets an integer as the float of its size, or the reverse.
    BitCast,
    /// `(pointer, value)` or `(pointer, compared, value)`
    Atomic(AtomicOp),
    /// `(pointer)`: loads a value of any type through the read-only cache.
    LoadReadOnly,
    /// `(to, from, constant size)`: two pointers, aligned as their types say.
    Copy,
    /// `(pointer)`: converts a generic address to one in this space. `ToGeneric` does the reverse.
    FromGeneric(gpuc_middle::Space),
    ToGeneric(gpuc_middle::Space),
    Special(Special),
    Barrier,
    Trap,
    Exit,
    Unreachable,
    /// In a variadic function, the pointer to its variadic arguments.
    FurtherArguments,
    /// True while an expression that must be constant is evaluated, which `Context::rejects_overflow` tells.
    IsConstantEvaluated,
}

#[derive(Clone, Copy, Debug)]
pub enum Stmt<'a> {
    Expr(Expr<'a>),
    /// Initialises a local variable, building the value directly in it. An uninitialised variable needs no statement.
    Init(VariableId<'a>, Expr<'a>),
    /// Starts the lifetime of an uninitialised local variable. Only a compile for the checker has this statement.
    Declare(VariableId<'a>),
    /// `(lvalue, value)`: as `Init`, for a subobject or for memory from the heap.
    Build(Expr<'a>, Expr<'a>),
    Block(&'a [Stmt<'a>]),
    If(Expr<'a>, &'a [Stmt<'a>], &'a [Stmt<'a>]),
    Loop(&'a Loop<'a>),
    /// A jump to one of many labels.
    Switch(&'a Switch<'a>),
    Label(Label),
    Goto(Label, Span),
    /// Without a value, a function that has a `result` variable returns that.
    Return(Option<Expr<'a>>, Span),
    /// Statements, and the clean-up that is evaluated on every way out of them.
    Guarded(&'a [Stmt<'a>], Expr<'a>),
    Ptx(&'a dyn Assembly<'a>),
}

/// Checked instructions, which write their own IR.
pub trait Assembly<'a>: std::fmt::Debug {
    fn lower(&'a self, lowering: &mut Lowering<'_, 'a>);
}

/// `while (before) { body; next: step; if (!after) break; } exit:`
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    pub before: Option<Expr<'a>>,
    pub body: &'a [Stmt<'a>],
    pub step: Option<Expr<'a>>,
    pub after: Option<Expr<'a>>,
    pub labels: LoopLabels,
    pub unroll: Unroll,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct LoopLabels {
    pub next: Label,
    pub exit: Label,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    pub value: Expr<'a>,
    /// The ranges `(first, last, label)`, whose bounds are extended as `Int` is. They do not overlap.
    pub cases: &'a [(u64, u64, Label)],
    pub default: Label,
}

impl Node<'_> {
    pub fn is_glvalue(&self) -> bool {
        self.category != Category::Prvalue
    }

    pub fn as_int(&self) -> Option<u64> {
        match self.kind {
            ExprKind::Int(bits) => Some(bits),
            _ => None,
        }
    }
}

impl<'a> Context<'a> {
    /// Makes a node. It is an lvalue if it is a variable, a string, a `Deref`, a temporary or a part of an lvalue.
    #[inline]
    pub fn expr(&self, kind: ExprKind<'a>, ty: Type, span: Span) -> Expr<'a> {
        use ExprKind::*;
        let category = match kind {
            Variable(_) | Function(_) | Deref(_) | String(_) | Temporary(..) => Category::Lvalue,
            Field(whole, _) | BitField(whole, ..) | Index(whole, _) => whole.category,
            _ => Category::Prvalue,
        };
        if let AddressOf(lvalue) | Field(lvalue, _) | BitField(lvalue, ..) = kind {
            self.keep_in_memory(lvalue);
        }
        if matches!(kind, AddressOf(lvalue) if self.is_misaligned(lvalue)) {
            self.lowering.has_misaligned_pointers.set(true);
        }
        self.arena.alloc(Node { kind, ty, category, is_written: false, remark: Remark::None, span })
    }

    /// Whether an lvalue is a part of a packed record, and less aligned than its type.
    pub fn is_misaligned(&self, lvalue: Expr<'a>) -> bool {
        let mut whole = lvalue;
        let mut offsets = 0;
        loop {
            match whole.kind {
                ExprKind::Field(outer, offset) => (whole, offsets) = (outer, offsets | offset),
                ExprKind::Index(array, _) => (whole, offsets) = (array, offsets | self.size_of(whole.ty)),
                // A hand-written `offsetof` points at no object.
                ExprKind::Deref(Node { kind: ExprKind::Int(_), .. }) => return false,
                _ if std::ptr::eq(whole, lvalue) => return false,
                _ => {
                    return (offsets | u64::from(self.align_of(whole.ty))) % u64::from(self.align_of(lvalue.ty).max(1))
                        != 0;
                }
            }
        }
    }

    /// The same node in another value category. `Conditional`, `Sequence`, `Assign` and `Update` can be lvalues.
    pub fn in_category(&self, expr: Expr<'a>, category: Category) -> Expr<'a> {
        if expr.category == category { expr } else { self.arena.alloc(Node { category, ..*expr }) }
    }

    /// The same node with another type of the same representation.
    pub fn retyped(&self, expr: Expr<'a>, ty: Type) -> Expr<'a> {
        if expr.ty == ty { expr } else { self.arena.alloc(Node { ty, ..*expr }) }
    }

    pub fn with_remark(&self, expr: Expr<'a>, remark: Remark) -> Expr<'a> {
        self.arena.alloc(Node { remark, ..*expr })
    }

    /// Prepares an lvalue to be written. A conditional lvalue chooses between addresses, so both its arms must be in
    /// memory.
    pub fn will_write(&self, mut lvalue: Expr<'a>) {
        while let ExprKind::Sequence(_, inner) = lvalue.kind {
            lvalue = inner;
        }
        if let ExprKind::Conditional(..) = lvalue.kind {
            self.keep_in_memory(lvalue);
        }
    }

    fn keep_in_memory(&self, mut lvalue: Expr<'a>) {
        loop {
            match lvalue.kind {
                ExprKind::Conditional(_, yes, no) if lvalue.is_glvalue() => {
                    gpuc_base::with_stack(|| self.keep_in_memory(yes));
                    lvalue = no;
                }
                ExprKind::Variable(id) | ExprKind::Temporary(id, ..) => return self.variables[id].in_memory.set(true),
                ExprKind::Sequence(_, inner) | ExprKind::Assign(inner, _) | ExprKind::Update { lvalue: inner, .. } => {
                    lvalue = inner;
                }
                _ => return,
            }
        }
    }

    pub fn error_expr(&self, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Error, Type::ERROR, span)
    }

    /// Makes an integer constant. Bits beyond the type's width are dropped.
    pub fn int(&self, bits: u64, ty: Type, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Int(self.repr(ty).wrap(bits)), ty, span)
    }

    /// Makes an integer constant of any width. Bits beyond the type's width are dropped.
    pub fn wide_int(&self, bits: u128, ty: Type, span: Span) -> Expr<'a> {
        let narrow = self.int(bits as u64, ty, span);
        if !self.repr(ty).is_wide() || self.wide_bits(narrow) == Some(bits) {
            return narrow;
        }
        self.expr(ExprKind::WideInt(bits as u64, (bits >> 64) as u64), ty, span)
    }

    /// An integer constant of any width, extended to 128 bits according to its type's sign.
    pub fn wide_bits(&self, literal: Expr<'a>) -> Option<u128> {
        match literal.kind {
            ExprKind::Int(bits) if self.is_signed(literal.ty) => Some(bits as i64 as u128),
            ExprKind::Int(bits) => Some(bits.into()),
            ExprKind::WideInt(low, high) => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    pub fn float(&self, value: f64, ty: Type, span: Span) -> Expr<'a> {
        let is_single = self.repr(ty) == Repr::Float { bytes: 4 };
        self.expr(ExprKind::Float(if is_single { f64::from(value as f32) } else { value }), ty, span)
    }

    /// Zeros of any type.
    pub fn zero(&self, ty: Type, span: Span) -> Expr<'a> {
        match self.repr(ty) {
            Repr::Aggregate => self.expr(ExprKind::Aggregate(&[]), ty, span),
            Repr::Float { .. } => self.float(0.0, ty, span),
            Repr::Void => self.expr(ExprKind::Convert(self.int(0, Type::INT, span)), ty, span),
            _ => self.int(0, ty, span),
        }
    }

    /// Makes a string literal: an array of `char` that holds `bytes` and a final zero.
    pub fn string(&self, bytes: &[u8], span: Span) -> Expr<'a> {
        let kept = self.arena.alloc_slice_fill_copy(bytes.len() + 1, 0);
        kept[..bytes.len()].copy_from_slice(bytes);
        let ty = self.array_of(Type::CHAR, Some(kept.len() as u64), span).unwrap_or(Type::ERROR);
        self.expr(ExprKind::String(kept), ty, span)
    }

    /// A use of a variable, or of what it refers to. A nested routine captures its parents' variables here.
    pub fn variable(&mut self, id: VariableId<'a>, span: Span) -> Expr<'a> {
        self.variables[id].uses.mentions += 1;
        if let (Storage::Local(Some(owner)), Some(user)) = (self.variables[id].storage, self.frame.function)
            && owner != user
            && self.functions[user].parent.is_some()
            && !self.functions[user].captures.contains(&id)
        {
            self.variables[id].in_memory.set(true);
            self.functions[user].captures.push(id);
        }
        self.through_reference(self.expr(ExprKind::Variable(id), self.variables[id].ty, span))
    }

    /// What the expression refers to, if its type is a reference.
    #[inline]
    pub fn through_reference(&self, expr: Expr<'a>) -> Expr<'a> {
        self.referent(expr.ty).map_or(expr, |ty| self.expr(ExprKind::Deref(expr), ty, expr.span))
    }

    pub fn address_of(&self, lvalue: Expr<'a>) -> Expr<'a> {
        self.expr(ExprKind::AddressOf(lvalue), self.pointer_to(lvalue.ty), lvalue.span)
    }

    pub fn deref(&self, pointer: Expr<'a>, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Deref(pointer), self.pointee(pointer.ty).unwrap_or(Type::ERROR), span)
    }

    /// A record's field, with the record's qualifiers.
    pub fn field(&self, whole: Expr<'a>, field: &crate::types::Field, span: Span) -> Expr<'a> {
        let kind = match field.bits {
            Some(bits) => ExprKind::BitField(whole, field.offset, bits),
            None => ExprKind::Field(whole, field.offset),
        };
        let ty = field.ty.with(whole.ty.qualifiers() & (Type::CONST | Type::VOLATILE));
        self.through_reference(self.expr(kind, ty, span))
    }

    /// A `Convert`, unless the types differ only in their qualifiers. A literal stays a literal.
    pub fn convert(&self, expr: Expr<'a>, to: Type) -> Expr<'a> {
        let to = to.unqualified();
        if expr.ty.unqualified() == to {
            return expr;
        }
        self.folded(ExprKind::Convert(expr), to, expr.span)
    }

    pub fn assign(&self, lvalue: Expr<'a>, value: Expr<'a>, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Assign(lvalue, value), lvalue.ty.unqualified(), span)
    }

    pub fn sequence(&self, statements: &[Stmt<'a>], last: Expr<'a>) -> Expr<'a> {
        let kind = ExprKind::Sequence(self.list(statements), last);
        self.arena.alloc(Node { kind, ..*last })
    }

    pub fn intrinsic(&self, intrinsic: Intrinsic, args: &[Expr<'a>], ty: Type, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Intrinsic(intrinsic, self.list(args)), ty, span)
    }

    /// A direct call, whose arguments have their parameters' types already.
    pub fn call(&mut self, function: FunctionId<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        if let (Some(_), Some(caller)) = (self.functions[function].parent, self.frame.function) {
            self.functions[caller].nested_callees.push(function);
        }
        let ty = self.functions[function].ty;
        self.call_through(self.expr(ExprKind::Function(function), ty, span), args, span)
    }

    /// A call of a `Function` node or through a pointer.
    pub fn call_through(&self, callee: Expr<'a>, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let signature = self.as_function(self.pointee(callee.ty).unwrap_or(callee.ty));
        let result = signature.map_or(Type::ERROR, |signature| signature.result);
        let call = self.through_reference(self.expr(ExprKind::Call(callee, self.list(args)), result, span));
        match self.kind(result) {
            TypeKind::RvalueReference(_) => self.in_category(call, Category::Xvalue),
            _ => call,
        }
    }
}
