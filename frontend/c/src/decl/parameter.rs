//! A function declarator's parameters, and what follows them.

use gpuc_base::Code;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Deferred, Exceptions, Param};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use smallvec::SmallVec;

use super::Declarator;
use crate::template::{Arg, Args, Form, Sort};
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Parses the parameters of the function that is being declared, and what follows them.
    pub(crate) fn declared_function_suffix(&mut self, result: Type, found: &mut Declarator<'a>) -> Result<Type> {
        let invents = self.request.standard >= 20 || found.id.name == n::CALL_OPERATOR;
        let outer = std::mem::replace(&mut self.invents_params, invents && self.cpp);
        let ty = self.function_suffix(result, true, found);
        self.invents_params = outer;
        ty
    }

    /// `is_own` says that these are the declared function's parameters, and not those of a type in its declaration.
    pub(super) fn function_suffix(
        &mut self,
        mut result: Type,
        is_own: bool,
        found: &mut Declarator<'a>,
    ) -> Result<Type> {
        let start = self.token.span;
        let (types, variadic) = if !self.is(n::LPAREN) {
            (&[][..], false)
        } else if self.cpp
            && self.tokens[self.at..self.group_end(self.at)].iter().any(|it| matches!(it.name, n::DECLTYPE | n::SIZEOF))
        {
            self.in_new_scope(|this| this.parameter_clause(found, true))?
        } else {
            self.parameter_clause(found, false)?
        };
        let mut function = FunctionType { result, params: types, variadic, qualifiers: 0 };
        let mut condition = None;
        let outer = std::mem::take(&mut self.invents_params);
        while self.cpp {
            self.attributes(&mut found.attributes)?;
            match self.token.name {
                _ if let Some(qualifier) = self.qualifier() => function.qualifiers |= qualifier & !Type::RESTRICT,
                n::AMP => function.qualifiers |= FunctionType::LVALUE,
                n::AMP_AMP => function.qualifiers |= FunctionType::RVALUE,
                n::MUTABLE if is_own => found.is_mutable = true,
                n::CONSTEXPR if is_own => {}
                n::CONSTEVAL if is_own => found.is_consteval = true,
                n::THROW if self.peek(1) == n::LPAREN => {
                    function.qualifiers |= if self.peek(2) == n::RPAREN { FunctionType::NOEXCEPT } else { 0 };
                    self.seek(self.group_end(self.at + 1) - 1);
                }
                n::NOEXCEPT if self.peek(1) == n::LPAREN && is_own => {
                    self.bump();
                    let unread = Deferred {
                        site: self.site(),
                        params: found.params,
                        empty_packs: found.empty_packs,
                        library: None,
                    };
                    found.exceptions = Exceptions::Unread(self.arena.alloc(unread));
                    self.seek(self.group_end(self.at) - 1);
                }
                n::NOEXCEPT if self.peek(1) == n::LPAREN => {
                    self.bump();
                    condition = Some(self.parenthesised(|this| this.in_constant(Self::conditional))?);
                    continue;
                }
                n::NOEXCEPT => function.qualifiers |= FunctionType::NOEXCEPT,
                n::ARROW => {
                    self.bump();
                    result = self.seeing_params(found, function.qualifiers, Self::type_name)?;
                    break;
                }
                _ => break,
            }
            self.bump();
        }
        self.invents_params = outer;
        if self.is(n::LBRACKET) && self.peek(1) != n::LBRACKET {
            return self.fail(Code::Type, start, "a function cannot return an array or a function");
        }
        let ty = self.checked_function(FunctionType { result, ..function }, start)?;
        condition.map_or(Ok(ty), |condition| self.noexcept_if(ty, condition))
    }

    /// Runs `read` where the function's parameters and its `this` can be named, though not evaluated.
    fn seeing_params<T>(
        &mut self,
        found: &Declarator<'a>,
        qualifiers: u32,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let owner = self
            .class_of_scope(self.namespace_or_class(self.scope))
            .filter(|&class| !self.records[class].class.is_closure);
        let object = owner
            .map(|class| self.intern_type(TypeKind::Record(class)).with(qualifiers & (Type::CONST | Type::VOLATILE)));
        let this = object.map(|ty| self.zero(self.pointer_to(ty), found.id.span));
        let outer = self.c().body.this;
        self.cx.c_mut().body.this =
            if self.frame.function.is_some() && found.id.name == n::CALL_OPERATOR { outer } else { this };
        let result = self.in_new_scope(|this| {
            this.bind_stand_ins(found.params, 0, found.empty_packs);
            this.unevaluated(read)
        });
        self.cx.c_mut().body.this = outer;
        result
    }

    /// Parses a `requires` clause after a function's declarator, if there is one.
    pub(crate) fn trailing_constraint(&mut self, found: &mut Declarator<'a>) -> Result<()> {
        if self.is_keyword(n::REQUIRES) {
            let qualifiers = found.method_qualifiers;
            let read = |this: &mut Self| {
                this.holding_names(true, |this| this.seeing_params(found, qualifiers, Self::requires_clause))
            };
            found.constraint = Some(self.within(found.scope, read)?);
        }
        Ok(())
    }

    fn namespace_or_class(&self, scope: ScopeId) -> ScopeId {
        self.scope_chain(scope)
            .find(|&it| !matches!(self.scopes.all[it].kind, ScopeKind::Block | ScopeKind::Template))
            .unwrap_or(scope)
    }

    /// Binds the names of parameters, of which the first is at `position`, for a signature or a constraint.
    fn bind_stand_ins(&mut self, params: &[Param<'a>], position: usize, empty_packs: &[Name]) {
        let is_open = !self.header.params.is_empty() || self.holds_names();
        for (position, run) in (position as u32..).zip(params.chunk_by(|a, b| b.is_in_pack && a.name == b.name)) {
            let stand_in = |this: &mut Self, param: &Param| match this.pattern_of(Arg::Type(param.ty)) {
                Some(pattern) => Arg::Term(this.node(Form::Argument(position), &[pattern])),
                None if is_open || this.is_dependent(param.ty) => {
                    Arg::Term(this.node(Form::Argument(position), &[Arg::Type(param.ty)]))
                }
                None => Arg::Variable(this.cx.new_local(param.name, param.ty, param.span)),
            };
            let members: Args = run.iter().map(|param| stand_in(self, param)).collect();
            let symbol = if run[0].is_in_pack {
                Symbol::Cpp(Cpp::Pack(Sort::Value, self.list(&members)))
            } else {
                self.symbol_of(members[0], run[0].span)
            };
            if run[0].name != n::EMPTY {
                self.cx.bind(self.cx.scope, run[0].name, symbol, run[0].span);
                self.cx.set_dependence(self.scope, run[0].name, run[0].dependence);
            }
        }
        self.bind_empty_packs(empty_packs);
    }

    pub(super) fn bind_empty_packs(&mut self, names: &[Name]) {
        for &name in names.iter().filter(|&&name| name != n::EMPTY) {
            self.cx.bind(self.cx.scope, name, Symbol::Cpp(Cpp::Pack(Sort::Value, &[])), gpuc_base::Span::NONE);
        }
    }

    /// Parses `(parameters)`, and returns their types and whether they end with `...`. If `binds`, each is bound in the
    /// current scope for those after it.
    pub(crate) fn parameter_clause(&mut self, found: &mut Declarator<'a>, binds: bool) -> Result<(&'a [Type], bool)> {
        let mut params = SmallVec::<[Param<'a>; 8]>::new();
        let mut empty_packs = Vec::new();
        found.is_old_style = false;
        let variadic = self.parenthesised(|this| {
            if this.is(n::VOID) && this.peek(1) == n::RPAREN {
                this.bump();
                return Ok(false);
            }
            let is_name_list = !this.cpp
                && this.is_name(this.token)
                && matches!(this.peek(1), n::COMMA | n::RPAREN)
                && !this.starts_type()?;
            found.is_old_style = is_name_list || !this.cpp && this.is(n::RPAREN);
            while !this.is(n::RPAREN) || !params.is_empty() {
                if this.eat(n::ELLIPSIS) {
                    return Ok(true);
                }
                let known = params.len();
                if is_name_list {
                    params.push(
                        this.expect_name()
                            .map(|token| Param { name: token.name, ..Param::unnamed(Type::INT, token.span) })?,
                    );
                } else if this.parameter_or_pack(&mut params, &mut empty_packs)? {
                    return Ok(true);
                }
                if binds {
                    this.bind_stand_ins(&params[known..], known, &empty_packs);
                }
                if !this.eat(n::COMMA) {
                    break;
                }
            }
            Ok(this.eat(n::ELLIPSIS))
        })?;
        if let [Param { name: n::EMPTY, ty: Type::VOID, .. }] = params[..] {
            params.clear();
        }
        if let Some(param) = params.iter().find(|param| param.ty.is_void()) {
            return self.fail(Code::Type, param.span, "a parameter cannot be `void`");
        }
        found.params = self.list(&params);
        found.empty_packs = self.list(&empty_packs);
        let bare = |param: &Param| match self.pattern_of(Arg::Type(param.ty)) {
            Some(Arg::Type(pattern)) => self.node(Form::Expansion, &[Arg::Type(pattern.unqualified())]),
            _ => param.ty.unqualified(),
        };
        Ok((self.arena.alloc_slice_fill_iter(params.iter().map(bare)), variadic))
    }

    /// Parses one parameter or a pack of them. Returns true if its `...` expands nothing, and so is C's.
    fn parameter_or_pack(
        &mut self,
        params: &mut SmallVec<[Param<'a>; 8]>,
        empty_packs: &mut Vec<Name>,
    ) -> Result<bool> {
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let (first, is_pack) = self.parameter()?;
        if !is_pack || !self.has_unexpanded(Arg::Type(first.ty)) {
            params.push(first);
            return Ok(is_pack);
        }
        let known = params.len();
        let is_known = self.c().packs.mentions.len() > mark
            && self.repeat(start, mark, |this| {
                this.parameter().map(|(param, _)| params.push(Param { is_in_pack: true, ..param }))
            })?;
        if !is_known {
            params.push(Param { ty: self.node(Form::Expansion, &[Arg::Type(first.ty)]), ..first });
        }
        empty_packs.extend((params.len() == known).then_some(first.name));
        Ok(false)
    }

    fn parameter(&mut self) -> Result<(Param<'a>, bool)> {
        let declarator = self.param_declarator()?;
        let default = (self.cpp && self.eat(n::EQ)).then(|| {
            let site = self.site();
            self.seek(self.element_end(self.at));
            site
        });
        let Declarator { id, ty, attributes, decayed_length: length, dependence, .. } = declarator;
        let is_grid_constant = attributes.is_grid_constant;
        if is_grid_constant && !self.is_dependent(ty) && (!ty.is_const() || self.referent(ty).is_some()) {
            return self.fail(Code::Declaration, id.span, "a `__grid_constant__` parameter is a `const` value");
        }
        Ok((
            Param {
                name: id.name,
                ty,
                span: id.span,
                default,
                is_in_pack: false,
                is_grid_constant,
                length,
                dependence,
            },
            declarator.is_pack,
        ))
    }
}
