//! Expands the atomic operations that Fermi lacks. In shared memory, an operation becomes a loop around the hardware's
//! locks. In global memory, it becomes a compare-and-swap loop. A generic address is tested first.

use gpuc_isa_ptx::{Mnemonic, Modifier, TypedOpcode};
use gpuc_middle::*;

use crate::legalise::Writer;

/// An operation that needs a newer chip stays as it is, and instruction selection refuses it.
pub fn needs_expansion(op: AtomicOp, access: Access, ty: Type) -> bool {
    !is_native(op, access) && Op::Atomic(op, access).requirement(ty, ty).is_none()
}

fn is_native(op: AtomicOp, access: Access) -> bool {
    let swaps = matches!(op, AtomicOp::Exchange | AtomicOp::CompareSwap);
    access.space == Space::Global
        && (access.scalar.bytes() == 4 || swaps || (op == AtomicOp::Add && access.scalar != Scalar::F64))
}

impl Writer<'_> {
    pub(super) fn expand_atomic(&mut self, inst: Value, op: AtomicOp, access: Access) {
        let args = self.function[inst].args.clone();
        let address = self.whole_address(args[0], access);
        let access = Access { offset: 0, ..access };
        let operands = &args[1..];
        let join = self.join_as(&[inst]);
        if access.space == Space::Generic {
            let opcode = TypedOpcode::new(Mnemonic::Isspacep, [Modifier::Shared.into()]);
            let test = Op::Opaque(self.function.add_opaque(Opaque::pure(opcode, Type::Pred, 1)));
            let is_shared = self.emit(test, Type::Pred, &[address]);
            let otherwise = self.fork(is_shared);
            let shared = self.emit(Op::FromGeneric(Space::Shared), Type::I32, &[address]);
            self.lock_loop(op, access.scalar, shared, operands, join);
            self.block = otherwise;
        }
        let global = Access { space: Space::Global, ..access };
        if access.space == Space::Shared {
            self.lock_loop(op, access.scalar, address, operands, join);
        } else if is_native(op, global) {
            let old = self.emit(Op::Atomic(op, global), access.scalar.value_type(), &[&[address], operands].concat());
            self.jump(join, &[old]);
        } else {
            self.compare_and_swap_loop(op, global, &[&[address], operands].concat(), join);
        }
        self.block = join;
    }

    fn lock_loop(&mut self, op: AtomicOp, scalar: Scalar, address: Value, operands: &[Value], join: Block) {
        let head = self.start_loop();
        let ty = scalar.value_type();
        let both = self.emit(Op::LoadAndLock(scalar), Type::Tuple, &[address]);
        let old = self.emit(Op::Extract(0), ty, &[both]);
        let locked = self.emit(Op::Extract(1), Type::Pred, &[both]);
        let new = self.update(op, scalar, old, operands);
        self.emit(Op::StoreAndUnlock, Type::Void, &[address, new, locked]);
        self.end_loop(head, locked, join, old);
    }
}
