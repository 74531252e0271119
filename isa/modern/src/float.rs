//! Floating-point immediates as text.

use half::{bf16, f16};

use crate::Value;
use crate::form::Kind;

#[derive(Clone, Copy)]
enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

impl Format {
    /// The sign bit, the bits of infinity, and the bit that makes a NaN quiet.
    fn masks(self) -> (u64, u64, u64) {
        let (length, fraction) = match self {
            Format::Half => (16, 10),
            Format::BFloat => (16, 7),
            Format::Single => (32, 23),
            Format::Double => (64, 52),
        };
        let sign = 1 << (length - 1);
        (sign, sign - (1 << fraction), 1 << (fraction - 1))
    }

    fn print(self, bits: u64) -> String {
        let (sign, infinity, quiet) = self.masks();
        if bits & infinity == infinity {
            let name = match bits & !sign & !infinity {
                0 => "INF",
                fraction if fraction & quiet != 0 => "QNAN",
                _ => "SNAN",
            };
            return format!("{}{name}", if bits & sign == 0 { '+' } else { '-' });
        }
        decimal(match self {
            Format::Half => f16::from_bits(bits as u16).into(),
            Format::BFloat => bf16::from_bits(bits as u16).into(),
            Format::Single => f32::from_bits(bits as u32).into(),
            Format::Double => f64::from_bits(bits),
        })
    }

    /// The nearest value. A number too great for the format is refused.
    fn parse(self, text: &str) -> Option<u64> {
        let (sign, infinity, quiet) = self.masks();
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        let magnitude = match digits {
            "INF" => infinity,
            "QNAN" => infinity | quiet,
            "SNAN" => infinity | quiet >> 1,
            _ if digits.starts_with(|first: char| first.is_ascii_digit()) => Some(match self {
                Format::Half => f16::from_f64(digits.parse().ok()?).to_bits().into(),
                Format::BFloat => bf16::from_f64(digits.parse().ok()?).to_bits().into(),
                Format::Single => digits.parse::<f32>().ok()?.to_bits().into(),
                Format::Double => digits.parse::<f64>().ok()?.to_bits(),
            })
            .filter(|&bits| bits != infinity)?,
            _ => return None,
        };
        Some(if text.starts_with('-') { magnitude | sign } else { magnitude })
    }
}

/// C's `%.20g`, or `%.20e` from a thousand million on.
fn decimal(number: f64) -> String {
    if number == 0.0 {
        return if number.is_sign_negative() { "-0.0" } else { "0" }.into();
    }
    let is_large = number.abs() >= 1e9;
    let scientific = format!("{number:.*e}", if is_large { 20 } else { 19 });
    let (digits, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is a number");
    let trimmed = |text: &str| text.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent {
        _ if is_large => format!("{digits}e{exponent:+03}"),
        ..-4 => format!("{}e{exponent:+03}", trimmed(digits)),
        _ => trimmed(&format!("{number:.*}", (19 - exponent) as usize)),
    }
}

/// The text of a floating-point immediate: one number, or two for a pair. Other values have none.
pub fn print(value: Value) -> Vec<String> {
    let pair =
        |format: Format, bits: u32| vec![format.print((bits >> 16).into()), format.print((bits & 0xffff).into())];
    match value {
        Value::Float(bits) => vec![Format::Single.print(bits.into())],
        Value::Double(bits) => vec![Format::Double.print(bits)],
        Value::Half(bits) => vec![Format::Half.print(bits.into())],
        Value::BFloat(bits) => vec![Format::BFloat.print(bits.into())],
        Value::Halves(bits) => pair(Format::Half, bits),
        Value::BFloats(bits) => pair(Format::BFloat, bits),
        _ => Vec::new(),
    }
}

/// The immediate of this kind that the first texts spell, and how many of them it takes.
pub fn parse<'a>(kind: Kind, mut texts: impl Iterator<Item = &'a str>) -> Option<(Value, usize)> {
    let mut next = |format: Format| format.parse(texts.next()?);
    let (bits, count) = match kind {
        Kind::Float => (next(Format::Single)?, 1),
        Kind::Double => (next(Format::Double)?, 1),
        Kind::Half => (next(Format::Half)?, 1),
        Kind::BFloat => (next(Format::BFloat)?, 1),
        Kind::Halves => (next(Format::Half)? << 16 | next(Format::Half)?, 2),
        Kind::BFloats => (next(Format::BFloat)? << 16 | next(Format::BFloat)?, 2),
        _ => return None,
    };
    Some((from_bits(kind, bits)?, count))
}

pub fn from_bits(kind: Kind, bits: u64) -> Option<Value> {
    Some(match kind {
        Kind::Float => Value::Float(bits.try_into().ok()?),
        Kind::Double => Value::Double(bits),
        Kind::Half => Value::Half(bits.try_into().ok()?),
        Kind::BFloat => Value::BFloat(bits.try_into().ok()?),
        Kind::Halves => Value::Halves(bits.try_into().ok()?),
        Kind::BFloats => Value::BFloats(bits.try_into().ok()?),
        _ => return None,
    })
}

/// The bits of an immediate whose text does not give them, because it has a NaN with a payload of its own.
pub fn hidden_bits(value: Value) -> Option<u64> {
    let kind = match value {
        Value::Float(_) => Kind::Float,
        Value::Double(_) => Kind::Double,
        Value::Half(_) => Kind::Half,
        Value::BFloat(_) => Kind::BFloat,
        Value::Halves(_) => Kind::Halves,
        Value::BFloats(_) => Kind::BFloats,
        _ => return None,
    };
    let (plain, _) = parse(kind, print(value).iter().map(String::as_str))?;
    value.bits().filter(|_| plain != value)
}
