//! Finds the instances of kernel templates that the program needs: those that `-e` names, and those that host code
//! names.
//!
//! A host function is *skimmed*: each of its declarations is parsed if it can be, so that constants and the types of
//! variables are known, and the rest is skipped. An instance is made only if its arguments are known. It is never
//! guessed.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_middle::Linkage;

use super::expr::{Choice, Overloads, Purpose};
use super::{Parser, Site, Symbol as Cpp, linkage};
use crate::HasState;

impl<'a> Parser<'_, 'a> {
    pub(super) fn search_later(&mut self, id: FunctionId<'a>) {
        if !self.c().host.instances.contains(&id) {
            self.cx.c_mut().host.instances.push(id);
        }
    }

    /// Keeps an instance that host code names.
    fn keep_instance(&mut self, id: FunctionId<'a>) {
        if self.functions[id].is_kernel {
            self.cx.functions[id].linkage = Linkage::Exported;
        } else if self.functions[id].cpp.is_host {
            self.search_later(id);
        }
    }

    /// Makes an explicitly instantiated function part of the module.
    pub(super) fn export_instance(&mut self, id: FunctionId<'a>) {
        let function = &mut self.cx.functions[id];
        if !function.is_kernel && !function.cpp.is_host {
            function.linkage = Linkage::Linkable;
        }
        self.keep_instance(id);
    }

    pub(super) fn find_launches(&mut self) {
        self.cx.c_mut().host.is_skimming = true;
        for site in std::mem::take(&mut self.cx.c_mut().host.bodies) {
            self.visit_outside(Site { point_of_definition: u32::MAX, ..site }, |this| {
                this.unevaluated(|this| this.in_new_scope(Parser::skim_function))
            });
        }
        for site in std::mem::take(&mut self.cx.c_mut().host.tables) {
            self.visit_outside(site, |this| this.unevaluated(Parser::skim_table));
        }
        let mut next = 0;
        while let Some(&id) = self.c().host.instances.get(next) {
            next += 1;
            let Some(body) = self.tentative(|this| this.deferred_body(id)).ok().flatten() else {
                continue;
            };
            self.visit_outside(body.site, |this| {
                this.unevaluated(|this| {
                    this.in_new_scope(|this| {
                        this.declare_params(body.params, body.empty_packs);
                        this.skim_body();
                    })
                })
            });
        }
        self.cx.c_mut().host.is_skimming = false;
    }

    /// Warns if a file's only kernels are templates with no instance, which would otherwise give an empty module in
    /// silence.
    pub(super) fn warn_of_no_instance(&mut self) {
        let Some(template) = self
            .c()
            .templates
            .values()
            .find(|it| it.function.is_some_and(|it| self.functions[it.pattern].is_kernel && it.body.is_some()))
        else {
            return;
        };
        // NVRTC's callers may compile a program once without name expressions, and NVRTC says nothing then.
        if self.request.entries.is_empty()
            && !self.request.is_nvrtc
            && !self.functions.values().any(|it| it.is_kernel && !it.cpp.is_pattern)
        {
            let name = self.text(template.name);
            let message = format!("nothing instantiates `{name}`, so this file gives no kernel");
            let warning = Diagnostic::warning(Code::NoKernel, template.span, message);
            self.report(warning.help(format!("name an instance with `-e '{name}<...>'`")));
        }
    }

    fn skim_table(&mut self) {
        for at in 0..self.statement_end(0) {
            self.seek(at);
            if self.c().host.launchers.contains(&self.token.name) {
                self.skim_use();
            }
        }
    }

    fn skim_function(&mut self) {
        if !self.names_launcher(0..self.statement_end(0)) {
            return;
        }
        let close = self.group_end(self.at) - 1;
        while self.at < close {
            self.bump();
            let end = self.element_end(self.at);
            match self.tentative(Self::param_declarator) {
                Ok(param) => {
                    let id = self.cx.new_local(param.id.name, param.ty, param.id.span);
                    self.cx.bind(self.cx.scope, param.id.name, Symbol::Variable(id), param.id.span);
                }
                Err(diagnostics) => self.hide(&self.tokens[end - 1..end], diagnostics),
            }
            self.seek(end.max(self.at));
        }
        self.skim_body();
    }

    /// Binds names whose declaration could not be parsed, so that they do not resolve to an outer declaration.
    pub(super) fn hide(&mut self, names: &[gpuc_frontend_core::token::Token], diagnostics: Vec<Diagnostic>) {
        let symbol = Symbol::Cpp(Cpp::Unreadable(self.keep_diagnostics(diagnostics)));
        for &name in names {
            if self.is_name(name)
                && !self.c().host.launchers.contains(&name.name)
                && !matches!(self.bound_in(self.scope, name.name).map(|it| it.symbol), Some(Symbol::Variable(id)) if !self.has_auto(self.variables[id].ty))
            {
                self.cx.bind(self.cx.scope, name.name, symbol, name.span);
            }
        }
    }

    fn skim_body(&mut self) {
        while !matches!(self.token.name, n::LBRACE | n::SEMICOLON | n::EMPTY) {
            self.skip_group();
        }
        // Each instance of a template discards branches of its own.
        self.cx.c_mut().host.discarded.clear();
        let end = self.group_end(self.at);
        let outermost = self.scope;
        let mut starts_statement = false;
        while self.at < end {
            if starts_statement {
                self.skim_declaration();
            }
            starts_statement = matches!(self.token.name, n::LBRACE | n::RBRACE | n::SEMICOLON | n::COLON)
                || self.at > 0 && self.token_before(self.at).name == n::FOR;
            match self.token.name {
                n::LBRACE => _ = self.cx.open_scope(),
                n::RBRACE if self.scope != outermost => {
                    self.cx.scope = self.scopes.all[self.scope].parent.unwrap_or(outermost)
                }
                n::IF if self.peek(1) == n::CONSTEXPR => self.skim_constant_if(),
                name if self.c().host.launchers.contains(&name) => self.looking_ahead(Self::skim_use),
                _ => {}
            }
            self.bump();
        }
    }

    /// Skims an `if constexpr`. Its discarded branch is skipped, since it may name an instance that cannot exist.
    fn skim_constant_if(&mut self) {
        self.seek(self.at + 2);
        let after = self.group_end(self.at);
        let truth = self.tentative(|this| this.parenthesised(Self::integer_constant)).ok().map(|(value, _)| value != 0);
        self.seek(after);
        let has_else = self.looking_ahead(|this| {
            this.skip_statement();
            this.is(n::ELSE).then_some(this.at)
        });
        match (truth, has_else) {
            (Some(false), _) => self.skip_statement(),
            (Some(true), Some(at)) => {
                let rest = self.looking_ahead(|this| {
                    this.seek(at + 1);
                    this.skip_statement();
                    this.at
                });
                self.cx.c_mut().host.discarded.push(self.tokens[at..rest].as_ptr_range());
            }
            _ => {}
        }
        self.seek(self.at - 1);
    }

    fn skim_declaration(&mut self) {
        let start = self.position();
        let declares =
            |this: &mut Self| Ok(matches!(this.token.name, n::USING | n::TYPEDEF) || this.starts_declaration()?);
        if self.tentative(declares).unwrap_or(true)
            && let Err(diagnostics) = self.tentative(|this| this.block_declaration(&mut Vec::new()))
        {
            let is_declaration = self.is_name(self.token_at(self.at + 1)) || self.peek(1) != n::LPAREN;
            self.hide(&if is_declaration { self.probable_names(self.at) } else { Vec::new() }, diagnostics);
        }
        self.go_to(start);
    }

    /// Skims a launch, a call of a host template that launches, or a kernel's name among arguments.
    fn skim_use(&mut self) {
        let token = self.token;
        let here = self.rest().as_ptr();
        while self.at >= 2 && self.token_before(self.at).name == n::SCOPE && self.is_name(self.tokens[self.at - 2]) {
            self.seek(self.at - 2);
        }
        if self.c().host.discarded.iter().any(|range| range.contains(&here)) {
            return;
        }
        match self.tentative(Self::wanted_instance) {
            Ok(id) => self.keep_instance(id),
            Err(_) if self.request.entries.is_empty() => {
                let name = self.text(token.name);
                let message = format!(
                    "the template arguments of `{name}` depend on host code, so nothing is instantiated for this"
                );
                let is_new = self.diagnostics.borrow().as_slice().iter().all(|known| known.span != token.span);
                if is_new {
                    self.report(
                        Diagnostic::warning(Code::Unsupported, token.span, message)
                            .help(format!("name the instance with `-e '{name}<...>'`")),
                    );
                }
            }
            Err(_) => {}
        }
    }

    fn wanted_instance(&mut self) -> Result<FunctionId<'a>> {
        let id = self.id()?;
        let Some(Symbol::Functions(callables)) = id.symbol else { return Err(Failed) };
        let overloads = Overloads { template_args: id.args, ..Overloads::of(id.name, callables) };
        if self.is(n::SHL) {
            while !(self.at_end() || self.at_closing_angle() && self.peek(1) == n::LPAREN) {
                self.skip_group();
            }
            self.bump();
        }
        if !self.eat(n::LPAREN) {
            return self.function_of_type(&overloads, None).ok_or(Failed);
        }
        let args = self.known_arguments();
        if args.iter().all(|arg| !arg.ty.is_error())
            && let Choice::One(function) = self.choose(&overloads, &args, Purpose::Call)
        {
            return Ok(function);
        }
        let instances = callables.iter().map(|&callable| match callable {
            Callable::Template(template) => self.deduce_call(template, id.args.unwrap_or(&[]), &args, true, id.span),
            Callable::Function(function) => id.args.is_none().then_some(function),
        });
        if let [only] = instances.flatten().collect::<Vec<_>>()[..] { Ok(only) } else { Err(Failed) }
    }

    /// Parses a call's arguments in host code. An argument that cannot be parsed gets the error type.
    fn known_arguments(&mut self) -> Vec<Expr<'a>> {
        let mut args = Vec::new();
        while !matches!(self.token.name, n::RPAREN | n::EMPTY | n::SEMICOLON | n::RBRACE | n::RBRACKET) {
            let end = self.element_end(self.at);
            let span = self.token.span;
            let arg = self.tentative(Self::assignment).ok().filter(|_| self.at == end);
            args.push(arg.unwrap_or_else(|| self.error_expr(span)));
            self.seek(end);
            self.eat(n::COMMA);
        }
        args
    }

    /// The symbol of the kernel or the variable that an entry such as `scale<float>` or `&table` names.
    pub(super) fn entry_symbol(&mut self, entry: &str) -> Option<String> {
        let tokens = self.cx.lex_text(entry, Mode::C, Span::NONE);
        let site = Site::apart(self.list(&tokens), self.scopes.file);
        let read = |this: &mut Parser<'_, 'a>| {
            let mut named =
                this.unevaluated(Parser::expression).and_then(|it| this.unevaluated(|this| this.resolved(it)))?;
            while let ExprKind::AddressOf(inner) | ExprKind::Convert(inner) = named.kind {
                named = inner;
            }
            if this.at_end() { Ok(named.kind) } else { Err(this.expected("the end of the name")) }
        };
        match self.visit_outside(site, |this| this.tentative(read)) {
            Ok(ExprKind::Function(id)) => {
                if self.functions[id].is_kernel {
                    self.cx.functions[id].linkage = Linkage::Exported;
                }
                Some(linkage::function_symbol(self.cx, id).name)
            }
            Ok(ExprKind::Variable(id)) => {
                self.export_variable(id);
                let declared = self.variables[id].symbol.unwrap_or(self.text(self.variables[id].name));
                Some(linkage::variable_symbol(self.cx, id).map_or_else(|| declared.to_owned(), |symbol| symbol.name))
            }
            Err(diagnostics)
                if self
                    .names
                    .find(entry.split('<').next()?.trim())
                    .is_some_and(|name| self.c().host.launchers.contains(&name))
                    && entry.contains('<') =>
            {
                let reason = diagnostics
                    .into_iter()
                    .next()
                    .map_or(String::new(), |diagnostic| format!(": {}", diagnostic.message));
                self.error(Code::Arguments, Span::NONE, format!("`{entry}` cannot be instantiated{reason}"));
                None
            }
            _ => None,
        }
    }
}
