//! Copies, assigns and destroys objects, as wholes or by their subobjects.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::{BinaryOp, Category, CompareOp, Expr, ExprKind, Loop, Stmt};
use gpuc_frontend_core::types::{Field, RecordId, Type, TypeKind};
use gpuc_middle::Unroll;

use crate::expr::{Overloads, Purpose};
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// The bases and the fields of a class, in order, each with whether it is a base.
    pub(super) fn parts(&self, class: RecordId<'a>, span: Span) -> Vec<(Field, bool)> {
        let record = &self.records[class];
        let bases = record
            .class
            .bases
            .iter()
            .map(|&(ty, offset)| (Field { name: n::EMPTY, ty, offset, bits: None, span }, true));
        bases.chain(record.fields.iter().map(|&field| (field, false))).collect()
    }

    /// The parts that the current constructor builds, or the current destructor destroys. Only those of a complete object
    /// that can exist include the virtual bases.
    pub(super) fn built_parts(&mut self, class: RecordId<'a>, span: Span) -> Vec<(Field, bool)> {
        let is_complete = self.c().body.placement.is_none()
            && !self.records[class].class.virtual_bases.is_empty()
            && !self.is_abstract(self.record_type(class));
        let shared = self.records[class].class.virtual_bases.iter().filter(|_| is_complete);
        shared
            .map(|&(ty, offset)| (Field { name: n::EMPTY, ty, offset, bits: None, span }, true))
            .chain(self.parts(class, span))
            .collect()
    }

    /// The matching bases and fields of two objects, each with whether it is a base. Direct virtual bases are included.
    pub(super) fn paired_parts(&mut self, pair: [Expr<'a>; 2]) -> Result<Vec<(Field, bool, [Expr<'a>; 2])>> {
        let class = self.as_record(pair[0].ty).ok_or(Failed)?;
        let mut found = Vec::new();
        for ty in self.direct_bases(class) {
            let base = Field { name: n::EMPTY, ty, offset: 0, bits: None, span: pair[0].span };
            let offset = self.records[class].class.bases.iter().find(|it| it.0 == ty).map(|it| it.1);
            found.push((
                base,
                true,
                pair.map(|whole| {
                    offset
                        .map(|offset| self.raw_field(whole, &Field { offset, ..base }))
                        .unwrap_or_else(|| self.as_base(whole, ty))
                }),
            ));
        }
        found.extend(
            self.records[class]
                .fields
                .iter()
                .map(|field| (*field, false, pair.map(|whole| self.raw_field(whole, field)))),
        );
        Ok(found)
    }

    /// A field's own storage. A reference field is not followed to its referent.
    pub(super) fn raw_field(&self, object: Expr<'a>, field: &Field) -> Expr<'a> {
        let kind = field
            .bits
            .map_or(ExprKind::Field(object, field.offset), |bits| ExprKind::BitField(object, field.offset, bits));
        let is_mutable = field.name != n::EMPTY
            && self.class_of(object.ty).is_some_and(|class| class.mutables.contains(&field.name));
        let part = self.expr(
            kind,
            field.ty.with(object.ty.qualifiers() & if is_mutable { Type::VOLATILE } else { u32::MAX }),
            object.span,
        );
        let Some(union) = self.as_record(object.ty).filter(|&id| self.records[id].is_union) else { return part };
        let position = self.records[union].fields.iter().position(|it| (it.name, it.ty) == (field.name, field.ty));
        self.as_variant(part, union, position.unwrap_or(0))
    }

    pub(crate) fn like_category(&self, part: Expr<'a>, whole: Expr<'a>) -> Expr<'a> {
        self.in_category(part, if whole.category == Category::Lvalue { Category::Lvalue } else { Category::Xvalue })
    }

    /// Visits the matching elements of two arrays, each of which is evaluated once.
    pub(super) fn for_each_element(
        &mut self,
        arrays: [Expr<'a>; 2],
        is_reversed: bool,
        out: &mut Vec<Stmt<'a>>,
        visit: impl FnOnce(&mut Self, [Expr<'a>; 2], &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<()> {
        let span = arrays[0].span;
        let TypeKind::Array { length, .. } = self.kind(arrays[0].ty) else { return Err(Failed) };
        let arrays = arrays.map(|array| self.held_lvalue(array, out));
        self.counting(self.int(length.unwrap_or(0), self.size_type(), span), is_reversed, out, |this, index, body| {
            let elements = arrays.map(|array| {
                this.expr(ExprKind::Index(array, index), this.element(array.ty).unwrap_or(Type::ERROR), span)
            });
            visit(this, elements, body)
        })
    }

    /// Adds a loop over the indices below `length`.
    pub(crate) fn counting(
        &mut self,
        length: Expr<'a>,
        is_reversed: bool,
        out: &mut Vec<Stmt<'a>>,
        build: impl FnOnce(&mut Self, Expr<'a>, &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<()> {
        let span = length.span;
        let ty = self.difference_type();
        let length = self.convert(length, ty);
        let [zero, one, before_first] = [0, 1, u64::MAX].map(|number| self.int(number, ty, span));
        let (first, end, op) = match is_reversed {
            true => (self.folded(ExprKind::Binary(BinaryOp::Sub, length, one), ty, span), before_first, BinaryOp::Sub),
            false => (zero, length, BinaryOp::Add),
        };
        let index = self.cx.hold(first, out);
        let mut body = Vec::new();
        let (labels, outer) = self.cx.enter_loop();
        self.cx.leave_loop(outer);
        self.nested(|this| build(this, index, &mut body))?;
        let before = Some(self.expr(ExprKind::Compare(CompareOp::Ne, index, end), Type::BOOL, span));
        let step = Some(self.expr(
            ExprKind::Update { lvalue: index, op, operand: one, through: ty, gives_old: false },
            ty,
            span,
        ));
        out.push(Stmt::Loop(self.arena.alloc(Loop {
            before,
            body: self.list(&body),
            step,
            after: None,
            labels,
            unroll: Unroll::Auto,
            span,
        })));
        Ok(())
    }

    pub(crate) fn destructor_of(&mut self, class: RecordId<'a>) -> Option<FunctionId<'a>> {
        self.declare_implicit_members(class);
        if let &[Callable::Function(destructor), ..] = self.declared_functions(class, n::DESTRUCTOR) {
            Some(destructor)
        } else {
            None
        }
    }

    /// The expression that destroys a complete object.
    pub(crate) fn destruction(&mut self, lvalue: Expr<'a>) -> Result<Expr<'a>> {
        self.destruction_as(lvalue, lvalue.ty, true, None)
    }

    /// As [`Self::destruction`], for an object whose own class may be a derived one.
    pub(crate) fn dynamic_destruction(&mut self, lvalue: Expr<'a>) -> Result<Expr<'a>> {
        self.destruction_as(lvalue, lvalue.ty, false, None)
    }

    pub(crate) fn explicit_destruction(&mut self, object: Expr<'a>, is_direct: bool) -> Result<Expr<'a>> {
        let destruction = self.destruction_as(object, object.ty, is_direct, None)?;
        Ok(if self.needs_destruction(object.ty) { destruction } else { self.after_effects(object, destruction) })
    }

    /// `whole` is the class of the object through which the destructor is used, which is a derived one for a base.
    fn destruction_as(
        &mut self,
        lvalue: Expr<'a>,
        whole: Type,
        is_direct: bool,
        placement: Option<super::Placement<'a>>,
    ) -> Result<Expr<'a>> {
        let lvalue = self.retyped(lvalue, lvalue.ty.unqualified());
        let span = lvalue.span;
        let mut out = Vec::new();
        match self.as_record(lvalue.ty) {
            _ if !self.declares_destructor(lvalue.ty) => {}
            Some(class) => {
                let destructor = self.destructor_of(class).ok_or(Failed)?;
                self.check_function_access(destructor, None, Some(whole), span)?;
                if self.needs_destruction(lvalue.ty) {
                    self.use_function(destructor, span)?;
                    let destructor = self.variant(destructor, placement);
                    return self.call_chosen(destructor, Some(lvalue), &[], is_direct, span);
                }
                self.use_function(destructor, span)?;
            }
            None => self.for_each_element([lvalue; 2], true, &mut out, |this, [element, _], out| {
                this.destruction(element).map(|it| out.push(Stmt::Expr(it)))
            })?,
        }
        Ok(self.sequence(&out, self.zero(Type::VOID, span)))
    }

    pub(super) fn parts_destruction(&mut self, object: Expr<'a>) -> Result<Expr<'a>> {
        let class = self.as_record(object.ty).ok_or(Failed)?;
        let mut out = Vec::new();
        for (part, is_base) in self.built_parts(class, object.span).into_iter().rev() {
            let is_variant = self.records[class].is_union
                || !is_base
                    && part.name == n::EMPTY
                    && self.as_record(part.ty).is_some_and(|it| self.records[it].is_union);
            if self.declares_destructor(part.ty) && !is_variant {
                let whole = if is_base { object.ty } else { part.ty };
                let placement = self.placement_of(whole, part.ty, part.offset).filter(|_| is_base);
                out.push(Stmt::Expr(
                    self.nested(|this| this.destruction_as(this.raw_field(object, &part), whole, true, placement))?,
                ));
            }
        }
        Ok(self.sequence(&out, self.zero(Type::VOID, object.span)))
    }

    /// Copies or moves the object or array that `source` names.
    pub(crate) fn copied(&mut self, source: Expr<'a>) -> Result<Expr<'a>> {
        self.copied_as(source, true)
    }

    /// As [`Self::copied`]. Unless `is_direct`, no explicit constructor is used.
    pub(crate) fn copied_as(&mut self, source: Expr<'a>, is_direct: bool) -> Result<Expr<'a>> {
        match self.kind(source.ty) {
            TypeKind::Record(_) => self.construct(source.ty, &[source], is_direct, source.span),
            TypeKind::Array { .. } if self.class_of(source.ty).is_some_and(|class| class.needs_copying) => self
                .constructed(source.ty, source.span, |this, array, out| {
                    this.for_each_element([array, source], false, out, |this, [to, from], out| {
                        this.copied_as(from, is_direct).map(|value| out.push(this.built_at(to, value)))
                    })
                }),
            _ => Ok(source),
        }
    }

    /// Adds the body of a defaulted copy or move constructor.
    pub(super) fn copy_members(&mut self, object: Expr<'a>, source: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let class = self.as_record(object.ty).ok_or(Failed)?;
        if self.records[class].is_union {
            out.push(self.built_at(object, source));
            return Ok(());
        }
        for (part, is_base) in self.built_parts(class, object.span) {
            let is_shared = is_base && self.records[class].class.virtual_bases.contains(&(part.ty, part.offset));
            let from = if is_shared { self.virtual_base(source, part.ty) } else { source };
            let from = if is_shared {
                self.retyped(from, part.ty.with(source.ty.qualifiers()))
            } else {
                self.raw_field(source, &part)
            };
            if source.category == Category::Lvalue && matches!(self.kind(part.ty), TypeKind::RvalueReference(_)) {
                return self.fail(Code::Type, part.span, "an rvalue reference cannot be copied");
            }
            let is_anonymous_union = !is_base
                && part.name == n::EMPTY
                && self.as_record(part.ty).is_some_and(|it| self.records[it].is_union);
            let value = if is_anonymous_union {
                from
            } else {
                self.for_part(object.ty, (part, is_base), |this| this.copied(from))?
            };
            self.build_part(object, (part, is_base), value, out)?;
        }
        self.set_tables(object, out)
    }

    /// Adds the body of a defaulted assignment operator.
    pub(super) fn assign_members(&mut self, object: Expr<'a>, source: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let class = self.as_record(object.ty).ok_or(Failed)?;
        for (part, is_base, [to, from]) in self.paired_parts([object, source])? {
            if self.referent(part.ty).is_some() || part.ty.is_const() && self.class_of(part.ty).is_none() {
                return self.fail(Code::Type, part.span, "a reference or a `const` member cannot be assigned to");
            }
            if is_base && self.class_of(part.ty).is_some_and(|base| base.needs_copying) {
                let overloads = Overloads {
                    object: Some(to),
                    ..Overloads::of(n::ASSIGN_OPERATOR, self.methods(part.ty, n::ASSIGN_OPERATOR))
                };
                let id = self.choose_or_report(&overloads, &[from], Purpose::Call, object.span)?;
                self.check_function_access(id, Some(part.ty), Some(object.ty), object.span)?;
                out.push(Stmt::Expr(self.call_chosen(id, Some(to), &[from], true, object.span)?));
            } else if !self.records[class].is_union {
                self.nested(|this| this.assign_part(to, from, out))?;
            }
        }
        out.extend(self.records[class].is_union.then(|| Stmt::Expr(self.assign(object, source, object.span))));
        Ok(())
    }

    pub(super) fn assign_part(&mut self, to: Expr<'a>, from: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let assignment = match self.kind(to.ty) {
            TypeKind::Record(_) => self.assign_object(to, from, to.span)?,
            TypeKind::Array { .. }
                if self.class_of(to.ty).is_some_and(|class| class.needs_copying) || to.ty.is_const() =>
            {
                return self
                    .for_each_element([to, from], false, out, |this, [to, from], out| this.assign_part(to, from, out));
            }
            _ => self.assign(to, from, to.span),
        };
        out.push(Stmt::Expr(assignment));
        Ok(())
    }

    /// Checks `lvalue = value` for a class type.
    pub(crate) fn assign_object(&mut self, lvalue: Expr<'a>, value: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        let ty = lvalue.ty.unqualified();
        let class = self.as_record(ty).ok_or(Failed)?;
        self.require_complete(ty, span)?;
        let is_simple = !self.records[class].class.needs_copying && !lvalue.ty.is_const();
        // C++ refuses to copy a `volatile` object, but CUDA's own headers allow it for their vectors.
        let is_volatile = (lvalue.ty.is_volatile() || value.ty.is_volatile())
            && (self.is_substituting()
                || !self.declared_functions(class, n::ASSIGN_OPERATOR).is_empty()
                    && !self.records[class].class.has_implicit_members);
        if is_simple && (value.ty.unqualified() == ty && !is_volatile || self.records[class].members.is_none()) {
            let source = self.converted(value, ty)?;
            return self.assign_bytes(lvalue, source, span);
        }
        let overloads = Overloads {
            object: Some(lvalue),
            ..Overloads::of(n::ASSIGN_OPERATOR, self.methods(ty, n::ASSIGN_OPERATOR))
        };
        if is_simple
            && !self.is_substituting()
            && matches!(self.choose(&overloads, &[value], Purpose::Call), crate::expr::Choice::None)
        {
            let source = self.converted(value, ty)?;
            return self.assign_bytes(lvalue, source, span);
        }
        if lvalue.ty.is_const()
            && overloads
                .callables
                .iter()
                .filter_map(|&it| self.declaration_of(it))
                .all(|id| self.functions[id].cpp.is_defaulted)
        {
            self.require_assignable(self.in_category(lvalue, Category::Lvalue))?;
        }
        self.call_overloads(&overloads, &[value], span).and_then(|call| self.right_to_left(lvalue, call))
    }

    /// The call of a trivial assignment operator.
    pub(crate) fn trivial_assignment(
        &mut self,
        id: FunctionId<'a>,
        object: Expr<'a>,
        value: Expr<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let &[this, param] = self.signature(id).params else { return Err(Failed) };
        let class = self.pointee(this).ok_or(Failed)?;
        let source = self.bound_object(value, param)?;
        let target = self.materialised(object).and_then(|object| self.unique_base(object, class))?;
        self.assign_bytes(target, source, span)
    }

    fn assign_bytes(&mut self, lvalue: Expr<'a>, source: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        let lvalue = self.materialised(lvalue).map(|lvalue| self.in_category(lvalue, Category::Lvalue))?;
        self.require_assignable(lvalue)?;
        // The object may be a base, whose tail padding holds fields of a derived class.
        let size = match self.class_of(lvalue.ty) {
            Some(class) if class.shape.is_empty => 0,
            Some(class) if class.lends_padding => class.data_size,
            _ => self.size_of(lvalue.ty),
        };
        if size == self.size_of(lvalue.ty) {
            return Ok(self.in_category(self.retyped(self.assign(lvalue, source, span), lvalue.ty), Category::Lvalue));
        }
        let mut out = Vec::new();
        let source = if self.is_settled(lvalue) && size > 0 { source } else { self.held_lvalue(source, &mut out) };
        let lvalue = self.held_lvalue(lvalue, &mut out);
        if size > 0 {
            let bytes = self.array_of(Type::UCHAR, Some(size), span)?;
            let [to, from] = [lvalue, source].map(|whole| self.expr(ExprKind::Field(whole, 0), bytes, span));
            out.push(Stmt::Expr(self.assign(to, from, span)));
        }
        Ok(self.sequence(&out, lvalue))
    }
}
