//! `switch`, `goto`, `break`, `continue` and `return`.

use std::collections::BTreeMap;

use gpuc_base::{Code, Diagnostic};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::NamedResult;
use gpuc_frontend_core::entity::{FunctionId, Storage, VariableId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Stmt, Switch};
use gpuc_frontend_core::types::{Type, TypeKind};

use super::Out;
use crate::HasState;
use crate::expr::{Choice, Purpose};
use crate::{Cases, Parser};

impl<'a> Parser<'_, 'a> {
    pub(super) fn switch_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let span = self.bump().span;
        let value = self.header(|this| {
            let value = this.controlling_value(out)?;
            if matches!(this.kind(value.ty), TypeKind::Enum(id) if this.enums[id].is_scoped) {
                Ok(value)
            } else {
                this.integer_operand(value)
            }
        })?;
        let value = value.unwrap_or_else(|| self.error_expr(span));
        let exit = self.cx.new_label();
        let outer_exit = self.cx.frame.break_to.replace(exit);
        let cases = Cases { ty: value.ty, objects: self.object_count(), ranges: BTreeMap::new(), default: None };
        let outer = self.cx.c_mut().body.switch.replace(cases);
        let body = self.inner_statement(out);
        self.cx.frame.break_to = outer_exit;
        if let Some(found) = std::mem::replace(&mut self.cx.c_mut().body.switch, outer) {
            let cases = self.arena.alloc_slice_fill_iter(
                found.ranges.iter().map(|(&first, &(last, label, _))| (first as u64, last as u64, label)),
            );
            let switch =
                self.arena.alloc(Switch { value, cases, default: found.default.map_or(exit, |(label, _)| label) });
            out.extend([Stmt::Switch(switch), Stmt::Block(body), Stmt::Label(exit)]);
        }
        Ok(())
    }

    fn case_value(&mut self, ty: Type) -> Result<i128> {
        let value = if self.cpp { self.in_constant(Self::conditional) } else { self.conditional() }?;
        let value = if value.ty.unqualified() == ty.unqualified() { value } else { self.integer_operand(value)? };
        self.integer_value(self.convert(value, ty))
    }

    pub(super) fn case_label(&mut self, out: &mut Out<'a>) -> Result<()> {
        let word = self.bump();
        let Some((ty, objects)) = self.c().body.switch.as_ref().map(|switch| (switch.ty, switch.objects)) else {
            return self.fail(Code::Misplaced, word.span, format!("this `{}` is in no `switch`", self.text(word.name)));
        };
        let first = (word.name == n::CASE).then(|| self.case_value(ty)).transpose()?;
        let last = if self.eat(n::ELLIPSIS) { Some(self.case_value(ty)?) } else { first };
        let label = self.cx.new_label();
        let span = self.since(word.span);
        self.check_arrival(objects, span);
        out.push(Stmt::Label(label));
        let earlier = self.cx.c_mut().body.switch.as_mut().and_then(|switch| match first.zip(last) {
            None => switch.default.replace((label, span)).map(|earlier| earlier.1),
            Some((first, last)) if first > last => None,
            Some((first, last)) => match switch.ranges.range(..=last).next_back() {
                Some((_, earlier)) if earlier.0 >= first => Some(earlier.2),
                _ => switch.ranges.insert(first, (last, label, span)).map(|earlier| earlier.2),
            },
        });
        if let Some(earlier) = earlier {
            self.report(
                Diagnostic::error(Code::Redefinition, span, "this `switch` has that case already")
                    .label(earlier, "here"),
            );
        }
        self.expect(n::COLON).map(drop)
    }

    pub(super) fn jump(&mut self, out: &mut Out<'a>) -> Result<()> {
        let word = self.bump();
        let target = match word.name {
            n::BREAK => self.frame.break_to,
            n::CONTINUE => self.frame.in_loop.map(|labels| labels.next),
            _ if self.is(n::STAR) => return self.unsupported(word.span, "`goto` through a pointer is not supported"),
            _ => Some(self.expect_name().map(|name| self.cx.named_label(name.name, name.span))?),
        };
        let target = target.ok_or_else(|| {
            self.error(Code::Misplaced, word.span, format!("this `{}` is in no loop", self.text(word.name)))
        })?;
        if word.name == n::GOTO {
            self.check_goto(target, word.span);
        }
        out.push(Stmt::Goto(target, word.span));
        Ok(())
    }

    pub(super) fn return_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let span = self.bump().span;
        let Some(function) = self.frame.function else {
            return self.fail(Code::Misplaced, span, "this `return` is in no function");
        };
        let value = match self.token.name {
            n::SEMICOLON => None,
            n::LBRACE if self.cpp => Some(self.braces()?),
            _ => Some(self.expression()?),
        };
        let signature = self.signature(function);
        let mut result = signature.result;
        if self.has_auto(result) {
            result = match value {
                Some(value) if value.braces().is_some() => {
                    return self.fail(
                        Code::Type,
                        value.span,
                        "a result's type cannot be deduced from a list in braces",
                    );
                }
                Some(value) if !value.ty.is_void() => self.deduce_auto(result, value)?,
                _ => Type::VOID,
            };
            self.cx.c_mut().body.placeholder = Some(signature.result);
            self.cx.functions[function].ty = self.function_type(result, signature.params, signature.variadic);
        } else if let (Some(placeholder), Some(value)) =
            (self.c().body.placeholder, value.filter(|it| !it.ty.is_void() && it.braces().is_none()))
        {
            let again = self.deduce_auto(placeholder, value)?;
            if again.unqualified() != result.unqualified() {
                return self.fail(
                    Code::Type,
                    value.span,
                    format!(
                        "this returns `{}`, and an earlier `return` gave `{}`",
                        self.type_text(again),
                        self.type_text(result)
                    ),
                );
            }
        }
        self.note_returned(function, value, result);
        let value = match value {
            Some(value) if result.is_void() => {
                if !value.ty.is_void() && !value.ty.is_error() {
                    self.complain(Code::Type, value.span, "this function returns no value".to_owned())?;
                }
                Some(self.discarded(value)?)
            }
            Some(value) => Some(self.returned(value, result)?),
            None if result.is_void() || self.functions[function].result.is_some() => None,
            None => self
                .complain(Code::Type, span, format!("this function must return `{}`", self.type_text(result)))
                .map(|()| None)?,
        };
        out.push(Stmt::Return(value, span));
        Ok(())
    }

    /// Keeps track of whether every `return` so far has named the same local object, whose copy can then be elided.
    fn note_returned(&mut self, function: FunctionId<'a>, value: Option<Expr<'a>>, result: Type) {
        let is_elidable = |id: VariableId<'a>| {
            let variable = &self.variables[id];
            variable.storage == Storage::Local(Some(function))
                && variable.ty.unqualified() == result.unqualified()
                && !variable.ty.is_volatile()
                && variable.align == 0
                && self.is_passed_by_reference(result)
                && !self.functions[function].built_in
                && !self.functions[function].params.contains(&id)
        };
        let named = match value.map(|value| value.kind) {
            Some(ExprKind::Variable(variable)) if is_elidable(variable) => match self.c().body.has_returned {
                true => self.functions[function].cpp.named_result.filter(|earlier| earlier.variable == variable),
                false => {
                    let cleanup = self.c().body.cleanups.iter().rfind(|it| it.0 == variable).map(|it| it.1);
                    Some(NamedResult { variable, cleanup })
                }
            },
            _ => None,
        };
        self.cx.c_mut().body.has_returned = true;
        self.cx.functions[function].cpp.named_result = named;
    }

    /// Converts a returned value. A local object is moved from, if it can be.
    fn returned(&mut self, value: Expr<'a>, result: Type) -> Result<Expr<'a>> {
        let variable = match value.kind {
            ExprKind::Deref(held)
                if self.request.standard >= 20 && matches!(self.kind(held.ty), TypeKind::RvalueReference(_)) =>
            {
                held.kind
            }
            kind => kind,
        };
        let is_local = matches!(variable, ExprKind::Variable(id) if self.variables[id].storage == Storage::Local(self.frame.function));
        if is_local
            && self.cpp
            && self.as_record(value.ty).is_some()
            && self.referent(result).is_none()
            && !value.ty.is_volatile()
        {
            let moved = self.in_category(value, Category::Xvalue);
            let is_simple = value.ty.unqualified() == result.unqualified()
                && self.class_of(result).is_some_and(|class| !class.needs_copying);
            if is_simple || self.can_initialise(moved, result) {
                return self.converted(moved, result);
            }
        }
        self.converted(value, result)
    }

    fn can_initialise(&mut self, value: Expr<'a>, ty: Type) -> bool {
        match self.as_record(ty) {
            Some(class) if self.is_kind_of(value.ty, ty) => {
                !matches!(self.choose_constructor(class, &[value], Purpose::Copy), Choice::None)
            }
            _ => self.rank(value, ty, true).is_some(),
        }
    }
}
