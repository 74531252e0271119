//! `gpuc nvcc`: builds whole CUDA programs from nvcc's command line, with the host's C++ compiler.
//!
//! This crate is internal to gpuc. Its interface may change in any release.

mod assembly;
mod cccl;
mod dependencies;
mod flags;
mod host;
mod host_headers;
mod link;
mod options;
mod phases;
mod prune;
mod ptxas;
mod rewrite;
mod tokens;
mod toolkit;
mod unit;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use gpuc_api_compile::program::DeviceHalf;
use gpuc_api_compile::{Arch, ErrorFormat, Settings};

use host::{Host, say};
use options::{Options, Phase};
pub use ptxas::ptxas;
pub use toolkit::{Installation, Toolkit};

/// The release of CUDA whose compiler and runtime these stand in for.
const VERSION: (u32, u32) = (13, 0);

pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// A whole message about a place in a source.
    Source(String),
    Other(String),
    /// The user has been told, and this is the exit status.
    Reported(i32),
}

impl Failure {
    fn unreadable(path: &Path, error: &io::Error) -> Failure {
        Failure::Other(format!("cannot read `{}`: {error}", path.display()))
    }

    fn unwritable(path: &Path, error: &io::Error) -> Failure {
        Failure::Other(format!("cannot write `{}`: {error}", path.display()))
    }
}

/// What every step of one command shares.
struct Build<'o> {
    options: &'o Options,
    host: Host,
    toolkit: Toolkit,
    /// The toolkit's folders of headers, and CCCL's.
    include_folders: Vec<PathBuf>,
    architectures: Vec<Arch>,
    /// Where intermediate files go, and how many names have been given out there.
    scratch: PathBuf,
    stems: AtomicUsize,
}

/// Obeys nvcc's command line. `native` gives the architecture of this machine's card, or else the emulator's.
pub fn run(words: Vec<String>, installation: &Installation, native: fn() -> Arch) -> Result<(), Failure> {
    let options = Options::parse(words)?;
    let phase = options.phase()?;
    if let Some(text) = answer(phase) {
        return io::stdout().write_all(text.as_bytes()).map_err(|error| Failure::Other(error.to_string()));
    }
    if options.inputs.is_empty() {
        return Err(Failure::Usage("there is no input file; --help lists the flags".to_owned()));
    }
    options.device_settings()?;
    let architectures = options.architectures(native)?;
    let toolkit = match &options.toolkit {
        Some(root) => Toolkit { root: root.clone() },
        None => Toolkit::cached(installation)?,
    };
    let temporary = tempfile::Builder::new()
        .prefix("gpuc")
        .tempdir()
        .map_err(|error| Failure::unwritable(&std::env::temp_dir(), &error))?;
    let scratch = match options.keeps {
        true => options.keep_folder.clone().unwrap_or_else(|| ".".into()),
        false => temporary.path().to_owned(),
    };
    let include_folders =
        [toolkit.include()].into_iter().chain(cccl::find(&installation.command)).chain([toolkit.fallback()]).collect();
    let build = Build {
        options: &options,
        host: Host::find(&options)?,
        toolkit,
        include_folders,
        architectures,
        scratch,
        stems: AtomicUsize::new(0),
    };
    build.show_variables();
    build.run(phase)
}

/// The text that a flag such as `--version` asks for. Build systems know nvcc by the first line of its version.
fn answer(phase: Phase) -> Option<String> {
    let (major, minor) = VERSION;
    Some(match phase {
        Phase::Version => format!(
            "nvcc: NVIDIA (R) Cuda compiler driver, as gpuc stands in for it\nThis is gpuc {}, which is not NVIDIA's\n\
             Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.0\n",
            env!("CARGO_PKG_VERSION")
        ),
        Phase::List(kind) => {
            Arch::all().filter(|arch| arch.suffix.is_none()).map(|arch| format!("{kind}_{}\n", arch.number)).collect()
        }
        Phase::Help => {
            let line = |flag: &flags::Flag| match flag.action {
                flags::Action::Lacking(_) => None,
                _ => Some(format!("  --{} (-{})\n", flag.names[0], flag.names[1])),
            };
            let flags: String = flags::FLAGS.iter().filter_map(line).collect();
            format!(
                "Usage: gpuc nvcc [FLAG]... FILE...\n\nBuilds a CUDA program. These flags mean what they do to nvcc:\n{flags}  --options-file (-optf)\n"
            )
        }
        _ => return None,
    })
}

impl Build<'_> {
    /// Build systems find the toolkit by these lines of `-v`.
    fn show_variables(&self) {
        let root = &self.toolkit.root;
        let quoted =
            |flags: &[String]| flags.iter().map(|flag| host::quoted(flag.as_ref())).collect::<Vec<_>>().join(" ");
        let includes: Vec<String> =
            self.include_folders.iter().map(|folder| format!("-I{}", folder.display())).collect();
        self.host.show(|| format!("TOP={}", root.display()));
        self.host.show(|| format!("NVVMIR_LIBRARY_DIR={}", root.join("nvvm/libdevice").display()));
        self.host.show(|| format!("PATH={}", std::env::var("PATH").unwrap_or_default()));
        self.host.show(|| format!("INCLUDES={}", quoted(&includes)));
        self.host.show(|| format!("LIBRARIES={}", quoted(&self.library_flags())));
    }

    /// A path for the intermediate files of an input, to which they add their extensions.
    fn scratch_stem(&self, input: &Path) -> PathBuf {
        let number = self.stems.fetch_add(1, Ordering::Relaxed);
        self.scratch.join(input.file_stem().unwrap_or_default()).with_added_extension(format!("gpuc{number}"))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        if self.host.is_dry {
            return Ok(());
        }
        gpuc_api_compile::write_whole(path, bytes).map_err(|error| Failure::unwritable(path, &error))
    }

    /// Runs a step of the device's compiler for each architecture, on all cores. A message is shown once.
    fn for_each_architecture(
        &self,
        name: &str,
        architectures: &[Arch],
        settings: &Settings,
        step: impl Fn(&Settings) -> DeviceHalf + Sync,
    ) -> Result<Vec<DeviceHalf>, Failure> {
        for arch in architectures {
            self.host.show(|| format!("{name} -arch {}", arch.to_string().replace("sm_", "compute_")));
        }
        if self.host.is_dry {
            return Ok(Vec::new());
        }
        let run = |&arch: &Arch| {
            let mut settings = settings.clone();
            settings.arch = Some(arch);
            step(&settings)
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let halves: Vec<DeviceHalf> = std::thread::scope(|scope| {
            let shares = architectures.chunks(architectures.len().div_ceil(cores));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(run).collect::<Vec<_>>())).collect();
            workers
                .into_iter()
                .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let mut shown = Vec::new();
        for half in &halves {
            let text = half.messages.render(ErrorFormat::Human, colour) + &half.report;
            if !text.is_empty() && !shown.contains(&text) {
                say(text.trim_end());
                shown.push(text);
            }
            if half.ptx.is_none() {
                return Err(Failure::Reported(1));
            }
        }
        Ok(halves)
    }
}
