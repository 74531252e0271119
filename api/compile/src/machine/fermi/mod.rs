//! The toolchain for Fermi: sm_20 and sm_21.

mod graphs;

use gpuc_backend_sass::Compiled;
use gpuc_base::{Arch, FileId, Options};
use gpuc_graph::Graph;
use gpuc_isa_cubin::{Cubin, Function, ImageError};
use gpuc_isa_fermi::text::{self, Style};
use gpuc_isa_fermi::{cubin, limits, link};
use gpuc_middle::Module;

use super::toolchain::{ListingStyle, Toolchain};
use crate::job::Job;

pub struct Fermi;

fn fermi_style(ListingStyle { encodings, live_registers, sources }: ListingStyle) -> Style {
    Style { encodings, live_registers, sources }
}

impl Toolchain for Fermi {
    /// The library routines for the operations that Fermi lacks are linked in only now, after optimisation, so that an
    /// operation on constants needs no routine.
    fn compile(&self, job: &mut Job, mut module: Module) -> Option<Compiled> {
        let needed = gpuc_backend_sass::fermi::needed_routines(&module);
        if !needed.is_empty() {
            let names: Vec<&str> = needed.iter().map(String::as_str).collect();
            // A routine's name says whether it flushes denormals, so the user's `-ftz` must not change it.
            let options = Options { flush_denormals: false, ..job.options };
            let library = gpuc_frontend::compile_library(&names, &mut job.sources, &options, &mut job.diagnostics)?;
            module.link(library, &mut job.diagnostics);
            gpuc_backend_sass::fermi::call_routines(&mut module);
            gpuc_middle::optimise(&mut module, &job.options);
        }
        gpuc_middle::passes::pass_records_by_address(&mut module);
        gpuc_middle::prepare(&mut module);
        gpuc_backend_sass::fermi::compile(&mut module, &job.options, &job.sources, &mut job.diagnostics)
    }

    fn read(&self, bytes: &[u8]) -> Result<Cubin, ImageError> {
        cubin::read(bytes)
    }

    fn assemble(&self, job: &mut Job, file: FileId, arch: Arch) -> Option<Cubin> {
        text::assemble(job.sources.file(file), arch, job.options.address_size, &mut job.diagnostics)
    }

    fn assemble_raw(&self, job: &mut Job, file: FileId) -> Option<Vec<u8>> {
        text::assemble_raw(job.sources.file(file), &mut job.diagnostics)
    }

    fn disassemble(&self, cubin: &Cubin, style: ListingStyle) -> String {
        text::disassemble(cubin, fermi_style(style))
    }

    fn disassemble_raw(&self, code: &[u8], style: ListingStyle) -> Result<String, String> {
        let fits = code.len() <= limits::CODE_BYTES as usize;
        let listing = fits.then(|| text::disassemble_raw(code, fermi_style(style))).flatten();
        listing.ok_or_else(|| format!("bare code is a multiple of 4 bytes, and {} at most", limits::CODE_BYTES))
    }

    fn keep_kernels(&self, cubin: &mut Cubin, is_wanted: &dyn Fn(&str) -> bool) {
        link::keep_kernels(cubin, is_wanted);
    }

    fn has_generic_addresses(&self, cubin: &Cubin) -> bool {
        link::has_generic_addresses(cubin)
    }

    fn resolve_calls(&self, cubin: &mut Cubin, _: bool) -> Result<(), ImageError> {
        link::resolve_calls(cubin)
    }

    fn undefined_call<'a>(&self, cubin: &'a Cubin) -> Option<&'a str> {
        link::undefined_call(cubin)
    }

    fn control_flow(&self, function: &Function) -> Graph {
        graphs::cfg(function)
    }

    fn data_flow(&self, function: &Function) -> Result<Graph, String> {
        graphs::dfg(function).ok_or_else(|| super::graphs::too_tangled(function, limits::GRAPH_EDGES))
    }
}
