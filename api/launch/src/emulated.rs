//! A launch on the emulator.

use std::time::Instant;

use gpuc_api_compile::manifest::{Kernel, Manifest, Needs, Parameter, Variable};
use gpuc_api_compile::{Arch, Image, Settings};
use gpuc_base::Abi;
use gpuc_emulator::{self as emulator, Memory, Module, Watch, limits};

use crate::signature::Signature;
use crate::{Analysis, Error, Launch, Outcome, Value};

pub struct Emulated {
    memory: Memory,
    module: Module,
    abi: Abi,
    /// The architecture whose limits apply, if the user named one.
    device: Option<Arch>,
}

impl From<emulator::Error> for Error {
    fn from(error: emulator::Error) -> Error {
        match error {
            emulator::Error::Launch(message) => Error::Usage(message),
            _ => Error::Failed(error.to_string()),
        }
    }
}

/// Loads an image into the emulator. The emulated device has the architecture `device`, or else that of the code.
pub fn load_into_emulator(
    image: &Image,
    name: &str,
    device: Option<Arch>,
    memory: &mut Memory,
    settings: &emulator::Settings,
) -> Result<Module, emulator::Error> {
    match &*image.code_for_emulator(name, device).map_err(emulator::Error::Module)? {
        Image::Ptx(text) => Module::from_ptx(name, text, memory, settings),
        cubin => Module::from_cubin(name, cubin.bytes(), memory, settings),
    }
}

/// Describes a module that the emulator has loaded. Its kernels need nothing from a driver.
pub fn emulated_manifest(module: &Module) -> Manifest {
    let parameter = |parameter: &emulator::Parameter| Parameter {
        name: parameter.name.clone(),
        kind: parameter.kind,
        offset: parameter.offset,
        bytes: parameter.bytes,
    };
    let kernel = |kernel: &emulator::Kernel| Kernel {
        name: kernel.name.clone(),
        parameters: kernel.parameters.iter().map(parameter).collect(),
        needs: Needs::default(),
    };
    let variable = |variable: &emulator::Variable| Variable { name: variable.name.clone(), bytes: variable.bytes };
    Manifest {
        address_size: module.address_size,
        kernels: module.kernels.iter().map(kernel).collect(),
        variables: module.variables.iter().map(variable).collect(),
        constant_bytes: 0,
    }
}

impl Emulated {
    pub fn load(image: &Image, file: &str, settings: &Settings, watch: Watch) -> Result<Emulated, Error> {
        let mut memory = Memory::default();
        let abi = settings.options.abi;
        let device = settings.arch;
        let settings = emulator::Settings {
            address_size: settings.options.address_size,
            watch,
            ..emulator::Settings::from_environment()
        };
        let module = load_into_emulator(image, file, device, &mut memory, &settings)?;
        Ok(Emulated { memory, module, abi, device })
    }

    pub fn manifest(&self) -> Manifest {
        emulated_manifest(&self.module)
    }

    pub(crate) fn launch(
        mut self,
        signature: &Signature,
        values: &mut [Value],
        launch: &Launch<'_>,
        analysis: Option<&mut dyn Analysis>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let symbol = &signature.symbol;
        let kernel = self.module.kernel(symbol).filter(|kernel| kernel.parameters.len() == values.len());
        let kernel = kernel
            .ok_or_else(|| Error::Failed(format!("the module has no kernel `{symbol}` with these parameters")))?;
        let mut parameters = vec![0; kernel.parameter_bytes as usize];
        let mut addresses = Vec::new();
        for (parameter, value) in kernel.parameters.iter().zip(&*values) {
            let place = parameters[parameter.offset as usize..][..parameter.bytes as usize].iter_mut();
            match value {
                Value::Bytes(bytes) => {
                    for (to, from) in place.zip(bytes) {
                        *to = *from;
                    }
                }
                Value::Buffer(returned) => {
                    let bytes = returned.buffer.bytes();
                    let address =
                        self.memory.allocate(&returned.label(), bytes.len() as u64, self.module.address_size)?;
                    self.memory.bytes(address, bytes.len())?.copy_from_slice(bytes);
                    for (to, from) in place.zip(address.to_le_bytes()) {
                        *to = from;
                    }
                    addresses.push(address);
                }
            }
        }
        let Launch { grid, block, shared_bytes, threads, stop, progress, profile, .. } = *launch;
        let parameters = &parameters[..];
        let abi = self.abi;
        let launch = emulator::Launch {
            grid,
            block,
            shared_bytes,
            parameters,
            threads,
            stop,
            progress,
            profile,
            abi,
            device: self.device,
            cooperative: kernel.needs_cooperative_launch(),
            ..Default::default()
        };
        let start = Instant::now();
        let done = match analysis {
            Some(analysis) => kernel.launch_with(&self.memory, &launch, analysis)?,
            None => kernel.launch(&self.memory, &launch)?,
        };
        outcome.time = start.elapsed();
        outcome.statistics = Some(done.statistics);
        outcome.printed = done.printed;
        outcome.fault = done.fault;
        outcome.findings = done.findings;
        outcome.warps = done.warps;
        outcome.profile = done.profile;
        if let Some(profile) = &mut outcome.profile {
            profile.kernel.clone_from(&signature.name);
        }
        outcome.warnings.extend(done.warnings);
        if done.printed_too_much {
            outcome
                .warnings
                .push(format!("the kernel printed more than {} MB, and the rest is lost", limits::PRINTED_BYTES >> 20));
        }
        for (returned, address) in values.iter_mut().filter_map(Value::buffer).zip(addresses) {
            returned.update(self.memory.bytes(address, returned.buffer.bytes().len())?);
        }
        Ok(())
    }
}
