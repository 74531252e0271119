//! Rewrites the IR into what selection expects: no operation that needs new blocks or a call, and a graph in the form
//! that convergence is planned on.

mod atomics;
mod clusters;
mod collectives;
mod division;
mod flow;
mod guards;
mod handles;
mod strides;
mod unroll;

use gpuc_base::Options;
use gpuc_isa_ptx::{Mnemonic, Suffix, TypedOpcode};
use gpuc_middle::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::library;
use crate::legalise::{Writer, address_taken, expand_carries, expand_video, expand_where, make_reducible};

/// What the IR has no way to say about a prepared function.
#[derive(Default)]
pub struct Marks {
    /// The accesses that run only where a predicate has this value.
    pub guards: FxHashMap<Value, (Value, bool)>,
    /// The operations on several lanes that follow a test of whether the warp is together.
    pub checked: FxHashSet<Value>,
    /// The blocks that rarely run.
    pub cold: FxHashSet<Block>,
}

/// Returns the marks of each function.
pub fn prepare(module: &mut Module, options: &Options) -> Vec<Marks> {
    let optimises = options.opt_level > 0;
    let mut rewritten = Vec::new();
    for (id, function) in module.functions.iter_mut().filter(|(_, function)| function.has_body()) {
        let is_unrolled = options.opt_level > 1 && unroll::unroll_open_loops(function);
        let is_expanded = expand_video(function, options.arch) | expand_carries(function);
        if division::expand_integer_divisions(function) || is_unrolled || is_expanded {
            rewritten.push(id);
        }
    }
    if optimises && !rewritten.is_empty() {
        refine(module, &rewritten);
    }
    let callable = address_taken(module);
    let mut marks: Vec<Marks> = module.functions.values().map(|_| Marks::default()).collect();
    for (function, marks) in module.functions.values_mut().zip(&mut marks).filter(|(function, _)| function.has_body()) {
        let needs_blocks = |function: &Function, inst: &Inst| match inst.op {
            Op::Atomic(op, access) => !atomics::is_native(op, access, inst.ty),
            Op::CallIndirect(_) => true,
            Op::Opaque(_) => clusters::is_cluster_barrier(function, inst),
            _ => optimises && division::has_short_sequence(inst),
        };
        make_reducible(function);
        expand_where(function, needs_blocks, |writer, inst, parts| match writer.function[inst].op {
            Op::Atomic(op, access) => writer.expand_modern_atomic(inst, op, access),
            Op::CallIndirect(_) => writer.expand_call(inst, parts, &callable),
            Op::Opaque(_) => writer.expand_cluster_barrier(inst),
            _ => writer.expand_short_sequence(inst, marks),
        });
        if options.arch.number >= 90 {
            handles::serialise_handles(function);
        }
    }
    library::call_routines(module);
    for (function, marks) in module.functions.values_mut().zip(&mut marks).filter(|(function, _)| function.has_body()) {
        if optimises {
            guards::convert_branches(function, marks);
        }
        flow::normalise(function);
    }
    marks.resize_with(module.functions.len(), Marks::default);
    collectives::gather_at_routines(module, &mut marks);
    marks.resize_with(module.functions.len(), Marks::default);
    marks
}

impl Writer<'_> {
    /// Adds a PTX instruction of the form `opcode result, arguments...`.
    fn ptx(&mut self, mnemonic: Mnemonic, suffixes: &[Suffix], ty: Type, args: &[Value]) -> Value {
        let mut opaque = Opaque::pure(TypedOpcode::new(mnemonic, suffixes.iter().copied()), ty, args.len() as u32);
        opaque.effects.convergent = matches!(mnemonic, Mnemonic::Vote | Mnemonic::Shfl | Mnemonic::Activemask);
        let op = Op::Opaque(self.function.add_opaque(opaque));
        self.emit(op, ty, args)
    }

    /// Adds a copy of an instruction and of its extracts, and returns its results.
    fn copy_with_parts(&mut self, inst: &Inst, picks: &[(Op, Type)]) -> (Value, Args) {
        let copy = self.emit(inst.op, inst.ty, &inst.args);
        let mut results: Args = picks.iter().map(|&(op, ty)| self.emit(op, ty, &[copy])).collect();
        results.extend((!matches!(inst.ty, Type::Void | Type::Tuple)).then_some(copy));
        (copy, results)
    }

    /// Takes an instruction and its extracts apart, and makes a block whose parameters stand for its results.
    fn take_apart(&mut self, value: Value, parts: &[Value]) -> (Inst, Vec<(Op, Type)>, Block) {
        let inst = self.function[value].clone();
        let picks = parts.iter().map(|&part| (self.function[part].op, self.function[part].ty)).collect();
        let is_single = !matches!(inst.ty, Type::Void | Type::Tuple);
        (inst, picks, self.join_as(if is_single { std::slice::from_ref(&value) } else { parts }))
    }
}
