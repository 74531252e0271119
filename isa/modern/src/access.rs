//! The registers that an instruction reads and writes.

use smallvec::SmallVec;

use crate::{Instruction, Opcode, Operand, PT, RZ, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum File {
    Register,
    Uniform,
    Predicate,
    UniformPredicate,
    Barrier,
}

/// A run of registers that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub file: File,
    pub first: u8,
    pub count: u8,
    pub is_written: bool,
    /// The index among the instruction's operands. The guard has none.
    pub operand: Option<u8>,
    /// The slot of the operand cache, for a plain register that passes through one.
    pub slot: Option<u8>,
    pub reuse: bool,
}

impl Instruction {
    /// Every register that a decoded or parsed instruction names, except `RZ`, `URZ`, `PT` and `UPT`.
    pub fn accesses(&self) -> SmallVec<[Access; 8]> {
        let mut accesses = SmallVec::new();
        if self.guard.predicate != PT {
            let file = if self.guard.is_uniform { File::UniformPredicate } else { File::Predicate };
            let first = self.guard.predicate;
            accesses.push(Access { file, first, count: 1, is_written: false, operand: None, slot: None, reuse: false });
        }
        for (index, operand) in self.operands.iter().enumerate() {
            self.visit_registers(operand, |file, first, count| {
                let constant = if matches!(file, File::Predicate | File::UniformPredicate) { PT } else { RZ };
                if let Some(first) = first.filter(|&first| first != constant && count > 0) {
                    let slot = operand.slot.filter(|_| file == File::Register);
                    let Operand { is_written, reuse, .. } = *operand;
                    accesses.push(Access { file, first, count, is_written, operand: Some(index as u8), slot, reuse });
                }
            });
        }
        accesses
    }

    /// A run of registers that the hardware would fault on: a pair must start at an even register, a longer run at a
    /// multiple of four, and none may reach the zero register. Only a plain uniform operand has to be aligned.
    pub(crate) fn misplaced_run(&self) -> Option<Access> {
        self.accesses().into_iter().find(|access| {
            let is_operand = access
                .operand
                .is_some_and(|index| matches!(self.operands[usize::from(index)].value, Value::Uniform(_)));
            let alignment = match access.file {
                File::Register => access.count.min(4).next_power_of_two(),
                File::Uniform if is_operand => access.count.min(2),
                _ => 1,
            };
            !access.first.is_multiple_of(alignment) || access.first.checked_add(access.count).is_none()
        })
    }

    fn visit_registers(&self, operand: &Operand, mut visit: impl FnMut(File, Option<u8>, u8)) {
        match operand.value {
            Value::Register(first) => visit(File::Register, Some(first), operand.width),
            Value::Uniform(first) => visit(File::Uniform, Some(first), operand.width),
            Value::Predicate(number) => visit(File::Predicate, Some(number), 1),
            Value::UniformPredicate(number) => visit(File::UniformPredicate, Some(number), 1),
            Value::Barrier(number) => visit(File::Barrier, Some(number), 1),
            Value::Constant(constant) => {
                visit(File::Register, constant.index, 1);
                visit(File::Uniform, constant.uniform, 1);
            }
            Value::Address(address) => {
                visit(File::Register, address.base, address.base_width);
                visit(File::Uniform, address.uniform, operand.width);
                // `LDGSTS` may keep a descriptor of one register behind its shared offset.
                visit(
                    File::Uniform,
                    address.descriptor,
                    if address.descriptor.is_some_and(|first| first % 2 == 1) { 1 } else { 2 },
                );
            }
            Value::Name(name @ ("PR" | "UPR")) => {
                let file = if name == "PR" { File::Predicate } else { File::UniformPredicate };
                for number in (0..PT).filter(|number| self.predicate_mask() >> number & 1 == 1) {
                    visit(file, Some(number), 1);
                }
            }
            _ => {}
        }
    }

    /// The predicates that `PR` stands for. A mask that is not an immediate may select any of them.
    fn predicate_mask(&self) -> u64 {
        let is_masked = matches!(self.opcode, Opcode::P2R | Opcode::R2P | Opcode::UP2UR | Opcode::UR2UP);
        self.operands.last().and_then(|mask| mask.value.bits()).filter(|_| is_masked).unwrap_or(u64::MAX)
    }
}
