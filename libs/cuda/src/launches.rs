//! Kernel launches.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use gpuc_api_launch::Inspector;
use gpuc_base::Abi;
use gpuc_emulator::{Kernel, Launch, Memory, Module, limits};

use crate::boundary::{log, report};
use crate::devices::MULTIPROCESSORS;
use crate::driver::{Driver, Handle};
use crate::pointer::In;
use crate::queues::{Flags, Kind, QueueId};
use crate::status::{Outcome, Status, require, supported};
use crate::work::Work;

/// A launch with its own copy of the parameters.
#[derive(Clone)]
pub struct KernelLaunch {
    pub function: Handle,
    pub shape: Shape,
    pub parameters: Vec<u8>,
    pub attributes: Attributes,
}

/// The shape of a launch, laid out as in `CUlaunchConfig` and `CUDA_KERNEL_NODE_PARAMS`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

/// `CUlaunchConfig`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configuration {
    pub shape: Shape,
    stream: Handle,
    attributes: In<Attribute>,
    attribute_count: u32,
}

/// `CUlaunchAttribute`
#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: AttributeValue,
}

/// `CUlaunchAttributeValue`
pub type AttributeValue = [u32; 16];

/// The numbers of `CUlaunchAttributeID`.
const COOPERATIVE: u32 = 2;
const CLUSTER_SHAPE: u32 = 4;
const PROGRAMMATIC_EVENT: u32 = 7;
const COMPLETION_EVENT: u32 = 12;
const UPDATABLE_BY_DEVICE: u32 = 13;
const CLUSTER_MODE: u32 = 17;
const SHARED_MEMORY_MODE: u32 = 18;
/// These steer caches and scheduling, or allow overlaps and larger clusters, which a device is free not to use.
const HINTS: [u32; 11] = [0, 1, 3, 5, 6, 8, 9, 10, 11, 14, 16];

/// `CUsharedMemoryMode`: which limit bounds dynamic shared memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SharedMemoryMode {
    /// The function's own attribute.
    #[default]
    Default,
    Portable,
    OptIn,
}

impl SharedMemoryMode {
    pub fn of(number: u32) -> Outcome<SharedMemoryMode> {
        match number {
            0 => Ok(SharedMemoryMode::Default),
            1 => Ok(SharedMemoryMode::Portable),
            2 => Ok(SharedMemoryMode::OptIn),
            // Oversized shared memory.
            3 | 4 => Err(Status::NotSupported),
            _ => Err(Status::InvalidValue),
        }
    }
}

/// The attributes of a launch. Where one is not given, the function's attribute applies.
#[derive(Clone, Default)]
pub struct Attributes {
    cooperative: bool,
    pub cluster: Option<[u32; 3]>,
    pub allows_large_clusters: Option<bool>,
    shared_memory_mode: SharedMemoryMode,
}

impl Attributes {
    pub fn set(&mut self, id: u32, value: AttributeValue) -> Outcome {
        match id {
            COOPERATIVE => self.cooperative = value[0] != 0,
            CLUSTER_SHAPE => self.cluster = Some([value[0], value[1], value[2]]).filter(|&it| it != [0; 3]),
            UPDATABLE_BY_DEVICE => supported(value[0] == 0)?,
            CLUSTER_MODE => {
                let modes = [None, Some(false), Some(true)];
                self.allows_large_clusters = *modes.get(value[0] as usize).ok_or(Status::InvalidValue)?;
            }
            SHARED_MEMORY_MODE => self.shared_memory_mode = SharedMemoryMode::of(value[0])?,
            _ => require(HINTS.contains(&id))?,
        }
        Ok(())
    }
}

impl Configuration {
    /// The attributes, and the events that are to be recorded with the kernel.
    pub fn attributes(&self) -> Outcome<(Attributes, Vec<Handle>)> {
        let mut attributes = Attributes::default();
        let mut events = Vec::new();
        // SAFETY: only the program makes a configuration, and the count in it is that of the array.
        for Attribute { id, value, .. } in unsafe { self.attributes.list(self.attribute_count as usize) }? {
            if matches!(id, PROGRAMMATIC_EVENT | COMPLETION_EVENT) {
                events.push(Handle((u64::from(value[1]) << 32 | u64::from(value[0])) as usize));
            } else {
                attributes.set(id, value)?;
            }
        }
        Ok((attributes, events))
    }
}

/// An array of pointers.
pub type Pointers = In<In<u8>>;

/// Copies the parameter buffer out of `cuLaunchKernel`'s `extra` options.
///
/// # Safety
/// `extra` starts pairs of a tag and a pointer, up to a zero tag. The buffer has the size that is given with it.
unsafe fn packed(extra: In<usize>) -> Outcome<Vec<u8>> {
    const END: usize = 0;
    const BUFFER: usize = 1;
    const SIZE: usize = 2;
    let mut buffer = None;
    let mut len = None;
    // SAFETY: the caller's promise.
    unsafe {
        for index in (0..).step_by(2) {
            match extra.at(index).get()? {
                END => break,
                BUFFER => buffer = Some(extra.at(index + 1).cast::<In<u8>>().get()?),
                SIZE => len = Some(extra.at(index + 1).cast::<In<usize>>().get()?.get()?),
                _ => return Err(Status::InvalidValue),
            }
        }
        let (buffer, len) = buffer.zip(len).ok_or(Status::InvalidValue)?;
        Ok(buffer.bytes(len.min(limits::PARAMETER_BYTES as usize))?.to_vec())
    }
}

pub fn count(extents: [u32; 3]) -> u32 {
    extents.into_iter().fold(1, u32::saturating_mul)
}

fn refusal(status: Status) -> impl FnOnce(String) -> Status {
    move |reason| {
        log(format_args!("{reason}"));
        status
    }
}

impl Driver {
    /// Copies the arguments, and refuses the launch if a card would.
    ///
    /// # Safety
    /// `listed` is null or points to a value for each of the kernel's parameters. `extra` is null or as `packed` needs.
    pub unsafe fn kernel_work(
        &self,
        function: Handle,
        shape: Shape,
        attributes: Attributes,
        listed: Pointers,
        extra: In<usize>,
    ) -> Outcome<Work> {
        let kernel = self.kernel(function)?;
        require(listed.is_null() || extra.is_null())?;
        let mut parameters = vec![0; kernel.parameter_bytes as usize];
        if extra.is_null() {
            for (index, parameter) in kernel.parameters.iter().enumerate() {
                // SAFETY: the caller's promise.
                let value = unsafe { listed.at(index).get()?.bytes(parameter.bytes as usize) }?;
                parameters[parameter.offset as usize..][..value.len()].copy_from_slice(value);
            }
        } else {
            // SAFETY: the caller's promise.
            parameters = unsafe { packed(extra) }?;
        }
        self.check_launch(KernelLaunch { function, shape, parameters, attributes })
    }

    /// Refuses a launch that a card would refuse, with the same error code. `GPUC_LOG` prints the reason too.
    pub fn check_launch(&self, given: KernelLaunch) -> Outcome<Work> {
        let function = self.functions.get(given.function)?;
        let kernel = self.kernel(given.function)?;
        let launch = Launch { parameters: &given.parameters, ..self.emulated(&given)? };
        let target = function.arch.target();
        let threads = count(launch.block);
        require(threads <= function.bounded_threads)?;
        if threads > function.most_threads() {
            return Err(Status::LaunchOutOfResources);
        }
        require(launch.shared_bytes <= self.dynamic_shared_limit(given.function, &given.attributes)?)?;
        if launch.cooperative {
            supported(target.has_cooperative_launch)?;
            let resident = self.resident_blocks(given.function, threads, launch.shared_bytes, &given.attributes)?;
            if count(launch.grid) > MULTIPROCESSORS * resident {
                return Err(Status::CooperativeLaunchTooLarge);
            }
        }
        if function.cluster != [0; 3] && launch.cluster != Some(function.cluster) {
            return Err(Status::InvalidClusterSize);
        }
        kernel.check_cluster(&launch).map_err(refusal(Status::InvalidClusterSize))?;
        kernel.check(&launch).map_err(refusal(Status::InvalidValue))?;
        Ok(Work::Kernel(given))
    }

    /// The most dynamic shared memory that a launch with these attributes may have.
    pub fn dynamic_shared_limit(&self, function: Handle, attributes: &Attributes) -> Outcome<u32> {
        let fixed = self.kernel(function)?.static_shared_bytes;
        let function = self.functions.get(function)?;
        let modes = [attributes.shared_memory_mode, function.shared_memory_mode];
        Ok(match modes.into_iter().find(|&mode| mode != SharedMemoryMode::Default) {
            Some(SharedMemoryMode::Portable) => function.arch.target().static_shared_bytes.saturating_sub(fixed),
            Some(SharedMemoryMode::OptIn) => function.arch.target().opt_in_shared_bytes.saturating_sub(fixed),
            _ => function.max_dynamic_shared,
        })
    }

    /// The launch as the emulator takes it, without its parameters.
    fn emulated(&self, launch: &KernelLaunch) -> Outcome<Launch<'static>> {
        let KernelLaunch { function, shape: Shape { grid, block, shared_bytes }, ref attributes, .. } = *launch;
        let function = self.functions.get(function)?;
        Ok(Launch {
            grid,
            block,
            shared_bytes,
            abi: if cfg!(windows) { Abi::Windows } else { Abi::Linux },
            cooperative: attributes.cooperative,
            cluster: attributes.cluster.or(Some(function.cluster).filter(|&shape| shape != [0; 3])),
            allows_large_clusters: attributes.allows_large_clusters.unwrap_or(function.allows_large_clusters),
            device: Some(function.arch),
            ..Launch::default()
        })
    }

    pub fn kernel_job(&mut self, queue: QueueId, given: KernelLaunch) -> Outcome<Box<KernelJob>> {
        let limits = &mut self.contexts.get_mut(queue.context)?.limits;
        limits.launched.insert(given.function);
        let limits = limits.of_kernels;
        let launch = self.emulated(&given)?;
        let (module, position) = self.module_of(given.function)?;
        let is_alone = || queue.kind == Kind::Legacy && self.streams.values().all(|stream| stream.is_blocking());
        let is_checked = self.checker.is_some();
        Ok(Box::new(KernelJob {
            module: module.clone(),
            position,
            warp_effort: self.functions.get(given.function)?.warp_effort.clone(),
            launch: Launch { limits, records_footprints: is_checked, ..launch },
            parameters: given.parameters,
            may_wait: is_checked && (self.memory.is_mapped || !is_alone()),
            // SAFETY: the driver takes no slice of memory that work may be using.
            memory: unsafe { self.memory.snapshot() },
            inspector: self.inspector.clone(),
        }))
    }

    /// Keeps what a kernel has printed, and reports and returns its fault.
    pub fn end_kernel(&mut self, kernel: &Kernel, outcome: gpuc_emulator::Outcome) -> Option<Status> {
        self.printed.extend(&outcome.printed);
        if outcome.fault.is_some() || outcome.printed_too_much || self.printed.len() > MOST_KEPT_BYTES {
            self.print_kernels_output();
        }
        for warning in &outcome.warnings {
            report(format_args!("warning: {warning}"));
        }
        if outcome.printed_too_much {
            report(format_args!(
                "warning: `{}` printed more than its context's limit, and the rest is lost",
                kernel.name
            ));
        }
        let fault = outcome.fault?;
        report(format_args!("error in `{}`: {fault}", kernel.name));
        if let Some(checker) = &mut self.checker {
            checker.has_findings = true;
        }
        Some(Status::of_fault(fault.kind))
    }

    pub fn print_kernels_output(&mut self) {
        if !self.printed.is_empty() {
            print(&std::mem::take(&mut self.printed));
        }
    }
}

/// As on a GPU, what kernels print appears when the host synchronises. More than this appears sooner.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// One thread runs this many of a warp's instructions in about the time that it takes to start another.
const SMALL_LAUNCH: u64 = 20_000;

/// A launch, with the memory and the textures as they were when it was submitted.
pub struct KernelJob {
    module: Arc<Module>,
    position: usize,
    warp_effort: Arc<AtomicU64>,
    launch: Launch<'static>,
    parameters: Vec<u8>,
    /// Whether the checker must allow for the host or another stream to end a loop in which the kernel waits.
    may_wait: bool,
    memory: Memory,
    inspector: Arc<Inspector>,
}

impl KernelJob {
    pub fn kernel(&self) -> &Kernel {
        &self.module.kernels[self.position]
    }

    pub fn run(&self, flags: &Flags) -> Outcome<gpuc_emulator::Outcome> {
        // A module has one workspace for the barrier of a grid.
        static GRID_BARRIER: Mutex<()> = Mutex::new(());
        let _turn = (self.launch.cooperative && self.kernel().needs_cooperative_launch()).then(|| GRID_BARRIER.lock());
        let is_waiting = self.may_wait.then_some(&flags.is_waiting);
        let warps = u64::from(count(self.launch.grid)) * u64::from(count(self.launch.block).div_ceil(32));
        let is_small = self.warp_effort.load(Ordering::Relaxed).saturating_mul(warps) < SMALL_LAUNCH;
        let threads = if is_small { 1 } else { self.launch.threads };
        let stop = Some(&flags.stop);
        let launch = Launch { parameters: &self.parameters, stop, is_waiting, threads, ..self.launch };
        let outcome = self.inspector.launch(self.kernel(), &self.memory, &launch)?;
        // The estimate falls slowly, since a kernel's launches may take turns at being long and short.
        let earlier = Some(self.warp_effort.load(Ordering::Relaxed)).filter(|&effort| effort != u64::MAX);
        let effort = outcome.statistics.warp_instructions.div_ceil(warps);
        self.warp_effort.store(effort.max(earlier.unwrap_or(0) / 8 * 7), Ordering::Relaxed);
        Ok(outcome)
    }
}

/// The program's own output may be waiting in the C library's buffer, and must come first.
fn print(text: &[u8]) {
    unsafe extern "C" {
        fn fflush(file: *mut std::ffi::c_void) -> i32;
    }
    // SAFETY: a null pointer stands for all files.
    unsafe { fflush(std::ptr::null_mut()) };
    let mut stdout = std::io::stdout().lock();
    _ = stdout.write_all(text).and_then(|()| stdout.flush());
}

calls! {
    fn cuLaunchKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers, extra: In<usize>,
    ) + "_ptsz" {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        driver.submit(stream, driver.kernel_work(function, shape, Attributes::default(), parameters, extra)?)
    }

    fn cuLaunchKernelEx(
        driver, configuration: In<Configuration>, function: Handle, parameters: Pointers, extra: In<usize>,
    ) + "_ptsz" {
        let configuration = configuration.get()?;
        let Configuration { shape, stream, .. } = configuration;
let (attributes, events) = configuration.attributes()?;
        events.iter().try_for_each(|&event| driver.events.get(event).map(drop))?;
        driver.submit(stream, driver.kernel_work(function, shape, attributes, parameters, extra)?)?;
        events.into_iter().try_for_each(|event| driver.record_event(event, stream, 0))
    }

    fn cuLaunchCooperativeKernel(
        driver, function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: Pointers,
    ) + "_ptsz" {
        let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes };
        let attributes = Attributes { cooperative: true, ..Attributes::default() };
        driver.submit(stream, driver.kernel_work(function, shape, attributes, parameters, In::NULL)?)
    }
}
