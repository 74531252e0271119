//! Enforces C++17's order of evaluation, where the tree's own order would differ.

use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind, Node, Stmt};

use crate::Parser;

impl<'a> Parser<'_, 'a> {
    /// Whether evaluating this lvalue has no effect, and always gives the same object.
    pub(crate) fn is_settled(&self, mut lvalue: Expr<'a>) -> bool {
        while let ExprKind::Field(whole, _) = lvalue.kind {
            lvalue = whole;
        }
        match lvalue.kind {
            ExprKind::Deref(&Node { kind: ExprKind::Variable(id), ty, .. }) => {
                self.referent(ty).is_some() || self.variables[id].name == n::EMPTY
            }
            kind => matches!(kind, ExprKind::Variable(_)),
        }
    }

    /// Whether an expression surely does nothing but read.
    pub(crate) fn only_reads(&self, expr: Expr<'a>) -> bool {
        let inner = |expr| gpuc_base::with_stack(|| self.only_reads(expr));
        match expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_) | ExprKind::Variable(_) => true,
            ExprKind::Deref(a) | ExprKind::AddressOf(a) | ExprKind::Convert(a) | ExprKind::Unary(_, a) => inner(a),
            ExprKind::Field(a, _) | ExprKind::BitField(a, ..) | ExprKind::Temporary(_, a, None) => inner(a),
            ExprKind::Index(a, b) | ExprKind::Offset(a, b, _) | ExprKind::Binary(_, a, b) => inner(a) && inner(b),
            ExprKind::Aggregate(parts) => parts.iter().all(|part| inner(part.value)),
            _ => false,
        }
    }

    /// A static member needs no object, but the expression before its `.` runs all the same.
    pub(super) fn after_object(&mut self, object: Expr<'a>, member: Expr<'a>) -> Result<Expr<'a>> {
        if self.only_reads(object) {
            return Ok(member);
        }
        self.discarded(object).map(|object| self.after_effects(object, member))
    }

    /// `value`, after `first` has been evaluated for its effects.
    pub(crate) fn after_effects(&self, first: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
        if self.only_reads(first) { value } else { self.sequence(&[Stmt::Expr(first)], value) }
    }

    /// Evaluates an lvalue's address now, and returns an lvalue that can be used later.
    pub(crate) fn held_lvalue(&mut self, lvalue: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let pointer = self.cx.hold(self.cx.address_of(lvalue), out);
        self.like_category(self.cx.deref(pointer, lvalue.span), lvalue)
    }

    /// Copies by-value arguments early where their order matters. Such an object is normally read at the call. But
    /// arguments in braces and the operands of `<<` are evaluated in order, so a later one could change it first.
    pub(super) fn copy_in_turn(&mut self, function: FunctionId<'a>, args: &mut [Expr<'a>]) {
        let name = self.functions[function].name;
        let is_ordered = |this: &Self| {
            name == n::CONSTRUCTOR
                || matches!(this.text(name).strip_prefix("operator"), Some("<<" | ">>" | "&&" | "||" | ","))
        };
        for at in 0..args.len() {
            let arg = args[at];
            if arg.is_glvalue()
                && self.class_of(arg.ty).is_some_and(|class| !class.is_passed_by_reference)
                && is_ordered(self)
                && !args[at + 1..].iter().all(|&later| self.only_reads(later))
            {
                let copy = self.cx.new_local(n::EMPTY, arg.ty.unqualified(), arg.span);
                args[at] = self.expr(ExprKind::Temporary(copy, arg, None), arg.ty.unqualified(), arg.span);
            }
        }
    }

    /// Reorders the call of a user-defined assignment to `lvalue`, so that its right operand runs first, as for the
    /// built-in one.
    pub(crate) fn right_to_left(&mut self, lvalue: Expr<'a>, assignment: Expr<'a>) -> Result<Expr<'a>> {
        let kind = match assignment.kind {
            ExprKind::Deref(call) => ExprKind::Deref(self.right_to_left(lvalue, call)?),
            ExprKind::Call(callee, &[left, right]) if !(self.is_settled(lvalue) && self.only_reads(left)) => {
                let mut first = Vec::new();
                let right = if self.cx.is_passed_by_reference(right.ty) {
                    self.materialised(right).map(|right| self.held_lvalue(right, &mut first))?
                } else if let Some(target) = self.referent(right.ty) {
                    // A variable of reference type would stand for the object, but the call needs the pointer.
                    let pointer = self.cx.hold(self.retyped(right, self.pointer_to(target)), &mut first);
                    self.retyped(pointer, right.ty)
                } else {
                    self.cx.hold(right, &mut first)
                };
                let call = Node { kind: ExprKind::Call(callee, self.list(&[left, right])), ..*assignment };
                return Ok(self.sequence(&first, self.arena.alloc(call)));
            }
            _ => return Ok(assignment),
        };
        Ok(self.arena.alloc(Node { kind, ..*assignment }))
    }
}
