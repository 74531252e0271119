//! Enumerations.

use gpuc_base::{Abi, Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{self, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{EnumId, Type, TypeKind};

use super::Attributes;
use crate::Parser;

impl Parser<'_, '_> {
    pub(super) fn enum_specifier(&mut self) -> Result<Type> {
        let start = self.bump().span;
        let is_scoped = self.cpp && (self.eat(n::CLASS) || self.eat(n::STRUCT));
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        if self.at_compound_id() {
            let id = self.id()?;
            let ty = self.type_named(&id)?;
            return match id.qualifier.filter(|_| matches!(self.token.name, n::LBRACE | n::COLON)) {
                Some(home) => self.within(home, |this| this.enum_after_name(id.name, id.span, is_scoped, attributes)),
                None => Ok(ty),
            };
        }
        let (name, span) =
            if self.is_name(self.token) { self.expect_name().map(|it| (it.name, it.span))? } else { (n::EMPTY, start) };
        self.enum_after_name(name, span, is_scoped, attributes)
    }

    fn enum_after_name(&mut self, name: Name, span: Span, is_scoped: bool, mut attributes: Attributes) -> Result<Type> {
        let has_base = self.is(n::COLON)
            && self.looking_ahead(|this| {
                this.bump();
                Ok((this.is_name(this.token) || this.is(n::SCOPE)) && this.cpp
                    || this.keyword().is_type_word()
                    || this.starts_type()?
                    || this.keyword() < n::IF && this.token.kind == gpuc_frontend_core::token::TokenKind::Identifier)
            })?;
        let fixed = (has_base && self.eat(n::COLON))
            .then(|| self.specifiers())
            .transpose()?
            .map(|it| it.ty.unqualified())
            .or(is_scoped.then_some(Type::INT));
        if fixed.is_some_and(|ty| !ty.is_integer()) {
            return self.fail(Code::Type, span, "an enumeration is held as an integer");
        }
        let (id, ty) = self.declare_enum(name, self.is(n::LBRACE) || fixed.is_some(), span)?;
        self.depend_on_tag(self.scope, self.is(n::LBRACE));
        if let Some(storage) = fixed {
            self.cx.set_enum_storage(id, storage);
            self.cx.enums[id].is_scoped = is_scoped;
            self.cx.enums[id].is_fixed = true;
        }
        if self.is(n::LBRACE) {
            self.define_enum(id, ty, fixed, span)?;
            self.attributes(&mut attributes)?;
            if fixed.is_none() && attributes.is_packed {
                self.cx.set_enum_storage(id, self.least_storage(id, 1));
            }
        }
        if self.cpp && attributes.align > self.align_of(ty) {
            self.cx.enums[id].align = attributes.align;
        }
        if attributes.align != 0 && attributes.align != self.align_of(ty) {
            return self.unsupported(span, "an alignment on an enumeration is not supported");
        }
        Ok(ty)
    }

    fn declare_enum(&mut self, name: Name, is_here: bool, span: Span) -> Result<(EnumId, Type)> {
        let earlier =
            if is_here { self.bound_in(self.scope, scope::tag(name)) } else { self.cx.lookup(scope::tag(name)) };
        if let Some(earlier) = earlier {
            return match earlier.symbol {
                Symbol::Type(ty) if let TypeKind::Enum(id) = self.kind(ty) => Ok((id, ty)),
                _ => Err(self.redefinition(name, span, earlier.span)),
            };
        }
        let (id, ty) = self.cx.new_enum(name, Type::UINT, span);
        self.bind_tag(self.scope, name, ty, span).map(|()| (id, ty))
    }

    fn least_storage(&self, id: EnumId, bytes: u64) -> Type {
        let low = self.enums[id].low;
        let high = self.enums[id].high;
        let fits = |&ty: &Type| [low, high].iter().all(|&value| self.repr(ty).wrap(value as u64) == value as u64);
        let mut types = [1, 2, 4].into_iter().filter(|&size| size >= bytes).map(|size| Type::integer(size, low < 0));
        types.find(fits).unwrap_or(Type::integer(8, low < 0))
    }

    fn define_enum(&mut self, id: EnumId, ty: Type, fixed: Option<Type>, span: Span) -> Result<()> {
        if self.enums[id].members.is_some() {
            return Err(self.redefinition(self.enums[id].name, span, self.enums[id].span));
        }
        let outer = self.scope;
        let members = self.cx.new_scope(ScopeKind::Members(ty), self.cx.scope);
        self.cx.enums[id].members = Some(members);
        let values =
            self.within(members, |this| this.bracketed(n::LBRACE, n::RBRACE, |this| this.enumerators(fixed)))?;
        let bounds = values.iter().map(|it| it.1);
        let low = bounds.clone().min().unwrap_or(0);
        let high = bounds.max().unwrap_or(0);
        let data = &mut self.cx.enums[id];
        data.low = low.min(i64::MAX.into()) as i64;
        data.high = high as i64;
        data.fits_int = fixed.is_none() && i32::try_from(high).is_ok() && i32::try_from(low).is_ok();
        let microsofts = (data.fits_int && self.options.abi == Abi::Windows).then_some(Type::INT);
        self.cx.set_enum_storage(id, fixed.or(microsofts).unwrap_or_else(|| self.least_storage(id, 4)));
        for (name, value, span) in values {
            let is_int = !self.cpp && fixed.is_none() && i32::try_from(value).is_ok();
            let symbol = Symbol::Value(self.int(value as u64, if is_int { Type::INT } else { ty }, span));
            self.cx.bind(members, name, symbol, span);
            if !self.enums[id].is_scoped {
                self.declare_in(outer, name, symbol, span);
            }
        }
        Ok(())
    }

    fn enumerators(&mut self, fixed: Option<Type>) -> Result<Vec<(Name, i128, Span)>> {
        let mut values = Vec::new();
        let mut next = (0, Type::INT);
        while !self.is(n::RBRACE) {
            let token = self.expect_name()?;
            self.attributes(&mut Attributes::default())?;
            let (value, own) = if self.eat(n::EQ) {
                let written = self
                    .nested(|this| if this.cpp { this.in_constant(Self::conditional) } else { this.conditional() })?;
                let value = self.integer_operand(written)?;
                (self.integer_value(value)?, if written.ty.is_integer() { written.ty } else { value.ty })
            } else {
                next
            };
            if fixed.is_some_and(|ty| self.size_of(ty) > 8 && self.is_signed(ty)) && i64::try_from(value).is_err() {
                return self.unsupported(token.span, "an enumerator of more than 64 bits is not supported");
            }
            let holds = |&ty: &Type| self.widened(value as u64, ty) == value;
            // In C++, an enumerator has its value's type until the closing brace.
            let first = if self.cpp { own.unqualified() } else { Type::INT };
            let open = [first, Type::INT, Type::UINT, Type::LONG_LONG, Type::ULONG_LONG];
            let Some(ty) = fixed.map_or_else(|| open.into_iter().find(holds), |ty| Some(ty).filter(holds)) else {
                return self.fail(Code::Range, token.span, format!("{value} does not fit in this enumeration"));
            };
            let own = if let ScopeKind::Members(whole) = self.scopes.all[self.scope].kind { whole } else { ty };
            let is_own = fixed.is_some() && self.cpp && self.is_integral(own);
            self.cx.declare(
                token.name,
                Symbol::Value(self.cx.int(value as u64, if is_own { own } else { ty }, token.span)),
                token.span,
            )?;
            values.push((token.name, value, token.span));
            next = (value + 1, ty);
            if !self.eat(n::COMMA) {
                break;
            }
        }
        Ok(values)
    }
}

impl<'a> Parser<'_, 'a> {
    /// Declares an enumerator in `scope`. A redefinition is reported, and parsing goes on.
    fn declare_in(&mut self, scope: ScopeId, name: Name, symbol: Symbol<'a>, span: Span) {
        let _ = self.within(scope, |this| this.declare_name(name, symbol, span));
    }
}
