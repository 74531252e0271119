//! The settings, the reading of inputs and the reporting of errors, which all subcommands share.

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::ArgMatches;
use gpuc_api_compile::{ErrorFormat, FileLog, Kind, Messages, Purpose, Settings, Source};

use crate::output;

pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// The program or a file is at fault, and the user has been told.
    Reported,
    /// Another program has failed with this exit status, and has told the user.
    Status(u8),
}

impl Failure {
    pub fn usage(message: impl ToString) -> Failure {
        Failure::Usage(message.to_string())
    }

    /// Shows an error of a command that does not take `--error-format`.
    pub fn other(message: impl std::fmt::Display) -> Failure {
        output::to_stderr(&format!("gpuc: error: {message}\n"));
        Failure::Reported
    }

    pub fn exit(self) -> ExitCode {
        match self {
            Failure::Usage(message) => {
                Failure::other(message);
                ExitCode::from(2)
            }
            Failure::Reported => ExitCode::FAILURE,
            Failure::Status(status) => ExitCode::from(status),
        }
    }
}

pub struct Context {
    pub settings: Settings,
    /// The inputs, and the files that they include.
    pub files: Arc<FileLog>,
    kind: Option<Kind>,
    pub format: ErrorFormat,
}

const KINDS: &str = "c, cu, pas, ptx, sass, cubin or fatbin";

impl Context {
    pub fn new(mut settings: Settings, matches: &ArgMatches) -> Result<Context, Failure> {
        let format = match matches.get_one::<String>("error-format").map(String::as_str) {
            Some("short") => ErrorFormat::Short,
            Some("fpc") => ErrorFormat::Fpc,
            Some("json") => ErrorFormat::Json,
            _ => ErrorFormat::Human,
        };
        let named =
            |word: &String| Kind::named(word).ok_or_else(|| Failure::usage(format!("-x takes {KINDS}, not `{word}`")));
        let files = Arc::clone(settings.file_log.get_or_insert_default());
        Ok(Context { settings, files, kind: matches.get_one::<String>("kind").map(named).transpose()?, format })
    }

    /// `-` is standard input, which is C unless `-x` or the extension of `stdin_name` says otherwise.
    pub fn read(&self, path: &Path, stdin_name: Option<&str>) -> Result<Source, Failure> {
        let read = if path == Path::new("-") {
            let kind = self.kind.or_else(|| Kind::of_path(Path::new(stdin_name?))).unwrap_or(Kind::C);
            Source::read_from(std::io::stdin(), stdin_name.unwrap_or("<stdin>"), kind)
        } else {
            let unknown = || match path.exists() || path.extension().is_some() {
                true => {
                    Failure::usage(format!("the name `{}` does not say its kind: add -x and {KINDS}", path.display()))
                }
                false => Failure::usage(format!(
                    "there is no command or file `{}`: --help lists the commands",
                    path.display()
                )),
            };
            self.files.note(path);
            Source::read(path, self.kind.or_else(|| Kind::of_path(path)).ok_or_else(unknown)?)
        };
        read.map_err(|error| self.fail(format!("cannot read `{}`: {error}", path.display())))
    }

    pub fn check_flags(&self, inputs: &[Source], purpose: Purpose) -> Result<(), Failure> {
        self.settings.check_flags(inputs, purpose).map_err(Failure::usage)
    }

    /// Shows the messages, and fails if one is an error.
    pub fn report(&self, messages: &Messages) -> Result<(), Failure> {
        if !messages.is_empty() {
            let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            output::to_stderr(&messages.render(self.format, colour));
        }
        if messages.has_errors() { Err(Failure::Reported) } else { Ok(()) }
    }

    /// Shows an error that has no place in a source.
    pub fn fail(&self, message: String) -> Failure {
        self.report(&Messages::input_error(message)).err().unwrap_or(Failure::Reported)
    }
}
