//! The calling convention. Arguments that do not fit in registers go at the bottom of the caller's frame.

use gpuc_isa_fermi::{Instruction, Opcode, Operand, Value as Raw, abi};
use gpuc_middle::{Block, FuncId, IntCond, Op, Type, Value, index};
use smallvec::SmallVec;

use super::emit::{Arg, PLAIN};
use super::memory::STACK;
use super::word::*;
use super::{Selector, word_count};
use crate::calling::{positions, stack_bytes, stack_offset};
use crate::fermi::family::{Field, R0, Reg, RegOperand, Role};

type RegOperands = SmallVec<[RegOperand; 5]>;

const IN_REGISTERS: usize = (abi::LAST_ARGUMENT - abi::FIRST_ARGUMENT + 1) as usize;

fn fixed(word: Reg, position: usize, is_def: bool) -> RegOperand {
    RegOperand { phys: R0.plus(abi::FIRST_ARGUMENT + position as u8), ..RegOperand::new(word, Field::Fixed, is_def) }
}

impl Selector<'_, '_> {
    /// Makes room for the arguments of calls, and takes the function's own.
    pub fn enter(&mut self, blocks: &[Block]) {
        let function = self.function;
        let size = self.function.address_size;
        for &inst in blocks.iter().flat_map(|&block| &function[block].insts) {
            if let Op::Call(callee) = function[inst].op {
                let results = self.around.module.functions[callee].signature.returned_types(size);
                let needed =
                    stack_bytes(positions(function[inst].args.iter().map(|&arg| function[arg].ty)), IN_REGISTERS)
                        .max(stack_bytes(positions(results), IN_REGISTERS));
                self.body.frame_bytes = self.body.frame_bytes.max(needed);
            }
        }
        let params = &function[function.entry()].params;
        self.push(Instruction::new(Opcode::Nop, PLAIN, &[]), RegOperands::new(), Role::Boundary);
        let received = self.receive(params.iter().map(|&param| function[param].ty), Role::CallerFrame);
        for (&param, words) in params.iter().zip(received) {
            self.values[index(param)] = words;
        }
    }

    pub fn leave(&mut self, results: &[Value]) {
        let operands = self.send(results, Role::CallerFrame);
        self.push(Instruction::new(Opcode::Nop, PLAIN, &[]), operands, Role::Boundary);
    }

    pub fn select_call(&mut self, callee: FuncId, args: &[Value]) -> Words {
        let operands = self.send(args, Role::Effect);
        let call = Instruction::new(Opcode::Cal, PLAIN, &[Operand::new(Raw::Target(0))]);
        self.push(call, operands, Role::Call(callee));
        self.body.clobbers.insert(callee, self.around.changes[index(callee)]);
        self.carry_holds = None;
        let types = self.around.module.functions[callee].signature.returned_types(self.function.address_size);
        let results = self.receive(types, Role::Load);
        self.give(&results)
    }

    /// Stores what continues the stack, and returns the operands of the rest.
    fn send(&mut self, values: &[Value], role: Role) -> RegOperands {
        let function = self.function;
        let mut operands = RegOperands::new();
        for (&value, (ty, first)) in values.iter().zip(positions(values.iter().map(|&value| function[value].ty))) {
            let mut words = self.words(value);
            if ty == Type::Pred {
                words[0] = self.choose(words[0], Word::number(1), Word::ZERO);
            }
            for (position, &word) in (first..).zip(&words[..word_count(ty)]) {
                match stack_offset(position, IN_REGISTERS) {
                    Some(offset) => {
                        self.emit(Opcode::Stl, PLAIN, &[Arg::At(&[STACK], offset), Arg::Group(&[word])]).role = role
                    }
                    None => operands.push(fixed(self.passed(word), position, false)),
                }
            }
        }
        operands
    }

    /// The last instruction defines what comes in registers. The rest is loaded.
    fn receive(&mut self, types: impl Iterator<Item = Type>, role: Role) -> SmallVec<[Words; 4]> {
        let definer = self.body.blocks[self.block].insts.len() - 1;
        let received = positions(types).map(|(ty, first)| {
            let mut words = numbers(0);
            for (position, word) in (first..).zip(&mut words[..word_count(ty)]) {
                let reg = self.general();
                *word = Word::general(reg);
                match stack_offset(position, IN_REGISTERS) {
                    Some(offset) => {
                        self.emit(Opcode::Ldl, PLAIN, &[Arg::Out(&[reg]), Arg::At(&[STACK], offset)]).role = role
                    }
                    None => self.body.blocks[self.block].insts[definer].regs.push(fixed(reg, position, true)),
                }
            }
            if ty == Type::Pred { narrow(self.compare(IntCond::Ne, words[0], Word::ZERO)) } else { words }
        });
        received.collect()
    }
}
