//! Prints a function's instructions, with their labels, control fields and tags.

use std::collections::BTreeMap;
use std::fmt::Write;

use gpuc_isa_cubin::{Function, Record, Relocation};
use gpuc_isa_hazards::{Flow, Step};
use gpuc_isa_modern::{INSTRUCTION_BYTES, Instruction, Opcode, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tags::{Tag, Tags};
use super::{Style, binding_suffix, put, relocation_kind, signed};
use crate::records::Kind;
use crate::scan::{is_plain, spell_name};
use crate::{addresses, control, live};

/// The width of an instruction's text, after which its control fields stand.
const TEXT_WIDTH: usize = 56;

/// The name of each offset in the code that something refers to.
pub type Labels = BTreeMap<u64, String>;

pub fn raw_word(word: u128) -> String {
    format!(".word {:#018x}, {:#018x}", word as u64, (word >> 64) as u64)
}

/// The place in the function's own code that a relocation stands for.
fn own_offset(function: &Function, relocation: &Relocation) -> Option<u64> {
    u64::try_from(relocation.addend).ok().filter(|&addend| addend > 0 && relocation.symbol == function.name)
}

pub fn labels(
    function: &Function,
    flow: &Flow,
    tags: &Tags,
    records: &[&Record],
    table_entries: &FxHashSet<usize>,
) -> Labels {
    let addresses = (0..).step_by(INSTRUCTION_BYTES as usize).zip(&flow.steps);
    let mut offsets: Vec<u64> =
        addresses.filter_map(|(address, step)| step.instruction.as_ref()?.target(address)).collect();
    for tag in tags.values().flatten() {
        match tag {
            Tag::Entry(..) => {}
            Tag::Offset(offset) | Tag::Distance(offset) => offsets.push(*offset),
            Tag::Targets(targets) => offsets.extend(targets.iter().map(|&target| u64::from(target))),
            Tag::Relocation(relocation) => offsets.extend(own_offset(function, relocation)),
        }
    }
    for (record, kind) in records.iter().filter_map(|record| Some((record, Kind::of(record)?))) {
        let words = record.all_words().into_iter().enumerate();
        offsets.extend(words.filter(|&(position, _)| kind.is_offset(position)).map(|(_, word)| u64::from(word)));
    }
    let table = function.segment(addresses::TABLE_BANK).map_or(&[][..], |segment| &segment.data);
    offsets.extend(table_entries.iter().map(|&at| gpuc_isa_cubin::word_at(&table[at..at + 4])));
    offsets.retain(|&offset| offset.is_multiple_of(INSTRUCTION_BYTES) && offset <= function.code.len() as u64);
    offsets.sort_unstable();
    offsets.dedup();
    // A function or a routine lends its name, unless that needs quotes, might clash with a made-up one, or is repeated.
    let mut places: FxHashMap<&str, Option<u64>> = FxHashMap::default();
    for (name, offset) in
        [(&function.name, 0)].into_iter().chain(function.routines.iter().map(|it| (&it.name, it.offset)))
    {
        places.entry(name).and_modify(|place| *place = None).or_insert(Some(offset));
    }
    let named = places.into_iter().filter(|(name, _)| is_plain(name) && !name.starts_with(".L_"));
    let names: FxHashMap<u64, &str> = named.filter_map(|(name, offset)| Some((offset?, name))).collect();
    let mut numbers = 0..;
    let mut name_of =
        |offset| names.get(&offset).map_or_else(|| format!(".L_{}", numbers.next().unwrap_or(0)), |&name| name.into());
    offsets.into_iter().map(|offset| (offset, name_of(offset))).collect()
}

pub struct CodePrinter<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub labels: &'a Labels,
    pub tags: &'a Tags<'a>,
    pub style: Style<'a>,
    pub sources: &'a [Vec<&'a str>],
}

impl CodePrinter<'_> {
    pub fn print(&self, out: &mut String) {
        let live = self.style.live_registers.then(|| live::live_registers(self.flow));
        let mut routines = self.function.routines.iter().enumerate().peekable();
        let mut lines = self.function.lines.iter().peekable();
        for (index, step) in self.flow.steps.iter().enumerate() {
            let address = index as u64 * INSTRUCTION_BYTES;
            while let Some((position, routine)) = routines.next_if(|(_, routine)| routine.offset == address) {
                _ = write!(out, "\n.routine {}{}", spell_name(&routine.name), binding_suffix(routine.binding));
                let end = self
                    .function
                    .routines
                    .get(position + 1)
                    .map_or(self.function.code.len() as u64, |next| next.offset);
                put!(
                    out,
                    "{}",
                    if address + routine.size == end { String::new() } else { format!(", {}", routine.size) }
                );
            }
            self.print_label(out, address);
            while let Some(line) = lines.next_if(|line| u64::from(line.address) == address) {
                put!(out, "    .loc {}, {}", line.file + 1, line.line);
                let source = self
                    .sources
                    .get(line.file as usize)
                    .and_then(|file| file.get((line.line as usize).checked_sub(1)?));
                if let Some(text) = source {
                    put!(out, "    // {}", text.trim().replace(char::is_control, " "));
                }
            }
            self.print_step(out, address, step);
            if self.style.encodings {
                _ = write!(out, " /* {:#018x} {:#018x} */", step.word as u64, (step.word >> 64) as u64);
            }
            if let Some(live) = &live {
                out.push_str(" // live:");
                out.extend(live[index].iter().map(|register| format!(" {register}")));
            }
            out.push('\n');
        }
        self.print_label(out, self.function.code.len() as u64);
    }

    fn print_label(&self, out: &mut String, address: u64) {
        if let Some(label) = self.labels.get(&address).filter(|label| label.starts_with(".L_")) {
            put!(out, "{label}:");
        }
    }

    fn print_step(&self, out: &mut String, address: u64, step: &Step) {
        let mut tags: Vec<&Tag> = self.tags.get(&address).into_iter().flatten().collect();
        _ = write!(out, "    /*{address:04x}*/  ");
        match &step.instruction {
            Some(instruction) => {
                let relocated = self.relocated_operand(instruction, &tags);
                tags.retain(|tag| relocated.is_none() || !matches!(tag, Tag::Relocation(_)));
                let symbol = |index: usize, operand: &Operand| match (&relocated, operand.value) {
                    (Some((at, text)), _) if *at == index => Some(text.clone()),
                    (_, Value::Target(_)) if !matches!(instruction.opcode, Opcode::BRX | Opcode::BRXU) => {
                        Some(format!("`({})", self.labels.get(&instruction.target(address)?)?))
                    }
                    _ => None,
                };
                _ = write!(out, "{:TEXT_WIDTH$} ", instruction.text_with(address, &symbol));
                control::print(out, step.control);
            }
            None => out.push_str(&raw_word(step.word)),
        }
        for tag in tags {
            self.print_tag(out, tag);
        }
    }

    /// The index and the text of the operand that stands for the instruction's relocation, if it has one of the usual ones.
    fn relocated_operand(&self, instruction: &Instruction, tags: &[&Tag]) -> Option<(usize, String)> {
        let mut relocations =
            tags.iter().filter_map(|tag| if let Tag::Relocation(it) = tag { Some(*it) } else { None });
        let relocation = relocations
            .next()
            .filter(|it| relocations.next().is_none() && it.offset.is_multiple_of(INSTRUCTION_BYTES))?;
        let name = Some(&relocation.symbol).filter(|name| is_plain(name))?;
        let index = instruction
            .operands
            .iter()
            .position(|operand| operand.value == Value::Integer(0) && operand.number_bit.is_some())?;
        let is_immediate = instruction.operands[index].number_bit == Some(32);
        let sum = match own_offset(self.function, relocation).and_then(|offset| self.labels.get(&offset)) {
            Some(label) => format!("({name} + {label}@srel)"),
            None if relocation.addend == 0 => name.clone(),
            None => format!("({name} + {})", signed(relocation.addend)),
        };
        let is_call = instruction.opcode == Opcode::CALL && relocation.kind == Relocation::call_kind(self.flow.arch);
        match relocation.kind {
            Relocation::LOW_WORD if is_immediate => Some((index, format!("32@lo({sum})"))),
            Relocation::HIGH_WORD if is_immediate => Some((index, format!("32@hi({sum})"))),
            _ => is_call.then(|| (index, format!("`({sum})"))),
        }
    }

    fn print_tag(&self, out: &mut String, tag: &Tag) {
        let label = |offset: u64| self.labels[&offset].clone();
        let (name, arguments) = match tag {
            Tag::Entry(name, words) => (*name, words.iter().map(|word| format!("{word:#x}")).collect()),
            Tag::Offset(offset) => ("offset", vec![label(*offset)]),
            Tag::Distance(offset) => ("distance", vec![label(*offset)]),
            Tag::Targets(targets) => ("targets", targets.iter().map(|&target| label(target.into())).collect()),
            Tag::Relocation(relocation) => {
                let place = own_offset(self.function, relocation).and_then(|offset| self.labels.get(&offset));
                let addend = place.cloned().unwrap_or_else(|| signed(relocation.addend));
                let byte = relocation.offset % INSTRUCTION_BYTES;
                let mut arguments =
                    vec![relocation_kind(relocation), spell_name(&relocation.symbol).into(), addend, byte.to_string()];
                arguments.truncate(if byte > 0 { 4 } else { 2 + usize::from(relocation.addend != 0) });
                ("relocate", arguments)
            }
        };
        _ = if arguments.is_empty() {
            write!(out, " @{name}")
        } else {
            write!(out, " @{name}({})", arguments.join(", "))
        };
    }
}
