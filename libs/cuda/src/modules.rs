//! Modules, and the variables in them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use gpuc_api_compile::manifest::Manifest;
use gpuc_api_compile::{Arch, Image, Kind, Source, foreign};
use gpuc_api_launch::load_into_emulator;
use gpuc_base::limits::SOURCE_BYTES;
use gpuc_emulator::{Kernel, Module, Variable};
use gpuc_isa_cubin::image_length;

use crate::driver::{Driver, Handle};
use crate::functions::Function;
use crate::jit::Options;
use crate::pointer::{In, Out, Text};
use crate::status::{Outcome, Status, require, supported};

pub struct Loaded {
    pub module: Arc<Module>,
    /// For a library, each variable that is not managed, with its first contents up to the last byte that is not zero.
    first_contents: Vec<(Variable, Vec<u8>)>,
    /// There is one function for each kernel.
    functions: Vec<Handle>,
    code: Image,
    /// Few programs need the manifest, so it is read on first use.
    manifest: OnceLock<Manifest>,
}

impl Loaded {
    pub fn manifest(&self) -> &Manifest {
        // The emulator has read the same code, so this cannot fail.
        self.manifest.get_or_init(|| Manifest::read(&self.code, "").unwrap_or_default())
    }
}

const ELF: &[u8] = b"\x7fELF";
const FATBIN: &[u8] = b"\x50\xed\x55\xba";
/// The magic number of the wrapper that nvcc puts around a fatbin's address in a host program.
const WRAPPER: &[u8] = b"\xb1\x43\x62\x46";

/// Copies an image. The caller gives no length, so the length is read from the image's header.
///
/// # Safety
/// The pointer is null, or starts a text with its zero, or an image that is as long as its header says.
#[allow(unsafe_op_in_unsafe_fn, reason = "every read relies on that one promise")]
unsafe fn image_at(image: In<u8>) -> Outcome<Vec<u8>> {
    let starts = |magic: &[u8]| magic.iter().enumerate().all(|(index, &byte)| image.at(index).get() == Ok(byte));
    if starts(WRAPPER) {
        return image_at(image.at(8).cast().get()?);
    }
    // A text may be shorter than a magic number, so its bytes are compared one at a time.
    if !starts(FATBIN) && !starts(ELF) {
        return Ok(image.cast::<std::ffi::c_char>().text()?.into_bytes());
    }
    let length = image_length(|length| image.bytes(length).ok()).filter(|&length| length <= SOURCE_BYTES as u64);
    Ok(image.bytes(length.ok_or(Status::InvalidImage)? as usize)?.to_vec())
}

pub fn read_image(path: Text) -> Outcome<Vec<u8>> {
    Ok(Source::read(path.text()?.as_ref(), Kind::Cubin).map_err(|_| Status::FileNotFound)?.bytes)
}

/// Chooses the PTX or the cubin in an image that the device runs. Unlike a card, the device runs any machine code that
/// the emulator can, whatever its own architecture is.
pub fn code_for<'a>(image: &'a Image, name: &str, card: Arch, options: Options) -> Outcome<Cow<'a, Image>> {
    let refuse = |problem: String, status| {
        options.report_error(&format!("error: {problem}\nGPUC_ARCH chooses the device's architecture"));
        status
    };
    let code = image.code_for_emulator(name, Some(card)).map_err(|problem| refuse(problem, Status::NoBinaryForGpu))?;
    if let Image::Ptx(text) = &*code
        && let Some(target) = foreign::target_of(text).filter(|target| !target.ptx_runs_on(card))
    {
        return Err(refuse(format!("`{name}` is PTX for {target}, which {card} cannot run"), Status::InvalidPtx));
    }
    Ok(code)
}

/// # Safety
/// `options` has `count` elements.
unsafe fn check_library_options(count: u32, options: In<u32>) -> Outcome {
    const HOST_TABLE: u32 = 0;
    // It allows the driver not to copy the image.
    const IMAGE_IS_KEPT: u32 = 1;
    // SAFETY: the caller's promise.
    let options = unsafe { options.list(count as usize) }?;
    options.into_iter().try_for_each(|option| require(option <= IMAGE_IS_KEPT).and(supported(option != HOST_TABLE)))
}

fn without_last_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

impl Driver {
    /// A library has no context, and lives until it is unloaded.
    fn load(&mut self, context: Handle, place: Out<Handle>, name: &str, image: &[u8], options: Options) -> Outcome {
        let arch = self.arch();
        let start = Instant::now();
        require(!place.is_null())?;
        if options.target.is_some_and(|target| !target.machine_code_runs_on(arch)) {
            options.report_error(&format!("error: CU_JIT_TARGET asks for code that {arch} cannot run"));
            return Err(Status::NoBinaryForGpu);
        }
        let code = code_for(&Image::from_bytes(image), name, options.target.unwrap_or(arch), options)?.into_owned();
        let loaded = load_into_emulator(&code, name, None, &mut self.memory, &self.inspector.settings());
        let module = loaded.map_err(|error| {
            options.report_error(&format!("error: {error}"));
            match &code {
                Image::Ptx(text) if text.contains(".version") => Status::InvalidPtx,
                Image::Ptx(_) => Status::InvalidImage,
                _ => Status::NoBinaryForGpu,
            }
        })?;
        options.report_time_since(start);
        let handle = Handle::fresh();
        let add = |(position, kernel): (usize, &Kernel)| {
            self.functions.add(context, Function::new(handle, position, kernel, arch, &options))
        };
        let functions = module.kernels.iter().enumerate().map(add).collect();
        let mut first_contents = Vec::new();
        for variable in module.variables.iter().filter(|_| context == Handle::NULL) {
            if !self.memory.has_own_pages(variable.address) {
                let bytes = self.memory.bytes_unnoted(variable.address, variable.bytes as usize)?;
                first_contents.push((variable.clone(), without_last_zeros(bytes).to_vec()));
            }
        }
        let loaded = Loaded { module: Arc::new(module), first_contents, functions, code, manifest: OnceLock::new() };
        place.set(self.modules.add_as(handle, context, loaded))
    }

    /// Gives the libraries' variables their first values again, as a new context finds them. No work may be left.
    pub fn reset_libraries(&mut self) {
        for (variable, first) in self.modules.values().flat_map(|loaded| &loaded.first_contents) {
            if let Ok(bytes) = self.memory.bytes_unnoted(variable.address, variable.bytes as usize) {
                let used = without_last_zeros(bytes).len();
                bytes[..used].fill(0);
                bytes[..first.len()].copy_from_slice(first);
            }
        }
    }

    pub fn unload(&mut self, loaded: Loaded) {
        for function in loaded.functions {
            let _ = self.functions.remove(function);
        }
        for variable in loaded.module.variables.iter() {
            let _ = self.memory.textures.remove(&variable.address);
        }
        loaded.module.unload(&mut self.memory);
    }

    /// A variable's address and size.
    pub fn variable(&self, module: Handle, name: Text) -> Outcome<(u64, u64)> {
        let variables = &self.modules.get(module)?.module.variables;
        let name = name.text()?;
        variables
            .iter()
            .find(|variable| variable.name == name)
            .map(|found| (found.address, found.bytes))
            .ok_or(Status::NotFound)
    }
}

/// The name that errors and faults use for an image that was loaded from memory.
const NAME: &str = "<module>";

calls! {
    fn cuModuleLoad(driver, module: Out<Handle>, path: Text) {
        driver.load(driver.context()?, module, &path.text()?, &read_image(path)?, Options::NONE)
    }

    fn cuModuleLoadData | cuModuleLoadFatBinary(driver, module: Out<Handle>, image: In<u8>) {
        driver.load(driver.context()?, module, NAME, &image_at(image)?, Options::NONE)
    }

    fn cuModuleLoadDataEx(driver, module: Out<Handle>, image: In<u8>, count: u32, options: In<u32>, values: Out<usize>) {
        driver.load(driver.context()?, module, NAME, &image_at(image)?, Options::read(count, options, values)?)
    }

    fn cuLibraryLoadData(
        driver, library: Out<Handle>, image: In<u8>, options: In<u32>, values: Out<usize>, count: u32,
        own_options: In<u32>, _own_values: In<usize>, own_count: u32,
    ) {
        check_library_options(own_count, own_options)?;
        driver.load(Handle::NULL, library, NAME, &image_at(image)?, Options::read(count, options, values)?)
    }

    fn cuLibraryLoadFromFile(
        driver, library: Out<Handle>, path: Text, options: In<u32>, values: Out<usize>, count: u32,
        own_options: In<u32>, _own_values: In<usize>, own_count: u32,
    ) {
        check_library_options(own_count, own_options)?;
        driver.load(Handle::NULL, library, &path.text()?, &read_image(path)?, Options::read(count, options, values)?)
    }

    fn cuModuleUnload | cuLibraryUnload(driver, module: Handle) {
        // The launches that are still queued keep what they need of the module.
        driver.modules.remove(module).map(|loaded| driver.unload(loaded))
    }

    fn cuModuleGetLoadingMode(_, mode: Out<i32>) {
        mode.set(1)
    }

    fn cuModuleGetFunction | cuLibraryGetKernel(driver, function: Out<Handle>, module: Handle, name: Text) {
        let loaded = driver.modules.get(module)?;
let name = name.text()?;
        function.set(loaded.functions[loaded.module.kernels.iter().position(|kernel| kernel.name == name).ok_or(Status::NotFound)?])
    }

    fn cuModuleGetFunctionCount | cuLibraryGetKernelCount(driver, count: Out<u32>, module: Handle) {
        count.set(driver.modules.get(module)?.functions.len() as u32)
    }

    fn cuModuleEnumerateFunctions | cuLibraryEnumerateKernels(driver, functions: Out<Handle>, capacity: u32, module: Handle) {
        let all = driver.modules.get(module)?.functions.iter().take(capacity as usize);
        all.enumerate().try_for_each(|(index, &function)| functions.at(index).set(function))
    }

    fn cuModuleGetGlobal_v2 | cuLibraryGetGlobal | cuLibraryGetManaged(
        driver, address: Out<u64>, bytes: Out<usize>, module: Handle, name: Text,
    ) {
        let found = driver.variable(module, name)?;
        address.set_optional(found.0);
        bytes.set_optional(found.1 as usize);
        Ok(())
    }

    fn cuLibraryGetModule(driver, module: Out<Handle>, library: Handle) {
        driver.modules.get(library).and_then(|_| module.set(library))
    }
}
