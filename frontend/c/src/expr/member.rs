//! Member access: `.`, `->`, `this`, and members that are named without an object.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Node, Remark};
use gpuc_frontend_core::types::{Field, RecordId, Type};

use super::Overloads;
use crate::name::Id;
use crate::template::{Arg, Args, Form};
use crate::{HasState, Parser, Symbol as Cpp};

/// What stands after `.` or `->`.
#[derive(Clone, Copy)]
pub struct MemberName<'a> {
    pub name: Name,
    /// The type in the name of a conversion function or a destructor, or else the class before `::`.
    pub ty: Option<Type>,
    pub args: Option<&'a [Arg<'a>]>,
    pub span: Span,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn member_access(&mut self, value: Expr<'a>) -> Result<Expr<'a>> {
        let follows_this = self.token_before(self.at).name == n::THIS;
        let is_arrow = self.bump().name == n::ARROW;
        let is_open = self.is_dependent(value.ty);
        let object = if is_arrow && !is_open { self.pointed_object(value)? } else { value };
        if object.ty.is_error() {
            return self.expect_name().map(|_| object);
        }
        if self.as_record(object.ty).is_none()
            && !is_open
            && !self.cpp | self.is_name(self.token) & (self.peek(1) != n::SCOPE)
        {
            let diagnostic =
                Diagnostic::error(Code::Type, value.span, format!("`{}` has no members", self.argument_text(object)));
            let is_pointer = self.pointee(object.ty).is_some_and(|target| self.as_record(target).is_some());
            return Err(self.report(if is_pointer && !is_arrow {
                diagnostic.help("write `->` after a pointer")
            } else {
                diagnostic
            }));
        }
        let (name, own) = self.independently(|this| this.dependence_of(|this| this.member_name(object)));
        let name = name?;
        if let Some(class) = self.as_record(object.ty) {
            self.depend_on_member(class, name.name, follows_this);
        }
        self.depend(own);
        if is_open {
            Ok(self.open_member(value, &name, is_arrow, self.since(value.span)))
        } else {
            self.member(object, &name, self.since(value.span))
        }
    }

    fn open_member(&self, object: Expr<'a>, name: &MemberName<'a>, is_arrow: bool, span: Span) -> Expr<'a> {
        let class: Args = name.ty.into_iter().map(Arg::Type).collect();
        let parts: Args =
            [self.arg_of(object), Arg::Pack(self.list(&class))].into_iter().chain(name.args.map(Arg::Pack)).collect();
        self.term(Form::Access { name: name.name, is_arrow }, &parts, &[], span)
    }

    /// Parses a member's name. A qualifier in it is looked up in the object's class first, and then here.
    fn member_name(&mut self, object: Expr<'a>) -> Result<MemberName<'a>> {
        let start = self.token.span;
        if !self.cpp || self.is_name(self.token) && !matches!(self.peek(1), n::SCOPE | n::LT) {
            return self.expect_name().map(|token| MemberName { name: token.name, ty: None, args: None, span: start });
        }
        let class = self
            .as_record(object.ty)
            .filter(|&class| self.records[class].class.is_open || self.complete(object.ty, start) == Ok(true));
        let mut owner = class;
        let mut ty = None;
        let mut has_template = self.eat(n::TEMPLATE);
        while self.at_member_qualifier(owner) {
            let is_member = owner.is_some_and(|class| self.find_member(class, self.token.name).is_some());
            let mut scope = owner
                .filter(|_| is_member)
                .and_then(|class| self.records[class].members)
                .or(self.eat(n::SCOPE).then_some(self.scopes.file));
            ty = Some(loop {
                let id = self.id_part(scope)?;
                self.expect(n::SCOPE)?;
                match id.symbol {
                    Some(Symbol::Namespace(inner)) => scope = Some(inner),
                    _ => break self.type_named(&id)?,
                }
            });
            owner = ty.and_then(|ty| self.as_record(ty));
            has_template = self.eat(n::TEMPLATE);
        }
        let is_own_name =
            self.is(n::TILDE) && owner.is_some_and(|class| self.find_member(class, self.peek(1)).is_some());
        let scope = owner
            .and_then(|class| self.records[class].members)
            .filter(|_| is_own_name && self.meaning(self.peek(1)).is_none());
        let (name, named_type) = self.within(scope.unwrap_or(self.scope), Self::special_name)?;
        let is_template =
            |this: &mut Self| match owner.and_then(|class| this.find_member(class, name)).map(|found| found.symbol) {
                Some(Symbol::Functions(all)) => all.iter().any(|it| matches!(it, Callable::Template(_))),
                symbol => matches!(symbol, Some(Symbol::Cpp(Cpp::Template(_)))),
            };
        let args =
            (self.is(n::LT) && (has_template || is_template(self))).then(|| self.template_arguments()).transpose()?;
        let name = if name == n::DESTRUCTOR && ty.is_some() { n::TILDE } else { name };
        Ok(MemberName { name, ty: named_type.or(ty), args, span: self.since(start) })
    }

    fn at_member_qualifier(&mut self, class: Option<RecordId<'a>>) -> bool {
        if self.is(n::SCOPE) || self.is(n::DECLTYPE) || !self.is_name(self.token) || self.peek(1) != n::LT {
            return self.is(n::SCOPE) || self.is(n::DECLTYPE) || self.is_name(self.token) && self.peek(1) == n::SCOPE;
        }
        let name = self.token.name;
        let symbol =
            class.and_then(|class| self.find_member(class, name)).map(|it| it.symbol).or_else(|| self.meaning(name));
        matches!(symbol, Some(Symbol::Type(_) | Symbol::Cpp(Cpp::Template(_))))
            && self.token_at(self.angles_end(self.at + 1)).name == n::SCOPE
    }

    pub(crate) fn pointed_object(&mut self, value: Expr<'a>) -> Result<Expr<'a>> {
        if self.is_dependent(value.ty) {
            return self.unary(n::STAR, value, value.span);
        }
        let mut pointer = self.rvalue(value)?;
        for _ in 0..gpuc_base::limits::NESTING {
            match self.overloaded_operator(n::ARROW, &mut [pointer], value.span)? {
                Some(next) => pointer = next,
                None => break,
            }
        }
        if self.pointee(pointer.ty).is_none() && !pointer.ty.is_error() {
            return self.fail(
                Code::Type,
                value.span,
                format!("`->` needs a pointer, not `{}`", self.type_text(pointer.ty)),
            );
        }
        Ok(self.cx.deref(pointer, value.span))
    }

    /// Checks `object.name`. A qualified destructor has the name `~`.
    pub(crate) fn member(&mut self, mut object: Expr<'a>, name: &MemberName<'a>, span: Span) -> Result<Expr<'a>> {
        if self.is_dependent(object.ty)
            || name.ty.is_some_and(|ty| self.is_dependent(ty))
            || name.args.is_some_and(|args| self.any_open(args))
        {
            return Ok(self.open_member(object, name, false, span));
        }
        if matches!(name.name, n::DESTRUCTOR | n::TILDE) {
            return self.named_destructor(object, name, span);
        }
        let Some(mut class) = self.as_record(object.ty) else {
            return self.fail(Code::Type, span, format!("`{}` has no members", self.argument_text(object)));
        };
        if !self.records[class].class.is_open {
            self.require_complete(object.ty, object.span)?;
        }
        if self.cpp && (self.declares_destructor(object.ty) || self.is_passed_by_reference(object.ty)) {
            object = self.materialised(object)?;
        }
        let qualifier = name.ty.filter(|_| name.name != n::CONVERSION);
        if let Some(base) = qualifier {
            class = self
                .as_record(base)
                .filter(|_| self.is_kind_of(object.ty, base))
                .ok_or_else(|| self.no_member(object.ty, name.name, name.span))?;
        }
        let found = self.find_member(class, name.name);
        if let Some(field) = found.is_none().then(|| self.find_field(class, name.name)).flatten() {
            return Ok(self.field_of(object, class, &field, span));
        }
        let found = found.ok_or_else(|| self.no_member(object.ty, name.name, name.span))?;
        match found.symbol {
            Symbol::Cpp(Cpp::Field(_)) => self.field_named(object, name.name, qualifier, span),
            _ if name.name == n::CONVERSION => self.named_conversion(object, name.ty.ok_or(Failed)?, span),
            Symbol::Functions(callables) => {
                let naming_class = Some(self.record_type(class));
                let overloads = Overloads {
                    template_args: name.args,
                    object: Some(object),
                    naming_class,
                    is_qualified: qualifier.is_some(),
                    ..Overloads::of(name.name, callables)
                };
                Ok(self.overload_set(overloads, span))
            }
            _ => {
                let id = self.member_of(self.record_type(class), name.name, name.args, name.span)?;
                let value = self.value_named(&Id { span, ..id })?;
                self.after_object(object, value)
            }
        }
    }

    fn named_conversion(&mut self, object: Expr<'a>, ty: Type, span: Span) -> Result<Expr<'a>> {
        let mut found = Vec::new();
        for callable in self.conversion_functions(object.ty) {
            let id = match callable {
                Callable::Function(id) => Some(id),
                Callable::Template(template) => self.deduce_conversion(template, ty, span),
            };
            found.extend(id.filter(|&id| self.signature(id).result == ty).map(Callable::Function));
        }
        if found.is_empty() {
            return self.fail(
                Code::UnknownName,
                span,
                format!("`{}` has no conversion to `{}`", self.type_text(object.ty), self.type_text(ty)),
            );
        }
        Ok(self
            .overload_set(Overloads { object: Some(object), ..Overloads::of(n::CONVERSION, self.list(&found)) }, span))
    }

    /// A destructor's name can only be called, so it becomes an overload set that [`Self::call_overloads`] knows.
    fn named_destructor(&mut self, object: Expr<'a>, name: &MemberName<'a>, span: Span) -> Result<Expr<'a>> {
        let ty = name.ty.unwrap_or(object.ty);
        if !self.is_kind_of(object.ty, ty)
            || self.element(ty).is_some()
            || ty.is_void()
            || self.as_function(ty).is_some()
        {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` has no destructor of this name", self.argument_text(object)),
            );
        }
        self.require_complete(ty, span)?;
        let object = self.materialised(object).and_then(|object| self.checked_base(object, ty))?;
        Ok(self.overload_set(
            Overloads {
                object: Some(object),
                is_qualified: name.name == n::TILDE,
                ..Overloads::of(n::DESTRUCTOR, &[])
            },
            span,
        ))
    }

    /// The field of this name in an object or its bases. `qualifier` is the class in which the lookup starts.
    pub(crate) fn field_named(
        &mut self,
        object: Expr<'a>,
        name: Name,
        qualifier: Option<Type>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let whole = object.ty;
        let object = qualifier.map_or(Ok(object), |base| self.checked_base(object, base))?;
        let class = self.as_record(object.ty).ok_or(Failed)?;
        let (base, owner) = match self.find_member(class, name) {
            Some(found @ gpuc_frontend_core::scope::Binding { symbol: Symbol::Cpp(Cpp::Field(owner)), .. }) => {
                self.check_member_access(class, found, Some(whole), span)?;
                (self.unique_base(object, owner)?, self.as_record(owner).ok_or(Failed)?)
            }
            _ => (object, class),
        };
        let field = self.find_field(owner, name).ok_or_else(|| self.no_member(object.ty, name, span))?;
        Ok(self.field_of(base, owner, &field, span))
    }

    fn field_of(&mut self, object: Expr<'a>, record: RecordId<'a>, field: &Field, span: Span) -> Expr<'a> {
        // Picking the field out here keeps `threadIdx` from being put in memory.
        if let ExprKind::Aggregate(parts) = object.kind
            && parts.iter().all(|part| matches!(part.value.kind, ExprKind::Intrinsic(_, [])))
            && let Some(part) = parts.iter().find(|part| part.offset == field.offset && part.value.ty == field.ty)
        {
            return self.arena.alloc(Node { span, ..*part.value });
        }
        let is_mutable = self.records[record].class.mutables.contains(&field.name);
        let whole = if is_mutable {
            self.retyped(object, object.ty.unqualified().with(object.ty.qualifiers() & Type::VOLATILE))
        } else {
            object
        };
        // A member of a temporary is an xvalue. That matters only for a class or an array, or to `decltype`.
        let is_observed = self.c().body.is_unevaluated || !field.ty.is_arithmetic();
        let whole = if self.cpp && is_observed && whole.category == Category::Prvalue {
            self.materialised(whole).unwrap_or(whole)
        } else {
            whole
        };
        let value = self.field_path(whole, record, field.name, span).unwrap_or_else(|| self.field(whole, field, span));
        self.named(value, field.ty)
    }

    /// In C++, a field as it is reached through each anonymous member around it.
    pub(crate) fn field_path(&self, whole: Expr<'a>, record: RecordId<'a>, name: Name, span: Span) -> Option<Expr<'a>> {
        let position = self.field_position(record, name).filter(|_| self.cpp)?;
        let field = &self.records[record].fields[position];
        let part = self.as_variant(self.field(whole, field, span), record, position);
        if field.name == name { Some(part) } else { self.field_path(part, self.as_record(field.ty)?, name, span) }
    }

    /// Tells the constant evaluator which member a node stands for, if the record is a user's union.
    pub(crate) fn as_variant(&self, part: Expr<'a>, record: RecordId<'a>, position: usize) -> Expr<'a> {
        if !self.cpp || !self.records[record].is_union || self.is_library_class(self.record_type(record)) {
            return part;
        }
        self.with_remark(part, Remark::Variant(position.try_into().unwrap_or(u8::MAX)))
    }

    /// Notes that an expression is a name, for which `decltype` gives the declared type.
    #[inline]
    pub(crate) fn named(&mut self, value: Expr<'a>, declared: Type) -> Expr<'a> {
        if self.cpp {
            self.cx.c_mut().last_named = Some((value, declared));
        }
        value
    }

    pub(crate) fn no_member(&self, ty: Type, name: Name, span: Span) -> Failed {
        let diagnostic = Diagnostic::error(
            Code::UnknownName,
            span,
            format!("`{}` has no member `{}`", self.type_text(ty.unqualified()), self.text(name)),
        );
        let fields =
            self.as_record(ty).filter(|_| !self.omits_types).map_or(Vec::new(), |record| self.named_fields(record));
        self.report(diagnostic.likely_name(self.text(name), fields.iter().map(|field| self.text(field.name))))
    }

    /// The object that `this` points to, if its class is `owner` or derives from it.
    pub(crate) fn implicit_object(&mut self, owner: Option<Type>, span: Span) -> Result<Option<Expr<'a>>> {
        let Some(ty) = self.type_of_this() else { return Ok(None) };
        if owner.is_some_and(|owner| !self.is_kind_of(ty, owner)) {
            return Ok(None);
        }
        self.cx.c_mut().uses_of_this = self.c().uses_of_this.wrapping_add(1);
        match (self.c().body.closure, self.c().body.this) {
            (Some(closure), _) => self.captured_object(closure, ty, span).map(Some),
            (None, this) => Ok(this.map(|this| self.cx.deref(this, span))),
        }
    }

    pub(super) fn explicit_this(&mut self) -> Result<Expr<'a>> {
        let span = self.bump().span;
        let object = self
            .implicit_object(None, span)?
            .ok_or_else(|| self.error(Code::Misplaced, span, "there is no `this` here"))?;
        if let Some(members) = self.as_record(object.ty).and_then(|class| self.records[class].members) {
            self.depend_on_scope(members);
        }
        let this = self.address_of(object);
        Ok(if self.holds_names() { self.term(Form::Held, &[], &[this], span) } else { this })
    }

    /// A field that is named without an object. `owner` is the class in which its lookup starts.
    pub(crate) fn implicit_field(&mut self, owner: Type, name: Name, span: Span) -> Result<Expr<'a>> {
        let stand_in =
            self.c().body.is_unevaluated.then(|| self.cx.deref(self.zero(self.pointer_to(owner), span), span));
        let Some(object) = self.implicit_object(Some(owner), span)?.or(stand_in) else {
            return self.fail(
                Code::Misplaced,
                span,
                format!("the field `{}` needs an object, and there is none to use here", self.text(name)),
            );
        };
        // A using-declaration may have changed the field's access, so the object's own class is asked first.
        let own = self.as_record(object.ty).and_then(|class| self.find_member(class, name)).map(|found| found.symbol);
        let is_same = matches!(own, Some(Symbol::Cpp(Cpp::Field(found))) if found == owner)
            && self.count_bases(object.ty, owner) <= 1;
        self.field_named(object, name, (!is_same).then_some(owner), span)
    }
}
