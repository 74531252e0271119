//! Decides which functions get a section of their own, and what each section holds.

use gpuc_base::{Code, Diagnostic, Diagnostics, Options};
use gpuc_isa_cubin::limits;
use gpuc_middle::*;
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeFiltered, EdgeRef, Walker};

pub struct CallGraph {
    calls: DiGraph<(), ()>,
    /// For each function, the shared variables and handles that it uses. Each kernel gives those its own offsets.
    per_kernel_variables: Vec<Vec<GlobalId>>,
}

fn node(function: FuncId) -> NodeIndex {
    NodeIndex::new(index(function))
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let count = module.functions.len();
        let mut calls = DiGraph::with_capacity(count, count);
        let mut per_kernel_variables = vec![Vec::new(); count];
        for _ in 0..count {
            let _ = calls.add_node(());
        }
        for (caller, function) in module.functions.iter().filter(|(_, function)| function.has_body()) {
            function.for_each_symbol(|target, call| match target {
                AddressTarget::Function(callee) if call.is_some() => _ = calls.add_edge(node(caller), node(callee), ()),
                AddressTarget::Generic(id) | AddressTarget::InSpace(id)
                    if module.globals[id].space == Space::Shared || module.globals[id].handle.is_some() =>
                {
                    per_kernel_variables[index(caller)].push(id);
                }
                _ => {}
            });
        }
        CallGraph { calls, per_kernel_variables }
    }

    /// The functions that `root` reaches through callees that pass `is_copied`. Callees come before their callers.
    pub fn members(&self, root: FuncId, is_copied: impl Fn(FuncId) -> bool) -> Vec<FuncId> {
        let calls = EdgeFiltered::from_fn(&self.calls, |edge| is_copied(id(edge.target().index())));
        DfsPostOrder::new(&calls, node(root)).iter(&calls).map(|node| id(node.index())).collect()
    }

    /// The shared variables and the handles that these functions use.
    pub fn variables(&self, members: &[FuncId]) -> IndexSet<GlobalId> {
        members.iter().flat_map(|&member| &self.per_kernel_variables[index(member)]).copied().collect()
    }

    pub fn callees(&self, caller: FuncId) -> impl Iterator<Item = FuncId> {
        self.calls.neighbors(node(caller)).map(|callee| id(callee.index()))
    }
}

/// The kernels, and the functions that other code may call.
pub fn roots(module: &Module) -> Vec<FuncId> {
    let has_kernels = module.functions.values().any(|function| function.is_kernel);
    let is_root = |function: &Function| {
        function.is_kernel
            || function.linkage == Linkage::Exported
            || (!has_kernels && function.linkage != Linkage::Internal)
    };
    module.functions.iter().filter(|(_, function)| function.has_body() && is_root(function)).map(|it| it.0).collect()
}

/// Calls `add` for each root, and reports each of its errors once. Returns `None` if there were any.
pub fn for_each_root(
    module: &Module,
    roots: Vec<FuncId>,
    diagnostics: &mut Diagnostics,
    mut add: impl FnMut(FuncId) -> Result<(), Vec<Diagnostic>>,
) -> Option<()> {
    if let Some(&extra) = roots.get(limits::FUNCTIONS) {
        let message = format!("a cubin holds {} kernels at most", limits::FUNCTIONS);
        diagnostics.push(Diagnostic::error(Code::Limit, module.functions[extra].span, message));
        return None;
    }
    let mut errors: Vec<Diagnostic> = Vec::new();
    for error in roots.into_iter().filter_map(|root| add(root).err()).flatten() {
        if errors.len() < gpuc_base::limits::ERRORS && !errors.contains(&error) {
            errors.push(error);
        }
    }
    let is_clean = errors.is_empty();
    diagnostics.extend(errors);
    is_clean.then_some(())
}

/// The most registers that a kernel's bounds and the options allow, if they say.
pub fn wanted_registers(bounds: &LaunchBounds, options: &Options) -> Option<u32> {
    let threads = bounds.required_threads.or(bounds.max_threads).map(|it| it.into_iter().fold(1, u32::saturating_mul));
    let fitting = threads.map(|threads| options.arch.target().registers_for(threads, bounds.min_blocks.unwrap_or(1)));
    bounds.max_registers.or(options.max_registers).into_iter().chain(fitting).min()
}
