//! Where each register is alive and where it is used. Positions count the instructions, and each block's two ends.

use gpuc_middle::analysis::Lists;

use crate::machine::*;

pub struct Liveness {
    live_in: Lists<Reg>,
    uses: Lists<u32>,
    /// The position of each block's start, and one more for the end of the last.
    pub starts: Vec<u32>,
    /// The first and the last position at which each register may matter.
    pub ranges: Vec<(u32, u32)>,
    /// The most general registers that are alive at once, in each block.
    pub pressure: Vec<u32>,
    /// For each register, whether it is alive over a call.
    pub crosses_call: Vec<bool>,
    /// What the calls may change.
    pub changed_by_calls: Places,
}

fn is_tracked(regs: &[RegInfo], reg: Reg) -> bool {
    !regs[reg.index()].floating && regs[reg.index()].class != Class::Carry
}

impl Liveness {
    /// Also marks the last mention of each value, and drops those of the condition code.
    pub fn new(body: &mut Body) -> Liveness {
        let count = body.regs.len();
        let (mut homes, mut ranges) = (vec![0; count], vec![(u32::MAX, 0); count]);
        let (mut starts, mut uses, mut far_uses) = (vec![0], Vec::new(), Vec::new());
        for (number, block) in body.blocks.iter().enumerate() {
            let (start, end) = (starts[number], starts[number] + block.insts.len() as u32 + 1);
            let mut touch = |reg: Reg, at: u32| {
                ranges[reg.index()] = (ranges[reg.index()].0.min(at), ranges[reg.index()].1.max(at))
            };
            let mentions = (start + 1..)
                .zip(&block.insts)
                .flat_map(|(at, inst)| inst.mentions.iter().map(move |it| (it.reg, it.is_def, at)));
            let all = block
                .params
                .iter()
                .map(|&reg| (reg, true, start))
                .chain(mentions)
                .chain(block.args.iter().map(|&reg| (reg, false, end)));
            for (reg, is_def, at) in all.filter(|&(reg, ..)| is_tracked(&body.regs, reg)) {
                touch(reg, at);
                if is_def {
                    homes[reg.index()] = number;
                } else {
                    uses.push((reg.0, at));
                    far_uses.extend((homes[reg.index()] != number).then_some((reg.0, number)));
                }
            }
            // A parameter in memory is written on the edges.
            if let End::Jump(to) = block.end {
                body.blocks[to].params.iter().for_each(|&param| touch(param, end));
            }
            starts.push(end + 1);
        }
        let (live_in, uses) = (find_live_in(body, &homes, &Lists::new(count, &far_uses)), Lists::new(count, &uses));
        let mut liveness = Liveness {
            live_in,
            uses,
            starts,
            ranges,
            pressure: Vec::new(),
            crosses_call: vec![false; count],
            changed_by_calls: 0,
        };
        let mut alive = vec![(usize::MAX, 0); count];
        for (number, block) in body.blocks.iter_mut().enumerate() {
            liveness.walk_back(number, block, &body.regs, &mut alive);
        }
        liveness
    }

    pub fn live_in(&self, block: usize) -> &[Reg] {
        self.live_in.get(block)
    }

    pub fn is_live_in(&self, block: usize, reg: Reg) -> bool {
        self.live_in(block).binary_search(&reg).is_ok()
    }

    /// `alive` has the block in which each register was last seen alive, and the calls passed by then.
    fn walk_back(&mut self, number: usize, block: &mut Block, regs: &[RegInfo], alive: &mut [(usize, u32)]) {
        let weight = |reg: Reg| u32::from(regs[reg.index()].class == Class::General);
        let wake = |state: &mut (usize, u32), reg, calls| {
            if std::mem::replace(state, (number, calls)).0 == number { 0 } else { weight(reg) }
        };
        let (mut now, mut calls) = (0, 0);
        let onward = block.end.successors().iter().flat_map(|&next| self.live_in.get(next));
        for &reg in onward.chain(&block.args).filter(|&&reg| is_tracked(regs, reg)) {
            self.ranges[reg.index()].1 = self.ranges[reg.index()].1.max(self.starts[number + 1] - 1);
            now += wake(&mut alive[reg.index()], reg, 0);
        }
        let mut most = now;
        for inst in block.insts.iter_mut().rev() {
            inst.mentions.retain(|mention| regs[mention.reg.index()].class != Class::Carry);
            inst.mentions.iter_mut().for_each(|mention| mention.is_last = alive[mention.reg.index()].0 != number);
            for def in inst.defs().filter(|def| !def.is_last) {
                now -= weight(def.reg);
                self.crosses_call[def.reg.index()] |= alive[def.reg.index()].1 < calls;
            }
            if let Role::Call(_, changes) = inst.role {
                (calls, self.changed_by_calls) = (calls + 1, self.changed_by_calls | changes);
            }
            for used in inst.uses().filter(|used| used.is_last && is_tracked(regs, used.reg)) {
                now += wake(&mut alive[used.reg.index()], used.reg, calls);
            }
            most = most.max(now);
        }
        for &reg in self.live_in.get(number).iter().chain(&block.params) {
            self.crosses_call[reg.index()] |= alive[reg.index()].0 == number && alive[reg.index()].1 < calls;
        }
        self.pressure.push(most);
    }

    /// The first use at or after a position.
    fn use_from(&self, reg: Reg, from: u32) -> Option<u32> {
        let uses = self.uses.get(reg.index());
        uses.get(uses.partition_point(|&at| at < from)).copied()
    }

    /// The positions of a loop's start and end.
    fn extent(&self, (first, last): (usize, usize)) -> (u32, u32) {
        (self.starts[first], self.starts[last + 1] - 1)
    }

    pub fn is_used_in(&self, reg: Reg, around: (usize, usize)) -> bool {
        let (start, end) = self.extent(around);
        self.use_from(reg, start).is_some_and(|at| at <= end)
    }

    /// How far ahead the next use is. One in the next turn of the loop is nearer than any after the loop.
    pub fn distance(&self, reg: Reg, now: u32, around: Option<(usize, usize)>) -> u64 {
        let (start, end) = around.map_or((0, u32::MAX), |around| self.extent(around));
        match (self.use_from(reg, now), self.use_from(reg, start)) {
            (Some(next), _) if next <= end => (next - now).into(),
            (_, Some(first)) if first <= end && self.ranges[reg.index()].0 < start => {
                u64::from(end - now) + u64::from(first - start)
            }
            (Some(next), _) => 1 << 33 | u64::from(next),
            (None, _) => 1 << 34,
        }
    }
}

/// Walks back from each use to the definition. The cost is the size of the answer.
fn find_live_in(body: &Body, homes: &[usize], far_uses: &Lists<usize>) -> Lists<Reg> {
    let (mut pairs, mut work, mut seen) = (Vec::new(), Vec::new(), vec![usize::MAX; body.blocks.len()]);
    for (reg, &home) in homes.iter().enumerate() {
        work.extend_from_slice(far_uses.get(reg));
        while let Some(block) = work.pop() {
            if block != home && std::mem::replace(&mut seen[block], reg) != reg {
                pairs.push((block as u32, Reg(reg as u32)));
                work.extend_from_slice(&body.blocks[block].predecessors);
            }
        }
    }
    Lists::new(body.blocks.len(), &pairs)
}
