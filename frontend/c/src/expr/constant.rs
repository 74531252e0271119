//! Places where C++ needs a constant, and the narrowing conversions that constants escape.

use gpuc_base::{Code, Diagnostic};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::Storage;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};

use super::Choice;
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// Runs `work` on a manifestly constant expression, in which C++ refuses undefined behaviour.
    pub(crate) fn manifestly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx.rejects_overflow, self.cpp);
        let result = work(self);
        self.cx.rejects_overflow = outer;
        result
    }

    /// As [`Self::manifestly`]. If `is_pedantic`, the rules that static initialisers may break hold too.
    pub(crate) fn pedantically<T>(&mut self, is_pedantic: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx.is_pedantic, is_pedantic && !self.is_library);
        let result = self.manifestly(work);
        self.cx.is_pedantic = outer;
        result
    }

    /// Whether a constant expression may read a variable of this type only if it is `constexpr`.
    pub(crate) fn needs_constexpr(&self, ty: Type) -> bool {
        self.cpp
            && !self.is_library
            && !ty.is_integer()
            && !matches!(self.kind(ty), TypeKind::Enum(_))
            && self.referent(ty).is_none()
    }

    /// Parses or substitutes a constant expression. It captures nothing, and never runs on the device.
    pub(crate) fn in_constant<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.cx.c_mut().body.is_in_decltype);
        let result = self.manifestly(|this| this.unevaluated(read));
        self.cx.c_mut().body.is_in_decltype = outer;
        result
    }

    /// The literal that a scalar equals.
    pub(crate) fn constant(&mut self, value: Expr<'a>) -> Result<Expr<'a>> {
        if self.is_dependent(value.ty) {
            self.check_expanded(0)?;
            return self.unsupported(value.span, "a dependent value is not supported here");
        }
        self.manifestly(|this| this.cx.evaluate(value))
    }

    pub(crate) fn constant_truth(&mut self, condition: Expr<'a>) -> Result<bool> {
        let truth = if self.is_dependent(condition.ty) {
            condition
        } else {
            self.in_constant(|this| this.condition(condition)).map(|it| self.convert(it, Type::BOOL))?
        };
        Ok(self.pedantically(true, |this| this.constant(truth))?.as_int() != Some(0))
    }

    /// Replaces the call of a `consteval` function by its value, unless an enclosing evaluation will run it.
    pub(crate) fn immediately(&mut self, call: Expr<'a>) -> Result<Expr<'a>> {
        if self.c().body.is_unevaluated
            || self.frame.function.is_none_or(|caller| self.functions[caller].cpp.is_consteval)
        {
            return Ok(call);
        }
        if call.ty.is_void() {
            return self
                .constant(
                    self.sequence(&[gpuc_frontend_core::tree::Stmt::Expr(call)], self.int(0, Type::INT, call.span)),
                )
                .map(|_| self.zero(Type::VOID, call.span));
        }
        let value = if call.is_glvalue() { self.address_of(call) } else { call };
        let holder = self.cx.new_variable(n::EMPTY, value.ty, Storage::Host, call.span);
        self.cx.variables[holder].constant_data = Some(self.manifestly(|this| this.cx.constant_data(value))?);
        self.cx.variables[holder].is_constant = true;
        let result = self.as_value(self.simplified(self.expr(ExprKind::Variable(holder), value.ty, call.span)));
        Ok(if call.is_glvalue() { self.like_category(self.cx.deref(result, call.span), call) } else { result })
    }

    /// Refuses a narrowing conversion. As under nvcc, one of a value that is not constant is only a warning, unless
    /// `is_strict` or it decides a substitution.
    pub(crate) fn refuse_narrowing(&mut self, value: Expr<'a>, to: Type, is_strict: bool) -> Result<()> {
        let to = self.referent(to).unwrap_or(to).unqualified();
        if !self.cpp
            || self.is_library && !self.is_substituting()
            || !to.is_arithmetic()
            || value.ty.unqualified() == to
            || self.c().allows_narrowing && !is_strict
        {
            return Ok(());
        }
        let Some(is_constant) = self.narrowing(value, to) else { return Ok(()) };
        let message = format!("`{}` narrows to `{}`", self.type_text(value.ty), self.type_text(to));
        if is_constant || is_strict || self.is_substituting() {
            return Err(self.report(Diagnostic::error(Code::Type, value.span, message).help("write a cast")));
        }
        if self.diagnostics.borrow().as_slice().iter().rev().take(64).all(|known| known.span != value.span) {
            self.warn(Code::Type, value.span, message);
        }
        Ok(())
    }

    fn range_of(&self, ty: Type) -> (i128, u128) {
        let unused = 128 - 8 * self.size_of(ty) as u32;
        match self.repr(ty) {
            Repr::Bool => (0, 1),
            repr if repr.is_signed() => (i128::MIN >> unused, u128::MAX >> (unused + 1)),
            _ => (0, u128::MAX >> unused),
        }
    }

    /// Whether the value is a constant, if its conversion narrows.
    fn narrowing(&mut self, mut value: Expr<'a>, to: Type) -> Option<bool> {
        if self.as_record(value.ty).is_some() {
            let Choice::One(function) = self.user_conversion(value, to, false) else { return None };
            value = self.substitution(|this| this.call_conversion(function, value))?;
        }
        let (low, high) = match (self.kind(value.ty), value.kind) {
            (TypeKind::Pointer(_) | TypeKind::Array { .. } | TypeKind::MemberPointer(..), _) => {
                return (to == Type::BOOL).then_some(false);
            }
            (TypeKind::Enum(id), _) if !self.enums[id].is_fixed => {
                (self.enums[id].low.into(), self.enums[id].high.max(0) as u128)
            }
            (_, ExprKind::BitField(_, _, bits)) => (
                if self.is_signed(value.ty) { -1 << (bits.width - 1) } else { 0 },
                (1 << (bits.width - u8::from(self.is_signed(value.ty)))) - 1,
            ),
            _ if value.ty.is_float() && to.is_float() => (0, 0),
            _ if self.is_number(value.ty) => self.range_of(value.ty),
            _ => return None,
        };
        let is_safe = match (value.ty.is_float(), to.is_float()) {
            (true, true) => value.ty.position() <= to.position(),
            (false, false) => self.range_of(to).0 <= low && high <= self.range_of(to).1,
            _ => false,
        };
        if is_safe {
            return None;
        }
        let Some(literal) = self.manifestly(|this| this.cx.try_evaluate(value)) else { return Some(false) };
        let fits = match (literal.kind, self.convert(literal, to).kind) {
            (ExprKind::Float(own), made) => {
                to.is_float() && (!own.is_finite() || matches!(made, ExprKind::Float(made) if made.is_finite()))
            }
            (ExprKind::Int(bits), ExprKind::Float(made)) => made as i128 == self.widened(bits, literal.ty),
            (ExprKind::Int(bits), _) => {
                let number = self.widened(bits, literal.ty);
                self.range_of(to).0 <= number && (number < 0 || number as u128 <= self.range_of(to).1)
            }
            _ => self.size_of(to) == 16,
        };
        // gpuc can run CUDA's built-ins at compile time, and nvcc cannot, so what calls a function counts as not constant.
        let mut callees = Vec::new();
        super::exception::add_callees(value, &mut callees);
        (!fits).then_some(callees.is_empty())
    }

    pub(crate) fn integer_constant(&mut self) -> Result<(i128, gpuc_base::Span)> {
        let value =
            self.nested(|this| if this.cpp { this.in_constant(Self::conditional) } else { this.conditional() })?;
        let value = self.integer_operand(value)?;
        Ok((self.integer_value(value)?, value.span))
    }

    pub(crate) fn integer_value(&mut self, value: Expr<'a>) -> Result<i128> {
        match self.constant(value)?.as_int() {
            Some(bits) => Ok(self.widened(bits, value.ty)),
            None if value.ty.is_error() => Err(Failed),
            None => self.unsupported(value.span, "a constant of more than 64 bits is not supported here"),
        }
    }
}
