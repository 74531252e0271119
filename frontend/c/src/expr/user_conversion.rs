//! User-defined conversions: converting constructors and conversion functions.

use gpuc_base::Span;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::{Category, Expr};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use smallvec::{SmallVec, smallvec};

use super::overload::{Candidate, Candidates, Choice, Purpose, Target};
use super::rank::{Grade, Rank};
use crate::Parser;
use crate::lookup::Callables;

impl<'a> Parser<'_, 'a> {
    /// The conversion functions of a class and its bases, apart from those that a derived class hides.
    pub(crate) fn conversion_functions(&mut self, ty: Type) -> Callables<'a> {
        let mut all = Callables::new();
        if let Some(class) = self.as_record(ty).filter(|_| self.complete(ty, Span::NONE).is_ok()) {
            self.gather_conversions(class, &mut all);
        }
        all
    }

    fn gather_conversions(&self, class: RecordId<'a>, all: &mut Callables<'a>) {
        let own = self.declared_functions(class, n::CONVERSION);
        let result = |callable| self.declaration_of(callable).map(|id| self.signature(id).result);
        let mut inherited = Callables::new();
        for base in self.direct_bases(class).into_iter().filter_map(|base| self.as_record(base)) {
            gpuc_base::with_stack(|| self.gather_conversions(base, &mut inherited));
        }
        all.extend_from_slice(own);
        all.extend(inherited.into_iter().filter(|&it| own.iter().all(|&hider| result(hider) != result(it))));
    }

    /// Adds the conversion functions whose result `rank_result` accepts. Templates are deduced for `to`.
    fn add_conversions(
        &mut self,
        object: Expr<'a>,
        to: Type,
        is_direct: bool,
        rank_result: impl Fn(&mut Self, Expr<'a>) -> Option<Rank<'a>>,
        viable: &mut Candidates<'a>,
    ) -> Option<FunctionId<'a>> {
        let mut unreadable = None;
        self.offer_function_conversion(object.ty, to, object.span);
        for callable in self.conversion_functions(object.ty) {
            let Some(declared) = self.declaration_of(callable) else { continue };
            if self.functions[declared].cpp.parse_errors.is_some() {
                unreadable = Some(declared);
                continue;
            }
            let Some(own) =
                self.object_rank(object, declared).filter(|_| is_direct || !self.functions[declared].cpp.is_explicit)
            else {
                continue;
            };
            let id = match callable {
                Callable::Function(id) => Some(id),
                Callable::Template(template) => self.deduce_conversion(template, to, object.span),
            };
            let Some(id) = id.filter(|&id| self.meets_own_constraint(id)) else { continue };
            if self.has_auto(self.signature(id).result) && self.require_definition(id, object.span).is_err() {
                continue;
            }
            let Some(after) = rank_result(self, self.result_of(id, object)) else { continue };
            // An explicit function gives only its own type.
            if !self.functions[id].cpp.is_explicit || is_direct && after.grade == Grade::Exact {
                viable.push(Candidate {
                    after: Some(after),
                    ..Candidate::new(Target::Function(id), smallvec![Some(own)])
                });
            }
        }
        unreadable
    }

    /// The constructor or the conversion function that makes a value of type `to`. `is_direct` allows explicit
    /// conversion functions, and leaves constructors to the caller.
    pub(crate) fn user_conversion(&mut self, arg: Expr<'a>, to: Type, is_direct: bool) -> Choice<'a> {
        let to = to.unqualified();
        let mut viable = Candidates::new();
        let mut unreadable = None;
        if let Some(class) = self.as_record(to).filter(|_| !is_direct && self.complete(to, arg.span) == Ok(true)) {
            unreadable = self.add_constructors(class, &[arg], Purpose::Conversion, &mut viable);
        }
        if self.as_record(arg.ty).is_some() {
            let rank_result = |this: &mut Self, result| this.rank(result, to, false);
            unreadable = self.add_conversions(arg, to, is_direct, rank_result, &mut viable).or(unreadable);
        }
        self.choice_of(&mut viable, unreadable)
    }

    /// The conversion function to whose result a reference can be bound as it is, after [over.match.ref].
    pub(crate) fn reference_conversion(&mut self, arg: Expr<'a>, reference: Type, is_direct: bool) -> Choice<'a> {
        let Some(target) = self.referent(reference) else { return Choice::None };
        let is_rvalue = matches!(self.kind(reference), TypeKind::RvalueReference(_));
        let is_function = self.as_function(target).is_some();
        let takes_rvalues = is_rvalue || target.qualifiers() & (Type::CONST | Type::VOLATILE) == Type::CONST;
        let mut viable = Candidates::new();
        for wants_lvalue in [true, false] {
            let rank_result = |this: &mut Self, result: Expr<'a>| {
                let fits = (result.category == Category::Lvalue) == wants_lvalue
                    && this.view_rank(result.ty, target).is_some();
                fits.then(|| this.rank(result, reference, false))?
            };
            if viable.is_empty() && if wants_lvalue { !is_rvalue || is_function } else { takes_rvalues } {
                self.add_conversions(arg, reference, is_direct, rank_result, &mut viable);
            }
        }
        let choice = self.choice_of(&mut viable, None);
        // As in gcc and clang, a function that gives an rvalue competes with every other way to make a temporary, unless
        // it returns the very kind of reference that is wanted.
        let gives = |this: &Self, id, category| this.result_of(id, arg).category == category;
        if let Choice::One(id) = choice
            && !self.functions[id].cpp.is_explicit
            && (gives(self, id, Category::Prvalue) || !is_rvalue && gives(self, id, Category::Xvalue))
            && matches!(self.user_conversion(arg, target, false), Choice::One(rival) if rival != id
                && self.functions[rival].cpp.instance.is_none() && !gives(self, rival, Category::Lvalue))
        {
            return Choice::None;
        }
        choice
    }

    /// Calls the chosen conversion function, or reports why there is none.
    pub(crate) fn call_chosen_conversion(&mut self, choice: Choice<'a>, arg: Expr<'a>, to: Type) -> Result<Expr<'a>> {
        match choice {
            Choice::One(function) => self.call_conversion(function, arg),
            Choice::Ambiguous(rivals) => Err(self.ambiguous_conversion(arg, to, rivals)),
            Choice::None => Err(self.mismatch(arg, to)),
        }
    }

    /// The results of the conversion functions that are neither templates nor explicit, and can be called on `object`.
    pub(super) fn conversion_results(&mut self, object: Expr<'a>) -> SmallVec<[(FunctionId<'a>, Type); 4]> {
        let mut found = SmallVec::new();
        for callable in self.conversion_functions(object.ty) {
            if let Callable::Function(id) = callable
                && !self.functions[id].cpp.is_explicit
                && self.object_rank(object, id).is_some()
                && (!self.has_auto(self.signature(id).result) || self.require_definition(id, object.span).is_ok())
            {
                found.push((id, self.signature(id).result));
            }
        }
        found
    }

    /// Converts a class object to the one type that `is_wanted` accepts, as `switch`, `delete` and the like do.
    pub(crate) fn contextually_converted(
        &mut self,
        object: Expr<'a>,
        is_wanted: impl Fn(&Self, Type) -> bool,
    ) -> Result<Expr<'a>> {
        let results = self.conversion_results(object);
        let mut types = results
            .iter()
            .map(|it| self.decayed(self.referent(it.1).unwrap_or(it.1)))
            .filter(|&ty| is_wanted(self, ty));
        match types.next() {
            Some(ty) if types.all(|other| other == ty) || self.is_library_class(object.ty) => {
                self.converted(object, ty)
            }
            _ => Ok(object),
        }
    }

    pub(crate) fn is_library_class(&self, ty: Type) -> bool {
        self.as_record(ty)
            .is_some_and(|id| self.scope_chain(self.records[id].home).all(|scope| scope != self.scopes.file))
    }
}
