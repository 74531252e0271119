//! The meaning of the built-in operators.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::tree::{BinaryOp, Category, CompareOp, Expr, ExprKind, Node, Remark, Stmt, UnaryOp};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};

use crate::Parser;
use crate::template::Form;

fn arithmetic_op(operator: Name) -> Option<BinaryOp> {
    Some(match operator {
        n::PLUS | n::PLUS_EQ | n::PLUS_PLUS => BinaryOp::Add,
        n::MINUS | n::MINUS_EQ | n::MINUS_MINUS => BinaryOp::Sub,
        n::STAR | n::STAR_EQ => BinaryOp::Mul,
        n::SLASH | n::SLASH_EQ => BinaryOp::Div,
        n::PERCENT | n::PERCENT_EQ => BinaryOp::Rem,
        n::AMP | n::AMP_EQ => BinaryOp::And,
        n::PIPE | n::PIPE_EQ => BinaryOp::Or,
        n::CARET | n::CARET_EQ => BinaryOp::Xor,
        n::SHL | n::SHL_EQ => BinaryOp::Shl,
        n::SHR | n::SHR_EQ => BinaryOp::Shr,
        _ => return None,
    })
}

pub(super) fn compare_op(operator: Name) -> Option<CompareOp> {
    Some(match operator {
        n::EQ_EQ => CompareOp::Eq,
        n::NE => CompareOp::Ne,
        n::LT => CompareOp::Lt,
        n::LE => CompareOp::Le,
        n::GT => CompareOp::Gt,
        n::GE => CompareOp::Ge,
        _ => return None,
    })
}

impl<'a> Parser<'_, 'a> {
    fn truth_type(&self) -> Type {
        if self.cpp { Type::BOOL } else { Type::INT }
    }

    #[cold]
    pub(super) fn wrong_operands(&self, operator: Name, operands: &[Expr<'a>], span: Span) -> Failed {
        if operands.iter().any(|operand| operand.ty.is_error()) {
            return Failed;
        }
        let types: Vec<String> = operands.iter().map(|operand| format!("`{}`", self.argument_text(operand))).collect();
        self.error(Code::Type, span, format!("`{}` cannot take {}", self.text(operator), types.join(" and ")))
    }

    pub(crate) fn binary_or_assignment(
        &mut self,
        operator: Name,
        a: Expr<'a>,
        b: Expr<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        if operator.is_among(n::EQ, n::SHR_EQ) {
            self.assignment_operator(operator, a, b, span)
        } else {
            self.binary(operator, a, b, span)
        }
    }

    pub(crate) fn binary(&mut self, operator: Name, a: Expr<'a>, b: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        let mut operands = [a, b];
        if a.ty.is_error() || b.ty.is_error() {
            return Ok(self.error_expr(span));
        }
        if self.any_dependent(&operands) {
            return Ok(self.term(Form::Operator(operator), &[], &operands, span));
        }
        if operator != n::DOT_STAR
            && let Some(call) = self.overloaded_operator(operator, &mut operands, span)?
        {
            return Ok(call);
        }
        self.builtin_binary(operator, operands[0], operands[1], span)
    }

    pub(super) fn builtin_binary(&mut self, operator: Name, a: Expr<'a>, b: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        if let n::DOT_STAR | n::ARROW_STAR = operator {
            return self.through_member_pointer(operator, a, b, span);
        }
        if operator == n::COMMA {
            let first = self.discarded(a)?;
            let last = if self.cpp { self.resolved(b) } else { self.rvalue(b) }?;
            let both = self.sequence(&[Stmt::Expr(first)], last);
            return Ok(if self.cpp { both } else { self.in_category(both, Category::Prvalue) });
        }
        if let n::AMP_AMP | n::PIPE_PIPE = operator {
            let a = self.condition(a)?;
            let b = self.condition(b)?;
            return Ok(self.folded(
                if operator == n::AMP_AMP { ExprKind::And(a, b) } else { ExprKind::Or(a, b) },
                self.truth_type(),
                span,
            ));
        }
        let (a, b) = (self.rvalue(a)?, self.rvalue(b)?);
        let has_no_order = |it: Expr<'a>| {
            !it.ty.is_arithmetic() && (it.ty.unqualified() == Type::NULLPTR || self.member_pointer(it.ty).is_some())
        };
        if self.cpp && !matches!(operator, n::EQ_EQ | n::NE) && (has_no_order(a) || has_no_order(b)) {
            return Err(self.wrong_operands(operator, &[a, b], span));
        }
        let result = match (arithmetic_op(operator), compare_op(operator)) {
            (Some(op), _) if let Some((ty, b)) = self.arithmetic_operand(op, a, b) => {
                Some(self.folded(ExprKind::Binary(op, self.convert(a, ty), b), ty, span))
            }
            (Some(op), _) => self.pointer_arithmetic(op, a, b, span)?,
            (_, Some(op)) => self.comparable(a, b, span)?.map(|[a, b]| match self.repr(a.ty) {
                Repr::Aggregate => self.compare_method_pointers(op, [a, b], span),
                _ => self.folded(ExprKind::Compare(op, a, b), self.truth_type(), span),
            }),
            _ if operator == n::SPACESHIP => {
                self.comparable(a, b, span)?.map(|operands| self.three_way(operands, span)).transpose()?
            }
            _ => None,
        };
        result.ok_or_else(|| self.wrong_operands(operator, &[a, b], span))
    }

    /// The type in which an arithmetic operation is done, and its right operand converted for it.
    #[inline]
    fn arithmetic_operand(&self, op: BinaryOp, a: Expr<'a>, b: Expr<'a>) -> Option<(Type, Expr<'a>)> {
        let left = self.promoted_type_of(a);
        let right = self.promoted_type_of(b);
        let takes_floats = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
        if !self.is_number(a.ty) || !self.is_number(b.ty) || !takes_floats && (left.is_float() || right.is_float()) {
            return None;
        }
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            return Some((left, self.convert(b, right)));
        }
        let ty = self.common_type(left, right);
        Some((ty, self.convert(b, ty)))
    }

    /// The size of the type that a pointer points to.
    fn stride(&mut self, pointer: Expr<'a>) -> Result<Option<i64>> {
        let Some(target) = self.pointee(pointer.ty) else { return Ok(None) };
        if !target.is_void() || self.is_substituting() {
            self.require_complete(target, pointer.span)?;
        }
        Ok(Some(self.size_of(target) as i64))
    }

    fn pointer_arithmetic(&mut self, op: BinaryOp, a: Expr<'a>, b: Expr<'a>, span: Span) -> Result<Option<Expr<'a>>> {
        let (a, b) = if op == BinaryOp::Add && self.is_integral(a.ty) { (b, a) } else { (a, b) };
        let (Some(stride), BinaryOp::Add | BinaryOp::Sub) = (self.stride(a)?, op) else { return Ok(None) };
        if self.is_integral(b.ty) {
            let stride = if op == BinaryOp::Sub { -stride } else { stride };
            return Ok(Some(self.expr(ExprKind::Offset(a, b, stride), a.ty.unqualified(), span)));
        }
        if op == BinaryOp::Add || self.stride(b)? != Some(stride) {
            return Ok(None);
        }
        self.check_rule(span, "these pointers have different types", |this| {
            this.pointee(a.ty).map(Type::unqualified) != this.pointee(b.ty).map(Type::unqualified)
        })?;
        let operation = |op, a, b| self.folded(ExprKind::Binary(op, a, b), self.difference_type(), span);
        let bytes =
            operation(BinaryOp::Sub, self.convert(a, self.difference_type()), self.convert(b, self.difference_type()));
        Ok(Some(match stride.max(1) as u64 {
            1 => bytes,
            size if size.is_power_of_two() => {
                operation(BinaryOp::Shr, bytes, self.int(size.ilog2().into(), Type::INT, span))
            }
            size => operation(BinaryOp::Div, bytes, self.int(size, self.difference_type(), span)),
        }))
    }

    /// Converts two scalars to one type, as comparisons and `?:` need.
    pub(super) fn comparable(&mut self, a: Expr<'a>, b: Expr<'a>, span: Span) -> Result<Option<[Expr<'a>; 2]>> {
        let is_address = |this: &Self, ty| {
            this.pointee(ty).is_some() || this.member_pointer(ty).is_some() || ty.unqualified() == Type::NULLPTR
        };
        let is_null =
            |this: &mut Self, it| if this.is_substituting() { this.is_null_argument(it) } else { this.is_null(it) };
        let ty = match (self.pointee(a.ty), self.pointee(b.ty)) {
            _ if self.is_number(a.ty) && self.is_number(b.ty) => {
                let ty = self.common_type(self.promoted_type_of(a), self.promoted_type_of(b));
                return Ok(Some([a, b].map(|operand| self.convert(operand, ty))));
            }
            _ if matches!(self.repr(a.ty), Repr::Aggregate | Repr::Void) && self.member_pointer(a.ty).is_none() => {
                return Ok(None);
            }
            _ if a.ty.unqualified() == b.ty.unqualified() => a.ty,
            _ if is_address(self, a.ty) && is_null(self, b) => a.ty,
            _ if is_address(self, b.ty) && is_null(self, a) => b.ty,
            (Some(left), Some(right)) => self.composite_pointer([a.ty, b.ty], [left, right], span)?,
            _ if self.member_pointer(a.ty).and(self.member_pointer(b.ty)).is_some() => {
                let merged = self.merged_qualifiers(a.ty, b.ty);
                let Some(ty) = [a.ty, b.ty, merged]
                    .into_iter()
                    .find(|&ty| self.standard_rank(a, ty).and(self.standard_rank(b, ty)).is_some())
                else {
                    return Ok(None);
                };
                ty
            }
            (Some(_), None) | (None, Some(_)) if !self.cpp && (self.is_integral(a.ty) || self.is_integral(b.ty)) => {
                self.warn(Code::Type, span, "a pointer meets an integer here");
                if self.is_integral(a.ty) { b.ty } else { a.ty }
            }
            _ => return Ok(None),
        };
        Ok(Some([self.scalar_converted(a, ty)?, self.scalar_converted(b, ty)?]))
    }

    /// `own` with the qualifiers of both types at each level, and `const` above any level where they differ.
    fn merged_qualifiers(&self, own: Type, other: Type) -> Type {
        let Some((a, b)) = self.similar_level(own, other) else { return own.with(other.qualifiers()) };
        let inner = self.merged_qualifiers(a, b);
        let kind = self
            .member_pointer(own)
            .map_or(TypeKind::Pointer(inner), |(class, _)| TypeKind::MemberPointer(class, inner));
        self.intern_type(kind)
            .with(own.qualifiers() | other.qualifiers() | if inner != a || inner != b { Type::CONST } else { 0 })
    }

    fn composite_pointer(&mut self, pointers: [Type; 2], [left, right]: [Type; 2], span: Span) -> Result<Type> {
        let merged = [(left, right), (right, left)].map(|(own, other)| self.merged_qualifiers(own, other));
        for (target, source) in [(merged[0], right), (merged[1], left)] {
            if target.is_void() && !(self.cpp && self.as_function(source).is_some())
                || self.view_rank(source, target).is_some()
            {
                return self.check_base(source, target, span).map(|()| self.pointer_to(target));
            }
        }
        let [a, b] = pointers.map(|ty| self.type_text(ty));
        self.complain(Code::Type, span, format!("`{a}` and `{b}` are different pointers"))
            .map(|()| self.pointer_to(merged[1]))
    }

    pub(crate) fn unary(&mut self, operator: Name, operand: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        if let n::PLUS_PLUS | n::MINUS_MINUS = operator {
            return self.step(operator, operand, false, span);
        }
        if operand.ty.is_error() {
            return Ok(operand);
        }
        if self.is_dependent(operand.ty) {
            return Ok(self.term(Form::Operator(operator), &[], &[operand], span));
        }
        if let (n::AMP, Some(&overloads)) = (operator, operand.overloads().filter(|it| !it.is_address)) {
            let address =
                self.untyped(super::Untyped::Overloads(super::Overloads { is_address: true, ..overloads }), span);
            return if matches!(overloads.callables, [gpuc_frontend_core::scope::Callable::Function(_)]) {
                self.resolved(address)
            } else {
                Ok(address)
            };
        }
        let mut operands = [operand];
        if let Some(call) = self.overloaded_operator(operator, &mut operands, span)? {
            return Ok(call);
        }
        let [operand] = operands;
        if operator == n::AMP {
            return self.address(operand, span);
        }
        if operator == n::BANG {
            return self
                .condition(operand)
                .map(|condition| self.folded(ExprKind::Not(condition), self.truth_type(), span));
        }
        let value = self.rvalue(operand)?;
        let ty = self.promoted_type_of(value);
        let apply = |op| Ok(self.folded(ExprKind::Unary(op, self.convert(value, ty)), ty, span));
        match operator {
            n::STAR if self.pointee(value.ty).is_some_and(|target| !(target.is_void() && self.is_substituting())) => {
                Ok(self.cx.deref(value, span))
            }
            n::PLUS if self.is_number(value.ty) || self.pointee(ty).is_some() => {
                Ok(self.as_value(self.convert(value, ty)))
            }
            n::MINUS if self.is_number(value.ty) => apply(UnaryOp::Negate),
            n::TILDE if self.is_integral(value.ty) => apply(UnaryOp::Complement),
            _ => Err(self.wrong_operands(operator, &[value], span)),
        }
    }

    fn address(&mut self, operand: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        match self.resolved(operand)? {
            lvalue if matches!(lvalue.kind, ExprKind::BitField(..)) => {
                self.fail(Code::Type, span, "a bit-field has no address")
            }
            lvalue if !lvalue.is_glvalue() || lvalue.category == Category::Xvalue && self.cpp && !self.is_library => {
                self.fail(Code::Type, span, "this is a value, and has no address")
            }
            lvalue => {
                self.with_identity(lvalue).map(|lvalue| self.pointer_at(lvalue, self.pointer_to(lvalue.ty), span))
            }
        }
    }

    pub(crate) fn subscript(&mut self, a: Expr<'a>, b: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        let mut operands = [a, b];
        if a.ty.is_error() || b.ty.is_error() {
            return Ok(self.error_expr(span));
        }
        if self.any_dependent(&operands) {
            return Ok(self.term(Form::Operator(n::LBRACKET), &[], &operands, span));
        }
        if let Some(call) = self.overloaded_operator(n::LBRACKET, &mut operands, span)? {
            return Ok(call);
        }
        let [a, b] = operands;
        if !self.is_integral(a.ty) || self.is_integral(b.ty) {
            return self.element_at(a, b, span);
        }
        if !self.cpp || self.simplified(a).as_int().is_some() {
            return self.element_at(b, a, span);
        }
        // Even in `index[array]`, C++ runs the left operand first.
        let mut first = Vec::new();
        let index = self.integer_operand(a).map(|index| self.cx.hold(index, &mut first))?;
        self.element_at(b, index, span).map(|element| self.sequence(&first, element))
    }

    fn element_at(&mut self, whole: Expr<'a>, index: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        let index = self.integer_operand(index)?;
        if let Some(element) = self.element(whole.ty) {
            let whole = if self.cpp { self.materialised(whole)? } else { whole };
            self.complete(element, span)?;
            // C counts from 0, even in an array of Pascal's.
            let plain = if matches!(self.kind(whole.ty), TypeKind::Array { low: 0, .. }) {
                whole
            } else {
                self.retyped(
                    whole,
                    self.array_of(element, Some(self.size_of(whole.ty) / self.size_of(element).max(1)), span)?,
                )
            };
            return Ok(self.expr(ExprKind::Index(plain, index), element, span));
        }
        let pointer = self.rvalue(whole)?;
        match self.stride(pointer)? {
            Some(stride) => Ok(self
                .cx
                .deref(self.expr(ExprKind::Offset(pointer, index, stride), pointer.ty.unqualified(), span), span)),
            None => self.fail(Code::Type, whole.span, format!("`{}` cannot be indexed", self.type_text(whole.ty))),
        }
    }

    pub(crate) fn require_assignable(&self, lvalue: Expr<'a>) -> Result<()> {
        self.will_write(lvalue);
        let diagnostic = match self.kind(lvalue.ty) {
            _ if lvalue.ty.is_error() => return Err(Failed),
            _ if lvalue.category != Category::Lvalue => "this is a value, and cannot be changed",
            TypeKind::Array { .. } | TypeKind::Function(_) => "an array or a function cannot be assigned to",
            _ if lvalue.ty.is_const() => "this is `const`, and cannot be changed",
            _ if lvalue.ty.is_void() => "`void` cannot be assigned to",
            _ if self.is_in_constant_memory(lvalue) => "device code cannot change a `__constant__` variable",
            _ => return Ok(()),
        };
        self.fail(Code::Type, lvalue.span, diagnostic)
    }

    fn is_in_constant_memory(&self, mut lvalue: Expr<'a>) -> bool {
        while let ExprKind::Field(whole, _) | ExprKind::BitField(whole, ..) | ExprKind::Index(whole, _) = lvalue.kind {
            lvalue = whole;
        }
        matches!(lvalue.kind, ExprKind::Variable(id) if self.variables[id].storage == gpuc_frontend_core::entity::Storage::Static(gpuc_middle::Space::Const))
    }

    /// Makes the node for an assignment. In C++ it is an lvalue.
    fn assigned(&self, kind: ExprKind<'a>, lvalue: Expr<'a>, span: Span) -> Expr<'a> {
        let category = if self.cpp && !matches!(kind, ExprKind::Update { gives_old: true, .. }) {
            Category::Lvalue
        } else {
            Category::Prvalue
        };
        let ty = if category == Category::Lvalue { lvalue.ty } else { lvalue.ty.unqualified() };
        self.arena.alloc(Node { kind, ty, category, is_written: false, remark: Remark::None, span })
    }

    pub(crate) fn assignment_operator(
        &mut self,
        operator: Name,
        lvalue: Expr<'a>,
        value: Expr<'a>,
        span: Span,
    ) -> Result<Expr<'a>> {
        if lvalue.ty.is_error() || value.ty.is_error() {
            return Ok(self.error_expr(span));
        }
        let mut operands = [lvalue, value];
        if self.any_dependent(&operands) {
            return Ok(self.term(Form::Operator(operator), &[], &operands, span));
        }
        if operator == n::EQ && self.cpp && self.as_record(lvalue.ty).is_some() {
            return self.assign_object(lvalue, value, span);
        }
        if operator != n::EQ
            && let Some(call) = self.overloaded_operator(operator, &mut operands, span)?
        {
            return self.right_to_left(lvalue, call);
        }
        let [lvalue, value] = operands;
        self.require_assignable(lvalue)?;
        if operator != n::EQ {
            return self.update(operator, lvalue, value, false, span);
        }
        let value = self.converted(value, lvalue.ty)?;
        self.cx.note_assignment(lvalue);
        Ok(self.assigned(ExprKind::Assign(lvalue, value), lvalue, span))
    }

    fn update(
        &mut self,
        operator: Name,
        lvalue: Expr<'a>,
        value: Expr<'a>,
        gives_old: bool,
        span: Span,
    ) -> Result<Expr<'a>> {
        let op = arithmetic_op(operator).unwrap_or(BinaryOp::Add);
        self.check_cpp_rule(span, "this type has no such operator", |this| {
            matches!(this.kind(lvalue.ty), TypeKind::Enum(id) if this.enums[id].members.is_some())
                || lvalue.ty.unqualified() == Type::BOOL && matches!(operator, n::PLUS_PLUS | n::MINUS_MINUS)
        })?;
        let value = self.rvalue(value)?;
        let (through, operand) = match self.arithmetic_operand(op, lvalue, value) {
            Some(found) => found,
            None if matches!(op, BinaryOp::Add | BinaryOp::Sub)
                && self.is_integral(value.ty)
                && self.stride(lvalue)?.is_some() =>
            {
                (lvalue.ty, value)
            }
            None => return Err(self.wrong_operands(operator, &[lvalue, value], span)),
        };
        Ok(self.assigned(ExprKind::Update { lvalue, op, operand, through, gives_old }, lvalue, span))
    }

    /// Checks `++` or `--`.
    pub(crate) fn step(&mut self, operator: Name, lvalue: Expr<'a>, is_postfix: bool, span: Span) -> Result<Expr<'a>> {
        if lvalue.ty.is_error() {
            return Ok(lvalue);
        }
        if self.is_dependent(lvalue.ty) {
            return Ok(self.term(
                if is_postfix { Form::Postfix(operator) } else { Form::Operator(operator) },
                &[],
                &[lvalue],
                span,
            ));
        }
        let one = self.int(1, Type::INT, span);
        let mut operands = [lvalue, self.int(0, Type::INT, span)];
        if let Some(call) = self.overloaded_operator(operator, &mut operands[..=usize::from(is_postfix)], span)? {
            return Ok(call);
        }
        let lvalue = operands[0];
        self.require_assignable(lvalue)?;
        self.update(operator, lvalue, one, is_postfix, span)
    }
}
