//! An instruction as nvdisasm prints it. What nvdisasm does not show follows the semicolon, in braces.

use std::fmt::{self, Write};

use crate::{Address, Constant, INSTRUCTION_BYTES, Instruction, Operand, PT, RZ, Shown, Value, float};

impl Instruction {
    /// The text of a decoded or parsed instruction that stands at `address`, without its control fields.
    pub fn text(&self, address: u64) -> String {
        self.text_with(address, &|_, _| None)
    }

    /// The same, where `symbol` may give a label or a relocation for the [number](Value::number) of the operand with
    /// this index.
    pub fn text_with(&self, address: u64, symbol: &dyn Fn(usize, &Operand) -> Option<String>) -> String {
        let mut text = String::with_capacity(48);
        self.write(&mut text, address, symbol).expect("a string takes any text");
        text
    }

    fn write(&self, out: &mut String, address: u64, symbol: &dyn Fn(usize, &Operand) -> Option<String>) -> fmt::Result {
        if !self.guard.is_always() {
            let predicate = Numbered(if self.guard.is_uniform { "UP" } else { "P" }, self.guard.predicate);
            write!(out, "@{}{predicate} ", if self.guard.invert { "!" } else { "" })?;
        }
        out.push_str(self.opcode.name());
        for modifier in &self.modifiers {
            write!(out, ".{modifier}")?;
        }
        let mut notes = Vec::new();
        let mut comma = "";
        for (index, operand) in self.operands.iter().enumerate() {
            let symbol = operand.value.number().and_then(|_| symbol(index, operand));
            let printed = Printed { operand, address, symbol: symbol.as_deref() };
            match operand.shown {
                Shown::Omitted if symbol.is_none() => continue,
                Shown::AfterComma | Shown::Omitted => write!(out, "{comma} {printed}")?,
                Shown::AfterSpace => write!(out, " {printed}")?,
                Shown::InNote(name) => notes.push(format!("{name}={printed}")),
            }
            notes.extend(float::hidden_bits(operand.value).map(|bits| format!("nan={bits:#x}")));
            comma = ",";
        }
        out.push_str(" ;");
        if notes.is_empty() { Ok(()) } else { write!(out, " {{{}}}", notes.join(", ")) }
    }
}

/// A register, with the prefix of its file.
struct Numbered(&'static str, u8);

impl fmt::Display for Numbered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Numbered(file @ ("R" | "UR"), RZ) => write!(f, "{file}Z"),
            Numbered(file @ ("P" | "UP"), PT) => write!(f, "{file}T"),
            Numbered(file, number) => write!(f, "{file}{number}"),
        }
    }
}

struct Printed<'a> {
    operand: &'a Operand,
    address: u64,
    symbol: Option<&'a str>,
}

impl Printed<'_> {
    fn number(&self, number: i64) -> String {
        match self.symbol {
            Some(symbol) => symbol.to_owned(),
            None => format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs()),
        }
    }

    /// The parts of a sum in brackets that follow its base.
    fn sum(&self, base: Option<String>, uniform: Option<u8>, offset: i32, is_empty_allowed: bool) -> String {
        let mut parts: Vec<_> =
            base.into_iter().chain(uniform.map(|number| Numbered("UR", number).to_string())).collect();
        if offset != 0 || self.symbol.is_some() || parts.is_empty() && !is_empty_allowed {
            parts.push(self.number(offset.into()));
        }
        if parts.is_empty() { "RZ".into() } else { parts.join("+") }
    }

    fn constant(&self, constant: Constant) -> String {
        let index = constant.index.filter(|&index| index != RZ).map(|index| Numbered("R", index).to_string());
        format!(
            "c[{:#x}][{}]",
            constant.bank,
            self.sum(index, constant.uniform, constant.offset, constant.index.is_some())
        )
    }

    fn memory(&self, address: Address) -> String {
        let selector = self.operand.selector;
        let base = address.base.filter(|&base| base != RZ || !selector.is_empty());
        let base =
            base.map(|base| format!("{}{}{selector}", Numbered("R", base), if selector.is_empty() { "" } else { "." }));
        let descriptor = address.descriptor.map(|number| format!("desc[{}]", Numbered("UR", number)));
        format!(
            "{}[{}]",
            descriptor.as_deref().unwrap_or(address.space),
            self.sum(base, address.uniform, address.offset, true)
        )
    }
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        if operand.invert {
            f.write_char(if matches!(operand.value, Value::Predicate(_) | Value::UniformPredicate(_)) {
                '!'
            } else {
                '~'
            })?;
        }
        let bar = if operand.absolute { "|" } else { "" };
        write!(f, "{}{bar}", if operand.negate { "-" } else { "" })?;
        match operand.value {
            Value::Register(number) => Numbered("R", number).fmt(f),
            Value::Uniform(number) => Numbered("UR", number).fmt(f),
            Value::Predicate(number) => Numbered("P", number).fmt(f),
            Value::UniformPredicate(number) => Numbered("UP", number).fmt(f),
            Value::Barrier(number) => Numbered("B", number).fmt(f),
            Value::Integer(number) if operand.width == 2 && self.symbol.is_none() => write!(f, "{number:#x}"),
            Value::Integer(number) => f.write_str(&self.number(number)),
            Value::Target(distance) => {
                f.write_str(&self.number(distance.wrapping_add_unsigned(self.address.wrapping_add(INSTRUCTION_BYTES))))
            }
            Value::Float(_)
            | Value::Double(_)
            | Value::Half(_)
            | Value::BFloat(_)
            | Value::Halves(_)
            | Value::BFloats(_) => f.write_str(&float::print(operand.value).join(", ")),
            Value::Constant(constant) => f.write_str(&self.constant(constant)),
            Value::Address(address) => f.write_str(&self.memory(address)),
            Value::Name(name) => f.write_str(name),
            Value::Scoreboards(mask) => {
                let numbers: Vec<_> = (0..6).rev().filter(|n| mask >> n & 1 == 1).map(|n| n.to_string()).collect();
                write!(f, "{{{}}}", numbers.join(","))
            }
        }?;
        let is_on_base = matches!(operand.value, Value::Address(Address { base: Some(_), .. }));
        let dot = if operand.selector.is_empty() || is_on_base { "" } else { "." };
        let selector = if is_on_base { "" } else { operand.selector };
        let reuse = if operand.reuse { ".reuse" } else { "" };
        // The bars hold the selector, except that of a register which passes through the operand cache.
        match operand.value {
            Value::Register(_) if operand.slot.is_some() => write!(f, "{bar}{reuse}{dot}{selector}"),
            _ => write!(f, "{dot}{selector}{bar}{reuse}"),
        }
    }
}
