//! Compiles sources into an image.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gpuc_api_compile::{Arch, Emit, ErrorFormat, FileLog, Kind, Settings, Source};
use gpuc_api_launch::gpu::Identity;

use crate::Device;
use crate::backend::Backend;
use crate::error::{ErrorKind, Result};

/// Sources and flags, to be linked into one module.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    /// Each source's path, and its text unless it is to be read from the file.
    inputs: Vec<(PathBuf, Option<String>)>,
    flags: Vec<String>,
}

/// What a driver loads: PTX text or, if there is machine code, a fatbin.
#[derive(Clone, Debug)]
pub struct Image {
    bytes: Vec<u8>,
    is_ptx: bool,
    warnings: String,
}

impl Image {
    /// The text, unless the image is a fatbin.
    pub fn ptx(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|_| self.is_ptx)
    }

    /// The warnings, one on each line, as `file:line:column: warning: text`.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }
}

impl AsRef<[u8]> for Image {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Compiler {
    /// Makes a compiler with no source and with the command's default flags.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Adds a file. Its extension gives its language, as for the command.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Compiler {
        self.inputs.push((path.as_ref().to_owned(), None));
        self
    }

    /// Adds a text, as if it were in a file of that name.
    pub fn source(&mut self, name: impl AsRef<Path>, text: impl Into<String>) -> &mut Compiler {
        self.inputs.push((name.as_ref().to_owned(), Some(text.into())));
        self
    }

    /// Adds one of the command's compile flags, such as `-arch=sm_80`, `-DN=16`, `-Iinclude` or `-lineinfo`.
    pub fn flag(&mut self, flag: impl Into<String>) -> &mut Compiler {
        self.flags.push(flag.into());
        self
    }

    /// Compiles and links. An error's text has every diagnostic, with its source lines.
    ///
    /// Without the flag `-arch`, the image is PTX for the machine's first GPU, and for sm_75 if the driver shows none.
    pub fn compile(&self) -> Result<Image> {
        // If the driver fails, its error is reported later, when a device is used.
        self.compile_noting(&Arc::default(), || Identity::of(0).ok().map(|gpu| gpu.arch()))
    }

    /// Like [`Compiler::compile`], for the device that will load the image.
    pub fn compile_for(&self, device: &Device) -> Result<Image> {
        self.compile_noting(&Arc::default(), || match &*device.backend {
            Backend::Gpu(gpu) => Some(gpu.identity.arch()),
            Backend::Emulator(_) | Backend::Failed(_) => None,
        })
    }

    /// For a build script: compiles into the file `name` in Cargo's `OUT_DIR`, and gives its path. Cargo is told the
    /// warnings, and to run the script again when a source, or a file that one includes, changes. The program may run
    /// on another machine, so without `-arch` the image is for sm_75.
    ///
    /// ```no_run
    /// gpuc_lib::Compiler::new().file("src/kernels.cu").build("kernels.ptx").unwrap();
    /// ```
    ///
    /// The crate then has the image as `include_bytes!(concat!(env!("OUT_DIR"), "/kernels.ptx"))`.
    pub fn build(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = std::env::var_os("OUT_DIR");
        let folder =
            folder.ok_or_else(|| ErrorKind::Usage.because("`build` is for build scripts, and OUT_DIR is not set"))?;
        let path = Path::new(&folder).join(name);
        let files = Arc::<FileLog>::default();
        let image = self.compile_noting(&files, || None);
        // A line break in a name would start another instruction to Cargo.
        for file in files.found().iter().map(|file| file.display().to_string()) {
            println!("cargo::rerun-if-changed={}", file.replace(['\n', '\r'], "?"));
        }
        let image = image?;
        for warning in image.warnings.lines() {
            println!("cargo::warning={warning}");
        }
        gpuc_api_compile::write_whole(&path, &image.bytes)
            .map_err(|error| ErrorKind::Compile.because(format!("cannot write `{}`: {error}", path.display())))?;
        Ok(path)
    }

    /// `card` is called only if no flag names an architecture.
    fn compile_noting(&self, files: &Arc<FileLog>, card: impl FnOnce() -> Option<Arch>) -> Result<Image> {
        let mut settings = self.settings()?;
        settings.file_log = Some(files.clone());
        let sources = self.inputs.iter().map(|(path, text)| read(path, text.as_deref(), files));
        let sources = sources.collect::<Result<Vec<Source>>>()?;
        if sources.is_empty() {
            return Err(ErrorKind::Usage.because("there is nothing to compile: add a file or a source"));
        }
        let has_machine_code =
            sources.iter().any(|source| matches!(source.kind, Kind::Sass | Kind::Cubin | Kind::Fatbin));
        if !has_machine_code && settings.arch.is_none() {
            settings.default_to_card(card());
        }
        let is_ptx = !has_machine_code && !settings.targets_machine_code();
        if !has_machine_code {
            settings.arch.get_or_insert(Arch::DEFAULT_FOR_PTX);
        }
        let emit = if is_ptx { Emit::Ptx } else { Emit::Fatbin };
        settings
            .check_flags(&sources, gpuc_api_compile::Purpose::Write(emit))
            .map_err(|fault| ErrorKind::Usage.because(fault))?;
        let compilation = gpuc_api_compile::compile(&sources, emit, &settings);
        let messages = |format| compilation.messages.render(format, false);
        let bytes = compilation.output.ok_or_else(|| ErrorKind::Compile.because(messages(ErrorFormat::Human)))?;
        Ok(Image { bytes, is_ptx, warnings: messages(ErrorFormat::Short) })
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings =
            gpuc_api_compile::environment::settings().map_err(|fault| ErrorKind::Usage.because(fault))?;
        let mut words = self.flags.iter();
        while let Some(word) = words.next() {
            if !settings.take_flag(word, || words.next().cloned()).map_err(|fault| ErrorKind::Usage.because(fault))? {
                return Err(ErrorKind::Usage.because(format!("`{word}` is not a compile flag; join a value with `=`")));
            }
        }
        Ok(settings)
    }
}

fn read(path: &Path, text: Option<&str>, files: &FileLog) -> Result<Source> {
    let unknown = || ErrorKind::Usage.because(format!("the extension of `{}` names no language", path.display()));
    let kind = Kind::of_path(path).ok_or_else(unknown)?;
    if let Some(text) = text {
        return Ok(Source::new(path.to_string_lossy(), kind, text));
    }
    files.note(path);
    Source::read(path, kind)
        .map_err(|error| ErrorKind::Compile.because(format!("cannot read `{}`: {error}", path.display())))
}
