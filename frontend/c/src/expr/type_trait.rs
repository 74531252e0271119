//! The compiler's type traits, such as `__is_constructible`, and its other built-ins that take types.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Special;
use gpuc_frontend_core::extensions::{TRAITS, is_listed};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{Type, TypeKind};

use super::exception::add_callees;
use crate::template::{Arg, Args, Form, node_of};
use crate::{HasState, Parser};

/// The traits that only gpuc's own library uses.
const LIBRARY_TRAITS: &str = "is_integral is_floating_point is_signed is_unsigned";

impl<'a> Parser<'_, 'a> {
    fn at_undeclared_trait(&mut self) -> bool {
        self.peek(1) == n::LPAREN && self.cpp && self.is_name(self.token) && {
            let text = self.text(self.token.name);
            text.starts_with("__")
                && !text.starts_with("__builtin_")
                && is_listed(TRAITS, text)
                && self.meaning(self.token.name).is_none()
        }
    }

    pub(crate) fn at_builtin_type(&mut self) -> bool {
        self.peek(1) == n::LPAREN && self.text(self.token.name) == "__underlying_type" && self.at_undeclared_trait()
    }

    fn trait_arguments(&mut self) -> Result<Args<'a>> {
        let mut args = Args::new();
        self.comma_list(n::RPAREN, |this| {
            this.expanded(Self::type_name, |this, ty, is_open| {
                args.push(if is_open { this.expansion_of(Arg::Type(ty)) } else { Arg::Type(ty) });
                Ok(())
            })
        })?;
        Ok(args)
    }

    pub(crate) fn parse_builtin_type(&mut self) -> Result<Type> {
        let word = self.bump();
        let args = self.parenthesised(Self::trait_arguments)?;
        self.builtin_type(word.name, &args, word.span)
    }

    /// Parses a trait, if one starts here.
    pub(super) fn trait_expression(&mut self) -> Result<Option<Expr<'a>>> {
        if !self.at_undeclared_trait() || self.at_builtin_type() {
            return Ok(None);
        }
        let word = self.bump();
        let args = self.parenthesised(Self::trait_arguments)?;
        self.builtin_value(word.name, &args, self.since(word.span)).map(Some)
    }

    /// Parses the inside of `__builtin_type_trait(name, T...)`, by which the library asks for any trait.
    pub(super) fn library_trait(&mut self, span: Span) -> Result<Expr<'a>> {
        let name = self.bump().name;
        self.expect(n::COMMA)?;
        self.trait_arguments().and_then(|args| self.builtin_value(name, &args, span))
    }

    /// Parses the arguments of a built-in template of this name, if there is one.
    pub(crate) fn builtin_template(&mut self, name: Name) -> Result<Option<Symbol<'a>>> {
        if !matches!(self.text(name), "__make_integer_seq" | "__type_pack_element") {
            return Ok(None);
        }
        let span = self.token.span;
        let args = self.template_arguments()?;
        self.builtin_type(name, args, span).map(|ty| Some(Symbol::Type(ty)))
    }

    pub(crate) fn builtin_type(&mut self, name: Name, args: &[Arg<'a>], span: Span) -> Result<Type> {
        if self.any_open(args) {
            return Ok(self.node(Form::Builtin(name), args));
        }
        let number = |this: &mut Self, arg| {
            this.value_of(arg, span).and_then(|it| this.integer_operand(it)).and_then(|it| this.integer_value(it))
        };
        match (self.text(name), args) {
            ("__underlying_type", &[Arg::Type(ty)]) if let TypeKind::Enum(id) = self.kind(ty) => {
                Ok(self.enums[id].storage)
            }
            ("__remove_reference_t", &[Arg::Type(ty)]) => Ok(self.referent(ty).unwrap_or(ty)),
            ("__type_pack_element", &[index, ref types @ ..]) => {
                let chosen =
                    usize::try_from(number(self, index)?).ok().and_then(|at| types.get(at)).copied().and_then(node_of);
                chosen.ok_or_else(|| self.error(Code::Range, span, "this index is outside the pack"))
            }
            ("__make_integer_seq", &[template, Arg::Type(ty), length])
                if let length @ 0..=0x10_0000 = number(self, length)? =>
            {
                let args: Args =
                    std::iter::once(Arg::Type(ty)).chain((0..length as u64).map(|at| Arg::Value(at, ty))).collect();
                if let Symbol::Type(made) = self.applied(template, &args, span)? { Ok(made) } else { Err(Failed) }
            }
            (text, _) => self.fail(Code::Arguments, span, format!("`{text}` cannot take these arguments")),
        }
    }

    pub(crate) fn builtin_value(&mut self, name: Name, args: &[Arg<'a>], span: Span) -> Result<Expr<'a>> {
        if self.any_open(args) {
            return Ok(self.term(Form::Builtin(name), args, &[], span));
        }
        let text = self.text(name);
        if let Some(function) = text.strip_prefix("__builtin_") {
            return self.builtin_call(function, args, span);
        }
        let types: Vec<Type> = args.iter().copied().filter_map(node_of).collect();
        let truth = match (text.trim_start_matches('_'), &types[..]) {
            (word, &[ty]) if is_listed(LIBRARY_TRAITS, word) => match word {
                "is_integral" => ty.is_integer(),
                "is_floating_point" => ty.is_float(),
                "is_signed" => ty.is_float() || ty.is_integer() && self.is_signed(ty),
                _ => ty.is_integer() && !self.is_signed(ty),
            },
            ("is_same" | "is_same_as", &[a, b]) => a == b,
            ("is_enum", &[ty]) => matches!(self.kind(ty), TypeKind::Enum(_)),
            ("is_function", &[ty]) => self.as_function(ty).is_some(),
            ("is_class" | "is_union", &[ty]) => {
                self.as_record(ty).is_some_and(|id| self.records[id].is_union == text.ends_with("union"))
            }
            ("is_base_of", &[base, derived]) => {
                let are_classes =
                    [base, derived].iter().all(|&ty| self.as_record(ty).is_some_and(|id| !self.records[id].is_union));
                if are_classes
                    && base.unqualified() != derived.unqualified()
                    && !self.as_record(derived).is_some_and(|id| self.records[id].class.is_open)
                {
                    self.require_complete(derived, span)?;
                }
                are_classes && self.is_kind_of(derived, base)
            }
            (word @ ("is_convertible" | "is_convertible_to"), _) => self.is_possible(word, &types, span),
            (word, &[ty, ..]) => {
                let element = std::iter::successors(Some(ty), |&ty| self.element(ty)).last().unwrap_or(ty);
                if self.as_record(element).is_some() {
                    self.require_complete(element, span).inspect_err(|_| self.note_hard_error())?;
                }
                self.class_trait(word, &types, element, span)?
            }
            _ => return self.fail(Code::Arguments, span, format!("`{text}` takes a type")),
        };
        Ok(self.int(truth.into(), Type::BOOL, span))
    }

    /// The traits that need a complete type. `element` is the first type without its array bounds.
    fn class_trait(&mut self, word: &str, types: &[Type], element: Type, span: Span) -> Result<bool> {
        let ty = types[0];
        let class = self.as_record(ty);
        let is_object = !element.is_void() && self.referent(element).is_none() && self.as_function(element).is_none();
        let source = self.reference_to(element.unqualified().with(Type::CONST));
        let target = self.reference_to(element);
        Ok(match word {
            "is_empty" => class.is_some_and(|id| !self.records[id].is_union) && self.is_empty_class(ty),
            "is_final" => class.is_some_and(|id| self.records[id].class.is_final),
            "is_abstract" => class.is_some() && self.is_abstract(ty),
            "is_polymorphic" => class.is_some_and(|id| self.is_polymorphic(id)),
            "is_aggregate" => self.is_aggregate(ty),
            "has_virtual_destructor" => class.is_some_and(|id| self.virtual_destructor(id).is_some()),
            "is_standard_layout" => is_object && self.has_standard_layout(element),
            "is_trivially_copyable" => is_object && self.is_trivially_copyable(element),
            "is_trivial" => {
                is_object
                    && self.is_trivially_copyable(element)
                    && self.has_trivial(element, Special::DefaultConstructor)
            }
            "is_pod" => self.class_trait("is_trivial", types, element, span)? && self.has_standard_layout(element),
            "is_literal_type" => self.as_function(ty).is_none() && self.is_literal_type(element),
            "has_unique_object_representations" => {
                is_object && self.is_trivially_copyable(element) && self.has_no_padding(element)
            }
            "has_trivial_destructor" => {
                !element.is_void() && self.as_function(ty).is_none() && !self.needs_destruction(element)
            }
            "has_trivial_constructor" => is_object && self.has_trivial(element, Special::DefaultConstructor),
            "has_trivial_copy" => {
                self.referent(ty).is_some() || is_object && self.has_trivial(element, Special::CopyConstructor)
            }
            "has_trivial_assign" => {
                is_object && !element.is_const() && self.has_trivial(element, Special::CopyAssignment)
            }
            "has_nothrow_constructor" => is_object && self.is_possible("is_nothrow_constructible", &[element], span),
            "has_nothrow_copy" => {
                self.referent(ty).is_some()
                    || is_object && self.is_possible("is_nothrow_constructible", &[element, source], span)
            }
            "has_nothrow_assign" => is_object && self.is_possible("is_nothrow_assignable", &[target, source], span),
            _ if word.ends_with("structible") || word.ends_with("assignable") && types.len() == 2 => {
                self.is_possible(word, types, span)
            }
            _ => return self.unsupported(span, &format!("the trait `__{word}` is not supported")),
        })
    }

    /// Whether a construction, an assignment, a conversion or a destruction is valid for code outside any class, and is
    /// trivial or does not throw if `word` says so.
    fn is_possible(&mut self, word: &str, types: &[Type], span: Span) -> bool {
        let site = crate::Site::apart(crate::NO_TOKENS, self.scopes.file);
        let outer = std::mem::take(&mut self.cx.c_mut().skips_access);
        let operation = self.substitution(|this| {
            this.deeper(span, |this| this.at_declaration(site, None, |this| this.trait_operation(word, types, span)))
        });
        self.cx.c_mut().skips_access = outer;
        let Some(operation) = operation else { return false };
        let mut callees = Vec::new();
        add_callees(operation, &mut callees);
        match word.split('_').nth(1) {
            Some("trivially") => callees.is_empty(),
            Some("nothrow") => !self.any_may_throw(&callees),
            _ => true,
        }
    }

    fn trait_operation(&mut self, word: &str, types: &[Type], span: Span) -> Result<Expr<'a>> {
        let nothing = self.zero(Type::VOID, span);
        let value = |this: &mut Self, ty: Type| {
            this.checked_reference(ty, true, span).map(|reference| this.declared_value(reference, span))
        };
        match *types {
            [from, to] if word.starts_with("is_convertible") && to.is_void() => {
                if from.is_void() {
                    Ok(nothing)
                } else {
                    Err(Failed)
                }
            }
            [from, to] if word.starts_with("is_convertible") => {
                self.checked_function(
                    gpuc_frontend_core::types::FunctionType { result: to, params: &[], variadic: false, qualifiers: 0 },
                    span,
                )?;
                let converted = value(self, from).and_then(|from| self.converted(from, to))?;
                self.discarded(converted)
            }
            [target, source] if word.ends_with("assignable") => {
                let operands = (value(self, target)?, value(self, source)?);
                self.assignment_operator(n::EQ, operands.0, operands.1, span).and_then(|it| self.discarded(it))
            }
            [ty] if word.ends_with("destructible") && self.referent(ty).is_some() => Ok(nothing),
            [ty] if word.ends_with("destructible") => {
                self.require_complete(ty, span)?;
                self.destruction(self.declared_value(self.reference_to(ty), span))
            }
            [ty, ref args @ ..] => {
                if self.referent(ty).is_none() {
                    self.require_concrete(ty, span)?;
                }
                let args = args.iter().map(|&arg| value(self, arg)).collect::<Result<Vec<_>>>()?;
                let made = self.direct_value(ty, &args, span)?;
                self.discarded(self.as_value(made))
            }
            [] => Err(Failed),
        }
    }
}
