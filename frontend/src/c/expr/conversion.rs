//! Implicit conversions: doing them, and ranking them for overloads.

use std::cmp::Ordering;

use gpuc_base::{Code, Diagnostic};

use super::Untyped;
use crate::c::Parser;
use crate::context::{Failed, Result};
use crate::entity::FunctionId;
use crate::names::n;
use crate::scope::Callable;
use crate::tree::{Category, CompareOp, Expr, ExprKind};
use crate::types::{Repr, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Exact,
    Promotion,
    Conversion,
    Ellipsis,
}

/// How well an argument suits a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Rank<'a> {
    /// The constructor or conversion function that is used. `grade` is then that of what follows it.
    pub via: Option<FunctionId<'a>>,
    pub is_user: bool,
    pub grade: Grade,
    /// How far away a base class is.
    pub distance: u32,
    /// The qualifiers of what a pointer or a reference leads to.
    pub qualifiers: Option<u32>,
    /// For a reference, whether it is an lvalue reference that takes an rvalue.
    pub is_loose: Option<bool>,
}

impl<'a> Rank<'a> {
    pub const fn of(grade: Grade) -> Self {
        Rank { via: None, is_user: false, grade, distance: 0, qualifiers: None, is_loose: None }
    }

    fn by_user(via: Option<FunctionId<'a>>, after: Rank<'a>) -> Self {
        Rank { via, is_user: true, ..after }
    }

    /// `Less` is better.
    pub fn compare(self, other: Self) -> Ordering {
        let class = |rank: Self| (rank.grade == Grade::Ellipsis, rank.is_user);
        if class(self) != class(other) || self.via != other.via {
            return class(self).cmp(&class(other));
        }
        let looseness = self.is_loose.zip(other.is_loose).map_or(Ordering::Equal, |(own, others)| own.cmp(&others));
        let qualifiers = match self.qualifiers.zip(other.qualifiers) {
            Some((own, others)) if own & others == own || own & others == others => own.cmp(&others),
            _ => Ordering::Equal,
        };
        (self.grade, self.distance).cmp(&(other.grade, other.distance)).then(looseness).then(qualifiers)
    }
}

const CV: u32 = Type::CONST | Type::VOLATILE;

impl<'a> Parser<'_, 'a> {
    /// The function that an overloaded name means, if there is just one.
    #[inline]
    pub(in crate::c) fn resolved(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        match expr.kind {
            ExprKind::Untyped(Untyped::Braces(_)) => {
                self.fail(Code::Type, expr.span, "a list in braces has no type here")
            }
            ExprKind::Untyped(Untyped::Overloads(overloads)) => match self.function_of_type(overloads, None) {
                Some(function) => self.function_value(function, expr),
                None => self.fail(
                    Code::AmbiguousName,
                    expr.span,
                    format!("`{}` could mean several functions", self.text(overloads.name)),
                ),
            },
            _ => Ok(expr),
        }
    }

    fn function_value(&mut self, function: FunctionId<'a>, named: Expr<'a>) -> Result<Expr<'a>> {
        if self.functions[function].cpp.is_method {
            return self.fail(Code::Misplaced, named.span, "a method can only be called");
        }
        self.use_function(function, named.span)?;
        Ok(self.expr(ExprKind::Function(function), self.functions[function].ty, named.span))
    }

    /// An operand's value: an array or a function becomes a pointer, and a constant a literal.
    #[inline]
    pub(in crate::c) fn rvalue(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        if expr.ty.is_arithmetic() {
            return Ok(self.simplified(expr));
        }
        let expr = self.resolved(expr)?;
        Ok(match self.kind(expr.ty) {
            TypeKind::Array { .. } | TypeKind::Function(_) => self.pointer_at(expr, self.decayed(expr.ty), expr.span),
            _ => self.simplified(expr),
        })
    }

    pub(super) fn pointer_at(&self, place: Expr<'a>, ty: Type, span: gpuc_base::Span) -> Expr<'a> {
        if !self.lowering.has_misaligned_pointers.get() && self.is_misaligned(place) {
            let message =
                "this address may be misaligned, so every access through a pointer in this source goes byte by byte";
            self.report(
                Diagnostic::warning(Code::Suspicious, span, message)
                    .help("copy the packed member to a variable, and take that one's address"),
            );
        }
        self.expr(ExprKind::AddressOf(place), ty, span)
    }

    pub(in crate::c) fn decayed(&self, ty: Type) -> Type {
        self.adjusted_param(ty).unqualified()
    }

    /// An integer, or something that converts to one by itself.
    pub(in crate::c) fn is_integral(&self, ty: Type) -> bool {
        ty.is_integer()
            || match self.kind(ty) {
                TypeKind::Enum(id) => !self.enums[id].is_scoped,
                TypeKind::Set { .. } => self.repr(ty) != Repr::Aggregate,
                kind => matches!(kind, TypeKind::Subrange { .. }),
            }
    }

    pub(super) fn is_number(&self, ty: Type) -> bool {
        ty.is_arithmetic() || self.is_integral(ty)
    }

    /// The type after the integer promotions.
    #[inline]
    pub(super) fn promoted(&self, ty: Type) -> Type {
        let ty = ty.unqualified();
        match ty {
            Type::CHAR32 => Type::UINT,
            _ if ty.is_arithmetic() => {
                if ty.position() < Type::INT.position() {
                    Type::INT
                } else {
                    ty
                }
            }
            _ => match self.kind(ty) {
                TypeKind::Enum(id) if self.cpp && self.enums[id].fits_int => Type::INT,
                TypeKind::Enum(id) => self.promoted(self.enums[id].storage),
                TypeKind::Subrange { storage, .. } | TypeKind::Set { storage, .. } => self.promoted(storage),
                _ => ty,
            },
        }
    }

    /// As [`Self::promoted`], knowing that a narrow bit-field fits in an `int`.
    #[inline]
    pub(super) fn promoted_type_of(&self, expr: Expr<'a>) -> Type {
        let mut inner = expr;
        while let ExprKind::Assign(place, _) | ExprKind::Update { place, .. } | ExprKind::Sequence(_, place) =
            inner.kind
        {
            inner = place;
        }
        match inner.kind {
            ExprKind::BitField(_, _, bits) if bits.width <= 32 => {
                Type::integer(4, bits.width < 32 || self.is_signed(expr.ty))
            }
            _ => self.promoted(expr.ty),
        }
    }

    /// The type that is passed for `...`.
    pub(in crate::c) fn argument_promotion(&self, ty: Type) -> Type {
        if ty.unqualified() == Type::FLOAT { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions, on promoted types.
    #[inline]
    pub(super) fn common_type(&self, a: Type, b: Type) -> Type {
        let (low, high) = if a.position() < b.position() { (a, b) } else { (b, a) };
        match high {
            Type::LONG | Type::LONG_LONG if !self.is_signed(low) && self.size_of(low) == self.size_of(high) => {
                if high == Type::LONG { Type::ULONG } else { Type::ULONG_LONG }
            }
            _ => high,
        }
    }

    pub(in crate::c) fn integer_operand(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let value = self.scalar_operand(expr, Type::INT)?;
        if !self.is_integral(value.ty) && !value.ty.is_error() {
            return self.fail(
                Code::Type,
                value.span,
                format!("an integer is needed here, not `{}`", self.type_text(value.ty)),
            );
        }
        Ok(if value.ty.is_error() { value } else { self.convert(value, self.promoted_type_of(value)) })
    }

    /// A value to test against zero.
    pub(in crate::c) fn condition(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let value = self.rvalue(expr)?;
        match self.repr(value.ty) {
            Repr::Aggregate
                if self.cpp
                    && let Some(function) = self.conversion_function(value, Type::BOOL, true) =>
            {
                self.call_conversion(function, value)
            }
            Repr::Aggregate | Repr::Void => {
                self.fail(Code::Type, value.span, format!("`{}` cannot be a condition", self.type_text(value.ty)))
            }
            _ => Ok(value),
        }
    }

    /// An expression whose value is not used.
    pub(in crate::c) fn discarded(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let expr = self.resolved(expr)?;
        if self.cpp && self.needs_destruction(expr.ty) { self.materialised(expr) } else { Ok(expr) }
    }

    /// A place that holds the value until the end of the full expression.
    pub(in crate::c) fn materialised(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        if expr.is_place() && !matches!(expr.kind, ExprKind::BitField(..)) {
            return Ok(expr);
        }
        let id = self.cx.new_local(n::EMPTY, expr.ty.unqualified(), expr.span);
        let cleanup = if self.needs_destruction(expr.ty) {
            self.cx.lowering.destroys_temporaries = true;
            let place = self.cx.variable(id, expr.span);
            Some(self.destruction(place)?)
        } else {
            None
        };
        Ok(self.in_category(self.expr(ExprKind::Temporary(id, expr, cleanup), expr.ty, expr.span), Category::Expiring))
    }

    pub(super) fn is_null(&mut self, expr: Expr<'a>) -> bool {
        let is_void_pointer = !self.cpp && self.pointee(expr.ty) == Some(Type::VOID);
        expr.ty.unqualified() == Type::NULLPTR || (expr.ty.is_integer() || is_void_pointer) && expr.as_int() == Some(0)
    }

    /// C's compatibility of types, which is equality but for what an array's or a function's type leaves open.
    pub(in crate::c) fn are_compatible(&self, a: Type, b: Type) -> bool {
        a == b
            || a.qualifiers() == b.qualifiers()
                && gpuc_base::with_stack(|| match (self.kind(a), self.kind(b)) {
                    (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.are_compatible(a, b),
                    (TypeKind::Array { element: a, length: own, .. }, TypeKind::Array { element: b, length, .. }) => {
                        own.zip(length).is_none_or(|(own, other)| own == other) && self.are_compatible(a, b)
                    }
                    (TypeKind::Function(a), TypeKind::Function(b)) if !self.cpp => {
                        let pairs_agree = a.params.len() == b.params.len()
                            && a.params.iter().zip(b.params).all(|(&a, &b)| self.are_compatible(a, b));
                        self.are_compatible(a.result, b.result)
                            && (a.params.is_empty() || b.params.is_empty() || pairs_agree && a.variadic == b.variadic)
                    }
                    (TypeKind::Enum(id), TypeKind::Basic) => !self.cpp && self.enums[id].storage == b.unqualified(),
                    (TypeKind::Basic, TypeKind::Enum(id)) => !self.cpp && self.enums[id].storage == a.unqualified(),
                    _ => false,
                })
    }

    /// Whether `to` is `from` with qualifiers added, at any depth of pointers.
    fn only_adds_qualifiers(&self, mut from: Type, mut to: Type) -> bool {
        while from.qualifiers() & CV & !to.qualifiers() == 0 {
            match self.pointee(from).zip(self.pointee(to)) {
                Some(inner) if to.is_const() || inner.0.qualifiers() & CV == inner.1.qualifiers() & CV => {
                    (from, to) = inner
                }
                _ => return self.are_compatible(from.unqualified(), to.unqualified()),
            }
        }
        false
    }

    /// The rank of seeing an object of one type as another, through a pointer or a reference.
    pub(super) fn view_rank(&mut self, from: Type, to: Type) -> Option<Rank<'a>> {
        let exact = Rank { qualifiers: Some(to.qualifiers() & CV), ..Rank::of(Grade::Exact) };
        if self.only_adds_qualifiers(from, to) {
            return Some(exact);
        }
        let (_, distance) = self.base_offset(from, to).filter(|_| from.qualifiers() & CV & !to.qualifiers() == 0)?;
        Some(Rank { grade: Grade::Conversion, distance, ..exact })
    }

    fn standard_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        let (from, to) =
            (if arg.ty.is_arithmetic() { arg.ty.unqualified() } else { self.decayed(arg.ty) }, to.unqualified());
        let far = |distance| Some(Rank { distance, ..Rank::of(Grade::Conversion) });
        if let Some(target) = self.pointee(to) {
            return match self.pointee(from) {
                Some(source) if let Some(rank) = self.view_rank(source, target) => Some(rank),
                Some(source) if target.is_void() && source.qualifiers() & CV & !target.qualifiers() == 0 => {
                    Some(Rank { qualifiers: Some(target.qualifiers()), ..far(1 << 16)? })
                }
                // Pascal's `Int64` is no `long`, and C lets `void *` be any pointer.
                Some(source)
                    if !self.cpp
                        && source.is_integer()
                        && target.is_integer()
                        && self.repr(source) == self.repr(target) =>
                {
                    far(1)
                }
                Some(source)
                    if !self.cpp
                        && (source.is_void() || self.are_compatible(source.unqualified(), target.unqualified())) =>
                {
                    far(2)
                }
                _ => self.is_null(arg).then(|| Rank::of(Grade::Conversion)),
            };
        }
        if from == to {
            return Some(Rank::of(Grade::Exact));
        }
        if to == Type::BOOL && (self.pointee(from).is_some() || from == Type::NULLPTR) {
            return far(1 << 17);
        }
        if self.is_number(from) && (to.is_arithmetic() || !self.cpp && self.is_integral(to)) {
            let promotes = self.argument_promotion(from) == to
                || matches!(self.kind(from), TypeKind::Enum(id) if !self.enums[id].fits_int && self.enums[id].storage == to);
            return Some(Rank::of(if promotes { Grade::Promotion } else { Grade::Conversion }));
        }
        self.base_offset(from, to).and_then(|(_, distance)| far(distance))
    }

    /// How well an argument suits a parameter, if it does. `by_user` allows constructors and conversion functions.
    pub(in crate::c) fn rank(&mut self, arg: Expr<'a>, to: Type, by_user: bool) -> Option<Rank<'a>> {
        if let Some(target) = self.referent(to) {
            return self.reference_rank(arg, target, matches!(self.kind(to), TypeKind::RvalueReference(_)), by_user);
        }
        match arg.kind {
            ExprKind::Untyped(Untyped::Overloads(overloads)) => {
                self.function_of_type(overloads, Some(self.pointee(to)?)).map(|_| Rank::of(Grade::Exact))
            }
            ExprKind::Untyped(Untyped::Braces([only])) if self.repr(to) != Repr::Aggregate => {
                self.rank(only.value, to, by_user)
            }
            ExprKind::Untyped(_) if self.as_record(to).is_some() && !by_user => None,
            ExprKind::Untyped(_) => {
                self.trial(|this| this.list_value(to, arg, false)).ok()?;
                Some(Rank { is_user: self.as_record(to).is_some(), ..Rank::of(Grade::Exact) })
            }
            _ => self.standard_rank(arg, to).or_else(|| by_user.then(|| self.user_rank(arg, to))?),
        }
    }

    fn user_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        if self.as_record(to).is_some()
            && let Some(constructor) = self.converting_constructor(arg, to)
        {
            return Some(Rank::by_user(Some(constructor), Rank::of(Grade::Exact)));
        }
        let function = self.conversion_function(arg, to, false)?;
        let after = self.rank(self.result_of(function, arg), to, false)?;
        Some(Rank::by_user(Some(function), after))
    }

    /// Something of the type and category of a call's result.
    pub(super) fn result_of(&self, function: FunctionId<'a>, like: Expr<'a>) -> Expr<'a> {
        self.through_reference(self.expr(ExprKind::Error, self.signature(function).result, like.span))
    }

    fn reference_rank(&mut self, arg: Expr<'a>, target: Type, is_rvalue: bool, by_user: bool) -> Option<Rank<'a>> {
        let is_lvalue = arg.category == Category::Place || arg.overloads().is_some();
        let takes_rvalues = is_rvalue || target.qualifiers() & CV == Type::CONST;
        let bound =
            |rank: Rank<'a>| Rank { is_loose: Some(!is_rvalue), qualifiers: Some(target.qualifiers() & CV), ..rank };
        if let (Some(overloads), Some(_)) = (arg.overloads(), self.as_function(target)) {
            return self.function_of_type(overloads, Some(target)).map(|_| bound(Rank::of(Grade::Exact)));
        }
        if let Some(rank) = self.view_rank(arg.ty, target) {
            let is_bit_field = matches!(arg.kind, ExprKind::BitField(..));
            return (if is_lvalue && !is_bit_field { !is_rvalue } else { takes_rvalues }).then(|| bound(rank));
        }
        if arg.ty.unqualified() == target.unqualified() {
            return None;
        }
        if takes_rvalues {
            return self.rank(arg, target, by_user).map(bound);
        }
        let function = by_user.then(|| self.conversion_function(arg, self.reference_to(target), false))??;
        Some(Rank::by_user(Some(function), Rank::of(Grade::Exact)))
    }

    /// The value that `to x = arg` gives: for a reference, the pointer.
    #[inline]
    pub(in crate::c) fn converted(&mut self, arg: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        if arg.ty.is_arithmetic() && to.is_arithmetic() {
            return Ok(self.convert(self.simplified(arg), to));
        }
        self.converted_in_general(arg, to)
    }

    fn converted_in_general(&mut self, arg: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        if arg.ty.is_error() || to.is_error() {
            return Err(Failed);
        }
        match self.kind(to) {
            TypeKind::Reference(target) | TypeKind::RvalueReference(target) => return self.bound(arg, target, to),
            _ if arg.braces().is_some() => return self.list_value(to, arg, false),
            TypeKind::Array { .. }
                if arg.ty.unqualified() == to.unqualified() && !matches!(arg.kind, ExprKind::Variable(_)) =>
            {
                return Ok(arg);
            }
            TypeKind::Array { .. } => return self.string_value(to, arg),
            TypeKind::Record(_) => return self.construct(to, &[arg], false, arg.span),
            TypeKind::Pointer(target)
                if let Some(overloads) = arg.overloads()
                    && let Some(function) = self.function_of_type(overloads, Some(target)) =>
            {
                return self.function_value(function, arg).and_then(|function| self.rvalue(function));
            }
            _ => {}
        }
        let mut value = self.rvalue(arg)?;
        if self.as_record(value.ty).is_some()
            && let Some(function) = self.conversion_function(value, to, false)
        {
            value = self.call_conversion(function, value).and_then(|it| self.rvalue(it))?;
        }
        if self.standard_rank(value, to).is_none() {
            self.tolerate(value, to)?;
        } else if let Some((from, to)) = self.pointee(value.ty).zip(self.pointee(to))
            && from.is_const()
            && !to.is_const()
        {
            self.warn(Code::Type, value.span, "this conversion drops `const`");
        }
        Ok(self.scalar_converted(value, to))
    }

    /// C takes any pointer for any other, or for an integer, with a warning. So does C++ a string for `char *`.
    fn tolerate(&mut self, value: Expr<'a>, to: Type) -> Result<()> {
        let is_address = |ty| self.pointee(ty).is_some() || self.is_integral(ty);
        let is_string = matches!(value.kind, ExprKind::AddressOf(inner) if matches!(inner.kind, ExprKind::String(_)))
            && self.pointee(to) == Some(Type::CHAR);
        if !is_string && (self.cpp || !is_address(value.ty) || !is_address(to)) {
            return Err(self.mismatch(value, to));
        }
        self.warn(
            Code::Type,
            value.span,
            format!("`{}` becomes `{}` without a cast", self.type_text(value.ty), self.type_text(to)),
        );
        Ok(())
    }

    /// Converts between any two scalars. A pointer moves to a base class or from one.
    pub(super) fn scalar_converted(&mut self, value: Expr<'a>, to: Type) -> Expr<'a> {
        let offset = self.pointee(value.ty).zip(self.pointee(to)).filter(|_| self.cpp).and_then(|(from, to)| {
            let up = self.base_offset(from, to).map(|(offset, _)| offset as i64);
            up.or_else(|| self.base_offset(to, from).map(|(offset, _)| -(offset as i64)))
        });
        let (Some(offset), span) = (offset.filter(|&offset| offset != 0), value.span) else {
            return self.convert(value, to);
        };
        let mut first = Vec::new();
        let (held, to) = (self.cx.hold(value, &mut first), to.unqualified());
        let moved = self.expr(ExprKind::Offset(held, self.int(1, Type::INT, span), offset), to, span);
        let is_null = self.expr(ExprKind::Compare(CompareOp::Eq, held, self.zero(held.ty, span)), Type::BOOL, span);
        self.sequence(&first, self.expr(ExprKind::Conditional(is_null, self.zero(to, span), moved), to, span))
    }

    /// The pointer that binds a reference of type `reference`.
    fn bound(&mut self, arg: Expr<'a>, target: Type, reference: Type) -> Result<Expr<'a>> {
        let rank = self.rank(arg, reference, true).ok_or_else(|| self.mismatch(arg, reference))?;
        let mut value = match (arg.overloads(), rank.via) {
            (Some(overloads), _) if let Some(function) = self.function_of_type(overloads, Some(target)) => {
                self.function_value(function, arg)?
            }
            (_, Some(function)) if self.functions[function].name == n::CONVERSION => {
                self.call_conversion(function, arg)?
            }
            _ => arg,
        };
        if self.view_rank(value.ty, target).is_none() {
            value = self.converted(value, target).map(|value| self.as_value(value))?;
        }
        let place = self.materialised(value).map(|place| self.as_base(place, target))?;
        Ok(self.pointer_at(place, reference.unqualified(), arg.span))
    }

    #[cold]
    pub(in crate::c) fn mismatch(&self, arg: Expr<'a>, to: Type) -> Failed {
        if arg.ty.is_error() || to.is_error() {
            return Failed;
        }
        let diagnostic = Diagnostic::error(
            Code::Type,
            arg.span,
            format!("`{}` does not convert to `{}`", self.argument_text(arg), self.type_text(to)),
        );
        let needs_place =
            matches!(self.kind(to), TypeKind::Reference(target) if target.unqualified() == arg.ty.unqualified());
        self.report(if needs_place {
            diagnostic.help("this reference needs a variable that it may change")
        } else {
            diagnostic
        })
    }

    pub(super) fn argument_text(&self, arg: Expr<'a>) -> String {
        match arg.overloads().copied() {
            Some(super::Overloads { callables: &[Callable::Function(only)], .. }) => {
                self.type_text(self.functions[only].ty)
            }
            Some(overloads) => self.text(overloads.name).to_owned(),
            None if arg.braces().is_some() => "{...}".to_owned(),
            None => self.type_text(arg.ty),
        }
    }
}
