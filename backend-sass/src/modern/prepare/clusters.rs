//! A launch without clusters has no barrier for them. There a block's own barrier stands in for the wait.

use gpuc_isa_ptx::{Mnemonic, Modifier, SpecialName, Ty, TypedOpcode};
use gpuc_middle::*;

use crate::legalise::Writer;

pub fn is_cluster_barrier(function: &Function, inst: &Inst) -> bool {
    let Op::Opaque(id) = inst.op else { return false };
    let opcode = &function.opaque(id).opcode;
    opcode.mnemonic == Mnemonic::Barrier && opcode.has(Modifier::Cluster)
}

impl Writer<'_> {
    pub(super) fn expand_cluster_barrier(&mut self, inst: Value) {
        let op @ Op::Opaque(id) = self.function[inst].op else { return };
        let mut test = Opaque::pure(TypedOpcode::new(Mnemonic::Mov, [Ty::Pred.into()]), Type::Pred, 0);
        test.operands.push(OpaqueOperand::Special(SpecialName::IsExplicitCluster, None));
        let test = Op::Opaque(self.function.add_opaque(test));
        let has_clusters = self.emit(test, Type::Pred, &[]);
        let (otherwise, join) = (self.fork(has_clusters), self.function.add_block());
        self.emit(op, Type::Void, &[]);
        self.jump(join, &[]);
        self.block = otherwise;
        if self.function.opaque(id).opcode.has(Modifier::Wait) {
            self.emit(Op::Barrier, Type::Void, &[]);
        }
        self.jump(join, &[]);
        self.block = join;
    }
}
