//! Literals, names, and what stands in brackets.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{Storage, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::TokenKind;
use gpuc_frontend_core::tree::{Expr, ExprKind, Intrinsic, Node, Stmt};
use gpuc_frontend_core::types::Type;
use gpuc_middle::{Axis, Space, Special};

use super::{MemberName, Overloads, Untyped};
use crate::HasState;
use crate::decl::Initialiser;
use crate::name::Id;
use crate::template::{Arg, Args, Dependence, Form, Kind};
use crate::{Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn primary(&mut self) -> Result<Expr<'a>> {
        let token = self.token;
        match token.kind {
            TokenKind::Number | TokenKind::Character => return self.number_literal(),
            TokenKind::String => return self.string_expression(),
            TokenKind::Identifier if self.is_name(token) => return self.name_expression(),
            _ => {}
        }
        match token.name {
            n::LPAREN if self.peek(1) == n::LBRACE => self.statement_expression(),
            n::LPAREN if self.at_fold() => self.fold_expression(),
            n::LPAREN => self.parenthesised(Self::expression).map(|inner| self.in_brackets(inner)),
            n::REQUIRES => self.tracked(Dependence::as_value, |this| this.nested(Self::requires_expression)),
            n::SCOPE | n::OPERATOR | n::DECLTYPE if self.cpp => self.name_expression(),
            n::TRUE | n::FALSE => {
                Ok(self.int((token.name == n::TRUE).into(), Type::BOOL, token.span)).inspect(|_| _ = self.bump())
            }
            n::NULLPTR => Ok(self.int(0, Type::NULLPTR, token.span)).inspect(|_| _ = self.bump()),
            n::THIS => self.explicit_this(),
            n::LBRACKET if self.cpp => {
                self.depend_on_scope(self.scope);
                self.independently(|this| this.nested(Self::lambda))
            }
            n::GENERIC => self.generic_selection(),
            n::STATIC_CAST | n::CONST_CAST | n::REINTERPRET_CAST | n::DYNAMIC_CAST => self.named_cast(),
            n::TYPEID => self.unsupported(token.span, "run-time type information is not supported"),
            n::THROW => self.unsupported(token.span, "exceptions are not supported"),
            word if self.cpp
                && (word.is_type_word() || matches!(word, n::TYPENAME | n::GNU_TYPEOF | n::GNU_TYPEOF_SHORT)) =>
            {
                let ty = self.specifiers()?.ty;
                self.functional_cast(ty, token.span)
            }
            _ => Err(self.expected("an expression")),
        }
    }

    /// A name in brackets is an ordinary expression to `decltype`.
    pub(crate) fn in_brackets(&mut self, inner: Expr<'a>) -> Expr<'a> {
        if self.is_dependent(inner.ty) {
            return self.term(Form::Parenthesised, &[], &[inner], inner.span);
        }
        if self.cpp
            && self.cx.c_mut().last_named.take().is_some()
            && self.c().body.is_unevaluated
            && matches!(inner.kind, ExprKind::Variable(_))
        {
            return self.expr(ExprKind::Field(inner, 0), inner.ty, inner.span);
        }
        inner
    }

    /// Parses what follows the type in `T(x)` or `T{x}`.
    fn functional_cast(&mut self, ty: Type, start: Span) -> Result<Expr<'a>> {
        let effect = if self.has_auto(ty) { Dependence::of_type } else { Dependence::as_value };
        match self.tracked(effect, Self::initialiser_in_brackets)? {
            Initialiser::None => self.fail(
                Code::Syntax,
                self.since(start),
                format!("expected a value, not the type `{}`", self.type_text(ty)),
            ),
            initialiser => self.functional_value(ty, initialiser, self.since(start)),
        }
    }

    pub(crate) fn functional_value(
        &mut self,
        mut ty: Type,
        initialiser: Initialiser<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let (form, args) = match initialiser {
            Initialiser::List(ref list) => (Form::Cast(n::LBRACE), std::slice::from_ref(list)),
            Initialiser::Direct(args) => (Form::Construction, args),
            _ => return Err(Failed),
        };
        if self.is_dependent(ty) || self.any_dependent(args) {
            return Ok(self.term(form, &[Arg::Type(ty)], args, span));
        }
        if self.has_auto(ty) {
            ty = self.deduce_class(ty, initialiser, span)?;
        }
        let value = match initialiser {
            Initialiser::Direct(&[value]) if value.braces().is_none() => return self.cast(value, ty, span),
            Initialiser::Direct(args)
                if self.element(ty).is_some()
                    && (self.request.standard < 20 || args.is_empty() && self.is_substituting()) =>
            {
                return self.fail(Code::Type, span, "an array takes a list in braces");
            }
            Initialiser::List(list) => self.list_value(ty, list, true)?,
            _ => self.direct_value(ty, args, span)?,
        };
        Ok(self.result_as(value, ty, span))
    }

    /// The result of a cast to `ty`, from the value or the pointer that initialises one.
    pub(super) fn result_as(&self, value: Expr<'a>, ty: Type, span: Span) -> Expr<'a> {
        if self.referent(ty).is_some() {
            return self.referred(value, ty, span);
        }
        let value = self.as_value(value);
        let ty = if self.class_of(ty).is_some() || self.element(ty).is_some() {
            value.ty.with(ty.qualifiers())
        } else {
            value.ty
        };
        self.arena.alloc(Node { ty, span, is_written: false, ..*value })
    }

    pub(crate) fn initialiser_in_brackets(&mut self) -> Result<Initialiser<'a>> {
        if self.is(n::EQ) { Ok(Initialiser::None) } else { self.initialiser() }
    }

    fn name_expression(&mut self) -> Result<Expr<'a>> {
        if let Some(register) = self.special_register() {
            return Ok(register);
        }
        if self.peek(1) == n::LPAREN
            && self.text(self.token.name).starts_with("__builtin_")
            && let Some(value) = self.tracked(Dependence::doubted, Self::builtin)?
        {
            return Ok(value);
        }
        if let Some(value) = self.tracked(Dependence::as_value, Self::trait_expression)? {
            return Ok(value);
        }
        if self.at_builtin_type() {
            let start = self.token.span;
            return self.parse_builtin_type().and_then(|ty| self.functional_cast(ty, start));
        }
        let id = self.id()?;
        match id.symbol {
            Some(Symbol::Functions(_)) | None
                if self.cpp && id.qualifier.is_none() && self.is(n::LPAREN) && id.converts_to.is_none() =>
            {
                self.call_by_name(&id)
            }
            Some(Symbol::Type(ty)) => self.functional_cast(ty, id.span),
            Some(symbol) if let Some(ty) = self.deduced_class(symbol) => self.functional_cast(ty, id.span),
            None if let Some(value) = self.implicit_name(&id) => Ok(value),
            _ => self.value_named(&id).or_else(|_| Ok(self.error_expr(id.span))),
        }
    }

    /// The expression that a name means.
    pub(crate) fn value_named(&mut self, id: &Id<'a>) -> Result<Expr<'a>> {
        let class = id.qualifier.and_then(|scope| self.class_of_scope(scope)).map(|class| self.record_type(class));
        match id.symbol {
            Some(Symbol::Variable(variable)) => self.named_variable(variable, id.span),
            Some(Symbol::Value(value)) => {
                let declared = match value.kind {
                    ExprKind::Deref(held) if self.referent(held.ty).is_some() => held.ty,
                    ExprKind::Variable(_) => value.ty.unqualified(),
                    _ => value.ty,
                };
                Ok(self.named(self.arena.alloc(Node { span: id.span, ..*value }), declared))
            }
            Some(Symbol::Functions(_))
                if let (Some(ty), Some(object)) = (id.converts_to, self.implicit_object(class, id.span)?)
                    && id.name == n::CONVERSION =>
            {
                let object = class.map_or(Ok(object), |class| self.checked_base(object, class))?;
                self.member(object, &MemberName { name: id.name, ty: Some(ty), args: None, span: id.span }, id.span)
            }
            Some(Symbol::Functions(callables)) => {
                let overloads = Overloads {
                    template_args: id.args,
                    naming_class: class,
                    is_qualified: id.qualifier.is_some(),
                    ..Overloads::of(id.name, callables)
                };
                Ok(self.overload_set(overloads, id.span))
            }
            Some(Symbol::Cpp(Cpp::Field(owner))) => self.implicit_field(class.unwrap_or(owner), id.name, id.span),
            Some(Symbol::Cpp(Cpp::OpenMember(node))) => Ok(self.open_expr(node, id.span)),
            Some(Symbol::Cpp(Cpp::Template(concept)))
                if let (Kind::Concept, Some(args)) = (self.template(concept).kind, id.args) =>
            {
                let symbol = Some(self.instance(concept, args, id.span)?);
                self.value_named(&Id { symbol, ..*id })
            }
            // An instance of a dependent template is taken for a type until its template is known.
            Some(Symbol::Type(ty)) if self.is_dependent(ty) => Ok(self.open_expr(ty, id.span)),
            Some(Symbol::Type(ty)) => {
                self.fail(Code::Type, id.span, format!("expected a value, not the type `{}`", self.type_text(ty)))
            }
            _ => Err(self.unusable(id)),
        }
    }

    pub(crate) fn overload_set(&mut self, overloads: Overloads<'a>, span: Span) -> Expr<'a> {
        if overloads.template_args.is_some_and(|args| self.any_open(args)) {
            return self.open_functions(&Overloads { is_qualified: true, ..overloads }, span);
        }
        self.named(self.untyped(Untyped::Overloads(overloads), span), Type::UNTYPED)
    }

    pub(super) fn open_functions(&self, overloads: &Overloads<'a>, span: Span) -> Expr<'a> {
        let parts: Args = std::iter::once(Arg::Functions(overloads.callables))
            .chain(overloads.template_args.map(Arg::Pack))
            .collect();
        self.term(Form::Functions { name: overloads.name, is_qualified: overloads.is_qualified }, &parts, &[], span)
    }

    /// Parses a special register such as `threadIdx.x`, without loading its declaration from the library.
    #[inline]
    fn special_register(&mut self) -> Option<Expr<'a>> {
        let name = self.token.name;
        let axis = self.peek(2);
        if !(n::THREAD_IDX..=n::GRID_DIM).contains(&name) || self.peek(1) != n::DOT || !(n::X..=n::Z).contains(&axis) {
            return None;
        }
        if self
            .scope_chain(self.scope)
            .any(|scope| scope != self.scopes.library && self.bound_in(scope, name).is_some())
        {
            return None;
        }
        let kinds = [Special::ThreadIdx, Special::BlockIdx, Special::BlockDim, Special::GridDim];
        let special =
            kinds[(name.0 - n::THREAD_IDX.0) as usize]([Axis::X, Axis::Y, Axis::Z][(axis.0 - n::X.0) as usize]);
        let start = self.token.span;
        self.seek(self.at + 3);
        Some(self.intrinsic(Intrinsic::Special(special), &[], Type::UINT, self.since(start)))
    }

    /// Resolves the names that exist without a declaration, such as `__func__`.
    fn implicit_name(&self, id: &Id<'a>) -> Option<Expr<'a>> {
        match id.name {
            n::TRUE | n::FALSE => Some(self.int((id.name == n::TRUE).into(), Type::INT, id.span)),
            n::FUNC | n::FUNCTION | n::PRETTY_FUNCTION => {
                Some(self.function_name_string(id.name == n::PRETTY_FUNCTION, id.span))
            }
            _ => None,
        }
    }

    pub(super) fn function_name_string(&self, is_pretty: bool, span: Span) -> Expr<'a> {
        let name = match self.frame.function {
            Some(function) if is_pretty && self.cpp => crate::print::pretty_name(self.cx, function),
            Some(function) => crate::print::own_name(self.cx, function),
            None => String::new(),
        };
        let string = self.string(name.as_bytes(), span);
        self.retyped(string, string.ty.with(if self.cpp { Type::CONST } else { 0 }))
    }

    pub(crate) fn named_variable(&mut self, id: VariableId<'a>, span: Span) -> Result<Expr<'a>> {
        if !self.cpp {
            return self.own_variable(id, span);
        }
        self.require_value(id, span)?;
        let value = match self.c().body.closure {
            Some(closure) if self.is_foreign_local(id) => self.captured_variable(closure, id, span)?,
            _ => self.own_variable(id, span)?,
        };
        let declared = self.c().part_names.get(&id).copied().unwrap_or(self.variables[id].ty);
        Ok(self.named(value, declared))
    }

    pub(crate) fn own_variable(&mut self, id: VariableId<'a>, span: Span) -> Result<Expr<'a>> {
        let variable = &self.variables[id];
        let is_foreign = match variable.storage {
            _ if variable.is_constant || self.c().body.is_unevaluated => false,
            Storage::Local(owner) => {
                owner != self.frame.function && self.frame.function.is_none_or(|it| self.functions[it].parent.is_none())
            }
            storage => storage == Storage::Host && !self.is_empty_class(variable.ty),
        };
        if is_foreign {
            let name = self.text(variable.name);
            let declared = variable.span;
            let (message, help) = match variable.storage {
                Storage::Host => (
                    format!("`{name}` is a host variable"),
                    "declare it `__device__` or `__constant__`, or pass it as an argument",
                ),
                _ => (format!("`{name}` belongs to another function"), "a lambda must capture it"),
            };
            return Err(self.report(
                Diagnostic::error(Code::Misplaced, span, message).label(declared, "declared here").help(help),
            ));
        }
        if self.has_auto(variable.ty) {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` is used before its type is known", self.text(variable.name)),
            );
        }
        Ok(if variable.ty.is_error() { self.error_expr(span) } else { self.cx.variable(id, span) })
    }

    /// Parses the arguments of a call of an unqualified name.
    fn call_by_name(&mut self, id: &Id<'a>) -> Result<Expr<'a>> {
        let callables = if let Some(Symbol::Functions(found)) = id.symbol { found } else { &[] };
        let args = self.arguments()?;
        let has_classes = args.iter().any(|arg| !arg.ty.is_arithmetic());
        let overloads = Overloads { template_args: id.args, ..Overloads::of(id.name, callables) };
        if has_classes && self.is_declared_in_block(id.name) {
            return self.call_overloads(&overloads, args, self.since(id.span));
        }
        if callables.is_empty()
            && !has_classes
            && !id.args.is_some_and(|args| self.any_open(args))
            && !self.sees_host_functions()
        {
            self.unusable(id);
            return Ok(self.error_expr(id.span));
        }
        self.unqualified_call(overloads, args, self.since(id.span))
    }

    /// Checks a call of an unqualified name, with argument-dependent lookup.
    pub(crate) fn unqualified_call(
        &mut self,
        mut overloads: Overloads<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>> {
        let are_members = overloads.callables.first().is_some_and(|&first| self.owner_of(first).is_some());
        if self.any_dependent(args) || overloads.template_args.is_some_and(|args| self.any_open(args)) {
            // Substitution knows no `this`, so a method's object goes into the node now.
            let own = self
                .type_of_this()
                .filter(|&ty| are_members && self.methods(ty, overloads.name) == overloads.callables);
            if own.is_some()
                && let Some(object) = self.unevaluated(|this| this.implicit_object(None, span))?
            {
                let callee = self.member(
                    object,
                    &MemberName { name: overloads.name, ty: None, args: overloads.template_args, span },
                    span,
                )?;
                return Ok(self.term(Form::Call, &[], &[&[callee], args].concat(), span));
            }
            return Ok(self.term(Form::Call, &[self.arg_of(self.open_functions(&overloads, span))], args, span));
        }
        if !are_members && (args.iter().any(|arg| !arg.ty.is_arithmetic()) || self.sees_host_functions()) {
            overloads = self.with_associated(overloads, args, span)?;
        }
        if !overloads.callables.is_empty() || args.iter().any(|arg| arg.ty.is_error()) {
            return self.call_overloads(&overloads, args, span);
        }
        // Each instance repeats the lookup, so a missing function is an ordinary substitution failure. But a
        // compiler's built-in is something that gpuc lacks.
        if self.is_substituting() && !self.text(overloads.name).starts_with("__builtin_") {
            return self.fail(
                Code::UnknownName,
                span,
                format!("no function `{}` is found for these arguments", self.text(overloads.name)),
            );
        }
        let name = Span::new(span.start, span.end.min(span.start + self.text(overloads.name).len() as u32));
        self.unusable(&Id::plain(
            overloads.name,
            if self.sources.text(name) == self.text(overloads.name) { name } else { span },
        ));
        Ok(self.error_expr(span))
    }

    fn is_declared_in_block(&mut self, name: Name) -> bool {
        !self.c().block_functions.is_empty()
            && self.cx.lookup(name).is_some_and(|found| self.c().block_functions.contains(&(found.scope, name)))
    }

    /// Parses GNU's statement expression, `({ ... })`.
    fn statement_expression(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span;
        let mut out = Vec::new();
        if self.frame.function.is_none() {
            return self.fail(Code::Misplaced, start, "statements in an expression need a function around them");
        }
        if self.is_in_instance() {
            self.depend(Dependence::MaybeType);
        }
        let outer = self.cx.c_mut().body.switch.take();
        let result = self.parenthesised(|this| this.block(&mut out));
        self.cx.c_mut().body.switch = outer;
        result?;
        let last = match out.pop_if(|last| matches!(last, Stmt::Expr(_))) {
            Some(Stmt::Expr(last)) if last.ty.is_void() => last,
            Some(Stmt::Expr(last)) => self.rvalue(last).map(|last| self.as_value(last))?,
            _ => self.zero(Type::VOID, start),
        };
        Ok(self.sequence(&[Stmt::Block(self.list(&out))], last))
    }

    pub(super) fn compound_literal(&mut self, ty: Type, start: Span) -> Result<Expr<'a>> {
        let value =
            self.tracked(Dependence::as_value, Self::braces).and_then(|list| self.list_value(ty, list, true))?;
        let ty = value.ty.with(ty.qualifiers());
        let span = self.since(start);
        if self.frame.function.is_some() || self.c().body.is_unevaluated {
            let id = self.cx.new_local(n::EMPTY, ty, span);
            return Ok(self.expr(ExprKind::Temporary(id, value, None), ty, span));
        }
        let id = self.cx.new_variable(n::EMPTY, ty, Storage::Static(Space::Global), span);
        self.cx.variables[id].constant_data = Some(self.cx.constant_data(value)?);
        self.cx.variables[id].is_literal = true;
        Ok(self.cx.variable(id, span))
    }

    fn generic_selection(&mut self) -> Result<Expr<'a>> {
        let start = self.bump().span;
        self.parenthesised(|this| {
            let ty = this.unevaluated(Self::assignment).and_then(|it| this.rvalue(it))?.ty.unqualified();
            let mut matching = None;
            let mut default = None;
            while this.eat(n::COMMA) {
                let case = if this.eat(n::DEFAULT) { None } else { Some(this.type_name()?) };
                this.expect(n::COLON)?;
                let value = this.assignment()?;
                match case {
                    None => default = Some(value),
                    Some(case) if this.are_compatible(case, ty) => matching = Some(value),
                    Some(_) => {}
                }
            }
            matching.or(default).ok_or_else(|| {
                this.error(Code::Type, start, format!("this selection has no case for `{}`", this.type_text(ty)))
            })
        })
    }
}
