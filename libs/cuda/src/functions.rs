//! The kernels of loaded modules, and their attributes.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use gpuc_api_compile::Arch;
use gpuc_api_compile::manifest::Manifest;
use gpuc_emulator::{Kernel, Module};

use crate::driver::{Driver, Handle};
use crate::jit::Options;
use crate::launches::SharedMemoryMode;
use crate::legacy::Staged;
use crate::pointer::Out;
use crate::status::{Outcome, Status, require};

/// The register count that is reported for a kernel in PTX. Only NVIDIA's assembler knows the true number.
const ASSUMED_REGISTERS: u32 = 32;

/// The numbers of `CUfunction_attribute`.
const MAX_THREADS: i32 = 0;
const STATIC_SHARED_BYTES: i32 = 1;
const CONSTANT_BYTES: i32 = 2;
const LOCAL_BYTES: i32 = 3;
const REGISTERS: i32 = 4;
const PTX_ARCHITECTURE: i32 = 5;
const CODE_ARCHITECTURE: i32 = 6;
const CACHES_GLOBAL_LOADS: i32 = 7;
const MAX_DYNAMIC_SHARED_BYTES: i32 = 8;
const CARVEOUT: i32 = 9;
const NEEDS_CLUSTER: i32 = 10;
const CLUSTER_WIDTH: i32 = 11;
const CLUSTER_DEPTH: i32 = 13;
const ALLOWS_LARGE_CLUSTERS: i32 = 14;
const CLUSTER_POLICY: i32 = 15;
const UPDATES_GRAPH_NODES: i32 = 16;
const SHARED_MEMORY_MODE: i32 = 17;

pub struct Function {
    module: Handle,
    position: usize,
    name: CString,
    /// The architecture whose limits apply: the device's, or that of machine code.
    pub arch: Arch,
    pub registers: u32,
    /// The most threads that the kernel's launch bounds allow. Its registers may allow fewer.
    pub bounded_threads: u32,
    pub max_dynamic_shared: u32,
    pub shared_memory_mode: SharedMemoryMode,
    /// All zeros, unless the kernel or the program has given a shape.
    pub cluster: [u32; 3],
    pub allows_large_clusters: bool,
    /// These two hints are kept only so that they can be read back.
    carveout: i32,
    cluster_policy: u32,
    pub staged: Staged,
    /// The instructions that each warp ran in recent launches. It is the greatest number until one has ended.
    pub warp_effort: Arc<AtomicU64>,
}

impl Function {
    pub fn new(module: Handle, position: usize, kernel: &Kernel, device: Arch, options: &Options) -> Function {
        let is_ptx = kernel.registers.is_none();
        let arch = if is_ptx { device } else { kernel.target };
        let required = kernel.required_block.map(|shape| shape.into_iter().fold(1, u32::saturating_mul));
        let bound = kernel.most_threads.into_iter().chain(required).min().or(options.max_threads.filter(|_| is_ptx));
        Function {
            module,
            position,
            name: CString::new(kernel.name.as_str()).unwrap_or_default(),
            arch,
            registers: kernel.registers.unwrap_or(options.max_registers.unwrap_or(u32::MAX).min(ASSUMED_REGISTERS)),
            bounded_threads: bound.unwrap_or(u32::MAX).min(arch.target().block_threads),
            max_dynamic_shared: arch.target().static_shared_bytes.saturating_sub(kernel.static_shared_bytes),
            shared_memory_mode: SharedMemoryMode::Default,
            cluster: kernel.required_cluster.unwrap_or_default(),
            allows_large_clusters: false,
            carveout: -1,
            cluster_policy: 0,
            staged: Staged::default(),
            warp_effort: Arc::new(u64::MAX.into()),
        }
    }

    pub fn most_threads(&self) -> u32 {
        self.bounded_threads.min(self.arch.target().threads_for(self.registers))
    }
}

impl Driver {
    pub fn kernel(&self, function: Handle) -> Outcome<&Kernel> {
        self.module_of(function).map(|(module, position)| &module.kernels[position])
    }

    /// A function's module, and the position of its kernel there.
    pub fn module_of(&self, function: Handle) -> Outcome<(&Arc<Module>, usize)> {
        let function = self.functions.get(function)?;
        Ok((&self.modules.get(function.module)?.module, function.position))
    }

    pub fn manifest_of(&self, function: Handle) -> Outcome<&Manifest> {
        Ok(self.modules.get(self.functions.get(function)?.module)?.manifest())
    }

    fn function_attribute(&self, number: i32, handle: Handle) -> Outcome<u32> {
        let function = self.functions.get(handle)?;
        let kernel = self.kernel(handle)?;
        Ok(match number {
            MAX_THREADS => function.most_threads(),
            STATIC_SHARED_BYTES => kernel.static_shared_bytes,
            CONSTANT_BYTES => self.manifest_of(handle)?.constant_bytes as u32,
            LOCAL_BYTES => kernel.local_bytes,
            REGISTERS => function.registers,
            PTX_ARCHITECTURE => kernel.target.number,
            CODE_ARCHITECTURE => function.arch.number,
            CACHES_GLOBAL_LOADS | UPDATES_GRAPH_NODES => 0,
            MAX_DYNAMIC_SHARED_BYTES => function.max_dynamic_shared,
            CARVEOUT => function.carveout as u32,
            NEEDS_CLUSTER => (kernel.needs_cluster || kernel.required_cluster.is_some()).into(),
            CLUSTER_WIDTH..=CLUSTER_DEPTH => function.cluster[(number - CLUSTER_WIDTH) as usize],
            ALLOWS_LARGE_CLUSTERS => function.allows_large_clusters.into(),
            CLUSTER_POLICY => function.cluster_policy,
            SHARED_MEMORY_MODE => function.shared_memory_mode as u32,
            _ => return Err(Status::InvalidValue),
        })
    }

    fn set_function_attribute(&mut self, function: Handle, number: i32, value: u32) -> Outcome {
        let &Kernel { static_shared_bytes, required_cluster, .. } = self.kernel(function)?;
        let function = self.functions.get_mut(function)?;
        let target = function.arch.target();
        require(target.cluster_blocks > 1 || !(CLUSTER_WIDTH..=CLUSTER_POLICY).contains(&number))?;
        match number {
            MAX_DYNAMIC_SHARED_BYTES if value.saturating_add(static_shared_bytes) <= target.opt_in_shared_bytes => {
                function.max_dynamic_shared = value;
            }
            CARVEOUT if (-1..=100).contains(&(value as i32)) => function.carveout = value as i32,
            CLUSTER_WIDTH..=CLUSTER_DEPTH if required_cluster.is_some() => return Err(Status::NotPermitted),
            CLUSTER_WIDTH..=CLUSTER_DEPTH => function.cluster[(number - CLUSTER_WIDTH) as usize] = value,
            ALLOWS_LARGE_CLUSTERS => function.allows_large_clusters = value != 0,
            CLUSTER_POLICY if value <= 2 => function.cluster_policy = value,
            SHARED_MEMORY_MODE => function.shared_memory_mode = SharedMemoryMode::of(value)?,
            _ => return Err(Status::InvalidValue),
        }
        Ok(())
    }
}

calls! {
    fn cuKernelGetFunction(driver, function: Out<Handle>, kernel: Handle) {
        driver.kernel(kernel).and_then(|_| function.set(kernel))
    }

    fn cuFuncGetModule | cuKernelGetLibrary(driver, module: Out<Handle>, function: Handle) {
        module.set(driver.functions.get(function)?.module)
    }

    fn cuFuncGetName | cuKernelGetName(driver, name: Out<*const std::ffi::c_char>, function: Handle) {
        name.set(driver.functions.get(function)?.name.as_ptr())
    }

    fn cuFuncGetParamInfo | cuKernelGetParamInfo(driver, function: Handle, index: usize, offset: Out<usize>, bytes: Out<usize>) {
        let parameter = driver.kernel(function)?.parameters.get(index).ok_or(Status::InvalidValue)?;
        bytes.set_optional(parameter.bytes as usize);
        offset.set(parameter.offset as usize)
    }

    fn cuFuncGetParamCount | cuKernelGetParamCount(driver, function: Handle, count: Out<usize>) {
        count.set(driver.kernel(function)?.parameters.len())
    }

    fn cuFuncIsLoaded(driver, is_loaded: Out<u32>, function: Handle) {
        driver.kernel(function).and_then(|_| is_loaded.set(1))
    }

    fn cuFuncLoad(driver, function: Handle) {
        driver.kernel(function).map(drop)
    }

    fn cuFuncGetAttribute | cuKernelGetAttribute(driver, value: Out<u32>, number: i32, function: Handle) {
        value.set(driver.function_attribute(number, function)?)
    }

    fn cuFuncSetAttribute(driver, function: Handle, number: i32, value: u32) {
        driver.set_function_attribute(function, number, value)
    }

    fn cuKernelSetAttribute(driver, number: i32, value: u32, kernel: Handle) {
        driver.set_function_attribute(kernel, number, value)
    }

    fn cuFuncSetCacheConfig | cuFuncSetSharedMemConfig | cuKernelSetCacheConfig(driver, function: Handle, choice: u32) {
        driver.kernel(function).and(require(choice < 4))
    }
}
