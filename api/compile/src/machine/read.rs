//! Reads the inputs that are machine code: listings, cubins and fatbins.

use gpuc_base::{Arch, Code, Diagnostic, Severity, Span};
use gpuc_isa_cubin::{Cubin, ImageError, fatbin};

use super::{input_error, list_readable, no_instruction_set, toolchain};
use crate::job::Job;
use crate::runnable::entry_names;
use crate::{Emit, Kind, Source};

pub(crate) fn read(job: &mut Job, source: &Source) -> Option<Cubin> {
    let bytes = match source.kind {
        Kind::Sass => {
            let file = job.add_text(source)?;
            let named = gpuc_isa_listing::named_arch(job.sources.file(file));
            let arch = named.into_iter().chain(job.settings.arch).find(|arch| arch.instruction_set().is_some());
            if arch.is_none() && gpuc_isa_listing::has_control_fields(job.sources.file(file)) {
                let error = input_error(format!("`{}` names no architecture that gpuc assembles for", source.name));
                return job.fail(error.help(format!("start it with `.arch` and one of {}", list_readable("or"))));
            }
            let arch = arch.unwrap_or(Arch::DEFAULT_FOR_MACHINE_CODE);
            return toolchain(arch).assemble(job, file, arch);
        }
        Kind::Fatbin => &extract(job, source, Emit::Cubin)?,
        _ => &source.bytes,
    };
    checked(job, source, read_cubin(bytes))
}

/// Reads a cubin with the toolchain of the architecture that it names.
pub(crate) fn read_cubin(bytes: &[u8]) -> Result<Cubin, ImageError> {
    let arch = Cubin::read_metadata(bytes)?.arch;
    if arch.instruction_set().is_none() {
        return Err(ImageError(no_instruction_set(arch).message.clone()));
    }
    toolchain(arch).read(bytes)
}

/// Reports the scheduling hazards of a cubin, or of each cubin of a fatbin that gpuc can read and `-arch` allows.
pub(crate) fn check_image(job: &mut Job, source: &Source) -> Option<()> {
    let images = match source.kind {
        Kind::Cubin if !job.settings.raw => vec![(source.name.clone(), source.bytes.clone())],
        Kind::Fatbin => {
            let mut entries = checked(job, source, fatbin::read(&source.bytes))?;
            let is_wanted = |arch: Arch| job.settings.arch.is_none_or(|card| arch.machine_code_runs_on(card));
            entries
                .retain(|entry| entry.ptx.is_none() && entry.arch.instruction_set().is_some() && is_wanted(entry.arch));
            entries.into_iter().map(|entry| (format!("{}, {}", source.name, entry.arch), entry.bytes)).collect()
        }
        _ => Vec::new(),
    };
    for (name, bytes) in images {
        let cubin = checked(job, source, read_cubin(&bytes))?;
        toolchain(cubin.arch).check_hazards(job, &cubin, &name);
    }
    Some(())
}

/// The first of several fatbins in a row that has this kernel.
pub(crate) fn fatbin_with_kernel<'b>(bytes: &'b [u8], kernel: &str) -> Option<&'b [u8]> {
    let has_kernel = |entry: &fatbin::Entry| match entry.ptx {
        Some(_) => entry_names(&String::from_utf8_lossy(&entry.bytes)).any(|name| super::link::means(kernel, name)),
        None => Cubin::read_metadata(&entry.bytes)
            .is_ok_and(|cubin| cubin.kernels().any(|it| super::link::means(kernel, &it.name))),
    };
    let parts = fatbin::split(bytes).ok().filter(|parts| parts.len() > 1)?;
    parts.into_iter().find(|part| fatbin::read(part).is_ok_and(|entries| entries.iter().any(has_kernel)))
}

/// If the input is a fatbin with no cubin that gpuc can read, returns its PTX as a source.
pub(crate) fn ptx_without_cubin(job: &Job, source: &Source) -> Option<Source> {
    let entries = fatbin::read(&source.bytes).ok().filter(|entries| fatbin::readable_cubin(entries).is_none())?;
    Some(Source::new(source.name.clone(), Kind::Ptx, fatbin::ptx_for(&entries, job.settings.arch)?.bytes.clone()))
}

/// Copies the PTX or the cubin out of a fatbin without changing it.
pub(super) fn extract(job: &mut Job, source: &Source, emit: Emit) -> Option<Vec<u8>> {
    let entries = checked(job, source, fatbin::read(&source.bytes))?;
    let (found, wanted) = match emit {
        Emit::Fatbin => return Some(fatbin::repaired(&source.bytes).into_owned()),
        Emit::Ptx => (fatbin::ptx_for(&entries, job.settings.arch), "PTX for this architecture".to_owned()),
        Emit::Ir => (None, "IR".to_owned()),
        _ => {
            let asked = job.settings.arch.filter(|arch| !arch.is_fermi());
            let wanted = asked.map_or_else(|| list_readable("or"), |arch| arch.to_string());
            (choose_cubin(job, source, &entries, asked), format!("cubin for {wanted}"))
        }
    };
    found.map(|entry| entry.bytes.clone()).or_else(|| {
        let held = fatbin::describe(&entries);
        job.fail(input_error(format!("`{}` holds no {wanted}", source.name)).help(format!("it holds {held}")))
    })
}

/// The cubin that the card `asked` would run or, with none, the default architecture's or the oldest that gpuc reads.
///
/// Concatenated fatbins have a cubin for each source file. Of those, the first that has a kernel of `-e` is taken.
fn choose_cubin<'e>(
    job: &mut Job,
    source: &Source,
    entries: &'e [fatbin::Entry],
    asked: Option<Arch>,
) -> Option<&'e fatbin::Entry> {
    let cubins = || entries.iter().filter(|entry| entry.ptx.is_none());
    let arch = match (cubins().find(|entry| entry.arch == job.options.arch), asked) {
        (Some(exact), _) => exact.arch,
        (None, Some(card)) => cubins().map(|entry| entry.arch).filter(|arch| arch.machine_code_runs_on(card)).max()?,
        (None, None) => fatbin::readable_cubin(entries)?.arch,
    };
    let candidates: Vec<&fatbin::Entry> = cubins().filter(|entry| entry.arch == arch).collect();
    let is_named = |symbol: &str| job.settings.entries.iter().any(|entry| super::link::means(entry, symbol));
    let has_kernel = |entry: &&fatbin::Entry| {
        Cubin::read_metadata(&entry.bytes).is_ok_and(|it| it.kernels().any(|kernel| is_named(&kernel.name)))
    };
    let chosen = candidates.iter().copied().find(has_kernel);
    if chosen.is_none() && candidates.len() > 1 {
        let message = format!("`{}` holds {} cubins for {arch}, and this is the first", source.name, candidates.len());
        job.diagnostics.push(
            Diagnostic::new(Severity::Note, Code::Input, Span::NONE, message)
                .help("choose another by naming one of its kernels with `-e`"),
        );
    }
    chosen.or(candidates.first().copied())
}

fn checked<T>(job: &mut Job, source: &Source, outcome: Result<T, ImageError>) -> Option<T> {
    outcome.map_err(|error| job.diagnostics.push(input_error(format!("cannot read `{}`: {error}", source.name)))).ok()
}
