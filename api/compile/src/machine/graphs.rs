//! The control-flow and data-flow graphs of machine code, for any instruction set.

use std::collections::HashMap;

use gpuc_graph::{Edge, Graph, Line, Node};
use gpuc_isa_cubin::Function;

/// An instruction, with the positions of its successors and the label of each edge.
pub struct Step {
    pub address: u64,
    pub text: String,
    pub successors: Vec<(usize, &'static str)>,
}

/// The step at `to` may read what the step at `from` left in `register`.
pub struct Use {
    pub from: usize,
    pub to: usize,
    pub register: String,
}

/// The label of the edge to the next instruction.
pub const NEXT: &str = "";

fn line(step: &Step) -> Line {
    Line { text: format!("{:04x}  {}", step.address, step.text), source_line: None }
}

/// Returns whether each instruction starts a basic block. A predicated `EXIT` does not end a block, because it has no
/// target.
fn block_starts(steps: &[Step]) -> Vec<bool> {
    let mut starts = vec![false; steps.len() + 1];
    starts[0] = true;
    for (position, step) in steps.iter().enumerate().filter(|(_, step)| !matches!(step.successors[..], [(_, NEXT)])) {
        starts[position + 1] = true;
        for &(to, _) in step.successors.iter() {
            starts[to] = true;
        }
    }
    starts
}

pub fn cfg(function: &Function, steps: &[Step]) -> Graph {
    let mut graph = Graph { name: function.name.clone(), ..Graph::default() };
    let routines: HashMap<u64, &String> = function.routines.iter().map(|it| (it.offset, &it.name)).collect();
    let starts = block_starts(steps);
    let mut nodes = Vec::with_capacity(steps.len());
    for (step, &is_start) in steps.iter().zip(&starts) {
        if is_start {
            let title = routines.get(&step.address).map(|&name| name.clone()).unwrap_or_default();
            graph.nodes.push(Node { title, ..Node::default() });
        }
        let node = graph.nodes.len() - 1;
        graph.nodes[node].lines.push(line(step));
        nodes.push(node);
    }
    for (step, &from) in steps.iter().zip(&nodes) {
        let leaving = step.successors.iter().filter(|&&(to, _)| starts[to]);
        graph.edges.extend(leaving.map(|&(to, way)| Edge { from, to: nodes[to], label: way.into(), heat: None }));
    }
    graph
}

/// Builds the graph in which an edge leads from each instruction to those that may read its result.
pub fn dfg(function: &Function, all_steps: &[Step], mut uses: Vec<Use>) -> Graph {
    let mut graph = Graph { name: function.name.clone(), ..Graph::default() };
    uses.sort_by_key(|it| (it.from, it.to));
    let mut steps: Vec<usize> = uses.iter().flat_map(|it| [it.from, it.to]).collect();
    steps.sort_unstable();
    steps.dedup();
    graph.nodes.extend(steps.iter().map(|&step| Node { lines: vec![line(&all_steps[step])], ..Node::default() }));
    for together in uses.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
        let [from, to] = [together[0].from, together[0].to].map(|step| steps.partition_point(|&other| other < step));
        let registers: Vec<&str> = together.iter().map(|it| it.register.as_str()).collect();
        graph.edges.push(Edge { from, to, label: registers.join(" "), heat: None });
    }
    graph
}

pub fn too_tangled(function: &Function, most_edges: usize) -> String {
    format!("the data flow of `{}` is too tangled: a graph has {most_edges} edges at most", function.name)
}
