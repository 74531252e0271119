//! A launch on a real GPU.

use super::{Launch, Outcome, Value};
use crate::Image;
use crate::gpu::{self, Handle};

/// The first GPU, with a module loaded.
pub struct Gpu {
    gpu: gpu::Gpu,
    module: Handle,
}

impl Gpu {
    pub fn load(image: &Image) -> Result<Gpu, String> {
        let gpu = gpu::Gpu::open(0).map_err(|problem| format!("{problem}: use --device cpu"))?;
        let bytes = match image {
            Image::Ptx(text) => text.as_bytes(),
            Image::Cubin(bytes) | Image::Fatbin(bytes) => bytes,
        };
        // SAFETY: the image is gpuc's own, or the user has asked for this file to be run.
        let module = unsafe { gpu.load(bytes) }?;
        Ok(Gpu { gpu, module })
    }

    pub(super) fn launch(
        self,
        symbol: &str,
        values: &mut [Value],
        launch: &Launch<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), String> {
        let Gpu { gpu, module } = self;
        let (kernel, mut arguments, mut addresses) = (gpu.kernel(module, symbol)?, Vec::new(), Vec::new());
        outcome.gpu = Some(gpu.name()?);
        for value in &*values {
            arguments.push(match value {
                Value::Bytes(bytes) => bytes.clone(),
                Value::Buffer(returned) => {
                    let address = gpu.allocate(returned.buffer.bytes().len())?;
                    gpu.write(address, returned.buffer.bytes())?;
                    addresses.push(address);
                    address.to_le_bytes().into()
                }
            });
        }
        // SAFETY: the values were bound to the kernel's signature.
        outcome.time = unsafe { gpu.launch(kernel, [launch.grid, launch.block], launch.shared_bytes, &arguments) }?;
        for (returned, address) in values.iter_mut().filter_map(Value::buffer).zip(addresses) {
            let mut bytes = vec![0; returned.buffer.bytes().len()];
            gpu.read(address, &mut bytes)?;
            returned.take_back(&bytes);
        }
        Ok(())
    }
}
