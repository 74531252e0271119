//! Small functions for unit tests.

use crate::*;

/// A function with no instructions, whose block N leads to `edges[N]`.
pub fn graph(edges: &[&[usize]]) -> Function {
    let mut function = Function::default();
    let condition = function.undef(Type::Pred);
    for targets in edges {
        let block = function.add_block();
        function[block].end = match **targets {
            [] => Terminator::Return(Args::new()),
            [to] => Terminator::Jump(Edge::new(id(to))),
            [yes, no, ..] => Terminator::Branch(condition, [yes, no].map(|to| Edge::new(id(to)))),
        };
    }
    function
}

/// A builder for a function of `params` 32-bit integers that returns one, with the parameters' values.
pub fn function_of(params: usize) -> (Builder, Vec<Value>) {
    let word = ParamKind::Scalar(Scalar::U32);
    let signature = Signature { params: vec![word; params], results: vec![word] };
    let mut builder = Builder::new(Function::new("f", signature, Default::default()));
    let values = (0..params).map(|position| builder.param(position)).collect();
    (builder, values)
}

/// The text of a function that has passed the verifier.
pub fn verified_text(function: Function) -> String {
    let mut module = Module::default();
    module.functions.alloc(function);
    verify(&module).unwrap();
    module.to_string()
}
