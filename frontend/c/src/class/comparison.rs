//! Comparison operators that are declared `= default`, after [class.compare] in the C++ standard.

use gpuc_base::Code;
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Friend;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::{Expr, ExprKind, Node, Part, Stmt};
use gpuc_frontend_core::types::{RecordId, Type};

use crate::{HasState, Parser};

const SIGNS: [Name; 7] = [n::EQ_EQ, n::SPACESHIP, n::NE, n::LT, n::GT, n::LE, n::GE];

impl<'a> Parser<'_, 'a> {
    fn compared_sign(&self, id: FunctionId<'a>) -> Option<Name> {
        let written = self.text(self.functions[id].name).strip_prefix("operator")?;
        SIGNS.into_iter().find(|&sign| self.text(sign) == written)
    }

    /// The class of both operands, if this is a comparison operator.
    pub(super) fn compared_class(&self, id: FunctionId<'a>) -> Option<RecordId<'a>> {
        let &[_, right] = self.compared_sign(id).map(|_| self.signature(id).params)? else { return None };
        self.as_record(self.referent(right).unwrap_or(right))
    }

    /// A defaulted `<=>` brings a defaulted `==`, unless the class declares one.
    pub(super) fn declare_implicit_equality(&mut self, class: RecordId<'a>) -> Result<()> {
        if self.request.standard < 20 {
            return Ok(());
        }
        let [three_way, equality] = [n::SPACESHIP, n::EQ_EQ].map(|sign| self.operator_name(sign));
        let declared = |this: &Self, name| {
            [this.declared_functions(class, name), this.c().friends.get(&(class, name)).map_or(&[], Vec::as_slice)]
                .concat()
        };
        if !declared(self, equality).is_empty() {
            return Ok(());
        }
        for callable in declared(self, three_way) {
            let Some(mut made) =
                self.declaration_of(callable).map(|id| self.functions[id].clone()).filter(|it| it.cpp.is_defaulted)
            else {
                continue;
            };
            let signature = self.as_function(made.ty).ok_or(Failed)?;
            made.name = equality;
            made.ty = self.function_type(Type::BOOL, signature.params, false);
            let (home, span, is_member) = (made.home, made.span, made.cpp.owner.is_some());
            let id = self.cx.functions.alloc(made);
            if is_member {
                self.cx.add_overload(home, equality, Callable::Function(id), span)?;
            } else {
                self.befriend(Friend::Function(id));
                self.add_friend(home, equality, Callable::Function(id), span)?;
            }
        }
        Ok(())
    }

    /// Visits the matching bases, fields and elements of two objects.
    fn compare_parts(
        &mut self,
        pair: [Expr<'a>; 2],
        is_whole: bool,
        out: &mut Vec<Stmt<'a>>,
        visit: &mut impl FnMut(&mut Self, [Expr<'a>; 2], &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<()> {
        if self.element(pair[0].ty).is_some() {
            return self
                .for_each_element(pair, false, out, |this, pair, out| this.compare_parts(pair, false, out, visit));
        }
        let Some(class) = self.as_record(pair[0].ty).filter(|_| is_whole) else { return visit(self, pair, out) };
        for (part, is_base, inner) in self.paired_parts(pair)? {
            if self.records[class].is_union || self.referent(part.ty).is_some() || part.name == n::EMPTY && !is_base {
                return self.fail(
                    Code::Type,
                    part.span,
                    "a reference or a member of a union cannot be compared by default",
                );
            }
            self.compare_parts(inner, false, out, visit)?;
        }
        Ok(())
    }

    pub(super) fn defaulted_comparison(
        &mut self,
        id: FunctionId<'a>,
        params: &[Expr<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let span = self.functions[id].span;
        let pair =
            [if self.functions[id].cpp.is_method { self.cx.deref(params[0], span) } else { params[0] }, params[1]];
        let pair = [self.materialised(pair[0])?, self.materialised(pair[1])?];
        let zero = &*self.arena.alloc(Node { is_written: true, ..*self.int(0, Type::INT, span) });
        let result = match self.compared_sign(id).ok_or(Failed)? {
            n::EQ_EQ => {
                self.compare_parts(pair, true, out, &mut |this, [a, b], out| {
                    let is_equal = this.binary(n::EQ_EQ, a, b, span).and_then(|it| this.condition(it))?;
                    out.push(Stmt::If(
                        is_equal,
                        &[],
                        this.list(&[Stmt::Return(Some(this.int(0, Type::BOOL, span)), span)]),
                    ));
                    Ok(())
                })?;
                self.int(1, Type::BOOL, span)
            }
            n::SPACESHIP => self.defaulted_three_way(id, pair, zero, out)?,
            n::NE => self.binary(n::EQ_EQ, pair[0], pair[1], span).and_then(|it| self.unary(n::BANG, it, span))?,
            sign => self
                .binary(n::SPACESHIP, pair[0], pair[1], span)
                .and_then(|order| self.binary(sign, order, zero, span))?,
        };
        out.push(Stmt::Return(Some(result), span));
        Ok(())
    }

    fn defaulted_three_way(
        &mut self,
        id: FunctionId<'a>,
        pair: [Expr<'a>; 2],
        zero: Expr<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<Expr<'a>> {
        let span = zero.span;
        let signature = self.signature(id);
        let mut ty = signature.result;
        if self.has_auto(ty) {
            let mut weakest = 0;
            self.compare_parts(pair, true, &mut Vec::new(), &mut |this, [a, b], _| {
                let order = this.binary(n::SPACESHIP, a, b, span)?;
                weakest = weakest.max(
                    this.ordering_strength(order.ty)
                        .ok_or_else(|| this.error(Code::Type, span, "a member's `<=>` gives no ordering"))?,
                );
                Ok(())
            })?;
            ty = self.ordering_type(weakest, span)?;
            self.cx.functions[id].ty = self.function_type(ty, signature.params, false);
        }
        let order = |this: &Self, value: i64| {
            this.expr(
                ExprKind::Aggregate(this.list(&[Part {
                    offset: 0,
                    bits: None,
                    value: this.int(value as u64, Type::SCHAR, span),
                }])),
                ty,
                span,
            )
        };
        self.compare_parts(pair, true, out, &mut |this, [a, b], out| {
            let test = |this: &mut Self, sign, a, b| this.binary(sign, a, b, span).and_then(|it| this.condition(it));
            let choose =
                |this: &Self, condition, yes, no| this.expr(ExprKind::Conditional(condition, yes, no), ty, span);
            let value = if this.substitution(|this| this.binary(n::SPACESHIP, a, b, span)).is_some() {
                this.binary(n::SPACESHIP, a, b, span).and_then(|it| this.converted(it, ty))?
            } else {
                let [is_equal, is_less, is_greater] =
                    [test(this, n::EQ_EQ, a, b)?, test(this, n::LT, a, b)?, test(this, n::LT, b, a)?];
                let rest = if this.ordering_strength(ty) == Some(2) {
                    choose(this, is_greater, order(this, 1), order(this, 2))
                } else {
                    order(this, 1)
                };
                choose(this, is_equal, order(this, 0), choose(this, is_less, order(this, -1), rest))
            };
            let held = this.cx.hold(value, out);
            let differs = test(this, n::NE, held, zero)?;
            out.push(Stmt::If(differs, this.list(&[Stmt::Return(Some(held), span)]), &[]));
            Ok(())
        })?;
        Ok(order(self, 0))
    }
}
