//! Parses names, qualified or not.
//!
//! A name is looked up while it is parsed, because its meaning decides how the next tokens parse. The result is an
//! [`Id`], whose symbol is `None` if the name is not declared.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{self, Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::types::{Type, TypeKind};
use smallvec::SmallVec;

use super::template::{Arg, Args, Dependence, Form, Kind, Mention, Sort, TemplateId};
use super::{Parser, Symbol as Cpp};
use crate::HasState;
use crate::cursor::Position;

/// A name as it was written, with what it means there.
#[derive(Clone, Copy, Debug)]
pub struct Id<'a> {
    pub name: Name,
    pub span: Span,
    /// The scope before the last `::`.
    pub qualifier: Option<ScopeId>,
    /// For a class, alias or variable template with arguments, the instance.
    pub symbol: Option<Symbol<'a>>,
    pub args: Option<&'a [Arg<'a>]>,
    /// The type in the name of a conversion function or a destructor.
    pub converts_to: Option<Type>,
}

impl Id<'_> {
    pub fn plain(name: Name, span: Span) -> Self {
        Id { name, span, qualifier: None, symbol: None, args: None, converts_to: None }
    }
}

/// The last name of several tokens that was parsed. Lookahead parses a name first, and so needs no second parse.
pub struct LastId<'a> {
    start: (*const Token, ScopeId),
    id: Id<'a>,
    end: Position,
    mentions: SmallVec<[Mention; 2]>,
    dependence: Dependence,
}

impl<'a> Parser<'_, 'a> {
    /// Whether the name here takes more than one token.
    #[inline]
    pub(super) fn at_compound_id(&self) -> bool {
        self.cpp
            && (matches!(self.token.name, n::SCOPE | n::OPERATOR)
                || self.is_name(self.token) && matches!(self.peek(1), n::SCOPE | n::LT))
    }

    /// Parses a name. It is not yet an error if its last part is undeclared.
    #[inline]
    pub(super) fn id(&mut self) -> Result<Id<'a>> {
        if self.at_compound_id() || self.is(n::DECLTYPE) && self.cpp {
            return self.compound_id();
        }
        let token = self.expect_name()?;
        Ok(Id { symbol: self.used_name(self.at - 1, token.name)?, ..Id::plain(token.name, token.span) })
    }

    /// The meaning of the unqualified name at `at`, as a use of it.
    #[inline]
    fn used_name(&mut self, at: usize, name: Name) -> Result<Option<Symbol<'a>>> {
        let (found, dependence) = self.meaning_and_dependence(name);
        self.depend(dependence);
        self.has_named_template |= matches!(found, Some(Symbol::Cpp(Cpp::Field(_)))) && self.is_in_instance();
        let Some(symbol) = found.filter(|_| self.cpp && (self.c().has_packs || self.holds_names())) else {
            return Ok(found);
        };
        let symbol = self.mention(at, symbol);
        if self.holds_names() { self.held(name, symbol, self.tokens[at].span).map(Some) } else { Ok(Some(symbol)) }
    }

    /// Makes a name dependent, if an enclosing instance gave it its meaning.
    fn held(&mut self, name: Name, symbol: Symbol<'a>, span: Span) -> Result<Symbol<'a>> {
        let Some(home) = self.cx.lookup(name).map(|found| found.scope).filter(|&home| self.is_templated(home)) else {
            return Ok(symbol);
        };
        let value = |this: &Self, arg| Symbol::Value(this.term(Form::Held, &[arg], &[], span));
        Ok(match symbol {
            // The class's own name may be followed by other arguments.
            Symbol::Type(ty) if !self.is_dependent(ty) && !self.is(n::LT) => {
                Symbol::Type(self.node(Form::Held, &[Arg::Type(ty)]))
            }
            Symbol::Value(held) if !self.is_dependent(held.ty) => value(self, self.arg_of(held)),
            Symbol::Variable(variable) => value(self, Arg::Variable(variable)),
            Symbol::Cpp(Cpp::Field(owner)) => {
                self.implicit_field(owner, name, span).map(|field| value(self, self.arg_of(field)))?
            }
            Symbol::Cpp(Cpp::Template(template)) if self.scopes.all[home].kind == ScopeKind::Template => {
                Symbol::Cpp(Cpp::OpenTemplate(self.node(Form::Held, &[Arg::Template(template)])))
            }
            _ => symbol,
        })
    }

    pub(super) fn id_after_typename(&mut self, has_typename: bool) -> Result<Id<'a>> {
        let outer = std::mem::replace(&mut self.follows_typename, has_typename);
        let id = self.id();
        self.follows_typename = outer;
        id
    }

    fn compound_id(&mut self) -> Result<Id<'a>> {
        let start = (self.rest().as_ptr(), self.scope);
        if let Some(last) = self.cx.c_mut().last_id.take_if(|last| last.start == start) {
            let id = last.id;
            self.go_to(last.end);
            self.depend(last.dependence);
            self.cx.c_mut().packs.mentions.extend_from_slice(&last.mentions);
            self.cx.c_mut().last_id = Some(last);
            return Ok(id);
        }
        let errors = self.error_count();
        let mark = self.c().packs.mentions.len();
        let root = self.eat(n::SCOPE).then(|| if self.is_library { self.scopes.library } else { self.scopes.file });
        let (id, dependence) = self.dependence_of(|this| this.nested(|this| this.id_parts(root)));
        let id = id?;
        if id.symbol.is_some() && self.error_count() == errors {
            let mentions = self.c().packs.mentions[mark..].into();
            self.cx.c_mut().last_id = Some(LastId { start, id, end: self.position(), mentions, dependence });
        }
        Ok(id)
    }

    fn id_parts(&mut self, root: Option<ScopeId>) -> Result<Id<'a>> {
        let start = self.token.span;
        let mut id = self.id_part(root)?;
        while self.is(n::SCOPE) && !matches!(self.peek(1), n::NEW | n::DELETE | n::STAR) && self.can_qualify(&id) {
            self.bump();
            id = match id.symbol {
                Some(Symbol::Type(owner) | Symbol::Cpp(Cpp::OpenMember(owner))) if self.is_dependent(owner) => {
                    self.dependent_member(owner)?
                }
                _ => self.scope_of(&id).and_then(|scope| self.id_part(Some(scope)))?,
            };
        }
        Ok(Id { span: self.since(start), ..id })
    }

    /// In `decltype(1) ::f()` and `Concept ::x`, the `::` starts the next name.
    fn can_qualify(&self, id: &Id<'a>) -> bool {
        !matches!(id.symbol, Some(Symbol::Type(ty)) if id.name == n::DECLTYPE && ty.is_arithmetic() && !self.is_in_instance())
    }

    fn dependent_member(&mut self, owner: Type) -> Result<Id<'a>> {
        let start = self.token.span;
        let is_template = self.eat(n::TEMPLATE);
        let (name, converts_to) = self.special_name()?;
        // Without `template`, a `<` here is a comparison, unless only a type can stand here.
        let has_args = self.is(n::LT)
            && (is_template || self.token_at(self.angles_end(self.at)).name == n::SCOPE && self.follows_typename);
        let args = has_args.then(|| self.template_arguments()).transpose()?;
        let id = self.member_of(owner, name, args, self.since(start))?;
        match id.symbol {
            Some(Symbol::Cpp(Cpp::OpenMember(node))) if is_template && !has_args => {
                Ok(Id { symbol: Some(Symbol::Cpp(Cpp::OpenTemplate(node))), ..id })
            }
            _ => Ok(Id { converts_to, ..id }),
        }
    }

    /// Looks up `owner::name<args>`, where the owner may be dependent.
    pub(super) fn member_of(
        &mut self,
        owner: Type,
        name: Name,
        args: Option<&'a [Arg<'a>]>,
        span: Span,
    ) -> Result<Id<'a>> {
        let mut id = Id::plain(name, span);
        if self.is_dependent(owner) {
            let parts: Args = std::iter::once(Arg::Type(owner.unqualified())).chain(args.map(Arg::Pack)).collect();
            return Ok(Id {
                symbol: Some(Symbol::Cpp(Cpp::OpenMember(self.node(Form::Member(name), &parts)))),
                args,
                ..id
            });
        }
        let scope = self.scope_of(&Id { symbol: Some(Symbol::Type(owner)), ..id })?;
        id.qualifier = Some(scope);
        id.symbol = self.member_in(scope, name, span)?;
        match (args, self.template_named(&id)) {
            (Some(args), Some(template)) => self.apply(&mut id, template, args)?,
            (Some(_), None) if matches!(id.symbol, None | Some(Symbol::Functions(_))) => id.args = args,
            (Some(_), None) => return self.fail(Code::Type, span, format!("`{}` is not a template", self.text(name))),
            (None, _) => {}
        }
        Ok(id)
    }

    /// Looks up a qualified name, and checks its access unless that depends on which overload is chosen.
    pub(super) fn member_in(&mut self, scope: ScopeId, name: Name, span: Span) -> Result<Option<Symbol<'a>>> {
        let Some(class) = self.class_of_scope(scope) else { return Ok(self.meaning_in(scope, name)) };
        let Some(found) = self.find_member(class, name) else { return Ok(None) };
        if !matches!(found.symbol, Symbol::Functions(_) | Symbol::Cpp(Cpp::Field(_) | Cpp::Ambiguous(_))) {
            self.check_member_access(class, found, None, span)?;
        }
        Ok(Some(found.symbol))
    }

    /// The scope that a name before `::` stands for.
    pub(super) fn scope_of(&mut self, id: &Id<'a>) -> Result<ScopeId> {
        let members = match id.symbol {
            Some(Symbol::Namespace(scope)) => Some(scope),
            Some(Symbol::Type(ty)) => match self.kind(ty) {
                TypeKind::Record(record) if self.records[record].class.is_open => self.records[record].members,
                TypeKind::Record(record) => {
                    self.require_complete(ty, id.span).map(|()| self.records[record].members)?
                }
                TypeKind::Enum(id) => self.enums[id].members,
                _ => return self.fail(Code::Type, id.span, format!("`{}` has no members", self.type_text(ty))),
            },
            None | Some(Symbol::Error | Symbol::Cpp(_)) => return Err(self.unusable(id)),
            _ => None,
        };
        members.ok_or_else(|| {
            self.error(Code::Type, id.span, format!("`{}` is not a class or a namespace", self.text(id.name)))
        })
    }

    /// Parses one component of a name, with its template arguments.
    pub(super) fn id_part(&mut self, qualifier: Option<ScopeId>) -> Result<Id<'a>> {
        let start = self.token.span;
        let mut id = Id { qualifier, ..Id::plain(n::EMPTY, start) };
        if self.is(n::DECLTYPE) {
            return Ok(Id { symbol: Some(Symbol::Type(self.type_of_operand()?)), name: n::DECLTYPE, ..id });
        }
        self.eat(n::TEMPLATE);
        let at = self.at;
        (id.name, id.converts_to) = self.special_name()?;
        let owner = qualifier.and_then(|scope| self.class_of_scope(scope));
        if owner.is_some_and(|owner| self.records[owner].name == id.name)
            && self.is(n::LPAREN)
            && self.frame.function.is_none()
        {
            id.name = n::CONSTRUCTOR;
        }
        id.span = self.since(start);
        if let Some(class) = owner {
            self.depend_on_member(class, id.name, false);
        }
        id.symbol = match qualifier {
            Some(scope) => self.member_in(scope, id.name, id.span)?,
            None => self.used_name(at, id.name)?,
        };
        if self.is(n::SCOPE)
            && matches!(
                id.symbol,
                Some(Symbol::Variable(_) | Symbol::Functions(_) | Symbol::Value(_) | Symbol::Cpp(Cpp::Field(_)))
            )
        {
            id.symbol = self.hidden_scope_name(id.name, qualifier).or(id.symbol);
        }
        if self.is(n::LT) {
            self.apply_arguments(&mut id)?;
        }
        Ok(id)
    }

    /// A name before `::` means a type or a namespace, even if a variable or a function hides that.
    fn hidden_scope_name(&mut self, name: Name, qualifier: Option<ScopeId>) -> Option<Symbol<'a>> {
        let scopes: SmallVec<[ScopeId; 8]> =
            qualifier.map_or_else(|| self.scope_chain(self.scope).collect(), |it| smallvec::smallvec![it]);
        scopes.into_iter().find_map(|scope| {
            let plain = self
                .cx
                .find_in(scope, name)
                .map(|it| it.symbol)
                .filter(|it| matches!(it, Symbol::Type(_) | Symbol::Namespace(_)));
            plain.or_else(|| self.cx.find_in(scope, scope::tag(name)).map(|it| it.symbol))
        })
    }

    /// Parses a plain name, an operator's name or a destructor's name.
    pub(super) fn special_name(&mut self) -> Result<(Name, Option<Type>)> {
        if self.eat(n::TILDE) {
            let ty = if let Some(Symbol::Type(ty)) = self.id_part(None)?.symbol { Some(ty) } else { None };
            return Ok((n::DESTRUCTOR, ty));
        }
        if self.keyword() != n::OPERATOR {
            return Ok((self.expect_name()?.name, None));
        }
        self.bump();
        let name = match (self.token.name, self.token.kind) {
            (n::LPAREN, _) => self.parenthesised(|_| Ok(n::CALL_OPERATOR))?,
            (n::LBRACKET, _) => self.bracketed(n::LBRACKET, n::RBRACKET, |_| Ok(n::INDEX_OPERATOR))?,
            (word @ (n::NEW | n::DELETE), _) => {
                let is_array = self.peek(1) == n::LBRACKET && self.peek(2) == n::RBRACKET;
                self.seek(self.at + if is_array { 3 } else { 1 });
                crate::expr::heap_operator(word == n::NEW, is_array)
            }
            (_, TokenKind::String) => {
                self.bump();
                let suffix = self.bump().name;
                self.literal_operator(self.text(suffix))
            }
            (sign, TokenKind::Punctuation) if sign != n::SCOPE => {
                let sign = self.take_operator();
                self.operator_name(sign)
            }
            _ => {
                let base = self.specifiers()?.ty;
                return Ok((n::CONVERSION, Some(self.pointer_operators(base)?)));
            }
        };
        Ok((name, None))
    }

    pub(super) fn operator_name(&mut self, sign: Name) -> Name {
        let known = self.c().operator_names.get(sign.0 as usize).copied().unwrap_or(n::EMPTY);
        if known != n::EMPTY {
            return known;
        }
        let name = self.cx.names.intern(&["operator", self.cx.text(sign)].concat());
        let names = &mut self.cx.c_mut().operator_names;
        names.resize(names.len().max(sign.0 as usize + 1), n::EMPTY);
        names[sign.0 as usize] = name;
        name
    }

    pub(super) fn literal_operator(&mut self, suffix: &str) -> Name {
        self.cx.names.intern(&["operator\"\"", suffix].concat())
    }

    pub(super) fn is_operator_name(&self, name: Name) -> bool {
        self.text(name)
            .strip_prefix("operator")
            .is_some_and(|rest| rest.starts_with(|letter: char| !letter.is_alphanumeric() && letter != '_'))
    }

    /// The template that a name means before `<`. Inside a class template, that includes the class's own name.
    fn template_named(&self, id: &Id<'a>) -> Option<Arg<'a>> {
        let own = match id.symbol? {
            Symbol::Cpp(Cpp::Template(template)) => return Some(Arg::Template(template)),
            Symbol::Cpp(Cpp::OpenTemplate(node)) => return Some(Arg::OpenTemplate(node)),
            Symbol::Type(ty) => self.template_of(ty)?,
            _ => return None,
        };
        (self.template(own).name == id.name).then_some(Arg::Template(own))
    }

    fn template_of(&self, ty: Type) -> Option<TemplateId> {
        match self.kind(ty) {
            TypeKind::Record(record) => self.records[record].class.instance.map(|it| it.0),
            TypeKind::Dependent(Form::Instance, &[Arg::Template(template), ..]) => Some(template),
            TypeKind::Dependent(Form::Held, &[Arg::Type(held)]) => self.template_of(held),
            _ => None,
        }
    }

    /// Reads the `<...>` after a name, if it names a template.
    fn apply_arguments(&mut self, id: &mut Id<'a>) -> Result<()> {
        if let Some(template) = self.template_named(id) {
            let effect = self.effect_of_arguments(template);
            let args = self.tracked(effect, Self::template_arguments)?;
            id.span = self.since(id.span);
            return self.apply(id, template, args);
        }
        if let Some(Symbol::Cpp(Cpp::OpenMember(node))) = id.symbol
            && let TypeKind::Dependent(Form::Member(name), &[Arg::Type(owner), Arg::Pack([])]) = self.kind(node)
        {
            let args = self.template_arguments()?;
            return self.member_of(owner, name, Some(args), self.since(id.span)).map(|member| *id = member);
        }
        let has_args = match id.symbol {
            Some(Symbol::Functions(all)) => {
                self.request.standard >= 20 || all.iter().any(|it| matches!(it, Callable::Template(_)))
            }
            None if let Some(symbol) = self.builtin_template(id.name)? => {
                id.symbol = Some(symbol);
                false
            }
            // This may be a function template that only argument-dependent lookup will find.
            None => {
                self.token_at(self.angles_end(self.at)).name == n::LPAREN
                    && (self.request.standard >= 20
                        || self.is_template_name(self.at - 1)
                        || self.c().host.functions.contains_key(&id.name))
            }
            _ => false,
        };
        id.args = has_args.then(|| self.template_arguments()).transpose()?;
        Ok(())
    }

    /// A concept's arguments wait, since a type that it constrains may still come before them.
    fn apply(&mut self, id: &mut Id<'a>, template: Arg<'a>, args: &'a [Arg<'a>]) -> Result<()> {
        let mut args = Args::from_slice(args);
        if let Arg::Template(template) = template {
            // A class template's own name, which lookup took for the class, may be meant as the template.
            for (arg, _) in args
                .iter_mut()
                .zip(self.template(template).header.params)
                .filter(|(_, param)| param.sort == Sort::Template)
            {
                *arg = if let Arg::Type(ty) = *arg { self.template_of(ty).map_or(*arg, Arg::Template) } else { *arg };
            }
        }
        id.args = Some(self.list(&args));
        if !matches!(template, Arg::Template(concept) if self.template(concept).kind == Kind::Concept) {
            id.symbol = Some(self.applied(template, &args, id.span)?);
        }
        Ok(())
    }

    /// The type that a name means, where only a type can stand.
    pub(super) fn type_named(&mut self, id: &Id<'a>) -> Result<Type> {
        match id.symbol {
            Some(Symbol::Type(ty) | Symbol::Cpp(Cpp::OpenMember(ty))) => Ok(ty),
            Some(Symbol::Variable(_) | Symbol::Functions(_) | Symbol::Value(_) | Symbol::Cpp(Cpp::Field(_))) => {
                self.fail(Code::Type, id.span, format!("`{}` is not a type", self.text(id.name)))
            }
            _ => Err(self.unusable(id)),
        }
    }

    /// Whether a `<` after the token at this position opens template arguments, as far as its spelling tells.
    pub(super) fn is_template_name(&self, at: usize) -> bool {
        let token = self.token_at(at);
        if !self.is_name(token) {
            return token.name.is_among(n::STATIC_CAST, n::DYNAMIC_CAST) || token.name == n::TEMPLATE;
        }
        let before = self.token_at(at.saturating_sub(1)).name;
        let nearest = self.scope_chain(self.scope).find_map(|scope| self.bound_in(scope, token.name));
        match nearest.map(|binding| binding.symbol).filter(|_| !matches!(before, n::SCOPE | n::DOT | n::ARROW)) {
            Some(Symbol::Variable(_) | Symbol::Value(_) | Symbol::Cpp(Cpp::Field(_) | Cpp::Pack(Sort::Value, _))) => {
                false
            }
            Some(Symbol::Type(_) | Symbol::Cpp(Cpp::Template(_) | Cpp::OpenTemplate(_) | Cpp::Pack(..))) => true,
            _ => {
                before == n::TEMPLATE
                    || self.c().template_names.contains(&token.name)
                    || super::library::has_template(self.text(token.name))
            }
        }
    }

    /// Reports a name that is undeclared, or that cannot be used here.
    pub(super) fn unusable(&mut self, id: &Id<'a>) -> Failed {
        let text = self.text(id.name);
        match (id.symbol, id.qualifier) {
            (Some(Symbol::Error), _) => Failed,
            (Some(Symbol::Cpp(Cpp::Unreadable(diagnostics))), _) => self.report_unreadable(text, diagnostics, id.span),
            (Some(Symbol::Cpp(Cpp::Template(_))), _) => {
                self.error(Code::Arguments, id.span, format!("the template `{text}` needs arguments"))
            }
            (Some(Symbol::Cpp(Cpp::Ambiguous(Type::VOID))), _) => {
                let diagnostic = Diagnostic::error(
                    Code::AmbiguousName,
                    id.span,
                    format!("several namespaces that are in use declare `{text}`"),
                );
                self.report_hard(diagnostic.help("write the namespace's name and `::` before it"))
            }
            (Some(Symbol::Cpp(Cpp::Ambiguous(class))), _) => self.error(
                Code::AmbiguousName,
                id.span,
                format!("several bases of `{}` declare `{text}`", self.type_text(class)),
            ),
            (Some(_), _) => self.error(Code::Misplaced, id.span, format!("`{text}` cannot be used like this")),
            (None, Some(scope)) if self.omits_types && self.scopes.all[scope].kind != ScopeKind::Namespace => {
                self.error(Code::UnknownName, id.span, "")
            }
            (None, _) if let Some(&declared) = self.c().host.functions.get(&id.name) => {
                self.report_host_use(text, id.span, declared)
            }
            (None, _) if let Some(header) = super::library::header_of(text, self.preprocessor.headers) => {
                let diagnostic = Diagnostic::error(Code::UnknownName, id.span, format!("`{text}` is not declared"));
                self.report_hard(diagnostic.help(format!("it needs `#include <{header}>`")))
            }
            (None, Some(scope)) => {
                let owner = match self.scopes.all[scope].kind {
                    ScopeKind::Members(ty) => self.type_text(ty),
                    _ => format!("{}::", self.text(self.scopes.all[scope].name)),
                };
                let message = format!("`{owner}` has no `{text}` that device code can use");
                let diagnostic =
                    self.with_likely_member(Diagnostic::error(Code::UnknownName, id.span, message), text, scope);
                // A name that a class lacks may depend on a template's arguments. One that a namespace lacks never
                // does, so that is a hard error.
                if self.scopes.all[scope].kind == ScopeKind::Namespace {
                    self.report_hard(diagnostic)
                } else {
                    self.report(diagnostic)
                }
            }
            (None, None) => {
                let failed = self.unknown_name(id.name, id.span, gpuc_frontend_core::names::is_c_keyword);
                self.note_hard_error();
                failed
            }
        }
    }
}
