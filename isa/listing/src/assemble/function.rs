//! Collects a function's lines, and makes its code, relocations and records from them.

use std::collections::BTreeMap;

use gpuc_base::{Arch, Code, Diagnostic, Span};
use gpuc_isa_cubin::{Function, Line, Param, Record, Symbol};
use gpuc_isa_hazards::Flow;
use gpuc_isa_modern::{Control, INSTRUCTION_BYTES, Instruction, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::Data;
use super::statement::Statement;
use super::{binding, descriptor, schedule};
use crate::print::POINTER_SPACES;
use crate::records::{EXITS, GROUP_MASKS, GROUP_OFFSETS, KINDS, Offsets};
use crate::scan::{Arguments, Outcome, Piece};
use crate::{limits, needs};

/// ptxas fills each function up to a multiple of this with `NOP`.
const CODE_ALIGNMENT: usize = 128;

/// A count that the listing declares.
#[derive(Clone, Copy, Default)]
struct Count {
    number: u32,
    /// It stays as it is, even if the code seems to need more.
    is_exact: bool,
}

/// A function whose end has not been reached. Until then, a place in it is the position of a statement.
#[derive(Default)]
pub struct Open<'a> {
    function: Function,
    span: Span,
    pub statements: Vec<Statement<'a>>,
    labels: FxHashMap<String, (usize, Span)>,
    /// The symbol of each routine, with its size if that is declared.
    routines: Vec<(usize, Symbol, Option<u64>)>,
    lines: Vec<(usize, Line)>,
    pub data: Data<'a>,
    registers: Option<Count>,
    barriers: Count,
    has_stack_directive: bool,
    /// The uniform register that holds the usual descriptor of global memory after the last statement.
    descriptor: Option<u8>,
}

/// A function's code as its statements stand.
pub struct Encoded {
    /// It has the code, the routines and the record of indirect branches.
    pub function: Function,
    /// The offset of each statement, and then of the end.
    offsets: Vec<u32>,
    /// The statement of each instruction. A `NOP` that the assembler added has the one before it.
    pub owners: Vec<usize>,
}

fn nop(control: Control, arch: Arch) -> [u8; 16] {
    let instruction = Instruction { control, ..Instruction::new(Opcode::NOP, &[], []) };
    gpuc_isa_modern::encode(&instruction, arch).expect("every architecture has NOP").to_le_bytes()
}

impl<'a> Open<'a> {
    pub fn raw() -> Open<'a> {
        Open::default()
    }

    pub fn new(function: Function, span: Span) -> Open<'a> {
        Open { labels: FxHashMap::from_iter([(function.name.clone(), (0, span))]), function, span, ..Open::default() }
    }

    pub fn add_label(&mut self, label: Piece) -> Outcome<()> {
        match self.labels.insert(label.name()?, (self.statements.len(), label.span())) {
            Some((_, first)) => Err(label
                .error(Code::Redefinition, format!("`{}` is defined twice", label.text))
                .label(first, "it is first defined here")),
            None => Ok(()),
        }
    }

    pub fn add_statement(&mut self, line: Piece<'a>, arch: Arch) -> Outcome<()> {
        let address = self.statements.len() as u64 * INSTRUCTION_BYTES;
        if address >= limits::CODE_BYTES as u64 {
            return Err(line.error(Code::Limit, format!("a function has {} bytes of code at most", limits::CODE_BYTES)));
        }
        let statement = Statement::parse(line, address, arch, self.descriptor)?;
        self.descriptor = statement.descriptor_after(self.descriptor);
        self.statements.push(statement);
        Ok(())
    }

    /// `files` is the number of files that have been declared.
    pub fn read_directive(&mut self, name: Piece<'a>, arguments: &mut Arguments<'a>, files: usize) -> Outcome<()> {
        let function = &mut self.function;
        let here = self.statements.len();
        self.has_stack_directive |= matches!(name.text, ".stack" | ".recursive" | ".no_stack");
        match name.text {
            ".param" | ".param_size" | ".param_base" if !function.is_kernel => {
                return Err(name
                    .error(Code::Misplaced, "only a kernel declares parameters")
                    .help("a function takes its arguments in registers"));
            }
            ".param" => read_parameter(function, arguments)?,
            ".param_size" => function.param_bytes = function.param_bytes.max(arguments.number::<u16>("a size")?.into()),
            ".param_base" => function.unusual_param_offset = Some(arguments.number::<u16>("an offset")?.into()),
            ".registers" => self.registers = Some(read_count(arguments, 255)?),
            ".barriers" => self.barriers = read_count(arguments, 16)?,
            ".frame" => function.frame_bytes = arguments.number("a size")?,
            ".stack" => function.stack_bytes = Some(arguments.number("a size")?),
            ".recursive" => function.stack_bytes = None,
            ".no_stack" => (function.stack_bytes, function.lacks_stack_record) = (Some(0), true),
            ".sync_stack" => function.sync_stack_bytes = Some(arguments.number("a size")?),
            ".maxntid" => function.max_threads = Some(read_shape(arguments)?),
            ".reqntid" => function.required_threads = Some(read_shape(arguments)?),
            ".extern" => function.externs.push(arguments.require("a name")?.name()?),
            ".routine" => {
                let word = arguments.require("the routine's name")?;
                let symbol = Symbol { name: word.name()?, offset: 0, size: 0, binding: binding(arguments)? };
                self.routines.push((here, symbol, arguments.next().map(Piece::number).transpose()?));
                self.add_label(word)?;
            }
            _ => {
                let number = arguments.require("a file's number")?;
                let file = number.number::<u32>()?.checked_sub(1).filter(|&file| (file as usize) < files);
                let file =
                    file.ok_or_else(|| number.error(Code::Undefined, "no `.file` before this line has this number"))?;
                self.lines.push((here, Line { address: 0, file, line: arguments.number("a line")? }));
            }
        }
        Ok(())
    }

    fn offset_of(&self, offsets: &[u32], label: Piece) -> Outcome<u32> {
        let unknown = || {
            let error = label.error(Code::Undefined, format!("this function has no label `{}`", label.text));
            error.likely_name(label.text, self.labels.keys())
        };
        self.labels.get(label.text).map(|&(position, _)| offsets[position]).ok_or_else(unknown)
    }

    pub fn encode(&self, arch: Arch) -> Outcome<Encoded> {
        let mut offsets = vec![0];
        let mut owners = Vec::new();
        for (position, statement) in self.statements.iter().enumerate() {
            owners.extend(std::iter::repeat_n(position, 1 + statement.padding.len()));
            offsets.push((owners.len() as u64 * INSTRUCTION_BYTES) as u32);
        }
        let offset_of = |label: Piece| self.offset_of(&offsets, label);
        let mut function = Function::default();
        let mut branches = Vec::new();
        for (statement, &offset) in self.statements.iter().zip(&offsets) {
            function.code.extend(statement.encode(offset.into(), arch, &offset_of)?.to_le_bytes());
            function.code.extend(
                statement
                    .padding
                    .iter()
                    .flat_map(|&stall| nop(Control { stall, yields: true, ..Control::default() }, arch)),
            );
            if let Some(targets) = &statement.targets {
                branches.push((offset, targets.iter().map(|&label| offset_of(label)).collect::<Outcome<_>>()?));
            }
        }
        function.records.extend((!branches.is_empty()).then(|| Record::of_indirect_branches(&branches)));
        function.routines.extend(
            self.routines
                .iter()
                .map(|(position, symbol, _)| Symbol { offset: offsets[*position].into(), ..symbol.clone() }),
        );
        Ok(Encoded { function, offsets, owners })
    }

    /// Returns the function, and the line of each of its instructions.
    pub fn finish(mut self, arch: Arch, is_raw: bool) -> Outcome<(Function, Vec<Span>)> {
        let labelled: FxHashSet<usize> = self.labels.values().map(|label| label.0).collect();
        descriptor::check(&self.statements, |position| labelled.contains(&position))?;
        let Encoded { function: encoded, offsets, owners } = schedule::complete(&mut self, arch)?;
        let spans = owners.iter().map(|&position| self.statements[position].span).collect();
        if is_raw {
            let tagged = self.statements.iter().find(|it| !it.relocations.is_empty() || !it.entries.is_empty());
            let refusal = |statement: &Statement| {
                Diagnostic::error(Code::Misplaced, statement.span, "bare code has no relocations or info records")
            };
            return tagged.map_or(Ok((encoded, spans)), |statement| Err(refusal(statement)));
        }
        let flow = Flow::of(&encoded, arch);
        let mut function = std::mem::take(&mut self.function);
        let data = std::mem::take(&mut self.data);
        (function.segments, function.records) = data.resolve(&|label| self.offset_of(&offsets, label))?;
        (function.code, function.routines) = (encoded.code, encoded.routines);
        function.records.extend(encoded.records);
        while !function.code.len().is_multiple_of(CODE_ALIGNMENT) {
            function.code.extend(nop(Control { yields: true, ..Control::default() }, arch));
        }
        let mut end = function.code.len() as u64;
        for (routine, (_, _, size)) in function.routines.iter_mut().zip(&self.routines).rev() {
            routine.size = size.unwrap_or(end - routine.offset).min(function.code.len() as u64 - routine.offset);
            end = routine.offset;
        }
        let lines = self.lines.iter().filter(|(position, _)| *position < self.statements.len());
        function.lines = lines.map(|&(position, line)| Line { address: offsets[position], ..line }).collect();
        self.add_relocations(&mut function, &offsets)?;
        self.add_records(&mut function, &offsets, &flow);
        self.set_needs(&mut function, &flow)?;
        Ok((function, spans))
    }

    fn add_relocations(&self, function: &mut Function, offsets: &[u32]) -> Outcome<()> {
        for (statement, &offset) in self.statements.iter().zip(offsets) {
            for (relocation, label) in &statement.relocations {
                let mut relocation = relocation.clone();
                relocation.offset += u64::from(offset);
                relocation.addend += label.map_or(Ok(0), |label| self.offset_of(offsets, label))? as i64;
                function.relocations.push(relocation);
            }
        }
        function.relocations.sort_by_key(|relocation| std::cmp::Reverse(relocation.offset));
        Ok(())
    }

    /// Adds the records that list instructions.
    fn add_records(&self, function: &mut Function, offsets: &[u32], flow: &Flow) {
        let mut lists: BTreeMap<u8, Vec<u32>> = BTreeMap::new();
        for (statement, &offset) in self.statements.iter().zip(offsets) {
            for (attribute, words) in &statement.entries {
                let mut entry = words.clone();
                if *attribute == GROUP_OFFSETS {
                    lists.entry(GROUP_MASKS).or_default().extend(entry.pop());
                }
                if let Some(Offsets::Entries { at, .. }) =
                    KINDS.iter().find(|kind| kind.attribute == *attribute).map(|kind| kind.offsets)
                {
                    entry.insert(at, offset);
                }
                lists.entry(*attribute).or_default().extend(entry);
            }
        }
        if function.is_kernel && function.records.iter().all(|record| record.attribute != EXITS) {
            lists.insert(EXITS, needs::exits(flow));
        }
        function.records.extend(lists.into_iter().map(|(attribute, words)| Record::words(attribute, None, &words)));
        function.records.retain(|record| record.attribute != EXITS || !record.data.is_empty());
    }

    fn set_needs(&self, function: &mut Function, flow: &Flow) -> Outcome<()> {
        let raised = |count: Count, needed: u32| if count.is_exact { count.number } else { count.number.max(needed) };
        function.barriers = raised(self.barriers, needs::barriers(flow));
        function.registers = match (self.registers, needs::registers(flow)) {
            (count, Some(needed)) => raised(count.unwrap_or_default(), needed),
            (Some(count), None) => count.number,
            (None, None) => {
                let error = Diagnostic::error(
                    Code::Resources,
                    self.span,
                    "this function changes its number of registers as it runs",
                );
                return Err(error.help("declare the number that it starts with, by `.registers`"));
            }
        };
        if !self.has_stack_directive {
            function.lacks_stack_record = !function.is_kernel;
            function.stack_bytes = Some(if function.is_kernel { function.frame_bytes } else { 0 });
        }
        Ok(())
    }
}

fn read_count(arguments: &mut Arguments, most: u64) -> Outcome<Count> {
    let number = arguments.require("a count")?.at_most(most)? as u32;
    Ok(Count {
        number,
        is_exact: arguments.next().map_or(Ok(false), |word| word.choice("allowed here", &[("exactly", true)]))?,
    })
}

fn read_shape(arguments: &mut Arguments) -> Outcome<[u32; 3]> {
    let x = arguments.number("a number of threads")?;
    let mut next = || arguments.next().map_or(Ok(1), Piece::number);
    Ok([x, next()?, next()?])
}

fn read_parameter(function: &mut Function, arguments: &mut Arguments) -> Outcome<()> {
    let size: u32 = arguments.number::<u16>("the parameter's size")?.into();
    let after_last = function.params.last().map_or(0, |last| last.offset + last.size);
    let natural = after_last.next_multiple_of(1 << size.trailing_zeros().min(3));
    let offset = arguments.next().map_or(Ok(natural), |offset| offset.number::<u16>().map(u32::from))?;
    let mut param = Param::new(offset.min(u16::MAX.into()), size);
    if let Some(space) = arguments.next() {
        let space =
            if space.is_number() { space.at_most(0xff)? as u16 } else { space.choice("a space", &POINTER_SPACES)? };
        param.pointee = space << 8 | u16::from(arguments.number::<u8>("the logarithm of the alignment")?);
    }
    function.param_bytes = function.param_bytes.max(param.offset + size);
    function.params.push(param);
    Ok(())
}
