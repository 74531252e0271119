//! Operations that chips lack, and that are calls to routines of gpuc's library.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty, TypedOpcode};
use gpuc_middle::analysis::Cfg;
use gpuc_middle::*;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub const PREFIX: &str = "__gpuc_machine_";

/// Whether the library has a routine for this opaque operation.
fn has_routine(opcode: &TypedOpcode) -> bool {
    match opcode.mnemonic {
        Mnemonic::Bfe | Mnemonic::Bfi | Mnemonic::Bfind | Mnemonic::Sad => opcode.types().all(|ty| ty.bits() == 64),
        Mnemonic::Mul24 | Mnemonic::Mad24 | Mnemonic::Fns | Mnemonic::Bmsk | Mnemonic::Szext => true,
        Mnemonic::Mad => opcode.has(Modifier::Hi) && opcode.has(Modifier::Sat),
        Mnemonic::Rsqrt => opcode.has(Ty::F64) && !opcode.has(Modifier::Ftz),
        _ => false,
    }
}

/// The mnemonic, the modifiers in a fixed order and the type, as in `__gpuc_machine_mad24_hi_sat_s32`.
fn routine_name(opcode: &TypedOpcode) -> String {
    use Modifier::*;
    let modifiers = [Lo, Hi, Sat, Shiftamt, Approx, Clamp, Wrap].into_iter().filter(|&modifier| opcode.has(modifier));
    let words = modifiers.map(Modifier::name).chain(opcode.types().map(Ty::name));
    [PREFIX, opcode.mnemonic.name()].into_iter().chain(words.flat_map(|word| ["_", word])).collect()
}

/// The name of the routine that does what an instruction does, if the library has one.
pub fn routine(function: &Function, inst: &Inst) -> Option<String> {
    let bits = inst.ty.bits();
    let float = |name: &str, mode: FloatMode| {
        let rounding = match mode.rounding {
            Rounding::Nearest => "rn",
            Rounding::Zero => "rz",
            Rounding::Down => "rd",
            Rounding::Up => "ru",
        };
        format!("{PREFIX}{name}_{rounding}{}_f{bits}", if mode.ftz && bits == 32 { "_ftz" } else { "" })
    };
    Some(match inst.op {
        Op::Int(IntOp::UDiv) => format!("{PREFIX}div_u{bits}"),
        Op::Int(IntOp::SDiv) => format!("{PREFIX}div_s{bits}"),
        Op::Int(IntOp::URem) => format!("{PREFIX}rem_u{bits}"),
        Op::Int(IntOp::SRem) => format!("{PREFIX}rem_s{bits}"),
        Op::Float(FloatOp::Div, mode) => float("div", mode),
        Op::Float(FloatOp::Sqrt, mode) => float("sqrt", mode),
        Op::Opaque(id) => {
            let opaque = function.opaque(id);
            let is_in_order = |(position, operand): (u32, &OpaqueOperand)| {
                [OpaqueOperand::Arg(position), OpaqueOperand::ArgOrConst(position)].contains(operand)
            };
            let fits = has_routine(&opaque.opcode) && (0..).zip(&opaque.operands[1..]).all(is_in_order);
            fits.then(|| routine_name(&opaque.opcode))?
        }
        _ => return None,
    })
}

fn uses(function: &Function) -> Vec<(Value, String)> {
    let blocks = function.has_body().then(|| Cfg::reachable(function)).into_iter().flatten();
    let insts = blocks.flat_map(|block| &function[block].insts);
    insts.filter_map(|&inst| Some((inst, routine(function, &function[inst])?))).collect()
}

/// The names of the routines that the module needs. Ask once constants are folded.
pub fn needed_routines(module: &Module) -> Vec<String> {
    let names: IndexSet<String> = module.functions.values().flat_map(uses).map(|(_, name)| name).collect();
    names.into_iter().collect()
}

/// Turns operations into calls, once their routines are linked in.
pub fn call_routines(module: &mut Module) {
    let library = module.functions.iter().filter(|(_, function)| function.name.starts_with(PREFIX));
    let library: FxHashMap<String, FuncId> = library.map(|(id, function)| (function.name.clone(), id)).collect();
    for function in module.functions.values_mut() {
        for (inst, name) in uses(function) {
            if let Some(&callee) = library.get(&name) {
                function[inst].op = Op::Call(callee);
            }
        }
    }
}
