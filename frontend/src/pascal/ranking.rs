//! How well each overload suits a call. Among the user's routines the order is Free Pascal's.

use smallvec::SmallVec;

use super::Checker;
use super::argument::{Argument, ArgumentKind};
use super::convert::{BY_OPERATOR, EXACT, NARROWS};
use super::types::{Class, REAL_LITERAL};
use crate::entity::FunctionId;
use crate::scope::Callable;
use crate::tree::ExprKind;
use crate::types::Type;

/// Less is better. Fewer of a worse kind of conversion decide before any number of a milder kind.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    by_operator: u32,
    to_double: u32,
    lossy: u32,
    harmless: u32,
    /// How far apart the types are.
    distance: u128,
}

impl Cost {
    fn plus(self, other: Cost) -> Cost {
        Cost {
            by_operator: self.by_operator + other.by_operator,
            to_double: self.to_double + other.to_double,
            lossy: self.lossy + other.lossy,
            harmless: self.harmless + other.harmless,
            distance: self.distance + other.distance,
        }
    }
}

impl<'a> Checker<'_, 'a> {
    /// The overloads that can take these arguments, cheapest first.
    pub fn ranked(
        &mut self,
        callables: &[Callable<'a>],
        args: &[Argument<'a>],
    ) -> SmallVec<[(Cost, FunctionId<'a>); 4]> {
        let is_library =
            callables.iter().any(|&it| matches!(it, Callable::Function(id) if self.cx.functions[id].built_in));
        let mut ranked = SmallVec::<[(Cost, FunctionId<'a>); 4]>::new();
        for &callable in callables {
            let Callable::Function(id) = callable else { continue };
            let (params, defaults) = self.params_of(id);
            let params = self.written_params(params);
            let fits = params.len().checked_sub(args.len()).is_some_and(|missing| missing <= defaults.len());
            let mut costs = args.iter().zip(params).map(|(arg, param)| match is_library {
                true => self.library_cost(arg, param),
                false => self.users_cost(arg, param),
            });
            let total = fits.then(|| costs.try_fold(Cost::default(), |total, cost| Some(total.plus(cost?))));
            ranked.extend(total.flatten().map(|cost| (cost, id)));
        }
        ranked.sort_by_key(|&(cost, _)| cost);
        ranked
    }

    /// The library has each real routine twice, and an integer deserves the more precise one.
    fn library_cost(&mut self, arg: &Argument<'a>, param: Type) -> Option<Cost> {
        let is_coarse = param == Type::FLOAT && matches!(arg.kind, ArgumentKind::Value(value) if !value.ty.is_float());
        let distance = self.argument_cost(arg, param)? + 2 * u32::from(is_coarse);
        Some(Cost { distance: distance.into(), ..Cost::default() })
    }

    fn users_cost(&mut self, arg: &Argument<'a>, param: Type) -> Option<Cost> {
        let (own, none) = (self.argument_cost(arg, param)?, Cost::default());
        let seen = self.as_overloads_see(arg).and_then(|it| Some((it, self.argument_cost(&it, param)?)));
        let (arg, cost) = seen.unwrap_or((*arg, own));
        let to = self.cx.referent(param).unwrap_or(param).unqualified();
        let from = if let ArgumentKind::Value(value) = arg.kind { value.ty.unqualified() } else { Type::VOID };
        Some(match (self.class(from), self.class(to)) {
            _ if cost == EXACT => none,
            _ if cost >= BY_OPERATOR => Cost { by_operator: 1, ..none },
            (Class::Integer, Class::Integer) => {
                let ((low, high), (least, greatest)) = (self.range(from), self.range(to));
                let is_held = least <= low && high <= greatest;
                let distance =
                    2 * (low.abs_diff(least) + high.abs_diff(greatest)) + u128::from((low < 0) != (least < 0));
                Cost { lossy: (!is_held).into(), harmless: is_held.into(), distance, ..none }
            }
            (Class::Integer, Class::Real) if to == Type::FLOAT => Cost { lossy: 1, ..none },
            (Class::Integer, Class::Real) => Cost { to_double: 1, ..none },
            (Class::Real, Class::Real) => {
                Cost { harmless: 1, distance: if to == Type::FLOAT { 32 } else { 2 }, ..none }
            }
            _ => Cost {
                lossy: (cost >= NARROWS).into(),
                harmless: (cost < NARROWS).into(),
                distance: cost.into(),
                ..none
            },
        })
    }

    /// Free Pascal chooses as if a constant had the smallest type that holds it, and as if `@` gave a plain `Pointer`.
    fn as_overloads_see(&self, arg: &Argument<'a>) -> Option<Argument<'a>> {
        let ArgumentKind::Value(value) = arg.kind else { return None };
        let ty = match (value.kind, self.known(value)) {
            (ExprKind::Float(real), _) if value.ty == REAL_LITERAL => {
                if f64::from(real as f32) == real {
                    Type::FLOAT
                } else {
                    Type::DOUBLE
                }
            }
            (ExprKind::AddressOf(_), _) if self.procedural(value.ty).is_none() => self.cx.pointer_to(Type::VOID),
            (_, Some(number)) if !value.is_written && value.ty == self.integer(number, arg.span).ty => {
                let mut types =
                    [1, 2, 4, 8].into_iter().flat_map(|bytes| [true, false].map(|it| Type::integer(bytes, it)));
                types.find(|&ty| (self.range(ty).0..=self.range(ty).1).contains(&number))?
            }
            (_, Some(_)) => value.ty,
            _ => return None,
        };
        Some(Argument { kind: ArgumentKind::Value(self.cx.expr(ExprKind::Error, ty, arg.span)), ..*arg })
    }
}
