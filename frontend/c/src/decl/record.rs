//! Structs, unions and classes: their members.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Access, Dependence, Friend, Site};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{self, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{Field, RecordId, Type, TypeKind};

use super::layout::Unplaced;
use super::{Attributes, Declarator, Specifiers, StorageClass};
use crate::HasState;
use crate::{Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Parses a struct, union or class specifier. `instance` is the record that is being instantiated from it, if any.
    pub(crate) fn record_specifier(&mut self, instance: Option<RecordId<'a>>, is_friend: bool) -> Result<Type> {
        let start = self.at;
        let key = self.bump();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (id, span) = match instance {
            Some(id) => {
                self.seek(self.declared_name(self.at).map_or(self.at, |name| name.last + 1));
                if self.is(n::LT) {
                    self.seek(self.arguments_end());
                }
                (id, key.span)
            }
            None if self.at_compound_id() => {
                let named = self.without_access(Self::id)?;
                let ty = self.type_named(&named)?;
                match self.as_record(ty) {
                    Some(id) => (id, named.span),
                    None => return Ok(ty),
                }
            }
            None if self.is_name(self.token) => {
                let name = self.bump();
                let is_here = self.at_record_body() || self.is(n::SEMICOLON) && !is_friend;
                (self.tagged_record(name.name, key.name == n::UNION, is_here, name.span)?, name.span)
            }
            None if self.at_record_body() => (self.cx.new_record(n::EMPTY, key.span).0, key.span),
            None => return Err(self.expected("a name or `{`")),
        };
        let ty = self.intern_type(TypeKind::Record(id));
        self.depend_on_tag(self.records[id].home, self.at_record_body());
        if instance.is_none() && self.at_record_body() && self.is_deferrable(id, start) {
            self.skip_class_definition();
            self.cx.records[id].class.definition = Some(Site { tokens: &self.tokens[start..], ..self.site() });
        } else if instance.is_some() || self.at_record_body() {
            if self.records[id].is_complete || self.records[id].class.is_open {
                return Err(self.redefinition(self.records[id].name, span, self.records[id].span));
            }
            self.cx.records[id].is_union = key.name == n::UNION;
            self.cx.records[id].class.has_private_fields = false;
            let access = if key.name == n::CLASS { Access::Private } else { Access::Public };
            let outer = (std::mem::take(&mut self.needs_type), std::mem::take(&mut self.in_angles));
            let home = self.records[id].home;
            let is_outside = instance.is_none()
                && home != self.home_scope()
                && self.scopes.all[self.scope].kind == ScopeKind::Template;
            let scope = if is_outside { self.scope_inside(home) } else { self.scope };
            let result = self.within(scope, |this| this.define_record(id, attributes, access, instance.is_some()));
            (self.needs_type, self.in_angles) = outer;
            result?;
        }
        Ok(ty)
    }

    /// The position after the template arguments of a specialisation's name, which a body or its bases follow.
    fn arguments_end(&self) -> usize {
        let is_end = |&at: &usize| {
            let follows_angle = matches!(self.token_before(at).name, n::GT | n::SHR);
            let is_body = self.token_at(at).name == n::LBRACE
                && !matches!(self.token_at(self.group_end(at)).name, n::GT | n::SHR | n::COMMA | n::DOT | n::LPAREN);
            self.token_at(at).name == n::EMPTY
                || follows_angle && (is_body || matches!(self.token_at(at).name, n::COLON | n::FINAL))
        };
        std::iter::successors(Some(self.at + 1), |&at| Some(self.group_end(at))).find(is_end).unwrap_or(self.at)
    }

    /// Whether this defines a named member class of a template's instance, and nothing else. Such a class is
    /// instantiated only when it must be complete.
    fn is_deferrable(&mut self, id: RecordId<'a>, start: usize) -> bool {
        let is_alone =
            start == 0 || matches!(self.token_before(start).name, n::SEMICOLON | n::LBRACE | n::RBRACE | n::COLON);
        let is_member = self
            .class_of_scope(self.scope)
            .is_some_and(|class| self.frame.function.is_none() && self.is_instantiated_class(class));
        let ends_there = |this: &mut Self| {
            while !matches!(this.token.name, n::LBRACE | n::EMPTY) {
                this.skip_group();
            }
            this.token_at(this.group_end(this.at)).name == n::SEMICOLON
        };
        is_alone && is_member && self.records[id].name != n::EMPTY && self.looking_ahead(ends_there)
    }

    fn at_record_body(&self) -> bool {
        let after_final = self.peek(usize::from(self.cpp && self.is(n::FINAL)));
        after_final == n::LBRACE || self.cpp && after_final == n::COLON
    }

    fn tagged_record(&mut self, name: Name, is_union: bool, is_here: bool, span: Span) -> Result<RecordId<'a>> {
        let earlier =
            if is_here { self.bound_in(self.scope, scope::tag(name)) } else { self.cx.lookup(scope::tag(name)) };
        // In a template, `struct X` declared the class when the template was defined, so any later one is the same.
        let earlier = earlier.or_else(|| {
            (!is_here).then(|| {
                self.at_point_of_instantiation(|this| {
                    this.bound_in(this.namespace_around(this.scope), scope::tag(name))
                })
            })?
        });
        // A header may declare one of the library's classes before it includes the definition.
        if self.cpp
            && earlier.is_none()
            && self.scope == self.scopes.file
            && self.is(n::SEMICOLON)
            && let Some(Symbol::Type(ty)) = self.cx.find_own(self.cx.scopes.library, name).map(|found| found.symbol)
            && let Some(id) = self.as_record(ty)
        {
            return Ok(id);
        }
        // Pascal's records and C++'s injected names have no tag.
        let untagged = if is_here { None } else { self.cx.lookup(name) }.filter(|it| {
            matches!(it.symbol, Symbol::Type(ty) if self.as_record(ty).is_some_and(|id| self.records[id].name == name && (self.cpp || self.records[id].is_complete && earlier.is_none())))
        });
        if let Some(earlier) = untagged.or(earlier) {
            return match earlier.symbol {
                Symbol::Type(ty)
                    if let Some(id) = self
                        .as_record(ty)
                        .filter(|&id| self.records[id].is_union == is_union || untagged.is_some()) =>
                {
                    Ok(id)
                }
                _ => Err(self.redefinition(name, span, earlier.span)),
            };
        }
        let outside_classes = self
            .scope_chain(self.scope)
            .find(|&it| matches!(self.scopes.all[it].kind, ScopeKind::Block | ScopeKind::Namespace));
        let home = outside_classes.filter(|_| !is_here).unwrap_or(self.scope);
        let (id, ty) = self.cx.new_record(name, span);
        self.cx.records[id].home = home;
        self.cx.records[id].is_union = is_union;
        self.bind_tag(home, name, ty, span).map(|()| id)
    }

    /// Binds a tag. In C++ a tag is also an ordinary name, unless a variable or a function has that name.
    pub(super) fn bind_tag(&mut self, scope: ScopeId, name: Name, ty: Type, span: Span) -> Result<()> {
        if name == n::EMPTY {
            return Ok(());
        }
        self.cx.bind(scope, scope::tag(name), Symbol::Type(ty), span);
        match self.bound_in(scope, name) {
            Some(earlier) if self.cpp && matches!(earlier.symbol, Symbol::Type(_) | Symbol::Cpp(Cpp::Template(_))) => {
                Err(self.redefinition(name, span, earlier.span))
            }
            None if self.cpp => {
                self.cx.bind(scope, name, Symbol::Type(ty), span);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn define_record(
        &mut self,
        id: RecordId<'a>,
        mut attributes: Attributes,
        access: Access,
        is_instance: bool,
    ) -> Result<()> {
        let mut scope = self.scope;
        if self.cpp {
            let ty = self.intern_type(TypeKind::Record(id));
            let name = self.records[id].name;
            let span = self.records[id].span;
            let has_arguments = is_instance || self.scopes.all[scope].kind == ScopeKind::Template;
            scope =
                self.cx.new_scope(ScopeKind::Members(ty), if has_arguments { scope } else { self.cx.records[id].home });
            self.cx.records[id].members = Some(scope);
            self.cx.records[id].class.is_final = self.eat(n::FINAL);
            if name != n::EMPTY {
                self.cx.bind(scope, name, Symbol::Type(ty), span);
            }
            self.cx.records[id].class.is_open = true;
            let bases = self.within(scope, |this| this.base_classes(id, scope, access));
            self.cx.records[id].class.is_open = false;
            bases?;
        }
        self.cx.records[id].class.is_open = true;
        self.cx.records[id].class.access = access;
        let mut fields = Vec::new();
        let errors = self.error_count();
        let result = self.within(scope, |this| {
            this.bracketed(n::LBRACE, n::RBRACE, |this| {
                this.members(id, &mut fields);
                Ok(())
            })
        });
        self.cx.records[id].class.is_open = false;
        result.and_then(|()| self.type_attributes(&mut attributes))?;
        // A tentative parse may drop its errors, so no layout may be made from a definition that had one.
        if (self.tentative_depth > 0 || is_instance) && self.error_count() > errors {
            return Err(gpuc_frontend_core::context::Failed);
        }
        self.lay_out(id, fields, attributes)?;
        self.check_assumed_offsets(id)?;
        if self.cpp { self.within(scope, |this| this.finish_class(id)) } else { Ok(()) }
    }

    /// Parses the attributes after the `}` that apply to the type, and not to what is declared with it.
    fn type_attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        if matches!(self.token.name, n::ATTRIBUTE | n::ALIGN) { self.attributes(attributes) } else { Ok(()) }
    }

    fn members(&mut self, id: RecordId<'a>, fields: &mut Vec<Unplaced>) {
        while !self.is(n::RBRACE) && !self.at_end() {
            if self.peek(1) == n::COLON
                && let Some(access) = self.access_specifier()
            {
                self.cx.records[id].class.access = access;
                self.bump();
                continue;
            }
            self.eat(n::GNU_EXTENSION);
            let position = self.scopes.position();
            let start = self.at;
            let count = fields.len();
            let mark = self.c().packs.mentions.len();
            let mut read =
                |this: &mut Self| this.member_declaration(id, fields).and_then(|()| this.check_expanded(mark));
            let result =
                self.independently(|this| if this.has_host() { this.cuda_member(id, read) } else { read(this) });
            if result.is_err() {
                self.recover(start);
            }
            let class = &mut self.cx.records[id].class;
            class.has_private_fields |= class.access != Access::Public && fields.len() > count;
            if self.cpp {
                self.note_access(id, position);
            }
        }
    }

    fn member_declaration(&mut self, id: RecordId<'a>, fields: &mut Vec<Unplaced>) -> Result<()> {
        if let Some(result) = self.common_declaration() {
            return result;
        }
        if self.keyword() == n::TEMPLATE {
            return self.template_declaration();
        }
        let specifiers = self.declaration_specifiers()?;
        if self.eat(n::SEMICOLON) {
            if let (true, Some(friend)) = (specifiers.is_friend, self.as_record(specifiers.ty)) {
                self.befriend(Friend::Class(friend));
            }
            let is_anonymous = !specifiers.is_friend
                && self.as_record(specifiers.ty).is_some_and(|inner| self.records[inner].name == n::EMPTY);
            let blank = self.blank_declarator(&specifiers);
            return if is_anonymous { self.field_declaration(id, &specifiers, &blank, fields) } else { Ok(()) };
        }
        loop {
            let declarator = if self.is(n::COLON) {
                self.blank_declarator(&specifiers)
            } else {
                self.named_declarator(&specifiers)?
            };
            match specifiers.storage {
                StorageClass::Typedef if self.cpp => self.typedef(&declarator)?,
                _ if self.cpp && self.as_function(declarator.ty).is_some() => {
                    let is_known_friend =
                        specifiers.is_friend && (declarator.id.args.is_some() || declarator.id.qualifier.is_some());
                    if is_known_friend {
                        // The friend may be a host function, which gpuc has skipped.
                        if let Ok(friend) = self.tentative(|this| this.named_instance(&declarator)) {
                            self.befriend(Friend::Function(friend));
                        }
                    } else if self.function(&specifiers, &declarator)? {
                        return Ok(());
                    }
                }
                StorageClass::Static if self.cpp => {
                    _ = self.variable_declaration(&specifiers, &declarator, &mut Vec::new())?
                }
                StorageClass::None => self.field_declaration(id, &specifiers, &declarator, fields)?,
                _ => return self.fail(Code::Declaration, specifiers.span, "a field has no storage class"),
            }
            if !self.eat(n::COMMA) {
                return self.expect(n::SEMICOLON).map(drop);
            }
        }
    }

    fn field_declaration(
        &mut self,
        id: RecordId<'a>,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        fields: &mut Vec<Unplaced>,
    ) -> Result<()> {
        let name = declarator.id.name;
        let span = declarator.id.span;
        let ty = declarator.ty;
        let mut attributes = declarator.attributes;
        let is_anonymous = name == n::EMPTY && self.as_record(ty).is_some();
        let is_flexible = matches!(self.kind(ty), TypeKind::Array { length: None, .. });
        if self.cpp {
            self.check_field(id, specifiers, declarator)?;
        }
        self.require_concrete(self.element(ty).filter(|_| is_flexible).unwrap_or(ty), span)?;
        let width = (!is_anonymous && self.eat(n::COLON)).then(|| self.bit_width(ty, name)).transpose()?;
        if !is_anonymous {
            self.attributes(&mut attributes)?;
        }
        let field = Field { name, ty, offset: 0, bits: None, span };
        let names =
            self.as_record(ty).filter(|_| is_anonymous).map_or_else(|| vec![field], |inner| self.named_fields(inner));
        for named in names.into_iter().filter(|named| named.name != n::EMPTY) {
            self.declare_field(id, named)?;
            self.cx.set_dependence(
                self.scope,
                named.name,
                if is_anonymous { Dependence::MaybeType } else { declarator.dependence },
            );
        }
        if name != n::EMPTY || is_anonymous {
            if self.cpp && !is_anonymous && matches!(self.token.name, n::EQ | n::LBRACE) {
                let position = self.records[id].fields.len();
                let site = self.site();
                self.cx.records[id].class.defaults.push((position, site));
                self.seek(self.element_end(self.at));
            }
            self.cx.records[id].fields.push(field);
        }
        self.cx.records[id].class.mutables.extend(specifiers.is_mutable.then_some(name));
        fields.push(Unplaced { field, width, attributes });
        Ok(())
    }

    fn declare_field(&mut self, id: RecordId<'a>, field: Field) -> Result<()> {
        if let Some(first) = self.cx.c_mut().field_names.insert((id, field.name), field.span) {
            return Err(self.redefinition(field.name, field.span, first));
        }
        if self.cpp {
            let owner = self.intern_type(TypeKind::Record(id));
            self.cx.bind(self.cx.scope, field.name, Symbol::Cpp(Cpp::Field(owner)), field.span);
        }
        Ok(())
    }

    fn bit_width(&mut self, ty: Type, name: Name) -> Result<u64> {
        let (width, span) = self.integer_constant()?;
        if !self.is_integral(ty) && !matches!(self.kind(ty), TypeKind::Enum(_)) {
            return self.fail(Code::Type, span, format!("a bit-field cannot be of type `{}`", self.type_text(ty)));
        }
        let widths = i128::from(name != n::EMPTY)..=8 * i128::from(self.size_of(ty));
        if !widths.contains(&width) {
            return self.fail(
                Code::Range,
                span,
                format!("this bit-field can have {} to {} bits", widths.start(), widths.end()),
            );
        }
        Ok(width as u64)
    }

    /// A field by name, with its offset from this record's start even if it lies in an anonymous member.
    pub(crate) fn find_field(&self, id: RecordId<'a>, name: Name) -> Option<Field> {
        self.records[id].fields.iter().find_map(|&field| match field.name {
            n::EMPTY => self.find_field(self.as_record(field.ty)?, name).map(|inner| Field {
                offset: field.offset + inner.offset,
                ty: inner.ty.with(field.ty.qualifiers()),
                ..inner
            }),
            own => (own == name).then_some(field),
        })
    }

    /// The position of the field of this name, or of the anonymous member that holds it.
    pub(crate) fn field_position(&self, id: RecordId<'a>, name: Name) -> Option<usize> {
        self.records[id].fields.iter().position(|field| match field.name {
            n::EMPTY => self.as_record(field.ty).is_some_and(|inner| self.find_field(inner, name).is_some()),
            own => own == name,
        })
    }

    /// All the fields that [`Self::find_field`] can find.
    pub(crate) fn named_fields(&self, id: RecordId<'a>) -> Vec<Field> {
        let expand = |&field: &Field| match self.as_record(field.ty).filter(|_| field.name == n::EMPTY) {
            Some(inner) => self
                .named_fields(inner)
                .into_iter()
                .map(|it| Field { offset: field.offset + it.offset, ..it })
                .collect(),
            None => vec![field],
        };
        self.records[id].fields.iter().flat_map(expand).collect()
    }

    /// Makes sure that objects of this type can exist, instantiating it if it is a template's.
    #[inline]
    pub(crate) fn require_complete(&mut self, ty: Type, span: Span) -> Result<()> {
        if ty.is_arithmetic()
            || self.complete(ty, span)? && !self.as_record(ty).is_some_and(|id| self.is_defined_later(id))
        {
            return Ok(());
        }
        match self.as_record(ty).and_then(|id| self.records[id].class.parse_errors) {
            Some(diagnostics) => Err(self.report_unreadable(&self.type_text(ty), diagnostics, span)),
            None if self.is_dependent(ty) => self
                .check_expanded(0)
                .and(Err(gpuc_frontend_core::context::Failed))
                .or_else(|_| self.fail(Code::Type, span, "this type is not known here")),
            None => self.fail(Code::Type, span, format!("the type `{}` is incomplete", self.type_text(ty))),
        }
    }

    /// Makes sure that a variable or a field can have this type.
    pub(crate) fn require_concrete(&mut self, ty: Type, span: Span) -> Result<()> {
        self.require_complete(ty, span)?;
        if self.cpp && self.is_abstract(ty) {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` is abstract, so it has no objects of its own", self.type_text(ty)),
            );
        }
        Ok(())
    }

    /// Whether a body that is no template's stands before the class's definition, although it is read after it.
    fn is_defined_later(&self, id: RecordId<'a>) -> bool {
        let class = &self.records[id].class;
        self.is_substituting()
            && !self.is_templated(self.records[id].members.unwrap_or(self.scopes.file))
            && self.scopes.all[self.records[id].home].kind == ScopeKind::Namespace
            && self.c().point_of_use.is_some_and(|point| class.completed_at > point)
    }

    /// Whether the type is complete, once it has been instantiated if it can be.
    pub(crate) fn complete(&mut self, ty: Type, span: Span) -> Result<bool> {
        Ok(match self.kind(ty) {
            TypeKind::Record(id) => {
                if !self.records[id].is_complete {
                    self.instantiate_class(id, span)?;
                }
                self.records[id].is_complete && self.records[id].class.parse_errors.is_none()
            }
            TypeKind::Array { element, length, .. } => {
                length.is_some() && gpuc_base::with_stack(|| self.complete(element, span))?
            }
            TypeKind::Function(_) | TypeKind::Dependent(..) => false,
            _ => !matches!(ty.unqualified(), Type::VOID | Type::AUTO | Type::DECLTYPE_AUTO),
        })
    }
}
