//! Ties info records, relocations and offsets in the code to their instructions.

use std::collections::BTreeMap;

use gpuc_isa_cubin::{Function, Record, Relocation};
use gpuc_isa_hazards::Flow;
use gpuc_isa_modern::{INSTRUCTION_BYTES, Opcode};

use crate::records::{EXITS, GROUP_MASKS, GROUP_OFFSETS, Kind, Offsets};
use crate::{addresses, needs};

pub enum Tag<'a> {
    /// An entry of an info record, with its other words.
    Entry(&'static str, Vec<u32>),
    /// The immediate is this offset in the code.
    Offset(u64),
    /// The immediate leads from the end of the instruction to this offset.
    Distance(u64),
    Targets(Vec<u32>),
    Relocation(&'a Relocation),
}

/// The tags of the instruction at each offset.
pub type Tags<'a> = BTreeMap<u64, Vec<Tag<'a>>>;

/// Returns the tags, and the records that tags cannot stand for.
pub fn find<'a>(function: &'a Function, flow: &Flow) -> (Tags<'a>, Vec<&'a Record>) {
    let mut tags = Tags::new();
    let mut add = |offset: u64, tag| tags.entry(offset).or_default().push(tag);
    let offset_of = |index: usize| index as u64 * INSTRUCTION_BYTES;
    let returns = addresses::immediates(flow).into_iter().map(|(index, position)| (index, offset_of(position)));
    let immediates: BTreeMap<usize, u64> =
        addresses::pointer_immediates(function, flow).into_iter().chain(returns).collect();
    for (index, offset) in immediates {
        add(offset_of(index), Tag::Offset(offset));
    }
    // An indirect branch adds its register to a distance that leads back to the start of the section.
    for (index, step) in flow.steps.iter().enumerate().filter(|(_, step)| step.is(Opcode::BRX) || step.is(Opcode::BRXU))
    {
        let distance = step.instruction.iter().flat_map(|it| &it.operands).find_map(|operand| operand.value.number());
        if distance == Some(-(offset_of(index + 1) as i64)) {
            add(offset_of(index), Tag::Distance(0));
        }
    }
    for relocation in &function.relocations {
        add(relocation.offset - relocation.offset % INSTRUCTION_BYTES, Tag::Relocation(relocation));
    }
    let mut taken = [false; 256];
    for record in function.records.iter().filter(|record| only(function, record.attribute).is_some()) {
        let is_implied = record.attribute == EXITS
            && function.is_kernel
            && Kind::of(record).is_some()
            && record.all_words() == needs::exits(flow);
        let entries = entries(function, record).filter(|entries| are_in_order(function, entries));
        taken[usize::from(record.attribute)] |= is_implied || entries.is_some();
        taken[usize::from(GROUP_MASKS)] |= record.attribute == GROUP_OFFSETS && entries.is_some();
        for (offset, tag) in entries.into_iter().flatten() {
            add(offset.into(), tag);
        }
    }
    (tags, function.records.iter().filter(|record| !taken[usize::from(record.attribute)]).collect())
}

/// The record with this attribute, if there is exactly one.
fn only(function: &Function, attribute: u8) -> Option<&Record> {
    let mut records = function.records.iter().filter(|record| record.attribute == attribute);
    records.next().filter(|record| records.next().is_none() && record.symbol.is_none())
}

fn is_instruction(function: &Function, offset: u32) -> bool {
    u64::from(offset).is_multiple_of(INSTRUCTION_BYTES) && (offset as usize) < function.code.len()
}

/// Whether the assembler would list the entries in the same order.
fn are_in_order(function: &Function, entries: &[(u32, Tag)]) -> bool {
    entries.is_sorted_by_key(|entry| entry.0) && entries.iter().all(|entry| is_instruction(function, entry.0))
}

/// A record as a list of tags, each with the offset of its instruction.
fn entries(function: &Function, record: &Record) -> Option<Vec<(u32, Tag<'static>)>> {
    if record.attribute == Record::INDIRECT_BRANCHES {
        let branches = function.indirect_branches();
        let is_plain = *record == Record::of_indirect_branches(&branches) && !branches.is_empty();
        let are_in_code = branches.iter().flat_map(|branch| &branch.1).all(|&target| is_instruction(function, target));
        return (is_plain && are_in_code)
            .then(|| branches.into_iter().map(|(at, targets)| (at, Tag::Targets(targets))).collect());
    }
    let Offsets::Entries { tag, words, at } = Kind::of(record)?.offsets else { return None };
    let all = record.all_words();
    let mut rows: Vec<Vec<u32>> = all.chunks(words).map(Vec::from).collect();
    if record.attribute == GROUP_OFFSETS {
        let masks = only(function, GROUP_MASKS)
            .filter(|masks| Kind::of(masks).is_some() && masks.data.len() == record.data.len())?;
        for (row, mask) in rows.iter_mut().zip(masks.all_words()) {
            row.push(mask);
        }
    }
    all.len()
        .is_multiple_of(words)
        .then(|| rows.into_iter().map(|mut row| (row.remove(at), Tag::Entry(tag, row))).collect())
}
