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

/// SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
