//! Substitutes arguments into dependent expressions.

use gpuc_base::{Code, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Designator, Item, Overloads};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Expr, Node};
use gpuc_frontend_core::types::{Type, TypeKind};

use super::substitute::{Env, Extent};
use super::{Arg, Form, node_of};
use crate::decl::Initialiser;
use crate::expr::{MemberName, New};
use crate::{Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn substitute_expr(&mut self, arg: Arg<'a>, env: Env<'_, 'a>) -> Result<Expr<'a>> {
        let value = match arg {
            // A number that the template itself spells can be a null pointer constant. An argument's value cannot.
            Arg::Value(..) => {
                self.value_of(arg, env.span).map(|it| &*self.arena.alloc(Node { is_written: true, ..*it }))?
            }
            Arg::Term(node) if let Some(given) = self.given_for(arg, node, env)? => self.value_of(given, env.span)?,
            Arg::Term(node) if let TypeKind::Dependent(form, parts) = self.kind(node) => {
                let outer = self.rebuilt.replace(node);
                let value = with_stack(|| self.rebuild_expr(node, form, parts, env));
                self.rebuilt = outer;
                value?
            }
            _ => self.value_of(arg, env.span)?,
        };
        if value.ty.is_error() { Err(Failed) } else { Ok(value) }
    }

    fn substitute_exprs(&mut self, args: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Vec<Expr<'a>>> {
        let mut out = Vec::with_capacity(args.len());
        for &arg in args {
            let Some(pattern) = self.pattern_of(arg) else {
                out.push(self.substitute_expr(arg, env)?);
                continue;
            };
            let copies = match self.extent(pattern, env)? {
                Extent::Copies(copies) => {
                    copies.into_iter().enumerate().map(|(at, is_open)| (Some(at), is_open)).collect()
                }
                Extent::Unknown => vec![(None, true)],
            };
            for (index, is_open) in copies {
                let copy = self.substitute_expr(pattern, Env { index, ..env })?;
                out.push(if is_open { self.term(Form::Expansion, &[], &[copy], env.span) } else { copy });
            }
        }
        Ok(out)
    }

    fn rebuild_expr(&mut self, node: Type, form: Form, parts: &'a [Arg<'a>], env: Env<'_, 'a>) -> Result<Expr<'a>> {
        let span = env.span;
        match (form, parts) {
            (Form::Instance | Form::Member(_), _) => {
                self.substitute_name(node, env).and_then(|id| self.value_named(&id))
            }
            (Form::MemberAddress(_), _) => self.substitute_name(node, env).and_then(|id| self.address_named(&id)),
            (Form::Argument(at), &[Arg::Type(ty)]) => {
                self.substitute_type(ty, env).and_then(|ty| self.stand_in(at, ty, span))
            }
            (Form::Parenthesised, &[inner]) => self.substitute_expr(inner, env).map(|inner| self.in_brackets(inner)),
            (Form::Operator(sign), _) => match self.substitute_exprs(parts, env)?[..] {
                [operand] => self.unary(sign, operand, span),
                [a, b] if sign == n::LBRACKET => self.subscript(a, b, span),
                [a, b] => self.binary_or_assignment(sign, a, b, span),
                [condition, yes, no] => self.choice(condition, yes, no, span),
                _ => Err(Failed),
            },
            (Form::Postfix(sign), &[operand]) => {
                self.substitute_expr(operand, env).and_then(|it| self.step(sign, it, true, span))
            }
            (Form::Call, &[callee, ref args @ ..]) => self.substitute_call(callee, args, env),
            (Form::Functions { name, is_qualified }, &[Arg::Functions(callables), ref rest @ ..]) => {
                let template_args = self.substitute_optional(rest.first(), env)?;
                Ok(self.overload_set(Overloads { template_args, is_qualified, ..Overloads::of(name, callables) }, span))
            }
            (Form::Access { name, is_arrow }, &[object, Arg::Pack(class), ref rest @ ..]) => {
                let object = self.substitute_expr(object, env)?;
                let ty = self.substitute_list(class, env)?.first().copied().and_then(node_of);
                let args = self.substitute_optional(rest.first(), env)?;
                let object = if is_arrow { self.pointed_object(object)? } else { object };
                self.member(object, &MemberName { name, ty, args, span }, span)
            }
            (Form::Cast(word), &[Arg::Type(ty), operand]) => {
                let ty = self.substitute_type(ty, env)?;
                let operand = self.substitute_expr(operand, env)?;
                match word {
                    n::LPAREN => self.cast(operand, ty, span),
                    n::LBRACE => self.functional_value(ty, Initialiser::List(operand), span),
                    _ => self.keyword_cast(word, operand, ty, span),
                }
            }
            (Form::Construction, &[Arg::Type(ty), ref args @ ..]) => {
                let ty = self.substitute_type(ty, env)?;
                let args = self.substitute_exprs(args, env)?;
                self.functional_value(ty, Initialiser::Direct(self.list(&args)), span)
            }
            (Form::Braces, _) => self.substitute_braces(parts, env),
            (Form::Size(word), &[Arg::Type(ty)]) => {
                self.substitute_type(ty, env).and_then(|ty| self.measure_type(word, ty, span))
            }
            (Form::Size(word), &[operand]) => {
                self.substitute_expr(operand, env).and_then(|it| self.measure(word, it, span))
            }
            (Form::PackLength, &[pack]) => match self.extent(pack, env)? {
                Extent::Copies(copies) if !copies.contains(&true) => {
                    Ok(self.int(copies.len() as u64, self.size_type(), span))
                }
                _ => self.substitute(pack, Env { index: None, ..env }).map(|pack| self.term(form, &[pack], &[], span)),
            },
            (Form::Noexcept, &[operand]) => {
                self.substitute_expr(operand, env).and_then(|it| self.noexcept_of(it, span))
            }
            (Form::Fold { sign, is_left }, &[pattern, ref rest @ ..]) => {
                self.substitute_fold(sign, is_left, pattern, rest.first(), env)
            }
            (Form::New { is_global }, &[Arg::Type(ty), Arg::Pack(placement), Arg::Pack(length), ref rest @ ..]) => {
                let placement = self.substitute_exprs(placement, env)?;
                let ty = self.substitute_type(ty, env)?;
                let length = self.substitute_exprs(length, env)?.first().copied();
                let initialiser = match *rest {
                    [Arg::Pack(args)] => {
                        self.substitute_exprs(args, env).map(|args| Initialiser::Direct(self.list(&args)))?
                    }
                    [list] => Initialiser::List(self.substitute_expr(list, env)?),
                    _ => Initialiser::None,
                };
                self.new_value(New { is_global, placement: self.list(&placement), ty, length, initialiser }, span)
            }
            (Form::Delete { is_global, is_array }, &[pointer]) => {
                self.substitute_expr(pointer, env).and_then(|pointer| self.deletion(pointer, is_global, is_array, span))
            }
            (Form::Builtin(name), _) => {
                self.substitute_list(parts, env).and_then(|args| self.builtin_value(name, &args, span))
            }
            (Form::Lambda(number), _) => self.substitute_lambda(number, parts, env),
            (Form::Requires, _) => self.substitute_requirements(parts, env),
            _ => self.fail(Code::Internal, span, "this dependent expression has an unknown form"),
        }
    }

    fn substitute_call(&mut self, callee: Arg<'a>, args: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Expr<'a>> {
        if let Some((Form::Functions { name, is_qualified: false }, &[Arg::Functions(callables), ref rest @ ..])) =
            self.form_of(callee)
        {
            let template_args = self.substitute_optional(rest.first(), env)?;
            let args = self.substitute_exprs(args, env)?;
            return self.unqualified_call(
                Overloads { template_args, ..Overloads::of(name, callables) },
                &args,
                env.span,
            );
        }
        let callee = self.substitute_expr(callee, env)?;
        self.substitute_exprs(args, env).and_then(|args| self.call_value(callee, &args, env.span))
    }

    fn substitute_braces(&mut self, parts: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Expr<'a>> {
        let mut items = Vec::new();
        for &part in parts {
            let (designators, part) = match self.form_of(part) {
                Some((Form::Designated(name), &[value])) => (self.list(&[Designator::Field(name, env.span)]), value),
                _ => (&[][..], part),
            };
            items.extend(self.substitute_exprs(&[part], env)?.into_iter().map(|value| Item { designators, value }));
        }
        self.braced_list(&items, env.span)
    }

    fn substitute_fold(
        &mut self,
        sign: Name,
        is_left: bool,
        pattern: Arg<'a>,
        initial: Option<&Arg<'a>>,
        env: Env<'_, 'a>,
    ) -> Result<Expr<'a>> {
        let initial = initial.map(|&initial| self.substitute_expr(initial, env)).transpose()?;
        if matches!(self.extent(pattern, env)?, Extent::Copies(copies) if !copies.contains(&true)) {
            let operands = self.substitute_exprs(&[self.expansion_of(pattern)], env)?;
            return self.fold_operands(sign, is_left, operands, initial, env.span);
        }
        let pattern = self.substitute_expr(pattern, Env { index: None, ..env })?;
        let parts: Vec<Expr<'a>> = std::iter::once(pattern).chain(initial).collect();
        Ok(self.term(Form::Fold { sign, is_left }, &[], &parts, env.span))
    }

    /// An expression for the function parameter at this position, in a signature or a constraint.
    pub(crate) fn stand_in(&mut self, at: u32, ty: Type, span: gpuc_base::Span) -> Result<Expr<'a>> {
        if self.is_dependent(ty) || self.holds_names() {
            return Ok(self.term(Form::Argument(at), &[Arg::Type(ty)], &[], span));
        }
        let variable = self.cx.new_local(n::EMPTY, self.adjusted_param(ty), span);
        self.unevaluated(|this| this.named_variable(variable, span))
    }

    /// The symbol by which a template's body names an argument.
    pub(crate) fn symbol_of(&mut self, arg: Arg<'a>, span: gpuc_base::Span) -> Symbol<'a> {
        match arg {
            Arg::Type(ty) => Symbol::Type(ty),
            Arg::Template(template) => Symbol::Cpp(Cpp::Template(template)),
            Arg::OpenTemplate(node) => Symbol::Cpp(Cpp::OpenTemplate(node)),
            Arg::Variable(variable) => Symbol::Variable(variable),
            _ => self.value_of(arg, span).map_or(Symbol::Error, Symbol::Value),
        }
    }
}
