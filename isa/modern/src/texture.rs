//! How many registers the operands of a texture instruction cover, which no single field says.

use crate::{Instruction, Opcode, Value};

/// The operands are the residency predicate, two destinations and two sources. `TXQ` has no predicate and one source.
pub fn set_widths(instruction: &mut Instruction) {
    let first = match instruction.opcode {
        Opcode::TEX | Opcode::TLD | Opcode::TLD4 | Opcode::TXD => 1,
        Opcode::TXQ => 0,
        _ => return,
    };
    let Some(at) = instruction.operands.iter().position(|operand| matches!(operand.value, Value::Name(_))) else {
        return;
    };
    let mut numbers = instruction.operands[at..].iter().filter(|operand| operand.number_bit == Some(MASK_BIT));
    let channels = numbers.next().and_then(|mask| mask.value.bits()).map_or(0, u64::count_ones) as u8;
    let results = if instruction.has("F16") { channels.div_ceil(2) } else { channels };
    let low = results.min(if instruction.has("F16") { 1 } else { 2 });
    instruction.operands[first].width = results - low;
    instruction.operands[first + 1].width = low;
    let Value::Name(shape) = instruction.operands[at].value else { return };
    if instruction.opcode == Opcode::TXQ {
        instruction.operands[2].width = 1 + u8::from(is_bindless(instruction));
    } else {
        [instruction.operands[3].width, instruction.operands[4].width] = source_widths(instruction, shape);
    }
}

const MASK_BIT: u8 = 72;

/// The handle is among the sources. `TLD4` also uses `.B` for the blue channel, which it names first.
fn is_bindless(instruction: &Instruction) -> bool {
    !instruction
        .operands
        .iter()
        .any(|operand| matches!(operand.value, Value::Uniform(_)) || operand.number_bit == Some(40))
}

fn source_widths(instruction: &Instruction, shape: &str) -> [u8; 2] {
    let count = |modifiers: &[&str]| modifiers.iter().filter(|modifier| instruction.has(modifier)).count() as u8;
    let axes = match shape.trim_start_matches("ARRAY_") {
        "1D" => 1,
        "2D" => 2,
        _ => 3,
    };
    let layer = u8::from(shape.starts_with("ARRAY_") || instruction.has("LC"));
    let handle = u8::from(is_bindless(instruction));
    if instruction.opcode == Opcode::TXD {
        return [handle + axes + layer.max(count(&["AOFFI"])), 2 * axes];
    }
    let coordinates = axes + layer;
    let others = handle + count(&["LB", "LL", "AOFFI", "DC", "MS"]) + 2 * count(&["PTP"]);
    let total = coordinates + others;
    if instruction.has("SCR") {
        // The sources are spread evenly over the two operands.
        [total.div_ceil(2), total / 2]
    } else {
        [coordinates, others]
    }
}
