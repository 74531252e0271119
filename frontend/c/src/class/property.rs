//! The properties of classes that type traits ask for.

use gpuc_base::with_stack;
use gpuc_frontend_core::cpp::{Access, Special};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};

use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// For each special member of this kind that is not deleted, whether it is trivial.
    fn trivialities(&mut self, class: RecordId<'a>, wanted: Special) -> Vec<bool> {
        self.declare_implicit_members(class);
        let mut found = Vec::new();
        for (_, id) in self.specials(class).into_iter().filter(|it| it.0 == wanted) {
            if self.functions[id].cpp.is_defaulted {
                self.examine(id);
            }
            if !self.functions[id].cpp.is_deleted && self.meets_own_constraint(id) {
                found.push(self.functions[id].cpp.is_trivial == Some(true));
            }
        }
        found
    }

    pub(crate) fn has_trivial(&mut self, ty: Type, special: Special) -> bool {
        let Some(class) = self.as_record(ty).filter(|&class| self.records[class].members.is_some()) else {
            return true;
        };
        let found = self.trivialities(class, special);
        !found.is_empty() && !found.contains(&false)
    }

    /// As gcc and clang have it, a class whose copies and moves are all deleted counts too.
    pub(crate) fn is_trivially_copyable(&mut self, ty: Type) -> bool {
        let Some(class) = self.as_record(ty).filter(|&class| self.records[class].class.needs_copying) else {
            return true;
        };
        let transfers =
            [Special::CopyConstructor, Special::MoveConstructor, Special::CopyAssignment, Special::MoveAssignment];
        !self.needs_destruction(ty)
            && transfers.into_iter().all(|special| !self.trivialities(class, special).contains(&false))
    }

    pub(crate) fn has_standard_layout(&self, ty: Type) -> bool {
        let Some(class) = self.record_of(ty) else { return self.referent(ty).is_none() };
        let record = &self.records[class];
        let access = |name| self.c().restricted.get(&(class, name)).copied().unwrap_or(Access::Public);
        let filled = record.class.bases.iter().filter(|base| !self.is_empty_class(base.0)).count()
            + usize::from(!record.fields.is_empty());
        !record.class.is_dynamic
            && filled <= 1
            && record.fields.windows(2).all(|pair| access(pair[0].name) == access(pair[1].name))
            && record.fields.first().is_none_or(|first| first.offset == 0 || first.bits.is_some())
            && record.class.bases.iter().all(|base| base.1 == 0)
            && self.part_types(class).into_iter().all(|part| with_stack(|| self.has_standard_layout(part)))
    }

    pub(crate) fn is_literal_type(&mut self, ty: Type) -> bool {
        let Some(class) = self.record_of(ty) else { return true };
        self.declare_implicit_members(class);
        let constructors =
            self.declared_functions(class, n::CONSTRUCTOR).iter().filter_map(|&it| self.declaration_of(it));
        let has_constant_constructor =
            constructors.into_iter().any(|id| self.functions[id].cpp.is_constexpr && !self.is_transfer(id));
        let is_built = self.is_aggregate(self.record_type(class))
            || self.records[class].class.is_closure
            || has_constant_constructor;
        let is_destroyed = !self.needs_destruction(ty)
            || self.request.standard >= 20
                && self.destructor_of(class).is_some_and(|id| self.functions[id].cpp.is_constexpr);
        is_built
            && is_destroyed
            && self
                .part_types(class)
                .into_iter()
                .all(|part| !part.is_volatile() && with_stack(|| self.is_literal_type(part)))
    }

    /// How many bits of a type hold its value, if equal values always have equal bits.
    fn value_bits(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Array { element, length, .. } => Some(self.value_bits(element)? * length.unwrap_or(1)),
            TypeKind::Record(id) => {
                let parts = self.parts(id, gpuc_base::Span::NONE).into_iter().map(|(part, _)| {
                    part.bits.map_or_else(|| with_stack(|| self.value_bits(part.ty)), |bits| Some(bits.width.into()))
                });
                let bits = parts.collect::<Option<Vec<u64>>>()?.into_iter();
                Some(if self.records[id].is_union { bits.min().unwrap_or(0) } else { bits.sum() })
            }
            _ => (!ty.is_float() && ty.unqualified() != Type::NULLPTR).then(|| 8 * self.size_of(ty)),
        }
    }

    pub(crate) fn has_no_padding(&self, ty: Type) -> bool {
        self.value_bits(ty) == Some(8 * self.size_of(ty))
    }
}
