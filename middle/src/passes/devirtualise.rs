//! Turns a call through a choice between two functions into a branch to two direct calls, which can then be inlined.

use crate::analysis::Cfg;
use crate::*;

/// Returns whether there was any such call.
pub fn devirtualise(function: &mut Function, module: &Module, cfg: &Cfg) -> bool {
    let mut found = false;
    for &block in cfg.order() {
        // Going backwards moves each instruction once.
        for position in (0..function[block].insts.len()).rev() {
            if let Some((condition, callees)) = choice(function, module, function[block].insts[position]) {
                split(function, block, position, condition, callees);
                found = true;
            }
        }
    }
    found
}

fn choice(function: &Function, module: &Module, call: Value) -> Option<(Value, [FuncId; 2])> {
    let Inst { op: Op::CallIndirect(signature), ty, ref args, .. } = function[call] else { return None };
    let (Op::Select, &[condition, yes, no]) = (function[args[0]].op, &function[args[0]].args[..]) else { return None };
    let fits = |callee: &Function| !callee.is_kernel && callee.signature == *function.indirect_signature(signature);
    let callee = |value: Value| match function[value].op {
        Op::FuncAddr(id) if fits(&module.functions[id]) && ty != Type::Tuple => Some(id),
        _ => None,
    };
    Some((condition, [callee(yes)?, callee(no)?]))
}

/// The call becomes the parameter of the block where the two sides meet.
fn split(function: &mut Function, block: Block, position: usize, condition: Value, callees: [FuncId; 2]) {
    let (join, call) = (function.add_block(), function[block].insts[position]);
    let Inst { ty, args, span, .. } = function[call].clone();
    let sides = callees.map(|callee| {
        let (side, direct) =
            (function.add_block(), function.insts.alloc(Inst::new(Op::Call(callee), ty, &args[1..], span)));
        function[side].insts.push(direct);
        function[side].end =
            Terminator::Jump(Edge { to: join, args: Args::from_iter((ty != Type::Void).then_some(direct)) });
        function[side].end_span = span;
        Edge::new(side)
    });
    function[join].insts = function[block].insts.split_off(position + 1);
    function[block].insts.pop();
    function[join].end = std::mem::replace(&mut function[block].end, Terminator::Branch(condition, sides));
    function[join].end_span = std::mem::replace(&mut function[block].end_span, span);
    if ty != Type::Void {
        function[call] = Inst::new(Op::BlockParam, ty, &[], span);
        function[join].params.push(call);
    }
}
