//! Arithmetic in single and double precision.

use gpuc_isa_modern::{Opcode, Operand, Value};

use super::current::Current;
use super::kernel::Decoder;
use super::operands::unselected;
use crate::emit::compare::Compared;
use crate::emit::float::Mode;
use crate::engine::Kind;
use crate::numeric::approximate::Function;
use crate::numeric::float::{Format, Operation, Rounding};
use crate::numeric::narrow::Extreme;
use crate::program::{Cond, Pair, Reg};

const SCALES: [(&str, f64); 6] = [("D2", 0.5), ("D4", 0.25), ("D8", 0.125), ("M2", 2.0), ("M4", 4.0), ("M8", 8.0)];

impl Decoder<'_> {
    /// One of the two halves in an operand, as a single with the operand's signs.
    pub fn widened(&mut self, operand: &Operand, format: Format) -> Option<Reg> {
        let position = match operand.selector {
            "" | "H0" | "H0_H0" => 0,
            "H1" | "H1_H1" => 16,
            _ => return None,
        };
        let word = self.raw(operand, 0)?;
        let single =
            if matches!(operand.value, Value::Float(_)) { word } else { self.builder.widened(word, position, format) };
        Some(self.builder.with_sign(single, operand.absolute, operand.negate))
    }

    /// One of the two singles that an operand of `FADD2` and its like stands for.
    fn part_of_pair(&mut self, operand: &Operand, half: usize) -> Option<Reg> {
        let further = match operand.selector {
            "F32x2.HI_LO" => half,
            "F32x2.LO_HI" => 1 - half,
            "F32" | "" => 0,
            _ => return None,
        };
        let word = self.raw(operand, further)?;
        Some(self.builder.with_sign(word, operand.absolute, operand.negate))
    }

    pub fn single_arithmetic(&mut self, it: &Current) -> Option<()> {
        use Opcode::*;
        let is_sum = matches!(it.opcode, FADD | FADD2 | FHADD);
        let zero_wins = it.has("FMZ");
        let scale = it.choice(&SCALES).unwrap_or(1.0);
        let mut mode = it.mode();
        mode.flush |= zero_wins;
        let mut operands: Vec<Operand> = it.values().into_iter().copied().collect();
        // The commonest negations have a handler that includes them.
        let subtracts = is_sum && std::mem::take(&mut operands.get_mut(1)?.negate);
        let is_plain_fma = it.opcode == FFMA && mode.rounding == Rounding::Nearest && !zero_wins;
        let negates = is_plain_fma
            && std::mem::take(&mut operands.get_mut(0)?.negate) != std::mem::take(&mut operands.get_mut(1)?.negate);
        let format = if it.has("BF16") { Format::BF16 } else { Format::F16 };
        let mut results = Vec::new();
        for half in 0..if matches!(it.opcode, FADD2 | FMUL2 | FFMA2) { 2 } else { 1 } {
            let value = |(position, operand): (usize, &Operand)| match it.opcode {
                FADD2 | FMUL2 | FFMA2 => self.part_of_pair(operand, half),
                FHADD | FHFMA if position + 1 < operands.len() => self.widened(operand, format),
                _ => self.float(operand),
            };
            let values: Vec<Reg> = operands.iter().enumerate().map(value).collect::<Option<_>>()?;
            let to = self.builder.scratch();
            if is_sum {
                self.builder.single(if subtracts { Operation::Sub } else { Operation::Add }, to, &values, mode);
            } else if negates {
                self.builder.single_with(to, &values, mode, |builder, to, values| {
                    builder.emit(Kind::NegatedFmaF32, &[to], values)
                });
            } else {
                self.builder.scaled_product(to, &values, mode, scale, zero_wins);
            }
            results.push(to);
        }
        self.set_result(it, &results)
    }

    /// The options of a minimum or a maximum, and its operands. `.XORSIGN` needs the signs that `|a|` would drop.
    pub fn extreme_options(it: &Current, format: Format) -> Option<(Extreme, Vec<Operand>)> {
        let xor_sign = it.has("XORSIGN");
        let mut operands: Vec<Operand> = it.values().into_iter().copied().collect();
        for operand in operands.iter_mut().filter(|_| xor_sign) {
            if operand.absolute && operand.negate {
                return None;
            }
            operand.absolute = false;
        }
        Some((Extreme { format, greatest: false, keeps_nan: it.has("NAN"), absolute: xor_sign, xor_sign }, operands))
    }

    /// Decodes the minima and maxima. A true predicate asks for the minimum.
    pub fn single_extreme(&mut self, it: &Current) -> Option<()> {
        let (extreme, operands) = Self::extreme_options(it, Format::F32)?;
        let values: Vec<Reg> = operands.iter().map(|operand| self.float(operand)).collect::<Option<_>>()?;
        let least = self.nth_condition(it, 0)?;
        let to = self.result(it)?;
        self.builder.single_with(to, &values, it.mode(), |builder, to, values| {
            let is_plain = !(extreme.keeps_nan || extreme.xor_sign) && values.len() == 2;
            if is_plain && least.reg == Reg::ZERO {
                return builder.emit(if least == Cond::ALWAYS { Kind::MinF32 } else { Kind::MaxF32 }, &[to], values);
            }
            let count = values.len();
            let reads = [&[builder.number_if(least, 1)], values].concat();
            builder.scalar32(to, &reads, move |values| {
                let extreme = Extreme { greatest: values[0] == 0, ..extreme };
                values[2..=count].iter().fold(values[1], |a, &b| extreme.of(a.into(), b.into()) as u32)
            });
        });
        Some(())
    }

    pub fn single_test(&mut self, it: &Current) -> Option<()> {
        let [a, b] = it.sources()?;
        let flush = it.has("FTZ");
        let [a, b] = [self.float(a)?, self.float(b)?].map(|value| [self.builder.flushed(value, flush), Reg::ZERO]);
        match it.opcode {
            Opcode::FSETP => return self.set_by_comparing(it, Compared::Single, a, b),
            Opcode::FCHK => {
                let to = self.predicate_targets(it)[0];
                self.builder.emit(Kind::IsHardQuotientF32, &[to], &[a[0], b[0]]);
            }
            Opcode::FSEL => {
                let to = self.result(it)?;
                self.builder.select(to, self.nth_condition(it, 0)?, a[0], b[0]);
            }
            _ => {
                let test = self.builder.compared(it.outcomes()?, Compared::Single, a, b);
                let holds = self.builder.joined(test, it.join()?, self.nth_condition(it, 0)?);
                let result = self.builder.number_if(holds, if it.has("BF") { 1f32.to_bits() } else { !0 });
                return self.set_result(it, &[result]);
            }
        }
        Some(())
    }

    pub fn special_function(&mut self, it: &Current) -> Option<()> {
        use Function::*;
        let [operand] = it.sources()?;
        let to = self.result(it)?;
        let seed = self.linked.settings.disturb;
        if let Some(function) = it.choice(&[("RCP64H", Reciprocal), ("RSQ64H", Rsqrt)]) {
            let high =
                if matches!(operand.value, Value::Double(_)) { self.raw(operand, 1)? } else { self.float(operand)? };
            self.builder.scalar32(to, &[high], move |[x, ..]| function.high_word(x, seed));
            return Some(());
        }
        let names = [
            ("RCP", Reciprocal),
            ("RSQ", Rsqrt),
            ("SQRT", Sqrt),
            ("EX2", Exp2),
            ("LG2", Log2),
            ("TANH", Tanh),
            ("SIN", Sin),
            ("COS", Cos),
        ];
        let function = it.choice(&names)?;
        if let Some(format) = it.choice(&[("F16", Format::F16), ("BF16", Format::BF16)]) {
            let value = self.widened(operand, format).filter(|_| matches!(function, Exp2 | Tanh))?;
            let flushes = format == Format::BF16 && function == Exp2;
            self.builder.scalar32(to, &[value], move |[x, ..]| {
                let bits = format.encode(function.exact(f32::from_bits(x).into()), Rounding::Nearest);
                (if flushes { format.flush(bits) } else { bits }) as u32
            });
            return Some(());
        }
        let value = self.float(&unselected(operand)).filter(|_| operand.selector.is_empty())?;
        let value = if matches!(function, Sin | Cos) { self.builder.radians(value) } else { value };
        self.builder.approximate(function, to, value, Mode { flush: function != Tanh, ..Mode::default() }, seed);
        Some(())
    }

    pub fn double_precision(&mut self, it: &Current) -> Option<()> {
        let values: Vec<Pair> = it.values().into_iter().map(|operand| self.double(operand)).collect::<Option<_>>()?;
        let operation = match it.opcode {
            Opcode::DADD => Operation::Add,
            Opcode::DMUL => Operation::Mul,
            Opcode::DFMA => Operation::Fma,
            _ => return self.double_comparison(it, values.try_into().ok()?),
        };
        let to = self.result_pair(it, 2)?;
        self.builder.double(operation, to, &values, it.rounding());
        Some(())
    }

    /// With `.MIN` or `.MAX`, the first result says that `a` is the one to take, and the second that both are NaN.
    fn double_comparison(&mut self, it: &Current, [a, b]: [Pair; 2]) -> Option<()> {
        let Some(greatest) = it.choice(&[("MIN", false), ("MAX", true)]) else {
            return self.set_by_comparing(it, Compared::Double, a, b);
        };
        let found = self.builder.scratch_pair();
        self.builder.scalar(found, &[a, b], move |[a, b, ..]| match [a, b].map(|bits| f64::from_bits(bits).is_nan()) {
            [true, true] => 1 << 32,
            _ => (Format::F64.extreme(greatest, a, b) == a).into(),
        });
        let results = found.map(|word| self.builder.is_nonzero(word));
        let to = self.predicate_targets(it);
        self.builder.set_predicates(to, results, it.join()?, self.nth_condition(it, 0)?);
        Some(())
    }
}
