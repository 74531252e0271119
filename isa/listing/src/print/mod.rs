//! The disassembler. It writes the functions first, then the module's data, and last the layout of the file.

mod code;
mod layout;
mod tags;

use std::fmt::Write;

use gpuc_base::Arch;
use gpuc_isa_cubin::{Binding, Cubin, Field, Function, Handle, Param, Record, Relocation, Segment, Space};
use gpuc_isa_hazards::Flow;
use gpuc_isa_modern::INSTRUCTION_BYTES;
use rustc_hash::FxHashMap;

use crate::records::{self, Kind};
use crate::scan::{is_plain, spell_name, spell_string};
use crate::{addresses, needs};
use code::{CodePrinter, Labels};

/// What a listing shows beside the instructions.
#[derive(Clone, Copy, Default)]
pub struct Style<'a> {
    pub encodings: bool,
    pub live_registers: bool,
    /// The text of each file that the line table names, where it is known.
    pub sources: &'a [Option<String>],
}

/// Writes a line to a string, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ _ = writeln!($out, $($format)*); }};
}
pub(crate) use put;

pub const POINTER_SPACES: [(&str, u16); 6] =
    [("any", 0), ("local", 1), ("shared", 2), ("const", 3), ("global", 4), ("generic", 5)];

pub fn disassemble(cubin: &Cubin, style: Style) -> String {
    let mut out = format!(".arch {}\n", cubin.arch);
    for (number, name) in (1..).zip(&cubin.files) {
        put!(out, ".file {number}, {}", spell_string(name.as_bytes()));
    }
    let sources: Vec<Vec<&str>> =
        style.sources.iter().map(|text| text.iter().flat_map(|it| it.lines()).collect()).collect();
    let mut pointed: FxHashMap<u64, &str> = FxHashMap::default();
    for function in &cubin.functions {
        let flow = Flow::of(function, cubin.arch);
        pointed.extend(addresses::direct_pointers(function, &flow).into_iter().filter(|(_, name)| is_plain(name)));
        print_function(&mut out, function, &flow, style, &sources);
    }
    for segment in &cubin.segments {
        out.push('\n');
        let pointers: FxHashMap<usize, &str> = addresses::pointers_in(&segment.data, &pointed).collect();
        print_segment(&mut out, segment, &|offset, _| pointers.get(&offset).copied());
    }
    if !cubin.handles.is_empty() || !cubin.records.is_empty() {
        out.push('\n');
    }
    for handle in &cubin.handles {
        let directive = match handle.kind {
            Handle::TEXTURE => "texture",
            Handle::SURFACE => "surface",
            _ => "sampler",
        };
        put!(out, ".{directive} {}", spell_name(&handle.name));
    }
    for record in &cubin.records {
        print_record(&mut out, record, &|_| None);
    }
    if let Some(layout) = &cubin.layout {
        layout::print(&mut out, layout);
    }
    out
}

/// The listing of bare code that starts at address 0. It has addresses in place of labels.
pub fn disassemble_raw(code: &[u8], arch: Arch, style: Style) -> String {
    let function = Function { code: code.to_vec(), ..Function::default() };
    let flow = Flow::of(&function, arch);
    let mut out = String::new();
    CodePrinter {
        function: &function,
        flow: &flow,
        labels: &Labels::new(),
        tags: &Default::default(),
        style,
        sources: &[],
    }
    .print(&mut out);
    out
}

/// An instruction without its semicolon, for a message or a graph.
pub fn instruction_text(flow: &Flow, index: usize) -> String {
    let step = &flow.steps[index];
    let text = step
        .instruction
        .as_ref()
        .map_or_else(|| code::raw_word(step.word), |it| it.text(index as u64 * INSTRUCTION_BYTES));
    text.split(';').next().unwrap_or_default().trim_end().to_owned()
}

fn binding_suffix(binding: Binding) -> &'static str {
    match binding {
        Binding::Global => "",
        Binding::Local => ", local",
        Binding::Weak => ", weak",
    }
}

fn print_function(out: &mut String, function: &Function, flow: &Flow, style: Style, sources: &[Vec<&str>]) {
    let (tags, records) = tags::find(function, flow);
    let table_entries = addresses::table_entries(function, flow);
    let labels = code::labels(function, flow, &tags, &records, &table_entries);
    let directive = if function.is_kernel { "kernel" } else { "func" };
    put!(out, "\n.{directive} {}{}", spell_name(&function.name), binding_suffix(function.binding));
    print_parameters(out, function);
    print_needs(out, function, flow);
    for name in &function.externs {
        put!(out, ".extern {}", spell_name(name));
    }
    let label_at = |offset: u32| labels.get(&offset.into()).map(String::as_str);
    for record in records {
        print_record(out, record, &label_at);
    }
    if function.is_kernel
        && !needs::exits(flow).is_empty()
        && function.records.iter().all(|it| it.attribute != records::EXITS)
    {
        put!(out, ".info EXIT_INSTR_OFFSETS");
    }
    for segment in &function.segments {
        let is_entry = |offset: usize| segment.space == addresses::TABLE_BANK && table_entries.contains(&offset);
        print_segment(out, segment, &|offset, word| label_at(word).filter(|_| is_entry(offset)));
    }
    CodePrinter { function, flow, labels: &labels, tags: &tags, style, sources }.print(out);
    put!(out, ".end");
}

fn print_parameters(out: &mut String, function: &Function) {
    for &Param { offset, size, pointee } in &function.params {
        _ = write!(out, ".param {size}, {offset:#x}");
        if pointee != 0 {
            let space = POINTER_SPACES.iter().find(|row| row.1 == pointee >> 8);
            _ = write!(out, ", {}, {}", space.map_or((pointee >> 8).to_string(), |row| row.0.into()), pointee & 0xff);
        }
        out.push('\n');
    }
    if function.params.iter().map(|param| param.offset + param.size).max().unwrap_or(0) != function.param_bytes {
        put!(out, ".param_size {}", function.param_bytes);
    }
    if let Some(offset) = function.unusual_param_offset {
        put!(out, ".param_base {offset:#x}");
    }
}

fn print_needs(out: &mut String, function: &Function, flow: &Flow) {
    let counts = [
        ("registers", function.registers, needs::registers(flow)),
        ("barriers", function.barriers, Some(needs::barriers(flow))),
    ];
    for (name, count, needed) in counts {
        match needed {
            Some(needed) if count == needed => _ = (count > 0).then(|| put!(out, "// {name}: {count}")),
            Some(needed) if count < needed => put!(out, ".{name} {count}, exactly"),
            _ => put!(out, ".{name} {count}"),
        }
    }
    if function.frame_bytes > 0 {
        put!(out, ".frame {}", function.frame_bytes);
    }
    match function.stack_bytes {
        _ if function.lacks_stack_record => _ = function.is_kernel.then(|| put!(out, ".no_stack")),
        None => put!(out, ".recursive"),
        Some(bytes) if bytes != function.frame_bytes || !function.is_kernel => put!(out, ".stack {bytes}"),
        Some(_) => {}
    }
    if let Some(bytes) = function.sync_stack_bytes {
        put!(out, ".sync_stack {bytes:#x}");
    }
    for (name, bound) in [("maxntid", function.max_threads), ("reqntid", function.required_threads)] {
        if let Some([x, y, z]) = bound {
            put!(out, ".{name} {x}, {y}, {z}");
        }
    }
}

fn print_record<'a>(out: &mut String, record: &Record, label_at: &dyn Fn(u32) -> Option<&'a str>) {
    let symbol = record.symbol.iter().map(|name| spell_string(name.as_bytes()));
    let mut parts = Vec::new();
    match Kind::of(record) {
        Some(kind) => {
            parts.extend([format!(".info {}", kind.name)].into_iter().chain(symbol));
            let words = match kind.format {
                records::NONE => Vec::new(),
                records::WORDS => record.all_words(),
                _ => vec![record.word(0)],
            };
            let spell = |(position, word)| {
                label_at(word).filter(|_| kind.is_offset(position)).map_or(format!("{word:#x}"), str::to_owned)
            };
            parts.extend(words.into_iter().enumerate().map(spell));
        }
        None => {
            parts.extend([format!(".record {}, {:#x}", record.format, record.attribute)].into_iter().chain(symbol));
            parts.extend(record.data.iter().map(|byte| format!("{byte:#x}")));
        }
    }
    put!(out, "{}", parts.join(", "));
}

fn relocation_kind(relocation: &Relocation) -> String {
    Field::of_kind(relocation.kind).map_or(format!("{:#x}", relocation.kind), |field| format!("R_CUDA_{}", field.name))
}

fn signed(number: i64) -> String {
    format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs())
}

/// `label_of` is given the offset and the value of each word.
fn print_segment<'a>(out: &mut String, segment: &Segment, label_of: &dyn Fn(usize, u32) -> Option<&'a str>) {
    let directive = match segment.space {
        Space::Constant(bank) => format!("constant {bank},"),
        Space::GlobalInit => "global_init".into(),
        Space::Global => "global".into(),
        Space::Shared => "shared".into(),
        Space::Local => "local".into(),
    };
    put!(out, ".{directive} {}, {}", segment.size, segment.align);
    for variable in &segment.variables {
        put!(
            out,
            ".symbol {:#x}, {}, {}{}",
            variable.offset,
            variable.size,
            spell_name(&variable.name),
            binding_suffix(variable.binding)
        );
    }
    for (row, start) in
        segment.data.chunks(32).zip((0..).step_by(32)).filter(|(row, _)| row.iter().any(|&byte| byte != 0))
    {
        _ = write!(out, ".data {start:#x}");
        for (bytes, offset) in row.chunks(4).zip((start..).step_by(4)) {
            let word = gpuc_isa_cubin::word_at(bytes) as u32;
            _ = match label_of(offset, word) {
                Some(label) => write!(out, ", {label}"),
                None => write!(out, ", {word:#010x}"),
            };
        }
        out.push('\n');
    }
    for relocation in &segment.relocations {
        let addend = if relocation.addend == 0 { String::new() } else { format!(", {}", signed(relocation.addend)) };
        put!(
            out,
            ".address {:#x}, {}, {}{addend}",
            relocation.offset,
            relocation_kind(relocation),
            spell_name(&relocation.symbol)
        );
    }
}
