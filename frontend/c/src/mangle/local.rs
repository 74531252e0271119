//! Mangles what has no name of its own in a namespace: entities inside functions, closures and unnamed types.
//!
//! The ABI tells such entities apart by their order in the function or class around them. They are counted here by
//! their indices, which follow the order in which the parser met them.

use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::{FunctionId, VariableId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{FunctionType, RecordId, Type, TypeKind};
use gpuc_middle::{id, index};

use super::Mangler;
use crate::print::enclosing;
use crate::{HasState, linkage};

/// The innermost function whose body holds this scope, with that body's outermost block.
pub fn function_around<'a>(cx: &Context<'a>, scope: ScopeId) -> Option<(ScopeId, FunctionId<'a>)> {
    cx.scope_chain(scope).find_map(|scope| Some((scope, *cx.c().function_scopes.get(&scope)?)))
}

impl<'a> Mangler<'_, 'a> {
    /// The namespace or class that a scope is or lies in, unless a function's body lies between the two.
    pub(super) fn named_scope(&self, home: ScopeId) -> Option<ScopeId> {
        let body = function_around(self.cx, home).map(|found| found.0);
        enclosing(self.cx, home)
            .filter(|&named| !body.is_some_and(|body| self.cx.scope_chain(body).any(|it| it == named)))
    }

    /// What the entities that are declared in a scope are numbered in: a class, a namespace or a function's body.
    fn context_of(&self, home: ScopeId) -> Option<ScopeId> {
        self.named_scope(home).or_else(|| function_around(self.cx, home).map(|found| found.0))
    }

    pub(super) fn local_prefix(&mut self, home: ScopeId) {
        match function_around(self.cx, home) {
            Some((_, function)) => {
                self.is_private |= !linkage::is_repeated(self.cx, function);
                self.out.push('Z');
                self.function(function);
                self.out.push('E');
            }
            // The bodies of host functions are only skimmed, so gpuc does not know whose block this is.
            None => self.is_private |= self.is_in_block(home) && self.named_scope(home).is_none(),
        }
    }

    fn is_in_block(&self, home: ScopeId) -> bool {
        self.cx.scopes.all[home].kind == ScopeKind::Block
    }

    /// The records that were declared before this one in the same context, latest first.
    fn earlier_records(&self, own: RecordId<'a>) -> impl Iterator<Item = RecordId<'a>> {
        let records = &self.cx.records;
        let context = self.context_of(records[own].home);
        let all = (0..index(own)).rev().map(id);
        // Scopes too are numbered in order of creation, so a record with older members precedes the whole context.
        all.take_while(move |&other: &RecordId<'a>| records[other].members.is_none_or(|it| Some(it) > context))
            .filter(move |&other| self.context_of(records[other].home) == context)
    }

    /// The signature of a closure's call operator, without `this`.
    fn closure_signature(&self, closure: RecordId<'a>) -> Option<FunctionType<'a>> {
        let record = &self.cx.records[closure];
        let members = record.members.filter(|_| record.class.is_closure)?;
        let Symbol::Functions(&[call, ..]) = self.cx.bound_in(members, n::CALL_OPERATOR)?.symbol else { return None };
        let signature = match call {
            Callable::Function(id) => {
                let signature = self.cx.signature(id);
                FunctionType {
                    params: &signature.params[usize::from(self.cx.functions[id].cpp.is_method)..],
                    ..signature
                }
            }
            Callable::Template(template) => self.cx.as_function(self.cx.c().templates[template].function?.ty)?,
        };
        Some(FunctionType { result: Type::VOID, qualifiers: 0, ..signature })
    }

    pub(super) fn unnamed_type(&mut self, ty: Type, home: ScopeId) {
        let context = self.context_of(home);
        let is_numbered = context.is_some_and(|it| self.cx.scopes.all[it].kind != ScopeKind::Namespace);
        let Some(record) = self.cx.as_record(ty).filter(|_| is_numbered) else {
            // No other file can name this type, so it needs only to differ from the rest.
            self.is_private = true;
            return self.out += &format!("Ut{}_", ty.position());
        };
        let signature = self.closure_signature(record);
        let is_alike = |&other: &RecordId<'a>| {
            self.cx.records[other].name == n::EMPTY && self.closure_signature(other) == signature
        };
        let earlier = self.earlier_records(record).filter(is_alike).count();
        match signature {
            Some(signature) => {
                self.out += "Ul";
                self.params(signature.params, signature.variadic);
                self.out.push('E');
            }
            None => self.out += "Ut",
        }
        self.out += &earlier.checked_sub(1).map_or("_".to_owned(), |number| format!("{number}_"));
    }

    fn discriminator(&mut self, earlier: usize) {
        match earlier {
            0 => {}
            1..=10 => self.out += &format!("_{}", earlier - 1),
            _ => self.out += &format!("__{}_", earlier - 1),
        }
    }

    /// Tells a local type from the earlier ones of its name in the same function.
    pub(super) fn type_discriminator(&mut self, ty: Type) {
        let home = self.home_of(ty);
        if !self.is_in_block(home) {
            return;
        }
        let earlier = match self.cx.kind(ty) {
            TypeKind::Record(own) if self.cx.records[own].name != n::EMPTY => {
                self.earlier_records(own).filter(|&it| self.cx.records[it].name == self.cx.records[own].name).count()
            }
            TypeKind::Enum(own) => {
                let earlier = self.cx.enums.values().take(index(own)).filter(|it| it.name == self.cx.enums[own].name);
                earlier.filter(|it| it.name != n::EMPTY && self.context_of(it.home) == self.context_of(home)).count()
            }
            _ => 0,
        };
        self.discriminator(earlier);
    }

    /// A member of a local class takes the discriminator of that class.
    pub(super) fn class_discriminator(&mut self, mut home: ScopeId) {
        let mut outermost = None;
        while let Some(ScopeKind::Members(class)) = self.named_scope(home).map(|it| self.cx.scopes.all[it].kind) {
            outermost = Some(class);
            home = self.home_of(class);
        }
        if let Some(class) = outermost {
            self.type_discriminator(class);
        }
    }

    pub(super) fn variable_discriminator(&mut self, own: VariableId<'a>, home: ScopeId) {
        if !self.is_in_block(home) {
            return;
        }
        let context = self.context_of(home);
        let name = self.cx.variables[own].name;
        let earlier = self.cx.c().static_homes.iter().filter(|&(&other, other_home)| {
            other < own && self.cx.variables[other].name == name && self.context_of(other_home.scope) == context
        });
        self.discriminator(earlier.count());
    }
}
