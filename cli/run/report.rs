//! What `gpuc run` prints and writes after a launch.

use std::io;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use gpuc_api::launch::{Fault, Outcome, Place};
use serde_json::json;

use crate::context::{Context, Failure};
use crate::output;

pub fn report(context: &Context, matches: &ArgMatches, outcome: &Outcome) -> Result<(), Failure> {
    let print = |bytes: &[u8]| {
        output::to_stdout(bytes).map_err(|error| context.fail(format!("cannot write the output: {error}")))
    };
    let unwritten = |path: &Path, error: io::Error| context.fail(format!("cannot write `{}`: {error}", path.display()));
    let write = |path: &Path, bytes: &[u8]| output::to_file(path, bytes).map_err(|error| unwritten(path, error));
    outcome.warnings.iter().for_each(|warning| output::to_stderr(&format!("gpuc: warning: {warning}\n")));
    print(&outcome.printed)?;
    if let Some(fault) = &outcome.fault {
        let is_json = matches.get_one::<String>("error-format").is_some_and(|format| format == "json");
        output::to_stderr(&if is_json { fault_as_json(fault) } else { fault_as_text(fault) });
        return Err(Failure::Reported);
    }
    print(summary(outcome).as_bytes())?;
    if let Some(folder) = matches.get_one::<PathBuf>("out") {
        std::fs::create_dir_all(folder).map_err(|error| unwritten(folder, error))?;
        for returned in &outcome.buffers {
            write(&folder.join(format!("arg{}.npy", returned.position)), &returned.buffer.to_npy())?;
        }
    }
    match matches.get_one::<PathBuf>("stats") {
        Some(path) if path == Path::new("-") => print(statistics(outcome).as_bytes()),
        Some(path) => write(path, statistics(outcome).as_bytes()),
        None => Ok(()),
    }
}

fn summary(outcome: &Outcome) -> String {
    let changed = outcome.buffers.iter().filter(|returned| returned.changed).map(|returned| {
        let name = if returned.name.is_empty() { format!("arg{}", returned.position) } else { returned.name.clone() };
        format!("{name}: {} = {}\n", returned.buffer, returned.buffer.summary())
    });
    changed.chain(outcome.results.iter().map(|result| result.summary() + "\n")).collect()
}

fn statistics(outcome: &Outcome) -> String {
    let mut object =
        json!({ "device": if outcome.gpu.is_some() { "gpu" } else { "cpu" }, "seconds": outcome.time.as_secs_f64() });
    if let Some(counts) = outcome.statistics {
        object["warp_instructions"] = counts.warp_instructions.into();
        object["thread_instructions"] = counts.thread_instructions.into();
    }
    format!("{object}\n")
}

fn fault_as_text(Fault { message, place, block: [bx, by, bz], thread: [tx, ty, tz], .. }: &Fault) -> String {
    format!("{place}: error: {message}, in thread ({tx},{ty},{tz}) of block ({bx},{by},{bz})\n")
}

fn fault_as_json(fault: &Fault) -> String {
    let mut object = json!({ "severity": "error", "code": fault.kind.name(), "message": fault.message, "block": fault.block, "thread": fault.thread });
    match &fault.place {
        Place::Line { file, line } => (object["file"], object["line"]) = (file[..].into(), (*line).into()),
        Place::Code { function, address } => {
            (object["function"], object["address"]) = (function[..].into(), (*address).into())
        }
    }
    format!("{object}\n")
}
