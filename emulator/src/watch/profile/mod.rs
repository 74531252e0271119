//! The profiler. It counts runs of whole blocks, and works out each instruction's and line's share at the end.

mod figures;
mod flow;
mod occupancy;
mod traffic;

use super::regions::{Regions, entry};
use super::shadow::Shadow;
use crate::MemorySpace;
use crate::engine::{Context, Warp};
use crate::memory::Bits;
use crate::program::{BlockId, Script};
pub use figures::{Count, Figures, FlowNode, Histogram, Profile, Requests, Traffic};
pub use occupancy::Occupancy;

/// How one block of the program has run.
#[derive(Clone, Copy, Default)]
struct Runs {
    count: Count,
    /// The runs in which some lane took the block's exit. `passed` counts those in which some lane did not, and
    /// `diverged` those that diverged.
    taken: u64,
    passed: u64,
    diverged: u64,
}

/// What one block of threads has run so far.
#[derive(Default)]
struct BlockCounts {
    runs: Vec<u64>,
    /// The blocks of the program whose count is not zero.
    visited: Vec<usize>,
}

#[derive(Default)]
struct Line {
    figures: Figures,
    /// The bytes that the line has touched in each region.
    touched: Vec<Bits>,
    /// Instructions in the block of threads that is being summed up.
    in_block: u64,
}

#[derive(Default)]
struct RegionState {
    /// The block that last stored to each part.
    writers: Shadow<1>,
    /// Accesses by single lanes, by the kind of access and the bucket.
    buckets: Option<Box<[[u64; traffic::BUCKETS]; 3]>>,
}

pub struct Profiler<'a> {
    context: &'a Context<'a>,
    script: &'a Script,
    runs: Vec<Runs>,
    block_slots: Vec<BlockCounts>,
    /// The lines, each at the index of its first source location.
    lines: Vec<Option<Box<Line>>>,
    regions: Vec<RegionState>,
    busiest_block: u64,
}

impl<'a> Profiler<'a> {
    pub fn new(context: &'a Context<'a>, script: &'a Script) -> Profiler<'a> {
        let runs = vec![Runs::default(); script.blocks.len()];
        Profiler {
            context,
            script,
            runs,
            block_slots: Vec::new(),
            lines: Vec::new(),
            regions: Vec::new(),
            busiest_block: 0,
        }
    }

    #[inline]
    fn line(&mut self, source: u32) -> &mut Line {
        entry(&mut self.lines, self.script.lines[source as usize] as usize).get_or_insert_default()
    }

    #[inline]
    pub fn leave(&mut self, warp: &Warp<'_>, block: BlockId, taken: u32, diverges: bool) {
        let index = block.0 as usize;
        let mut clock = warp.cycles.clock();
        for (timing, &source) in
            self.context.program.blocks[index].timings.iter().zip(&self.script.blocks[index].instructions)
        {
            self.line(source).figures.warp_cycles += clock.issue(timing);
        }
        let block_slot = entry(&mut self.block_slots, warp.block_slot);
        let runs = &mut self.runs[index];
        runs.count += Count { warps: 1, threads: warp.mask.count_ones().into() };
        runs.taken += u64::from(taken != 0);
        runs.passed += u64::from(taken != warp.mask);
        runs.diverged += u64::from(diverges);
        let own = entry(&mut block_slot.runs, index);
        *own += 1;
        if *own == 1 {
            block_slot.visited.push(index);
        }
    }

    pub fn finish_block(&mut self, block_slot: usize) {
        let mut own = std::mem::take(entry(&mut self.block_slots, block_slot));
        let blocks = &self.script.blocks;
        let mut total = 0;
        for &block in &own.visited {
            let runs = std::mem::take(&mut own.runs[block]);
            for &source in blocks[block].instructions.iter() {
                self.line(source).in_block += runs;
            }
            total += runs * blocks[block].instructions.len() as u64;
        }
        for &source in own.visited.drain(..).flat_map(|block| &blocks[block].instructions) {
            let Line { figures, in_block, .. } = self.line(source);
            figures.busiest_block = figures.busiest_block.max(std::mem::take(in_block));
        }
        self.block_slots[block_slot] = own;
        self.busiest_block = self.busiest_block.max(total);
    }

    fn count_instructions(&mut self) {
        let script = self.script;
        let runs = self.runs.clone();
        for ((block_script, block), runs) in script.blocks.iter().zip(&self.context.program.blocks).zip(runs) {
            for &source in block_script.instructions.iter().filter(|_| runs.count.warps > 0) {
                let figures = &mut self.line(source).figures;
                figures.classes[script.facts.instructions[source as usize].class as usize] += runs.count;
                figures.warp_instructions += runs.count.warps;
                figures.thread_instructions += runs.count.threads;
            }
            if block_script.branches && runs.count.warps > 0 {
                let figures = &mut self.line(block.tail.source).figures;
                figures.branches += runs.count.warps;
                figures.divergent_branches += runs.diverged;
            }
        }
    }

    pub fn finish(mut self, kernel: &str, regions: &Regions) -> Profile {
        // After a fault, some blocks have not finished.
        for block_slot in 0..self.block_slots.len() {
            self.finish_block(block_slot);
        }
        self.count_instructions();
        let mut total = Figures::default();
        let mut touched = Vec::<Bits>::new();
        let mut lines = Vec::new();
        let set_working_set = |figures: &mut Figures, touched: &[Bits]| {
            for (region, bits) in regions.iter().zip(touched) {
                figures.memory[MemorySpace::of(region.space) as usize].working_set += bits.count();
            }
        };
        for (place, line) in self.context.program.places.iter().zip(std::mem::take(&mut self.lines)) {
            let Some(mut line) = line else { continue };
            total.add_counts(&line.figures);
            set_working_set(&mut line.figures, &line.touched);
            for (region, bits) in line.touched.drain(..).enumerate() {
                entry(&mut touched, region).add_all(bits);
            }
            lines.push((place.clone(), line.figures));
        }
        set_working_set(&mut total, &touched);
        total.busiest_block = self.busiest_block;
        lines.sort_by(|a, b| b.1.warp_instructions.cmp(&a.1.warp_instructions).then(a.0.cmp(&b.0)));
        Profile {
            kernel: kernel.to_owned(),
            grid: self.context.launch.grid,
            block: self.context.launch.block,
            total,
            lines,
            occupancy: Occupancy::of(self.context, &self.script.facts),
            flow: self.flow(),
            histograms: self.histograms(regions),
        }
    }
}
