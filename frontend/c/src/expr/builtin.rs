//! `__builtin_` functions: the IR's own operations, and the gcc built-ins that device code uses.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Checked;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind, Intrinsic, Stmt};
use gpuc_frontend_core::types::{Repr, Type};
use gpuc_middle::{AtomicOp, Axis, FloatOp, IntOp, IntUnary, Rounding, Space, Special};

use crate::template::Arg;
use crate::{HasState, Parser};

type Args<'a> = smallvec::SmallVec<[Expr<'a>; 4]>;

fn float_op(name: &str) -> Option<FloatOp> {
    Some(match name {
        "add" => FloatOp::Add,
        "sub" => FloatOp::Sub,
        "mul" => FloatOp::Mul,
        "div" => FloatOp::Div,
        "fma" => FloatOp::Fma,
        "sqrt" => FloatOp::Sqrt,
        "round" => FloatOp::Round,
        "min" => FloatOp::Min,
        "max" => FloatOp::Max,
        "abs" => FloatOp::Abs,
        _ => return None,
    })
}

fn atomic_op(name: &str) -> Option<AtomicOp> {
    use AtomicOp::*;
    let position = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"]
        .iter()
        .position(|known| *known == name)?;
    Some([Add, Min, Max, Inc, Dec, And, Or, Xor, Exchange, CompareSwap][position])
}

fn space(name: &str) -> Option<Space> {
    let position = ["global", "shared", "constant", "local"].iter().position(|known| *known == name)?;
    Some([Space::Global, Space::Shared, Space::Const, Space::Local][position])
}

/// Splits the suffix `_rn`, `_rz`, `_rd` or `_ru` from a name.
fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    let modes = [("_rn", Rounding::Nearest), ("_rz", Rounding::Zero), ("_rd", Rounding::Down), ("_ru", Rounding::Up)];
    modes.into_iter().find_map(|(suffix, mode)| Some((name.strip_suffix(suffix)?, Some(mode)))).unwrap_or((name, None))
}

impl<'a> Parser<'_, 'a> {
    /// Parses the call of a `__builtin_` name that starts here, unless the user has declared that name.
    pub(super) fn builtin(&mut self) -> Result<Option<Expr<'a>>> {
        if !self.is_library && self.meaning(self.token.name).is_some() {
            return Ok(None);
        }
        let word = self.bump();
        let name = &self.text(word.name)["__builtin_".len()..];
        if matches!(split_rounding(name).0, "offsetof" | "types_compatible_p" | "type_trait" | "bit_cast" | "convert") {
            return self.parenthesised(|this| this.builtin_on_type(name, word.span)).map(Some);
        }
        let args: Vec<Arg<'a>> = self
            .arguments()?
            .iter()
            .map(|arg| if self.is_dependent(arg.ty) { self.arg_of(arg) } else { Arg::Expr(Checked(arg)) })
            .collect();
        self.builtin_value(word.name, &args, self.since(word.span)).map(Some)
    }

    /// Checks the call of `__builtin_name`.
    pub(super) fn builtin_call(&mut self, name: &str, args: &[Arg<'a>], span: Span) -> Result<Expr<'a>> {
        match (name, args) {
            ("bit_cast", &[Arg::Type(ty), value]) => {
                return self.value_of(value, span).and_then(|value| self.bit_cast(value, ty.unqualified()));
            }
            ("addressof", &[value]) => {
                return self
                    .value_of(value, span)
                    .and_then(|value| self.resolved(value))
                    .map(|lvalue| self.address_of(lvalue));
            }
            _ => {}
        }
        let args = args
            .iter()
            .map(|&arg| self.value_of(arg, span).and_then(|arg| self.rvalue(arg)))
            .collect::<Result<Args>>()?;
        if args.iter().any(|arg| arg.ty.is_error()) {
            return Err(Failed);
        }
        if let Some(known) =
            self.arithmetic_builtin(name, &args, span).or_else(|| self.machine_builtin(name, &args, span))
        {
            return Ok(known);
        }
        if let Some(known) = self.gnu_builtin(name, &args, span)? {
            return Ok(known);
        }
        // gcc's `__builtin_sin` takes a `double` in C++ too, since there is a `__builtin_sinf`.
        let takes_doubles = !self.is_library && gpuc_stdlib::items(&[name, "f"].concat()).next().is_some();
        let widened = |&arg: &Expr<'a>| {
            if takes_doubles && arg.ty.unqualified() == Type::FLOAT { self.convert(arg, Type::DOUBLE) } else { arg }
        };
        let args: Args = args.iter().map(widened).collect();
        let call = self.call_built_in(name, &args, span)?;
        call.ok_or_else(|| {
            self.report_hard(Diagnostic::error(
                Code::UnknownName,
                span,
                format!("there is no `__builtin_{name}` for these arguments"),
            ))
        })
    }

    fn builtin_on_type(&mut self, name: &str, span: Span) -> Result<Expr<'a>> {
        if name == "type_trait" {
            return self.library_trait(span);
        }
        let ty = self.type_name()?;
        self.expect(n::COMMA)?;
        match split_rounding(name) {
            ("offsetof", _) => self.offset_of(ty, span),
            ("types_compatible_p", _) => self.type_name().map(|other| {
                self.int(self.are_compatible(ty.unqualified(), other.unqualified()).into(), Type::INT, span)
            }),
            ("bit_cast", _) => {
                let name = self.cx.names.intern("__builtin_bit_cast");
                self.assignment().and_then(|value| self.builtin_value(name, &[Arg::Type(ty), self.arg_of(value)], span))
            }
            (_, rounding) => match self.assignment().and_then(|it| self.rvalue(it))? {
                value if value.ty.is_arithmetic() && ty.is_arithmetic() => {
                    Ok(self.intrinsic(Intrinsic::Convert(rounding.unwrap_or_default()), &[value], ty, span))
                }
                value => Err(self.mismatch(value, ty)),
            },
        }
    }

    fn offset_of(&mut self, ty: Type, span: Span) -> Result<Expr<'a>> {
        // The member's name is read as if it followed a `.`, which the comma stands for.
        self.seek(self.at - 1);
        let member = self
            .member_access(self.cx.deref(self.zero(self.pointer_to(ty), span), span))
            .and_then(|first| self.postfix(first))?;
        let offset = self.convert(self.address_of(member), self.size_type());
        Ok(self.cx.try_evaluate(offset).unwrap_or(offset))
    }

    fn bit_cast(&mut self, value: Expr<'a>, ty: Type) -> Result<Expr<'a>> {
        let span = value.span;
        let value = self.resolved(value)?;
        self.require_complete(ty, span)?;
        if self.size_of(value.ty) != self.size_of(ty) {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` and `{}` differ in size", self.type_text(value.ty), self.type_text(ty)),
            );
        }
        Ok(match (self.repr(value.ty), self.repr(ty)) {
            (Repr::Int { .. }, Repr::Int { .. }) | (Repr::Float { .. }, Repr::Float { .. }) => {
                self.as_value(self.convert(value, ty))
            }
            (Repr::Int { .. }, Repr::Float { .. }) | (Repr::Float { .. }, Repr::Int { .. }) => {
                self.intrinsic(Intrinsic::BitCast, &[value], ty, span)
            }
            _ => {
                let copy = self.cx.new_local(n::EMPTY, value.ty.unqualified(), span);
                self.cx.variables[copy].align = self.align_of(ty);
                self.as_value(self.expr(
                    ExprKind::Field(self.expr(ExprKind::Temporary(copy, value, None), value.ty, span), 0),
                    ty,
                    span,
                ))
            }
        })
    }

    fn gnu_builtin(&mut self, name: &str, args: &[Expr<'a>], span: Span) -> Result<Option<Expr<'a>>> {
        let float_type = if matches!(name, "inff" | "nanf" | "huge_valf") { Type::FLOAT } else { Type::DOUBLE };
        Ok(Some(match (name, args) {
            ("inf" | "inff" | "huge_val" | "huge_valf", []) => self.float(f64::INFINITY, float_type, span),
            ("nan" | "nanf", [_]) => self.float(f64::NAN, float_type, span),
            ("expect" | "expect_with_probability" | "assume_aligned", [value, others @ ..]) => {
                let value = if name == "assume_aligned" { value } else { &self.converted(value, Type::LONG)? };
                let others: Vec<Stmt<'a>> =
                    others.iter().filter(|it| it.as_int().is_none()).map(|&it| Stmt::Expr(it)).collect();
                if others.is_empty() { value } else { self.sequence(&others, value) }
            }
            ("is_constant_evaluated", []) => self.intrinsic(Intrinsic::IsConstantEvaluated, &[], Type::BOOL, span),
            ("launder", [pointer]) => self.as_value(pointer),
            ("FUNCTION", []) => self.rvalue(self.function_name_string(false, span))?,
            ("LINE" | "COLUMN" | "FILE", []) => self.source_position(name, self.c().body.call_site.unwrap_or(span))?,
            ("assume", [_]) => self.zero(Type::VOID, span),
            ("prefetch", [_, ..]) => {
                let effects: Vec<Stmt<'a>> = args.iter().map(|&arg| Stmt::Expr(arg)).collect();
                self.sequence(&effects, self.zero(Type::VOID, span))
            }
            ("constant_p", [value]) => {
                let is_constant = self.cx.try_evaluate(value).is_some();
                self.int(is_constant.into(), Type::INT, span)
            }
            ("choose_expr", &[condition, yes, no]) => {
                if self.integer_value(condition)? != 0 {
                    yes
                } else {
                    no
                }
            }
            _ => return Ok(None),
        }))
    }

    fn source_position(&mut self, part: &str, span: Span) -> Result<Expr<'a>> {
        let (file, line) = self.presumed_location(span).map_or((String::new(), 0), |it| (it.0.to_owned(), it.1));
        let column = self.sources.location(span).map_or(0, |place| place.column);
        match part {
            "FILE" => self.converted(self.string(file.as_bytes(), span), self.pointer_to(Type::CHAR.with(Type::CONST))),
            _ => Ok(self.int(if part == "LINE" { line as u64 } else { column.into() }, Type::INT, span)),
        }
    }

    fn arithmetic_builtin(&self, name: &str, args: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        let ty = self.promoted(args.first()?.ty);
        let (stem, rounding) = split_rounding(name);
        let by_sign = |signed, unsigned| (Intrinsic::Int(if self.is_signed(ty) { signed } else { unsigned }), 2, ty);
        let (intrinsic, arity, result) = match stem {
            _ if !args.iter().all(|arg| self.is_number(arg.ty) && (arg.ty.is_float() || self.size_of(arg.ty) <= 8)) => {
                return None;
            }
            "saturate" if ty == Type::FLOAT => (Intrinsic::Saturate, 1, ty),
            "round" if rounding.is_none() => return None,
            _ if ty.is_float() => float_op(stem).map(|op| (Intrinsic::Float(op, rounding), op.arity(), ty))?,
            "min" => by_sign(IntOp::SMin, IntOp::UMin),
            "max" => by_sign(IntOp::SMax, IntOp::UMax),
            "mulhi" => by_sign(IntOp::SMulHi, IntOp::UMulHi),
            "abs" => (Intrinsic::IntUnary(IntUnary::Abs), 1, ty),
            "brev" => (Intrinsic::IntUnary(IntUnary::Reverse), 1, ty),
            "popc" => (Intrinsic::IntUnary(IntUnary::PopCount), 1, Type::INT),
            "leading_zeros" => (Intrinsic::IntUnary(IntUnary::LeadingZeros), 1, Type::INT),
            _ => return None,
        };
        let args: Args = args.iter().map(|arg| self.convert(arg, ty)).collect();
        (args.len() == arity).then(|| self.intrinsic(intrinsic, &args, result, span))
    }

    fn machine_builtin(&self, name: &str, args: &[Expr<'a>], span: Span) -> Option<Expr<'a>> {
        let target = args.first().and_then(|first| self.pointee(first.ty)).map(Type::unqualified);
        let (intrinsic, ty) = match (name.split_once('_').unwrap_or((name, "")), args) {
            (("barrier", ""), []) => (Intrinsic::Barrier, Type::VOID),
            (("trap", ""), []) => (Intrinsic::Trap, Type::VOID),
            (("exit", ""), []) => (Intrinsic::Exit, Type::VOID),
            (("unreachable", ""), []) => (Intrinsic::Unreachable, Type::VOID),
            (("further", "arguments"), []) => (Intrinsic::FurtherArguments, self.pointer_to(Type::VOID)),
            (("ldg", ""), [_]) => (Intrinsic::LoadReadOnly, target.filter(|ty| !matches!(self.repr(*ty), Repr::Void))?),
            (("to", to), [_]) => (Intrinsic::FromGeneric(space(to)?), target.map(|_| self.size_type())?),
            (("from", from), [address]) if self.size_of(address.ty) >= 4 && address.ty.is_integer() => {
                (Intrinsic::ToGeneric(space(from)?), self.pointer_to(Type::VOID))
            }
            (("special", ""), [number]) => {
                let number = number.as_int()? as usize;
                let kinds = [Special::ThreadIdx, Special::BlockDim, Special::BlockIdx, Special::GridDim];
                let special =
                    kinds.get(number / 3).map_or(Special::LaneId, |kind| kind([Axis::X, Axis::Y, Axis::Z][number % 3]));
                return Some(self.intrinsic(Intrinsic::Special(special), &[], Type::UINT, span));
            }
            (("atomic", op), [pointer, values @ ..]) => {
                let op = atomic_op(op)?;
                let ty = target.filter(|&ty| ty.is_arithmetic() && self.size_of(ty) >= 4)?;
                let fits = values.len() == 1 + usize::from(op == AtomicOp::CompareSwap)
                    && values.iter().all(|it| it.ty.is_arithmetic());
                let args: Vec<Expr<'a>> =
                    std::iter::once(*pointer).chain(values.iter().map(|value| self.convert(value, ty))).collect();
                return (fits && (op == AtomicOp::Add || ty.is_integer()))
                    .then(|| self.intrinsic(Intrinsic::Atomic(op), &args, ty, span));
            }
            _ => return None,
        };
        Some(self.intrinsic(intrinsic, args, ty, span))
    }
}
