//! The host's half of a CUDA program.
//!
//! Host functions are skipped by matching brackets. Other host declarations are parsed, since device code may use them.
//! One that cannot be parsed is an error only if device code does use it. Beside a host's compiler, whose headers are
//! then at hand, host functions are declared too. See [`crate::program`].

use gpuc_base::{Code, Diagnostic, Severity, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{FunctionId, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, Symbol};
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decl::{Declarator, Specifiers};
use super::name::Id;
use super::{Parser, Site, Symbol as Cpp};
use crate::HasState;

#[derive(Default)]
pub struct State<'a> {
    /// The host's functions, which are in no scope.
    pub functions: FxHashMap<Name, Span>,
    /// The declarations of those that no substitution has asked for yet, and the functions of those that one has.
    unread: FxHashMap<Name, Vec<Site<'a>>>,
    read: FxHashMap<Name, Vec<Callable<'a>>>,
    /// Where each of those stands among the bindings.
    pub positions: FxHashMap<Callable<'a>, u32>,
    /// The *launchers*: kernel templates, and the host's templates that use them.
    pub launchers: FxHashSet<Name>,
    /// The host functions, each from its parameter list on. They are searched at the end, since one may name a launcher
    /// that is defined after it.
    pub bodies: Vec<Site<'a>>,
    /// The host's methods and template instances that name a launcher.
    pub instances: Vec<FunctionId<'a>>,
    /// The host's variables whose initialisers name a launcher.
    pub tables: Vec<Site<'a>>,
    /// The branches of host code that `if constexpr` discards.
    pub discarded: Vec<std::ops::Range<*const Token>>,
    pub is_skimming: bool,
}

/// What a declaration's tokens reveal without parsing, up to its body or its initialiser.
#[derive(Default)]
struct Outline {
    is_device: bool,
    is_host: bool,
    is_template: bool,
    is_constexpr: bool,
    /// The position of a function's `(`.
    params: Option<usize>,
    is_qualified: bool,
}

impl<'a> Parser<'_, 'a> {
    /// The positions of a declaration's tokens that stand in no brackets of any kind.
    fn top_level(&self, start: usize) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| {
            let opens_angles = self.token_at(at).name == n::LT
                && at > 0
                && self.token_before(at).kind == TokenKind::Identifier
                && self.token_before(at).name != n::OPERATOR;
            Some(if opens_angles { self.angles_end(at) } else { self.group_end(at) })
        };
        std::iter::successors(Some(start), next)
            .take_while(|&at| !matches!(self.token_at(at).name, n::RBRACE | n::EMPTY))
    }

    /// The brackets after C++20's `requires` must not be taken for a parameter list.
    fn is_requires(&self, token: Token) -> bool {
        token.name == n::REQUIRES && !self.is_name(token)
    }

    fn outline(&self) -> Outline {
        let mut outline = Outline::default();
        let mut is_operator = false;
        for at in self.top_level(self.at) {
            let before = self.tokens[at.saturating_sub(1)];
            match self.tokens[at].name {
                n::GLOBAL | n::DEVICE | n::SHARED | n::CONSTANT | n::MANAGED => outline.is_device = true,
                n::HOST => outline.is_host = true,
                n::TEMPLATE => outline.is_template = true,
                n::CONSTEXPR | n::CONSTEVAL => outline.is_constexpr = true,
                n::OPERATOR => is_operator = true,
                n::LPAREN if before.name == n::ATTRIBUTE => {
                    let words =
                        self.tokens[at..self.group_end(at)].iter().filter(|token| token.kind == TokenKind::Identifier);
                    outline.is_device |= words
                        .into_iter()
                        .any(|word| matches!(self.text(word.name), "global" | "device" | "shared" | "constant"));
                }
                n::LPAREN if self.is_requires(before) => {}
                n::LPAREN
                    if at > self.at
                        && (is_operator || self.is_name(before) || matches!(before.name, n::GT | n::SHR)) =>
                {
                    let inside = self.token_at(at + 1);
                    let is_variable = matches!(inside.kind, TokenKind::Number | TokenKind::String)
                        || matches!(inside.name, n::STAR | n::AMP | n::MINUS);
                    outline.params = (!is_variable).then_some(at);
                    outline.is_qualified =
                        self.tokens[self.at..at].iter().rev().take(3).any(|token| token.name == n::SCOPE);
                    // A macro that a missing header would have defined may stand before the qualifiers.
                    if !matches!(self.token_at(self.group_end(at)).name, n::GLOBAL | n::DEVICE | n::HOST) {
                        break;
                    }
                }
                n::EQ if is_operator => {}
                n::LBRACE
                    if self.is_requires(before)
                        || before.name == n::RPAREN && outline.params.is_none() && outline.is_template => {}
                n::SEMICOLON | n::LBRACE | n::EQ | n::COLON | n::TYPEDEF | n::USING => break,
                _ => {}
            }
        }
        outline
    }

    /// Whether the declaration here is a function's that only the host can call.
    pub(super) fn is_for_host_alone(&self) -> bool {
        let outline = self.outline();
        outline.is_host && !outline.is_device && !outline.is_constexpr
    }

    /// Parses one of the user's declarations in a `.cu` file.
    pub(super) fn cuda_declaration(&mut self) -> Result<()> {
        let is_container = match self.keyword() {
            n::NAMESPACE => !self.tokens[self.at..].iter().take(3).any(|token| token.name == n::EQ),
            n::INLINE => self.peek(1) == n::NAMESPACE,
            n::EXTERN => self.peek(2) == n::LBRACE,
            _ => matches!(self.token.kind, TokenKind::Stretch | TokenKind::Pragma),
        };
        if is_container {
            return self.declaration();
        }
        let start = self.at;
        let outline = self.outline();
        let names =
            if outline.is_template && outline.params.is_some() { self.probable_names(start) } else { Vec::new() };
        if outline.is_device && !outline.is_host || !self.has_host() {
            let is_kernel = self
                .top_level(start)
                .take_while(|&at| Some(at) != outline.params)
                .any(|at| self.tokens[at].name == n::GLOBAL);
            self.cx.c_mut().host.launchers.extend(names.iter().filter(|_| is_kernel).map(|token| token.name));
            return self.declaration();
        }
        if let (Some(params), false) = (outline.params, outline.is_device || outline.is_constexpr)
            && self.request.host.is_none()
            && !self.at_deduction_guide_after_header()
            && self.host_function(params, &outline, &names)
        {
            return Ok(());
        }
        let has_value = self
            .top_level(start)
            .take_while(|&at| self.tokens[at].name != n::SEMICOLON)
            .take(32)
            .any(|at| self.tokens[at].name == n::EQ);
        if outline.params.is_none()
            && !outline.is_template
            && has_value
            && self.names_launcher(start..self.statement_end(start))
        {
            let site = self.site();
            self.cx.c_mut().host.tables.push(site);
        }
        match self.tentative(Self::declaration) {
            Ok(()) => Ok(()),
            Err(diagnostics) if self.is_user_error(start, &diagnostics) => Err(self.report_all(diagnostics)),
            Err(diagnostics) => {
                self.poison_overloads(start, &outline, &diagnostics);
                self.skip_unparsed(
                    start,
                    diagnostics,
                    outline.params.is_none() || outline.is_device || outline.is_constexpr,
                );
                Ok(())
            }
        }
    }

    fn at_deduction_guide_after_header(&mut self) -> bool {
        self.looking_ahead(|this| {
            if this.is(n::TEMPLATE) {
                this.seek(this.angles_end(this.at + 1));
            }
            this.at_deduction_guide()
        })
    }

    /// Whether these errors must be reported even in host code, as a false assertion or an exceeded limit must.
    fn is_user_error(&self, start: usize, diagnostics: &[Diagnostic]) -> bool {
        let is_stray = matches!(self.tokens[start].name, n::RBRACE | n::RPAREN | n::RBRACKET);
        let end = self.statement_end(start);
        // A missing `;` or bracket would hide the kernel that follows.
        let mut unbracketed =
            std::iter::successors(Some(start), |&at| Some(self.group_end(at))).take_while(|&at| at < end);
        let hides_kernel = self.tokens[start..end].iter().any(|token| token.name == n::GLOBAL)
            && (diagnostics.iter().any(|diagnostic| diagnostic.code != Code::UnknownName)
                || unbracketed.any(|at| self.tokens[at].name == n::GLOBAL));
        is_stray
            || hides_kernel
            || diagnostics.iter().any(|diagnostic| matches!(diagnostic.code, Code::StaticAssertion | Code::Limit))
    }

    pub(super) fn names_launcher(&self, range: std::ops::Range<usize>) -> bool {
        !self.c().host.launchers.is_empty()
            && self.tokens[range].iter().any(|token| self.c().host.launchers.contains(&token.name))
    }

    pub(super) fn report_all(&mut self, diagnostics: Vec<Diagnostic>) -> Failed {
        self.cx.diagnostics.get_mut().extend(diagnostics);
        Failed
    }

    /// Records a host function, and skips it unless it has to be parsed. Returns whether it was skipped.
    fn host_function(&mut self, params: usize, outline: &Outline, names: &[Token]) -> bool {
        // After a `<` that nothing closes, `params` may lie beyond what seems the end of the declaration.
        let end = self.statement_end(params);
        let name = self.token_before(params);
        // A deleted function has no side, and must take part in overload resolution.
        let is_deleted =
            matches!(self.tokens[params..end], [.., Token { name: n::EQ, .. }, Token { name: n::DELETE, .. }, _]);
        if is_deleted || self.tokens[self.at..end].iter().any(|token| token.name == n::GLOBAL) {
            return false;
        }
        self.check_host_qualifiers(params - 1);
        let launches = self.names_launcher(params..end);
        self.cx.c_mut().host.functions.insert(name.name, name.span);
        if launches && outline.is_template {
            self.cx.c_mut().host.launchers.extend(names.iter().map(|token| token.name));
        } else if !outline.is_template {
            let site = Site { tokens: &self.tokens[params..], ..self.site() };
            self.cx.c_mut().host.bodies.push(site);
        }
        // It may be the definition of a device function, or a launcher's explicit instance.
        let is_declared = outline.is_qualified
            || matches!(self.bound_in(self.scope, name.name).map(|it| it.symbol), Some(Symbol::Functions(_)));
        let is_launcher = names.iter().any(|token| self.c().host.launchers.contains(&token.name));
        if !is_declared && !is_launcher {
            let site = self.site();
            self.cx.c_mut().host.unread.entry(name.name).or_default().push(site);
            self.seek(end);
        }
        !is_declared && !is_launcher
    }

    /// The host's functions of this name. Device code cannot call them, but a substitution sees them, as under nvcc.
    pub(super) fn host_overloads(&mut self, name: Name) -> Vec<Callable<'a>> {
        for site in self.cx.c_mut().host.unread.remove(&name).unwrap_or_default() {
            let declare = |this: &mut Parser<'_, 'a>| match this.eat(n::TEMPLATE) {
                true => this.with_header(|this, header| {
                    let (specifiers, declarator) = this.function_head()?;
                    Ok(Callable::Template(this.new_function_template(
                        &specifiers,
                        &declarator,
                        header.site.scope,
                        header,
                    )))
                }),
                false => this.function_head().map(|(specifiers, declarator)| {
                    Callable::Function(this.make_function(&specifiers, &declarator, this.scope))
                }),
            };
            let hard_errors = self.c().hard_errors;
            let found = self.visit_outside(site, |this| this.tentative(declare));
            self.cx.c_mut().hard_errors = hard_errors;
            let Ok(found) = found else { continue };
            self.cx.c_mut().host.positions.insert(found, site.point_of_definition);
            let signature = |this: &Self, it| {
                this.declaration_of(it).map(|id| (this.functions[id].home, this.signature(id).params))
            };
            let is_new = self
                .c()
                .host
                .read
                .get(&name)
                .is_none_or(|all| all.iter().all(|&known| signature(self, known) != signature(self, found)));
            self.cx.c_mut().host.read.entry(name).or_default().extend(is_new.then_some(found));
        }
        self.c().host.read.get(&name).cloned().unwrap_or_default()
    }

    /// Reports a misspelt `__global__` or `__device__`, which would make the function the host's and have it skipped in
    /// silence.
    fn check_host_qualifiers(&mut self, name_at: usize) {
        for at in self.top_level(self.at).take_while(|&at| at < name_at).collect::<Vec<_>>() {
            let token = self.tokens[at];
            let next = self.tokens[at + 1];
            if !self.is_name(token) {
                continue;
            }
            let text = self.text(token.name);
            let is_qualifier = text.starts_with("__") && text.ends_with("__");
            if (is_qualifier || next.name.is_type_word()) && self.meaning(token.name).is_none() {
                let make = if is_qualifier { Diagnostic::error } else { Diagnostic::warning };
                let diagnostic = make(Code::UnknownName, token.span, format!("`{text}` is not declared"));
                self.report(diagnostic.likely_name(text, ["__global__", "__device__", "__host__"]));
            }
        }
    }

    pub(super) fn keep_diagnostics(&mut self, diagnostics: Vec<Diagnostic>) -> u32 {
        self.cx.c_mut().kept_diagnostics.push(diagnostics);
        self.c().kept_diagnostics.len() as u32 - 1
    }

    /// Whether these errors only say that a class of the host's libraries is unknown. No value on the device has such a
    /// type, so an overload or a specialisation for it is never chosen there.
    fn names_host_class(&self, diagnostics: &[Diagnostic]) -> bool {
        diagnostics.iter().all(|diagnostic| {
            let name = self.sources.text(diagnostic.span).rsplit(':').next().unwrap_or_default().trim();
            diagnostic.code == Code::UnknownName && gpuc_stdlib::is_host_class(name)
        })
    }

    /// Adds a placeholder to the overloads for a device function that could not be parsed. A call that might have meant
    /// that function is then refused, instead of choosing another.
    fn poison_overloads(&mut self, start: usize, outline: &Outline, diagnostics: &[Diagnostic]) {
        let is_wanted = (outline.is_device || outline.is_constexpr) && !self.names_host_class(diagnostics);
        let Some(params) = outline.params.filter(|_| is_wanted && !outline.is_qualified) else { return };
        let mut home = self.home_scope();
        if self.tokens[start..params].iter().any(|token| token.name == n::FRIEND) {
            home = self.namespace_around(home);
        }
        let name = match (start..params).find(|&at| self.tokens[at].name == n::OPERATOR) {
            Some(at) => self.looking_ahead(|this| {
                this.seek(at);
                this.tentative(|this| this.id_part(None)).map_or(n::CONVERSION, |id| id.name)
            }),
            None => self.token_before(params).name,
        };
        let is_constructor = self.class_of_scope(home).is_some_and(|class| self.records[class].name == name);
        let span = self.token_before(params).span;
        let key = if is_constructor { n::CONSTRUCTOR } else { name };
        let is_free = matches!(self.bound_in(home, key).map(|it| it.symbol), None | Some(Symbol::Functions(_)));
        if is_free && (name != self.token_before(params).name || self.is_name(self.token_before(params))) {
            let function = self.unreadable_function(key, home, diagnostics.to_vec(), span);
            let _ = self.add_callable(home, key, Callable::Function(function), span);
        }
    }

    /// Makes the placeholder for an overload that could not be parsed.
    pub(super) fn unreadable_function(
        &mut self,
        name: Name,
        home: ScopeId,
        diagnostics: Vec<Diagnostic>,
        span: Span,
    ) -> FunctionId<'a> {
        let specifiers = Specifiers::of(self.function_type(Type::VOID, &[], true), span);
        let function = self.make_function(
            &specifiers,
            &Declarator { id: Id::plain(name, span), ..self.blank_declarator(&specifiers) },
            home,
        );
        let number = self.keep_diagnostics(diagnostics);
        let info = &mut self.cx.functions[function].cpp;
        info.parse_errors = Some(number);
        info.is_host = false;
        function
    }

    /// Skips a declaration that could not be parsed. If `worth_binding`, its names are bound to the errors, for a later
    /// use to report.
    fn skip_unparsed(&mut self, start: usize, diagnostics: Vec<Diagnostic>, worth_binding: bool) -> u32 {
        let is_for_host = self.names_host_class(&diagnostics);
        let is_unsupported = diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Unsupported);
        let number = self.keep_diagnostics(diagnostics);
        for token in if worth_binding { self.probable_names(start) } else { Vec::new() } {
            match self.bound_in(self.scope, token.name).map(|earlier| earlier.symbol) {
                Some(Symbol::Type(ty))
                    if let Some(id) = self.as_record(ty).filter(|&id| !self.records[id].is_complete) =>
                {
                    self.cx.records[id].class.parse_errors = Some(number)
                }
                // The enumeration's layout may depend on what could not be parsed.
                Some(Symbol::Type(ty))
                    if is_unsupported
                        && matches!(self.kind(ty), TypeKind::Enum(id) if self.enums[id].span == token.span) =>
                {
                    self.cx.bind(self.cx.scope, token.name, Symbol::Cpp(Cpp::Unreadable(number)), token.span);
                }
                // Without this specialisation, the wrong definition would be chosen.
                Some(Symbol::Cpp(Cpp::Template(id))) if !is_for_host => {
                    self.cx.c_mut().templates[id].parse_errors = Some(number)
                }
                Some(Symbol::Variable(id)) if self.variables[id].constant_data.is_none() => {
                    self.cx.bind(self.cx.scope, token.name, Symbol::Cpp(Cpp::Unreadable(number)), token.span)
                }
                None | Some(Symbol::Error)
                    if token.name != n::STD && gpuc_stdlib::items(self.text(token.name)).next().is_none() =>
                {
                    self.cx.bind(self.cx.scope, token.name, Symbol::Cpp(Cpp::Unreadable(number)), token.span);
                }
                _ => {}
            }
        }
        self.seek(self.statement_end(start).max(start + 1));
        number
    }

    /// Parses a member of a user's class. The class stays usable if a member other than a field cannot be parsed.
    pub(super) fn cuda_member(&mut self, id: RecordId<'a>, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.at;
        let Err(diagnostics) = self.tentative(read) else { return Ok(()) };
        let outline = self.outline();
        let has_no_room = self
            .top_level(start)
            .take(3)
            .any(|at| matches!(self.tokens[at].name, n::STATIC | n::TYPEDEF | n::USING | n::FRIEND | n::TEMPLATE));
        let is_virtual = self.top_level(start).take(4).any(|at| self.tokens[at].name == n::VIRTUAL);
        if outline.params.is_none() && !has_no_room
            || is_virtual
            || outline.is_device && !outline.is_host
            || self.is_user_error(start, &diagnostics)
        {
            return Err(self.report_all(diagnostics));
        }
        let is_constructor = outline.params.is_some_and(|at| self.token_before(at).name == self.records[id].name);
        self.poison_overloads(start, &outline, &diagnostics);
        self.skip_unparsed(start, diagnostics, !is_constructor);
        Ok(())
    }

    /// The names that the declaration at `start` seems to declare, by its shape alone.
    pub(super) fn probable_names(&self, start: usize) -> Vec<Token> {
        let end = self.statement_end(start);
        let mut names = Vec::new();
        let mut in_value = false;
        let level: Vec<usize> = self.top_level(start).take_while(|&at| at < end).collect();
        for (position, &at) in level.iter().enumerate() {
            let token = self.tokens[at];
            let before = self.tokens[at.saturating_sub(1)].name;
            let mut following =
                level[position + 1..].iter().map(|&at| self.tokens[at].name).filter(|&name| name != n::LT);
            match token.name {
                n::EQ | n::COMMA => in_value = token.name == n::EQ,
                n::LPAREN
                    if self.token_at(at + 1).name == n::STAR && self.is_name(self.token_at(at + 2)) && !in_value =>
                {
                    names.push(self.tokens[at + 2])
                }
                n::LPAREN if !names.is_empty() && !in_value => break,
                _ if in_value
                    || !self.is_name(token)
                    || self.is_requires(token)
                    || at == start
                    || before == n::SCOPE && self.tokens[start].name != n::USING => {}
                _ if matches!(
                    following.next(),
                    Some(n::SEMICOLON | n::COMMA | n::EQ | n::LPAREN | n::LBRACKET | n::LBRACE | n::COLON)
                ) =>
                {
                    names.push(token)
                }
                _ => {}
            }
        }
        names
    }

    pub(super) fn report_unreadable(&mut self, name: &str, diagnostics: u32, used: Span) -> Failed {
        let first = self.c().kept_diagnostics[diagnostics as usize]
            .iter()
            .find(|diagnostic| diagnostic.severity == Severity::Error);
        let Some(mut diagnostic) = first.cloned() else {
            return self.error(Code::Declaration, used, format!("`{name}` could not be read"));
        };
        if self
            .diagnostics
            .borrow()
            .as_slice()
            .iter()
            .any(|known| known.span == diagnostic.span && known.message == diagnostic.message)
            && self.tentative_depth == 0
        {
            self.note_hard_error();
            return Failed;
        }
        if diagnostic.code == Code::UnknownName
            && diagnostic.help.is_none()
            && !self.preprocessor.missing_headers.is_empty()
        {
            diagnostic = diagnostic
                .help(format!("these headers were not found: {}", self.preprocessor.missing_headers.join(", ")));
        }
        self.report_hard(if used.is_none() || diagnostic.labels.len() >= 8 {
            diagnostic
        } else {
            diagnostic.label(used, format!("device code needs `{name}` here"))
        })
    }

    pub(super) fn report_host_use(&mut self, name: &str, used: Span, declared: Span) -> Failed {
        let diagnostic = Diagnostic::error(Code::Misplaced, used, format!("`{name}` is a host function"));
        self.report_hard(
            diagnostic.label(declared, "declared here").help("declare it `__device__`, or `__host__ __device__`"),
        )
    }

    /// Handles a host variable. A texture reference is declared like one, but belongs to the device.
    pub(super) fn host_variable(&mut self, id: VariableId<'a>) -> Result<()> {
        let record = self.as_record(self.variables[id].ty).map(|record| &self.records[record]);
        match record.filter(|record| record.home == self.scopes.library).map(|record| self.text(record.name)) {
            Some("texture" | "surface") => self.unsupported(
                self.variables[id].span,
                "texture and surface references, which CUDA 12 removed, are not supported",
            ),
            _ => Ok(()),
        }
    }
}
