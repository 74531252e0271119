//! `gpuc driver-unit`: write the Pascal unit of the driver's calls.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};

use crate::context::Failure;
use crate::output;

pub fn command() -> Command {
    let out = Arg::new("output").short('o').long("output-file").value_name("OUT").value_parser(value_parser!(PathBuf));
    Command::new("driver-unit")
        .about("Write the unit of the CUDA driver's calls for Free Pascal and Delphi")
        .arg(out.default_value("CudaDriver.pas").help("Where to write it; - is standard output"))
}

pub fn driver_unit(matches: &ArgMatches) -> Result<(), Failure> {
    let (path, text) =
        (matches.get_one::<PathBuf>("output").expect("it has a default"), gpuc_api::DRIVER_UNIT.as_bytes());
    let written = if path == Path::new("-") { output::to_stdout(text) } else { output::to_file(path, text) };
    written.map_err(|error| Failure::other(format!("cannot write `{}`: {error}", path.display())))
}
