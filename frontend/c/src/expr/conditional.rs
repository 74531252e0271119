//! The operator `?:`, after [expr.cond] in the C++ standard.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind};
use gpuc_frontend_core::types::Type;

use super::Choice;
use super::overload::{Candidates, Target};
use crate::template::Form;
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// Checks `condition ? yes : no`.
    pub(crate) fn choice(&mut self, condition: Expr<'a>, yes: Expr<'a>, no: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        if self.any_dependent(&[condition, yes, no]) || [condition, yes, no].iter().any(|part| part.ty.is_error()) {
            return Ok(self.term(Form::Operator(n::QUESTION), &[], &[condition, yes, no], span));
        }
        let condition = self.condition(condition)?;
        let mut arms = [self.resolved(yes)?, self.resolved(no)?];
        if self.cpp && arms[0].ty != arms[1].ty && arms.iter().all(|arm| !arm.ty.is_void()) {
            self.match_arms(&mut arms, span)?;
        }
        let [yes, no] = arms;
        let is_plain_lvalue = |arm: Expr<'a>| {
            arm.category == yes.category && arm.is_glvalue() && !matches!(arm.kind, ExprKind::BitField(..))
        };
        // A choice between two constants is left to be folded, unless only its type is wanted.
        let is_constant = |arm| matches!(self.simplified(arm).kind, ExprKind::Int(_) | ExprKind::Float(_));
        let is_folded = is_constant(yes) && is_constant(no) && !self.c().body.is_in_decltype;
        if self.cpp && yes.ty == no.ty && is_plain_lvalue(yes) && is_plain_lvalue(no) && !is_folded {
            return Ok(
                self.in_category(self.expr(ExprKind::Conditional(condition, yes, no), yes.ty, span), yes.category)
            );
        }
        let is_alike = yes.ty.unqualified() == no.ty.unqualified();
        let is_object = is_alike && self.as_record(yes.ty).is_some();
        let ty = yes.ty.with(no.ty.qualifiers());
        let [yes, no] = if yes.ty.is_void() || no.ty.is_void() {
            self.check_cpp_rule(span, "only one arm of this `?:` is `void`", |_| !is_alike)?;
            [self.convert(yes, Type::VOID), self.convert(no, Type::VOID)]
        } else if self.cpp && is_alike && self.is_number(yes.ty) {
            [yes, no].map(|arm| self.simplified(arm))
        } else if is_object {
            [self.converted(yes, ty)?, self.converted(no, ty)?]
        } else {
            let (yes, no) = (self.rvalue(yes)?, self.rvalue(no)?);
            self.comparable(yes, no, span)?.ok_or_else(|| self.wrong_operands(n::QUESTION, &[yes, no], span))?
        };
        Ok(self.folded(
            ExprKind::Conditional(condition, yes, no),
            if is_object && self.cpp { ty } else { yes.ty.unqualified() },
            span,
        ))
    }

    /// Converts one arm to match the other, where they are classes or differ only in their qualifiers.
    fn match_arms(&mut self, arms: &mut [Expr<'a>; 2], span: Span) -> Result<()> {
        let has_class = arms.iter().any(|arm| self.as_record(arm.ty).is_some());
        let are_alike = arms[0].is_glvalue()
            && arms[0].category == arms[1].category
            && arms[0].ty.unqualified() == arms[1].ty.unqualified();
        if !has_class && !are_alike {
            return Ok(());
        }
        let (at, ty) = match [(0, 1), (1, 0)].map(|(own, other)| self.matching_type(arms[own], arms[other])) {
            [Some(_), Some(_)] if !arms.iter().any(|arm| self.is_library_class(arm.ty)) => {
                return self.fail(Code::AmbiguousName, span, "each arm of this `?:` converts to the other's type");
            }
            [Some(ty), other] if other.is_none() || self.as_record(ty).is_some() => (0, ty),
            [_, Some(ty)] => (1, ty),
            _ => return if has_class { self.convert_arms_to_scalars(arms) } else { Ok(()) },
        };
        arms[at] = self.converted(arms[at], ty).map(|value| self.result_as(value, ty, arms[at].span))?;
        Ok(())
    }

    /// The type that `own` converts to in order to match `other`, if there is one.
    fn matching_type(&mut self, own: Expr<'a>, other: Expr<'a>) -> Option<Type> {
        if other.is_glvalue() {
            let reference = self.collapsed_reference(other.ty, other.category == Category::Xvalue);
            let binds_directly = match self.view_rank(own.ty, other.ty) {
                Some(_) => {
                    (own.category == Category::Lvalue) == (other.category == Category::Lvalue)
                        && (own.is_glvalue() || self.as_record(own.ty).is_some())
                }
                None => {
                    matches!(self.as_record(own.ty).map(|_| self.reference_conversion(own, reference, false)), Some(Choice::One(id)) if self.result_of(id, own).category == other.category)
                }
            };
            if binds_directly {
                return Some(reference);
            }
        }
        self.as_record(own.ty).or(self.as_record(other.ty))?;
        if self.is_kind_of(own.ty, other.ty) || self.is_kind_of(other.ty, own.ty) {
            return self.view_rank(own.ty, other.ty).map(|_| other.ty);
        }
        let ty = if self.as_record(other.ty).is_some() { other.ty } else { self.decayed(other.ty) };
        self.rank(own, ty, true).map(|_| ty)
    }

    fn convert_arms_to_scalars(&mut self, arms: &mut [Expr<'a>; 2]) -> Result<()> {
        let mut viable = Candidates::new();
        self.add_builtin_operators(n::QUESTION, arms, &mut viable);
        if let Some(Ok(Target::Builtin(types))) = self.best_of(&mut viable).map(|best| best.map(|at| viable[at].target))
        {
            for (arm, ty) in arms.iter_mut().zip(types) {
                *arm = self.converted(arm, ty)?;
            }
        }
        Ok(())
    }
}
