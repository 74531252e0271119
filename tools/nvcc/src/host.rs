//! Runs the host's compiler, and learns its macros and folders.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::Failure;
use crate::options::Options;

pub struct Host {
    pub compiler: PathBuf,
    pub is_verbose: bool,
    pub is_dry: bool,
}

pub struct Captured {
    pub outcome: Result<(), Failure>,
    output: Vec<u8>,
    pub messages: Vec<u8>,
}

impl Captured {
    /// Shows the messages, and returns the output.
    pub fn report(self) -> Result<Vec<u8>, Failure> {
        let _ = io::stderr().write_all(&self.messages);
        self.outcome.map(|()| self.output)
    }
}

/// What a source starts with under the host's compiler.
#[derive(Default)]
pub struct Environment {
    /// The macros, as `-D` takes them.
    pub macros: Vec<String>,
    pub folders: Vec<PathBuf>,
}

/// The macros that announce types or checks which device code does not have. Headers then leave those out.
const HOST_ONLY_MACROS: [&str; 7] = [
    "__SIZEOF_FLOAT128__",
    "__FLOAT128__",
    "__FLT16_",
    "__BFLT16_",
    "__STDCPP_FLOAT",
    "__STDCPP_BFLOAT",
    "_FORTIFY_SOURCE",
];

fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// A word as a shell would read it back.
pub fn quoted(word: &OsStr) -> String {
    let text = word.to_string_lossy();
    let is_plain =
        !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "-_=+,./:@".contains(letter));
    if is_plain { text.into_owned() } else { shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into) }
}

pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

impl Host {
    pub fn find(options: &Options) -> Result<Host, Failure> {
        const NAMES: [&str; 3] = ["g++", "clang++", "c++"];
        let found = match &options.compiler {
            Some(folder) if folder.is_dir() => NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file()),
            Some(name) => Some(name.clone())
                .filter(|path| path.is_file() && path.components().count() > 1)
                .or_else(|| on_path(name.to_str()?)),
            None => NAMES.into_iter().find_map(on_path),
        };
        let compiler = found.ok_or_else(|| match &options.compiler {
            Some(name) => Failure::Other(format!("-ccbin names `{}`, but there is no such compiler", name.display())),
            None => Failure::Other("host code needs a C++ compiler: install g++ or clang++ (as with `apt install g++`), or name one with -ccbin".to_owned()),
        })?;
        Ok(Host { compiler, is_verbose: options.is_verbose, is_dry: options.is_dry })
    }

    pub fn command(&self) -> Command {
        Command::new(&self.compiler)
    }

    /// Shows a step under `-v`, in nvcc's form, which build systems read.
    pub fn show(&self, step: impl FnOnce() -> String) {
        if self.is_verbose {
            say(&format!("#$ {}", step()));
        }
    }

    fn start(&self, command: &mut Command) -> Result<Option<Output>, Failure> {
        self.show(|| {
            std::iter::once(command.get_program()).chain(command.get_args()).map(quoted).collect::<Vec<_>>().join(" ")
        });
        if self.is_dry {
            return Ok(None);
        }
        let output = command.output();
        output.map(Some).map_err(|error| {
            Failure::Other(format!("cannot run `{}`: {error}", Path::new(command.get_program()).display()))
        })
    }

    /// Runs a command, whose messages go straight to the user.
    pub fn run(&self, command: &mut Command) -> Result<(), Failure> {
        let output = self.start(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit()))?;
        output.map_or(Ok(()), |output| checked(command, &output))
    }

    /// Runs a command, and keeps what it writes.
    pub fn capture(&self, command: &mut Command) -> Result<Captured, Failure> {
        Ok(match self.start(command)? {
            Some(output) => {
                Captured { outcome: checked(command, &output), output: output.stdout, messages: output.stderr }
            }
            None => Captured { outcome: Ok(()), output: Vec::new(), messages: Vec::new() },
        })
    }

    /// Runs the preprocessor, and returns its output. A missing header of CCCL's gets advice.
    pub fn preprocess(&self, command: &mut Command) -> Result<Vec<u8>, Failure> {
        let mut ran = self.capture(command)?;
        let names_cccl = |line: &str| {
            [" thrust/", " cub/", " cuda/", "'thrust/", "'cub/", "'cuda/"].iter().any(|start| line.contains(start))
        };
        if String::from_utf8_lossy(&ran.messages).lines().any(|line| line.contains("fatal error") && names_cccl(line)) {
            let help = "gpuc: help: Thrust, CUB and libcu++ are NVIDIA's CCCL. Get it with `pip install nvidia-cuda-cccl`, or \
                        Debian's `libthrust-dev`, or name its folder with -I\n";
            ran.messages.extend(help.bytes());
        }
        ran.report()
    }

    /// Asks the compiler what it starts a C++ source with, under the flags of `command`.
    pub fn environment(&self, command: &mut Command) -> Result<Environment, Failure> {
        let Some(output) =
            self.start(command.args(["-E", "-dM", "-v", "-x", "c++", "/dev/null"]).env("LC_ALL", "C"))?
        else {
            return Ok(Environment::default());
        };
        // The real preprocessor, which has the same flags, says what is wrong with them.
        checked(command, &output)?;
        let (macros, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let definitions = macros.lines().filter_map(|line| line.strip_prefix("#define "));
        let kept = definitions.filter(|text| !HOST_ONLY_MACROS.iter().any(|name| text.starts_with(name)));
        let macros =
            kept.map(|text| if text.contains(' ') { text.replacen(' ', "=", 1) } else { format!("{text}=") }).collect();
        let listed = log
            .lines()
            .skip_while(|line| !line.starts_with("#include \""))
            .take_while(|line| !line.starts_with("End of search"));
        let environment = Environment {
            macros,
            folders: listed.filter_map(|line| line.strip_prefix(' ')).map(PathBuf::from).collect(),
        };
        environment.check_layout().map(|()| environment)
    }
}

fn checked(command: &Command, output: &Output) -> Result<(), Failure> {
    match output.status.code() {
        Some(0) => Ok(()),
        Some(status) => Err(Failure::Reported(status)),
        None => Err(Failure::Other(format!(
            "`{}` was stopped: {}",
            Path::new(command.get_program()).display(),
            output.status
        ))),
    }
}

impl Environment {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.macros.iter().find_map(|text| text.strip_prefix(name)?.strip_prefix('='))
    }

    /// The last two digits of the year of the C++ standard.
    pub fn standard(&self) -> Result<u8, Failure> {
        let date = self.value("__cplusplus").unwrap_or("201703L");
        let standards = [("201103L", 11), ("201402L", 14), ("201703L", 17), ("202002L", 20)];
        let found = standards.into_iter().find(|standard| date <= standard.0).map(|standard| standard.1);
        found.ok_or_else(|| Failure::Usage("device code can be C++20 at most".to_owned()))
    }

    fn check_layout(&self) -> Result<(), Failure> {
        let expected = [
            ("__SIZEOF_POINTER__", Some("8")),
            ("__SIZEOF_LONG__", Some("8")),
            ("__SIZEOF_WCHAR_T__", Some("4")),
            ("__CHAR_UNSIGNED__", None),
        ];
        match expected.into_iter().find(|&(name, value)| self.value(name) != value) {
            Some(("__CHAR_UNSIGNED__", _)) => Err(Failure::Other(
                "the host's `char` is unsigned, and the device's is signed: add `-Xcompiler -fsigned-char`".to_owned(),
            )),
            Some((name, _)) => Err(Failure::Other(format!(
                "the host's compiler has another {name} than the device, which follows 64-bit Linux"
            ))),
            None => Ok(()),
        }
    }
}
