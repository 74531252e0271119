//! What a function's code needs of the chip, as far as its instructions show.

use gpuc_isa_hazards::Flow;
use gpuc_isa_modern::{File, INSTRUCTION_BYTES, Instruction, Opcode};

/// The hardware keeps two registers of each thread for itself, above those that the code names.
const HIDDEN_REGISTERS: u32 = 2;

fn instructions(flow: &Flow) -> impl Iterator<Item = &Instruction> {
    flow.steps.iter().filter_map(|step| step.instruction.as_ref())
}

pub fn registers_of(instruction: &Instruction) -> u32 {
    let accesses = instruction.accesses().into_iter().filter(|access| access.file == File::Register);
    accesses.map(|access| u32::from(access.first) + u32::from(access.count)).max().unwrap_or(0) + HIDDEN_REGISTERS
}

/// A kernel that changes its own count as it runs may name more registers than it starts with, and then has none here.
pub fn registers(flow: &Flow) -> Option<u32> {
    let is_fixed = instructions(flow).all(|instruction| instruction.opcode != Opcode::USETMAXREG);
    is_fixed.then(|| instructions(flow).map(registers_of).max().unwrap_or(HIDDEN_REGISTERS))
}

pub fn barriers(flow: &Flow) -> u32 {
    // A barrier whose number is in a register may be any of them.
    let count =
        |bar: &Instruction| bar.sources().next().and_then(|it| it.value.bits()).map_or(16, |it| it.min(15) as u32 + 1);
    instructions(flow).filter(|instruction| instruction.opcode == Opcode::BAR).map(count).max().unwrap_or(0)
}

pub fn exits(flow: &Flow) -> Vec<u32> {
    let offsets = (0..).step_by(INSTRUCTION_BYTES as usize).zip(&flow.steps);
    offsets.filter(|(_, step)| step.is(Opcode::EXIT)).map(|(offset, _)| offset).collect()
}
