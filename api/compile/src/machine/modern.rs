//! The toolchain for sm_75 to sm_120.

use gpuc_backend_sass::{Compiled, modern};
use gpuc_base::{Arch, Diagnostics, FileId, Options, Severity, SourceMap};
use gpuc_graph::Graph;
use gpuc_isa_cubin::{Cubin, Function, ImageError};
use gpuc_isa_hazards::{Flow, Way};
use gpuc_isa_listing::{self as listing, Style, limits};
use gpuc_middle::Module;

use super::graphs::{self, Step, Use};
use super::toolchain::{ListingStyle, Toolchain};
use crate::job::Job;

const INSTRUCTION_BYTES: usize = 16;
pub struct Modern(pub Arch);

fn modern_style(ListingStyle { encodings, live_registers, sources }: ListingStyle) -> Style {
    Style { encodings, live_registers, sources }
}

fn steps(flow: &Flow) -> Vec<Step> {
    let label = |way| match way {
        Way::Next => graphs::NEXT,
        Way::Branch => "taken",
        Way::Indirect => "indirect",
        Way::Call => "call",
        Way::Return => "return",
    };
    let step = |index: usize| Step {
        address: (index * INSTRUCTION_BYTES) as u64,
        text: listing::instruction_text(flow, index),
        successors: flow.steps[index].successors.iter().map(|&(to, way)| (to, label(way))).collect(),
    };
    // The instructions that only fill the section up follow the last one that can run.
    (0..flow.reachable_length()).map(step).collect()
}

impl Toolchain for Modern {
    fn compile(&self, job: &mut Job, mut module: Module) -> Option<Compiled> {
        let library = |name: &str, options: &Options, sources: &mut SourceMap| {
            gpuc_frontend::compile_library(&[name], sources, options, &mut Diagnostics::default())
        };
        modern::compile(&mut module, &job.options, &mut job.sources, &library, &mut job.diagnostics)
    }

    fn read(&self, bytes: &[u8]) -> Result<Cubin, ImageError> {
        listing::read(bytes)
    }

    fn assemble(&self, job: &mut Job, file: FileId, arch: Arch) -> Option<Cubin> {
        let assembled = listing::assemble(job.sources.file(file), arch, &mut job.diagnostics)?;
        let severity = if job.checks_hazards { Severity::Error } else { Severity::Warning };
        listing::report_hazards(&assembled.cubin, &assembled.spans, severity, &mut job.diagnostics);
        Some(assembled.cubin)
    }

    fn assemble_raw(&self, job: &mut Job, file: FileId) -> Option<Vec<u8>> {
        listing::assemble_raw(job.sources.file(file), self.0, &mut job.diagnostics)
    }

    /// A cubin has no lines to point at, so the messages point into its listing.
    fn check_hazards(&self, job: &mut Job, cubin: &Cubin, name: &str) {
        let mut found = Diagnostics::default();
        listing::report_hazards(cubin, &[], Severity::Error, &mut found);
        if found.as_slice().is_empty() {
            return;
        }
        let file = job.sources.add(format!("{name} (as listed)"), listing::disassemble(cubin, Style::default()));
        let listed =
            file.and_then(|file| listing::assemble(job.sources.file(file), self.0, &mut Diagnostics::default()));
        listing::report_hazards(
            cubin,
            &listed.map(|it| it.spans).unwrap_or_default(),
            Severity::Error,
            &mut job.diagnostics,
        );
    }

    fn disassemble(&self, cubin: &Cubin, style: ListingStyle) -> String {
        listing::disassemble(cubin, modern_style(style))
    }

    fn disassemble_raw(&self, code: &[u8], style: ListingStyle) -> Result<String, String> {
        if !code.len().is_multiple_of(INSTRUCTION_BYTES) || code.len() > limits::CODE_BYTES {
            return Err(format!(
                "bare code for {} is a multiple of 16 bytes, and {} at most",
                self.0,
                limits::CODE_BYTES
            ));
        }
        Ok(listing::disassemble_raw(code, self.0, modern_style(style)))
    }

    fn keep_kernels(&self, cubin: &mut Cubin, is_wanted: &dyn Fn(&str) -> bool) {
        let removed: Vec<Function> =
            cubin.functions.extract_if(.., |it| it.is_kernel && !is_wanted(&it.name)).collect();
        let routines = removed.iter().flat_map(|kernel| &kernel.routines).map(|routine| &routine.name);
        let names: std::collections::HashSet<&String> =
            removed.iter().map(|kernel| &kernel.name).chain(routines).collect();
        cubin.records.retain(|record| record.symbol.as_ref().is_none_or(|name| !names.contains(name)));
    }

    fn has_generic_addresses(&self, _: &Cubin) -> bool {
        true
    }

    /// The driver binds the calls, by their relocations. A kernel only needs the resources of what it calls.
    fn resolve_calls(&self, cubin: &mut Cubin, is_new: bool) -> Result<(), ImageError> {
        if is_new && !cubin.is_object_file() {
            cubin.add_needs_of_callees();
        }
        Ok(())
    }

    fn undefined_call<'a>(&self, cubin: &'a Cubin) -> Option<&'a str> {
        let defined =
            cubin.functions.iter().flat_map(|it| it.routines.iter().map(|routine| &routine.name).chain([&it.name]));
        let declared = cubin.functions.iter().flat_map(|function| &function.externs);
        let known: std::collections::HashSet<&str> =
            defined.chain(declared).map(String::as_str).chain(gpuc_base::DRIVER_ROUTINES).collect();
        let calls = cubin.functions.iter().flat_map(|function| &function.relocations).filter(|it| it.is_call());
        let mut names = calls.map(|relocation| relocation.symbol.as_str());
        names.find(|name| !known.contains(name) && !name.starts_with("__")).filter(|_| !cubin.is_object_file())
    }

    fn control_flow(&self, function: &Function) -> Graph {
        graphs::cfg(function, &steps(&Flow::of(function, self.0)))
    }

    fn data_flow(&self, function: &Function) -> Result<Graph, String> {
        let mut flow = Flow::of(function, self.0);
        flow.steps.truncate(flow.reachable_length());
        let uses = listing::uses(&flow).ok_or_else(|| graphs::too_tangled(function, limits::GRAPH_EDGES))?;
        let uses = uses.into_iter().map(|it| Use { from: it.from, to: it.to, register: it.register.to_string() });
        Ok(graphs::dfg(function, &steps(&flow), uses.collect()))
    }
}
