//! The control-flow and data-flow graphs of Fermi code.

use gpuc_graph::Graph;
use gpuc_isa_cubin::Function;
use gpuc_isa_fermi::text::{Flow, Way};

use crate::machine::graphs::{self, Step, Use};

fn label(way: Way) -> &'static str {
    match way {
        Way::Next => graphs::NEXT,
        Way::Branch => "taken",
        Way::Indirect => "indirect",
        Way::Call => "call",
        Way::Return => "return",
        Way::Join => "join",
        Way::Break => "break",
        Way::Continue => "continue",
        Way::LongJump => "long jump",
    }
}

fn steps(flow: &Flow) -> Vec<Step> {
    let step = |step: &gpuc_isa_fermi::text::Step| Step {
        address: step.address.into(),
        text: step.text.clone(),
        successors: step.successors.iter().map(|&(to, way)| (to, label(way))).collect(),
    };
    flow.steps.iter().map(step).collect()
}

pub fn cfg(function: &Function) -> Graph {
    graphs::cfg(function, &steps(&Flow::of(function)))
}

/// Returns `None` if there would be too many edges.
pub fn dfg(function: &Function) -> Option<Graph> {
    let flow = Flow::of(function);
    let uses = flow.uses()?.into_iter().map(|it| Use { from: it.from, to: it.to, register: it.register });
    Some(graphs::dfg(function, &steps(&flow), uses.collect()))
}
