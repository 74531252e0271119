//! Access to members and bases, after [class.access] in the C++ standard.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Access, Base, Friend};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Binding, Callable, ScopeKind, Symbol};
use gpuc_frontend_core::types::{RecordId, Type};
use smallvec::SmallVec;

use crate::{HasState, Parser};

/// The classes and functions that the current code stands in.
#[derive(Default)]
struct Surroundings<'a> {
    classes: SmallVec<[RecordId<'a>; 4]>,
    functions: SmallVec<[Callable<'a>; 2]>,
}

/// A member, as far as its access goes.
#[derive(Clone, Copy)]
struct Member<'a> {
    owner: RecordId<'a>,
    access: Access,
    /// The class of the object through which a non-static member is used.
    object: Option<Type>,
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn access_specifier(&mut self) -> Option<Access> {
        let access = match self.keyword() {
            n::PUBLIC => Access::Public,
            n::PROTECTED => Access::Protected,
            n::PRIVATE => Access::Private,
            _ => return None,
        };
        self.bump();
        Some(access)
    }

    pub(crate) fn without_access<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.cx.c_mut().skips_access, true);
        let result = work(self);
        self.cx.c_mut().skips_access = outer;
        result
    }

    pub(crate) fn befriend(&mut self, friend: Friend<'a>) {
        if let Some(class) = self.class_of_scope(self.home_scope()) {
            self.cx.records[class].class.friends.push(friend);
        }
    }

    /// Records the access of the members that were bound from `position` on. A function keeps its own.
    pub(crate) fn note_access(&mut self, id: RecordId<'a>, position: u32) {
        let access = self.records[id].class.access;
        if access != Access::Public {
            let is_own = |it: &&Binding| {
                Some(it.scope) == self.records[id].members && !matches!(it.symbol, Symbol::Functions(_))
            };
            let names: SmallVec<[_; 2]> =
                self.scopes.bindings_since(position).iter().filter(is_own).map(|it| ((id, it.name), access)).collect();
            self.cx.c_mut().restricted.extend(names);
        }
    }

    fn surroundings(&self) -> Surroundings<'a> {
        let mut found = Surroundings::default();
        found.functions.extend(self.c().accessor);
        for scope in self.scope_chain(self.scope) {
            match self.scopes.all[scope].kind {
                ScopeKind::Block => {
                    found.functions.extend(self.c().function_scopes.get(&scope).map(|&id| Callable::Function(id)))
                }
                _ => found.classes.extend(self.class_of_scope(scope)),
            }
        }
        found
    }

    /// Whether the current code is in a member or a friend of a class.
    fn is_privileged(&self, class: RecordId<'a>, around: &Surroundings<'a>) -> bool {
        let template_of = |class: RecordId<'a>| self.records[class].class.instance.map(|it| it.0);
        let is_instance = |callable, template| match callable {
            Callable::Function(id) => self.functions[id].cpp.instance.is_some_and(|it| it.0 == template),
            Callable::Template(id) => id == template,
        };
        let is_here = |&friend: &Friend<'a>| match friend {
            Friend::Class(friend) => around.classes.contains(&friend),
            Friend::Function(friend) => around.functions.iter().any(|&it| {
                it == Callable::Function(friend)
                    || self.functions[friend].cpp.instance.is_some_and(|own| it == Callable::Template(own.0))
            }),
            Friend::Template(template) => {
                around.classes.iter().any(|&it| template_of(it) == Some(template))
                    || around.functions.iter().any(|&it| is_instance(it, template))
            }
            Friend::MemberOf(template, _) => around.classes.iter().any(|&it| template_of(it) == Some(template)),
        };
        around.classes.contains(&class) || self.records[class].class.friends.iter().any(is_here)
    }

    /// A member's access as a member of `class`, by the most open path. It is `None` if a private one is in the way.
    fn inherited_access(&self, class: RecordId<'a>, member: Member<'a>) -> Option<Access> {
        if class == member.owner {
            return Some(member.access);
        }
        let through = |&Base { ty: base, access, .. }: &Base| {
            let inner = with_stack(|| self.inherited_access(self.as_record(base)?, member))?;
            (inner != Access::Private).then_some(inner.max(access))
        };
        self.records[class].class.direct_bases.iter().filter_map(through).min()
    }

    fn derives(&self, class: RecordId<'a>, base: RecordId<'a>) -> bool {
        class == base
            || self
                .direct_bases(class)
                .into_iter()
                .filter_map(|it| self.as_record(it))
                .any(|it| with_stack(|| self.derives(it, base)))
    }

    /// Whether a protected member of `class` may be used from a class that derives from it, or from a friend of one.
    fn has_protected_access(&self, class: RecordId<'a>, object: Option<Type>, around: &Surroundings<'a>) -> bool {
        let Some(object) = object.and_then(|ty| self.as_record(ty)) else {
            return around.classes.iter().any(|&it| self.derives(it, class));
        };
        self.derives(object, class)
            && (self.is_privileged(object, around)
                || self
                    .direct_bases(object)
                    .into_iter()
                    .any(|base| with_stack(|| self.has_protected_access(class, Some(base), around))))
    }

    fn is_accessible(&self, class: RecordId<'a>, member: Member<'a>, around: &Surroundings<'a>) -> bool {
        let is_direct = match self.inherited_access(class, member) {
            Some(Access::Public) => true,
            Some(Access::Protected) => {
                self.is_privileged(class, around) || self.has_protected_access(class, member.object, around)
            }
            Some(Access::Private) => self.is_privileged(class, around),
            None => false,
        };
        let through = |&Base { ty: base, access, .. }: &Base| {
            let is_open = access == Access::Public
                || self.is_privileged(class, around)
                || access == Access::Protected && self.has_protected_access(class, None, around);
            is_open
                && self.as_record(base).is_some_and(|base| {
                    self.derives(base, member.owner) && with_stack(|| self.is_accessible(base, member, around))
                })
        };
        is_direct || self.records[class].class.direct_bases.iter().any(through)
    }

    fn may_use(&self, class: RecordId<'a>, member: Member<'a>) -> bool {
        if self.inherited_access(class, member) == Some(Access::Public) || self.c().skips_access || !self.cpp {
            return true;
        }
        // A declaration outside functions and classes may turn out to be a member's or a friend's only after this name.
        let is_undecided = !self.is_substituting()
            && self.frame.function.is_none()
            && self.scopes.all[self.home_scope()].kind == ScopeKind::Namespace
            && self.declares_function_ahead();
        is_undecided || self.c().host.is_skimming || self.is_accessible(class, member, &self.surroundings())
    }

    fn declares_function_ahead(&self) -> bool {
        let start = self.tokens[..self.at]
            .iter()
            .rposition(|it| matches!(it.name, n::SEMICOLON | n::RBRACE | n::LBRACE))
            .map_or(0, |at| at + 1);
        self.declared_name(start).is_some_and(|name| name.is_function || name.start < name.last)
    }

    pub(crate) fn is_accessible_base(&self, derived: Type, base: Type) -> bool {
        self.as_record(derived)
            .zip(self.as_record(base))
            .is_none_or(|(class, owner)| self.may_use(class, Member { owner, access: Access::Public, object: None }))
    }

    fn refuse_access(
        &self,
        name: &str,
        class: RecordId<'a>,
        member: Member<'a>,
        [span, declared]: [Span; 2],
    ) -> Result<()> {
        let word = match self.inherited_access(class, member) {
            Some(Access::Protected) => "protected",
            _ => "private",
        };
        let message = format!("`{name}` is {word} in `{}`", self.type_text(self.record_type(class)));
        Err(self.report(self.with_user_label(
            Diagnostic::error(Code::Misplaced, span, message),
            declared,
            "declared here",
        )))
    }

    /// Checks the use of a member that is no function, which a lookup in `class` found.
    pub(crate) fn check_member_access(
        &self,
        class: RecordId<'a>,
        found: Binding<'a>,
        object: Option<Type>,
        span: Span,
    ) -> Result<()> {
        let Some(owner) = self.class_of_scope(found.scope) else { return Ok(()) };
        let access = self.c().restricted.get(&(owner, found.name)).copied().unwrap_or(Access::Public);
        let member = Member { owner, access, object };
        if self.may_use(class, member) {
            Ok(())
        } else {
            self.refuse_access(self.text(found.name), class, member, [span, found.span])
        }
    }

    /// Checks the use of a function that a lookup in the class `naming` found.
    pub(crate) fn check_function_access(
        &mut self,
        id: FunctionId<'a>,
        naming: Option<Type>,
        object: Option<Type>,
        span: Span,
    ) -> Result<()> {
        let function = &self.functions[id];
        let Some(owner) = function.cpp.owner.filter(|_| function.cpp.parse_errors.is_none()) else { return Ok(()) };
        let class =
            naming.and_then(|ty| self.as_record(ty)).filter(|&class| self.derives(class, owner)).unwrap_or(owner);
        let mut member =
            Member { owner, access: function.cpp.access, object: object.filter(|_| function.cpp.is_method) };
        if self.may_use(class, member) && (class == owner || self.c().brought.is_empty()) {
            return Ok(());
        }
        // A using-declaration gives the function the access that it has itself.
        let callable = function.cpp.instance.map_or(Callable::Function(id), |it| Callable::Template(it.0));
        let (name, declared) = (function.name, function.span);
        let bringer = self.find_member(class, name).and_then(|found| self.class_of_scope(found.scope));
        if let Some((owner, &access)) =
            bringer.and_then(|owner| Some((owner, self.c().brought.get(&(owner, callable))?)))
        {
            member = Member { owner, access, ..member };
        }
        if self.may_use(class, member) {
            Ok(())
        } else {
            self.refuse_access(&crate::print::own_name(self.cx, id), class, member, [span, declared])
        }
    }
}
