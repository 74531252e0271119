//! `gpuc check`: diagnostics only.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};

use crate::context::{Context, Failure};

pub fn command() -> Command {
    let files = Arg::new("FILE")
        .num_args(1..)
        .action(clap::ArgAction::Append)
        .required(true)
        .value_parser(value_parser!(PathBuf));
    let name = Arg::new("stdin-name").long("stdin-name").value_name("FILE");
    Command::new("check")
        .about("Report errors and warnings, and write nothing")
        .arg(files.help("Each is checked by itself; - reads an unsaved buffer from standard input"))
        .arg(name.help("The file that the buffer belongs to, for its kind, its includes and the messages"))
}

pub fn check(context: &Context, matches: &ArgMatches) -> Result<(), Failure> {
    let stdin_name = matches.get_one::<String>("stdin-name").map(String::as_str);
    let mut outcome = Ok(());
    for path in matches.get_many::<PathBuf>("FILE").into_iter().flatten() {
        let checked = context
            .read(path, stdin_name)
            .and_then(|source| context.report(&gpuc_api::check(&[source], &context.settings)));
        outcome = outcome.and(checked);
    }
    outcome
}
