//! `gpuc FILE...`: compile, assemble or disassemble.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use gpuc_api::{Emit, Source};

use crate::context::{Context, Failure};
use crate::output;

pub fn command() -> Command {
    let files =
        Arg::new("FILE").num_args(1..).action(ArgAction::Append).required(true).value_parser(value_parser!(PathBuf));
    let emit = Arg::new("emit").long("emit").value_name("KIND");
    let kinds = PossibleValuesParser::new(Emit::ALL.iter().map(|emit| emit.name()));
    let out = Arg::new("output").short('o').long("output-file").value_name("OUT").value_parser(value_parser!(PathBuf));
    let raw = Arg::new("raw").long("raw").action(ArgAction::SetTrue);
    Command::new("gpuc")
        .about("A GPU compiler for C, CUDA C++, Pascal and PTX that needs no CUDA toolkit")
        .arg(files.help("Sources, listings or cubins, to be linked into one module; - is standard input"))
        .arg(emit.value_parser(kinds).help("What to write [default: ptx]"))
        .arg(out.help("Where to write it; - is standard output [default: beside the first input]"))
        .arg(raw.help("A cubin is bare code bytes, and a listing bare instructions"))
}

pub fn compile(mut context: Context, matches: &ArgMatches) -> Result<(), Failure> {
    let paths: Vec<&Path> = matches.get_many::<PathBuf>("FILE").into_iter().flatten().map(PathBuf::as_path).collect();
    let named = matches.get_one::<String>("emit").and_then(|name| Emit::ALL.iter().find(|emit| emit.name() == name));
    let emit = named.copied().unwrap_or_default();
    context.settings.raw = matches.get_flag("raw");
    if context.settings.raw && !matches!(emit, Emit::Cubin | Emit::Sass) {
        return Err(Failure::usage("--raw goes with --emit cubin or --emit sass"));
    }
    let destination = destination(matches.get_one("output"), &paths, emit, context.settings.preprocess_only)?;
    let inputs = paths.iter().map(|path| context.read(path, None)).collect::<Result<Vec<Source>, Failure>>()?;
    let compilation = gpuc_api::compile(&inputs, emit, &context.settings);
    context.report(&compilation.messages)?;
    output::to_stderr(&compilation.report);
    let bytes = compilation.output.ok_or(Failure::Reported)?;
    match destination {
        None => output::to_stdout(&bytes).map_err(|error| context.fail(format!("cannot write the output: {error}"))),
        Some(path) => output::to_file(&path, &bytes)
            .map_err(|error| context.fail(format!("cannot write `{}`: {error}", path.display()))),
    }
}

/// `None` is standard output.
fn destination(
    given: Option<&PathBuf>,
    inputs: &[&Path],
    emit: Emit,
    is_text: bool,
) -> Result<Option<PathBuf>, Failure> {
    let dash = Path::new("-");
    let path = match given {
        Some(path) if path == dash => return Ok(None),
        Some(path) => path.clone(),
        None if is_text || inputs[0] == dash => return Ok(None),
        None => inputs[0].with_extension(emit.name()),
    };
    match inputs.iter().find(|input| is_same_file(input, &path)) {
        Some(input) => Err(Failure::usage(format!(
            "the output would replace the input `{}`: name another with -o",
            input.display()
        ))),
        None => Ok(Some(path)),
    }
}

#[cfg(unix)]
fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity =
        |path: &Path| path.metadata().ok().filter(|data| data.is_file()).map(|data| (data.dev(), data.ino()));
    identity(b).is_some_and(|found| identity(a) == Some(found))
}

#[cfg(not(unix))]
fn is_same_file(a: &Path, b: &Path) -> bool {
    b.canonicalize().is_ok_and(|found| a.canonicalize().is_ok_and(|other| other == found))
}
