//! The rules of C++'s constant expressions that plain bytes cannot express.
//!
//! An address carries a *view*: the chain of union members, arrays and `const` variables through which it was formed.
//! Forming an address is always allowed, and its view is checked when it is read or written. Each object records the
//! active member of the unions in it.

use gpuc_base::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::machine::{Fault, Machine, Run, Stop};
use super::{Address, Base};
use crate::tree::{Expr, ExprKind, Remark};
use crate::types::{Type, TypeKind};

/// A union in an object: its offset, and the position of its type.
pub type UnionKey = (u64, usize);

/// One more than a position in [`Views`], or 0 for the view without any step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ViewId(u32);

impl ViewId {
    pub const NONE: ViewId = ViewId(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// A member of a union whose data have this size.
    Variant {
        union: UnionKey,
        member: u8,
        size: u64,
    },
    /// The offsets between which an array lies.
    Elements(u64, u64),
    Const,
}

/// Each view is its last step, and the view before that.
#[derive(Default)]
pub(super) struct Views {
    all: Vec<(Step, ViewId)>,
    ids: FxHashMap<(Step, ViewId), ViewId>,
}

impl Views {
    /// The steps of a view, innermost first.
    fn steps(&self, view: ViewId) -> impl Iterator<Item = Step> {
        let link = |view: ViewId| Some(self.all[view.0.checked_sub(1)? as usize]);
        std::iter::successors(link(view), move |&(_, outer)| link(outer)).map(|(step, _)| step)
    }

    fn extended<'a>(&mut self, address: Address<'a>, step: Step) -> Address<'a> {
        if address.base == Base::Null {
            return address;
        }
        let view = *self.ids.entry((step, address.view)).or_insert_with(|| {
            self.all.push((step, address.view));
            ViewId(self.all.len() as u32)
        });
        Address { view, ..address }
    }

    fn lies_in(&self, address: Address, key: UnionKey) -> bool {
        self.steps(address.view).any(|step| matches!(step, Step::Variant { union, .. } if union == key))
    }
}

impl<'a> Machine<'_, 'a> {
    /// The address of the record `whole`, as the access of one of its fields with this remark sees it.
    pub(super) fn holder(&mut self, whole: Expr<'a>, remark: Remark) -> Run<Address<'a>> {
        let address = self.lvalue(whole)?.0;
        Ok(if let Remark::Variant(member) = remark { self.in_variant(address, whole.ty, member) } else { address })
    }

    pub(super) fn in_variant(&mut self, address: Address<'a>, union: Type, member: u8) -> Address<'a> {
        let Some(record) = self.cx.as_record(union).map(|id| &self.cx.records[id]) else { return address };
        let size = if record.class.lends_padding { record.class.data_size } else { record.size };
        let union = (address.offset, union.unqualified().position());
        self.views.extended(address, Step::Variant { union, member, size })
    }

    /// The address of an array, as that of its first element.
    pub(super) fn among_elements(&mut self, start: Address<'a>, array: Type) -> Address<'a> {
        if !self.is_pedantic || !matches!(self.cx.kind(array), TypeKind::Array { length: Some(1..), .. }) {
            return start;
        }
        self.views.extended(start, Step::Elements(start.offset, start.offset.saturating_add(self.cx.size_of(array))))
    }

    /// The address of a variable that is declared with this type.
    pub(super) fn as_declared(&mut self, address: Address<'a>, ty: Type) -> Address<'a> {
        let element = std::iter::successors(Some(ty), |&ty| self.cx.element(ty)).last().unwrap_or(ty);
        let has_mutable = self.cx.as_record(element).is_some_and(|id| !self.cx.records[id].class.mutables.is_empty());
        if self.is_pedantic && ty.is_const() && !has_mutable {
            self.views.extended(address, Step::Const)
        } else {
            address
        }
    }

    /// The offsets between which a pointer may move, if they are known.
    pub(super) fn bounds(&self, address: Address<'a>) -> Option<(u64, u64)> {
        match self.views.steps(address.view).next() {
            Some(Step::Elements(start, end)) => Some((start, end)),
            _ => self.size_of_base(address.base).map(|size| (0, size)),
        }
    }

    /// An allocator may convert the memory that it has got from the heap.
    pub(super) fn check_reinterpretation(&mut self, address: Address<'a>, span: Span) -> Run<()> {
        let is_allowed = !self.is_pedantic || address.base == Base::Null || self.memory.is_on_heap(address);
        if is_allowed { Ok(()) } else { Err(Stop::At(span, Fault::Reinterprets)) }
    }

    fn steps_of(&mut self, address: Address<'a>) -> Run<SmallVec<[Step; 4]>> {
        let steps: SmallVec<[Step; 4]> = self.views.steps(address.view).collect();
        self.spend(steps.len() as u32 / 4).map(|()| steps)
    }

    fn constant_variants(&self, base: Base<'a>) -> &'a [(UnionKey, u8)] {
        let Base::Variable(id) = base else { return &[] };
        self.cx.variables[id].constant_data.map_or(&[], |data| data.variants)
    }

    fn active_member(&mut self, address: Address<'a>, union: UnionKey) -> u8 {
        let listed = self.constant_variants(address.base);
        match self.memory.slot_at(address) {
            Some(object) => object.variants.get(&union).copied().unwrap_or(0),
            None => listed.binary_search_by_key(&union, |it| it.0).map_or(0, |at| listed[at].1),
        }
    }

    /// Checks a read or a write against the address's view.
    #[inline]
    pub(super) fn check_use(&mut self, address: Address<'a>, is_write: bool, span: Span) -> Run<()> {
        if address.view == ViewId::NONE || !self.is_strict {
            return Ok(());
        }
        for step in self.steps_of(address)? {
            let fault = match step {
                Step::Variant { union, member, .. } if self.active_member(address, union) != member => Fault::Inactive,
                Step::Elements(_, end) if address.offset >= end => Fault::OutOfBounds,
                Step::Const if is_write => Fault::ChangesConst,
                _ => continue,
            };
            return Err(Stop::At(span, fault));
        }
        Ok(())
    }

    /// Makes the members that an address lies in the active ones. With `forgets`, a union whose member changes loses
    /// its value.
    pub(super) fn activate(&mut self, address: Address<'a>, forgets: bool, span: Span) -> Run<()> {
        for step in self.steps_of(address)? {
            if let Step::Variant { union, member, size } = step
                && let Some(object) = self.memory.slot_at(address)
                && object.variants.insert(union, member).unwrap_or(0) != member
                && forgets
            {
                self.fill(Address { offset: union.0, ..address }, size, false, span)?;
            }
        }
        Ok(())
    }

    /// Since C++20, an assignment that names a union's member makes it the active one.
    #[inline]
    pub(super) fn prepare_assignment(&mut self, address: Address<'a>, assignment: Expr<'a>) -> Run<()> {
        if let (true, ExprKind::Assign(target, _)) = (address.view != ViewId::NONE, assignment.kind)
            && (self.cx.request.standard >= 20 || !self.is_strict)
        {
            let outer = |part: &Expr<'a>| match part.kind {
                ExprKind::Field(whole, _) | ExprKind::BitField(whole, ..) | ExprKind::Index(whole, _) => Some(whole),
                _ => None,
            };
            // A class is assigned through a pointer to it, which no longer shows how it was named.
            let is_scalar = self.cx.repr(target.ty) != crate::types::Repr::Aggregate;
            if !is_scalar
                || std::iter::successors(Some(target), outer).any(|it| matches!(it.remark, Remark::Variant(_)))
            {
                self.activate(address, is_scalar && self.is_strict, target.span)?;
            }
        }
        self.check_use(address, true, assignment.span)
    }

    /// Gives the unions in `size` bytes at `to` the active members of those at `from`, or else their first ones. The
    /// unions that either address lies in are no part of those bytes.
    pub(super) fn copy_variants(&mut self, to: Address<'a>, from: Option<Address<'a>>, size: u64) -> Run<()> {
        let copied = from.map_or(Vec::new(), |from| self.variants_in(from, size));
        let dropped = self.variants_in(to, size);
        self.spend(2 * (copied.len() + dropped.len()) as u32)?;
        let Some(object) = self.memory.slot_at(to) else { return Ok(()) };
        for ((offset, ty), _) in dropped {
            object.variants.remove(&(to.offset + offset, ty));
        }
        object.variants.extend(copied.into_iter().map(|((offset, ty), member)| ((to.offset + offset, ty), member)));
        Ok(())
    }

    /// The recorded unions in `size` bytes, with their offsets counted from `start`.
    fn variants_in(&mut self, start: Address<'a>, size: u64) -> Vec<(UnionKey, u8)> {
        let keys = (start.offset, 0)..(start.offset.saturating_add(size), 0);
        let listed = self.constant_variants(start.base);
        let mut found: Vec<(UnionKey, u8)> = match self.memory.slot_at(start) {
            Some(object) => object.variants.range(keys).map(|(&key, &member)| (key, member)).collect(),
            None => {
                let [first, last] = [keys.start, keys.end].map(|key| listed.partition_point(|it| it.0 < key));
                listed[first..last].to_vec()
            }
        };
        found.retain(|&(key, _)| !self.views.lies_in(start, key));
        found.into_iter().map(|((offset, ty), member)| ((offset - start.offset, ty), member)).collect()
    }
}
