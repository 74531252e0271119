//! Base classes, and the conversions between a class and its bases.

use gpuc_base::{Code, Span, with_stack};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::{Access, Base, Dependence};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::ScopeId;
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_frontend_core::types::{RecordId, Type};
use smallvec::SmallVec;

use crate::Parser;

/// The way from a class to one of its bases.
#[derive(Clone, Copy, Default)]
struct Path {
    /// The last virtual base on the way, from which the offset then counts.
    through: Option<Type>,
    offset: u64,
    /// How many derivations away the base is.
    distance: u32,
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn base_classes(&mut self, id: RecordId<'a>, members: ScopeId, default: Access) -> Result<()> {
        if !self.eat(n::COLON) {
            return Ok(());
        }
        if self.records[id].is_union {
            return self.fail(Code::Declaration, self.token.span, "a union has no bases");
        }
        // The bases join the class only at the end, so that no base's name is looked up in an earlier base.
        let mut bases = Vec::new();
        let read = |this: &mut Self| {
            this.attributes(&mut Default::default())?;
            let is_virtual = this.eat(n::VIRTUAL);
            let access = this.access_specifier().unwrap_or(default);
            let is_virtual = is_virtual || this.eat(n::VIRTUAL);
            let (name, dependence) =
                this.dependence_of(|this| this.without_access(|this| this.id_after_typename(true)));
            let name = name?;
            let ty = this.type_named(&name)?;
            Ok((Base { ty: ty.unqualified(), access, is_virtual }, dependence >= Dependence::MaybeType, name.span))
        };
        self.comma_list(n::LBRACE, |this| {
            this.expanded(read, |_, base, _| {
                bases.push(base);
                Ok(())
            })
        })?;
        for (listed, is_dependent, span) in bases {
            let ty = listed.ty;
            let base = self
                .as_record(ty)
                .filter(|&base| !self.records[base].is_union)
                .ok_or_else(|| self.error(Code::Type, span, "a base must be a class"))?;
            self.require_complete(ty, span)?;
            if self.records[base].class.is_final {
                return self.fail(
                    Code::Type,
                    span,
                    format!("`{}` is final, so it cannot be a base", self.type_text(ty)),
                );
            }
            if self.direct_bases(id).contains(&ty) {
                return self.fail(Code::Type, span, format!("`{}` is a direct base twice", self.type_text(ty)));
            }
            let (inherited, is_dynamic) = (self.records[base].members, self.records[base].class.is_dynamic);
            let shared =
                self.records[base].class.virtual_bases.iter().map(|it| it.0).chain(listed.is_virtual.then_some(ty));
            let shared: Vec<Type> = shared.collect();
            let class = &mut self.cx.records[id].class;
            for ty in shared {
                if class.virtual_bases.iter().all(|known| known.0 != ty) {
                    class.virtual_bases.push((ty, 0));
                }
            }
            class.bases.extend((!listed.is_virtual).then_some((ty, 0)));
            class.direct_bases.push(listed);
            class.is_dynamic |= is_dynamic || listed.is_virtual;
            let scope = &mut self.cx.scopes.all[members];
            scope.dependent_bases |= u32::from(is_dependent) << scope.imports.len().min(31);
            scope.imports.extend(inherited);
        }
        Ok(())
    }

    pub(crate) fn direct_bases(&self, id: RecordId<'a>) -> SmallVec<[Type; 4]> {
        self.records[id].class.direct_bases.iter().map(|base| base.ty).collect()
    }

    pub(crate) fn has_virtual_bases(&self, ty: Type) -> bool {
        self.as_record(ty).is_some_and(|id| !self.records[id].class.virtual_bases.is_empty())
    }

    fn base_path(&mut self, derived: Type, base: Type) -> Option<Path> {
        let id = self.as_record(derived)?;
        self.as_record(base).filter(|&base| base != id)?;
        if !self.records[id].is_complete {
            let _ = self.complete(derived, Span::NONE);
        }
        (0..self.records[id].class.direct_bases.len()).find_map(|at| {
            let Base { ty, is_virtual, .. } = self.records[id].class.direct_bases[at];
            let rest =
                if ty == base.unqualified() { Path::default() } else { with_stack(|| self.base_path(ty, base))? };
            let own = self.records[id]
                .class
                .bases
                .iter()
                .find(|it| it.0 == ty && rest.through.is_none())
                .map_or(0, |it| it.1);
            Some(Path {
                through: rest.through.or(is_virtual.then_some(ty)),
                offset: own + rest.offset,
                distance: rest.distance + 1,
            })
        })
    }

    /// Where a base lies in a derived class, unless it is in a virtual base.
    pub(crate) fn base_offset(&mut self, derived: Type, base: Type) -> Option<u64> {
        self.base_path(derived, base).filter(|path| path.through.is_none()).map(|path| path.offset)
    }

    pub(crate) fn base_distance(&mut self, derived: Type, base: Type) -> Option<u32> {
        self.base_path(derived, base).map(|path| path.distance)
    }

    /// Whether the members of the first class hide those of the second everywhere, since that is in a virtual base.
    pub(crate) fn dominates(&mut self, whole: RecordId<'a>, first: ScopeId, second: ScopeId) -> bool {
        let [Some(first), Some(second)] =
            [first, second].map(|scope| self.class_of_scope(scope).map(|class| self.record_type(class)))
        else {
            return false;
        };
        self.base_path(first, second).is_some_and(|path| path.through.is_some())
            && self.count_bases(self.record_type(whole), second) == 1
    }

    /// Whether `ty` is `base`, or derives from it.
    pub(crate) fn is_kind_of(&mut self, ty: Type, base: Type) -> bool {
        ty.unqualified() == base.unqualified() || self.base_path(ty, base).is_some()
    }

    /// How many subobjects of type `base` a class has.
    pub(crate) fn count_bases(&self, derived: Type, base: Type) -> usize {
        let shared = self.as_record(derived).map_or(&[][..], |id| &self.records[id].class.virtual_bases);
        self.count_among(shared, base)
            + self.as_record(derived).map_or(0, |id| self.count_among(&self.records[id].class.bases, base))
    }

    /// Counts `base` among these bases and their own non-virtual ones.
    fn count_among(&self, bases: &[(Type, u64)], base: Type) -> usize {
        let inner = |ty| self.class_of(ty).map_or(0, |class| with_stack(|| self.count_among(&class.bases, base)));
        bases.iter().map(|&(ty, _)| if ty == base.unqualified() { 1 } else { inner(ty) }).sum()
    }

    /// Reports that the first class has this relation to the second.
    fn wrong_base(&self, code: Code, span: Span, first: Type, relation: &str, second: Type) -> Result<()> {
        let [first, second] = [first, second].map(|ty| self.type_text(ty.unqualified()));
        self.fail(code, span, format!("`{first}` {relation} `{second}`"))
    }

    fn check_unique(&self, derived: Type, base: Type, span: Span) -> Result<()> {
        if self.count_bases(derived, base) > 1 {
            return self.wrong_base(Code::AmbiguousName, span, derived, "has more than one base", base);
        }
        Ok(())
    }

    /// Checks that a base, if `base` is one, is neither ambiguous nor inaccessible.
    pub(crate) fn check_base(&mut self, derived: Type, base: Type, span: Span) -> Result<()> {
        if self.base_path(derived, base).is_none() {
            return Ok(());
        }
        self.check_unique(derived, base, span)?;
        if !self.is_accessible_base(derived, base) {
            return self.wrong_base(Code::Type, span, base, "is not a public base of", derived);
        }
        Ok(())
    }

    /// The subobject of type `base`, or the object itself if it has no such base.
    pub(crate) fn as_base(&mut self, object: Expr<'a>, base: Type) -> Expr<'a> {
        let Some(path) = self.base_path(object.ty, base) else { return object };
        let holder = path.through.map_or(object, |shared| self.virtual_base(object, shared));
        self.expr(ExprKind::Field(holder, path.offset), base.unqualified().with(object.ty.qualifiers()), object.span)
    }

    /// Refuses a conversion that would need to know where a virtual base's derived class lies.
    pub(crate) fn check_not_virtual(&mut self, derived: Type, base: Type, span: Span) -> Result<()> {
        if self.base_path(derived, base).is_some_and(|path| path.through.is_some()) {
            return self.wrong_base(Code::Type, span, base, "is in a virtual base of", derived);
        }
        Ok(())
    }

    /// As [`Self::as_base`], for a member whose access has been checked.
    pub(crate) fn unique_base(&mut self, object: Expr<'a>, base: Type) -> Result<Expr<'a>> {
        self.check_unique(object.ty, base, object.span).map(|()| self.as_base(object, base))
    }

    pub(crate) fn checked_base(&mut self, object: Expr<'a>, base: Type) -> Result<Expr<'a>> {
        self.check_base(object.ty, base, object.span).map(|()| self.as_base(object, base))
    }

    /// The object of type `target` that is a base of this lvalue, or that has it as a base.
    pub(crate) fn related_object(&mut self, object: Expr<'a>, target: Type) -> Result<Expr<'a>> {
        self.check_not_virtual(target, object.ty, object.span)?;
        let Some(offset) = self.base_offset(target, object.ty) else { return Ok(self.as_base(object, target)) };
        let moved = ExprKind::Offset(self.address_of(object), self.int(1, Type::INT, object.span), -(offset as i64));
        Ok(self.cx.deref(self.expr(moved, self.pointer_to(target), object.span), object.span))
    }
}
