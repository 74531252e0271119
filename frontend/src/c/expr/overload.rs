//! Choosing among overloads.

use std::cmp::Ordering;

use gpuc_base::Span;
use smallvec::SmallVec;

use super::Overloads;
use super::rank::{Grade, Rank};
use crate::c::Parser;
use crate::c::name::Callables;
use crate::c::template::Arg;
use crate::context::Result;
use crate::entity::FunctionId;
use crate::names::{Name, n};
use crate::scope::{Callable, ScopeId, Symbol};
use crate::tree::{Category, Expr};
use crate::types::{Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Call,
    /// The object is the first operand of functions that are no methods.
    Operator,
    /// There is no object yet.
    Construction,
    /// As `Construction`, by a constructor that is not explicit, from an argument that needs no other.
    Conversion,
}

#[derive(Clone, Copy)]
pub enum Choice<'a> {
    One(FunctionId<'a>),
    Ambiguous([FunctionId<'a>; 2]),
    None,
}

struct Candidate<'a> {
    id: FunctionId<'a>,
    /// The object's first. It is `None` for a static method.
    ranks: SmallVec<[Option<Rank<'a>>; 4]>,
}

impl<'a> Parser<'_, 'a> {
    pub(in crate::c) fn callable_name(&self, callable: Callable<'a>) -> Name {
        match callable {
            Callable::Function(id) => self.functions[id].name,
            Callable::Template(id) => self.c.templates[id].name,
        }
    }

    pub(super) fn is_member(&self, callable: Callable<'a>) -> bool {
        match callable {
            Callable::Function(id) => self.functions[id].cpp.owner.is_some(),
            Callable::Template(id) => self.class_of_scope(self.c.templates[id].home).is_some(),
        }
    }

    pub(in crate::c) fn choose(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
    ) -> Choice<'a> {
        let mut viable = SmallVec::<[Candidate<'a>; 8]>::new();
        let operands: SmallVec<[Expr<'a>; 4]> =
            overloads.object.iter().chain(args).copied().filter(|_| purpose == Purpose::Operator).collect();
        for &callable in overloads.callables {
            let is_free_operator = purpose == Purpose::Operator && !self.is_member(callable);
            let args = if is_free_operator { &operands } else { args };
            let id = match callable {
                Callable::Function(id) => Some(id).filter(|_| overloads.template_args.is_none()),
                Callable::Template(template) => {
                    self.deduce_call(template, overloads.template_args.unwrap_or(&[]), args)
                }
            };
            viable.extend(
                id.and_then(|id| self.candidate(id, overloads.object.filter(|_| !is_free_operator), args, purpose)),
            );
        }
        // Device code never means the host's overload, if there is another.
        if viable.iter().any(|it| !self.functions[it.id].cpp.is_host) && !self.c.host.is_skimming {
            viable.retain(|it| !self.functions[it.id].cpp.is_host);
        }
        let Some(mut best) = viable.first() else { return Choice::None };
        for next in &viable[1..] {
            if self.is_better(next, best) {
                best = next;
            }
        }
        match viable.iter().find(|other| other.id != best.id && !self.is_better(best, other)) {
            Some(rival) => Choice::Ambiguous([best.id, rival.id]),
            None => Choice::One(best.id),
        }
    }

    fn candidate(
        &mut self,
        id: FunctionId<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        purpose: Purpose,
    ) -> Option<Candidate<'a>> {
        let (info, signature) = (self.functions[id].cpp, self.signature(id));
        let (this, params) = signature.params.split_at(usize::from(info.is_method));
        let has_defaults =
            (args.len()..params.len()).all(|at| info.params.get(at).is_some_and(|param| param.default.is_some()));
        if args.len() > params.len() && !signature.variadic
            || !has_defaults
            || purpose == Purpose::Conversion && info.is_explicit
        {
            return None;
        }
        let mut ranks = SmallVec::new();
        match (object, this.first()) {
            (Some(object), Some(&this)) => ranks.push(Some(self.object_rank(object, this, info.needs_rvalue)?)),
            (Some(_), None) => ranks.push(None),
            (None, _) => {}
        }
        for (at, &arg) in args.iter().enumerate() {
            ranks.push(Some(match params.get(at) {
                Some(&param) => self.rank(arg, param, purpose != Purpose::Conversion)?,
                None => Rank::of(Grade::Ellipsis),
            }));
        }
        Some(Candidate { id, ranks })
    }

    fn object_rank(&mut self, object: Expr<'a>, this: Type, needs_rvalue: Option<bool>) -> Option<Rank<'a>> {
        let (target, is_rvalue) = (self.pointee(this)?, object.category != Category::Place);
        let fits = needs_rvalue.is_none_or(|needs| needs == is_rvalue || !needs && target.is_const());
        // A method that `using` brings from a base counts as the class's own.
        let rank = self.view_rank(object.ty, target).filter(|_| fits)?;
        Some(Rank { is_loose: needs_rvalue.map(|needs| !needs), grade: Grade::Exact, distance: 0, ..rank })
    }

    fn is_better(&mut self, a: &Candidate<'a>, b: &Candidate<'a>) -> bool {
        let orders = a.ranks.iter().zip(&b.ranks).filter_map(|(a, b)| Some(a.as_ref()?.compare((*b)?)));
        if orders.clone().any(Ordering::is_gt) || orders.clone().any(Ordering::is_lt) {
            return !orders.clone().any(Ordering::is_gt);
        }
        let [a, b] = [a, b].map(|it| &self.functions[it.id]);
        match (a.cpp.instance, b.cpp.instance) {
            (Some((own, _)), Some((other, _))) if a.built_in == b.built_in => self.is_more_specialised(own, other),
            (None, Some(_)) => true,
            (Some(_), None) => false,
            _ => match (a.cpp.owner, b.cpp.owner) {
                (Some(own), Some(other)) if own != other => {
                    self.records[own].class.bases.iter().any(|base| self.as_record(base.0) == Some(other))
                }
                _ => !a.built_in && b.built_in,
            },
        }
    }

    /// The one function among overloads that has this type; with none given, the only one.
    pub(in crate::c) fn function_of_type(
        &mut self,
        overloads: &Overloads<'a>,
        ty: Option<Type>,
    ) -> Option<FunctionId<'a>> {
        let mut found = SmallVec::<[FunctionId<'a>; 2]>::new();
        for &callable in self.usable_from_c(overloads).callables {
            let id = match callable {
                Callable::Function(id) => Some(id).filter(|_| overloads.template_args.is_none()),
                Callable::Template(template) => {
                    self.deduce_function(template, overloads.template_args.unwrap_or(&[]), ty)
                }
            };
            found.extend(
                id.filter(|&id| ty.is_none_or(|ty| self.are_compatible(self.functions[id].ty, ty.unqualified()))),
            );
        }
        if found.len() > 1 && ty.is_some() {
            found.retain(|id| self.functions[*id].cpp.instance.is_none());
        }
        if let [only] = found[..] { Some(only) } else { None }
    }

    /// In C, `sqrt` is the function on doubles alone, since `sqrtf` exists.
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

    /// Adds the functions of this name in the namespaces of the arguments' types.
    pub(super) fn add_associated(&mut self, name: Name, args: &[Expr<'a>], all: &mut Callables<'a>) {
        let mut scopes = SmallVec::<[ScopeId; 4]>::new();
        let mut types: SmallVec<[Type; 8]> = args.iter().map(|arg| arg.ty).filter(|ty| !ty.is_arithmetic()).collect();
        let mut next = 0;
        while let Some(&ty) = types.get(next).filter(|_| next < 256) {
            next += 1;
            let home = match self.kind(ty) {
                TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } => {
                    types.push(inner);
                    continue;
                }
                TypeKind::Record(id) => {
                    let _ = self.trial(|this| this.complete(ty, Span::NONE));
                    let class = &self.records[id].class;
                    let arguments = class
                        .instance
                        .iter()
                        .flat_map(|(_, args)| *args)
                        .filter_map(|arg| if let Arg::Type(ty) = *arg { Some(ty) } else { None });
                    types.extend(class.bases.iter().map(|base| base.0).chain(arguments));
                    self.records[id].home
                }
                TypeKind::Enum(id) => self.enums[id].home,
                _ => continue,
            };
            // The library's types count as the file's.
            let home = self.namespace_around(home);
            let twins = [self.scopes.file, self.scopes.library];
            for &scope in if twins.contains(&home) { &twins[..] } else { std::slice::from_ref(&home) } {
                scopes.extend((!scopes.contains(&scope)).then_some(scope));
            }
        }
        self.beyond_horizon(|this| scopes.into_iter().for_each(|scope| this.gather_functions(scope, name, all)));
    }

    /// The functions of this name in a class or its bases.
    pub(in crate::c) fn methods(&mut self, ty: Type, name: Name) -> &'a [Callable<'a>] {
        let _ = self.trial(|this| this.complete(ty, Span::NONE));
        let Some(members) = self.as_record(ty).and_then(|id| self.records[id].members) else { return &[] };
        let is_inherited = !matches!(name, n::CONSTRUCTOR | n::DESTRUCTOR | n::ASSIGN_OPERATOR);
        match if is_inherited { self.cx.find_in(members, name) } else { self.bound_in(members, name) }
            .map(|found| found.symbol)
        {
            Some(Symbol::Functions(all)) => all,
            _ => &[],
        }
    }

    /// The call of a user's operator, if one fits.
    #[inline]
    pub(super) fn overloaded_operator(
        &mut self,
        sign: Name,
        operands: &[Expr<'a>],
        span: Span,
    ) -> Result<Option<Expr<'a>>> {
        let is_users = |operand: &Expr<'a>| {
            !operand.ty.is_arithmetic() && matches!(self.kind(operand.ty), TypeKind::Record(_) | TypeKind::Enum(_))
        };
        if self.cpp && operands.iter().any(is_users) { self.users_operator(sign, operands, span) } else { Ok(None) }
    }

    fn users_operator(&mut self, sign: Name, operands: &[Expr<'a>], span: Span) -> Result<Option<Expr<'a>>> {
        let name = if sign == n::LBRACKET { n::INDEX_OPERATOR } else { self.operator_name(sign) };
        let mut all = Callables::from_slice(self.methods(operands[0].ty, name));
        if !matches!(sign, n::LBRACKET | n::ARROW) {
            let outside_classes = self.namespace_around(self.scope);
            for scope in [self.scope, outside_classes] {
                if let Some(Symbol::Functions(found)) = self.within(scope, |this| this.meaning(name))
                    && !self.is_member(found[0])
                {
                    all.extend_from_slice(found);
                    break;
                }
            }
            self.add_associated(name, operands, &mut all);
        }
        let overloads = Overloads { object: Some(operands[0]), ..Overloads::of(name, self.list(&all)) };
        let id = match self.choose(&overloads, &operands[1..], Purpose::Operator) {
            Choice::One(id) => id,
            Choice::Ambiguous(rivals) if !self.builtin_is_better(rivals[0], operands) => {
                return Err(self.ambiguous_call(name, operands, rivals, span));
            }
            _ => return Ok(None),
        };
        let is_method = self.functions[id].cpp.is_method;
        match is_method {
            true => self.call_function(id, Some(operands[0]), &operands[1..], span).map(Some),
            false if self.builtin_is_better(id, operands) => Ok(None),
            false => self.call_function(id, None, operands, span).map(Some),
        }
    }

    /// A built-in operator wins if it applies, and the user's would have to construct an operand from a number.
    fn builtin_is_better(&mut self, id: FunctionId<'a>, operands: &[Expr<'a>]) -> bool {
        let (mut applies, mut takes_one_as_it_is) = (true, false);
        for (&operand, &param) in operands.iter().zip(self.signature(id).params) {
            applies &= self.as_record(operand.ty).is_none() || self.scalar_conversion(operand, Type::INT).is_some();
            takes_one_as_it_is |= !operand.ty.is_arithmetic()
                && self.rank(operand, param, false).is_some_and(|rank| rank.grade != Grade::Promotion);
        }
        applies && !takes_one_as_it_is && !self.functions[id].cpp.is_method
    }

    pub(super) fn converting_constructor(&mut self, arg: Expr<'a>, to: Type) -> Option<FunctionId<'a>> {
        let constructors = self.methods(to, n::CONSTRUCTOR);
        match self.choose(&Overloads::of(n::CONSTRUCTOR, constructors), &[arg], Purpose::Conversion) {
            Choice::One(id) | Choice::Ambiguous([id, _]) => Some(id),
            Choice::None => None,
        }
    }

    /// The conversion functions of an object that it may call, with how well it suits each.
    fn conversions(
        &mut self,
        object: Expr<'a>,
        to: Type,
        is_explicit: bool,
    ) -> SmallVec<[(FunctionId<'a>, Rank<'a>); 4]> {
        let (mut all, mut found) = (Callables::new(), SmallVec::new());
        if let (false, Some(members)) = (
            self.methods(object.ty, n::CONVERSION).is_empty(),
            self.as_record(object.ty).and_then(|id| self.records[id].members),
        ) {
            self.gather_functions(members, n::CONVERSION, &mut all);
        }
        for callable in all {
            let id = match callable {
                Callable::Function(id) => Some(id),
                Callable::Template(template) => {
                    self.deduce_function(template, &[], Some(self.function_type(to.unqualified(), &[], false)))
                }
            };
            let Some(id) = id.filter(|&id| is_explicit || !self.functions[id].cpp.is_explicit) else { continue };
            found.extend(
                self.object_rank(object, self.signature(id).params[0], self.functions[id].cpp.needs_rvalue)
                    .map(|rank| (id, rank)),
            );
        }
        found
    }

    pub(in crate::c) fn conversion_function(
        &mut self,
        object: Expr<'a>,
        to: Type,
        is_explicit: bool,
    ) -> Option<FunctionId<'a>> {
        self.as_record(object.ty)?;
        let mut ranked = SmallVec::<[_; 4]>::new();
        for (id, own) in self.conversions(object, to, is_explicit) {
            ranked.extend(self.rank(self.result_of(id, object), to, false).map(|after| (id, own, after)));
        }
        ranked.into_iter().min_by(|a, b| a.2.compare(b.2).then(a.1.compare(b.1))).map(|best| best.0)
    }

    /// How an object becomes an operand of a built-in operator. Among several ways, a float is kept a float.
    pub(super) fn scalar_conversion(&mut self, object: Expr<'a>, like: Type) -> Option<FunctionId<'a>> {
        let mut all = self.conversions(object, like, false);
        let result = |id| self.result_of(id, object).ty.unqualified();
        all.retain(|it| self.as_record(result(it.0)).is_none());
        let preference = |id| (!result(id).is_float(), result(id) != like.unqualified(), result(id) == Type::BOOL);
        all.into_iter().min_by(|a, b| preference(a.0).cmp(&preference(b.0)).then(a.1.compare(b.1))).map(|best| best.0)
    }
}
