//! NVRTC's options. Those that nvcc has too come from the command's table of flags.

use std::iter::Peekable;
use std::sync::LazyLock;

use gpuc_api_compile::environment;
use gpuc_api_compile::{ErrorFormat, Settings, Warnings};

pub struct Options {
    pub settings: Settings,
    /// The architecture was named `sm_NN`, not `compute_NN`.
    pub wants_cubin: bool,
    pub log_format: ErrorFormat,
    pub time_file: Option<String>,
    pub trace_file: Option<String>,
    is_debug: bool,
    optimises_debug: bool,
}

#[derive(Clone, Copy)]
enum ValueKind {
    Nothing,
    Anything,
    Number,
    OneOf(&'static [&'static str]),
}

use ValueKind::{Anything, Nothing, Number, OneOf};

const BOOL: ValueKind = OneOf(&["true", "false"]);

/// Applies an option's value, or returns what is wrong with it.
type Apply = fn(&mut Options, &str) -> Result<(), String>;

struct KnownOption {
    /// The long name, and the short one if it differs.
    names: &'static [&'static str],
    takes: ValueKind,
    apply: Apply,
}

const fn option(names: &'static [&'static str], takes: ValueKind, apply: Apply) -> KnownOption {
    KnownOption { names, takes, apply }
}

/// An option that is accepted and has no effect: a hint, a permission, or a setting for a part that gpuc does not have.
/// It cannot change a correct program's result, a layout or a choice among overloads.
const fn without_effect(names: &'static [&'static str], takes: ValueKind) -> KnownOption {
    option(names, takes, |_, _| Ok(()))
}

fn set<T>(place: &mut T, value: T) -> Result<(), String> {
    *place = value;
    Ok(())
}

const OPTIONS: &[KnownOption] = &[
    option(&["device-as-default-execution-space", "default-device"], Nothing, |o, _| {
        set(&mut o.settings.device_by_default, true)
    }),
    option(&["minimal"], Nothing, |o, _| o.define("__CUDACC_RTC_MINIMAL__")),
    option(&["device-int128"], Nothing, |o, _| o.define("__CUDACC_RTC_INT128__")),
    option(&["builtin-move-forward"], BOOL, |o, on| o.keep_macro("__NV_BUILTIN_MOVE_FORWARD", on == "true")),
    option(&["builtin-initializer-list"], BOOL, |o, on| o.keep_macro("__NV_BUILTIN_INITIALIZER_LIST", on == "true")),
    option(&["device-c", "dc"], Nothing, |o, _| set(&mut o.settings.relocatable, true)),
    option(&["device-w", "dw"], Nothing, |o, _| set(&mut o.settings.relocatable, false)),
    option(&["relocatable-device-code", "rdc"], BOOL, |o, on| set(&mut o.settings.relocatable, on == "true")),
    option(&["extensible-whole-program", "ewp"], Nothing, |o, _| o.define("__CUDACC_EWP__")),
    option(&["device-debug", "G"], Nothing, |o, _| set(&mut o.is_debug, true)),
    option(&["dopt"], OneOf(&["on"]), |o, _| set(&mut o.optimises_debug, true)),
    option(&["ptxas-options", "Xptxas"], Anything, Options::take_assembler_flags),
    option(&["brief-diagnostics", "brief-diag"], BOOL, |o, on| {
        set(&mut o.log_format, if on == "true" { ErrorFormat::Short } else { ErrorFormat::Human })
    }),
    option(&["time"], Anything, |o, file| set(&mut o.time_file, Some(file.into()))),
    option(&["fdevice-time-trace"], Anything, |o, file| set(&mut o.trace_file, Some(file.into()))),
    option(&["device-stack-protector"], BOOL, |_, on| match on {
        "true" => Err("gpuc has no stack protector, so it lacks --device-stack-protector=true".into()),
        _ => Ok(()),
    }),
    without_effect(&["Ofast-compile", "Ofc"], OneOf(&["0", "min", "mid", "max"])),
    without_effect(&["extra-device-vectorization"], Nothing),
    without_effect(&["restrict"], Nothing),
    without_effect(&["fno-signed-zeros"], Nothing),
    without_effect(&["ffinite-math-only"], Nothing),
    without_effect(&["modify-stack-limit"], BOOL),
    without_effect(&["gen-opt-lto"], Nothing),
    without_effect(&["jump-table-density", "jtd"], Number),
    without_effect(&["no-cache"], Nothing),
    without_effect(&["frandom-seed"], Anything),
    without_effect(&["use-bundled-headers"], Anything),
    without_effect(&["no-source-include"], Nothing),
    without_effect(&["pch"], Nothing),
    without_effect(&["create-pch"], Anything),
    without_effect(&["use-pch"], Anything),
    without_effect(&["pch-dir"], Anything),
    without_effect(&["pch-verbose"], BOOL),
    without_effect(&["pch-messages"], BOOL),
    without_effect(&["instantiate-templates-in-pch"], BOOL),
    without_effect(&["Wreorder"], Nothing),
    without_effect(&["Wconversion"], Nothing),
    without_effect(&["fmax-errors"], Number),
    // This only permits a type. gpuc refuses the type itself where it is used.
    without_effect(&["device-float128"], Nothing),
    without_effect(&["optimization-info", "opt-info"], Anything),
    without_effect(&["display-error-number", "err-no"], Nothing),
    without_effect(&["no-display-error-number", "no-err-no"], Nothing),
    without_effect(&["diag-error"], Anything),
    without_effect(&["diag-suppress"], Anything),
    without_effect(&["diag-warn"], Anything),
    without_effect(&["split-compile"], Number),
    without_effect(&["fdevice-syntax-only"], Nothing),
    without_effect(&["simt-only"], Nothing),
    without_effect(&["diagnose-implicit-tile-var"], Nothing),
    without_effect(&["utf-8"], Nothing),
];

/// Each asks for an output in one of NVIDIA's own intermediate languages.
const REFUSED: &[&str] =
    &["dlink-time-opt", "dlto", "optix-ir", "tile-preview", "enable-tile", "tile-only", "default-tile"];

/// The options of ptxas that mean the same as the compile flag of that name.
const ASSEMBLER_FLAGS: &[&str] = &["v", "verbose", "maxrregcount", "fmad", "lineinfo", "generate-line-info"];

/// The other options of ptxas that are accepted. None can change a result.
const ASSEMBLER_HINTS: &[KnownOption] = &[
    without_effect(&["opt-level", "O"], OneOf(&["0", "1", "2", "3", "4"])),
    without_effect(&["O0", "O1", "O2", "O3", "O4"], Nothing),
    without_effect(&["Ofast-compile", "Ofc"], OneOf(&["0", "min", "mid", "max"])),
    without_effect(&["allow-expensive-optimizations"], BOOL),
    without_effect(&["register-usage-level", "regUsageLevel"], Number),
    without_effect(&["split-compile"], Number),
    // Only the defaults. Another cache policy changes which stores a load can see.
    without_effect(&["def-load-cache", "dlcm"], OneOf(&["ca"])),
    without_effect(&["def-store-cache", "dscm"], OneOf(&["wb"])),
    without_effect(&["disable-warnings", "w"], Nothing),
    without_effect(&["warning-as-error", "Werror"], Nothing),
    without_effect(&["warn-on-spills", "warn-spills"], Nothing),
    without_effect(&["warn-on-local-memory-usage", "warn-lmem-usage"], Nothing),
    without_effect(&["warn-on-double-precision-use", "warn-double-usage"], Nothing),
    without_effect(&["suppress-stack-size-warning"], Nothing),
];

const WARNING_KINDS: &[&str] = &["all-warnings", "reorder", "deprecated-declarations", "conversion"];

/// The environment is read once, as the driver reads it once.
static INITIAL_SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(environment::compile_settings);

impl Options {
    pub fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Result<Options, String> {
        let mut options = Options {
            settings: INITIAL_SETTINGS.clone()?,
            wants_cubin: false,
            log_format: ErrorFormat::Human,
            time_file: None,
            trace_file: None,
            is_debug: false,
            optimises_debug: false,
        };
        if cfg!(windows) {
            options.take("-abi=windows", &mut std::iter::empty().peekable())?;
        }
        options.settings.is_nvrtc = true;
        options.define("__CUDACC_RTC__")?;
        let mut words = words.map(str::trim).peekable();
        while let Some(word) = words.next() {
            options.take(word, &mut words)?;
        }
        if options.settings.preprocess_only {
            return Err("NVRTC gives no preprocessed text, so it lacks -E".into());
        }
        if options.settings.relocatable {
            options.define("__CUDACC_RDC__")?;
        }
        if options.is_debug {
            options.define("__CUDACC_DEBUG__")?;
            let flags = if options.optimises_debug { "-lineinfo" } else { "-lineinfo -O0" };
            for flag in flags.split(' ') {
                let _ = options.settings.take_flag(flag, || None);
            }
        }
        Ok(options)
    }

    fn define(&mut self, name: &str) -> Result<(), String> {
        self.settings.defines.push(name.into());
        Ok(())
    }

    /// Keeps or removes a predefined macro.
    fn keep_macro(&mut self, name: &str, is_kept: bool) -> Result<(), String> {
        self.settings.undefines.retain(|removed| removed != name);
        self.settings.undefines.extend((!is_kept).then(|| name.into()));
        Ok(())
    }

    fn take<'a>(&mut self, word: &'a str, rest: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<(), String> {
        let unknown = || format!("unrecognized option {word} found");
        let (name, attached) = name_and_value(word).ok_or_else(unknown)?;
        if let Some(known) = OPTIONS.iter().find(|known| known.names.contains(&name)) {
            let value = value_for(known.takes, attached, rest).map_err(|wanted| format!("{word} takes {wanted}"))?;
            return (known.apply)(self, value);
        }
        let mut next = None;
        match name {
            _ if REFUSED.contains(&name) => return Err(format!("gpuc gives only PTX and cubins, so it lacks {word}")),
            "Werror" | "warning-as-error" => return self.take_warning_kinds(attached, rest),
            "I" if attached.or(rest.peek().copied()).is_none_or(str::is_empty) => return Ok(()),
            "arch" | "gpu-architecture" => {
                self.wants_cubin = attached.or(rest.peek().copied()).is_some_and(|arch| arch.starts_with("sm_"))
            }
            // A flag and its value may come as one word, such as `-I folder`.
            _ => next = word.split_once(' ').filter(|(flag, _)| matches!(*flag, "-I" | "-D" | "-U")),
        }
        let flag = next.map_or(word, |(flag, _)| flag);
        let value = || next.map(|(_, value)| value.trim_start()).or_else(|| rest.next()).map(str::to_owned);
        self.settings.take_flag(flag, value).map_err(|fault| fault.to_string())?.then_some(()).ok_or_else(unknown)
    }

    fn take_warning_kinds<'a>(
        &mut self,
        attached: Option<&'a str>,
        rest: &mut Peekable<impl Iterator<Item = &'a str>>,
    ) -> Result<(), String> {
        for kind in
            attached.or_else(|| rest.next_if(|word| !word.starts_with('-'))).unwrap_or("all-warnings").split(',')
        {
            if !WARNING_KINDS.contains(&kind) {
                return Err(format!("--warning-as-error takes {}", WARNING_KINDS.join(", ")));
            }
            if kind == "all-warnings" {
                self.settings.warnings = Warnings::AreErrors;
            }
        }
        Ok(())
    }

    /// Applies `-Xptxas`. The driver assembles the PTX and cannot be given options, so an option is honoured only if
    /// the PTX or the log can express it.
    fn take_assembler_flags(&mut self, flags: &str) -> Result<(), String> {
        let mut words = flags.split([' ', ',']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let lacking = || format!("gpuc runs no ptxas, and cannot honour its option {word}");
            let (name, attached) = name_and_value(word).ok_or_else(lacking)?;
            if ASSEMBLER_FLAGS.contains(&name) {
                self.settings.take_flag(word, || words.next().map(str::to_owned)).map_err(|fault| fault.to_string())?;
            } else {
                let hint = ASSEMBLER_HINTS.iter().find(|hint| hint.names.contains(&name)).ok_or_else(lacking)?;
                value_for(hint.takes, attached, &mut words).map_err(|_| lacking())?;
            }
        }
        Ok(())
    }
}

/// An option's name without its dashes, and what follows its `=`.
fn name_and_value(word: &str) -> Option<(&str, Option<&str>)> {
    let bare = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    Some(bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value))))
}

/// Returns the option's value, or a description of the value that was expected.
fn value_for<'a>(
    takes: ValueKind,
    attached: Option<&'a str>,
    rest: &mut impl Iterator<Item = &'a str>,
) -> Result<&'a str, String> {
    let mut value = || attached.or_else(|| rest.next());
    match takes {
        Nothing => attached.map_or(Ok(""), |_| Err("no value".into())),
        Anything => value().ok_or_else(|| "a value".into()),
        Number => value().filter(|text| text.parse::<u32>().is_ok()).ok_or_else(|| "a number".into()),
        OneOf(choices) => value().filter(|text| choices.contains(text)).ok_or_else(|| choices.join(" or ")),
    }
}
