//! Compiles and links the device's half of a whole program, whose other half the host's compiler builds.

use std::path::Path;

use gpuc_base::{Arch, Code, Diagnostic, Severity};
use gpuc_frontend::{Compiled, Language, Request};
pub use gpuc_frontend::{HostHalf, HostSymbol, LambdaCaptures};
use gpuc_isa_cubin::fatbin;
use gpuc_middle::{Linkage, Module, Space};

use crate::compile::export_all;
use crate::entries::shown_name;
use crate::job::Job;
use crate::{Compilation, Emit, Kind, Messages, Native, Settings, Source, foreign};

const FROM_ANOTHER_FILE: &str = "to use a definition from another file, compile both with `-rdc=true`";
const FROM_ANOTHER_OBJECT: &str = "link the object that defines it too, compiled with `-rdc=true`";

#[derive(Default)]
pub struct DeviceHalf {
    /// This is `None` if there were errors.
    pub ptx: Option<String>,
    /// For each of the host's symbols, the name of that kernel or variable in the PTX.
    pub names: Vec<Option<String>>,
    pub lambdas: Vec<LambdaCaptures>,
    pub messages: Messages,
    /// What `-v` reports.
    pub report: String,
}

pub struct Unit<'a> {
    pub source: &'a Source,
    pub host: &'a HostHalf,
    /// Tells this source's file-local symbols from those of the others that it may be linked with.
    pub suffix: &'a str,
    /// The host's half has the lambdas' captures already, so a closure of another size is an error.
    pub has_captures: bool,
    /// No warnings are given about the headers in these.
    pub system_folders: &'a [&'a Path],
}

pub fn compile(unit: &Unit, settings: &Settings) -> DeviceHalf {
    let mut job = Job::new(settings, Arch::DEFAULT_FOR_PTX);
    let mut half = DeviceHalf::default();
    if let Some(Compiled { mut module, mut symbols, lambdas }) = read(&mut job, unit) {
        if settings.relocatable {
            module = export_all(module);
            make_unique(&mut module, &mut symbols, unit.suffix);
        }
        half = DeviceHalf { ptx: finish(&mut job, module, FROM_ANOTHER_FILE), names: symbols, lambdas, ..half };
    }
    for diagnostic in job.diagnostics.split_off(0) {
        let file = job.sources.file_of(diagnostic.span).map_or("", |file| &job.sources.file(file).name);
        if diagnostic.severity == Severity::Error
            || !unit.system_folders.iter().any(|it| Path::new(file).starts_with(it))
        {
            job.diagnostics.push(diagnostic);
        }
    }
    with_messages(half, job)
}

/// Links relocatable PTX into PTX that a driver can load.
pub fn link(inputs: &[Source], settings: &Settings) -> DeviceHalf {
    let mut job = Job::new(settings, Arch::DEFAULT_FOR_PTX);
    let ptx = job.read(inputs).and_then(|module| finish(&mut job, module, FROM_ANOTHER_OBJECT));
    with_messages(DeviceHalf { ptx, ..DeviceHalf::default() }, job)
}

/// Compiles PTX that gpuc has written to a cubin, or to a fatbin of that alone. Of the settings, only those of the back
/// end apply.
pub fn assemble(ptx: &str, name: &str, emit: Emit, settings: &Settings) -> Compilation {
    let Settings { native, options, relocatable, verbose, .. } = *settings;
    let settings =
        Settings { arch: foreign::target_of(ptx), native, options, relocatable, verbose, ..Settings::default() };
    crate::compile(&[Source::new(name, Kind::Ptx, ptx)], emit, &settings)
}

/// Makes the fatbin of a program from its PTX for each architecture, with machine code where the device is to have it.
pub fn fatbin(texts: &[impl AsRef<str>], name: &str, settings: &Settings) -> Result<Vec<u8>, Messages> {
    let mut entries = Vec::new();
    for text in texts.iter().map(AsRef::as_ref) {
        let ptx = foreign::ptx_entry(text);
        if settings.native_for(ptx.arch) != Native::Never {
            let Compilation { output, messages, .. } = assemble(text, name, Emit::Fatbin, settings);
            let made = output.and_then(|bytes| fatbin::read(&bytes).ok()).ok_or(messages)?;
            entries.extend(made.into_iter().filter(|entry| entry.ptx.is_none()));
        }
        entries.push(ptx);
    }
    Ok(fatbin::write(&entries))
}

fn with_messages(half: DeviceHalf, mut job: Job) -> DeviceHalf {
    let report = std::mem::take(&mut job.report);
    let messages = job.finish();
    DeviceHalf { ptx: half.ptx.filter(|_| !messages.has_errors()), messages, report, ..half }
}

fn read(job: &mut Job, unit: &Unit) -> Option<Compiled> {
    let file = job.add_text(unit.source)?;
    let request =
        Request { host: Some(unit.host), is_linked: job.settings.relocatable, ..job.request(Language::Cuda, &[]) };
    let compiled = gpuc_frontend::compile(&mut job.sources, file, &request, &mut job.diagnostics)?;
    for lambda in &compiled.lambdas {
        let differs = compiled.lambdas.iter().any(|other| other.number == lambda.number && other.names != lambda.names);
        if differs || unit.has_captures && !lambda.has_hosts_size {
            let message = if differs {
                "this lambda captures other variables in another instance of its function"
            } else {
                "what this lambda captures has one size on the host and another on the device"
            };
            let help = "list the captures, and keep them and their types apart from `__CUDA_ARCH__` and `if constexpr`";
            return job.fail(Diagnostic::error(Code::Unsupported, lambda.span, message).help(help));
        }
    }
    job.verify(&compiled.module, "the front end").map(|()| compiled)
}

/// The host finds kernels and variables by name, so a link must not have to rename one.
fn make_unique(module: &mut Module, symbols: &mut [Option<String>], suffix: &str) {
    let kernels =
        module.functions.values_mut().filter(|it| it.is_kernel).map(|it| (&mut it.is_file_local, &mut it.name));
    let exported = module.globals.values_mut().filter(|it| it.linkage == Linkage::Exported);
    for (is_file_local, name) in kernels.chain(exported.map(|it| (&mut it.is_file_local, &mut it.name))) {
        if std::mem::take(is_file_local) {
            let unique = format!("{name}_{suffix}");
            for symbol in symbols.iter_mut().flatten().filter(|symbol| *symbol == name) {
                symbol.clone_from(&unique);
            }
            *name = unique;
        }
    }
}

/// `help` goes with the error about a symbol that nothing defines.
fn finish(job: &mut Job, mut module: Module, help: &str) -> Option<String> {
    let is_relocatable = job.settings.relocatable;
    if !is_relocatable {
        for function in module.functions.values_mut().filter(|it| it.has_body() && !it.is_kernel) {
            function.linkage = Linkage::Internal;
        }
    }
    module.settle_linkage(is_relocatable);
    let module = job.optimise(module)?;
    if !is_relocatable {
        refuse_undefined(job, &module, help)?;
    }
    job.ptx(module)
}

fn refuse_undefined(job: &mut Job, module: &Module, help: &str) -> Option<()> {
    let functions =
        module.functions.values().filter(|it| !it.has_body() && !gpuc_base::DRIVER_ROUTINES.contains(&&*it.name));
    let variables = module.globals.values().filter(|it| it.linkage == Linkage::Imported && it.space != Space::Shared);
    let undefined = functions.map(|it| (shown_name(it), it.span)).chain(variables.map(|it| (&*it.name, it.span)));
    for (name, span) in undefined {
        let error =
            Diagnostic::error(Code::Undefined, span, format!("device code uses `{name}`, which it does not define"));
        job.diagnostics.push(error.help(help));
    }
    (!job.diagnostics.has_errors()).then_some(())
}
