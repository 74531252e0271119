//! The state of one compile, and the stages that all outputs share.

use gpuc_base::{Arch, Code, Diagnostic, Diagnostics, FileId, Options, SourceMap, Span};
use gpuc_frontend::{Compiled, Language, Request};
use gpuc_middle::{Linkage, Module};

use crate::source::source_text;
use crate::{LatePtx, Messages, Settings, Source, entries};

pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    pub options: Options,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    /// What `-v` prints.
    pub report: String,
    /// What `--print-after` has printed.
    stages: String,
    /// The symbol of each of the settings' entries, and then of each name expression.
    pub symbols: Vec<Option<String>>,
    /// Whether the front end describes the types of parameters, which host code needs.
    pub describes_types: bool,
    /// Whether the user has asked for a check, so that a scheduling hazard is an error and not a warning.
    pub checks_hazards: bool,
    /// Whether a cubin is to stand in for the PTX that was asked for, and that PTX if one does.
    pub prefers_cubin: bool,
    pub late_ptx: Option<LatePtx>,
}

impl<'a> Job<'a> {
    pub fn new(settings: &'a Settings, default_arch: Arch) -> Job<'a> {
        let own = if settings.check {
            Options { opt_level: 0, line_info: true, marks_declarations: !settings.relocatable, ..settings.options }
        } else {
            settings.options
        };
        Job {
            settings,
            options: Options { arch: settings.arch.unwrap_or(default_arch), relocatable: settings.relocatable, ..own },
            sources: SourceMap::default(),
            diagnostics: Diagnostics::default(),
            report: String::new(),
            stages: String::new(),
            symbols: vec![None; settings.entries.len() + settings.name_expressions.len()],
            describes_types: false,
            checks_hazards: settings.check,
            prefers_cubin: false,
            late_ptx: None,
        }
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.diagnostics.push(error);
        None
    }

    pub fn add_text(&mut self, source: &Source) -> Option<FileId> {
        let text = match source_text(&source.bytes) {
            Ok(text) => text,
            Err(cause) => {
                let message = format!("`{}` is not text: {cause}", source.name);
                return self.fail(Diagnostic::error(Code::Input, Span::NONE, message));
            }
        };
        let too_large =
            || Diagnostic::error(Code::Limit, Span::NONE, format!("with `{}` the sources are too large", source.name));
        self.sources.add(source.name.clone(), text).or_else(|| self.fail(too_large()))
    }

    pub fn request<'r>(&self, language: Language, entries: &'r [String]) -> Request<'r>
    where
        'a: 'r,
    {
        let settings = self.settings;
        let mut request: Request<'r> = Request::new(language, self.options);
        request.defines = &settings.defines;
        request.undefines = &settings.undefines;
        request.include_folders = &settings.include_folders;
        request.pre_includes = &settings.pre_includes;
        request.entries = entries;
        request.device_by_default = settings.device_by_default;
        request.files = settings;
        request.describes_types = self.describes_types;
        request.standard = settings.standard.unwrap_or(request.standard);
        request.is_nvrtc = settings.is_nvrtc;
        request
    }

    pub fn preprocess(&mut self, source: &Source, language: Language) -> Option<String> {
        let file = self.add_text(source)?;
        let request = self.request(language, &[]);
        Some(gpuc_frontend::preprocess(&mut self.sources, file, &request, &mut self.diagnostics))
    }

    /// Reads the sources that are not machine code, and links them. Every one is read, even after an error.
    pub fn read(&mut self, inputs: &[Source]) -> Option<Module> {
        let entries = [&self.settings.entries[..], &self.settings.name_expressions].concat();
        let mut linked: Option<Module> = None;
        for (source, language) in inputs.iter().filter_map(|source| Some((source, source.kind.language()?))) {
            let file = self.add_text(source)?;
            let is_linked = self.settings.relocatable || inputs.len() > 1;
            let request = Request { is_linked, ..self.request(language, &entries) };
            let compiled = gpuc_frontend::compile(&mut self.sources, file, &request, &mut self.diagnostics);
            let Some(Compiled { module, symbols, .. }) = compiled else { continue };
            for (known, found) in self.symbols.iter_mut().zip(symbols) {
                *known = known.take().or(found);
            }
            match &mut linked {
                Some(linked) => linked.link(module, &mut self.diagnostics),
                None => linked = Some(module),
            }
        }
        let module = linked.filter(|_| !self.diagnostics.has_errors())?;
        // A PTX source may have a different address width than the options say.
        self.options.address_size = module.address_size;
        self.verify(&module, "the front end")?;
        Some(module)
    }

    /// Keeps the kernels that were asked for, and optimises them.
    pub fn optimise(&mut self, mut module: Module) -> Option<Module> {
        self.select_entries(&mut module)?;
        self.stages = gpuc_middle::optimise_and_print(&mut module, &self.options, &self.settings.print_after);
        self.verify(&module, "the optimiser")?;
        Some(module)
    }

    /// The text of the optimised module, after that of the stages which were asked for.
    pub fn ir(&self, module: &Module) -> String {
        if self.settings.print_after.is_empty() {
            module.to_string()
        } else {
            format!("{}// at the end\n{module}", self.stages)
        }
    }

    pub fn verify(&mut self, module: &Module, stage: &str) -> Option<()> {
        if !gpuc_middle::verifies() {
            return Some(());
        }
        let message = match gpuc_middle::verify(module).map(|()| gpuc_middle::check_round_trip(module)) {
            Ok(Ok(())) => return Some(()),
            Ok(Err(fault)) => format!("{stage} left IR whose text cannot be read back: {fault}"),
            Err(fault) => format!("{stage} left wrong IR {fault}"),
        };
        self.fail(Diagnostic::error(Code::Internal, Span::NONE, message))
    }

    pub fn ptx(&mut self, mut module: Module) -> Option<String> {
        gpuc_middle::prepare(&mut module);
        if self.settings.verbose {
            self.report += &gpuc_backend_ptx::report(&module);
        }
        // The checker puts gaps between variables, so a kernel that fits without it could exceed the limits with it.
        if !self.settings.check {
            gpuc_backend_ptx::check_resources(&module, self.options.arch, &mut self.diagnostics);
        }
        gpuc_backend_ptx::emit(&mut module, &self.sources, &self.options, &mut self.diagnostics)
    }

    pub fn finish(self) -> Messages {
        Messages::new(self.sources, self.diagnostics.into_vec(), self.settings)
    }

    /// Applies `-e`. A function that `-e` does not name becomes internal, so it is kept only if something calls it.
    pub fn select_entries(&mut self, module: &mut Module) -> Option<()> {
        let mut kept = Vec::new();
        for (entry, symbol) in self.settings.entries.iter().zip(&self.symbols) {
            match entries::find(module, symbol.as_deref().unwrap_or(entry)) {
                Ok(id) => kept.push(id),
                Err(error) => self.diagnostics.push(error),
            }
        }
        if !kept.is_empty() {
            for (id, function) in module.functions.iter_mut().filter(|(_, function)| function.has_body()) {
                function.linkage = if kept.contains(&id) { Linkage::Exported } else { Linkage::Internal };
            }
        }
        (!self.diagnostics.has_errors()).then_some(())
    }
}
