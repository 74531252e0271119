//! `gpuc exec`: run a program with our driver, runtime, NVRTC and nvcc in place of NVIDIA's.

#[cfg_attr(is_own_library, path = "own_copy.rs")]
#[cfg_attr(not(is_own_library), path = "embedded.rs")]
mod contents;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use etcetera::BaseStrategy;
use gpuc_nvcc::Toolkit;

use crate::context::Failure;

struct Library {
    /// Each has a folder of its own, so that swapping NVRTC cannot shadow the real driver.
    folder: &'static str,
    /// What the names of its functions start with.
    prefix: &'static str,
    /// Every name that clients ask for. The first is the one that the library gives itself.
    names: &'static [&'static str],
}

const fn by_system(linux: &'static [&str], windows: &'static [&str], mac: &'static [&str]) -> &'static [&'static str] {
    if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        mac
    } else {
        linux
    }
}

static NVRTC: Library = Library {
    folder: "nvrtc",
    prefix: "nvrtc",
    names: by_system(
        &["libnvrtc.so.12", "libnvrtc.so", "libnvrtc.so.11.2", "libnvrtc.so.13"],
        &["nvrtc64_120_0.dll", "nvrtc.dll", "nvrtc64_112_0.dll", "nvrtc64_130_0.dll"],
        &["libnvrtc.dylib"],
    ),
};

static DRIVER: Library = Library {
    folder: "cuda",
    prefix: "cu",
    names: by_system(&["libcuda.so.1", "libcuda.so"], &["nvcuda.dll"], &["libcuda.dylib"]),
};

/// Where the loader and the linker look for libraries.
const SEARCH_PATHS: &[&str] =
    by_system(&["LD_LIBRARY_PATH", "LIBRARY_PATH"], &["PATH"], &["DYLD_LIBRARY_PATH", "LIBRARY_PATH"]);

pub fn command() -> Command {
    let words = Arg::new("PROGRAM").required(true).num_args(1..).trailing_var_arg(true);
    let nvrtc_only = Arg::new("nvrtc-only").long("nvrtc-only").action(ArgAction::SetTrue);
    let driver_only = Arg::new("driver-only").long("driver-only").action(ArgAction::SetTrue);
    Command::new("exec")
        .about("Run a program with gpuc's driver, runtime, NVRTC and nvcc")
        .override_usage("gpuc exec [--nvrtc-only | --driver-only] -- PROGRAM [ARG]...")
        .arg(words.value_parser(value_parser!(OsString)).help("The program and its arguments"))
        .arg(nvrtc_only.help("Keep the real driver, and swap only NVRTC"))
        .arg(
            driver_only
                .conflicts_with("nvrtc-only")
                .help("Keep NVIDIA's compilers, and swap only the driver and the runtime"),
        )
}

pub fn exec(matches: &ArgMatches) -> Result<(), Failure> {
    if matches.get_flag("nvrtc-only") {
        crate::variables::refuse_without_driver()?;
    }
    let libraries: &[&Library] = match (matches.get_flag("nvrtc-only"), matches.get_flag("driver-only")) {
        (true, _) => &[&NVRTC],
        (_, true) => &[&DRIVER],
        _ => &[&NVRTC, &DRIVER],
    };
    let mut files = libraries.iter().map(|library| library.unpacked()).collect::<Result<Vec<_>, _>>()?;
    let lends_runtime = cfg!(target_os = "linux") && !matches.get_flag("nvrtc-only");
    let toolkit =
        lends_runtime.then(|| Ok::<_, Failure>(Toolkit::cached(&crate::nvcc::installation()?)?)).transpose()?;
    files.extend(toolkit.as_ref().map(Toolkit::lent_runtime));

    let mut words = matches.get_many::<OsString>("PROGRAM").into_iter().flatten();
    let mut program = process::Command::new(words.next().expect("PROGRAM is required"));
    program.args(words);
    let folders: Vec<PathBuf> = files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
    for variable in SEARCH_PATHS {
        program.env(variable, prepended(variable, &folders)?);
    }
    if let Some(toolkit) = toolkit.filter(|_| !matches.get_flag("driver-only")) {
        program.env("PATH", prepended("PATH", &[toolkit.programs()])?);
    }
    if cfg!(target_os = "linux") {
        program.env("LD_PRELOAD", preloads(&files));
    }
    let error = become_program(&mut program);
    Err(Failure::other(format!("cannot run `{}`: {error}", program.get_program().display())))
}

/// The value of a variable that lists folders, with these before its own.
fn prepended(variable: &str, folders: &[PathBuf]) -> Result<OsString, Failure> {
    let known = env::var_os(variable).filter(|known| !known.is_empty());
    let all = env::join_paths(folders.iter().cloned().chain(known.iter().flat_map(env::split_paths)));
    all.map_err(|error| unusable(folders.first().map_or(Path::new(""), |first| first), &error))
}

fn unusable(cache: &Path, error: &dyn std::fmt::Display) -> Failure {
    Failure::other(format!("cannot use `{}` for the libraries: {error}; set XDG_CACHE_HOME", cache.display()))
}

pub fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("gpuc"))
}

pub fn unpack_driver() -> Result<PathBuf, Failure> {
    DRIVER.unpacked()
}

/// The paths of the driver's library and of NVRTC's.
pub fn unpack_both() -> io::Result<[PathBuf; 2]> {
    let cache = cache_folder().ok_or_else(|| io::Error::other("there is no home folder: set HOME"))?;
    Ok([DRIVER.unpack(&cache)?, NVRTC.unpack(&cache)?])
}

impl Library {
    fn unpacked(&self) -> Result<PathBuf, Failure> {
        let cache =
            cache_folder().ok_or_else(|| Failure::other("there is no home folder for the libraries: set HOME"))?;
        self.unpack(&cache).map_err(|error| unusable(&cache, &error))
    }

    /// Gives the path under the first name. A copy that differs, from another build or by damage, is replaced.
    fn unpack(&self, cache: &Path) -> io::Result<PathBuf> {
        let bytes = contents::bytes_of(self)?;
        let folder = cache.join(format!("{}-{}-{}", self.folder, env!("CARGO_PKG_VERSION"), bytes.len()));
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        let first = folder.join(self.names[0]);
        if !fs::read(&first).is_ok_and(|found| found == bytes) {
            gpuc_api_compile::write_whole(&first, &bytes)?;
        }
        self.names[1..].iter().try_for_each(|name| self.alias(&folder.join(name)))?;
        Ok(first)
    }

    /// Under a link, the loader sees that the library is loaded already.
    #[cfg(unix)]
    fn alias(&self, path: &Path) -> io::Result<()> {
        match std::os::unix::fs::symlink(self.names[0], path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            result => result,
        }
    }

    #[cfg(not(unix))]
    fn alias(&self, path: &Path) -> io::Result<()> {
        let bytes = contents::bytes_of(self)?;
        if fs::read(path).is_ok_and(|found| found == bytes) {
            Ok(())
        } else {
            gpuc_api_compile::write_whole(path, &bytes)
        }
    }
}

/// A search path is not enough, since Python's clients prefer their own copy of a library to one that is not loaded yet.
fn preloads(files: &[PathBuf]) -> OsString {
    // Spaces part this list and cannot be quoted, so a file with one in its path is left for the search path to find.
    let listed = files.iter().map(|file| {
        let name = file.file_name().filter(|_| file.to_string_lossy().contains(' '));
        name.unwrap_or(file.as_os_str()).to_owned()
    });
    // The user's own come first, as a sanitiser's runtime must.
    env::var_os("LD_PRELOAD").into_iter().chain(listed).collect::<Vec<_>>().join(" ".as_ref())
}

/// Returns only if the program cannot be started.
#[cfg(unix)]
fn become_program(program: &mut process::Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(program)
}

#[cfg(not(unix))]
fn become_program(program: &mut process::Command) -> io::Error {
    match program.status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
