//! Passing arguments and results. Those that do not fit in registers go at the bottom of the caller's frame.

use gpuc_middle::{Block, FuncId, IntCond, Op, Type, Value, index};
use smallvec::SmallVec;

use super::Selector;
use super::address::STACK;
use crate::calling::{packed_positions, stack_bytes, stack_offset, word_count};
use crate::memory::Pointee;
use crate::modern::abi::{self, ARGUMENT_REGISTERS, Entry};
use crate::modern::draft::{Address, Arg, RegOperands};
use crate::modern::family::{Field, Order, R0, Reg, RegOperand, Role, Tag};
use crate::modern::word::*;

type Types = SmallVec<[Type; 4]>;

fn in_register(reg: Reg, number: u8, is_def: bool) -> RegOperand {
    RegOperand { phys: R0.plus(number), ..RegOperand::new(reg, Field::Fixed, is_def) }
}

impl Selector<'_, '_> {
    /// The types of a call's results. A routine of the library has no signature.
    fn results_of(&self, call: Value, callee: FuncId) -> Types {
        match self.ty(call) {
            Type::Void => Types::new(),
            Type::Tuple => {
                self.around.module.functions[callee].signature.returned_types(self.function.address_size).collect()
            }
            only => Types::from_slice(&[only]),
        }
    }

    /// Makes room for the arguments of calls, and takes the function's own.
    pub fn enter(&mut self, blocks: &[Block]) {
        let function = self.function;
        for &inst in blocks.iter().flat_map(|&block| &function[block].insts) {
            if let Op::Call(callee) = function[inst].op {
                let arguments = stack_bytes(
                    packed_positions(function[inst].args.iter().map(|&arg| function[arg].ty)),
                    ARGUMENT_REGISTERS,
                );
                let results = self.around.module.functions[callee].signature.returned_types(function.address_size);
                self.body.frame_bytes = self
                    .body
                    .frame_bytes
                    .max(arguments)
                    .max(stack_bytes(packed_positions(results), ARGUMENT_REGISTERS));
            }
        }
        if self.setting.entry == Entry::Launch {
            return;
        }
        self.link = self.generals(if self.setting.entry == Entry::Inside { 1 } else { 2 }).into_iter().collect();
        self.mark(Role::Boundary).regs = self.link_operands(true);
        let params = &function[function.entry()].params;
        let received = self.receive(&params.iter().map(|&param| function[param].ty).collect::<Types>(), true);
        for (&param, words) in params.iter().zip(received) {
            self.values[index(param)] = words;
        }
    }

    fn link_operands(&self, is_def: bool) -> RegOperands {
        let first = if self.setting.entry == Entry::Inside { abi::LINK } else { abi::FOREIGN_LINK };
        (first..).zip(&self.link).map(|(number, &reg)| in_register(reg, number, is_def)).collect()
    }

    pub fn leave(&mut self, results: &[Value]) {
        let mut operands = self.send(results, true);
        operands.extend(self.link_operands(false));
        self.mark(Role::Boundary).regs = operands;
    }

    pub fn select_call(&mut self, id: FuncId, args: &[Value]) -> Words {
        let mut callee = (self.setting.callee)(id);
        let mut operands = self.send(args, false);
        if callee.entry == Entry::Driver {
            for (number, word) in (abi::DRIVER_ROUTINE..).zip(self.banked_address(Pointee::Routine(id))) {
                operands.push(in_register(self.passed(word), number, false));
            }
        }
        callee.clobbers.insert(R0.plus(if callee.entry == Entry::Inside { abi::LINK } else { abi::FOREIGN_LINK }));
        self.mark(Role::Call(id)).regs = operands;
        self.body.clobbers.insert(id, callee.clobbers);
        self.is_gathered = self.is_together;
        let results = self.receive(&self.results_of(self.current, id), false);
        self.give(&results)
    }

    /// Accesses the place of an argument, at the bottom of this function's frame or of its caller's.
    fn on_stack(&mut self, offset: i32, is_callers: bool, access: impl FnOnce(&mut Self, Arg)) {
        access(self, Arg::At(&Address::new(&[STACK], offset)));
        self.last().machine.tag = if is_callers { Tag::CallerFrame(offset) } else { Tag::None };
    }

    /// Stores what goes on the stack, and returns the operands of the rest.
    fn send(&mut self, values: &[Value], is_callers: bool) -> RegOperands {
        let function = self.function;
        let mut operands = RegOperands::new();
        for (&value, (ty, first)) in values.iter().zip(packed_positions(values.iter().map(|&value| function[value].ty)))
        {
            let mut words = self.words(value);
            if ty == Type::Pred {
                words[0] = self.choose(words[0], Word::number(1), Word::ZERO);
            }
            for (position, &word) in (first..).zip(&words[..word_count(ty)]) {
                match stack_offset(position, ARGUMENT_REGISTERS) {
                    Some(offset) => self.on_stack(offset, is_callers, |this, at| {
                        _ = this.effect(&["STL"], &[at, Arg::In(word)], Order::Fence)
                    }),
                    None => operands.push(in_register(self.passed(word), abi::FIRST_ARGUMENT + position as u8, false)),
                }
            }
        }
        operands
    }

    /// The last instruction defines what comes in registers. The rest is loaded.
    fn receive(&mut self, types: &[Type], is_callers: bool) -> SmallVec<[Words; 4]> {
        let definer = self.body.blocks[self.block].insts.len() - 1;
        let received = packed_positions(types.iter().copied()).map(|(ty, first)| {
            let regs = self.generals(word_count(ty));
            for (position, &reg) in (first..).zip(&regs) {
                match stack_offset(position, ARGUMENT_REGISTERS) {
                    Some(offset) => self.on_stack(offset, is_callers, |this, at| {
                        this.effect(&["LDL"], &[Arg::Out(&[reg]), at], Order::Fence).role = Role::Load;
                    }),
                    None => self.body.blocks[self.block].insts[definer].regs.push(in_register(
                        reg,
                        abi::FIRST_ARGUMENT + position as u8,
                        true,
                    )),
                }
            }
            let words = super::emit::words_of(&regs);
            if ty == Type::Pred { narrow(self.compare(IntCond::Ne, words[0], Word::ZERO)) } else { words }
        });
        received.collect()
    }
}
