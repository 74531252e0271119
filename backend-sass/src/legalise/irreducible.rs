//! Makes the control-flow graph reducible. Each cycle with several entries gets one new header, which dispatches to the
//! old entries on a selector variable. Node splitting is not used, because it can grow exponentially and would copy
//! barriers.
//!
//! The pass demotes values to variables, rewires the edges, and promotes the variables again, so it expects and leaves
//! SSA form.

use gpuc_base::{Span, with_stack};
use gpuc_middle::analysis::{Cfg, Dominators, Loops, defining_blocks};
use gpuc_middle::*;
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Writer;

type Blocks = IndexSet<Block, FxBuildHasher>;

/// The limit on nesting new headers. At the limit, one header serves all the cycles inside it. Otherwise a dense graph
/// would get a header for each block, which takes quadratic time.
const MAX_NESTING: u32 = 1;

pub fn make_reducible(function: &mut Function) {
    if function[function.entry()].end.edges().is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let has_long_cycle =
        |&block: &Block| cfg.predecessors(block).any(|from| from != block && cfg.goes_back(from, block));
    if !cfg.order().iter().any(has_long_cycle) || !Loops::new(&cfg, &Dominators::new(&cfg)).irreducible {
        return;
    }
    demote(function, &cfg);
    let cfg = Cfg::new(function);
    reduce_cycles(function, &cfg, &cfg.order().iter().copied().collect(), 0);
    passes::promote_variables(function);
}

/// Sends every value that crosses an edge through a variable, so that edges may be moved freely.
fn demote(function: &mut Function, cfg: &Cfg) {
    let homes = defining_blocks(function, cfg);
    let mut variables: FxHashMap<Value, Variable> = FxHashMap::default();
    for &block in cfg.order() {
        let data = &function[block];
        let uses = data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied()).chain(data.end.uses());
        let crossing = uses.filter(|&used| homes[index(used)] != block && !function[used].op.is_floating());
        for value in crossing.chain(data.params.iter().copied()).collect::<Vec<_>>() {
            variables.entry(value).or_insert_with(|| function.add_variable(function[value].ty));
        }
    }
    let mut edge_variables = EdgeVariables::default();
    for &block in cfg.order() {
        demote_block(&mut Writer { block, span: function[block].end_span, function }, &variables, &mut edge_variables);
    }
    for &block in cfg.order()[1..].iter() {
        function[block].params.clear();
    }
}

/// The variables that replace the arguments of edges. All blocks share them. If each block had its own, those of every
/// entry of a cycle would seem live at the cycle's new header.
#[derive(Default)]
struct EdgeVariables(FxHashMap<(Type, usize), Variable>);

impl EdgeVariables {
    fn of(&mut self, function: &mut Function, position: usize, param: Value) -> Variable {
        let ty = function[param].ty;
        *self.0.entry((ty, position)).or_insert_with(|| function.add_variable(ty))
    }
}

fn demote_block(writer: &mut Writer, variables: &FxHashMap<Value, Variable>, edge_variables: &mut EdgeVariables) {
    let block = writer.block;
    let read = |writer: &mut Writer, value: Value| match variables.get(&value) {
        Some(&variable) => writer.emit(Op::Get(variable), writer.function[value].ty, &[]),
        None => value,
    };
    let insts = std::mem::take(&mut writer.function[block].insts);
    for (position, param) in writer.function[block].params.clone().into_iter().enumerate() {
        let mut value = param;
        if block != writer.function.entry() {
            let edge_variable = edge_variables.of(writer.function, position, param);
            value = writer.emit(Op::Get(edge_variable), writer.function[param].ty, &[]);
        }
        writer.emit(Op::Set(variables[&param]), Type::Void, &[value]);
    }
    let mut unstored = Vec::new();
    let store = |writer: &mut Writer, unstored: &mut Vec<Value>| {
        for value in unstored.drain(..) {
            let _ = writer.emit(Op::Set(variables[&value]), Type::Void, &[value]);
        }
    };
    for inst in insts {
        // Nothing may come between a tuple and its extracts.
        if !matches!(writer.function[inst].op, Op::Extract(_)) {
            store(writer, &mut unstored);
            writer.function[inst].args =
                writer.function[inst].args.clone().into_iter().map(|arg| read(writer, arg)).collect();
        }
        writer.function[block].insts.push(inst);
        unstored.extend(variables.contains_key(&inst).then_some(inst));
    }
    store(writer, &mut unstored);
    let mut end = std::mem::take(&mut writer.function[block].end);
    end.map_uses(|value| read(writer, value));
    for edge in end.edges_mut().iter_mut().filter(|edge| !edge.args.is_empty()) {
        writer.block = writer.function.add_block();
        for (position, arg) in std::mem::take(&mut edge.args).into_iter().enumerate() {
            let param = writer.function[edge.to].params[position];
            let edge_variable = edge_variables.of(writer.function, position, param);
            writer.emit(Op::Set(edge_variable), Type::Void, &[arg]);
        }
        writer.jump(edge.to, &[]);
        edge.to = writer.block;
    }
    writer.function[block].end = end;
}

/// Makes the cycles among `within` reducible. `within` includes every block that leads into them. `around` counts the
/// new headers that enclose it, and `cfg` is the graph from before any was added.
fn reduce_cycles(function: &mut Function, cfg: &Cfg, within: &Blocks, around: u32) {
    let mut graph: DiGraph<(), ()> = DiGraph::with_capacity(within.len(), 2 * within.len());
    for _ in within.iter() {
        let _ = graph.add_node(());
    }
    // No cycle inside a loop passes its header, which stands first.
    for (from, &block) in within.iter().enumerate() {
        for to in function.successors(block).filter_map(|next| within.get_index_of(&next)).filter(|&to| to != 0) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    let mut cycles = Vec::new();
    for nodes in petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1) {
        let members: Blocks = nodes.iter().map(|node| within[node.index()]).collect();
        let sources = |&node| graph.neighbors_directed(node, petgraph::Incoming).map(|from| within[from.index()]);
        let is_entry = |node| sources(node).any(|from| !members.contains(&from));
        let mut entries: Vec<&NodeIndex> = nodes.iter().filter(|node| is_entry(*node)).collect();
        if entries.len() > 1 && around >= MAX_NESTING {
            let heads_cycle = |block| cfg.is_reachable(block) && cfg.is_cycle_head(block);
            entries = nodes.iter().filter(|node| is_entry(*node) || heads_cycle(within[node.index()])).collect();
        }
        let leading: Blocks = entries.iter().flat_map(|node| sources(*node)).collect();
        cycles.push((entries.iter().map(|node| within[node.index()]).collect::<Blocks>(), leading, members));
    }
    for (entries, leading, members) in cycles {
        let around = around + u32::from(entries.len() > 1);
        let mut inner = if entries.len() == 1 { entries } else { add_header(function, &entries, &leading) };
        inner.extend(members);
        with_stack(|| reduce_cycles(function, cfg, &inner, around));
    }
}

/// Redirects every edge to one of `entries` through a new header. Returns the header, and then the other blocks of its
/// dispatch code.
fn add_header(function: &mut Function, entries: &Blocks, leading: &Blocks) -> Blocks {
    let header = function.add_block();
    let selector = function.add_variable(Type::I32);
    let mut writer = Writer { function, block: header, span: Span::NONE };
    for &from in leading {
        for edge in 0..writer.function[from].end.edges().len() {
            let Some(number) = entries.get_index_of(&writer.function[from].end.edges()[edge].to) else { continue };
            writer.block = writer.function.add_block();
            let number = writer.function.constant(Type::I32, number as u64);
            writer.emit(Op::Set(selector), Type::Void, &[number]);
            writer.jump(header, &[]);
            writer.function[from].end.edges_mut()[edge].to = writer.block;
        }
    }
    writer.block = header;
    let chosen = writer.emit(Op::Get(selector), Type::I32, &[]);
    let mut added = Blocks::from_iter([header]);
    for (number, &entry) in entries.iter().enumerate().skip(1) {
        let number = writer.function.constant(Type::I32, number as u64);
        let is_chosen = writer.emit(Op::Compare(IntCond::Eq), Type::Pred, &[chosen, number]);
        let next = writer.function.add_block();
        writer.end(Terminator::Branch(is_chosen, [entry, next].map(Edge::new)));
        writer.block = next;
        added.insert(next);
    }
    writer.jump(entries[0], &[]);
    added
}
