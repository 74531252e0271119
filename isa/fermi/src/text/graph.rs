//! A function's instructions, with the paths of control and of values between them.

use super::flow::{Way, ways_on};
use super::live::{self, Effects, live_registers};
use super::{Piece, pieces, print};
use crate::cubin::Function;
use crate::limits;

pub struct Step {
    pub address: u32,
    pub text: String,
    /// Each with a position among the steps.
    pub ways: Vec<(usize, Way)>,
}

/// The step at `to` may read what the step at `from` left in `register`.
pub struct Use {
    pub from: usize,
    pub to: usize,
    pub register: String,
}

pub struct Flow {
    pub steps: Vec<Step>,
    effects: Vec<Effects>,
    live: Vec<live::Registers>,
}

fn text_of(piece: &Piece, function: &Function) -> String {
    let Some((inst, form)) = &piece.decoded else { return format!(".word {:#x}", piece.word) };
    let mut text = String::new();
    let relocated = |_| {
        let relocation = function.relocations.iter().find(|relocation| relocation.offset == u64::from(piece.address));
        relocation.map(|relocation| relocation.symbol.clone())
    };
    // Writing to a string cannot fail.
    _ = print::print(&mut text, inst, form, &|target| if target == 0 { relocated(target) } else { None });
    text
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let pieces = pieces(&function.code);
        let (ways, effects) = (ways_on(&pieces), pieces.iter().map(Piece::effects).collect::<Vec<_>>());
        let live = live_registers(&effects, &ways);
        let steps = pieces.iter().zip(ways).map(|(piece, ways)| Step {
            address: piece.address,
            text: text_of(piece, function),
            ways: ways.into_vec(),
        });
        Flow { steps: steps.collect(), effects, live }
    }

    /// None if there are more than [`limits::GRAPH_EDGES`], or they take more than [`limits::GRAPH_STEPS`] to find.
    pub fn uses(&self) -> Option<Vec<Use>> {
        let written = self.effects.iter().enumerate();
        let writes =
            written.flat_map(|(from, effects)| live::members(effects.written).map(move |member| (from, member)));
        let (mut uses, mut last_search, mut steps) = (Vec::new(), vec![usize::MAX; self.steps.len()], 0);
        for (search, (from, member)) in writes.enumerate() {
            let mut work = vec![from];
            while let Some(position) = work.pop() {
                for to in self.onward(position).filter(|&to| self.live[to] >> member & 1 != 0) {
                    steps += 1;
                    if std::mem::replace(&mut last_search[to], search) == search {
                        continue;
                    }
                    let Effects { read, replaced, .. } = self.effects[to];
                    uses.extend((read >> member & 1 != 0).then(|| Use { from, to, register: live::name(member) }));
                    work.extend((replaced >> member & 1 == 0).then_some(to));
                }
            }
            if steps > limits::GRAPH_STEPS || uses.len() > limits::GRAPH_EDGES {
                return None;
            }
        }
        Some(uses)
    }

    /// A value passes a call only through the routine, which may replace it.
    fn onward(&self, position: usize) -> impl Iterator<Item = usize> {
        let ways = &self.steps[position].ways;
        let calls = ways.iter().any(|&(_, way)| way == Way::Call);
        ways.iter().filter(move |&&(_, way)| !calls || way == Way::Call).map(|&(to, _)| to)
    }
}
