//! Liveness analysis, by path exploration from each use back to the definition (Brandner and others, "Computing
//! Liveness Sets for SSA-Form Programs").
//!
//! It expects SSA form. It sets [`RegOperand::is_last`], and removes the operands of implicit files. A *position*
//! numbers a point of the function: each block has one for its start, one for each instruction and one for its end.

use gpuc_middle::analysis::Lists;

use crate::machine::*;
use crate::registers::FileKind;

/// The first and the last position at which a value may be live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub start: u32,
    pub end: u32,
}

impl Interval {
    const EMPTY: Interval = Interval { start: u32::MAX, end: 0 };

    fn include(&mut self, position: u32) {
        self.start = self.start.min(position);
        self.end = self.end.max(position);
    }
}

pub struct Liveness {
    live_in: Lists<Reg>,
    /// For each register, the positions of its uses, in rising order.
    uses: Lists<u32>,
    /// The position of each block's start, and one more entry that follows the last block.
    pub starts: Vec<u32>,
    pub intervals: Vec<Interval>,
    /// For each block, the greatest number of general values that are live at once.
    pub pressure: Vec<u32>,
    /// For each register, whether it is live across a call.
    pub crosses_call: Vec<bool>,
}

/// What the backward walk has last seen of a register.
#[derive(Clone, Copy)]
struct Seen {
    /// The block in which the register is live.
    block: usize,
    /// The calls of that block that come after its last use.
    calls: u32,
}

fn has_implicit_file<F: Family>() -> bool {
    F::FILES.iter().any(|file| file.kind == FileKind::Implicit)
}

fn is_tracked<F: Family>(regs: &[RegInfo<F>], reg: Reg) -> bool {
    let info = &regs[reg.index()];
    !(info.lacks_def || (has_implicit_file::<F>() && info.file().kind == FileKind::Implicit))
}

impl Liveness {
    pub fn new<F: Family>(body: &mut Body<F>) -> Liveness {
        Liveness::analyse::<F, true>(body)
    }

    /// It is quicker, and cannot say where a value is used.
    pub fn without_uses<F: Family>(body: &mut Body<F>) -> Liveness {
        Liveness::analyse::<F, false>(body)
    }

    fn analyse<F: Family, const LISTS_USES: bool>(body: &mut Body<F>) -> Liveness {
        let count = body.regs.len();
        let mut defining_blocks = vec![0; count];
        let mut intervals = vec![Interval::EMPTY; count];
        let mut starts = Vec::with_capacity(body.blocks.len() + 1);
        starts.push(0);
        let mut uses = Vec::with_capacity(if LISTS_USES { 2 * count } else { 0 });
        let mut uses_in_other_blocks = Vec::with_capacity(2 * body.blocks.len());
        for (number, block) in body.blocks.iter().enumerate() {
            let start = starts[number];
            let end = start + block.insts.len() as u32 + 1;
            let mut note = |reg: Reg, is_def: bool, at: u32| {
                if !is_tracked(&body.regs, reg) {
                    return;
                }
                if LISTS_USES {
                    intervals[reg.index()].include(at);
                }
                if is_def {
                    defining_blocks[reg.index()] = number;
                } else {
                    if LISTS_USES {
                        uses.push((reg.0, at));
                    }
                    if defining_blocks[reg.index()] != number {
                        uses_in_other_blocks.push((reg.0, number));
                    }
                }
            };
            block.params.iter().for_each(|&reg| note(reg, true, start));
            for (at, inst) in (start + 1..).zip(&block.insts) {
                inst.regs.iter().for_each(|operand| note(operand.reg, operand.is_def, at));
            }
            block.args.iter().for_each(|&reg| note(reg, false, end));
            // The slot of a spilled parameter is written at the end of each predecessor.
            if let End::Jump(to) = block.end {
                for param in &body.blocks[to].params {
                    intervals[param.index()].include(end);
                }
            }
            starts.push(end + 1);
        }
        let mut liveness = Liveness {
            live_in: find_live_in(body, &defining_blocks, &Lists::new(count, &uses_in_other_blocks)),
            uses: Lists::new(if LISTS_USES { count } else { 0 }, &uses),
            starts,
            intervals,
            pressure: Vec::with_capacity(body.blocks.len()),
            crosses_call: vec![false; count],
        };
        let mut seen = vec![Seen { block: usize::MAX, calls: 0 }; count];
        for (number, block) in body.blocks.iter_mut().enumerate() {
            liveness.walk_back(number, block, &body.regs, &mut seen);
        }
        liveness
    }

    pub fn live_in(&self, block: usize) -> &[Reg] {
        self.live_in.get(block)
    }

    pub fn is_live_in(&self, block: usize, reg: Reg) -> bool {
        self.live_in(block).binary_search(&reg).is_ok()
    }

    pub fn end_of(&self, block: usize) -> u32 {
        self.starts[block + 1] - 1
    }

    /// Finds a block's last uses, its pressure, and the values that are live across its calls.
    fn walk_back<F: Family>(&mut self, number: usize, block: &mut Block<F>, regs: &[RegInfo<F>], seen: &mut [Seen]) {
        let weight = |reg: Reg| u32::from(regs[reg.index()].is_general());
        // Returns what the register adds to the pressure.
        let make_live = |seen: &mut [Seen], reg: Reg, calls| {
            let before = std::mem::replace(&mut seen[reg.index()], Seen { block: number, calls });
            if before.block == number { 0 } else { weight(reg) }
        };
        let end = self.end_of(number);
        let mut live = 0;
        let live_out = block.end.successors().iter().flat_map(|&next| self.live_in.get(next));
        for &reg in live_out.chain(&block.args).filter(|&&reg| is_tracked(regs, reg)) {
            self.intervals[reg.index()].include(end);
            live += make_live(seen, reg, 0);
        }
        let mut most = live;
        let mut calls = 0;
        for inst in block.insts.iter_mut().rev() {
            if has_implicit_file::<F>() {
                inst.regs.retain(|operand| regs[operand.reg.index()].file().kind != FileKind::Implicit);
            }
            for operand in &mut inst.regs {
                operand.is_last = seen[operand.reg.index()].block != number;
            }
            for def in inst.defs().filter(|def| !def.is_last) {
                live -= weight(def.reg);
                self.crosses_call[def.reg.index()] |= seen[def.reg.index()].calls < calls;
            }
            calls += u32::from(matches!(inst.role, Role::Call(_)));
            for used in inst.uses().filter(|used| used.is_last && is_tracked(regs, used.reg)) {
                live += make_live(seen, used.reg, calls);
            }
            most = most.max(live);
        }
        for &reg in self.live_in.get(number).iter().chain(&block.params) {
            let seen = seen[reg.index()];
            self.crosses_call[reg.index()] |= seen.block == number && seen.calls < calls;
        }
        self.pressure.push(most);
    }

    /// The first use at or after a position.
    fn use_from(&self, reg: Reg, from: u32) -> Option<u32> {
        let uses = self.uses.get(reg.index());
        uses.get(uses.partition_point(|&at| at < from)).copied()
    }

    pub fn is_used_in(&self, reg: Reg, blocks: Loop) -> bool {
        self.use_from(reg, self.starts[blocks.header]).is_some_and(|at| at <= self.end_of(blocks.last))
    }

    /// The distance from `now` to the next use. A use in the loop's next iteration is nearer than any after the loop.
    pub fn next_use_distance(&self, reg: Reg, now: u32, innermost_loop: Option<Loop>) -> u64 {
        const AFTER_LOOP: u64 = 1 << 33;
        const NEVER: u64 = 1 << 34;
        let start = innermost_loop.map_or(0, |blocks| self.starts[blocks.header]);
        let end = innermost_loop.map_or(u32::MAX, |blocks| self.end_of(blocks.last));
        match (self.use_from(reg, now), self.use_from(reg, start)) {
            (Some(next), _) if next <= end => (next - now).into(),
            (_, Some(first)) if first <= end && self.intervals[reg.index()].start < start => {
                u64::from(end - now) + u64::from(first - start)
            }
            (Some(next), _) => AFTER_LOOP + u64::from(next),
            (None, _) => NEVER,
        }
    }
}

/// The time that this takes is proportional to the size of the result.
fn find_live_in<F: Family>(body: &Body<F>, defining_blocks: &[usize], using_blocks: &Lists<usize>) -> Lists<Reg> {
    let mut pairs = Vec::with_capacity(8 * body.blocks.len());
    let mut work = Vec::with_capacity(body.blocks.len() + 8);
    let mut last_visitor = vec![usize::MAX; body.blocks.len()];
    for (reg, &defining_block) in defining_blocks.iter().enumerate() {
        work.extend_from_slice(using_blocks.get(reg));
        while let Some(block) = work.pop() {
            if block != defining_block && std::mem::replace(&mut last_visitor[block], reg) != reg {
                pairs.push((block as u32, Reg(reg as u32)));
                work.extend_from_slice(&body.blocks[block].predecessors);
            }
        }
    }
    Lists::new(body.blocks.len(), &pairs)
}
