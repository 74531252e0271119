//! Namespaces and `using`.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};

use super::Attributes;
use crate::name::Id;
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(super) fn namespace(&mut self) -> Result<()> {
        let is_inline = self.eat(n::INLINE);
        let start = self.bump().span;
        if self.peek(1) == n::EQ {
            let alias = self.expect_name()?;
            self.bump();
            let target = self.namespace_name()?;
            if !matches!(self.bound_in(self.scope, alias.name).map(|it| it.symbol), Some(Symbol::Namespace(known)) if known == target)
            {
                self.cx.declare(alias.name, Symbol::Namespace(target), alias.span)?;
            }
            return self.expect(n::SEMICOLON).map(drop);
        }
        if self.scopes.all[self.scope].kind != ScopeKind::Namespace {
            return self.fail(Code::Misplaced, start, "a namespace can stand only in a file or another namespace");
        }
        let mut scope = self.scope;
        self.attributes(&mut Attributes::default())?;
        loop {
            let is_inline = is_inline || self.eat(n::INLINE);
            let name = if self.is_name(self.token) { self.bump().name } else { n::EMPTY };
            scope = self.open_namespace(scope, name, is_inline || name == n::EMPTY, self.since(start))?;
            self.cx.scopes.all[scope].is_inline |= is_inline;
            if !self.eat(n::SCOPE) {
                break;
            }
        }
        self.attributes(&mut Attributes::default())?;
        self.nested(|this| {
            this.within(scope, |this| {
                this.bracketed(n::LBRACE, n::RBRACE, |this| {
                    this.declarations_until(n::RBRACE);
                    Ok(())
                })
            })
        })
    }

    fn open_namespace(&mut self, parent: ScopeId, name: Name, is_used: bool, span: Span) -> Result<ScopeId> {
        let inline_ones = self.scopes.all[parent].imports.iter().filter(|&&import| self.scopes.all[import].is_inline);
        let inside = || {
            inline_ones
                .filter_map(|&it| self.bound_in(it, name))
                .find(|it| matches!(it.symbol, Symbol::Namespace(_)) && name != n::EMPTY)
        };
        match self.bound_in(parent, name).or_else(inside) {
            Some(earlier) if let Symbol::Namespace(scope) = earlier.symbol => return Ok(scope),
            Some(earlier) => return Err(self.redefinition(name, span, earlier.span)),
            None => {}
        }
        // The user's `namespace std` adds to the library's. That of a host's C++ library is whole.
        let is_hosts = name == n::STD && self.request.host.is_some();
        let built_in = self.meaning_in(parent, name).filter(|_| name != n::EMPTY && !is_hosts);
        let scope = self.cx.new_scope(ScopeKind::Namespace, parent);
        self.cx.scopes.all[scope].name = name;
        if let Some(Symbol::Namespace(built_in)) = built_in
            && self.scopes.all[built_in].is_library
        {
            self.cx.scopes.all[scope].imports.push(built_in);
        }
        if is_used {
            self.cx.scopes.all[parent].imports.push(scope);
        }
        self.cx.bind(parent, name, Symbol::Namespace(scope), span);
        Ok(scope)
    }

    fn namespace_name(&mut self) -> Result<ScopeId> {
        match self.id()? {
            Id { symbol: Some(Symbol::Namespace(scope)), .. } => Ok(scope),
            other => Err(self.unusable(&other)),
        }
    }

    pub(crate) fn is_in_unnamed_namespace(&self) -> bool {
        let namespaces = self
            .scope_chain(self.scope)
            .take_while(|&scope| scope != self.scopes.file)
            .map(|scope| &self.scopes.all[scope]);
        namespaces.filter(|scope| scope.kind == ScopeKind::Namespace).any(|scope| scope.name == n::EMPTY)
    }

    pub(super) fn using(&mut self) -> Result<()> {
        self.bump();
        if self.eat(n::NAMESPACE) {
            let used = self.namespace_name()?;
            let scope = self.scope;
            if self.scopes.all[scope].imports.len() >= limits::USED_NAMESPACES {
                let message = format!("a scope uses {} namespaces at most", limits::USED_NAMESPACES);
                return self.fail(Code::Limit, self.token.span, message);
            }
            if !self.scopes.all[scope].imports.contains(&used) {
                self.cx.use_namespace(used, self.token.span);
            }
        } else if self.eat(n::ENUM) {
            let id = self.id()?;
            let members = self.scope_of(&id)?;
            for found in
                self.names_in(members).into_iter().filter_map(|name| self.bound_in(members, name)).collect::<Vec<_>>()
            {
                self.cx.bind(self.cx.scope, found.name, found.symbol, id.span);
            }
        } else if self.is_name(self.token) && matches!(self.peek(1), n::EQ | n::ATTRIBUTE | n::LBRACKET) {
            let (name, ty) = self.alias()?;
            let specifiers = super::Specifiers { dependence: self.dependence, ..super::Specifiers::of(ty, name.span) };
            let declarator = self.blank_declarator(&specifiers);
            self.typedef(&super::Declarator { id: Id::plain(name.name, name.span), ..declarator })?;
        } else {
            self.comma_list(n::SEMICOLON, |this| this.expanded(Self::used_id, |this, id, _| this.using_name(id)))?;
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Parses an alias declaration, `using name = type`.
    pub(crate) fn alias(&mut self) -> Result<(gpuc_frontend_core::token::Token, gpuc_frontend_core::types::Type)> {
        self.eat(n::USING);
        let name = self.expect_name()?;
        self.attributes(&mut Attributes::default())?;
        self.expect(n::EQ)?;
        Ok((name, self.type_name()?))
    }

    /// Parses the name in a using-declaration. A base's constructors are named by repeating the qualifier's last name.
    fn used_id(&mut self) -> Result<Id<'a>> {
        self.eat(n::TYPENAME);
        let start = self.at;
        let id = self.without_access(Self::id)?;
        let mut names = std::iter::successors(Some(start), |&at| {
            Some(if self.token_at(at).name == n::LT { self.angles_end(at) } else { at + 1 })
        })
        .take_while(|&at| at + 1 < self.at)
        .filter(|&at| self.is_name(self.tokens[at]));
        let repeats = names.by_ref().last().is_some_and(|at| self.tokens[at].name == id.name);
        let base = id.qualifier.and_then(|scope| self.class_of_scope(scope));
        let is_constructor = self.class_of_scope(self.scope).is_some()
            && base.is_some_and(|base| repeats || self.records[base].name == id.name);
        Ok(Id { name: if is_constructor { n::CONSTRUCTOR } else { id.name }, ..id })
    }

    fn using_name(&mut self, id: Id<'a>) -> Result<()> {
        let scope = self.scope;
        let class = self.class_of_scope(scope);
        if let (Some(class), Some(base), n::CONSTRUCTOR) =
            (class, id.qualifier.and_then(|scope| self.class_of_scope(scope)), id.name)
        {
            self.cx.records[class].class.inherits_constructors.push(base);
            return Ok(());
        }
        if let (Some(class), Some(owner)) = (class, id.qualifier.and_then(|scope| self.class_of_scope(scope)))
            && !self.is_kind_of(self.record_type(class), self.record_type(owner))
        {
            return self.fail(Code::Declaration, id.span, "a class can use only the members of its bases");
        }
        match id.symbol {
            Some(Symbol::Functions(all)) => all.iter().try_for_each(|&callable| {
                if let Some(class) = class {
                    let access = self.records[class].class.access;
                    self.cx.c_mut().brought.insert((class, callable), access);
                }
                self.uncover(scope, id.name);
                self.add_callable(scope, id.name, callable, id.span)?;
                if class.is_none() {
                    self.cx.set_dependence(scope, id.name, self.dependence);
                }
                Ok(())
            }),
            None | Some(Symbol::Error | Symbol::Cpp(Cpp::Unreadable(_) | Cpp::Ambiguous(_))) => Err(self.unusable(&id)),
            Some(symbol) => {
                match self.bound_in(scope, id.name) {
                    Some(own) if crate::lookup::are_rivals(own.symbol, symbol) => {
                        return Err(self.redefinition(id.name, id.span, own.span));
                    }
                    _ => self.cx.bind(scope, id.name, symbol, id.span),
                }
                self.cx.set_dependence(scope, id.name, self.dependence);
                Ok(())
            }
        }
    }
}
