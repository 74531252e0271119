//! The order of the passes.
//!
//! Callees are optimised before their callers, and the functions on one level of the call graph are optimised in
//! parallel. No pass is repeated until it reaches a fixed point: every loop here has a constant bound.

use gpuc_base::{Options, map_in_parallel};

use crate::analysis::{Cfg, Dominators, Loops};
use crate::calls::CallGraph;
use crate::passes::*;
use crate::*;

/// The most rounds of scalar replacement. Splitting one slot can reveal the address of another, which takes a further
/// round.
const SPLIT_ROUNDS: usize = 6;
/// The most levels of a loop nest that are unrolled.
const UNROLL_ROUNDS: usize = 6;
/// The instructions that unrolling may add to a function, beyond a multiple of its own size.
const UNROLL_ROOM: usize = 200_000;

/// The names of the stages after which the IR can be printed. `input` is the module before any pass.
pub const STAGES: &[&str] = &[
    "input",
    "rotate",
    "promote",
    "devirtualise",
    "inline",
    "spaces",
    "simplify",
    "dead",
    "tidy",
    "slots",
    "unroll",
    "parameters",
    "expand",
    "read-only",
    "hoist",
    "vectors",
    "fuse",
];

/// Optimises a module from the front ends, or one that has been optimised before, and drops what is unused.
pub fn optimise(module: &mut Module, options: &Options) {
    optimise_and_print(module, options, &[]);
}

/// As [`optimise`], and returns the text of each function after every run of one of `stages`, which are among
/// [`STAGES`].
pub fn optimise_and_print(module: &mut Module, options: &Options, stages: &[&str]) -> String {
    let mut log = Log { stages, text: String::new() };
    if stages.contains(&"input") {
        log.text = format!("// after input\n{module}");
    }
    if options.opt_level > 0 {
        align_shared_arrays(module);
        forget_read_only_loads(module);
    }
    let mut calls = CallGraph::new(module);
    let order = std::mem::take(&mut calls.order);
    let levels: Vec<&[FuncId]> =
        order.chunk_by(|&a, &b| calls.nodes[index(a)].level == calls.nodes[index(b)].level).collect();
    let mut unfinished = vec![false; module.functions.len()];
    for level in levels {
        let results = for_each_function(module, level, &mut log, |id, work| {
            let node = &calls.nodes[index(id)];
            work.inline_callees(&calls, node.has_calls, options);
            let is_final = node.calls == 0;
            // A function with one caller is simplified after it has been inlined there.
            if options.opt_level > 0 && (is_final || (node.calls > 1 && work.size() > 16)) {
                work.clean_with_calls(&calls, is_final);
            }
            if options.opt_level > 0 && is_final {
                work.finish(options);
            }
            (work.size(), is_final)
        });
        for (&id, (size, is_final)) in level.iter().zip(results) {
            calls.nodes[index(id)].size = Some(size);
            unfinished[index(id)] = !is_final;
        }
    }
    let kept = module.drop_unused();
    let rest = kept.into_iter().enumerate().filter(|&(_, old)| unfinished[index(old)] && options.opt_level > 0);
    let rest: Vec<FuncId> = rest.map(|(new, _)| id(new)).collect();
    if !rest.is_empty() {
        for_each_function(module, &rest, &mut log, |_, work| {
            work.clean();
            work.finish(options);
        });
        module.drop_unused();
    }
    log.text
}

/// Simplifies functions that a back end has rewritten, and moves what has become invariant out of their loops.
pub fn refine(module: &mut Module, ids: &[FuncId]) {
    for_each_function(module, ids, &mut Log { stages: &[], text: String::new() }, |_, work| {
        work.simplify();
        work.on_loops("hoist", |function, flow, loops| hoist_invariants(function, &flow.cfg, &flow.dominators, loops));
    });
}

/// Expands the operations that no back end takes: `Copy` and `Clear`.
pub fn prepare(module: &mut Module) {
    for function in module.functions.values_mut().filter(|function| function.has_body()) {
        expand_transfers(function);
    }
}

/// The stages to print, and what has been printed so far.
struct Log<'a> {
    stages: &'a [&'a str],
    text: String,
}

/// Lets vectors be loaded from shared arrays, as long as the padding cannot matter.
fn align_shared_arrays(module: &mut Module) {
    let is_own = |global: &Global| global.space == Space::Shared && global.linkage != Linkage::Imported;
    if module.globals.values().filter(|global| is_own(global)).all(|global| global.size.is_multiple_of(16)) {
        for global in module.globals.values_mut().filter(|global| is_own(global)) {
            global.align = global.align.max(16);
        }
    }
}

/// Runs `work` on the functions in parallel. Meanwhile the module holds only their signatures.
fn for_each_function<R: Send>(
    module: &mut Module,
    ids: &[FuncId],
    log: &mut Log,
    work: impl Fn(FuncId, &mut Work) -> R + Sync,
) -> Vec<R> {
    let symbols = (!log.stages.is_empty()).then(|| SymbolNames::new(module));
    let take = |&id: &FuncId| {
        let function = &mut module.functions[id];
        let mut head = Function::new(String::new(), function.signature.clone(), function.address_size);
        head.is_kernel = function.is_kernel;
        (id, std::mem::replace(function, head))
    };
    let taken: Vec<(FuncId, Function)> = ids.iter().map(take).collect();
    let done = map_in_parallel(
        taken,
        |(_, function)| function.insts.len(),
        |(id, function)| {
            let log = Log { stages: log.stages, text: String::new() };
            let mut state =
                Work { module, id, function, flow: None, found_callee: false, symbols: symbols.as_ref(), log };
            (work(id, &mut state), state.function, state.log.text)
        },
    );
    let put_back = |(&id, (result, function, text)): (&FuncId, (R, Function, String))| {
        log.text += &text;
        module.functions[id] = function;
        result
    };
    ids.iter().zip(done).map(put_back).collect()
}

struct Flow {
    cfg: Cfg,
    dominators: Dominators,
}

/// One function, with the analyses that are kept between its passes.
struct Work<'a> {
    module: &'a Module,
    id: FuncId,
    function: Function,
    /// Kept until a pass changes the graph.
    flow: Option<Flow>,
    found_callee: bool,
    /// Present only if some stage is to be printed.
    symbols: Option<&'a SymbolNames>,
    log: Log<'a>,
}

impl Work<'_> {
    /// Runs a pass, and then the verifier if that is on. `changes_graph` says from the pass's result whether the
    /// analyses are stale.
    fn run<R>(&mut self, name: &str, pass: impl FnOnce(&mut Function, &Flow) -> R, changes_graph: fn(&R) -> bool) -> R {
        let flow = self.flow.get_or_insert_with(|| {
            let cfg = Cfg::new(&self.function);
            Flow { dominators: Dominators::new(&cfg), cfg }
        });
        let result = pass(&mut self.function, flow);
        if changes_graph(&result) {
            self.flow = None;
        }
        debug_assert!(STAGES.contains(&name), "the pass `{name}` is missing from `STAGES`");
        if let Some(symbols) = self.symbols.filter(|_| self.log.stages.contains(&name)) {
            let text = FunctionText { symbols, function: &self.function };
            self.log.text += &format!("// after {name}\n{}", text.whole(self.id));
        }
        if verifies() && self.flow.as_ref().is_some_and(|flow| !flow.cfg.describes(&self.function)) {
            panic!("the pass `{name}` changed the graph and did not say so");
        }
        if verifies()
            && let Err(fault) = verify_function(&self.function, Some(self.module))
        {
            panic!("the pass `{name}` left wrong IR {fault}");
        }
        result
    }

    fn size(&self) -> usize {
        Cfg::reachable(&self.function).map(|block| self.function[block].insts.len() + 1).sum()
    }

    fn promote(&mut self) {
        if !self.function.variables.is_empty() {
            self.run("promote", |function, flow| promote_in(function, &flow.cfg, &flow.dominators), |_| false);
        }
    }

    fn inline_callees(&mut self, calls: &CallGraph, has_calls: bool, options: &Options) {
        self.function.last_block = None;
        if options.opt_level > 0 && !self.function.variables.is_empty() && self.function.blocks.len() > 2 {
            self.run("rotate", |function, flow| rotate_loops(function, &flow.cfg), |&rotated| rotated);
        }
        self.promote();
        if has_calls {
            self.inline(calls, options.opt_level > 0);
        }
    }

    fn inline(&mut self, calls: &CallGraph, optimises: bool) -> bool {
        let module = self.module;
        let mut size = self.size();
        let choose = |id: FuncId| {
            let callee = &module.functions[id];
            size += calls.worth_inlining(id, callee, size, optimises)?;
            Some(callee)
        };
        self.run("inline", |function, _| inline_calls(function, choose), |&inlined| inlined)
    }

    fn infer_spaces(&mut self) {
        let module = self.module;
        self.run("spaces", |function, flow| infer_spaces(function, module, &flow.cfg), |_| false);
    }

    /// Returns whether another round may find more.
    fn simplify(&mut self) -> bool {
        let module = self.module;
        self.infer_spaces();
        let pass = |function: &mut Function, flow: &Flow| simplify(function, module, &flow.cfg, &flow.dominators);
        let outcome = self.run("simplify", pass, |outcome| outcome.changed_graph);
        self.found_callee |= outcome.found_callee;
        self.remove_dead_code();
        let changes = self.run("tidy", |function, flow| tidy_graph(function, &flow.cfg), |changes| changes.graph);
        changes.values
    }

    fn remove_dead_code(&mut self) {
        self.run("dead", |function, flow| remove_dead_code(function, &flow.cfg), |_| false);
    }

    /// Returns whether any slot became values.
    fn split_slots(&mut self) -> bool {
        let is_split = self.run("slots", |function, flow| split_slots(function, &flow.cfg), |_| false);
        self.promote();
        is_split
    }

    /// Simplifies, and turns slots into values. Returns whether another round may find more.
    fn simplify_and_split(&mut self) -> bool {
        let mut may_find_more = self.simplify();
        for _ in 0..SPLIT_ROUNDS {
            if !self.split_slots() {
                break;
            }
            may_find_more = self.simplify();
        }
        may_find_more
    }

    fn clean(&mut self) {
        if self.simplify_and_split() {
            self.simplify();
        }
    }

    /// The first round of simplification. A function that will be inlined skips the last step, since its callers
    /// simplify it again.
    fn clean_with_calls(&mut self, calls: &CallGraph, is_final: bool) {
        if !self.function.slots.is_empty() {
            // Most slots are temporaries whose offsets need no folding. Taking them now saves a round.
            self.infer_spaces();
            self.remove_dead_code();
            self.split_slots();
        }
        if self.simplify_and_split() && is_final {
            self.simplify();
        }
        if !self.function.signatures.is_empty() {
            let module = self.module;
            self.found_callee |=
                self.run("devirtualise", |function, flow| devirtualise(function, module, &flow.cfg), |&found| found);
        }
        if self.found_callee && self.inline(calls, true) {
            self.clean();
        }
    }

    /// Runs the loop passes and the late passes, once, on a function that stays in the module.
    fn finish(&mut self, options: &Options) {
        let mut room = UNROLL_ROOM + 4 * self.function.insts.len();
        for _ in 0..if options.opt_level > 1 { UNROLL_ROUNDS } else { 0 } {
            if !self.on_loops("unroll", |function, flow, loops| {
                unroll_loops(function, &flow.cfg, &flow.dominators, loops, &mut room)
            }) {
                break;
            }
            self.promote();
            self.clean();
        }
        if !self.function.slots.is_empty()
            || self.function.insts.values().any(|inst| matches!(inst.op, Op::Copy { .. } | Op::Clear { .. }))
        {
            let in_place =
                self.run("parameters", |function, flow| read_parameters_in_place(function, &flow.cfg), |_| false);
            if self.run("expand", |function, _| expand_transfers(function), |&expanded| expanded) || in_place {
                self.simplify();
            }
        }
        self.run("read-only", |function, flow| mark_read_only_loads(function, &flow.cfg), |_| false);
        self.on_loops("hoist", |function, flow, loops| hoist_invariants(function, &flow.cfg, &flow.dominators, loops));
        self.run("vectors", |function, flow| join_vectors(function, &flow.cfg), |_| false);
        if self.run("fuse", |function, flow| fuse_multiplies(function, &flow.cfg), |_| false) {
            self.remove_dead_code();
        }
    }

    /// Runs a pass that gives whether it changed the graph, if there are loops.
    fn on_loops(&mut self, name: &str, pass: impl FnOnce(&mut Function, &Flow, &Loops) -> bool) -> bool {
        let pass = |function: &mut Function, flow: &Flow| {
            flow.cfg.has_cycle() && pass(function, flow, &Loops::new(&flow.cfg, &flow.dominators))
        };
        self.run(name, pass, |&changed| changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::after_module_pass;

    #[test]
    fn shared_arrays_are_aligned_for_vectors_and_global_ones_are_not() {
        let before = "
        internal shared @tile: 64 bytes, align 4
        internal global @table: 64 bytes, align 4";
        insta::assert_snapshot!(after_module_pass(before, align_shared_arrays), @r"
        internal shared @tile: 64 bytes, align 16
        internal global @table: 64 bytes, align 4
        ");
    }
}
