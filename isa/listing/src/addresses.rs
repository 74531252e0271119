//! Finds the plain numbers in a cubin that are places in its code. No relocation marks them, so the patterns of ptxas do.

use std::collections::BTreeMap;

use gpuc_isa_cubin::{Function, Space};
use gpuc_isa_hazards::{Flow, Way};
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
    // A call through a pointer takes the routine's offset from a table of 64-bit entries.
    let is_indirect_call =
        |step: &gpuc_isa_hazards::Step| step.is(Opcode::CALL) && step.successors.iter().all(|it| it.1 != Way::Call);
    if flow.steps.iter().any(is_indirect_call) {
        let routines: FxHashSet<u64> =
            function.routines.iter().map(|routine| routine.offset).filter(|&it| it > 0).collect();
        let pointers = data.as_chunks().0.iter().zip((0..).step_by(8));
        entries.extend(
            pointers.filter(|(bytes, _)| routines.contains(&u64::from_le_bytes(**bytes))).map(|(_, offset)| offset),
        );
    }
    entries
}
