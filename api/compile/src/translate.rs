//! The stages after the front end: the optimiser, and then the back end for PTX or for machine code.

use gpuc_middle::Module;

use crate::job::Job;
use crate::{Emit, LatePtx, Source, graphs, machine};
use gpuc_base::SourceMap;

/// Turns the inputs into any output but host code. `machine` holds the inputs that are machine code, and `module` is
/// the unoptimised IR of all the others.
pub(crate) fn translate(job: &mut Job, module: Option<Module>, machine: &[&Source], emit: Emit) -> Option<Vec<u8>> {
    let wants_machine_code = emit.is_machine_code() || (emit.is_graph() && job.settings.targets_machine_code());
    if machine.is_empty() && !wants_machine_code {
        let mut module = module.unwrap_or_default();
        // The checker's notes are numbered within one module, so they would clash when modules are linked.
        if job.settings.check && !job.settings.relocatable {
            let target = job.prefers_cubin.then(|| job.options.arch.target());
            gpuc_middle::prepare_for_checking(&mut module, &job.sources, target);
        }
        let mut module = job.optimise(module)?;
        if job.prefers_cubin {
            // The back end takes the original, whose lists have room to grow.
            let copy = module.clone();
            let original = std::mem::replace(&mut module, copy);
            if let Some(cubin) = machine::unless_ptx_will_do(job, |job| machine::link(job, Some(original), Vec::new()))?
            {
                let bytes = if job.settings.relocatable {
                    cubin.write_with_ptx(job.ptx(module.clone())?)
                } else {
                    cubin.write()
                };
                let sources = if job.options.line_info { job.sources.clone() } else { SourceMap::default() };
                job.late_ptx = Some(LatePtx { module, sources, options: job.options });
                return Some(bytes);
            }
        }
        if emit.is_graph() {
            let graphs = if emit == Emit::Cfg { graphs::cfg(&module, &job.sources) } else { graphs::dfg(&module) };
            return Some(gpuc_graph::dot(&graphs).into_bytes());
        }
        return Some(if emit == Emit::Ir { job.ir(&module) } else { job.ptx(module)? }.into_bytes());
    }
    machine::build(job, module, machine, emit)
}
