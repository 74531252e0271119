//! The way to and from Fermi machine code.

use gpuc_backend_sass::Compiled;
use gpuc_middle::{Backend, Module};

use crate::job::Job;
use crate::{Emit, Source};

/// Gives the output when it, or an input, is machine code. `module` is what the other inputs gave, as read.
pub(crate) fn build(job: &mut Job, module: Option<Module>, _machine: &[&Source], _emit: Emit) -> Option<Vec<u8>> {
    let module = job.optimise(module?)?;
    Some(compile(job, module)?.cubin.write())
}

/// Links in the routines for what Fermi lacks, now that constants are folded, and runs the back end.
fn compile(job: &mut Job, mut module: Module) -> Option<Compiled> {
    let needed = gpuc_backend_sass::needed_routines(&module);
    if !needed.is_empty() {
        let names: Vec<&str> = needed.iter().map(String::as_str).collect();
        let options = gpuc_base::Options { flush_denormals: false, ..job.options };
        let library = gpuc_frontend::compile_library(&names, &mut job.sources, &options, &mut job.diagnostics)?;
        module.link(library, &mut job.diagnostics);
        gpuc_backend_sass::call_routines(&mut module);
        gpuc_middle::optimise(&mut module, &job.options);
    }
    gpuc_middle::prepare(&mut module, Backend::Fermi);
    gpuc_backend_sass::compile(&mut module, &job.options, &job.sources, &mut job.diagnostics)
}
