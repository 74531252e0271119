//! Conversions to and from the narrow floats of machine learning, and the minimum and maximum with their options.

use super::bits::low_bits;
use super::float::{Format, Rounding};

/// What one part of a packed value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Float(Format),
    /// `ue8m0`: a power of two, as a biased exponent alone.
    Scale,
}

impl Element {
    /// The bits that the element takes in a register. A 6-bit float takes a byte.
    pub fn width(self) -> u32 {
        match self {
            Element::Float(Format::TF32) => 32,
            Element::Float(format) => format.width().next_power_of_two(),
            Element::Scale => 8,
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Element::Float(Format::TF32) => Format::TF32.decode(bits >> 13 & low_bits(19)),
            Element::Float(format) => format.decode(bits & low_bits(format.width())),
            Element::Scale if bits as u8 == u8::MAX => f64::NAN,
            Element::Scale => 2f64.powi(i32::from(bits as u8) - 127),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Narrowing {
    pub to: Element,
    pub from: Element,
    pub rounding: Rounding,
    /// A negative result becomes zero.
    pub rectifies: bool,
    /// An overflow gives the greatest finite value.
    pub stays_finite: bool,
}

impl Narrowing {
    pub fn one(&self, bits: u64) -> u64 {
        let value = self.from.decode(bits);
        let Element::Float(to) = self.to else { return self.scale(value) };
        let mut bits = to.encode(value, self.rounding);
        if self.stays_finite && !value.is_nan() {
            bits = bits & to.sign() | (bits & !to.sign()).min(to.greatest());
        }
        let bits = if self.rectifies { rectified(to, bits) } else { bits };
        if to == Format::TF32 { bits << 13 } else { bits }
    }

    pub fn two(&self, high: u64, low: u64) -> u64 {
        self.one(high) << self.to.width() | self.one(low)
    }

    /// Converts both parts of a packed value.
    pub fn packed(&self, bits: u64) -> u64 {
        self.two(bits >> self.from.width(), bits)
    }

    fn scale(&self, value: f64) -> u64 {
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i64 - 1023 + 127;
        let exponent = exponent + i64::from(self.rounding == Rounding::Up && value.to_bits() << 12 != 0);
        if value.is_nan() { 0xff } else { exponent.clamp(0, 0xff - i64::from(self.stays_finite)) as u64 }
    }
}

/// Turns a negative number into zero.
pub fn rectified(format: Format, bits: u64) -> u64 {
    if bits & format.sign() != 0 { 0 } else { bits }
}

/// A minimum or a maximum.
#[derive(Clone, Copy, Debug)]
pub struct Extreme {
    pub format: Format,
    pub greatest: bool,
    /// A NaN wins over a number.
    pub keeps_nan: bool,
    pub absolute: bool,
    /// The result's sign is the exclusive or of the operands'.
    pub xor_sign: bool,
}

impl Extreme {
    pub fn of(&self, a: u64, b: u64) -> u64 {
        let format = self.format;
        let is_nan = |bits| format.decode(bits).is_nan();
        let cleared = if self.absolute { format.sign() } else { 0 };
        match format.extreme(self.greatest, a & !cleared, b & !cleared) {
            _ if self.keeps_nan && (is_nan(a) || is_nan(b)) => format.sign() - 1,
            result if self.xor_sign && !is_nan(result) => result | (a ^ b) & format.sign(),
            result => result,
        }
    }
}
