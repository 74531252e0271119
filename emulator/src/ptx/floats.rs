//! PTX's arithmetic in single and double precision.

use std::num::FpCategory;

use gpuc_isa_ptx::Ty;

use super::Decoded;
use super::halves::format_of;
use super::instruction::Current;
use super::kernel::Decoder;
use crate::engine::Kind;
use crate::numeric::approximate::Function;
use crate::numeric::float::{Format, Operation};
use crate::numeric::narrow::Extreme;
use crate::program::{Pair, Reg};

pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => Operation::Add,
        "sub" => Operation::Sub,
        "mul" => Operation::Mul,
        "mad" | "fma" => Operation::Fma,
        "div" | "rcp" => Operation::Div,
        "sqrt" => Operation::Sqrt,
        _ => return None,
    })
}

pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "rcp" => Function::Reciprocal,
        "sqrt" => Function::Sqrt,
        "rsqrt" => Function::Rsqrt,
        "sin" => Function::Sin,
        "cos" => Function::Cos,
        "lg2" => Function::Log2,
        "ex2" => Function::Exp2,
        "tanh" => Function::Tanh,
        _ => return None,
    })
}

/// `min` or `max` with all their modifiers but `.ftz`.
pub fn extreme(it: &Current, format: Format) -> impl Fn(u64, u64) -> u64 + use<> {
    let extreme = Extreme {
        format,
        greatest: it.name() == "max" || it.has("max"),
        keeps_nan: it.has("NaN"),
        absolute: it.has("abs"),
        xor_sign: it.has("xorsign"),
    };
    move |a, b| extreme.of(a, b)
}

impl<'a> Decoder<'a> {
    pub fn float(&mut self, it: &Current<'a>) -> Decoded {
        let to = self.destination(it)?;
        let mut operands = self.sources(it)?;
        let format = if it.ty() == Ty::F64 { Format::F64 } else { Format::F32 };
        if it.name() == "rcp" && !it.has("approx") {
            operands.insert(0, self.builder.constant_pair(format.encode_integer(1, Default::default())));
        }
        match it.name() {
            "testp" => self.classify(it, format, to[0], operands[0]),
            "abs" | "neg" | "copysign" => self.set_sign(it, to, &operands),
            _ if format == Format::F32 => {
                self.single(it, to[0], &operands.iter().map(|pair| pair[0]).collect::<Vec<_>>())
            }
            _ => self.double(it, to, &operands),
        }
        Ok(())
    }

    /// Decodes arithmetic on two singles in a pair, or on a single and narrower factors or terms.
    pub fn mixed_float(&mut self, it: &Current<'a>) -> Decoded {
        let to = self.destination(it)?;
        let mut operands = self.sources(it)?;
        if let Some((format, _)) = format_of(it.last_type()) {
            let narrow = operands.len() - 1;
            for operand in &mut operands[..narrow] {
                operand[0] = self.builder.widened(operand[0], 0, format);
            }
        }
        for half in 0..it.ty().bytes() as usize / 4 {
            self.single(it, to[half], &operands.iter().map(|pair| pair[half]).collect::<Vec<_>>());
        }
        Ok(())
    }

    fn single(&mut self, it: &Current<'a>, to: Reg, operands: &[Reg]) {
        let builder = &mut self.builder;
        let mode = it.mode();
        let seed = self.unit.settings.disturb;
        match (function(it.name()).filter(|_| it.has("approx")), operation(it.name())) {
            (Some(function), _) if it.has("2pi") => {
                let radians = builder.radians(operands[0]);
                builder.approximate(function, to, radians, mode, seed)
            }
            (Some(function), _) => builder.approximate(function, to, operands[0], mode, seed),
            (None, Some(Operation::Div)) if it.has("approx") => {
                builder.single_with(to, operands, mode, |builder, to, operands| {
                    // The reciprocal of a divisor beyond 2^126 underflows to zero. That of a denormal must not
                    // overflow, so the divisor is scaled.
                    builder.scalar32(to, operands, move |[a, b, ..]| {
                        let [a, b] = [a, b].map(f32::from_bits);
                        let scale = if b.is_subnormal() { 16_777_216.0 } else { 1.0 };
                        let inverse =
                            seed.map_or(1.0 / (b * scale), |seed| Function::Reciprocal.disturbed(b * scale, seed));
                        let inverse = if inverse.is_subnormal() { 0f32.copysign(b) } else { inverse };
                        Format::F32.encode((a * scale * inverse).into(), Default::default()) as u32
                    });
                })
            }
            (None, Some(operation)) => builder.single(operation, to, operands, mode),
            (None, None) => builder.single_with(to, operands, mode, |builder, to, operands| {
                if it.has("NaN") || it.has("abs") || operands.len() == 3 {
                    let extreme = extreme(it, Format::F32);
                    let count = operands.len();
                    builder.scalar32(to, operands, move |values| {
                        values[1..count].iter().fold(values[0], |a, &b| extreme(a.into(), b.into()) as u32)
                    });
                } else {
                    builder.emit(if it.name() == "min" { Kind::MinF32 } else { Kind::MaxF32 }, &[to], operands);
                }
            }),
        }
    }

    fn double(&mut self, it: &Current<'a>, to: Pair, operands: &[Pair]) {
        let builder = &mut self.builder;
        let mode = it.mode();
        let seed = self.unit.settings.disturb;
        match (function(it.name()).filter(|_| it.has("approx")), operation(it.name())) {
            (Some(function), _) if mode.flush => {
                builder
                    .scalar(to, operands, move |[x, ..]| u64::from(function.high_word((x >> 32) as u32, seed)) << 32);
            }
            (Some(function), _) => {
                builder.scalar(to, operands, move |[x, ..]| function.exact(f64::from_bits(x)).to_bits())
            }
            // ptxas takes `.ftz` on a rounded `rcp.f64`, and makes the same code as without it.
            (None, Some(operation)) => builder.double(operation, to, operands, mode.rounding),
            (None, None) => {
                let extreme = extreme(it, Format::F64);
                builder.scalar(to, operands, move |[a, b, ..]| extreme(a, b));
            }
        }
    }

    fn set_sign(&mut self, it: &Current<'a>, to: Pair, operands: &[Pair]) {
        let builder = &mut self.builder;
        let top = usize::from(it.ty() == Ty::F64);
        let mut value = operands[operands.len() - 1];
        value[top] = builder.flushed(value[top], it.has("ftz"));
        value[top] = builder.with_sign(value[top], it.name() != "neg", it.name() == "neg");
        if it.name() == "copysign" {
            let sign = builder.compute_with(Kind::And, operands[0][top], 1 << 31);
            value[top] = builder.compute(Kind::Or, &[value[top], sign]);
        }
        builder.copy_pair(to, value);
    }

    fn classify(&mut self, it: &Current<'a>, format: Format, to: Reg, value: Pair) {
        use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
        let classes: [&[FpCategory]; 6] = [
            &[Zero, Subnormal, Normal],
            &[Infinite],
            &[Zero, Subnormal, Normal, Infinite],
            &[Nan],
            &[Zero, Normal],
            &[Subnormal],
        ];
        let names = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
        let wanted = classes[it.opcode.choice(&names).unwrap_or(0)];
        let found = self.builder.scratch();
        self.builder.scalar([found, Reg::SINK], &[value], move |[bits, ..]| {
            wanted.contains(&if format.is_subnormal(bits) { Subnormal } else { format.decode(bits).classify() }).into()
        });
        self.builder.compare(Kind::Equal, true, to, &[found, Reg::ZERO]);
    }
}
