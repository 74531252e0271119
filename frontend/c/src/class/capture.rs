//! What lambdas capture.
//!
//! A closure gains a field when its body first uses a variable of an enclosing function, or `this`. The body of a
//! generic lambda is read only when it is called, so its captures come from the names in it.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{Storage, VariableId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind, Node};
use gpuc_frontend_core::types::{Field, RecordId, Type};

use crate::{HasState, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Captured<'a> {
    Variable(VariableId<'a>),
    /// The object that `this` points to.
    Object,
}

#[derive(Clone, Copy)]
pub struct Capture<'a> {
    pub what: Captured<'a>,
    /// The value of a capture with an initialiser. Any other is read from the enclosing function after the body.
    pub value: Option<Expr<'a>>,
}

pub struct Closure<'a> {
    /// One for each field of the class.
    pub captures: Vec<Capture<'a>>,
    /// `Some(true)` for `[&]`, and `Some(false)` for `[=]`.
    pub by_reference: Option<bool>,
    pub is_mutable: bool,
    /// The lambda stands in a default argument or a default member initialiser, which is read again at each use.
    pub is_in_default: bool,
    pub parent: Option<RecordId<'a>>,
    /// The type of `*this` around the lambda.
    pub object: Option<Type>,
}

impl<'a> Parser<'_, 'a> {
    /// The type of `*this`.
    pub(crate) fn type_of_this(&self) -> Option<Type> {
        match self.c().body.closure {
            Some(closure) => {
                self.c().closures[&closure].object.map(|ty| self.seen_type(Some(closure), Captured::Object, ty))
            }
            None => self.pointee(self.c().body.this?.ty),
        }
    }

    /// The captures that a closure's fields hold, in their order, as a list of captures would name them.
    pub(crate) fn capture_texts(&self, closure: RecordId<'a>) -> Vec<String> {
        let text = |capture: &Capture<'a>| match capture.what {
            Captured::Variable(id) => self.text(self.variables[id].name).to_owned(),
            Captured::Object => "this".to_owned(),
        };
        self.c().closures[&closure].captures.iter().map(text).collect()
    }

    pub(crate) fn is_foreign_local(&self, id: VariableId<'a>) -> bool {
        matches!(self.variables[id].storage, Storage::Local(owner) if owner != self.frame.function)
    }

    fn captured_field(&self, closure: RecordId<'a>, what: Captured<'a>) -> Option<Field> {
        let position = self.c().closures[&closure].captures.iter().position(|it| it.what == what)?;
        Some(self.records[closure].fields[position])
    }

    /// Whether a variable is declared around this lambda, and not around an enclosing one too.
    fn is_declared_beside(&self, closure: RecordId<'a>, what: Captured<'a>) -> bool {
        let Captured::Variable(id) = what else { return true };
        let Storage::Local(Some(owner)) = self.variables[id].storage else {
            return self.c().closures[&closure].parent.is_none();
        };
        self.c().closures[&closure].parent.is_none_or(|parent| self.functions[owner].cpp.owner == Some(parent))
    }

    /// The type that something of type `ty` has in a lambda's body, where a copy may be `const`.
    fn seen_type(&self, closure: Option<RecordId<'a>>, what: Captured<'a>, ty: Type) -> Type {
        let Some(id) = closure else { return ty };
        let data = &self.c().closures[&id];
        let outer = if self.is_declared_beside(id, what) { ty } else { self.seen_type(data.parent, what, ty) };
        match self.captured_field(id, what) {
            Some(field) if let Some(target) = self.referent(field.ty) => target,
            Some(field) => self.qualified(field.ty, if data.is_mutable { 0 } else { Type::CONST }),
            None if data.by_reference == Some(false) && what != Captured::Object && !data.is_mutable => {
                self.qualified(outer, Type::CONST)
            }
            None => outer,
        }
    }

    /// Adds a field of type `ty` to a closure, after those that it has.
    pub(super) fn add_capture(
        &mut self,
        closure: RecordId<'a>,
        capture: Capture<'a>,
        ty: Type,
        span: Span,
    ) -> Result<Field> {
        self.require_complete(ty, span)?;
        let end = self.records[closure].fields.last().map_or(0, |last| last.offset + self.size_of(last.ty));
        let name = if let Captured::Variable(id) = capture.what { self.variables[id].name } else { n::CAPTURED_THIS };
        let field = Field {
            name: if name == n::EMPTY { n::CAPTURED_THIS } else { name },
            ty,
            offset: end.next_multiple_of(self.align_of(ty).into()),
            bits: None,
            span,
        };
        self.cx.records[closure].fields.push(field);
        self.cx.c_mut().closures.get_mut(&closure).ok_or(Failed)?.captures.push(capture);
        Ok(field)
    }

    /// Captures something whose type is `ty` where it is declared.
    pub(super) fn capture(
        &mut self,
        closure: RecordId<'a>,
        what: Captured<'a>,
        ty: Type,
        by_reference: bool,
        span: Span,
    ) -> Result<Field> {
        if let Some(field) = self.captured_field(closure, what) {
            return Ok(field);
        }
        let outer = if self.is_declared_beside(closure, what) {
            ty
        } else {
            self.seen_type(self.c().closures[&closure].parent, what, ty)
        };
        let own = if what == Captured::Object { outer } else { ty };
        let field = if by_reference || self.as_function(ty).is_some() { self.reference_to(outer) } else { own };
        self.add_capture(closure, Capture { what, value: None }, field, span)
    }

    fn captured_value(&mut self, closure: RecordId<'a>, what: Captured<'a>, ty: Type, span: Span) -> Result<Expr<'a>> {
        let default = self.c().closures[&closure].by_reference.filter(|_| !self.records[closure].is_complete);
        let field = match (self.captured_field(closure, what), default, what) {
            (Some(field), ..) => field,
            (None, Some(by_reference), _) => {
                self.capture(closure, what, ty, by_reference || what == Captured::Object, span)?
            }
            (None, None, Captured::Variable(id)) => {
                let message = format!("`{}` belongs to another function", self.text(self.variables[id].name));
                let diagnostic =
                    Diagnostic::error(Code::Misplaced, span, message).label(self.variables[id].span, "declared here");
                return Err(self.report(diagnostic.help("a lambda must capture it")));
            }
            (None, None, Captured::Object) => {
                return self.fail(Code::Misplaced, span, "this lambda does not capture `this`");
            }
        };
        let this = self.c().body.this.ok_or(Failed)?;
        Ok(self.field(self.cx.deref(this, span), &field, span))
    }

    pub(crate) fn captured_object(&mut self, closure: RecordId<'a>, ty: Type, span: Span) -> Result<Expr<'a>> {
        if self.c().body.is_unevaluated {
            return Ok(self.cx.deref(self.zero(self.pointer_to(ty), span), span));
        }
        self.captured_value(closure, Captured::Object, ty, span)
    }

    /// The lvalue as it must be once its address is needed: a constant of an enclosing function is then used through
    /// its capture, which a lambda that captures by reference makes now.
    pub(crate) fn with_identity(&mut self, lvalue: Expr<'a>) -> Result<Expr<'a>> {
        let Some(closure) = self.c().body.closure.filter(|_| !self.c().body.is_unevaluated) else { return Ok(lvalue) };
        let mut inner = |part| gpuc_base::with_stack(|| self.with_identity(part));
        let kind = match lvalue.kind {
            ExprKind::Field(whole, offset) => ExprKind::Field(inner(whole)?, offset),
            ExprKind::Index(array, index) => ExprKind::Index(inner(array)?, index),
            ExprKind::Sequence(first, last) => ExprKind::Sequence(first, inner(last)?),
            ExprKind::Conditional(condition, yes, no) if lvalue.is_glvalue() => {
                ExprKind::Conditional(condition, inner(yes)?, inner(no)?)
            }
            ExprKind::Variable(id)
                if self.variables[id].is_constant
                    && self.is_foreign_local(id)
                    && (self.captured_field(closure, Captured::Variable(id)).is_some()
                        || !self.records[closure].is_complete
                            && self.c().closures[&closure].by_reference == Some(true)) =>
            {
                return self.captured_value(closure, Captured::Variable(id), lvalue.ty, lvalue.span);
            }
            _ => return Ok(lvalue),
        };
        Ok(self.arena.alloc(Node { kind, ..*lvalue }))
    }

    /// The use of an enclosing function's variable in a lambda. A constant needs no capture.
    pub(crate) fn captured_variable(
        &mut self,
        closure: RecordId<'a>,
        id: VariableId<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let what = Captured::Variable(id);
        let variable = &self.variables[id];
        let ty = self.referent(variable.ty).unwrap_or(variable.ty);
        if variable.is_constant || self.has_auto(ty) || ty.is_error() {
            return self.own_variable(id, span);
        }
        if self.c().body.is_unevaluated {
            let value = self.own_variable(id, span)?;
            return Ok(self.retyped(value, self.seen_type(Some(closure), what, ty)));
        }
        self.cx.variables[id].uses.mentions += 1;
        self.captured_value(closure, what, ty, span)
    }
}
