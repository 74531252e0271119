//! Compiles one source to IR, PTX and machine code at once, and maps each back to the source's lines. The IDE calls
//! this after every edit.

mod listing;

use std::collections::HashMap;
use std::slice;

use gpuc_base::Arch;
use gpuc_graph::Graph;
use gpuc_isa_cubin::Cubin;
use gpuc_middle::{FuncId, Module};

use crate::job::Job;
use crate::machine::{self, ListingStyle};
use crate::{Messages, Native, Resources, Settings, Source, entries, graphs};
pub use listing::Listing;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// What `gpuc check` would say.
    pub messages: Messages,
    pub ptx: Option<Listing>,
    pub ir: Option<Listing>,
    /// The machine code for the chosen architecture.
    pub sass: Option<Listing>,
    /// Why there is no SASS, if the source compiles to PTX.
    pub sass_messages: Messages,
    /// The control flow of each function that is left after inlining: of its IR, or else of its machine code.
    pub graphs: Vec<Graph>,
    /// The kernels of the module. If it has no kernel, these are its functions.
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// As the source spells it.
    pub name: String,
    pub symbol: String,
    pub shared_bytes: u64,
    /// The most threads that a block may have, if the source states a bound.
    pub max_threads: Option<u32>,
    /// What its machine code uses, if it has any.
    pub resources: Option<Resources>,
}

pub fn inspect(source: &Source, settings: &Settings) -> Inspection {
    let mut settings = settings.clone();
    settings.options.line_info = true;
    let is_machine_code = source.kind.is_machine_code();
    let mut job = Job::new(&settings, Arch::default_for(is_machine_code));
    let mut inspection = Inspection::default();
    if is_machine_code {
        if let Some(cubin) = machine::read(&mut job, source) {
            inspection.add_sass(&mut job, source, None, vec![cubin]);
        }
    } else if let Some(module) = optimised(&mut job, source) {
        inspection.add_source(&mut job, source, module);
    }
    Inspection { messages: job.finish(), ..inspection }
}

fn optimised(job: &mut Job, source: &Source) -> Option<Module> {
    let module = job.read(slice::from_ref(source))?;
    job.optimise(module)
}

impl Inspection {
    fn add_source(&mut self, job: &mut Job, source: &Source, module: Module) {
        self.entries = source_entries(&module);
        self.ir = Some(Listing::of_ir(&module, &job.sources));
        self.graphs = graphs::cfg(&module, &job.sources);
        let Some(ptx) = job.ptx(module.clone()) else { return };
        self.ptx = Some(Listing::of_assembly(&ptx, Some(1)));
        // What only the machine-code back end refuses is an error only where machine code is asked for.
        if job.settings.native_for(job.options.arch) == Native::Always {
            return self.add_sass(job, source, Some(module), Vec::new());
        }
        let mut apart = Job::new(job.settings, job.options.arch);
        (apart.options, apart.sources) = (job.options, job.sources.clone());
        self.add_sass(&mut apart, source, Some(module), Vec::new());
        if self.sass.is_none() {
            self.sass_messages = apart.finish();
        }
    }

    fn add_sass(&mut self, job: &mut Job, source: &Source, module: Option<Module>, code: Vec<Cubin>) {
        let is_compiled = module.is_some();
        let Some((mut cubin, resources)) = machine::link_and_measure(job, module, code) else { return };
        // The layout of the file would only repeat the end of the listing that is being edited.
        cubin.layout = None;
        let file = cubin.files.iter().position(|name| *name == source.name).filter(|_| is_compiled);
        // If the source is a listing itself, the encodings are all that the output can add.
        let style = ListingStyle { encodings: job.settings.show_encoding || !is_compiled, ..ListingStyle::of(job) };
        let tools = machine::toolchain(cubin.arch);
        self.sass = Some(Listing::of_assembly(&tools.disassemble(&cubin, style), file.map(|file| file + 1)));
        if !is_compiled {
            self.graphs = cubin.functions.iter().map(|function| tools.control_flow(function)).collect();
            self.entries = resources.into_iter().filter(|it| it.is_kernel).map(machine_entry).collect();
            return;
        }
        let mut by_name: HashMap<String, Resources> = resources.into_iter().map(|it| (it.name.clone(), it)).collect();
        for entry in self.entries.iter_mut() {
            entry.resources = by_name.remove(&entry.symbol);
        }
    }
}

fn source_entries(module: &Module) -> Vec<Entry> {
    let entry = |id: FuncId| {
        let function = &module.functions[id];
        let bound = function.bounds.required_threads.or(function.bounds.max_threads);
        Entry {
            name: entries::shown_name(function).to_owned(),
            symbol: function.name.clone(),
            shared_bytes: gpuc_backend_ptx::usage(module, id).shared,
            max_threads: bound.map(machine::thread_count),
            resources: None,
        }
    };
    entries::selectable(module).into_iter().map(entry).collect()
}

fn machine_entry(resources: Resources) -> Entry {
    let Resources { name, shared_bytes, max_threads, .. } = resources.clone();
    Entry { symbol: name.clone(), name, shared_bytes, max_threads, resources: Some(resources) }
}
