//! What C++ adds to records, and the facts that decide how objects are made, copied and destroyed.

mod access;
mod base;
mod capture;
mod comparison;
mod construct;
mod lambda;
mod list;
mod memberwise;
mod property;
mod special;
mod table;
mod virtuals;

pub use capture::Closure;
pub use construct::Subobject;
use gpuc_base::Abi;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Class, Special};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use smallvec::SmallVec;
pub use table::Placement;
pub use virtuals::Virtuals;

use super::Parser;

impl<'a> Parser<'_, 'a> {
    pub(super) fn class_of_scope(&self, scope: ScopeId) -> Option<RecordId<'a>> {
        if let ScopeKind::Members(ty) = self.scopes.all[scope].kind { self.as_record(ty) } else { None }
    }

    pub(super) fn record_type(&self, id: RecordId<'a>) -> Type {
        match self.records[id].members.map(|members| self.scopes.all[members].kind) {
            Some(ScopeKind::Members(ty)) => ty,
            _ => self.intern_type(TypeKind::Record(id)),
        }
    }

    /// The record of an object, or of an array's elements.
    #[inline]
    pub(super) fn record_of(&self, mut ty: Type) -> Option<RecordId<'a>> {
        while !ty.is_arithmetic() {
            match self.kind(ty) {
                TypeKind::Array { element, .. } => ty = element,
                TypeKind::Record(id) => return Some(id),
                _ => break,
            }
        }
        None
    }

    #[inline]
    pub(super) fn class_of(&self, ty: Type) -> Option<&Class<'a>> {
        self.record_of(ty).map(|id| &self.records[id].class)
    }

    pub(crate) fn needs_construction(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| class.needs_construction)
    }

    pub(super) fn needs_destruction(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| class.needs_destruction)
    }

    pub(super) fn declares_destructor(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| class.declares_destructor)
    }

    pub(super) fn has_mutable(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| !class.mutables.is_empty())
    }

    pub(super) fn has_member_pointers(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::MemberPointer(_, member) => self.as_function(member).is_none(),
            TypeKind::Array { element, .. } => self.has_member_pointers(element),
            TypeKind::Record(id) => self.records[id].class.has_member_pointers,
            _ => false,
        }
    }

    /// Whether `{}` does more for this type than fill it with zeros.
    pub(super) fn needs_more_than_zeros(&self, ty: Type) -> bool {
        self.needs_construction(ty) || self.has_member_pointers(ty)
    }

    pub(super) fn is_empty_class(&self, ty: Type) -> bool {
        self.as_record(ty).is_some_and(|id| self.records[id].class.shape.is_empty)
    }

    pub(super) fn has_default(&self, record: RecordId<'a>, field: usize) -> bool {
        self.records[record].class.defaults.iter().any(|default| default.0 == field)
    }

    /// The functions of this name that the class has so far, without its bases'.
    pub(super) fn declared_functions(&self, id: RecordId<'a>, name: Name) -> &'a [Callable<'a>] {
        match self.records[id].members.and_then(|members| self.bound_in(members, name)).map(|found| found.symbol) {
            Some(Symbol::Functions(all)) => all,
            _ => &[],
        }
    }

    /// The types of the direct bases and of the fields.
    pub(super) fn part_types(&self, id: RecordId<'a>) -> SmallVec<[Type; 8]> {
        self.direct_bases(id).into_iter().chain(self.records[id].fields.iter().map(|field| field.ty)).collect()
    }

    pub(super) fn finish_class(&mut self, id: RecordId<'a>) -> Result<()> {
        self.choose_destructor(id);
        let record = &self.records[id];
        let class = &record.class;
        let parts = self.part_types(id);
        let any_part = |has: fn(&Class) -> bool| parts.iter().filter_map(|&ty| self.class_of(ty)).any(has);
        let [constructors, assignments, destructors] =
            [n::CONSTRUCTOR, n::ASSIGN_OPERATOR, n::DESTRUCTOR].map(|name| self.declared_functions(id, name));
        let declared = |all: &'a [Callable<'a>]| all.iter().filter_map(|&it| self.declaration_of(it));
        let is_provided = |function: FunctionId<'a>| !self.functions[function].cpp.is_not_user_provided;
        let has_fixed_field =
            record.fields.iter().any(|field| field.ty.is_const() || self.referent(field.ty).is_some());
        let has_constructors = !constructors.is_empty() || !class.inherits_constructors.is_empty();
        let bars_aggregate = |function: FunctionId<'a>| {
            self.request.standard >= 20 || is_provided(function) || self.functions[function].cpp.is_explicit
        };
        let is_not_aggregate = declared(constructors).any(bars_aggregate)
            || !class.inherits_constructors.is_empty()
            || class.has_private_fields
            || class.is_dynamic
            || class.is_closure
            || class.direct_bases.iter().any(|base| base.access != gpuc_frontend_core::cpp::Access::Public);
        let declares_destructor = !destructors.is_empty() || any_part(|it| it.declares_destructor);
        let needs_destruction = declared(destructors).any(|it| is_provided(it) || self.functions[it].cpp.is_virtual)
            || any_part(|it| it.needs_destruction);
        let may_copy = |&callable: &Callable<'a>| match callable {
            Callable::Function(function) => {
                self.is_transfer(function) || self.functions[function].cpp.parse_errors.is_some()
            }
            Callable::Template(_) => true,
        };
        let needs_copying = constructors.iter().chain(assignments).any(may_copy)
            || declares_destructor
            || has_fixed_field
            || class.is_dynamic
            || class.is_closure
            || any_part(|it| it.needs_copying);
        let needs_construction = has_constructors
            || !class.defaults.is_empty()
            || has_fixed_field
            || class.is_dynamic
            || declares_destructor
            || class.is_closure
            || any_part(|it| it.needs_construction);
        let has_own_copy = declared(constructors).any(|it| is_provided(it) && self.is_transfer(it));
        let is_passed_by_reference =
            has_own_copy || needs_destruction || class.is_dynamic || any_part(|it| it.is_passed_by_reference);
        // The ABI's plain data is that of C++03.
        let has_own_assignment =
            declared(assignments).any(|it| is_provided(it) && self.special_of(it) == Some(Special::CopyAssignment));
        let has_reference = record.fields.iter().any(|field| self.referent(field.ty).is_some());
        let is_plain = !(declared(constructors).any(bars_aggregate)
            || !class.defaults.is_empty()
            || has_own_assignment
            || needs_destruction
            || class.has_private_fields
            || class.shape.has_overlapping
            || class.is_dynamic
            || has_reference);
        let lends_padding =
            !is_plain || self.options.abi == Abi::Windows || !class.bases.is_empty() || any_part(|it| it.lends_padding);
        let has_mutable = any_part(|it| !it.mutables.is_empty());
        let has_member_pointers =
            parts.iter().take(if record.is_union { 1 } else { usize::MAX }).any(|&ty| self.has_member_pointers(ty));
        let position = self.scopes.position();
        let class = &mut self.cx.records[id].class;
        class.completed_at = position;
        class.mutables.extend(has_mutable.then_some(n::EMPTY));
        class.is_not_aggregate = is_not_aggregate;
        class.needs_construction = needs_construction;
        class.needs_copying = needs_copying;
        class.declares_destructor = declares_destructor;
        class.needs_destruction = needs_destruction;
        class.has_member_pointers = has_member_pointers;
        class.lends_padding = lends_padding;
        class.is_passed_by_reference = is_passed_by_reference;
        if class.is_dynamic {
            self.declare_implicit_members(id);
        }
        self.declare_implicit_equality(id)
    }
}
