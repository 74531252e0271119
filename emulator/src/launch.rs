//! Launching a kernel, and the outcome of a launch.

use std::iter::Sum;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use gpuc_base::{Abi, Arch};

use crate::engine::{self, Context};
use crate::memory::{Bytes, Span};
use crate::program::BANKS;
use crate::{Analysis, Error, Fault, Finding, Kernel, Memory, Profile, Whereabouts, fermi, limits, modern, watch};

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// The parameters, each at its offset.
    pub parameters: &'a [u8],
    /// Host threads, or 0 for one on each core.
    pub threads: usize,
    /// Once this is set, the launch ends with a fault that says where it was.
    pub stop: Option<&'a AtomicBool>,
    /// Receives the number of blocks that have started.
    pub progress: Option<&'a AtomicU64>,
    /// Is given if the host or another launch may write memory during this one. A checker that records footprints sets
    /// it once the launch seems to be waiting for such a write.
    pub is_waiting: Option<&'a AtomicBool>,
    /// Makes the checker record the outcome's footprints.
    pub records_footprints: bool,
    /// Profiles the launch. The module must have been loaded for watching.
    pub profile: bool,
    /// Decides the width of a `long` in `printf`.
    pub abi: Abi,
    /// Keeps all blocks resident at once, and gives the kernel the workspace that `grid.sync()` needs.
    pub cooperative: bool,
    /// The blocks in a cluster, along each axis. By default, the kernel's own shape.
    pub cluster: Option<[u32; 3]>,
    /// Allows the sizes of cluster that are not portable.
    pub allows_large_clusters: bool,
    /// The architecture whose limits apply. By default, the kernel's target.
    pub device: Option<Arch>,
    pub limits: Limits,
}

/// The limits that a program may set with `cuCtxSetLimit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// What recursion and `alloca` may take for each thread, beyond the kernel's `local_bytes`.
    pub stack_bytes: u32,
    /// What `printf` writes beyond this is dropped.
    pub printed_bytes: usize,
    /// What kernels may hold from `malloc`. At most [`limits::MOST_HEAP_BYTES`].
    pub heap_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            stack_bytes: limits::LOCAL_BYTES,
            printed_bytes: limits::PRINTED_BYTES,
            heap_bytes: limits::HEAP_BYTES,
        }
    }
}

/// The workspace of a cooperative launch is two words: its size, and the counter of the grid's barrier.
pub(crate) const WORKSPACE_BYTES: u32 = 8;

impl Default for Launch<'_> {
    fn default() -> Self {
        Launch {
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            parameters: &[],
            threads: 0,
            stop: None,
            progress: None,
            is_waiting: None,
            records_footprints: false,
            profile: false,
            abi: Abi::Linux,
            cooperative: false,
            cluster: None,
            allows_large_clusters: false,
            device: None,
            limits: Limits::default(),
        }
    }
}

/// Counts of the module's own instructions. One that a guard turns off counts too, as on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub warp_instructions: u64,
    pub thread_instructions: u64,
    /// The cycles that each warp would take alone, summed. It is zero unless the code is for sm_75 or later.
    pub warp_cycles: u64,
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Statistics>>(parts: I) -> Statistics {
        parts.fold(Statistics::default(), |total, part| Statistics {
            warp_instructions: total.warp_instructions + part.warp_instructions,
            thread_instructions: total.thread_instructions + part.thread_instructions,
            warp_cycles: total.warp_cycles + part.warp_cycles,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub statistics: Statistics,
    /// What `printf` wrote, block by block.
    pub printed: Vec<u8>,
    /// Whether the kernel printed more than is kept.
    pub printed_too_much: bool,
    /// Where the results may differ from a GPU's.
    pub warnings: Vec<String>,
    /// The fault in the earliest block that had one.
    pub fault: Option<Fault>,
    /// Where the warps were, if the launch was stopped. The commonest place is first.
    pub warps: Vec<Whereabouts>,
    /// All that the checker found. `fault` is the last of them.
    pub findings: Vec<Finding>,
    pub footprints: Vec<crate::Footprint>,
    pub profile: Option<Profile>,
}

impl Kernel {
    /// Whether the kernel, or a function that it calls, reads the address of a cooperative launch's workspace, as
    /// `grid.sync()` does.
    pub fn needs_cooperative_launch(&self) -> bool {
        self.workspace.is_some()
    }

    /// Runs the kernel to its end. `memory` is the one that its module was loaded into.
    pub fn launch(&self, memory: &Memory, launch: &Launch<'_>) -> Result<Outcome, Error> {
        self.run(memory, launch, None)
    }

    /// As [`Self::launch`], and reports every event to `analysis`. The module must have been loaded for watching.
    pub fn launch_with(
        &self,
        memory: &Memory,
        launch: &Launch<'_>,
        analysis: &mut dyn Analysis,
    ) -> Result<Outcome, Error> {
        self.run(memory, launch, Some(analysis))
    }

    fn run(&self, memory: &Memory, launch: &Launch<'_>, analysis: Option<&mut dyn Analysis>) -> Result<Outcome, Error> {
        self.check(launch).map_err(Error::Launch)?;
        let script = self.program.script.as_deref();
        if script.is_none() && (launch.profile || analysis.is_some()) {
            return Err(Error::Launch(format!("`{}` was not loaded for profiling or analysis", self.name)));
        }
        let workspace =
            self.workspace.and_then(|address| memory.span(address)?.locate(address, WORKSPACE_BYTES.into()));
        if let Some(host) = workspace {
            // An earlier launch may have ended in the middle of a barrier.
            // SAFETY: `locate` has checked the bounds, and an allocation is aligned.
            unsafe { AtomicU64::from_ptr(host.cast()) }.store(WORKSPACE_BYTES.into(), Ordering::Relaxed);
        }
        let mut banks = [Span::EMPTY; BANKS];
        for &(bank, address) in &self.banks {
            banks[bank as usize] = memory.span(address).map_or(Span::EMPTY, |span| Span { start: 0, ..span });
        }
        let header = match self.program.machine.and_then(gpuc_base::Arch::instruction_set) {
            Some(gpuc_base::InstructionSet::Fermi) => fermi::launch_header(launch),
            Some(gpuc_base::InstructionSet::Modern) => modern::launch_header(self, launch),
            None => Vec::new(),
        };
        let parameters = Bytes::copy_of(&[&header, &launch.parameters[..self.parameter_bytes as usize]].concat());
        let parameters = parameters.ok_or_else(|| Error::Memory("the host has no memory left".to_owned()))?;
        banks[0] = parameters.span(0);
        let shared_bytes = self.reserved_shared_bytes
            + self.static_shared_bytes
            + script.map_or(0, |script| script.facts.shared_gaps)
            + launch.shared_bytes;
        // SAFETY: the banks lie in `memory` and in `parameters`, which both outlive the context.
        let context = unsafe { Context::new(self, memory, launch, banks, shared_bytes) };
        let outcome = match script {
            Some(script) => watch::run(&self.name, &context, script, analysis),
            None => engine::run(&context),
        };
        let printed = context.printed.into_inner().unwrap_or_else(PoisonError::into_inner);
        let warnings = context.spoiled_uniform.into_inner().into_iter().collect();
        Ok(Outcome { printed_too_much: printed.was_cut(), printed: printed.into_text(), warnings, ..outcome })
    }
}
