//! `gpuc nvcc`, `gpuc ptxas` and `gpuc toolkit`, which stand in for NVIDIA's tools.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use gpuc_api_compile::Arch;
use gpuc_api_launch::gpu::Identity;
use gpuc_nvcc::{Installation, Toolkit};

use crate::context::Failure;
use crate::{exec, output};

/// Only `--help` and the completions use this. nvcc's flags are not ones that clap can read.
pub fn command() -> Command {
    let words = Arg::new("ARG").num_args(0..).allow_hyphen_values(true).help("nvcc's flags and files");
    Command::new("nvcc").about("Compile and link a whole CUDA program, from nvcc's command line").arg(words)
}

pub fn ptxas_command() -> Command {
    let words = Arg::new("ARG").num_args(0..).allow_hyphen_values(true).help("ptxas's flags and files");
    Command::new("ptxas").about("Assemble PTX to a cubin, from ptxas's command line").arg(words)
}

pub fn toolkit_command() -> Command {
    let folder = Arg::new("DIR").required_unless_present("driver").value_parser(value_parser!(PathBuf));
    let driver = Arg::new("driver").long("driver").action(ArgAction::SetTrue).conflicts_with("DIR");
    Command::new("toolkit")
        .about("Write a folder that build systems take for a CUDA toolkit")
        .arg(folder.help("A new or empty folder, or one that this command has written before"))
        .arg(driver.help("Only print the path of gpuc's driver library, which runs kernels on the emulator"))
}

pub fn installation() -> Result<Installation, Failure> {
    let command =
        std::env::current_exe().map_err(|error| Failure::other(format!("cannot find gpuc's own file: {error}")))?;
    Ok(Installation { command, cache: exec::cache_folder(), libraries: exec::unpack_both })
}

impl From<gpuc_nvcc::Failure> for Failure {
    fn from(failure: gpuc_nvcc::Failure) -> Failure {
        match failure {
            gpuc_nvcc::Failure::Usage(message) => Failure::Usage(message),
            gpuc_nvcc::Failure::Other(message) => Failure::other(message),
            gpuc_nvcc::Failure::Reported(status) => Failure::Status(status.try_into().unwrap_or(1)),
            gpuc_nvcc::Failure::Source(message) => {
                output::to_stderr(&format!("{}\n", message.trim_end()));
                Failure::Reported
            }
        }
    }
}

/// The architecture of the first card, or else the one that the emulator is asked to be.
fn native() -> Arch {
    let emulated = || Arch::parse(&std::env::var("GPUC_ARCH").ok()?);
    Identity::first().ok().flatten().map(|card| card.arch()).or_else(emulated).unwrap_or(Arch::DEFAULT_FOR_PTX)
}

fn texts(words: impl Iterator<Item = OsString>) -> Result<Vec<String>, Failure> {
    words
        .map(|word| word.into_string().map_err(|word| Failure::usage(format!("`{}` is not UTF-8", word.display()))))
        .collect()
}

pub fn nvcc(words: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    Ok(gpuc_nvcc::run(texts(words)?, &installation()?, native)?)
}

pub fn ptxas(words: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    Ok(gpuc_nvcc::ptxas(texts(words)?)?)
}

pub fn toolkit(matches: &ArgMatches) -> Result<(), Failure> {
    if let Some(folder) = matches.get_one::<PathBuf>("DIR") {
        return Ok(Toolkit::write(folder, &installation()?).map(drop)?);
    }
    let driver = exec::unpack_driver()?;
    output::to_stdout(&[driver.as_os_str().as_encoded_bytes(), b"\n"].concat()).map_err(Failure::other)
}
