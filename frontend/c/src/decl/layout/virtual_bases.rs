//! Places virtual bases, by the Itanium C++ ABI.
//!
//! They follow everything else, in the order in which a walk of the inheritance graph meets them. A *nearly empty* one,
//! which holds only its pointer to a table, may instead be the *primary base* of a class, and then shares its address.

use gpuc_base::with_stack;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::types::{RecordId, Type};

use super::itanium::Layout;
use crate::Parser;

impl<'a> Parser<'_, 'a> {
    /// Adds the virtual bases, each once, as a depth-first walk meets them before their own bases.
    fn graph_order(&self, class: RecordId<'a>, found: &mut Vec<Type>) {
        for base in &self.records[class].class.direct_bases {
            if base.is_virtual && found.contains(&base.ty) {
                continue;
            }
            found.extend(base.is_virtual.then_some(base.ty));
            if let Some(inner) = self.as_record(base.ty) {
                with_stack(|| self.graph_order(inner, found));
            }
        }
    }

    /// Adds the virtual bases that are primary for this subobject or for one of its non-virtual bases, with where.
    fn claims(&self, ty: Type, offset: u64, found: &mut Vec<(Type, u64)>) {
        let Some(class) = self.class_of(ty) else { return };
        if let Some(primary) = class.virtual_primary.filter(|&primary| found.iter().all(|it| it.0 != primary)) {
            found.push((primary, offset));
            with_stack(|| self.claims(primary, offset, found));
        }
        for &(base, further) in &class.bases {
            with_stack(|| self.claims(base, offset + further, found));
        }
    }

    /// Chooses a virtual base as the primary one, for a class that has no other dynamic base.
    pub(super) fn choose_virtual_primary(&mut self, id: RecordId<'a>) {
        let mut all = Vec::new();
        self.graph_order(id, &mut all);
        let mut taken = Vec::new();
        for ty in self.direct_bases(id).into_iter().chain(all.iter().copied()) {
            self.claims(ty, 0, &mut taken);
        }
        all.retain(|&ty| {
            self.class_of(ty).is_some_and(|class| class.is_dynamic)
                && self.size_as_base(ty) == self.size_of(Type::NULLPTR)
        });
        let primary = all.iter().find(|&&ty| taken.iter().all(|it| it.0 != ty)).or(all.first()).copied();
        self.cx.records[id].class.virtual_primary = primary;
    }

    pub(super) fn place_virtual_bases(&mut self, layout: &mut Layout<'a>, id: RecordId<'a>) -> Result<()> {
        if self.records[id].class.virtual_bases.is_empty() {
            return Ok(());
        }
        let span = self.records[id].span;
        self.cx.records[id].class.as_base = Some((layout.room.end.div_ceil(8), layout.room.align));
        let mut order = Vec::new();
        self.graph_order(id, &mut order);
        let mut placed = Vec::new();
        self.claims(self.record_type(id), 0, &mut placed);
        let mut claimed = placed.clone();
        for &ty in &order {
            self.claims(ty, 0, &mut claimed);
        }
        let mut ends: Vec<u64> = self.records[id]
            .class
            .bases
            .iter()
            .filter(|base| self.is_built_whole(base.0))
            .map(|base| base.1 + self.size_of(base.0))
            .collect();
        for ty in order.into_iter().filter(|&ty| claimed.iter().all(|it| it.0 != ty)) {
            let offset = self.allocate_base(layout, ty, span)? / 8;
            self.note_empties(layout, ty, offset, u64::MAX, span)?;
            // A base is built whole, and a virtual one is built first, so its bytes must not be another's padding.
            if !self.is_empty_class(ty) && ends.iter().any(|&end| end > offset) {
                return self.unsupported(
                    span,
                    "a virtual base that starts inside the padding of another base is not supported",
                );
            }
            ends.extend(self.is_built_whole(ty).then(|| offset + self.size_of(ty)));
            placed.push((ty, offset));
            self.claims(ty, offset, &mut placed);
        }
        for base in &mut self.cx.records[id].class.virtual_bases {
            base.1 = placed.iter().find(|it| it.0 == base.0).map_or(0, |it| it.1);
        }
        Ok(())
    }

    /// Whether building a base of this type may write all of its bytes.
    fn is_built_whole(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| !class.shape.is_empty && !class.is_dynamic)
    }
}
