//! User-defined operators, and the choice between them and the built-in ones, after [over.match.oper] and [over.built].

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{Type, TypeKind};
use smallvec::SmallVec;

use super::Overloads;
use super::operator::compare_op;
use super::overload::{Candidate, Candidates, Purpose, Ranks, Rewriting, Target};
use crate::Parser;
use crate::lookup::Callables;

type Types = SmallVec<[Type; 4]>;

impl<'a> Parser<'_, 'a> {
    /// The call of a user's operator, if one is the best. If a built-in one is, the operands are converted for it.
    #[inline]
    pub(super) fn overloaded_operator(
        &mut self,
        sign: Name,
        operands: &mut [Expr<'a>],
        span: Span,
    ) -> Result<Option<Expr<'a>>> {
        let is_user_type = |operand: &Expr<'a>| {
            !operand.ty.is_arithmetic() && matches!(self.kind(operand.ty), TypeKind::Record(_) | TypeKind::Enum(_))
        };
        if self.cpp && operands.iter().any(is_user_type) {
            self.user_operator(sign, operands, true, span)
        } else {
            Ok(None)
        }
    }

    /// The viable functions for an operator, and an overload that could not be parsed, if there is one.
    fn operator_candidates(
        &mut self,
        sign: Name,
        operands: &[Expr<'a>],
        rewrites: bool,
        sees_later: bool,
    ) -> (Candidates<'a>, Option<FunctionId<'a>>) {
        let mut viable = Candidates::new();
        let mut unreadable = self.add_operators(sign, operands, Rewriting::None, sees_later, &mut viable);
        let base = match sign {
            n::EQ_EQ | n::NE => n::EQ_EQ,
            n::LT | n::GT | n::LE | n::GE | n::SPACESHIP => n::SPACESHIP,
            _ => n::EMPTY,
        };
        let is_modern =
            self.request.standard >= 20 || self.is_library || operands.iter().any(|it| self.is_ordering(it.ty));
        if base != n::EMPTY && rewrites && is_modern {
            if base != sign {
                unreadable =
                    unreadable.or(self.add_operators(base, operands, Rewriting::Rewritten, sees_later, &mut viable));
            }
            self.add_operators(base, &[operands[1], operands[0]], Rewriting::Reversed, sees_later, &mut viable);
        }
        (viable, unreadable)
    }

    /// What an operator means with these functions and the built-in operators, if one is the best.
    fn best_operator(&mut self, sign: Name, operands: &[Expr<'a>], mut viable: Candidates<'a>) -> Option<Target<'a>> {
        self.add_builtin_operators(sign, operands, &mut viable);
        self.best_of(&mut viable)?.ok().map(|best| viable[best].target)
    }

    fn user_operator(
        &mut self,
        sign: Name,
        operands: &mut [Expr<'a>],
        rewrites: bool,
        span: Span,
    ) -> Result<Option<Expr<'a>>> {
        let sees_later = self.sees_later_functions();
        let (mut viable, unreadable) = self.operator_candidates(sign, operands, rewrites, sees_later != Some(false));
        if sees_later.is_none()
            && !viable.is_empty()
            && let (earlier, _) = self.operator_candidates(sign, operands, rewrites, false)
            && earlier.len() < viable.len()
            && let first @ Some(_) = self.best_operator(sign, operands, earlier)
            && first != self.best_operator(sign, operands, viable.clone())
        {
            let name = self.operator_name(sign);
            return Err(self.report_doubtful_call(name, span));
        }
        if viable.is_empty() && unreadable.is_none() && operands.iter().all(|it| self.as_record(it.ty).is_none()) {
            return Ok(None);
        }
        self.add_builtin_operators(sign, operands, &mut viable);
        let best = match self.best_of(&mut viable) {
            Some(Ok(best))
                if unreadable.is_none() || viable[best].ranks.iter().flatten().all(|rank| rank.is_perfect) =>
            {
                best
            }
            _ if let Some(function) = unreadable => return self.use_function(function, span).map(|()| None),
            Some(Err(rivals)) => self.settle_operator(sign, operands, &viable, rivals, span)?,
            _ => return Ok(None),
        };
        match (viable[best].target, viable[best].rewriting) {
            (Target::Builtin(types), _) => {
                for (operand, ty) in operands.iter_mut().zip(types).filter(|(_, ty)| *ty != Type::BOOL) {
                    if self.as_record(operand.ty).is_some() {
                        *operand = self.converted(operand, ty).map(|value| self.through_reference(value))?;
                    }
                }
                Ok(None)
            }
            (Target::Function(id) | Target::Surrogate(id), Rewriting::None) => {
                self.call_operator(id, operands, span).map(Some)
            }
            (Target::Function(id) | Target::Surrogate(id), rewriting) => {
                self.rewritten(sign, id, rewriting, [operands[0], operands[1]], span).map(Some)
            }
        }
    }

    /// CUDA's small floats convert to many types. Where that makes an operator ambiguous, the built-in one on floats wins.
    fn settle_operator(
        &mut self,
        sign: Name,
        operands: &[Expr<'a>],
        viable: &Candidates<'a>,
        rivals: [usize; 2],
        span: Span,
    ) -> Result<usize> {
        let is_lenient = !self.is_substituting() && operands.iter().any(|it| self.is_library_class(it.ty));
        let floats = |it: &Candidate| {
            if let Target::Builtin(types) = it.target { 1 + types.iter().filter(|ty| ty.is_float()).count() } else { 0 }
        };
        if let Some(best) = (0..viable.len())
            .rev()
            .max_by_key(|&at| floats(&viable[at]))
            .filter(|&at| is_lenient && floats(&viable[at]) > 0)
        {
            return Ok(best);
        }
        let name = self.operator_name(sign);
        match rivals.map(|at| viable[at].function()) {
            [Some(a), Some(b)] => Err(self.ambiguous_call(name, operands, [a, b], span)),
            _ => {
                let types: Vec<String> = operands.iter().map(|it| format!("`{}`", self.argument_text(it))).collect();
                self.fail(
                    Code::AmbiguousName,
                    span,
                    format!("`{}` has several meanings for {}", self.text(sign), types.join(" and ")),
                )
            }
        }
    }

    fn call_operator(&mut self, id: FunctionId<'a>, operands: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        if self.functions[id].cpp.owner.is_some() {
            self.call_function(id, Some(operands[0]), &operands[1..], span)
        } else {
            self.call_function(id, None, operands, span)
        }
    }

    fn rewritten(
        &mut self,
        sign: Name,
        id: FunctionId<'a>,
        rewriting: Rewriting,
        [a, b]: [Expr<'a>; 2],
        span: Span,
    ) -> Result<Expr<'a>> {
        let is_reversed = rewriting == Rewriting::Reversed;
        let result = self.call_operator(id, &if is_reversed { [b, a] } else { [a, b] }, span)?;
        let zero =
            &*self.arena.alloc(gpuc_frontend_core::tree::Node { is_written: true, ..*self.int(0, Type::INT, span) });
        match sign {
            n::EQ_EQ | n::NE if result.ty.unqualified() != Type::BOOL => {
                self.fail(Code::Type, span, "a rewritten `operator==` must return `bool`")
            }
            n::EQ_EQ => Ok(result),
            n::NE => self.unary(n::BANG, result, span),
            _ => {
                let mut operands = if is_reversed { [zero, result] } else { [result, zero] };
                let call = if self.as_record(result.ty).is_some() {
                    self.user_operator(sign, &mut operands, false, span)?
                } else {
                    None
                };
                call.map_or_else(|| self.builtin_binary(sign, operands[0], operands[1], span), Ok)
            }
        }
    }

    fn add_operators(
        &mut self,
        sign: Name,
        operands: &[Expr<'a>],
        rewriting: Rewriting,
        sees_later: bool,
        viable: &mut Candidates<'a>,
    ) -> Option<FunctionId<'a>> {
        let name = if sign == n::LBRACKET { n::INDEX_OPERATOR } else { self.operator_name(sign) };
        let mut found = Candidates::new();
        let members =
            Overloads { object: Some(operands[0]), ..Overloads::of(name, self.methods(operands[0].ty, name)) };
        let mut unreadable = self.add_candidates(&members, &operands[1..], Purpose::Call, |_, _| true, &mut found);
        let mut free = Callables::new();
        if !matches!(sign, n::LBRACKET | n::ARROW | n::EQ) {
            self.add_free_operators(name, &mut free);
            self.add_associated(name, operands, sees_later, &mut free);
        }
        // If neither operand has class type, only a function that takes an enumeration's own type is a candidate.
        let has_object = operands.iter().any(|operand| self.as_record(operand.ty).is_some());
        let is_kept = |this: &mut Self, id: FunctionId<'a>| {
            has_object
                || operands.iter().zip(this.signature(id).params).any(|(operand, &param)| {
                    let ty = this.referent(param).unwrap_or(param).unqualified();
                    matches!(this.kind(ty), TypeKind::Enum(_)) && ty == operand.ty.unqualified()
                })
        };
        if !free.is_empty() {
            let free = Overloads::of(name, self.list(&free));
            unreadable = self.add_candidates(&free, operands, Purpose::Call, is_kept, &mut found).or(unreadable);
        }
        for mut candidate in found {
            if rewriting != Rewriting::None
                && sign == n::EQ_EQ
                && candidate.function().is_some_and(|id| self.has_own_inequality(id))
            {
                continue;
            }
            if rewriting == Rewriting::Reversed {
                candidate.ranks.reverse();
            }
            viable.push(Candidate { rewriting, ..candidate });
        }
        unreadable
    }

    /// An `operator==` is not rewritten if a matching `operator!=` stands beside it.
    fn has_own_inequality(&mut self, id: FunctionId<'a>) -> bool {
        let name = self.operator_name(n::NE);
        let own = self.functions[id]
            .cpp
            .instance
            .map_or(Some(id), |(template, _)| self.declaration_of(Callable::Template(template)));
        let Some(Symbol::Functions(all)) = self.bound_in(self.functions[id].home, name).map(|it| it.symbol) else {
            return false;
        };
        all.iter()
            .filter_map(|&it| self.declaration_of(it))
            .any(|other| own.is_some_and(|own| self.signature(own).params == self.signature(other).params))
    }

    fn add_free_operators(&mut self, name: Name, all: &mut Callables<'a>) {
        for scope in [self.scope, self.namespace_around(self.scope)] {
            if let Some(Symbol::Functions(found)) = self.within(scope, |this| this.meaning(name))
                && self.owner_of(found[0]).is_none()
            {
                return all.extend_from_slice(found);
            }
        }
    }

    /// The types that an operand has or converts to. A conversion template counts as giving the other operand's type,
    /// `int` and `double`.
    fn operand_types(&mut self, operand: Expr<'a>, other: Type) -> Types {
        if self.as_record(operand.ty).is_none() {
            let ty = if self.is_number(operand.ty) && !matches!(self.kind(operand.ty), TypeKind::Enum(_)) {
                self.promoted_type_of(operand)
            } else {
                self.decayed(operand.ty)
            };
            return smallvec::smallvec![ty];
        }
        let mut types: Types = self
            .conversion_results(operand)
            .iter()
            .map(|it| self.decayed(self.referent(it.1).unwrap_or(it.1)))
            .collect();
        if self.conversion_functions(operand.ty).iter().any(|it| matches!(it, Callable::Template(_))) {
            types.extend([self.decayed(other), Type::INT, Type::DOUBLE]);
        }
        types.retain(|ty| self.as_record(*ty).is_none());
        types
    }

    /// The parameters of the built-in operators that these operands might suit. `VOID` stands for no second operand.
    fn builtin_signatures(&mut self, sign: Name, operands: &[Expr<'a>]) -> Vec<[Type; 2]> {
        let is_assignment = sign.is_among(n::PLUS_EQ, n::SHR_EQ);
        let is_step = matches!(sign, n::PLUS_PLUS | n::MINUS_MINUS);
        if matches!(sign, n::AMP_AMP | n::PIPE_PIPE | n::BANG) {
            return vec![[Type::BOOL; 2]];
        }
        if matches!(sign, n::COMMA | n::ARROW | n::EQ) || sign == n::AMP && operands.len() == 1 {
            return Vec::new();
        }
        let last = operands[operands.len() - 1];
        let [left, right] =
            [(operands[0], last.ty), (last, operands[0].ty)].map(|(operand, other)| self.operand_types(operand, other));
        let changed: Types = match self.as_record(operands[0].ty) {
            _ if !is_assignment && !is_step => Types::new(),
            Some(_) => self
                .conversion_results(operands[0])
                .iter()
                .map(|it| it.1)
                .filter(|&ty| self.referent(ty).is_some_and(|it| !it.is_const()))
                .collect(),
            None if matches!(self.kind(operands[0].ty), TypeKind::Enum(_)) => Types::new(),
            None => smallvec::smallvec![self.reference_to(operands[0].ty)],
        };
        let takes_floats = !matches!(sign, n::PERCENT | n::AMP | n::PIPE | n::CARET | n::SHL | n::SHR | n::TILDE)
            && !sign.is_among(n::PERCENT_EQ, n::SHR_EQ);
        let numbers = |types: &Types| {
            types
                .iter()
                .filter(|&&ty| self.is_number(ty) && (takes_floats || !ty.is_float()))
                .map(|&ty| self.promoted(ty))
                .collect::<Types>()
        };
        let pointers =
            |types: &Types| types.iter().copied().filter(|&ty| self.pointee(ty).is_some()).collect::<Types>();
        let difference = self.difference_type();
        let mut all = Vec::new();
        match sign {
            _ if is_step => all.extend(changed.iter().map(|&ty| [ty, Type::INT])),
            _ if is_assignment => {
                for &target in &changed {
                    let is_pointer = self.referent(target).is_some_and(|ty| self.pointee(ty).is_some());
                    all.extend(
                        if is_pointer { smallvec::smallvec![difference] } else { numbers(&right) }
                            .into_iter()
                            .map(|ty| [target, ty]),
                    );
                }
            }
            _ if operands.len() == 1 => {
                all.extend(numbers(&left).into_iter().filter(|_| sign != n::STAR).map(|ty| [ty, Type::VOID]));
                all.extend(
                    pointers(&left)
                        .into_iter()
                        .filter(|_| matches!(sign, n::STAR | n::PLUS))
                        .map(|ty| [ty, Type::VOID]),
                );
            }
            n::ARROW_STAR => {
                all.extend(pointers(&left).into_iter().flat_map(|ty| right.iter().map(move |&member| [ty, member])))
            }
            _ => {
                let others = numbers(&right);
                all.extend(
                    numbers(&left)
                        .into_iter()
                        .filter(|_| sign != n::LBRACKET)
                        .flat_map(|a| others.iter().map(move |&b| [a, b])),
                );
                if matches!(sign, n::PLUS | n::MINUS | n::LBRACKET) {
                    all.extend(pointers(&left).into_iter().map(|ty| [ty, difference]));
                    all.extend(
                        pointers(&right)
                            .into_iter()
                            .map(|ty| if sign == n::MINUS { [ty, ty] } else { [difference, ty] }),
                    );
                }
                if compare_op(sign).is_some() || matches!(sign, n::SPACESHIP | n::QUESTION) {
                    all.extend(left.iter().chain(&right).filter(|ty| !ty.is_arithmetic()).map(|&ty| [ty, ty]));
                }
            }
        }
        all
    }

    pub(super) fn add_builtin_operators(&mut self, sign: Name, operands: &[Expr<'a>], viable: &mut Candidates<'a>) {
        for types in self.builtin_signatures(sign, operands) {
            let rank = |(&operand, ty): (&Expr<'a>, Type)| match ty {
                Type::BOOL if self.as_record(operand.ty).is_some() => self.condition_rank(operand).map(Some),
                _ => self.rank(operand, ty, true).map(Some),
            };
            let Some(ranks) = operands.iter().zip(types).map(rank).collect::<Option<Ranks>>() else { continue };
            viable.push(Candidate::new(Target::Builtin(types), ranks));
        }
    }
}
