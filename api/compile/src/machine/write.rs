//! Makes the outputs that are machine code, or that are made from it.

use std::path::Path;

use gpuc_base::{Arch, Code, Diagnostic, Span};
use gpuc_frontend::Files;
use gpuc_isa_cubin::{Cubin, fatbin};
use gpuc_middle::Module;

use super::link::{export_referenced, link, select};
use super::read::{extract, read};
use super::{ListingStyle, input_error, toolchain};
use crate::job::Job;
use crate::{Emit, Kind, Native, Source, foreign};

/// Builds the output when it, or one of the inputs, is machine code. `machine` holds those inputs, and `module` is the
/// unoptimised IR of all the others.
pub(crate) fn build(job: &mut Job, module: Option<Module>, machine: &[&Source], emit: Emit) -> Option<Vec<u8>> {
    let changes_cubin = emit == Emit::Cubin && !job.settings.entries.is_empty();
    let reads_code = changes_cubin || emit == Emit::Sass || emit.is_graph();
    match (machine, emit) {
        ([source], _) if module.is_none() && source.kind == Kind::Fatbin && !reads_code => {
            return extract(job, source, emit);
        }
        ([source], _) if module.is_none() && job.settings.raw && source.kind != Kind::Fatbin => {
            return translate_raw(job, source, emit);
        }
        ([source, ..], Emit::Ptx | Emit::Ir) => {
            let error = input_error(format!(
                "`{}` is machine code, which cannot become {}",
                source.name,
                emit.name().to_uppercase()
            ));
            return job.fail(error.help("use `--emit cubin` or `--emit sass`"));
        }
        _ => {}
    }
    let others: Vec<Option<Cubin>> = machine.iter().map(|source| read(job, source)).collect();
    let mut others: Vec<Cubin> = others.into_iter().collect::<Option<_>>()?;
    let module = match module {
        Some(module) => Some(job.optimise(export_referenced(module, &others))?),
        None => select(job, &mut others).map(|()| None)?,
    };
    if emit == Emit::Fatbin {
        return bundle(job, module, others);
    }
    let cubin = link(job, module, others)?;
    match (emit, job.settings.raw) {
        (Emit::Cfg | Emit::Dfg, _) => graphs(job, &cubin, emit),
        (Emit::Sass, false) => {
            let style = ListingStyle { sources: &source_texts(job, &cubin), ..ListingStyle::of(job) };
            Some(toolchain(cubin.arch).disassemble(&cubin, style).into_bytes())
        }
        (_, false) => Some(cubin.write()),
        (_, true) => {
            raw_output(job, cubin.arch, cubin.functions.into_iter().flat_map(|function| function.code).collect(), emit)
        }
    }
}

fn graphs(job: &mut Job, cubin: &Cubin, emit: Emit) -> Option<Vec<u8>> {
    let tools = toolchain(cubin.arch);
    let graph = |function| if emit == Emit::Cfg { Ok(tools.control_flow(function)) } else { tools.data_flow(function) };
    match cubin.functions.iter().map(graph).collect::<Result<Vec<_>, _>>() {
        Ok(graphs) => Some(gpuc_graph::dot(&graphs).into_bytes()),
        Err(message) => job.fail(Diagnostic::error(Code::Limit, Span::NONE, message)),
    }
}

/// The text of each source that the cubin's line table names. A cubin may name any file, so a file that is not part of
/// this compile is read only if `-lineinfo` was given.
fn source_texts(job: &Job, cubin: &Cubin) -> Vec<Option<String>> {
    let text = |name: &String| {
        let known = job.sources.files().find(|(_, file)| file.name == **name).map(|(_, file)| file.text.to_string());
        let path = Some(Path::new(name)).filter(|path| job.options.line_info && path.is_file());
        known.or_else(|| job.settings.read(path?).ok())
    };
    cubin.files.iter().map(text).collect()
}

/// Assembles or disassembles bare code, which has no cubin around it.
fn translate_raw(job: &mut Job, source: &Source, emit: Emit) -> Option<Vec<u8>> {
    let arch = job.options.arch;
    if source.kind == Kind::Cubin {
        return raw_output(job, arch, source.bytes.clone(), emit);
    }
    let file = job.add_text(source)?;
    let code = toolchain(arch).assemble_raw(job, file)?;
    raw_output(job, arch, code, emit)
}

fn raw_output(job: &mut Job, arch: Arch, code: Vec<u8>, emit: Emit) -> Option<Vec<u8>> {
    if emit != Emit::Sass {
        return Some(code);
    }
    match toolchain(arch).disassemble_raw(&code, ListingStyle::of(job)) {
        Ok(listing) => Some(listing.into_bytes()),
        Err(message) => job.fail(input_error(message)),
    }
}

/// Runs `build`, unless gpuc is to give the device PTX, or may and the back end fails. Then the result is `Some(None)`.
pub(crate) fn unless_ptx_will_do<T>(job: &mut Job, build: impl FnOnce(&mut Job) -> Option<T>) -> Option<Option<T>> {
    match job.settings.native_for(job.options.arch) {
        Native::Never => Some(None),
        Native::Always => build(job).map(Some),
        Native::WherePossible => {
            let known = job.diagnostics.as_slice().len();
            let built = build(job);
            if built.is_none() {
                job.diagnostics.split_off(known);
            }
            Some(built)
        }
    }
}

/// Makes a fatbin. It holds a cubin if the device is to have machine code, or if an input is machine code. It holds PTX
/// for later chips, unless an input is machine code.
fn bundle(job: &mut Job, module: Option<Module>, others: Vec<Cubin>) -> Option<Vec<u8>> {
    let arch = job.options.arch;
    let entry = |cubin: Cubin| fatbin::Entry {
        ptx: None,
        arch: cubin.arch,
        address_size: cubin.address_size,
        bytes: cubin.write(),
    };
    let module = match module {
        Some(module) if others.is_empty() => module,
        module => return Some(fatbin::write(&[entry(link(job, module, others)?)])),
    };
    let cubin = unless_ptx_will_do(job, |job| link(job, Some(module.clone()), others))?;
    let reported = job.report.len();
    let ptx = fatbin::Entry { arch, address_size: job.options.address_size, ..foreign::ptx_entry(&job.ptx(module)?) };
    if cubin.is_some() {
        job.report.truncate(reported);
    }
    Some(fatbin::write(&Vec::from_iter(cubin.map(entry).into_iter().chain([ptx]))))
}
