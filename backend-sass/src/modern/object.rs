//! What is particular to an object file, whose functions NVIDIA's linker joins with those of other compilers.

use gpuc_base::{Code, Diagnostic};
use gpuc_middle::{FuncId, Function, Linkage, Module, Op, ParamKind};

use super::abi::ARGUMENT_REGISTERS;
use crate::calling::{packed_positions, stack_bytes};
use crate::legalise::address_taken;

/// Each function has a section of its own, so that the linker sees the whole call graph.
pub fn roots(module: &Module) -> Vec<FuncId> {
    module.functions.iter().filter(|(_, function)| function.has_body()).map(|(id, _)| id).collect()
}

/// Whether gpuc passes all of a function's arguments and results as ptxas does.
fn has_common_convention(function: &Function) -> bool {
    let (signature, size) = (&function.signature, function.address_size);
    !signature.params.iter().chain(&signature.results).any(|kind| matches!(kind, ParamKind::Bytes { .. }))
        && stack_bytes(packed_positions(signature.argument_types(size)), ARGUMENT_REGISTERS) == 0
        && stack_bytes(packed_positions(signature.returned_types(size)), ARGUMENT_REGISTERS) == 0
}

/// Refuses what another file could not use rightly. An inline function only becomes local, since each file that calls
/// it has its own copy.
pub fn check(module: &mut Module) -> Result<(), Diagnostic> {
    let refuse = |function: &Function, what: &str| {
        let name = function.source_name.as_ref().unwrap_or(&function.name);
        Err(Diagnostic::error(
            Code::Unsupported,
            function.span,
            format!("in a relocatable cubin, `{name}` cannot yet {what}"),
        ))
    };
    if let Some(&(taken, _)) = address_taken(module).first() {
        return refuse(&module.functions[taken], "have its address taken");
    }
    for function in module.functions.values_mut() {
        if function.insts.values().any(|inst| matches!(inst.op, Op::CallIndirect(_))) {
            return refuse(function, "call through a pointer");
        } else if function.is_kernel || function.linkage == Linkage::Internal || has_common_convention(function) {
            continue;
        } else if !(function.is_merged && function.has_body()) {
            return refuse(function, &format!("pass a record by value, or more than {ARGUMENT_REGISTERS} words"));
        }
        (function.linkage, function.is_merged) = (Linkage::Internal, false);
    }
    Ok(())
}
