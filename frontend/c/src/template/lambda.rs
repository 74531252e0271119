//! Lambdas in a template's signature and in constraints.
//!
//! Such a lambda stays as tokens, like any body. Its dependent node holds what each dependent name among them stands for.
//! Once a substitution has made all of those known, the lambda is read with the names bound to them.

use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeKind, Symbol};
use gpuc_frontend_core::tree::Expr;

use super::{Arg, Args, Env, Form, Sort};
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    /// Makes the node for the lambda that starts here and ends before `end`.
    pub(crate) fn open_lambda(&mut self, end: usize) -> Result<Expr<'a>> {
        let span = self.token.span;
        let mut names = Vec::<Name>::new();
        let mut parts = Args::new();
        for at in self.at..end {
            let token = self.tokens[at];
            if !self.is_name(token)
                || matches!(self.token_before(at).name, n::DOT | n::SCOPE)
                || names.contains(&token.name)
            {
                continue;
            }
            let arg = match self.cx.lookup(token.name).map(|found| found.symbol) {
                Some(Symbol::Type(ty)) => Arg::Type(ty),
                Some(Symbol::Value(value)) => self.arg_of(value),
                Some(Symbol::Cpp(Cpp::OpenTemplate(node))) => Arg::OpenTemplate(node),
                _ => continue,
            };
            if self.is_open_arg(arg) {
                names.push(token.name);
                parts.push(if self.has_unexpanded(arg) {
                    Arg::Pack(self.list(&[self.expansion_of(arg)]))
                } else {
                    arg
                });
            }
        }
        let kept = (self.site(), self.list(&names));
        self.cx.c_mut().templates.lambdas.push(kept);
        self.seek(end);
        Ok(self.term(Form::Lambda(self.c().templates.lambdas.len() as u32 - 1), &parts, &[], self.since(span)))
    }

    pub(super) fn substitute_lambda(&mut self, number: u32, parts: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Expr<'a>> {
        let args = self.substitute_list(parts, env)?;
        if self.any_open(&args) || self.any_open(env.args) || self.holds_names() {
            return Ok(self.term(Form::Lambda(number), &args, &[], env.span));
        }
        let (site, names) = self.c().templates.lambdas[number as usize];
        let scope = self.cx.new_scope(ScopeKind::Template, site.scope);
        for ((&name, &arg), &written) in names.iter().zip(&args).zip(parts) {
            let symbol = match (arg, written) {
                (Arg::Pack(members), Arg::Pack([Arg::Type(_), ..])) => Symbol::Cpp(Cpp::Pack(Sort::Type, members)),
                (Arg::Pack(members), _) => Symbol::Cpp(Cpp::Pack(Sort::Value, members)),
                _ => self.symbol_of(arg, env.span),
            };
            self.cx.bind(scope, name, symbol, env.span);
        }
        self.cx.c_mut().templates.closures += 1;
        let describe = |_: &Self| Some("the lambda is instantiated here".to_owned());
        let read =
            |this: &mut Self| this.visit_outside(Site { scope, ..site }, |this| this.unevaluated(Parser::lambda));
        self.instantiating(env.span, describe, read).map_err(|_| Failed)
    }
}
