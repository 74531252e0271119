//! The constant evaluator's interpreter, which walks the typed tree. This file has its state and its expressions.
//!
//! It expects a checked expression, and checks deferred function bodies when it first calls them. It leaves the result
//! in one of its objects, or stops with the reason why the expression is not constant. Steps, call depth and bytes are
//! all limited, so evaluation always ends.

use gpuc_base::{Span, with_stack};
use gpuc_middle::index;
use rustc_hash::FxHashMap;

use super::memory::{Memory, ObjectId};
use super::view::Views;
use super::{Address, Base, Value, scalar};
use crate::context::Context;
use crate::entity::{FunctionId, Storage, VariableId};
use crate::tree::{BinaryOp, Expr, ExprKind, Intrinsic, Part, Remark, UnaryOp};
use crate::types::{Bits, Repr, Type, TypeKind};

/// Why an expression is not constant.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// The culprit, and what is wrong with it.
    At(Span, Fault),
    TooMuch,
    Reported,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    NotConstant,
    NotConstexpr,
    DividesByZero,
    Overflows,
    OutOfBounds,
    NullPointer,
    Uninitialised,
    Dangling,
    Inactive,
    Reinterprets,
    ChangesConst,
    LacksConstexpr,
    BadDelete,
    Leak,
}

pub type Run<T> = Result<T, Stop>;

pub(super) fn unknown(span: Span) -> Stop {
    Stop::At(span, Fault::NotConstant)
}

/// What a call keeps an object for: a variable, by its index, or the value of a node, by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Home {
    Variable(u32),
    Node(usize),
}

impl Home {
    pub(super) fn of(id: VariableId) -> Home {
        Home::Variable(index(id) as u32)
    }
}

/// Where a value lies: its address, and its bits if it is a bit-field.
pub(super) type Lvalue<'a> = (Address<'a>, Option<Bits>);

pub struct Machine<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub(super) memory: Memory<'a>,
    /// The language requires a constant here, so undefined behaviour is an error.
    pub(super) is_strict: bool,
    /// See [`Context::is_pedantic`].
    pub(super) is_pedantic: bool,
    pub(super) views: Views,
    /// Constructors run even if they are not `constexpr`, because a static object must be built at compile time.
    pub runs_constructors: bool,
    /// The variable that is being initialised, and its object.
    pub owner: Option<(VariableId<'a>, Address<'a>)>,
    steps_left: u32,
    /// The function that is running, and how many calls are open.
    pub(super) function: Option<FunctionId<'a>>,
    pub(super) depth: u32,
    /// The objects of all open calls, by depth. `bound` lists the keys, and `owned` the objects, in order of creation.
    pub(super) homes: FxHashMap<(u32, Home), Address<'a>>,
    pub(super) bound: Vec<Home>,
    pub(super) owned: Vec<ObjectId>,
    /// The temporaries of the open full expressions, each with the call that destroys it.
    pub(super) temporaries: Vec<(Address<'a>, Expr<'a>)>,
    /// Where the current call builds an aggregate result. It leaves a scalar one in `returned`.
    pub(super) result: Option<Address<'a>>,
    pub(super) returned: Value<'a>,
}

impl<'c, 'a> Machine<'c, 'a> {
    pub fn new(cx: &'c mut Context<'a>, steps: u32) -> Self {
        Machine {
            is_strict: cx.rejects_overflow,
            is_pedantic: cx.rejects_overflow && cx.is_pedantic,
            views: Views::default(),
            cx,
            memory: Memory::default(),
            runs_constructors: false,
            owner: None,
            steps_left: steps,
            function: None,
            depth: 0,
            homes: FxHashMap::default(),
            bound: Vec::new(),
            owned: Vec::new(),
            temporaries: Vec::new(),
            result: None,
            returned: Value::Int(0),
        }
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: u32) -> Run<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::TooMuch)?;
        Ok(())
    }

    #[inline]
    pub(super) fn value(&mut self, expr: Expr<'a>) -> Run<Value<'a>> {
        self.spend(1)?;
        match expr.kind {
            ExprKind::Float(value) => Ok(Value::Float(value)),
            ExprKind::Int(_) | ExprKind::WideInt(..) => Ok(Value::Int(self.cx.wide_bits(expr).unwrap_or(0))),
            _ => with_stack(|| self.compute(expr)),
        }
    }

    pub(super) fn truth(&mut self, expr: Expr<'a>) -> Run<bool> {
        self.value(expr).map(scalar::truth)
    }

    pub(super) fn integer(&mut self, expr: Expr<'a>) -> Run<u128> {
        match self.value(expr)? {
            Value::Int(bits) => Ok(bits),
            _ => Err(unknown(expr.span)),
        }
    }

    pub(super) fn pointer(&mut self, expr: Expr<'a>) -> Run<Address<'a>> {
        self.value(expr)?.as_address().ok_or(unknown(expr.span))
    }

    fn as_value(&self, address: Address<'a>) -> Value<'a> {
        match address.base {
            Base::Null => Value::Int(self.cx.repr(Type::NULLPTR).wrap(address.offset).into()),
            _ => Value::Address(address),
        }
    }

    /// Moves a pointer by `count` elements. A strict evaluation keeps it in its object, or just past the end.
    fn moved(&self, from: Address<'a>, count: u128, stride: i64, span: Span) -> Run<Address<'a>> {
        let bytes = (count as i128).saturating_mul(stride.into());
        let target = bytes.saturating_add(from.offset.into());
        if self.is_pedantic && from.base == Base::Null && bytes != 0 {
            return Err(Stop::At(span, Fault::NullPointer));
        }
        if self.is_strict
            && self.bounds(from).is_some_and(|(start, end)| !(i128::from(start)..=end.into()).contains(&target))
        {
            return Err(Stop::At(span, Fault::OutOfBounds));
        }
        Ok(from.plus((count as u64).wrapping_mul(stride as u64)))
    }

    fn compute(&mut self, expr: Expr<'a>) -> Run<Value<'a>> {
        use ExprKind::*;
        let repr = self.cx.repr(expr.ty);
        let span = expr.span;
        let flag = |truth: bool| Value::Int(truth.into());
        Ok(match expr.kind {
            Error => return Err(Stop::Reported),
            Untyped(_) => return Err(unknown(span)),
            _ if repr == Repr::Aggregate => Value::Address(self.lvalue(expr)?.0),
            AddressOf(lvalue) => {
                let address = self.lvalue(lvalue)?.0;
                let decays = self.is_pedantic && self.cx.pointee(expr.ty) == self.cx.element(lvalue.ty);
                let address = if decays { self.among_elements(address, lvalue.ty) } else { address };
                self.as_value(address)
            }
            Unary(op, operand) => match self.value(operand)? {
                value @ Value::Int(_) if op == UnaryOp::Negate => {
                    self.binary(BinaryOp::Sub, Value::Int(0), value, repr, span)?
                }
                value => scalar::unary(op, value, repr).ok_or(unknown(span))?,
            },
            Binary(op, a, b) => {
                let left = self.value(a)?;
                let right = self.value(b)?;
                self.binary(op, left, right, repr, span)?
            }
            Compare(op, a, b) => {
                flag(scalar::compare(op, self.value(a)?, self.value(b)?, self.cx.repr(a.ty)).ok_or(unknown(span))?)
            }
            Offset(pointer, count, stride) => {
                let from = self.pointer(pointer)?;
                let count = self.integer(count)?;
                self.as_value(self.moved(from, count, stride, span)?)
            }
            Not(operand) => flag(!self.truth(operand)?),
            And(a, b) => flag(self.truth(a)? && self.truth(b)?),
            Or(a, b) => flag(self.truth(a)? || self.truth(b)?),
            Conditional(condition, yes, no) => {
                let chosen = if self.truth(condition)? { yes } else { no };
                if repr == Repr::Void { self.discard(chosen).map(|()| Value::Int(0)) } else { self.value(chosen) }?
            }
            Convert(operand) if repr == Repr::Void => self.discard(operand).map(|()| Value::Int(0))?,
            Convert(operand) => {
                let value = self.value(operand)?;
                if let (Remark::Reinterprets, Value::Address(address)) = (expr.remark, value) {
                    self.check_reinterpretation(address, span)?;
                }
                self.converted(value, self.cx.repr(operand.ty), repr, span)?
            }
            Assign(..) | Update { .. } => self.modify(expr)?.1,
            Call(callee, args) => self.call(callee, args, None, span)?,
            Intrinsic(intrinsic, args) => self.intrinsic(intrinsic, args, expr)?,
            Sequence(statements, last) => self.run_inside(statements, span).and_then(|()| self.value(last))?,
            Aggregate(_) => scalar::from_bits(0, repr),
            _ => {
                let lvalue = self.find_lvalue(expr)?;
                self.load(lvalue, expr.ty, span)?
            }
        })
    }

    fn binary(&self, op: BinaryOp, left: Value<'a>, right: Value<'a>, repr: Repr, span: Span) -> Run<Value<'a>> {
        if self.is_strict && scalar::overflows(op, left, right, repr) {
            return Err(Stop::At(span, Fault::Overflows));
        }
        scalar::binary(op, left, right, repr).ok_or_else(|| match (left, right) {
            (Value::Int(_), Value::Int(0)) => Stop::At(span, Fault::DividesByZero),
            _ => unknown(span),
        })
    }

    fn converted(&self, value: Value<'a>, from: Repr, to: Repr, span: Span) -> Run<Value<'a>> {
        if self.is_strict && scalar::is_out_of_range(value, to) {
            return Err(Stop::At(span, Fault::Overflows));
        }
        scalar::convert(value, from, to).ok_or(unknown(span))
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &'a [Expr<'a>], whole: Expr<'a>) -> Run<Value<'a>> {
        match (intrinsic, args) {
            (Intrinsic::IsConstantEvaluated, _) => Ok(Value::Int(self.is_strict.into())),
            (Intrinsic::Copy, &[to, from, size]) => self.copy_bytes([to, from, size], whole.span),
            (_, [first, ..]) => {
                let values = args.iter().map(|arg| self.value(arg)).collect::<Run<smallvec::SmallVec<[_; 3]>>>()?;
                scalar::intrinsic(intrinsic, &values, self.cx.repr(first.ty), self.cx.repr(whole.ty))
                    .ok_or(unknown(whole.span))
            }
            _ => Err(unknown(whole.span)),
        }
    }

    /// Does what `memmove` does with these arguments.
    pub(super) fn copy_bytes(&mut self, [to, from, size]: [Expr<'a>; 3], span: Span) -> Run<Value<'a>> {
        let target = self.pointer(to)?;
        let source = self.pointer(from)?;
        let size = self.integer(size)? as u64;
        self.copy(target, source, size, span)?;
        Ok(self.as_value(target))
    }

    /// Evaluates an expression for its effects. An lvalue is not read.
    pub(super) fn discard(&mut self, expr: Expr<'a>) -> Run<()> {
        match expr.kind {
            _ if !expr.is_glvalue() || expr.ty.is_volatile() => self.value(expr).map(drop),
            ExprKind::Deref(reference)
                if matches!(reference.kind, ExprKind::Variable(_)) && self.cx.referent(reference.ty).is_some() =>
            {
                Ok(())
            }
            _ => self.lvalue(expr).map(drop),
        }
    }

    /// Performs an `Assign` or an `Update`, and returns its target and its value.
    fn modify(&mut self, expr: Expr<'a>) -> Run<(Lvalue<'a>, Value<'a>)> {
        let span = expr.span;
        let (ExprKind::Assign(target, operand) | ExprKind::Update { lvalue: target, operand, .. }) = expr.kind else {
            return Err(unknown(span));
        };
        let mut value = self.value(operand)?;
        let lvalue = self.lvalue(target)?;
        self.prepare_assignment(lvalue.0, expr)?;
        let mut old = None;
        if let ExprKind::Update { op, through, gives_old, .. } = expr.kind {
            let before = self.load(lvalue, target.ty, target.span)?;
            value = match (self.cx.pointee(target.ty), before.as_address(), value) {
                (Some(element), Some(from), Value::Int(count)) => {
                    let stride = self.cx.size_of(element) as i64;
                    self.as_value(self.moved(from, count, if op == BinaryOp::Sub { -stride } else { stride }, span)?)
                }
                _ => {
                    let own = self.cx.repr(target.ty);
                    let wide = self.cx.repr(through);
                    let result = self.binary(op, self.converted(before, own, wide, span)?, value, wide, span)?;
                    self.converted(result, wide, own, span)?
                }
            };
            old = gives_old.then_some(before);
        }
        self.store(lvalue, target.ty, value, target.span)?;
        if let (Some(bits), Value::Int(whole)) = (lvalue.1, value) {
            value = Value::Int(scalar::extend(whole, bits.width.into(), self.cx.is_signed(target.ty)));
        }
        Ok((lvalue, old.unwrap_or(value)))
    }

    pub(super) fn bind(&mut self, home: Home, address: Address<'a>) {
        if self.homes.insert((self.depth, home), address).is_none() {
            self.bound.push(home);
        }
    }

    /// Starts the lifetime of the current call's object for `home`. As in lowered code, a loop reuses the object.
    pub(super) fn fresh(&mut self, home: Home, ty: Type) -> Address<'a> {
        if let Some(&address) = self.homes.get(&(self.depth, home)) {
            self.memory.renew(address);
            return address;
        }
        let id = self.allocate(ty);
        self.owned.push(id);
        self.bind(home, Address::of(Base::Object(id)));
        Address::of(Base::Object(id))
    }

    pub(super) fn variable(&mut self, id: VariableId<'a>) -> Address<'a> {
        if let Some(&address) = self.homes.get(&(self.depth, Home::of(id))) {
            return address;
        }
        let variable = &self.cx.variables[id];
        match (variable.storage, self.owner) {
            (_, Some((owner, address))) if owner == id => address,
            // A variable without an initialiser has no statement that declares it.
            (Storage::Local(_), _) if self.depth > 0 && !variable.is_constant => self.fresh(Home::of(id), variable.ty),
            _ => Address::of(Base::Variable(id)),
        }
    }

    #[inline]
    pub(super) fn lvalue(&mut self, expr: Expr<'a>) -> Run<Lvalue<'a>> {
        self.spend(1)?;
        match expr.kind {
            ExprKind::Variable(id) if !self.is_pedantic => Ok((self.variable(id), None)),
            _ => with_stack(|| self.find_lvalue(expr)),
        }
    }

    fn find_lvalue(&mut self, expr: Expr<'a>) -> Run<Lvalue<'a>> {
        use ExprKind::*;
        let is_aggregate = |this: &Self| this.cx.repr(expr.ty) == Repr::Aggregate;
        let address = match expr.kind {
            Variable(id) => {
                let address = self.variable(id);
                if expr.ty.is_const() { self.as_declared(address, self.cx.variables[id].ty) } else { address }
            }
            Function(id) => Address::of(Base::Function(id)),
            String(bytes) => Address::of(Base::String(bytes)),
            Deref(pointer) => {
                let address = self.pointer(pointer)?;
                if expr.remark == Remark::Reinterprets {
                    self.check_reinterpretation(address, expr.span)?;
                }
                address
            }
            Field(whole, offset) => self.holder(whole, expr.remark)?.plus(offset),
            BitField(whole, offset, bits) => return Ok((self.holder(whole, expr.remark)?.plus(offset), Some(bits))),
            Index(array, index) => self.element(array, index, expr)?,
            Temporary(id, value, cleanup) => {
                let address = self.fresh(Home::of(id), self.cx.variables[id].ty);
                self.initialise(address, value)?;
                self.temporaries.extend(cleanup.map(|cleanup| (address, cleanup)));
                address
            }
            Conditional(condition, yes, no) if expr.is_glvalue() => {
                let chosen = if self.truth(condition)? { yes } else { no };
                return self.lvalue(chosen);
            }
            Sequence(statements, last) if expr.is_glvalue() => {
                return self.run_inside(statements, expr.span).and_then(|()| self.lvalue(last));
            }
            Assign(..) | Update { .. } if expr.is_glvalue() || is_aggregate(self) => return Ok(self.modify(expr)?.0),
            Convert(inner) if is_aggregate(self) => self.lvalue(inner)?.0,
            _ => {
                let address = self.fresh(Home::Node(std::ptr::from_ref(expr).addr()), expr.ty);
                self.initialise(address, expr).map(|()| address)?
            }
        };
        Ok((address, None))
    }

    fn element(&mut self, array: Expr<'a>, index: Expr<'a>, whole: Expr<'a>) -> Run<Address<'a>> {
        let (low, length) = match self.cx.kind(array.ty) {
            TypeKind::Array { low, length, .. } => (low, length),
            _ => (0, None),
        };
        let start = self.lvalue(array)?.0;
        let start = self.among_elements(start, array.ty);
        let position = self.integer(index)?.wrapping_sub(low as u128);
        if self.is_strict && start.base != Base::Null && length.is_some_and(|length| position > length.into()) {
            return Err(Stop::At(whole.span, Fault::OutOfBounds));
        }
        self.moved(start, position, self.cx.size_of(whole.ty) as i64, whole.span)
    }

    /// Builds the value of `expr` directly at an address.
    pub(super) fn initialise(&mut self, at: Address<'a>, expr: Expr<'a>) -> Run<()> {
        use ExprKind::*;
        let span = expr.span;
        if self.cx.repr(expr.ty) != Repr::Aggregate && !matches!(expr.kind, Constructed(..)) {
            let value = self.value(expr)?;
            return if expr.ty.is_void() { Ok(()) } else { self.store((at, None), expr.ty, value, span) };
        }
        self.spend(1)?;
        with_stack(|| match expr.kind {
            Aggregate(parts) => self.aggregate(at, parts, expr),
            Constructed(id, statements) => {
                self.bind(Home::of(id), at);
                self.run_inside(statements, span)
            }
            Call(callee, args) => self.call(callee, args, Some(at), span).map(drop),
            Conditional(condition, yes, no) => {
                let chosen = if self.truth(condition)? { yes } else { no };
                self.initialise(at, chosen)
            }
            Sequence(statements, last) => self.run_inside(statements, span).and_then(|()| self.initialise(at, last)),
            Error => Err(Stop::Reported),
            Variable(_) | Deref(_) if self.cx.holds_no_data(expr.ty) => self.discard(expr),
            Variable(_) | String(_) | Deref(_) | Field(..) | Index(..) | Temporary(..) | Assign(..) | Convert(_) => {
                let from = self.lvalue(expr)?.0;
                self.store((at, None), expr.ty, Value::Address(from), span)
            }
            _ => Err(unknown(span)),
        })
    }

    fn aggregate(&mut self, at: Address<'a>, parts: &'a [Part<'a>], whole: Expr<'a>) -> Run<()> {
        if let (Remark::Variant(member), Some(union)) = (whole.remark, self.cx.element(whole.ty)) {
            let address = self.in_variant(at, union, member);
            return self.activate(address, false, whole.span);
        }
        if !self.cx.holds_no_data(whole.ty) {
            self.clear(at, self.cx.size_of(whole.ty), whole.span)?;
        }
        for part in parts {
            self.build((at.plus(part.offset), part.bits), part.value)?;
        }
        Ok(())
    }

    /// As [`Self::initialise`], for a target that may be a bit-field.
    pub(super) fn build(&mut self, target: Lvalue<'a>, expr: Expr<'a>) -> Run<()> {
        match target {
            (address, None) => self.initialise(address, expr),
            _ => self.value(expr).and_then(|value| self.store(target, expr.ty, value, expr.span)),
        }
    }
}
