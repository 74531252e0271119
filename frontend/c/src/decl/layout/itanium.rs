//! Record layout by the Itanium C++ ABI, with gcc's rules for bit-fields and packing.
//!
//! The bases are placed first, then the fields, each at the first suitably aligned offset after the data so far. An
//! empty base tries offset 0 first. A subobject moves on by its alignment while it would put two empty objects of one
//! class at the same address. The tail padding of a base that is not plain data is reused. A field with
//! `[[no_unique_address]]` is placed as a base is.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::types::{Field, RecordId, Type, TypeKind};
use rustc_hash::FxHashSet;

use super::{Attributes, Room, Unplaced};
use crate::Parser;

/// An empty subobject, as its offset and its class. Two of one class never share an address.
type Empty<'a> = (u64, RecordId<'a>);

pub(super) struct Layout<'a> {
    pub room: Room,
    is_packed: bool,
    /// The empty subobjects of the bases that a later subobject could collide with. All lie before `empty_limit`.
    empties: FxHashSet<Empty<'a>>,
    empty_limit: u64,
    /// The size of the largest empty field that may overlap others. It tries offset 0, as an empty base does.
    field_reach: u64,
    /// How many subobjects have been searched for empty ones.
    searched: usize,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn lay_out_as_gcc(
        &mut self,
        id: RecordId<'a>,
        parts: &mut [Unplaced],
        attributes: Attributes,
        room: Room,
    ) -> Result<()> {
        let mut layout = Layout {
            room,
            is_packed: attributes.is_packed,
            empties: FxHashSet::default(),
            empty_limit: 0,
            field_reach: parts
                .iter()
                .filter(|it| self.takes_no_room(it))
                .map(|it| self.size_of(it.field.ty))
                .max()
                .unwrap_or(0),
            searched: 0,
        };
        self.place_bases(&mut layout, id, !parts.is_empty() || !self.records[id].class.virtual_bases.is_empty())?;
        for part in &mut *parts {
            let start = match part.width {
                None => self.place_field(&mut layout, part)?,
                Some(width) => self.place_bits(&mut layout, part, width),
            };
            self.settle(part, start, &layout.room)?;
        }
        self.place_virtual_bases(&mut layout, id)?;
        let is_packed = attributes.is_packed && !parts.iter().any(|part| self.resists_packing(part.field.ty));
        let least = u64::from(self.cpp && parts.iter().all(Unplaced::is_padding));
        let record = &mut self.cx.records[id];
        let end = layout.room.end.div_ceil(8);
        record.align = layout.room.align.max(attributes.align);
        record.size = end.max(least).next_multiple_of(record.align.into());
        record.class.shape.is_packed = is_packed;
        record.class.data_size = end;
        Ok(())
    }

    fn place_bases(&mut self, layout: &mut Layout<'a>, id: RecordId<'a>, has_fields: bool) -> Result<()> {
        let bases = self.records[id].class.bases.clone();
        let span = self.records[id].span;
        // Later subobjects start after a base that has data, except empty bases, which try offset 0. `reach` is how far
        // those extend.
        let reach = bases.iter().filter(|base| self.is_empty_class(base.0)).map(|base| self.size_of(base.0)).max();
        // The first dynamic base comes first, and shares its pointer to a table. Without one, the class has its own.
        let primary = bases.iter().position(|base| self.class_of(base.0).is_some_and(|class| class.is_dynamic));
        if primary.is_none() && self.records[id].class.is_dynamic {
            self.choose_virtual_primary(id);
            layout.room.take(0, 8 * self.size_of(Type::NULLPTR));
            layout.room.align = layout.room.capped(self.align_of(Type::NULLPTR));
        }
        let order = primary.into_iter().chain((0..bases.len()).filter(|&at| Some(at) != primary));
        for (placed, at) in order.enumerate() {
            let ty = bases[at].0;
            let is_empty = self.is_empty_class(ty);
            let offset = self.allocate_base(layout, ty, span)? / 8;
            self.cx.records[id].class.bases[at].1 = offset;
            if has_fields && is_empty || placed + 1 < bases.len() || layout.field_reach > 0 {
                let before = if is_empty { u64::MAX } else { reach.unwrap_or(0).max(layout.field_reach) };
                self.note_empties(layout, ty, offset, before, span)?;
            }
        }
        Ok(())
    }

    /// Allocates a base, and returns the bit at which it starts.
    pub(super) fn allocate_base(&self, layout: &mut Layout<'a>, ty: Type, span: Span) -> Result<u64> {
        let is_empty = self.is_empty_class(ty);
        let own = self.class_of(ty).and_then(|class| class.as_base).map_or(self.align_of(ty), |it| it.1);
        let align = if is_empty { own } else { layout.room.capped(own) };
        let is_first = is_empty && !self.clashes(layout, ty, 0, span)?;
        let start = if is_first { 0 } else { self.first_free(layout, ty, align, span)? };
        if is_empty {
            layout.room.end = layout.room.end.max(start + 8 * self.size_of(ty));
        } else {
            layout.room.take(start, 8 * self.size_as_base(ty));
        }
        layout.room.align = layout.room.align.max(align);
        self.check_size(&layout.room, span).map(|()| start)
    }

    /// Remembers the empty subobjects of a base that lie before `before`, so that no later one collides with them.
    pub(super) fn note_empties(
        &self,
        layout: &mut Layout<'a>,
        ty: Type,
        offset: u64,
        before: u64,
        span: Span,
    ) -> Result<()> {
        for empty in self.empties(layout, ty, offset, before, span)? {
            layout.empty_limit = layout.empty_limit.max(empty.0 + 1);
            layout.empties.insert(empty);
        }
        Ok(())
    }

    /// A class that is more than plain data keeps its alignment in a packed record, unless it is packed itself.
    fn resists_packing(&self, ty: Type) -> bool {
        self.class_of(ty).is_some_and(|class| class.lends_padding && !class.shape.is_packed)
    }

    fn field_align(&self, layout: &Layout, part: &Unplaced) -> u32 {
        let is_packed = layout.is_packed && !self.resists_packing(part.field.ty) || part.attributes.is_packed;
        layout.room.capped((if is_packed { 1 } else { self.align_of(part.field.ty) }).max(part.attributes.align))
    }

    fn place_field(&self, layout: &mut Layout<'a>, part: &Unplaced) -> Result<u64> {
        let align = self.field_align(layout, part);
        let Field { ty, span, .. } = part.field;
        let is_empty = self.takes_no_room(part) && !layout.room.is_union;
        let is_first = layout.room.is_union || is_empty && !self.clashes(layout, ty, 0, span)?;
        let start = if is_first { 0 } else { self.first_free(layout, ty, align, span)? };
        layout.room.align = layout.room.align.max(align);
        self.note_empties(layout, ty, start / 8, if is_empty { u64::MAX } else { layout.field_reach }, span)?;
        if is_empty {
            layout.room.end = layout.room.end.max(start + 8 * self.size_of(ty));
            return Ok(start);
        }
        let lends_padding = part.attributes.may_overlap && !layout.room.is_union && align >= self.align_of(ty);
        Ok(layout.room.take(start, 8 * if lends_padding { self.size_as_base(ty) } else { self.size_of(ty) }))
    }

    /// A bit-field follows the last bit, unless it would then cross a boundary of its type.
    fn place_bits(&self, layout: &mut Layout, part: &Unplaced, width: u64) -> u64 {
        let natural = self.align_of(part.field.ty);
        let align = self.field_align(layout, part);
        let size = 8 * self.size_of(part.field.ty);
        let room = &mut layout.room;
        let may_cross = layout.is_packed || part.attributes.is_packed || room.most_align.is_some();
        let start = match width {
            0 => room.next_aligned(natural),
            _ if part.attributes.align == 0 && (may_cross || room.next % size + width <= size) => room.next,
            _ => room.next_aligned(align),
        };
        if part.field.name != n::EMPTY {
            // For a bit-field, `#pragma pack` overrules the attribute.
            room.align = room.align.max(align).max(room.most_align.map_or(1, |most| most.min(natural)));
        }
        room.take(start, width)
    }

    /// The first bit after the data so far at which an object of this type may start.
    fn first_free(&self, layout: &mut Layout<'a>, ty: Type, align: u32, span: Span) -> Result<u64> {
        let mut start = layout.room.next_aligned(align);
        while self.clashes(layout, ty, start / 8, span)? {
            start += 8 * u64::from(align.max(self.align_of(ty)));
        }
        Ok(start)
    }

    fn clashes(&self, layout: &mut Layout<'a>, ty: Type, offset: u64, span: Span) -> Result<bool> {
        let own = self.empties(layout, ty, offset, layout.empty_limit, span)?;
        Ok(own.iter().any(|empty| layout.empties.contains(empty)))
    }

    /// The empty subobjects of an object at `offset` that lie before `before`.
    fn empties(&self, layout: &mut Layout, ty: Type, offset: u64, before: u64, span: Span) -> Result<Vec<Empty<'a>>> {
        let mut found = Vec::new();
        let mut parts = Vec::from_iter((offset < before).then_some((ty, offset)));
        while let Some((ty, offset)) = parts.pop() {
            let known = parts.len();
            let is_near = |part: &(Type, u64)| part.1 < before;
            match self.kind(ty) {
                TypeKind::Record(id) => {
                    let record = &self.records[id];
                    found.extend(record.class.shape.is_empty.then_some((offset, id)));
                    parts.extend(record.class.bases.iter().map(|base| (base.0, offset + base.1)).filter(is_near));
                    parts.extend(record.fields.iter().map(|it| (it.ty, offset + it.offset)).filter(is_near));
                }
                TypeKind::Array { element, length, .. } if self.class_of(element).is_some() => {
                    let elements = (0..length.unwrap_or(1)).map(|at| (element, offset + at * self.size_of(element)));
                    parts.extend(elements.take_while(is_near).take(limits::PARTS_BESIDE_EMPTY_BASES));
                }
                _ => {}
            }
            layout.searched += parts.len() - known;
            if layout.searched > limits::PARTS_BESIDE_EMPTY_BASES {
                let most = limits::PARTS_BESIDE_EMPTY_BASES;
                return self.fail(
                    Code::Limit,
                    span,
                    format!("more than {most} parts overlap this class's empty bases"),
                );
            }
        }
        Ok(found)
    }
}
