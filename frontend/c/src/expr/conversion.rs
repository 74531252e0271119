//! Performs implicit conversions.

use gpuc_base::{Code, Diagnostic};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::{Category, CompareOp, Expr, ExprKind};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};

use super::{Choice, Overloads, Untyped};
use crate::HasState;
use crate::Parser;

impl<'a> Parser<'_, 'a> {
    /// The function that an overloaded name means, if there is just one.
    #[inline]
    pub(crate) fn resolved(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        match expr.kind {
            ExprKind::Untyped(Untyped::Braces(_)) => {
                self.fail(Code::Type, expr.span, "a list in braces has no type here")
            }
            ExprKind::Untyped(Untyped::Dependent) => self
                .check_expanded(0)
                .and_then(|()| self.unsupported(expr.span, "a dependent expression is not supported here")),
            ExprKind::Untyped(Untyped::Overloads(overloads)) if overloads.callables.is_empty() => {
                self.fail(Code::Type, expr.span, "this can only be called")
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

    /// The value of an overload set, once its function has been chosen.
    fn function_value(&mut self, function: FunctionId<'a>, named: Expr<'a>) -> Result<Expr<'a>> {
        let overloads = named.overloads().ok_or(Failed)?;
        self.use_function(function, named.span)?;
        self.check_function_access(function, overloads.naming_class, overloads.naming_class, named.span)?;
        if self.functions[function].cpp.is_method {
            if !overloads.is_address || !overloads.is_qualified || overloads.object.is_some() {
                return self.fail(
                    Code::Type,
                    named.span,
                    "a method can only be called, or pointed to as `&Class::name`",
                );
            }
            return self.method_pointer(function, named.span);
        }
        let is_immediate =
            self.c().body.is_unevaluated || self.frame.function.is_none_or(|it| self.functions[it].cpp.is_consteval);
        if self.functions[function].cpp.is_consteval && !is_immediate {
            return self.fail(Code::Misplaced, named.span, "a `consteval` function has no address when the code runs");
        }
        let ty = self.function_value_type(function);
        let value = self.expr(ExprKind::Function(function), ty, named.span);
        match overloads.object.filter(|&object| !self.only_reads(object)) {
            None if overloads.is_address => Ok(self.address_of(value)),
            None => Ok(value),
            Some(object) => {
                let pointer = self.after_object(object, self.address_of(value))?;
                Ok(if overloads.is_address { pointer } else { self.cx.deref(pointer, named.span) })
            }
        }
    }

    /// A placeholder for each function that an overload set may mean, unless it has a template that is left open.
    pub(crate) fn overload_values(&mut self, overloads: &Overloads<'a>, span: gpuc_base::Span) -> Vec<Expr<'a>> {
        let has_template = overloads.callables.iter().any(|it| matches!(it, Callable::Template(_)));
        let functions: Vec<FunctionId<'a>> = match has_template {
            true => overloads.template_args.and_then(|_| self.function_of_type(overloads, None)).into_iter().collect(),
            false => overloads.callables.iter().filter_map(|&it| self.declaration_of(it)).collect(),
        };
        let value = |this: &mut Self, id| {
            let is_known = !this.has_auto(this.signature(id).result) || this.require_definition(id, span).is_ok();
            let ty = this.function_pointer_type(id);
            let pointer = this.declared_value(ty, span);
            is_known.then(|| {
                if overloads.is_address || this.pointee(pointer.ty).is_none() {
                    pointer
                } else {
                    this.cx.deref(pointer, span)
                }
            })
        };
        functions.into_iter().filter_map(|id| value(self, id)).collect()
    }

    /// An operand's value: an array or a function becomes a pointer, and a constant a literal.
    #[inline]
    pub(crate) fn rvalue(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        if expr.ty.is_arithmetic() {
            return Ok(self.simplified(expr));
        }
        let expr = self.resolved(expr)?;
        Ok(match self.kind(expr.ty) {
            TypeKind::Array { .. } | TypeKind::Function(_) => self.pointer_at(expr, self.decayed(expr.ty), expr.span),
            _ => self.simplified(expr),
        })
    }

    pub(super) fn pointer_at(&self, lvalue: Expr<'a>, ty: Type, span: gpuc_base::Span) -> Expr<'a> {
        if !self.lowering.has_misaligned_pointers.get() && self.is_misaligned(lvalue) {
            let message =
                "this address may be misaligned, so every access through a pointer in this source goes byte by byte";
            self.report(
                Diagnostic::warning(Code::Suspicious, span, message)
                    .help("copy the packed member to a variable, and take that one's address"),
            );
        }
        self.expr(ExprKind::AddressOf(lvalue), ty, span)
    }

    pub(crate) fn decayed(&self, ty: Type) -> Type {
        self.adjusted_param(ty).unqualified()
    }

    /// Whether the type is an integer, or converts to one implicitly.
    pub(crate) fn is_integral(&self, ty: Type) -> bool {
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
        while let ExprKind::Assign(lvalue, _) | ExprKind::Update { lvalue, .. } | ExprKind::Sequence(_, lvalue) =
            inner.kind
        {
            inner = lvalue;
        }
        match inner.kind {
            ExprKind::BitField(_, _, bits) if bits.width <= 32 && (!self.cpp || expr.ty.is_integer()) => {
                Type::integer(4, bits.width < 32 || self.is_signed(expr.ty))
            }
            _ => self.promoted(expr.ty),
        }
    }

    /// The type that is passed for `...`.
    pub(crate) fn argument_promotion(&self, ty: Type) -> Type {
        if ty.unqualified() == Type::FLOAT { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions, on promoted types.
    #[inline]
    pub(super) fn common_type(&self, a: Type, b: Type) -> Type {
        let (low, high) = if a.position() < b.position() { (a, b) } else { (b, a) };
        match high {
            Type::INT128 => high,
            Type::LONG | Type::LONG_LONG if !self.is_signed(low) && self.size_of(low) == self.size_of(high) => {
                if high == Type::LONG { Type::ULONG } else { Type::ULONG_LONG }
            }
            _ => high,
        }
    }

    pub(crate) fn integer_operand(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let mut value = self.rvalue(expr)?;
        if self.cpp && self.as_record(value.ty).is_some() {
            value = self.contextually_converted(value, Self::is_integral)?;
        }
        if !self.is_integral(value.ty) && !value.ty.is_error() {
            return self.fail(
                Code::Type,
                value.span,
                format!("an integer is needed here, not `{}`", self.type_text(value.ty)),
            );
        }
        Ok(if value.ty.is_error() { value } else { self.convert(value, self.promoted_type_of(value)) })
    }

    /// Converts an expression to a value that can be tested against zero.
    pub(crate) fn condition(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let value = self.rvalue(expr)?;
        match self.kind(value.ty) {
            _ if value.ty.is_arithmetic() => Ok(value),
            TypeKind::MemberPointer(..) => Ok(self.member_pointer_truth(value)),
            TypeKind::Record(_) if self.cpp && self.condition_rank(value).is_some() => {
                self.directly_converted(value, Type::BOOL)
            }
            kind if matches!(self.repr(value.ty), Repr::Aggregate | Repr::Void)
                || matches!(kind, TypeKind::Enum(id) if self.enums[id].is_scoped) =>
            {
                self.fail(Code::Type, value.span, format!("`{}` cannot be a condition", self.type_text(value.ty)))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn condition_rank(&mut self, object: Expr<'a>) -> Option<super::rank::Rank<'a>> {
        let choice = self.user_conversion(object, Type::BOOL, true);
        self.rank_through(choice, object, Type::BOOL)
    }

    /// Converts as the declaration `to x(arg)` would, where `to` is no class.
    pub(crate) fn directly_converted(&mut self, arg: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        if arg.ty.unqualified() == Type::NULLPTR && to.unqualified() == Type::BOOL {
            return Ok(self.after_effects(arg, self.int(0, Type::BOOL, arg.span)));
        }
        let choice = match self.referent(to) {
            _ if self.as_record(arg.ty).is_none() => Choice::None,
            Some(target) if self.is_related(arg.ty, target) => Choice::None,
            Some(_) => self.reference_conversion(arg, to, true),
            None => self.user_conversion(arg, to, true),
        };
        let value = if let Choice::None = choice { arg } else { self.call_chosen_conversion(choice, arg, to)? };
        self.converted(value, to)
    }

    /// Checks an expression whose value is discarded.
    pub(crate) fn discarded(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let expr = self.resolved(expr)?;
        if self.cpp && !expr.is_glvalue() && self.as_record(expr.ty).is_some() && !self.c().body.is_in_decltype {
            self.require_complete(expr.ty, expr.span)?;
        }
        if self.cpp && self.declares_destructor(expr.ty) { self.materialised(expr) } else { Ok(expr) }
    }

    /// Materialises a temporary that holds the value until the end of the full expression. An lvalue is left as it is,
    /// unless it is a bit-field.
    pub(crate) fn materialised(&mut self, expr: Expr<'a>) -> Result<Expr<'a>> {
        if expr.is_glvalue() && !matches!(expr.kind, ExprKind::BitField(..)) {
            return self.with_identity(expr);
        }
        if self.cpp && self.as_record(expr.ty).is_some() {
            self.require_complete(expr.ty, expr.span)?;
        }
        let id = self.cx.new_local(n::EMPTY, expr.ty.unqualified(), expr.span);
        let mut cleanup = None;
        if self.declares_destructor(expr.ty) {
            let lvalue = self.cx.variable(id, expr.span);
            cleanup = Some(self.destruction(lvalue)?).filter(|_| self.needs_destruction(expr.ty));
            self.cx.lowering.destroys_temporaries |= cleanup.is_some();
        }
        Ok(self.in_category(self.expr(ExprKind::Temporary(id, expr, cleanup), expr.ty, expr.span), Category::Xvalue))
    }

    pub(super) fn is_null(&mut self, expr: Expr<'a>) -> bool {
        let is_void_pointer = !self.cpp && self.pointee(expr.ty) == Some(Type::VOID);
        let is_integer = expr.ty.is_integer() && !(self.cpp && expr.ty.unqualified() == Type::BOOL);
        expr.ty.unqualified() == Type::NULLPTR || (is_integer || is_void_pointer) && expr.as_int() == Some(0)
    }

    /// Whether two types are compatible in C's sense: equal, except for what an array type or a function type leaves
    /// open.
    pub(crate) fn are_compatible(&self, a: Type, b: Type) -> bool {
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

    /// Converts `arg` as the declaration `to x = arg` would. For a reference, the result is the pointer.
    #[inline]
    pub(crate) fn converted(&mut self, arg: Expr<'a>, to: Type) -> Result<Expr<'a>> {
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
            TypeKind::Reference(_) | TypeKind::RvalueReference(_) => return self.bound(arg, to),
            _ if arg.braces().is_some() => return self.list_value(to, arg, false),
            TypeKind::Array { .. }
                if arg.ty.unqualified() == to.unqualified()
                    && (!arg.is_glvalue() || !self.cpp && !matches!(arg.kind, ExprKind::Variable(_))) =>
            {
                return Ok(arg);
            }
            TypeKind::Array { .. } => return self.string_value(to, arg),
            TypeKind::Record(_) => return self.construct(to, &[arg], false, arg.span),
            _ => {}
        }
        let wanted = arg.overloads().zip(self.pointee(to).or(self.member_pointer(to).map(|it| it.1)));
        let mut value = match wanted.and_then(|(overloads, target)| self.function_of_type(overloads, Some(target))) {
            Some(function) => self.function_value(function, arg).and_then(|function| self.rvalue(function))?,
            None => self.rvalue(arg)?,
        };
        if self.cpp && self.as_record(value.ty).is_some() {
            let choice = self.user_conversion(value, to, false);
            value = self.call_chosen_conversion(choice, value, to).and_then(|it| self.rvalue(it))?;
        }
        if self.standard_rank(value, to).is_none() {
            self.tolerate(value, to)?;
        } else if let Some((from, to)) = self.pointee(value.ty).zip(self.pointee(to))
            && from.is_const()
            && !to.is_const()
        {
            self.warn(Code::Type, value.span, "this conversion drops `const`");
        }
        if let Some((from, to)) = self.pointee(value.ty).zip(self.pointee(to)) {
            self.check_base(from, to, value.span)?;
        }
        self.scalar_converted(value, to)
    }

    /// Allows, with a warning, the loose conversions: in C, between any pointers or between a pointer and an integer;
    /// in C++, from a string to `char *`.
    fn tolerate(&mut self, value: Expr<'a>, to: Type) -> Result<()> {
        if self.pointee(to).is_some() && self.is_null(value) {
            return self.check_rule(value.span, "only a literal 0 is a null pointer", |_| true);
        }
        let is_address = |ty| self.pointee(ty).is_some() || self.is_integral(ty);
        let is_string = matches!(value.kind, ExprKind::AddressOf(inner) if matches!(inner.kind, ExprKind::String(_)))
            && self.pointee(to) == Some(Type::CHAR);
        if (!is_string || self.is_substituting()) && (self.cpp || !is_address(value.ty) || !is_address(to)) {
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
    pub(crate) fn scalar_converted(&mut self, value: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        if !self.cpp {
            return Ok(self.convert(value, to));
        }
        match (self.kind(value.ty), self.kind(to)) {
            (_, TypeKind::MemberPointer(..)) => self.member_pointer_converted(value, to),
            (TypeKind::MemberPointer(..), _) => Ok(self.convert(self.member_pointer_truth(value), to)),
            (TypeKind::Pointer(from), TypeKind::Pointer(target))
                if self.as_record(from).is_some() && from.unqualified() != target.unqualified() =>
            {
                let mut first = Vec::new();
                let span = value.span;
                let offset = self.base_offset(from, target).or_else(|| self.base_offset(target, from));
                if offset == Some(0)
                    || offset.is_none() && !self.is_kind_of(from, target) && !self.is_kind_of(target, from)
                {
                    return Ok(self.convert(value, to));
                }
                let held = self.cx.hold(value, &mut first);
                let to = to.unqualified();
                let moved = self
                    .related_object(self.cx.deref(held, span), target)
                    .map(|object| self.retyped(self.address_of(object), to))?;
                let is_null =
                    self.expr(ExprKind::Compare(CompareOp::Eq, held, self.zero(held.ty, span)), Type::BOOL, span);
                Ok(self
                    .sequence(&first, self.expr(ExprKind::Conditional(is_null, self.zero(to, span), moved), to, span)))
            }
            _ => Ok(self.convert(value, to)),
        }
    }

    /// The pointer that binds a reference of type `reference`.
    fn bound(&mut self, arg: Expr<'a>, reference: Type) -> Result<Expr<'a>> {
        self.bound_object(arg, reference).map(|lvalue| self.pointer_at(lvalue, reference.unqualified(), arg.span))
    }

    /// The object to which a reference of type `reference` is bound.
    pub(crate) fn bound_object(&mut self, arg: Expr<'a>, reference: Type) -> Result<Expr<'a>> {
        let target = self.referent(reference).ok_or(Failed)?;
        let arg = self.without_braces(arg, target);
        let rank = self.rank(arg, reference, true).ok_or_else(|| self.mismatch(arg, reference))?;
        let mut value = match (arg.overloads(), rank.via) {
            (Some(overloads), _)
                if let Some(function) =
                    self.as_function(target).and_then(|_| self.function_of_type(overloads, Some(target))) =>
            {
                self.function_value(function, arg)?
            }
            (_, Some(function)) if self.functions[function].name == n::CONVERSION && arg.braces().is_none() => {
                self.call_conversion(function, arg)?
            }
            _ => arg,
        };
        if self.view_rank(value.ty, target).is_none() {
            value = self.converted(value, target).map(|value| self.as_value(value))?;
        }
        self.materialised(value).and_then(|lvalue| self.checked_base(lvalue, target))
    }

    #[cold]
    pub(crate) fn mismatch(&self, arg: Expr<'a>, to: Type) -> Failed {
        if arg.ty.is_error() || to.is_error() {
            return Failed;
        }
        let diagnostic = Diagnostic::error(
            Code::Type,
            arg.span,
            format!("`{}` does not convert to `{}`", self.argument_text(arg), self.type_text(to)),
        );
        let needs_lvalue =
            matches!(self.kind(to), TypeKind::Reference(target) if target.unqualified() == arg.ty.unqualified());
        self.report(if needs_lvalue {
            diagnostic.help("this reference needs a variable that it may change")
        } else {
            diagnostic
        })
    }

    pub(crate) fn argument_text(&self, arg: Expr<'a>) -> String {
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
