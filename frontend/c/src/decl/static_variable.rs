//! Variables with static storage: the device's, and the host's.

use gpuc_base::{Code, Diagnostic};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::entity::{FunctionId, Storage, VariableId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::token::Token;
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use gpuc_middle::{Linkage, Space};

use super::{Declarator, Specifiers, StorageClass};
use crate::{HasState, Parser};

/// The value of a variable in a template's instance, which is read when the variable is first named.
#[derive(Clone, Copy)]
pub enum UnreadValue<'a> {
    Initialiser(Site<'a>, Specifiers),
    /// The variable is a member of this class, and may be defined outside it.
    Outside(RecordId<'a>),
    /// Reading the value gave the kept diagnostics with this index.
    Wrong(u32),
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn static_variable(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> Result<VariableId<'a>> {
        let place = self.shared_place(specifiers, declarator)?;
        if let Some(&known) = place.and_then(|place| self.c().shared_statics.get(&place)) {
            self.seek(self.element_end(self.at));
            return self.declare_name(declarator.id.name, Symbol::Variable(known), declarator.id.span).map(|()| known);
        }
        let id = self.declare_static(specifiers, declarator)?;
        self.cx.c_mut().shared_statics.extend(place.map(|place| (place, id)));
        let is_lazy = self.class_of_scope(self.home_scope()).is_some() && self.is_in_instance();
        self.define_static(id, specifiers, declarator, is_lazy).map(|()| id)
    }

    /// Some code is read more than once, and must not declare a new variable each time. This returns what identifies
    /// the declaration in the constructor or the destructor of a class with virtual bases, and refuses it elsewhere.
    fn shared_place(
        &self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> Result<Option<(FunctionId<'a>, *const Token)>> {
        let is_own =
            specifiers.storage != StorageClass::Extern && !specifiers.is_constexpr && !declarator.ty.is_const();
        let Some(current) = self.frame.function.filter(|_| self.cpp && is_own) else { return Ok(None) };
        let is_repeated = |id: FunctionId<'a>| {
            let function = &self.functions[id];
            function.cpp.owner.is_some_and(|owner| {
                matches!(function.name, n::CONSTRUCTOR | n::DESTRUCTOR)
                    && !self.records[owner].class.virtual_bases.is_empty()
                    || self.c().closures.get(&owner).is_some_and(|closure| closure.is_in_default)
            })
        };
        let mut around = self.scope_chain(self.scope).filter_map(|scope| self.c().function_scopes.get(&scope).copied());
        match around.find(|&id| is_repeated(id)) {
            None => Ok(None),
            Some(id) if id == current && self.c().body.closure.is_none() => {
                let original = self.c().virtuals.originals.get(&id).map_or(id, |it| it.0);
                Ok(Some((original, self.rest().as_ptr())))
            }
            Some(_) => self.unsupported(
                declarator.id.span,
                "a static variable is not supported in a lambda of a default argument, of a default member initialiser, or \
                 of a constructor or a destructor of a class with virtual bases",
            ),
        }
    }

    pub(crate) fn define_static(
        &mut self,
        id: VariableId<'a>,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        is_lazy: bool,
    ) -> Result<()> {
        let given = declarator.attributes;
        let span = declarator.id.span;
        let owner = self.class_of_scope(self.home_scope());
        let has_value = matches!(self.token.name, n::EQ | n::LBRACE | n::LPAREN);
        let is_extern = !has_value
            && (specifiers.storage == StorageClass::Extern
                || owner.is_some() && !specifiers.is_inline && !specifiers.is_constexpr);
        let variable = &mut self.cx.variables[id];
        variable.align = variable.align.max(given.align);
        variable.is_managed = variable.is_managed || given.is_managed;
        let storage = variable.storage;
        let ty = variable.ty;
        if is_extern {
            let unread = owner.filter(|_| is_lazy).map(|owner| (id, UnreadValue::Outside(owner)));
            self.cx.c_mut().templates.unread_values.extend(unread);
            return Ok(());
        }
        if variable.linkage == Linkage::Imported {
            variable.linkage =
                if storage == Storage::Static(Space::Shared) { Linkage::Internal } else { Linkage::Exported };
        }
        let is_open = self.has_auto(ty) || matches!(self.kind(ty), TypeKind::Array { length: None, .. });
        if storage == Storage::Host && !ty.is_const() && self.referent(ty).is_none() && !is_open {
            self.seek(self.element_end(self.at));
            return self.host_variable(id);
        }
        if has_value && self.variables[id].constant_data.is_some() {
            // An explicit specialisation of the member has given it its value.
            if self.c().reads_outer_member {
                self.seek(self.element_end(self.at));
                return Ok(());
            }
            let message = format!("`{}` is defined twice", self.text(declarator.id.name));
            return Err(self.report(
                Diagnostic::error(Code::Redefinition, span, message).label(self.variables[id].span, "first here"),
            ));
        }
        if storage == Storage::Static(Space::Shared) {
            return match has_value {
                true => self.fail(Code::Declaration, span, "a `__shared__` variable cannot have an initialiser"),
                false => self.require_complete(ty, span),
            };
        }
        let is_given = self.variables[id].constant_data.is_some()
            || matches!(self.c().templates.unread_values.get(&id), Some(UnreadValue::Initialiser(..)));
        // C lets a later declaration complete a tentative one.
        let is_tentative =
            !self.cpp && self.scopes.all[self.scope].kind != ScopeKind::Block && self.element(ty).is_some();
        if !has_value && (is_tentative || is_given) {
            return Ok(());
        }
        self.cx.c_mut().templates.unread_values.remove(&id);
        self.within(declarator.scope, |this| {
            if !is_lazy || is_open {
                return this.initialise_static(id, specifiers);
            }
            let unread = UnreadValue::Initialiser(this.site(), *specifiers);
            this.cx.c_mut().templates.unread_values.insert(id, unread);
            this.seek(this.element_end(this.at));
            Ok(())
        })
    }

    /// Reads the value of a variable in a template's instance, if that has not been done.
    #[inline]
    pub(crate) fn require_value(&mut self, id: VariableId<'a>, span: gpuc_base::Span) -> Result<()> {
        if matches!(self.variables[id].storage, Storage::Local(_)) || self.variables[id].constant_data.is_some() {
            return Ok(());
        }
        let Some(unread) = self.cx.c_mut().templates.unread_values.remove(&id) else { return Ok(()) };
        let name = self.variables[id].name;
        let (kept, result) = match unread {
            UnreadValue::Wrong(diagnostics) => {
                (unread, Err(self.report_unreadable(self.text(name), diagnostics, span)))
            }
            UnreadValue::Outside(class) => (unread, self.read_outer_members(class, name)),
            UnreadValue::Initialiser(site, specifiers) => {
                let describe = |this: &Self| Some(format!("the value of `{}` is needed here", this.text(name)));
                match self.instantiating(span, describe, |this| {
                    this.visit_outside(site, |this| this.initialise_static(id, &specifiers))
                }) {
                    Ok(()) => return Ok(()),
                    Err(diagnostics) => (UnreadValue::Wrong(self.keep_diagnostics(diagnostics)), Err(Failed)),
                }
            }
        };
        self.cx.c_mut().templates.unread_values.insert(id, kept);
        result
    }

    fn initialise_static(&mut self, id: VariableId<'a>, specifiers: &Specifiers) -> Result<()> {
        let storage = self.variables[id].storage;
        let mark = self.c().packs.mentions.len();
        let read = |this: &mut Self| {
            this.initialiser()
                .and_then(|initialiser| this.check_expanded(mark).and_then(|()| this.variable_value(id, initialiser)))
        };
        let value = if storage == Storage::Host { self.unevaluated(read) } else { read(self) }?;
        let ty = self.variables[id].ty;
        let Some(value) = value.or_else(|| {
            (self.has_member_pointers(ty) || ty.is_const() && self.cpp).then(|| self.zero_value(ty, specifiers.span))
        }) else {
            return Ok(());
        };
        if specifiers.is_builtin_value {
            self.cx.bind(self.cx.scope, self.cx.variables[id].name, Symbol::Value(value), self.cx.variables[id].span);
            return Ok(());
        }
        let constant_data = if storage == Storage::Host && !specifiers.is_constexpr {
            self.manifestly(|this| this.cx.try_constant_data(value, Some(id)))
        } else {
            Some(self.pedantically(specifiers.is_constexpr, |this| this.cx.constant_data_for(value, Some(id)))?)
        };
        let is_constant = constant_data.is_some()
            && (ty.is_const() || self.referent(ty).is_some())
            && !ty.is_volatile()
            && !self.has_mutable(ty);
        let lacks_constexpr = !specifiers.is_constexpr && self.needs_constexpr(ty);
        let variable = &mut self.cx.variables[id];
        variable.lacks_constexpr = lacks_constexpr;
        variable.constant_data = constant_data;
        variable.is_constant = is_constant;
        Ok(())
    }

    /// The variable that a declaration means: an earlier one, or a new one.
    fn declare_static(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Result<VariableId<'a>> {
        let name = declarator.id.name;
        let span = declarator.id.span;
        let given = declarator.attributes;
        let ty = declarator.ty;
        let is_in_block = self.scopes.all[self.scope].kind == ScopeKind::Block;
        let is_dynamic = given.space == Some(Space::Shared) && specifiers.storage == StorageClass::Extern;
        let is_linked = !is_in_block || specifiers.storage == StorageClass::Extern && !is_dynamic;
        let home = declarator.id.qualifier.unwrap_or(if is_in_block && is_linked {
            self.namespace_around(self.scope)
        } else {
            self.scope
        });
        let earlier =
            self.bound_in(home, name).map(|binding| binding.symbol).or_else(|| self.c().externals.get(&name).copied());
        if let (true, Some(Symbol::Variable(id))) = (is_linked, earlier) {
            let old = self.variables[id].ty;
            if !self.are_compatible(old, ty) {
                return Err(self.conflict(name, [ty, old], [span, self.variables[id].span]));
            }
            if matches!(self.kind(old), TypeKind::Array { length: None, .. }) {
                self.cx.variables[id].ty = ty;
            }
            if self.variables[id].storage == Storage::Host && (given.is_device || given.space.is_some()) {
                self.cx.variables[id].storage = Storage::Static(given.space.unwrap_or(Space::Global));
            }
            if declarator.id.qualifier.is_none() {
                self.cx.bind(self.cx.scope, name, Symbol::Variable(id), span);
            }
            return Ok(id);
        }
        if declarator.id.qualifier.is_some() {
            return self.fail(Code::Declaration, span, format!("no variable `{}` was declared there", self.text(name)));
        }
        let id = self.new_static(specifiers, declarator, home);
        if is_in_block && is_linked && !self.cpp {
            self.cx.c_mut().externals.insert(name, Symbol::Variable(id));
        }
        self.declare_name(name, Symbol::Variable(id), span).map(|()| id)
    }

    /// Makes a static variable, without binding its name.
    pub(crate) fn new_static(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        home: ScopeId,
    ) -> VariableId<'a> {
        let name = declarator.id.name;
        let given = declarator.attributes;
        let ty = self.qualified(declarator.ty, if specifiers.is_constexpr { Type::CONST } else { 0 });
        let is_in_block = self.scopes.all[self.scope].kind == ScopeKind::Block;
        let is_dynamic = given.space == Some(Space::Shared) && specifiers.storage == StorageClass::Extern;
        let is_linked = !is_in_block || specifiers.storage == StorageClass::Extern && !is_dynamic;
        let is_host = self.has_host()
            && !given.is_device
            && given.space.is_none()
            && (self.frame.function.is_none_or(|id| self.functions[id].cpp.is_host) || !is_in_block);
        let storage = if is_host { Storage::Host } else { Storage::Static(given.space.unwrap_or(Space::Global)) };
        let id = self.cx.new_variable(name, ty, storage, declarator.id.span);
        let is_private = specifiers.storage == StorageClass::Static
            || is_host
            || self.is_library
            || self.is_in_instance()
            || self.is_in_unnamed_namespace();
        let is_folded = self.cpp
            && ty.is_const()
            && !given.is_device
            && given.space.is_none()
            && specifiers.storage != StorageClass::Extern;
        // The host can set a static `__device__` or `__constant__` variable too, so it must keep its name.
        let is_reachable =
            self.cpp && !is_host && !is_in_block && !self.is_library && !self.is_in_instance() && !ty.is_const();
        let is_member = self.class_of_scope(home).is_some();
        let is_repeated = specifiers.is_inline || is_member && specifiers.is_constexpr || self.is_in_instance();
        let is_internal_constant = self.cpp
            && ty.qualifiers() & (Type::CONST | Type::VOLATILE) == Type::CONST
            && specifiers.storage != StorageClass::Extern
            && !(is_repeated || self.has_c_linkage);
        let is_file_local = !is_member && (specifiers.storage == StorageClass::Static || is_internal_constant);
        if self.cpp && !self.is_library && !is_dynamic {
            let scope = if is_linked { home } else { self.scope };
            let home = crate::linkage::StaticHome { scope, is_repeated, is_private: is_linked && is_file_local };
            self.cx.c_mut().static_homes.insert(id, home);
        }
        if is_dynamic || is_linked && (!is_private && !is_folded || is_reachable) {
            let is_mangled = self.cpp && !is_dynamic && !self.has_c_linkage && home != self.scopes.file;
            let mangled = is_mangled.then(|| &*self.arena.alloc_str(&crate::mangle::variable(self.cx, id).text));
            self.cx.variables[id].linkage = Linkage::Imported;
            self.cx.variables[id].is_file_local = is_file_local || self.is_in_unnamed_namespace();
            self.cx.variables[id].symbol = declarator.symbol.or(mangled);
        }
        if is_dynamic {
            // All dynamic arrays start at one address, and kernels count on it suiting any type.
            self.cx.variables[id].align = 16;
        }
        id
    }

    /// Makes a variable part of the module, even if nothing uses it.
    pub(crate) fn export_variable(&mut self, id: VariableId<'a>) {
        let variable = &mut self.cx.variables[id];
        if matches!(variable.storage, Storage::Static(Space::Global | Space::Const))
            && variable.linkage != Linkage::Imported
        {
            variable.linkage = Linkage::Exported;
        }
    }
}
