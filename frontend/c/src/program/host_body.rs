//! Reads the `__device__` lambdas in the body of a host function.
//!
//! The host's compiler has checked the body, so it is read only as far as the lambdas need: its blocks and declarations.
//! An initialiser is read only if it decides a type or a constant. The names of a declaration that cannot be read are
//! bound to its errors, so a lambda that uses one is refused, and never finds an outer declaration instead.

use std::ops::Range;

use gpuc_base::Code;
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Deferred, Site};
use gpuc_frontend_core::entity::{Frame, FunctionId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{Type, TypeKind};

use super::Closure;
use crate::decl::{Declarator, Specifiers, StorageClass};
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// The closure type of the device lambda at this position among a function's.
    pub(super) fn device_lambda(&mut self, function: FunctionId<'a>, position: usize) -> Result<Type> {
        if !self.c().program.lambdas.contains_key(&function) {
            let body = self.deferred_body(function)?;
            let lambdas = body.map(|body| self.visit_outside(body.site, |this| this.read_host_body(function, &body)));
            self.cx.c_mut().program.lambdas.insert(function, lambdas.unwrap_or_default());
        }
        match self.c().program.lambdas[&function].get(position).cloned() {
            Some(Ok(closure)) => Ok(closure),
            Some(Err(diagnostics)) if !diagnostics.is_empty() => Err(self.report_all(diagnostics)),
            _ => {
                let message =
                    format!("device code lacks a lambda that the host has in `{}`", self.function_text(function));
                self.fail(Code::Undefined, self.functions[function].span, message)
            }
        }
    }

    /// The value of the lambda that starts here, if it has been read as a device lambda already.
    pub(crate) fn known_closure(&mut self) -> Option<Result<Expr<'a>>> {
        let closure = self.c().program.closures.get(&self.rest().as_ptr())?.clone();
        Some(closure.map(|ty| self.zero(ty, self.token.span)).map_err(|diagnostics| self.report_all(diagnostics)))
    }

    fn read_host_body(&mut self, function: FunctionId<'a>, body: &Deferred<'a>) -> Vec<Closure> {
        self.cx.frame = Frame { function: Some(function), ..Frame::default() };
        let end = self.looking_ahead(|this| {
            this.skip_body();
            this.at
        });
        while !(self.at_end() || self.is(n::LBRACE) && self.is_function_body(end)) {
            self.skip_group();
        }
        let starts = self.device_lambdas_among(self.at..end);
        let kept = self.diagnostics.borrow().as_slice().len();
        self.cx.c_mut().body.is_unevaluated = true;
        self.cx.c_mut().host.is_skimming = true;
        self.in_new_scope(|this| {
            let scope = this.scope;
            this.cx.c_mut().function_scopes.insert(scope, function);
            if this.functions[function].cpp.is_method {
                let span = this.functions[function].span;
                let object = this.cx.new_local(n::THIS, this.signature(function).params[0], span);
                this.cx.c_mut().body.this = Some(this.cx.variable(object, span));
            }
            this.declare_params(body.params, body.empty_packs);
            this.host_statement();
            this.host_handlers();
        });
        self.cx.c_mut().host.is_skimming = false;
        // Warnings about host code are for the host's compiler to give.
        self.cx.diagnostics.get_mut().split_off(kept);
        let mut closures = std::mem::take(&mut self.cx.c_mut().program.closures);
        starts.into_iter().map(|at| closures.remove(&self.tokens[at..].as_ptr()).unwrap_or(Err(Vec::new()))).collect()
    }

    /// Whether the braces here are the body of the function that ends at `end`, and not a member's initialiser.
    fn is_function_body(&self, end: usize) -> bool {
        let after = self.group_end(self.at);
        after == end || self.token_at(after).name == n::CATCH
    }

    /// If a lambda starts at `at`, the position of its body.
    fn lambda_at(&mut self, at: usize) -> Option<usize> {
        let before = self.token_before(at);
        let follows_operand = self.is_name(before) || matches!(before.name, n::RBRACKET | n::LBRACKET | n::OPERATOR);
        if self.tokens[at].name != n::LBRACKET || follows_operand || self.token_at(at + 1).name == n::LBRACKET {
            return None;
        }
        let mut head = std::iter::successors(Some(at), |&at| Some(self.group_end(at)));
        let is_end =
            |&at: &usize| matches!(self.token_at(at).name, n::LBRACE | n::RBRACE | n::RPAREN | n::SEMICOLON | n::EMPTY);
        let follows_captures = self.token_at(self.group_end(at)).name;
        let is_subscript =
            before.name == n::RPAREN && !matches!(follows_captures, n::DEVICE | n::HOST | n::LPAREN | n::LBRACE);
        head.find(is_end).filter(|&body| self.token_at(body).name == n::LBRACE && !is_subscript)
    }

    fn is_device_head(&self, head: Range<usize>) -> bool {
        let positions = std::iter::successors(Some(head.start), |&at| Some(self.group_end(at)));
        positions.take_while(|&at| at < head.end).any(|at| self.tokens[at].name == n::DEVICE)
    }

    /// Where the device lambdas start, without those inside one of them. The host's half counts them in the same way.
    fn device_lambdas_among(&mut self, range: Range<usize>) -> Vec<usize> {
        let mut starts = Vec::new();
        let mut at = range.start;
        while at < range.end {
            match self.lambda_at(at).filter(|&body| self.is_device_head(at..body)) {
                Some(body) => starts.push(std::mem::replace(&mut at, self.group_end(body))),
                None => at += 1,
            }
        }
        starts
    }

    fn has_device_code(&self, range: Range<usize>) -> bool {
        self.tokens[range].iter().any(|token| token.name == n::DEVICE)
    }

    /// Reads the device lambdas from here to `end`, also those inside the host's own lambdas. The cursor stays.
    fn read_lambdas_until(&mut self, end: usize) {
        let start = self.at;
        while self.at < end && self.has_device_code(self.at..end) {
            let Some(body) = self.lambda_at(self.at) else {
                self.seek((self.at + 1..end).find(|&at| self.tokens[at].name == n::LBRACKET).unwrap_or(end));
                continue;
            };
            if self.is_device_head(self.at..body) {
                self.read_device_lambda();
            } else {
                self.in_new_scope(|this| this.read_host_lambda(body));
            }
            self.seek(self.group_end(body));
        }
        self.seek(start);
    }

    fn read_device_lambda(&mut self) {
        let key = self.rest().as_ptr();
        self.cx.c_mut().host.is_skimming = false;
        let closure = self.tentative(Self::lambda).map(|value| value.ty);
        self.cx.c_mut().host.is_skimming = true;
        self.cx.c_mut().program.closures.insert(key, closure);
    }

    /// A lambda of the host's is read as a block, in which its parameters and initialised captures are variables.
    fn read_host_lambda(&mut self, body: usize) {
        let params = self.group_end(self.at);
        self.host_list(|this| {
            let by_reference = this.eat(n::AMP);
            if !this.is_name(this.token) || !matches!(this.peek(1), n::EQ | n::LPAREN | n::LBRACE) {
                return Ok(());
            }
            let name = this.bump();
            let (ty, _) = this.initialiser().and_then(|it| this.deduced_type(Type::AUTO, it, name.span))?;
            this.host_local(name, if by_reference { this.reference_to(ty) } else { ty });
            Ok(())
        });
        self.seek(params);
        self.host_params();
        self.seek(body);
        self.host_statement();
    }

    fn host_params(&mut self) {
        if self.is(n::LPAREN) {
            self.host_list(|this| {
                let param = this.param_declarator()?;
                if this.has_auto(param.ty) {
                    return this.unsupported(param.id.span, "a `__device__` lambda cannot stand in a generic lambda");
                }
                this.host_local(
                    Token::new(TokenKind::Identifier, param.id.name, param.id.span),
                    this.adjusted_param(param.ty),
                );
                Ok(())
            });
        }
    }

    /// Reads each element of the bracketed list here. If one fails, any name in it may be the one that it declares.
    fn host_list(&mut self, read: impl Fn(&mut Self) -> Result<()>) {
        let close = self.group_end(self.at) - 1;
        while self.at < close {
            self.bump();
            let end = self.element_end(self.at).max(self.at);
            if self.at < end
                && let Err(diagnostics) = self.tentative(&read)
            {
                let names = self.declared_among(self.at..end);
                self.hide(&names, diagnostics);
            }
            self.seek(end);
        }
        self.bump();
    }

    /// The names among these tokens that a declaration could declare, by their neighbours alone.
    fn declared_among(&self, range: Range<usize>) -> Vec<Token> {
        let ends = [n::EQ, n::COMMA, n::RPAREN, n::RBRACKET, n::LPAREN, n::LBRACKET, n::LBRACE, n::COLON, n::SEMICOLON];
        let own = range.take_while(|&at| !matches!(self.tokens[at].name, n::EQ | n::COLON));
        let is_declared =
            |&at: &usize| self.token_before(at).name != n::SCOPE && ends.contains(&self.token_at(at + 1).name);
        own.filter(is_declared).map(|at| self.tokens[at]).collect()
    }

    fn host_local(&mut self, name: Token, ty: Type) {
        let id = self.cx.new_local(name.name, ty, name.span);
        self.cx.bind(self.cx.scope, name.name, Symbol::Variable(id), name.span);
    }

    fn host_statement(&mut self) {
        while self.peek(1) == n::COLON && (self.is_name(self.token) || self.is(n::DEFAULT)) || self.is(n::CASE) {
            while !self.at_end() && self.bump().name != n::COLON {}
        }
        match self.token.name {
            n::LBRACE => {
                let end = self.group_end(self.at);
                self.bump();
                self.in_new_scope(|this| {
                    let last = (this.at..end).rfind(|&at| this.tokens[at].name == n::DEVICE).unwrap_or(0);
                    while this.at < last {
                        let start = this.at;
                        gpuc_base::with_stack(|| this.host_statement());
                        this.seek(this.at.max(start + 1));
                    }
                });
                self.seek(end);
            }
            n::IF | n::FOR | n::WHILE | n::SWITCH => self.in_new_scope(Self::host_control),
            n::DO => {
                self.bump();
                self.in_new_scope(Self::host_statement);
                self.host_simple_statement();
            }
            n::TRY => {
                self.bump();
                self.host_statement();
                self.host_handlers();
            }
            n::LBRACKET if self.peek(1) == n::LBRACKET && self.token_at(self.group_end(self.at)).name == n::LBRACE => {
                self.skip_group();
                self.host_statement();
            }
            _ if self.token.kind == TokenKind::Pragma => {
                let _ = self.tentative(|this| this.common_declaration().unwrap_or(Ok(()))).map_err(|_| self.bump());
                if !self.is(n::RBRACE) {
                    self.host_statement();
                }
            }
            _ => self.host_simple_statement(),
        }
    }

    fn host_handlers(&mut self) {
        while self.eat(n::CATCH) {
            self.in_new_scope(|this| {
                this.host_params();
                this.host_statement();
            });
        }
    }

    fn host_control(&mut self) {
        let word = self.bump().name;
        let is_constant = self.eat(n::CONSTEXPR);
        let after = self.group_end(self.at);
        let mut truth = None;
        if let Some(colon) = self.range_colon().filter(|_| word == n::FOR) {
            self.host_range(colon, after);
        } else {
            self.bump();
            while self.at < after - 1 {
                if is_constant && self.simple_end() == after - 1 {
                    let read =
                        |this: &mut Self| this.in_constant(Self::assignment).and_then(|it| this.constant_truth(it));
                    truth = self.looking_ahead(|this| this.tentative(read)).ok();
                }
                self.host_simple_statement();
            }
        }
        self.seek(after);
        self.host_branch(truth != Some(false));
        if word == n::IF && self.eat(n::ELSE) {
            self.host_branch(truth != Some(true));
        }
    }

    fn host_branch(&mut self, is_kept: bool) {
        if is_kept { gpuc_base::with_stack(|| self.in_new_scope(Self::host_statement)) } else { self.skip_statement() }
    }

    /// Declares the variable of a range-based `for`, by reading the loop with an empty body.
    fn host_range(&mut self, colon: usize, after: usize) {
        let last = self.tokens[self.tokens.len() - 1];
        let empty = Token::new(TokenKind::Punctuation, n::SEMICOLON, self.token.span);
        let tokens = self.list(&[&self.tokens[self.at..after], &[empty, last]].concat());
        let (site, position) = (Site { tokens, ..self.site() }, colon - self.at);
        let read = |this: &mut Parser<'_, 'a>| this.range_loop(position, [&mut None, &mut None], &mut Vec::new());
        if let Err(diagnostics) = self.visit(site, |this| this.tentative(read)) {
            let names = self.declared_among(self.at + 1..colon);
            self.hide(&names, diagnostics);
        }
    }

    /// The position of the `;` or the closing bracket that ends the statement or the condition here.
    fn simple_end(&self) -> usize {
        let mut positions = std::iter::successors(Some(self.at), |&at| Some(self.group_end(at)));
        let is_end = |&at: &usize| matches!(self.token_at(at).name, n::SEMICOLON | n::RPAREN | n::RBRACE | n::EMPTY);
        positions.find(is_end).unwrap_or(self.at)
    }

    /// Reads a declaration or an expression, with its `;` if it has one.
    fn host_simple_statement(&mut self) {
        let (start, end) = (self.at, self.simple_end());
        let declares =
            |this: &mut Self| Ok(matches!(this.token.name, n::USING | n::NAMESPACE) || this.starts_declaration()?);
        let read = |this: &mut Self| if declares(this)? { this.host_declaration().map(|()| true) } else { Ok(false) };
        match self.tentative(read) {
            Ok(true) => {}
            Ok(false) => self.read_lambdas_until(end),
            Err(diagnostics) => {
                let is_call = self.is_name(self.token) && self.peek(1) == n::LPAREN;
                let mut names = if is_call { Vec::new() } else { self.probable_names(start) };
                if let Some(bindings) = self.binding_names(start..end) {
                    names = self.declared_among(bindings);
                }
                names.retain(|name| self.tokens[start..end].contains(name));
                self.hide(&names, diagnostics);
                self.read_lambdas_until(end);
            }
        }
        self.seek(end);
        self.eat(n::SEMICOLON);
    }

    /// The brackets of a structured binding, if these tokens are one.
    fn binding_names(&self, range: Range<usize>) -> Option<Range<usize>> {
        let is_specifier =
            |at: usize| matches!(self.tokens[at].name, n::AUTO | n::CONST | n::STATIC | n::AMP | n::AMP_AMP);
        let open = range.clone().find(|&at| !is_specifier(at))?;
        (open > range.start && self.tokens[open].name == n::LBRACKET).then(|| open..self.group_end(open))
    }

    fn host_declaration(&mut self) -> Result<()> {
        if let Some(result) = self.common_declaration() {
            return result;
        }
        let specifiers = self.declaration_specifiers()?;
        if self.is(n::SEMICOLON) {
            return self.anonymous_union(&specifiers, &mut Vec::new());
        }
        if self.at_structured_binding(&specifiers) {
            return self.structured_binding(&specifiers, Self::initialiser, &mut Vec::new());
        }
        loop {
            let mut declarator = self.named_declarator(&specifiers)?;
            declarator.attributes.may_be_unused = true;
            let end = self.element_end(self.at);
            self.read_lambdas_until(end);
            if specifiers.storage == StorageClass::Typedef {
                self.typedef(&declarator)?;
            } else if self.as_function(declarator.ty).is_some() {
                self.function(&specifiers, &declarator)?;
            } else {
                self.host_local_variable(&specifiers, &declarator)?;
            }
            self.seek(end);
            if !self.eat(n::COMMA) {
                return if self.at == self.simple_end() { Ok(()) } else { Err(Failed) };
            }
        }
    }

    fn host_local_variable(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Result<()> {
        let ty = declarator.ty;
        let name = Token::new(TokenKind::Identifier, declarator.id.name, declarator.id.span);
        let decides = self.has_auto(ty)
            || matches!(self.kind(ty), TypeKind::Array { length: None, .. })
            || specifiers.is_constexpr
            || specifiers.storage != StorageClass::None;
        let may_be_constant = ty.is_const() && self.as_record(ty).is_none();
        if decides || may_be_constant {
            match self.tentative(|this| this.variable_declaration(specifiers, declarator, &mut Vec::new())) {
                Ok(_) => return Ok(()),
                Err(diagnostics) if decides => {
                    self.cx.bind(self.cx.scope, name.name, Symbol::Error, name.span);
                    self.hide(&[name], diagnostics);
                    return Ok(());
                }
                Err(_) => {}
            }
        }
        self.host_local(name, ty);
        Ok(())
    }
}
