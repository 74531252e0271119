//! Links modules with gpuc's compiler: PTX with PTX, and cubins with either.

use std::time::Instant;

use gpuc_api_compile::{Arch, Emit, ErrorFormat, Image, Kind, Settings, Source, environment, foreign};

use crate::driver::Handle;
use crate::jit::Options;
use crate::pointer::{In, Out, Text};
use crate::status::{Outcome, Status, require, supported};

pub struct Link {
    inputs: Vec<Source>,
    options: Options,
    /// The card that the result is for.
    card: Arch,
    /// The result lives as long as the link, because the caller is given its address.
    image: Vec<u8>,
}

impl Link {
    /// The options of one input must not name another card, nor limit the threads of its kernels.
    fn check_options(&self, options: Options) -> Outcome {
        require(options.target.is_none_or(|target| target.number == self.card.number))?;
        supported(options.max_threads.is_none())
    }

    /// The kind of input is found from its bytes, because what a program calls a cubin may be a fatbin from our NVRTC.
    fn add(&mut self, given_kind: u32, name: String, bytes: &[u8]) -> Outcome {
        match given_kind {
            0..=2 => require(!bytes.is_empty())?,
            // Host objects, host libraries and NVIDIA's own IR.
            3..=5 => return Err(Status::NotSupported),
            _ => return Err(Status::InvalidValue),
        }
        let image = Image::from_bytes(bytes);
        let code = crate::modules::code_for(&image, &name, self.card, self.options)?;
        let object = Some(code.bytes()).filter(|bytes| gpuc_isa_cubin::is_object_file(bytes));
        let cubin = object.and_then(|bytes| gpuc_isa_cubin::Cubin::read(bytes).ok()?.with_layout(bytes).ok());
        let source = match (&*code, cubin.as_ref().and_then(|cubin| cubin.attached_ptx())) {
            (Image::Ptx(_), _) => Source::new(name, Kind::Ptx, code.bytes()),
            (_, Some(ptx)) => Source::new(name, Kind::Ptx, ptx),
            _ => Source::new(name, Kind::Cubin, code.bytes()),
        };
        if source.kind == Kind::Ptx {
            self.build(std::slice::from_ref(&source))?;
        }
        self.inputs.push(source);
        Ok(())
    }

    /// Links the inputs. The result is a cubin if any input is one. Otherwise it is PTX for the newest architecture
    /// that an input names.
    fn build(&self, inputs: &[Source]) -> Outcome<Vec<u8>> {
        let is_ptx = inputs.iter().all(|source| source.kind == Kind::Ptx);
        let mut settings = Settings::default();
        let targets = inputs.iter().filter_map(|source| foreign::target_of(&String::from_utf8_lossy(&source.bytes)));
        let cubins = inputs.iter().filter_map(|source| gpuc_isa_cubin::Cubin::read_metadata(&source.bytes).ok());
        settings.arch = if is_ptx { targets.max() } else { cubins.map(|cubin| cubin.arch).max() };
        let compilation = gpuc_api_compile::compile(inputs, if is_ptx { Emit::Ptx } else { Emit::Cubin }, &settings);
        compilation.output.ok_or_else(|| {
            self.options.report_error(&compilation.messages.render(ErrorFormat::Short, false));
            if is_ptx { Status::InvalidPtx } else { Status::NoBinaryForGpu }
        })
    }

    /// A cubin for the card if it is to have machine code, and otherwise a fatbin of the PTX.
    fn image_of(&self, ptx: &str) -> Outcome<Vec<u8>> {
        let fail = |message: &str| {
            self.options.report_error(message);
            Status::InvalidPtx
        };
        let mut settings = environment::settings().map_err(|fault| fail(&fault))?;
        settings.default_to_card(Some(self.card));
        if !settings.targets_machine_code() {
            return Ok(foreign::fatbin_of(ptx));
        }
        let made = gpuc_api_compile::compile_for_device(&[Source::new("<linked>", Kind::Ptx, ptx)], &settings);
        let output = made.output.ok_or_else(|| fail(&made.messages.render(ErrorFormat::Short, false)))?;
        Ok(if made.ptx.is_some() { output } else { foreign::fatbin_of(ptx) })
    }

    fn complete(&mut self) -> Outcome {
        let start = Instant::now();
        require(!self.inputs.is_empty())?;
        self.image = self.build(&self.inputs)?;
        if !gpuc_isa_cubin::is_cubin(&self.image) {
            let ptx = String::from_utf8_lossy(&self.image);
            if let Some(name) = undefined_symbols(&ptx).find(|name| !gpuc_api_compile::DRIVER_ROUTINES.contains(name)) {
                self.options.report_error(&format!("error: `{name}` is used, and no input defines it"));
                return Err(Status::NotFound);
            }
            self.image = self.image_of(&ptx)?;
        }
        self.options.report_time_since(start);
        Ok(())
    }
}

/// Finds the `.extern` names in PTX that gpuc printed. There, a declaration's name is its first word outside brackets
/// that is not a type or a number.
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
    fn cuLinkCreate | cuLinkCreate_v2(driver, count: u32, options: In<u32>, values: Out<usize>, link: Out<Handle>) {
        let context = driver.context()?;
let options = Options::read(count, options, values)?;
        require(!link.is_null()).and(supported(options.max_threads.is_none()))?;
        let card = options.target.unwrap_or(driver.arch());
        link.set(driver.links.add(context, Link { inputs: Vec::new(), options, card, image: Vec::new() }))
    }

    fn cuLinkAddData | cuLinkAddData_v2(
        driver, link: Handle, kind: u32, data: In<u8>, bytes: usize, name: Text, count: u32, options: In<u32>,
        values: Out<usize>,
    ) {
        let link = driver.links.get_mut(link)?;
        link.check_options(Options::read(count, options, values)?)?;
        link.add(kind, name.text().unwrap_or_else(|_| "<data>".to_owned()), data.bytes(bytes)?)
    }

    fn cuLinkAddFile | cuLinkAddFile_v2(
        driver, link: Handle, kind: u32, path: Text, count: u32, options: In<u32>, values: Out<usize>,
    ) {
        let link = driver.links.get_mut(link)?;
        link.check_options(Options::read(count, options, values)?)?;
        link.add(kind, path.text()?, &crate::modules::read_image(path)?)
    }

    fn cuLinkComplete(driver, link: Handle, image: Out<*const u8>, bytes: Out<usize>) {
        let link = driver.links.get_mut(link)?;
        link.complete()?;
        bytes.set_optional(link.image.len());
        image.set(link.image.as_ptr())
    }

    fn cuLinkDestroy(driver, link: Handle) {
        driver.links.remove(link).map(drop)
    }
}
