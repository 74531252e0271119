//! Literals, and the arithmetic of constant expressions.

use std::cmp::Ordering;

use crate::syntax::{BinaryOp, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Signed(i64),
    Unsigned(u64),
    /// `0f3F800000`, whose bits are kept exactly.
    Single(u32),
    /// `1.5` or `0d3FF8000000000000`. An instruction converts it to its own type.
    Double(f64),
}

impl Constant {
    /// Reads a literal.
    pub fn parse(text: &str) -> Option<Constant> {
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'f' | b'F', digits @ ..] => {
                return u32::from_str_radix(&text[2..], 16).ok().filter(|_| digits.len() == 8).map(Constant::Single);
            }
            [b'0', b'd' | b'D', digits @ ..] => {
                let bits = u64::from_str_radix(&text[2..], 16).ok().filter(|_| digits.len() == 16)?;
                return Some(Constant::Double(f64::from_bits(bits)));
            }
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            bytes if bytes.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E')) => {
                return text.parse().ok().map(Constant::Double);
            }
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let plain = digits.strip_suffix('U');
        let bits = u64::from_str_radix(plain.unwrap_or(digits), radix).ok()?;
        Some(Constant::from_bits(bits, plain.is_some() || bits > i64::MAX as u64))
    }

    fn from_bits(bits: u64, unsigned: bool) -> Constant {
        if unsigned { Constant::Unsigned(bits) } else { Constant::Signed(bits as i64) }
    }

    fn truth(value: bool) -> Constant {
        Constant::Signed(value.into())
    }

    /// An integer's bits.
    pub fn int(self) -> Option<u64> {
        match self {
            Constant::Signed(value) => Some(value as u64),
            Constant::Unsigned(bits) => Some(bits),
            _ => None,
        }
    }

    /// A float's value.
    pub fn float(self) -> Option<f64> {
        match self {
            Constant::Single(bits) => Some(f32::from_bits(bits).into()),
            Constant::Double(value) => Some(value),
            _ => None,
        }
    }

    /// The bits that an operand of this many bits gets. A float is converted to the float of that width.
    pub fn bits(self, width: u32) -> u64 {
        match self {
            Constant::Signed(value) => value as u64 & u64::MAX >> (64 - width.clamp(1, 64)),
            Constant::Unsigned(bits) => bits & u64::MAX >> (64 - width.clamp(1, 64)),
            Constant::Single(bits) if width == 64 => f64::from(f32::from_bits(bits)).to_bits(),
            Constant::Single(bits) => bits.into(),
            Constant::Double(value) if width == 64 => value.to_bits(),
            Constant::Double(value) => (value as f32).to_bits().into(),
        }
    }

    /// The error says what is wrong.
    pub fn unary(self, op: UnaryOp) -> Result<Constant, &'static str> {
        Ok(match (op, self) {
            (UnaryOp::Plus, _) => self,
            (UnaryOp::Minus, Constant::Signed(value)) => Constant::Signed(value.wrapping_neg()),
            (UnaryOp::Minus, Constant::Unsigned(bits)) => Constant::Unsigned(bits.wrapping_neg()),
            (UnaryOp::Minus, Constant::Single(bits)) => Constant::Single(bits ^ 1 << 31),
            (UnaryOp::Minus, Constant::Double(value)) => Constant::Double(-value),
            (UnaryOp::Not, _) => Constant::truth(self.int().ok_or(INTEGERS_ONLY)? == 0),
            (UnaryOp::Complement, _) => Constant::Unsigned(!self.int().ok_or(INTEGERS_ONLY)?),
            (_, _) => Constant::from_bits(self.int().ok_or(INTEGERS_ONLY)?, op == UnaryOp::ToUnsigned),
        })
    }

    /// The error says what is wrong.
    pub fn binary(self, op: BinaryOp, other: Constant) -> Result<Constant, &'static str> {
        if let (Some(a), Some(b)) = (self.float(), other.float()) {
            return float_binary(op, a, b);
        }
        let (Some(a), Some(b)) = (self.int(), other.int()) else {
            return Err("a constant expression cannot mix integers and floats");
        };
        let left_unsigned = matches!(self, Constant::Unsigned(_));
        let unsigned = left_unsigned || matches!(other, Constant::Unsigned(_));
        let shift = (b as u32).min(64);
        Ok(match op {
            BinaryOp::Div | BinaryOp::Rem if b == 0 => return Err("division by zero"),
            BinaryOp::Add => Constant::from_bits(a.wrapping_add(b), unsigned),
            BinaryOp::Sub => Constant::from_bits(a.wrapping_sub(b), unsigned),
            BinaryOp::Mul => Constant::from_bits(a.wrapping_mul(b), unsigned),
            BinaryOp::Div if unsigned => Constant::Unsigned(a / b),
            BinaryOp::Div => Constant::Signed((a as i64).wrapping_div(b as i64)),
            BinaryOp::Rem => Constant::Signed((a % b) as i64),
            BinaryOp::Shl => Constant::from_bits(a.unbounded_shl(shift), left_unsigned),
            BinaryOp::Shr if left_unsigned => Constant::Unsigned(a.unbounded_shr(shift)),
            BinaryOp::Shr => Constant::Signed((a as i64).unbounded_shr(shift)),
            BinaryOp::And => Constant::from_bits(a & b, unsigned),
            BinaryOp::Xor => Constant::from_bits(a ^ b, unsigned),
            BinaryOp::Or => Constant::from_bits(a | b, unsigned),
            BinaryOp::LogicalAnd => Constant::truth(a != 0 && b != 0),
            BinaryOp::LogicalOr => Constant::truth(a != 0 || b != 0),
            _ => return compare(op, Some(if unsigned { a.cmp(&b) } else { (a as i64).cmp(&(b as i64)) })),
        })
    }
}

const INTEGERS_ONLY: &str = "this operator takes only integers";

fn float_binary(op: BinaryOp, a: f64, b: f64) -> Result<Constant, &'static str> {
    Ok(Constant::Double(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        _ => return compare(op, a.partial_cmp(&b)),
    }))
}

fn compare(op: BinaryOp, order: Option<Ordering>) -> Result<Constant, &'static str> {
    Ok(Constant::truth(match op {
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
        BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
        BinaryOp::Ne => !order.is_some_and(Ordering::is_eq),
        _ => return Err(INTEGERS_ONLY),
    }))
}
