//! Atomic operations. Preparation has expanded those that a space has no instruction for.

use gpuc_middle::{Access, AtomicOp, Order as Ordering, Space, Type, Value, index};

use super::Selector;
use super::address::{Location, Reach};
use super::emit::flag;
use super::memory::{Run, volatile};
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::family::{Field, Role};
use crate::modern::word::*;

fn operation_name(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Add => "ADD",
        AtomicOp::Min => "MIN",
        AtomicOp::Max => "MAX",
        AtomicOp::Inc => "INC",
        AtomicOp::Dec => "DEC",
        AtomicOp::And => "AND",
        AtomicOp::Or => "OR",
        AtomicOp::Xor => "XOR",
        AtomicOp::Exchange => "EXCH",
        AtomicOp::CompareSwap => "CAS",
    }
}

fn type_name(op: AtomicOp, access: Access, ty: Type) -> &'static str {
    let is_signed = access.scalar.is_signed() && matches!(op, AtomicOp::Min | AtomicOp::Max);
    match ty {
        Type::F32 if op == AtomicOp::Add => "F32.FTZ.RN",
        Type::F64 if op == AtomicOp::Add => "F64.RN",
        Type::F16x2 if op == AtomicOp::Add => "F16x2.RN",
        Type::Bf16x2 if op == AtomicOp::Add => "BF16x2.RN",
        _ if ty.bits() == 64 => {
            if is_signed {
                "S64"
            } else {
                "64"
            }
        }
        _ => flag("S32", is_signed),
    }
}

impl Selector<'_, '_> {
    pub fn select_atomic(&mut self, op: AtomicOp, access: Access, args: &[Value]) -> Words {
        let ty = self.ty(args[1]);
        let reach = if op == AtomicOp::CompareSwap { Reach::PLAIN } else { Reach::USUAL };
        let location = self.locate(access.space, args[0], access.offset.into(), 0, reach);
        let operands: Run =
            args[1..].iter().flat_map(|&arg| self.words(arg).into_iter().take(word_count(ty))).collect();
        let is_used = self.use_counts[index(self.current)] > 0;
        let old = self.update_at(op, type_name(op, access, ty), access, &location, &operands, is_used);
        [0, 1].map(|lane| old.get(lane).copied().unwrap_or(Word::ZERO))
    }

    /// Returns the words of the old value, if they are used.
    pub fn update_at(
        &mut self,
        op: AtomicOp,
        ty: &'static str,
        access: Access,
        location: &Location,
        operands: &[Word],
        is_used: bool,
    ) -> Run {
        let swaps = op == AtomicOp::CompareSwap;
        let count = operands.len() >> usize::from(swaps);
        let regs = if swaps { self.registers(operands) } else { self.group(operands) };
        let (first, second) = regs.split_at(regs.len().min(count));
        let (operation, strength, order) = (operation_name(op), self.strong(access.scope), volatile(location.extent));
        let acquires = matches!(access.order, Ordering::Acquire | Ordering::AcquireRelease);
        let reduces = !is_used && !acquires && access.space == Space::Global && !swaps && op != AtomicOp::Exchange;
        let old = self.generals(if reduces { 0 } else { count });
        let args =
            [Arg::In(Word::TRUE), Arg::Out(&old), Arg::At(&location.address), Arg::Group(first), Arg::Group(second)];
        let args = &args[..4 + usize::from(swaps)];
        self.release(access);
        match access.space {
            Space::Shared => self.access(&["ATOMS", operation, ty], &args[1..], order, Role::Effect),
            _ if reduces => self.access(
                &[if self.arch >= 90 { "REDG.E" } else { "RED.E" }, operation, ty, strength],
                &args[2..],
                order,
                Role::Effect,
            ),
            space => self.access(
                &[if space == Space::Global { "ATOMG.E" } else { "ATOM.E" }, operation, ty, strength],
                args,
                order,
                Role::Effect,
            ),
        }
        if swaps && count <= 2 {
            // ptxas always has the compared and the new value side by side.
            let in_ports = self.last().regs.iter_mut().rev().filter(|operand| operand.field != Field::Guard);
            for (lane, operand) in (0..regs.len() as u8).rev().zip(in_ports) {
                (operand.lane, operand.width) = (lane, regs.len() as u8);
            }
        }
        self.acquire(access);
        old.into_iter().map(Word::general).collect()
    }
}
