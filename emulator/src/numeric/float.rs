//! Floating point in every format and rounding mode.
//!
//! Formats narrower than a double are computed in a double that is rounded to odd, and then rounded once more,
//! which gives the correctly rounded result.

use std::cmp::Ordering;

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Nearest,
    Zero,
    Down,
    Up,
    /// To nearest, with ties away from zero.
    Away,
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::Zero => value.trunc(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
            Rounding::Away => value.round(),
        }
    }

    /// Corrects a result rounded to nearest, given how the exact one compares with it.
    fn adjust(self, nearest: f64, exact: Ordering) -> f64 {
        match (self, exact) {
            (Rounding::Down, Ordering::Less) => nearest.next_down(),
            (Rounding::Up, Ordering::Greater) => nearest.next_up(),
            (Rounding::Zero, Ordering::Less) if nearest > 0.0 => nearest.next_down(),
            (Rounding::Zero, Ordering::Greater) if nearest < 0.0 => nearest.next_up(),
            _ => nearest,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent: u32,
    pub fraction: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Sqrt,
}

impl Format {
    pub const F64: Format = Format { exponent: 11, fraction: 52 };
    pub const F32: Format = Format { exponent: 8, fraction: 23 };
    pub const F16: Format = Format { exponent: 5, fraction: 10 };
    pub const BF16: Format = Format { exponent: 8, fraction: 7 };
    /// TF32, which is stored in the top 19 bits of a word.
    pub const TF32: Format = Format { exponent: 8, fraction: 10 };
    pub const E5M2: Format = Format { exponent: 5, fraction: 2 };
    /// E4M3, which has no infinity, and one NaN for each sign.
    pub const E4M3: Format = Format { exponent: 4, fraction: 3 };

    /// The 6-bit and 4-bit floats, which have neither an infinity nor a NaN.
    pub const E3M2: Format = Format { exponent: 3, fraction: 2 };
    pub const E2M3: Format = Format { exponent: 2, fraction: 3 };
    pub const E2M1: Format = Format { exponent: 2, fraction: 1 };

    pub fn width(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub fn sign(self) -> u64 {
        1 << (self.width() - 1)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The bits of the greatest finite value.
    pub fn greatest(self) -> u64 {
        match self {
            Format::E4M3 => 0x7e,
            _ if self.width() < 8 => self.sign() - 1,
            _ => self.sign() - (1 << self.fraction) - 1,
        }
    }

    /// The bits of what an overflow gives: infinity, or in a format without it NaN, or else the greatest value.
    fn overflow(self) -> u64 {
        (self.greatest() + 1).min(self.sign() - 1)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction).contains(&(bits & (self.sign() - 1)))
    }

    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign() } else { bits }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Format::F64 => return f64::from_bits(bits),
            Format::F32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let magnitude = bits & (self.sign() - 1);
        let exponent = magnitude >> self.fraction;
        let fraction = magnitude & ((1 << self.fraction) - 1);
        let value = if magnitude <= self.greatest() {
            let significand = fraction | u64::from(exponent != 0) << self.fraction;
            significand as f64 * power_of_two(exponent.max(1) as i32 - self.bias() - self.fraction as i32)
        } else if fraction == 0 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign() != 0 { -value } else { value }
    }

    /// Rounds a value to this format. A NaN becomes the canonical one, except in a double.
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        if self == Format::F64 {
            return value.to_bits();
        }
        if value.is_nan() {
            return self.sign() - 1;
        }
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value.is_infinite() {
            return sign | self.overflow();
        }
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(1 - self.bias());
        let significand = rounding.to_integer(value * power_of_two(self.fraction as i32 - exponent)).abs() as u64;
        // The significand's leading one adds itself to the exponent.
        let magnitude = (((exponent + self.bias() - 1) as u64) << self.fraction) + significand;
        let stays_finite = matches!((rounding, sign), (Rounding::Zero, _) | (Rounding::Down, 0) | (Rounding::Up, 1..));
        sign | magnitude.min(if stays_finite { self.greatest() } else { self.overflow() })
    }

    pub fn encode_integer(self, value: i128, rounding: Rounding) -> u64 {
        let nearest = value as f64;
        let exact = value.cmp(&(nearest as i128));
        match self {
            Format::F64 => rounding.adjust(nearest, exact).to_bits(),
            _ => self.encode(to_odd(nearest, exact), rounding),
        }
    }

    pub fn compute(self, operation: Operation, operands: [u64; 3], rounding: Rounding) -> u64 {
        let [a, b, c] = operands.map(|bits| self.decode(bits));
        if self == Format::F64 {
            return double(operation, [a, b, c], rounding).to_bits();
        }
        // A product is exact. A quotient or a root is never close enough to a boundary for two roundings to matter.
        let value = match operation {
            Operation::Add => sum_to_odd(a, b, rounding),
            Operation::Sub => sum_to_odd(a, -b, rounding),
            Operation::Mul => a * b,
            Operation::Fma => sum_to_odd(a * b, c, rounding),
            Operation::Div => a / b,
            Operation::Sqrt => a.sqrt(),
        };
        self.encode(value, rounding)
    }

    /// The minimum or the maximum. A NaN loses to a number, and -0 is less than +0.
    pub fn extreme(self, greatest: bool, a: u64, b: u64) -> u64 {
        match (self.decode(a), self.decode(b)) {
            (x, y) if x.is_nan() && y.is_nan() => self.encode(x + y, Rounding::Nearest),
            (x, y) if y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_gt() == greatest) => a,
            _ => b,
        }
    }

    /// Clamps to 0 to 1. A NaN gives 0.
    pub fn saturate(self, bits: u64) -> u64 {
        let value = self.decode(bits);
        self.encode(if value > 0.0 { value.min(1.0) } else { 0.0 }, Rounding::Nearest)
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Rounds to odd: of the two doubles around an inexact result, it picks the odd one.
fn to_odd(nearest: f64, exact: Ordering) -> f64 {
    match exact {
        Ordering::Less if nearest.to_bits() & 1 == 0 => nearest.next_down(),
        Ordering::Greater if nearest.to_bits() & 1 == 0 => nearest.next_up(),
        _ => nearest,
    }
}

fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    // Knuth's two-sum gives the exact error.
    let part = sum - a;
    let error = (a - (sum - part)) + (b - part);
    to_odd(sum, error.partial_cmp(&0.0).unwrap_or(Ordering::Equal))
}

fn double(operation: Operation, operands: [f64; 3], rounding: Rounding) -> f64 {
    let [a, b, c] = operands.map(|value| Double::from_bits(value.to_bits().into()));
    let round = match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Zero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::Away => Round::NearestTiesToAway,
    };
    let result = match operation {
        Operation::Add => a.add_r(b, round),
        Operation::Sub => a.sub_r(b, round),
        Operation::Mul => a.mul_r(b, round),
        Operation::Fma => a.mul_add_r(b, c, round),
        Operation::Div => a.div_r(b, round),
        Operation::Sqrt => return double_root(operands[0], rounding),
    };
    f64::from_bits(result.value.to_bits() as u64)
}

fn double_root(value: f64, rounding: Rounding) -> f64 {
    // The value is scaled, so that the residual cannot underflow.
    let scale = if value < power_of_two(-800) { 200 } else { 0 };
    let scaled = value * power_of_two(2 * scale);
    let root = scaled.sqrt();
    let residual = (-root).mul_add(root, scaled);
    rounding.adjust(root, residual.partial_cmp(&0.0).unwrap_or(Ordering::Equal)) * power_of_two(-scale)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rustc_apfloat::ieee::{BFloat, Half, Single};

    use super::*;

    const MODES: [(Rounding, Round); 4] = [
        (Rounding::Nearest, Round::NearestTiesToEven),
        (Rounding::Zero, Round::TowardZero),
        (Rounding::Down, Round::TowardNegative),
        (Rounding::Up, Round::TowardPositive),
    ];

    fn agrees_with_llvm<F: Float>(format: Format, operands: [u64; 3], integer: i64) {
        let operands = operands.map(|bits| bits & (2 * format.sign() - 1));
        let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
        let canonical = |value: F| if value.is_nan() { format.sign() - 1 } else { value.to_bits() as u64 };
        for (rounding, round) in MODES {
            for (operation, expected) in [
                (Operation::Add, a.add_r(b, round)),
                (Operation::Sub, a.sub_r(b, round)),
                (Operation::Mul, a.mul_r(b, round)),
                (Operation::Div, a.div_r(b, round)),
                (Operation::Fma, a.mul_add_r(b, c, round)),
            ] {
                let got = format.compute(operation, operands, rounding);
                assert_eq!(got, canonical(expected.value), "{operation:?} {rounding:?} {operands:x?}");
            }
            assert_eq!(
                format.encode_integer(integer.into(), rounding),
                canonical(F::from_i128_r(integer.into(), round).value)
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn narrow_formats_round_as_llvm_does(operands: [u64; 3], integer: i64, shift in 0..64) {
            agrees_with_llvm::<Single>(Format::F32, operands, integer >> shift);
            agrees_with_llvm::<Half>(Format::F16, operands, integer >> shift);
            agrees_with_llvm::<BFloat>(Format::BF16, operands, integer >> shift);
        }
    }

    #[test]
    fn roots_of_doubles_bracket_the_exact_one() {
        assert_eq!(double_root(2.0, Rounding::Up), std::f64::consts::SQRT_2);
        assert_eq!(double_root(2.0, Rounding::Zero), std::f64::consts::SQRT_2.next_down());
        assert_eq!(double_root(f64::from_bits(4), Rounding::Down), power_of_two(-536));
    }
}
