//! Constant expressions.
//!
//! Operations on literals are folded as the tree is built. Everything else is run by the interpreter in `machine`. Its
//! objects are plain bytes, so it serves static initialisers, Pascal's typed constants and `constexpr` functions alike.

mod call;
mod machine;
mod memory;
mod scalar;
mod statement;
mod view;

pub(crate) use scalar::float_bits;

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_middle::Space;
use rustc_hash::FxHashMap;

use crate::context::{Context, Failed, Result};
use crate::entity::{FunctionId, Storage, VariableId};
use crate::limits;
use crate::names::n;
use crate::tree::{BinaryOp, Expr, ExprKind};
use crate::types::{Repr, Type};
use machine::{Fault, Machine, Run, Stop, unknown};
use memory::ObjectId;
use view::{UnionKey, ViewId};

/// What an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base<'a> {
    /// The offset is the address, as in a hand-written `offsetof`.
    Null,
    Variable(VariableId<'a>),
    Function(FunctionId<'a>),
    String(&'a [u8]),
    /// One of the interpreter's own objects, which live only while it runs.
    Object(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    pub base: Base<'a>,
    pub offset: u64,
    view: ViewId,
}

/// The result of an expression. An aggregate is represented by its address.
#[derive(Clone, Copy, Debug)]
enum Value<'a> {
    /// An integer, extended according to its type's sign.
    Int(u128),
    Float(f64),
    Address(Address<'a>),
}

/// A constant as it lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct ConstantData<'a> {
    /// The leading bytes. The rest are zero.
    pub bytes: &'a [u8],
    /// The addresses that the constant holds, sorted by offset.
    pub addresses: &'a [(u64, Address<'a>)],
    /// The active member of each union in the constant, sorted. A union that is not listed has its first.
    pub variants: &'a [(UnionKey, u8)],
}

impl<'a> ConstantData<'a> {
    pub fn of(bytes: &'a [u8], addresses: &'a [(u64, Address<'a>)]) -> Self {
        ConstantData { bytes, addresses, variants: &[] }
    }

    /// Reads bits that start in the byte at `offset`.
    pub fn bits_at(&self, offset: u64, bits: crate::types::Bits) -> u128 {
        memory::bits_at(self.bytes, offset, bits)
    }
}

impl<'a> Context<'a> {
    /// The value of a literal, or of a constant scalar variable.
    #[inline]
    fn known(&self, expr: Expr<'a>) -> Option<Value<'a>> {
        match expr.kind {
            ExprKind::Int(_) | ExprKind::WideInt(..) => self.wide_bits(expr).map(Value::Int),
            ExprKind::Float(value) => Some(Value::Float(value)),
            ExprKind::Variable(id) if self.variables[id].lacks_constexpr && self.keeps_overflow() => None,
            ExprKind::Variable(id) if self.variables[id].is_constant => {
                let data = self.variables[id].constant_data.filter(|data| data.addresses.is_empty())?;
                let repr = Some(self.repr(expr.ty)).filter(|&repr| repr != Repr::Aggregate)?;
                Some(scalar::from_bits(memory::bits_at(data.bytes, 0, memory::whole_bits(repr)), repr))
            }
            _ => None,
        }
    }

    fn literal(&self, value: Value<'a>, ty: Type, span: Span) -> Option<Expr<'a>> {
        match value {
            Value::Int(bits) if self.repr(ty).is_wide() => Some(self.wide_int(bits, ty.unqualified(), span)),
            Value::Int(bits) => Some(self.expr(ExprKind::Int(bits as u64), ty.unqualified(), span)),
            Value::Float(value) => Some(self.expr(ExprKind::Float(value), ty.unqualified(), span)),
            Value::Address(_) => None,
        }
    }

    /// Replaces a constant scalar variable by its literal. Any other node is returned unchanged.
    #[inline]
    pub fn simplified(&self, expr: Expr<'a>) -> Expr<'a> {
        match expr.kind {
            ExprKind::Variable(_) => {
                self.known(expr).and_then(|value| self.literal(value, expr.ty, expr.span)).unwrap_or(expr)
            }
            _ => expr,
        }
    }

    /// As [`Self::expr`], but an operation on literals gives a literal.
    pub fn folded(&self, kind: ExprKind<'a>, ty: Type, span: Span) -> Expr<'a> {
        // A NaN is not folded, because the device chooses its bits.
        let value = self.fold(kind, ty).filter(|value| !matches!(value, Value::Float(value) if value.is_nan()));
        value.and_then(|value| self.literal(value, ty, span)).unwrap_or_else(|| self.expr(kind, ty, span))
    }

    #[inline]
    fn fold(&self, kind: ExprKind<'a>, ty: Type) -> Option<Value<'a>> {
        let truth = |expr| self.known(expr).map(scalar::truth);
        let flag = match kind {
            ExprKind::Convert(operand) if !ty.is_void() => {
                let to = self.repr(ty);
                let value =
                    self.known(operand).filter(|&it| !(self.keeps_overflow() && scalar::is_out_of_range(it, to)));
                return scalar::convert(value?, self.repr(operand.ty), to);
            }
            ExprKind::Unary(op, operand) => return scalar::unary(op, self.known(operand)?, self.repr(ty)),
            ExprKind::Binary(op, a, b) => {
                return self.binary_value(op, (self.known(a)?, self.known(b)?), self.repr(ty));
            }
            ExprKind::Conditional(condition, yes, no) => {
                let [yes, no] = [self.known(yes)?, self.known(no)?];
                return Some(if truth(condition)? { yes } else { no });
            }
            ExprKind::Compare(op, a, b) => scalar::compare(op, self.known(a)?, self.known(b)?, self.repr(a.ty))?,
            ExprKind::Not(operand) => !truth(operand)?,
            ExprKind::And(a, b) => truth(a)? && truth(b)?,
            ExprKind::Or(a, b) => truth(a)? || truth(b)?,
            _ => return None,
        };
        Some(Value::Int(flag.into()))
    }

    #[inline]
    fn binary_value(&self, op: BinaryOp, (a, b): (Value<'a>, Value<'a>), repr: Repr) -> Option<Value<'a>> {
        scalar::binary(op, a, b, repr).filter(|_| !(self.keeps_overflow() && scalar::overflows(op, a, b, repr)))
    }

    /// Whether an operation that overflows is left unfolded. In C++ a constant expression may reach it later, and must
    /// then fail.
    fn keeps_overflow(&self) -> bool {
        let is_cpp =
            |function: FunctionId<'a>| self.functions[function].cpp.is_constexpr && !self.functions[function].wraps;
        self.rejects_overflow || self.frame.function.is_some_and(is_cpp)
    }

    /// The steps that an evaluation may take. After an error they are few, so that the next errors come quickly.
    fn step_limit(&self, is_required: bool) -> u32 {
        let is_generous = (is_required || self.rejects_overflow) && self.error_count() == 0;
        if is_generous { limits::CONSTANT_STEPS } else { limits::TRIED_CONSTANT_STEPS }
    }

    fn run_scalar(&mut self, expr: Expr<'a>, is_required: bool) -> Run<Expr<'a>> {
        if matches!(expr.kind, ExprKind::Int(_) | ExprKind::WideInt(..) | ExprKind::Float(_)) {
            return Ok(expr);
        }
        let steps = self.step_limit(is_required);
        let value = Machine::new(self, steps).run_whole(|machine| machine.value(expr))?;
        self.literal(value, expr.ty, expr.span).filter(|_| !expr.ty.is_void()).ok_or(unknown(expr.span))
    }

    /// The `Int`, `WideInt` or `Float` that a scalar equals, if it is a constant.
    pub fn try_evaluate(&mut self, expr: Expr<'a>) -> Option<Expr<'a>> {
        self.run_scalar(expr, false).ok()
    }

    /// As [`Self::try_evaluate`], but reports an error if the expression is not constant.
    pub fn evaluate(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        self.run_scalar(expr, true).map_err(|stop| self.report_stop(stop, expr.span))
    }

    /// Evaluates an expression of any type to bytes, if it is constant. `owner` is the variable that it initialises.
    /// If that is not a local variable, each temporary that the result points to becomes a static variable.
    pub fn try_constant_data(&mut self, expr: Expr<'a>, owner: Option<VariableId<'a>>) -> Option<&'a ConstantData<'a>> {
        self.evaluate_to_data(expr, owner, false).ok()
    }

    /// Evaluates a static variable's initialiser, and reports an error if it is not constant.
    pub fn constant_data(&mut self, expr: Expr<'a>) -> Result<&'a ConstantData<'a>> {
        self.constant_data_for(expr, None)
    }

    pub fn constant_data_for(&mut self, expr: Expr<'a>, owner: Option<VariableId<'a>>) -> Result<&'a ConstantData<'a>> {
        self.evaluate_to_data(expr, owner, true).map_err(|stop| self.report_stop(stop, expr.span))
    }

    fn evaluate_to_data(
        &mut self,
        expr: Expr<'a>,
        owner: Option<VariableId<'a>>,
        is_required: bool,
    ) -> Run<&'a ConstantData<'a>> {
        if let Some(bits) = self.known(expr).and_then(|value| scalar::to_bits(value, self.repr(expr.ty))) {
            let bytes = self.list(&bits.to_le_bytes()[..self.size_of(expr.ty) as usize]);
            return Ok(self.arena.alloc(ConstantData::of(bytes, &[])));
        }
        let storage = owner.map(|id| self.variables[id].storage);
        let steps = self.step_limit(is_required);
        let size = self.size_of(expr.ty);
        let mut machine = Machine::new(self, steps);
        machine.runs_constructors = matches!(storage, Some(Storage::Static(_)));
        let object = machine.allocate(expr.ty);
        let destination = Address::of(Base::Object(object));
        // The variable's object can stand in for it only if the expression gives all of it.
        machine.owner =
            owner.filter(|&id| machine.cx.size_of(machine.cx.variables[id].ty) == size).map(|id| (id, destination));
        if machine.cx.repr(expr.ty) == Repr::Aggregate {
            machine.clear(destination, size, expr.span)?;
        }
        machine.run_whole(|machine| machine.initialise(destination, expr))?;
        let keeps_temporaries = matches!(storage, Some(Storage::Static(_) | Storage::Host));
        let mut kept = owner.map(|owner| (object, owner)).into_iter().collect();
        machine.kept_data(object, &mut kept, keeps_temporaries, expr.span)
    }

    fn report_stop(&self, stop: Stop, span: Span) -> Failed {
        let (culprit, fault) = match stop {
            Stop::At(culprit, fault) => (culprit, fault),
            Stop::Reported => return Failed,
            Stop::TooMuch => {
                let steps = self.step_limit(true);
                let calls = limits::CONSTANT_CALL_DEPTH;
                let bytes = limits::CONSTANT_BYTES;
                let message =
                    format!("this constant takes more than {steps} steps, {calls} nested calls or {bytes} bytes");
                return self.error(Code::Limit, span, message);
            }
        };
        let reason = match fault {
            Fault::NotConstant => "this is known only when the code runs",
            Fault::NotConstexpr => "this calls a function that is not `constexpr`",
            Fault::DividesByZero => "this divides by zero",
            Fault::Overflows => "the result of this does not fit its type",
            Fault::OutOfBounds => "this is out of bounds",
            Fault::NullPointer => "this goes through a null pointer",
            Fault::Uninitialised => "this has not been given a value",
            Fault::Dangling => "this uses an object whose lifetime has ended",
            Fault::Inactive => "this uses a member of a union that is not the active one",
            Fault::Reinterprets => "this cast reinterprets an address",
            Fault::ChangesConst => "this changes a `const` object",
            Fault::LacksConstexpr => "this reads a variable that is `const`, but not `constexpr`",
            Fault::BadDelete => "this frees something that the matching `new` did not allocate",
            Fault::Leak => "what this allocates is never freed",
        };
        self.report(Diagnostic::error(Code::NotConstant, span, "a constant is needed here").label(culprit, reason))
    }
}

impl<'a> Machine<'_, 'a> {
    /// Runs a whole constant expression, which must free all that it allocates.
    fn run_whole<R>(&mut self, evaluate: impl FnOnce(&mut Self) -> Run<R>) -> Run<R> {
        let result = self.full_expression(evaluate)?;
        self.memory.leak().map_or(Ok(result), |span| Err(Stop::At(span, Fault::Leak)))
    }

    /// Copies an object out of the machine. `kept` has the variable for each object that outlives the evaluation.
    fn kept_data(
        &mut self,
        id: ObjectId,
        kept: &mut FxHashMap<ObjectId, VariableId<'a>>,
        keeps_temporaries: bool,
        span: Span,
    ) -> Run<&'a ConstantData<'a>> {
        let object = self.memory.as_bytes(id, 0..0, span)?;
        let bytes = self.cx.list(&object.bytes);
        let mut addresses: Vec<(u64, Address)> = std::mem::take(&mut object.addresses).into_iter().collect();
        let variants: Vec<(UnionKey, u8)> = std::mem::take(&mut object.variants).into_iter().collect();
        for (_, address) in &mut addresses {
            address.view = ViewId::NONE;
            if let Base::Object(target) = address.base {
                address.base = Base::Variable(match kept.get(&target) {
                    Some(&variable) => variable,
                    None if keeps_temporaries => with_stack(|| self.keep_temporary(target, kept, span))?,
                    None => return Err(unknown(span)),
                });
            }
            let is_static = |id: VariableId<'a>| match self.cx.variables[id].storage {
                Storage::Static(_) => true,
                Storage::Host => self.cx.variables[id].is_constant,
                Storage::Local(_) => false,
            };
            if matches!(address.base, Base::Variable(id) if !is_static(id)) {
                return Err(unknown(span));
            }
        }
        Ok(self.cx.arena.alloc(ConstantData {
            bytes,
            addresses: self.cx.list(&addresses),
            variants: self.cx.list(&variants),
        }))
    }

    /// Makes a static variable of a temporary whose lifetime a static reference has extended.
    fn keep_temporary(
        &mut self,
        id: ObjectId,
        kept: &mut FxHashMap<ObjectId, VariableId<'a>>,
        span: Span,
    ) -> Run<VariableId<'a>> {
        let ty = self.memory.as_bytes(id, 0..0, span)?.ty;
        let variable = self.cx.new_variable(n::EMPTY, ty, Storage::Static(Space::Global), span);
        let is_first = kept.len() == 1;
        kept.insert(id, variable);
        let data = self.kept_data(id, kept, true, span)?;
        self.cx.variables[variable].constant_data = Some(data);
        // The first temporary is the one that the reference itself is bound to.
        let referent = self.owner.and_then(|owner| self.cx.referent(self.cx.variables[owner.0].ty));
        let is_const = ty.is_const() || is_first && referent.is_some_and(Type::is_const);
        let element = std::iter::successors(Some(ty), |&ty| self.cx.element(ty)).last().unwrap_or(ty);
        let has_mutable = self.cx.as_record(element).is_some_and(|id| !self.cx.records[id].class.mutables.is_empty());
        self.cx.variables[variable].is_constant = is_const && !has_mutable;
        Ok(variable)
    }
}
