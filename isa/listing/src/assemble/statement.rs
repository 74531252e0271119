//! Reads a line that holds an instruction, and encodes it once the labels have their places.

use gpuc_base::{Arch, Code, Diagnostic, Span};
use gpuc_isa_cubin::Relocation;
use gpuc_isa_modern::{INSTRUCTION_BYTES, Instruction, Opcode, Parsed, Value};

use super::data::relocation_kind;
use crate::records::{GROUP_OFFSETS, KINDS, Offsets};
use crate::scan::{Outcome, Piece, is_plain};
use crate::{control, needs};

#[allow(clippy::large_enum_variant, reason = "nearly every word is known, so a box would only add allocations")]
pub enum Word {
    Known(Instruction),
    Raw(u128),
}

/// What gives an operand its number.
#[derive(Clone, Copy)]
enum Reference<'a> {
    /// The offset of a label.
    Offset(Piece<'a>),
    /// The distance from the end of the instruction to a label.
    Distance(Piece<'a>),
    /// The distance to an address that the text gives as a number.
    Address(u64),
}

/// A relocation whose offset counts from its instruction, and a label to add to its addend.
type Relocated<'a> = (Relocation, Option<Piece<'a>>);

pub struct Statement<'a> {
    pub span: Span,
    pub word: Word,
    /// It has no control fields, so the assembler chooses them.
    pub is_automatic: bool,
    /// The stalls of the `NOP` instructions that the assembler puts after it.
    pub padding: Vec<u8>,
    references: Vec<(usize, Reference<'a>)>,
    pub relocations: Vec<Relocated<'a>>,
    /// Its entries in info records: each has the attribute, and the words other than the offset.
    pub entries: Vec<(u8, Vec<u32>)>,
    pub targets: Option<Vec<Piece<'a>>>,
    /// The uniform register that it was given as its descriptor, because its text names none.
    pub implied_descriptor: Option<u8>,
}

impl<'a> Statement<'a> {
    /// `descriptor` is the uniform register that holds the usual descriptor of global memory, if one does.
    pub fn parse(line: Piece<'a>, address: u64, arch: Arch, descriptor: Option<u8>) -> Outcome<Statement<'a>> {
        let (text, mut rest) = split_instruction(line)?;
        let mut statement = Statement {
            span: text.span(),
            word: Word::Raw(0),
            is_automatic: false,
            padding: Vec::new(),
            references: Vec::new(),
            relocations: Vec::new(),
            entries: Vec::new(),
            targets: None,
            implied_descriptor: None,
        };
        match text.strip_prefix(".word") {
            Some(numbers) => {
                let mut halves = numbers.arguments();
                let (low, high): (u64, u64) = (halves.number("the low 64 bits")?, halves.number("the high 64 bits")?);
                halves.finish()?;
                statement.word = Word::Raw(u128::from(high) << 64 | u128::from(low));
            }
            None => statement.read_instruction(text, address, arch, descriptor)?,
        }
        while !rest.text.is_empty() {
            rest = match (rest.strip_prefix("["), rest.strip_prefix("@"), &mut statement.word) {
                (Some(inside), _, Word::Known(instruction)) if statement.is_automatic => {
                    let (fields, after) =
                        inside.split_once(']').ok_or_else(|| rest.expected("`]` after the control fields"))?;
                    instruction.control = control::parse(fields)?;
                    statement.is_automatic = false;
                    after
                }
                (Some(_), ..) => {
                    return Err(rest.error(Code::Redefinition, "this instruction already has its control fields"));
                }
                (_, Some(tag), _) => statement.read_tag(tag)?,
                _ => {
                    return Err(rest
                        .expected("control fields in brackets, or a tag")
                        .help("each instruction has a line of its own"));
                }
            };
        }
        Ok(statement)
    }

    fn read_instruction(&mut self, text: Piece<'a>, address: u64, arch: Arch, descriptor: Option<u8>) -> Outcome<()> {
        let part = |range: std::ops::Range<usize>| {
            Piece::new(text.text.get(range.clone()).unwrap_or_default(), text.start + range.start as u32)
        };
        let parsed = gpuc_isa_modern::parse(text.text, address, arch).or_else(|error| {
            self.implied_descriptor = descriptor;
            let completed = descriptor.map(|number| format!("{} {{desc=UR{number}}}", text.text));
            completed.and_then(|completed| gpuc_isa_modern::parse(&completed, address, arch).ok()).ok_or(error)
        });
        let Parsed { instruction, symbols } =
            parsed.map_err(|error| explain(text, error.range.map_or(text, part), error.message))?;
        let target = instruction.operands.iter().position(|operand| matches!(operand.value, Value::Target(_)));
        // The number of an indirect branch is a distance already.
        let numbered = target.filter(|&index| symbols.iter().all(|symbol| symbol.operand != index));
        let numbered = numbered.filter(|_| !matches!(instruction.opcode, Opcode::BRX | Opcode::BRXU));
        self.references.extend(numbered.zip(instruction.target(address).map(Reference::Address)));
        for symbol in symbols {
            let piece = part(symbol.range);
            let (prefix, rest) = piece.split_once('(').ok_or_else(|| piece.expected("a symbol in parentheses"))?;
            let inside = rest.strip_suffix(")").ok_or_else(|| piece.expected("a symbol in parentheses"))?;
            let is_immediate = instruction.operands[symbol.operand].number_bit == Some(32);
            let kind = match prefix.text {
                "`" if instruction.opcode == Opcode::CALL && instruction.has("ABS") => Relocation::call_kind(arch),
                "`" => {
                    let reference = if target == Some(symbol.operand) {
                        Reference::Distance(inside)
                    } else {
                        Reference::Offset(inside)
                    };
                    self.references.push((symbol.operand, reference));
                    continue;
                }
                "32@lo" if is_immediate => Relocation::LOW_WORD,
                "32@hi" if is_immediate => Relocation::HIGH_WORD,
                _ => {
                    return Err(
                        piece.error(Code::Operand, "half of an address can stand only for an immediate of 32 bits")
                    );
                }
            };
            let sum = inside.strip_prefix("(").and_then(|rest| rest.strip_suffix(")")).unwrap_or(inside);
            let (name, addend) = sum.split_once('+').map_or((sum, None), |(name, addend)| (name, Some(addend)));
            self.relocations.push(relocated(kind, name, addend.map(|it| it.strip_suffix("@srel").unwrap_or(it)))?);
        }
        if needs::registers_of(&instruction) > arch.target().thread_registers {
            return Err(
                text.error(Code::Resources, "the last register is R252, since the hardware keeps two for itself")
            );
        }
        self.word = Word::Known(instruction);
        self.is_automatic = true;
        Ok(())
    }

    /// Reads a tag after its `@`, and returns the rest of the line.
    fn read_tag(&mut self, text: Piece<'a>) -> Outcome<Piece<'a>> {
        let (name, rest) = text.split_word();
        let (inside, rest) = match rest.strip_prefix("(") {
            Some(inside) => inside.split_once(')').ok_or_else(|| rest.expected("`)` after the tag's arguments"))?,
            None => rest.split_at(0),
        };
        let mut arguments = inside.arguments();
        match name.text {
            "offset" | "distance" => {
                let label = arguments.require("a label")?;
                let operands = if let Word::Known(instruction) = &self.word { &instruction.operands[..] } else { &[] };
                let index =
                    operands.iter().position(|operand| matches!(operand.value, Value::Integer(_) | Value::Target(_)));
                let index = index
                    .ok_or_else(|| name.error(Code::Operand, "this instruction has no immediate for the tag to set"))?;
                self.references.push((
                    index,
                    if name.text == "offset" { Reference::Offset(label) } else { Reference::Distance(label) },
                ));
            }
            "targets" => self.targets.get_or_insert_default().extend(&mut arguments),
            "relocate" => {
                let kind = relocation_kind(arguments.require("a kind of relocation")?)?;
                let mut relocation = relocated(kind, arguments.require("a symbol")?, arguments.next())?;
                relocation.0.offset = arguments.next().map_or(Ok(0), |byte| byte.at_most(INSTRUCTION_BYTES - 1))?;
                self.relocations.push(relocation);
            }
            _ => {
                let mut choices: Vec<_> =
                    ["offset", "distance", "targets", "relocate"].map(|name| (name, (0, 0))).into();
                for kind in KINDS {
                    if let Offsets::Entries { tag, words, .. } = kind.offsets {
                        choices.push((tag, (kind.attribute, words - 1 + usize::from(kind.attribute == GROUP_OFFSETS))));
                    }
                }
                let (attribute, count) = name.choice("a tag", &choices)?;
                self.entries
                    .push((attribute, (0..count).map(|_| arguments.number("a number")).collect::<Outcome<_>>()?));
            }
        }
        arguments.finish().map(|()| rest)
    }

    pub fn encode(&self, address: u64, arch: Arch, offset_of: &dyn Fn(Piece) -> Outcome<u32>) -> Outcome<u128> {
        let mut instruction = match &self.word {
            Word::Raw(word) => return Ok(*word),
            Word::Known(instruction) => instruction.clone(),
        };
        let error = |message: String| Diagnostic::error(Code::Operand, self.span, message);
        let end = (address + INSTRUCTION_BYTES) as i64;
        for &(index, reference) in &self.references {
            let number = match reference {
                Reference::Offset(label) => offset_of(label)?.into(),
                Reference::Distance(label) => i64::from(offset_of(label)?) - end,
                Reference::Address(target) => (target as i64).wrapping_sub(end),
            };
            let value = &mut instruction.operands[index].value;
            *value = value.with_number(number).ok_or_else(|| error("a label cannot stand for this operand".into()))?;
        }
        gpuc_isa_modern::encode(&instruction, arch).map_err(|cause| error(cause.message))
    }
}

/// Makes the error for an instruction that does not parse because of `wrong`, with help for the usual slips.
fn explain(instruction: Piece, wrong: Piece, message: String) -> Diagnostic {
    let Some(opcode) = instruction.text.split([' ', '\t', '.', ';']).find_map(Opcode::named) else {
        let names = Opcode::ALL.iter().map(|opcode| opcode.name());
        return wrong.error(Code::UnknownInstruction, message).likely_name(wrong.text, names);
    };
    let error = wrong.error(Code::Operand, message);
    let is_operand = wrong.start > instruction.start && !wrong.text.starts_with(opcode.name());
    match opcode {
        Opcode::BRA | Opcode::BSSY | Opcode::CALL if is_operand && is_plain(wrong.text) => {
            error.help(format!("a label is written as `({})", wrong.text))
        }
        _ if is_operand && wrong.is_number() => {
            error.help("a float is written as 1.5, and an integer as 3 or 0x3; only some operands can be numbers")
        }
        _ => error,
    }
}

fn relocated<'a>(kind: u32, symbol: Piece<'a>, addend: Option<Piece<'a>>) -> Outcome<Relocated<'a>> {
    let number = addend.filter(|it| it.is_number()).map_or(Ok(0), Piece::number)?;
    Ok((Relocation { offset: 0, kind, symbol: symbol.name()?, addend: number }, addend.filter(|it| !it.is_number())))
}

/// Splits a line after the instruction's semicolon and the note in braces that may follow it.
fn split_instruction(line: Piece) -> Outcome<(Piece, Piece)> {
    if line.text.starts_with(".word") {
        return Ok(line.split_at(line.text.find(['@', '[']).unwrap_or(line.text.len())));
    }
    let mut end = line.text.find(';').ok_or_else(|| line.expected("an instruction that ends with `;`"))? + 1;
    while line.text[end..].trim_start().starts_with('{') {
        end += line.text[end..].find('}').ok_or_else(|| line.split_at(end).1.expected("`}`"))? + 1;
    }
    Ok(line.split_at(end))
}
