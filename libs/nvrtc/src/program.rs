//! A program, as NVRTC's calls see it. Nothing here is unsafe.

use std::ffi::{CStr, CString};
use std::time::Instant;

use gpuc_api_compile::{Arch, Emit, Kind, LatePtx, Purpose, Source, foreign};

use crate::options::Options;
use crate::status::{Outcome, Status};
use crate::timing;

pub struct Program {
    source: Source,
    headers: Vec<(String, Vec<u8>)>,
    name_expressions: Vec<String>,
    /// The flow callback, which is called before and after a compile.
    pub is_cancelled: Option<Box<dyn Fn() -> bool + Send>>,
    was_tried: bool,
    compiled: Option<Compiled>,
    pub log: String,
}

struct Compiled {
    ptx: String,
    /// Beside a real cubin, this becomes `ptx` when that is first asked for.
    late_ptx: Option<LatePtx>,
    /// If this is `None`, a fatbin of the PTX is made when the cubin is first asked for.
    cubin: Option<Vec<u8>>,
    lowered_names: Vec<CString>,
}

impl Program {
    pub fn new(name: String, text: Vec<u8>, mut headers: Vec<(String, Vec<u8>)>) -> Program {
        for (name, _) in &mut headers {
            name.drain(..name.len() - name.trim_start_matches("./").len());
        }
        Program {
            source: Source::new(name, Kind::Cuda, text),
            headers,
            name_expressions: Vec::new(),
            is_cancelled: None,
            was_tried: false,
            compiled: None,
            log: String::new(),
        }
    }

    pub fn add_name_expression(&mut self, expression: String) -> Outcome {
        if self.was_tried {
            return Err(Status::NoNameExpressionsAfterCompilation);
        }
        self.name_expressions.push(expression);
        Ok(())
    }

    pub fn lowered_name(&self, expression: &str) -> Outcome<&CStr> {
        let compiled = self.compiled.as_ref().ok_or(Status::NoLoweredNamesBeforeCompilation)?;
        let position = self.name_expressions.iter().position(|known| known == expression);
        Ok(&compiled.lowered_names[position.ok_or(Status::NameExpressionNotValid)?])
    }

    pub fn ptx(&mut self) -> &str {
        let Some(Compiled { ptx, late_ptx, .. }) = &mut self.compiled else { return "" };
        ptx.extend(late_ptx.take().and_then(LatePtx::text));
        ptx
    }

    pub fn cubin(&mut self) -> &[u8] {
        let Some(Compiled { ptx, cubin, .. }) = &mut self.compiled else { return &[] };
        cubin.get_or_insert_with(|| foreign::fatbin_of(ptx))
    }

    pub fn compile<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Outcome {
        self.was_tried = true;
        self.compiled = None;
        self.log.clear();
        let mut options = Options::parse(words).map_err(|fault| self.fail(Status::InvalidOption, &fault))?;
        let emit = if options.wants_cubin { Emit::Cubin } else { Emit::Ptx };
        let usable = options.settings.check_flags(std::slice::from_ref(&self.source), Purpose::Write(emit));
        usable.map_err(|fault| self.fail(Status::InvalidOption, &fault.to_string()))?;
        self.check_cancellation()?;
        if !self.headers.is_empty() {
            // The empty folder lets a header's name find it from a file in any folder.
            options.settings.include_folders.insert(0, "".into());
        }
        options.settings.headers.clone_from(&self.headers);
        options.settings.name_expressions.clone_from(&self.name_expressions);
        let start = Instant::now();
        let compiled = self.build(&options);
        self.check_cancellation()?;
        self.compiled = Some(compiled?);
        self.record_time(&options, start)
    }

    fn build(&mut self, options: &Options) -> Outcome<Compiled> {
        let sources = std::slice::from_ref(&self.source);
        let settings = &options.settings;
        // Fermi's cubins cannot be linked.
        let is_native = options.wants_cubin && !(settings.relocatable && settings.arch.is_some_and(Arch::is_fermi));
        let compilation = match is_native {
            true => gpuc_api_compile::compile_for_device(sources, settings),
            false => gpuc_api_compile::compile(sources, Emit::Ptx, settings),
        };
        self.log = compilation.messages.render(options.log_format, false) + &compilation.report;
        let output = compilation.output.ok_or(Status::Compilation)?;
        let (ptx, cubin) = match compilation.ptx {
            Some(_) => (String::new(), Some(output)),
            None => (String::from_utf8(output).map_err(|_| Status::Internal)?, (!options.wants_cubin).then(Vec::new)),
        };
        let mut lowered_names = Vec::new();
        for (expression, symbol) in settings.name_expressions.iter().zip(compilation.lowered_names) {
            let fault = || format!("the name expression `{expression}` does not name one kernel or variable");
            let symbol = symbol.and_then(|symbol| CString::new(symbol).ok());
            lowered_names.push(symbol.ok_or_else(|| self.fail(Status::Compilation, &fault()))?);
        }
        Ok(Compiled { ptx, late_ptx: compilation.ptx, cubin, lowered_names })
    }

    fn check_cancellation(&self) -> Outcome {
        if self.is_cancelled.as_ref().is_some_and(|ask| ask()) { Err(Status::Cancelled) } else { Ok(()) }
    }

    fn record_time(&mut self, options: &Options, start: Instant) -> Outcome {
        if let Some(file) = &options.time_file {
            timing::add_row(file, &self.source.name, start.elapsed(), &mut self.log)
                .map_err(|error| self.fail(Status::TimeFileWriteFailed, &format!("cannot write `{file}`: {error}")))?;
        }
        let Some(file) = &options.trace_file else { return Ok(()) };
        timing::write_trace(file, start.elapsed())
            .map_err(|error| self.fail(Status::TimeTraceFileWriteFailed, &format!("cannot write `{file}`: {error}")))
    }

    pub fn fail(&mut self, status: Status, message: &str) -> Status {
        self.log.extend(["nvrtc: error: ", message, "\n"]);
        status
    }
}
