//! Turns an indirect call into a chain of comparisons and direct calls, over the functions whose address is taken. The
//! lanes of a warp may then call different functions.

use gpuc_middle::*;
use indexmap::IndexSet;

use super::Writer;

/// A function whose address is taken.
pub type Callable = (FuncId, Signature);

pub fn address_taken(module: &Module) -> Vec<Callable> {
    let mut taken: IndexSet<FuncId> = IndexSet::new();
    let mut note =
        |target| taken.extend(if let AddressTarget::Function(function) = target { Some(function) } else { None });
    for address in module.globals.values().flat_map(|global| &global.addresses) {
        note(address.target);
    }
    for function in module.functions.values().filter(|function| function.has_body()) {
        function.for_each_symbol(|target, call| {
            if call.is_none() {
                note(target)
            }
        });
    }
    let callable = taken.into_iter().filter(|&function| !module.functions[function].is_kernel);
    callable.map(|function| (function, module.functions[function].signature.clone())).collect()
}

impl Writer<'_> {
    /// `parts` are the extracts that follow the call.
    pub fn expand_call(&mut self, call: Value, parts: &[Value], callable: &[Callable]) {
        let Inst { op: Op::CallIndirect(signature), ty, args, .. } = self.function[call].clone() else { return };
        let wanted = self.function.indirect_signature(signature).clone();
        let size = self.function.address_size;
        let picks: Vec<(Op, Type)> =
            parts.iter().map(|&part| (self.function[part].op, self.function[part].ty)).collect();
        let single = !matches!(ty, Type::Void | Type::Tuple);
        let join = self.join_as(if single { std::slice::from_ref(&call) } else { parts });
        // Integers and floats of one width travel alike, and PTX does not tell them apart.
        let fits = |other: &Signature| {
            other.argument_types(size).map(Type::as_int).eq(wanted.argument_types(size).map(Type::as_int))
                && (ty == Type::Void
                    || other.returned_types(size).map(Type::as_int).eq(wanted.returned_types(size).map(Type::as_int)))
        };
        for &(callee, _) in callable.iter().filter(|(_, other)| fits(other)) {
            let address = self.function.floating(Op::FuncAddr(callee), self.function[args[0]].ty);
            let chosen = self.emit(Op::Compare(IntCond::Eq), Type::Pred, &[args[0], address]);
            let otherwise = self.fork(chosen);
            let result = self.emit(Op::Call(callee), ty, &args[1..]);
            let mut results: Args = picks.iter().map(|&(op, ty)| self.emit(op, ty, &[result])).collect();
            results.extend(single.then_some(result));
            self.jump(join, &results);
            self.block = otherwise;
        }
        self.end(Terminator::Trap);
        self.block = join;
    }
}
