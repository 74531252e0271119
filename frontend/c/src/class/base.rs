//! Base classes, and the conversions between a class and its bases.

use gpuc_base::{Code, Span, with_stack};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::Access;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::ScopeId;
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_frontend_core::types::{RecordId, Type};
use smallvec::SmallVec;

use crate::Parser;

impl<'a> Parser<'_, 'a> {
    pub(crate) fn base_classes(&mut self, id: RecordId<'a>, members: ScopeId, default: Access) -> Result<()> {
        if !self.eat(n::COLON) {
            return Ok(());
        }
        // The bases join the class only at the end, so that no base's name is looked up in an earlier base.
        let mut bases = Vec::new();
        let read = |this: &mut Self| {
            this.attributes(&mut Default::default())?;
            let access = this.access_specifier();
            let start = this.at;
            if this.is(n::VIRTUAL) {
                return this.unsupported(this.token.span, "a virtual base is not supported");
            }
            let name = this.without_access(|this| this.id_after_typename(true))?;
            let ty = this.type_named(&name)?;
            // The class's own name, as an argument, is dependent only if its other arguments are.
            Ok((ty.unqualified(), access.unwrap_or(default), this.was_dependent(start), name.span))
        };
        self.comma_list(n::LBRACE, |this| this.expanded(read, |_, base, _| Ok(bases.push(base))))?;
        for (ty, access, is_dependent, span) in bases {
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
            let class = &mut self.cx.records[id].class;
            class.bases.push((ty, 0));
            class.base_access.push(access);
            class.is_dynamic |= is_dynamic;
            let scope = &mut self.cx.scopes.all[members];
            scope.dependent_bases |= u32::from(is_dependent) << scope.imports.len().min(31);
            scope.imports.extend(inherited);
        }
        Ok(())
    }

    pub(crate) fn direct_bases(&self, id: RecordId<'a>) -> SmallVec<[Type; 4]> {
        self.records[id].class.bases.iter().map(|base| base.0).collect()
    }

    /// Where a base lies in a derived class, and how many derivations away it is.
    fn base_path(&mut self, derived: Type, base: Type) -> Option<(u64, u32)> {
        let id = self.as_record(derived)?;
        self.as_record(base).filter(|&base| base != id)?;
        if !self.records[id].is_complete {
            let _ = self.complete(derived, Span::NONE);
        }
        (0..self.records[id].class.bases.len()).find_map(|at| {
            let (ty, offset) = self.records[id].class.bases[at];
            let (further, distance) =
                if ty == base.unqualified() { (0, 0) } else { with_stack(|| self.base_path(ty, base))? };
            Some((offset + further, distance + 1))
        })
    }

    pub(crate) fn base_offset(&mut self, derived: Type, base: Type) -> Option<u64> {
        self.base_path(derived, base).map(|path| path.0)
    }

    pub(crate) fn base_distance(&mut self, derived: Type, base: Type) -> Option<u32> {
        self.base_path(derived, base).map(|path| path.1)
    }

    /// Whether `ty` is `base`, or derives from it.
    pub(crate) fn is_kind_of(&mut self, ty: Type, base: Type) -> bool {
        ty.unqualified() == base.unqualified() || self.base_path(ty, base).is_some()
    }

    /// How many subobjects of type `base` a class has.
    pub(crate) fn count_bases(&self, derived: Type, base: Type) -> usize {
        let bases = self.as_record(derived).map_or(&[][..], |id| &self.records[id].class.bases);
        bases
            .iter()
            .map(|&(ty, _)| if ty == base.unqualified() { 1 } else { with_stack(|| self.count_bases(ty, base)) })
            .sum()
    }

    fn check_unique(&self, derived: Type, base: Type, span: Span) -> Result<()> {
        if self.count_bases(derived, base) > 1 {
            return self.fail(
                Code::AmbiguousName,
                span,
                format!(
                    "`{}` has more than one base `{}`",
                    self.type_text(derived.unqualified()),
                    self.type_text(base.unqualified())
                ),
            );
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
            return self.fail(
                Code::Type,
                span,
                format!(
                    "`{}` is not a public base of `{}`",
                    self.type_text(base.unqualified()),
                    self.type_text(derived.unqualified())
                ),
            );
        }
        Ok(())
    }

    /// The subobject of type `base`, or the object itself if it has no such base.
    pub(crate) fn as_base(&mut self, object: Expr<'a>, base: Type) -> Expr<'a> {
        match self.base_offset(object.ty, base) {
            Some(offset) => {
                self.expr(ExprKind::Field(object, offset), base.unqualified().with(object.ty.qualifiers()), object.span)
            }
            None => object,
        }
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
        let Some(offset) = self.base_offset(target, object.ty) else { return Ok(self.as_base(object, target)) };
        let moved = ExprKind::Offset(self.address_of(object), self.int(1, Type::INT, object.span), -(offset as i64));
        Ok(self.cx.deref(self.expr(moved, self.pointer_to(target), object.span), object.span))
    }
}
