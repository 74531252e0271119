//! The assembler. It reads gpuc's listings, cuobjdump's and asfermi's sources.

use gpuc_base::{AddressSize, Arch, Code, Diagnostic, Diagnostics, Severity, SourceFile, Span};
use gpuc_isa_cubin::{Cubin, Function, Param, Segment, Space};

use super::code::Draft;
use super::lexer::{Lexer, Line, Token};
use super::needs::Needs;
use super::operand::Dialect;
use super::syntax::{Statement, parse_line};
use super::{asfermi, cuobjdump};
use crate::limits;

pub type Outcome = Result<(), Diagnostic>;

/// A function that is being read.
#[derive(Default)]
pub struct Open<'a> {
    pub function: Function,
    pub span: Span,
    pub draft: Draft<'a>,
    /// These say what the listing declares. Anything else is inferred from the code.
    pub has_params: bool,
    pub barriers: Option<(u32, Span)>,
    pub has_frame: bool,
    pub has_stack: bool,
    pub has_dynamic_shared: bool,
    /// The declared figures are kept, and not checked against the code.
    pub is_unchecked: bool,
}

pub struct Assembler<'a, 'd> {
    pub cubin: Cubin,
    pub address_size: Option<AddressSize>,
    /// The width of addresses that the code's memory accesses imply.
    used_address_size: Option<AddressSize>,
    pub open: Option<Open<'a>>,
    /// The segment that data directives fill: whether it belongs to the function, and its space.
    pub segment: Option<(bool, Space)>,
    pub dialect: Dialect,
    pub asfermi: asfermi::State,
    /// Whether it is in a part of cuobjdump's output that is for another chip or holds no code.
    pub skipping: bool,
    is_pasted: bool,
    names: rustc_hash::FxHashSet<String>,
    pub diagnostics: &'d mut Diagnostics,
}

/// Unless the listing or its code says otherwise, the cubin is for `arch` and `address_size`.
pub fn assemble(
    file: &SourceFile,
    arch: Arch,
    address_size: AddressSize,
    diagnostics: &mut Diagnostics,
) -> Option<Cubin> {
    let errors = diagnostics.error_count();
    let mut assembler = Assembler::new(file, Cubin::new(arch, address_size), diagnostics);
    assembler.read(file);
    assembler.end_function();
    let Assembler { mut cubin, address_size: stated, used_address_size, .. } = assembler;
    if cubin.functions.is_empty()
        && cubin.segments.is_empty()
        && stated.is_none()
        && diagnostics.error_count() == errors
    {
        diagnostics.push(Diagnostic::error(
            Code::Input,
            Span::new(file.start, file.start),
            "the listing has no code for sm_20 or sm_21",
        ));
    }
    cubin.address_size = stated.or(used_address_size).unwrap_or(address_size);
    cubin.segments.sort_by_key(|segment| segment.space);
    (diagnostics.error_count() == errors).then_some(cubin)
}

/// Assembles instructions into code that has no cubin around it.
pub fn assemble_raw(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<Vec<u8>> {
    let errors = diagnostics.error_count();
    let mut assembler = Assembler::new(file, Cubin::new(Arch::SM_20, AddressSize::Bits64), diagnostics);
    assembler.open = Some(Open { is_unchecked: true, ..Open::default() });
    assembler.read(file);
    assembler.end_function();
    let functions = assembler.cubin.functions;
    if let Some(relocation) = functions.iter().flat_map(|function| &function.relocations).next() {
        let message = format!("bare code cannot refer to `{}`, which is not a label in it", relocation.symbol);
        diagnostics.push(Diagnostic::error(Code::UnknownName, Span::new(file.start, file.start), message));
    }
    (diagnostics.error_count() == errors).then(|| functions.into_iter().flat_map(|function| function.code).collect())
}

impl<'a, 'd> Assembler<'a, 'd> {
    fn new(file: &SourceFile, cubin: Cubin, diagnostics: &'d mut Diagnostics) -> Assembler<'a, 'd> {
        let is_asfermi =
            Lexer::new(&file.text, 0).any(|line| matches!(line.tokens[..], [(_, Token::Mark('!'), _), ..]));
        let is_pasted = Lexer::new(&file.text, 0).any(|line| cuobjdump::function_name(&line).is_some());
        Assembler {
            cubin,
            address_size: None,
            used_address_size: None,
            open: None,
            segment: None,
            dialect: if is_asfermi && !is_pasted { Dialect::Asfermi } else { Dialect::New },
            asfermi: asfermi::State::default(),
            skipping: false,
            is_pasted,
            names: Default::default(),
            diagnostics,
        }
    }

    fn read(&mut self, file: &'a SourceFile) {
        let mut lexer = Lexer::new(&file.text, file.start);
        for line in lexer.by_ref().filter(|line| !line.tokens.is_empty()) {
            if let Err(error) = self.line(&line) {
                let is_hopeless = error.code == Code::Limit;
                self.diagnostics.push(error);
                if is_hopeless || self.diagnostics.is_full() {
                    return;
                }
            }
        }
        self.diagnostics.extend(
            lexer
                .open_comment
                .map(|at| Diagnostic::error(Code::Syntax, Span::new(at, at + 2), "this comment never ends")),
        );
    }

    fn line(&mut self, line: &Line<'a>) -> Outcome {
        if (self.is_pasted && self.cuobjdump_line(line)?)
            || (self.dialect == Dialect::Asfermi && self.asfermi_line(line)?)
        {
            return Ok(());
        }
        let has_spaced_constant = || {
            line.tokens
                .windows(2)
                .any(|pair| matches!(pair, [(_, Token::Word("c"), end), (start, Token::Mark('['), _)] if end < start))
        };
        if self.dialect == Dialect::New && (line.is_old_layout || has_spaced_constant()) {
            self.dialect = Dialect::Old;
        }
        parse_line(&line.tokens)?.into_iter().try_for_each(|statement| match statement {
            Statement::Label(name, span) => self.function(span)?.draft.label(name, span),
            Statement::Operation(operation) if operation.name.starts_with('.') => self.directive(&operation),
            Statement::Operation(operation) => self.function(operation.span)?.draft.add(operation, line),
        })
    }

    pub fn function(&mut self, span: Span) -> Result<&mut Open<'a>, Diagnostic> {
        self.open.as_mut().ok_or_else(|| {
            let error = Diagnostic::error(Code::Misplaced, span, "this must stand inside a function");
            error.help("start one with `.kernel NAME` or `.func NAME`, or give --raw for bare code")
        })
    }

    pub fn start_function(&mut self, name: &str, is_kernel: bool, span: Span) -> Outcome {
        self.end_function();
        self.open = Some(Open {
            function: Function { name: name.into(), is_kernel, ..Function::default() },
            span,
            ..Open::default()
        });
        if self.cubin.functions.len() >= gpuc_isa_cubin::limits::FUNCTIONS {
            return Err(Diagnostic::error(
                Code::Limit,
                span,
                format!("a cubin holds {} functions at most", gpuc_isa_cubin::limits::FUNCTIONS),
            ));
        }
        self.define(name, span)
    }

    pub fn define(&mut self, name: &str, span: Span) -> Outcome {
        match self.names.insert(name.into()) {
            _ if name.is_empty() || name.contains('\0') => {
                Err(Diagnostic::error(Code::Syntax, span, "this cannot be a name"))
            }
            true => Ok(()),
            false => Err(Diagnostic::error(Code::Redefinition, span, format!("`{name}` is defined twice"))),
        }
    }

    /// With no offset, the parameter follows the previous one. With no alignment, one of 2, 4 or 8 bytes is aligned to
    /// its size.
    pub fn add_param(&mut self, size: u32, offset: Option<u32>, align: Option<u32>, span: Span) -> Outcome {
        let open = self.function(span)?;
        let align = align.unwrap_or(natural_align(size)).max(1);
        let end = open.function.params.last().map_or(0, |last| last.offset + last.size);
        let offset = offset.unwrap_or(end.next_multiple_of(align));
        open.has_params = true;
        if offset < end
            || offset.saturating_add(size) > limits::PARAM_BYTES
            || open.function.params.len() >= limits::PARAM_BYTES as usize
        {
            return Err(Diagnostic::error(
                Code::Range,
                span,
                format!("parameters must follow one another, within {} bytes", limits::PARAM_BYTES),
            ));
        }
        open.function.params.push(Param::new(offset, size));
        open.function.param_bytes = open.function.param_bytes.max(offset + size);
        if !offset.is_multiple_of(align) {
            let message = format!(
                "misaligned parameter: it has {size} bytes and starts at offset {offset}, which is no multiple of {align}"
            );
            return Err(Diagnostic::error(Code::Operand, span, message)
                .help("the driver pads before it, so declare the padding or reorder the parameters"));
        }
        Ok(())
    }

    /// Declares a segment, which later data directives fill. Inside a function, shared, local and constant segments
    /// belong to that function.
    pub fn add_segment(&mut self, space: Space, is_own: bool, size: u64, align: u32, span: Span) -> Outcome {
        let most = match space {
            Space::Constant(_) => limits::BANK_BYTES.into(),
            Space::Shared => limits::SHARED_BYTES.into(),
            Space::Local => limits::LOCAL_BYTES.into(),
            Space::GlobalInit => gpuc_isa_cubin::limits::IMAGE_BYTES as u64,
            Space::Global => 1 << 40,
        };
        if size > most || !align.is_power_of_two() {
            return Err(Diagnostic::error(
                Code::Resources,
                span,
                format!("the size is {most} bytes at most, and the alignment a power of two"),
            ));
        }
        let segments = if is_own { &mut self.function(span)?.function.segments } else { &mut self.cubin.segments };
        if segments.iter().any(|segment| segment.space == space) {
            return Err(Diagnostic::error(Code::Redefinition, span, "this memory is declared twice"));
        }
        segments.push(Segment { size, align, ..Segment::new(space) });
        self.segment = Some((is_own, space));
        Ok(())
    }

    /// The current segment, if these bytes lie in it.
    pub fn segment(&mut self, offset: u64, size: u64, span: Span) -> Result<&mut Segment, Diagnostic> {
        let (is_own, space) =
            self.segment.ok_or_else(|| Diagnostic::error(Code::Misplaced, span, "no memory is declared for this"))?;
        let segments = if is_own { &mut self.function(span)?.function.segments } else { &mut self.cubin.segments };
        let segment = gpuc_isa_cubin::segment_mut(segments, space);
        if offset.saturating_add(size) > segment.size {
            return Err(Diagnostic::error(
                Code::Range,
                span,
                format!("this lies beyond the {} bytes that are declared", segment.size),
            ));
        }
        Ok(segment)
    }

    pub fn end_function(&mut self) {
        let Some(mut open) = self.open.take() else { return };
        self.segment = self.segment.filter(|(is_own, _)| !is_own);
        let needs = Needs::of(&open.draft.encode(&mut open.function, self.dialect, self.diagnostics));
        self.used_address_size = needs
            .address_size
            .filter(|&size| size == AddressSize::Bits64)
            .or(self.used_address_size)
            .or(needs.address_size);
        open.function.barriers = open.barriers.map_or(needs.barriers.0, |(count, _)| count);
        if !open.is_unchecked {
            self.complete(&mut open, &needs);
            self.check(&open, &needs);
        }
        let function = &mut open.function;
        let ends = function
            .routines
            .iter()
            .skip(1)
            .map(|next| next.offset)
            .chain([function.code.len() as u64])
            .collect::<Vec<_>>();
        for (routine, end) in function.routines.iter_mut().zip(ends) {
            routine.size = if routine.size == u64::MAX {
                end - routine.offset
            } else {
                routine.size.min(function.code.len() as u64 - routine.offset)
            }
        }
        function.relocations.retain(|relocation| relocation.offset < function.code.len() as u64);
        function.segments.sort_by_key(|segment| segment.space);
        self.cubin.functions.push(open.function);
    }

    /// Infers the figures that the listing does not declare.
    fn complete(&mut self, open: &mut Open, needs: &Needs) {
        let function = &mut open.function;
        function.registers = function.registers.max(needs.registers);
        if !open.has_frame {
            function.frame_bytes = needs.frame_bytes.unwrap_or(0);
        }
        if !open.has_stack {
            function.stack_bytes = Some(needs.stack_bytes.max(function.frame_bytes));
        }
        // A kernel that is edited to take some stack needs the record.
        function.lacks_stack_record &= !function.is_kernel || function.stack_bytes == Some(0);
        if function.is_kernel && !open.has_params && !needs.reads.is_empty() {
            function.params = needs.infer_params();
            function.param_bytes =
                function.params.last().map_or(0, |last| last.offset + last.size).min(limits::PARAM_BYTES);
            let sizes: Vec<String> = function.params.iter().map(|param| param.size.to_string()).collect();
            let message = format!(
                "`{}` declares no parameters, so their sizes are inferred from its reads: {}",
                function.name,
                sizes.join(", ")
            );
            self.diagnostics.push(
                Diagnostic::new(Severity::Note, Code::Declaration, open.span, message)
                    .help("to state them, write `.param SIZE` for each"),
            );
        }
    }

    fn check(&mut self, open: &Open, needs: &Needs) {
        let function = &open.function;
        self.diagnostics
            .extend(needs.read_beyond(function).chain(needs.read_of_padding(function).filter(|_| open.has_params)));
        if let Some((count, span)) = open.barriers.filter(|&(count, _)| count < needs.barriers.0) {
            let error = Diagnostic::error(
                Code::Range,
                needs.barriers.1,
                format!("this needs {} barriers, and {count} are declared", needs.barriers.0),
            );
            self.diagnostics.push(error.label(span, "declared here"));
        }
        if needs.lacks_shared(function) && !open.has_dynamic_shared {
            let (severity, message) = match function.segment(Space::Shared) {
                Some(shared) => (
                    Severity::Error,
                    format!("this reaches beyond the {} bytes of shared memory that are declared", shared.size),
                ),
                None => (
                    Severity::Warning,
                    "this uses shared memory, and none is declared, so the launch must give it".into(),
                ),
            };
            let problem = Diagnostic::new(severity, Code::Range, needs.shared.1, message);
            self.diagnostics.push(
                problem.help("declare it with `.shared BYTES`, or write `.dynamic_shared` if the launch gives it"),
            );
        }
        let is_declared = |bank| {
            function.segments.iter().chain(&self.cubin.segments).any(|segment| segment.space == Space::Constant(bank))
        };
        for (bank, &span) in needs.banks.iter().filter(|&(&bank, _)| self.is_pasted && !is_declared(bank)) {
            let warning = Diagnostic::warning(
                Code::Undefined,
                span,
                format!("this reads bank {bank}, whose contents cuobjdump does not list"),
            );
            self.diagnostics.push(warning.help("give gpuc the cubin itself, or add `.constant` and `.data`"));
        }
        if let Some((number, span)) = needs.unsaved.filter(|_| !function.is_kernel) {
            self.diagnostics.push(Diagnostic::warning(
                Code::Suspicious,
                span,
                format!("a routine must keep R{number} for its caller, and this one has not stored it"),
            ));
        }
    }
}

pub fn natural_align(size: u32) -> u32 {
    if matches!(size, 2 | 4 | 8) { size } else { 1 << size.trailing_zeros().min(2) }
}
