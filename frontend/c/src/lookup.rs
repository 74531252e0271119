//! Looks names up by C++'s rules.
//!
//! This builds on the core's scopes. It adds C++'s rules for functions, whose overloads are gathered from all used
//! namespaces and from the library, and for members, which several bases may declare.

use gpuc_frontend_core::cpp::Dependence;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Binding, Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{RecordId, Type};
use smallvec::SmallVec;

use super::{HasState, Parser, Symbol as Cpp};

pub type Callables<'a> = SmallVec<[Callable<'a>; 16]>;

/// Whether two meanings of one name are surely different entities, which are not overloads.
pub fn are_rivals<'a>(own: Symbol<'a>, other: Symbol<'a>) -> bool {
    match (own, other) {
        (Symbol::Type(a), Symbol::Type(b)) => a != b,
        (Symbol::Variable(a), Symbol::Variable(b)) => a != b,
        (Symbol::Value(a), Symbol::Value(b)) => !std::ptr::eq(a, b),
        (Symbol::Cpp(Cpp::Template(a)), Symbol::Cpp(Cpp::Template(b))) => a != b,
        (Symbol::Variable(_), Symbol::Value(_)) | (Symbol::Value(_), Symbol::Variable(_)) => true,
        _ => false,
    }
}

impl<'a> Parser<'_, 'a> {
    /// Looks up an unqualified name.
    #[inline]
    pub(super) fn meaning(&mut self, name: Name) -> Option<Symbol<'a>> {
        self.meaning_and_dependence(name).0
    }

    #[inline]
    pub(super) fn meaning_and_dependence(&mut self, name: Name) -> (Option<Symbol<'a>>, Dependence) {
        let mut in_dependent_base = None;
        let Some(found) = self.cx.lookup_strictly(name, &mut in_dependent_base) else {
            let dependence = if in_dependent_base.is_some() { Dependence::Type } else { Dependence::None };
            return (self.last_resort(name, in_dependent_base), dependence);
        };
        let symbol = match found.symbol {
            symbol if !self.cpp || self.is_library => symbol,
            Symbol::Functions(_) => self.visible_functions(found),
            _ if self.has_rival(found) => Symbol::Cpp(Cpp::Ambiguous(Type::VOID)),
            symbol => symbol,
        };
        (Some(symbol), self.dependence_of_name(found))
    }

    /// Whether a `using namespace` makes another entity of this name as near as the one that was found.
    fn has_rival(&mut self, found: Binding<'a>) -> bool {
        let is_users = |this: &Self, scope: ScopeId| {
            this.scopes.all[scope].kind == ScopeKind::Namespace && !this.scopes.all[scope].is_library
        };
        is_users(self, found.scope)
            && self.scope_chain(self.scope).any(|scope| !self.scopes.all[scope].directives.is_empty())
            && self.nearest_homes(found.name).into_iter().any(|home| {
                is_users(self, home)
                    && self.bound_in(home, found.name).is_some_and(|it| are_rivals(it.symbol, found.symbol))
            })
    }

    /// Code for Visual C++ expects names to be found in dependent bases. So does all code, in a base that is local to the
    /// same template. A class that an instance itself declares in a namespace is newer than the template's definition.
    #[cold]
    fn last_resort(&mut self, name: Name, in_dependent_base: Option<Binding<'a>>) -> Option<Symbol<'a>> {
        let is_sibling = |found: &Binding| {
            self.class_of_scope(found.scope)
                .is_some_and(|class| self.records[class].class.instance.is_none() && self.is_templated(found.scope))
        };
        if let Some(found) = in_dependent_base
            .filter(|found| self.options.abi == gpuc_base::Abi::Windows || self.is_library || is_sibling(found))
        {
            return Some(found.symbol);
        }
        // The library's headers may build on a class that the user's header replaces.
        if self.is_library && self.request.language == gpuc_frontend_core::Language::Cuda {
            return self
                .bound_in(self.scopes.file, name)
                .map(|found| found.symbol)
                .filter(|symbol| matches!(symbol, Symbol::Type(_)));
        }
        if self.scopes.point_of_definition == u32::MAX {
            return None;
        }
        let later = self.at_point_of_instantiation(|this| this.cx.lookup_strictly(name, &mut None))?;
        matches!(later.symbol, Symbol::Type(_) | Symbol::Cpp(Cpp::Template(_))).then_some(later.symbol)
    }

    pub(super) fn at_point_of_instantiation<R>(&mut self, look: impl FnOnce(&mut Self) -> R) -> R {
        let point_of_definition = std::mem::replace(&mut self.cx.scopes.point_of_definition, u32::MAX);
        let result = look(self);
        self.cx.scopes.point_of_definition = point_of_definition;
        result
    }

    /// Gathers the overloads of `found`'s name from every used namespace. At file scope, the built-ins are added too.
    fn visible_functions(&mut self, found: Binding<'a>) -> Symbol<'a> {
        if found.scope == self.scopes.library || self.scopes.all[found.scope].kind != ScopeKind::Namespace {
            return found.symbol;
        }
        let homes = self.nearest_homes(found.name);
        let mut all = Callables::new();
        self.add_functions(homes.into_iter(), found.name, &mut all);
        Symbol::Functions(self.list(&all))
    }

    /// The namespaces whose declarations of a name an unqualified lookup finds together.
    fn nearest_homes(&mut self, name: Name) -> SmallVec<[ScopeId; 8]> {
        let mut homes = SmallVec::<[(ScopeId, ScopeId); 8]>::new();
        let mut next = Some(self.scope);
        while let Some(scope) = next {
            for home in self.with_imports(scope) {
                if self.scopes.all[home].kind == ScopeKind::Namespace && self.cx.find_own(home, name).is_some() {
                    homes.push((self.level_of_import(scope, home), home));
                }
            }
            next = self.scopes.all[scope].parent;
            if scope != self.scopes.file && homes.iter().any(|it| it.0 == scope) {
                let is_outermost = scope == self.scopes.library;
                homes.retain(|it| it.0 == scope || is_outermost);
                break;
            }
        }
        homes.sort_by_key(|it| self.scopes.all[it.1].is_library);
        homes.iter().map(|it| it.1).collect()
    }

    /// Adds the functions of this name in a scope and its imports. A namespace's own hide those of any that it uses.
    pub(super) fn gather_functions(&mut self, scope: ScopeId, name: Name, all: &mut Callables<'a>) {
        let scopes = &self.scopes.all;
        let declares = |it: ScopeId| self.bound_in(it, name).is_some();
        let is_part =
            |it: ScopeId| scopes[it].is_inline || scopes[it].is_library || scopes[it].kind != ScopeKind::Namespace;
        let mut homes = self.reached_from(scope, |user| {
            let hides = declares(user) || scopes[user].imports.iter().any(|&it| scopes[it].is_inline && declares(it));
            move |import| !hides || is_part(import)
        });
        homes.sort_by_key(|&it| self.scopes.all[it].is_library);
        self.add_functions(homes.into_iter(), name, all);
    }

    /// Adds the functions of this name in a namespace and its inline namespaces, but in none that it merely uses.
    pub(super) fn gather_associated(&mut self, scope: ScopeId, name: Name, all: &mut Callables<'a>) {
        let scopes = &self.scopes.all;
        let is_part = |user: ScopeId, it: ScopeId| {
            scopes[it].is_inline && scopes[it].parent == Some(user)
                || scopes[it].is_library && scopes[it].name == scopes[user].name
        };
        let homes = self.reached_from(scope, |user| move |import| is_part(user, import));
        self.add_functions(homes.into_iter(), name, all);
    }

    /// Adds the functions of this name in exactly these scopes, except built-ins that a function in `all` replaces.
    fn add_functions(&mut self, scopes: impl Iterator<Item = ScopeId>, name: Name, all: &mut Callables<'a>) {
        for scope in scopes {
            let Some(Binding { symbol: Symbol::Functions(found), .. }) = self.cx.find_own(scope, name) else {
                continue;
            };
            let earlier = all.len();
            for &callable in found {
                let replaces = |known: &Callable<'a>| match (*known, callable) {
                    (Callable::Function(own), Callable::Function(other))
                        if self.functions[other].built_in && !self.functions[own].built_in =>
                    {
                        // The C library's `printf` or `memcpy` is not the one that device code calls.
                        (!self.functions[own].cpp.is_host || self.c().host.is_skimming)
                            && self.signature(own).params == self.signature(other).params
                    }
                    _ => *known == callable,
                };
                if !all[..earlier].iter().any(replaces) {
                    all.push(callable);
                }
            }
        }
    }

    /// Looks up a qualified name.
    pub(super) fn meaning_in(&mut self, scope: ScopeId, name: Name) -> Option<Symbol<'a>> {
        if let Some(class) = self.class_of_scope(scope) {
            return self.find_member(class, name).map(|found| found.symbol);
        }
        let library = (scope == self.scopes.file).then_some(self.scopes.library);
        let Some(found) = self.cx.find_in(scope, name).or_else(|| self.cx.find_in(library?, name)) else {
            return if self.scopes.point_of_definition == u32::MAX {
                None
            } else {
                self.at_point_of_instantiation(|this| this.meaning_in(scope, name))
            };
        };
        if matches!(found.symbol, Symbol::Functions(_)) && self.scopes.all[scope].kind == ScopeKind::Namespace {
            let mut all = Callables::new();
            for scope in std::iter::once(scope).chain(library) {
                self.gather_functions(scope, name, &mut all);
            }
            return Some(Symbol::Functions(self.list(&all)));
        }
        Some(found.symbol)
    }

    /// Looks a name up in a class and its bases, after [class.member.lookup].
    pub(super) fn find_member(&mut self, class: RecordId<'a>, name: Name) -> Option<Binding<'a>> {
        let is_special = matches!(name, n::CONSTRUCTOR | n::DESTRUCTOR | n::ASSIGN_OPERATOR);
        if is_special {
            self.declare_implicit_members(class);
        }
        let own = self.bound_in(self.records[class].members?, name);
        if own.is_some() || is_special {
            return own;
        }
        let mut found = None::<Binding<'a>>;
        for base in self.direct_bases(class) {
            let Some(next) =
                self.as_record(base).and_then(|base| gpuc_base::with_stack(|| self.find_member(base, name)))
            else {
                continue;
            };
            found = Some(match found {
                None => next,
                Some(first) if self.is_same_member(first, next) || self.dominates(class, first.scope, next.scope) => {
                    first
                }
                Some(first) if self.dominates(class, next.scope, first.scope) => next,
                Some(mut first) => {
                    first.symbol = Symbol::Cpp(Cpp::Ambiguous(self.record_type(class)));
                    first
                }
            });
        }
        found
    }

    fn is_same_member(&self, first: Binding<'a>, second: Binding<'a>) -> bool {
        match (first.symbol, second.symbol) {
            (_, Symbol::Cpp(Cpp::Ambiguous(_))) => false,
            (Symbol::Type(a), Symbol::Type(b)) => a == b,
            _ => first.scope == second.scope,
        }
    }

    /// Whether declarations in these two scopes can be of one entity.
    pub(super) fn is_same_home(&self, first: ScopeId, second: ScopeId) -> bool {
        let inner = &self.scopes.all[first];
        first == second || inner.is_inline && inner.parent.is_some_and(|parent| self.is_same_home(parent, second))
    }

    /// Looks up a name in the namespace `std`, as the user's headers or the library declare it.
    pub(super) fn standard_name(&mut self, name: &str) -> Option<Symbol<'a>> {
        let name = self.cx.names.intern(name);
        self.at_point_of_instantiation(|this| match this.meaning_in(this.scopes.file, n::STD)? {
            Symbol::Namespace(std) => this.meaning_in(std, name),
            _ => None,
        })
    }
}
