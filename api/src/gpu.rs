//! A real GPU, through NVIDIA's driver, which is loaded only when one is opened.

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::ptr::null;
use std::time::Duration;

use libloading::Library;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
const FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;

/// One of the driver's things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(usize);

/// Calls a function of the driver, whose parameters have the types written beside the arguments.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($name);
        // SAFETY: each use gives the signature that cuda.h declares, and pointers that outlive the call.
        let status = unsafe {
            let function = $gpu.library.get::<unsafe extern "system" fn($($type),*) -> c_int>(name.as_bytes());
            function.map(|function| function($($argument),*))
        };
        status.map_err(|_| format!("the GPU's driver has no {name}")).and_then(|status| $gpu.check(name, status))
    }};
}

/// A GPU with a context that ends with this value, and takes its modules and memory with it.
pub struct Gpu {
    /// Never unloaded, since the driver leaves threads behind.
    library: &'static Library,
    device: c_int,
    context: Handle,
}

impl Gpu {
    /// The context is the calling thread's, until [`Gpu::leave`].
    pub fn open(number: u32) -> Result<Gpu, String> {
        // SAFETY: the driver's initialisers are as safe as any program that links with it.
        let library =
            unsafe { Library::new(LIBRARY) }.map_err(|_| format!("NVIDIA's driver ({LIBRARY}) is not installed"))?;
        let mut gpu = Gpu { library: Box::leak(Box::new(library)), device: 0, context: Handle::default() };
        call!(gpu, cuInit(0 => c_uint))?;
        call!(gpu, cuDeviceGet(&raw mut gpu.device => *mut c_int, number => c_uint))?;
        call!(gpu, cuCtxCreate_v2(&raw mut gpu.context => *mut Handle, 0 => c_uint, gpu.device => c_int))?;
        Ok(gpu)
    }

    pub fn enter(&self) -> Result<(), String> {
        call!(self, cuCtxPushCurrent_v2(self.context => Handle))
    }

    /// Gives the calling thread the context that it had before.
    pub fn leave(&self) -> Result<(), String> {
        call!(self, cuCtxPopCurrent_v2(&mut Handle::default() => *mut Handle))
    }

    fn check(&self, call: &str, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        let mut text: *const c_char = null();
        // SAFETY: that is the function's signature, and it gives a static string or nothing.
        let meaning = unsafe {
            if let Ok(describe) =
                self.library.get::<unsafe extern "system" fn(c_int, *mut *const c_char) -> c_int>(b"cuGetErrorString")
            {
                describe(status, &raw mut text);
            }
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        Err(format!("the GPU's driver failed in {call}: {} (error {status})", meaning.to_string_lossy()))
    }

    pub fn name(&self) -> Result<String, String> {
        let mut name = [0u8; 256];
        call!(self, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, self.device => c_int))?;
        Ok(text_of(&name))
    }

    /// # Safety
    /// The driver is given no length, so a cubin or a fatbin must be as long as its header says.
    pub unsafe fn load(&self, image: &[u8]) -> Result<Handle, String> {
        let (image, mut module, mut log) = ([image, &[0]].concat(), Handle::default(), [0u8; 4096]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1];
        let loaded = call!(self, cuModuleLoadDataEx(
            &raw mut module => *mut Handle, image.as_ptr() => *const u8, 2 => c_uint,
            options.as_mut_ptr() => *mut c_int, values.as_mut_ptr() => *mut usize
        ));
        loaded.map(|()| module).map_err(|problem| format!("{problem}\n{}", text_of(&log)).trim_end().to_owned())
    }

    pub fn unload(&self, module: Handle) -> Result<(), String> {
        call!(self, cuModuleUnload(module => Handle))
    }

    pub fn kernel(&self, module: Handle, symbol: &str) -> Result<Handle, String> {
        let (symbol, mut kernel) = (c_string(symbol)?, Handle::default());
        call!(self, cuModuleGetFunction(&raw mut kernel => *mut Handle, module => Handle, symbol.as_ptr() => *const c_char))?;
        Ok(kernel)
    }

    pub fn variable(&self, module: Handle, symbol: &str) -> Result<u64, String> {
        let (symbol, mut address) = (c_string(symbol)?, 0u64);
        call!(self, cuModuleGetGlobal_v2(
            &raw mut address => *mut u64, &mut 0 => *mut usize, module => Handle, symbol.as_ptr() => *const c_char
        ))?;
        Ok(address)
    }

    pub fn allocate(&self, bytes: usize) -> Result<u64, String> {
        let mut address = 0u64;
        call!(self, cuMemAlloc_v2(&raw mut address => *mut u64, bytes.max(1) => usize)).map(|()| address)
    }

    pub fn free(&self, address: u64) -> Result<(), String> {
        call!(self, cuMemFree_v2(address as usize => usize))
    }

    pub fn clear(&self, address: u64, bytes: usize) -> Result<(), String> {
        call!(self, cuMemsetD8_v2(address as usize => usize, 0 => u8, bytes => usize))
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), String> {
        call!(self, cuMemcpyHtoD_v2(address as usize => usize, bytes.as_ptr() => *const u8, bytes.len() => usize))
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), String> {
        call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, address as usize => usize, bytes.len() => usize))
    }

    /// Waits for the kernel, and gives its time.
    ///
    /// # Safety
    /// There is an argument for each of the kernel's parameters, at least as long as it.
    pub unsafe fn launch(
        &self,
        kernel: Handle,
        [grid, block]: [[u32; 3]; 2],
        shared_bytes: u32,
        arguments: &[Vec<u8>],
    ) -> Result<Duration, String> {
        if shared_bytes > 0 {
            // Only a chip that has more than 48 KB needs this, and only such a chip knows it.
            let attribute = FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            _ = call!(self, cuFuncSetAttribute(kernel => Handle, attribute => c_int, shared_bytes => c_uint));
        }
        let pointers: Vec<*const u8> = arguments.iter().map(Vec::as_ptr).collect();
        self.timed(|| {
            call!(self, cuLaunchKernel(
                kernel => Handle, grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                block[0] => c_uint, block[1] => c_uint, block[2] => c_uint, shared_bytes => c_uint,
                0 => usize, pointers.as_ptr() => *const *const u8, 0 => usize
            ))
        })
    }

    fn timed(&self, work: impl FnOnce() -> Result<(), String>) -> Result<Duration, String> {
        let (mut events, mut milliseconds) = ([Handle::default(); 2], 0f32);
        let measure = || {
            events.iter_mut().try_for_each(|event| call!(self, cuEventCreate(event => *mut Handle, 0 => c_uint)))?;
            call!(self, cuEventRecord(events[0] => Handle, 0 => usize))?;
            work()?;
            call!(self, cuEventRecord(events[1] => Handle, 0 => usize))?;
            call!(self, cuCtxSynchronize())?;
            call!(self, cuEventElapsedTime(&raw mut milliseconds => *mut f32, events[0] => Handle, events[1] => Handle))
        };
        let measured = measure();
        for event in events.into_iter().filter(|&event| event != Handle::default()) {
            _ = call!(self, cuEventDestroy_v2(event => Handle));
        }
        measured.map(|()| Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.context != Handle::default() {
            _ = call!(self, cuCtxDestroy_v2(self.context => Handle));
        }
    }
}

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|error| error.to_string())
}

fn text_of(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}
