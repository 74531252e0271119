//! The diagnostics of overload resolution. Each candidate is tried again, to say why it failed.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::Failed;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::Type;

use super::{Overloads, Purpose};
use crate::template::Rejection;
use crate::{HasState, Parser, print};

/// The most candidates that one message explains.
const MOST_EXPLAINED: usize = 12;

impl<'a> Parser<'_, 'a> {
    pub(crate) fn with_user_label(&self, diagnostic: Diagnostic, span: Span, text: &str) -> Diagnostic {
        if self.is_users(span) { diagnostic.label(span, text) } else { diagnostic }
    }

    pub(crate) fn is_users(&self, span: Span) -> bool {
        self.sources.file_of(span).is_some_and(|file| !self.sources.file(file).built_in)
    }

    pub(crate) fn function_text(&self, id: FunctionId<'a>) -> String {
        print::source_name(self.cx, id)
    }

    fn call_text(&self, name: Name, args: &[Expr<'a>]) -> String {
        let types: Vec<String> = args.iter().map(|arg| self.argument_text(arg)).collect();
        format!("{}({})", self.text(name), types.join(", "))
    }

    fn overload_text(&self, callable: Callable<'a>) -> String {
        let Callable::Function(id) = callable else { return "a template".to_owned() };
        let types: Vec<String> = self.declared_signature(id).params.iter().map(|&ty| self.type_text(ty)).collect();
        format!("`({})`", types.join(", "))
    }

    pub(crate) fn ambiguous_call(
        &self,
        name: Name,
        args: &[Expr<'a>],
        rivals: [FunctionId<'a>; 2],
        span: Span,
    ) -> Failed {
        let [first, second] = rivals.map(|id| self.overload_text(Callable::Function(id)));
        let message =
            format!("`{}` could mean the overload for {first} or that for {second}", self.call_text(name, args));
        self.report_rivals(Diagnostic::error(Code::AmbiguousName, span, message), rivals)
    }

    pub(crate) fn ambiguous_conversion(&self, arg: Expr<'a>, to: Type, rivals: [FunctionId<'a>; 2]) -> Failed {
        let message =
            format!("`{}` converts to `{}` in two equally good ways", self.argument_text(arg), self.type_text(to));
        self.report_rivals(Diagnostic::error(Code::AmbiguousName, arg.span, message), rivals)
    }

    fn report_rivals(&self, diagnostic: Diagnostic, rivals: [FunctionId<'a>; 2]) -> Failed {
        self.report(rivals.iter().fold(diagnostic, |diagnostic, &id| {
            self.with_user_label(diagnostic, self.functions[id].span, "one of the two")
        }))
    }

    pub(crate) fn no_overload(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        span: Span,
    ) -> Failed {
        let diagnostic = Diagnostic::error(
            Code::Arguments,
            span,
            format!("no overload fits `{}`", self.call_text(overloads.name, args)),
        );
        if self.is_substituting() || self.diagnostics.borrow().is_full() {
            return self.report(diagnostic);
        }
        let diagnostic = self.with_candidates(diagnostic, overloads, args, purpose);
        self.report(diagnostic)
    }

    /// Labels the user's candidates with their reasons, and lists the built-in ones.
    pub(crate) fn with_candidates(
        &mut self,
        mut diagnostic: Diagnostic,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
    ) -> Diagnostic {
        let outer = std::mem::replace(&mut self.cx.c_mut().explains, true);
        let mut listed = Vec::new();
        for &callable in overloads.callables {
            let Some(declared) = self.declaration_of(callable) else { continue };
            let function = &self.functions[declared];
            let span = function.span;
            if function.cpp.is_defaulted && function.cpp.is_not_user_provided
                || !self.is_users(span)
                || diagnostic.labels.len() >= MOST_EXPLAINED
            {
                listed.push(self.overload_text(callable));
            } else if self.try_candidate(callable, overloads, args, purpose, |_, _| true).is_none() {
                diagnostic = diagnostic.label(span, self.rejection_text(callable, args));
            }
        }
        self.cx.c_mut().explains = outer;
        listed.dedup();
        let more = if listed.len() > MOST_EXPLAINED { ", and more" } else { "" };
        listed.truncate(MOST_EXPLAINED);
        match &listed[..] {
            [] => diagnostic,
            [only] if overloads.callables.len() == 1 => diagnostic.help(format!("the only candidate is {only}")),
            _ if diagnostic.labels.is_empty() => {
                diagnostic.help(format!("the candidates are: {}{more}", listed.join(", ")))
            }
            _ => diagnostic.help(format!("the other candidates are: {}{more}", listed.join(", "))),
        }
    }

    fn rejection_text(&self, callable: Callable<'a>, args: &[Expr<'a>]) -> String {
        let params = if let Callable::Template(id) = callable { self.template(id).header.params } else { &[] };
        let text = |arg| print::argument_text(self.cx, arg, params);
        let param = |name| {
            if name == n::EMPTY { "an unnamed template parameter".to_owned() } else { format!("`{}`", self.text(name)) }
        };
        let argument = |at: usize| {
            format!(
                "argument {}, of type `{}`,",
                at + 1,
                args.get(at).map_or(String::new(), |arg| self.argument_text(arg))
            )
        };
        match self.c().rejection.clone() {
            Rejection::Count => "this candidate takes another number of arguments".to_owned(),
            Rejection::Conversion(at, ty) => format!("{} does not convert to `{}`", argument(at), self.type_text(ty)),
            Rejection::Object => "this candidate's qualifiers do not suit the object".to_owned(),
            Rejection::Explicit => "this candidate is explicit".to_owned(),
            Rejection::NotTemplate => "this candidate is not a template".to_owned(),
            Rejection::Shape(at, ty) => {
                format!("{} does not match `{}`", argument(at), text(crate::template::Arg::Type(ty)))
            }
            Rejection::Conflict(name, [first, second]) => {
                format!("{} is deduced both as `{}` and as `{}`", param(name), text(first), text(second))
            }
            Rejection::Undeduced(name) => format!("{} cannot be deduced", param(name)),
            Rejection::Substitution(Some(reason)) => format!("substitution fails: {}", reason.message),
            Rejection::Substitution(None) => "substitution fails".to_owned(),
            Rejection::Constraint(atom) => format!("the constraint `{}` is not met", text(atom)),
        }
    }
}
