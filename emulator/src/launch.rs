//! Starting a kernel, and what comes of it.

use std::iter::Sum;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicBool, AtomicU64};

use gpuc_base::Abi;

use crate::engine::{self, Context};
use crate::memory::{Bytes, Span};
use crate::program::{BANKS, Policy};
use crate::{Analysis, Error, Fault, Finding, Kernel, Memory, Profile, Whereabouts, fermi, limits, watch};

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
    /// Gets the number of blocks that have started.
    pub progress: Option<&'a AtomicU64>,
    /// The module must have been loaded for watching.
    pub profile: bool,
    /// Says how wide `printf` takes a `long` to be.
    pub abi: Abi,
}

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
            profile: false,
            abi: Abi::Linux,
        }
    }
}

/// Counts of the module's own instructions. One that a guard turns off counts too, as on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub warp_instructions: u64,
    pub thread_instructions: u64,
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Statistics>>(parts: I) -> Statistics {
        parts.fold(Statistics::default(), |total, part| Statistics {
            warp_instructions: total.warp_instructions + part.warp_instructions,
            thread_instructions: total.thread_instructions + part.thread_instructions,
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
    /// The fault in the earliest block that had one.
    pub fault: Option<Fault>,
    /// Where the warps were, if the launch was stopped. The commonest place is first.
    pub warps: Vec<Whereabouts>,
    /// All that the checker found, with `fault` last.
    pub findings: Vec<Finding>,
    pub profile: Option<Profile>,
}

fn shape([x, y, z]: [u32; 3]) -> String {
    format!("{x},{y},{z}")
}

/// Whether any kernel may have this shape, on the emulator or on a GPU.
pub fn check_shape(grid: [u32; 3], block: [u32; 3]) -> Result<(), String> {
    for (what, given, most) in [("grid", grid, limits::GRID_SHAPE), ("block", block, limits::BLOCK_SHAPE)] {
        if given.iter().zip(most).any(|(&extent, most)| extent == 0 || extent > most) {
            return Err(format!("a {what} of {} is not within 1,1,1 to {}", shape(given), shape(most)));
        }
    }
    match block.iter().product::<u32>() {
        ..=limits::BLOCK_THREADS => Ok(()),
        threads => {
            Err(format!("a block of {threads} threads is too large: a kernel takes at most {}", limits::BLOCK_THREADS))
        }
    }
}

impl Kernel {
    /// Runs the kernel to its end. `memory` is the one that its module was loaded into.
    pub fn launch(&self, memory: &Memory, launch: &Launch<'_>) -> Result<Outcome, Error> {
        self.run(memory, launch, None)
    }

    /// The same, and tells `analysis` all that happens. The module must have been loaded for watching.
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
        let mut banks = [Span::EMPTY; BANKS];
        for &(bank, address) in &self.banks {
            banks[bank as usize] = memory.span(address).map_or(Span::EMPTY, |span| Span { start: 0, ..span });
        }
        let header = if self.program.policy == Policy::Stack { fermi::launch_header(launch) } else { Vec::new() };
        let parameters = Bytes::copy_of(&[&header, &launch.parameters[..self.parameter_bytes as usize]].concat());
        let parameters = parameters.ok_or_else(|| Error::Memory("the host has no memory left".to_owned()))?;
        banks[0] = parameters.span(0);
        let shared_bytes =
            self.static_shared_bytes + script.map_or(0, |script| script.facts.shared_gaps) + launch.shared_bytes;
        let context = Context::new(&self.program, memory, launch, banks, shared_bytes, self.address_size);
        let outcome = match script {
            Some(script) => watch::run(&self.name, &context, script, analysis),
            None => engine::run(&context),
        };
        let printed = context.printed.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Outcome { printed_too_much: printed.was_cut(), printed: printed.into_text(), ..outcome })
    }

    /// Whether the launch's shape, shared memory and parameters are within the kernel's limits.
    fn check(&self, launch: &Launch<'_>) -> Result<(), String> {
        check_shape(launch.grid, launch.block)?;
        let (name, threads) = (&self.name, launch.block.iter().product::<u32>());
        let most = self.most_threads.unwrap_or(u32::MAX);
        if threads > most {
            return Err(format!("a block of {threads} threads is too large: `{name}` takes at most {most}"));
        }
        if let Some(required) = self.required_block.filter(|&required| required != launch.block) {
            return Err(format!("`{name}` needs a block of {}, not {}", shape(required), shape(launch.block)));
        }
        let gaps = self.program.script.as_ref().map_or(0, |script| script.facts.notes.shared_gaps());
        let shared = u64::from(self.static_shared_bytes.saturating_sub(gaps)) + u64::from(launch.shared_bytes);
        let most = if self.program.policy == Policy::Stack { limits::FERMI_SHARED_BYTES } else { limits::SHARED_BYTES };
        if shared > most.into() {
            return Err(format!("`{name}` would have {shared} bytes of shared memory, and a block has at most {most}"));
        }
        if launch.parameters.len() < self.parameter_bytes as usize {
            return Err(format!(
                "`{name}` takes {} bytes of parameters, not {}",
                self.parameter_bytes,
                launch.parameters.len()
            ));
        }
        Ok(())
    }
}
