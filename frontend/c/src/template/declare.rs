//! Declarations that start with `template`: templates, specialisations and explicit instantiations.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Friend, Site};
use gpuc_frontend_core::entity::{Body, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{RecordId, TypeKind};
use gpuc_middle::Linkage;

use super::{Arg, Header, Kind, TemplateId, flattened};
use crate::decl::{Attributes, Declarator};
use crate::name::Id;
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn template_declaration(&mut self) -> Result<()> {
        let is_extern = self.eat(n::EXTERN);
        let word = self.bump();
        if self.scopes.all[self.home_scope()].kind == ScopeKind::Block {
            return self.fail(Code::Misplaced, word.span, "a template cannot be declared in a block");
        }
        if !self.is(n::LT) {
            return self.without_access(|this| this.explicit_instantiation(is_extern));
        }
        if self.peek(1) == n::GT {
            self.seek(self.at + 2);
            return self.nested(Self::explicit_specialisation);
        }
        self.with_header(Self::templated_declaration)
    }

    fn templated_declaration(&mut self, header: Header<'a>) -> Result<()> {
        if self.is_keyword(n::CONCEPT) {
            return self.concept_definition(header);
        }
        if self.is(n::USING) {
            let (name, ty) = self.unevaluated(Self::alias)?;
            let alias =
                self.declare_template(Kind::Alias, &Id::plain(name.name, name.span), header, self.home_scope())?;
            self.template_mut(alias).target = Some(Arg::Type(ty));
            self.template_mut(alias).drops_arguments = self.may_drop_arguments(ty, header.params.len());
            return self.expect(n::SEMICOLON).map(drop);
        }
        let is_friend = self.is_friend_declaration();
        if let Some(owner) = self.dependent_owner()? {
            if is_friend {
                self.befriend(Friend::MemberOf(owner.0, owner.2));
                self.seek(self.statement_end(self.at));
            } else {
                self.keep_outer_member(header, owner);
            }
            return Ok(());
        }
        if self.at_class_head(self.at + usize::from(is_friend)) {
            return self.class_template(header);
        }
        if self.at_deduction_guide() {
            return self.deduction_guide();
        }
        if !self.declared_name(self.at).is_some_and(|name| name.is_function) {
            return self.variable_template(header);
        }
        let (specifiers, declarator) = self.function_head()?;
        self.function_template(&specifiers, &declarator).map(drop)
    }

    fn is_friend_declaration(&self) -> bool {
        self.class_of_scope(self.home_scope()).is_some()
            && self.tokens[self.at..]
                .iter()
                .take_while(|it| !matches!(it.name, n::LBRACE | n::SEMICOLON | n::LT | n::OPERATOR))
                .any(|it| it.name == n::FRIEND)
    }

    pub(crate) fn function_head(&mut self) -> Result<(crate::decl::Specifiers, Declarator<'a>)> {
        let mark = self.c().packs.mentions.len();
        let head = self.unevaluated(|this| {
            let specifiers = this.declaration_specifiers()?;
            Ok((specifiers, this.named_declarator(&specifiers)?))
        })?;
        self.check_expanded(mark)?;
        if self.as_function(head.1.ty).is_none() {
            return self.unsupported(
                head.1.id.span,
                "a variable template with its initialiser in round brackets is not supported",
            );
        }
        Ok(head)
    }

    /// Whether the tokens at `at` declare a class, and do not merely start with its name.
    fn at_class_head(&self, at: usize) -> bool {
        if !matches!(self.token_at(at).name, n::CLASS | n::STRUCT | n::UNION) {
            return false;
        }
        let Some(name) = self.declared_name(at).filter(|name| !name.is_function) else { return false };
        let mut before =
            std::iter::successors(Some(at), |&at| Some(self.group_end(at))).take_while(|&at| at < name.start);
        before.all(|at| !self.is_name(self.tokens[at]))
    }

    fn concept_definition(&mut self, header: Header<'a>) -> Result<()> {
        self.bump();
        let name = self.expect_name()?;
        self.attributes(&mut Attributes::default())?;
        self.expect(n::EQ)?;
        let constraint = self.holding_names(true, Self::conditional)?;
        if constraint.ty.is_error() {
            return Err(Failed);
        }
        let concept =
            self.declare_template(Kind::Concept, &Id::plain(name.name, name.span), header, self.home_scope())?;
        self.template_mut(concept).target = Some(self.arg_of(constraint));
        self.cx.c_mut().has_concepts = true;
        self.expect(n::SEMICOLON).map(drop)
    }

    /// The template that a declaration means: an earlier one, or a new one.
    fn declare_template(&mut self, kind: Kind, id: &Id<'a>, header: Header<'a>, home: ScopeId) -> Result<TemplateId> {
        let earlier = match id.qualifier {
            Some(scope) => self.meaning_in(scope, id.name).map(|symbol| (symbol, Span::NONE)),
            None => self.at_point_of_instantiation(|this| this.bound_in(home, id.name)).map(|it| (it.symbol, it.span)),
        };
        match earlier {
            Some((Symbol::Cpp(Cpp::Template(known)), first))
                if self.template(known).kind == kind && kind != Kind::Concept =>
            {
                let params = self.template(known).header.params;
                if !self.are_same_params(params, header.params, true) {
                    return Err(self.redefinition(id.name, id.span, first));
                }
                self.check_header(&header, Some(self.template(known).header), id.span)?;
                self.merge_header(known, &header);
                Ok(known)
            }
            None | Some((Symbol::Error, _)) if id.qualifier.is_none() => {
                self.check_header(&header, None, id.span)?;
                let template = self.new_template(kind, id.name, id.span, home, header);
                self.cx.bind(home, id.name, Symbol::Cpp(Cpp::Template(template)), id.span);
                Ok(template)
            }
            Some((Symbol::Cpp(Cpp::Unreadable(diagnostics)), _)) => {
                Err(self.report_unreadable(self.text(id.name), diagnostics, id.span))
            }
            other => Err(self.redefinition(id.name, id.span, other.map_or(Span::NONE, |it| it.1))),
        }
    }

    /// Parses a template's name in its declaration. Its arguments are parsed, and not applied.
    fn declared_template_name(&mut self) -> Result<Id<'a>> {
        let last = self.declared_name(self.at).map_or(self.at, |name| name.last);
        let mut qualifier = self.eat(n::SCOPE).then_some(self.scopes.file);
        while self.at < last {
            let id = self.id_part(qualifier)?;
            qualifier = Some(self.scope_of(&id)?);
            self.expect(n::SCOPE)?;
        }
        let name = self.expect_name()?;
        let args = self
            .is(n::LT)
            .then(|| self.without_access(|this| this.unevaluated(Self::template_arguments)))
            .transpose()?;
        Ok(Id { qualifier, args, ..Id::plain(name.name, name.span) })
    }

    /// The class template or variable template that a specialisation names.
    fn primary_template(&mut self, id: &Id<'a>) -> Result<TemplateId> {
        let symbol = match id.qualifier {
            Some(scope) => self.meaning_in(scope, id.name),
            None => self.meaning(id.name),
        };
        match symbol {
            Some(Symbol::Cpp(Cpp::Template(template))) => Ok(template),
            Some(Symbol::Type(ty))
                if let Some((template, _)) = self.as_record(ty).and_then(|it| self.records[it].class.instance) =>
            {
                Ok(template)
            }
            _ => Err(self.unusable(&Id { symbol, ..*id })),
        }
    }

    /// Declares a template or a partial specialisation, with its definition if `is_defined`.
    fn declare_pattern(&mut self, kind: Kind, id: &Id<'a>, mut header: Header<'a>, is_defined: bool) -> Result<()> {
        if let Some(owner) = id.qualifier {
            header.site.scope = self.within(header.site.scope, |this| this.scope_inside(owner));
        }
        let template = match id.args {
            Some(args) => self.partial_specialisation(id, args, header)?,
            None => self.declare_template(kind, id, header, self.home_scope())?,
        };
        // The template's own name is declared by now, and its body must see it.
        header.site.point_of_definition = self.site().point_of_definition;
        if is_defined {
            if self.template(template).definition.is_some() && kind == Kind::Class && id.qualifier.is_none() {
                return Err(self.redefinition(id.name, id.span, self.template(template).span));
            }
            // A member template that is specialised for one instance of its class loses the class's own patterns.
            if id.args.is_none()
                && id.qualifier.is_some_and(|owner| self.is_templated(owner))
                && !self.c().reads_outer_member
            {
                self.template_mut(template).partials.clear();
            }
            self.template_mut(template).definition = Some(header);
            self.template_mut(template).span = id.span;
        }
        Ok(())
    }

    fn partial_specialisation(&mut self, id: &Id<'a>, args: &'a [Arg<'a>], header: Header<'a>) -> Result<TemplateId> {
        let primary = self.primary_template(id)?;
        let bound = self.bind_arguments(primary, args, id.span)?;
        let target = Arg::Pack(bound.map_or(args, |bound| self.list(&flattened(&bound))));
        self.check_partial(primary, &header, target, id.span)?;
        let target = Some(target);
        let is_same = |this: &Self, &known: &TemplateId| {
            let known = this.template(known);
            let shape = |header: Header<'a>| header.params.iter().map(|it| (it.sort, it.is_pack, it.ty));
            known.target == target
                && known.header.constraint == header.constraint
                && shape(known.header).eq(shape(header))
        };
        if let Some(&known) = self.template(primary).partials.iter().find(|known| is_same(self, known)) {
            return Ok(known);
        }
        let data = self.template(primary);
        let partial = self.new_template(data.kind, id.name, id.span, data.home, header);
        self.template_mut(partial).target = target;
        self.template_mut(primary).partials.push(partial);
        Ok(partial)
    }

    fn class_template(&mut self, header: Header<'a>) -> Result<()> {
        let is_friend = self.eat(n::FRIEND);
        let start = self.at;
        self.seek(
            self.declared_name(start)
                .map_or(start + 1, |it| it.start - usize::from(self.token_before(it.start).name == n::SCOPE)),
        );
        let id = self.declared_template_name()?;
        if is_friend {
            let home = self.namespace_around(self.scope);
            let is_known = id.qualifier.is_some()
                || self
                    .meaning(id.name)
                    .is_some_and(|it| matches!(it, Symbol::Type(_) | Symbol::Cpp(Cpp::Template(_))));
            let header = Header { site: Site { scope: home, tokens: &self.tokens[start..], ..header.site }, ..header };
            let template = if is_known {
                self.primary_template(&id)?
            } else {
                self.declare_template(Kind::Class, &id, header, home)?
            };
            self.befriend(Friend::Template(template));
        } else {
            let is_defined = !self.is(n::SEMICOLON);
            self.declare_pattern(Kind::Class, &id, header, is_defined)?;
            if is_defined {
                self.skip_class_definition();
            }
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Skips a class's bases, its body and the attributes after that.
    pub(crate) fn skip_class_definition(&mut self) {
        while !matches!(self.token.name, n::SEMICOLON | n::EMPTY | n::RBRACE) {
            let is_body = self.is(n::LBRACE)
                && !matches!(self.token_at(self.group_end(self.at)).name, n::GT | n::SHR | n::COMMA | n::DOT);
            self.skip_group();
            if is_body && matches!(self.token.name, n::SEMICOLON | n::EMPTY) {
                return;
            }
        }
    }

    fn variable_template(&mut self, header: Header<'a>) -> Result<()> {
        let start = self.at;
        let name = self.declared_name(start).ok_or_else(|| self.expected("a declaration"))?;
        let is_extern = self.tokens[start..name.start].iter().any(|token| token.name == n::EXTERN);
        self.seek(name.start);
        let id = self.declared_template_name()?;
        self.declare_pattern(Kind::Variable, &id, header, !is_extern)?;
        while !matches!(self.token.name, n::SEMICOLON | n::EMPTY | n::RBRACE) {
            self.skip_group();
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Reads the declaration here as that of a variable template's instance.
    pub(super) fn variable_of_template(
        &mut self,
        template: TemplateId,
        args: &'a [Arg<'a>],
        is_lazy: bool,
    ) -> Result<VariableId<'a>> {
        let specifiers = self.specifiers()?;
        let declarator = self.instance_declarator(&specifiers)?;
        let home = self.template(template).home;
        let variable = self.new_static(&specifiers, &declarator, home);
        self.cx.c_mut().templates.variable_instances.insert(variable, (template, args));
        if !self.is_in_instance() {
            let symbol = self.arena.alloc_str(&crate::mangle::variable(self.cx, variable).text);
            self.cx.variables[variable].symbol = Some(symbol);
        }
        self.template_mut(template).instances.insert(args, Symbol::Variable(variable));
        self.define_static(variable, &specifiers, &declarator, is_lazy).map(|()| variable)
    }

    fn explicit_specialisation(&mut self) -> Result<()> {
        if self.is(n::TEMPLATE) {
            return self.template_declaration();
        }
        if self.at_class_head(self.at) {
            return self.class_specialisation();
        }
        let name = self.declared_name(self.at).ok_or_else(|| self.expected("a declaration"))?;
        if !name.is_function && self.token_at(name.last + 1).name == n::LT {
            let id = self.looking_ahead(|this| {
                this.seek(name.start);
                this.declared_template_name()
            })?;
            let template = self.primary_template(&id)?;
            let bound = self.bind_arguments(template, id.args.unwrap_or(&[]), id.span)?.ok_or(Failed)?;
            self.variable_of_template(template, self.list(&flattened(&bound)), false)?;
            return self.expect(n::SEMICOLON).map(drop);
        }
        let specifiers = self.declaration_specifiers()?;
        let declarator = self.without_access(|this| this.named_declarator(&specifiers))?;
        if self.as_function(declarator.ty).is_none() {
            self.variable_declaration(&specifiers, &declarator, &mut Vec::new())?;
            return self.expect(n::SEMICOLON).map(drop);
        }
        let id = self.named_instance(&declarator)?;
        let function = &mut self.cx.functions[id];
        if function.cpp.is_instantiated {
            if matches!(function.body, Body::Checked(_)) {
                return self.fail(
                    Code::Declaration,
                    declarator.id.span,
                    "this specialisation comes after a use that instantiated the template",
                );
            }
            function.body = Body::Missing;
            function.cpp.deferred = None;
            function.cpp.is_instantiated = false;
            function.cpp.is_deleted = false;
            function.cpp.exceptions = declarator.exceptions;
            function.linkage = if function.is_file_local { Linkage::Internal } else { Linkage::Linkable };
        }
        self.add_function_attributes(id, &specifiers, &declarator);
        if self.function_definition(id, &declarator)? { Ok(()) } else { self.expect(n::SEMICOLON).map(drop) }
    }

    fn class_specialisation(&mut self) -> Result<()> {
        let start = self.position();
        self.seek(
            self.declared_name(self.at)
                .map_or(self.at + 1, |it| it.start - usize::from(self.token_before(it.start).name == n::SCOPE)),
        );
        let id = self.without_access(Self::id)?;
        let record = self.type_named(&id).map(|ty| self.as_record(ty))?.ok_or_else(|| self.unusable(&id))?;
        if self.records[record].is_complete {
            let what = if self.records[record].class.is_specialised {
                "is defined twice"
            } else {
                "is specialised after a use that instantiated it"
            };
            let ty = self.intern_type(TypeKind::Record(record));
            return self.fail(Code::Redefinition, id.span, format!("`{}` {what}", self.type_text(ty)));
        }
        self.cx.records[record].class.is_specialised = true;
        self.cx.records[record].span = id.span;
        if !self.is(n::SEMICOLON) {
            self.go_to(start);
            let home = self.records[record].home;
            let scope = if self.is_in_instance() { self.scope_inside(home) } else { home };
            self.within(scope, |this| this.record_specifier(Some(record), false))?;
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    fn explicit_instantiation(&mut self, is_extern: bool) -> Result<()> {
        if self.at_class_head(self.at) {
            let specifiers = self.specifiers()?;
            if let (false, Some(record)) = (is_extern, self.as_record(specifiers.ty)) {
                self.require_complete(specifiers.ty, specifiers.span)?;
                self.cx.c_mut().instantiated_classes.push(record);
            }
            return self.expect(n::SEMICOLON).map(drop);
        }
        let specifiers = self.declaration_specifiers()?;
        let declarator = self.named_declarator(&specifiers)?;
        match declarator.id.symbol {
            _ if is_extern => {}
            Some(Symbol::Variable(variable)) => {
                self.require_value(variable, declarator.id.span)?;
                self.export_variable(variable);
            }
            _ => self.named_instance(&declarator).map(|function| self.export_instance(function))?,
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Makes the device functions of an explicitly instantiated class part of the module.
    pub(crate) fn export_members(&mut self, record: RecordId<'a>) {
        let names: Vec<Name> = self.records[record].members.map_or(Vec::new(), |members| self.names_in(members));
        for name in names {
            for &callable in self.declared_functions(record, name) {
                if let Callable::Function(id) = callable
                    && let info = self.functions[id].cpp
                    && info.owner == Some(record)
                    && !(info.is_defaulted || info.is_deleted || info.is_shared_with_host || info.is_host)
                    && self.has_definition(id)
                    && self.meets_own_constraint(id)
                {
                    self.export_instance(id);
                }
            }
        }
    }
}
