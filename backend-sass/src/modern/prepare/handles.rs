//! From sm_90 on, a texture's handle is in a uniform register. Where the lanes may have different handles, they take
//! turns: in each round of a loop, those with the first lane's handle fetch and leave.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::analysis::Uniformity;
use gpuc_middle::*;

use crate::legalise::expand_where;
use crate::modern::graph::Graph;

fn takes_handle(opaque: &Opaque) -> bool {
    use Mnemonic::*;
    matches!(opaque.opcode.mnemonic, Tex | Tld4 | Txq | Suld | Sust | Sured | Suq)
}

fn handle_of(function: &Function, inst: &Inst) -> Option<Value> {
    let Op::Opaque(id) = inst.op else { return None };
    let opaque = Some(function.opaque(id)).filter(|opaque| takes_handle(opaque))?;
    opaque.operands.iter().find_map(|operand| match operand {
        OpaqueOperand::Address(parts, _) => match parts.first()? {
            &(OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at)) => Some(inst.args[at as usize]),
            _ => None,
        },
        _ => None,
    })
}

pub fn serialise_handles(function: &mut Function) {
    if !function.opaques.iter().any(|opaque| takes_handle(opaque)) {
        return;
    }
    let graph = Graph::new(function);
    let uniformity = Uniformity::new(function, &graph.cfg, &graph.loops);
    // A value from a loop may differ between the lanes that have left it, although it is the same inside.
    let homes = analysis::defining_blocks(function, &graph.cfg);
    let may_differ = |handle: Value| uniformity.is_divergent(handle) || graph.loops.depth(homes[index(handle)]) > 0;
    let needs_turns = |function: &Function, inst: &Inst| handle_of(function, inst).is_some_and(may_differ);
    expand_where(function, needs_turns, |writer, value, parts| {
        let Some(handle) = handle_of(writer.function, &writer.function[value]) else { return };
        let (inst, picks, join) = writer.take_apart(value, parts);
        let own = writer.emit(Op::Truncate, Type::I32, &[handle]);
        let head = writer.start_loop();
        let active = writer.ptx(Mnemonic::Activemask, &[Ty::B32.into()], Type::I32, &[]);
        let lane = writer.ptx(Mnemonic::Bfind, &[Ty::U32.into()], Type::I32, &[active]);
        let last = writer.function.constant(Type::I32, 31);
        let chosen = writer.ptx(Mnemonic::Shfl, &[Modifier::Idx.into(), Ty::B32.into()], Type::I32, &[own, lane, last]);
        let has_turn = writer.emit(Op::Compare(IntCond::Eq), Type::Pred, &[own, chosen]);
        let waiting = writer.fork(has_turn);
        let (_, results) = writer.copy_with_parts(&inst, &picks);
        // The fetch stays inside the loop, so that lanes with different handles cannot rejoin before it.
        let blanks: Args = results.iter().map(|&result| writer.function.undef(writer.function[result].ty)).collect();
        let round_end = writer.function.add_block();
        let passed: Args = results
            .iter()
            .map(|&result| writer.function.add_block_param(round_end, writer.function[result].ty))
            .collect();
        writer.jump(round_end, &results);
        writer.block = waiting;
        writer.jump(round_end, &blanks);
        writer.block = round_end;
        writer.end(Terminator::Branch(has_turn, [Edge { to: join, args: passed }, Edge::new(head)]));
        writer.block = join;
    });
}
