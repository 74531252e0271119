//! The names that nvdisasm gives to special cases of `IMAD`. They take no bits, and follow from the operands.

use crate::{Instruction, Opcode, RZ, Value};

/// The modifiers of an instruction without its alias.
pub fn strip<'a, 'text>(opcode: Opcode, modifiers: &'a [&'text str]) -> &'a [&'text str] {
    match modifiers {
        ["MOV" | "SHL" | "IADD", rest @ ..] if opcode == Opcode::IMAD => rest,
        _ => modifiers,
    }
}

pub fn of(instruction: &Instruction) -> Option<&'static str> {
    if instruction.opcode != Opcode::IMAD || !matches!(instruction.modifiers[..], [] | ["U32"]) {
        return None;
    }
    const ZERO: Value = Value::Register(RZ);
    let [_, a, b, c] = &instruction.operands[..] else { return None };
    match (a.value, b.value, c.value) {
        (_, Value::Uniform(_), _) | (_, _, Value::Uniform(_)) => None,
        (ZERO, _, _) | (_, ZERO | Value::Integer(0), _) | (_, Value::Integer(1), ZERO) => Some("MOV"),
        (_, Value::Integer(1), _) => Some("IADD"),
        (_, Value::Integer(factor), ZERO) if is_shift(factor) => Some("SHL"),
        _ => None,
    }
}

/// nvdisasm passes over the shifts by 16 and by 31.
fn is_shift(factor: i64) -> bool {
    factor > 0 && factor.count_ones() == 1 && factor != 1 << 16
}
