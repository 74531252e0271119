//! Pointers to members.
//!
//! One to a data member is the member's offset, and null is -1, as on the host. One to a method is a function's address
//! followed by the distance from the object to that function's class. For a virtual method, the function dispatches.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Class;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{BinaryOp, Category, CompareOp, Expr, ExprKind, Part, Stmt};
use gpuc_frontend_core::types::{Field, FunctionType, Record, RecordId, Type, TypeKind};

use super::Overloads;
use crate::name::Id;
use crate::template::{Arg, Form};
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Checks `&name`, where the name is qualified.
    pub(crate) fn address_named(&mut self, id: &Id<'a>) -> Result<Expr<'a>> {
        let class = id.qualifier.and_then(|scope| self.class_of_scope(scope));
        match (id.symbol, class) {
            (Some(Symbol::Cpp(Cpp::OpenMember(node))), _)
                if let TypeKind::Dependent(Form::Member(name), parts) = self.kind(node) =>
            {
                Ok(self.term(Form::MemberAddress(name), parts, &[], id.span))
            }
            (Some(Symbol::Cpp(Cpp::Field(owner))), Some(class)) => {
                let found = self.find_member(class, id.name).ok_or(Failed)?;
                self.check_member_access(class, found, Some(self.record_type(class)), id.span)?;
                let field = self.as_record(owner).and_then(|owner| self.find_field(owner, id.name)).ok_or(Failed)?;
                if field.bits.is_some() {
                    return self.fail(Code::Type, id.span, "a bit-field has no address");
                }
                let field = match self.as_record(owner).filter(|&owner| !self.records[owner].is_complete) {
                    Some(open) => self.assumed_field(open, id.name, id.span)?,
                    None => field,
                };
                Ok(self.int(field.offset, self.checked_member_pointer(owner, field.ty, id.span)?, id.span))
            }
            (Some(Symbol::Functions(callables)), Some(class)) => {
                let overloads = Overloads {
                    template_args: id.args,
                    naming_class: Some(self.record_type(class)),
                    is_qualified: true,
                    ..Overloads::of(id.name, callables)
                };
                let value = self.overload_set(overloads, id.span);
                self.unary(n::AMP, value, id.span)
            }
            _ => self.value_named(id).and_then(|value| self.unary(n::AMP, value, id.span)),
        }
    }

    /// A field of a class that is still being defined, with the offset that it has if the class ends here.
    fn assumed_field(&mut self, open: RecordId<'a>, name: Name, span: Span) -> Result<Field> {
        let (trial, _) = self.cx.new_record(n::EMPTY, span);
        let Record { is_union, ref fields, ref class, .. } = self.records[open];
        let fields = fields.clone();
        let class = Class {
            bases: class.bases.clone(),
            direct_bases: class.direct_bases.clone(),
            virtual_bases: class.virtual_bases.clone(),
            is_dynamic: class.is_dynamic,
            ..Class::default()
        };
        let record = &mut self.cx.records[trial];
        record.is_union = is_union;
        record.fields = fields;
        record.class = class;
        self.lay_out_fields(trial)?;
        let field = Field { span, ..self.find_field(trial, name).ok_or(Failed)? };
        self.cx.c_mut().assumed_offsets.push((open, field));
        Ok(field)
    }

    /// Refuses a class whose finished layout is not what [`Self::assumed_field`] took it to be.
    pub(crate) fn check_assumed_offsets(&mut self, class: RecordId<'a>) -> Result<()> {
        let assumed: Vec<Field> =
            self.cx.c_mut().assumed_offsets.extract_if(.., |it| it.0 == class).map(|it| it.1).collect();
        let is_true = |field: &&Field| {
            self.find_field(class, field.name).is_some_and(|it| it.offset == field.offset && it.bits.is_none())
        };
        assumed.iter().find(|field| !is_true(field)).map_or(Ok(()), |field| {
            self.unsupported(
                field.span,
                "a pointer to a member inside its own class is not supported if bit-fields, attributes or later virtual \
                 functions move that member",
            )
        })
    }

    /// A function's type as an expression has it: without `this`, and with `noexcept`.
    pub(crate) fn function_value_type(&mut self, id: FunctionId<'a>) -> Type {
        if !self.cpp {
            return self.functions[id].ty;
        }
        let signature = self.declared_signature(id);
        let added = if self.request.standard >= 17 && self.is_noexcept(id) { FunctionType::NOEXCEPT } else { 0 };
        self.intern_type(TypeKind::Function(FunctionType { qualifiers: signature.qualifiers | added, ..signature }))
    }

    pub(crate) fn function_pointer_type(&mut self, id: FunctionId<'a>) -> Type {
        let ty = self.function_value_type(id);
        match self.functions[id].cpp.owner.filter(|_| self.functions[id].cpp.is_method) {
            Some(owner) => self.intern_type(TypeKind::MemberPointer(self.record_type(owner), ty)),
            None => self.pointer_to(ty),
        }
    }

    pub(super) fn method_pointer(&mut self, id: FunctionId<'a>, span: Span) -> Result<Expr<'a>> {
        let target = if self.functions[id].cpp.is_virtual { self.dispatcher(id)? } else { id };
        let function = self.address_of(self.expr(ExprKind::Function(target), self.functions[target].ty, span));
        let ty = self.function_pointer_type(id);
        Ok(self.expr(ExprKind::Aggregate(self.list(&[Part { offset: 0, bits: None, value: function }])), ty, span))
    }

    fn is_method_pointer(&self, ty: Type) -> bool {
        self.member_pointer(ty).is_some_and(|(_, member)| self.as_function(member).is_some())
    }

    /// The address and the distance in a pointer to a method.
    fn method_pointer_parts(&self, pointer: Expr<'a>) -> [Expr<'a>; 2] {
        let width = self.size_of(Type::NULLPTR);
        [(0, self.pointer_to(Type::VOID)), (width, self.difference_type())]
            .map(|(offset, ty)| self.expr(ExprKind::Field(pointer, offset), ty, pointer.span))
    }

    pub(crate) fn null_member_pointer(&self, ty: Type, span: Span) -> Expr<'a> {
        if self.is_method_pointer(ty) {
            self.zero(ty.unqualified(), span)
        } else {
            self.int(u64::MAX, ty.unqualified(), span)
        }
    }

    pub(super) fn member_pointer_truth(&self, pointer: Expr<'a>) -> Expr<'a> {
        if self.is_method_pointer(pointer.ty) {
            return self.convert(self.method_pointer_parts(pointer)[0], Type::BOOL);
        }
        self.folded(
            ExprKind::Compare(CompareOp::Ne, pointer, self.null_member_pointer(pointer.ty, pointer.span)),
            Type::BOOL,
            pointer.span,
        )
    }

    /// Converts a null pointer constant, or a pointer to a member of a base or of a derived class.
    pub(super) fn member_pointer_converted(&mut self, value: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        let to = to.unqualified();
        let span = value.span;
        let Some(((from, _), (class, _))) = self.member_pointer(value.ty).zip(self.member_pointer(to)) else {
            return Ok(self.after_effects(value, self.null_member_pointer(to, span)));
        };
        let (derived, base, sign) = if self.is_kind_of(class, from) { (class, from, 1) } else { (from, class, -1) };
        self.check_base(derived, base, span)?;
        self.check_not_virtual(derived, base, span)?;
        let distance = self.base_offset(derived, base).map_or(0, |offset| offset as i64 * sign);
        if distance == 0 {
            return Ok(self.expr(ExprKind::Convert(value), to, span));
        }
        let mut first = Vec::new();
        let held = self.cx.hold(value, &mut first);
        let moved = |this: &Self, offset: Expr<'a>| {
            this.expr(
                ExprKind::Binary(BinaryOp::Add, offset, this.int(distance as u64, offset.ty, span)),
                offset.ty,
                span,
            )
        };
        let result = if self.is_method_pointer(to) {
            let [function, offset] = self.method_pointer_parts(held);
            let parts = [(0, function), (self.size_of(Type::NULLPTR), moved(self, offset))]
                .map(|(offset, value)| Part { offset, bits: None, value });
            ExprKind::Aggregate(self.list(&parts))
        } else {
            ExprKind::Conditional(
                self.member_pointer_truth(held),
                self.convert(moved(self, held), to),
                self.null_member_pointer(to, span),
            )
        };
        Ok(self.sequence(&first, self.expr(result, to, span)))
    }

    /// Compares two pointers to methods. Null ones are equal, whatever their distances.
    pub(super) fn compare_method_pointers(&mut self, op: CompareOp, operands: [Expr<'a>; 2], span: Span) -> Expr<'a> {
        let mut first = Vec::new();
        let [[f, x], [g, y]] =
            operands.map(|operand| self.cx.hold(operand, &mut first)).map(|held| self.method_pointer_parts(held));
        let test = |kind| self.expr(kind, Type::BOOL, span);
        let is_near = test(ExprKind::Or(test(ExprKind::Not(f)), test(ExprKind::Compare(CompareOp::Eq, x, y))));
        let is_equal = test(ExprKind::And(test(ExprKind::Compare(CompareOp::Eq, f, g)), is_near));
        self.sequence(&first, if op == CompareOp::Eq { is_equal } else { test(ExprKind::Not(is_equal)) })
    }

    /// Checks `object.*pointer` or `object->*pointer`. For a method, the result is a function that takes no `this`, and
    /// that only [`Self::call_bound_method`] can use.
    pub(super) fn through_member_pointer(
        &mut self,
        sign: Name,
        object: Expr<'a>,
        pointer: Expr<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let pointer = self.rvalue(pointer)?;
        let object = match self.rvalue(object)? {
            address if sign == n::ARROW_STAR && self.pointee(address.ty).is_some() => {
                Some(self.cx.deref(address, span))
            }
            _ => (sign == n::DOT_STAR).then_some(object),
        };
        let fits = object
            .zip(self.member_pointer(pointer.ty))
            .filter(|(object, (class, _))| self.is_kind_of(object.ty, *class));
        let Some((object, (class, member))) = fits else {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` needs an object and a pointer to one of its members", self.text(sign)),
            );
        };
        let object = self.materialised(object).and_then(|object| self.checked_base(object, class))?;
        if self.as_function(member).is_some() {
            let template_args = Some(self.list(&[Arg::Expr(gpuc_frontend_core::cpp::Checked(pointer))]));
            return Ok(self.overload_set(
                Overloads { object: Some(object), template_args, ..Overloads::of(n::DOT_STAR, &[]) },
                span,
            ));
        }
        let ty = member.with(object.ty.qualifiers() & (Type::CONST | Type::VOLATILE));
        let address = self.expr(
            ExprKind::Offset(self.address_of(object), self.retyped(pointer, self.difference_type()), 1),
            self.pointer_to(ty),
            span,
        );
        Ok(self.like_category(self.cx.deref(address, span), object))
    }

    pub(super) fn call_bound_method(
        &mut self,
        bound: &Overloads<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>> {
        let (Some(object), Some(&[Arg::Expr(pointer)])) = (bound.object, bound.template_args) else {
            return Err(Failed);
        };
        let signature =
            self.member_pointer(pointer.0.ty).and_then(|(_, member)| self.as_function(member)).ok_or(Failed)?;
        let qualifiers = signature.qualifiers & (Type::CONST | Type::VOLATILE);
        let is_lvalue = object.category == Category::Lvalue;
        let takes_rvalues = signature.qualifiers & FunctionType::LVALUE == 0
            || qualifiers == Type::CONST && self.request.standard >= 20;
        if object.ty.qualifiers() & !qualifiers != 0
            || if is_lvalue { signature.qualifiers & FunctionType::RVALUE != 0 } else { !takes_rvalues }
        {
            return self.fail(Code::Type, span, "this method's qualifiers do not suit the object");
        }
        let mut first: Vec<Stmt<'a>> = Vec::new();
        let address = self.cx.hold(self.cx.address_of(object), &mut first);
        let held = self.cx.hold(pointer.0, &mut first);
        let [function, distance] = self.method_pointer_parts(held);
        let this = self.expr(ExprKind::Offset(address, distance, 1), address.ty, span);
        let params = self.list(&[&[this.ty], signature.params].concat());
        let ty = self.intern_type(TypeKind::Function(FunctionType {
            params,
            qualifiers: signature.qualifiers & FunctionType::NOEXCEPT,
            ..signature
        }));
        let call = self.call_value(self.convert(function, self.pointer_to(ty)), &[&[this], args].concat(), span)?;
        Ok(self.sequence(&first, call))
    }
}
