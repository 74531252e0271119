//! The entry points of a compile, and the order of its stages.

use gpuc_base::{Arch, Code, Diagnostic, Diagnostics, Options, Severity, SourceMap, Span};
use gpuc_middle::{Linkage, Module};

use crate::job::Job;
use crate::translate::translate;
use crate::{Emit, Kind, Messages, Settings, Source, host, machine};

#[derive(Debug)]
#[non_exhaustive]
pub struct Compilation {
    /// This is `None` if the compile had errors.
    pub output: Option<Vec<u8>>,
    pub messages: Messages,
    /// The report of each kernel's resources. It is empty unless `-v` was given.
    pub report: String,
    /// The symbol of each of the settings' name expressions.
    pub lowered_names: Vec<Option<String>>,
    /// Only [`compile_for_device`] gives this, when the output is a cubin.
    pub ptx: Option<LatePtx>,
}

/// An optimised module whose PTX is written only if someone asks for it.
#[derive(Debug)]
pub struct LatePtx {
    pub(crate) module: Module,
    pub(crate) sources: SourceMap,
    pub(crate) options: Options,
}

impl LatePtx {
    pub fn text(mut self) -> Option<String> {
        gpuc_middle::prepare(&mut self.module);
        gpuc_backend_ptx::emit(&mut self.module, &self.sources, &self.options, &mut Diagnostics::default())
    }
}

/// Compiles sources to a cubin if the device is to have machine code, and otherwise to PTX.
pub fn compile_for_device(inputs: &[Source], settings: &Settings) -> Compilation {
    let mut job = Job::new(settings, Arch::DEFAULT_FOR_PTX);
    job.prefers_cubin = !settings.preprocess_only && settings.targets_machine_code();
    compile_job(job, inputs, Emit::Ptx)
}

/// Compiles, assembles or disassembles the inputs, and links them into one module.
pub fn compile(inputs: &[Source], emit: Emit, settings: &Settings) -> Compilation {
    compile_job(Job::new(settings, Arch::default_for(emit.is_machine_code())), inputs, emit)
}

fn compile_job(mut job: Job, inputs: &[Source], emit: Emit) -> Compilation {
    let settings = job.settings;
    let output = if settings.preprocess_only { preprocess(&mut job, inputs) } else { build(&mut job, inputs, emit) };
    let report = std::mem::take(&mut job.report);
    let lowered_names = job.symbols.split_off(settings.entries.len());
    let ptx = job.late_ptx.take();
    let messages = job.finish();
    Compilation { output: output.filter(|_| !messages.has_errors()), messages, report, lowered_names, ptx }
}

/// Reports what a compile would report, without keeping its output, and the scheduling hazards of machine code.
pub fn check(inputs: &[Source], settings: &Settings) -> Messages {
    let has_machine_code = inputs.iter().any(|source| source.kind.is_machine_code());
    let emit = if has_machine_code || settings.targets_machine_code() { Emit::Cubin } else { Emit::Ptx };
    let mut job = Job::new(settings, Arch::default_for(has_machine_code));
    job.checks_hazards = true;
    if build_if(&mut job, inputs, emit, |_, _| Some(())).is_some() {
        for source in inputs {
            machine::check_image(&mut job, source);
        }
    }
    job.finish()
}

fn preprocess(job: &mut Job, inputs: &[Source]) -> Option<Vec<u8>> {
    let texts = inputs.iter().map(|source| match source.kind.language() {
        Some(language) => job.preprocess(source, language),
        None => job.fail(Diagnostic::error(Code::Input, Span::NONE, format!("`{}` has no preprocessor", source.name))),
    });
    Some(gpuc_base::bytes::to_bytes(&texts.collect::<Option<String>>()?).into_owned())
}

pub(crate) fn build(job: &mut Job, inputs: &[Source], emit: Emit) -> Option<Vec<u8>> {
    build_if(job, inputs, emit, refuse_lost_kernels)
}

/// The front end warns of a file whose only kernels are templates without an instance. If no other input has a kernel
/// either, the output would be useless, so the warning becomes an error.
fn refuse_lost_kernels(job: &mut Job, module: &Module) -> Option<()> {
    let has_warned = job.diagnostics.as_slice().iter().any(|warning| warning.code == Code::NoKernel);
    if !has_warned || module.functions.values().any(|function| function.is_kernel) {
        return Some(());
    }
    for mut diagnostic in job.diagnostics.split_off(0) {
        if diagnostic.code == Code::NoKernel {
            diagnostic.severity = Severity::Error;
        }
        job.diagnostics.push(diagnostic);
    }
    None
}

/// Builds the output. `accepts` sees the module as soon as the front end has read it, and can stop the build.
fn build_if(
    job: &mut Job,
    inputs: &[Source],
    emit: Emit,
    accepts: fn(&mut Job, &Module) -> Option<()>,
) -> Option<Vec<u8>> {
    let arch = job.options.arch;
    if matches!(emit, Emit::Cubin | Emit::Sass) && arch.instruction_set().is_none() {
        return job.fail(machine::no_instruction_set(arch));
    }
    if let [only] = inputs
        && only.kind == Kind::Fatbin
        && emit.is_graph()
        && let Some(ptx) = machine::ptx_without_cubin(job, only)
    {
        return build(job, &[ptx], emit);
    }
    let machine: Vec<&Source> = inputs.iter().filter(|source| source.kind.is_machine_code()).collect();
    job.describes_types = emit.is_host_code();
    let module = if machine.len() < inputs.len() { Some(job.read(inputs)?) } else { None };
    if let Some(module) = &module {
        accepts(job, module)?;
    }
    let mut module = if job.settings.relocatable { module.map(export_all) } else { module };
    if let Some(module) = &mut module {
        module.settle_linkage(job.settings.relocatable);
    }
    if emit.is_host_code() {
        host::build(job, inputs, module, &machine, emit)
    } else {
        translate(job, module, &machine, emit)
    }
}

pub(crate) fn export_all(mut module: Module) -> Module {
    let functions = module.functions.values_mut().filter(|function| function.has_body() && !function.built_in);
    let variables = module.globals.values_mut().map(|global| &mut global.linkage);
    let linkages = functions.map(|function| &mut function.linkage).chain(variables);
    for linkage in linkages.filter(|linkage| **linkage == Linkage::Linkable) {
        *linkage = Linkage::Exported;
    }
    module
}
