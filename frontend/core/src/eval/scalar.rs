//! Arithmetic on known scalars, with the results that the lowered code would give.

use gpuc_middle::{FloatOp, IntOp, IntUnary, Rounding};

use super::{Address, Base, Value};
use crate::tree::{BinaryOp, CompareOp, Intrinsic, UnaryOp};
use crate::types::Repr;

fn rounded<'a>(value: f64, repr: Repr) -> Value<'a> {
    Value::Float(if repr == (Repr::Float { bytes: 4 }) { f64::from(value as f32) } else { value })
}

/// The low `width` bits, extended to 128.
#[inline]
pub fn extend(bits: u128, width: u32, signed: bool) -> u128 {
    let unused = 128 - width.clamp(1, 128);
    if signed { ((bits << unused) as i128 >> unused) as u128 } else { bits << unused >> unused }
}

/// Truncates `bits` to a representation, and extends it according to its sign.
#[inline]
fn wrap(repr: Repr, bits: u128) -> u128 {
    match repr {
        Repr::Bool => (bits != 0).into(),
        Repr::Int { bytes, signed } => extend(bits, u32::from(bytes) * 8, signed),
        _ => bits,
    }
}

pub fn truth(value: Value) -> bool {
    match value {
        Value::Int(bits) => bits != 0,
        Value::Float(value) => value != 0.0,
        Value::Address(_) => true,
    }
}

pub fn unary(op: UnaryOp, operand: Value, repr: Repr) -> Option<Value> {
    Some(match (op, operand) {
        (UnaryOp::Negate, Value::Float(value)) => Value::Float(-value),
        (UnaryOp::Negate, Value::Int(bits)) => Value::Int(wrap(repr, bits.wrapping_neg())),
        (UnaryOp::Complement, Value::Int(bits)) if repr == Repr::Bool => Value::Int(bits ^ 1),
        (UnaryOp::Complement, Value::Int(bits)) => Value::Int(wrap(repr, !bits)),
        _ => return None,
    })
}

pub fn binary<'a>(op: BinaryOp, left: Value<'a>, right: Value<'a>, repr: Repr) -> Option<Value<'a>> {
    use BinaryOp::*;
    Some(match (left, op, right) {
        (Value::Int(a), _, Value::Int(b)) => Value::Int(wrap(repr, integer(op, a, b, repr.is_signed())?)),
        // Rounding twice is harmless: a double has more than twice a float's digits.
        (Value::Float(a), Add, Value::Float(b)) => rounded(a + b, repr),
        (Value::Float(a), Sub, Value::Float(b)) => rounded(a - b, repr),
        (Value::Float(a), Mul, Value::Float(b)) => rounded(a * b, repr),
        (Value::Float(a), Div, Value::Float(b)) => rounded(a / b, repr),
        (Value::Address(at), Add, Value::Int(bytes)) | (Value::Int(bytes), Add, Value::Address(at)) => {
            Value::Address(at.plus(bytes as u64))
        }
        (Value::Address(at), Sub, Value::Int(bytes)) => Value::Address(at.plus(bytes.wrapping_neg() as u64)),
        (Value::Address(a), Sub, Value::Address(b)) if a.has_base_of(b) => {
            Value::Int(wrap(repr, a.offset.wrapping_sub(b.offset) as i64 as u128))
        }
        _ => return None,
    })
}

/// Whether the exact result of signed arithmetic does not fit its type, or a shift is by the whole width or more.
pub fn overflows(op: BinaryOp, left: Value, right: Value, repr: Repr) -> bool {
    let (Value::Int(a), Value::Int(b), Repr::Int { bytes, signed }) = (left, right, repr) else { return false };
    if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
        return b >= 8 * u128::from(bytes);
    }
    let [a, b] = [a, b].map(|bits| bits as i128);
    let exact = match op {
        _ if !signed => return false,
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::Div | BinaryOp::Rem if b == -1 => a.checked_neg(),
        _ => return false,
    };
    exact.is_none_or(|exact| wrap(repr, exact as u128) as i128 != exact)
}

/// Whether this is a float whose whole part does not fit in an integer of this representation.
pub fn is_out_of_range(value: Value, to: Repr) -> bool {
    let (Value::Float(value), Repr::Int { bytes, signed }) = (value, to) else { return false };
    let end = 2f64.powi(i32::from(bytes) * 8 - i32::from(signed));
    !(if signed { -end } else { 0.0 }..end).contains(&value.trunc())
}

fn integer(op: BinaryOp, a: u128, b: u128, signed: bool) -> Option<u128> {
    let amount = b as u32;
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem if b == 0 => return None,
        BinaryOp::Div if signed => (a as i128).wrapping_div(b as i128) as u128,
        BinaryOp::Rem if signed => (a as i128).wrapping_rem(b as i128) as u128,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.checked_shl(amount).unwrap_or(0),
        BinaryOp::Shr if signed => (a as i128 >> amount.min(127)) as u128,
        BinaryOp::Shr => a.checked_shr(amount).unwrap_or(0),
    })
}

pub fn compare<'a>(op: CompareOp, left: Value<'a>, right: Value<'a>, repr: Repr) -> Option<bool> {
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
    let order = match (left, right) {
        (Value::Int(a), Value::Int(b)) if repr.is_signed() => (a as i128).partial_cmp(&(b as i128)),
        (Value::Int(a), Value::Int(b)) => a.partial_cmp(&b),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(&b),
        (Value::Address(a), Value::Address(b)) if a.has_base_of(b) => a.offset.partial_cmp(&b.offset),
        (Value::Address(_), Value::Address(_) | Value::Int(0)) | (Value::Int(0), Value::Address(_)) if is_equality => {
            None
        }
        _ => return None,
    };
    Some(order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    }))
}

pub fn convert(value: Value, from: Repr, to: Repr) -> Option<Value> {
    Some(match (value, to) {
        (_, Repr::Void | Repr::Aggregate) => value,
        (_, Repr::Bool) => Value::Int(truth(value).into()),
        (Value::Int(bits), Repr::Int { .. }) => Value::Int(wrap(to, bits)),
        (Value::Int(bits), Repr::Float { bytes }) => Value::Float(match (from.is_signed(), bytes) {
            (true, 4) => f64::from(bits as i128 as f32),
            (false, 4) => f64::from(bits as f32),
            (true, _) => bits as i128 as f64,
            (false, _) => bits as f64,
        }),
        (Value::Float(_), _) if from == to => value,
        (Value::Float(value), Repr::Float { .. }) => rounded(value, to),
        (Value::Float(value), Repr::Int { .. }) if value.is_nan() => return None,
        (Value::Float(value), Repr::Int { bytes, signed }) => {
            let saturated = match (bytes, signed) {
                (16, true) => value as i128,
                (16, false) => value as u128 as i128,
                (8, true) => (value as i64).into(),
                (8, false) => (value as u64).into(),
                (_, true) => (value as i32).into(),
                (_, false) => (value as u32).into(),
            };
            Value::Int(wrap(to, saturated as u128))
        }
        (Value::Address(_), Repr::Int { bytes, .. }) if matches!(from, Repr::Int { bytes: width, .. } if width <= bytes) => {
            value
        }
        (Value::Address(_), _) => return None,
    })
}

/// The bits by which a double's fraction is longer than a float's.
const FURTHER_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
const FLOAT_FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;

/// The bits of a float or a double. A NaN keeps its payload, which a conversion by the processor could change.
pub fn float_bits(value: f64, repr: Repr) -> u64 {
    let bits = value.to_bits();
    let fraction = (bits >> FURTHER_BITS) as u32 & FLOAT_FRACTION;
    match repr {
        Repr::Float { bytes: 4 } if value.is_nan() && fraction != 0 => {
            bits >> 63 << 31 | u64::from(f32::INFINITY.to_bits() | fraction)
        }
        Repr::Float { bytes: 4 } => (value as f32).to_bits().into(),
        _ => bits,
    }
}

/// A number's bits in memory.
pub fn to_bits(value: Value, repr: Repr) -> Option<u128> {
    match value {
        Value::Int(bits) => Some(bits),
        Value::Float(value) => Some(float_bits(value, repr).into()),
        Value::Address(_) => None,
    }
}

pub(super) fn from_bits<'a>(bits: u128, repr: Repr) -> Value<'a> {
    let word = bits as u32;
    match repr {
        Repr::Float { bytes: 4 } if f32::from_bits(word).is_nan() => {
            let fraction = u64::from(word & FLOAT_FRACTION) << FURTHER_BITS;
            Value::Float(f64::from_bits(u64::from(word >> 31) << 63 | f64::INFINITY.to_bits() | fraction))
        }
        Repr::Float { bytes: 4 } => Value::Float(f32::from_bits(word).into()),
        Repr::Float { .. } => Value::Float(f64::from_bits(bits as u64)),
        _ => Value::Int(wrap(repr, bits)),
    }
}

/// Evaluates the intrinsics that constant expressions are likely to reach. `from` is the first operand's
/// representation.
pub fn intrinsic<'a>(intrinsic: Intrinsic, args: &[Value<'a>], from: Repr, to: Repr) -> Option<Value<'a>> {
    let unused = if matches!(from, Repr::Int { bytes: 8, .. }) { 0 } else { 32 };
    let bits = match (intrinsic, args) {
        _ if from.is_wide() => return None,
        (Intrinsic::BitCast, &[value]) => return Some(from_bits(to_bits(value, from)?, to)),
        (Intrinsic::Float(op, rounding), &[Value::Float(a), ..]) => {
            let result = match (op, rounding.unwrap_or_default(), &args[1..]) {
                (FloatOp::Abs, ..) => a.abs(),
                (FloatOp::Sqrt, Rounding::Nearest, _) => a.sqrt(),
                (FloatOp::Min, _, &[Value::Float(b)]) if a != b || a != 0.0 => a.min(b),
                (FloatOp::Max, _, &[Value::Float(b)]) if a != b || a != 0.0 => a.max(b),
                // Of two zeros, the negative one is the lesser.
                (FloatOp::Min, _, &[Value::Float(b)]) => -(-a - b),
                (FloatOp::Max, _, &[Value::Float(b)]) => a + b,
                (FloatOp::Round, Rounding::Nearest, _) => a.round_ties_even(),
                (FloatOp::Round, Rounding::Zero, _) => a.trunc(),
                (FloatOp::Round, Rounding::Down, _) => a.floor(),
                (FloatOp::Round, Rounding::Up, _) => a.ceil(),
                _ => return None,
            };
            return Some(rounded(result, to));
        }
        (Intrinsic::Int(op), &[Value::Int(a), Value::Int(b)]) => match op {
            IntOp::SMin => (a as i64).min(b as i64) as u64,
            IntOp::SMax => (a as i64).max(b as i64) as u64,
            IntOp::UMin => a.min(b) as u64,
            IntOp::UMax => a.max(b) as u64,
            _ => return None,
        },
        (Intrinsic::IntUnary(op), &[Value::Int(a)]) => match op {
            IntUnary::Abs => (a as i64).unsigned_abs(),
            IntUnary::PopCount => ((a as u64) << unused).count_ones().into(),
            IntUnary::LeadingZeros => ((a as u64) << unused).leading_zeros().min(64 - unused).into(),
            IntUnary::Reverse => (a as u64).reverse_bits() >> unused,
            _ => return None,
        },
        _ => return None,
    };
    Some(Value::Int(wrap(to, bits.into())))
}

impl<'a> Value<'a> {
    pub(super) fn as_address(self) -> Option<Address<'a>> {
        match self {
            Value::Address(address) => Some(address),
            Value::Int(offset) => Some(Address::of(Base::Null).plus(offset as u64)),
            Value::Float(_) => None,
        }
    }
}

impl<'a> Address<'a> {
    pub fn of(base: Base<'a>) -> Address<'a> {
        Address { base, offset: 0, view: super::ViewId::NONE }
    }

    /// Whether both point into one thing. A long string is not compared with itself.
    fn has_base_of(self, other: Address<'a>) -> bool {
        matches!((self.base, other.base), (Base::String(a), Base::String(b)) if std::ptr::eq(a, b))
            || self.base == other.base
    }

    pub fn plus(self, bytes: u64) -> Address<'a> {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}
