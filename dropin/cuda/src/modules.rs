//! Modules, and the functions and variables in them.

use std::time::Instant;

use gpuc_api::{Kind, Source};
use gpuc_emulator::{Kernel, Module, limits};

use crate::boundary::{In, Out, Text};
use crate::devices::{self, DEFAULT_SHARED_BYTES};
use crate::driver::{Driver, Handle};
use crate::jit::Outputs;
use crate::legacy::Staged;
use crate::status::{Outcome, Status, require};

pub struct Loaded {
    pub module: Module,
    /// One for each kernel.
    functions: Vec<Handle>,
}

pub struct Function {
    module: Handle,
    position: usize,
    name: std::ffi::CString,
    pub most_dynamic_shared: u32,
    pub staged: Staged,
}

pub const ELF: &[u8] = b"\x7fELF";
pub const FATBIN: &[u8] = b"\x50\xed\x55\xba";
/// What nvcc puts in front of a fatbin's address in a host program.
const WRAPPER: &[u8] = b"\xb1\x43\x62\x46";

/// An image comes with no length, so that is read from its header.
fn image_at(image: In<u8>) -> Outcome<Vec<u8>> {
    let starts = |magic: &[u8]| magic.iter().enumerate().all(|(index, &byte)| image.at(index).get() == Ok(byte));
    let number = |at: usize, bytes: usize| {
        image.at(at).bytes(bytes).map(|bytes| bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let len = if starts(WRAPPER) {
        return image_at(image.at(8).cast().get()?);
    } else if starts(FATBIN) {
        number(6, 2)?.saturating_add(number(8, 8)?)
    } else if starts(ELF) {
        // The tables of segments and of sections come last.
        let word = if number(4, 1)? == 2 { 8 } else { 4 };
        let end = |table: usize| {
            let sizes = 30 + 3 * word + 4 * table;
            Ok::<_, Status>(
                number(24 + word * (table + 1), word)?.saturating_add(number(sizes, 2)? * number(sizes + 2, 2)?),
            )
        };
        end(0)?.max(end(1)?)
    } else {
        return Ok(image.cast::<std::ffi::c_char>().text()?.into_bytes());
    };
    if len > gpuc_base::limits::SOURCE_BYTES { Err(Status::InvalidImage) } else { Ok(image.bytes(len)?.to_vec()) }
}

pub fn read_image(path: Text) -> Outcome<Vec<u8>> {
    Ok(Source::read(path.text()?.as_ref(), Kind::Cubin).map_err(|_| Status::FileNotFound)?.bytes)
}

impl Driver {
    /// A library has no context, and lives until it is unloaded.
    fn load(&mut self, context: Handle, name: &str, image: &[u8], outputs: Outputs) -> Outcome<Handle> {
        let (memory, settings, start) = (&mut self.memory, &self.inspector.borrow().settings(), Instant::now());
        let (loaded, status) = if image.starts_with(ELF) {
            (Module::from_cubin(name, image, memory, settings), Status::NoBinaryForGpu)
        } else if image.starts_with(FATBIN) {
            (Module::from_fatbin(name, image, devices::capability() < 30, memory, settings), Status::NoBinaryForGpu)
        } else {
            let text = String::from_utf8_lossy(image);
            let status = if text.contains(".version") { Status::InvalidPtx } else { Status::InvalidImage };
            (Module::from_ptx(name, text.trim_end_matches('\0'), memory, settings), status)
        };
        let module = loaded.map_err(|error| {
            outputs.tell_error(&format!("error: {error}"));
            status
        })?;
        outputs.tell_time_since(start);
        let handle = Handle::fresh();
        let add = |(position, kernel): (usize, &Kernel)| {
            let name = std::ffi::CString::new(kernel.name.as_str()).unwrap_or_default();
            let most_dynamic_shared = DEFAULT_SHARED_BYTES.saturating_sub(kernel.static_shared_bytes);
            self.functions.add(
                context,
                Function { module: handle, position, name, most_dynamic_shared, staged: Staged::default() },
            )
        };
        let functions = module.kernels.iter().enumerate().map(add).collect();
        Ok(self.modules.add_as(handle, context, Loaded { module, functions }))
    }

    fn load_data(&mut self, context: Handle, module: Out<Handle>, image: In<u8>, outputs: Outputs) -> Outcome {
        require(!module.is_null())?;
        module.set(self.load(context, "<module>", &image_at(image)?, outputs)?)
    }

    fn load_file(&mut self, context: Handle, module: Out<Handle>, path: Text, outputs: Outputs) -> Outcome {
        require(!module.is_null())?;
        module.set(self.load(context, &path.text()?, &read_image(path)?, outputs)?)
    }

    pub fn unload(&mut self, loaded: Loaded) {
        loaded.functions.into_iter().for_each(|function| _ = self.functions.remove(function));
        loaded.module.variables.iter().for_each(|variable| _ = self.memory.textures.remove(&variable.address));
        loaded.module.unload(&mut self.memory);
    }

    pub fn kernel(&self, function: Handle) -> Outcome<&Kernel> {
        let function = self.functions.get(function)?;
        Ok(&self.modules.get(function.module)?.module.kernels[function.position])
    }

    /// A variable's address and size.
    pub fn variable(&self, module: Handle, name: Text) -> Outcome<(u64, u64)> {
        let (variables, name) = (&self.modules.get(module)?.module.variables, name.text()?);
        variables
            .iter()
            .find(|variable| variable.name == name)
            .map(|found| (found.address, found.bytes))
            .ok_or(Status::NotFound)
    }

    /// By the numbers of `CUfunction_attribute`. The emulator has no registers to run out of.
    fn function_attribute(&self, number: i32, function: Handle) -> Outcome<u32> {
        let kernel = self.kernel(function)?;
        Ok(match number {
            0 => most_threads(kernel),
            1 => kernel.static_shared_bytes,
            4 => 32,
            5 | 6 => devices::capability(),
            8 => self.functions.get(function)?.most_dynamic_shared,
            2 | 3 | 7 | 9..=17 => 0,
            _ => return Err(Status::InvalidValue),
        })
    }

    fn set_function_attribute(&mut self, function: Handle, number: i32, value: u32) -> Outcome {
        let fixed = self.kernel(function)?.static_shared_bytes;
        match number {
            8 if value.saturating_add(fixed) <= limits::SHARED_BYTES => {
                self.functions.get_mut(function)?.most_dynamic_shared = value
            }
            // How the cache is split.
            9 => {}
            _ => return Err(Status::InvalidValue),
        }
        Ok(())
    }
}

pub fn most_threads(kernel: &Kernel) -> u32 {
    let required = kernel.required_block.map(|shape| shape.into_iter().fold(1, u32::saturating_mul));
    kernel.most_threads.into_iter().chain(required).fold(limits::BLOCK_THREADS, u32::min)
}

calls! {
    fn cuModuleLoad(driver, module: Out<Handle>, path: Text) {
        driver.load_file(driver.context()?, module, path, Outputs::NONE)
    }

    fn cuModuleLoadData | cuModuleLoadFatBinary(driver, module: Out<Handle>, image: In<u8>) {
        driver.load_data(driver.context()?, module, image, Outputs::NONE)
    }

    fn cuModuleLoadDataEx(driver, module: Out<Handle>, image: In<u8>, count: u32, options: In<u32>, values: In<Text>) {
        driver.load_data(driver.context()?, module, image, Outputs::among(count, options, values)?)
    }

    fn cuLibraryLoadData(driver, library: Out<Handle>, image: In<u8>, options: In<u32>, values: In<Text>, count: u32) {
        driver.load_data(Handle::NULL, library, image, Outputs::among(count, options, values)?)
    }

    fn cuLibraryLoadFromFile(driver, library: Out<Handle>, path: Text, options: In<u32>, values: In<Text>, count: u32) {
        driver.load_file(Handle::NULL, library, path, Outputs::among(count, options, values)?)
    }

    fn cuModuleUnload | cuLibraryUnload(driver, module: Handle) {
        driver.modules.remove(module).map(|loaded| driver.unload(loaded))
    }

    fn cuModuleGetLoadingMode(_, mode: Out<i32>) {
        mode.set(1)
    }

    fn cuModuleGetFunction | cuLibraryGetKernel(driver, function: Out<Handle>, module: Handle, name: Text) {
        let (loaded, name) = (driver.modules.get(module)?, name.text()?);
        function.set(loaded.functions[loaded.module.kernels.iter().position(|kernel| kernel.name == name).ok_or(Status::NotFound)?])
    }

    fn cuModuleGetFunctionCount | cuLibraryGetKernelCount(driver, count: Out<u32>, module: Handle) {
        count.set(driver.modules.get(module)?.functions.len() as u32)
    }

    fn cuModuleEnumerateFunctions | cuLibraryEnumerateKernels(driver, functions: Out<Handle>, room: u32, module: Handle) {
        let all = driver.modules.get(module)?.functions.iter().take(room as usize);
        all.enumerate().try_for_each(|(index, &function)| functions.at(index).set(function))
    }

    fn cuModuleGetGlobal_v2 | cuLibraryGetGlobal | cuLibraryGetManaged(
        driver, address: Out<u64>, bytes: Out<usize>, module: Handle, name: Text,
    ) {
        let found = driver.variable(module, name)?;
        address.offer(found.0);
        bytes.offer(found.1 as usize);
        Ok(())
    }

    fn cuLibraryGetModule(driver, module: Out<Handle>, library: Handle) {
        driver.modules.get(library).and_then(|_| module.set(library))
    }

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
        bytes.offer(parameter.bytes as usize);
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
