//! Finds the plain numbers in a cubin that are places in its code. No relocation marks them, so the patterns of ptxas do.

use std::collections::BTreeMap;

use gpuc_isa_cubin::{Function, Space};
use gpuc_isa_hazards::{Flow, Step, Way};
use gpuc_isa_modern::{INSTRUCTION_BYTES, Instruction, Opcode, RZ, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The bank in which ptxas keeps a kernel's jump tables.
pub const TABLE_BANK: Space = Space::Constant(2);
/// How far from a call its return address is looked for, in instructions.
const REACH: usize = 512;

/// The register and the constant of an instruction that moves one to the other.
fn moved_constant(instruction: &Instruction) -> Option<(Value, i64)> {
    let mut values = instruction.operands.iter().map(|operand| operand.value);
    let destination = values.next()?;
    let is_move = matches!(instruction.opcode, Opcode::MOV | Opcode::UMOV) || instruction.has("MOV");
    match values.find(|&value| value != Value::Register(RZ))? {
        Value::Integer(number) if is_move => Some((destination, number)),
        _ => None,
    }
}

/// The instructions whose immediates are offsets in the code, each with the position that it stands for.
///
/// A caller moves its return address into a register. Before sm_90, a call of the driver also subtracts the offset of an
/// `LEPC` from that instruction's result, to find where the section lies.
pub fn immediates(flow: &Flow) -> BTreeMap<usize, usize> {
    let instructions =
        || flow.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.instruction.as_ref()?)));
    let returns = instructions().filter(|(_, it)| it.opcode == Opcode::RET);
    let register = |value: Value| if let Value::Register(number) = value { Some(number) } else { None };
    let links: FxHashSet<u8> =
        returns.filter_map(|(_, it)| it.sources().find_map(|operand| register(operand.value))).collect();
    let mut moves: FxHashMap<i64, Vec<(usize, Value)>> = FxHashMap::default();
    for (index, instruction) in instructions() {
        if let Some((register, number)) = moved_constant(instruction) {
            moves.entry(number).or_default().push((index, register));
        }
    }
    let moves_of = |position: usize| moves.get(&(position as i64 * INSTRUCTION_BYTES as i64)).into_iter().flatten();
    let mut found = BTreeMap::new();
    for (index, instruction) in instructions() {
        if instruction.opcode == Opcode::CALL {
            let before = moves_of(index + 1).filter(|(at, _)| (index.saturating_sub(REACH)..index).contains(at));
            let best = before.max_by_key(|&&(at, value)| (register(value).is_some_and(|it| links.contains(&it)), at));
            found.extend(best.map(|&(at, _)| (at, index + 1)));
        } else if instruction.opcode == Opcode::LEPC && flow.arch.number < 90 {
            let call = (index..flow.steps.len()).take(REACH).find(|&at| flow.steps[at].is(Opcode::CALL));
            let last = moves_of(index).rfind(|(at, _)| index < *at && Some(*at) < call);
            found.extend(last.filter(|_| index > 0).map(|&(at, _)| (at, index)));
        }
    }
    found
}

/// The words of the function's table bank that are offsets in its code, by their own offsets.
pub fn table_entries(function: &Function, flow: &Flow) -> FxHashSet<usize> {
    let data = function.segment(TABLE_BANK).map_or(&[][..], |segment| &segment.data);
    let words: Vec<u32> = data.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let mut starts: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    for (position, &word) in words.iter().enumerate() {
        starts.entry(word).or_default().push(position);
    }
    let mut entries = FxHashSet::default();
    for (_, targets) in function.indirect_branches() {
        let places = targets.first().and_then(|first| starts.get(first)).into_iter().flatten();
        let is_free = |start: usize| !entries.contains(&(4 * start));
        let table = places.copied().find(|&start| is_free(start) && words[start..].starts_with(&targets));
        entries.extend(table.into_iter().flat_map(|start| start..start + targets.len()).map(|position| 4 * position));
    }
    entries.extend(pointers_in(data, &pointed_routines(function, flow)).map(|(offset, _)| offset));
    entries
}

/// The routines that a call through a pointer may reach, by their offsets. ptxas's own helpers are not among them.
fn pointed_routines<'a>(function: &'a Function, flow: &Flow) -> FxHashMap<u64, &'a str> {
    let is_through_pointer = |step: &Step| {
        let is_relative = step.instruction.as_ref().is_some_and(|it| it.opcode == Opcode::CALL && !it.has("ABS"));
        is_relative && step.successors.iter().all(|edge| edge.1 != Way::Call)
    };
    let routines = function.routines.iter().filter(|it| it.offset > 0 && !it.name.starts_with("$__internal_"));
    let has_such_call = flow.steps.iter().any(is_through_pointer);
    routines.filter(|_| has_such_call).map(|routine| (routine.offset, routine.name.as_str())).collect()
}

/// The offset of each 64-bit word that is the offset of one of `routines`, with that routine's name.
pub fn pointers_in<'a>(data: &[u8], routines: &FxHashMap<u64, &'a str>) -> impl Iterator<Item = (usize, &'a str)> {
    let words = (0..).step_by(8).zip(data.as_chunks::<8>().0);
    words.filter_map(|(offset, bytes)| Some((offset, *routines.get(&u64::from_le_bytes(*bytes))?)))
}

/// The routines whose offsets are themselves the values of function pointers, in the code and in the module's data.
///
/// That is so if only one kernel calls through pointers. With several, a pointer is an index into each kernel's table.
pub fn direct_pointers<'a>(function: &'a Function, flow: &Flow) -> FxHashMap<u64, &'a str> {
    let routines = pointed_routines(function, flow);
    let table = function.segment(TABLE_BANK).map_or(&[][..], |segment| &segment.data);
    let has_table = pointers_in(table, &routines).next().is_some();
    if has_table { FxHashMap::default() } else { routines }
}

/// The instructions that move, select or compare a function pointer, each with the routine's offset.
pub fn pointer_immediates(function: &Function, flow: &Flow) -> Vec<(usize, u64)> {
    use Opcode::{ISETP, MOV, SEL, UISETP, UMOV, USEL};
    let routines = direct_pointers(function, flow);
    let pointer = |(index, step): (usize, &Step)| {
        let instruction = step.instruction.as_ref()?;
        let carries = matches!(instruction.opcode, MOV | UMOV | SEL | USEL | ISETP | UISETP) || instruction.has("MOV");
        let number = instruction.operands.iter().find_map(|operand| operand.value.bits())?;
        (carries && routines.contains_key(&number)).then_some((index, number))
    };
    flow.steps.iter().enumerate().filter_map(pointer).collect()
}
