//! Orders each block's instructions before allocation, by list scheduling, so that other work hides their latencies.
//!
//! An instruction may go ahead of its place in the source only while the registers that this costs stay within a
//! budget. The rest of the block can then always be finished in the source's order, without a spill that it lacked.

use super::timing::{Dependence, Party, Timing};
use gpuc_base::Arch;
use gpuc_isa_modern::File;
use gpuc_middle::analysis::Lists;

use super::family::*;
use super::shape::{PIPES, Pipe, Port};
use crate::liveness::Liveness;
use crate::machine::Family;

/// An instruction goes at most this far ahead, and is compared with this many accesses. Both keep the pass linear.
const WINDOW: usize = 160;
const ACCESSES: usize = 48;
/// Registers under the limit that are hidden or reserved, or that aligning vectors takes.
const HEADROOM: u32 = 6;
/// A function that needs many registers anyway may use this many more.
const ALLOWANCE: u32 = 14;

/// A count for the general registers, and one for the predicates.
type Pressure = [i32; 2];

#[derive(Clone, Copy, Default)]
struct Node {
    /// The cycles from its issue to the end of the longest path through the block.
    height: u32,
    earliest: u32,
    /// How many of the nodes that it follows are not placed yet.
    waiting: u32,
    is_placed: bool,
    /// What placing it ahead of its turn has added to the pressure.
    cost: Pressure,
}

/// An instruction that follows only placed ones.
struct Ready {
    node: u32,
    earliest: u32,
    /// The lower this is, the longer is its path to the end.
    lowness: u32,
    pipe: Pipe,
}

/// What the current block does with a virtual register.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The block, counted from 1, that the other fields are about.
    stamp: u32,
    /// The node, the port and the position there that define it.
    definition: Option<(u32, &'static Port, u8)>,
    /// The uses that are not placed yet.
    uses: u32,
    dies: bool,
}

struct Scheduler<'a> {
    timing: Timing,
    regs: &'a [RegInfo],
    usages: Vec<Usage>,
    /// For a value that goes round a loop, the parameter that it becomes.
    becomes: Vec<Option<Reg>>,
    stamp: u32,
    nodes: Vec<Node>,
    /// From a node to a later one, with the cycles between them.
    edges: Vec<(u32, (u32, u32))>,
    frontier: Frontier,
}

/// The instructions that later ones may have to follow, because of memory or of a uniform register.
#[derive(Default)]
struct Frontier {
    wall: Option<u32>,
    fence: Option<u32>,
    accesses: Vec<(u32, Extent, bool)>,
    /// A uniform register's last writer and the readers since, each with its port.
    uniforms: Vec<(PhysReg, u32, &'static Port)>,
}

/// `limit` is the most registers that the kernel may have.
pub fn schedule(body: &mut Body, arch: Arch, limit: u32) {
    let liveness = Liveness::without_uses(body);
    let peak = liveness.pressure.iter().copied().max().unwrap_or(0);
    let budget = Modern::FREE_PRESSURE.max(peak + ALLOWANCE).min(limit - HEADROOM);
    let mut becomes = vec![None; body.regs.len()];
    for (number, block) in body.blocks.iter().enumerate() {
        if let End::Jump(to) = block.end
            && to <= number
        {
            for (arg, &param) in block.args.iter().zip(&body.blocks[to].params) {
                becomes[arg.index()] = Some(param);
            }
        }
    }
    let usages = vec![Usage::default(); body.regs.len()];
    let mut scheduler = Scheduler {
        timing: Timing::of(arch),
        regs: &body.regs,
        usages,
        becomes,
        stamp: 0,
        nodes: Vec::with_capacity(64),
        edges: Vec::with_capacity(2 * body.regs.len()),
        frontier: Frontier { accesses: Vec::with_capacity(ACCESSES + 1), ..Frontier::default() },
    };
    for (number, block) in body.blocks.iter_mut().enumerate().filter(|(_, block)| block.insts.len() > 2) {
        let is_predicate = |reg: &&Reg| !body.regs[reg.index()].is_general();
        let predicates = liveness.live_in(number).iter().chain(&block.params).filter(is_predicate).count() as i32;
        let room = [
            budget as i32 - liveness.pressure[number] as i32,
            PREDICATES as i32 - scheduler.predicate_peak(&block.insts, predicates),
        ];
        scheduler.find_edges(&block.insts);
        let order = scheduler.order(&block.insts, room);
        let mut insts: Vec<Option<Inst>> = std::mem::take(&mut block.insts).into_iter().map(Some).collect();
        block.insts.reserve_exact(insts.len());
        block.insts.extend(order.into_iter().filter_map(|node| insts[node as usize].take()));
    }
}

impl Scheduler<'_> {
    fn predicate_peak(&self, insts: &[Inst], mut live: i32) -> i32 {
        let mut peak = live;
        for operand in insts.iter().flat_map(|inst| &inst.regs).filter(|it| !self.regs[it.reg.index()].is_general()) {
            live += i32::from(operand.is_def) - i32::from(operand.is_last);
            peak = peak.max(live);
        }
        peak
    }

    fn usage(&mut self, reg: Reg) -> &mut Usage {
        let usage = &mut self.usages[reg.index()];
        if usage.stamp != self.stamp {
            *usage = Usage { stamp: self.stamp, ..Usage::default() };
        }
        usage
    }

    fn add_edge(&mut self, from: u32, to: u32, cycles: u32) {
        self.edges.push((from, (to, cycles)));
        self.nodes[to as usize].waiting += 1;
    }

    fn latency(&self, writer: &Inst, port: &Port, part: u8, reader: Party) -> u32 {
        let shape = writer.machine.shape;
        let fixed = || self.timing.cycles(Dependence::ReadAfterWrite, port.writer(part), reader);
        if shape.queue.is_some() { shape.latency.into() } else { fixed() }
    }

    fn find_edges(&mut self, insts: &[Inst]) {
        self.stamp += 1;
        self.edges.clear();
        self.nodes.clear();
        self.nodes.resize(insts.len(), Node::default());
        let mut frontier = std::mem::take(&mut self.frontier);
        (frontier.wall, frontier.fence) = (None, None);
        frontier.accesses.clear();
        frontier.uniforms.clear();
        for node in 0..insts.len() as u32 {
            self.follow_registers(insts, node);
            self.follow_uniforms(insts, node, &mut frontier);
            self.follow_order(&insts[node as usize], node, &mut frontier);
        }
        self.frontier = frontier;
        for &(from, (to, cycles)) in self.edges.iter().rev() {
            self.nodes[from as usize].height =
                self.nodes[from as usize].height.max(self.nodes[to as usize].height + cycles);
        }
    }

    fn follow_registers(&mut self, insts: &[Inst], node: u32) {
        let inst = &insts[node as usize];
        let shape = inst.machine.shape;
        let mut port = None;
        for operand in &inst.regs {
            port = match operand.field {
                Field::Operand(position) => Some(&shape.ports[usize::from(position)]),
                Field::Implied => port,
                Field::Guard | Field::Fixed => None,
            };
            let usage = self.usage(operand.reg);
            if operand.is_def {
                usage.definition = port.map(|port| (node, port, operand.lane));
                self.nodes[node as usize].height = if shape.queue.is_some() { shape.latency.into() } else { 4 };
                self.follow_old_value(insts, node, operand.reg);
                continue;
            }
            usage.uses += 1;
            usage.dies |= operand.is_last;
            if let Some((from, written, part)) = usage.definition {
                let reader = port.map_or(Party::GUARD, |port| port.reader(operand.lane));
                self.add_edge(from, node, self.latency(&insts[from as usize], written, part, reader));
            }
        }
    }

    /// The next value of a loop's variable can take the same register only after the uses of the last one.
    fn follow_old_value(&mut self, insts: &[Inst], node: u32, new: Reg) {
        let Some(old) = self.becomes[new.index()] else { return };
        let mut left = self.usage(old).uses;
        for earlier in (0..node).rev().take(WINDOW) {
            if left == 0 {
                break;
            } else if insts[earlier as usize].uses().any(|used| used.reg == old) {
                self.add_edge(earlier, node, 1);
                left -= 1;
            }
        }
    }

    fn follow_uniforms(&mut self, insts: &[Inst], node: u32, frontier: &mut Frontier) {
        let op = insts[node as usize].machine;
        for port in op.shape.ports.iter().filter(|port| port.file == File::Uniform) {
            let Some(first) = op.register_in(port) else { continue };
            for phys in (0..port.width).map(|part| first.plus(part)) {
                let mut has_writer = false;
                for &(_, from, earlier) in frontier.uniforms.iter().filter(|it| it.0 == phys && it.1 != node) {
                    if earlier.is_written {
                        has_writer = true;
                        self.add_edge(from, node, self.latency(&insts[from as usize], earlier, 0, port.reader(0)));
                    } else if port.is_written {
                        self.add_edge(from, node, 1);
                    }
                }
                if port.is_written {
                    frontier.uniforms.retain(|it| it.0 != phys);
                }
                // Only the scratch pair is written twice.
                if port.is_written
                    || (has_writer && phys.index() / 2 == UR0.plus(super::abi::UNIFORM_SCRATCH).index() / 2)
                {
                    frontier.uniforms.push((phys, node, port));
                }
            }
        }
    }

    fn follow_order(&mut self, inst: &Inst, node: u32, frontier: &mut Frontier) {
        let is_wall = matches!(inst.role, Role::Call(_) | Role::Boundary | Role::Condition);
        let (extent, writes) = match inst.machine.order {
            order if is_wall || order == Order::Wall => {
                for earlier in frontier.wall.unwrap_or(0)..node {
                    self.add_edge(earlier, node, 0);
                }
                frontier.accesses.clear();
                (frontier.wall, frontier.fence) = (Some(node), Some(node));
                return;
            }
            Order::Read(extent) if frontier.accesses.len() < ACCESSES || extent.spaces == 0 => (extent, false),
            Order::Write(extent) if frontier.accesses.len() < ACCESSES => (extent, true),
            Order::Free => return frontier.wall.map_or((), |wall| self.add_edge(wall, node, 1)),
            _ => {
                for earlier in frontier.accesses.drain(..).map(|access| access.0).chain(frontier.fence.replace(node)) {
                    self.add_edge(earlier, node, 1);
                }
                return;
            }
        };
        if let Some(fence) = frontier.fence {
            self.add_edge(fence, node, 1);
        }
        if extent.spaces != 0 {
            for &(earlier, _, _) in frontier.accesses.iter().filter(|it| (writes || it.2) && extent.may_overlap(it.1)) {
                self.add_edge(earlier, node, 1);
            }
        }
        frontier.accesses.push((node, extent, writes));
    }

    /// What placing an instruction now would add to the pressure.
    fn cost(&self, inst: &Inst) -> Pressure {
        let mut cost = [0; 2];
        for (position, operand) in inst.regs.iter().enumerate() {
            let (info, usage) = (&self.regs[operand.reg.index()], &self.usages[operand.reg.index()]);
            let own_uses = || inst.regs[position..].iter().filter(|other| other.reg == operand.reg).count() as u32;
            cost[usize::from(info.class.0)] += match operand.is_def {
                true => i32::from(!operand.is_last),
                false => -i32::from(usage.dies && !info.lacks_def && usage.uses == own_uses()),
            };
        }
        cost
    }

    /// `room` is how much the pressure may rise above that of the source's order.
    fn order(&mut self, insts: &[Inst], mut room: Pressure) -> Vec<u32> {
        let followers = Lists::new(insts.len(), &self.edges);
        let mut order = Vec::with_capacity(insts.len());
        let mut ready: Vec<Ready> = Vec::with_capacity(insts.len().min(WINDOW));
        let as_ready = |node: u32, data: &Node| Ready {
            node,
            earliest: data.earliest,
            lowness: !data.height,
            pipe: insts[node as usize].machine.shape.pipe,
        };
        let mut pipes = [0; PIPES];
        let (mut now, mut oldest, mut admitted) = (0, 0, 0);
        while oldest < insts.len() {
            let end = insts.len().min(oldest + WINDOW);
            ready.extend(
                (admitted..end)
                    .filter(|&node| self.nodes[node].waiting == 0)
                    .map(|node| as_ready(node as u32, &self.nodes[node])),
            );
            admitted = end;
            let (mut least, mut best) = (u64::MAX, 0);
            for (position, it) in ready.iter().enumerate() {
                let key = u64::from(it.earliest.max(pipes[it.pipe as usize]).max(now)) << 32 | u64::from(it.lowness);
                let fits = |cost: Pressure| (0..2).all(|file| cost[file] <= room[file].max(0));
                // No instruction defines more than a vector, so with this much room none needs counting.
                let is_allowed =
                    || it.node as usize == oldest || fits([4, 2]) || fits(self.cost(&insts[it.node as usize]));
                if (key < least || (key == least && it.node < ready[best].node)) && is_allowed() {
                    (least, best) = (key, position);
                }
            }
            let (start, node) = ((least >> 32) as u32, ready.swap_remove(best).node);
            order.push(node);
            let inst = &insts[node as usize];
            let cost = self.cost(inst);
            self.nodes[node as usize] = Node { is_placed: true, cost, ..self.nodes[node as usize] };
            room = [0, 1].map(|file| room[file] - cost[file]);
            for used in inst.uses() {
                self.usages[used.reg.index()].uses -= 1;
            }
            pipes[inst.machine.shape.pipe as usize] = start + u32::from(inst.machine.shape.interval);
            now = start + u32::from(inst.machine.shape.least_stall);
            for &(follower, cycles) in followers.get(node as usize) {
                let data = &mut self.nodes[follower as usize];
                data.earliest = data.earliest.max(start + cycles);
                data.waiting -= 1;
                if data.waiting == 0 && (follower as usize) < admitted {
                    ready.push(as_ready(follower, data));
                }
            }
            while let Some(data) = self.nodes.get(oldest).filter(|data| data.is_placed) {
                room = [0, 1].map(|file| room[file] + data.cost[file]);
                oldest += 1;
            }
        }
        order
    }
}
