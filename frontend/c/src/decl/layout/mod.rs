//! Record layout. A host program shares these records with device code, so the rules are those of the host's compiler.
//!
//! Layout expects a record whose bases and field types are complete. It allocates them in order of declaration,
//! counting in bits, by the rules in `itanium` or in `microsoft`. It leaves the record complete, with its offsets, its
//! size and its alignment. The few records that gpuc could not lay out or build as the host does are refused.

mod itanium;
mod microsoft;
mod virtual_bases;

use gpuc_base::{Abi, Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::Shape;
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::types::{Bits, Field, RecordId, Type};

use super::Attributes;
use crate::HasState;
use crate::Parser;

/// A field before layout.
pub(super) struct Unplaced {
    pub field: Field,
    pub width: Option<u64>,
    pub attributes: Attributes,
}

impl Unplaced {
    /// Whether this is an unnamed bit-field, which only takes up room.
    fn is_padding(&self) -> bool {
        self.field.name == n::EMPTY && self.width.is_some()
    }
}

/// How much of a record has been allocated so far.
struct Room {
    /// The bit at which the next subobject may start. `end` is the bit at which the furthest one ends.
    next: u64,
    end: u64,
    align: u32,
    is_union: bool,
    /// The limit that `#pragma pack` sets on alignment.
    most_align: Option<u32>,
}

impl Room {
    fn capped(&self, align: u32) -> u32 {
        align.min(self.most_align.unwrap_or(u32::MAX))
    }

    fn next_aligned(&self, align: u32) -> u64 {
        self.next.next_multiple_of(8 * u64::from(align))
    }

    fn take(&mut self, start: u64, bits: u64) -> u64 {
        self.end = self.end.max(start + bits);
        self.next = if self.is_union { 0 } else { start + bits };
        start
    }
}

impl<'a> Parser<'_, 'a> {
    /// Lays out a record whose fields were not parsed from a member list, such as a closure.
    pub(crate) fn lay_out_fields(&mut self, id: RecordId<'a>) -> Result<()> {
        let fields = self.records[id]
            .fields
            .iter()
            .map(|&field| Unplaced { field, width: None, attributes: Attributes::default() })
            .collect();
        self.lay_out(id, fields, Attributes::default())
    }

    pub(super) fn lay_out(&mut self, id: RecordId<'a>, mut parts: Vec<Unplaced>, attributes: Attributes) -> Result<()> {
        let is_empty = self.records[id].class.bases.iter().all(|base| self.is_empty_class(base.0))
            && parts.iter().all(|part| part.width == Some(0) || self.takes_no_room(part))
            && !self.records[id].class.is_dynamic;
        let bases = self.records[id].class.bases.iter().filter_map(|base| self.class_of(base.0));
        let derivations = bases.map(|base| base.shape.derivations + 1).max().unwrap_or(0);
        if derivations > limits::DERIVATION_DEPTH {
            let message = format!("this class's bases are nested more than {} deep", limits::DERIVATION_DEPTH);
            return self.fail(Code::Limit, self.records[id].span, message);
        }
        self.cx.records[id].class.shape = Shape {
            derivations,
            is_empty,
            is_aligned: attributes.align > 0,
            has_overlapping: parts.iter().any(|part| part.attributes.may_overlap),
            ..Shape::default()
        };
        let room =
            Room { next: 0, end: 0, align: 1, is_union: self.records[id].is_union, most_align: self.c().pragmas.pack };
        let abi = attributes.layout.unwrap_or(self.options.abi);
        if abi != self.options.abi {
            self.check_foreign_layout(id, &parts, attributes)?;
        }
        if abi == Abi::Windows && self.records[id].class.is_dynamic {
            return self.unsupported(
                self.records[id].span,
                "a class with virtual functions or bases is not supported for Visual C++'s layout",
            );
        }
        match abi {
            Abi::Linux => self.lay_out_as_gcc(id, &mut parts, attributes, room)?,
            Abi::Windows => self.lay_out_as_microsoft(id, &mut parts, attributes, room)?,
        }
        let record = &self.records[id];
        // A base is built whole, including its padding, so all of it must lie inside the record.
        let sticks_out = |&(ty, at): &(Type, u64)| {
            !self.is_empty_class(ty) && !self.has_virtual_bases(ty) && at + self.size_of(ty) > record.size
        };
        if record.class.bases.iter().any(sticks_out) {
            return self
                .unsupported(record.span, "a packed class that ends inside the padding of its base is not supported");
        }
        let record = &mut self.cx.records[id];
        record.fields = parts.iter().filter(|part| !part.is_padding()).map(|part| part.field).collect();
        record.is_complete = true;
        Ok(())
    }

    /// Refuses the records for which `ms_struct` or `gcc_struct` is not known to match gcc. Under `ms_struct`, gcc
    /// follows Visual C++ for plain fields and bit-fields, but departs from it in much else.
    fn check_foreign_layout(&self, id: RecordId<'a>, parts: &[Unplaced], attributes: Attributes) -> Result<()> {
        let record = &self.records[id];
        let is_plain = |given: Attributes| !given.is_packed && !given.may_overlap && given.align == 0;
        let is_plain_part = |part: &Unplaced| {
            let has_own_alignment = self.options.address_size.bytes() == 4 && self.size_of(part.field.ty) > 4;
            is_plain(part.attributes) && !has_own_alignment && (part.width.is_none() || !record.is_union)
        };
        let agrees = self.options.abi == Abi::Linux
            && is_plain(attributes)
            && self.c().pragmas.pack.is_none()
            && record.class.bases.is_empty()
            && parts.iter().any(|part| part.width != Some(0) && self.size_of(part.field.ty) > 0)
            && parts.iter().all(is_plain_part);
        if agrees {
            Ok(())
        } else {
            self.unsupported(record.span, "`ms_struct` or `gcc_struct` on a record like this is not supported")
        }
    }

    fn takes_no_room(&self, part: &Unplaced) -> bool {
        part.attributes.may_overlap && self.is_empty_class(part.field.ty)
    }

    fn size_as_base(&self, ty: Type) -> u64 {
        let own = |class: &gpuc_frontend_core::cpp::Class| class.as_base.map_or(class.data_size, |it| it.0);
        self.class_of(ty).filter(|class| class.lends_padding).map_or(self.size_of(ty), own)
    }

    /// Records that a field starts at the bit `start`.
    fn settle(&self, part: &mut Unplaced, start: u64, room: &Room) -> Result<()> {
        part.field.offset = start / 8;
        part.field.bits = part.width.map(|width| Bits { shift: (start % 8) as u8, width: width as u8 });
        self.check_size(room, part.field.span)
    }

    fn check_size(&self, room: &Room, span: Span) -> Result<()> {
        if room.end / 8 > limits::TYPE_BYTES {
            return self.fail(Code::Limit, span, format!("this type is larger than {} bytes", limits::TYPE_BYTES));
        }
        Ok(())
    }
}
