//! Reads the directives of segments and info records, for a function or for the module.

use gpuc_base::Code;
use gpuc_isa_cubin::{FIELDS, Record, Relocation, Segment, Space, Symbol, limits};

use super::{Assembler, binding};
use crate::records::{self, KINDS};
use crate::scan::{Arguments, Outcome, Piece};
use crate::validate::{self, most_bytes};

/// The attributes of the records that other directives stand for.
const RESERVED: [u8; 10] = [0x05, 0x0a, 0x0c, 0x0f, 0x10, 0x17, 0x19, 0x1e, 0x45, 0x4c];

/// A word that waits for the offset of a label.
enum Hole {
    InSegment(usize, usize),
    InRecord(usize, usize),
}

#[derive(Default)]
pub struct Data<'a> {
    segments: Vec<Segment>,
    records: Vec<Record>,
    holes: Vec<(Hole, Piece<'a>)>,
}

pub fn relocation_kind(kind: Piece) -> Outcome<u32> {
    match kind.strip_prefix("R_CUDA_") {
        Some(name) => name.choice("a kind of relocation", &FIELDS.each_ref().map(|field| (field.name, field.kind))),
        None if kind.is_number() => kind.number(),
        None => Err(kind.expected("a kind of relocation, such as `R_CUDA_64`")),
    }
}

impl<'a> Assembler<'a, '_> {
    pub(super) fn read_data(&mut self, name: Piece<'a>, arguments: &mut Arguments<'a>) -> Outcome<()> {
        let is_in_function = self.open.is_some();
        let data = self.open.as_mut().map_or(&mut self.data, |open| &mut open.data);
        let space = match name.text {
            ".info" | ".record" => {
                let symbol = data.read_record(name, arguments, is_in_function)?;
                self.described.extend(symbol.filter(|_| !is_in_function));
                return Ok(());
            }
            ".symbol" | ".data" | ".address" => {
                let variable = data.read_contents(name, arguments)?;
                return variable.filter(|_| !is_in_function).map_or(Ok(()), |name| self.define(name).map(|_| ()));
            }
            ".global" | ".global_init" if is_in_function => {
                return Err(name
                    .error(Code::Misplaced, "global memory belongs to the module")
                    .help("end the function first, with `.end`"));
            }
            ".global" => Space::Global,
            ".global_init" => Space::GlobalInit,
            ".shared" => Space::Shared,
            ".local" => Space::Local,
            _ => {
                let bank = arguments.require("the bank's number")?;
                match bank.at_most(31)? {
                    0 => {
                        return Err(bank
                            .error(Code::Range, "the driver fills bank 0")
                            .help("declare parameters with `.param`"));
                    }
                    number => Space::Constant(number as u8),
                }
            }
        };
        if data.segments.iter().any(|segment| segment.space == space) {
            return Err(name.error(Code::Redefinition, format!("`{}` is declared twice", space.section_name())));
        }
        let size = arguments.require("the size in bytes")?.at_most(most_bytes(space))?;
        let mut segment = Segment { size, ..Segment::new(space) };
        if let Some(align) = arguments.next() {
            segment.align = align.at_most(limits::ALIGNMENT.into())? as u32;
            if !segment.align.is_power_of_two() {
                return Err(align.error(Code::Range, "an alignment is a power of two"));
            }
        }
        if space.has_data() {
            self.stored_bytes += size;
            if self.stored_bytes > limits::IMAGE_BYTES as u64 {
                return Err(
                    name.error(Code::Limit, format!("a cubin holds {} bytes of data at most", limits::IMAGE_BYTES))
                );
            }
            segment.data = vec![0; size as usize];
        }
        data.segments.push(segment);
        Ok(())
    }
}

impl<'a> Data<'a> {
    /// Returns the name of the variable that it defines, if it does.
    fn read_contents(&mut self, name: Piece<'a>, arguments: &mut Arguments<'a>) -> Outcome<Option<Piece<'a>>> {
        let position = self
            .segments
            .len()
            .checked_sub(1)
            .ok_or_else(|| name.error(Code::Misplaced, "no segment has been declared for this"))?;
        let segment = &mut self.segments[position];
        let size = segment.size;
        let outside =
            |piece: Piece| piece.error(Code::Range, format!("this lies outside the segment, which has {size} bytes"));
        if name.text != ".symbol" && !segment.space.has_data() {
            return Err(
                name.error(Code::Misplaced, format!("`{}` has no initial values", segment.space.section_name()))
            );
        }
        let place = arguments.require("an offset")?;
        let offset: u64 = place.number()?;
        if name.text == ".symbol" {
            let (length, word) = (arguments.number::<u64>("a size")?, arguments.require("a name")?);
            if length.saturating_add(if segment.space == Space::Shared { 0 } else { offset }) > size {
                return Err(outside(place));
            }
            segment.variables.push(Symbol { name: word.name()?, offset, size: length, binding: binding(arguments)? });
            return Ok(Some(word));
        }
        if offset >= size {
            return Err(outside(place));
        }
        if name.text == ".address" {
            let kind = relocation_kind(arguments.require("a kind of relocation")?)?;
            let symbol = arguments.require("a symbol")?.name()?;
            segment.relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend: arguments.next().map_or(Ok(0), Piece::number)?,
            });
            return Ok(None);
        }
        for (word, at) in arguments.zip((offset as usize..).step_by(4)) {
            let room = segment.data.get_mut(at..).filter(|room| !room.is_empty()).ok_or_else(|| outside(word))?;
            // The last word of a segment may be cut short, if the bytes that do not fit are zeros.
            let length = room.len().min(4);
            let bytes = if word.is_number() { word.number::<u32>()?.to_le_bytes() } else { [0xff; 4] };
            if bytes[length..].iter().any(|&byte| byte != 0) {
                return Err(outside(word));
            }
            room[..length].copy_from_slice(&bytes[..length]);
            self.holes.extend((!word.is_number()).then_some((Hole::InSegment(position, at), word)));
        }
        Ok(None)
    }

    /// Returns the symbol that it describes, if it has one.
    fn read_record(
        &mut self,
        directive: Piece<'a>,
        arguments: &mut Arguments<'a>,
        is_in_function: bool,
    ) -> Outcome<Option<Piece<'a>>> {
        let is_named = directive.text == ".info";
        let first = arguments.require(if is_named { "the record's name" } else { "the record's format" })?;
        let (format, attribute) = match is_named {
            true => first.choice(
                "an info record",
                &Vec::from_iter(KINDS.iter().map(|it| (it.name, (it.format, it.attribute)))),
            )?,
            false => (first.number()?, arguments.number("the record's attribute")?),
        };
        if is_in_function && RESERVED.contains(&attribute) {
            return Err(directive.error(Code::Misplaced, "this record has a directive of its own"));
        }
        let symbol = arguments.next_if(|it| format == records::WORDS && it.text.starts_with('"'));
        let mut data = Vec::new();
        match format {
            _ if !is_named => data = arguments.map(Piece::number).collect::<Outcome<_>>()?,
            records::NONE => data.extend([0, 0]),
            records::BYTE => data.extend([arguments.number("a value")?, 0]),
            records::HALF => data.extend(arguments.number::<u16>("a value")?.to_le_bytes()),
            _ => {
                for word in arguments {
                    self.holes
                        .extend((!word.is_number()).then_some((Hole::InRecord(self.records.len(), data.len()), word)));
                    data.extend(if word.is_number() { word.number()? } else { 0_u32 }.to_le_bytes());
                }
            }
        }
        let fits =
            if format == records::WORDS { data.len() <= validate::limits::RECORD_BYTES } else { data.len() == 2 };
        if !fits {
            return Err(
                directive.error(Code::Range, "a record of format 4 has less than 64 KiB, and any other has two bytes")
            );
        }
        self.records.push(Record { format, attribute, symbol: symbol.map(Piece::name).transpose()?, data });
        Ok(symbol)
    }

    /// Puts the offsets of labels in their places.
    pub fn resolve(mut self, offset_of: &dyn Fn(Piece) -> Outcome<u32>) -> Outcome<(Vec<Segment>, Vec<Record>)> {
        for (hole, label) in self.holes {
            let bytes = match hole {
                Hole::InSegment(position, at) => &mut self.segments[position].data[at..],
                Hole::InRecord(position, at) => &mut self.records[position].data[at..],
            };
            bytes[..4].copy_from_slice(&offset_of(label)?.to_le_bytes());
        }
        self.segments.sort_by_key(|segment| segment.space);
        for segment in &mut self.segments {
            segment.variables.sort_by_key(|variable| variable.offset);
        }
        Ok((self.segments, self.records))
    }
}
