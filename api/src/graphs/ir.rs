//! The graphs of the IR.

use gpuc_base::{FileId, SourceMap, Span};
use gpuc_graph::{Edge, Graph, Line, Node};
use gpuc_middle::analysis::Cfg;
use gpuc_middle::{Block, Function, FunctionText, Module};

/// The control flow of each function that has a body. A graph is named by its function's symbol.
pub(crate) fn cfg(module: &Module, sources: &SourceMap) -> Vec<Graph> {
    let bodies = module.functions.values().filter(|function| function.has_body());
    bodies.map(|function| control_flow(&FunctionText { module, function }, sources)).collect()
}

/// For each instruction of the block and then its end, the line that it comes from, if that is in the first source.
pub(crate) fn source_lines(
    function: &Function,
    block: Block,
    sources: &SourceMap,
) -> impl Iterator<Item = Option<u32>> {
    let spans = function[block].insts.iter().map(|&inst| function[inst].span).chain([function[block].end_span]);
    spans.map(|span: Span| sources.line(span).filter(|&(file, _)| file == FileId(0)).map(|(_, line)| line))
}

fn control_flow(text: &FunctionText, sources: &SourceMap) -> Graph {
    let (function, cfg) = (text.function, Cfg::new(text.function));
    let mut graph = Graph { name: function.name.clone(), ..Graph::default() };
    for (from, &block) in cfg.order().iter().enumerate() {
        let printed = text.block(block);
        let mut rows = printed.lines().map(str::trim_start);
        let title = rows.next().unwrap_or_default().trim_end_matches(':').to_owned();
        let lines = rows.zip(source_lines(function, block, sources));
        let lines = lines.map(|(text, source_line)| Line { text: text.to_owned(), source_line }).collect();
        graph.nodes.push(Node { title, lines, heat: None });
        let ways = function[block].end.edges();
        let labels = if ways.len() == 2 { ["true", "false"] } else { [""; 2] };
        let edges = ways.iter().zip(labels);
        graph.edges.extend(edges.map(|(way, label)| Edge {
            from,
            to: cfg.position(way.to),
            label: label.into(),
            heat: None,
        }));
    }
    graph
}
