//! A launch on a real GPU, through NVIDIA's driver, which is loaded only now.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::time::Duration;

use libloading::Library;

use super::{Launch, Outcome, Value};
use crate::Image;

const NAMES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1"] };

const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
const FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;

type Handle = *mut c_void;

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

/// The first GPU, with a module loaded in a context that ends with this value.
pub struct Gpu {
    /// Never unloaded, since the driver leaves threads behind.
    library: &'static Library,
    device: c_int,
    context: Handle,
    module: Handle,
}

impl Gpu {
    pub fn load(image: &Image) -> Result<Gpu, String> {
        // SAFETY: the driver's initialisers are as safe as any program that links with it.
        let library = NAMES.iter().find_map(|name| unsafe { Library::new(*name) }.ok());
        let library =
            library.ok_or_else(|| format!("NVIDIA's driver ({}) is not installed: use --device cpu", NAMES[0]))?;
        let mut gpu = Gpu { library: Box::leak(Box::new(library)), device: 0, context: null_mut(), module: null_mut() };
        call!(gpu, cuInit(0 => c_uint))?;
        call!(gpu, cuDeviceGet(&raw mut gpu.device => *mut c_int, 0 => c_int))?;
        call!(gpu, cuCtxCreate_v2(&raw mut gpu.context => *mut Handle, 0 => c_uint, gpu.device => c_int))?;
        let bytes = match image {
            Image::Ptx(text) => [text.as_bytes(), &[0]].concat(),
            Image::Cubin(bytes) | Image::Fatbin(bytes) => bytes.clone(),
        };
        let mut log = [0u8; 4096];
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len() - 1)];
        let loaded = call!(gpu, cuModuleLoadDataEx(
            &raw mut gpu.module => *mut Handle, bytes.as_ptr() => *const u8, 2 => c_uint,
            options.as_mut_ptr() => *mut c_int, values.as_mut_ptr() => *mut Handle
        ));
        loaded.map_err(|problem| format!("{problem}\n{}", text_of(&log)).trim_end().to_owned())?;
        Ok(gpu)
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

    pub(super) fn launch(
        self,
        symbol: &str,
        values: &mut [Value],
        launch: &Launch<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), String> {
        let (mut function, mut name) = (null_mut(), [0u8; 256]);
        let symbol = CString::new(symbol).map_err(|error| error.to_string())?;
        call!(self, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, self.device => c_int))?;
        call!(self, cuModuleGetFunction(&raw mut function => *mut Handle, self.module => Handle, symbol.as_ptr() => *const c_char))?;
        outcome.gpu = Some(text_of(&name));
        let mut addresses = vec![0u64; values.len()];
        let mut parameters = Vec::new();
        for (value, address) in values.iter().zip(&mut addresses) {
            parameters.push(match value {
                Value::Bytes(bytes) => bytes.as_ptr(),
                Value::Buffer(returned) => {
                    let bytes = returned.buffer.bytes();
                    call!(self, cuMemAlloc_v2(&raw mut *address => *mut u64, bytes.len().max(1) => usize))?;
                    call!(self, cuMemcpyHtoD_v2(*address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize))?;
                    (&raw const *address).cast()
                }
            });
        }
        outcome.time = self.timed(function, launch, &parameters)?;
        for (value, &address) in values.iter_mut().zip(&addresses) {
            if let Some(returned) = value.buffer() {
                let mut bytes = vec![0; returned.buffer.bytes().len()];
                call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, address => u64, bytes.len() => usize))?;
                returned.take_back(&bytes);
            }
        }
        Ok(())
    }

    fn timed(&self, function: Handle, launch: &Launch<'_>, parameters: &[*const u8]) -> Result<Duration, String> {
        let Launch { grid, block, shared_bytes, .. } = *launch;
        if shared_bytes > 0 {
            // Only a chip that has more than 48 KB needs this, and only such a chip knows it.
            let attribute = FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            _ = call!(self, cuFuncSetAttribute(function => Handle, attribute => c_int, shared_bytes => c_uint));
        }
        let (mut events, mut milliseconds) = ([null_mut(); 2], 0f32);
        for event in &mut events {
            call!(self, cuEventCreate(&raw mut *event => *mut Handle, 0 => c_uint))?;
        }
        call!(self, cuEventRecord(events[0] => Handle, null_mut() => Handle))?;
        call!(self, cuLaunchKernel(
            function => Handle, grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
            block[0] => c_uint, block[1] => c_uint, block[2] => c_uint, shared_bytes => c_uint,
            null_mut() => Handle, parameters.as_ptr() => *const *const u8, null_mut() => *mut Handle
        ))?;
        call!(self, cuEventRecord(events[1] => Handle, null_mut() => Handle))?;
        call!(self, cuCtxSynchronize())?;
        call!(self, cuEventElapsedTime(&raw mut milliseconds => *mut f32, events[0] => Handle, events[1] => Handle))?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Gpu {
    /// The module, the memory and the events go with their context.
    fn drop(&mut self) {
        if !self.context.is_null() {
            _ = call!(self, cuCtxDestroy_v2(self.context => Handle));
        }
    }
}

fn text_of(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).map(|text| text.to_string_lossy().into_owned()).unwrap_or_default()
}
