//! Links compiled code with the cubins among the inputs.

use std::collections::HashSet;

use gpuc_backend_sass::Compiled;
use gpuc_base::{Code, Diagnostic, Span};
use gpuc_isa_cubin::Cubin;
use gpuc_middle::{Linkage, Module};

use super::resources::{Resources, measure};
use super::{input_error, toolchain};
use crate::job::Job;
use crate::source_name;

/// Whether a name that the user gave means this symbol.
pub(super) fn means(entry: &str, symbol: &str) -> bool {
    entry == symbol || source_name(symbol).as_deref() == Some(entry)
}

/// Applies `-e` to machine code. Only the kernels' symbols are known there.
pub(super) fn select(job: &mut Job, cubins: &mut [Cubin]) -> Option<()> {
    let entries = &job.settings.entries;
    let kernels = || cubins.iter().flat_map(Cubin::kernels);
    if let Some(unknown) = entries.iter().find(|entry| !kernels().any(|kernel| means(entry, &kernel.name))) {
        return job.fail(Diagnostic::error(Code::UnknownName, Span::NONE, format!("there is no kernel `{unknown}`")));
    }
    for cubin in cubins.iter_mut().filter(|_| !entries.is_empty()) {
        toolchain(cubin.arch).keep_kernels(cubin, &|symbol| entries.iter().any(|entry| means(entry, symbol)));
    }
    Some(())
}

/// Keeps the routines and variables that machine code refers to.
pub(super) fn export_referenced(mut module: Module, others: &[Cubin]) -> Module {
    let in_code = others.iter().flat_map(|cubin| &cubin.functions).flat_map(|function| &function.relocations);
    let in_data = others.iter().flat_map(|cubin| &cubin.segments).flat_map(|segment| &segment.relocations);
    let named: HashSet<&str> = in_code.chain(in_data).map(|relocation| relocation.symbol.as_str()).collect();
    let functions = module.functions.values_mut().map(|function| (&function.name, &mut function.linkage));
    for (name, linkage) in
        functions.chain(module.globals.values_mut().map(|global| (&global.name, &mut global.linkage)))
    {
        if matches!(*linkage, Linkage::Linkable | Linkage::Weak) && named.contains(name.as_str()) {
            *linkage = Linkage::Exported;
        }
    }
    module
}

pub(crate) fn link(job: &mut Job, module: Option<Module>, others: Vec<Cubin>) -> Option<Cubin> {
    let (cubin, resources) = link_and_measure(job, module, others)?;
    if job.settings.verbose {
        job.report.extend(resources.iter().map(Resources::to_string));
    }
    Some(cubin)
}

/// Compiles `module`, which must be optimised already, links it with the cubins, and measures each function.
pub(crate) fn link_and_measure(
    job: &mut Job,
    module: Option<Module>,
    others: Vec<Cubin>,
) -> Option<(Cubin, Vec<Resources>)> {
    if let Some(other) =
        others.iter().find(|other| module.is_some() && other.arch.is_fermi() != job.options.arch.is_fermi())
    {
        let error = input_error(format!(
            "the sources are compiled for {}, and the machine code is for {}",
            job.options.arch, other.arch
        ));
        return job.fail(error.help(format!("add `-arch {}`", other.arch)));
    }
    if job.options.arch.instruction_set().is_none() && module.is_some() {
        return job.fail(super::no_instruction_set(job.options.arch));
    }
    let is_joined = usize::from(module.is_some()) + others.len() > 1;
    let mut others = others.into_iter();
    let Compiled { mut cubin, spills, imports } = match module {
        Some(module) => toolchain(job.options.arch).compile(job, module)?,
        None => Compiled { cubin: others.next()?, spills: Vec::new(), imports: Vec::new() },
    };
    let tools = toolchain(cubin.arch);
    let linked = others.try_for_each(|mut other| {
        // Code that never accesses global memory works with either width of address.
        if !tools.has_generic_addresses(&other) {
            other.address_size = cubin.address_size;
        }
        cubin.merge(other)
    });
    if let Err(error) = linked.and_then(|()| tools.resolve_calls(&mut cubin, is_joined || !spills.is_empty())) {
        return job.fail(input_error(format!("cannot link: {error}")));
    }
    if let Some(name) = tools.undefined_call(&cubin) {
        let span = imports.iter().find(|(import, _)| import == name).map(|&(_, span)| span);
        // Code from NVIDIA's compiler may call routines of the driver that gpuc does not know. Their names start with
        // `__`.
        if span.is_some() || !name.starts_with("__") {
            return job.fail(Diagnostic::error(
                Code::Undefined,
                span.unwrap_or_default(),
                format!("`{name}` is called, and never defined"),
            ));
        }
    }
    let resources = measure(&cubin, &spills);
    Some((cubin, resources))
}
