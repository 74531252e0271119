//! The constant evaluator's interpreter, which walks the typed tree.
//!
//! It expects a checked expression, and checks deferred function bodies when it first calls them. It leaves the result
//! in one of its objects, or stops with the reason why the expression is not constant. A jump is run by skipping
//! statements until its label is found. Steps, call depth and bytes are all limited, so evaluation always ends.

use gpuc_base::{Span, with_stack};
use rustc_hash::FxHashMap;

use super::memory::Object;
use super::{Address, Base, Value, scalar};
use crate::context::Context;
use crate::entity::{Body, Label, VariableId};
use crate::limits;
use crate::tree::{BinaryOp, Expr, ExprKind, Loop, Stmt};
use crate::types::{Bits, Repr, Type, TypeKind, extend};

/// Why an expression is not constant.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    NotConstant(Span),
    DividesByZero(Span),
    OutOfBounds(Span),
    TooMuch,
    Reported,
}

pub type Run<T> = Result<T, Stop>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    /// A jump is in progress: statements are skipped until this label is found.
    Seek(Label),
    Return,
}

pub struct Machine<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub objects: Vec<Object<'a>>,
    pub bytes: u64,
    /// Constructors run even if they are not `constexpr`, because a static object must be built at compile time.
    pub runs_constructors: bool,
    steps: u32,
    calls: usize,
    locals: FxHashMap<VariableId<'a>, Address<'a>>,
    /// Where the current call leaves its result.
    result: Address<'a>,
}

impl<'c, 'a> Machine<'c, 'a> {
    pub fn new(cx: &'c mut Context<'a>) -> Self {
        let result = Address::of(Base::Null);
        Machine {
            cx,
            objects: Vec::new(),
            bytes: 0,
            runs_constructors: false,
            steps: 0,
            calls: 0,
            locals: FxHashMap::default(),
            result,
        }
    }

    pub(crate) fn spend(&mut self, steps: u32) -> Run<()> {
        self.steps += steps;
        if self.steps > limits::CONSTANT_STEPS { Err(Stop::TooMuch) } else { Ok(()) }
    }

    pub(super) fn value(&mut self, expr: Expr<'a>) -> Run<Value<'a>> {
        with_stack(|| self.compute(expr))
    }

    fn truth(&mut self, expr: Expr<'a>) -> Run<bool> {
        self.value(expr).map(scalar::truth)
    }

    fn integer(&mut self, expr: Expr<'a>) -> Run<u64> {
        match self.value(expr)? {
            Value::Int(bits) => Ok(bits),
            _ => Err(Stop::NotConstant(expr.span)),
        }
    }

    fn pointer(&mut self, expr: Expr<'a>) -> Run<Address<'a>> {
        match self.value(expr)? {
            Value::Address(address) => Ok(address),
            Value::Int(offset) => Ok(Address { base: Base::Null, offset }),
            Value::Float(_) => Err(Stop::NotConstant(expr.span)),
        }
    }

    fn as_value(&self, address: Address<'a>) -> Value<'a> {
        match address.base {
            Base::Null => Value::Int(self.cx.repr(Type::NULLPTR).wrap(address.offset)),
            _ => Value::Address(address),
        }
    }

    fn compute(&mut self, expr: Expr<'a>) -> Run<Value<'a>> {
        use ExprKind::*;
        let repr = self.cx.repr(expr.ty);
        let unknown = Stop::NotConstant(expr.span);
        let flag = |truth: bool| Value::Int(truth.into());
        Ok(match expr.kind {
            Error => return Err(Stop::Reported),
            Int(bits) => Value::Int(bits),
            Float(value) => Value::Float(value),
            AddressOf(lvalue) => self.lvalue(lvalue).map(|(address, _)| self.as_value(address))?,
            Unary(op, operand) => scalar::unary(op, self.value(operand)?, repr).ok_or(unknown)?,
            Binary(op, a, b) => {
                let operands = (self.value(a)?, self.value(b)?);
                binary(self.cx, op, operands, repr, expr.span)?
            }
            Compare(op, a, b) => {
                flag(scalar::compare(op, self.value(a)?, self.value(b)?, self.cx.repr(a.ty)).ok_or(unknown)?)
            }
            Offset(pointer, count, stride) => {
                let moved = self.pointer(pointer)?.plus(self.integer(count)?.wrapping_mul(stride as u64));
                self.as_value(moved)
            }
            Not(operand) => flag(!self.truth(operand)?),
            And(a, b) => flag(self.truth(a)? && self.truth(b)?),
            Or(a, b) => flag(self.truth(a)? || self.truth(b)?),
            Conditional(condition, yes, no) => {
                self.truth(condition).and_then(|truth| self.value(if truth { yes } else { no }))?
            }
            Convert(operand) => scalar::convert(self.value(operand)?, self.cx.repr(operand.ty), repr).ok_or(unknown)?,
            Assign(..) | Update { .. } => self.modify(expr)?.1,
            Intrinsic(crate::tree::Intrinsic::IsConstantEvaluated, _) => flag(self.cx.rejects_overflow),
            Intrinsic(intrinsic, args) => {
                let values = args.iter().map(|arg| self.value(arg)).collect::<Run<Vec<_>>>()?;
                scalar::intrinsic(intrinsic, &values, self.cx.repr(args.first().ok_or(unknown)?.ty), repr)
                    .ok_or(unknown)?
            }
            Sequence(statements, last) => self.run_inside(statements, expr.span).and_then(|()| self.value(last))?,
            Untyped(_) => return Err(unknown),
            _ => {
                let (address, bits) = self.lvalue(expr)?;
                self.load(address, expr.ty, bits, expr.span)?
            }
        })
    }

    /// Performs an `Assign` or an `Update`, and returns its target and its value.
    fn modify(&mut self, expr: Expr<'a>) -> Run<((Address<'a>, Option<Bits>), Value<'a>)> {
        let (ExprKind::Assign(lvalue, operand) | ExprKind::Update { lvalue, operand, .. }) = expr.kind else {
            return Err(Stop::NotConstant(expr.span));
        };
        let mut value = self.value(operand)?;
        let (address, bits) = self.lvalue(lvalue)?;
        let mut old = None;
        if let ExprKind::Update { op, through, gives_old, .. } = expr.kind {
            let own = self.cx.repr(lvalue.ty);
            let wide = self.cx.repr(through);
            let unknown = Stop::NotConstant(expr.span);
            if let (Some(element), Value::Int(count)) = (self.cx.pointee(lvalue.ty), value) {
                value = Value::Int(count.wrapping_mul(self.cx.size_of(element)));
            }
            let before = self.load(address, lvalue.ty, bits, lvalue.span)?;
            let result =
                binary(self.cx, op, (scalar::convert(before, own, wide).ok_or(unknown)?, value), wide, expr.span)?;
            value = scalar::convert(result, wide, own).ok_or(unknown)?;
            old = gives_old.then_some(before);
        }
        self.store(address, lvalue.ty, bits, value, lvalue.span)?;
        if let (Some(bits), Value::Int(whole)) = (bits, value) {
            value = Value::Int(extend(whole, bits.width.into(), self.cx.is_signed(lvalue.ty)));
        }
        Ok(((address, bits), old.unwrap_or(value)))
    }

    fn local(&mut self, id: VariableId<'a>) -> Address<'a> {
        if let Some(&address) = self.locals.get(&id) {
            return address;
        }
        let address = self.allocate(self.cx.variables[id].ty);
        self.locals.insert(id, address);
        address
    }

    fn lvalue(&mut self, expr: Expr<'a>) -> Run<(Address<'a>, Option<Bits>)> {
        use ExprKind::*;
        let mut inner = |expr| with_stack(|| self.lvalue(expr));
        let address = match expr.kind {
            Variable(id) => match (self.cx.variables[id].storage, self.locals.get(&id)) {
                (_, Some(&address)) => address,
                (crate::entity::Storage::Local(_), _) if self.calls > 0 && !self.cx.variables[id].is_constant => {
                    self.local(id)
                }
                _ => Address::of(Base::Variable(id)),
            },
            Function(id) => Address::of(Base::Function(id)),
            String(bytes) => Address::of(Base::String(bytes)),
            Deref(pointer) => self.pointer(pointer)?,
            Field(whole, offset) => inner(whole)?.0.plus(offset),
            BitField(whole, offset, bits) => return Ok((inner(whole)?.0.plus(offset), Some(bits))),
            Index(array, index) => {
                let low = if let TypeKind::Array { low, .. } = self.cx.kind(array.ty) { low } else { 0 };
                let start = with_stack(|| self.lvalue(array))?.0;
                start.plus(self.integer(index)?.wrapping_sub(low as u64).wrapping_mul(self.cx.size_of(expr.ty)))
            }
            Temporary(id, value, _) => {
                let address = self.local(id);
                self.initialise(address, value).map(|()| address)?
            }
            Conditional(condition, yes, no) if expr.is_glvalue() => {
                let chosen = if self.truth(condition)? { yes } else { no };
                return with_stack(|| self.lvalue(chosen));
            }
            Sequence(statements, last) if expr.is_glvalue() => {
                return self.run_inside(statements, expr.span).and_then(|()| self.lvalue(last));
            }
            Assign(..) | Update { .. } if expr.is_glvalue() => return Ok(self.modify(expr)?.0),
            _ => {
                let address = self.allocate(expr.ty);
                self.initialise(address, expr).map(|()| address)?
            }
        };
        Ok((address, None))
    }

    pub(crate) fn initialise(&mut self, at: Address<'a>, expr: Expr<'a>) -> Run<()> {
        with_stack(|| match expr.kind {
            ExprKind::Aggregate(parts) => {
                self.clear(at, self.cx.size_of(expr.ty), expr.span)?;
                parts.iter().try_for_each(|part| match part.bits {
                    None => self.initialise(at.plus(part.offset), part.value),
                    bits => self
                        .value(part.value)
                        .and_then(|value| self.store(at.plus(part.offset), part.value.ty, bits, value, expr.span)),
                })
            }
            ExprKind::Constructed(id, statements) => {
                self.locals.insert(id, at);
                self.run_inside(statements, expr.span)
            }
            ExprKind::Call(callee, args) => self.call(callee, args, at, expr.span),
            _ if expr.ty.is_void() => self.value(expr).map(drop),
            _ => self.value(expr).and_then(|value| self.store(at, expr.ty, None, value, expr.span)),
        })
    }

    fn call(&mut self, callee: Expr<'a>, args: &'a [Expr<'a>], result: Address<'a>, span: Span) -> Run<()> {
        let Base::Function(id) = self.pointer(callee)?.base else { return Err(Stop::NotConstant(span)) };
        let function = &self.cx.functions[id];
        let builds_static = self.runs_constructors && function.name == crate::names::n::CONSTRUCTOR;
        if !function.cpp.is_constexpr && !function.built_in && !builds_static {
            return Err(Stop::NotConstant(span));
        }
        self.spend(1)?;
        let kept = self.objects.len();
        let mut arguments = Vec::new();
        for arg in args {
            arguments.push(self.allocate(arg.ty));
            self.initialise(arguments[arguments.len() - 1], arg)?;
        }
        // Arguments may have made temporaries, which a returned reference can name.
        let is_disposable = self.objects.len() == kept + args.len();
        self.cx.require_body(id);
        let Body::Checked(body) = self.cx.functions[id].body else { return Err(Stop::NotConstant(span)) };
        if self.calls >= limits::CONSTANT_CALL_DEPTH {
            return Err(Stop::TooMuch);
        }
        let locals = self.cx.functions[id].params.iter().copied().zip(arguments).collect();
        let outer = (std::mem::replace(&mut self.locals, locals), std::mem::replace(&mut self.result, result));
        let own = self.objects.len();
        self.calls += 1;
        let flow = self.run_list(body, Flow::Next);
        self.calls -= 1;
        (self.locals, self.result) = outer;
        self.release(if is_disposable { kept } else { own });
        match flow {
            Ok(Flow::Return) => Ok(()),
            Ok(Flow::Next) if self.cx.signature(id).result.is_void() => Ok(()),
            Err(stop) if !self.cx.functions[id].built_in => Err(stop),
            _ => Err(Stop::NotConstant(span)),
        }
    }

    /// Runs statements inside an expression. A jump out of them is not constant.
    fn run_inside(&mut self, statements: &'a [Stmt<'a>], span: Span) -> Run<()> {
        if self.run_list(statements, Flow::Next)? == Flow::Next { Ok(()) } else { Err(Stop::NotConstant(span)) }
    }

    /// Runs a list of statements. If a jump's label is not in the rest of the list, the list is searched again from its
    /// start.
    fn run_list(&mut self, statements: &'a [Stmt<'a>], mut flow: Flow) -> Run<Flow> {
        with_stack(|| {
            loop {
                let mut has_run = flow == Flow::Next;
                for statement in statements {
                    let before = flow;
                    flow = self.run(statement, flow)?;
                    has_run |= flow != before;
                    if flow == Flow::Return {
                        return Ok(flow);
                    }
                }
                if flow == Flow::Next || !has_run {
                    return Ok(flow);
                }
            }
        })
    }

    fn run(&mut self, statement: &'a Stmt<'a>, flow: Flow) -> Run<Flow> {
        self.spend(1)?;
        match *statement {
            Stmt::Label(label) if flow == Flow::Seek(label) => return Ok(Flow::Next),
            Stmt::Block(statements) => return self.run_list(statements, flow),
            Stmt::Loop(repeated) => return self.run_loop(repeated, flow),
            Stmt::If(_, yes, no) if flow != Flow::Next => {
                let after = self.run_list(yes, flow)?;
                return if after == flow { self.run_list(no, flow) } else { Ok(after) };
            }
            _ if flow != Flow::Next => return Ok(flow),
            Stmt::If(condition, yes, no) => {
                return self.truth(condition).and_then(|truth| self.run_list(if truth { yes } else { no }, flow));
            }
            Stmt::Expr(expr) => _ = self.value(expr)?,
            Stmt::Init(id, value) => {
                let address = self.local(id);
                self.initialise(address, value)?;
            }
            Stmt::Build(lvalue, value) => match self.lvalue(lvalue)? {
                (address, None) => self.initialise(address, value)?,
                (address, bits) => {
                    self.value(value).and_then(|value| self.store(address, lvalue.ty, bits, value, lvalue.span))?
                }
            },
            Stmt::Switch(switch) => {
                let value = self.integer(switch.value)?;
                let case = switch
                    .cases
                    .iter()
                    .find(|&&(first, last, _)| value.wrapping_sub(first) <= last.wrapping_sub(first));
                return Ok(Flow::Seek(case.map_or(switch.default, |case| case.2)));
            }
            Stmt::Label(_) | Stmt::Declare(_) => {}
            Stmt::Goto(label, _) => return Ok(Flow::Seek(label)),
            Stmt::Return(value, _) => {
                return value.map_or(Ok(()), |value| self.initialise(self.result, value)).map(|()| Flow::Return);
            }
            Stmt::Guarded(_, cleanup) => return Err(Stop::NotConstant(cleanup.span)),
            Stmt::Ptx(_) => return Err(Stop::NotConstant(Span::NONE)),
        }
        Ok(Flow::Next)
    }

    fn run_loop(&mut self, repeated: &'a Loop<'a>, mut flow: Flow) -> Run<Flow> {
        loop {
            self.spend(1)?;
            if flow == Flow::Next && !repeated.before.map_or(Ok(true), |condition| self.truth(condition))? {
                return Ok(Flow::Next);
            }
            match self.run_list(repeated.body, flow)? {
                Flow::Seek(label) if label == repeated.labels.exit => return Ok(Flow::Next),
                after if after == Flow::Next || after == Flow::Seek(repeated.labels.next) => flow = Flow::Next,
                after => return Ok(after),
            }
            repeated.step.map(|step| self.value(step)).transpose()?;
            if !repeated.after.map_or(Ok(true), |condition| self.truth(condition))? {
                return Ok(Flow::Next);
            }
        }
    }
}

fn binary<'a>(
    cx: &Context<'a>,
    op: BinaryOp,
    (a, b): (Value<'a>, Value<'a>),
    repr: Repr,
    span: Span,
) -> Run<Value<'a>> {
    let stop = if matches!((a, b), (Value::Int(_), Value::Int(0))) { Stop::DividesByZero } else { Stop::NotConstant };
    cx.binary_value(op, (a, b), repr).ok_or(stop(span))
}
