//! The assembler. It reads a listing line by line, and finishes each function when that ends.

mod data;
mod descriptor;
mod function;
mod layout;
mod schedule;
mod statement;

use gpuc_base::{AddressSize, Arch, Code, Diagnostic, Diagnostics, InstructionSet, Severity, SourceFile, Span};
use gpuc_isa_cubin::{Binding, Cubin, Function, Handle, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::{self, Arguments, Outcome, Piece};
use crate::validate::{limits, validate};
use data::Data;
use function::Open;

pub struct Assembled {
    pub cubin: Cubin,
    /// The line of each instruction of each function.
    pub spans: Vec<Vec<Span>>,
}

/// The architecture in a listing's first `.arch` directive, for any instruction set.
pub fn named_arch(file: &SourceFile) -> Option<Arch> {
    let text = scan::without_comments(file).unwrap_or_else(|_| file.text.to_string());
    let rest = text.lines().find_map(|line| line.trim_start().strip_prefix(".arch"))?;
    Arch::parse(Piece::new(rest, 0).split_word().0.text)
}

/// Whether some instruction has control fields, which only those for sm_75 and later do.
pub fn has_control_fields(file: &SourceFile) -> bool {
    scan::without_comments(file).is_ok_and(|text| text.contains(" [stall="))
}

/// `arch` applies unless the listing names its own.
pub fn assemble(file: &SourceFile, arch: Arch, diagnostics: &mut Diagnostics) -> Option<Assembled> {
    run(file, arch, false, diagnostics)
}

/// Assembles instructions that stand in no function, and returns their bytes.
pub fn assemble_raw(file: &SourceFile, arch: Arch, diagnostics: &mut Diagnostics) -> Option<Vec<u8>> {
    Some(run(file, arch, true, diagnostics)?.cubin.functions.pop()?.code)
}

fn run(file: &SourceFile, arch: Arch, is_raw: bool, diagnostics: &mut Diagnostics) -> Option<Assembled> {
    let errors = diagnostics.error_count();
    let text = scan::without_comments(file).map_err(|error| diagnostics.push(error)).ok()?;
    let mut assembler = Assembler {
        cubin: Cubin::new(arch, AddressSize::Bits64),
        spans: Vec::new(),
        open: is_raw.then(Open::raw),
        is_raw,
        data: Data::default(),
        defined: FxHashMap::default(),
        described: Vec::new(),
        section_names: FxHashSet::default(),
        stored_bytes: 0,
        diagnostics,
    };
    for line in scan::lines(&text, file.start) {
        if let Err(error) = assembler.read_line(line) {
            assembler.diagnostics.push(error);
        }
        if assembler.diagnostics.is_full() {
            return None;
        }
    }
    assembler.close_function();
    if assembler.diagnostics.error_count() > errors {
        return None;
    }
    assembler.finish().map_err(|error| diagnostics.push(error)).ok()
}

struct Assembler<'a, 'd> {
    cubin: Cubin,
    spans: Vec<Vec<Span>>,
    open: Option<Open<'a>>,
    is_raw: bool,
    /// The module's own segments and records.
    data: Data<'a>,
    /// Where each function, variable and handle of the module is defined.
    defined: FxHashMap<String, Span>,
    /// The symbols that the module's records describe.
    described: Vec<Piece<'a>>,
    section_names: FxHashSet<String>,
    /// The size of all segments that the file will hold.
    stored_bytes: u64,
    diagnostics: &'d mut Diagnostics,
}

fn binding(arguments: &mut Arguments) -> Outcome<Binding> {
    let choices = [("global", Binding::Global), ("local", Binding::Local), ("weak", Binding::Weak)];
    arguments.next_if(|it| !it.is_number()).map_or(Ok(Binding::Global), |word| word.choice("a binding", &choices))
}

fn parse_arch(name: Piece) -> Outcome<Arch> {
    let arch = Arch::parse(name.text).filter(|arch| arch.instruction_set() == Some(InstructionSet::Modern));
    arch.ok_or_else(|| {
        name.error(
            Code::Architecture,
            format!("`{}` is not one of the architectures that have these instructions", name.text),
        )
    })
}

const DIRECTIVES: &str = ".arch .file .kernel .func .end .texture .surface .sampler .param .param_size .param_base .registers \
    .barriers .frame .stack .recursive .no_stack .sync_stack .maxntid .reqntid .extern .routine .loc .word .info .record \
    .constant .global .global_init .shared .local .symbol .data .address .elf .elf_section .elf_symbol .order .offsets .bytes .strings .gap";

impl<'a> Assembler<'a, '_> {
    fn function(&mut self, line: Piece) -> Outcome<&mut Open<'a>> {
        let outside = || {
            line.error(Code::Misplaced, "this belongs inside a function")
                .help("start one with `.kernel NAME` or `.func NAME`")
        };
        self.open.as_mut().ok_or_else(outside)
    }

    fn read_line(&mut self, mut line: Piece<'a>) -> Outcome<()> {
        let arch = self.cubin.arch;
        loop {
            let (word, rest) = line.split_word();
            match rest.strip_prefix(":") {
                Some(after) => {
                    self.function(word)?.add_label(word)?;
                    line = after;
                }
                None if line.text.is_empty() => return Ok(()),
                None if word.text.starts_with('.') && word.text != ".word" => return self.read_directive(word, rest),
                None => return self.function(line)?.add_statement(line, arch),
            }
        }
    }

    fn define(&mut self, name: Piece) -> Outcome<String> {
        let text = name.name()?;
        match self.defined.insert(text.clone(), name.span()) {
            Some(first) => Err(name
                .error(Code::Redefinition, format!("`{text}` is defined twice"))
                .label(first, "it is first defined here")),
            None => Ok(text),
        }
    }

    fn read_directive(&mut self, name: Piece<'a>, rest: Piece<'a>) -> Outcome<()> {
        let mut arguments = rest.arguments();
        match name.text {
            _ if self.is_raw => return Err(name.error(Code::Misplaced, "bare code has no directive but `.word`")),
            ".arch" if self.open.is_some() || !self.cubin.functions.is_empty() => {
                return Err(name.error(Code::Misplaced, "`.arch` must come before the first function"));
            }
            ".arch" => self.cubin.arch = parse_arch(arguments.require("an architecture")?)?,
            ".file" => {
                let (number, next) = (arguments.require("the file's number")?, self.cubin.files.len() + 1);
                if number.number::<usize>()? != next {
                    return Err(
                        number.error(Code::Range, format!("files are numbered in order, so this one is {next}"))
                    );
                }
                self.cubin.files.push(arguments.require("the file's name")?.name()?);
            }
            ".kernel" | ".func" => {
                self.close_function();
                let word = arguments.require("the function's name")?;
                let is_kernel = name.text == ".kernel";
                let function = Function {
                    name: word.name()?,
                    is_kernel,
                    binding: binding(&mut arguments)?,
                    ..Function::default()
                };
                self.open = Some(Open::new(function, word.span()));
                self.define(word)?;
            }
            ".end" => {
                self.function(name)?;
                self.close_function();
            }
            ".texture" | ".surface" | ".sampler" => {
                let kinds =
                    [(".texture", Handle::TEXTURE), (".surface", Handle::SURFACE), (".sampler", Handle::SAMPLER)];
                let handle =
                    Handle { kind: name.choice("a handle", &kinds)?, name: self.define(arguments.require("a name")?)? };
                self.cubin.handles.push(handle);
            }
            ".info" | ".record" | ".constant" | ".global" | ".global_init" | ".shared" | ".local" | ".symbol"
            | ".data" | ".address" => {
                self.read_data(name, &mut arguments)?;
            }
            ".elf" | ".elf_section" | ".elf_symbol" | ".order" | ".offsets" | ".bytes" | ".strings" | ".gap" => {
                self.close_function();
                self.read_layout(name, &mut arguments)?;
            }
            known if DIRECTIVES.split(' ').any(|it| it == known) => {
                let files = self.cubin.files.len();
                self.function(name)?.read_directive(name, &mut arguments, files)?;
            }
            unknown => {
                let error = name.error(Code::UnknownName, format!("there is no directive `{unknown}`"));
                return Err(error.likely_name(unknown, DIRECTIVES.split(' ')));
            }
        }
        arguments.finish()
    }

    fn close_function(&mut self) {
        let Some(open) = self.open.take() else { return };
        // After an error, statements are missing, and what followed from that would only mislead.
        if self.diagnostics.has_errors() {
            return;
        }
        match open.finish(self.cubin.arch, self.is_raw) {
            Ok((function, spans)) => {
                self.cubin.functions.push(function);
                self.spans.push(spans);
            }
            Err(error) => self.diagnostics.push(error),
        }
    }

    fn finish(self) -> Outcome<Assembled> {
        let Assembler { mut cubin, spans, data, described, diagnostics, is_raw, defined, .. } = self;
        if is_raw {
            return Ok(Assembled { cubin, spans });
        }
        let all_routines = cubin.functions.iter().flat_map(|function| &function.routines);
        let offsets: FxHashMap<&str, u32> = all_routines.map(|it| (it.name.as_str(), it.offset as u32)).collect();
        let unknown =
            |label: Piece| label.error(Code::Undefined, "outside a function, only a routine's name is a label");
        let resolved = data.resolve(&|label| offsets.get(label.text).copied().ok_or_else(|| unknown(label)))?;
        (cubin.segments, cubin.records) = resolved;
        let routines = cubin.functions.iter().flat_map(|function| &function.routines).map(|routine| &routine.name);
        let in_layout =
            cubin.layout.iter().flat_map(|layout| &layout.symbols).filter(|it| it.section.is_none()).map(|it| &it.name);
        let known: FxHashSet<&String> = routines.chain(defined.keys()).chain(in_layout).collect();
        if let Some(name) = described.iter().find(|name| name.name().is_ok_and(|it| !known.contains(&it))) {
            return Err(name.error(Code::Undefined, "this record describes a symbol that the listing does not define"));
        }
        add_usual_records(&mut cubin);
        let whole = |code, message: String| Diagnostic::error(code, Span::NONE, message);
        validate(&cubin).map_err(|error| whole(Code::Limit, error.0))?;
        if let Some(name) = unplaced_shared_variable(&cubin) {
            let error = whole(Code::Range, format!("the shared variable `{name}` lies outside its segment"));
            return Err(error.help("an object file's listing needs its `.elf` lines, and its own `.arch`"));
        }
        if cubin.is_edited() {
            raise_callers(&mut cubin);
            if cubin.section_count() > limits::SECTIONS {
                return Err(whole(Code::Limit, format!("a cubin has {} sections at most", limits::SECTIONS)));
            }
            note_outdated_sections(&cubin, diagnostics);
        }
        Ok(Assembled { cubin, spans })
    }
}

/// Only in an object file is a shared variable's offset its alignment, so that it may seem to lie outside its segment.
fn unplaced_shared_variable(cubin: &Cubin) -> Option<&str> {
    if cubin.is_object_file() && cubin.layout.as_ref()?.arch == Some(cubin.arch) {
        return None;
    }
    let mut segments = cubin.functions.iter().flat_map(|function| &function.segments).chain(&cubin.segments);
    let outside = segments.find_map(|segment| {
        segment.variables.iter().find(|variable| variable.offset.saturating_add(variable.size) > segment.size)
    });
    outside.map(|variable| variable.name.as_str())
}

/// Gives each kernel that is not from an existing file the records that ptxas gives all kernels.
fn add_usual_records(cubin: &mut Cubin) {
    let sections = cubin.layout.iter().flat_map(|layout| &layout.sections);
    let old: FxHashSet<&str> = sections.filter_map(|section| section.name.strip_prefix(".text.")).collect();
    for kernel in
        cubin.functions.iter_mut().filter(|function| function.is_kernel && !old.contains(function.name.as_str()))
    {
        let mut usual = Record::usual_for_kernel(cubin.arch);
        usual.retain(|record| kernel.records.iter().all(|own| own.attribute != record.attribute));
        kernel.records.extend(usual);
    }
}

/// A launch allots the kernel's registers and barriers, which must also serve the functions that it refers to.
fn raise_callers(cubin: &mut Cubin) {
    let positions: FxHashMap<&str, usize> =
        cubin.functions.iter().map(|function| function.name.as_str()).zip(0..).collect();
    let mut callers = vec![Vec::new(); cubin.functions.len()];
    for (caller, function) in cubin.functions.iter().enumerate() {
        for &callee in function.relocations.iter().filter_map(|relocation| positions.get(relocation.symbol.as_str())) {
            callers[callee].push(caller);
        }
    }
    let mut needs: Vec<[u32; 2]> =
        cubin.functions.iter().map(|function| [function.registers, function.barriers]).collect();
    let mut work: Vec<usize> = (0..needs.len()).filter(|&position| !cubin.functions[position].is_kernel).collect();
    while let Some(callee) = work.pop() {
        for &caller in &callers[callee] {
            let raised = [0, 1].map(|kind| needs[caller][kind].max(needs[callee][kind]));
            if std::mem::replace(&mut needs[caller], raised) != raised && !cubin.functions[caller].is_kernel {
                work.push(caller);
            }
        }
    }
    for (kernel, [registers, barriers]) in
        cubin.functions.iter_mut().zip(needs).filter(|(function, _)| function.is_kernel)
    {
        (kernel.registers, kernel.barriers) = (registers, barriers);
    }
}

fn note_outdated_sections(cubin: &Cubin, diagnostics: &mut Diagnostics) {
    let outdated = cubin.outdated_sections();
    let has_copy = outdated.iter().any(|name| name.starts_with(".nv.merc") || name.starts_with(".nv.capmerc"));
    let mut names: Vec<&str> = outdated.into_iter().filter(|name| !name.starts_with(".nv.")).collect();
    names.extend(has_copy.then_some(".nv.merc.*, .nv.capmerc.*"));
    if !names.is_empty() {
        let message =
            format!("the listing was edited, so these sections about the old code are left out: {}", names.join(", "));
        diagnostics.push(Diagnostic::new(Severity::Note, Code::Input, Span::NONE, message));
    }
}
