//! Tells types and declarations from expressions, after [stmt.ambig] and [dcl.ambig.res] in the C++ standard: what can
//! be a declaration is one. The tokens are only skimmed, and the cursor goes back.

use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::TokenKind;

use crate::decl::Role;
use crate::template::{Kind, Sort};
use crate::{Parser, Symbol as Cpp};

/// What the first tokens of a construct are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Expression,
    Declaration,
    /// The name of a type, which `(` or `{` may turn into a cast.
    TypeName,
}

impl Parser<'_, '_> {
    /// Whether a type starts here, as in a cast or a template argument.
    #[inline]
    pub(super) fn starts_type(&mut self) -> Result<bool> {
        self.starts_type_as(Role::Abstract)
    }

    /// Whether a statement or a condition here is a declaration.
    #[inline]
    pub(super) fn starts_declaration(&mut self) -> Result<bool> {
        self.starts_type_as(Role::Named)
    }

    #[inline]
    pub(super) fn starts_type_as(&mut self, role: Role) -> Result<bool> {
        if self.token.kind != TokenKind::Identifier && !self.is(n::SCOPE) {
            return Ok(false);
        }
        self.looking_ahead(|this| {
            Ok(match this.skim_start()? {
                // `void(x);` can only be a cast that discards `x`.
                Start::TypeName
                    if role == Role::Named
                        && this.token_before(this.at).name == n::VOID
                        && this.is(n::LPAREN)
                        && this.peek(2) == n::RPAREN
                        && this.peek(3) == n::SEMICOLON =>
                {
                    false
                }
                Start::TypeName if this.cpp && this.is(n::LPAREN) => {
                    this.nested(|this| this.skim_declarator(role))? && this.can_follow(role)
                }
                Start::TypeName => !this.cpp || !this.is(n::LBRACE),
                start => start == Start::Declaration,
            })
        })
    }

    fn can_follow(&self, role: Role) -> bool {
        match role {
            Role::Named => matches!(
                self.token.name,
                n::SEMICOLON | n::EQ | n::COMMA | n::LBRACE | n::LPAREN | n::COLON | n::ATTRIBUTE
            ),
            Role::Param => matches!(self.token.name, n::RPAREN | n::COMMA | n::EQ | n::ELLIPSIS),
            Role::Abstract => {
                matches!(self.token.name, n::RPAREN | n::COMMA | n::ELLIPSIS | n::SEMICOLON) || self.at_closing_angle()
            }
        }
    }

    /// Classifies what starts here. After a type's name, the cursor is behind it.
    fn skim_start(&mut self) -> Result<Start> {
        let has_typename = self.cpp && self.eat(n::TYPENAME);
        match self.keyword() {
            word if word.is_type_word() => {
                self.bump();
                return Ok(Start::TypeName);
            }
            n::GNU_EXTENSION => {
                self.bump();
                return self.nested(Self::skim_start);
            }
            word if word.is_among(n::C_BOOL, n::BUILTIN_VALUE)
                || word.is_among(n::CONSTEXPR, n::THREAD_LOCAL)
                || matches!(word, n::CLASS | n::CONSTINIT) =>
            {
                return Ok(Start::Declaration);
            }
            n::DECLTYPE if self.peek(2) == n::AUTO => return Ok(Start::Declaration),
            n::DECLTYPE if self.token_at(self.group_end(self.at + 1)).name != n::SCOPE => {
                self.seek(self.group_end(self.at + 1));
                return Ok(Start::TypeName);
            }
            n::SCOPE if matches!(self.peek(1), n::NEW | n::DELETE) => return Ok(Start::Expression),
            n::EMPTY | n::SCOPE | n::DECLTYPE if !self.at_end() => {}
            _ => return Ok(Start::Expression),
        }
        if self.at_builtin_type() {
            self.seek(self.group_end(self.at + 1));
            return Ok(Start::TypeName);
        }
        let id = self.id_after_typename(has_typename)?;
        Ok(match id.symbol {
            Some(Symbol::Type(_)) if id.name != n::CONSTRUCTOR => Start::TypeName,
            Some(Symbol::Cpp(Cpp::Template(template))) => match self.template(template).kind {
                Kind::Concept if matches!(self.token.name, n::AUTO | n::DECLTYPE) => Start::Declaration,
                Kind::Class | Kind::Alias => Start::TypeName,
                _ => Start::Expression,
            },
            Some(Symbol::Cpp(Cpp::OpenTemplate(_) | Cpp::Pack(Sort::Type, _))) => Start::TypeName,
            _ if has_typename => Start::TypeName,
            None if matches!(id.name, n::BOOL | n::WCHAR_T) => Start::TypeName,
            // Two names in a row can only be a declaration, and the first name is then reported as unknown.
            None | Some(Symbol::Error | Symbol::Cpp(Cpp::Unreadable(_) | Cpp::OpenMember(_)))
                if self.is_name(self.token) =>
            {
                Start::Declaration
            }
            _ => Start::Expression,
        })
    }

    /// The position of the `*` in `Class::*`, if that starts at `at`.
    pub(super) fn member_pointer_star(&self, mut at: usize) -> Option<usize> {
        at += usize::from(self.token_at(at).name == n::SCOPE);
        loop {
            at += usize::from(self.token_at(at).name == n::TEMPLATE);
            at = match self.token_at(at) {
                token if token.name == n::DECLTYPE => self.group_end(at + 1),
                token if !self.cpp || !self.is_name(token) => return None,
                _ if self.token_at(at + 1).name == n::LT => self.angles_end(at + 1),
                _ => at + 1,
            };
            match (self.token_at(at).name, self.token_at(at + 1).name) {
                (n::SCOPE, n::STAR) => return Some(at + 1),
                (n::SCOPE, _) => at += 1,
                _ => return None,
            }
        }
    }

    /// Passes over a declarator, and returns whether the tokens can be one.
    fn skim_declarator(&mut self, role: Role) -> Result<bool> {
        loop {
            match self.member_pointer_star(self.at) {
                Some(star) => self.seek(star + 1),
                None if matches!(self.token.name, n::STAR | n::AMP | n::AMP_AMP) || self.qualifier().is_some() => {
                    _ = self.bump()
                }
                None => break,
            }
        }
        let is_list = self.is(n::LPAREN) && role != Role::Named && self.looking_ahead(Self::skim_parameters)?;
        if self.is(n::LPAREN) && !is_list {
            self.bump();
            if !self.nested(|this| this.skim_declarator(role))? || !self.eat(n::RPAREN) {
                return Ok(false);
            }
        } else if !is_list {
            let has_dots = role == Role::Param && self.eat(n::ELLIPSIS);
            match role {
                Role::Named | Role::Param if self.is_name(self.token) => _ = self.bump(),
                Role::Named if !has_dots => return Ok(false),
                _ => {}
            }
        }
        loop {
            let next = self.token.name;
            match next {
                n::LBRACKET => self.skip_group(),
                n::LPAREN if self.looking_ahead(Self::skim_parameters)? => {
                    self.skip_group();
                    while self.qualifier().is_some()
                        || matches!(self.token.name, n::NOEXCEPT | n::THROW)
                        || self.at_reference_qualifier()
                    {
                        self.seek(if self.peek(1) == n::LPAREN { self.group_end(self.at + 1) } else { self.at + 1 });
                    }
                    if self.is(n::ARROW)
                        && self.looking_ahead(|this| this.eat(n::ARROW).then(|| this.skim_start()).transpose())?
                            != Some(Start::Expression)
                    {
                        self.seek(self.element_end(self.at));
                    }
                    // No function returns a function, so `T()(U())` calls a temporary.
                    if self.is(n::LPAREN) && role == Role::Abstract {
                        return Ok(false);
                    }
                }
                _ => return Ok(true),
            }
        }
    }

    fn at_reference_qualifier(&self) -> bool {
        matches!(self.token.name, n::AMP | n::AMP_AMP)
            && matches!(self.peek(1), n::NOEXCEPT | n::RPAREN | n::COMMA | n::GT | n::SHR | n::SEMICOLON)
    }

    /// Whether the brackets that open here can hold a function's parameters.
    pub(super) fn skim_parameters(&mut self) -> Result<bool> {
        self.bump();
        if self.member_pointer_star(self.at).is_some() {
            return Ok(false);
        }
        loop {
            if matches!(self.token.name, n::RPAREN | n::ELLIPSIS) || self.is(n::LBRACKET) && self.peek(1) == n::LBRACKET
            {
                return Ok(true);
            }
            match self.skim_start()? {
                Start::TypeName if self.is(n::LPAREN) => {}
                Start::TypeName => return Ok(!self.is(n::LBRACE)),
                start => return Ok(start == Start::Declaration),
            }
            if !self.nested(|this| this.skim_declarator(Role::Param))? || !self.can_follow(Role::Param) {
                return Ok(false);
            }
            if !self.eat(n::COMMA) {
                return Ok(true);
            }
        }
    }
}
