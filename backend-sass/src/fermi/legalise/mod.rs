//! Legalisation: rewrites the IR operations whose Fermi code needs new blocks or a call. It leaves a reducible graph
//! with no critical edges, as instruction selection expects.

mod atomics;

use gpuc_middle::*;

use crate::legalise::{Callable, expand_where, make_reducible};

pub fn legalise(function: &mut Function, callable: &[Callable]) {
    crate::legalise::expand_video(function, gpuc_base::Arch::SM_20);
    crate::legalise::expand_carries(function);
    let needs_blocks = |_: &Function, inst: &Inst| match inst.op {
        Op::Atomic(op, access) => atomics::needs_expansion(op, access, inst.ty),
        op => matches!(op, Op::CallIndirect(_)),
    };
    expand_where(function, needs_blocks, |writer, inst, parts| match writer.function[inst].op {
        Op::Atomic(op, access) => writer.expand_atomic(inst, op, access),
        _ => writer.expand_call(inst, parts, callable),
    });
    make_reducible(function);
    passes::split_critical_edges(function);
}
