//! Expands the atomic operations that a space has no instruction for into compare-and-swap loops.

use gpuc_isa_ptx::{Mnemonic, Modifier};
use gpuc_middle::*;

use crate::legalise::Writer;

/// Shared memory, which a generic address may mean, has only the operations on 32-bit integers and the exchanges.
pub fn is_native(op: AtomicOp, access: Access, ty: Type) -> bool {
    let swaps = matches!(op, AtomicOp::Exchange | AtomicOp::CompareSwap);
    ty.bits() > 16 && (access.space == Space::Global || swaps || ty == Type::I32)
}

impl Writer<'_> {
    pub(super) fn expand_modern_atomic(&mut self, inst: Value, op: AtomicOp, access: Access) {
        let Inst { ty, mut args, .. } = self.function[inst].clone();
        args[0] = self.whole_address(args[0], access);
        let access = Access { offset: 0, ..access };
        let join = self.join_as(&[inst]);
        if ty.bits() == 16 {
            self.half_word_loop(op, access, &args, join);
        } else {
            if access.space == Space::Generic {
                let is_global = self.ptx(Mnemonic::Isspacep, &[Modifier::Global.into()], Type::Pred, &args[..1]);
                let otherwise = self.fork(is_global);
                let old = self.emit(Op::Atomic(op, Access { space: Space::Global, ..access }), ty, &args);
                self.jump(join, &[old]);
                self.block = otherwise;
            }
            self.compare_and_swap_loop(op, access, &args, join);
        }
        self.block = join;
    }

    /// Updates one half of a word, and keeps the other.
    fn half_word_loop(&mut self, op: AtomicOp, access: Access, args: &[Value], join: Block) {
        let ty = self.function[args[1]].ty;
        let is_wide = self.function[args[0]].ty == Type::I64;
        let low = if is_wide { self.emit(Op::Truncate, Type::I32, &args[..1]) } else { args[0] };
        let within = self.int_with(IntOp::And, low, 2);
        let shift = self.int_with(IntOp::Shl, within, 3);
        let address = self.int_with(IntOp::And, args[0], !3);
        let access = Access { scalar: Scalar::U32, align: 4, ..access };
        let head = self.start_loop();
        let word = self.emit(Op::Load(Access { volatile: true, order: Order::Weak, ..access }), Type::I32, &[address]);
        let moved = self.int(IntOp::UShr, word, shift);
        let old_bits = self.emit(Op::Truncate, Type::I16, &[moved]);
        let old = self.bitcast(old_bits, ty);
        let new = self.update(op, Scalar::B16, old, &args[1..]);
        let new_bits = self.bitcast(new, Type::I16);
        let [before, after] =
            [old_bits, new_bits].map(|bits| self.emit(Op::Extend { signed: false }, Type::I32, &[bits]));
        let change = self.int(IntOp::Xor, before, after);
        let change = self.int(IntOp::Shl, change, shift);
        let wanted = self.int(IntOp::Xor, word, change);
        let found = self.emit(Op::Atomic(AtomicOp::CompareSwap, access), Type::I32, &[address, word, wanted]);
        let done = self.emit(Op::Compare(IntCond::Eq), Type::Pred, &[found, word]);
        self.end_loop(head, done, join, old);
    }
}
