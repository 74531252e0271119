//! Forms compound types, with the checks that both a declarator and a substitution need.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};

use crate::Parser;
use crate::template::{Arg, Form};

impl<'a> Parser<'_, 'a> {
    /// Adds qualifiers, which a reference and a function ignore.
    #[inline]
    pub(crate) fn qualified(&self, ty: Type, qualifiers: u32) -> Type {
        let ignores = qualifiers != 0
            && matches!(self.kind(ty), TypeKind::Reference(_) | TypeKind::RvalueReference(_) | TypeKind::Function(_));
        if ignores { ty } else { ty.with(qualifiers) }
    }

    /// Whether this is a function type with `const`, `volatile`, `&` or `&&`, which only a method can have.
    fn is_method_type(&self, ty: Type) -> bool {
        self.as_function(ty).is_some_and(|function| function.qualifiers & !FunctionType::NOEXCEPT != 0)
    }

    pub(crate) fn checked_pointer(&self, to: Type, span: Span) -> Result<Type> {
        match to {
            _ if self.referent(to).is_some() => self.fail(Code::Type, span, "nothing can point to a reference"),
            _ if self.is_method_type(to) => {
                self.fail(Code::Type, span, "nothing can point to a function with a qualifier")
            }
            _ => Ok(self.pointer_to(to)),
        }
    }

    pub(crate) fn checked_reference(&self, to: Type, is_rvalue: bool, span: Span) -> Result<Type> {
        if to.is_void() || self.is_method_type(to) {
            return self.fail(Code::Type, span, format!("nothing can refer to `{}`", self.type_text(to)));
        }
        Ok(self.collapsed_reference(to, is_rvalue))
    }

    pub(crate) fn collapsed_reference(&self, ty: Type, is_rvalue: bool) -> Type {
        match self.kind(ty) {
            TypeKind::Reference(_) => ty.unqualified(),
            _ if is_rvalue => self.intern_type(TypeKind::RvalueReference(self.referent(ty).unwrap_or(ty))),
            _ => self.reference_to(self.referent(ty).unwrap_or(ty)),
        }
    }

    pub(crate) fn checked_member_pointer(&self, class: Type, member: Type, span: Span) -> Result<Type> {
        if self.as_record(class).is_none() && !self.is_dependent(class) {
            return self.fail(Code::Type, span, format!("`{}` has no members", self.type_text(class)));
        }
        if member.is_void() || self.referent(member).is_some() {
            return self.fail(
                Code::Type,
                span,
                format!("nothing can point to a member of type `{}`", self.type_text(member)),
            );
        }
        Ok(self.intern_type(TypeKind::MemberPointer(class.unqualified(), member)))
    }

    pub(crate) fn member_pointer(&self, ty: Type) -> Option<(Type, Type)> {
        if let TypeKind::MemberPointer(class, member) = self.kind(ty) { Some((class, member)) } else { None }
    }

    /// C++ allows an array type whose element is an incomplete class, as long as no such array exists.
    pub(crate) fn checked_array(&mut self, element: Type, length: Option<u64>, span: Span) -> Result<Type> {
        let is_unbounded = matches!(self.kind(element), TypeKind::Array { length: None, .. });
        if element.is_void() || is_unbounded || self.as_function(element).is_some() || self.referent(element).is_some()
        {
            return self.fail(Code::Type, span, format!("an array cannot hold `{}`", self.type_text(element)));
        }
        if matches!(self.kind(element), TypeKind::Enum(id) if self.enums[id].align > 0) {
            return self.unsupported(span, "an array of an enumeration with its own alignment is not supported");
        }
        self.array_of(element, length, span)
    }

    pub(crate) fn array_with_length(&mut self, element: Type, length: Expr<'a>) -> Result<Type> {
        if self.is_dependent(length.ty) {
            return Ok(self
                .node(Form::Array, &[Arg::Type(element.unqualified()), self.arg_of(length)])
                .with(element.qualifiers()));
        }
        let length = self.integer_operand(length)?;
        if !self.cpp && self.frame.function.is_some() && !length.ty.is_error() && self.cx.try_evaluate(length).is_none()
        {
            return self.unsupported(length.span, "an array whose length is not a constant is not supported");
        }
        let value = self.integer_value(length)?;
        self.check_rule(length.span, "an array cannot be empty", |_| value == 0)?;
        let count = u64::try_from(value)
            .map_err(|_| self.error(Code::Range, length.span, format!("an array cannot have {value} elements")))?;
        self.checked_array(element, Some(count), length.span)
    }

    pub(crate) fn adjusted_param(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Dependent(Form::Array, &[Arg::Type(element), _]) => {
                self.pointer_to(element.with(ty.qualifiers()))
            }
            TypeKind::Function(_) => self.pointer_to(ty),
            _ => ty,
        }
    }

    pub(crate) fn checked_param(&self, ty: Type, span: Span) -> Result<Type> {
        if self.is_method_type(ty) { self.checked_pointer(ty, span) } else { Ok(self.adjusted_param(ty)) }
    }

    pub(crate) fn checked_function(&self, function: FunctionType<'a>, span: Span) -> Result<Type> {
        if matches!(self.kind(function.result), TypeKind::Function(_) | TypeKind::Array { .. }) {
            return self.fail(Code::Type, span, "a function cannot return an array or a function");
        }
        let result = if self.cpp { function.result } else { function.result.unqualified() };
        Ok(self.intern_type(TypeKind::Function(FunctionType { result, ..function })))
    }

    pub(crate) fn with_function_qualifiers(&self, ty: Type, qualifiers: u32) -> Type {
        self.as_function(ty)
            .map_or(ty, |function| self.intern_type(TypeKind::Function(FunctionType { qualifiers, ..function })))
    }

    pub(crate) fn noexcept_if(&mut self, function: Type, condition: Expr<'a>) -> Result<Type> {
        if self.is_dependent(condition.ty) {
            return Ok(self.node(Form::NoexceptIf, &[Arg::Type(function), self.arg_of(condition)]));
        }
        let added = if self.constant_truth(condition)? { FunctionType::NOEXCEPT } else { 0 };
        Ok(self.with_function_qualifiers(function, self.as_function(function).ok_or(Failed)?.qualifiers | added))
    }
}
