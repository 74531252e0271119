//! The block scheduler of a whole launch, and the state that its warps share.
//!
//! Host threads claim clusters in order from one atomic counter. A cluster is usually one block, and normally runs to
//! its end. If all of a thread's blocks stall, it starts another and runs them round-robin, so a block may wait for a
//! later one.
//!
//! The scheduler expects a launch that has passed `admission`. Its outcome has the statistics, and the fault of the
//! earliest faulty block.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex, OnceLock};

use gpuc_base::AddressSize;

use super::block::{Progress, Resident};
use super::cluster::Cluster;
use super::locks::Locks;
use super::{Row, SharedWatcher, row};
use crate::memory::{Memory, Span, WINDOW_BYTES};
use crate::program::{BANKS, Preset, Program, Reg};
use crate::runtime::Printed;
use crate::{Fault, Kernel, Launch, Outcome, Statistics, Whereabouts, fermi, limits};

pub struct Context<'a> {
    pub program: &'a Program,
    pub memory: &'a Memory,
    pub address_size: AddressSize,
    pub printed: Mutex<Printed>,
    /// The warning about the first uniform register that diverged lanes were allowed to disagree on.
    pub spoiled_uniform: OnceLock<String>,
    pub(super) locks: Locks,
    pub(super) banks: [Span; BANKS],
    pub shared_bytes: u32,
    pub block_threads: u32,
    /// For each warp of a block, its threads' x, y and z.
    pub(super) thread_indices: Vec<[Row; 3]>,
    pub(super) varying_presets: Vec<(Reg, Preset)>,
    pub(super) stop: &'a AtomicBool,
    /// The number of the earliest block that has faulted. Later blocks give up and earlier ones go on, so the fault
    /// that is reported does not depend on timing.
    pub(super) first_faulty: AtomicU64,
    pub launch: &'a Launch<'a>,
    pub kernel: &'a Kernel,
    /// The blocks in a cluster, along each axis.
    pub cluster: [u32; 3],
    /// The local memory that each thread may use.
    pub local_bytes: u32,
    /// The lowest address of Fermi's stack, which grows down from the top of the local window.
    pub(super) stack_floor: u32,
    next_cluster: AtomicU64,
}

impl<'a> Context<'a> {
    /// # Safety
    /// The spans in `banks` stay valid for as long as the context lives.
    pub unsafe fn new(
        kernel: &'a Kernel,
        memory: &'a Memory,
        launch: &'a Launch<'a>,
        banks: [Span; BANKS],
        shared_bytes: u32,
    ) -> Context<'a> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let [width, height, depth] = launch.block;
        let indices = |warp: u32| {
            let threads = row!(lane => 32 * warp + lane as u32);
            [threads.map(|at| at % width), threads.map(|at| at / width % height), threads.map(|at| at / width / height)]
        };
        let varies = |(_, preset): &&(Reg, Preset)| {
            matches!(preset, Preset::Thread(_) | Preset::Block(_) | Preset::RankInCluster | Preset::Warp)
        };
        let block_threads = width * height * depth;
        let program = &kernel.program;
        let local_bytes = launch.limits.stack_bytes.saturating_add(kernel.local_bytes).min(limits::LOCAL_BYTES);
        Context {
            program,
            memory,
            address_size: kernel.address_size,
            printed: Mutex::new(Printed::new(launch.limits.printed_bytes)),
            spoiled_uniform: OnceLock::new(),
            locks: Locks::default(),
            banks,
            shared_bytes,
            block_threads,
            thread_indices: (0..block_threads.div_ceil(32)).map(indices).collect(),
            varying_presets: program.presets.iter().filter(varies).copied().collect(),
            stop: launch.stop.unwrap_or(&NEVER),
            first_faulty: AtomicU64::new(u64::MAX),
            launch,
            kernel,
            cluster: launch.cluster.or(kernel.required_cluster).unwrap_or([1; 3]),
            local_bytes,
            stack_floor: WINDOW_BYTES - (local_bytes + fermi::STACK_RESERVE).min(limits::LOCAL_BYTES),
            next_cluster: AtomicU64::new(0),
        }
    }

    pub fn banks(&self) -> &[Span; BANKS] {
        &self.banks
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
            Preset::ClusterShape(axis) => self.cluster[axis as usize],
            Preset::IsExplicitCluster => self.launch.cluster.or(self.kernel.required_cluster).is_some().into(),
            Preset::Workspace(half) => {
                let address = self.kernel.workspace.filter(|_| self.launch.cooperative).unwrap_or(0);
                (address >> (32 * half)) as u32
            }
            Preset::DynamicShared => self.launch.shared_bytes,
            Preset::StaticShared => self.shared_bytes - self.launch.shared_bytes,
            Preset::Thread(_) | Preset::Block(_) | Preset::RankInCluster | Preset::Lane | Preset::Warp => 0,
        }
    }

    pub fn blocks(&self) -> u64 {
        self.launch.grid.iter().map(|&extent| u64::from(extent)).product()
    }

    pub fn block_position(&self, number: u64) -> [u32; 3] {
        let [width, height, _] = self.launch.grid.map(u64::from);
        [number % width, number / width % height, number / width / height].map(|index| index as u32)
    }

    /// The x, y and z of the thread with this number in its block.
    pub fn thread_position(&self, thread: u32) -> [u32; 3] {
        self.thread_indices[thread as usize / 32].each_ref().map(|axis| axis[thread as usize % 32])
    }

    /// The lanes of a block's warp that have a thread.
    pub fn lanes_in(&self, warp: usize) -> u32 {
        !u32::MAX.unbounded_shl(self.block_threads - 32 * warp as u32)
    }

    fn clusters(&self) -> u64 {
        self.blocks() / u64::from(self.cluster_blocks())
    }

    /// Whether blocks are guaranteed to run at the same time as others, and so must not keep a host thread for long.
    pub(super) fn shares_time(&self) -> bool {
        self.launch.cooperative || self.cluster != [1; 3]
    }

    fn claim_cluster(&self) -> Option<u64> {
        let number = self.next_cluster.fetch_add(1, Relaxed);
        let is_there = number < self.clusters() && self.block_in_cluster(number, 0) < self.first_faulty.load(Relaxed);
        if let Some(progress) = self.launch.progress.filter(|_| is_there) {
            progress.store((number + 1) * u64::from(self.cluster_blocks()), Relaxed);
        }
        is_there.then_some(number)
    }
}

/// What one host thread did.
struct Share {
    statistics: Statistics,
    /// The thread's fault, with the number of its block.
    fault: Option<(u64, Fault)>,
    warps: Vec<Whereabouts>,
}

pub fn run(context: &Context<'_>) -> Outcome {
    // Asking the system takes longer than a small launch.
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let threads = match (context.clusters(), context.launch.threads) {
        (1, _) => 1,
        (clusters, 0) => clusters.min(*CORES as u64),
        (clusters, threads) => clusters.min(threads.min(limits::HOST_THREADS) as u64),
    };
    join(std::thread::scope(|scope| {
        // If the system has no more threads to give, those that started do all the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || work(context, None)).ok();
        let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
        let own = work(context, None);
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)));
        joined.chain([own]).collect()
    }))
}

/// Runs all blocks on one host thread, so that the watcher needs no lock and its reports are reproducible.
pub fn run_watched<'a>(context: &'a Context<'a>, watcher: SharedWatcher<'a>) -> Outcome {
    join(vec![work(context, Some(watcher))])
}

fn join(shares: Vec<Share>) -> Outcome {
    let statistics = shares.iter().map(|share| share.statistics).sum();
    let mut each: Vec<&Whereabouts> = shares.iter().flat_map(|share| &share.warps).collect();
    each.sort_by_key(|one| (&one.place, one.waits, [one.block[2], one.block[1], one.block[0]], one.warp));
    let alike = each.chunk_by(|a, b| (&a.place, a.waits) == (&b.place, b.waits));
    let mut warps: Vec<_> = alike.map(|all| Whereabouts { count: all.len() as u64, ..all[0].clone() }).collect();
    warps.sort_by_key(|place| Reverse(place.count));
    let first = shares.into_iter().filter_map(|share| share.fault).min_by_key(|(number, _)| *number);
    Outcome { statistics, fault: first.map(|(_, fault)| fault), warps, ..Outcome::default() }
}

/// The stack that a host thread needs. In an unoptimised build, a chain of operations is a nest of calls with large frames.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 16 << 20 } else { 256 << 10 };

/// Does one host thread's share of the launch. The thread may be the caller's own, whose stack may be small.
fn work<'a>(context: &'a Context<'a>, watcher: Option<SharedWatcher<'a>>) -> Share {
    gpuc_base::with_stack_of(STACK_BYTES, || run_clusters(context, watcher))
}

/// Runs one cluster after another, where a cluster is usually one block. A thread takes on a further cluster only while
/// all its blocks are stalled, or, in a cooperative launch, as soon as any block yields.
fn run_clusters<'a>(context: &'a Context<'a>, watcher: Option<SharedWatcher<'a>>) -> Share {
    let mut running = VecDeque::<Resident>::new();
    let mut idle = Vec::new();
    let mut fault: Option<(u64, Fault)> = None;
    let mut stalls = 0;
    loop {
        let are_all_stalled = stalls >= running.len();
        if are_all_stalled || context.launch.cooperative {
            let has_room = context.launch.cooperative || running.len() < limits::RESIDENT_BLOCKS;
            if are_all_stalled {
                stalls = 0;
            }
            if let Some(cluster) = has_room.then(|| context.claim_cluster()).flatten() {
                let is_needed = context.kernel.has_cluster_barrier || context.cluster != [1; 3];
                let state = is_needed.then(|| Rc::new(RefCell::new(Cluster::new(context))));
                for rank in (0..context.cluster_blocks()).rev() {
                    let new = || Resident::new(context, watcher.clone(), running.len());
                    let mut block = idle.pop().unwrap_or_else(new);
                    block.start(context.block_in_cluster(cluster, rank), state.clone());
                    running.push_front(block);
                }
            } else if are_all_stalled && let Some(first) = running.iter().min_by_key(|block| block.number()) {
                if running.iter().all(Resident::is_stuck) {
                    fault = Some((first.number(), first.endless_wait()));
                    break;
                }
                std::thread::yield_now();
            }
        }
        let Some(block) = running.front_mut() else { break };
        match block.run() {
            // A stalled block may be waiting for the block that faulted.
            Ok(Progress::Stalled) if context.first_faulty.load(Relaxed) != u64::MAX => break,
            Ok(Progress::Preempted) if context.launch.cooperative && context.first_faulty.load(Relaxed) != u64::MAX => {
                break;
            }
            Ok(Progress::Stalled) => {
                stalls += 1;
                running.rotate_left(1);
            }
            Ok(Progress::Preempted) => {
                stalls = 0;
                running.rotate_left(1);
            }
            Ok(Progress::Finished) => idle.extend(running.pop_front()),
            Err(found) => {
                context.first_faulty.fetch_min(block.number(), Relaxed);
                fault = Some((block.number(), found));
                break;
            }
        }
    }
    let stopped = running.iter().filter(|_| context.stop.load(Relaxed));
    let warps = stopped.flat_map(Resident::whereabouts).collect();
    Share { statistics: idle.iter().chain(&running).flat_map(Resident::statistics).sum(), fault, warps }
}
