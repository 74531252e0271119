//! Ranks implicit conversions, for the choice among overloads.

use std::cmp::Ordering;

use super::Untyped;
use crate::c::Parser;
use crate::entity::FunctionId;
use crate::tree::{Category, Expr, ExprKind};
use crate::types::{Repr, Type, TypeKind};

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
    /// The constructor or conversion function that is used. `grade` is then that of what follows it.
    pub via: Option<FunctionId<'a>>,
    pub is_user: bool,
    pub grade: Grade,
    /// How far away a base class is.
    pub distance: u32,
    /// The qualifiers of what a pointer or a reference leads to.
    pub qualifiers: Option<u32>,
    /// For a reference, whether it is an lvalue reference that takes an rvalue.
    pub is_loose: Option<bool>,
}

impl<'a> Rank<'a> {
    pub const fn of(grade: Grade) -> Self {
        Rank { via: None, is_user: false, grade, distance: 0, qualifiers: None, is_loose: None }
    }

    fn by_user(via: Option<FunctionId<'a>>, after: Rank<'a>) -> Self {
        Rank { via, is_user: true, ..after }
    }

    /// `Less` is better.
    pub fn compare(self, other: Self) -> Ordering {
        let class = |rank: Self| (rank.grade == Grade::Ellipsis, rank.is_user);
        if class(self) != class(other) || self.via != other.via {
            return class(self).cmp(&class(other));
        }
        let looseness = self.is_loose.zip(other.is_loose).map_or(Ordering::Equal, |(own, others)| own.cmp(&others));
        let qualifiers = match self.qualifiers.zip(other.qualifiers) {
            Some((own, others)) if own & others == own || own & others == others => own.cmp(&others),
            _ => Ordering::Equal,
        };
        (self.grade, self.distance).cmp(&(other.grade, other.distance)).then(looseness).then(qualifiers)
    }
}

const CV: u32 = Type::CONST | Type::VOLATILE;

impl<'a> Parser<'_, 'a> {
    /// Whether `to` is `from` with qualifiers added, at any depth of pointers.
    fn only_adds_qualifiers(&self, mut from: Type, mut to: Type) -> bool {
        while from.qualifiers() & CV & !to.qualifiers() == 0 {
            match self.pointee(from).zip(self.pointee(to)) {
                Some(inner) if to.is_const() || inner.0.qualifiers() & CV == inner.1.qualifiers() & CV => {
                    (from, to) = inner
                }
                _ => return self.are_compatible(from.unqualified(), to.unqualified()),
            }
        }
        false
    }

    /// The rank of seeing an object of one type as another, through a pointer or a reference.
    pub(super) fn view_rank(&mut self, from: Type, to: Type) -> Option<Rank<'a>> {
        let exact = Rank { qualifiers: Some(to.qualifiers() & CV), ..Rank::of(Grade::Exact) };
        if self.only_adds_qualifiers(from, to) {
            return Some(exact);
        }
        let (_, distance) = self.base_offset(from, to).filter(|_| from.qualifiers() & CV & !to.qualifiers() == 0)?;
        Some(Rank { grade: Grade::Conversion, distance, ..exact })
    }

    pub(super) fn standard_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        let (from, to) =
            (if arg.ty.is_arithmetic() { arg.ty.unqualified() } else { self.decayed(arg.ty) }, to.unqualified());
        let far = |distance| Some(Rank { distance, ..Rank::of(Grade::Conversion) });
        if let Some(target) = self.pointee(to) {
            return match self.pointee(from) {
                Some(source) if let Some(rank) = self.view_rank(source, target) => Some(rank),
                Some(source) if target.is_void() && source.qualifiers() & CV & !target.qualifiers() == 0 => {
                    Some(Rank { qualifiers: Some(target.qualifiers()), ..far(1 << 16)? })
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
                _ => self.is_null(arg).then(|| Rank::of(Grade::Conversion)),
            };
        }
        if from == to {
            return Some(Rank::of(Grade::Exact));
        }
        if to == Type::BOOL && (self.pointee(from).is_some() || from == Type::NULLPTR) {
            return far(1 << 17);
        }
        if self.is_number(from) && (to.is_arithmetic() || !self.cpp && self.is_integral(to)) {
            let promotes = self.argument_promotion(from) == to
                || matches!(self.kind(from), TypeKind::Enum(id) if !self.enums[id].fits_int && self.enums[id].storage == to);
            return Some(Rank::of(if promotes { Grade::Promotion } else { Grade::Conversion }));
        }
        self.base_offset(from, to).and_then(|(_, distance)| far(distance))
    }

    /// How well an argument suits a parameter, if it does. `by_user` allows constructors and conversion functions.
    pub(in crate::c) fn rank(&mut self, arg: Expr<'a>, to: Type, by_user: bool) -> Option<Rank<'a>> {
        if let Some(target) = self.referent(to) {
            return self.reference_rank(arg, target, matches!(self.kind(to), TypeKind::RvalueReference(_)), by_user);
        }
        match arg.kind {
            ExprKind::Untyped(Untyped::Overloads(overloads)) => {
                self.function_of_type(overloads, Some(self.pointee(to)?)).map(|_| Rank::of(Grade::Exact))
            }
            ExprKind::Untyped(Untyped::Braces([only])) if self.repr(to) != Repr::Aggregate => {
                self.rank(only.value, to, by_user)
            }
            ExprKind::Untyped(_) if self.as_record(to).is_some() && !by_user => None,
            ExprKind::Untyped(_) => {
                self.trial(|this| this.list_value(to, arg, false)).ok()?;
                Some(Rank { is_user: self.as_record(to).is_some(), ..Rank::of(Grade::Exact) })
            }
            _ => self.standard_rank(arg, to).or_else(|| by_user.then(|| self.user_rank(arg, to))?),
        }
    }

    fn user_rank(&mut self, arg: Expr<'a>, to: Type) -> Option<Rank<'a>> {
        if self.as_record(to).is_some()
            && let Some(constructor) = self.converting_constructor(arg, to)
        {
            return Some(Rank::by_user(Some(constructor), Rank::of(Grade::Exact)));
        }
        let function = self.conversion_function(arg, to, false)?;
        let after = self.rank(self.result_of(function, arg), to, false)?;
        Some(Rank::by_user(Some(function), after))
    }

    /// Something of the type and category of a call's result.
    pub(super) fn result_of(&self, function: FunctionId<'a>, like: Expr<'a>) -> Expr<'a> {
        self.through_reference(self.expr(ExprKind::Error, self.signature(function).result, like.span))
    }

    fn reference_rank(&mut self, arg: Expr<'a>, target: Type, is_rvalue: bool, by_user: bool) -> Option<Rank<'a>> {
        let is_lvalue = arg.category == Category::Place || arg.overloads().is_some();
        let takes_rvalues = is_rvalue || target.qualifiers() & CV == Type::CONST;
        let bound =
            |rank: Rank<'a>| Rank { is_loose: Some(!is_rvalue), qualifiers: Some(target.qualifiers() & CV), ..rank };
        if let (Some(overloads), Some(_)) = (arg.overloads(), self.as_function(target)) {
            return self.function_of_type(overloads, Some(target)).map(|_| bound(Rank::of(Grade::Exact)));
        }
        if let Some(rank) = self.view_rank(arg.ty, target) {
            let is_bit_field = matches!(arg.kind, ExprKind::BitField(..));
            return (if is_lvalue && !is_bit_field { !is_rvalue } else { takes_rvalues }).then(|| bound(rank));
        }
        if arg.ty.unqualified() == target.unqualified() {
            return None;
        }
        if takes_rvalues {
            return self.rank(arg, target, by_user).map(bound);
        }
        let function = by_user.then(|| self.conversion_function(arg, self.reference_to(target), false))??;
        Some(Rank::by_user(Some(function), Rank::of(Grade::Exact)))
    }
}
