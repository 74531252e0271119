//! Partial ordering of function templates and of partial specialisations, after [temp.deduct.partial].

use gpuc_base::Span;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::types::TypeKind;

use super::deduce::Deduction;
use super::{Arg, Args, Env, TemplateId};
use crate::{HasState, Parser};

/// The number of arguments that stands for "the whole function types", as when an address is taken.
pub const WHOLE_TYPE: usize = usize::MAX;

impl<'a> Parser<'_, 'a> {
    /// Whether `own` is more specialised than `other`, for a call with `count` arguments, an object included.
    pub(crate) fn is_more_specialised(&mut self, own: TemplateId, other: TemplateId, count: usize) -> bool {
        if let Some(&known) = self.c().templates.orders.get(&(own, other, count)) {
            return known;
        }
        let lists = [(own, other), (other, own)].map(|(it, rival)| self.compared_types(it, rival, count));
        let wins = self.wins_by_reference([own, other], &lists);
        let is_covered = !wins[1] && self.is_deducible(other, &lists[1], &lists[0]);
        let covers = !wins[0] && self.is_deducible(own, &lists[0], &lists[1]);
        let is_more = is_covered && (!covers || self.wins_tie([own, other]));
        self.cx.c_mut().templates.orders.insert((own, other, count), is_more);
        is_more
    }

    /// The types that take part in the ordering, in their canonical form.
    fn compared_types(&mut self, template: TemplateId, rival: TemplateId, count: usize) -> Args<'a> {
        let Some(function) = self.template(template).function else {
            let target = self.template(template).target.map(|target| self.canonical_arg(target));
            return if let Some(Arg::Pack(args)) = target { args.iter().copied().collect() } else { Args::new() };
        };
        let ty = self.canonical(function.ty);
        let Some(signature) = self.as_function(ty).filter(|_| count != WHOLE_TYPE) else {
            return smallvec::smallvec![Arg::Type(ty)];
        };
        let pattern = &self.functions[function.pattern];
        if pattern.name == n::CONVERSION {
            return smallvec::smallvec![Arg::Type(signature.result)];
        }
        // A method meets a free function only as an operator, and its object is then its first parameter.
        let meets_free = self.template(rival).function.is_some_and(|it| self.functions[it.pattern].cpp.owner.is_none());
        let this = self.signature(function.pattern).params.first().filter(|_| pattern.cpp.is_method && meets_free);
        let object = this
            .and_then(|&this| self.pointee(this))
            .map(|it| self.collapsed_reference(it, pattern.cpp.needs_rvalue == Some(true)));
        let mut all: Args = object.into_iter().chain(signature.params.iter().copied()).map(Arg::Type).collect();
        if all.len() > count && all[..count].iter().all(|&it| self.pattern_of(it).is_none()) {
            all.truncate(count);
        }
        all
    }

    /// A function's parameter without its reference and its qualifiers.
    fn bare_param(&self, param: Arg<'a>) -> Arg<'a> {
        match (self.pattern_of(param), param) {
            (Some(pattern), _) => self.expansion_of(self.bare_param(pattern)),
            (_, Arg::Type(ty)) => Arg::Type(self.referent(ty).unwrap_or(ty).unqualified()),
            _ => param,
        }
    }

    /// Whether the arguments of `template` can be deduced so that `patterns` become `actuals`.
    fn is_deducible(&mut self, template: TemplateId, patterns: &[Arg<'a>], actuals: &[Arg<'a>]) -> bool {
        let is_function = self.template(template).function.is_some();
        let [patterns, actuals]: [Args; 2] = [patterns, actuals]
            .map(|list| list.iter().map(|&it| if is_function { self.bare_param(it) } else { it }).collect());
        let header = self.template(template).header;
        let mut found = Deduction::new(header.params);
        if !self.unify_lists(&patterns, &actuals, &mut found) {
            return false;
        }
        let mut is_complete = true;
        self.each_param(Arg::Pack(self.list(&patterns)), &mut |at| {
            is_complete &= found.slots.get(at).is_some_and(Option::is_some)
        });
        if !found.has_gaps {
            return is_complete;
        }
        // What was passed over must come out equal. Compilers ask that of a function only if all of it was deduced.
        if !is_complete {
            return is_function
                && patterns.len() == actuals.len()
                && patterns.iter().zip(&actuals).all(|(&pattern, &actual)| {
                    let mut is_known = true;
                    self.each_param(pattern, &mut |at| is_known &= found.slots.get(at).is_some_and(Option::is_some));
                    is_known || pattern == actual
                });
        }
        let args: Args = found.slots.iter().map(|slot| slot.unwrap_or(Arg::Pack(&[]))).collect();
        let env = Env::of(&args, Span::NONE);
        let made = self
            .substitution(|this| this.at_declaration(header.site, None, |this| this.substitute_list(&patterns, env)));
        made.is_some_and(|made| {
            made.iter().zip(&actuals).enumerate().all(|(at, (&made, &actual))| {
                if is_function && patterns.get(at).is_some_and(|&pattern| !self.can_deduce(pattern, 0)) {
                    return true;
                }
                let made = self.canonical_arg(made);
                match (made, actual) {
                    (Arg::Value(a, _), Arg::Value(b, _)) => a == b,
                    _ => made == actual || is_function && self.bare_param(made) == actual,
                }
            })
        })
    }

    /// Whether each of two function templates has a reference that is more specialised than the other's, although each
    /// of the two can be deduced from the other.
    fn wins_by_reference(&mut self, [own, other]: [TemplateId; 2], lists: &[Args<'a>; 2]) -> [bool; 2] {
        let mut wins = [false; 2];
        let is_function = self.template(own).function.is_some();
        for (&first, &second) in lists[0].iter().zip(&lists[1]).filter(|_| is_function) {
            let [Arg::Type(a), Arg::Type(b)] = [first, second].map(|it| self.pattern_of(it).unwrap_or(it)) else {
                continue;
            };
            let Some((x, y)) = self.referent(a).zip(self.referent(b)) else { continue };
            if !self.is_deducible(own, &[first], &[second]) || !self.is_deducible(other, &[second], &[first]) {
                continue;
            }
            let [is_lvalue, is_other_lvalue] = [a, b].map(|it| matches!(self.kind(it), TypeKind::Reference(_)));
            if is_lvalue != is_other_lvalue {
                wins[usize::from(is_other_lvalue)] = true;
            } else if x.qualifiers() != y.qualifiers() {
                wins[0] |= y.qualifiers() & !x.qualifiers() == 0;
                wins[1] |= x.qualifiers() & !y.qualifiers() == 0;
            }
        }
        wins
    }

    /// Decides between two templates of which each is at least as specialised as the other.
    fn wins_tie(&mut self, [own, other]: [TemplateId; 2]) -> bool {
        let [has_pack, other_has_pack] = [own, other].map(|it| {
            let params = self
                .template(it)
                .function
                .and_then(|function| self.as_function(function.ty))
                .map_or(&[][..], |it| it.params);
            params.last().is_some_and(|&last| self.pattern_of(Arg::Type(last)).is_some())
        });
        if has_pack != other_has_pack {
            return other_has_pack;
        }
        let [own, other] = [own, other].map(|it| self.constraint_of(it));
        self.is_more_constrained(own, other)
    }
}
