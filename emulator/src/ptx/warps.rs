//! PTX's barriers, and its operations across the lanes of a warp.

use gpuc_isa_ptx::Ty;

use super::Decoded;
use super::floats::extreme;
use super::instruction::Current;
use super::kernel::Decoder;
use super::operands::int;
use crate::emit::atomic::Update;
use crate::emit::lanes::{Across, Shuffle, Vote};
use crate::engine::Kind;
use crate::numeric::float::Format;
use crate::program::{Cond, Exit, Reg};

impl<'a> Decoder<'a> {
    pub fn barrier(&mut self, it: &Current<'a>) -> Decoded {
        self.builder.branch_on_guard();
        if it.has("warp") {
            let members = self.word(it, 0)?;
            self.builder.collective(members, &[], 0, |_, _, _| Ok(()));
            return Ok(());
        }
        if it.has("cluster") {
            self.cluster_barrier(it);
            return Ok(());
        }
        let first = usize::from(it.has("red"));
        let threads = if it.count() > 1 + 2 * first { self.word(it, first + 1)? } else { Reg::ZERO };
        let vote = if it.has("red") { self.condition(it.operand(it.count() - 1))? } else { Cond::NEVER };
        let id = self.word(it, first)?;
        self.builder.exit(Exit::Barrier { id, threads, vote, wait: !it.has("arrive") });
        if it.has("red") {
            let to = self.destination(it)?[0];
            let [yes, cast] = self.builder.barrier_votes();
            match it.opcode.choice(&["and", "or"]) {
                Some(0) => self.builder.compare(Kind::Equal, false, to, &[yes, cast]),
                Some(_) => self.builder.compare(Kind::Equal, true, to, &[yes, Reg::ZERO]),
                None => self.builder.copy(to, yes),
            }
        }
        Ok(())
    }

    pub fn across_lanes(&mut self, it: &Current<'a>) -> Decoded {
        self.builder.branch_on_guard();
        let count = it.count() - usize::from(it.has("sync"));
        let mut reads = Vec::new();
        for position in 1..count {
            reads.push(match it.name() {
                "vote" => {
                    let condition = self.condition(it.operand(position))?;
                    [self.builder.number_if(condition, 1), Reg::ZERO]
                }
                "redux" if it.has("abs") => {
                    let value = self.word(it, position)?;
                    [self.builder.with_sign(value, true, false), Reg::ZERO]
                }
                _ => self.source(it, position)?,
            });
        }
        let members = it.has("sync").then(|| self.word(it, count)).transpose()?;
        let results = self.builder.across_lanes(across_lanes(it), &reads, members);
        let to = self.destination(it)?[0];
        let second = self.second_destination(it)?;
        let (to, second) = if it.ty() == Ty::Pred { (Reg::SINK, to) } else { (to, second) };
        self.builder.copy(to, results[0]);
        self.builder.compare(Kind::Equal, true, second, &[results[1], Reg::ZERO]);
        Ok(())
    }
}

fn across_lanes(it: &Current) -> Across {
    match it.name() {
        "activemask" => Across::ActiveMask,
        "elect" => Across::Elect,
        "vote" => {
            Across::Vote(it.opcode.choice(&["all", "any"]).map_or(Vote::Uniform, |which| [Vote::All, Vote::Any][which]))
        }
        "match" if it.has("any") => Across::MatchAny,
        "match" => Across::MatchAll,
        "redux" if it.ty() == Ty::F32 => Across::Reduce(Box::new(extreme(it, Format::F32))),
        "redux" => {
            let update = Update::ALL[it.opcode.choice(&Update::NAMES).unwrap_or(0)];
            let int = int(it.ty());
            Across::Reduce(Box::new(move |a, b| update.integer(int, a, b, 0)))
        }
        _ => {
            let mode = it.opcode.choice(&["up", "down", "bfly"]);
            Across::Shuffle(mode.map_or(Shuffle::Index, |mode| [Shuffle::Up, Shuffle::Down, Shuffle::Butterfly][mode]))
        }
    }
}
