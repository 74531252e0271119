//! Local variables, and the lifetimes of the temporaries that they keep.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::{Storage, VariableId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{ScopeKind, Symbol};
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Node, Stmt};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};
use gpuc_middle::Space;

use super::{Declarator, Initialiser, Specifiers, StorageClass};
use crate::template::Dependence;
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn variable_declaration(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<VariableId<'a>> {
        if self.cpp {
            self.check_variable(specifiers, declarator)?;
        }
        let (id, mut of_value) = self.dependence_of(|this| this.declare_variable(specifiers, declarator, out));
        let is_open =
            self.has_auto(declarator.ty) || matches!(self.kind(declarator.ty), TypeKind::Array { length: None, .. });
        // The initialiser of a static member is read only when it is needed.
        if self.class_of_scope(self.scope).is_some() && !is_open {
            of_value = Dependence::MaybeValue;
        }
        let of_value = if is_open { of_value } else { of_value.as_value() };
        self.cx.set_dependence(self.scope, declarator.id.name, declarator.dependence.max(of_value));
        id
    }

    fn declare_variable(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<VariableId<'a>> {
        let name = declarator.id.name;
        let span = declarator.id.span;
        let given = declarator.attributes;
        if given.is_kernel {
            return self.fail(Code::Declaration, span, "only a function can be `__global__`");
        }
        let ty = self.qualified(declarator.ty, if specifiers.is_constexpr { Type::CONST } else { 0 });
        let is_in_block = self.scopes.all[self.scope].kind == ScopeKind::Block;
        if !is_in_block
            || specifiers.storage != StorageClass::None
            || given.space.is_some()
            || given.is_device
            || self.frame.function.is_none()
        {
            let id = self.static_variable(specifiers, &Declarator { ty, ..*declarator })?;
            if is_in_block && specifiers.storage != StorageClass::Extern && !given.may_be_unused {
                self.cx.watch(id);
            }
            return Ok(id);
        }
        let id = self.cx.new_local(name, ty, span);
        self.cx.variables[id].align = given.align;
        self.declare_name(name, Symbol::Variable(id), span)?;
        let guards = self.frame.guards;
        let initialiser =
            if specifiers.is_constexpr { self.in_constant(Self::initialiser) } else { self.initialiser() };
        let result =
            initialiser.and_then(|initialiser| self.initialise_local(id, initialiser, specifiers.is_constexpr, out));
        if result.is_err() && self.has_auto(self.variables[id].ty) {
            self.cx.variables[id].ty = Type::ERROR;
        }
        // An object may exist only for its constructor's effect, so it is never reported as unused.
        let is_object = self.cpp && self.as_record(self.variables[id].ty).is_some();
        if !given.may_be_unused && !is_object {
            self.cx.watch(id);
        }
        let is_built = self.cpp && matches!(out.last(), Some(&Stmt::Init(last, _)) if last == id);
        if self.frame.guards > guards || is_object && is_built && self.needs_construction(self.variables[id].ty) {
            self.note_object(span);
        }
        result.map(|()| id)
    }

    /// The type that a placeholder stands for with this initialiser, and the initialiser as it then applies.
    pub(crate) fn deduced_type(
        &mut self,
        ty: Type,
        initialiser: Initialiser<'a>,
        span: Span,
    ) -> Result<(Type, Initialiser<'a>)> {
        if matches!(self.kind(ty), TypeKind::Dependent(crate::template::Form::DeducedClass, _)) {
            return self.deduce_class(ty, initialiser, span).map(|ty| (ty, initialiser));
        }
        let Some(value) = initialiser.single() else {
            return self.fail(Code::Declaration, span, "`auto` needs one value to take its type from");
        };
        let initialiser =
            if let Initialiser::List(_) = initialiser { Initialiser::Direct(self.list(&[value])) } else { initialiser };
        self.deduce_auto(ty, value).map(|ty| (ty, initialiser))
    }

    /// Deduces the type that `auto` or `[]` left open, and returns the variable's initial value.
    pub(super) fn variable_value(
        &mut self,
        id: VariableId<'a>,
        mut initialiser: Initialiser<'a>,
    ) -> Result<Option<Expr<'a>>> {
        let mut ty = self.variables[id].ty;
        let span = self.variables[id].span;
        if self.has_auto(ty) {
            (ty, initialiser) = self.deduced_type(ty, initialiser, span)?;
        }
        let is_open_array =
            matches!(self.kind(ty), TypeKind::Array { length: None, .. }) && !matches!(initialiser, Initialiser::None);
        if !is_open_array {
            self.cx.variables[id].ty = ty;
            self.require_concrete(ty, span)?;
        }
        if self.cpp
            && matches!(initialiser, Initialiser::None)
            && matches!(self.variables[id].storage, Storage::Local(_))
        {
            self.check_const_has_value(ty, span)?;
        }
        let value = self.initial_value(ty, initialiser, span)?;
        if let (true, Some(value)) = (is_open_array, value) {
            self.cx.variables[id].ty = value.ty.with(ty.qualifiers());
        }
        Ok(value)
    }

    pub(crate) fn initialise_local(
        &mut self,
        id: VariableId<'a>,
        initialiser: Initialiser<'a>,
        is_constexpr: bool,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let value = self.variable_value(id, initialiser)?;
        let ty = self.variables[id].ty;
        let Some(value) = value else {
            if self.options.marks_declarations {
                out.push(Stmt::Declare(id));
            }
            return self.destroy_at_exit(id, out);
        };
        if is_constexpr || ty.is_const() && !ty.is_volatile() && self.may_be_constant(ty, value) {
            let constant_data = match is_constexpr {
                true => Some(self.pedantically(true, |this| this.cx.constant_data_for(value, Some(id)))?),
                false if self.cpp && self.element(ty).is_none() => {
                    self.manifestly(|this| this.cx.try_constant_data(value, Some(id)))
                }
                false => self.cx.try_constant_data(value, Some(id)),
            };
            let is_mutable = self.has_mutable(ty);
            let is_table = constant_data.is_some() && self.element(ty).is_some() && !is_mutable;
            // A constant expression may read any variable of a function that it calls.
            let may_be_called = self.frame.function.is_some_and(|id| self.functions[id].cpp.is_constexpr);
            let lacks_constexpr = !is_constexpr && !may_be_called && self.needs_constexpr(ty);
            let variable = &mut self.cx.variables[id];
            variable.lacks_constexpr = lacks_constexpr;
            variable.constant_data = constant_data;
            variable.is_constant = constant_data.is_some() && !is_mutable;
            if is_table {
                variable.storage = Storage::Static(Space::Global);
                return Ok(());
            }
            // The variable has the value that the compiler worked out, which running the initialiser might not give.
            if constant_data.is_some() && self.cpp && !matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_)) {
                out.push(Stmt::Init(id, self.settled_value(id, value)));
                return self.destroy_at_exit(id, out);
            }
        }
        let value = if self.lowering.destroys_temporaries { self.prolonged(value, out)? } else { value };
        out.push(Stmt::Init(id, value));
        self.destroy_at_exit(id, out)
    }

    /// A constant variable's value, as a literal or as a copy of constant data.
    fn settled_value(&mut self, id: VariableId<'a>, value: Expr<'a>) -> Expr<'a> {
        let ty = self.variables[id].ty;
        let Some(data) =
            self.variables[id].constant_data.filter(|data| data.addresses.is_empty() && !self.is_empty_class(ty))
        else {
            return value;
        };
        let holder = self.cx.new_variable(n::EMPTY, ty, Storage::Static(Space::Global), value.span);
        self.cx.variables[holder].constant_data = Some(data);
        self.cx.variables[holder].is_constant = true;
        self.simplified(self.expr(ExprKind::Variable(holder), ty, value.span))
    }

    /// Whether it is worth evaluating a `const` variable's initialiser to see if it is a constant.
    fn may_be_constant(&self, ty: Type, value: Expr<'a>) -> bool {
        match value.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => true,
            _ if self.element(ty).is_some() => !self.needs_destruction(ty),
            _ => self.cpp && matches!(self.repr(ty), Repr::Int { .. } | Repr::Bool) && self.pointee(ty).is_none(),
        }
    }

    /// Extends the lifetime of a temporary that is bound to a reference, which may be a member of an aggregate.
    fn prolonged(&mut self, value: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<Expr<'a>> {
        match value.kind {
            ExprKind::AddressOf(lvalue) if self.referent(value.ty).is_some() => {
                let kept = self.kept_alive(lvalue, &[], out)?;
                Ok(kept.map_or(value, |lvalue| self.retyped(self.address_of(lvalue), value.ty)))
            }
            ExprKind::Aggregate(parts) => {
                let mut parts = parts.to_vec();
                let mut has_effects = false;
                for part in &mut parts {
                    let statements = out.len();
                    part.value = gpuc_base::with_stack(|| self.prolonged(part.value, out))?;
                    // The temporary is now built before all of the members.
                    if has_effects && out.len() > statements {
                        let message = "a reference member to a temporary with a destructor, after a computed member, \
                            is not supported";
                        return self.unsupported(part.value.span, message);
                    }
                    has_effects |= !self.only_reads(part.value);
                }
                Ok(self.arena.alloc(Node { kind: ExprKind::Aggregate(self.list(&parts)), ..*value }))
            }
            _ => Ok(value),
        }
    }

    /// If `lvalue` is part of a temporary with a destructor, turns that temporary into a variable, and returns the same
    /// part of the variable. `first` holds the left operands of commas, which run before it.
    fn kept_alive(
        &mut self,
        lvalue: Expr<'a>,
        first: &[Stmt<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<Option<Expr<'a>>> {
        let mut within =
            |this: &mut Self, whole, first: &[_]| gpuc_base::with_stack(|| this.kept_alive(whole, first, out));
        let kind = match lvalue.kind {
            ExprKind::Field(whole, offset) => within(self, whole, first)?.map(|whole| ExprKind::Field(whole, offset)),
            ExprKind::Index(array, index) => within(self, array, first)?.map(|array| ExprKind::Index(array, index)),
            // This is a cast to a reference type.
            ExprKind::Deref(&Node { kind: ExprKind::AddressOf(whole), ty, .. })
                if self.referent(ty).is_some() || lvalue.category == Category::Xvalue =>
            {
                within(self, whole, first)?.map(|whole| ExprKind::Field(whole, 0))
            }
            ExprKind::Sequence(more, last) => return within(self, last, &[first, more].concat()),
            ExprKind::Conditional(_, yes, no) if within(self, yes, &[])?.or(within(self, no, &[])?).is_some() => {
                return self.unsupported(
                    lvalue.span,
                    "a reference to a part of a temporary that `?:` chooses is not supported",
                );
            }
            ExprKind::Temporary(id, value, cleanup) => {
                let statements = out.len();
                let value = self.prolonged(value, out)?;
                if cleanup.is_none() && out.len() == statements {
                    return Ok(None);
                }
                out.push(Stmt::Init(id, if first.is_empty() { value } else { self.sequence(first, value) }));
                self.destroy_at_exit(id, out)?;
                return Ok(Some(self.cx.variable(id, lvalue.span)));
            }
            _ => None,
        };
        Ok(kind.map(|kind| self.expr(kind, lvalue.ty, lvalue.span)))
    }

    pub(super) fn destroy_at_exit(&mut self, id: VariableId<'a>, out: &[Stmt<'a>]) -> Result<()> {
        if self.cpp && self.declares_destructor(self.variables[id].ty) {
            let lvalue = self.cx.variable(id, self.cx.variables[id].span);
            let cleanup = self.destruction(lvalue)?;
            if self.needs_destruction(lvalue.ty) {
                self.guard(cleanup, out);
                self.cx.c_mut().body.cleanups.push((id, cleanup));
            }
        }
        Ok(())
    }

    /// Declares the fields of C++'s anonymous `union { ... };` in the current scope.
    pub(crate) fn anonymous_union(&mut self, specifiers: &Specifiers, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let record = self
            .as_record(specifiers.ty)
            .filter(|&it| self.cpp && self.records[it].is_union && self.records[it].name == n::EMPTY);
        let Some(record) = record else { return Ok(()) };
        let declarator = self.blank_declarator(specifiers);
        let hidden = Declarator {
            id: crate::name::Id::plain(
                self.cx.names.intern(&format!("(union {})", self.cx.variables.len())),
                specifiers.span,
            ),
            ..declarator
        };
        let id = self.looking_ahead(|this| {
            this.seek(this.at - 1);
            this.variable_declaration(specifiers, &hidden, out)
        })?;
        let whole = self.cx.variable(id, specifiers.span);
        for field in self.named_fields(record) {
            let part = self.field_path(whole, record, field.name, field.span).ok_or(Failed)?;
            self.cx.declare(field.name, Symbol::Value(part), field.span)?;
        }
        Ok(())
    }
}
