//! Turns allocated blocks into a straight run of finished instructions. In order, it lowers the allocator's moves and
//! the plan of convergence, adds the frame, lays the blocks out and works out the control fields.

mod control;
mod frame;
mod layout;
mod lower;
mod scoreboards;

use gpuc_base::Span;

use super::convergence::Plan;
use super::family::{Body, End, Guard, Label, Line};
use super::function::{Code, Setting};
use crate::allocate::Allocation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Condition {
    Predicate(Guard),
    HasDiverged,
}

#[derive(Debug)]
struct Block {
    lines: Vec<Line>,
    end: End,
    /// It means something only if the block ends with a branch.
    condition: Condition,
    span: Span,
    /// It has nothing but the copies and withdrawals of one edge, all of which can be predicated.
    is_edge: bool,
    /// The position of the header of the innermost loop around it.
    header: Option<usize>,
}

/// The label of a block's start.
fn start_of(block: usize) -> Label {
    2 * block as Label
}

/// The label that follows a block's `BSYNC`.
fn past_join_of(block: usize) -> Label {
    start_of(block) + 1
}

pub fn finish(body: Body, allocation: &Allocation, plan: &Plan, is_cold: &[bool], setting: Setting, code: &mut Code) {
    let has_calls = !body.clobbers.is_empty();
    let (mut blocks, labels) = lower::lower(body, allocation, plan, setting, code);
    frame::add_frame(&mut blocks, has_calls, plan.saved_barriers, setting, code);
    let lines = layout::lay_out(blocks, is_cold, setting);
    control::add_controls(lines, labels, setting, code);
}
