//! Joins a kernel and its routines into one section, with the records that ptxas would write for it.

use gpuc_base::{Arch, Code as Kind, Diagnostic, SourceMap};
use gpuc_isa_cubin::{self as cubin, Binding, Record, Relocation, Symbol};
use gpuc_isa_hazards::{Flow, Margin};
use gpuc_isa_listing::limits;
use gpuc_isa_modern::{Control, INSTRUCTION_BYTES, Opcode};
use gpuc_middle::{FuncId, Function, LaunchBounds, Linkage, Module, index, verifies};
use rustc_hash::FxHashMap;

use super::abi;
use super::draft::{Arg, fixed};
use super::family::{Label, Line, Tag};
use super::module::{Codes, is_in_driver};
use crate::lines::LineTable;
use crate::memory::{Names, set_params};
use crate::{Compiled, Spills};

// The attributes of records.
const READS_BLOCK_Z: u8 = 0x04;
const FRAME_SIZE: u8 = 0x11;
const REGISTER_LIMIT: u8 = 0x1b;
const EXITS: u8 = 0x1c;
const GROUP_OFFSETS: u8 = 0x28;
const GROUP_MASKS: u8 = 0x29;
const CLUSTER_SHAPE: u8 = 0x3d;
const EXPLICIT_CLUSTER: u8 = 0x3e;
const MOST_CLUSTER_BLOCKS: u8 = 0x3f;
const SYSTEM_CALLS: u8 = 0x46;

/// A record holds this many words at most, so a longer list takes several.
const RECORD_WORDS: usize = 0x3fff;
/// A section's size is a multiple of this. From sm_80 on, ptxas leaves at least as much after the last instruction.
const CODE_ALIGNMENT: usize = 128;
const STEP: u32 = INSTRUCTION_BYTES as u32;

pub struct Section<'a, 'c> {
    pub is_object: bool,
    pub module: &'a Module,
    pub names: &'a Names,
    pub sources: &'a SourceMap,
    pub lines: &'c mut LineTable,
    pub compiled: &'c mut Compiled,
}

/// The offsets of the instructions that records list.
#[derive(Default)]
struct Listed {
    exits: Vec<u32>,
    groups: Vec<u32>,
    system_calls: Vec<u32>,
}

fn flag(attribute: u8) -> Record {
    Record { format: 1, ..Record::half(attribute, 0) }
}

impl<'c> Section<'_, 'c> {
    pub fn add(mut self, codes: &Codes) -> Result<&'c mut cubin::Function, Diagnostic> {
        let arch = self.compiled.cubin.arch;
        let (root, root_code) = codes.last().expect("a section has its own function");
        let function = &self.module.functions[*root];
        let mut made = cubin::Function {
            name: self.names.functions[index(*root)].clone(),
            is_kernel: function.is_kernel,
            binding: match function.linkage {
                Linkage::Internal if !function.is_kernel => Binding::Local,
                _ if self.is_object && function.is_file_local => Binding::Local,
                _ if function.is_merged => Binding::Weak,
                _ => Binding::Global,
            },
            frame_bytes: root_code.frame_bytes,
            max_threads: function.bounds.max_threads,
            required_threads: function.bounds.required_threads,
            ..cubin::Function::default()
        };
        sum_needs(codes, &mut made);
        let size: usize = codes.iter().map(|(_, code)| code.lines.len() * STEP as usize).sum();
        let stack = made.stack_bytes.unwrap_or(0) as usize;
        for (needed, most, what) in
            [(size, limits::CODE_BYTES, "code"), (stack, arch.target().local_bytes as usize, "local memory")]
        {
            if needed > most {
                let message = format!("`{}` needs {needed} bytes of {what}, and {arch} allows {most}", function.name);
                return Err(Diagnostic::error(Kind::Resources, function.span, message));
            }
        }
        made.code.reserve(size + 2 * CODE_ALIGNMENT + STEP as usize);
        let listed = self.encode(codes, &mut made);
        pad(&mut made, arch);
        if function.is_kernel {
            set_params(function, &mut made, arch)?;
            made.records = kernel_records(&function.bounds, arch);
            made.records.extend(codes.iter().any(|(_, code)| code.reads_block_z).then(|| flag(READS_BLOCK_Z)));
        } else {
            made.records = Record::usual_for_kernel(arch);
            made.records.retain(|record| record.attribute != REGISTER_LIMIT);
        }
        let masks = vec![u32::MAX; listed.groups.len()];
        for (attribute, words) in [
            (GROUP_MASKS, masks),
            (GROUP_OFFSETS, listed.groups),
            (SYSTEM_CALLS, listed.system_calls),
            (EXITS, listed.exits),
        ] {
            made.records.extend(words.chunks(RECORD_WORDS).map(|words| Record::words(attribute, None, words)));
        }
        if verifies() {
            check_hazards(function, &made, arch)?;
        }
        let sum = |part: fn(Spills) -> u32| codes.iter().map(|(_, code)| part(code.spills)).sum();
        self.compiled.spills.push(Spills { stores: sum(|it| it.stores), loads: sum(|it| it.loads) });
        Ok(self.compiled.cubin.functions.push_mut(made))
    }

    fn encode(&mut self, codes: &Codes, made: &mut cubin::Function) -> Listed {
        let mut starts = FxHashMap::default();
        let mut end = 0;
        for (id, code) in codes.iter().rev() {
            let size = STEP * code.lines.len() as u32;
            if end > 0 {
                let name = format!("${}${}", made.name, self.names.functions[index(*id)]);
                self.compiled.cubin.records.push(Record::words(FRAME_SIZE, Some(name.clone()), &[code.frame_bytes]));
                made.routines.push(Symbol { name, offset: end.into(), size: size.into(), binding: Binding::Local });
            }
            starts.insert(*id, end);
            end += size;
        }
        let mut listed = Listed::default();
        for (id, code) in codes.iter().rev() {
            let offset_of = |label: Label| starts[id] + STEP * code.labels[label as usize];
            for &Line { mut op, span } in &code.lines {
                let here = made.code.len() as u32;
                let distance = |to: u32| i64::from(to) - i64::from(here + STEP);
                match op.tag {
                    Tag::To(label) => op.set_number(0, distance(offset_of(label))),
                    Tag::Offset(label) => op.set_number(0, offset_of(label).into()),
                    Tag::Return => op.set_number(0, distance(0)),
                    Tag::Address { of, is_high } => {
                        let kind = if is_high { Relocation::HIGH_WORD } else { Relocation::LOW_WORD };
                        made.relocations.push(Relocation {
                            addend: offset_of(of).into(),
                            ..Relocation::new(here.into(), kind, made.name.clone())
                        });
                    }
                    Tag::Variable(variable, kind) => {
                        let name = self.names.globals[index(variable)].clone();
                        made.relocations.push(Relocation::new(here.into(), kind, name));
                    }
                    // A function that other sections call is called in their way by its own section too.
                    Tag::Call(callee) if let Some(&start) = starts.get(&callee).filter(|&&start| start > 0) => {
                        op.set_number(0, distance(start))
                    }
                    Tag::Call(callee) => self.call_outside(callee, Line { op, span }, made, &mut listed),
                    Tag::Group => listed.groups.push(here),
                    _ if op.is(Opcode::EXIT) && made.is_kernel => listed.exits.push(here),
                    _ => {}
                }
                made.code.extend(op.word.to_le_bytes());
                self.lines.note(self.sources, span, here, made);
            }
        }
        made.relocations.reverse();
        listed
    }

    fn call_outside(&mut self, callee: FuncId, line: Line, made: &mut cubin::Function, listed: &mut Listed) {
        let name = &self.names.functions[index(callee)];
        let here = made.code.len() as u32;
        made.registers = made.registers.max(abi::LEAST_REGISTERS);
        let function = &self.module.functions[callee];
        if (is_in_driver(function) || (self.is_object && !function.has_body())) && !made.externs.contains(name) {
            made.externs.push(name.clone());
        }
        if is_in_driver(function) && !self.is_object {
            listed.system_calls.push(here);
        } else {
            made.relocations.push(Relocation::new(
                here.into(),
                Relocation::call_kind(self.compiled.cubin.arch),
                name.clone(),
            ));
            self.compiled.imports.push((name.clone(), line.span));
        }
    }
}

fn sum_needs(codes: &Codes, made: &mut cubin::Function) {
    // For each function, the stack that it needs with its callees in this section. Recursion makes that unknown.
    let mut depths: FxHashMap<FuncId, Option<u32>> = codes.iter().map(|(id, _)| (*id, None)).collect();
    for (id, code) in codes {
        let mut below = code.callees().map(|callee| depths.get(&callee).copied().unwrap_or(Some(0)));
        made.stack_bytes =
            below.try_fold(0, |most, depth| Some(depth?.max(most))).map(|most| most.saturating_add(code.frame_bytes));
        depths.insert(*id, made.stack_bytes);
        made.registers = made.registers.max(code.registers);
        made.barriers = made.barriers.max(code.block_barriers);
        if code.summary.barriers != 0 || codes.len() > 1 {
            made.sync_stack_bytes = Some(0);
        }
    }
    if !made.is_kernel {
        made.registers = made.registers.max(abi::LEAST_REGISTERS);
    }
}

/// Ends the code as ptxas does, with a jump to itself and then `NOP` instructions.
fn pad(made: &mut cubin::Function, arch: Arch) {
    let idle = Control { yields: true, ..Control::default() }.bits().expect("the fields are in range");
    let mut spin = fixed(arch, &["BRA"], &[Arg::Target]);
    spin.set_number(0, -i64::from(STEP));
    made.code.extend((spin.word | idle).to_le_bytes());
    let size = made.code.len().next_multiple_of(CODE_ALIGNMENT) + if arch.number >= 80 { CODE_ALIGNMENT } else { 0 };
    let nop = (fixed(arch, &["NOP"], &[]).word | idle).to_le_bytes();
    while made.code.len() < size {
        made.code.extend(nop);
    }
    if let Some(last) = made.routines.last_mut() {
        last.size = size as u64 - last.offset;
    }
}

fn kernel_records(bounds: &LaunchBounds, arch: Arch) -> Vec<Record> {
    let mut records = Record::usual_for_kernel(arch);
    for record in records.iter_mut().filter(|record| record.attribute == REGISTER_LIMIT) {
        *record =
            Record::half(REGISTER_LIMIT, bounds.max_registers.unwrap_or(255).clamp(abi::LEAST_REGISTERS, 255) as u16);
    }
    records.extend(bounds.cluster_shape.map(|shape| Record::words(CLUSTER_SHAPE, None, &shape)));
    records.extend(bounds.explicit_cluster.then(|| flag(EXPLICIT_CLUSTER)));
    records.extend(bounds.max_cluster_blocks.map(|blocks| Record::words(MOST_CLUSTER_BLOCKS, None, &[blocks])));
    records
}

/// Lets the hazard checker, which shares only the latencies with the scheduler, judge the finished words.
fn check_hazards(function: &Function, made: &cubin::Function, arch: Arch) -> Result<(), Diagnostic> {
    let flow = Flow::of(made, arch);
    let text =
        |at: usize| flow.steps[at].instruction.as_ref().map_or(format!("{:#x}", flow.steps[at].word), |it| it.text(0));
    let unknown = flow
        .steps
        .iter()
        .position(|step| step.instruction.is_none())
        .map(|at| format!("an unknown word, {}", text(at)));
    let hazard = || Some(*gpuc_isa_hazards::check(&flow, Margin::Safe).first()?);
    match unknown.or_else(|| {
        hazard().map(|it| format!("a hazard between `{}` and `{}`: {it:?}", text(it.first), text(it.second)))
    }) {
        Some(fault) => Err(Diagnostic::error(
            Kind::Internal,
            function.span,
            format!("the code of `{}` has {fault}", function.name),
        )),
        None => Ok(()),
    }
}
