//! Declarators: the name, and the pointers, arrays and parameters around it.

use gpuc_base::Code;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Exceptions, Param};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::token::Token;
use gpuc_frontend_core::types::{FunctionType, Type};

use super::{Attributes, Specifiers, StorageClass};
use crate::name::Id;
use crate::template::{Arg, Dependence};
use crate::{HasState, Parser, Site, Symbol as Cpp};

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    /// The declared name, which is empty in an abstract declarator.
    pub id: Id<'a>,
    pub ty: Type,
    pub attributes: Attributes,
    /// The scope for the rest of the declaration. After `A::`, it includes the members of `A`.
    pub scope: ScopeId,
    /// The parameters, if the declarator declares a function.
    pub params: &'a [Param<'a>],
    /// The names of the parameter packs that expanded to nothing.
    pub empty_packs: &'a [Name],
    /// `const` and `volatile` after a method's parameters.
    pub method_qualifiers: u32,
    /// `Some(true)` for `&&` after a method's parameters, and `Some(false)` for `&`.
    pub needs_rvalue: Option<bool>,
    pub exceptions: Exceptions<'a>,
    /// The trailing `requires` clause.
    pub constraint: Option<Arg<'a>>,
    /// `mutable` follows a lambda's parameters.
    pub is_mutable: bool,
    /// `consteval` follows a lambda's parameters.
    pub is_consteval: bool,
    pub is_override: bool,
    pub is_final: bool,
    /// The declarator has C's old form, `f()` or `f(a, b)`.
    pub is_old_style: bool,
    /// `...` stands before the name.
    pub is_pack: bool,
    /// As [`Param::length`].
    pub decayed_length: Option<Site<'a>>,
    /// The name in `asm("name")`.
    pub symbol: Option<&'a str>,
    pub dependence: Dependence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Named,
    Param,
    Abstract,
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn blank_declarator(&self, specifiers: &Specifiers) -> Declarator<'a> {
        Declarator {
            id: Id::plain(n::EMPTY, self.token.span),
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            scope: self.scope,
            params: &[],
            empty_packs: &[],
            method_qualifiers: 0,
            needs_rvalue: None,
            exceptions: Exceptions::Unstated,
            constraint: None,
            is_mutable: false,
            is_consteval: false,
            is_override: false,
            is_final: false,
            is_old_style: false,
            is_pack: false,
            decayed_length: None,
            symbol: None,
            dependence: specifiers.dependence,
        }
    }

    fn declarator(&mut self, specifiers: &Specifiers, role: Role) -> Result<Declarator<'a>> {
        let mut found = self.blank_declarator(specifiers);
        let may_be_function = role == Role::Named && specifiers.storage != StorageClass::Typedef;
        let (ty, dependence) =
            self.dependence_of(|this| this.declarator_around(specifiers.ty, role, may_be_function, &mut found));
        found.ty = ty?;
        found.dependence = found.dependence.max(dependence.of_type());
        if role == Role::Named && matches!(self.token.name, n::ASM | n::GNU_ASM | n::GNU_ASM_SHORT) {
            self.bump();
            found.symbol = Some(self.parenthesised(Self::string_text)?.0);
        }
        self.attributes(&mut found.attributes)?;
        Ok(found)
    }

    pub(crate) fn named_declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator<'a>> {
        if !specifiers.has_type {
            self.check_missing_type()?;
        }
        let mut found = self.declarator(specifiers, Role::Named)?;
        if let (false, true, Some(function)) = (specifiers.has_type, self.cpp, self.as_function(found.ty)) {
            if found.id.converts_to.is_none() && found.id.name != n::DESTRUCTOR {
                found.id.name = n::CONSTRUCTOR;
            }
            let result = found.id.converts_to.filter(|_| found.id.name == n::CONVERSION).unwrap_or(Type::VOID);
            found.ty = self.checked_function(FunctionType { result, ..function }, found.id.span)?;
        }
        if self.cpp && specifiers.storage != StorageClass::Typedef && self.as_function(found.ty).is_some() {
            self.finish_function_declarator(&mut found)?;
        }
        Ok(found)
    }

    /// Moves a declared function's qualifiers out of its type, and parses what may follow its declarator.
    pub(crate) fn finish_function_declarator(&mut self, found: &mut Declarator<'a>) -> Result<()> {
        let qualifiers = self.as_function(found.ty).map_or(0, |function| function.qualifiers);
        found.ty = self.with_function_qualifiers(found.ty, 0);
        found.method_qualifiers |= qualifiers & (Type::CONST | Type::VOLATILE);
        found.needs_rvalue = (qualifiers & (FunctionType::LVALUE | FunctionType::RVALUE) != 0)
            .then_some(qualifiers & FunctionType::RVALUE != 0);
        if qualifiers & FunctionType::NOEXCEPT != 0 {
            found.exceptions = Exceptions::Never;
        }
        self.trailing_constraint(found)?;
        while matches!(self.token.name, n::FINAL | n::OVERRIDE) {
            *(if self.bump().name == n::FINAL { &mut found.is_final } else { &mut found.is_override }) = true;
        }
        self.attributes(&mut found.attributes)
    }

    /// Parses the declarator of a variable template's instance, whose name has been dealt with.
    pub(crate) fn instance_declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator<'a>> {
        let mut found = self.blank_declarator(specifiers);
        let ty = self.pointers(specifiers.ty, &mut found.attributes)?;
        self.seek(self.declared_name(self.at).map_or(self.at, |name| name.last));
        found.id = self.expect_name().map(|token| Id::plain(token.name, token.span))?;
        if self.is(n::LT) {
            self.without_access(Self::template_arguments)?;
        }
        found.ty = self.suffixes(ty, Role::Named, false, &mut found)?;
        self.attributes(&mut found.attributes).map(|()| found)
    }

    fn check_missing_type(&mut self) -> Result<()> {
        if !self.cpp && self.is_name(self.token) && matches!(self.peek(1), n::LPAREN | n::SEMICOLON | n::EQ | n::COMMA)
        {
            self.warn(Code::OldStyle, self.token.span, "the type is missing, and is taken to be `int`");
            return Ok(());
        }
        let class = self.class_of_scope(self.home_scope()).map(|class| self.records[class].name);
        let is_special = match self.token.name {
            _ if !self.cpp => false,
            n::TILDE | n::OPERATOR => class.is_some(),
            name if class == Some(name) => true,
            _ => {
                self.at_compound_id()
                    && matches!(self.looking_ahead(Self::id)?.name, n::CONSTRUCTOR | n::DESTRUCTOR | n::CONVERSION)
            }
        };
        if is_special { Ok(()) } else { Err(self.missing_type()) }
    }

    pub(crate) fn param_declarator(&mut self) -> Result<Declarator<'a>> {
        let specifiers = self.specifiers()?;
        let mut found = self.declarator(&specifiers, Role::Param)?;
        found.ty = self.checked_param(found.ty, found.id.span)?;
        Ok(found)
    }

    /// Parses a type with no declared name, as in a cast.
    pub(crate) fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.specifiers()?;
        let (ty, align) = if matches!(self.token.name, n::RPAREN | n::COMMA | n::GT) {
            (specifiers.ty, specifiers.attributes.align)
        } else {
            let found = self.declarator(&specifiers, Role::Abstract)?;
            (found.ty, found.attributes.align)
        };
        if align != 0 && align != self.align_of(ty) {
            return self.unsupported(specifiers.span, "an alignment in the name of a type is not supported");
        }
        Ok(ty)
    }

    pub(crate) fn pointer_operators(&mut self, ty: Type) -> Result<Type> {
        self.pointers(ty, &mut Attributes::default())
    }

    fn pointers(&mut self, mut ty: Type, attributes: &mut Attributes) -> Result<Type> {
        for _ in 0..gpuc_base::limits::NESTING {
            ty = match self.token.name {
                n::STAR => self.checked_pointer(ty, self.token.span)?,
                n::AMP | n::AMP_AMP if self.cpp => self.checked_reference(ty, self.is(n::AMP_AMP), self.token.span)?,
                _ if self.cpp && self.member_pointer_star(self.at).is_some() => {
                    let id = self.id()?;
                    let class = self.type_named(&id)?;
                    self.expect(n::SCOPE)?;
                    self.checked_member_pointer(class, ty, id.span)?
                }
                _ => return Ok(ty),
            };
            self.bump();
            self.attributes(attributes)?;
            while let Some(qualifier) = self.qualifier() {
                ty = if qualifier == Type::RESTRICT && self.referent(ty).is_none() {
                    ty.with(qualifier)
                } else {
                    self.qualified(ty, qualifier)
                };
                self.bump();
                self.attributes(attributes)?;
            }
        }
        self.fail(Code::Limit, self.token.span, format!("this is nested more than {} deep", gpuc_base::limits::NESTING))
    }

    fn declarator_around(
        &mut self,
        base: Type,
        role: Role,
        may_be_function: bool,
        found: &mut Declarator<'a>,
    ) -> Result<Type> {
        let ty = self.pointers(base, &mut found.attributes)?;
        if self.is(n::LPAREN) && self.opens_inner_declarator(role)? {
            // What follows the brackets binds first.
            let inside = self.position();
            let is_bare_name =
                self.is_name(self.token_at(self.at + 1)) && self.member_pointer_star(self.at + 1).is_none();
            self.skip_group();
            let outer = self.suffixes(ty, Role::Abstract, may_be_function && is_bare_name, found)?;
            let end = self.position();
            self.go_to(inside);
            let inner = self.nested(|this| {
                this.parenthesised(|this| {
                    this.attributes(&mut found.attributes)
                        .and_then(|()| this.declarator_around(outer, role, may_be_function, found))
                })
            })?;
            self.go_to(end);
            return Ok(inner);
        }
        found.is_pack = role == Role::Param && self.cpp && self.eat(n::ELLIPSIS);
        match role {
            Role::Named if self.at_compound_id() || self.cpp && self.is(n::TILDE) => {
                self.qualified_declarator(found)?
            }
            Role::Named => found.id = self.expect_name().map(|token| Id::plain(token.name, token.span))?,
            Role::Param if self.is_name(self.token) => {
                found.id = self.expect_name().map(|token| Id::plain(token.name, token.span))?
            }
            _ => {}
        }
        if self.is(n::LBRACKET) && self.peek(1) == n::LBRACKET {
            self.attributes(&mut found.attributes)?;
        }
        if found.id.qualifier.is_none() {
            return self.suffixes(ty, role, may_be_function, found);
        }
        self.within(found.scope, |this| this.suffixes(ty, role, may_be_function, found))
    }

    fn opens_inner_declarator(&mut self, role: Role) -> Result<bool> {
        let next = self.token_at(self.at + 1);
        Ok(match next.name {
            n::STAR | n::AMP | n::AMP_AMP | n::LPAREN | n::LBRACKET | n::ATTRIBUTE => true,
            _ if self.member_pointer_star(self.at + 1).is_some() => true,
            _ if role == Role::Param && self.is_name(next) => {
                self.peek(2) != n::SCOPE && !matches!(self.meaning(next.name), Some(Symbol::Type(_) | Symbol::Cpp(_)))
            }
            _ => role == Role::Named,
        })
    }

    fn qualified_declarator(&mut self, found: &mut Declarator<'a>) -> Result<()> {
        let read = |this: &mut Self| match this.token.name {
            n::TILDE | n::OPERATOR => this.id_part(None),
            _ => this.without_access(Self::id),
        };
        let (id, dependence) = self.independently(|this| this.dependence_of(read));
        found.id = id?;
        if let Some(owner) = found.id.qualifier {
            found.scope = self.scope_inside(owner);
            // For a member of one given instance, no base is dependent.
            if self.scopes.all[owner].dependent_bases != 0 && dependence == Dependence::None {
                self.cx.scopes.all[found.scope].imports.push(owner);
            }
        }
        Ok(())
    }

    /// The scope for a definition outside its class or namespace: the owner's, with the template parameters from here.
    pub(crate) fn scope_inside(&mut self, owner: ScopeId) -> ScopeId {
        let is_template = |&scope: &ScopeId| self.scopes.all[scope].kind == ScopeKind::Template;
        let visible: Vec<ScopeId> = self.scope_chain(self.scope).take_while(is_template).collect();
        if visible.is_empty() && self.scopes.all[owner].dependent_bases == 0 {
            return owner;
        }
        let scope = self.cx.new_scope(ScopeKind::Template, owner);
        self.cx.scopes.all[scope].imports = visible;
        // A member hides a parameter of its class template, which this definition may have given the same name.
        for param in if self.c().reads_outer_member { self.c().templates.outer_params } else { &[] } {
            if let Some(member) = self.bound_in(owner, param.name).filter(|_| param.name != n::EMPTY) {
                self.cx.bind(scope, param.name, member.symbol, member.span);
                self.cx.set_dependence(scope, param.name, member.dependence);
            }
        }
        scope
    }

    /// `is_own` says that a list of parameters here would make the declared name a function.
    #[inline]
    fn suffixes(&mut self, ty: Type, role: Role, is_own: bool, found: &mut Declarator<'a>) -> Result<Type> {
        let next = self.token.name;
        match next {
            n::LBRACKET if self.peek(1) != n::LBRACKET => {
                self.nested(|this| this.array_suffix(ty, role == Role::Param, found))
            }
            n::LPAREN if is_own && self.opens_parameters(found)? => {
                self.nested(|this| this.declared_function_suffix(ty, found))
            }
            n::LPAREN if !is_own && (!self.cpp || self.opens_parameters(found)?) => {
                self.nested(|this| this.function_suffix(ty, false, found))
            }
            _ => Ok(ty),
        }
    }

    /// Whether the `(` here opens a parameter list. In C++, `T x(1)` declares a variable instead.
    fn opens_parameters(&mut self, found: &Declarator<'a>) -> Result<bool> {
        if !self.cpp
            || self.is_library && self.frame.function.is_none() && found.id.qualifier.is_none()
            || !self.header.params.is_empty()
            || found.id.qualifier.is_none() && self.class_of_scope(self.home_scope()).is_some()
        {
            return Ok(true);
        }
        let is_local = self.frame.function.is_some() || self.scopes.all[self.scope].kind == ScopeKind::Block;
        let is_unknown = |this: &mut Self| {
            this.bump();
            Ok(!is_local
                && this.is_name(this.token)
                && matches!(this.id()?.symbol, None | Some(Symbol::Cpp(Cpp::Unreadable(_)))))
        };
        Ok(self.looking_ahead(is_unknown)? || self.looking_ahead(Self::skim_parameters)?)
    }

    fn array_suffix(&mut self, ty: Type, decays: bool, found: &mut Declarator<'a>) -> Result<Type> {
        let span = self.token.span;
        let mut length = None;
        if decays && !self.cpp {
            // The length may name other parameters, and only its side effects count. The body evaluates it.
            let inside = &self.tokens[self.at + 1..self.group_end(self.at).max(self.at + 1)];
            let acts = |token: &Token| {
                matches!(token.name, n::PLUS_PLUS | n::MINUS_MINUS | n::LPAREN) || token.name.is_among(n::EQ, n::SHR_EQ)
            };
            found.decayed_length = inside.iter().any(acts).then(|| self.site());
            self.skip_group();
        } else {
            let read = |this: &mut Self| {
                if this.cpp {
                    this.tracked(Dependence::as_type, |this| this.in_constant(Self::assignment))
                } else {
                    this.assignment()
                }
            };
            length = self
                .bracketed(n::LBRACKET, n::RBRACKET, |this| (!this.is(n::RBRACKET)).then(|| read(this)).transpose())?;
        }
        let element =
            if self.is(n::LBRACKET) || !self.cpp { self.suffixes(ty, Role::Abstract, false, found)? } else { ty };
        if !decays && !self.cpp && !element.is_void() && self.as_function(element).is_none() {
            self.require_complete(element, span)?;
        }
        match length {
            Some(length) => self.array_with_length(element, length),
            None => self.checked_array(element, None, span),
        }
    }
}
