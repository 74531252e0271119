//! Virtual functions: overriding, and calls through the tables that `table` makes.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{FunctionType, RecordId, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::table::{Placement, Slot, Tables};
use crate::{HasState, Parser};

#[derive(Default)]
pub struct Virtuals<'a> {
    /// For each class and place, the table of each subobject that has a pointer of its own, by its offset.
    pub(super) tables: FxHashMap<(RecordId<'a>, Option<Placement<'a>>), Tables<'a>>,
    /// The copies of constructors and destructors for a base with virtual bases.
    pub(super) variants: FxHashMap<(FunctionId<'a>, Placement<'a>), FunctionId<'a>>,
    /// For each of those, the original and the place.
    pub originals: FxHashMap<FunctionId<'a>, (FunctionId<'a>, Placement<'a>)>,
    /// For each virtual function, the function that a pointer to it holds.
    dispatchers: FxHashMap<FunctionId<'a>, FunctionId<'a>>,
    is_abstract: FxHashMap<RecordId<'a>, bool>,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn overrides(&self, own: FunctionId<'a>, other: FunctionId<'a>) -> bool {
        let [a, b] = [own, other].map(|id| self.declared_signature(id));
        let name = self.functions[own].name;
        name == self.functions[other].name
            && FunctionType { result: b.result, ..a } == b
            && (name != n::CONVERSION || a.result == b.result)
    }

    /// The virtual function of a class's bases that a function overrides, if there is one.
    fn overridden(&self, class: RecordId<'a>, id: FunctionId<'a>) -> Option<FunctionId<'a>> {
        let bases = self.direct_bases(class).into_iter().filter_map(|base| self.as_record(base));
        bases.filter(|&base| self.records[base].class.is_dynamic).find_map(|base| {
            self.records[base]
                .class
                .virtuals
                .iter()
                .copied()
                .find(|&it| self.overrides(id, it))
                .or_else(|| with_stack(|| self.overridden(base, id)))
        })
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
        let is_inherited = |base| self.as_record(base).is_some_and(|base| with_stack(|| self.is_polymorphic(base)));
        !self.records[class].class.virtuals.is_empty()
            || self.records[class].class.is_dynamic && self.direct_bases(class).into_iter().any(is_inherited)
    }

    pub(crate) fn virtual_destructor(&self, class: RecordId<'a>) -> Option<FunctionId<'a>> {
        self.records[class].class.virtuals.iter().copied().find(|&id| self.functions[id].name == n::DESTRUCTOR)
    }

    pub(crate) fn is_abstract(&mut self, ty: Type) -> bool {
        let Some(class) = self.record_of(ty).filter(|&class| self.records[class].class.is_dynamic) else {
            return false;
        };
        let known = self.c().virtuals.is_abstract.get(&class).copied();
        let is_abstract = known.unwrap_or_else(|| self.has_pure_overrider(class));
        self.cx.c_mut().virtuals.is_abstract.insert(class, is_abstract);
        is_abstract
    }

    /// A function with the type of `like`, whose body `write` makes from the arguments that it is to pass on.
    pub(super) fn forwarder(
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

    /// An entry of the table of the object at `pointer`.
    pub(super) fn table_entry(&self, pointer: Expr<'a>, position: usize, ty: Type) -> Expr<'a> {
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
        let slot = self
            .slots(self.functions[id].cpp.owner.ok_or(Failed)?)
            .iter()
            .position(|&it| it == Slot::Function(id))
            .ok_or(Failed)?;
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

    fn deallocator_type(&self) -> Type {
        self.function_type(Type::VOID, &[self.pointer_to(Type::VOID)], false)
    }

    /// The function that frees an object of a class that has an `operator delete` or an alignment of its own.
    pub(super) fn deallocator(&mut self, class: RecordId<'a>) -> Result<Option<FunctionId<'a>>> {
        let ty = self.record_type(class);
        let Some(destructor) = self.virtual_destructor(class).filter(|_| self.has_own_deallocation(ty)) else {
            return Ok(None);
        };
        let (home, span) = (self.functions[destructor].home, self.functions[destructor].span);
        let (name, signature) = (self.cx.names.intern("deallocator"), self.deallocator_type());
        let id = self.cx.new_function(name, signature, Mode::C, span);
        self.write_body(id, home, |this, _, out| {
            let memory = this.cx.variable(this.functions[id].params[0], span);
            let args = [this.rvalue(memory)?, this.int(this.size_of(ty), this.size_type(), span)];
            out.push(Stmt::Expr(this.without_access(|this| this.deallocation(n::DELETE_OPERATOR, ty, false, args))?));
            Ok(())
        })?;
        Ok(Some(id))
    }

    /// The deallocator in an object's table, if the destructor is virtual.
    pub(crate) fn dynamic_deallocator(&mut self, object: Expr<'a>) -> Option<Expr<'a>> {
        let slot = self.slots(self.as_record(object.ty)?).iter().position(|&it| it == Slot::Deallocator)?;
        let (pointer, ty) = (self.address_of(object), self.deallocator_type());
        Some(self.table_entry(pointer, 1 + slot, self.pointer_to(ty)))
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
