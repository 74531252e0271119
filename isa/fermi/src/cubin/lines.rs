//! The line table, as `.debug_line` of DWARF 2. Each function is one sequence, whose start is relocated.

use rustc_hash::FxHashMap;

use super::elf::{Cursor, put};
use super::{Cubin, ImageError, Line, Relocation, fault};

const COPY: u8 = 1;
const ADVANCE_ADDRESS: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const ADD_CONSTANT: u8 = 8;
const ADD_FIXED: u8 = 9;
const END_SEQUENCE: u8 = 1;
const SET_ADDRESS: u8 = 2;

fn put_leb(out: &mut Vec<u8>, mut number: i64) {
    // A positive number written as a signed one reads the same as an unsigned one.
    while !(-64..64).contains(&number) {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8 & 0x7f);
}

pub fn write(cubin: &Cubin) -> (Vec<u8>, Vec<Relocation>) {
    // The shortest instruction, `is_stmt`, the base and range of lines, and the operands of nine standard opcodes.
    let mut header = vec![1, 1, -5i8 as u8, 14, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0];
    for file in &cubin.files {
        header.extend(file.bytes().chain([0; 4]));
    }
    header.push(0);
    let mut out = vec![0, 0, 0, 0, 2, 0];
    put(&mut out, header.len() as u64, 4);
    out.extend(header);
    let (width, mut relocations) = (cubin.address_size.bytes() as usize, Vec::new());
    for function in cubin.functions.iter().filter(|function| !function.lines.is_empty()) {
        out.extend([0, width as u8 + 1, SET_ADDRESS]);
        let kind = if width == 8 { Relocation::ADDRESS_64 } else { Relocation::ADDRESS_32 };
        relocations.push(Relocation { offset: out.len() as u64, kind, symbol: function.name.clone() });
        put(&mut out, 0, width);
        write_sequence(&mut out, &function.lines, function.code.len() as u32);
    }
    let length = out.len() as u32 - 4;
    out[..4].copy_from_slice(&length.to_le_bytes());
    (out, relocations)
}

fn write_sequence(out: &mut Vec<u8>, lines: &[Line], end: u32) {
    let mut last = Line { address: 0, file: 0, line: 1 };
    let step = |out: &mut Vec<u8>, opcode, number| {
        out.push(opcode);
        put_leb(out, number);
    };
    for &line in lines {
        if line.file != last.file {
            step(out, SET_FILE, i64::from(line.file) + 1);
        }
        step(out, ADVANCE_LINE, i64::from(line.line) - i64::from(last.line));
        step(out, ADVANCE_ADDRESS, line.address.saturating_sub(last.address).into());
        out.push(COPY);
        last = line;
    }
    step(out, ADVANCE_ADDRESS, end.saturating_sub(last.address).into());
    out.extend([0, 1, END_SEQUENCE]);
}

impl Cursor<'_> {
    fn leb(&mut self, signed: bool) -> Result<u32, ImageError> {
        let (mut number, mut shift) = (0u32, 0u32);
        loop {
            let byte = self.byte()?;
            number |= u32::from(byte & 0x7f).unbounded_shl(shift);
            shift = shift.saturating_add(7);
            if byte < 0x80 {
                return Ok(if signed && byte & 0x40 != 0 { number | u32::MAX.unbounded_shl(shift) } else { number });
            }
        }
    }

    /// The next of a list of names, which an empty one ends.
    fn name(&mut self) -> Result<Option<String>, ImageError> {
        let length = self.rest.iter().position(|&byte| byte == 0).unwrap_or(self.rest.len());
        let bytes = &self.take(length + 1)?[..length];
        Ok((length > 0).then(|| String::from_utf8_lossy(bytes).into_owned()))
    }
}

struct Header<'a> {
    step: u32,
    line_base: i8,
    line_range: u8,
    operand_counts: &'a [u8],
    first_file: u32,
}

fn read_header<'a>(mut cursor: Cursor<'a>, files: &mut Vec<String>) -> Result<Header<'a>, ImageError> {
    let (step, _, line_base, line_range) =
        (cursor.byte()?.into(), cursor.byte()?, cursor.byte()? as i8, cursor.byte()?);
    let opcodes = cursor.byte()?;
    if line_range == 0 || opcodes == 0 {
        return fault("the line table's header is wrong");
    }
    let operand_counts = cursor.take(usize::from(opcodes) - 1)?;
    let (mut folders, first_file) = (Vec::new(), files.len() as u32);
    while let Some(folder) = cursor.name()? {
        folders.push(folder);
    }
    while let Some(name) = cursor.name()? {
        let (folder, _, _) = (cursor.leb(false)? as usize, cursor.leb(false)?, cursor.leb(false)?);
        files.push(
            folders.get(folder.wrapping_sub(1)).map_or_else(|| name.clone(), |folder| format!("{folder}/{name}")),
        );
    }
    Ok(Header { step, line_base, line_range, operand_counts, first_file })
}

/// `starts` gives, for the place of each relocated address, a function's position and an offset in it.
pub fn read(bytes: &[u8], starts: &FxHashMap<u64, (usize, u32)>, cubin: &mut Cubin) -> Result<(), ImageError> {
    let what = "the line table";
    let mut section = Cursor { rest: bytes, what };
    while !section.rest.is_empty() {
        let length = section.word()? as usize;
        let mut unit = Cursor { rest: section.take(length)?, what };
        let end = bytes.len() - section.rest.len();
        if !matches!(unit.number(2)?, 2 | 3) {
            continue;
        }
        let length = unit.word()? as usize;
        let header = read_header(Cursor { rest: unit.take(length)?, what }, &mut cubin.files)?;
        run(&header, unit, &|left| starts.get(&((end - left) as u64)).copied(), cubin)?;
    }
    cubin.functions.iter_mut().for_each(|function| function.lines.sort_by_key(|line| line.address));
    Ok(())
}

/// `start_at` takes the number of bytes that are left.
fn run(
    header: &Header,
    mut program: Cursor,
    start_at: &dyn Fn(usize) -> Option<(usize, u32)>,
    cubin: &mut Cubin,
) -> Result<(), ImageError> {
    let fresh = Line { address: 0, file: header.first_file, line: 1 };
    let (mut row, mut function) = (fresh, None);
    let first_special = header.operand_counts.len() as u8 + 1;
    let distance = |opcode: u8| u32::from((opcode - first_special) / header.line_range) * header.step;
    while !program.rest.is_empty() {
        let opcode = program.byte()?;
        match opcode {
            _ if opcode >= first_special => {
                let lines = i32::from(header.line_base) + i32::from((opcode - first_special) % header.line_range);
                (row.address, row.line) =
                    (row.address.wrapping_add(distance(opcode)), row.line.wrapping_add_signed(lines));
            }
            0 => {
                let length = program.leb(false)? as usize;
                let start = start_at(program.rest.len().saturating_sub(1));
                match program.take(length)? {
                    [END_SEQUENCE] => (row, function) = (fresh, None),
                    [SET_ADDRESS, address @ ..] => {
                        function = start.map(|(function, _)| function);
                        row.address =
                            (crate::word_at(address) as u32).wrapping_add(start.map_or(0, |(_, offset)| offset));
                    }
                    _ => {}
                }
            }
            ADVANCE_ADDRESS => row.address = row.address.wrapping_add(program.leb(false)?.wrapping_mul(header.step)),
            ADVANCE_LINE => row.line = row.line.wrapping_add(program.leb(true)?),
            SET_FILE => row.file = header.first_file.wrapping_add(program.leb(false)?).wrapping_sub(1),
            ADD_CONSTANT => row.address = row.address.wrapping_add(distance(255)),
            ADD_FIXED => row.address = row.address.wrapping_add(program.number(2)? as u32),
            _ => (0..header.operand_counts[usize::from(opcode) - 1]).try_for_each(|_| program.leb(false).map(drop))?,
        }
        if (opcode == COPY || opcode >= first_special)
            && let Some(function) = function.map(|position| &mut cubin.functions[position])
            && (row.file as usize) < cubin.files.len()
            && (row.address as usize) < function.code.len()
        {
            function.lines.push(row);
        }
    }
    Ok(())
}
