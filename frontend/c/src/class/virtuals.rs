//! Virtual functions.
//!
//! A dynamic class starts with a pointer to a table, which it shares with its first dynamic base, as in the Itanium ABI.
//! The tables themselves are gpuc's own, since the host's could not be used on a device anyway. A table starts with the
//! distance back to the complete object. Its slots follow: the first dynamic base's, and then one for each virtual
//! function that the class declares.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{FunctionId, Storage, VariableId};
use gpuc_frontend_core::eval::{Address, Base, ConstantData};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{FunctionType, RecordId, Type, TypeKind};
use gpuc_middle::Space;
use rustc_hash::FxHashMap;

use crate::{HasState, Parser};

#[derive(Default)]
pub struct Virtuals<'a> {
    /// For each class, the table of each subobject that has a pointer of its own, by its offset.
    tables: FxHashMap<RecordId<'a>, &'a [(u64, VariableId<'a>)]>,
    /// For each virtual function, the function that a pointer to it holds.
    dispatchers: FxHashMap<FunctionId<'a>, FunctionId<'a>>,
    is_abstract: FxHashMap<RecordId<'a>, bool>,
}

/// The classes from a complete object down to one of its subobjects, each with its offset.
type Path<'a> = Vec<(RecordId<'a>, u64)>;

impl<'a> Parser<'_, 'a> {
    fn overrides(&self, own: FunctionId<'a>, other: FunctionId<'a>) -> bool {
        let [a, b] = [own, other].map(|id| self.declared_signature(id));
        let name = self.functions[own].name;
        name == self.functions[other].name
            && FunctionType { result: b.result, ..a } == b
            && (name != n::CONVERSION || a.result == b.result)
    }

    /// The virtual function of a class's bases that a function overrides, if there is one.
    fn overridden(&self, class: RecordId<'a>, id: FunctionId<'a>) -> Option<FunctionId<'a>> {
        self.dynamic_bases(class).into_iter().find_map(|(base, _)| {
            self.records[base]
                .class
                .virtuals
                .iter()
                .copied()
                .find(|&it| self.overrides(id, it))
                .or_else(|| with_stack(|| self.overridden(base, id)))
        })
    }

    fn dynamic_bases(&self, class: RecordId<'a>) -> Path<'a> {
        let bases =
            self.records[class].class.bases.iter().filter_map(|&(ty, offset)| Some((self.as_record(ty)?, offset)));
        bases.filter(|base| self.records[base.0].class.is_dynamic).collect()
    }

    /// Makes a new method virtual, if it says so or overrides one that is.
    pub(crate) fn check_overriding(&mut self, id: FunctionId<'a>, is_virtual: bool, is_override: bool) -> Result<()> {
        let span = self.functions[id].span;
        let class = self.functions[id]
            .cpp
            .owner
            .filter(|_| self.functions[id].cpp.is_method && self.functions[id].name != n::CONSTRUCTOR);
        let overridden = class.and_then(|class| self.overridden(class, id));
        let Some(class) = class.filter(|_| overridden.is_some() || is_virtual && !is_override) else {
            return match (is_override, is_virtual) {
                (true, _) => {
                    self.fail(Code::Declaration, span, "this function is marked `override`, and overrides nothing")
                }
                (_, true) => self.fail(Code::Declaration, span, "only a method can be virtual"),
                _ => Ok(()),
            };
        };
        if let Some(earlier) = overridden {
            let [own, other] = [id, earlier].map(|it| self.signature(it).result);
            let is_covariant = self.pointee(own).or(self.referent(own)).and_then(|it| self.as_record(it)).is_some()
                && self.pointee(own).is_some() == self.pointee(other).is_some();
            let reason = if self.functions[earlier].cpp.is_final { "that is final" } else { "with another result" };
            if self.functions[earlier].cpp.is_final || own != other && !is_covariant {
                let diagnostic =
                    Diagnostic::error(Code::Declaration, span, format!("this overrides a function {reason}"));
                return Err(self.report(diagnostic.label(self.functions[earlier].span, "declared here")));
            }
        }
        self.cx.functions[id].cpp.is_virtual = true;
        self.cx.records[class].class.is_dynamic = true;
        self.cx.records[class].class.virtuals.push(id);
        Ok(())
    }

    pub(crate) fn is_polymorphic(&self, class: RecordId<'a>) -> bool {
        self.records[class].class.is_dynamic
    }

    pub(crate) fn virtual_destructor(&self, class: RecordId<'a>) -> Option<FunctionId<'a>> {
        self.records[class].class.virtuals.iter().copied().find(|&id| self.functions[id].name == n::DESTRUCTOR)
    }

    /// The class and the first dynamic bases that share its table, from the class down.
    fn primary_chain(&self, class: RecordId<'a>) -> Vec<RecordId<'a>> {
        std::iter::successors(Some(class), |&it| self.dynamic_bases(it).first().map(|base| base.0)).collect()
    }

    fn slots(&self, class: RecordId<'a>) -> Vec<FunctionId<'a>> {
        self.primary_chain(class)
            .into_iter()
            .rev()
            .flat_map(|it| self.records[it].class.virtuals.iter().copied())
            .collect()
    }

    /// The paths to the subobjects that have a pointer of their own, each continued down its primary chain.
    fn table_paths(&self, path: &mut Path<'a>, found: &mut Vec<(RecordId<'a>, Path<'a>)>, is_primary: bool) {
        let (class, offset) = path[path.len() - 1];
        if !is_primary {
            found.push((
                class,
                path.iter()
                    .copied()
                    .chain(self.primary_chain(class).into_iter().skip(1).map(|it| (it, offset)))
                    .collect(),
            ));
        }
        for (at, (base, further)) in self.dynamic_bases(class).into_iter().enumerate() {
            path.push((base, offset + further));
            with_stack(|| self.table_paths(path, found, at == 0));
            path.pop();
        }
    }

    /// For each table, its offset, and for each slot: the slot's function, its final overrider and that one's offset.
    fn overriders(&self, class: RecordId<'a>) -> Vec<(u64, Vec<(FunctionId<'a>, FunctionId<'a>, u64)>)> {
        let mut paths = Vec::new();
        self.table_paths(&mut vec![(class, 0)], &mut paths, false);
        let table = |(subobject, path): (RecordId<'a>, Path<'a>)| {
            let last = |slot| {
                let overrider = |&(owner, offset): &(RecordId<'a>, u64)| {
                    self.records[owner]
                        .class
                        .virtuals
                        .iter()
                        .find(|&&it| self.overrides(it, slot))
                        .map(|&it| (slot, it, offset))
                };
                path.iter().find_map(overrider)
            };
            (path[path.len() - 1].1, self.slots(subobject).into_iter().filter_map(last).collect())
        };
        paths.into_iter().map(table).collect()
    }

    pub(crate) fn is_abstract(&mut self, ty: Type) -> bool {
        let Some(class) = self.record_of(ty).filter(|&class| self.records[class].class.is_dynamic) else {
            return false;
        };
        let known = self.c().virtuals.is_abstract.get(&class).copied();
        let is_abstract = known.unwrap_or_else(|| {
            self.overriders(class).iter().flat_map(|table| &table.1).any(|slot| self.functions[slot.1].cpp.is_pure)
        });
        self.cx.c_mut().virtuals.is_abstract.insert(class, is_abstract);
        is_abstract
    }

    /// A function with the type of `like`, whose body `write` makes from the arguments that it is to pass on.
    fn forwarder(
        &mut self,
        like: FunctionId<'a>,
        write: impl FnOnce(&mut Parser<'_, 'a>, Vec<Expr<'a>>) -> Result<Expr<'a>>,
    ) -> Result<FunctionId<'a>> {
        let (ty, home, span) = (self.functions[like].ty, self.functions[like].home, self.functions[like].span);
        if self.signature(like).variadic {
            return self.unsupported(span, "a virtual function with `...` is not supported here");
        }
        let name = self.cx.names.intern("thunk");
        let id = self.cx.new_function(name, ty, Mode::C, span);
        self.cx.functions[id].cpp.is_constexpr = true;
        self.write_body(id, home, |this, _, out| {
            let args = this.functions[id]
                .params
                .iter()
                .map(|&param| this.expr(ExprKind::Variable(param), this.variables[param].ty, span))
                .collect();
            write(this, args).map(|value| out.push(Stmt::Return(Some(value), span)))
        })?;
        Ok(id)
    }

    /// The function for a slot: the overrider itself, or one that moves `this` and the result for it.
    fn slot_function(
        &mut self,
        slot: FunctionId<'a>,
        overrider: FunctionId<'a>,
        distance: i64,
    ) -> Result<FunctionId<'a>> {
        let result = self.signature(slot).result;
        if distance == 0 && result == self.signature(overrider).result {
            return Ok(overrider);
        }
        self.forwarder(slot, |this, mut args| {
            let span = args[0].span;
            args[0] = this.expr(
                ExprKind::Offset(args[0], this.int(1, Type::INT, span), distance),
                this.signature(overrider).params[0],
                span,
            );
            let call = this.cx.call(overrider, &args, span);
            if result.is_void() { Ok(call) } else { this.without_access(|this| this.converted(call, result)) }
        })
    }

    fn tables(&mut self, class: RecordId<'a>) -> Result<&'a [(u64, VariableId<'a>)]> {
        if let Some(known) = self.c().virtuals.tables.get(&class) {
            return Ok(known);
        }
        let width = self.size_of(Type::NULLPTR);
        let span = self.records[class].span;
        let mut tables = Vec::new();
        for (offset, slots) in self.overriders(class) {
            let mut addresses = Vec::new();
            for (at, &(slot, overrider, place)) in slots.iter().enumerate() {
                if self.functions[overrider].cpp.is_defaulted {
                    self.examine(overrider);
                }
                let info = self.functions[overrider].cpp;
                if !(info.is_pure || info.is_host || info.is_deleted) {
                    let function = self.slot_function(slot, overrider, place as i64 - offset as i64)?;
                    addresses.push(((at as u64 + 1) * width, Address { base: Base::Function(function), offset: 0 }));
                }
            }
            let ty =
                self.array_of(self.pointer_to(Type::VOID).with(Type::CONST), Some(slots.len() as u64 + 1), span)?;
            let name = self.cx.names.intern("vtable");
            let table = self.cx.new_variable(name, ty, Storage::Static(Space::Global), span);
            let bytes = self.list(&offset.wrapping_neg().to_le_bytes()[..width as usize]);
            self.cx.variables[table].constant_data =
                Some(self.arena.alloc(ConstantData { bytes, addresses: self.list(&addresses) }));
            self.cx.variables[table].is_constant = true;
            tables.push((offset, table));
        }
        let tables = self.list(&tables);
        self.cx.c_mut().virtuals.tables.insert(class, tables);
        Ok(tables)
    }

    /// Makes an object, whose bases have been built, one of its own class.
    pub(super) fn set_tables(&mut self, object: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let class = self.as_record(object.ty).ok_or(Failed)?;
        if !self.records[class].class.is_dynamic || self.is_substituting() {
            return Ok(());
        }
        for &(offset, table) in self.tables(class)? {
            let table = self.cx.variable(table, object.span);
            let table = self.address_of(table);
            out.push(self.built_at(self.expr(ExprKind::Field(object, offset), table.ty, object.span), table));
        }
        Ok(())
    }

    /// An entry of the table of the object at `pointer`.
    fn table_entry(&self, pointer: Expr<'a>, position: usize, ty: Type) -> Expr<'a> {
        let span = pointer.span;
        let table = self.expr(ExprKind::Field(self.cx.deref(pointer, span), 0), self.pointer_to(ty), span);
        self.expr(ExprKind::Field(self.cx.deref(table, span), position as u64 * self.size_of(Type::NULLPTR)), ty, span)
    }

    /// Whether a call of this virtual function on this object can only mean that function.
    pub(crate) fn has_known_class(&self, object: Expr<'a>, id: FunctionId<'a>) -> bool {
        let is_whole = matches!(object.kind, ExprKind::Variable(_) | ExprKind::Temporary(..))
            || self.class_of(object.ty).is_some_and(|class| class.is_final);
        self.functions[id].cpp.is_final || is_whole && self.as_record(object.ty) == self.functions[id].cpp.owner
    }

    /// Calls through the table. The arguments have their parameters' types, and the first is `this`.
    pub(crate) fn virtual_call(&mut self, id: FunctionId<'a>, args: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        let slot =
            self.slots(self.functions[id].cpp.owner.ok_or(Failed)?).iter().position(|&it| it == id).ok_or(Failed)?;
        let qualifiers = if self.is_noexcept(id) { FunctionType::NOEXCEPT } else { 0 };
        let ty = self.intern_type(TypeKind::Function(FunctionType { qualifiers, ..self.signature(id) }));
        let mut first = Vec::new();
        let this = self.cx.hold(args[0], &mut first);
        let callee = self.table_entry(this, 1 + slot, self.pointer_to(ty));
        let call = self.call_through(callee, &[&[this], &args[1..]].concat(), span);
        Ok(self.sequence(&first, call))
    }

    pub(crate) fn dispatcher(&mut self, id: FunctionId<'a>) -> Result<FunctionId<'a>> {
        if let Some(&known) = self.c().virtuals.dispatchers.get(&id) {
            return Ok(known);
        }
        let result = self.signature(id).result;
        let made = self.forwarder(id, |this, args| {
            let call = this.virtual_call(id, &args, args[0].span)?;
            if this.referent(result).is_some() { this.converted(call, result) } else { Ok(call) }
        })?;
        self.cx.c_mut().virtuals.dispatchers.insert(id, made);
        Ok(made)
    }

    /// The address of the complete object that `delete` must free, if the destructor is virtual.
    pub(crate) fn complete_object(&mut self, object: Expr<'a>) -> Option<Expr<'a>> {
        self.virtual_destructor(self.as_record(object.ty)?)?;
        let pointer = self.address_of(object);
        Some(self.expr(
            ExprKind::Offset(pointer, self.table_entry(pointer, 0, self.difference_type()), 1),
            pointer.ty,
            object.span,
        ))
    }
}
