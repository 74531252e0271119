//! Concepts and `requires`: parsing, satisfaction and subsumption, after [temp.constr] in the C++ standard.
//!
//! While a constraint is parsed, the names that an enclosing instance has bound are *held*: they are dependent nodes,
//! although their meaning is known. Nothing in the constraint is then checked until its satisfaction is.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::Type;

use super::{Arg, Args, Env, Form, Kind, Rejection, TemplateId};
use crate::decl::Specifiers;
use crate::{HasState, Parser, Symbol as Cpp};

/// The most clauses that a constraint's normal form may have.
const MOST_CLAUSES: usize = 4096;

/// An atomic constraint: the concept that spells it, its expression there, and that expression with the arguments.
type Atom<'a> = (Option<TemplateId>, Arg<'a>, Arg<'a>);

impl<'a> Parser<'_, 'a> {
    pub(crate) fn holds_names(&self) -> bool {
        self.c().holds_names
    }

    pub(crate) fn holding_names<T>(&mut self, holds: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.cx.c_mut();
        state.last_id = None;
        let outer = std::mem::replace(&mut state.holds_names, holds);
        let result = self.unevaluated(read);
        let state = self.cx.c_mut();
        state.last_id = None;
        state.holds_names = outer;
        result
    }

    pub(crate) fn conjunction(&self, first: Option<Arg<'a>>, second: Option<Arg<'a>>) -> Option<Arg<'a>> {
        let both = first.zip(second).map(|(a, b)| Arg::Term(self.node(Form::Operator(n::AMP_AMP), &[a, b])));
        both.or(first).or(second)
    }

    /// Parses `requires` and primary expressions joined by `&&` and `||`.
    pub(crate) fn requires_clause(&mut self) -> Result<Arg<'a>> {
        self.bump();
        let outer = std::mem::take(&mut self.in_angles);
        let clause = self.holding_names(true, |this| this.joined_constraints(n::PIPE_PIPE));
        self.in_angles = outer;
        clause
    }

    fn joined_constraints(&mut self, sign: gpuc_frontend_core::names::Name) -> Result<Arg<'a>> {
        let operand = |this: &mut Self| match sign {
            n::PIPE_PIPE => this.joined_constraints(n::AMP_AMP),
            _ => this
                .nested(Self::primary)
                .and_then(|it| if it.ty.is_error() { Err(Failed) } else { Ok(this.arg_of(it)) }),
        };
        let mut all = operand(self)?;
        while self.eat(sign) {
            let next = operand(self)?;
            all = Arg::Term(self.node(Form::Operator(sign), &[all, next]));
        }
        Ok(all)
    }

    /// Parses `Concept` or `Concept<arguments>` where it constrains a type, and returns the concept and the arguments.
    /// `before_auto` says whether `auto` must follow, or must not.
    pub(crate) fn type_constraint(&mut self, before_auto: bool) -> Result<Option<&'a [Arg<'a>]>> {
        if !self.c().has_concepts || !(self.is_name(self.token) || self.is(n::SCOPE)) {
            return Ok(None);
        }
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let id = self.id()?;
        if let Some(Symbol::Cpp(Cpp::Template(concept))) = id.symbol
            && self.template(concept).kind == Kind::Concept
            && matches!(self.token.name, n::AUTO | n::DECLTYPE) == before_auto
        {
            return Ok(Some(self.list(&[&[Arg::Template(concept)], id.args.unwrap_or(&[])].concat())));
        }
        self.go_to(start);
        self.cx.c_mut().packs.mentions.truncate(mark);
        Ok(None)
    }

    /// The constraint that [`Self::type_constraint`]'s result puts on `first`.
    pub(crate) fn concept_on(&self, concept: &[Arg<'a>], first: Arg<'a>) -> Arg<'a> {
        Arg::Term(self.node(Form::Instance, &[&[concept[0], first], &concept[1..]].concat()))
    }

    pub(crate) fn requires_expression(&mut self) -> Result<Expr<'a>> {
        let span = self.bump().span;
        let mut parts = Args::new();
        self.holding_names(true, |this| {
            this.in_new_scope(|this| {
                let mut declarator = this.blank_declarator(&Specifiers::of(Type::VOID, span));
                let params = if this.is(n::LPAREN) { this.parameter_clause(&mut declarator, true)?.0 } else { &[] };
                parts.push(Arg::Pack(this.arena.alloc_slice_fill_iter(params.iter().copied().map(Arg::Type))));
                this.bracketed(n::LBRACE, n::RBRACE, |this| {
                    while !this.is(n::RBRACE) {
                        parts.push(this.nested(Self::requirement)?);
                        this.expect(n::SEMICOLON)?;
                    }
                    Ok(())
                })
            })
        })?;
        if self.holds_names() {
            return Ok(self.term(Form::Requires, &parts, &[], span));
        }
        self.substitute_requirements(&parts, Env::of(&[], span))
    }

    fn requirement(&mut self) -> Result<Arg<'a>> {
        let operand = |this: &mut Self| {
            this.expression().and_then(|it| if it.ty.is_error() { Err(Failed) } else { Ok(this.arg_of(it)) })
        };
        if self.is_keyword(n::REQUIRES) {
            self.bump();
            return operand(self).map(|constraint| Arg::Term(self.node(Form::Nested, &[constraint])));
        }
        if self.is(n::TYPENAME) && self.starts_type()? {
            return self.type_name().map(Arg::Type);
        }
        if !self.is(n::LBRACE) {
            return operand(self);
        }
        let mut parts: Args = smallvec::smallvec![self.bracketed(n::LBRACE, n::RBRACE, operand)?];
        let is_noexcept = self.eat(n::NOEXCEPT);
        if self.eat(n::ARROW) {
            let concept = self.type_constraint(false)?.ok_or_else(|| self.expected("a concept"))?;
            let ty = self.node(Form::Decltype, &[Arg::Term(self.node(Form::Parenthesised, &parts))]);
            parts.push(self.concept_on(concept, Arg::Type(ty)));
        }
        Ok(Arg::Term(self.node(Form::Compound { is_noexcept }, &parts)))
    }

    /// Whether a node still names a parameter that `env` gives no known argument.
    fn stays_open(&self, arg: Arg<'a>, env: Env<'_, 'a>) -> bool {
        let mut is_open = false;
        self.each_param(arg, &mut |at| is_open |= env.args.get(at).is_none_or(|&given| self.is_open_arg(given)));
        is_open || env.index.is_none() && self.has_unexpanded(arg)
    }

    pub(super) fn substitute_requirements(&mut self, parts: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Expr<'a>> {
        if parts.iter().any(|&part| self.stays_open(part, env)) {
            // The arguments are put in without any check, since a failure must only make the expression false.
            let parts: Args = parts.iter().map(|&part| self.replaced(part, env)).collect::<Result<_>>()?;
            return Ok(self.term(Form::Requires, &parts, &[], env.span));
        }
        let is_met = parts.iter().all(|&part| self.substitution(|this| this.is_met(part, env)) == Some(true));
        Ok(self.int(is_met.into(), Type::BOOL, env.span))
    }

    /// Substitutes with every known argument held.
    pub(super) fn replaced(&mut self, arg: Arg<'a>, env: Env<'_, 'a>) -> Result<Arg<'a>> {
        let held = |&given: &Arg<'a>| match given {
            Arg::Pack(_) => given,
            _ if self.is_open_arg(given) => given,
            _ => super::in_role(given, self.node(Form::Held, &[given])),
        };
        let args: Args = env.args.iter().map(held).collect();
        let env = Env { args: &args, ..env };
        self.holding_names(true, |this| match this.form_of(arg) {
            Some((form @ (Form::Compound { .. } | Form::Nested), parts)) => {
                this.substitute_list(parts, env).map(|parts| Arg::Term(this.node(form, &parts)))
            }
            _ => this.substitute(arg, env),
        })
    }

    fn is_met(&mut self, requirement: Arg<'a>, env: Env<'_, 'a>) -> Result<bool> {
        match (requirement, self.form_of(requirement)) {
            (Arg::Pack(params), _) => {
                Ok(!self.substitute_list(params, env)?.iter().any(|it| matches!(it, Arg::Type(ty) if ty.is_void())))
            }
            (Arg::Type(ty), _) => self.substitute_type(ty, env).map(|_| true),
            (_, Some((Form::Nested, &[constraint]))) => Ok(self.is_satisfied(constraint, env)),
            (_, Some((Form::Compound { is_noexcept }, &[value, ref constraint @ ..]))) => {
                let value = self.substitute_expr(value, env).and_then(|it| self.discarded(it))?;
                Ok(!(is_noexcept && self.may_throw(value)) && constraint.iter().all(|&it| self.is_satisfied(it, env)))
            }
            _ => self.substitute_expr(requirement, env).and_then(|it| self.discarded(it)).map(|_| true),
        }
    }

    /// Whether a constraint holds. If it does not, the rejection names the atomic constraint that failed.
    pub(crate) fn is_satisfied(&mut self, constraint: Arg<'a>, env: Env<'_, 'a>) -> bool {
        with_stack(|| match self.form_of(constraint) {
            Some((Form::Parenthesised, &[inner])) => self.is_satisfied(inner, env),
            Some((Form::Operator(n::AMP_AMP), &[a, b])) => self.is_satisfied(a, env) && self.is_satisfied(b, env),
            Some((Form::Operator(n::PIPE_PIPE), &[a, b])) => self.is_satisfied(a, env) || self.is_satisfied(b, env),
            _ => {
                let value =
                    self.holding_names(false, |this| this.substitution(|this| this.substitute_expr(constraint, env)));
                value.is_some_and(|value| self.is_true(value))
                    || self.reject(Rejection::Constraint(constraint)).unwrap_or(false)
            }
        })
    }

    fn is_true(&mut self, atom: Expr<'a>) -> bool {
        if self.is_dependent(atom.ty) {
            return true;
        }
        if atom.ty.unqualified() != Type::BOOL {
            self.report_hard(Diagnostic::error(Code::Type, atom.span, "a constraint must have the type `bool`"));
            return false;
        }
        let value = self.instantiating(Span::NONE, |_| None, |this| this.constant(atom));
        value.is_ok_and(|value| value.as_int() != Some(0))
    }

    /// Whether a template's own constraints hold for these arguments.
    pub(super) fn meets_constraints(&mut self, template: TemplateId, args: &[Arg<'a>], span: Span) -> bool {
        let Some(constraint) = self.constraint_of(template) else { return true };
        let site = self.template(template).header.site;
        let check = |this: &mut Self| {
            Ok(this.at_declaration(site, this.accessor_for(template), |this| {
                this.is_satisfied(constraint, Env::of(args, span))
            }))
        };
        self.deeper(span, check) == Ok(true)
    }

    pub(super) fn constraint_of(&self, template: TemplateId) -> Option<Arg<'a>> {
        let template = self.template(template);
        let trailing = template.function.and_then(|it| self.functions[it.pattern].cpp.constraint);
        let own = template.target.filter(|_| template.kind == Kind::Concept);
        self.conjunction(template.header.constraint, trailing.or(own))
    }

    /// Whether the first constraint implies the second, and the second does not imply the first.
    pub(crate) fn is_more_constrained(&mut self, own: Option<Arg<'a>>, other: Option<Arg<'a>>) -> bool {
        match own.zip(other) {
            Some((own, other)) => self.subsumes(own, other) && !self.subsumes(other, own),
            None => own.is_some(),
        }
    }

    fn subsumes(&mut self, own: Arg<'a>, other: Arg<'a>) -> bool {
        let ways = self.clauses(own, None, None, n::PIPE_PIPE);
        let needs = self.clauses(other, None, None, n::AMP_AMP);
        // An atom outside a concept is written in one declaration alone, so it equals none in another.
        let is_shared = |atom: &Atom<'a>, need: &[Atom<'a>]| atom.0.is_some() && need.contains(atom);
        ways.iter().all(|way| needs.iter().all(|need| way.iter().any(|atom| is_shared(atom, need))))
    }

    /// The disjunctive normal form of a constraint if `outer` is `||`, and the conjunctive one if it is `&&`.
    fn clauses(
        &mut self,
        constraint: Arg<'a>,
        origin: Option<TemplateId>,
        args: Option<&[Arg<'a>]>,
        outer: gpuc_frontend_core::names::Name,
    ) -> Vec<Vec<Atom<'a>>> {
        let mapped = |this: &mut Self, arg| match args {
            Some(args) => this.substitution(|this| this.replaced(arg, Env::of(args, Span::NONE))).unwrap_or(arg),
            None => arg,
        };
        with_stack(|| match self.form_of(constraint) {
            Some((Form::Parenthesised, &[inner])) => self.clauses(inner, origin, args, outer),
            Some((Form::Operator(sign @ (n::AMP_AMP | n::PIPE_PIPE)), &[a, b])) => {
                let [a, b] = [a, b].map(|side| self.clauses(side, origin, args, outer));
                if sign == outer {
                    return [a, b].concat();
                }
                if a.len() * b.len() > MOST_CLAUSES {
                    self.error(
                        Code::Limit,
                        Span::NONE,
                        format!("a constraint has more than {MOST_CLAUSES} clauses in its normal form"),
                    );
                    return a;
                }
                a.iter().flat_map(|left| b.iter().map(move |right| [&left[..], right].concat())).collect()
            }
            Some((Form::Instance, &[Arg::Template(concept), ..]))
                if let (Kind::Concept, Some(definition)) =
                    (self.template(concept).kind, self.template(concept).target)
                    && let instance = mapped(self, constraint)
                    && let Some((Form::Instance, parts)) = self.form_of(instance)
                    && let Some(Some(bound)) =
                        self.substitution(|this| this.bind_arguments(concept, &parts[1..], Span::NONE)) =>
            {
                self.clauses(definition, Some(concept), Some(&bound), outer)
            }
            _ => {
                let atom = mapped(self, constraint);
                vec![vec![(origin, constraint, self.canonical_arg(atom))]]
            }
        })
    }
}
