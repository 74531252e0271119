//! Exception specifications and the `noexcept` operator. Device code never throws, but programs test what might.

use gpuc_base::{Span, with_stack};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::Exceptions;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{FunctionType, Type};

use crate::template::Form;
use crate::{HasState, Parser};

/// Adds the callee of every call in an expression.
pub fn add_callees<'a>(expr: Expr<'a>, out: &mut Vec<Expr<'a>>) {
    use ExprKind::*;
    let mut each = |parts: &[Expr<'a>]| parts.iter().for_each(|part| with_stack(|| add_callees(part, out)));
    match expr.kind {
        Deref(a)
        | Field(a, _)
        | BitField(a, ..)
        | AddressOf(a)
        | Unary(_, a)
        | Not(a)
        | Convert(a)
        | Temporary(_, a, None) => each(&[a]),
        Index(a, b) | Binary(_, a, b) | Compare(_, a, b) | Offset(a, b, _) | And(a, b) | Or(a, b) | Assign(a, b) => {
            each(&[a, b])
        }
        Update { lvalue: a, operand: b, .. } | Temporary(_, a, Some(b)) => each(&[a, b]),
        Conditional(a, b, c) => each(&[a, b, c]),
        Intrinsic(_, args) => each(args),
        Aggregate(parts) => parts.iter().for_each(|part| each(&[part.value])),
        Call(callee, args) => {
            each(&[callee]);
            each(args);
            out.push(callee);
        }
        Constructed(_, statements) => add_statement_callees(statements, out),
        Sequence(statements, last) => {
            each(&[last]);
            add_statement_callees(statements, out);
        }
        _ => {}
    }
}

pub fn add_statement_callees<'a>(statements: &[Stmt<'a>], out: &mut Vec<Expr<'a>>) {
    for &statement in statements {
        let (values, lists): ([Option<Expr>; 3], [&[Stmt]; 2]) = match statement {
            Stmt::Expr(value) | Stmt::Init(_, value) | Stmt::Return(Some(value), _) => {
                ([Some(value), None, None], [&[]; 2])
            }
            Stmt::Build(lvalue, value) => ([Some(lvalue), Some(value), None], [&[]; 2]),
            Stmt::Block(inner) => ([None; 3], [inner, &[]]),
            Stmt::If(condition, yes, no) => ([Some(condition), None, None], [yes, no]),
            Stmt::Loop(repeated) => ([repeated.before, repeated.step, repeated.after], [repeated.body, &[]]),
            Stmt::Guarded(inner, cleanup) => ([Some(cleanup), None, None], [inner, &[]]),
            _ => continue,
        };
        values.into_iter().flatten().for_each(|value| add_callees(value, out));
        lists.into_iter().for_each(|list| with_stack(|| add_statement_callees(list, out)));
    }
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn noexcept_of(&mut self, operand: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        if self.is_dependent(operand.ty) {
            return Ok(self.term(Form::Noexcept, &[], &[operand], span));
        }
        let operand = self.unevaluated(|this| this.discarded(operand))?;
        let may_throw = self.may_throw(operand);
        Ok(self.int((!may_throw).into(), Type::BOOL, span))
    }

    pub(crate) fn may_throw(&mut self, expr: Expr<'a>) -> bool {
        let mut callees = Vec::new();
        add_callees(expr, &mut callees);
        self.any_may_throw(&callees)
    }

    pub(crate) fn any_may_throw(&mut self, callees: &[Expr<'a>]) -> bool {
        callees.iter().any(|callee| match callee.kind {
            ExprKind::Function(id) => !self.is_noexcept(id),
            _ => self
                .as_function(self.pointee(callee.ty).unwrap_or(callee.ty))
                .is_none_or(|it| it.qualifiers & FunctionType::NOEXCEPT == 0),
        })
    }

    pub(crate) fn is_noexcept(&mut self, id: FunctionId<'a>) -> bool {
        let function = &self.functions[id];
        let span = function.span;
        let is_implied =
            function.name == n::DESTRUCTOR || function.cpp.is_defaulted && function.cpp.is_not_user_provided;
        let work = match function.cpp.exceptions {
            Exceptions::Never => return true,
            Exceptions::Possible => return false,
            // The C library's functions do not throw, and neither does a deallocation function.
            Exceptions::Unstated if !is_implied => {
                return function.name.is_among(n::DELETE_OPERATOR, n::DELETE_ARRAY_OPERATOR)
                    || function.built_in
                        && function.home == self.scopes.library
                        && function.name > n::DELETE_ARRAY_OPERATOR;
            }
            work => work,
        };
        // A specification that needs itself is invalid, and counts as throwing meanwhile.
        self.cx.functions[id].cpp.exceptions = Exceptions::Possible;
        let describe =
            |this: &Self| Some(format!("the exception specification of `{}` is needed", this.function_text(id)));
        let is_noexcept = self.instantiating(span, describe, |this| match work {
            Exceptions::Unread(unread) => this.read_specification(id, unread),
            _ => Ok(this.implicit_callees(id, true).is_none_or(|callees| !this.any_may_throw(&callees))),
        });
        self.cx.functions[id].cpp.exceptions = match is_noexcept {
            Ok(true) => Exceptions::Never,
            Ok(false) => Exceptions::Possible,
            Err(_) => work,
        };
        is_noexcept.unwrap_or(false)
    }

    fn read_specification(&mut self, id: FunctionId<'a>, unread: &crate::decl::Deferred<'a>) -> Result<bool> {
        let unread = self.for_instance(id, unread)?;
        let this = self
            .signature(id)
            .params
            .first()
            .filter(|_| self.functions[id].cpp.is_method)
            .map(|&ty| self.zero(ty, Span::NONE));
        self.visit_outside(unread.site, |parser| {
            parser.cx.c_mut().body.this = this;
            parser.cx.c_mut().accessor = Some(gpuc_frontend_core::scope::Callable::Function(id));
            parser.in_new_scope(|parser| {
                parser.declare_params(unread.params, unread.empty_packs);
                let condition = parser.parenthesised(|parser| parser.in_constant(Parser::conditional))?;
                parser.constant_truth(condition)
            })
        })
    }
}
