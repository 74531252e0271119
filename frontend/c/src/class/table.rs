//! The tables of dynamic classes.
//!
//! A dynamic class starts with a pointer to a table, which it shares with its primary base, as in the Itanium ABI. The
//! tables themselves are gpuc's own, since the host's could not be used on a device anyway. A table starts with the
//! distance back to the complete object. The primary base's slots follow, and then the class's own: the distance to each
//! of its virtual bases, and each virtual function that it declares.
//!
//! Where a base's virtual bases lie depends on the complete object. So its constructors and its destructor are compiled
//! once more for each place in which it is a base, with tables for that place.

use gpuc_base::{Code, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{Body, FunctionId, Storage, VariableId};
use gpuc_frontend_core::eval::{Address, Base, ConstantData};
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{RecordId, Type};
use gpuc_middle::{Linkage, Space};

use crate::{HasState, Parser};

/// Where a base lies: the class of the complete object, and the offset in it.
pub type Placement<'a> = (RecordId<'a>, u64);

pub type Tables<'a> = &'a [(i64, VariableId<'a>)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot<'a> {
    Function(FunctionId<'a>),
    VirtualBase(Type),
    /// What frees the complete object after its virtual destructor. It is null where the plain `operator delete` does.
    Deallocator,
}

/// A dynamic subobject.
struct Node<'a> {
    class: RecordId<'a>,
    offset: i64,
    /// The positions of the subobjects that have this one as a base, directly or not.
    holders: Vec<usize>,
}

impl<'a> Parser<'_, 'a> {
    fn primary_base(&self, class: RecordId<'a>) -> Option<RecordId<'a>> {
        let class = &self.records[class].class;
        let own =
            class.bases.iter().map(|base| base.0).find(|&ty| self.class_of(ty).is_some_and(|base| base.is_dynamic));
        self.as_record(own.or(class.virtual_primary)?)
    }

    pub(super) fn slots(&self, class: RecordId<'a>) -> Vec<Slot<'a>> {
        let mut slots = self.primary_base(class).map_or(Vec::new(), |base| with_stack(|| self.slots(base)));
        let own = &self.records[class].class;
        slots.extend(own.virtual_bases.iter().map(|base| Slot::VirtualBase(base.0)));
        slots.extend(own.virtuals.iter().copied().map(Slot::Function));
        if self.virtual_destructor(class).is_some() && !slots.contains(&Slot::Deallocator) {
            slots.push(Slot::Deallocator);
        }
        slots
    }

    /// The offset of a virtual base from an object of a class, which may itself be a base.
    pub(super) fn virtual_offset(&self, class: RecordId<'a>, placement: Option<Placement<'a>>, base: Type) -> i64 {
        let (complete, own) = placement.unwrap_or((class, 0));
        self.records[complete]
            .class
            .virtual_bases
            .iter()
            .find(|it| it.0 == base)
            .map_or(0, |it| it.1 as i64 - own as i64)
    }

    /// The dynamic subobjects, starting with the object itself.
    fn subobjects(&self, class: RecordId<'a>, placement: Option<Placement<'a>>) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        self.add_subobject((class, 0), &[], &|base| self.virtual_offset(class, placement, base), &mut nodes);
        nodes
    }

    fn add_subobject(
        &self,
        (class, offset): (RecordId<'a>, i64),
        holders: &[usize],
        locate: &impl Fn(Type) -> i64,
        nodes: &mut Vec<Node<'a>>,
    ) {
        let at = nodes.iter().position(|it| (it.class, it.offset) == (class, offset)).unwrap_or_else(|| {
            nodes.push(Node { class, offset, holders: Vec::new() });
            nodes.len() - 1
        });
        nodes[at].holders.extend(holders);
        let inner = [holders, &[at]].concat();
        let data = &self.records[class].class;
        for base in &data.direct_bases {
            let Some(record) = self.as_record(base.ty).filter(|&it| self.records[it].class.is_dynamic) else {
                continue;
            };
            let own =
                data.bases.iter().find(|it| it.0 == base.ty).map_or_else(|| locate(base.ty), |it| offset + it.1 as i64);
            with_stack(|| self.add_subobject((record, own), &inner, locate, nodes));
        }
    }

    /// The final overrider of a virtual function of the subobject at `at`, with the offset of its own subobject. There is
    /// none if two overriders are equally final.
    fn final_overrider(
        &self,
        nodes: &[Node<'a>],
        at: usize,
        function: FunctionId<'a>,
    ) -> Option<(FunctionId<'a>, i64)> {
        let declared = |node: usize| {
            self.records[nodes[node].class].class.virtuals.iter().copied().find(|&it| self.overrides(it, function))
        };
        let candidates: Vec<usize> =
            nodes[at].holders.iter().copied().chain([at]).filter(|&node| declared(node).is_some()).collect();
        let mut finals =
            candidates.iter().filter(|&&node| nodes[node].holders.iter().all(|holder| !candidates.contains(holder)));
        let last = finals.next().map_or(at, |&node| node);
        finals.next().is_none().then(|| (declared(last).unwrap_or(function), nodes[last].offset))
    }

    pub(super) fn has_pure_overrider(&self, class: RecordId<'a>) -> bool {
        let nodes = self.subobjects(class, None);
        let is_pure = |at: usize, function| {
            self.final_overrider(&nodes, at, function).is_some_and(|it| self.functions[it.0].cpp.is_pure)
        };
        (0..nodes.len())
            .any(|at| self.records[nodes[at].class].class.virtuals.iter().any(|&function| is_pure(at, function)))
    }

    /// The function for a slot: the overrider itself, or one that moves `this` and the result for it.
    fn slot_function(
        &mut self,
        slot: FunctionId<'a>,
        overrider: FunctionId<'a>,
        distance: i64,
    ) -> Result<Option<FunctionId<'a>>> {
        if self.functions[overrider].cpp.is_defaulted {
            self.examine(overrider);
        }
        let info = self.functions[overrider].cpp;
        if slot != overrider && !info.is_deleted && self.is_noexcept(slot) && !self.is_noexcept(overrider) {
            let span = self.functions[overrider].span;
            return self.fail(
                Code::Declaration,
                span,
                "this overrides a `noexcept` function, so it must be `noexcept` too",
            );
        }
        let result = self.signature(slot).result;
        if info.is_pure
            || info.is_host
            || info.is_deleted
            || distance == 0 && result == self.signature(overrider).result
        {
            return Ok(Some(overrider).filter(|_| !(info.is_pure || info.is_host || info.is_deleted)));
        }
        let thunk = self.forwarder(slot, |this, mut args| {
            let span = args[0].span;
            args[0] = this.expr(
                ExprKind::Offset(args[0], this.int(1, Type::INT, span), distance),
                this.signature(overrider).params[0],
                span,
            );
            let call = this.cx.call(overrider, &args, span);
            if result.is_void() { Ok(call) } else { this.without_access(|this| this.converted(call, result)) }
        });
        thunk.map(Some)
    }

    fn table(&mut self, nodes: &[Node<'a>], at: usize, placement: Option<Placement<'a>>) -> Result<VariableId<'a>> {
        let width = self.size_of(Type::NULLPTR) as usize;
        let offset = nodes[at].offset;
        let span = self.records[nodes[0].class].span;
        let mut numbers = vec![-offset];
        let mut addresses = Vec::new();
        for slot in self.slots(nodes[at].class) {
            let position = (numbers.len() * width) as u64;
            numbers.push(if let Slot::VirtualBase(base) = slot {
                self.virtual_offset(nodes[0].class, placement, base) - offset
            } else {
                0
            });
            if slot == Slot::Deallocator {
                let target = self.deallocator(nodes[0].class)?;
                addresses.extend(target.map(|it| (position, Address::of(Base::Function(it)))));
            }
            let Slot::Function(function) = slot else { continue };
            // A virtual primary base may lie elsewhere, and then uses a table of its own.
            let is_owner =
                |node: &Node<'a>| Some(node.class) == self.functions[function].cpp.owner && node.offset == offset;
            let Some(owner) = nodes.iter().position(is_owner) else { continue };
            let Some((overrider, place)) = self.final_overrider(nodes, owner, function) else {
                let name = self.text(self.functions[function].name);
                return self.fail(
                    Code::AmbiguousName,
                    span,
                    format!("two bases of this class override `{name}`, so it must too"),
                );
            };
            let target = self.slot_function(function, overrider, place - offset)?;
            addresses.extend(target.map(|target| (position, Address::of(Base::Function(target)))));
        }
        let bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect();
        let ty = self.array_of(self.pointer_to(Type::VOID).with(Type::CONST), Some(numbers.len() as u64), span)?;
        let name = self.cx.names.intern("vtable");
        let table = self.cx.new_variable(name, ty, Storage::Static(Space::Global), span);
        self.cx.variables[table].constant_data =
            Some(self.arena.alloc(ConstantData::of(self.list(&bytes), self.list(&addresses))));
        self.cx.variables[table].is_constant = true;
        Ok(table)
    }

    fn tables(&mut self, class: RecordId<'a>, placement: Option<Placement<'a>>) -> Result<Tables<'a>> {
        if let Some(known) = self.c().virtuals.tables.get(&(class, placement)) {
            return Ok(known);
        }
        let nodes = self.subobjects(class, placement);
        let mut tables = Vec::new();
        for (at, node) in nodes.iter().enumerate() {
            if node.holders.iter().all(|&holder| nodes[holder].offset != node.offset) {
                tables.push((node.offset, self.table(&nodes, at, placement)?));
            }
        }
        let tables = self.list(&tables);
        self.cx.c_mut().virtuals.tables.insert((class, placement), tables);
        Ok(tables)
    }

    /// The subobject of type `ty` at a distance, which may be negative, from an object.
    pub(super) fn at_distance(&self, object: Expr<'a>, distance: i64, ty: Type) -> Expr<'a> {
        let span = object.span;
        self.cx.deref(
            self.expr(
                ExprKind::Offset(self.address_of(object), self.int(1, Type::INT, span), distance),
                self.pointer_to(ty),
                span,
            ),
            span,
        )
    }

    /// Makes an object, whose bases have been built, one of its own class.
    pub(super) fn set_tables(&mut self, object: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let class = self.as_record(object.ty).ok_or(Failed)?;
        if !self.records[class].class.is_dynamic || self.is_substituting() {
            return Ok(());
        }
        for &(offset, table) in self.tables(class, self.c().body.placement)? {
            let table = self.cx.variable(table, object.span);
            let table = self.address_of(table);
            out.push(self.built_at(self.at_distance(object, offset, table.ty), table));
        }
        Ok(())
    }

    /// An object's virtual base, which its table locates.
    pub(super) fn virtual_base(&mut self, object: Expr<'a>, base: Type) -> Expr<'a> {
        let span = object.span;
        let slots = self.as_record(object.ty).map_or(Vec::new(), |class| self.slots(class));
        let slot = slots.iter().position(|&slot| slot == Slot::VirtualBase(base)).unwrap_or(0);
        let mut first = Vec::new();
        let pointer = self.cx.hold(self.cx.address_of(object), &mut first);
        let moved = self.expr(
            ExprKind::Offset(pointer, self.table_entry(pointer, 1 + slot, self.difference_type()), 1),
            self.pointer_to(base),
            span,
        );
        self.like_category(self.cx.deref(self.sequence(&first, moved), span), object)
    }

    /// The constructor or the destructor as it is compiled for a base at this place.
    pub(super) fn variant(&mut self, id: FunctionId<'a>, placement: Option<Placement<'a>>) -> FunctionId<'a> {
        let Some(placement) = placement.filter(|_| !self.c().body.is_unevaluated) else { return id };
        if let Some(&known) = self.c().virtuals.variants.get(&(id, placement)) {
            return known;
        }
        let mut made = self.functions[id].clone();
        made.body = Body::Deferred;
        made.linkage = Linkage::Internal;
        made.symbol = Some("base_object");
        made.is_merged = false;
        made.cpp.is_mangled = false;
        made.ir = None;
        let variant = self.cx.functions.alloc(made);
        let virtuals = &mut self.cx.c_mut().virtuals;
        virtuals.variants.insert((id, placement), variant);
        virtuals.originals.insert(variant, (id, placement));
        variant
    }

    /// Where a base lies in the complete object, if it has virtual bases and so needs to know.
    pub(super) fn placement_of(&self, whole: Type, base: Type, offset: u64) -> Option<Placement<'a>> {
        let (complete, own) = self.c().body.placement.or(self.as_record(whole).map(|class| (class, 0)))?;
        self.has_virtual_bases(base).then_some((complete, own + offset))
    }
}
