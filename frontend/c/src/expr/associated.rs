//! Argument-dependent lookup, after [basic.lookup.argdep] in the C++ standard.

use gpuc_base::Span;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::Name;
use gpuc_frontend_core::scope::{ScopeId, ScopeKind};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use smallvec::SmallVec;

use super::{Choice, Overloads, Purpose};
use crate::lookup::Callables;
use crate::template::Arg;
use crate::{HasState, Parser};

#[derive(Default)]
struct Associated<'a> {
    types: SmallVec<[Type; 8]>,
    namespaces: SmallVec<[ScopeId; 4]>,
    classes: SmallVec<[RecordId<'a>; 4]>,
}

impl<'a> Parser<'_, 'a> {
    /// Device code may name the host's functions where it does not evaluate them.
    pub(super) fn sees_host_functions(&self) -> bool {
        self.is_substituting() || self.c().body.is_unevaluated && !self.c().host.is_skimming
    }

    /// The candidates of an unqualified call: `found`, and those that argument-dependent lookup adds.
    pub(super) fn with_associated(
        &mut self,
        found: Overloads<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Overloads<'a>> {
        let extended = |this: &mut Self, sees_later| {
            let mut all = Callables::from_slice(found.callables);
            this.add_associated(found.name, args, sees_later, &mut all);
            if all.len() > found.callables.len() { Overloads { callables: this.list(&all), ..found } } else { found }
        };
        if let Some(sees_later) = self.sees_later_functions() {
            return Ok(extended(self, sees_later));
        }
        let [earlier, all] = [false, true].map(|sees_later| extended(self, sees_later));
        if earlier.callables.len() < all.callables.len()
            && let Choice::One(first) = self.choose(&earlier, args, Purpose::Call)
            && !matches!(self.choose(&all, args, Purpose::Call), Choice::One(second) if second == first)
        {
            return Err(self.report_doubtful_call(found.name, span));
        }
        Ok(all)
    }

    /// Adds the functions of this name in the namespaces of the arguments' types, and the friends of their classes.
    /// Only a call that depends on a template's parameters sees declarations that come after it.
    pub(super) fn add_associated(&mut self, name: Name, args: &[Expr<'a>], sees_later: bool, all: &mut Callables<'a>) {
        let found = self.associated(args);
        let mut gather = |this: &mut Self| {
            for &scope in &found.namespaces {
                this.gather_associated(scope, name, all);
            }
        };
        if sees_later {
            self.at_point_of_instantiation(gather)
        } else {
            gather(self)
        }
        if self.sees_host_functions() && self.c().host.functions.contains_key(&name) {
            for callable in self.host_overloads(name) {
                let Some(function) = self.declaration_of(callable).map(|id| &self.functions[id]) else { continue };
                let is_visible = self.scope_chain(self.scope).any(|scope| scope == function.home)
                    && self.c().host.positions.get(&callable).is_some_and(|&at| at <= self.scopes.point_of_definition);
                all.extend((found.namespaces.contains(&function.home) || is_visible).then_some(callable));
            }
        }
        for class in found.classes {
            for &friend in self.c().friends.get(&(class, name)).into_iter().flatten() {
                if !all.contains(&friend) {
                    all.push(friend);
                }
            }
        }
    }

    fn associated(&mut self, args: &[Expr<'a>]) -> Associated<'a> {
        let mut types: SmallVec<[Type; 8]> = args.iter().map(|arg| arg.ty).filter(|ty| !ty.is_arithmetic()).collect();
        let functions = args.iter().filter_map(|arg| arg.overloads()).flat_map(|overloads| overloads.callables);
        types.extend(functions.filter_map(|&it| self.declaration_of(it)).map(|id| self.functions[id].ty));
        let mut found = Associated { types, ..Associated::default() };
        let mut next = 0;
        while let Some(&ty) = found.types.get(next) {
            next += 1;
            match self.kind(ty) {
                TypeKind::Pointer(inner)
                | TypeKind::Reference(inner)
                | TypeKind::RvalueReference(inner)
                | TypeKind::Array { element: inner, .. } => found.types.push(inner),
                TypeKind::MemberPointer(class, member) => found.types.extend([class, member]),
                TypeKind::Function(function) => {
                    found.types.extend(function.params.iter().copied().chain([function.result]))
                }
                TypeKind::Record(id) if found.classes.contains(&id) && found.types[..next - 1].contains(&ty) => {}
                TypeKind::Record(id) => {
                    self.associate_class(id, &mut found);
                    self.associate_arguments(self.records[id].class.instance.map_or(&[], |it| it.1), &mut found);
                }
                TypeKind::Enum(id) => self.associate_home(self.enums[id].home, &mut found),
                _ => {}
            }
        }
        found
    }

    /// Adds a class and its bases. The template arguments of the bases do not count.
    fn associate_class(&mut self, id: RecordId<'a>, found: &mut Associated<'a>) {
        let _ = self.complete(self.record_type(id), Span::NONE);
        if !found.classes.contains(&id) {
            found.classes.push(id);
        }
        self.associate_home(self.records[id].home, found);
        for base in self.direct_bases(id) {
            if let Some(base) = self.as_record(base) {
                gpuc_base::with_stack(|| self.associate_class(base, found));
            }
        }
    }

    fn associate_arguments(&self, args: &[Arg<'a>], found: &mut Associated<'a>) {
        for &arg in args {
            match arg {
                Arg::Type(ty) if !ty.is_arithmetic() && !found.types.contains(&ty) => found.types.push(ty),
                Arg::Template(template) => self.associate_home(self.c().templates[template].home, found),
                Arg::Pack(members) => self.associate_arguments(members, found),
                _ => {}
            }
        }
    }

    fn associate_home(&self, home: ScopeId, found: &mut Associated<'a>) {
        found.classes.extend(self.class_of_scope(home));
        let namespaces = self.scope_chain(home).filter(|&scope| self.scopes.all[scope].kind == ScopeKind::Namespace);
        for namespace in namespaces {
            // The library's types count as the file's.
            let twins = [self.scopes.file, self.scopes.library];
            for &scope in if twins.contains(&namespace) { &twins[..] } else { std::slice::from_ref(&namespace) } {
                if !found.namespaces.contains(&scope) {
                    found.namespaces.push(scope);
                }
            }
            if !self.scopes.all[namespace].is_inline {
                break;
            }
        }
    }
}
