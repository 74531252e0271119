//! The table of nvcc's flags.

use std::path::PathBuf;

use crate::options::{Options, Phase, Runtime};

type Outcome = Result<(), String>;

#[derive(Clone, Copy)]
pub enum Action {
    Phase(Phase),
    Switch(fn(&mut Options)),
    Value(fn(&mut Options, &str) -> Outcome),
    /// Commas separate several values.
    List(fn(&mut Options, &str) -> Outcome),
    /// The flag, or its value, goes to the device's compiler as it is.
    Device {
        has_value: bool,
    },
    /// The flag changes no result: it tunes NVIDIA's own tools, or allows what gpuc always does.
    Harmless {
        has_value: bool,
    },
    /// The flag would change the result, and gpuc lacks it. This says what it asks for.
    Lacking(&'static str),
}

pub struct Flag {
    /// The name after two dashes, and that after one.
    pub names: [&'static str; 2],
    pub action: Action,
}

const fn flag(long: &'static str, short: &'static str, action: Action) -> Flag {
    Flag { names: [long, short], action }
}

fn add<T: for<'a> From<&'a str>>(list: &mut Vec<T>, text: &str) -> Outcome {
    list.push(text.into());
    Ok(())
}

fn set<T: for<'a> From<&'a str>>(place: &mut Option<T>, text: &str) -> Outcome {
    *place = Some(text.into());
    Ok(())
}

fn choose<T: Copy>(place: &mut T, text: &str, choices: &[(&str, T)]) -> Outcome {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    *place = choices.iter().find(|choice| choice.0 == text).ok_or_else(|| format!("expected one of {}", names()))?.1;
    Ok(())
}

/// nvcc passes such a value through a shell, so it may hold several words.
fn words(text: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(text).ok_or("a quotation is not closed")?;
    let split = |word: String| match word.starts_with('-') && word.contains(" -") {
        true => word.split_whitespace().map(str::to_owned).collect(),
        false => vec![word],
    };
    Ok(words.into_iter().flat_map(split).collect())
}

fn add_linker_words(options: &mut Options, text: &str) -> Outcome {
    options.linker.extend(words(text)?.into_iter().flat_map(|word| ["-Xlinker".to_owned(), word]));
    Ok(())
}

fn add_ptxas_words(options: &mut Options, text: &str) -> Outcome {
    options.ptxas.extend(words(text)?);
    Ok(())
}

fn set_standard(options: &mut Options, text: &str) -> Outcome {
    let year = text.strip_prefix("c++").filter(|year| matches!(*year, "03" | "11" | "14" | "17" | "20"));
    set(&mut options.standard, year.ok_or("expected c++03, c++11, c++14, c++17 or c++20")?)
}

fn set_stream(options: &mut Options, text: &str) -> Outcome {
    let mut is_per_thread = false;
    choose(&mut is_per_thread, text, &[("legacy", false), ("null", false), ("per-thread", true)])?;
    options.preprocessor.extend(is_per_thread.then(|| "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1".to_owned()));
    Ok(())
}

fn make_errors(options: &mut Options, kind: &str) -> Outcome {
    match kind {
        "all-warnings" => options.device.push("-Werror".to_owned()),
        "reorder" | "deprecated-declarations" => return add(&mut options.host, &format!("-Werror={kind}")),
        // A call from device code to the host is always an error, and gpuc gives no warning of the other kinds.
        "cross-execution-space-call"
        | "default-stream-launch"
        | "missing-launch-bounds"
        | "ext-lambda-captures-this" => return Ok(()),
        _ => return Err("expected all-warnings, or a kind of warning that nvcc knows".into()),
    }
    add(&mut options.host, "-Werror")
}

const SWITCH: Action = Action::Harmless { has_value: false };
const VALUE: Action = Action::Harmless { has_value: true };
const TRUTH: &[(&str, bool)] = &[("true", true), ("false", false)];

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    flag("compile", "c", Action::Phase(Phase::Compile)),
    flag("device-c", "dc", Action::Switch(|o| (o.phases, o.is_relocatable) = (vec![Phase::Compile], true))),
    flag("device-w", "dw", Action::Switch(|o| (o.phases, o.is_relocatable) = (vec![Phase::Compile], false))),
    flag("device-link", "dlink", Action::Phase(Phase::DeviceLink)),
    flag("link", "link", Action::Phase(Phase::Link)),
    flag("lib", "lib", Action::Phase(Phase::Archive)),
    flag("run", "run", Action::Phase(Phase::Run)),
    flag("ptx", "ptx", Action::Phase(Phase::Ptx)),
    flag("cubin", "cubin", Action::Phase(Phase::Cubin)),
    flag("fatbin", "fatbin", Action::Phase(Phase::Fatbin)),
    flag("preprocess", "E", Action::Phase(Phase::Preprocess)),
    flag("help", "h", Action::Phase(Phase::Help)),
    flag("version", "V", Action::Phase(Phase::Version)),
    flag("list-gpu-arch", "arch-ls", Action::Phase(Phase::List("compute"))),
    flag("list-gpu-code", "code-ls", Action::Phase(Phase::List("sm"))),

    flag("generate-dependencies", "M", Action::Switch(|o| o.list_dependencies("-M"))),
    flag("generate-nonsystem-dependencies", "MM", Action::Switch(|o| o.list_dependencies("-MM"))),
    flag("generate-dependencies-with-compile", "MD", Action::Switch(|o| o.dependencies.kind = Some("-MD"))),
    flag("generate-nonsystem-dependencies-with-compile", "MMD", Action::Switch(|o| o.dependencies.kind = Some("-MMD"))),
    flag("generate-dependency-targets", "MP", Action::Switch(|o| o.dependencies.has_phony_targets = true)),
    flag("dependency-output", "MF", Action::Value(|o, file| set(&mut o.dependencies.file, file))),
    flag("dependency-target-name", "MT", Action::Value(|o, name| set(&mut o.dependencies.target, name))),

    flag("output-file", "o", Action::Value(|o, file| set(&mut o.output, file))),
    flag("output-directory", "odir", Action::Value(|o, folder| set(&mut o.output_folder, folder))),
    flag("x", "x", Action::Value(|o, kind| choose(&mut o.language, kind, &[("c", "c"), ("c++", "cpp"), ("cu", "cu")]))),
    flag("include-path", "I", Action::List(|o, folder| add(&mut o.preprocessor, &format!("-I{}", folder.trim_matches('"'))))),
    flag("system-include", "isystem", Action::List(|o, folder| add(&mut o.preprocessor, &format!("-isystem{}", folder.trim_matches('"'))))),
    flag("define-macro", "D", Action::List(|o, text| add(&mut o.preprocessor, &format!("-D{text}")))),
    flag("undefine-macro", "U", Action::List(|o, name| add(&mut o.preprocessor, &format!("-U{name}")))),
    flag("pre-include", "include", Action::List(|o, file| add(&mut o.pre_includes, file))),
    flag("library", "l", Action::List(|o, name| add(&mut o.linker, &format!("-l{name}")))),
    flag("library-path", "L", Action::List(|o, folder| add(&mut o.linker, &format!("-L{}", folder.trim_matches('"'))))),
    flag("compiler-bindir", "ccbin", Action::Value(|o, path| set::<PathBuf>(&mut o.compiler, path))),
    flag("archiver-binary", "arbin", Action::Value(|o, path| set::<PathBuf>(&mut o.archiver, path))),
    flag("compiler-options", "Xcompiler", Action::List(|o, text| words(text).map(|words| o.host.extend(words)))),
    flag("linker-options", "Xlinker", Action::List(add_linker_words)),
    flag("archive-options", "Xarchive", Action::List(|o, text| words(text).map(|words| o.archive.extend(words)))),
    flag("ptxas-options", "Xptxas", Action::List(add_ptxas_words)),
    flag("run-args", "run-args", Action::List(|o, text| add(&mut o.run_arguments, text))),
    flag("cudart", "cudart", Action::Value(|o, kind| choose(&mut o.runtime, kind, &[("static", Runtime::Static), ("shared", Runtime::Shared), ("none", Runtime::None)]))),
    flag("shared", "shared", Action::Switch(|o| o.linker.push("-shared".into()))),
    flag("no-device-link", "nodlink", Action::Switch(|o| o.skips_device_link = true)),

    flag("optimize", "O", Action::Value(|o, level| add(&mut o.host, &format!("-O{level}")))),
    flag("debug", "g", Action::Switch(|o| o.host.push("-g".into()))),
    flag("profile", "pg", Action::Switch(|o| o.host.push("-pg".into()))),
    flag("no-exceptions", "noeh", Action::Switch(|o| o.host.push("-fno-exceptions".into()))),
    flag("stdlib", "stdlib", Action::Value(|o, name| add(&mut o.host, &format!("-stdlib={name}")))),
    flag("ftemplate-depth", "ftemplate-depth", Action::Value(|o, depth| add(&mut o.host, &format!("-ftemplate-depth={depth}")))),
    flag("Wreorder", "Wreorder", Action::Switch(|o| o.host.push("-Wreorder".into()))),
    flag("Wconversion", "Wconversion", Action::Switch(|o| o.host.push("-Wconversion".into()))),
    flag("Wno-deprecated-declarations", "Wno-deprecated-declarations", Action::Switch(|o| o.host.push("-Wno-deprecated-declarations".into()))),
    flag("Werror", "Werror", Action::List(make_errors)),
    flag("disable-warnings", "w", Action::Switch(|o| [&mut o.host, &mut o.device].into_iter().for_each(|flags| flags.push("-w".into())))),
    flag("std", "std", Action::Value(set_standard)),
    flag("machine", "m", Action::Value(|_, bits| choose(&mut (), bits, &[("64", ())]))),
    flag("default-stream", "default-stream", Action::Value(set_stream)),
    flag("extended-lambda", "extended-lambda", Action::Switch(|o| o.has_extended_lambdas = true)),
    flag("expt-extended-lambda", "expt-extended-lambda", Action::Switch(|o| o.has_extended_lambdas = true)),
    flag("expt-relaxed-constexpr", "expt-relaxed-constexpr", Action::Switch(|o| o.has_relaxed_constexpr = true)),

    flag("gpu-architecture", "arch", Action::Value(|o, name| set(&mut o.arch, name))),
    flag("gpu-code", "code", Action::List(|o, name| add(&mut o.codes, name))),
    flag("generate-code", "gencode", Action::Value(|o, text| add(&mut o.generated, text))),
    flag("relocatable-device-code", "rdc", Action::Value(|o, truth| choose(&mut o.is_relocatable, truth, TRUTH))),
    flag("device-debug", "G", Action::Switch(|o| o.debugs_device = true)),
    flag("resource-usage", "res-usage", Action::Switch(|o| o.device.push("-v".into()))),
    flag("generate-line-info", "lineinfo", Action::Device { has_value: false }),
    flag("use_fast_math", "use_fast_math", Action::Device { has_value: false }),
    flag("maxrregcount", "maxrregcount", Action::Device { has_value: true }),
    flag("ftz", "ftz", Action::Device { has_value: true }),
    flag("prec-div", "prec-div", Action::Device { has_value: true }),
    flag("prec-sqrt", "prec-sqrt", Action::Device { has_value: true }),
    flag("fmad", "fmad", Action::Device { has_value: true }),

    flag("verbose", "v", Action::Switch(|o| o.is_verbose = true)),
    flag("dryrun", "dryrun", Action::Switch(|o| (o.is_verbose, o.is_dry) = (true, true))),
    flag("keep", "keep", Action::Switch(|o| o.keeps = true)),
    flag("save-temps", "save-temps", Action::Switch(|o| o.keeps = true)),
    flag("keep-dir", "keep-dir", Action::Value(|o, folder| set(&mut o.keep_folder, folder))),
    flag("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Action::Switch(|o| o.forwards_unknown = true)),
    flag("forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Action::Switch(|o| o.forwards_unknown = true)),
    flag("forward-unknown-opts", "forward-unknown-opts", Action::Switch(|o| o.forwards_unknown = true)),
    flag("gpuc-toolkit", "gpuc-toolkit", Action::Value(|o, folder| set(&mut o.toolkit, folder))),

    flag("allow-unsupported-compiler", "allow-unsupported-compiler", SWITCH),
    flag("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", SWITCH),
    flag("Wdefault-stream-launch", "Wdefault-stream-launch", SWITCH),
    flag("Wmissing-launch-bounds", "Wmissing-launch-bounds", SWITCH),
    flag("Wext-lambda-captures-this", "Wext-lambda-captures-this", SWITCH),
    flag("display-error-number", "err-no", SWITCH),
    flag("no-display-error-number", "no-err-no", SWITCH),
    flag("brief-diagnostics", "brief-diag", VALUE),
    flag("diag-suppress", "diag-suppress", VALUE),
    flag("diag-warn", "diag-warn", VALUE),
    flag("Xcudafe", "Xcudafe", VALUE),
    flag("ftemplate-backtrace-limit", "ftemplate-backtrace-limit", VALUE),
    flag("fmax-errors", "fmax-errors", VALUE),
    flag("optimization-info", "opt-info", VALUE),
    flag("threads", "t", VALUE),
    flag("jobserver", "jobserver", SWITCH),
    flag("split-compile", "split-compile", VALUE),
    flag("split-compile-extended", "split-compile-extended", VALUE),
    flag("Ofast-compile", "Ofc", VALUE),
    flag("dopt", "dopt", VALUE),
    flag("dlink-time-opt", "dlto", SWITCH),
    flag("extra-device-vectorization", "extra-device-vectorization", SWITCH),
    flag("restrict", "restrict", SWITCH),
    flag("jump-table-density", "jtd", VALUE),
    flag("source-in-ptx", "src-in-ptx", SWITCH),
    flag("no-compress", "no-compress", SWITCH),
    flag("compress-mode", "compress-mode", VALUE),
    flag("Xfatbin", "Xfatbin", VALUE),
    flag("nvlink-options", "Xnvlink", VALUE),
    flag("cudadevrt", "cudadevrt", VALUE),
    flag("frandom-seed", "frandom-seed", VALUE),
    flag("objdir-as-tempdir", "objtemp", SWITCH),
    flag("use-local-env", "use-local-env", SWITCH),
    flag("utf-8", "utf-8", SWITCH),
    flag("static-global-template-stub", "static-global-template-stub", VALUE),
    flag("device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", VALUE),

    flag("cuda", "cuda", Action::Lacking("the host's source by itself")),
    flag("optix-ir", "optix-ir", Action::Lacking("OptiX IR")),
    flag("ltoir", "ltoir", Action::Lacking("NVIDIA's link-time IR")),
    flag("entries", "e", Action::Lacking("a choice of kernels in a whole program")),
    flag("keep-device-functions", "keep-device-functions", Action::Lacking("device functions that no kernel calls")),
    flag("extensible-whole-program", "ewp", Action::Lacking("extensible whole programs")),
    flag("relocatable-link", "r", Action::Lacking("a partial link")),
    flag("no-align-double", "no-align-double", Action::Lacking("another alignment of `double`")),
    flag("diag-error", "diag-error", Action::Lacking("nvcc's numbered diagnostics")),
];
