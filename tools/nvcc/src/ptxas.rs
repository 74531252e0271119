//! `gpuc ptxas`: assembles PTX to a cubin, from ptxas's command line.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gpuc_api_compile::output::{Destination, check_destinations};
use gpuc_api_compile::{Arch, Emit, ErrorFormat, Kind, Settings, Source, foreign};

use crate::{Failure, VERSION};

/// The flags that mean what gpuc's compile flag of the same name does.
const COMPILE_FLAGS: &str = "arch gpu-name m machine O opt-level e entry maxrregcount fmad lineinfo generate-line-info \
    w disable-warnings Werror warning-as-error v verbose";

/// The flags that only tune, warn or help a debugger, and so cannot change a result. Then those of them with a value.
const HINTS: &str = "suppress-debug-info dont-merge-basicblocks no-bb-merge return-at-end ret-end jobserver \
    disable-optimizer-constants disable-optimizer-consts optimize-float-atomics opt-fp-atomics warn-on-spills \
    warn-spills warn-on-local-memory-usage warn-lmem-usage warn-on-double-precision-use warn-double-usage \
    suppress-stack-size-warning suppress-double-demote-warning suppress-sparse-mma-advisory-info \
    suppress-async-bulk-multicast-advisory-warning suppress-position-independent-code-warning";
const HINTS_WITH_VALUE: &str = "allow-expensive-optimizations register-usage-level regUsageLevel regAllocOptLevel \
    split-compile Ofast-compile Ofc enable-func-clone-sc";

const HELP: &str = "Usage: gpuc ptxas [FLAG]... FILE...

Assembles PTX to a cubin. These flags mean what they do to ptxas:
  --gpu-name (-arch), --output-file (-o), --compile-only (-c), --opt-level (-O), --device-debug (-g), --entry (-e),
  --maxrregcount, --fmad, --generate-line-info (-lineinfo), --machine (-m), --input-as-string (-ias), --verbose (-v),
  --disable-warnings (-w), --warning-as-error (-Werror), --list-arch (-arch-ls), --version (-V)
Flags that only tune or warn are accepted. Any other is an error.
";

#[derive(Default)]
struct Request {
    settings: Settings,
    files: Vec<PathBuf>,
    sources: Vec<Source>,
    output: Option<PathBuf>,
    answer: Option<String>,
}

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|known| known == name)
}

impl Request {
    fn take(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<(), String> {
        let Some(bare) = word.strip_prefix("--").or(word.strip_prefix('-')).filter(|bare| !bare.is_empty()) else {
            self.files.push(word.into());
            return Ok(());
        };
        let (name, attached) =
            bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value.to_owned())));
        let value = || attached.or_else(|| rest.next()).ok_or_else(|| format!("`{word}` needs a value"));
        let (major, minor) = VERSION;
        match name {
            "o" | "output-file" => self.output = Some(value()?.into()),
            "c" | "compile-only" => self.settings.relocatable = true,
            "g" | "device-debug" => (self.settings.options.line_info, self.settings.options.opt_level) = (true, 0),
            "ias" | "input-as-string" => self.sources.push(Source::new("<string>", Kind::Ptx, value()?)),
            "h" | "help" => self.answer = Some(HELP.to_owned()),
            "V" | "version" => {
                self.answer = Some(format!(
                    "ptxas: NVIDIA (R) Ptx optimizing assembler, as gpuc stands in for it\nThis is gpuc {}, which is \
                     not NVIDIA's\nCuda compilation tools, release {major}.{minor}, V{major}.{minor}.0\n",
                    env!("CARGO_PKG_VERSION")
                ))
            }
            "arch-ls" | "list-arch" => {
                let known = Arch::all().filter(|arch| arch.instruction_set().is_some());
                self.answer = Some(known.map(|arch| format!("{arch}\n")).collect());
            }
            _ if is_among(HINTS, name) => {}
            _ if is_among(HINTS_WITH_VALUE, name) => drop(value()?),
            _ => {
                let is_known = is_among(COMPILE_FLAGS, name.trim_end_matches(|letter: char| letter.is_ascii_digit()));
                if !(is_known && self.settings.take_flag(word, || rest.next()).map_err(|fault| fault.to_string())?) {
                    return Err(format!("`gpuc ptxas` does not have the flag `{word}`; --help lists the flags"));
                }
            }
        }
        Ok(())
    }
}

/// Obeys ptxas's command line. Without `-arch`, the code is for the PTX's own target, and for sm_75 at least.
pub fn ptxas(words: Vec<String>) -> Result<(), Failure> {
    let (mut request, mut words) = (Request::default(), words.into_iter());
    while let Some(word) = words.next() {
        request.take(&word, &mut words).map_err(Failure::Usage)?;
    }
    let Request { mut settings, files, mut sources, output, answer } = request;
    if let Some(text) = answer {
        return io::stdout().write_all(text.as_bytes()).map_err(|error| Failure::Other(error.to_string()));
    }
    for path in &files {
        let read = if path == "-" {
            Source::read_from(io::stdin(), "<stdin>", Kind::Ptx)
        } else {
            Source::read(path, Kind::Ptx)
        };
        sources.push(read.map_err(|error| Failure::unreadable(path, &error))?);
    }
    if sources.is_empty() {
        return Err(Failure::Usage("there is no input file; --help lists the flags".to_owned()));
    }
    let output = output.as_deref().unwrap_or(Path::new("elf.o"));
    let destination = Destination {
        path: output,
        what: "the cubin",
        option: "-o",
        replaces_only_earlier_output: false,
        extensions: &["cubin"],
        is_earlier_output: gpuc_api_compile::output::is_our_image,
    };
    check_destinations(&[destination], &files).map_err(Failure::Usage)?;
    let targets = sources.iter().filter_map(|source| foreign::target_of(&source.text()));
    settings.arch = settings.arch.or(targets.chain([Arch::DEFAULT_FOR_PTX]).max());
    let made = gpuc_api_compile::compile(&sources, Emit::Cubin, &settings);
    let text = made.messages.render(ErrorFormat::Human, false) + &made.report;
    let Some(cubin) = made.output else { return Err(Failure::Source(text)) };
    // A closed standard error is no reason to lose the cubin.
    let _ = io::stderr().write_all(text.as_bytes());
    gpuc_api_compile::write_whole(output, &cubin).map_err(|error| Failure::unwritable(output, &error))
}
