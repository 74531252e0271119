//! The order of the passes.

use gpuc_base::Options;

use crate::passes::*;
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Ptx,
    Fermi,
}

/// Takes a module from the front ends, or one that has been here before, and drops what is unused.
pub fn optimise(module: &mut Module, _options: &Options) {
    module.functions.values_mut().filter(|function| function.has_body()).for_each(promote_variables);
    for id in (0..module.functions.len()).map(id::<Function>) {
        if module.functions[id].has_body() {
            let mut function = std::mem::take(&mut module.functions[id]);
            let functions = &module.functions;
            inline_calls(&mut function, |callee| Some(&functions[callee]).filter(|f| f.has_body() && f.built_in));
            module.functions[id] = function;
        }
    }
    module.drop_unused();
}

/// Takes away what the back end does not know.
pub fn prepare(module: &mut Module, backend: Backend) {
    for function in module.functions.values_mut() {
        if backend == Backend::Fermi {
            pass_records_by_address(function);
            call_with_addresses(function);
        }
        if function.has_body() {
            expand_transfers(function);
        }
    }
}
