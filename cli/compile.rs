//! `gpuc FILE...`: compile, assemble or disassemble.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use gpuc_api::{Emit, Messages, Source};

use crate::context::{Context, Failure};
use crate::dependencies::{self, Rule};
use crate::{host_code, output, watch};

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
        .args(dependencies::arguments())
}

const DASH: &str = "-";

/// What the command asks for.
struct Order<'a> {
    inputs: Vec<&'a Path>,
    emit: Emit,
    /// A dash is standard output.
    output: PathBuf,
    rule: Option<Rule>,
}

pub fn compile(mut context: Context, matches: &ArgMatches) -> Result<(), Failure> {
    let inputs: Vec<&Path> = matches.get_many::<PathBuf>("FILE").into_iter().flatten().map(PathBuf::as_path).collect();
    let named = matches.get_one::<String>("emit").and_then(|name| Emit::ALL.iter().find(|emit| emit.name() == name));
    let (emit, is_text) = (named.copied().unwrap_or_default(), context.settings.preprocess_only);
    context.settings.raw = matches.get_flag("raw");
    if context.settings.raw && !matches!(emit, Emit::Cubin | Emit::Sass) {
        return Err(Failure::usage("--raw goes with --emit cubin or --emit sass"));
    }
    let beside = if inputs[0] == DASH { DASH.into() } else { inputs[0].with_extension(emit.extension()) };
    let output =
        matches.get_one("output").cloned().unwrap_or_else(|| if is_text { DASH.into() } else { beside.clone() });
    let is_stream = output == Path::new(DASH) || output.metadata().is_ok_and(|data| !data.is_file());
    let rule = Rule::wanted(matches, if is_stream { &beside } else { &output }).map_err(Failure::usage)?;
    let order = Order { inputs, emit, output, rule };
    order.spare(&order.inputs)?;
    if emit.is_host_code() {
        host_code::prepare(&mut context.settings, &order.output, matches.contains_id("output"))?;
    }
    if named.is_none() && !is_text {
        warn_of_another_kind(&context, &order.output)?;
    }
    watch::repeat(&context, matches, || order.carry_out(&context))
}

fn warn_of_another_kind(context: &Context, output: &Path) -> Result<(), Failure> {
    let is_named = |emit: &&Emit| output.extension().is_some_and(|found| found.eq_ignore_ascii_case(emit.extension()));
    let Some(meant) = Emit::ALL.iter().find(is_named).filter(|&&emit| emit != Emit::Ptx) else { return Ok(()) };
    let message =
        format!("`{}` gets PTX, whatever its name: add `--emit {}` if you meant that", output.display(), meant.name());
    context.report(&Messages::input_warning(message, &context.settings))
}

impl Order<'_> {
    fn carry_out(&self, context: &Context) -> Result<(), Failure> {
        // All are read even if one is missing, so that all are watched.
        let inputs: Vec<_> = self.inputs.iter().map(|path| context.read(path, None)).collect();
        let inputs = inputs.into_iter().collect::<Result<Vec<Source>, Failure>>()?;
        let named = context.files.found().len();
        let compilation = gpuc_api::compile(&inputs, self.emit, &context.settings);
        context.report(&compilation.messages)?;
        output::to_stderr(&compilation.report);
        let (bytes, read) = (compilation.output.ok_or(Failure::Reported)?, context.files.found());
        self.spare(&read[named..])?;
        // The rule comes first: with a new output and an old rule, make would miss a change.
        if let Some(rule) = &self.rule {
            write(context, &rule.file, &rule.text(&read, named).map_err(|problem| context.fail(problem))?)?;
        }
        write(context, &self.output, &bytes)
    }

    /// Nothing that is written may replace a file that is read, or the other file that is written.
    fn spare(&self, read: &[impl AsRef<Path>]) -> Result<(), Failure> {
        let rule = self.rule.as_ref().map(|rule| (&rule.file, "the rule", "-MF"));
        let written = rule.into_iter().chain([(&self.output, "the output", "-o")]);
        for (path, what, flag) in written.filter(|(path, ..)| *path != Path::new(DASH)) {
            if let Some(input) = read.iter().map(AsRef::as_ref).find(|input| is_same_file(input, path)) {
                let input = input.display();
                return Err(Failure::usage(format!(
                    "{what} would replace the input `{input}`: name another with {flag}"
                )));
            }
        }
        let place = |path: &Path| std::path::absolute(path).ok();
        match rule.filter(|(file, ..)| place(file) == place(&self.output) || is_same_file(file, &self.output)) {
            Some(_) => Err(Failure::usage("the rule and the output would go to one place: name another with -MF")),
            None => Ok(()),
        }
    }
}

fn write(context: &Context, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == DASH {
        return output::to_stdout(bytes).map_err(|error| context.fail(format!("cannot write the output: {error}")));
    }
    output::to_file(path, bytes).map_err(|error| context.fail(format!("cannot write `{}`: {error}", path.display())))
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
