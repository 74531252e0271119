//! Conversions among integers and floats. An integer result is extended to 64 bits.

use super::float::Mode;
use crate::engine::Kind;
use crate::numeric::bits::Int;
use crate::numeric::float::{Format, Rounding};
use crate::program::{Builder, Pair, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Int(Int),
    Float(Format),
}

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub to: Number,
    pub from: Number,
    /// The rounding and flushing mode. Only single precision is flushed.
    pub mode: Mode,
    /// A float is rounded to a whole number.
    pub whole: bool,
}

impl Conversion {
    pub fn apply(&self, bits: u64) -> u64 {
        let Mode { rounding, flush, saturate } = self.mode;
        let flushed = |format: Format, bits| if flush && format == Format::F32 { format.flush(bits) } else { bits };
        let result = match (self.to, self.from) {
            (Number::Int(to), Number::Int(from)) => return to.saturate(from.value(bits)) as u64,
            (Number::Int(to), Number::Float(from)) => {
                let value = rounding.to_integer(from.decode(flushed(from, bits)));
                let nan_is_top_bit = to.width == 64 || from == Format::F64;
                return match value.is_nan() && nan_is_top_bit {
                    true => to.value(1 << (to.width - 1)) as u64,
                    false => to.saturate(value as i128) as u64,
                };
            }
            (Number::Float(to), Number::Int(from)) => (to, to.encode_integer(from.value(bits), rounding)),
            (Number::Float(to), Number::Float(from)) => {
                let value = from.decode(flushed(from, bits));
                (to, flushed(to, to.encode(if self.whole { rounding.to_integer(value) } else { value }, rounding)))
            }
        };
        if saturate { result.0.saturate(result.1) } else { result.1 }
    }
}

impl Builder {
    pub fn convert(&mut self, to: Pair, value: Pair, conversion: Conversion) {
        const SINGLE: Number = Number::Float(Format::F32);
        const DOUBLE: Number = Number::Float(Format::F64);
        let Conversion { mode, whole, .. } = conversion;
        let nearest = mode.rounding == Rounding::Nearest;
        let to_whole =
            [Kind::NearestF32, Kind::TruncateF32, Kind::FloorF32, Kind::CeilingF32][mode.rounding as usize % 4];
        match (conversion.to, conversion.from) {
            (Number::Int(wanted), Number::Int(given)) if !mode.saturate => {
                let keeps_value = wanted.width > given.width && (wanted.signed || !given.signed);
                let value = if wanted.width > given.width { self.extend(value, given) } else { value };
                let value = if keeps_value { value } else { self.extend(value, wanted) };
                self.copy_pair(to, value);
            }
            (SINGLE, Number::Int(given)) if given.width <= 32 && nearest && !mode.saturate => {
                let value = self.field(value[0], 0, given);
                let fits_signed = given != Int::U32;
                self.emit(if fits_signed { Kind::SignedToF32 } else { Kind::UnsignedToF32 }, &to[..1], &[value]);
            }
            (DOUBLE, Number::Int(Int::S32)) if !mode.saturate => self.emit(Kind::SignedToF64, &to, &value[..1]),
            (Number::Int(wanted), SINGLE) if wanted.width == 32 => {
                let value = self.flushed(value[0], mode.flush);
                let value = if mode.rounding == Rounding::Zero { value } else { self.compute(to_whole, &[value]) };
                let result =
                    self.compute(if wanted.signed { Kind::F32ToSigned } else { Kind::F32ToUnsigned }, &[value]);
                let result = self.extend([result, Reg::ZERO], wanted);
                self.copy_pair(to, result);
            }
            (SINGLE, SINGLE) => self.single_with(to[0], &value[..1], mode, |builder, to, value| {
                builder.emit(if whole { to_whole } else { Kind::Move }, &[to], value);
            }),
            (DOUBLE, SINGLE) if !mode.saturate && !whole => {
                let value = self.flushed(value[0], mode.flush);
                self.emit(Kind::F32ToF64, &to, &[value]);
            }
            (SINGLE, DOUBLE) if nearest && !whole => {
                self.single_with(to[0], &[], mode, |builder, to, _| builder.emit(Kind::F64ToF32, &[to], &value));
            }
            _ => self.scalar(to, &[value], move |[bits, ..]| conversion.apply(bits)),
        }
    }
}
