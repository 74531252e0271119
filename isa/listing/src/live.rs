//! Which registers are live, and which instructions may read each result.

use std::collections::BTreeSet;

use gpuc_isa_hazards::{Flow, Register, Step, touches};
use gpuc_isa_modern::Opcode;

use crate::limits;

/// The instruction at `to` may read what the one at `from` left in `register`.
pub struct Use {
    pub from: usize,
    pub to: usize,
    pub register: Register,
}

/// The successors of each instruction. A `RET` leads to the instruction after each call of its routine.
fn successors(flow: &Flow) -> Vec<Vec<usize>> {
    use gpuc_isa_hazards::Way;
    let routine_of = |index: usize| flow.entries.partition_point(|&entry| entry <= index) - 1;
    let callee = |step: &Step| step.successors.iter().find(|edge| edge.1 == Way::Call).map(|edge| routine_of(edge.0));
    let mut returns = vec![Vec::new(); flow.entries.len()];
    for (index, step) in flow.steps.iter().enumerate().rev().skip(1) {
        if let Some(routine) = callee(step) {
            returns[routine].push(index + 1);
        }
    }
    let edges = |(index, step): (usize, &Step)| {
        let own =
            step.successors.iter().filter(|edge| edge.1 != Way::Return || callee(step).is_none()).map(|edge| edge.0);
        own.chain(returns[routine_of(index)].iter().copied().take_while(|_| step.is(Opcode::RET))).collect()
    };
    flow.steps.iter().enumerate().map(edges).collect()
}

fn registers(step: &Step, written: bool) -> impl Iterator<Item = Register> {
    step.instruction
        .iter()
        .flat_map(touches)
        .filter(move |touch| touch.is_written == written)
        .map(|touch| touch.register)
}

/// Whether the register's old value is lost. A guarded instruction keeps it in some lanes.
fn overwrites(step: &Step, register: Register) -> bool {
    step.instruction.as_ref().is_some_and(|it| it.guard.is_always()) && registers(step, true).any(|it| it == register)
}

/// The registers that are live before each instruction.
pub fn live_registers(flow: &Flow) -> Vec<BTreeSet<Register>> {
    let mut predecessors = vec![Vec::new(); flow.steps.len()];
    for (from, list) in successors(flow).into_iter().enumerate() {
        for to in list {
            predecessors[to].push(from);
        }
    }
    let mut live = vec![BTreeSet::new(); flow.steps.len()];
    let mut work = Vec::new();
    for (index, step) in flow.steps.iter().enumerate() {
        work.extend(registers(step, false).map(|register| (index, register)));
        while let Some((index, register)) = work.pop() {
            if live[index].insert(register) {
                let passing = predecessors[index].iter().filter(|&&from| !overwrites(&flow.steps[from], register));
                work.extend(passing.map(|&from| (from, register)));
            }
        }
    }
    live
}

/// The edges of the data flow, or none if there are too many.
pub fn uses(flow: &Flow) -> Option<Vec<Use>> {
    let (successors, live) = (successors(flow), live_registers(flow));
    let mut uses = Vec::new();
    // The search that last came to each instruction.
    let mut marks = vec![0; flow.steps.len()];
    let mut visits = 0;
    let results =
        flow.steps.iter().enumerate().flat_map(|(from, step)| registers(step, true).map(move |it| (from, it)));
    for (search, (from, register)) in (1..).zip(results) {
        let mut work = successors[from].clone();
        while let Some(to) = work.pop() {
            visits += 1;
            if std::mem::replace(&mut marks[to], search) == search || !live[to].contains(&register) {
                continue;
            }
            uses.extend(registers(&flow.steps[to], false).find(|&it| it == register).map(|_| Use {
                from,
                to,
                register,
            }));
            if !overwrites(&flow.steps[to], register) {
                work.extend(&successors[to]);
            }
        }
        if uses.len() > limits::GRAPH_EDGES || visits > limits::GRAPH_VISITS {
            return None;
        }
    }
    Some(uses)
}
