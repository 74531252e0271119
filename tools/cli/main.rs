//! The `gpuc` command.

mod check;
mod compile;
mod completions;
mod context;
mod dependencies;
mod driver_unit;
mod exec;
mod explain;
mod ide;
mod nvcc;
mod output;
mod run;
mod variables;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgMatches, Command};
use gpuc_api_compile::Settings;

use context::{Context, Failure};

/// Building the subcommands takes a third as long as a small compile, so a plain compile leaves them out.
fn command(wants_help: bool, wants_subcommands: bool) -> Command {
    let with_flags = |command: Command| {
        let kind = Arg::new("kind").short('x').long("x").value_name("KIND");
        let format = Arg::new("error-format").long("error-format").value_name("FORMAT");
        let command = command
            .arg(kind.help("Read the inputs as c, cu, pas, ptx, sass, cubin or fatbin, whatever their names"))
            .arg(format.value_parser(["human", "short", "fpc", "json"]).help("How diagnostics look [default: human]"))
            .args_override_self(true);
        if wants_help {
            command.after_help(format!("Compile flags:\n{}", gpuc_api_compile::flag_help()))
        } else {
            command
        }
    };
    let compile = with_flags(compile::command().arg(watch::argument())).version(env!("CARGO_PKG_VERSION"));
    if !wants_subcommands {
        return compile;
    }
    compile
        .subcommand_negates_reqs(true)
        .args_conflicts_with_subcommands(true)
        .arg_required_else_help(true)
        .subcommand(with_flags(check::command().arg(watch::argument())))
        .subcommand(with_flags(run::command()))
        .subcommand(with_flags(ide::command()))
        .subcommand(nvcc::command())
        .subcommand(nvcc::ptxas_command())
        .subcommand(nvcc::toolkit_command())
        .subcommand(exec::command())
        .subcommand(driver_unit::command())
        .subcommand(explain::command())
        .subcommand(completions::command())
}

fn is_negative_number(word: &str) -> bool {
    word.strip_prefix('-')
        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()) || rest.parse::<f64>().is_ok())
}

/// Takes out the compile flags, whose one-dash long spellings clap cannot read, and parses the rest.
fn parse() -> Result<(Settings, ArgMatches), Failure> {
    let mut settings = gpuc_api_compile::environment::settings().map_err(Failure::Usage)?;
    let mut words = std::env::args_os();
    let mut rest = Vec::<OsString>::new();
    rest.extend(words.next());
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        if text == "--" || (text == "exec" && rest.len() == 1) {
            rest.extend(std::iter::once(word).chain(&mut words));
        } else if rest.get(1).is_some_and(|first| first == "run") && is_negative_number(text) {
            // The space keeps clap from taking it for a flag.
            rest.push(format!(" {text}").into());
        } else if let Some(long) = dependencies::long_spelling(text) {
            rest.push(long.into());
        } else if !settings.take_flag(text, || words.next()?.into_string().ok()).map_err(Failure::usage)? {
            rest.push(word);
        }
    }
    if rest.get(1).is_some_and(|first| first == "run") {
        // The environment's options come first, so that the command line overrides them.
        rest.splice(2..2, variables::run_options()?);
    }
    let wants_help = rest.len() < 3 || rest.iter().any(|word| word == "-h" || word == "--help" || word == "help");
    let starts_with_file = rest.get(1).is_some_and(|first| first.as_encoded_bytes().contains(&b'.'));
    match command(wants_help, wants_help || !starts_with_file).try_get_matches_from(&rest) {
        Ok(matches) => Ok((settings, matches)),
        Err(error) => Err(unknown_flag(&error, &rest).unwrap_or_else(|| error.exit())),
    }
}

/// Explains a flag of nvcc's that gpuc lacks. clap's own message would name only its first letter.
fn unknown_flag(error: &clap::Error, words: &[OsString]) -> Option<Failure> {
    let blamed = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument)?.to_string();
    let word = words.iter().filter_map(|word| word.to_str()).find(|word| word.starts_with(&blamed))?;
    let advice = match word.trim_start_matches('-') {
        kind @ ("ptx" | "cubin" | "fatbin") => format!("write `--emit {kind}`"),
        "gencode" | "code" => "name one architecture with -arch, or use `gpuc nvcc`".to_owned(),
        "g" | "G" => "-lineinfo records source lines".to_owned(),
        _ if blamed.starts_with("--") => return None,
        _ => "--help lists the flags".to_owned(),
    };
    Some(Failure::usage(format!("there is no flag `{word}` here: {advice}")))
}

fn dispatch() -> Result<(), Failure> {
    match std::env::args_os().nth(1) {
        Some(first) if first == "nvcc" => return nvcc::nvcc(std::env::args_os().skip(2)),
        Some(first) if first == "ptxas" => return nvcc::ptxas(std::env::args_os().skip(2)),
        _ => {}
    }
    let (settings, matches) = parse()?;
    let (name, matches) = matches.subcommand().unwrap_or(("", &matches));
    if matches!(name, "completions" | "driver-unit" | "exec" | "explain" | "toolkit")
        && !settings.given_flags().is_empty()
    {
        return Err(Failure::usage(format!("`gpuc {name}` compiles nothing, so it takes no compile flags")));
    }
    let context = || Context::new(settings, matches);
    match name {
        "check" => context().and_then(|context| watch::repeat(&context, matches, || check::check(&context, matches))),
        "completions" => completions::completions(matches, || command(false, true)),
        "driver-unit" => driver_unit::driver_unit(matches),
        "exec" => exec::exec(matches),
        "explain" => explain::explain(matches),
        "ide" => ide::ide(&context()?, matches),
        "run" => run::run(&context()?, matches),
        "toolkit" => nvcc::toolkit(matches),
        _ => compile::compile(context()?, matches),
    }
}

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        output::to_stderr(&format!("gpuc: internal error: {panic}\nhelp: {}\n", gpuc_api_compile::OUR_FAULT));
        if std::env::var_os("RUST_BACKTRACE").is_some() {
            output::to_stderr(&std::backtrace::Backtrace::force_capture().to_string());
        }
    }));
    std::panic::catch_unwind(dispatch)
        .unwrap_or(Err(Failure::Reported))
        .map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
