//! A whole launch: what its warps share, and the host threads that take its blocks in order.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use gpuc_base::AddressSize;

use super::block::{Progress, Resident};
use super::locks::Locks;
use super::{Row, row};
use crate::memory::{Memory, Span};
use crate::program::{BANKS, Preset, Program, Reg};
use crate::runtime::Printed;
use crate::{Fault, Launch, Statistics, limits};

pub struct Context<'a> {
    pub program: &'a Program,
    pub memory: &'a Memory,
    pub address_size: AddressSize,
    pub printed: Mutex<Printed>,
    pub(super) locks: Locks,
    pub(super) banks: [Span; BANKS],
    pub(super) shared_bytes: u32,
    pub(super) block_threads: u32,
    /// For each warp of a block, its threads' x, y and z.
    pub(super) thread_indices: Vec<[Row; 3]>,
    pub(super) varying_presets: Vec<(Reg, Preset)>,
    pub(super) stop: &'a AtomicBool,
    /// Later blocks give up and earlier ones go on, so the fault reported does not depend on timing.
    pub(super) first_faulty: AtomicU64,
    launch: &'a Launch<'a>,
    next_block: AtomicU64,
}

impl<'a> Context<'a> {
    /// The spans in `banks` must outlive the context.
    pub fn new(
        program: &'a Program,
        memory: &'a Memory,
        launch: &'a Launch<'a>,
        banks: [Span; BANKS],
        shared_bytes: u32,
        address_size: AddressSize,
    ) -> Context<'a> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let [width, height, depth] = launch.block;
        let indices = |warp: u32| {
            let threads = row!(lane => 32 * warp + lane as u32);
            [threads.map(|at| at % width), threads.map(|at| at / width % height), threads.map(|at| at / width / height)]
        };
        let varies =
            |(_, preset): &&(Reg, Preset)| matches!(preset, Preset::Thread(_) | Preset::Block(_) | Preset::Warp);
        let block_threads = width * height * depth;
        Context {
            program,
            memory,
            address_size,
            printed: Mutex::default(),
            locks: Locks::default(),
            banks,
            shared_bytes,
            block_threads,
            thread_indices: (0..block_threads.div_ceil(32)).map(indices).collect(),
            varying_presets: program.presets.iter().filter(varies).copied().collect(),
            stop: launch.stop.unwrap_or(&NEVER),
            first_faulty: AtomicU64::new(u64::MAX),
            launch,
            next_block: AtomicU64::new(0),
        }
    }

    /// The value of a preset that is the same in all threads.
    pub(super) fn preset(&self, preset: Preset) -> u32 {
        match preset {
            Preset::Constant(value) => value,
            Preset::Bank { bank, offset } => {
                let span = self.banks[bank as usize];
                // SAFETY: `locate` has checked the bounds.
                let byte = |at| span.locate(u64::from(offset) + at, 1).map_or(0, |host| unsafe { *host });
                u32::from_le_bytes([0, 1, 2, 3].map(byte))
            }
            Preset::BlockShape(axis) => self.launch.block[axis as usize],
            Preset::GridShape(axis) => self.launch.grid[axis as usize],
            Preset::DynamicShared => self.launch.shared_bytes,
            Preset::StaticShared => self.shared_bytes - self.launch.shared_bytes,
            Preset::Thread(_) | Preset::Block(_) | Preset::Lane | Preset::Warp => 0,
        }
    }

    fn blocks(&self) -> u64 {
        self.launch.grid.iter().map(|&extent| u64::from(extent)).product()
    }

    pub(super) fn block_position(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.launch.grid.map(u64::from);
        [number % width, number / width % height, number / width / height].map(|index| index as u32)
    }

    fn claim_block(&self) -> Option<u64> {
        let number = self.next_block.fetch_add(1, Relaxed);
        (number < self.blocks().min(self.first_faulty.load(Relaxed))).then_some(number)
    }
}

/// What one host thread did, and the block in which it met a fault.
type Share = (Statistics, Option<(u64, Fault)>);

pub fn run(context: &Context<'_>) -> (Statistics, Option<Fault>) {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = match (context.blocks(), context.launch.threads) {
        (1, _) => 1,
        (blocks, 0) => blocks.min(cores() as u64),
        (blocks, threads) => blocks.min(threads.min(limits::HOST_THREADS) as u64),
    };
    let shares: Vec<Share> = std::thread::scope(|scope| {
        // If the system has no more threads to give, those that started do all the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || work(context)).ok();
        let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
        let own = work(context);
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)));
        joined.chain([own]).collect()
    });
    let statistics = shares.iter().map(|(statistics, _)| *statistics).sum();
    let first = shares.into_iter().filter_map(|(_, fault)| fault).min_by_key(|(number, _)| *number);
    (statistics, first.map(|(_, fault)| fault))
}

/// Runs one block after another. Only while all its blocks are stalled does a thread take on a further one.
fn work(context: &Context<'_>) -> Share {
    let (mut running, mut idle) = (VecDeque::new(), Vec::new());
    let mut fault: Option<(u64, Fault)> = None;
    let mut stalls = 0;
    loop {
        if stalls >= running.len() && running.len() < limits::RESIDENT_BLOCKS {
            stalls = 0;
            if let Some(number) = context.claim_block() {
                let mut block = idle.pop().or_else(|| Resident::new(context)).expect("no memory is left for a block");
                block.start(number);
                running.push_front(block);
            } else if !running.is_empty() {
                std::thread::yield_now();
            }
        }
        let Some(mut block) = running.pop_front() else { break };
        match block.run() {
            // It may be waiting for the block that had the fault.
            Ok(Progress::Stalled) if context.first_faulty.load(Relaxed) != u64::MAX => break,
            Ok(Progress::Stalled) => {
                stalls += 1;
                running.push_back(block);
            }
            Ok(Progress::Finished) => idle.push(block),
            Err(found) => {
                context.first_faulty.fetch_min(block.number(), Relaxed);
                fault = Some((block.number(), found));
                idle.push(block);
                break;
            }
        }
    }
    (idle.iter().chain(&running).flat_map(Resident::statistics).sum(), fault)
}
