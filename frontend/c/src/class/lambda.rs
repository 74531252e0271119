//! Lambdas. A closure is a class whose `operator()` has the lambda's body.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Deferred, Exceptions, FunctionInfo, Overloads};
use gpuc_frontend_core::entity::{FunctionId, Storage};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Part, Stmt};
use gpuc_frontend_core::types::{RecordId, Type};

use super::Closure;
use super::capture::{Capture, Captured};
use crate::decl::{Declarator, Initialiser, Specifiers};
use crate::name::Id;
use crate::template::{Arg, Form, Sort};
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// The position of the body of the lambda that starts here.
    fn lambda_body(&self) -> usize {
        let mut at = self.group_end(self.at);
        loop {
            at = match self.token_at(at).name {
                n::LBRACE | n::SEMICOLON | n::EMPTY => return at,
                n::REQUIRES if self.token_before(at).name == n::REQUIRES => self
                    .group_end(if self.token_at(at + 1).name == n::LPAREN { self.group_end(at + 1) } else { at + 1 }),
                _ => self.group_end(at),
            };
        }
    }

    pub(crate) fn lambda(&mut self) -> Result<Expr<'a>> {
        let span = self.token.span;
        let body = self.lambda_body();
        let end = self.group_end(body);
        if let Some(known) = self.known_closure() {
            self.seek(end);
            return known;
        }
        if !self.header.params.is_empty() || self.holds_names() {
            return self.open_lambda(end);
        }
        if self.c().has_packs && self.mention_packs_among(self.at..end) {
            self.seek(end);
            return Ok(self.term(Form::HeldPack, &[], &[], span));
        }
        let scope = self.cx.new_scope(ScopeKind::Block, self.cx.scope);
        let (record, ty) = self.cx.new_record(n::EMPTY, span);
        let members = self.cx.new_scope(ScopeKind::Members(ty), scope);
        self.cx.records[record].members = Some(members);
        self.cx.records[record].class.is_closure = true;
        let closure = Closure {
            captures: Vec::new(),
            by_reference: None,
            is_mutable: false,
            is_in_default: self.c().body.call_site.is_some(),
            parent: self.c().body.closure,
            object: self.type_of_this(),
        };
        self.cx.c_mut().closures.insert(record, closure);
        self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
            this.comma_list(n::RBRACKET, |this| this.lambda_capture(record, scope))
        })?;
        let params = (self.at..body).find(|&at| !matches!(self.tokens[at].name, n::HOST | n::DEVICE)).unwrap_or(body);
        let is_generic = self.token_at(params).name == n::LT
            || self.token_at(params).name == n::LPAREN
                && self.tokens[params..self.group_end(params)].iter().any(|token| token.name == n::AUTO);
        let outer = (std::mem::take(&mut self.in_angles), std::mem::take(&mut self.needs_type));
        let call = self.within(members, |this| {
            if is_generic {
                this.generic_call_operator(record, body..end)
            } else {
                this.plain_call_operator(record).map(Callable::Function)
            }
        });
        (self.in_angles, self.needs_type) = outer;
        self.seek(end);
        let call = call?;
        self.lay_out_fields(record)?;
        self.finish_class(record)?;
        if let (Callable::Function(call), true) = (call, self.captures_nothing(record)) {
            self.add_function_conversion(record, call)?;
        }
        self.closure_value(record, self.since(span))
    }

    fn lambda_capture(&mut self, closure: RecordId<'a>, scope: ScopeId) -> Result<()> {
        let span = self.token.span;
        if matches!(self.token.name, n::AMP | n::EQ) && matches!(self.peek(1), n::COMMA | n::RBRACKET) {
            let by_reference = self.bump().name == n::AMP;
            self.cx.c_mut().closures.get_mut(&closure).ok_or(Failed)?.by_reference = Some(by_reference);
            return Ok(());
        }
        let is_copied_object = self.eat(n::STAR);
        if self.eat(n::THIS) {
            let ty = self.type_of_this().ok_or_else(|| self.error(Code::Misplaced, span, "there is no `this` here"))?;
            return self.capture(closure, Captured::Object, ty, !is_copied_object, span).map(drop);
        }
        let by_reference = self.eat(n::AMP);
        if self.is(n::ELLIPSIS) || matches!(self.peek(1), n::EQ | n::LPAREN | n::LBRACE) {
            return self.initialised_capture(closure, scope, by_reference);
        }
        self.expanded(Self::id, |this, id, _| match id.symbol {
            Some(Symbol::Variable(variable))
                if this.variables[variable].is_constant
                    && !matches!(this.variables[variable].storage, Storage::Local(_)) =>
            {
                Ok(())
            }
            Some(Symbol::Variable(variable)) if matches!(this.variables[variable].storage, Storage::Local(_)) => {
                let what = Captured::Variable(variable);
                let data = &this.c().closures[&closure];
                if data.by_reference == Some(by_reference) || data.captures.iter().any(|it| it.what == what) {
                    return this.fail(
                        Code::Redefinition,
                        id.span,
                        format!("`{}` is captured already", this.text(id.name)),
                    );
                }
                let ty = this.variables[variable].ty;
                this.capture(
                    closure,
                    Captured::Variable(variable),
                    this.referent(ty).unwrap_or(ty),
                    by_reference,
                    id.span,
                )
                .map(drop)
            }
            None | Some(Symbol::Error) => Err(this.unusable(&id)),
            _ => this.fail(
                Code::Misplaced,
                id.span,
                format!("`{}` is not a local variable, so it cannot be captured", this.text(id.name)),
            ),
        })
    }

    /// Parses `name = value`. The name is a variable that exists only as the closure's field.
    fn initialised_capture(&mut self, closure: RecordId<'a>, scope: ScopeId, by_reference: bool) -> Result<()> {
        let is_pack = self.eat(n::ELLIPSIS);
        let name = self.expect_name()?;
        let mut variables = Vec::new();
        let mut add = |this: &mut Self, initialiser: Initialiser<'a>| {
            let (ty, initialiser) = this.deduced_type(
                if by_reference { this.reference_to(Type::AUTO) } else { Type::AUTO },
                initialiser,
                name.span,
            )?;
            let value = this.initial_value(ty, initialiser, name.span)?;
            let variable = this.cx.new_local(name.name, ty, name.span);
            variables.push(Arg::Variable(variable));
            this.add_capture(closure, Capture { what: Captured::Variable(variable), value }, ty, name.span).map(drop)
        };
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let first = self.initialiser()?;
        if is_pack {
            self.repeat(start, mark, |this| this.initialiser().and_then(|it| add(this, it)))?;
        } else {
            add(self, first)?;
        }
        let symbol = if is_pack {
            Symbol::Cpp(Cpp::Pack(Sort::Value, self.list(&variables)))
        } else {
            self.symbol_of(variables[0], name.span)
        };
        self.cx.bind(scope, name.name, symbol, name.span);
        Ok(())
    }

    /// Parses what stands between a lambda's captures and its body.
    fn lambda_head(&mut self, closure: RecordId<'a>) -> Result<(Specifiers, Declarator<'a>)> {
        let specifiers = Specifiers { is_constexpr: true, ..Specifiers::of(Type::AUTO, self.token.span) };
        let mut declarator =
            Declarator { id: Id::plain(n::CALL_OPERATOR, self.token.span), ..self.blank_declarator(&specifiers) };
        self.attributes(&mut declarator.attributes)?;
        // A lambda in host code belongs to the host too, unless it is marked `__device__`.
        declarator.attributes.is_host |= self.c().host.is_skimming && !declarator.attributes.is_device;
        declarator.attributes.is_device = true;
        declarator.ty = self.unevaluated(|this| this.declared_function_suffix(Type::AUTO, &mut declarator))?;
        self.finish_function_declarator(&mut declarator)?;
        declarator.method_qualifiers = if declarator.is_mutable { 0 } else { Type::CONST };
        self.cx.c_mut().closures.get_mut(&closure).ok_or(Failed)?.is_mutable = declarator.is_mutable;
        if self.is(n::LBRACE) {
            Ok((Specifiers { is_consteval: declarator.is_consteval, ..specifiers }, declarator))
        } else {
            Err(self.expected("`{`"))
        }
    }

    fn plain_call_operator(&mut self, closure: RecordId<'a>) -> Result<FunctionId<'a>> {
        let (specifiers, declarator) = self.lambda_head(closure)?;
        let id = self.make_function(&specifiers, &declarator, self.scope);
        self.cx.add_overload(self.cx.scope, n::CALL_OPERATOR, Callable::Function(id), declarator.id.span)?;
        let body = Deferred {
            site: self.site(),
            params: declarator.params,
            empty_packs: declarator.empty_packs,
            library: None,
        };
        // The body is checked at once, since it decides what the closure holds.
        let read = |this: &mut Self| {
            this.function_body(id, &body);
            Ok(id)
        };
        self.instantiating(Span::NONE, |_| None, read).map_err(|_| Failed)
    }

    fn generic_call_operator(&mut self, closure: RecordId<'a>, body: std::ops::Range<usize>) -> Result<Callable<'a>> {
        let template = self.with_header(|this, _| {
            let (specifiers, declarator) = this.lambda_head(closure)?;
            let (scope, params) = (this.scope, this.list(&this.header.params));
            this.cx.c_mut().templates.headers.insert(scope, params);
            this.capture_names(closure, body, &declarator)?;
            this.function_template(&specifiers, &declarator)
        })?;
        Ok(Callable::Template(template))
    }

    /// Captures each enclosing variable that a generic lambda's body names, and `this` if the body may need it.
    fn capture_names(
        &mut self,
        closure: RecordId<'a>,
        body: std::ops::Range<usize>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        let Some(by_reference) = self.c().closures[&closure].by_reference else { return Ok(()) };
        let mut uses_this = false;
        let mut at = body.start;
        // The names that each open block has surely declared.
        let mut blocks: Vec<Vec<Name>> = Vec::new();
        while at < body.end {
            let token = self.tokens[at];
            match token.name {
                n::LBRACE | n::LPAREN => blocks.push(Vec::new()),
                n::RBRACE | n::RPAREN => _ = blocks.pop(),
                name if self.follows_type(at) => blocks.last_mut().into_iter().for_each(|block| block.push(name)),
                _ => {}
            }
            let is_plain = self.is_name(token)
                && !matches!(self.token_before(at).name, n::DOT | n::ARROW)
                && blocks.iter().all(|block| !block.contains(&token.name))
                && declarator.params.iter().all(|param| param.name != token.name);
            at = if matches!(token.name, n::DECLTYPE | n::SIZEOF) && self.token_at(at + 1).name == n::LPAREN {
                self.group_end(at + 1)
            } else {
                at + 1
            };
            uses_this |= token.name == n::THIS;
            let variables = match is_plain.then(|| self.cx.lookup(token.name)).flatten().map(|found| found.symbol) {
                Some(Symbol::Variable(id)) => vec![Arg::Variable(id)],
                Some(Symbol::Cpp(Cpp::Pack(_, members))) => members.to_vec(),
                Some(Symbol::Cpp(Cpp::Field(_))) => {
                    uses_this = true;
                    continue;
                }
                Some(Symbol::Functions(all)) => {
                    uses_this |=
                        all.iter().filter_map(|&it| self.declaration_of(it)).any(|id| self.functions[id].cpp.is_method);
                    continue;
                }
                _ => continue,
            };
            for variable in variables {
                if let Arg::Variable(id) = variable
                    && let data = &self.variables[id]
                    && matches!(data.storage, Storage::Local(_))
                    && (!data.is_constant || self.may_need_address(at - 1, by_reference))
                    && !(self.has_auto(data.ty) || data.ty.is_error())
                    && self.is_reachable(id)
                {
                    self.capture(
                        closure,
                        Captured::Variable(id),
                        self.referent(self.variables[id].ty).unwrap_or(self.variables[id].ty),
                        by_reference,
                        token.span,
                    )?;
                }
            }
        }
        let is_reachable = self.c().body.closure.is_none_or(|outer| self.can_capture(outer, Captured::Object));
        match self.type_of_this().filter(|_| uses_this && is_reachable) {
            Some(ty) => self.capture(closure, Captured::Object, ty, true, declarator.id.span).map(drop),
            None => Ok(()),
        }
    }

    /// Whether the token at `at` is a name that follows a type, and so is being declared.
    fn follows_type(&self, at: usize) -> bool {
        let [second, first] = [at - 1, at].map(|at| self.token_before(at));
        self.is_name(self.tokens[at])
            && (first.name.is_type_word()
                || first.name == n::AUTO
                || self.is_name(first)
                || second.name == n::AUTO && matches!(first.name, n::AMP | n::AMP_AMP | n::STAR))
    }

    /// Whether the constant that is named at `at` may have its address taken or a reference bound to it.
    fn may_need_address(&self, at: usize, by_reference: bool) -> bool {
        let [before, after] = [self.token_before(at).name, self.token_at(at + 1).name];
        let is_whole = matches!(before, n::LPAREN | n::COMMA | n::EQ | n::LBRACE | n::RETURN)
            && matches!(after, n::RPAREN | n::COMMA | n::SEMICOLON | n::RBRACE);
        before == n::AMP || by_reference && !self.c().body.is_unevaluated && (is_whole || after == n::DOT)
    }

    fn can_capture(&self, closure: RecordId<'a>, what: Captured<'a>) -> bool {
        let data = &self.c().closures[&closure];
        data.captures.iter().any(|it| it.what == what)
            || data.by_reference.is_some() && !self.records[closure].is_complete
    }

    /// Whether the function around a lambda can use this variable.
    fn is_reachable(&self, id: gpuc_frontend_core::entity::VariableId<'a>) -> bool {
        !self.is_foreign_local(id)
            || self.c().body.closure.is_some_and(|outer| self.can_capture(outer, Captured::Variable(id)))
    }

    fn closure_value(&mut self, closure: RecordId<'a>, span: Span) -> Result<Expr<'a>> {
        let mut parts = Vec::new();
        for (capture, field) in
            self.c().closures[&closure].captures.clone().into_iter().zip(self.records[closure].fields.clone())
        {
            let value = match (capture.value, capture.what) {
                (Some(value), _) => value,
                (None, what) => {
                    let source = match what {
                        Captured::Variable(id) => self.named_variable(id, field.span)?,
                        Captured::Object => self.implicit_object(None, field.span)?.ok_or(Failed)?,
                    };
                    if self.referent(field.ty).is_some() {
                        let source = self.with_identity(source)?;
                        self.retyped(self.address_of(source), field.ty)
                    } else {
                        self.copied(source).map(|it| self.simplified(it))?
                    }
                }
            };
            parts.push(Part { offset: field.offset, bits: None, value });
        }
        Ok(self.expr(ExprKind::Aggregate(self.list(&parts)), self.record_type(closure), span))
    }

    fn captures_nothing(&self, closure: RecordId<'a>) -> bool {
        self.records[closure].fields.is_empty()
            && self.c().closures.get(&closure).is_some_and(|it| it.by_reference.is_none())
    }

    /// The `operator()` of a closure that a pointer to a function of this type would call.
    fn call_operator_for(&mut self, closure: RecordId<'a>, target: Type) -> Option<FunctionId<'a>> {
        match *self.declared_functions(closure, n::CALL_OPERATOR).first()? {
            Callable::Function(id) => Some(id),
            Callable::Template(template) => self.deduce_function(template, &[], Some(target), Span::NONE),
        }
    }

    /// Gives a generic lambda its conversion to the type `to`, if that is a pointer to a function that it can be.
    pub(crate) fn offer_function_conversion(&mut self, from: Type, to: Type, span: Span) -> Option<()> {
        let closure =
            self.as_record(from).filter(|&it| self.records[it].class.is_closure && self.captures_nothing(it))?;
        let target = self.pointee(self.referent(to).unwrap_or(to)).filter(|&it| self.as_function(it).is_some())?;
        let call = self.call_operator_for(closure, target).filter(|&it| self.functions[it].cpp.instance.is_some())?;
        if self.has_auto(self.signature(call).result) {
            self.require_definition(call, span).ok()?;
        }
        self.add_function_conversion(closure, call).ok()
    }

    /// Declares the conversion of a lambda without captures to a pointer to a function. Its body is written on demand.
    fn add_function_conversion(&mut self, closure: RecordId<'a>, call: FunctionId<'a>) -> Result<()> {
        let (home, span) = (self.records[closure].members.ok_or(Failed)?, self.functions[call].span);
        let target = self.function_value_type(call);
        let target = self
            .with_function_qualifiers(target, self.as_function(target).map_or(0, |it| it.qualifiers & !Type::CONST));
        let ty = self.function_type(
            self.pointer_to(target),
            &[self.pointer_to(self.record_type(closure).with(Type::CONST))],
            false,
        );
        let is_same = |&known: &Callable<'a>| matches!(known, Callable::Function(id) if self.functions[id].ty == ty);
        if self.declared_functions(closure, n::CONVERSION).iter().any(is_same) {
            return Ok(());
        }
        let id = self.cx.new_function(n::CONVERSION, ty, Mode::C, span);
        let function = &mut self.cx.functions[id];
        function.home = home;
        function.body = gpuc_frontend_core::entity::Body::Deferred;
        function.cpp = FunctionInfo {
            is_constexpr: true,
            is_mangled: true,
            is_method: true,
            exceptions: Exceptions::Never,
            owner: Some(closure),
            ..FunctionInfo::default()
        };
        self.cx.add_overload(home, n::CONVERSION, Callable::Function(id), span)
    }

    /// Writes that conversion, and the function that it points to.
    pub(crate) fn write_function_conversion(&mut self, id: FunctionId<'a>, closure: RecordId<'a>) -> Result<()> {
        let (home, span) = (self.functions[id].home, self.functions[id].span);
        let target = self.pointee(self.signature(id).result).ok_or(Failed)?;
        let name = self.cx.names.intern("invoke");
        let invoker = self.cx.new_function(name, self.with_function_qualifiers(target, 0), Mode::C, span);
        self.cx.functions[invoker].cpp.is_constexpr = true;
        self.write_body(invoker, home, |this, params, out| {
            let ty = this.record_type(closure);
            let is_lvalue = |param| matches!(this.kind(param), gpuc_frontend_core::types::TypeKind::Reference(_));
            let args: Vec<Expr<'a>> = params
                .iter()
                .zip(this.signature(invoker).params)
                .map(|(&it, &param)| if is_lvalue(param) { it } else { this.in_category(it, Category::Xvalue) })
                .collect();
            let chosen = Callable::Function(this.call_operator_for(closure, target).ok_or(Failed)?);
            let operator = Overloads {
                object: Some(this.zero(ty, span)),
                ..Overloads::of(n::CALL_OPERATOR, this.list(&[chosen]))
            };
            let call = this.call_overloads(&operator, &args, span)?;
            let result = this.signature(invoker).result;
            out.push(Stmt::Return(Some(if result.is_void() { call } else { this.converted(call, result)? }), span));
            Ok(())
        })?;
        self.write_body(id, home, |this, _, out| {
            out.push(Stmt::Return(Some(this.address_of(this.expr(ExprKind::Function(invoker), target, span))), span));
            Ok(())
        })
    }
}
