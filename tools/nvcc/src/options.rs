//! Reads nvcc's command line, with the files and variables that add to it.

use std::collections::VecDeque;
use std::path::PathBuf;

use gpuc_api_compile::{Arch, Kind, Settings, Source};

use crate::Failure;
use crate::flags::{Action, FLAGS, Flag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Preprocess,
    Dependencies,
    Ptx,
    Cubin,
    Fatbin,
    Compile,
    DeviceLink,
    Archive,
    Link,
    Run,
    Help,
    Version,
    /// Lists the architectures, with this before each number.
    List(&'static str),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Runtime {
    #[default]
    Static,
    Shared,
    None,
}

#[derive(Default)]
pub struct Dependencies {
    /// The host compiler's flag for them.
    pub kind: Option<&'static str>,
    pub file: Option<PathBuf>,
    pub target: Option<String>,
    pub has_phony_targets: bool,
}

#[derive(Default)]
pub struct Options {
    pub phases: Vec<Phase>,
    pub inputs: Vec<PathBuf>,
    /// The extension that `-x` gives every source, or else nothing.
    pub language: &'static str,
    pub output: Option<PathBuf>,
    pub output_folder: Option<PathBuf>,
    pub dependencies: Dependencies,
    /// `-I`, `-isystem`, `-D` and `-U`, as the host's compiler takes them.
    pub preprocessor: Vec<String>,
    pub pre_includes: Vec<String>,
    /// The flags for the host's compiler, and below those for a link, the archiver and the device's compiler.
    pub host: Vec<String>,
    pub linker: Vec<String>,
    pub archive: Vec<String>,
    pub device: Vec<String>,
    pub ptxas: Vec<String>,
    pub run_arguments: Vec<String>,
    pub compiler: Option<PathBuf>,
    pub archiver: Option<PathBuf>,
    pub toolkit: Option<PathBuf>,
    /// The last two digits of the standard's year.
    pub standard: Option<String>,
    pub arch: Option<String>,
    pub codes: Vec<String>,
    /// The values of `-gencode`.
    pub generated: Vec<String>,
    pub runtime: Runtime,
    pub is_relocatable: bool,
    pub skips_device_link: bool,
    pub debugs_device: bool,
    pub has_extended_lambdas: bool,
    pub has_relaxed_constexpr: bool,
    pub forwards_unknown: bool,
    pub is_verbose: bool,
    pub is_dry: bool,
    pub keeps: bool,
    pub keep_folder: Option<PathBuf>,
}

/// How many files of options one command may read. This stops a file that names itself.
const OPTION_FILES: usize = 1000;

/// Under these flags the host's compiler would lay out types otherwise than the device's.
const LAYOUT_FLAGS: [&str; 8] = [
    "-fshort-enums",
    "-fpack-struct",
    "-mms-bitfields",
    "-funsigned-bitfields",
    "-fsso-struct",
    "-mlong-double-64",
    "-fabi-version",
    "-fclang-abi-compat",
];

/// Splits a list at its commas. Quotation marks protect one, and so does a backslash.
fn list_items(text: &str) -> Vec<String> {
    let mut items = vec![String::new()];
    let mut is_quoted = false;
    let mut letters = text.chars().peekable();
    while let (Some(letter), Some(item)) = (letters.next(), items.last_mut()) {
        is_quoted ^= letter == '"';
        match letter {
            '\\' if let Some(comma) = letters.next_if_eq(&',') => item.push(comma),
            ',' if !is_quoted => items.push(String::new()),
            _ => item.push(letter),
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

/// The flag that a word spells, and its value if that is attached.
fn find(word: &str) -> Option<(&'static Flag, Option<&str>)> {
    let bare = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    let (name, attached) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
    let named = |name: &str| FLAGS.iter().find(|flag| flag.names.contains(&name));
    named(name).map(|flag| (flag, attached)).or_else(|| {
        let short =
            ["isystem", "I", "D", "U", "L", "l", "O", "m", "t"].into_iter().find(|short| bare.starts_with(short))?;
        let value = &bare[short.len()..];
        let fits = !matches!(short, "m" | "t") || value.parse::<u32>().is_ok();
        named(short).filter(|_| fits && (!word.starts_with("--") || word == "--m64")).map(|flag| (flag, Some(value)))
    })
}

fn shell_words(text: &str, origin: &str) -> Result<Vec<String>, Failure> {
    shlex::split(&text.replace('\r', ""))
        .ok_or_else(|| Failure::Usage(format!("a quotation in {origin} is not closed")))
}

fn read_option_file(name: &str) -> Result<Vec<String>, Failure> {
    let file = Source::read(name.as_ref(), Kind::C)
        .map_err(|error| Failure::Usage(format!("cannot read the options in `{name}`: {error}")))?;
    shell_words(&file.text(), &format!("`{name}`"))
}

impl Options {
    pub fn parse(given: Vec<String>) -> Result<Options, Failure> {
        let variable = |name| std::env::var(name).map_or(Ok(Vec::new()), |text| shell_words(&text, name));
        let mut words: VecDeque<String> =
            [variable("NVCC_PREPEND_FLAGS")?, given, variable("NVCC_APPEND_FLAGS")?].concat().into();
        let mut options = Options { compiler: std::env::var_os("NVCC_CCBIN").map(PathBuf::from), ..Options::default() };
        let (mut unknown, mut files_read) = (Vec::new(), 0);
        while let Some(word) = words.pop_front() {
            let (name, attached) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
            if matches!(name, "--options-file" | "-optf") || word.starts_with('@') {
                let files = word.strip_prefix('@').or(attached).map(str::to_owned).or_else(|| words.pop_front());
                for file in list_items(&files.unwrap_or_default()).iter().rev() {
                    read_option_file(file)?.into_iter().rev().for_each(|word| words.push_front(word));
                    files_read += 1;
                }
                if files_read > OPTION_FILES {
                    return Err(Failure::Usage(format!("more than {OPTION_FILES} files of options are read")));
                }
            } else if let Some((flag, attached)) = find(&word) {
                options.apply(flag, &word, || attached.map(str::to_owned).or_else(|| words.pop_front()))?;
            } else if word.starts_with('-') {
                unknown.push(word);
            } else {
                options.inputs.push(word.into());
            }
        }
        options.forward(unknown)?;
        options.sort_host_flags()?;
        Ok(options)
    }

    fn apply(&mut self, flag: &Flag, word: &str, mut value: impl FnMut() -> Option<String>) -> Result<(), Failure> {
        let name = flag.names[1];
        let is_switch =
            matches!(flag.action, Action::Phase(_) | Action::Switch(_) | Action::Device { has_value: false });
        if is_switch && word.contains('=') {
            return Err(Failure::Usage(format!("`{word}`: -{name} takes no value")));
        }
        let mut value = || value().ok_or_else(|| Failure::Usage(format!("`{word}` needs a value")));
        let unfit = |text: &str, fault| Failure::Usage(format!("`{text}` does not fit -{name}: {fault}"));
        match flag.action {
            Action::Phase(phase) => self.phases.push(phase),
            Action::Switch(set) => set(self),
            Action::Value(set) => value().and_then(|text| set(self, &text).map_err(|fault| unfit(&text, fault)))?,
            Action::List(add) => {
                list_items(&value()?).iter().try_for_each(|item| add(self, item).map_err(|fault| unfit(item, fault)))?
            }
            Action::Device { has_value: true } => self.device.push(format!("-{name}={}", value()?)),
            Action::Device { has_value: false } => self.device.push(format!("-{name}")),
            Action::Harmless { has_value } => drop(has_value.then(value).transpose()?),
            Action::Lacking(what) => return Err(Failure::Usage(format!("`{word}` asks for {what}, which gpuc lacks"))),
        }
        Ok(())
    }

    fn forward(&mut self, unknown: Vec<String>) -> Result<(), Failure> {
        if let (Some(word), false) = (unknown.first(), self.forwards_unknown) {
            return Err(Failure::Usage(format!(
                "there is no flag `{word}`; `-Xcompiler` passes one to the host's compiler"
            )));
        }
        self.host.extend(unknown);
        Ok(())
    }

    /// Takes those of the host's flags that are not for every step out of the list.
    fn sort_host_flags(&mut self) -> Result<(), Failure> {
        let mut words = std::mem::take(&mut self.host).into_iter();
        while let Some(word) = words.next() {
            match &*word {
                "-include" => self.pre_includes.extend(words.next()),
                "-MD" => self.dependencies.kind = Some("-MD"),
                "-MMD" => self.dependencies.kind = Some("-MMD"),
                "-MP" => self.dependencies.has_phony_targets = true,
                "-MF" => self.dependencies.file = words.next().map(PathBuf::from),
                "-MT" => self.dependencies.target = words.next(),
                "-shared" | "-static" | "-rdynamic" | "-pie" | "-no-pie" => self.linker.push(word),
                _ if word.starts_with("-Wl,") || word.starts_with("-static-") => self.linker.push(word),
                _ if LAYOUT_FLAGS.iter().any(|flag| word.starts_with(flag)) => {
                    return Err(Failure::Usage(format!(
                        "under `{word}` the host and the device would lay out types differently"
                    )));
                }
                _ => self.host.push(word),
            }
        }
        Ok(())
    }

    pub fn list_dependencies(&mut self, kind: &'static str) {
        self.phases.push(Phase::Dependencies);
        self.dependencies.kind = Some(kind);
    }

    pub fn phase(&self) -> Result<Phase, Failure> {
        let is_query =
            |phase: &&Phase| matches!(phase, Phase::Help | Phase::Version | Phase::List(_) | Phase::Dependencies);
        let first = self.phases.iter().find(is_query).or(self.phases.first()).copied().unwrap_or(Phase::Link);
        match self.phases.iter().find(|&&other| other != first && !is_query(&&first)) {
            // A device link may end in a fatbin or a cubin.
            Some(&other) if self.links_to_image() => Ok(if first == Phase::DeviceLink { other } else { first }),
            Some(_) => Err(Failure::Usage("the flags ask for more than one kind of output".to_owned())),
            None => Ok(first),
        }
    }

    pub fn links_to_image(&self) -> bool {
        let is_image = |phase: &Phase| matches!(phase, Phase::Cubin | Phase::Fatbin);
        self.phases.contains(&Phase::DeviceLink) && self.phases.iter().any(is_image)
    }

    /// The architectures to compile for, from the oldest on. A program carries PTX for each, which the driver assembles.
    pub fn architectures(&self, native: fn() -> Arch) -> Result<Vec<Arch>, Failure> {
        let named = |name: &str| {
            let number = name
                .strip_prefix("sm_")
                .or_else(|| name.strip_prefix("compute_"))
                .or_else(|| name.strip_prefix("lto_"));
            // PTX for Fermi is the oldest that a driver still takes.
            let number = number.map(|number| if matches!(number, "10" | "11" | "12" | "13") { "20" } else { number });
            let arch = number.and_then(|number| Arch::parse(&format!("sm_{number}")));
            arch.ok_or_else(|| Failure::Usage(format!("there is no architecture `{name}`; --list-gpu-arch lists them")))
        };
        let current = || Arch::all().filter(|arch| arch.number >= Arch::SM_75.number && arch.suffix.is_none());
        let mut all = match self.arch.as_deref() {
            Some("native") => vec![native()],
            Some("all") => current().collect(),
            Some("all-major") => current().filter(|&arch| arch.number % 10 == 0 || arch == Arch::SM_75).collect(),
            Some(name) => vec![named(name)?],
            None => Vec::new(),
        };
        for text in &self.generated {
            let text = text.replace(['"', '[', ']', '\\'], "");
            let parts = text.strip_prefix("arch=").and_then(|rest| rest.split_once(",code="));
            let (arch, codes) = parts
                .ok_or_else(|| Failure::Usage(format!("`{text}` does not fit -gencode: expected arch=...,code=...")))?;
            all.push(named(arch)?);
            codes.split(',').try_for_each(|code| named(code).map(drop))?;
        }
        let codes =
            self.codes.iter().map(|code| named(code.trim_matches(['"', '[', ']']))).collect::<Result<Vec<_>, _>>()?;
        if all.is_empty() {
            all.push(codes.into_iter().min_by_key(|arch| arch.number).unwrap_or(Arch::DEFAULT_FOR_PTX));
        }
        all.sort_by_key(|arch| (arch.number, arch.suffix));
        all.dedup();
        Ok(all)
    }

    /// The settings of the device's compiler, without its architecture, macros and folders.
    pub fn device_settings(&self) -> Result<Settings, Failure> {
        let mut flags = self.device.clone();
        flags.extend(self.debugs_device.then(|| ["-lineinfo", "-O0"].map(str::to_owned)).into_iter().flatten());
        let mut words = self.ptxas.iter();
        while let Some(word) = words.next() {
            let (name, attached) = word
                .trim_start_matches('-')
                .split_once('=')
                .map_or((word.trim_start_matches('-'), None), |it| (it.0, Some(it.1)));
            let mut value = || attached.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
            match name {
                "v" | "verbose" => flags.push("-v".to_owned()),
                "maxrregcount" | "fmad" => flags.push(format!("-{name}={}", value())),
                "w" | "disable-warnings" | "Werror" | "warning-as-error" | "lineinfo" => flags.push(format!("-{name}")),
                // These tune or warn, and the driver's assembler has its own choices.
                "O0"
                | "O1"
                | "O2"
                | "O3"
                | "warn-spills"
                | "warn-on-spills"
                | "warn-lmem-usage"
                | "warn-on-local-memory-usage"
                | "warn-double-usage"
                | "suppress-stack-size-warning" => {}
                "O" | "opt-level" | "allow-expensive-optimizations" | "register-usage-level" => drop(value()),
                _ => {
                    return Err(Failure::Usage(format!(
                        "`-Xptxas {word}` is not supported: the driver assembles gpuc's PTX"
                    )));
                }
            }
        }
        let mut settings = gpuc_api_compile::environment::settings().map_err(Failure::Usage)?;
        for flag in &flags {
            settings.take_flag(flag, || None).map_err(|error| Failure::Usage(error.to_string()))?;
        }
        Ok(settings)
    }
}
