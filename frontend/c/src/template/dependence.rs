//! Recovers how the code of an instance depended on the template's parameters, after [temp.dep] in the C++ standard.
//!
//! An instance is read with its arguments known, so its types no longer show that. But it decides two lookups: a name is
//! not looked up in a dependent base, and only a call with a type-dependent argument finds functions that are declared
//! after the template. So the parser keeps the [`Dependence`] of the construct that it is in. Each name that it meets
//! raises it, and each declaration leaves it with the declared name.
//!
//! Where it is not known whether a call was dependent, both readings are tried, and the call is refused if they differ.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::Failed;
use gpuc_frontend_core::names::Name;
use gpuc_frontend_core::scope::{Binding, ScopeId};
use gpuc_frontend_core::types::{RecordId, Type};

use super::{Arg, Dependence, Form, Kind};
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    #[inline]
    pub(crate) fn depend(&mut self, dependence: Dependence) {
        self.dependence = self.dependence.max(dependence);
        self.has_named_template |= dependence != Dependence::None;
    }

    /// Parses the operand of `decltype`. Compilers differ from the standard on one that names something of the template,
    /// such as a field, and yet is not type-dependent.
    pub(crate) fn as_decltype_operand<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.has_named_template);
        let result = self.tracked(Dependence::of_type, read);
        if self.has_named_template {
            self.depend(Dependence::MaybeType);
        }
        self.has_named_template |= outer;
        result
    }

    /// A class or an enumeration that is declared in a template is a dependent type.
    pub(crate) fn depend_on_scope(&mut self, scope: ScopeId) {
        if self.is_templated(scope) {
            self.depend(Dependence::Type);
        }
    }

    /// Notes a type that is defined here, or else named after `struct` or `enum`, where it may be the template itself.
    pub(crate) fn depend_on_tag(&mut self, home: ScopeId, is_defined: bool) {
        if is_defined {
            self.depend_on_scope(home);
        } else if self.is_in_instance() {
            self.depend(Dependence::MaybeType);
        }
    }

    /// Parses a part of a construct, whose own dependence counts for the whole as `effect` says.
    #[inline]
    pub(crate) fn tracked<T>(
        &mut self,
        effect: impl FnOnce(Dependence) -> Dependence,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::take(&mut self.dependence);
        let result = read(self);
        self.dependence = outer.max(effect(self.dependence));
        result
    }

    /// Parses a part of a construct, and also returns the dependence of that part alone.
    #[inline]
    pub(crate) fn dependence_of<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, Dependence) {
        self.tracked(|own| own, |this| (read(this), this.dependence))
    }

    /// Parses a declaration or a statement, which gives nothing around it a dependence.
    #[inline]
    pub(crate) fn independently<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.tracked(|_| Dependence::None, read)
    }

    /// The dependence of an unqualified name. One from a base that is not dependent has none.
    #[inline]
    pub(crate) fn dependence_of_name(&self, found: Binding<'a>) -> Dependence {
        let chain = || self.scope_chain(self.scope);
        if found.dependence == Dependence::None
            || self.class_of_scope(found.scope).is_none()
            || chain().any(|it| it == found.scope)
        {
            return found.dependence;
        }
        if chain().any(|it| self.scopes.all[it].dependent_bases != 0) {
            found.dependence.doubted()
        } else {
            Dependence::None
        }
    }

    /// Goes on from an object or a qualifier to its member. A member of the template that is being read has the
    /// dependence of its declaration, but any other dependent type may merely have turned out to be this same class.
    pub(crate) fn depend_on_member(&mut self, class: RecordId<'a>, name: Name, follows_this: bool) {
        let Some(members) =
            self.records[class].members.filter(|&it| self.dependence == Dependence::Type && self.is_templated(it))
        else {
            return;
        };
        if self.scope_chain(self.scope).all(|scope| scope != members) {
            return;
        }
        let data = &self.scopes.all[members];
        let declared = match self.bound_in(members, name) {
            Some(own) => own.dependence,
            None if data.dependent_bases == 0 => Dependence::None,
            None if data.dependent_bases.count_ones() as usize == data.imports.len() => Dependence::Type,
            None => Dependence::MaybeType,
        };
        self.dependence = if follows_this { declared } else { declared.max(Dependence::MaybeType) };
    }

    /// How the dependence of a template's arguments counts for its instance.
    pub(crate) fn effect_of_arguments(&self, template: Arg<'a>) -> fn(Dependence) -> Dependence {
        match template {
            Arg::Template(id) if self.template(id).kind == Kind::Concept => Dependence::as_value,
            Arg::Template(id) if self.template(id).drops_arguments => Dependence::doubted,
            _ => Dependence::as_type,
        }
    }

    /// Whether an alias with this type and this many parameters may be independent of one of them.
    pub(super) fn may_drop_arguments(&self, ty: Type, count: usize) -> bool {
        let mut is_used = vec![false; count];
        self.each_node(Arg::Type(ty), &mut |form, parts| match (form, parts) {
            (Form::Param(at) | Form::ParamPack(at), _) if let Some(flag) = is_used.get_mut(at as usize) => {
                *flag = true;
                parts
            }
            (Form::Instance, &[Arg::Template(inner), ..]) if self.template(inner).drops_arguments => &[],
            _ => parts,
        });
        is_used.contains(&false)
    }

    /// Whether a node of a signature or a constraint is surely type-dependent.
    fn has_dependent_type(&self, arg: Arg<'a>) -> bool {
        match (arg, self.form_of(arg)) {
            (Arg::Type(ty), _) => self.is_dependent(ty),
            (Arg::Pack(members), _) => self.any_open(members),
            (
                _,
                None | Some((Form::Size(_) | Form::PackLength | Form::Noexcept | Form::Requires | Form::Builtin(_), _)),
            ) => false,
            (_, Some((Form::Instance, &[Arg::Template(template), ..]))) => {
                self.template(template).kind != Kind::Concept
            }
            (_, Some((Form::Cast(_) | Form::Construction | Form::New { .. }, &[ty, ..]))) => {
                self.has_dependent_type(ty)
            }
            (_, Some((_, parts))) => parts.iter().rev().any(|&part| with_stack(|| self.has_dependent_type(part))),
        }
    }

    /// Whether the call or the operator that is being checked sees functions that are declared after its template, if
    /// that is known.
    pub(crate) fn sees_later_functions(&self) -> Option<bool> {
        // An explicit specialisation of a member stands in an instance, but is no template.
        let is_plain = self.c().point_of_use.is_some()
            && self.c().body.call_site.is_none()
            && self.c().body.closure.is_none()
            && self.frame.function.is_some();
        match self.rebuilt {
            _ if self.scopes.point_of_definition == u32::MAX => Some(false),
            Some(node) => self.has_dependent_type(Arg::Term(node)).then_some(true),
            None if is_plain || self.dependence < Dependence::MaybeType => Some(false),
            None => (self.dependence == Dependence::Type).then_some(true),
        }
    }

    pub(crate) fn report_doubtful_call(&mut self, name: Name, span: Span) -> Failed {
        let message = format!(
            "gpuc cannot tell whether this call depends on the template's parameters, and so whether it sees a later `{}`",
            self.text(name)
        );
        self.report_hard(
            Diagnostic::error(Code::Unsupported, span, message).help("declare that function before the template"),
        )
    }
}
