//! The built-in `<=>`, and the library's classes that it gives.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{CompareOp, Expr, ExprKind, Part};
use gpuc_frontend_core::types::Type;

use crate::Parser;

/// The classes, from the strongest to the weakest.
pub const ORDERINGS: [&str; 3] = ["strong_ordering", "weak_ordering", "partial_ordering"];

impl<'a> Parser<'_, 'a> {
    pub(crate) fn ordering_type(&mut self, strength: usize, span: Span) -> Result<Type> {
        match self.standard_name(ORDERINGS[strength]) {
            Some(Symbol::Type(ty)) if self.complete(ty, span)? && self.size_of(ty) == 1 => Ok(ty),
            _ => self.fail(Code::UnknownName, span, format!("`<=>` needs the class `std::{}`", ORDERINGS[strength])),
        }
    }

    pub(crate) fn ordering_strength(&self, ty: Type) -> Option<usize> {
        let name = self.text(self.records[self.as_record(ty)?].name);
        ORDERINGS.iter().position(|known| *known == name)
    }

    pub(super) fn is_ordering(&self, ty: Type) -> bool {
        self.ordering_strength(ty).is_some() && self.is_library_class(ty)
    }

    /// Compares two scalars of one type. An ordering holds -1, 0 or 1, or 2 if the operands are unordered.
    pub(super) fn three_way(&mut self, operands: [Expr<'a>; 2], span: Span) -> Result<Expr<'a>> {
        let ty = self.ordering_type(if operands[0].ty.is_float() { 2 } else { 0 }, span)?;
        let mut first = Vec::new();
        let [a, b] = operands.map(|operand| self.cx.hold(operand, &mut first));
        let number = |value: i64| self.int(value as u64, Type::SCHAR, span);
        let value = [(CompareOp::Gt, 1), (CompareOp::Eq, 0), (CompareOp::Lt, -1)].into_iter().fold(
            number(2),
            |rest, (op, value)| {
                self.expr(
                    ExprKind::Conditional(
                        self.expr(ExprKind::Compare(op, a, b), Type::BOOL, span),
                        number(value),
                        rest,
                    ),
                    Type::SCHAR,
                    span,
                )
            },
        );
        Ok(self.sequence(
            &first,
            self.expr(ExprKind::Aggregate(self.list(&[Part { offset: 0, bits: None, value }])), ty, span),
        ))
    }
}
