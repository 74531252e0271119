//! Explicit conversions. C's cast is the first of `static_cast` and `reinterpret_cast` that applies, and may also drop
//! qualifiers and ignore access.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Remark};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};

use super::Choice;
use crate::Parser;
use crate::template::{Arg, Dependence, Form};

impl<'a> Parser<'_, 'a> {
    pub(super) fn named_cast(&mut self) -> Result<Expr<'a>> {
        let word = self.bump();
        self.expect(n::LT)?;
        let ty = self.nested(Self::type_name)?;
        self.close_angle()?;
        let value = self.tracked(Dependence::as_value, |this| this.parenthesised(Self::expression))?;
        self.keyword_cast(word.name, value, ty, self.since(word.span))
    }

    /// Checks C's cast, `(ty)value`.
    pub(crate) fn cast(&mut self, value: Expr<'a>, ty: Type, span: Span) -> Result<Expr<'a>> {
        self.keyword_cast(n::LPAREN, value, ty, span)
    }

    pub(crate) fn keyword_cast(&mut self, word: Name, value: Expr<'a>, ty: Type, span: Span) -> Result<Expr<'a>> {
        if value.ty.is_error() || ty.is_error() {
            return Ok(self.error_expr(span));
        }
        if self.is_dependent(ty) || self.is_dependent(value.ty) {
            return Ok(self.term(Form::Cast(word), &[Arg::Type(ty)], &[value], span));
        }
        let mut reinterprets = word == n::REINTERPRET_CAST;
        let converted = match word {
            _ if value.ty.is_arithmetic() && ty.is_arithmetic() && matches!(word, n::LPAREN | n::STATIC_CAST) => {
                Some(self.convert(self.simplified(value), ty))
            }
            n::STATIC_CAST => self.static_cast(value, ty, false, span)?,
            n::CONST_CAST => self.const_cast(value, ty)?,
            n::REINTERPRET_CAST => self.reinterpret_cast(value, ty, false)?,
            n::DYNAMIC_CAST if self.is_upcast(value, ty) => self.static_cast(value, ty, false, span)?,
            n::DYNAMIC_CAST => return self.unsupported(span, "run-time type information is not supported"),
            _ => match self.static_cast(value, ty, true, span)? {
                None => {
                    reinterprets = !self.differ_in_qualifiers(value, ty);
                    self.reinterpret_cast(value, ty, true)?
                }
                done => done,
            },
        };
        let converted = converted.ok_or_else(|| self.wrong_cast(value, ty, span))?;
        reinterprets |=
            self.pointee(value.ty).zip(self.pointee(ty)).is_some_and(|(from, to)| from.is_void() && !to.is_void());
        let result = self.cast_result(converted, ty, span);
        Ok(if reinterprets && self.cpp && !self.is_library {
            self.with_remark(result, Remark::Reinterprets)
        } else {
            result
        })
    }

    fn cast_result(&self, converted: Expr<'a>, ty: Type, span: Span) -> Expr<'a> {
        if matches!(self.repr(ty), Repr::Aggregate | Repr::Void) || self.referent(ty).is_some() {
            return self.result_as(converted, ty, span);
        }
        // A cast of a bit-field has the full width of its type, even if that is the field's own type.
        let is_value =
            converted.as_int().is_some() || matches!(converted.kind, ExprKind::Float(_) | ExprKind::Convert(_));
        let is_plain = is_value && converted.remark == Remark::None;
        self.expr(if is_plain { converted.kind } else { ExprKind::Convert(converted) }, ty.unqualified(), span)
    }

    /// What the two types point or refer to, if the cast is between pointers or to a reference.
    fn cast_targets(&self, value: Expr<'a>, ty: Type) -> Option<(Type, Type)> {
        self.referent(ty).map(|to| (value.ty, to)).or(self.pointee(self.decayed(value.ty)).zip(self.pointee(ty)))
    }

    fn is_upcast(&mut self, value: Expr<'a>, ty: Type) -> bool {
        self.cast_targets(value, ty).is_some_and(|(from, to)| self.is_kind_of(from, to))
    }

    fn drops_qualifiers(&self, from: Type, to: Type) -> bool {
        let deeper = |&(from, to): &(Type, Type)| self.pointee(from).zip(self.pointee(to));
        std::iter::successors(Some((from, to)), deeper)
            .any(|(from, to)| from.qualifiers() & !to.qualifiers() & !Type::RESTRICT != 0)
    }

    fn wrong_cast(&self, value: Expr<'a>, ty: Type, span: Span) -> Failed {
        self.error(
            Code::Type,
            span,
            format!("`{}` cannot be cast to `{}`", self.argument_text(value), self.type_text(ty)),
        )
    }

    /// The value, or the pointer for a reference, if `static_cast` applies. `is_loose` is for C's cast.
    fn static_cast(&mut self, value: Expr<'a>, ty: Type, is_loose: bool, span: Span) -> Result<Option<Expr<'a>>> {
        if ty.is_void() {
            return self.discarded(value).map(|value| Some(self.expr(ExprKind::Convert(value), Type::VOID, span)));
        }
        if self.as_record(ty).is_some() {
            return self.require_concrete(ty, span).and_then(|()| self.construct(ty, &[value], true, span)).map(Some);
        }
        let is_reference = self.referent(ty).is_some();
        let targets = self.cast_targets(value, ty).filter(|&(from, to)| is_loose || !self.drops_qualifiers(from, to));
        let suits_category =
            value.category == Category::Lvalue || matches!(self.kind(ty), TypeKind::RvalueReference(_));
        if let Some((from, to)) =
            targets.filter(|_| !is_reference || suits_category && !matches!(value.kind, ExprKind::BitField(..)))
            && (self.is_kind_of(from, to) || self.is_kind_of(to, from))
        {
            let (derived, base) = if self.is_kind_of(to, from) { (to, from) } else { (from, to) };
            if is_loose {
                self.without_access(|this| this.check_base(derived, base, span))?
            } else {
                self.check_base(derived, base, span)?
            }
            if !is_reference {
                return self.rvalue(value).and_then(|pointer| self.scalar_converted(pointer, ty)).map(Some);
            }
            let object = self.materialised(value).and_then(|object| self.related_object(object, to))?;
            return Ok(Some(self.address_of(object)));
        }
        let is_explicit = |this: &mut Self| match is_reference {
            true => !matches!(this.reference_conversion(value, ty, true), Choice::None),
            false => !matches!(this.user_conversion(value, ty, true), Choice::None),
        };
        let is_direct = self.cpp
            && (self.rank(value, ty, true).is_some() || self.as_record(value.ty).is_some() && is_explicit(self));
        if is_direct
            || value.overloads().is_some() && self.rank(value, ty, false).is_some()
            || value.ty.unqualified() == Type::NULLPTR && ty.unqualified() == Type::BOOL
        {
            return self.directly_converted(value, ty).map(Some);
        }
        if is_reference {
            return Ok(None);
        }
        let value = self.rvalue(value)?;
        let is_number = |this: &Self, ty| this.is_number(ty) || matches!(this.kind(ty), TypeKind::Enum(_));
        let is_inverse = match (self.member_pointer(value.ty), self.member_pointer(ty)) {
            (Some((from, a)), Some((to, b))) => {
                a.unqualified() == b.unqualified()
                    && (is_loose || !self.drops_qualifiers(a, b))
                    && self.is_kind_of(from, to)
            }
            _ => {
                is_number(self, value.ty) && is_number(self, ty)
                    || targets.is_some_and(|(from, to)| from.is_void() && self.as_function(to).is_none())
            }
        };
        if !is_inverse && self.is_library_class(value.ty) && ty.is_arithmetic() && !self.is_substituting() {
            return self.converted(value, Type::FLOAT).map(|value| Some(self.convert(value, ty)));
        }
        is_inverse.then(|| self.scalar_converted(value, ty)).transpose()
    }

    /// Whether the cast changes nothing but qualifiers.
    fn differ_in_qualifiers(&self, value: Expr<'a>, ty: Type) -> bool {
        let (from, to) = self
            .referent(ty)
            .map_or((self.decayed(value.ty), ty), |to| (self.pointer_to(value.ty), self.pointer_to(to)));
        let levels = std::iter::successors(self.similar_level(from, to), |&(a, b)| self.similar_level(a, b));
        levels.last().is_some_and(|(a, b)| a.unqualified() == b.unqualified())
    }

    fn const_cast(&mut self, value: Expr<'a>, ty: Type) -> Result<Option<Expr<'a>>> {
        let value = self.resolved(value)?;
        if self.differ_in_qualifiers(value, ty) { self.reinterpret_cast(value, ty, true) } else { Ok(None) }
    }

    fn reinterpret_cast(&mut self, value: Expr<'a>, ty: Type, is_loose: bool) -> Result<Option<Expr<'a>>> {
        let value = self.resolved(value)?;
        if !is_loose
            && !self.is_library
            && self.cast_targets(value, ty).is_some_and(|(from, to)| self.drops_qualifiers(from, to))
        {
            return Ok(None);
        }
        if self.referent(ty).is_some() {
            let suits = value.category == Category::Lvalue
                || matches!(self.kind(ty), TypeKind::RvalueReference(_))
                || !self.is_substituting();
            return suits.then(|| self.materialised(value).map(|lvalue| self.address_of(lvalue))).transpose();
        }
        let value = self.rvalue(value)?;
        let is_pointer = |ty: Type| self.pointee(ty).is_some();
        let is_integer =
            |ty| matches!(self.repr(ty), Repr::Int { .. } | Repr::Bool) && self.member_pointer(ty).is_none();
        let is_allowed = match self.member_pointer(value.ty).zip(self.member_pointer(ty)) {
            Some(_) => self.repr(value.ty) == self.repr(ty),
            None if !self.is_substituting() => {
                is_integer(value.ty)
                    && is_integer(ty)
                    && (is_loose
                        || is_pointer(ty)
                        || is_pointer(value.ty)
                        || value.ty.unqualified() == Type::NULLPTR
                        || value.ty.unqualified() == ty.unqualified())
            }
            None if is_pointer(ty) => is_integer(value.ty) && value.ty.unqualified() != Type::NULLPTR,
            None if is_pointer(value.ty) || value.ty.unqualified() == Type::NULLPTR => {
                ty.is_integer() && self.size_of(ty) >= self.size_of(value.ty)
            }
            None => is_integer(ty) && value.ty.unqualified() == ty.unqualified(),
        };
        Ok(is_allowed.then(|| self.convert(value, ty)))
    }

    pub(super) fn referred(&self, pointer: Expr<'a>, reference: Type, span: Span) -> Expr<'a> {
        let target = self.referent(reference).unwrap_or(Type::ERROR);
        let lvalue = self.expr(ExprKind::Deref(self.retyped(pointer, reference.unqualified())), target, span);
        let is_rvalue =
            matches!(self.kind(reference), TypeKind::RvalueReference(_)) && self.as_function(target).is_none();
        if is_rvalue { self.in_category(lvalue, Category::Xvalue) } else { lvalue }
    }
}
