//! Overload resolution, after [over.match] in the C++ standard.
//!
//! It expects checked arguments, and the functions and templates that lookup found. Each template is first deduced to
//! one instance. Each viable candidate gets a rank for each argument, from `rank`. One pass picks the only possible
//! winner, and a second confirms that it beats every other.
//!
//! The result is a [`Choice`]. The caller reports a failure, and converts the arguments.

use std::cmp::Ordering;

use gpuc_base::Span;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::tree::{Category, Expr};
use gpuc_frontend_core::types::{RecordId, Type};
use smallvec::SmallVec;

use super::Overloads;
use super::rank::{Binding, Grade, Rank};
use crate::lookup::Callables;
use crate::template::{Env, Rejection, WHOLE_TYPE};
use crate::{HasState, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A call, or direct initialisation.
    Call,
    /// Copy initialisation from another type. The constructor must not be explicit, and its argument may need no
    /// user-defined conversion.
    Conversion,
    /// Copy initialisation from the class itself or from one derived from it. The constructor must not be explicit.
    Copy,
}

#[derive(Clone, Copy)]
pub enum Choice<'a> {
    One(FunctionId<'a>),
    Ambiguous([FunctionId<'a>; 2]),
    None,
}

/// The rank of each argument. If there is an object, its rank comes first, and is `None` for a static method.
pub type Ranks<'a> = SmallVec<[Option<Rank<'a>>; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    Function(FunctionId<'a>),
    /// A built-in operator on these types.
    Builtin([Type; 2]),
    /// A call through the pointer that this conversion function gives.
    Surrogate(FunctionId<'a>),
}

/// How C++20 rewrites a comparison to use a candidate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rewriting {
    None,
    Rewritten,
    Reversed,
}

#[derive(Clone)]
pub struct Candidate<'a> {
    pub target: Target<'a>,
    pub ranks: Ranks<'a>,
    pub has_object: bool,
    /// For a conversion function, the rank of the standard conversion from its result.
    pub after: Option<Rank<'a>>,
    pub rewriting: Rewriting,
}

pub type Candidates<'a> = Vec<Candidate<'a>>;

impl<'a> Candidate<'a> {
    pub fn new(target: Target<'a>, ranks: Ranks<'a>) -> Self {
        Candidate { target, ranks, has_object: false, after: None, rewriting: Rewriting::None }
    }

    pub fn function(&self) -> Option<FunctionId<'a>> {
        if let Target::Function(id) | Target::Surrogate(id) = self.target { Some(id) } else { None }
    }
}

/// Returns `Less` if `own` is better for one argument and no worse for any, and `None` if each side is better for one.
fn compare_all<'a>(own: &Ranks<'a>, other: &Ranks<'a>) -> Option<Ordering> {
    let mut orders = own.iter().zip(other).filter_map(|(a, b)| Some(a.as_ref()?.compare((*b)?)));
    orders.try_fold(Ordering::Equal, |all, one| (all.is_eq() || one != all.reverse()).then_some(all.then(one)))
}

impl<'a> Parser<'_, 'a> {
    /// The function, or the declaration of the template.
    pub(crate) fn declaration_of(&self, callable: Callable<'a>) -> Option<FunctionId<'a>> {
        match callable {
            Callable::Function(id) => Some(id),
            Callable::Template(id) => self.template(id).function.map(|function| function.pattern),
        }
    }

    pub(crate) fn callable_name(&self, callable: Callable<'a>) -> Name {
        self.declaration_of(callable).map_or(n::EMPTY, |id| self.functions[id].name)
    }

    pub(crate) fn owner_of(&self, callable: Callable<'a>) -> Option<RecordId<'a>> {
        self.functions[self.declaration_of(callable)?].cpp.owner
    }

    pub(crate) fn choose(&mut self, overloads: &Overloads<'a>, args: &[Expr<'a>], purpose: Purpose) -> Choice<'a> {
        self.choose_among(overloads, args, purpose, |_, _| true)
    }

    pub(crate) fn choose_among(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        is_kept: impl Fn(&mut Self, FunctionId<'a>) -> bool,
    ) -> Choice<'a> {
        let mut viable = Candidates::new();
        let unreadable = self.add_candidates(overloads, args, purpose, is_kept, &mut viable);
        self.choice_of(&mut viable, unreadable)
    }

    /// Adds the viable functions. Returns an overload that could not be parsed, if there is one.
    pub(crate) fn add_candidates(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        is_kept: impl Fn(&mut Self, FunctionId<'a>) -> bool,
        viable: &mut Candidates<'a>,
    ) -> Option<FunctionId<'a>> {
        let mut unreadable = None;
        // No template can beat a plain function that needs no conversion at all, so none is then instantiated.
        for takes_templates in [false, true] {
            if takes_templates && overloads.name != n::GUIDE && viable.iter().any(|it| self.is_perfect(it)) {
                break;
            }
            for &callable in
                overloads.callables.iter().filter(|it| matches!(it, Callable::Template(_)) == takes_templates)
            {
                match callable {
                    Callable::Function(id) if self.functions[id].cpp.parse_errors.is_some() => unreadable = Some(id),
                    _ => viable.extend(self.try_candidate(callable, overloads, args, purpose, &is_kept)),
                }
            }
        }
        unreadable
    }

    fn is_perfect(&self, candidate: &Candidate<'a>) -> bool {
        let is_plain = |id: FunctionId<'a>| {
            self.functions[id].cpp.instance.is_none() && !self.functions[id].built_in && !self.functions[id].cpp.is_host
        };
        candidate.function().is_some_and(is_plain) && candidate.ranks.iter().flatten().all(|rank| rank.is_perfect)
    }

    pub(super) fn try_candidate(
        &mut self,
        callable: Callable<'a>,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        is_kept: impl Fn(&mut Self, FunctionId<'a>) -> bool,
    ) -> Option<Candidate<'a>> {
        let declared = self.declaration_of(callable)?;
        if purpose != Purpose::Call && self.functions[declared].cpp.is_explicit {
            return self.reject(Rejection::Explicit);
        }
        let mut ranks = Ranks::new();
        if let Some(object) = overloads.object {
            let is_method = self.functions[declared].cpp.is_method;
            ranks.push(if is_method {
                Some(self.object_rank(object, declared).or_else(|| self.reject(Rejection::Object))?)
            } else {
                None
            });
        }
        let span = args.first().copied().or(overloads.object).map_or(Span::NONE, |first| first.span);
        let id = match callable {
            Callable::Function(_) if overloads.template_args.is_some() => return self.reject(Rejection::NotTemplate),
            Callable::Function(id) => id,
            Callable::Template(template) => self.deduce_call(
                template,
                overloads.template_args.unwrap_or(&[]),
                args,
                purpose != Purpose::Conversion,
                span,
            )?,
        };
        let info = &self.functions[id].cpp;
        let (declared, is_explicit, is_defaulted) = (info.params, info.is_explicit, info.is_defaulted);
        let signature = self.declared_signature(id);
        let hides_later = info.has_added_defaults && info.owner.is_none() && self.sees_later_functions() == Some(false);
        let point = if hides_later { self.scopes.point_of_definition } else { u32::MAX };
        let has_defaults = (args.len()..signature.params.len()).all(|at| {
            declared.get(at).and_then(|param| param.default).is_some_and(|it| it.point_of_definition < point)
        });
        if args.len() > signature.params.len() && !signature.variadic || !has_defaults || !is_kept(self, id) {
            return self.reject(Rejection::Count);
        }
        if purpose != Purpose::Call && is_explicit {
            return self.reject(Rejection::Explicit);
        }
        if !self.meets_own_constraint(id) {
            return None;
        }
        for (at, &arg) in args.iter().enumerate() {
            ranks.push(Some(match signature.params.get(at) {
                Some(&param) => self
                    .rank(arg, param, purpose != Purpose::Conversion)
                    .or_else(|| self.reject(Rejection::Conversion(at, param)))?,
                None if arg.ty.is_void() || arg.braces().is_some() => return self.reject(Rejection::Count),
                None => Rank::of(Grade::Ellipsis),
            }));
        }
        if is_defaulted && self.is_ignored_move(id) {
            return self.reject(Rejection::Count);
        }
        Some(Candidate { has_object: overloads.object.is_some(), ..Candidate::new(Target::Function(id), ranks) })
    }

    /// Whether the `requires` clause of a function that is no template holds.
    pub(crate) fn meets_own_constraint(&mut self, id: FunctionId<'a>) -> bool {
        let Some(constraint) = self.functions[id].cpp.constraint else { return true };
        let site = crate::Site::apart(crate::NO_TOKENS, self.functions[id].home);
        let span = self.functions[id].span;
        self.deeper(span, |this| {
            Ok(this.at_declaration(site, Some(Callable::Function(id)), |this| {
                this.is_satisfied(constraint, Env::of(&[], span))
            }))
        }) == Ok(true)
    }

    /// The position of the best candidate, or else of two that no other beats.
    pub(crate) fn best_of(&mut self, viable: &mut Candidates<'a>) -> Option<Result<usize, [usize; 2]>> {
        // Device code never means the host's overload, if there is another.
        let is_hosts = |this: &Self, it: &Candidate<'a>| {
            it.function().is_some_and(|id| this.functions[id].cpp.is_host && !this.functions[id].cpp.is_deleted)
        };
        if viable.len() > 1
            && !self.c().host.is_skimming
            && !self.is_substituting()
            && viable.iter().any(|it| !is_hosts(self, it))
        {
            viable.retain(|it| !is_hosts(self, it));
        }
        viable.first()?;
        let best =
            (1..viable.len()).fold(0, |best, at| if self.is_better(&viable[at], &viable[best]) { at } else { best });
        let is_twin =
            |other: &Candidate<'a>| (other.target, other.rewriting) == (viable[best].target, viable[best].rewriting);
        let rival = (0..viable.len()).find(|&at| !is_twin(&viable[at]) && !self.is_better(&viable[best], &viable[at]));
        Some(rival.map_or(Ok(best), |rival| Err([best, rival])))
    }

    pub(crate) fn choice_of(&mut self, viable: &mut Candidates<'a>, unreadable: Option<FunctionId<'a>>) -> Choice<'a> {
        let best = self.best_of(viable);
        // Only a plain function that matches exactly is sure to beat an overload that could not be parsed.
        let is_sure = |it: &Candidate<'a>| {
            it.function().is_some_and(|id| self.functions[id].cpp.instance.is_none())
                && it.ranks.iter().flatten().all(|rank| rank.grade == Grade::Exact && !rank.is_user)
        };
        match (best, unreadable) {
            (Some(Ok(at)), _) if unreadable.is_none() || is_sure(&viable[at]) => {
                viable[at].function().map_or(Choice::None, Choice::One)
            }
            (_, Some(id)) => Choice::One(id),
            (Some(Err([a, b])), _) => viable[a]
                .function()
                .zip(viable[b].function())
                .map_or(Choice::None, |pair| Choice::Ambiguous(pair.into())),
            _ => Choice::None,
        }
    }

    /// A method that a base declares counts as the object's class's own, so only qualifiers and references matter.
    pub(super) fn object_rank(&mut self, object: Expr<'a>, method: FunctionId<'a>) -> Option<Rank<'a>> {
        let qualifiers = self.pointee(*self.signature(method).params.first()?)?.qualifiers();
        let needs_rvalue = self.functions[method].cpp.needs_rvalue;
        let is_rvalue = object.category != Category::Lvalue;
        let own = object.ty.qualifiers() & (Type::CONST | Type::VOLATILE);
        let fits = own & !qualifiers == 0
            && needs_rvalue.is_none_or(|needs| needs == is_rvalue || !needs && qualifiers == Type::CONST);
        let binding =
            Binding { target: object.ty.unqualified().with(qualifiers), is_lvalue: needs_rvalue.map(|needs| !needs) };
        let is_perfect = own == qualifiers && needs_rvalue.is_none_or(|needs| needs == is_rvalue);
        fits.then_some(Rank { binding: Some(binding), is_perfect, ..Rank::of(Grade::Exact) })
    }

    fn is_better(&mut self, a: &Candidate<'a>, b: &Candidate<'a>) -> bool {
        match compare_all(&a.ranks, &b.ranks) {
            Some(Ordering::Equal) => {}
            // Compilers accept this clash with a reversed operator, since older code relies on the written order.
            None => {
                return a.rewriting == Rewriting::None && b.rewriting == Rewriting::Reversed && !self.is_substituting();
            }
            order => return order == Some(Ordering::Less),
        }
        if let Some(order) = a.after.zip(b.after).map(|(a, b)| a.compare(b)).filter(|order| order.is_ne()) {
            return order.is_lt();
        }
        let (Target::Function(own), Target::Function(other)) = (a.target, b.target) else {
            let is_template =
                |it: &Candidate<'a>| it.function().is_some_and(|id| self.functions[id].cpp.instance.is_some());
            let order = |it: &Candidate<'a>| (is_template(it), it.rewriting, matches!(it.target, Target::Builtin(_)));
            return order(a) < order(b);
        };
        let are_members = [own, other].iter().all(|&id| self.functions[id].cpp.owner.is_some());
        let order = self.tie_order(own, other, a.ranks.len() - usize::from(are_members && a.has_object));
        order.then(a.rewriting.cmp(&b.rewriting)).then(self.origin_order(own, other, a.ranks.len())).is_lt()
    }

    /// Orders two functions whose conversions are equally good. `Less` means that `own` is better.
    fn tie_order(&mut self, own: FunctionId<'a>, other: FunctionId<'a>, count: usize) -> Ordering {
        let [a, b] = [own, other].map(|id| &self.functions[id]);
        let is_guide = a.name == n::GUIDE;
        match (a.cpp.instance, b.cpp.instance) {
            (Some(_), Some(_)) if a.built_in != b.built_in => Ordering::Equal,
            (Some((a, _)), Some((b, _))) => {
                // A guide without parameters of its own is no template.
                let [is_open, is_other_open] = [a, b].map(|it| !self.template(it).header.params.is_empty());
                let order = is_open
                    .cmp(&is_other_open)
                    .then_with(|| self.is_more_specialised(b, a, count).cmp(&self.is_more_specialised(a, b, count)));
                if is_guide { order.then(self.guide_precedence(b).cmp(&self.guide_precedence(a))) } else { order }
            }
            (None, None) => {
                let [a, b] = [a, b].map(|it| it.cpp.constraint);
                self.is_more_constrained(b, a).cmp(&self.is_more_constrained(a, b))
            }
            (a, b) => a.is_some().cmp(&b.is_some()),
        }
    }

    /// A class's own member beats one that it takes from a base, and the user's function beats a built-in.
    fn origin_order(&mut self, own: FunctionId<'a>, other: FunctionId<'a>, count: usize) -> Ordering {
        let [a, b] = [own, other].map(|id| &self.functions[id]);
        match (a.cpp.owner, b.cpp.owner) {
            (Some(x), Some(y)) if x != y && (a.name == n::CONVERSION) == (b.name == n::CONVERSION) => {
                let [x, y] = [x, y].map(|it| self.record_type(it));
                let compared = if a.name == n::CONSTRUCTOR { count } else { usize::MAX };
                let [own, other] = [own, other].map(|id| self.declared_signature(id).params.iter().take(compared));
                let is_alike = own.eq(other);
                (is_alike && self.is_kind_of(y, x)).cmp(&(is_alike && self.is_kind_of(x, y)))
            }
            _ => a.built_in.cmp(&b.built_in),
        }
    }

    /// The best of the overloads that `suits` accepts. Templates are deduced from `ty`, if it is given.
    pub(crate) fn function_where(
        &mut self,
        overloads: &Overloads<'a>,
        ty: Option<Type>,
        suits: impl Fn(&mut Self, FunctionId<'a>) -> bool,
    ) -> Option<FunctionId<'a>> {
        let mut found = SmallVec::<[FunctionId<'a>; 2]>::new();
        for &callable in self.usable_from_c(overloads).callables {
            let id = match callable {
                Callable::Function(id) => Some(id).filter(|_| overloads.template_args.is_none()),
                Callable::Template(template) => {
                    self.deduce_function(template, overloads.template_args.unwrap_or(&[]), ty, Span::NONE)
                }
            };
            found.extend(id.filter(|&id| suits(self, id) && self.meets_own_constraint(id)));
        }
        found.dedup();
        if found.len() > 1 && ty.is_none() {
            return None;
        }
        let beats =
            |this: &mut Self, a, b| this.tie_order(a, b, WHOLE_TYPE).then(this.origin_order(a, b, WHOLE_TYPE)).is_lt();
        found.iter().copied().find(|&id| found.iter().all(|&other| other == id || beats(self, id, other)))
    }

    /// The one overload that has type `ty`. With no type given, it is the only overload, if there is only one.
    pub(crate) fn function_of_type(&mut self, overloads: &Overloads<'a>, ty: Option<Type>) -> Option<FunctionId<'a>> {
        self.function_where(overloads, ty, |this, id| {
            ty.is_none_or(|ty| {
                let is_known =
                    !this.has_auto(this.signature(id).result) || this.require_definition(id, Span::NONE).is_ok();
                is_known && this.is_function_of(id, ty)
            })
        })
    }

    fn is_function_of(&mut self, id: FunctionId<'a>, ty: Type) -> bool {
        let Some(wanted) = self.as_function(ty) else { return false };
        let noexcept = gpuc_frontend_core::types::FunctionType::NOEXCEPT;
        let own = self.intern_type(gpuc_frontend_core::types::TypeKind::Function(self.declared_signature(id)));
        self.are_compatible(own, self.with_function_qualifiers(ty, wanted.qualifiers & !noexcept))
            && (wanted.qualifiers & noexcept == 0 || self.is_noexcept(id))
    }

    /// Narrows the library's overloads for C, where `sqrt` is only the function on doubles, since `sqrtf` exists.
    pub(super) fn usable_from_c(&self, overloads: &Overloads<'a>) -> Overloads<'a> {
        let is_c = !self.cpp && self.tokens.len() > 1 && overloads.callables.len() > 1;
        if !is_c || gpuc_stdlib::items(&[self.text(overloads.name), "f"].concat()).next().is_none() {
            return *overloads;
        }
        let is_double = |callable: &Callable<'a>| match *callable {
            Callable::Function(id) => {
                self.signature(id).params.contains(&Type::DOUBLE) && !self.signature(id).params.contains(&Type::FLOAT)
            }
            Callable::Template(_) => false,
        };
        let doubles: Callables<'a> = overloads.callables.iter().copied().filter(is_double).collect();
        if doubles.is_empty() { *overloads } else { Overloads { callables: self.list(&doubles), ..*overloads } }
    }

    /// The functions of this name in a class or its bases.
    pub(crate) fn methods(&mut self, ty: Type, name: Name) -> &'a [Callable<'a>] {
        let Some(class) = self.as_record(ty) else { return &[] };
        let _ = self.complete(ty, Span::NONE);
        match self.find_member(class, name).map(|found| found.symbol) {
            Some(Symbol::Functions(all)) => all,
            _ => &[],
        }
    }
}
