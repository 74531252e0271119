//! `gpuc run`: launch a kernel and show what it changed.

use clap::{ArgMatches, Command};

use crate::context::{Context, Failure};

pub fn command() -> Command {
    Command::new("run").about("Run a kernel on a GPU or on the emulator")
}

pub fn run(context: &Context, _matches: &ArgMatches) -> Result<(), Failure> {
    Err(context.fail("running is not supported yet".into()))
}
