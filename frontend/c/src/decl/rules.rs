//! The rules of C++ that only make a declaration invalid. Nothing else depends on them.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Designator, Exceptions, Item, Param};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{RecordId, Type};

use super::{Declarator, Specifiers, StorageClass};
use crate::template::Arg;
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Reports the first rule that is broken.
    pub(crate) fn enforce(&self, span: Span, rules: &[(bool, &str)]) -> Result<()> {
        let broken = rules.iter().find(|rule| rule.0 && self.cpp && !self.is_library);
        broken.map_or(Ok(()), |rule| self.fail(Code::Declaration, span, rule.1))
    }

    pub(crate) fn check_function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        home: ScopeId,
    ) -> Result<()> {
        let Some(signature) = self.as_function(declarator.ty).filter(|_| self.cpp && !self.is_library) else {
            return Ok(());
        };
        let id = declarator.id;
        let owner = self.class_of_scope(home);
        let is_method = owner.is_some() && specifiers.storage != StorageClass::Static;
        let is_qualified = declarator.method_qualifiers != 0 || declarator.needs_rvalue.is_some();
        let is_template = !self.header.params.is_empty();
        let class = owner.map(|owner| self.record_type(owner));
        let may_be_explicit = matches!(id.name, n::CONSTRUCTOR | n::CONVERSION);
        let takes_itself =
            id.name == n::CONSTRUCTOR && !is_template && matches!(*signature.params, [only] if Some(only) == class);
        let names_other_class =
            id.name == n::DESTRUCTOR && id.qualifier.is_none() && id.converts_to.map(Type::unqualified) != class;
        let is_field = matches!(self.bound_in(home, id.name).map(|it| it.symbol), Some(Symbol::Cpp(Cpp::Field(_))));
        self.enforce(
            id.span,
            &[
                (is_qualified && !is_method, "only a method that is not static has qualifiers after its parameters"),
                (
                    is_qualified && matches!(id.name, n::CONSTRUCTOR | n::DESTRUCTOR),
                    "a constructor or a destructor has no qualifiers",
                ),
                (id.name == n::DESTRUCTOR && !signature.params.is_empty(), "a destructor has no parameters"),
                (names_other_class, "a destructor has the name of its class"),
                (takes_itself, "a constructor cannot take its own class by value"),
                (
                    specifiers.is_explicit && !may_be_explicit,
                    "only a constructor or a conversion function can be `explicit`",
                ),
                (specifiers.is_friend && self.class_of_scope(self.home_scope()).is_none(), "only a class has friends"),
                (specifiers.is_virtual && is_template, "a template cannot be virtual"),
                (
                    specifiers.is_virtual && owner.is_some_and(|it| self.records[it].is_union),
                    "a union has no virtual functions",
                ),
                (is_field, "a field of this class has the same name"),
            ],
        )?;
        self.check_operator(id.name, signature.params, owner.map(|_| is_method), id.span)
    }

    /// `is_method` is `None` outside a class.
    fn check_operator(&self, name: Name, params: &[Type], is_method: Option<bool>, span: Span) -> Result<()> {
        let Some(sign) = self.text(name).strip_prefix("operator").filter(|_| self.is_operator_name(name)) else {
            return Ok(());
        };
        if sign.starts_with([' ', '"']) || params.iter().any(|&ty| self.pattern_of(Arg::Type(ty)).is_some()) {
            return Ok(());
        }
        let counts = match sign {
            "()" => 1..=usize::MAX,
            "!" | "~" | "->" => 1..=1,
            "+" | "-" | "*" | "&" | "++" | "--" => 1..=2,
            _ => 2..=2,
        };
        let is_built_in = |&ty: &Type| {
            let ty = self.referent(ty).unwrap_or(ty);
            ty.is_arithmetic() || self.pointee(ty).is_some()
        };
        self.enforce(
            span,
            &[
                (is_method == Some(false), "this operator cannot be static"),
                (is_method.is_none() && matches!(sign, "()" | "[]" | "->" | "="), "this operator must be a method"),
                (
                    !counts.contains(&(params.len() + usize::from(is_method.is_some()))),
                    "this operator has another number of operands",
                ),
                (
                    is_method.is_none() && params.iter().all(is_built_in),
                    "an operator needs an operand that is a class or an enumeration",
                ),
            ],
        )
    }

    pub(super) fn check_redeclaration(
        &self,
        id: FunctionId<'a>,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        let known = &self.functions[id];
        let is_in_class = self.class_of_scope(self.scope).is_some();
        if is_in_class && known.cpp.owner.is_some() && !specifiers.is_friend && !self.is_library {
            return Err(self.redefinition(known.name, declarator.id.span, known.span));
        }
        let is_stated = |exceptions| match exceptions {
            Exceptions::Never => Some(true),
            Exceptions::Possible | Exceptions::Unstated => Some(false),
            Exceptions::Unread(_) => None,
        };
        let is_implied = known.name == n::DESTRUCTOR || known.name.is_among(n::NEW_OPERATOR, n::DELETE_ARRAY_OPERATOR);
        let both = is_stated(known.cpp.exceptions).zip(is_stated(declarator.exceptions));
        let differs = both.is_some_and(|(old, new)| old != new) && known.cpp.is_mangled && !is_implied;
        // A condition that has been read is kept as its value.
        let has_conditions = known.cpp.is_instantiated || known.cpp.is_defaulted;
        self.enforce(
            declarator.id.span,
            &[(differs && !has_conditions, "this declaration and an earlier one differ in `noexcept`")],
        )?;
        // Each block has default arguments of its own.
        let is_same_scope = self.scopes.all[self.scope].kind == ScopeKind::Namespace && !self.is_library;
        let mut pairs = known.cpp.params.iter().zip(declarator.params);
        match pairs.find(|(old, new)| is_same_scope && old.default.is_some() && new.default.is_some()) {
            Some((old, new)) => {
                let diagnostic =
                    Diagnostic::error(Code::Redefinition, new.span, "this parameter has a default already");
                Err(self.report(diagnostic.label(old.span, "first given here")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn check_trailing_defaults(&self, params: &[Param<'a>]) -> Result<()> {
        let mut after_first = params.iter().skip_while(|param| param.default.is_none());
        after_first.find(|param| param.default.is_none() && !param.is_in_pack).map_or(Ok(()), |param| {
            self.enforce(param.span, &[(true, "this parameter needs a default, as the one before has")])
        })
    }

    pub(super) fn check_field(
        &self,
        record: RecordId<'a>,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        let ty = declarator.ty;
        let is_reference = self.referent(ty).is_some();
        self.enforce(
            declarator.id.span,
            &[
                (specifiers.is_constexpr, "only a static member can be `constexpr`"),
                (
                    specifiers.is_mutable && (ty.is_const() || is_reference),
                    "a `const` field or a reference cannot be `mutable`",
                ),
                (is_reference && self.records[record].is_union, "a union cannot hold a reference"),
            ],
        )?;
        self.check_not_template_param(declarator.id.name, declarator.id.span)
    }

    pub(super) fn check_variable(&self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Result<()> {
        let is_set_in_class = self.class_of_scope(self.scope).is_some() && matches!(self.token.name, n::EQ | n::LBRACE);
        let may_be_set = specifiers.is_inline || specifiers.is_constexpr || declarator.ty.is_const();
        self.enforce(
            declarator.id.span,
            &[
                (specifiers.is_mutable, "only a field can be `mutable`"),
                (
                    is_set_in_class && !may_be_set,
                    "a static member that gets its value in the class must be `const` or `inline`",
                ),
            ],
        )
    }

    /// In `auto a = x, b = y;`, the placeholder stands for one type. `deduced` is that of an earlier plain `auto`.
    pub(super) fn check_same_deduction(
        &self,
        declarator: &Declarator<'a>,
        ty: Type,
        deduced: &mut Option<Type>,
    ) -> Result<()> {
        let differs = declarator.ty.unqualified() == Type::AUTO && !ty.is_error() && *deduced.get_or_insert(ty) != ty;
        self.enforce(declarator.id.span, &[(differs, "`auto` stands for another type earlier in this declaration")])
    }

    /// Refuses a declaration that would hide a parameter of a template around it.
    pub(super) fn check_not_template_param(&self, name: Name, span: Span) -> Result<()> {
        if !self.is_in_instance() || self.is_library || name == n::EMPTY || self.options.abi == gpuc_base::Abi::Windows
        {
            return Ok(());
        }
        // A definition outside its class imports its own parameters, which replace those of the templates further out.
        let is_header = |&scope: &ScopeId| self.scopes.all[scope].kind == ScopeKind::Template;
        let around = self
            .scope_chain(self.scope)
            .take_while(|scope| !is_header(scope) || self.scopes.all[*scope].imports.is_empty());
        match around.filter(is_header).find_map(|scope| self.bound_in(scope, name)) {
            Some(param) => {
                let message = format!("`{}` is the name of a template's parameter", self.text(name));
                Err(self
                    .report(Diagnostic::error(Code::Redefinition, span, message).label(param.span, "declared here")))
            }
            None => Ok(()),
        }
    }

    /// The outermost block of an `if`, a loop or a `switch` cannot declare a name that its brackets have declared.
    pub(super) fn check_not_in_header(&self, name: Name, span: Span) -> Result<()> {
        let parent = self.scopes.all[self.scope].parent;
        let header = parent.filter(|_| self.cpp && name != n::EMPTY && self.c().body.controlling_scope == parent);
        match header.and_then(|header| self.bound_in(header, name)) {
            Some(earlier) => Err(self.redefinition(name, span, earlier.span)),
            None => Ok(()),
        }
    }

    /// C++20's designators follow the order of the fields. Before that standard they are C's, which need not.
    pub(super) fn check_designator_order(&self, ty: Type, items: &[Item<'a>]) -> Result<()> {
        let Some(record) = self.as_record(ty).filter(|_| self.cpp && self.request.standard >= 20) else {
            return Ok(());
        };
        let mut last = 0;
        for item in items {
            let is_mixed = item.designators.is_empty() != items[0].designators.is_empty();
            self.enforce(item.value.span, &[(is_mixed, "either every value of a list has a designator, or none has")])?;
            if let [Designator::Field(name, span)] = *item.designators
                && let Some(position) = self.field_position(record, name)
            {
                let is_early = position < std::mem::replace(&mut last, position);
                self.enforce(span, &[(is_early, "this field is declared before the one that was last given a value")])?;
            }
        }
        Ok(())
    }
}
