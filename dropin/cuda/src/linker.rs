//! Linking modules into one, with gpuc's compiler: PTX with PTX, and Fermi cubins with either.

use std::time::Instant;

use gpuc_api::{Arch, Emit, ErrorFormat, Kind, Settings, Source, foreign};

use crate::boundary::{In, Out, Text};
use crate::driver::Handle;
use crate::jit::Outputs;
use crate::modules::{ELF, FATBIN};
use crate::status::{Outcome, Status, require};

/// What the driver itself defines.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

pub struct Link {
    inputs: Vec<Source>,
    outputs: Outputs,
    /// Kept for as long as the link, since the caller gets its address.
    image: Vec<u8>,
}

impl Link {
    /// A program's "cubin" may be our NVRTC's fatbin, so the bytes say what an input is.
    fn add(&mut self, given_kind: u32, name: String, bytes: &[u8]) -> Outcome {
        match given_kind {
            0..=2 => require(!bytes.is_empty())?,
            // Host objects, host libraries and NVIDIA's own IR.
            3..=5 => return Err(Status::NotSupported),
            _ => return Err(Status::InvalidValue),
        }
        let source = if bytes.starts_with(ELF) {
            Source::new(name, Kind::Cubin, bytes)
        } else if bytes.starts_with(FATBIN) {
            let fatbin = [Source::new(name.clone(), Kind::Fatbin, bytes)];
            let ptx = gpuc_api::compile(&fatbin, Emit::Ptx, &Settings::default()).output;
            ptx.map_or_else(|| fatbin[0].clone(), |ptx| Source::new(name, Kind::Ptx, ptx))
        } else {
            Source::new(name, Kind::Ptx, bytes.split(|&byte| byte == 0).next().unwrap_or_default())
        };
        if source.kind == Kind::Ptx {
            self.build(std::slice::from_ref(&source))?;
        }
        self.inputs.push(source);
        Ok(())
    }

    /// PTX for the newest architecture that an input names, unless there is machine code.
    fn build(&self, inputs: &[Source]) -> Outcome<Vec<u8>> {
        let is_ptx = inputs.iter().all(|source| source.kind == Kind::Ptx);
        let mut settings = Settings::default();
        let targets = inputs.iter().filter_map(|source| foreign::target_of(&String::from_utf8_lossy(&source.bytes)));
        settings.arch = if is_ptx { targets.max() } else { Some(Arch::SM_20) };
        let compilation = gpuc_api::compile(inputs, if is_ptx { Emit::Ptx } else { Emit::Cubin }, &settings);
        compilation.output.ok_or_else(|| {
            self.outputs.tell_error(&compilation.messages.render(ErrorFormat::Short, false));
            if is_ptx { Status::InvalidPtx } else { Status::NoBinaryForGpu }
        })
    }

    fn complete(&mut self) -> Outcome {
        let start = Instant::now();
        require(!self.inputs.is_empty())?;
        self.image = self.build(&self.inputs)?;
        if !self.image.starts_with(ELF) {
            let ptx = String::from_utf8_lossy(&self.image);
            if let Some(name) = undefined_symbols(&ptx).find(|name| !SYSTEM_CALLS.contains(name)) {
                self.outputs.tell_error(&format!("error: `{name}` is used, and no input defines it"));
                return Err(Status::NotFound);
            }
            self.image = foreign::fatbin_of(&ptx);
        }
        self.outputs.tell_time_since(start);
        Ok(())
    }
}

/// In PTX as gpuc prints it, where a declaration's name is its first word outside brackets that is no type or number.
fn undefined_symbols(ptx: &str) -> impl Iterator<Item = &str> {
    let declarations =
        ptx.lines().filter_map(|line| line.strip_prefix(".extern ")).filter(|rest| !rest.starts_with(".shared"));
    declarations.filter_map(|rest| {
        let rest = rest.strip_prefix(".func (").and_then(|rest| rest.split_once(')')).map_or(rest, |(_, after)| after);
        rest.split([' ', '(', '[', ';'])
            .find(|word| word.starts_with(|first: char| first != '.' && !first.is_ascii_digit()))
    })
}

calls! {
    fn cuLinkCreate | cuLinkCreate_v2(driver, count: u32, options: In<u32>, values: In<Text>, link: Out<Handle>) {
        let (context, ()) = (driver.context()?, require(!link.is_null())?);
        let new = Link { inputs: Vec::new(), outputs: Outputs::among(count, options, values)?, image: Vec::new() };
        link.set(driver.links.add(context, new))
    }

    fn cuLinkAddData | cuLinkAddData_v2(driver, link: Handle, kind: u32, data: In<u8>, bytes: usize, name: Text) {
        driver.links.get_mut(link)?.add(kind, name.text().unwrap_or_else(|_| "<data>".to_owned()), data.bytes(bytes)?)
    }

    fn cuLinkAddFile | cuLinkAddFile_v2(driver, link: Handle, kind: u32, path: Text) {
        driver.links.get_mut(link)?.add(kind, path.text()?, &crate::modules::read_image(path)?)
    }

    fn cuLinkComplete(driver, link: Handle, image: Out<*const u8>, bytes: Out<usize>) {
        let link = driver.links.get_mut(link)?;
        link.complete()?;
        bytes.offer(link.image.len());
        image.set(link.image.as_ptr())
    }

    fn cuLinkDestroy(driver, link: Handle) {
        driver.links.remove(link).map(drop)
    }
}
