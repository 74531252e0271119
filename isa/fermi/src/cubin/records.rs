//! The records of the info sections.

use super::elf::{Cursor, put};
use super::{Function, ImageError, Param, Record, fault};
use crate::{abi, limits};

const SLOT: u8 = 0x02;
const MAX_THREADS: u8 = 0x05;
const PARAM_BANK: u8 = 0x0a;
const PARAM_OFFSETS: u8 = 0x0c;
const EXTERNS: u8 = 0x0f;
const REQUIRED_THREADS: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const STACK_SIZE: u8 = 0x12;
const PARAM: u8 = 0x17;
const PARAM_SIZE: u8 = 0x19;
const SYNC_STACK_SIZE: u8 = 0x1e;
/// The attributes whose first word is a symbol's number.
const WITH_SYMBOL: [u8; 11] = [SLOT, 0x06, 0x07, 0x08, 0x09, PARAM_BANK, FRAME_SIZE, STACK_SIZE, 0x13, 0x14, 0x23];
const IN_PLACE: u8 = 3;
const FOLLOWING: u8 = 4;
const UNKNOWN_SIZE: u32 = u32::MAX;

/// `name_of` gives a symbol's name.
pub fn read(bytes: &[u8], name_of: &dyn Fn(u32) -> Option<String>) -> Result<Vec<Record>, ImageError> {
    let (mut cursor, mut records) = (Cursor { rest: bytes, what: "an info record" }, Vec::new());
    while !cursor.rest.is_empty() {
        let (format, attribute, value) = (cursor.byte()?, cursor.byte()?, cursor.take(2)?);
        let mut data = if format == FOLLOWING { cursor.take(crate::word_at(value) as usize)? } else { value };
        let named = format == FOLLOWING && WITH_SYMBOL.contains(&attribute) && data.len() >= 4;
        let symbol = named.then(|| name_of(crate::word_at(&data[..4]) as u32)).flatten();
        if symbol.is_some() {
            data = &data[4..];
        }
        records.push(Record { format, attribute, symbol, data: data.to_vec() });
    }
    Ok(records)
}

pub fn write(records: &[Record], number_of: &dyn Fn(&str) -> u32) -> Vec<u8> {
    let mut out = Vec::new();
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
    /// Says which slot of a kernel a texture or a surface is bound to.
    pub fn slot(handle: &str, slot: u32) -> Record {
        Record::words(SLOT, Some(handle.into()), &[slot])
    }

    pub fn as_slot(&self) -> Option<(&str, u32)> {
        Some((self.symbol.as_deref().filter(|_| self.attribute == SLOT)?, self.word(0)))
    }

    fn words(attribute: u8, symbol: Option<String>, words: &[u32]) -> Record {
        Record {
            format: FOLLOWING,
            attribute,
            symbol,
            data: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
        }
    }

    fn word(&self, position: usize) -> u32 {
        crate::word_at(self.data.get(4 * position..).unwrap_or_default()) as u32
    }
}

impl Function {
    /// Takes the records of its own info section.
    pub(super) fn absorb(&mut self, records: Vec<Record>) -> Result<(), ImageError> {
        let mut params = Vec::new();
        for record in records {
            let triple = || Some([0, 1, 2].map(|position| record.word(position)));
            match record.attribute {
                PARAM_BANK if record.symbol.is_some() && record.word(0) & 0xffff != abi::PARAMS => {
                    return fault(format!("the parameters of `{}` do not start where Fermi's do", self.name));
                }
                PARAM_BANK | PARAM_OFFSETS | EXTERNS => {}
                PARAM_SIZE => self.param_bytes = record.word(0),
                PARAM => params.push((
                    record.word(1) & 0xffff,
                    Param { offset: record.word(1) >> 16, size: record.word(2) >> 18 },
                )),
                SYNC_STACK_SIZE => self.sync_stack_bytes = Some(record.word(0)),
                MAX_THREADS => self.max_threads = triple(),
                REQUIRED_THREADS => self.required_threads = triple(),
                _ => self.records.push(record),
            }
        }
        params.sort_by_key(|&(position, _)| position);
        self.params = params.into_iter().map(|(_, param)| param).collect();
        self.param_bytes = self.params.iter().map(|param| param.offset + param.size).fold(self.param_bytes, u32::max);
        if self.param_bytes > limits::PARAM_BYTES {
            return fault(format!("the parameters of `{}` take more than {} bytes", self.name, limits::PARAM_BYTES));
        }
        Ok(())
    }

    /// Takes a record of the module's info section, if a field stands for it.
    pub(super) fn absorb_size(&mut self, record: &Record) -> bool {
        match record.attribute {
            FRAME_SIZE => self.frame_bytes = record.word(0),
            STACK_SIZE => self.stack_bytes = Some(record.word(0)).filter(|&size| size != UNKNOWN_SIZE),
            _ => return false,
        }
        self.lacks_stack_record &= record.attribute != STACK_SIZE;
        true
    }

    /// `externs` are the numbers of the symbols that it calls and the module does not define.
    pub(super) fn own_records(&self, externs: &[u32]) -> Vec<Record> {
        let mut records = Vec::new();
        if self.param_bytes > 0 {
            let bank = Some(format!(".nv.constant0.{}", self.name));
            records.push(Record::words(PARAM_BANK, bank, &[self.param_bytes << 16 | abi::PARAMS]));
            let data = (self.param_bytes as u16).to_le_bytes().to_vec();
            records.push(Record { format: IN_PLACE, attribute: PARAM_SIZE, symbol: None, data });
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

    pub(super) fn size_records(&self) -> impl Iterator<Item = Record> {
        [(STACK_SIZE, self.stack_bytes.unwrap_or(UNKNOWN_SIZE)), (FRAME_SIZE, self.frame_bytes)]
            .into_iter()
            .skip(self.lacks_stack_record.into())
            .map(|(attribute, size)| Record::words(attribute, Some(self.name.clone()), &[size]))
    }
}
