//! The records of the `.nv.info` sections, and the fields of a [`Function`] that stand for them.

use crate::bytes::{Cursor, put, word_at};
use crate::format::launch_bank_name;
use crate::{Function, ImageError, Param, Record};

// The attributes of records.
const SLOT: u8 = 0x02;
pub const MAX_THREADS: u8 = 0x05;
pub const PARAM_BANK: u8 = 0x0a;
const PARAM_OFFSETS: u8 = 0x0c;
pub const EXTERNS: u8 = 0x0f;
pub const REQUIRED_THREADS: u8 = 0x10;
pub const FRAME_SIZE: u8 = 0x11;
pub const STACK_SIZE: u8 = 0x12;
pub const PARAM: u8 = 0x17;
pub const PARAM_SIZE: u8 = 0x19;
pub const REGISTER_LIMIT: u8 = 0x1b;
pub const SYNC_STACK_SIZE: u8 = 0x1e;
const GROUP_SYNCHRONISATIONS: u8 = 0x28;
pub const REGISTERS: u8 = 0x2f;
pub const WORKAROUND_2861232: u8 = 0x35;
pub const WORKAROUNDS: u8 = 0x36;
pub const API_VERSION: u8 = 0x37;
pub const LARGE_PARAM: u8 = 0x45;
pub const VIRTUAL_RESOURCES: u8 = 0x4a;
pub const BARRIERS: u8 = 0x4c;
pub const SPARSE_MMA_MASK: u8 = 0x50;
/// The attributes whose first word is a symbol's number.
const WITH_SYMBOL: [u8; 12] =
    [SLOT, 0x06, 0x07, 0x08, 0x09, PARAM_BANK, FRAME_SIZE, STACK_SIZE, 0x13, 0x14, 0x23, REGISTERS];

/// The format of a record that holds its value in its own last 16 bits.
const IN_PLACE: u8 = 3;
/// The format of a record whose data follows it.
const FOLLOWING: u8 = 4;
const UNKNOWN_SIZE: u32 = u32::MAX;

/// Returns the name of the symbol with this number.
pub type NameOf<'a> = &'a dyn Fn(u32) -> Option<String>;

pub fn read(bytes: &[u8], name_of: NameOf) -> Result<Vec<Record>, ImageError> {
    let mut cursor = Cursor { rest: bytes, what: "an info record" };
    let mut records = Vec::new();
    while !cursor.rest.is_empty() {
        let format = cursor.byte()?;
        let attribute = cursor.byte()?;
        let value = cursor.take(2)?;
        let mut data = if format == FOLLOWING { cursor.take(word_at(value) as usize)? } else { value };
        let named = format == FOLLOWING && WITH_SYMBOL.contains(&attribute) && data.len() >= 4;
        let symbol = named.then(|| name_of(word_at(&data[..4]) as u32)).flatten();
        if symbol.is_some() {
            data = &data[4..];
        }
        records.push(Record { format, attribute, symbol, data: data.to_vec() });
    }
    Ok(records)
}

/// Whether the records of `.nv.compat` mark the code as being for an architecture with the suffix `a`.
pub fn says_architecture_specific(bytes: &[u8]) -> bool {
    const ACCELERATOR_TARGET: u8 = 0x09;
    let is_mark = |record: &Record| record.attribute == ACCELERATOR_TARGET && record.word(0) == 1;
    read(bytes, &|_| None).is_ok_and(|records| records.iter().any(is_mark))
}

pub fn write(records: &[Record], number_of: &dyn Fn(&str) -> u32) -> Vec<u8> {
    let mut out = Vec::with_capacity(16 * records.len());
    for record in records {
        out.extend([record.format, record.attribute]);
        if record.format == FOLLOWING {
            put(&mut out, record.data.len() as u64 + if record.symbol.is_some() { 4 } else { 0 }, 2);
        }
        if let Some(symbol) = &record.symbol {
            put(&mut out, number_of(symbol).into(), 4);
        }
        out.extend(&record.data);
    }
    out
}

impl Record {
    /// The attribute of the record that lists the targets of indirect branches.
    pub const INDIRECT_BRANCHES: u8 = 0x34;

    /// The record that [`Function::indirect_branches`] reads.
    pub fn of_indirect_branches(branches: &[(u32, Vec<u32>)]) -> Record {
        let entry =
            |(address, targets): &(u32, Vec<u32>)| [&[*address, 0, targets.len() as u32], &targets[..]].concat();
        Record::words(Record::INDIRECT_BRANCHES, None, &Vec::from_iter(branches.iter().flat_map(entry)))
    }

    pub fn all_words(&self) -> Vec<u32> {
        self.data.chunks_exact(4).map(|word| word_at(word) as u32).collect()
    }

    /// Says which slot of a kernel a texture or a surface is bound to.
    pub fn slot(handle: &str, slot: u32) -> Record {
        Record::words(SLOT, Some(handle.into()), &[slot])
    }

    pub fn as_slot(&self) -> Option<(&str, u32)> {
        Some((self.symbol.as_deref().filter(|_| self.attribute == SLOT)?, self.word(0)))
    }

    pub fn byte(attribute: u8, value: u8) -> Record {
        Record { format: 2, ..Record::half(attribute, value.into()) }
    }

    pub fn half(attribute: u8, value: u16) -> Record {
        Record { format: IN_PLACE, attribute, symbol: None, data: value.to_le_bytes().into() }
    }

    pub fn words(attribute: u8, symbol: Option<String>, words: &[u32]) -> Record {
        Record {
            format: FOLLOWING,
            attribute,
            symbol,
            data: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
        }
    }

    pub fn word(&self, position: usize) -> u32 {
        word_at(self.data.get(4 * position..).unwrap_or_default()) as u32
    }
}

impl Function {
    /// Whether it synchronises a cooperative group. The cubin does not say whether that group is the grid.
    pub fn synchronises_groups(&self) -> bool {
        self.records.iter().any(|record| record.attribute == GROUP_SYNCHRONISATIONS)
    }

    /// The address of each indirect branch, with those of its targets in the order of its jump table.
    pub fn indirect_branches(&self) -> Vec<(u32, Vec<u32>)> {
        let mut branches = Vec::new();
        for record in self.records.iter().filter(|record| record.attribute == Record::INDIRECT_BRANCHES) {
            let words = record.all_words();
            let mut rest = &words[..];
            while let [address, _, count, after @ ..] = rest
                && let Some((targets, after)) = after.split_at_checked(*count as usize)
            {
                branches.push((*address, targets.to_vec()));
                rest = after;
            }
        }
        branches
    }

    /// Sets its fields from the records of its own info section, and keeps the other records as they are.
    pub(crate) fn take_own_records(&mut self, records: Vec<Record>, usual_param_offset: u32, name_of: NameOf) {
        let mut params = Vec::new();
        for record in records {
            let triple = || Some([0, 1, 2].map(|position| record.word(position)));
            match record.attribute {
                PARAM_BANK if record.symbol.is_some() => {
                    self.unusual_param_offset = Some(record.word(0) & 0xffff).filter(|&it| it != usual_param_offset);
                }
                PARAM_BANK | PARAM_OFFSETS => {}
                EXTERNS => {
                    self.externs.extend(record.data.chunks_exact(4).filter_map(|it| name_of(word_at(it) as u32)))
                }
                PARAM_SIZE => self.param_bytes = record.word(0),
                PARAM | LARGE_PARAM => {
                    let last = record.word(2);
                    let (size, pointee) = if record.attribute == PARAM {
                        (last >> 18, last & 0xfff)
                    } else {
                        (last & 0xffff, last >> 16)
                    };
                    params.push((
                        record.word(1) & 0xffff,
                        Param { offset: record.word(1) >> 16, size, pointee: pointee as u16 },
                    ));
                }
                // Later tools give this count in a record, and not in the section's header.
                BARRIERS if self.barriers == 0 => {
                    self.barriers = record.word(0) & 0x7f;
                    self.records.push(record);
                }
                SYNC_STACK_SIZE => self.sync_stack_bytes = Some(record.word(0)),
                MAX_THREADS => self.max_threads = triple(),
                REQUIRED_THREADS => self.required_threads = triple(),
                _ => self.records.push(record),
            }
        }
        params.sort_by_key(|&(position, _)| position);
        self.params = params.into_iter().map(|(_, param)| param).collect();
        self.param_bytes = self.params.iter().map(|param| param.offset + param.size).fold(self.param_bytes, u32::max);
    }

    /// Sets a field from a record of the module's info section. Returns whether the field now stands for the record.
    pub(crate) fn take_module_record(&mut self, record: &Record) -> bool {
        match record.attribute {
            // Later tools give this count in a record, and not in the section's header.
            REGISTERS if self.registers == 0 => {
                self.registers = record.word(0);
                return false;
            }
            FRAME_SIZE => self.frame_bytes = record.word(0),
            STACK_SIZE => self.stack_bytes = Some(record.word(0)).filter(|&size| size != UNKNOWN_SIZE),
            _ => return false,
        }
        self.lacks_stack_record &= record.attribute != STACK_SIZE;
        true
    }

    /// `externs` are the numbers of the symbols that it calls and the module does not define.
    pub(crate) fn own_records(&self, param_offset: u32, externs: &[u32]) -> Vec<Record> {
        let mut records = Vec::new();
        if self.param_bytes > 0 {
            let bank = Some(launch_bank_name(&self.name));
            records.push(Record::words(PARAM_BANK, bank, &[self.param_bytes << 16 | param_offset]));
            records.push(Record::half(PARAM_SIZE, self.param_bytes as u16));
        }
        for (position, param) in self.params.iter().enumerate().rev() {
            records.push(Record::words(
                PARAM,
                None,
                &[0, param.offset << 16 | position as u32, param.size << 18 | 0x1f000],
            ));
        }
        records.extend((!externs.is_empty()).then(|| Record::words(EXTERNS, None, externs)));
        records.extend(self.max_threads.map(|threads| Record::words(MAX_THREADS, None, &threads)));
        records.extend(self.required_threads.map(|threads| Record::words(REQUIRED_THREADS, None, &threads)));
        records.extend(self.records.iter().cloned());
        records.extend(self.sync_stack_bytes.map(|bytes| Record::words(SYNC_STACK_SIZE, None, &[bytes])));
        records
    }

    /// Its records in the module's info section.
    pub(crate) fn size_records(&self) -> impl Iterator<Item = Record> {
        [(STACK_SIZE, self.stack_bytes.unwrap_or(UNKNOWN_SIZE)), (FRAME_SIZE, self.frame_bytes)]
            .into_iter()
            .skip(self.lacks_stack_record.into())
            .map(|(attribute, size)| Record::words(attribute, Some(self.name.clone()), &[size]))
    }
}
