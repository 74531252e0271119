//! Joins modules by the names of their functions and variables, and drops what nothing uses.

use gpuc_base::{Code, Diagnostic, Diagnostics, Span};
use la_arena::{Arena, Idx};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Cfg;
use crate::*;

/// What functions and variables have in common, for linking.
trait Symbol: Sized {
    fn name(&self) -> &str;
    fn span(&self) -> Span;
    fn linkage(&self) -> Linkage;
    fn is_merged(&self) -> bool;
    fn is_file_local(&self) -> bool;
    /// Whether other modules can name it.
    fn is_shared(&self) -> bool {
        !self.is_defined() || self.is_merged() || self.linkage() != Linkage::Internal && !self.is_file_local()
    }
    fn is_defined(&self) -> bool;
    fn agrees_with(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn span(&self) -> Span {
        self.span
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn is_merged(&self) -> bool {
        self.is_merged
    }

    fn is_file_local(&self) -> bool {
        self.is_file_local
    }

    fn is_defined(&self) -> bool {
        self.has_body()
    }

    /// PTX does not tell a pointer from an integer, nor one sign from the other.
    fn agrees_with(&self, other: &Function) -> bool {
        let ours = &self.signature;
        let theirs = &other.signature;
        let size = self.address_size;
        let records = |signature: &Signature| -> Vec<ParamKind> {
            let kinds = signature.params.iter().chain(&signature.results).copied();
            kinds.filter(|kind| matches!(kind, ParamKind::Bytes { .. })).collect()
        };
        self.is_kernel == other.is_kernel
            && ours.argument_types(size).map(Type::as_int).eq(theirs.argument_types(size).map(Type::as_int))
            && ours.returned_types(size).map(Type::as_int).eq(theirs.returned_types(size).map(Type::as_int))
            && records(ours) == records(theirs)
    }
}

impl Symbol for Global {
    fn name(&self) -> &str {
        &self.name
    }

    fn span(&self) -> Span {
        self.span
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn is_merged(&self) -> bool {
        self.is_merged
    }

    fn is_file_local(&self) -> bool {
        self.is_file_local
    }

    fn is_defined(&self) -> bool {
        self.linkage != Linkage::Imported
    }

    fn agrees_with(&self, other: &Global) -> bool {
        self.space == other.space && (self.size == other.size || self.size == 0 || other.size == 0)
    }
}

/// Returns the index in `ours` for each of `theirs`, and whether it replaces the symbol that is already there.
fn place_symbols<T: Symbol>(ours: &Arena<T>, theirs: &Arena<T>, diagnostics: &mut Diagnostics) -> Vec<(Idx<T>, bool)> {
    let shared = ours.iter().filter(|(_, symbol)| symbol.is_shared());
    let known: FxHashMap<&str, Idx<T>> = shared.map(|(id, symbol)| (symbol.name(), id)).collect();
    let mut next = ours.len();
    let places = theirs.values().map(|new| {
        let Some(&place) = known.get(new.name()).filter(|_| new.is_shared()) else {
            next += 1;
            return (id(next - 1), true);
        };
        let old = &ours[place];
        let is_strong = |symbol: &T| symbol.is_defined() && symbol.linkage() != Linkage::Weak && !symbol.is_merged();
        let fault = match () {
            _ if is_strong(old) && is_strong(new) => "is defined twice",
            _ if !old.agrees_with(new) => "is declared in two ways that disagree",
            // Of two copies, one that must be kept replaces one that need not be.
            _ if new.is_merged() && old.is_merged() => {
                return (place, new.linkage() == Linkage::Exported && old.linkage() != Linkage::Exported);
            }
            _ => return (place, is_strong(new) || !old.is_defined()),
        };
        let error = Diagnostic::error(Code::Redefinition, new.span(), format!("`{}` {fault}", new.name()));
        diagnostics.push(error.label(old.span(), "the other one is here"));
        (place, false)
    });
    places.collect()
}

fn put<T>(arena: &mut Arena<T>, place: Idx<T>, symbol: T) {
    if index(place) < arena.len() {
        arena[place] = symbol;
    } else {
        arena.alloc(symbol);
    }
}

impl Module {
    /// Merges `other` into this module. After an error, the module must not be used.
    pub fn link(&mut self, mut other: Module, diagnostics: &mut Diagnostics) {
        if self.address_size != other.address_size {
            let span = other.functions.values().next().map_or(Span::NONE, |function| function.span);
            diagnostics.push(Diagnostic::error(Code::Input, span, "32-bit and 64-bit code cannot be linked together"));
            return;
        }
        self.interfaces.append(&mut other.interfaces);
        let functions = place_symbols(&self.functions, &other.functions, diagnostics);
        let globals = place_symbols(&self.globals, &other.globals, diagnostics);
        other.renumber(|old| Some(functions[index(old)].0), |old| Some(globals[index(old)].0));
        for ((_, function), (place, _)) in other.functions.into_iter().zip(functions).filter(|(_, place)| place.1) {
            put(&mut self.functions, place, function);
        }
        for ((_, global), (place, _)) in other.globals.into_iter().zip(globals).filter(|(_, place)| place.1) {
            put(&mut self.globals, place, global);
        }
        self.hide_clashing_symbols();
        self.cast_across_calls();
    }

    /// A file-local symbol keeps its name for the host, unless a shared symbol or an earlier one has that name too.
    fn hide_clashing_symbols(&mut self) {
        fn clashing<'m, T: Symbol>(symbols: &'m Arena<T>, taken: &mut FxHashSet<&'m str>) -> Vec<Idx<T>> {
            let file_local = symbols.iter().filter(|(_, it)| !it.is_shared() && it.linkage() != Linkage::Internal);
            file_local.filter(|(_, it)| !taken.insert(it.name())).map(|(id, _)| id).collect()
        }
        let functions = self.functions.values().filter(|it| it.is_shared()).map(Symbol::name);
        let variables = self.globals.values().filter(|it| it.is_shared()).map(Symbol::name);
        let mut taken: FxHashSet<&str> = functions.chain(variables).collect();
        let kernels = clashing(&self.functions, &mut taken);
        for id in clashing(&self.globals, &mut taken) {
            self.globals[id].linkage = Linkage::Internal;
        }
        // A kernel is never dropped, so it takes another name.
        for id in kernels {
            self.functions[id].name += &format!("${}", index(id));
        }
    }

    /// Settles what the module's output says of merged and file-local symbols.
    ///
    /// Relocatable code says all of it, so that a later link keeps one copy. Other code, as under nvcc, shows every
    /// kernel as an ordinary one. Its variables that can change are still merged, since gpuc can link it too.
    pub fn settle_linkage(&mut self, is_relocatable: bool) {
        for function in self.functions.values_mut() {
            function.is_merged &= function.has_body();
            function.is_file_local &= function.has_body();
            function.is_merged &= is_relocatable || function.linkage == Linkage::Linkable;
            function.is_file_local &= is_relocatable;
            if function.is_merged && function.linkage != Linkage::Exported {
                function.linkage = Linkage::Weak;
            }
        }
        for global in self.globals.values_mut().filter(|it| it.is_merged && it.linkage != Linkage::Exported) {
            global.is_merged = is_relocatable || !global.immutable && global.space != Space::Shared;
            if global.is_merged {
                global.linkage = Linkage::Weak;
            }
        }
    }

    /// A PTX `.b32` parameter may be another source's `float`, so a linked call may need bit casts.
    fn cast_across_calls(&mut self) {
        let size = self.address_size;
        let types = |function: &Function| -> (Vec<Type>, Vec<Type>) {
            (function.signature.argument_types(size).collect(), function.signature.returned_types(size).collect())
        };
        let signatures: Vec<_> = self.functions.values().map(types).collect();
        for function in self.functions.values_mut() {
            for block in (0..function.blocks.len()).map(id::<BlockData>) {
                let mut insts = Vec::new();
                for inst in std::mem::take(&mut function[block].insts) {
                    if let Op::Call(callee) = function[inst].op {
                        cast_call(function, inst, &signatures[index(callee)], &mut insts);
                    }
                    insts.push(inst);
                }
                function[block].insts = insts;
            }
        }
    }

    /// Returns functions and variables new ids. Only dead instructions can name one that has no new id, and they become
    /// `Undef`.
    fn renumber(
        &mut self,
        function_at: impl Fn(FuncId) -> Option<FuncId>,
        global_at: impl Fn(GlobalId) -> Option<GlobalId>,
    ) {
        for function in self.functions.values_mut() {
            function.map_floating(|op| match op {
                Op::FuncAddr(old) => function_at(old).map_or(Op::Undef, Op::FuncAddr),
                Op::GlobalAddr(old) => global_at(old).map_or(Op::Undef, Op::GlobalAddr),
                other => other,
            });
            for inst in function.insts.values_mut() {
                if let Op::Call(callee) = inst.op {
                    inst.op = function_at(callee).map_or(Op::Undef, Op::Call);
                }
            }
        }
        for address in self.globals.values_mut().flat_map(|global| &mut global.addresses) {
            let target = match address.target {
                AddressTarget::Generic(global) => global_at(global).map(AddressTarget::Generic),
                AddressTarget::InSpace(global) => global_at(global).map(AddressTarget::InSpace),
                AddressTarget::Function(function) => function_at(function).map(AddressTarget::Function),
            };
            address.target = target.expect("what a variable points to stays with it");
        }
    }

    /// Returns a test for whether a symbol of some linkage must be kept, because the module's user can ask for it.
    pub(crate) fn roots(&self) -> impl Fn(Linkage) -> bool + use<> {
        let is_library = !self.functions.values().any(|function| function.is_kernel && function.has_body());
        move |linkage| {
            linkage == Linkage::Exported || (is_library && matches!(linkage, Linkage::Linkable | Linkage::Weak))
        }
    }

    /// Removes the functions and variables that nothing reaches. The rest keep their order, but not their ids. Returns
    /// the old ids of the functions that stay.
    pub fn drop_unused(&mut self) -> Vec<FuncId> {
        let mut used = Used {
            functions: vec![false; self.functions.len()],
            globals: vec![false; self.globals.len()],
            work: Vec::new(),
        };
        let is_root = self.roots();
        let functions = self.functions.iter().filter(|(_, function)| is_root(function.linkage));
        for (id, _) in functions {
            used.reach(AddressTarget::Function(id));
        }
        let globals = self.globals.iter().filter(|(_, global)| is_root(global.linkage));
        for (id, _) in globals {
            used.reach(AddressTarget::InSpace(id));
        }
        while let Some(symbol) = used.work.pop() {
            match symbol {
                AddressTarget::Function(id) => self.functions[id].for_each_symbol(|symbol, _| used.reach(symbol)),
                AddressTarget::Generic(id) | AddressTarget::InSpace(id) => {
                    for address in self.globals[id].addresses.iter() {
                        used.reach(address.target);
                    }
                }
            }
        }
        if used.functions.contains(&false) || used.globals.contains(&false) {
            let functions = keep(&mut self.functions, &used.functions);
            let globals = keep(&mut self.globals, &used.globals);
            self.renumber(|old| functions[index(old)], |old| globals[index(old)]);
        }
        (0..used.functions.len()).filter(|&old| used.functions[old]).map(id).collect()
    }
}

fn cast_call(function: &mut Function, call: Value, (args, results): &(Vec<Type>, Vec<Type>), insts: &mut Vec<Value>) {
    let span = function[call].span;
    for (position, &ty) in args.iter().enumerate().take(function[call].args.len()) {
        let arg = function[call].args[position];
        if function[arg].ty != ty {
            let cast = function.insts.alloc(Inst::new(Op::Bitcast, ty, &[arg], span));
            insts.push(cast);
            function[call].args[position] = cast;
        }
    }
    if let [ty] = results[..]
        && function[call].ty != ty
    {
        let real = function.insts.alloc(Inst { ty, ..function[call].clone() });
        insts.push(real);
        function[call] = Inst::new(Op::Bitcast, function[call].ty, &[real], span);
    }
}

/// Returns each old entry's new position.
fn keep<T>(arena: &mut Arena<T>, used: &[bool]) -> Vec<Option<Idx<T>>> {
    let entries = std::mem::take(arena).into_iter().zip(used);
    entries.map(|((_, entry), &used)| used.then(|| arena.alloc(entry))).collect()
}

struct Used {
    functions: Vec<bool>,
    globals: Vec<bool>,
    work: Vec<AddressTarget>,
}

impl Used {
    fn reach(&mut self, symbol: AddressTarget) {
        let seen = match symbol {
            AddressTarget::Function(id) => &mut self.functions[index(id)],
            AddressTarget::Generic(id) | AddressTarget::InSpace(id) => &mut self.globals[index(id)],
        };
        if !std::mem::replace(seen, true) {
            self.work.push(symbol);
        }
    }
}

impl Function {
    /// Visits each reference to a function or a variable in reachable code. For a direct call, it also passes the call.
    pub fn for_each_symbol(&self, mut visit: impl FnMut(AddressTarget, Option<Value>)) {
        if !self.has_body() {
            return;
        }
        let mut reference = |value: Value| match self[value].op {
            Op::Call(callee) => visit(AddressTarget::Function(callee), Some(value)),
            Op::FuncAddr(function) => visit(AddressTarget::Function(function), None),
            Op::GlobalAddr(global) => visit(AddressTarget::InSpace(global), None),
            _ => {}
        };
        for block in Cfg::reachable(self) {
            let is_floating = |value: &Value| self[*value].op.is_floating();
            for &inst in &self[block].insts {
                reference(inst);
                for arg in self[inst].args.iter().copied().filter(is_floating) {
                    reference(arg);
                }
            }
            for value in self[block].end.uses().filter(is_floating) {
                reference(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::after_module_pass;

    #[test]
    fn only_what_a_kernel_reaches_is_kept() {
        let before = "
        internal global @unused: 4 bytes, align 4
        internal global @used: 4 bytes, align 4
        imported function @never()
        exported kernel @k() {
        b0:
            store.global.u32 @used, 1
            return
        }";
        insta::assert_snapshot!(after_module_pass(before, Module::drop_unused), @r"
        internal global @used: 4 bytes, align 4
        exported kernel @k() {
        b0:
            store.global.u32 @used, 1
            return
        }
        ");
    }
}
