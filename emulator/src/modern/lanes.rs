//! Operations across the lanes of a warp. The lanes that are active take part, and nothing waits for others.

use gpuc_isa_modern::Opcode;

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::atomic::Update;
use crate::emit::lanes::{Across, Shuffle, Vote};
use crate::engine::Kind;
use crate::numeric::bits::Int;
use crate::numeric::float::Format;
use crate::numeric::narrow::Extreme;
use crate::program::{Cond, Mark, Pair, Reg};

const VOTES: [(&str, Vote); 3] = [("ALL", Vote::All), ("ANY", Vote::Any), ("EQ", Vote::Uniform)];

impl Decoder<'_> {
    /// An operation, and its operands.
    fn lane_operation(&mut self, it: &Current) -> Option<(Across, Vec<Pair>)> {
        let narrow = |word| [word, Reg::ZERO];
        Some(match it.opcode {
            Opcode::SHFL => {
                let mode = it.choice(&[
                    ("IDX", Shuffle::Index),
                    ("UP", Shuffle::Up),
                    ("DOWN", Shuffle::Down),
                    ("BFLY", Shuffle::Butterfly),
                ])?;
                (Across::Shuffle(mode), self.plain_sources::<3>(it)?.map(narrow).into())
            }
            Opcode::VOTE => {
                let vote = it.choice(&VOTES)?;
                (Across::Vote(vote), vec![narrow(self.builder.number_if(self.nth_condition(it, 0)?, 1))])
            }
            Opcode::MATCH => {
                let [value] = it.sources()?;
                let operation =
                    if it.choice(&[("ALL", true), ("ANY", false)])? { Across::MatchAll } else { Across::MatchAny };
                (operation, vec![self.pair(value, 1 + usize::from(it.has("U64")))?])
            }
            Opcode::ELECT => {
                it.allow(&["IGNOREKILL"]);
                match it.values()[..] {
                    [] if self.nth_condition(it, 0)? == Cond::ALWAYS => (Across::Elect, Vec::new()),
                    _ => return None,
                }
            }
            _ => {
                let [mut value] = self.plain_sources(it)?;
                let operation: Box<dyn Fn(u64, u64) -> u64 + Send + Sync> = if it.has("F32") {
                    let (greatest, absolute) = it.choice(&[
                        ("MIN", (false, false)),
                        ("MAX", (true, false)),
                        ("MINABS", (false, true)),
                        ("MAXABS", (true, true)),
                    ])?;
                    value = self.builder.with_sign(value, absolute, false);
                    let extreme =
                        Extreme { format: Format::F32, greatest, keeps_nan: it.has("NAN"), absolute, xor_sign: false };
                    Box::new(move |a, b| extreme.of(a, b))
                } else {
                    let names = [
                        ("SUM", Update::Add),
                        ("MIN", Update::Min),
                        ("MAX", Update::Max),
                        ("OR", Update::Or),
                        ("XOR", Update::Xor),
                    ];
                    let update = it.choice(&names).unwrap_or(Update::And);
                    let int = Int { width: 32, signed: it.has("S32") };
                    Box::new(move |a, b| update.integer(int, a, b, 0))
                };
                (Across::Reduce(operation), vec![narrow(value)])
            }
        })
    }

    /// A vote of the active lanes. ptxas puts these in hot loops, and a predicate is its own ballot already.
    fn vote(&mut self, it: &Current) -> Option<()> {
        let vote = it.choice(&VOTES)?;
        let condition = self.nth_condition(it, 0)?;
        let active = self.builder.compute(Kind::ActiveLanes, &[]);
        let ballot = if condition == Cond::ALWAYS { active } else { self.builder.scratch() };
        if ballot != active {
            self.builder.custom(&[ballot], &[condition.reg], move |warp, inputs, outputs| {
                outputs[0] = [(inputs[0][0] ^ condition.flip) & warp.mask; 32];
                Ok(())
            });
        }
        let to = self.predicate_targets(it)[0];
        if to != Reg::SINK {
            let [all, none] = [active, Reg::ZERO].map(|lanes| self.builder.test(Kind::Equal, &[ballot, lanes]));
            self.builder.logic(to, [all, none, Cond::NEVER], |all, none, _| match vote {
                Vote::All => all,
                Vote::Any => !none,
                Vote::Uniform => all | none,
            });
        }
        self.set_result(it, &[ballot])
    }

    pub fn across_lanes(&mut self, it: &Current) -> Option<()> {
        if self.collective.is_some() {
            self.builder.branch_on_guard();
        } else if it.opcode == Opcode::VOTE {
            return self.vote(it);
        }
        let (operation, operands) = self.lane_operation(it)?;
        let mut members = self.collective;
        // The checker follows a shuffle's values from lane to lane only in a collective operation.
        let is_followed = self.builder.is_checked() && self.builder.guard == Cond::ALWAYS && !self.has_filled_quads;
        if it.opcode == Opcode::SHFL && is_followed {
            self.builder.mark = Mark::Shuffle;
            members = members.or_else(|| Some(self.builder.compute(Kind::ActiveLanes, &[])));
        }
        let [value, holds] = self.builder.across_lanes(operation, &operands, members);
        let to = self.predicate_targets(it)[0];
        self.builder.compare(Kind::Equal, true, to, &[holds, Reg::ZERO]);
        self.set_result(it, &[value])
    }

    /// Decodes the `MOVM` that turns a matrix of 8 by 32 nibbles into two of 8 by 16 bytes.
    pub fn widen_nibbles(&mut self, it: &Current) -> Option<()> {
        it.allow(&["M832"]);
        self.builder.branch_on_guard();
        let reads = self.plain_sources::<1>(it)?;
        let to = self.results(it, 2)?;
        self.builder.in_whole_warp(&to, &reads, |_, inputs, outputs| {
            for (half, output) in outputs.iter_mut().enumerate() {
                *output = std::array::from_fn(|lane| {
                    let nibbles = inputs[0][lane / 4 * 4 + 2 * half + lane % 4 / 2] >> (lane % 2 * 16);
                    u32::from_le_bytes([0, 4, 8, 12].map(|shift| (nibbles >> shift) as u8 & 0xf))
                });
            }
            Ok(())
        });
        Some(())
    }

    /// Decodes `R2UR`, which takes the first active lane's value. Its predicate says which lanes have another.
    pub fn make_uniform(&mut self, it: &Current) -> Option<()> {
        it.allow(&["BROADCAST", "FILL"]);
        let [value] = self.plain_sources(it)?;
        let accumulates = it.has("OR");
        let to = self.predicate_targets(it)[0];
        if to != Reg::SINK {
            let first = self.builder.scratch();
            self.builder.custom(&[first], &[value], |warp, inputs, outputs| {
                outputs[0] = [inputs[0][warp.first_lane()]; 32];
                Ok(())
            });
            let is_same = self.builder.test(Kind::Equal, &[value, first]);
            let before = if accumulates { Cond::of(to) } else { Cond::NEVER };
            self.builder.logic(to, [is_same, before, Cond::NEVER], |same, before, _| !same | before);
        }
        self.set_result(it, &[value])
    }
}
