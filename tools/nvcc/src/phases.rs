//! Takes each input as far as the command asks, and names the outputs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use gpuc_api_compile::{Emit, ErrorFormat, Kind, Source, foreign, program};

use crate::options::Phase;
use crate::{Build, Failure};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Cuda,
    /// A source for the host alone, with the host compiler's name for its language.
    Host(&'static str),
    Ptx,
    /// An object or a library.
    Linkable,
}

impl Build<'_> {
    fn kind_of(&self, path: &Path) -> Result<Input, Failure> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extension = name.rsplit_once('.').map_or("", |parts| parts.1);
        let is_linkable = matches!(extension, "o" | "obj" | "a" | "lib" | "so" | "lo") || name.contains(".so.");
        Ok(match if is_linkable || self.options.language.is_empty() { extension } else { self.options.language } {
            _ if is_linkable => Input::Linkable,
            "cu" => Input::Cuda,
            "c" => Input::Host("c"),
            "cpp" | "cc" | "cxx" | "c++" | "C" => Input::Host("c++"),
            "ptx" => Input::Ptx,
            _ => {
                return Err(Failure::Usage(format!(
                    "the name `{}` does not say its kind: add -x and c, c++ or cu",
                    path.display()
                )));
            }
        })
    }

    /// The file that `-o` names, or else `default` in the folder for outputs. It must be none of the inputs.
    fn output(&self, default: &Path) -> Result<PathBuf, Failure> {
        let options = self.options;
        let path =
            options.output.clone().unwrap_or_else(|| options.output_folder.clone().unwrap_or_default().join(default));
        let is_source = path.is_file()
            && path
                .extension()
                .is_some_and(|it| ["cu", "cuh", "c", "cpp", "cc", "cxx", "h", "hpp"].iter().any(|own| it == *own));
        if is_source || options.inputs.iter().any(|input| same_file::is_same_file(input, &path).unwrap_or(false)) {
            return Err(Failure::Usage(format!(
                "the output would replace `{}`, which is a source or an input",
                path.display()
            )));
        }
        Ok(path)
    }

    fn output_for(&self, input: &Path, extension: &str) -> Result<PathBuf, Failure> {
        self.output(&Path::new(input.file_stem().unwrap_or_default()).with_added_extension(extension))
    }

    pub fn run(&self, phase: Phase) -> Result<(), Failure> {
        let options = self.options;
        let inputs =
            options.inputs.iter().map(|path| Ok((&**path, self.kind_of(path)?))).collect::<Result<Vec<_>, _>>()?;
        let links =
            matches!(phase, Phase::DeviceLink | Phase::Archive | Phase::Link | Phase::Run) || options.links_to_image();
        if links {
            return self.link_all(&inputs, phase);
        }
        let sources: Vec<_> = inputs.into_iter().filter(|input| input.1 != Input::Linkable).collect();
        if sources.is_empty() {
            return Err(Failure::Usage("there is no source to compile".to_owned()));
        }
        if sources.len() > 1 && options.output.is_some() {
            return Err(Failure::Usage("-o names one output, but several sources are compiled".to_owned()));
        }
        sources.into_iter().try_for_each(|(path, kind)| match phase {
            Phase::Preprocess | Phase::Dependencies => self.preprocess(path, kind, phase),
            Phase::Compile => self.output_for(path, "o").and_then(|object| self.compile(path, kind, &object, &object)),
            _ => self.device_output(path, kind, phase),
        })
    }

    fn source_command(&self, path: &Path, kind: Input) -> Result<Command, Failure> {
        let language = match kind {
            Input::Cuda => return Ok(self.cuda_source(path)),
            Input::Host(language) => language,
            _ => return Err(Failure::Usage(format!("`{}` can become only a cubin or a fatbin", path.display()))),
        };
        let mut command = self.preprocessor(self.options.standard.as_deref().filter(|_| language == "c++"));
        for file in &self.options.pre_includes {
            command.args(["-include", file]);
        }
        command.args(["-x", language]).arg(path);
        Ok(command)
    }

    fn preprocess(&self, path: &Path, kind: Input, phase: Phase) -> Result<(), Failure> {
        let object = self
            .options
            .output_folder
            .clone()
            .unwrap_or_default()
            .join(path.file_stem().unwrap_or_default())
            .with_added_extension("o");
        let mut command = self.source_command(path, kind)?;
        // As under nvcc, the text is the one that device code has.
        let is_for_device = phase == Phase::Preprocess && kind == Input::Cuda;
        command.args(is_for_device.then(|| format!("-D__CUDA_ARCH__={}0", self.architectures[0].number)));
        let text = self.host.preprocess(command.arg("-E").args(self.dependency_flags(&object)))?;
        match self.options.output {
            Some(_) => self.write(&self.output(&object)?, &text),
            None => std::io::stdout().write_all(&text).map_err(|error| Failure::Other(error.to_string())),
        }
    }

    /// `target` is what the dependencies are those of.
    fn compile(&self, path: &Path, kind: Input, object: &Path, target: &Path) -> Result<(), Failure> {
        if kind == Input::Cuda {
            return self.compile_cuda(path, object, target);
        }
        self.host
            .run(self.source_command(path, kind)?.args(self.dependency_flags(target)).arg("-c").arg("-o").arg(object))
    }

    fn device_output(&self, path: &Path, kind: Input, phase: Phase) -> Result<(), Failure> {
        if phase != Phase::Fatbin && self.architectures.len() > 1 {
            return Err(Failure::Usage(
                "PTX or a cubin is for one architecture, and the flags name several".to_owned(),
            ));
        }
        let output = self.output_for(path, extension_of(phase))?;
        let texts = match kind {
            Input::Cuda => self.compile_device_code(path, &output)?,
            Input::Ptx => {
                let source = [Source::read(path, Kind::Ptx).map_err(|error| Failure::unreadable(path, &error))?];
                let settings = self.options.device_settings()?;
                let halves = self
                    .for_each_architecture("gpuc", &self.architectures, &settings, |it| program::link(&source, it))?;
                halves.into_iter().filter_map(|half| half.ptx).collect()
            }
            _ => return Err(Failure::Usage(format!("`{}` has no device code: add `-x cu`", path.display()))),
        };
        self.write_image(&texts, phase, &output)
    }

    /// Where gpuc has no machine code for the architecture, a fatbin with PTX stands for the cubin. A driver loads both.
    fn write_image(&self, texts: &[String], phase: Phase, output: &Path) -> Result<(), Failure> {
        let has_machine_code = |ptx: &str| foreign::target_of(ptx).is_some_and(|arch| arch.instruction_set().is_some());
        let bytes = match (phase, texts) {
            (Phase::Ptx, [ptx]) => ptx.clone().into_bytes(),
            (Phase::Cubin, [ptx]) if has_machine_code(ptx) => {
                let mut settings = self.options.device_settings()?;
                settings.relocatable = self.options.is_relocatable && !self.options.links_to_image();
                let made = program::assemble(ptx, &output.to_string_lossy(), Emit::Cubin, &settings);
                made.output.ok_or_else(|| Failure::Source(made.messages.render(ErrorFormat::Human, false)))?
            }
            _ => self.fatbin(texts, output)?,
        };
        self.write(output, &bytes)
    }

    /// `path` is what messages call the PTX.
    pub fn fatbin(&self, texts: &[impl AsRef<str>], path: &Path) -> Result<Vec<u8>, Failure> {
        let mut settings = self.options.device_settings()?;
        settings.relocatable = false;
        let made = program::fatbin(texts, &path.with_extension("ptx").to_string_lossy(), &settings);
        made.map_err(|messages| Failure::Source(messages.render(ErrorFormat::Human, false)))
    }

    fn link_all(&self, inputs: &[(&Path, Input)], phase: Phase) -> Result<(), Failure> {
        let default = match phase {
            Phase::Archive => "a.a".to_owned(),
            Phase::Link | Phase::Run => "a.out".to_owned(),
            _ => format!("a_dlink.{}", extension_of(phase)),
        };
        let output = self.output(default.as_ref())?;
        let mut objects = Vec::new();
        for &(path, kind) in inputs {
            let object = if kind == Input::Linkable {
                path.to_owned()
            } else {
                self.scratch_stem(path).with_added_extension("o")
            };
            if kind != Input::Linkable {
                self.compile(path, kind, &object, &output)?;
            }
            objects.push(object);
        }
        match phase {
            Phase::Cubin | Phase::Fatbin => self.write_image(&self.link_image(&objects)?, phase, &output),
            Phase::DeviceLink => self.link_device_code(&objects, &output, true).map(drop),
            Phase::Archive => self.archive(&objects, &output),
            _ => self.link(&objects, &output),
        }?;
        if phase == Phase::Run {
            self.host.run(Command::new(Path::new(".").join(output)).args(&self.options.run_arguments))?;
        }
        Ok(())
    }
}

fn extension_of(phase: Phase) -> &'static str {
    match phase {
        Phase::Ptx => "ptx",
        Phase::Cubin => "cubin",
        Phase::Fatbin => "fatbin",
        _ => "o",
    }
}
