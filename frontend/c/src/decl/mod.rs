//! Declarations, in a file, a namespace or a block.

mod attribute;
mod binding;
mod body;
mod compound;
mod declarator;
mod enumeration;
mod function;
mod initialiser;
mod layout;
mod namespace;
mod parameter;
mod pragma;
mod record;
mod rules;
mod specifier;
mod static_variable;
mod variable;

use gpuc_base::Code;
use gpuc_frontend_core::context::Result;
pub use gpuc_frontend_core::cpp::{Deferred, Item, Param};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeKind, Symbol};
use gpuc_frontend_core::token::TokenKind;
use gpuc_frontend_core::tree::Stmt;

use super::Parser;
pub use attribute::Attributes;
pub use declarator::{Declarator, Role};
pub use initialiser::Initialiser;
pub use specifier::{Specifiers, StorageClass};
pub use static_variable::UnreadValue;

impl<'a> Parser<'_, 'a> {
    pub(super) fn declarations_until(&mut self, close: Name) {
        while !self.is(close) && !self.at_end() {
            self.eat(n::GNU_EXTENSION);
            let start = self.at;
            let result = self.independently(|this| {
                if this.cpp && !this.is_library { this.cuda_declaration() } else { this.declaration() }
            });
            if result.is_err() {
                self.silence_names(start);
                self.recover(start);
            }
        }
    }

    /// Binds the names that an erroneous declaration probably declares, so that their uses are not reported too.
    pub(super) fn silence_names(&mut self, start: usize) {
        for token in self.probable_names(start) {
            if self.bound_in(self.scope, token.name).is_none() {
                self.cx.bind(self.cx.scope, token.name, Symbol::Error, token.span);
            }
        }
    }

    /// Parses a declaration in a file or a namespace.
    pub(super) fn declaration(&mut self) -> Result<()> {
        match self.keyword() {
            _ if self.token.kind == TokenKind::Stretch => {
                let token = self.bump();
                self.cx.declarations(self.cx.stretch(token));
                Ok(())
            }
            n::ASM | n::GNU_ASM | n::GNU_ASM_SHORT => self.asm_statement(&mut Vec::new()),
            n::EXTERN if self.token_at(self.at + 1).kind == TokenKind::String && self.peek(2) != n::EMPTY => {
                self.linkage_specification()
            }
            n::EXTERN if self.cpp && self.peek(1) == n::TEMPLATE => self.template_declaration(),
            n::INLINE if self.cpp && self.peek(1) == n::NAMESPACE => self.namespace(),
            n::TEMPLATE => self.template_declaration(),
            _ if self.cpp && !self.is_library && self.at_deduction_guide() => self.deduction_guide(),
            _ => self.block_declaration(&mut Vec::new()),
        }
    }

    fn linkage_specification(&mut self) -> Result<()> {
        self.bump();
        let language = self.bump();
        let is_c = self.text(language.name) == "\"C\"";
        if !is_c && self.text(language.name) != "\"C++\"" {
            return self.fail(Code::Declaration, language.span, "a linkage is \"C\" or \"C++\"");
        }
        let outer = std::mem::replace(&mut self.has_c_linkage, is_c);
        let result = self.nested(|this| match this.is(n::LBRACE) {
            true => this.bracketed(n::LBRACE, n::RBRACE, |this| {
                this.declarations_until(n::RBRACE);
                Ok(())
            }),
            false => this.declaration(),
        });
        self.has_c_linkage = outer;
        result
    }

    /// Parses a declaration of a kind that any scope may hold, if one starts here.
    pub(super) fn common_declaration(&mut self) -> Option<Result<()>> {
        Some(match self.keyword() {
            n::SEMICOLON => self.expect(n::SEMICOLON).map(drop),
            n::C_STATIC_ASSERT | n::STATIC_ASSERT => self.static_assertion(),
            n::USING => self.using(),
            n::NAMESPACE => self.namespace(),
            _ if self.token.kind == TokenKind::Pragma => {
                let token = self.bump();
                self.obey_pragma(token)
            }
            _ => return None,
        })
    }

    /// Parses a declaration in a block. The statements that it runs are added to `out`.
    pub(super) fn block_declaration(&mut self, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        if let Some(result) = self.common_declaration() {
            return result;
        }
        let specifiers = self.declaration_specifiers()?;
        if self.eat(n::SEMICOLON) {
            self.warn_of_stray_layout(&specifiers.attributes, specifiers.span);
            return self.anonymous_union(&specifiers, out);
        }
        if self.at_structured_binding(&specifiers) {
            return self
                .structured_binding(&specifiers, Self::initialiser, out)
                .and_then(|()| self.expect(n::SEMICOLON).map(drop));
        }
        let mut deduced = None;
        loop {
            let declarator = self.named_declarator(&specifiers)?;
            if specifiers.storage == StorageClass::Typedef {
                self.typedef(&declarator)?;
            } else if self.as_function(declarator.ty).is_some() {
                if self.function(&specifiers, &declarator)? {
                    return Ok(());
                }
            } else {
                let id = self.variable_declaration(&specifiers, &declarator, out)?;
                self.check_same_deduction(&declarator, self.variables[id].ty, &mut deduced)?;
            }
            if !self.eat(n::COMMA) {
                return self.expect(n::SEMICOLON).map(drop);
            }
        }
    }

    pub(super) fn typedef(&mut self, declarator: &Declarator<'a>) -> Result<()> {
        let id = declarator.id;
        let ty = declarator.ty;
        // An unnamed type takes the first name that it is given, as it does in mangled names.
        match self.kind(ty) {
            gpuc_frontend_core::types::TypeKind::Record(record)
                if self.records[record].name == n::EMPTY
                    && !self.records[record].class.is_closure
                    && self.records[record].home == self.scope =>
            {
                let record = &mut self.cx.records[record];
                record.name = id.name;
                record.align = record.align.max(declarator.attributes.align);
            }
            gpuc_frontend_core::types::TypeKind::Enum(it)
                if self.enums[it].name == n::EMPTY && self.enums[it].home == self.scope =>
            {
                self.cx.enums[it].name = id.name
            }
            _ => {}
        }
        self.warn_of_stray_layout(&Attributes { align: 0, ..declarator.attributes }, id.span);
        // gcc lets a typedef lower an alignment too.
        if declarator.attributes.align != 0
            && self.complete(ty, id.span)?
            && declarator.attributes.align != self.align_of(ty)
        {
            return self.unsupported(id.span, "an alignment on a typedef is not supported");
        }
        match self.bound_in(self.scope, id.name).map(|earlier| earlier.symbol) {
            Some(Symbol::Type(earlier)) if earlier == ty => Ok(()),
            _ => {
                self.declare_name(id.name, Symbol::Type(ty), id.span)?;
                self.cx.set_dependence(self.scope, id.name, declarator.dependence);
                Ok(())
            }
        }
    }

    /// Binds a new name. In C++ a variable may hide a class of its own scope.
    pub(super) fn declare_name(&mut self, name: Name, symbol: Symbol<'a>, span: gpuc_base::Span) -> Result<()> {
        if self.cpp && !matches!(symbol, Symbol::Type(_)) {
            self.uncover(self.scope, name);
        }
        self.check_not_template_param(name, span)?;
        self.check_not_in_header(name, span)?;
        self.cx.declare(name, symbol, span)
    }

    /// Frees a name for redeclaration, if it stands only for a class, or for a host declaration that could not be
    /// parsed.
    pub(super) fn uncover(&mut self, scope: gpuc_frontend_core::scope::ScopeId, name: Name) {
        let is_free = match self.bound_in(scope, name).map(|earlier| earlier.symbol) {
            Some(Symbol::Type(_)) => self.bound_in(scope, gpuc_frontend_core::scope::tag(name)).is_some(),
            Some(Symbol::Cpp(super::Symbol::Unreadable(_))) => true,
            _ => false,
        };
        if is_free {
            self.cx.bind(scope, name, Symbol::Error, gpuc_base::Span::NONE);
        }
    }

    fn static_assertion(&mut self) -> Result<()> {
        let start = self.bump().span;
        let (condition, text) = self.parenthesised(|this| {
            let condition = this.in_constant(Self::assignment)?;
            Ok((condition, this.eat(n::COMMA).then(|| this.string_text()).transpose()?))
        })?;
        if !self.constant_truth(condition)? {
            let reason = text.map_or(String::new(), |(text, _)| format!(": {text}"));
            self.error(Code::StaticAssertion, self.since(start), format!("static assertion failed{reason}"));
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// The scope that a declaration here adds to: the current one, unless that holds a template's arguments.
    pub(super) fn home_scope(&self) -> gpuc_frontend_core::scope::ScopeId {
        self.scope_chain(self.scope)
            .find(|&scope| self.scopes.all[scope].kind != ScopeKind::Template)
            .unwrap_or(self.scope)
    }

    pub(super) fn namespace_around(
        &self,
        scope: gpuc_frontend_core::scope::ScopeId,
    ) -> gpuc_frontend_core::scope::ScopeId {
        self.scope_chain(scope).find(|&scope| self.scopes.all[scope].kind == ScopeKind::Namespace).unwrap_or(scope)
    }
}
