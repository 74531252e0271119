//! A function's instructions, decoded, with the edges of their control flow.

use std::collections::HashMap;

use gpuc_base::Arch;
use gpuc_isa_cubin::Function;
use gpuc_isa_modern::{Control, INSTRUCTION_BYTES, Instruction, Opcode, PT, Value, decode};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Next,
    Branch,
    Indirect,
    /// To a routine in the same section.
    Call,
    /// From a call to the instruction after it.
    Return,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub word: u128,
    /// None for a word that the table does not know. Control is taken to pass through it.
    pub instruction: Option<Instruction>,
    pub control: Control,
    /// Each is a position in the list of steps.
    pub successors: SmallVec<[(usize, Way); 2]>,
}

impl Step {
    pub fn is(&self, opcode: Opcode) -> bool {
        self.instruction.as_ref().is_some_and(|instruction| instruction.opcode == opcode)
    }
}

#[derive(Clone, Debug)]
pub struct Flow {
    pub arch: Arch,
    pub steps: Vec<Step>,
    /// Where the function and each routine inside it start, in order.
    pub entries: Vec<usize>,
}

impl Flow {
    pub fn of(function: &Function, arch: Arch) -> Flow {
        let (words, _) = function.code.as_chunks();
        let step = |bytes: &[u8; 16]| {
            let word = u128::from_le_bytes(*bytes);
            Step { word, instruction: decode(word, arch), control: Control::of(word), successors: SmallVec::new() }
        };
        let mut steps: Vec<Step> = words.iter().map(step).collect();
        let position = |address: u64| {
            let index = (address / INSTRUCTION_BYTES) as usize;
            (address.is_multiple_of(INSTRUCTION_BYTES) && index < words.len()).then_some(index)
        };
        let starts = function.routines.iter().map(|routine| routine.offset);
        let mut entries: Vec<usize> = [0].into_iter().chain(starts).filter_map(position).collect();
        let tables: HashMap<u32, Vec<u32>> = function.indirect_branches().into_iter().collect();
        for (index, step) in steps.iter_mut().enumerate() {
            let address = index as u64 * INSTRUCTION_BYTES;
            let next = |way| position(address + INSTRUCTION_BYTES).map(|next| (next, way));
            let Some(instruction) = &step.instruction else {
                step.successors.extend(next(Way::Next));
                continue;
            };
            let target = instruction.target(address).and_then(position);
            match instruction.opcode {
                Opcode::BRA | Opcode::JMP => step.successors.extend(target.map(|to| (to, Way::Branch))),
                Opcode::BRX | Opcode::BRXU | Opcode::JMX => {
                    let targets = tables.get(&(address as u32)).into_iter().flatten();
                    step.successors.extend(targets.filter_map(|&to| Some((position(to.into())?, Way::Indirect))));
                    step.successors.sort_by_key(|edge| edge.0);
                    step.successors.dedup();
                }
                Opcode::CALL => {
                    let callee = target.filter(|_| !is_indirect(instruction) && !instruction.has("ABS"));
                    step.successors.extend(callee.map(|to| (to, Way::Call)).into_iter().chain(next(Way::Return)));
                    entries.extend(callee);
                }
                Opcode::EXIT | Opcode::RET | Opcode::KILL => {}
                Opcode::BPT if instruction.has("TRAP") => {}
                _ => {
                    step.successors.extend(next(Way::Next));
                    continue;
                }
            }
            if is_conditional(instruction) {
                step.successors.extend(next(Way::Next));
            }
        }
        entries.sort_unstable();
        entries.dedup();
        Flow { arch, steps, entries }
    }

    /// The number of instructions up to the last that an entry or an earlier instruction leads to.
    pub fn reachable_length(&self) -> usize {
        let mut length = self.entries.last().map_or(0, |last| last + 1);
        for (index, step) in self.steps.iter().enumerate() {
            if index < length {
                length = step.successors.iter().map(|edge| edge.0 + 1).fold(length, usize::max);
            }
        }
        length
    }

    /// Whether each instruction starts a basic block. A guarded `EXIT` ends none, since it has no target.
    pub fn block_starts(&self) -> Vec<bool> {
        let mut starts = vec![false; self.steps.len() + 1];
        for &entry in &self.entries {
            starts[entry] = true;
        }
        for (index, step) in
            self.steps.iter().enumerate().filter(|(_, step)| !matches!(step.successors[..], [(_, Way::Next)]))
        {
            starts[index + 1] = true;
            for &(to, _) in &step.successors {
                starts[to] = true;
            }
        }
        starts.truncate(self.steps.len());
        starts
    }
}

fn is_indirect(instruction: &Instruction) -> bool {
    instruction
        .operands
        .iter()
        .any(|it| matches!(it.value, Value::Register(_) | Value::Uniform(_) | Value::Constant(_)))
}

/// Whether a jump may fall through.
fn is_conditional(instruction: &Instruction) -> bool {
    let tests = |operand: &gpuc_isa_modern::Operand| match operand.value {
        Value::Predicate(number) | Value::UniformPredicate(number) => number != PT || operand.invert,
        _ => false,
    };
    !instruction.guard.is_always()
        || instruction.operands.iter().any(tests)
        || instruction.one_of(&["DIV", "CONV"]).is_some()
}
