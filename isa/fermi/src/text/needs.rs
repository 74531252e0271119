//! Infers from a function's code the resources that it needs, and checks them against the declarations.

use std::collections::BTreeMap;

use gpuc_base::{AddressSize, Code, Diagnostic, Span};
use gpuc_isa_cubin::{Function, Param, Space};

use super::code::Placed;
use crate::{Instruction, Key, Mod, Opcode, Operand, RZ, Value, abi, limits};

/// The greatest amount of a resource that the code needs, and the instruction that needs that much.
pub type Need = (u32, Span);

#[derive(Default)]
pub struct Needs {
    pub registers: u32,
    pub barriers: Need,
    /// The end of the highest fixed address in shared memory. It is 1 if all shared addresses are computed.
    pub shared: Need,
    /// The first amount that the code subtracts from the stack pointer. The next field is the sum of all of them.
    pub frame_bytes: Option<u32>,
    pub stack_bytes: u32,
    pub address_size: Option<AddressSize>,
    /// Each read of the parameters, by offset.
    pub reads: BTreeMap<u32, Read>,
    /// The first read of each other bank.
    pub banks: BTreeMap<u8, Span>,
    /// A callee-saved register that the code writes and never stores.
    pub unsaved: Option<(u8, Span)>,
}

#[derive(Clone, Copy)]
pub struct Read {
    size: u32,
    /// Whether it is used as the high word of 64 bits.
    is_high: bool,
    span: Span,
}

fn raise(need: &mut Need, amount: u32, span: Span) {
    if amount > need.0 {
        *need = (amount, span);
    }
}

/// How many bytes an instruction reads of a constant operand.
fn constant_bytes(inst: &Instruction) -> u32 {
    match inst.opcode {
        Opcode::Ldc => inst.get(Key::Type).bytes(),
        Opcode::F2f | Opcode::F2i | Opcode::I2f | Opcode::I2i => inst.get(Key::TypeA).bytes(),
        opcode if (Opcode::Dadd..=Opcode::Dsetp).contains(&opcode) => 8,
        _ => 4,
    }
}

impl Needs {
    pub fn of(code: &[Placed]) -> Needs {
        let mut needs = Needs::default();
        let mut stored = 0;
        // For each register, the offset of the parameter word that was last moved into it.
        let mut holds: [Option<u32>; 64] = [None; 64];
        for Placed { inst, span } in code {
            let usage = inst.usage();
            needs.registers = needs.registers.max(u64::BITS - (usage.read | usage.written).leading_zeros());
            needs.note_memory(inst, *span, &holds);
            needs.note_constants(inst, *span);
            needs.note_control(inst, *span);
            stored |= if inst.opcode == Opcode::Stl { usage.read } else { 0 };
            let unsaved = (usage.written & !stored) >> abi::FIRST_KEPT;
            needs.unsaved =
                needs.unsaved.or((unsaved != 0).then(|| (abi::FIRST_KEPT + unsaved.trailing_zeros() as u8, *span)));
            for number in (0..RZ).filter(|number| usage.written >> number & 1 != 0) {
                holds[usize::from(number)] = None;
            }
            if let (
                Opcode::Mov,
                [
                    Operand { value: Value::Register(to), .. },
                    Operand { value: Value::Constant { bank: 0, offset, .. }, .. },
                    ..,
                ],
            ) = (inst.opcode, &inst.operands[..])
            {
                holds[usize::from(*to)] = (*offset as u32).checked_sub(abi::PARAMS);
            }
        }
        needs
    }

    fn note_memory(&mut self, inst: &Instruction, span: Span, holds: &[Option<u32>; 64]) {
        let Some((base, offset)) = inst
            .operands
            .iter()
            .find_map(|it| if let Value::Memory { base, offset } = it.value { Some((base, offset)) } else { None })
        else {
            return;
        };
        match inst.opcode {
            Opcode::Lds | Opcode::Sts | Opcode::Ldslk | Opcode::Stsul if base == RZ => {
                raise(&mut self.shared, offset.max(0) as u32 + inst.get(Key::Type).bytes(), span)
            }
            Opcode::Lds | Opcode::Sts | Opcode::Ldslk | Opcode::Stsul => raise(&mut self.shared, 1, span),
            _ if inst.has(Mod::E) => {
                self.address_size = Some(AddressSize::Bits64);
                let high = holds.get(usize::from(base) + 1).copied().flatten();
                if let Some(read) = high.and_then(|offset| self.reads.get_mut(&offset)) {
                    read.is_high = true;
                }
            }
            Opcode::Ld | Opcode::Ldu | Opcode::St | Opcode::Atom | Opcode::Red => {
                _ = self.address_size.get_or_insert(AddressSize::Bits32)
            }
            _ => {}
        }
    }

    fn note_constants(&mut self, inst: &Instruction, span: Span) {
        for operand in &inst.operands {
            match operand.value {
                Value::Constant { bank: abi::LAUNCH_BANK, index: RZ, offset } if offset as u32 >= abi::PARAMS => {
                    let byte = [Mod::B1, Mod::B2, Mod::B3]
                        .iter()
                        .position(|&it| it == operand.select)
                        .map_or(0, |byte| byte as u32 + 1);
                    let read = self.reads.entry(offset as u32 - abi::PARAMS + byte).or_insert(Read {
                        size: 0,
                        is_high: false,
                        span,
                    });
                    read.size = read.size.max(constant_bytes(inst));
                    read.is_high |= inst.has(Mod::X);
                }
                Value::Constant { bank, .. } if bank > abi::DRIVER_BANK => _ = self.banks.entry(bank).or_insert(span),
                _ => {}
            }
        }
    }

    fn note_control(&mut self, inst: &Instruction, span: Span) {
        const STACK: Operand = Operand::register(abi::STACK_POINTER);
        match (inst.opcode, &inst.operands[..]) {
            (Opcode::Bar, [_, _, barrier, ..]) => match barrier.value {
                Value::Immediate(number) => raise(&mut self.barriers, number + 1, span),
                value => {
                    raise(&mut self.barriers, if value == Value::Register(RZ) { 1 } else { limits::BARRIERS }, span)
                }
            },
            (
                Opcode::Iadd | Opcode::Iadd32i,
                &[STACK, STACK, Operand { value: Value::Immediate(step), negate, .. }],
            ) => {
                let taken = if negate { step } else { step.wrapping_neg() };
                if taken <= limits::LOCAL_BYTES {
                    self.frame_bytes.get_or_insert(taken);
                    self.stack_bytes = self.stack_bytes.saturating_add(taken);
                }
            }
            _ => {}
        }
    }

    /// Infers a list of parameters from the reads. A gap that is never read is taken to hold 32-bit parameters.
    pub fn infer_params(&self) -> Vec<Param> {
        let mut params: Vec<Param> = Vec::new();
        let mut end = 0u32;
        for (&offset, read) in self.reads.range(..limits::PARAM_BYTES) {
            let low = offset - offset % 8;
            let is_pair = self.reads.get(&(low + 4)).is_some_and(|high| high.is_high);
            let (offset, size) = if is_pair { (low, 8) } else { (offset, read.size) };
            if offset < end {
                continue;
            }
            // An unread word before a 64-bit parameter may be padding.
            let unread = (end.next_multiple_of(4)..offset - offset % 4).step_by(4);
            let is_padding = size == 8 && unread.len() == 1;
            params.extend(unread.filter(|_| !is_padding).map(|offset| Param::new(offset, 4)));
            params.push(Param::new(offset, size));
            end = offset + size;
        }
        params
    }

    pub fn read_beyond(&self, function: &Function) -> impl Iterator<Item = Diagnostic> {
        // Code may read a whole word to get a narrower parameter.
        let is_beyond = |&(&offset, read): &(&u32, &Read)| {
            offset >= function.param_bytes || offset + read.size > function.param_bytes.next_multiple_of(4)
        };
        self.reads.iter().filter(move |read| function.is_kernel && is_beyond(read)).map(|(offset, read)| {
            let address = offset + abi::PARAMS;
            let end = function.param_bytes + abi::PARAMS;
            Diagnostic::error(
                Code::Range,
                read.span,
                format!("this reads c[0x0][{address:#x}], beyond the declared parameters, which end at {end:#x}"),
            )
        })
    }

    /// Warns of reads of the padding between parameters, which suggest that the code assumes a packed layout.
    pub fn read_of_padding(&self, function: &Function) -> impl Iterator<Item = Diagnostic> {
        let gaps = function.params.windows(2).map(|pair| (pair[0].offset + pair[0].size, pair[1].offset));
        gaps.filter(|(start, next)| function.is_kernel && start < next).flat_map(|(start, next)| {
            self.reads.range(start..next).map(move |(offset, read)| {
                let address = offset + abi::PARAMS;
                let next = next + abi::PARAMS;
                let message =
                    format!("misaligned parameter: c[0x0][{address:#x}] is padding, and the next starts at {next:#x}");
                Diagnostic::warning(Code::Suspicious, read.span, message)
            })
        })
    }

    pub fn lacks_shared(&self, function: &Function) -> bool {
        function.is_kernel && u64::from(self.shared.0) > function.bytes_of(Space::Shared)
    }
}
