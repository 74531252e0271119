//! Operations across the lanes of a warp.

use crate::engine::{Row, Warp, lanes_of};
use crate::fault::Flow;
use crate::program::{Builder, Pair, Reg, wide};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Butterfly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vote {
    All,
    Any,
    /// All lanes say the same.
    Uniform,
}

/// An operation gives each lane a value and a predicate. Its operands are pairs.
pub enum Across {
    ActiveMask,
    Elect,
    Vote(Vote),
    MatchAny,
    MatchAll,
    Reduce(Box<dyn Fn(u64, u64) -> u64 + Send + Sync>),
    /// The operands are the value, the lane or distance, and the bound with the mask of a segment.
    Shuffle(Shuffle),
}

fn lanes_where(members: u32, test: impl Fn(usize) -> bool) -> u32 {
    lanes_of(members).filter(|&lane| test(lane)).map(|lane| 1 << lane).sum()
}

impl Across {
    /// Whether the lanes that take part together all get the same result.
    fn is_common(&self) -> bool {
        matches!(self, Across::ActiveMask | Across::Vote(_) | Across::MatchAll | Across::Reduce(_))
    }

    #[inline]
    fn of_lane(&self, inputs: &[Row], members: u32, lane: usize) -> (u32, bool) {
        let equals = || lanes_where(members, |other| wide(inputs, 0, other) == wide(inputs, 0, lane));
        match self {
            Across::ActiveMask => (members, true),
            Across::Elect => (members.trailing_zeros(), members.trailing_zeros() == lane as u32),
            Across::Vote(vote) => {
                let yes = lanes_where(members, |lane| inputs[0][lane] != 0);
                (
                    yes,
                    if *vote == Vote::Any { yes != 0 } else { yes == members || (*vote == Vote::Uniform && yes == 0) },
                )
            }
            Across::MatchAny => (equals(), true),
            Across::MatchAll if equals() == members => (members, true),
            Across::MatchAll => (0, false),
            Across::Reduce(combine) => {
                let values = lanes_of(members).map(|lane| u64::from(inputs[0][lane]));
                (values.reduce(combine).unwrap_or(0) as u32, true)
            }
            Across::Shuffle(mode) => {
                let own = lane as i32;
                let by = inputs[2][lane] as i32 & 31;
                let control = inputs[4][lane] as i32;
                let segment = control >> 8 & 31;
                let bound = own & segment | control & 31 & !segment;
                let from = match mode {
                    Shuffle::Index => own & segment | by & !segment,
                    Shuffle::Up => own - by,
                    Shuffle::Down => own + by,
                    Shuffle::Butterfly => own ^ by,
                };
                let is_valid = if *mode == Shuffle::Up { from >= bound } else { from <= bound };
                (inputs[0][if is_valid { from as usize } else { lane }], is_valid)
            }
        }
    }
}

impl Builder {
    /// Emits an operation, and returns its value and its predicate as a number. With `members` it waits for those
    /// lanes, and the guard must have been turned into a branch. Without, the lanes that are active take part.
    pub fn across_lanes(&mut self, operation: Across, operands: &[Pair], members: Option<Reg>) -> Pair {
        let reads = [operands.as_flattened(), &[members.unwrap_or_else(|| self.constant(!0))]].concat();
        let is_common = operation.is_common();
        let routine = move |warp: &mut Warp<'_>, inputs: &[Row], outputs: &mut [Row]| -> Flow {
            let mut last = (0, (0, false));
            for lane in lanes_of(warp.mask) {
                // Parts of a warp may each name only themselves in the mask of one instruction.
                let members = warp.participants & inputs[inputs.len() - 1][lane] | 1 << lane;
                if !is_common || members != last.0 {
                    last = (members, operation.of_lane(inputs, members, lane));
                }
                outputs[0][lane] = last.1.0;
                outputs[1][lane] = last.1.1.into();
            }
            Ok(())
        };
        let Some(members) = members else {
            let results = self.scratch_pair();
            self.custom(&results, &reads, routine);
            return results;
        };
        let results = self.collective(members, &reads, 2, routine);
        [results[0], results[1]]
    }
}
