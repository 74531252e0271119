//! A loaded image, and the kernels and variables in it.

use std::fmt;

use bytemuck::Pod;
use gpuc_api::gpu::Handle;
use gpuc_api::{AddressSize, launch::source_name};
use gpuc_emulator::{self as emulator, Memory, Watch};

use crate::backend::{Backend, inside, lock};
use crate::error::{ErrorKind, Result, from_device};
use crate::{Device, Launch};

/// An image on a device, which is unloaded when this is dropped.
///
/// A kernel or a variable goes by its symbol or, if only one has that, by its name in the source.
pub struct Module {
    pub(crate) device: Device,
    /// For a GPU too, the emulator's reading tells the names and sizes, and shows that the image is whole.
    pub(crate) read: emulator::Module,
    pub(crate) on_gpu: Handle,
}

/// Stands in errors and faults, where the image has no source lines.
const NAME: &str = "<module>";

fn read(image: &[u8], memory: &mut Memory, watch: Watch) -> Result<emulator::Module> {
    let settings = emulator::Settings { watch, ..emulator::Settings::from_environment() };
    let module = match image {
        [0x7f, b'E', b'L', b'F', ..] => emulator::Module::from_cubin(NAME, image, memory, &settings),
        [0x50, 0xed, 0x55, 0xba, ..] => emulator::Module::from_fatbin(NAME, image, false, memory, &settings),
        _ => emulator::Module::from_ptx(NAME, String::from_utf8_lossy(image).trim_end_matches('\0'), memory, &settings),
    };
    let module = module.map_err(from_device)?;
    if module.address_size == AddressSize::Bits32 {
        module.unload(memory);
        return Err(from_device("the module has 32-bit addresses, and buffers have 64: compile it without -m32"));
    }
    Ok(module)
}

/// `what` is the kind of thing, for messages.
pub(crate) fn find<'a, T>(all: &'a [T], symbol: fn(&T) -> &str, name: &str, what: &str) -> Result<&'a T> {
    if let Some(exact) = all.iter().find(|thing| symbol(thing) == name) {
        return Ok(exact);
    }
    let is_named = |thing: &&T| source_name(symbol(thing)) == Some(name) || symbol(thing).eq_ignore_ascii_case(name);
    let listed =
        |things: Vec<&T>| things.iter().take(20).map(|thing| format!(" `{}`", symbol(thing))).collect::<String>();
    Err(ErrorKind::Usage.because(match all.iter().filter(is_named).collect::<Vec<_>>() {
        found if found.len() == 1 => return Ok(found[0]),
        _ if all.is_empty() => format!("the module has no {what}"),
        found if found.is_empty() => {
            format!("there is no {what} `{name}`; the module has{}", listed(all.iter().collect()))
        }
        found => format!("`{name}` could mean several {what}s; name one of{}", listed(found)),
    }))
}

impl Module {
    pub(crate) fn load(device: &Device, image: &[u8], watch: Watch) -> Result<Module> {
        let (read, on_gpu) = match &*device.backend {
            Backend::Emulator(memory) => (read(image, &mut lock(memory), watch)?, Handle::default()),
            Backend::Gpu(gpu) => {
                let read = read(image, &mut Memory::default(), Watch::Nothing)?;
                // SAFETY: the emulator has just read all of the image.
                (read, inside(gpu, || unsafe { gpu.load(image) }).map_err(from_device)?)
            }
        };
        Ok(Module { device: device.clone(), read, on_gpu })
    }

    /// Begins to describe a launch of one block of one thread, with no arguments yet.
    pub fn launch<'a>(&'a self, kernel: &'a str) -> Launch<'a> {
        Launch::new(self, kernel)
    }

    /// Copies a variable in global or constant memory to the host. `T` must have its size.
    pub fn get<T: Pod>(&self, variable: &str) -> Result<T> {
        let mut value = T::zeroed();
        self.device.backend.read(self.address_of::<T>(variable)?, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    /// Replaces a variable in global or constant memory. `T` must have its size.
    pub fn set<T: Pod>(&self, variable: &str, value: &T) -> Result<()> {
        self.device.backend.write(self.address_of::<T>(variable)?, bytemuck::bytes_of(value))
    }

    fn address_of<T>(&self, name: &str) -> Result<u64> {
        let variable = find(&self.read.variables, |variable| &variable.name, name, "variable")?;
        if variable.bytes != size_of::<T>() as u64 {
            return Err(ErrorKind::Usage.because(format!(
                "`{name}` has {} bytes, not {}",
                variable.bytes,
                size_of::<T>()
            )));
        }
        match &*self.device.backend {
            Backend::Emulator(_) => Ok(variable.address),
            Backend::Gpu(gpu) => inside(gpu, || gpu.variable(self.on_gpu, &variable.name)).map_err(from_device),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        match &*self.device.backend {
            Backend::Emulator(memory) => std::mem::take(&mut self.read).unload(&mut lock(memory)),
            Backend::Gpu(gpu) => _ = inside(gpu, || gpu.unload(self.on_gpu)),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<&str> = self.read.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        f.debug_struct("Module").field("device", &self.device).field("kernels", &kernels).finish()
    }
}
