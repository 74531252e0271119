//! Calls in the constant evaluator, and the heap that C++20 gives it.

use gpuc_base::Span;
use smallvec::SmallVec;

use super::machine::{Fault, Home, Machine, Run, Stop, unknown};
use super::statement::Flow;
use super::{Address, Base, Value};
use crate::entity::{Body, FunctionId};
use crate::limits;
use crate::names::n;
use crate::tree::{Expr, ExprKind, Stmt};

/// The steps that a call counts for, beyond those of its arguments and its body.
const CALL_STEPS: u32 = 4;

impl<'a> Machine<'_, 'a> {
    /// Runs a call. An aggregate result is built at `result`, and a scalar one is returned.
    pub(super) fn call(
        &mut self,
        callee: Expr<'a>,
        args: &'a [Expr<'a>],
        result: Option<Address<'a>>,
        span: Span,
    ) -> Run<Value<'a>> {
        let id = match callee.kind {
            ExprKind::Function(id) => id,
            _ => match self.pointer(callee)?.base {
                Base::Function(id) => id,
                _ => return Err(unknown(span)),
            },
        };
        let function = &self.cx.functions[id];
        let is_built_in = function.built_in;
        let builds_static = self.runs_constructors && function.name == n::CONSTRUCTOR;
        if !function.cpp.is_constexpr && !is_built_in && !builds_static {
            return Err(Stop::At(span, Fault::NotConstexpr));
        }
        if is_built_in && let Some(value) = self.memory_routine(id, args, span)? {
            return Ok(value);
        }
        self.spend(CALL_STEPS)?;
        let mut arguments = SmallVec::<[(Address<'a>, bool); 4]>::new();
        for &arg in args {
            let is_copied = !self.cx.is_passed_by_reference(arg.ty);
            let address =
                if is_copied { Address::of(Base::Object(self.allocate(arg.ty))) } else { self.lvalue(arg)?.0 };
            if is_copied {
                self.initialise(address, arg)?;
            }
            arguments.push((address, is_copied));
        }
        let outcome = self.body_of(id, span).and_then(|body| self.run_body(id, body, &arguments, result, span));
        match outcome {
            // The library's lines mean nothing to a user.
            Err(Stop::At(_, fault)) if is_built_in => Err(Stop::At(span, fault)),
            _ => outcome,
        }
    }

    fn body_of(&mut self, id: FunctionId<'a>, span: Span) -> Run<&'a [Stmt<'a>]> {
        if let Body::Deferred = self.cx.functions[id].body {
            // The body also serves calls at run time, so what it folds must not depend on this evaluation.
            let outer = (std::mem::take(&mut self.cx.rejects_overflow), std::mem::take(&mut self.cx.is_pedantic));
            self.cx.require_body(id);
            (self.cx.rejects_overflow, self.cx.is_pedantic) = outer;
        }
        if let Body::Checked(body) = self.cx.functions[id].body { Ok(body) } else { Err(unknown(span)) }
    }

    /// Each argument is an object, and whether it is a copy that ends with the call.
    fn run_body(
        &mut self,
        id: FunctionId<'a>,
        body: &'a [Stmt<'a>],
        arguments: &[(Address<'a>, bool)],
        result: Option<Address<'a>>,
        span: Span,
    ) -> Run<Value<'a>> {
        if self.depth as usize >= limits::CONSTANT_CALL_DEPTH {
            return Err(Stop::TooMuch);
        }
        let outer_function = self.function.replace(id);
        let outer_result = std::mem::replace(&mut self.result, result);
        let bound = self.bound.len();
        let owned = self.owned.len();
        self.depth += 1;
        for (&param, &(address, _)) in self.cx.functions[id].params.iter().zip(arguments) {
            self.bind(Home::of(param), address);
        }
        match self.run_list(body, Flow::Next)? {
            Flow::Return => {}
            Flow::Next => self.leave(None, span)?,
            Flow::Seek(_) => return Err(unknown(span)),
        }
        for home in self.bound.drain(bound..) {
            self.homes.remove(&(self.depth, home));
        }
        for object in self.owned.drain(owned..) {
            self.memory.release(object);
        }
        for argument in arguments {
            if let (Address { base: Base::Object(object), .. }, true) = *argument {
                self.memory.release(object);
            }
        }
        self.depth -= 1;
        self.function = outer_function;
        self.result = outer_result;
        Ok(self.returned)
    }

    /// Gives the current call its result.
    pub(super) fn leave(&mut self, value: Option<Expr<'a>>, span: Span) -> Run<()> {
        let function = self.function.ok_or(unknown(span))?;
        let ty = self.cx.signature(function).result;
        self.returned = match (value, self.result, self.cx.functions[function].result) {
            (Some(value), Some(at), _) => {
                self.full_expression(|this| this.initialise(at, value)).map(|()| Value::Int(0))?
            }
            (Some(value), None, _) => self.full_expression(|this| this.value(value))?,
            (None, at, Some(variable)) => {
                let from = self.variable(variable);
                let value = self.load((from, None), ty, span)?;
                at.map_or(Ok(()), |at| self.store((at, None), ty, value, span)).map(|()| value)?
            }
            (None, ..) if ty.is_void() => Value::Int(0),
            (None, ..) => return Err(Stop::At(span, Fault::Uninitialised)),
        };
        Ok(())
    }

    /// Runs a routine of the library that allocates, frees or copies memory. Returns `None` for any other routine.
    fn memory_routine(&mut self, id: FunctionId<'a>, args: &'a [Expr<'a>], span: Span) -> Run<Option<Value<'a>>> {
        let is_placement = args.get(1).is_some_and(|_| {
            self.cx.signature(id).params.get(1).is_some_and(|&second| self.cx.pointee(second).is_some())
        });
        let has_heap = self.is_strict && self.cx.request.standard >= 20 && !is_placement;
        let name = self.cx.text(self.cx.functions[id].name);
        let is_array = name.ends_with("[]");
        Ok(Some(match (name, args) {
            ("memcpy" | "memmove", &[to, from, size]) => self.copy_bytes([to, from, size], span)?,
            ("operator new" | "operator new[]", [size, others @ ..]) if has_heap => {
                let size = self.integer(size)? as u64;
                others.iter().try_for_each(|other| self.discard(other))?;
                Value::Address(Address::of(Base::Object(self.memory.allocate_on_heap(size, is_array, span))))
            }
            ("operator delete" | "operator delete[]", [pointer, others @ ..]) if has_heap => {
                let address = self.pointer(pointer)?;
                others.iter().try_for_each(|other| self.discard(other))?;
                if address != Address::of(Base::Null) && !self.memory.free(address, is_array) {
                    return Err(Stop::At(span, Fault::BadDelete));
                }
                Value::Int(0)
            }
            _ => return Ok(None),
        }))
    }
}
