//! Deduces a class template's arguments from an initialiser, after [over.match.class.deduct].
//!
//! Each guide is a function template whose result is the class. Those that the constructors imply are made by reading
//! the class's aliases, constructors and fields once with the template's parameters unknown.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Designator, Item, Overloads, Param, Site};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeKind, Symbol};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};

use super::{Arg, Form, Kind, OpenHeader, TemplateId, flattened};
use crate::decl::{Declarator, Initialiser, Specifiers};
use crate::expr::{Choice, Purpose};
use crate::name::Id;
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Whether the declaration here is `Name(...) -> ...`, where the name is a class template's.
    pub(crate) fn at_deduction_guide(&mut self) -> bool {
        let Some(name) = self.declared_name(self.at).filter(|it| it.is_function && it.start == it.last) else {
            return false;
        };
        self.token_at(self.group_end(name.last + 1)).name == n::ARROW
            && matches!(self.meaning(self.tokens[name.last].name), Some(Symbol::Cpp(Cpp::Template(_))))
    }

    pub(crate) fn deduction_guide(&mut self) -> Result<()> {
        let at = self.declared_name(self.at).ok_or(Failed)?.last;
        let Some(Symbol::Cpp(Cpp::Template(class))) = self.meaning(self.tokens[at].name) else { return Err(Failed) };
        let guide = self.guide_at(at, Type::AUTO)?;
        self.template_mut(class).guides.push(Callable::Template(guide));
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Parses a guide or a constructor whose name is at `at`, as a function template with this result.
    fn guide_at(&mut self, at: usize, result: Type) -> Result<TemplateId> {
        let mut specifiers = Specifiers::of(result, self.token.span);
        if let Some(word) = (self.at..at).find(|&word| self.tokens[word].name == n::EXPLICIT) {
            self.seek(word);
            self.explicit_specifier(&mut specifiers)?;
        }
        self.seek(at + 1);
        let mut declarator =
            Declarator { id: Id::plain(n::GUIDE, self.tokens[at].span), ..self.blank_declarator(&specifiers) };
        declarator.ty = self.unevaluated(|this| this.declared_function_suffix(result, &mut declarator))?;
        self.trailing_constraint(&mut declarator)?;
        Ok(self.new_guide(&specifiers, &declarator))
    }

    pub(super) fn new_guide(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> TemplateId {
        let header = self.current_header();
        let guide = self.new_function_template(specifiers, declarator, self.namespace_around(self.scope), header);
        if let Some(function) = self.template(guide).function {
            self.cx.functions[function.pattern].cpp.is_host = false;
        }
        guide
    }

    fn guide_from(&mut self, params: &[Type], result: Type, span: Span) -> TemplateId {
        let specifiers = Specifiers::of(self.function_type(result, params, false), span);
        let params = self.arena.alloc_slice_fill_iter(params.iter().map(|&ty| Param::unnamed(ty, span)));
        self.new_guide(
            &specifiers,
            &Declarator { id: Id::plain(n::GUIDE, span), params, ..self.blank_declarator(&specifiers) },
        )
    }

    /// Runs `read` inside the template's definition, with its parameters unknown and their header open.
    pub(super) fn in_pattern<R>(&mut self, class: TemplateId, read: impl FnOnce(&mut Parser<'_, 'a>, Type) -> R) -> R {
        let data = self.template(class);
        let (name, span, known) = (data.name, data.span, data.header);
        let header = data.definition.unwrap_or(known);
        let scope = self.cx.new_scope(ScopeKind::Template, header.site.scope);
        for (at, param) in header.params.iter().enumerate().filter(|(_, param)| param.name != n::EMPTY) {
            let symbol = self.symbol_of(self.param_arg(param, at), span);
            self.cx.bind(scope, param.name, symbol, span);
        }
        let own = self.node(
            Form::Instance,
            &[&[Arg::Template(class)], &flattened(&self.own_arguments(known.params, 0))[..]].concat(),
        );
        let inner = self.cx.new_scope(ScopeKind::Template, scope);
        self.cx.bind(inner, name, Symbol::Type(own), span);
        self.visit_outside(Site { scope: inner, ..header.site }, |this| {
            this.header = OpenHeader { params: known.params.to_vec(), constraint: known.constraint };
            read(this, own)
        })
    }

    /// Skims the class's members. Returns the guides of its constructors, and the types of its bases and fields.
    fn skim_members(&mut self, class: TemplateId, own: Type) -> (Vec<Callable<'a>>, Vec<(Name, Type)>) {
        let mut guides = Vec::new();
        let mut parts = Vec::new();
        while !matches!(self.token.name, n::LBRACE | n::SEMICOLON | n::EMPTY) {
            if self.eat(n::COLON) || self.eat(n::COMMA) {
                self.access_specifier();
                let base = self.tentative(|this| this.specifiers()).map(|base| Arg::Type(base.ty));
                parts.extend(
                    base.ok()
                        .map(|base| if self.eat(n::ELLIPSIS) { self.expansion_of(base) } else { base })
                        .and_then(super::node_of)
                        .map(|ty| (n::EMPTY, ty)),
                );
            } else {
                self.seek(if self.is(n::LT) { self.angles_end(self.at) } else { self.group_end(self.at) });
            }
        }
        let has_body = self.eat(n::LBRACE);
        while has_body && !matches!(self.token.name, n::RBRACE | n::EMPTY) {
            if self.peek(1) == n::COLON && self.access_specifier().is_some() {
                self.bump();
                continue;
            }
            let start = self.at;
            let after_header = if self.is(n::TEMPLATE) { self.angles_end(start + 1) } else { start };
            let name = self.declared_name(after_header);
            let is_constructor = name
                .as_ref()
                .is_some_and(|it| it.is_function && self.tokens[it.last].name == self.template(class).name);
            let result = self.tentative(|this| match (&name, this.token.name) {
                (Some(name), _) if is_constructor => {
                    this.constructor_guide(name.last, own).map(|guide| guides.push(Callable::Template(guide)))
                }
                (_, n::USING | n::TYPEDEF) if name.as_ref().is_some_and(|it| it.start == it.last) => {
                    this.block_declaration(&mut Vec::new())
                }
                (Some(name), _) if !name.is_function && after_header == start => this.skim_field(&mut parts),
                _ => Err(Failed),
            });
            match (result, name) {
                (Err(diagnostics), _) if is_constructor => guides.push(Callable::Function(self.unreadable_function(
                    n::GUIDE,
                    self.namespace_around(self.scope),
                    diagnostics,
                    self.token.span,
                ))),
                // Any other member is named through the class, and found when the guide is instantiated.
                (_, Some(name))
                    if self.is_name(self.tokens[name.last])
                        && !is_constructor
                        && self.bound_in(self.scope, self.tokens[name.last].name).is_none() =>
                {
                    self.bind_open_member(own, name.last, after_header, after_header > start)
                }
                _ => {}
            }
            self.seek(self.statement_end(start).max(start + 1));
        }
        (guides, parts)
    }

    fn bind_open_member(&mut self, own: Type, at: usize, start: usize, is_template: bool) {
        let token = self.tokens[at];
        let node = self.node(Form::Member(token.name), &[Arg::Type(own)]);
        let is_type =
            matches!(self.tokens[start].name, n::STRUCT | n::CLASS | n::UNION | n::ENUM | n::USING | n::TYPEDEF);
        let symbol = match (is_type, is_template) {
            _ if self.tokens[start..at].iter().any(|it| it.name == n::FRIEND) => return,
            (true, false) => Symbol::Type(node),
            (true, true) => Symbol::Cpp(Cpp::OpenTemplate(node)),
            (false, false) => Symbol::Cpp(Cpp::OpenMember(node)),
            // The empty arguments show that others may follow the name.
            (false, true) => {
                Symbol::Cpp(Cpp::OpenMember(self.node(Form::Member(token.name), &[Arg::Type(own), Arg::Pack(&[])])))
            }
        };
        self.cx.bind(self.cx.scope, token.name, symbol, token.span);
    }

    fn skim_field(&mut self, parts: &mut Vec<(Name, Type)>) -> Result<()> {
        if matches!(self.token.name, n::STRUCT | n::CLASS | n::UNION | n::ENUM | n::FRIEND) {
            return Err(Failed);
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage != crate::decl::StorageClass::None {
            return Ok(());
        }
        loop {
            parts.push(self.named_declarator(&specifiers).map(|it| (it.id.name, it.ty))?);
            self.seek(self.element_end(self.at));
            if !self.eat(n::COMMA) {
                return Ok(());
            }
        }
    }

    fn constructor_guide(&mut self, name: usize, own: Type) -> Result<TemplateId> {
        let count = self.header.params.len();
        let constraint = self.header.constraint;
        let guide = self.in_new_scope(|this| {
            if this.eat(n::TEMPLATE) {
                this.header_parameters()?;
            }
            this.guide_at(name, own)
        });
        self.header.params.truncate(count);
        self.header.constraint = constraint;
        self.cx.c_mut().guide_params.insert(guide?, count);
        guide
    }

    pub(super) fn implied_guides(&mut self, class: TemplateId) -> &'a [Callable<'a>] {
        if let Some(known) = self.template(class).implied_guides {
            return known;
        }
        let span = self.template(class).span;
        let guides = self.in_pattern(class, |this, own| {
            let (mut guides, parts) = this.skim_members(class, own);
            if guides.is_empty() {
                guides.push(Callable::Template(this.guide_from(&[], own, span)));
                this.cx.c_mut().aggregate_parts.insert(class, parts);
            }
            guides.push(Callable::Template(this.guide_from(&[own], own, span)));
            this.list(&guides)
        });
        self.template_mut(class).implied_guides = self.template(class).definition.map(|_| guides);
        guides
    }

    /// C++20's guide for an aggregate, whose parameters are the members that these items initialise.
    fn aggregate_guide(
        &mut self,
        class: TemplateId,
        items: &[Item<'a>],
        elides: bool,
        span: Span,
    ) -> Option<Callable<'a>> {
        let parts =
            self.c().aggregate_parts.get(&class).filter(|_| self.request.standard >= 20 && !items.is_empty())?;
        // The members that are still to come, with the next one last.
        let mut left: Vec<(Name, Type)> = parts.iter().rev().copied().collect();
        let mut params = Vec::new();
        for &Item { designators, value } in items {
            if let [Designator::Field(name, _)] = *designators {
                left.truncate(left.iter().position(|it| it.0 == name)? + 1);
            }
            let Some((_, mut ty)) = left.pop() else { break };
            while let Some(inner) =
                self.elided_members(ty, value, items.len()).filter(|_| elides && designators.is_empty())
            {
                left.extend(inner.into_iter().rev().map(|ty| (n::EMPTY, ty)));
                ty = left.pop()?.1;
            }
            let is_list = value.braces().is_some();
            params.push(match self.kind(ty) {
                TypeKind::Array { .. } | TypeKind::Dependent(Form::Array, _) => {
                    self.collapsed_reference(if is_list { ty } else { ty.with(Type::CONST) }, is_list)
                }
                _ => ty.unqualified(),
            });
        }
        Some(Callable::Template(self.in_pattern(class, |this, own| this.guide_from(&params, own, span))))
    }

    /// The types of the first `most` members of `ty`, if `value` is for the first of them and not for the whole.
    fn elided_members(&mut self, ty: Type, value: Expr<'a>, most: usize) -> Option<Vec<Type>> {
        match self.kind(ty) {
            _ if value.braces().is_some() => None,
            TypeKind::Array { element, length: Some(length), .. }
                if self.element(value.ty).is_none() || self.pointee(element).is_some() =>
            {
                Some(vec![element; most.min(length as usize)])
            }
            TypeKind::Record(id) if self.is_aggregate(ty) && self.rank(value, ty, true).is_none() => {
                Some(self.part_types(id).into_vec())
            }
            _ => None,
        }
    }

    /// The guides of a class template or an alias template, for an initialiser with these items.
    pub(super) fn guides_for(
        &mut self,
        template: TemplateId,
        items: &[Item<'a>],
        elides: bool,
        span: Span,
    ) -> Result<Vec<Callable<'a>>> {
        if self.template(template).kind == Kind::Alias {
            return self.alias_guides(template, items, elides, span);
        }
        let mut guides = self.implied_guides(template).to_vec();
        if self.template(template).guides.is_empty() {
            guides.extend(self.aggregate_guide(template, items, elides, span));
        }
        guides.extend(&self.template(template).guides);
        Ok(guides)
    }

    /// The class that `declared`, a template without arguments, stands for with this initialiser.
    pub(crate) fn deduce_class(&mut self, declared: Type, initialiser: Initialiser<'a>, span: Span) -> Result<Type> {
        let TypeKind::Dependent(Form::DeducedClass, &[Arg::Template(class)]) = self.kind(declared) else {
            return self.fail(Code::Type, span, "a class whose arguments are deduced cannot be pointed or referred to");
        };
        let name = self.template(class).name;
        let (list, is_copy) = match initialiser {
            Initialiser::List(list) => (Some(list), false),
            Initialiser::Copy(value) => (value.braces().map(|_| value), value.braces().is_none()),
            _ => (None, false),
        };
        let args: Vec<Expr<'a>> = match (list.and_then(|list| list.braces()), initialiser) {
            (Some(items), _) => items.iter().map(|item| item.value).collect(),
            (_, Initialiser::Copy(value)) => vec![value],
            (_, Initialiser::Direct(args)) => args.to_vec(),
            _ => Vec::new(),
        };
        let plain: Vec<Item<'a>> = args.iter().map(|&value| Item { designators: &[], value }).collect();
        let guides =
            self.guides_for(class, list.and_then(|list| list.braces()).unwrap_or(&plain), list.is_some(), span)?;
        let overloads = Overloads::of(name, self.list(&guides));
        let is_own = |arg: Expr<'a>| {
            self.as_record(arg.ty).and_then(|id| self.records[id].class.instance).is_some_and(|it| it.0 == class)
        };
        let takes_list = |this: &mut Self, id| {
            this.signature(id)
                .params
                .first()
                .is_some_and(|&it| this.list_element(this.referent(it).unwrap_or(it)).is_some())
        };
        let by_list = match list.filter(|_| !matches!(args[..], [only] if is_own(only)) && !args.is_empty()) {
            Some(list) => self.choose_among(&overloads, &[list], Purpose::Call, takes_list),
            None => Choice::None,
        };
        let guide = match by_list {
            Choice::One(guide) => guide,
            _ => self.choose_or_report(&overloads, &args, if is_copy { Purpose::Copy } else { Purpose::Call }, span)?,
        };
        self.use_function(guide, span)?;
        let FunctionType { result, .. } = self.signature(guide);
        if self.template(class).kind == Kind::Alias && !self.is_instance_of_alias(result, class) {
            let message =
                format!("`{}` is deduced, which `{}` cannot stand for", self.type_text(result), self.text(name));
            return self.fail(Code::Type, span, message);
        }
        Ok(result.with(declared.qualifiers()))
    }

    /// Orders guides that fit equally well: a written one is best, then the one for copies, then a plain constructor's.
    pub(crate) fn guide_precedence(&self, guide: TemplateId) -> u8 {
        if let Some(&origin) = self.c().templates.guide_origins.get(&guide) {
            return self.guide_precedence(origin);
        }
        let Some(signature) = self.template(guide).function.and_then(|it| self.as_function(it.ty)) else { return 0 };
        let class = match self.kind(signature.result) {
            TypeKind::Dependent(Form::Instance, &[Arg::Template(class), ..]) => Some(class),
            _ => None,
        };
        match self.c().guide_params.get(&guide) {
            Some(&count) => u8::from(self.template(guide).header.params.len() == count),
            None if class.is_none_or(|class| self.template(class).guides.contains(&Callable::Template(guide))) => 3,
            None => 1 + u8::from(signature.params == [signature.result]),
        }
    }
}
