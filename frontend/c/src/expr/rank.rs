//! Ranks implicit conversions for overload resolution, after [over.best.ics] in the C++ standard.

use std::cmp::Ordering;

use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind};
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};

use super::{Choice, Untyped};
use crate::decl::Item;
use crate::{HasState, Parser};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Exact,
    Promotion,
    Conversion,
    Ellipsis,
}

/// How well an argument suits a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Rank<'a> {
    /// The constructor or conversion function that is used, if one is best. `grade` then describes what follows it.
    pub via: Option<FunctionId<'a>>,
    pub is_user: bool,
    pub grade: Grade,
    /// Nothing can suit the argument better.
    pub is_perfect: bool,
    /// Breaks ties within one grade, for example by how many derivations away a base class is.
    pub distance: u32,
    /// The qualifiers that a pointer's conversion adds, in two bits for each level.
    pub added: u32,
    pub binding: Option<Binding>,
    /// What a braced list becomes: 0 for a `std::initializer_list`, one more than the length for an array.
    pub sequence: Option<u64>,
}

/// How a reference, or a method's object, is bound.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub target: Type,
    /// Whether the reference is an lvalue reference. It is `None` for a method with neither `&` nor `&&`.
    pub is_lvalue: Option<bool>,
}

/// The distances of conversions to a base are below these.
const TO_VOID: u32 = 1 << 16;
const TO_BOOL: u32 = 1 << 17;

const CV: u32 = Type::CONST | Type::VOLATILE;

/// Orders two sets of bits by inclusion. The result is `Less` if `own` is a proper subset of `other`.
fn by_inclusion(own: u32, other: u32) -> Ordering {
    if own & other == own || own & other == other { own.cmp(&other) } else { Ordering::Equal }
}

impl<'a> Rank<'a> {
    pub const fn of(grade: Grade) -> Self {
        Rank {
            via: None,
            is_user: false,
            grade,
            is_perfect: false,
            distance: 0,
            added: 0,
            binding: None,
            sequence: None,
        }
    }

    fn by_user(via: Option<FunctionId<'a>>, after: Rank<'a>) -> Self {
        Rank { via, is_user: true, is_perfect: false, ..after }
    }

    /// Compares two conversions of one argument. `Less` means that `self` is better.
    pub fn compare(self, other: Self) -> Ordering {
        match (self.sequence, other.sequence) {
            (a, b) if (a == Some(0)) != (b == Some(0)) => return (b == Some(0)).cmp(&(a == Some(0))),
            (Some(a), Some(b)) if a != b && self.grade == other.grade => return a.cmp(&b),
            _ => {}
        }
        let class = |rank: Self| (rank.grade == Grade::Ellipsis, rank.is_user);
        if class(self) != class(other) || self.via != other.via {
            return class(self).cmp(&class(other));
        }
        let by_binding = |(own, other): (Binding, Binding)| {
            let is_same = own.target.unqualified() == other.target.unqualified();
            if self.is_user && self.via.is_none() && !is_same {
                return Ordering::Equal;
            }
            let by_kind = own.is_lvalue.zip(other.is_lvalue).map_or(Ordering::Equal, |(own, other)| own.cmp(&other));
            by_kind.then(if is_same {
                by_inclusion(own.target.qualifiers() & CV, other.target.qualifiers() & CV)
            } else {
                Ordering::Equal
            })
        };
        // A conversion to a base and one to a number are equally good, whatever the base's distance.
        let is_comparable = self.grade != Grade::Conversion
            || self.distance.min(other.distance) > 0
            || self.distance.max(other.distance) == TO_BOOL;
        self.grade
            .cmp(&other.grade)
            .then(if is_comparable { self.distance.cmp(&other.distance) } else { Ordering::Equal })
            .then(by_inclusion(self.added, other.added))
            .then(self.binding.zip(other.binding).map_or(Ordering::Equal, by_binding))
    }
}

impl<'a> Parser<'_, 'a> {
    /// The next level inside two similar types.
    pub(super) fn similar_level(&self, from: Type, to: Type) -> Option<(Type, Type)> {
        match (self.kind(from), self.kind(to)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => Some((a, b)),
            (TypeKind::MemberPointer(class, a), TypeKind::MemberPointer(other, b)) if class == other => Some((a, b)),
            _ => None,
        }
    }

    /// The qualifiers that `to` adds to `from` at each level of pointers, if they differ in nothing else. The outermost
    /// level is in the low bits.
    pub(super) fn added_qualifiers(&self, mut from: Type, mut to: Type) -> Option<u32> {
        if let Some((own, wanted)) = self.as_function(from).zip(self.as_function(to)).filter(|_| self.cpp) {
            let is_same = FunctionType { qualifiers: wanted.qualifiers, ..own } == wanted;
            return (is_same
                && [0, FunctionType::NOEXCEPT].contains(&(own.qualifiers ^ wanted.qualifiers))
                && own.qualifiers >= wanted.qualifiers)
                .then_some(u32::from(own != wanted) << 2);
        }
        let mut added = 0;
        let mut shift = 0;
        let mut may_add = true;
        loop {
            // An array has its elements' qualifiers, so it is no level of its own.
            while let (TypeKind::Array { length: own, .. }, TypeKind::Array { length: wanted, .. }) =
                (self.kind(from), self.kind(to))
                && self.cpp
                && own == wanted
            {
                (from, to) = (self.element(from)?, self.element(to)?);
            }
            let own = from.qualifiers() & CV;
            let wanted = to.qualifiers() & CV;
            if own & !wanted != 0 || own != wanted && !may_add {
                return None;
            }
            added |= (wanted & !own).unbounded_shl(shift);
            shift += 2;
            may_add = may_add && to.is_const();
            match self.similar_level(from, to) {
                Some(inner) => (from, to) = inner,
                None => {
                    let gains_length = matches!(
                        (self.kind(from), self.kind(to)),
                        (TypeKind::Array { length: None, .. }, TypeKind::Array { length: Some(_), .. })
                    );
                    return (self.are_compatible(from.unqualified(), to.unqualified()) && !(self.cpp && gains_length))
                        .then_some(added);
                }
            }
        }
    }

    /// Ranks the conversion from a pointer to `from` to a pointer to `to`.
    pub(super) fn view_rank(&mut self, from: Type, to: Type) -> Option<Rank<'a>> {
        if let Some(added) = self.added_qualifiers(from, to) {
            return Some(Rank { added, ..Rank::of(Grade::Exact) });
        }
        let distance = self.base_distance(from, to).filter(|_| from.qualifiers() & CV & !to.qualifiers() == 0)?;
        Some(Rank { distance, added: to.qualifiers() & CV & !from.qualifiers(), ..Rank::of(Grade::Conversion) })
    }

    /// Ranks the binding of a reference. Qualifiers that the reference itself adds do not count as a conversion.
    pub(super) fn binding_rank(&mut self, from: Type, binding: Binding) -> Option<Rank<'a>> {
        let rank = self.view_rank(from, binding.target)?;
        Some(Rank { added: rank.added >> 2, binding: Some(binding), ..rank })
    }

    /// Whether an argument is a null pointer constant. Among integers, C++ accepts only a literal 0.
    pub(super) fn is_null_argument(&mut self, arg: Expr<'a>) -> bool {
        self.is_null(arg) && (!self.cpp || arg.is_written || !arg.ty.is_integer())
    }

    fn pointer_rank(&mut self, arg: Expr<'a>, from: Type, target: Type) -> Option<Rank<'a>> {
        let far = |distance| Some(Rank { distance, ..Rank::of(Grade::Conversion) });
        match self.pointee(from) {
            Some(source) if let Some(rank) = self.view_rank(source, target) => {
                Some(Rank { is_perfect: source == target, ..rank })
            }
            Some(source) if self.cpp && self.as_function(source).is_some() => None,
            Some(source) if target.is_void() && source.qualifiers() & CV & !target.qualifiers() == 0 => {
                Some(Rank { added: target.qualifiers() & CV & !source.qualifiers(), ..far(TO_VOID)? })
            }
            // Pascal's `Int64` is no `long`, and C lets `void *` be any pointer.
            Some(source)
                if !self.cpp
                    && source.is_integer()
                    && target.is_integer()
                    && self.repr(source) == self.repr(target) =>
            {
                far(1)
            }
            Some(source)
                if !self.cpp
                    && (source.is_void() || self.are_compatible(source.unqualified(), target.unqualified())) =>
            {
                far(2)
            }
            _ => self.is_null_argument(arg).then(|| Rank::of(Grade::Conversion)),
        }
    }

    pub(super) fn standard_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        let from = if arg.ty.is_arithmetic() { arg.ty.unqualified() } else { self.decayed(arg.ty) };
        let to = to.unqualified();
        let far = |distance| Some(Rank { distance, ..Rank::of(Grade::Conversion) });
        if from == to {
            return Some(Rank { is_perfect: true, ..Rank::of(Grade::Exact) });
        }
        if self.is_number(from) && (to.is_arithmetic() || !self.cpp && self.is_integral(to)) {
            let is_storage = matches!(self.kind(from), TypeKind::Enum(id) if self.enums[id].is_fixed && self.enums[id].storage == to);
            let promoted = if from.is_float() { self.argument_promotion(from) } else { self.promoted_type_of(arg) };
            if is_storage || promoted == to {
                return Some(Rank { distance: u32::from(!is_storage), ..Rank::of(Grade::Promotion) });
            }
            return far(0);
        }
        match (self.kind(from), self.kind(to)) {
            (_, TypeKind::Pointer(target)) => self.pointer_rank(arg, from, target),
            (TypeKind::MemberPointer(class, a), TypeKind::MemberPointer(other, b)) => {
                let added = self.added_qualifiers(a, b)?;
                if class == other {
                    Some(Rank { added, ..Rank::of(Grade::Exact) })
                } else {
                    Some(Rank { added, ..far(self.base_distance(other, class)?)? })
                }
            }
            (_, TypeKind::MemberPointer(..)) => self.is_null_argument(arg).then(|| Rank::of(Grade::Conversion)),
            _ if to == Type::NULLPTR && self.is_null_argument(arg) => far(0),
            (TypeKind::Pointer(_) | TypeKind::MemberPointer(..), _) if to == Type::BOOL => far(TO_BOOL),
            _ => self.base_distance(from, to).and_then(far),
        }
    }

    /// How well an argument suits a parameter, if it does. `by_user` allows constructors and conversion functions.
    pub(crate) fn rank(&mut self, arg: Expr<'a>, to: Type, by_user: bool) -> Option<Rank<'a>> {
        if arg.ty.is_arithmetic() && to.is_arithmetic() {
            return self.standard_rank(arg, to);
        }
        if let Some(target) = self.referent(to) {
            let arg = self.without_braces(arg, target);
            return self.reference_rank(arg, target, matches!(self.kind(to), TypeKind::RvalueReference(_)), by_user);
        }
        match arg.kind {
            ExprKind::Untyped(&Untyped::Braces(items)) => {
                gpuc_base::with_stack(|| self.list_rank(arg, items, to.unqualified(), by_user))
            }
            ExprKind::Untyped(Untyped::Overloads(_)) if self.as_record(to).is_some() => {
                by_user.then(|| self.user_rank(arg, to))?
            }
            ExprKind::Untyped(Untyped::Overloads(overloads)) => {
                let function = self.pointee(to).or(self.member_pointer(to).map(|it| it.1));
                let function = self.function_of_type(overloads, function)?;
                let ty = self.function_pointer_type(function);
                let value = self.declared_value(ty, arg.span);
                self.standard_rank(value, to).map(|rank| Rank { is_perfect: false, ..rank })
            }
            _ if arg.ty.is_void() => None,
            _ => self.standard_rank(arg, to).or_else(|| by_user.then(|| self.user_rank(arg, to))?),
        }
    }

    /// Ranks a braced list, after [over.ics.list].
    fn list_rank(&mut self, list: Expr<'a>, items: &'a [Item<'a>], to: Type, by_user: bool) -> Option<Rank<'a>> {
        let is_designated = items.iter().any(|item| !item.designators.is_empty());
        let worst = |this: &mut Self, element: Type| {
            let ranks = items.iter().map(|item| this.rank(item.value, element, true)).collect::<Option<Vec<_>>>()?;
            Some(ranks.into_iter().max_by(|a, b| a.compare(*b)).unwrap_or(Rank::of(Grade::Exact)))
        };
        let rank = match (self.kind(to), items) {
            (TypeKind::Record(_), _) if let Some(element) = self.list_element(to).filter(|_| !is_designated) => {
                Rank { sequence: Some(0), ..worst(self, element)? }
            }
            (TypeKind::Array { .. }, [only]) if self.is_string_for(to, only.value) => Rank::of(Grade::Exact),
            (TypeKind::Array { element, length, .. }, _) if !is_designated => {
                let length = length.unwrap_or(items.len() as u64);
                (length >= items.len() as u64 && length > 0).then_some(())?;
                Rank { sequence: Some(length + 1), ..worst(self, element)? }
            }
            (TypeKind::Record(_), _) if !self.complete(to, list.span).ok()? => return None,
            (TypeKind::Record(_), [only])
                if !is_designated && self.is_aggregate(to) && self.is_kind_of(only.value.ty, to) =>
            {
                self.rank(only.value, to, by_user)?
            }
            (TypeKind::Record(_), _) if !by_user => return None,
            _ if self.is_aggregate(to) => {
                let outer = std::mem::replace(&mut self.cx.c_mut().allows_narrowing, true);
                let fits = self.substitution(|this| this.without_access(|this| this.list_value(to, list, false)));
                self.cx.c_mut().allows_narrowing = outer;
                fits.map(|_| Rank::by_user(None, Rank::of(Grade::Exact)))?
            }
            _ if is_designated => return None,
            (TypeKind::Record(class), _) => match (self.list_constructor(class, list).0, items) {
                (Choice::None, _) => return None,
                (Choice::One(id), [only]) if self.is_transfer(id) && self.is_kind_of(only.value.ty, to) => {
                    self.standard_rank(only.value, to)?
                }
                (Choice::One(id), _) => Rank::by_user(Some(id), Rank::of(Grade::Exact)),
                (Choice::Ambiguous(_), _) => Rank::by_user(None, Rank::of(Grade::Exact)),
            },
            (_, []) => Rank::of(Grade::Exact),
            (_, [only]) if only.value.braces().is_none() => self.rank(only.value, to, by_user)?,
            _ => return None,
        };
        Some(Rank { is_perfect: false, binding: None, ..rank })
    }

    /// In `{x}`, the braces do nothing if `x` is already of the wanted type: a reference is bound to `x`, not to a copy.
    pub(crate) fn without_braces(&mut self, arg: Expr<'a>, wanted: Type) -> Expr<'a> {
        let Some(&[Item { designators: [], value }]) = arg.braces() else { return arg };
        let is_related =
            self.is_related(value.ty, wanted) || value.overloads().is_some() && self.as_function(wanted).is_some();
        if is_related { value } else { arg }
    }

    /// Whether a reference to `target` is reference-related to `from`.
    pub(super) fn is_related(&mut self, from: Type, target: Type) -> bool {
        let innermost = std::iter::successors(Some((from, target)), |&(a, b)| self.similar_level(a, b)).last();
        innermost.is_some_and(|(a, b)| a.unqualified() == b.unqualified()) || self.is_kind_of(from, target)
    }

    pub(super) fn rank_through(&mut self, choice: Choice<'a>, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        Some(match choice {
            Choice::One(function)
                if self.functions[function].name == n::CONVERSION
                    && self.functions[function].cpp.parse_errors.is_none() =>
            {
                Rank::by_user(Some(function), self.rank(self.result_of(function, arg), to, false)?)
            }
            Choice::One(function) => Rank::by_user(Some(function), Rank::of(Grade::Exact)),
            Choice::Ambiguous(_) => Rank::by_user(None, Rank::of(Grade::Exact)),
            Choice::None => return None,
        })
    }

    fn user_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        if self.as_record(arg.ty).or(self.as_record(to)).is_none() || !self.cpp && self.as_record(to).is_some() {
            return None;
        }
        let choice = self.user_conversion(arg, to, false);
        self.rank_through(choice, arg, to)
    }

    /// A placeholder expression with the type and value category of a call's result.
    pub(crate) fn result_of(&self, function: FunctionId<'a>, like: Expr<'a>) -> Expr<'a> {
        self.declared_value(self.signature(function).result, like.span)
    }

    /// A placeholder for a call that returns this type.
    pub(crate) fn declared_value(&self, ty: Type, span: gpuc_base::Span) -> Expr<'a> {
        let value = self.through_reference(self.expr(ExprKind::Error, ty, span));
        if matches!(self.kind(ty), TypeKind::RvalueReference(to) if self.as_function(to).is_none()) {
            self.in_category(value, Category::Xvalue)
        } else {
            value
        }
    }

    fn reference_rank(&mut self, arg: Expr<'a>, target: Type, is_rvalue: bool, by_user: bool) -> Option<Rank<'a>> {
        let is_function = self.as_function(target).is_some();
        let is_lvalue = arg.category == Category::Lvalue;
        let takes_rvalues = is_rvalue || target.qualifiers() & CV == Type::CONST;
        // Either kind of reference binds to a function, and an lvalue reference is then the better one.
        let binding = Binding { target, is_lvalue: Some(is_rvalue == is_function) };
        let bound = |rank: Rank<'a>| Rank { binding: Some(binding), is_perfect: false, ..rank };
        if let (Some(overloads), true) = (arg.overloads(), is_function) {
            return self
                .function_of_type(overloads, Some(target))
                .filter(|_| !overloads.is_address)
                .map(|_| bound(Rank::of(Grade::Exact)));
        }
        if let Some(rank) = self.binding_rank(arg.ty, binding) {
            let is_bit_field = matches!(arg.kind, ExprKind::BitField(..));
            let fits =
                is_function || if is_lvalue { !is_rvalue && (takes_rvalues || !is_bit_field) } else { takes_rvalues };
            return fits.then_some(Rank { is_perfect: arg.ty == target && is_lvalue != is_rvalue, ..rank });
        }
        if self.is_related(arg.ty, target) {
            return None;
        }
        if by_user && self.as_record(arg.ty).is_some() {
            let reference = self.collapsed_reference(target, is_rvalue);
            let choice = self.reference_conversion(arg, reference, false);
            if !matches!(choice, Choice::None) {
                return self.rank_through(choice, arg, reference).map(bound);
            }
        }
        let rank = takes_rvalues.then(|| self.rank(arg, target, by_user))??;
        // A conversion function may give an lvalue of this type, to which an rvalue reference does not bind.
        let result =
            rank.via.filter(|&via| self.functions[via].name == n::CONVERSION).map(|via| self.result_of(via, arg));
        let is_lvalue = result.is_some_and(|it| it.category == Category::Lvalue && self.is_related(it.ty, target));
        (!is_lvalue).then(|| bound(rank))
    }
}
