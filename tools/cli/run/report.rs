//! What `gpuc run` prints and writes after a launch.

use std::io;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use gpuc_api_compile::output::{Comment, append_checksum};
use gpuc_api_compile::{ErrorFormat, Source, write_whole};
use gpuc_api_launch::show::{self, SourceLines};
use gpuc_api_launch::{FaultKind, Finding, Outcome};
use serde_json::json;

use crate::context::{Context, Failure};
use crate::output;

fn write_error(context: &Context, path: &Path, error: io::Error) -> Failure {
    context.fail(format!("cannot write `{}`: {error}", path.display()))
}

/// `-` is standard output.
fn write(context: &Context, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == Path::new("-") {
        return output::to_stdout(bytes).map_err(|error| context.fail(format!("cannot write the output: {error}")));
    }
    write_whole(path, bytes).map_err(|error| write_error(context, path, error))
}

pub fn report(context: &Context, matches: &ArgMatches, source: &Source, outcome: &Outcome) -> Result<(), Failure> {
    let path = |name| matches.get_one::<PathBuf>(name).map(PathBuf::as_path);
    // If a data file goes to standard output, everything else goes to standard error.
    let is_taken = ["json", "html", "trace-file", "stats"].into_iter().any(|name| path(name) == Some(Path::new("-")));
    let print = |bytes: &[u8]| match is_taken {
        true => {
            output::to_stderr(&String::from_utf8_lossy(bytes));
            Ok(())
        }
        false => write(context, Path::new("-"), bytes),
    };
    for warning in outcome.warnings.iter() {
        output::to_stderr(&format!("gpuc: warning: {warning}\n"));
    }
    print(&outcome.printed)?;
    let is_faulty = report_faults(context, matches.get_flag("check"), source, outcome);
    if !is_faulty {
        print(summary(outcome).as_bytes())?;
    }
    // A kernel that was stopped still has a profile of what it did until then.
    if let Some(profile) =
        outcome.profile.as_ref().filter(|_| outcome.fault.as_ref().is_none_or(|fault| fault.kind == FaultKind::Stopped))
    {
        let mut texts = SourceLines::with(source);
        print(show::profile_table(profile, &mut texts).as_bytes())?;
        path("json")
            .map_or(Ok(()), |path| write(context, path, format!("{}\n", show::profile_json(profile)).as_bytes()))?;
        if let Some(path) = path("html") {
            let mut page = show::profile_page(profile, &mut texts).into_bytes();
            append_checksum(&mut page, Comment::Html);
            write(context, path, &page)?;
        }
    }
    if is_faulty {
        return Err(Failure::Reported);
    }
    if let Some(folder) = path("out") {
        std::fs::create_dir_all(folder).map_err(|error| write_error(context, folder, error))?;
        for returned in &outcome.buffers {
            write(context, &super::files::buffer_file(folder, returned.position), &returned.buffer.to_npy())?;
        }
    }
    path("stats").map_or(Ok(()), |path| write(context, path, statistics(outcome).as_bytes()))
}

/// Prints the faults, and returns whether there were any.
fn report_faults(context: &Context, is_checked: bool, source: &Source, outcome: &Outcome) -> bool {
    let alone: Vec<Finding> = outcome.fault.clone().map(Finding::from).into_iter().collect();
    let findings = if is_checked { &outcome.findings } else { &alone };
    // Without the checker, a fault is one line.
    let format = if is_checked || context.format == ErrorFormat::Json { context.format } else { ErrorFormat::Short };
    if !findings.is_empty() {
        let mut texts = SourceLines::with(source);
        output::to_stderr(
            &(show::findings(findings, format, &mut texts) + &show::whereabouts(&outcome.warps, format, &mut texts)),
        );
    }
    if format == ErrorFormat::Human {
        output::to_stderr(&match findings.len() {
            0 => "gpuc: the check passed\n".to_owned(),
            1 => "gpuc: the check found 1 fault\n".to_owned(),
            count => format!("gpuc: the check found {count} faults\n"),
        });
    }
    !findings.is_empty()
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
        if counts.warp_cycles > 0 {
            object["warp_cycles"] = counts.warp_cycles.into();
        }
    }
    format!("{object}\n")
}
