//! Compiles one CUDA source.
//!
//! The host's half goes first: it is preprocessed, rewritten and compiled to assembly. The symbols there say which kernel
//! instances the device's half needs. The device code then joins that assembly, which becomes the object.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gpuc_api_compile::program::{self, DeviceHalf, HostHalf, Unit};
use gpuc_api_compile::{Arch, FileLog, Kind, Settings, Source};

use crate::assembly::{self, Entry, Image};
use crate::host::Environment;
use crate::rewrite::{Captures, Rewritten, rewrite};
use crate::tokens::Tokens;
use crate::{Build, Failure, VERSION, link, prune};

const PRELUDE: &str = "gpuc/prelude.h";

/// A source whose host half has been preprocessed.
struct Prepared<'b> {
    build: &'b Build<'b>,
    path: &'b Path,
    source: Source,
    settings: Settings,
    is_clang: bool,
    /// The stem of the paths of its intermediate files.
    stem: PathBuf,
    /// Tells this object from every other in a program.
    id: String,
}

impl Build<'_> {
    /// The host's compiler, with the flags that decide what a CUDA source starts with.
    fn cuda_preprocessor(&self) -> Command {
        let options = self.options;
        let list: Vec<String> = self.architectures.iter().map(|arch| format!("{}0", arch.number)).collect();
        let mut command = self.preprocessor(Some(options.standard.as_deref().unwrap_or("17")));
        command.args(["-D__CUDACC__=1", "-D__GPUC__=1", &format!("-D__CUDA_ARCH_LIST__={}", list.join(","))]);
        for (is_set, name) in [
            (options.is_relocatable, "__CUDACC_RDC__"),
            (options.debugs_device, "__CUDACC_DEBUG__"),
            (options.has_extended_lambdas, "__CUDACC_EXTENDED_LAMBDA__"),
            (options.has_relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__"),
        ] {
            command.args(is_set.then(|| format!("-D{name}=1")));
        }
        command
    }

    /// The host's compiler, with the flags and folders of any source. The runtime's launches need C++11 at least.
    pub fn preprocessor(&self, standard: Option<&str>) -> Command {
        self.compiler(standard, &self.options.host)
    }

    fn compiler(&self, standard: Option<&str>, flags: &[String]) -> Command {
        let mut command = self.host.command();
        let dialect = if self.options.standard.is_some() { "c" } else { "gnu" };
        command.args(standard.map(|year| format!("-std={dialect}++{}", year.max("11"))));
        command.args(["-D__NVCC__=1", "-D__CUDACC_VER_BUILD__=0"]);
        for (part, number) in [("MAJOR", VERSION.0), ("MINOR", VERSION.1)] {
            command.args([format!("-D__CUDACC_VER_{part}__={number}"), format!("-D__CUDA_API_VER_{part}__={number}")]);
        }
        command.args(&self.options.preprocessor).args(flags);
        for folder in &self.include_folders {
            command.arg("-isystem").arg(folder);
        }
        command
    }

    /// The folders of a source's search path that `-I` has not named.
    pub fn system_folders<'s>(&self, settings: &'s Settings) -> Vec<&'s Path> {
        let users: Vec<&str> = self.options.preprocessor.iter().filter_map(|flag| flag.strip_prefix("-I")).collect();
        let is_system = |folder: &&Path| {
            self.include_folders.iter().any(|own| own == folder) || !users.iter().any(|user| Path::new(user) == *folder)
        };
        settings.include_folders.iter().map(PathBuf::as_path).filter(is_system).collect()
    }

    fn pre_includes(&self) -> Vec<String> {
        std::iter::once(PRELUDE.to_owned()).chain(self.options.pre_includes.iter().cloned()).collect()
    }

    /// The command that preprocesses a CUDA source for the host.
    pub fn cuda_source(&self, path: &Path) -> Command {
        let mut command = self.cuda_preprocessor();
        for file in self.pre_includes() {
            command.args(["-include", &file]);
        }
        command.args(["-x", "c++"]).arg(path);
        command
    }

    fn device_settings(&self, environment: Environment) -> Result<Settings, Failure> {
        let mut settings = self.options.device_settings()?;
        settings.standard = Some(environment.standard()?);
        settings.relocatable = self.options.is_relocatable;
        settings.defines = environment.macros;
        settings.defines.push("__GPUC_DEVICE__".to_owned());
        settings.include_folders = environment.folders;
        settings.pre_includes = self.pre_includes();
        settings.file_log = self.options.dependencies.kind.map(|_| Arc::new(FileLog::default()));
        Ok(settings)
    }

    /// Preprocesses a source for the host, and writes its dependencies as those of `output`.
    fn prepare<'b>(&'b self, path: &'b Path, output: &Path) -> Result<(Prepared<'b>, Vec<u8>), Failure> {
        let source = Source::read(path, Kind::Cuda).map_err(|error| Failure::unreadable(path, &error))?;
        if source.bytes.starts_with(&[0xff, 0xfe]) || source.bytes.starts_with(&[0xfe, 0xff]) {
            return Err(Failure::Other(format!(
                "`{}` is UTF-16, which the host's compiler cannot read: save it as UTF-8",
                path.display()
            )));
        }
        let stem = self.scratch_stem(path);
        let mut preprocess = self.cuda_source(path);
        preprocess.arg("-E").args(self.dependency_flags(output));
        let (environment, text) = std::thread::scope(|scope| {
            let environment = scope.spawn(|| self.host.environment(&mut self.cuda_preprocessor()));
            let text = self.host.preprocess(&mut preprocess);
            (environment.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), text)
        });
        let (text, environment) = (text?, environment?);
        let is_clang = environment.value("__clang__").is_some();
        let whole_path = std::path::absolute(path).unwrap_or_default();
        let id =
            format!("{:08x}{:08x}", crc32fast::hash(whole_path.as_os_str().as_encoded_bytes()), crc32fast::hash(&text));
        Ok((
            Prepared { build: self, path, source, settings: self.device_settings(environment)?, is_clang, stem, id },
            text,
        ))
    }

    pub fn compile_cuda(&self, path: &Path, object: &Path, target: &Path) -> Result<(), Failure> {
        let (unit, text) = self.prepare(path, target)?;
        let tokens = Tokens::new(&text);
        let (rewritten, code) = unit.host_half(&tokens)?;
        let entries = assembly::entries(&code, &rewritten.variables);
        let halves = unit.device_halves(&entries, &self.architectures, true)?;
        self.add_dependencies(target, &unit.settings)?;
        let texts: Vec<&str> = halves.iter().filter_map(|half| half.ptx.as_deref()).collect();
        let image_path = unit.file("fatbin");
        let (image, bytes) = match self.options.is_relocatable {
            true => (Image::Relocatable(&image_path), link::pack(&unit.id, &path.to_string_lossy(), &texts)),
            false => (Image::Whole(&image_path), self.fatbin(&texts, path)?),
        };
        self.write(&image_path, &bytes)?;
        let names = |position: usize| halves.iter().filter_map(move |half| half.names[position].as_deref());
        if let Some(position) = (0..entries.len()).find(|&at| names(at).any(|name| Some(name) != names(at).next())) {
            let name = &entries[position].wanted.name;
            return Err(Failure::Other(format!(
                "the signature of `{name}` in `{}` depends on `__CUDA_ARCH__`",
                path.display()
            )));
        }
        let named: Vec<(&Entry, &str)> =
            entries.iter().enumerate().filter_map(|(at, entry)| Some((entry, names(at).next()?))).collect();
        self.write(&unit.file("s"), &assembly::with_table(&code, &named, &image, &unit.id))?;
        self.assemble(&unit.file("s"), object)
    }

    /// The PTX of a source for each architecture.
    pub fn compile_device_code(&self, path: &Path, target: &Path) -> Result<Vec<String>, Failure> {
        let (unit, text) = self.prepare(path, target)?;
        let tokens = Tokens::new(&text);
        // The host's half matters only for the kernel instances that it makes.
        let has_instances = rewrite(&tokens, &Captures::default())?.has_kernel_templates;
        let host = has_instances.then(|| unit.host_half(&tokens)).transpose()?;
        let entries = host.as_ref().map(|(rewritten, code)| assembly::entries(code, &rewritten.variables));
        let halves = unit.device_halves(&entries.unwrap_or_default(), &self.architectures, true)?;
        self.add_dependencies(target, &unit.settings)?;
        Ok(halves.into_iter().filter_map(|half| half.ptx).collect())
    }

    pub fn assemble(&self, assembly: &Path, object: &Path) -> Result<(), Failure> {
        let flags = self
            .options
            .host
            .iter()
            .filter(|flag| ["-Wa,", "--target", "-m64"].iter().any(|start| flag.starts_with(start)));
        self.host
            .run(self.host.command().args(flags).args(["-c", "-x", "assembler"]).arg(assembly).arg("-o").arg(object))
    }
}

impl Prepared<'_> {
    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_added_extension(extension)
    }

    /// The rewritten source and its assembly. Lambdas with `[=]` take a first round, in which the device's compiler finds
    /// what they capture.
    fn host_half(&self, tokens: &Tokens) -> Result<(Rewritten, Vec<u8>), Failure> {
        let mut rewritten = rewrite(tokens, &Captures::default())?;
        if rewritten.has_default_captures {
            let code = self.host_assembly(&rewritten, &["-O0", "-g0", "-w"])?;
            let entries = assembly::entries(&code, &rewritten.variables);
            let halves = self.device_halves(&entries, &self.build.architectures[..1], false)?;
            let lambdas = halves.into_iter().flat_map(|half| half.lambdas);
            rewritten = rewrite(tokens, &lambdas.map(|lambda| (lambda.number, lambda.names)).collect())?;
        }
        self.host_assembly(&rewritten, &[]).map(|code| (rewritten, code))
    }

    fn host_assembly(&self, rewritten: &Rewritten, flags: &[&str]) -> Result<Vec<u8>, Failure> {
        let build = self.build;
        let (input, output) = (self.file("ii"), self.file("host.s"));
        let is_lenient = rewritten.changes_meanings
            && !self.is_clang
            && !build.options.host.iter().any(|flag| flag == "-fpermissive");
        // Under -fpermissive only the warnings tell of errors, so they are always asked for, and hidden afterwards.
        let mut flags: Vec<String> =
            build.options.host.iter().cloned().chain(flags.iter().map(|&it| it.into())).collect();
        let is_quiet = is_lenient && flags.extract_if(.., |flag| flag == "-w").count() > 0;
        let compile = |text: &[u8]| {
            build.write(&input, text)?;
            let mut command = build.compiler(Some(build.options.standard.as_deref().unwrap_or("17")), &flags);
            command.args(self.is_clang.then_some("-Qunused-arguments")).args(is_lenient.then_some("-fpermissive"));
            command.args(std::io::stderr().is_terminal().then_some("-fdiagnostics-color=always"));
            // Under link-time optimisation the assembly would have no symbols.
            build
                .host
                .capture(command.args(["-fno-lto", "-S", "-x", "c++-cpp-output"]).arg(&input).arg("-o").arg(&output))
        };
        // The messages about a faulty source are those that the whole text gives, with all its candidates and advice.
        let mut ran = compile(&prune::pruned(&rewritten.text))?;
        if ran.outcome.is_err() {
            ran = compile(&rewritten.text)?;
        }
        let is_error = |line: &str| line.contains("-fpermissive") && !line.contains("changes meaning");
        let is_invalid = is_lenient && String::from_utf8_lossy(&ran.messages).lines().any(is_error);
        if is_quiet && !is_invalid && ran.outcome.is_ok() {
            ran.messages.clear();
        }
        ran.report()?;
        if is_invalid {
            return Err(Failure::Other("the warnings that name -fpermissive are errors in C++".to_owned()));
        }
        if build.host.is_dry {
            Ok(Vec::new())
        } else {
            std::fs::read(&output).map_err(|error| Failure::unreadable(&output, &error))
        }
    }

    fn device_halves(
        &self,
        entries: &[Entry],
        architectures: &[Arch],
        is_final: bool,
    ) -> Result<Vec<DeviceHalf>, Failure> {
        let host =
            HostHalf { symbols: entries.iter().map(|entry| entry.wanted.clone()).collect(), is_clang: self.is_clang };
        let unit = Unit {
            source: &self.source,
            host: &host,
            suffix: &self.id,
            has_captures: is_final,
            system_folders: &self.build.system_folders(&self.settings),
        };
        let mut settings = self.settings.clone();
        if !is_final {
            settings.warnings = gpuc_api_compile::Warnings::Hide;
            settings.verbose = false;
            settings.options.opt_level = 0;
        }
        let step = format!("gpuc {}", crate::host::quoted(self.path.as_os_str()));
        self.build.for_each_architecture(&step, architectures, &settings, |settings| program::compile(&unit, settings))
    }
}
