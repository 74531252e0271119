//! Fermi's floating-point arithmetic.

use gpuc_isa_fermi::{Instruction, Key, Mod, Opcode, Operand};

use super::kernel::Decoder;
use super::operands::{immediate, mode, outcomes};
use crate::emit::compare::Compared;
use crate::emit::float::Mode;
use crate::engine::{Kind, lanes_of};
use crate::numeric::approximate::Function;
use crate::numeric::float::{Format, Operation};
use crate::program::{Cond, Pair, Reg};

impl Decoder<'_> {
    pub fn single(&mut self, it: &Instruction) -> Option<()> {
        let to = self.result(it);
        let mode = mode(it);
        match it.opcode {
            Opcode::Fadd | Opcode::Fadd32i => {
                let second = &it.operands[2];
                let terms = [self.float(&it.operands[1]), self.float(&Operand { negate: false, ..*second })];
                self.builder.single(if second.negate { Operation::Sub } else { Operation::Add }, to, &terms, mode);
            }
            Opcode::Fmnmx => {
                let values = [self.float(&it.operands[1]), self.float(&it.operands[2])];
                let least = self.condition(&it.operands[3]);
                self.builder.single_with(to, &values, mode, |builder, to, values| match least {
                    Cond::ALWAYS => builder.emit(Kind::MinF32, &[to], values),
                    Cond::NEVER => builder.emit(Kind::MaxF32, &[to], values),
                    _ => {
                        let [min, max] = [Kind::MinF32, Kind::MaxF32].map(|kind| builder.compute(kind, values));
                        builder.select(to, least, min, max);
                    }
                });
            }
            // Only `MUFU` reads the hardware's reduced form, so passing the value on unchanged is enough.
            Opcode::Rro => {
                let value = self.float(&it.operands[1]);
                self.builder.copy(to, value);
            }
            Opcode::Mufu => self.special_function(it, to),
            Opcode::Fswz => self.across_quad(it, to),
            _ => self.multiplication(it, to),
        }
        self.float_flags(it, Format::F32, [to, Reg::ZERO]);
        Some(())
    }

    fn multiplication(&mut self, it: &Instruction, to: Reg) {
        let values: Vec<Reg> = it.operands[1..].iter().map(|operand| self.float(operand)).collect();
        let mode = mode(it);
        let scales =
            [(Mod::D2, 0.5), (Mod::D4, 0.25), (Mod::D8, 0.125), (Mod::M2, 2.0), (Mod::M4, 4.0), (Mod::M8, 8.0)];
        let scale = scales.into_iter().find(|(name, _)| *name == it.get(Key::Mode)).map_or(1.0, |(_, scale)| scale);
        self.builder.scaled_product(to, &values, mode, scale, it.has(Mod::Fmz));
    }

    fn special_function(&mut self, it: &Instruction, to: Reg) {
        let value = self.float(&it.operands[1]);
        let seed = self.settings.disturb;
        let function = match it.get(Key::Operation) {
            Mod::Cos => Function::Cos,
            Mod::Sin => Function::Sin,
            Mod::Ex2 => Function::Exp2,
            Mod::Lg2 => Function::Log2,
            Mod::Rcp | Mod::Rcp64h => Function::Reciprocal,
            _ => Function::Rsqrt,
        };
        match it.get(Key::Operation) {
            Mod::Rcp64h | Mod::Rsq64h => {
                self.builder.scalar32(to, &[value], move |[x, ..]| function.high_word(x, seed))
            }
            _ => self.builder.approximate(function, to, value, Mode { flush: true, ..mode(it) }, seed),
        }
    }

    /// Decodes an operation across a quad. Its first operand comes from a fixed lane of the quad, or from the lane
    /// beside or below.
    fn across_quad(&mut self, it: &Instruction, to: Reg) {
        let values = [self.word(&it.operands[1], 0), self.word(&it.operands[2], 0)];
        let mode = mode(it);
        let source = immediate(&it.operands[3]) as usize;
        let operations = immediate(&it.operands[4]);
        self.builder.custom(&[to], &values, move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let from = if source < 4 { lane & !3 | source } else { lane ^ (1 + source % 2) };
                let flushed = |bits: u64| if mode.flush { Format::F32.flush(bits) } else { bits };
                let [a, b] = [inputs[0][from], inputs[1][lane]].map(|bits| flushed(bits.into()));
                outputs[0][lane] = flushed(match operations >> (6 - 2 * (lane % 4)) & 3 {
                    0 => Format::F32.compute(Operation::Add, [a, b, 0], mode.rounding),
                    1 => Format::F32.compute(Operation::Sub, [b, a, 0], mode.rounding),
                    2 => Format::F32.compute(Operation::Sub, [a, b, 0], mode.rounding),
                    _ => b,
                }) as u32;
            }
            Ok(())
        });
    }

    pub fn double(&mut self, it: &Instruction) -> Option<()> {
        let count = if it.opcode == Opcode::Dfma { 3 } else { 2 };
        let mut values: Vec<Pair> = it.operands[1..=count].iter().map(|operand| self.wide_float(operand)).collect();
        let wanted = [0, 1].map(|half| self.target(&it.operands[0], half));
        let to = if it.has(Mod::Cc) { self.builder.scratch_pair() } else { wanted };
        match it.opcode {
            Opcode::Dadd => self.builder.double(Operation::Add, to, &values, mode(it).rounding),
            Opcode::Dmul => self.builder.double(Operation::Mul, to, &values, mode(it).rounding),
            Opcode::Dfma => self.builder.double(Operation::Fma, to, &values, mode(it).rounding),
            _ => {
                let least = self.condition(&it.operands[3]);
                values.push([self.builder.number_if(least, 1), Reg::ZERO]);
                self.builder.scalar(to, &values, |[a, b, least, _]| Format::F64.extreme(least == 0, a, b));
            }
        }
        if it.has(Mod::Cc) {
            self.float_flags(it, Format::F64, to);
            self.builder.copy_pair(wanted, to);
        }
        Some(())
    }

    fn comparand(&mut self, it: &Instruction, position: usize) -> Pair {
        let value = self.float(&it.operands[position]);
        [self.builder.flushed(value, it.has(Mod::Ftz)), Reg::ZERO]
    }

    pub fn float_comparison(&mut self, it: &Instruction) -> Option<()> {
        let first = if matches!(it.opcode, Opcode::Fsetp | Opcode::Dsetp) { 2 } else { 1 };
        match it.opcode {
            Opcode::Fcmp => {
                let to = self.result(it);
                let tested = self.comparand(it, 3);
                let holds = self.builder.compared(outcomes(it), Compared::Single, tested, [Reg::ZERO; 2]);
                let [yes, no] = [1, 2].map(|position| self.word(&it.operands[position], 0));
                self.builder.select(to, holds, yes, no);
            }
            Opcode::Fset | Opcode::Fsetp => {
                let [a, b] = [first, first + 1].map(|position| self.comparand(it, position));
                self.set_by_comparing(it, Compared::Single, a, b);
            }
            _ => {
                let [a, b] = [first, first + 1].map(|position| self.wide_float(&it.operands[position]));
                self.set_by_comparing(it, Compared::Double, a, b);
            }
        }
        Some(())
    }
}
