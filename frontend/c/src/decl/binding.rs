//! Structured bindings, such as `auto [a, b] = pair;`.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Overloads;
use gpuc_frontend_core::entity::VariableId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::token::Token;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};

use super::{Declarator, Initialiser, Specifiers};
use crate::name::Id;
use crate::template::Arg;
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn at_structured_binding(&self, specifiers: &Specifiers) -> bool {
        self.cpp
            && specifiers.ty.unqualified() == Type::AUTO
            && self.peek(usize::from(matches!(self.token.name, n::AMP | n::AMP_AMP))) == n::LBRACKET
    }

    /// Parses the names, and binds them to the parts of the value that `initialiser` then gives.
    pub(crate) fn structured_binding(
        &mut self,
        specifiers: &Specifiers,
        initialiser: impl FnOnce(&mut Self) -> Result<Initialiser<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let ty = self.pointer_operators(specifiers.ty)?;
        let span = self.token.span;
        let mut names = Vec::new();
        self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
            this.comma_list(n::RBRACKET, |this| this.expect_name().map(|name| names.push(name)))
        })?;
        if self.frame.function.is_none() && !self.c().body.is_unevaluated
            || specifiers.storage != super::StorageClass::None
        {
            return self.static_binding(specifiers, ty, &names, span);
        }
        let initialiser = initialiser(self)?;
        let id = self.cx.new_local(n::EMPTY, ty, span);
        match initialiser.single().filter(|value| self.element(value.ty).is_some() && self.referent(ty).is_none()) {
            Some(array) => {
                self.cx.variables[id].ty = array.ty.with(ty.qualifiers());
                out.push(Stmt::Init(id, self.copied_as(array, !matches!(initialiser, Initialiser::Copy(_)))?));
                self.destroy_at_exit(id, out)?;
            }
            None => self.initialise_local(id, initialiser, false, out)?,
        }
        let whole = self.cx.variable(id, span);
        self.require_complete(whole.ty, span)?;
        let is_lvalue = matches!(self.kind(self.variables[id].ty), TypeKind::Reference(_));
        let count = match self.tuple_size(whole.ty, span)? {
            Some(count) if count == names.len() => {
                let whole = if is_lvalue { whole } else { self.in_category(whole, Category::Xvalue) };
                return names.iter().enumerate().try_for_each(|(at, &name)| self.bind_element(whole, at, name, out));
            }
            Some(count) => count,
            None => {
                let parts = self.parts_of(whole, names.len(), span)?;
                if parts.len() == names.len() {
                    return names
                        .iter()
                        .zip(parts)
                        .try_for_each(|(&name, (part, ty))| self.bind_part(name, part, ty, out));
                }
                parts.len()
            }
        };
        self.wrong_number(whole.ty, count, names.len(), span)
    }

    fn bind_part(&mut self, name: Token, part: Expr<'a>, declared: Type, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        if matches!(part.kind, ExprKind::BitField(..)) {
            return self.cx.declare(name.name, Symbol::Value(part), name.span);
        }
        let alias = self.cx.new_local(
            name.name,
            self.collapsed_reference(part.ty, part.category != Category::Lvalue),
            name.span,
        );
        self.initialise_local(alias, Initialiser::Copy(part), false, out)?;
        self.declare_part(name, alias, declared)
    }

    fn declare_part(&mut self, name: Token, alias: VariableId<'a>, declared: Type) -> Result<()> {
        self.cx.c_mut().part_names.insert(alias, declared);
        self.cx.declare(name.name, Symbol::Variable(alias), name.span)?;
        self.cx.set_dependence(self.scope, name.name, self.dependence.of_type());
        Ok(())
    }

    /// The names of a static variable's parts stand for those parts themselves.
    fn static_binding(&mut self, specifiers: &Specifiers, ty: Type, names: &[Token], span: Span) -> Result<()> {
        let hidden = names.iter().fold("__parts".to_owned(), |all, name| format!("{all}_{}", self.text(name.name)));
        let id = Id::plain(self.cx.names.intern(&hidden), span);
        let declarator = Declarator { id, ty, ..self.blank_declarator(specifiers) };
        let id = self.variable_declaration(specifiers, &declarator, &mut Vec::new())?;
        let whole = self.own_variable(id, span)?;
        if self.tuple_size(whole.ty, span)?.is_some() {
            return self
                .unsupported(span, "a structured binding with static storage that calls `get` is not supported");
        }
        let parts = self.parts_of(whole, names.len(), span)?;
        if parts.len() != names.len() {
            return self.wrong_number(whole.ty, parts.len(), names.len(), span);
        }
        names
            .iter()
            .zip(parts)
            .try_for_each(|(name, (part, _))| self.cx.declare(name.name, Symbol::Value(part), name.span))
    }

    fn wrong_number(&self, ty: Type, parts: usize, names: usize, span: Span) -> Result<()> {
        self.fail(Code::Type, span, format!("`{}` has {parts} parts, not {names}", self.type_text(ty)))
    }

    /// `std::name<args>::member`, if that class is complete.
    fn tuple_trait(
        &mut self,
        name: &str,
        args: &[Arg<'a>],
        member: gpuc_frontend_core::names::Name,
        span: Span,
    ) -> Result<Option<Id<'a>>> {
        let Some(Symbol::Cpp(Cpp::Template(template))) = self.standard_name(name) else { return Ok(None) };
        let Symbol::Type(ty) = self.instance(template, args, span)? else { return Ok(None) };
        self.complete(ty, span)?.then(|| self.member_of(ty, member, None, span)).transpose()
    }

    fn tuple_size(&mut self, ty: Type, span: Span) -> Result<Option<usize>> {
        let found = if self.as_record(ty).is_some() {
            self.tuple_trait("tuple_size", &[Arg::Type(ty)], n::VALUE, span)?
        } else {
            None
        };
        let Some(id) = found.filter(|id| id.symbol.is_some()) else { return Ok(None) };
        let value = self.value_named(&id).and_then(|value| self.integer_operand(value))?;
        self.integer_value(value).map(|count| Some(count as usize))
    }

    fn bind_element(&mut self, whole: Expr<'a>, at: usize, name: Token, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let index = self.list(&[Arg::Value(at as u64, self.size_type())]);
        let element = self.tuple_trait("tuple_element", &[index[0], Arg::Type(whole.ty)], n::TYPE, name.span)?;
        let element = element
            .ok_or_else(|| self.error(Code::Type, name.span, "`std::tuple_element` is not defined for this part"))?;
        let declared = self.type_named(&element)?;
        let methods = self.methods(whole.ty, n::GET);
        let overloads = Overloads { template_args: Some(index), ..Overloads::of(n::GET, &[]) };
        let part = match methods.iter().any(|it| matches!(it, Callable::Template(_))) {
            true => self.call_overloads(
                &Overloads { callables: methods, object: Some(whole), ..overloads },
                &[],
                name.span,
            )?,
            false => self.unqualified_call(overloads, &[whole], name.span)?,
        };
        let alias = self.cx.new_local(
            name.name,
            self.collapsed_reference(declared, part.category != Category::Lvalue),
            name.span,
        );
        self.initialise_local(alias, Initialiser::Copy(part), false, out)?;
        self.declare_part(name, alias, declared)
    }

    /// The class, or the one base of it, that has all the fields.
    fn class_with_fields(&self, id: RecordId<'a>) -> Option<RecordId<'a>> {
        let mut filled = self.direct_bases(id).into_iter().filter(|&base| !self.is_empty_class(base));
        match (filled.next(), filled.next()) {
            (None, _) => Some(id),
            (Some(base), None) if self.records[id].fields.is_empty() => self.class_with_fields(self.as_record(base)?),
            _ => None,
        }
    }

    /// The elements or the fields, with their declared types. An array gives no more than one over `wanted`.
    fn parts_of(&mut self, whole: Expr<'a>, wanted: usize, span: Span) -> Result<Vec<(Expr<'a>, Type)>> {
        match self.kind(whole.ty) {
            TypeKind::Record(id)
                if let Some(owner) = self.class_with_fields(id).filter(|&it| !self.records[it].is_union) =>
            {
                let part = |this: &mut Self, name| {
                    let part = this.field_named(whole, name, None, span)?;
                    let declared = this.find_field(owner, name).ok_or(Failed)?.ty;
                    Ok((part, if this.referent(declared).is_some() { declared } else { part.ty }))
                };
                self.records[owner].fields.clone().into_iter().map(|field| part(self, field.name)).collect()
            }
            TypeKind::Array { element, length: Some(length), .. } => {
                let ty = element.with(whole.ty.qualifiers());
                let part = |at| (self.expr(ExprKind::Field(whole, at * self.size_of(element)), ty, span), ty);
                Ok((0..length.min(wanted as u64 + 1)).map(part).collect())
            }
            _ => self.fail(Code::Type, span, format!("`{}` cannot be taken apart", self.type_text(whole.ty))),
        }
    }
}
