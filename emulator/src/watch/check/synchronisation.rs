//! Checks synchronisation: barriers that only some threads reach, and warp masks that do not fit the lanes that arrive.
//!
//! A thread that has left the kernel holds nobody up, so leaving early is not a fault. Going around a barrier is one:
//! the thread misses the barrier, and then does work that comes after it.

use super::Checker;
use super::findings::{Spot, Subject, Text};
use crate::engine::{ALL_LANES, Row, Warp, barrier_index, lanes_of};
use crate::fault::{FaultKind, Flow};
use crate::program::{BlockId, BlockScript, Custom, Exit, Mark, Policy, Reg, Script, Tail};

const BARRIER_HELP: &str = "every thread of the block must reach the same barrier, unless it has returned";

pub struct Arrival {
    warp: usize,
    lanes: u32,
    block: BlockId,
    time: u32,
    /// The barrier waits for all the block's threads, and not for some number.
    is_for_all: bool,
}

/// Lanes that did not arrive at the barrier or the collective operation at the end of `block`.
pub struct Absence {
    kind: FaultKind,
    block: BlockId,
    /// A thread that did arrive.
    present: u32,
    warp: usize,
    lanes: u32,
}

/// For each block, whether it comes strictly after a given block: it can be reached from there, and cannot lead back.
pub struct Reach(Vec<bool>);

impl Reach {
    fn behind(script: &Script, start: BlockId) -> Reach {
        let mut edges = [(); 2].map(|()| vec![Vec::new(); script.blocks.len()]);
        for (from, block_script) in script.blocks.iter().enumerate() {
            for to in block_script.edges.within.iter().chain(&block_script.edges.across) {
                edges[0][from].push(to.0 as usize);
                edges[1][to.0 as usize].push(from);
            }
        }
        let [after, before] = edges.map(|edges| {
            let mut seen = vec![false; edges.len()];
            let mut work = vec![start.0 as usize];
            while let Some(block) = work.pop() {
                if !std::mem::replace(&mut seen[block], true) {
                    work.extend(&edges[block]);
                }
            }
            seen
        });
        let is_behind =
            |block: usize| after[block] && !before[block] && !is_merged_store(script, &script.blocks[block]);
        Reach((0..after.len()).map(is_behind).collect())
    }
}

/// Recognises a merged store. An optimiser turns `if (c) { *p = 0; return; }` and a later `*p = x` into one store, of a
/// value that each path sets.
fn is_merged_store(script: &Script, block_script: &BlockScript) -> bool {
    let mut work = block_script.steps.iter().filter(|step| step.works());
    let (Some(store), None) = (work.next(), work.next()) else { return false };
    let sets_value = |block_script: &&BlockScript| {
        block_script.steps.iter().any(|step| store.reads.get(2).is_some_and(|value| step.writes.contains(value)))
    };
    // In machine code, every register is set in many places.
    let is_plain_ptx = !script.facts.notes.exist() && script.facts.register_count.is_none();
    let is_last = block_script.edges.within.iter().all(|next| script.blocks[next.0 as usize].steps.is_empty());
    is_plain_ptx && is_last && !sets_value(&block_script) && script.blocks.iter().filter(sets_value).nth(1).is_some()
}

fn first_thread(warp: usize, lanes: u32) -> u32 {
    32 * warp as u32 + lanes.trailing_zeros()
}

impl<'a> Checker<'a> {
    fn tail(&self, block: BlockId) -> &'a Tail {
        &self.context.program.blocks[block.0 as usize].tail
    }

    pub(super) fn arrive(&mut self, warp: &Warp<'_>, block: BlockId, tail: &Tail, lanes: u32) {
        let Exit::Barrier { id, threads, .. } = tail.exit else { return };
        let first = lanes.trailing_zeros() as usize;
        let state = &mut self.blocks[warp.block_slot];
        let arrival = Arrival {
            warp: warp.index,
            lanes,
            block,
            time: state.order.tick(),
            is_for_all: warp.row(threads)[first] == 0,
        };
        if let Some(index) = barrier_index(warp.row(id)[first]) {
            state.arrivals[index].push(arrival);
        }
        // Fermi's barrier lets a warp through without lanes that are still to run.
        if state.warps[warp.index].absent[0] & lanes != 0 {
            let is_late = |absence: &mut Absence| {
                absence.kind == FaultKind::DivergentBarrier && absence.warp == warp.index && absence.lanes & lanes != 0
            };
            let late: Vec<Absence> = state.absences.extract_if(.., is_late).collect();
            for absence in late.iter() {
                self.report_absence(warp.block_slot, absence, absence.lanes & lanes, tail.source);
            }
        }
    }

    pub fn open_barrier(&mut self, block_slot: usize, id: usize, waiting: u32, unfinished: u32) {
        let state = &mut self.blocks[block_slot];
        let mut arrivals = std::mem::take(&mut state.arrivals[id]);
        let Some(first) = arrivals.first() else { return };
        let is_whole = unfinished & !waiting == 0;
        state.order.barrier(arrivals.iter().map(|arrival| (arrival.warp, arrival.time)), waiting, is_whole);
        if is_whole {
            state.shared.history.clear();
        }
        if first.is_for_all {
            self.note_absences(block_slot, &arrivals);
            self.compare_arrivals(block_slot, id, &arrivals);
        }
        arrivals.clear();
        self.blocks[block_slot].arrivals[id] = arrivals;
    }

    fn note_absences(&mut self, block_slot: usize, arrivals: &[Arrival]) {
        let state = &mut self.blocks[block_slot];
        let mut came = [0; 32];
        for arrival in arrivals.iter() {
            came[arrival.warp] |= arrival.lanes;
        }
        let block = arrivals[0].block;
        let present = first_thread(arrivals[0].warp, arrivals[0].lanes);
        for (warp, own) in state.warps.iter_mut().enumerate() {
            let lanes = self.context.lanes_in(warp) & !came[warp] & !own.absent[0];
            if lanes != 0 {
                own.absent[0] |= lanes;
                state.absences.push(Absence { kind: FaultKind::DivergentBarrier, block, present, warp, lanes });
            }
        }
    }

    /// Checks that warps arrived at the same barrier instruction. PTX lets whole warps reach a named barrier through
    /// different instructions, but C's barrier is number 0.
    fn compare_arrivals(&mut self, block_slot: usize, id: usize, arrivals: &[Arrival]) {
        let is_loose = |arrival: &Arrival| {
            self.script.facts.instructions[self.tail(arrival.block).source as usize].is_loose_barrier
        };
        let is_wrong = |first: &Arrival, other: &Arrival| {
            other.block != first.block && (id == 0 || other.warp == first.warp) && !is_loose(first) && !is_loose(other)
        };
        let leader =
            |other: &Arrival| arrivals.iter().find(|first| id == 0 || first.warp == other.warp).unwrap_or(&arrivals[0]);
        let wrong: Vec<_> = arrivals
            .iter()
            .map(|other| (leader(other), other))
            .filter(|(first, other)| is_wrong(first, other))
            .collect();
        for (first, other) in wrong {
            let [at, elsewhere] = [first, other].map(|arrival| Spot {
                source: self.tail(arrival.block).source,
                block: self.blocks[block_slot].number,
                thread: first_thread(arrival.warp, arrival.lanes),
            });
            let subject = Subject::Pair(0, elsewhere.source);
            self.findings.add(FaultKind::DivergentBarrier, at, subject, other.lanes.count_ones(), || Text {
                message: "only some threads of the block reach this barrier, while others wait at another".to_owned(),
                related: Some((elsewhere, "the other barrier is here".to_owned())),
                help: Some(BARRIER_HELP),
            });
        }
    }

    /// Judges the threads that missed a barrier, now that they have finished and it is known what they did.
    pub fn finish_block(&mut self, block_slot: usize) {
        for absence in std::mem::take(&mut self.blocks[block_slot].absences) {
            let behind = self.reaches.entry(absence.block).or_insert_with(|| Reach::behind(self.script, absence.block));
            let last_work = self.blocks[block_slot].warps[absence.warp].last_work;
            let went_around =
                |&lane: &usize| last_work[lane].checked_sub(1).is_some_and(|block| behind.0[block as usize]);
            let lanes: u32 = lanes_of(absence.lanes).filter(went_around).map(|lane| 1 << lane).sum();
            if let Some(lane) = lanes_of(lanes).next() {
                let work = &self.script.blocks[last_work[lane] as usize - 1];
                let source = work.steps.iter().find(|step| step.works()).map_or(0, |step| step.source);
                self.report_absence(block_slot, &absence, lanes, source);
            }
        }
    }

    fn report_absence(&mut self, block_slot: usize, absence: &Absence, lanes: u32, went_to: u32) {
        let at = Spot {
            source: self.tail(absence.block).source,
            block: self.blocks[block_slot].number,
            thread: absence.present,
        };
        let (message, help) = match absence.kind {
            FaultKind::WarpMask => (
                format!("the mask names lanes {lanes:#010x}, which go around this instruction"),
                "name just the lanes that execute it: `__ballot_sync` before the branch finds them",
            ),
            _ => (
                "only some threads of the block reach this barrier, while others go around it".to_owned(),
                BARRIER_HELP,
            ),
        };
        let other = Spot { source: went_to, thread: first_thread(absence.warp, lanes), ..at };
        let related = Some((other, "one of those goes on here".to_owned()));
        self.findings.add(absence.kind, at, Subject::Thing(1), lanes.count_ones(), || Text {
            message,
            related,
            help: Some(help),
        });
    }

    pub fn order_lanes(&mut self, warp: &Warp<'_>, lanes: u32) {
        self.blocks[warp.block_slot].order.synchronise_lanes(warp.index, lanes, warp.live);
    }

    /// Orders each of `lanes` with those among them that its mask names.
    pub(super) fn order_by_masks(&mut self, warp: &Warp<'_>, lanes: u32, masks: &Row) {
        let mut left = lanes;
        while let Some(lane) = lanes_of(left).next() {
            let together = masks[lane] & lanes | 1 << lane;
            self.order_lanes(warp, together);
            left &= !together;
        }
    }

    fn collective(&self, block: BlockId) -> (Reg, &'a Custom) {
        let Exit::Collective { members, custom } = self.tail(block).exit else {
            unreachable!("not a collective operation")
        };
        (members, &self.context.program.customs[custom as usize])
    }

    /// Checks a collective operation, which the groups have just run on `inputs`.
    pub fn observe_collective(&mut self, warp: &mut Warp<'_>, groups: &[(BlockId, u32)], inputs: &[Row]) -> Flow {
        let mut masks = [0; 32];
        for &(block, lanes) in groups {
            let members = warp.row(self.collective(block).0);
            for lane in lanes_of(lanes) {
                masks[lane] = members[lane];
            }
        }
        let is_whole = masks == [ALL_LANES; 32];
        if self.context.program.policy == Policy::InStep {
            self.compare_instructions(warp, groups);
        }
        // Shuffles and votes, which have results, promise nothing about memory.
        if self.collective(groups[0].0).1.writes.is_empty() {
            self.order_by_masks(warp, warp.participants, &masks);
        }
        for &(block, lanes) in groups {
            let custom = self.collective(block).1;
            let source = self.tail(block).source;
            if !is_whole {
                self.check_masks(warp, block, lanes, &masks);
            }
            if self.holds_unset(warp) {
                self.carry_across(warp, custom, lanes, source);
            }
            if custom.mark == Mark::Shuffle && (!is_whole || self.holds_unset(warp)) {
                let origins = shuffled_lanes(warp, custom, lanes, inputs)?;
                for (lane, from) in lanes_of(lanes).map(|lane| (lane, origins[lane] as usize % 32)) {
                    let giver = groups.iter().find(|(_, lanes)| (lanes & (masks[lane] | 1 << lane)) >> from & 1 != 0);
                    let reg = giver.and_then(|&(block, _)| self.collective(block).1.reads.first().copied());
                    self.carry_shuffled(warp, (custom.writes[0], lane), (reg, from), source);
                }
            }
        }
        Ok(())
    }

    /// Before sm_70, the lanes that a mask names must execute one and the same instruction.
    fn compare_instructions(&mut self, warp: &Warp<'_>, groups: &[(BlockId, u32)]) {
        let Some(&other) = groups.iter().find(|(block, _)| *block != groups[0].0) else { return };
        let [at, elsewhere] = [groups[0], other]
            .map(|(block, lanes)| Spot::of(warp, lanes.trailing_zeros() as usize, self.tail(block).source));
        self.findings.add(FaultKind::WarpMask, at, Subject::Pair(4, elsewhere.source), other.1.count_ones(), || Text {
            message: format!("the mask names lanes {:#010x}, which execute another instruction", other.1),
            related: Some((elsewhere, "the other instruction is here".to_owned())),
            help: Some("before sm_70 a warp runs in step, so its lanes cannot meet from different branches"),
        });
    }

    fn check_masks(&mut self, warp: &Warp<'_>, block: BlockId, lanes: u32, masks: &Row) {
        let source = self.tail(block).source;
        let mut named = 0;
        for lane in lanes_of(lanes) {
            let mask = masks[lane];
            named |= mask;
            let differs = |&other: &usize| (masks[other] ^ mask) & warp.live != 0;
            let (subject, message) = match lanes_of(mask & warp.participants).find(differs) {
                _ if mask >> lane & 1 == 0 => {
                    (2, format!("the mask {mask:#010x} leaves out lane {lane}, which executes this"))
                }
                Some(other) => {
                    (3, format!("the mask {mask:#010x} names lane {other}, whose own mask is {:#010x}", masks[other]))
                }
                None => continue,
            };
            let help = Some("all lanes that execute it together must give the same mask, which names just them");
            let text = || Text { message, related: None, help };
            self.findings.add(FaultKind::WarpMask, Spot::of(warp, lane, source), Subject::Thing(subject), 1, text);
        }
        let state = &mut self.blocks[warp.block_slot];
        let missing = named & self.context.lanes_in(warp.index) & !warp.live & !state.warps[warp.index].absent[1];
        if missing != 0 {
            state.warps[warp.index].absent[1] |= missing;
            let kind = FaultKind::WarpMask;
            let present = first_thread(warp.index, lanes);
            state.absences.push(Absence { kind, block, present, warp: warp.index, lanes: missing });
        }
    }
}

/// The lane that each of `lanes` has read from, found by shuffling the lanes' own numbers.
fn shuffled_lanes(warp: &mut Warp<'_>, shuffle: &Custom, lanes: u32, inputs: &[Row]) -> Flow<Row> {
    let mut inputs = inputs[..shuffle.reads.len()].to_vec();
    let mut outputs = [[0; 32]; 2];
    inputs[0] = std::array::from_fn(|lane| lane as u32);
    warp.activate(lanes);
    (shuffle.routine)(warp, &inputs, &mut outputs)?;
    Ok(outputs[0])
}
