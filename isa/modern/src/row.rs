//! Builds a form from the tokens of a row, once its definitions and alternatives are expanded.
//!
//! The table is part of the program and a test reads all of it, so a mistake in it is a panic.

use crate::form::{Choice, FIRST_REUSE_BIT, Field, Form, GUARD_BIT, Kind, OperandForm};
use crate::{Control, Opcode, PT, Shown};

pub struct Row {
    pub opcode: Opcode,
    /// Bits 0 to 11, of which the text may set the upper three.
    pub code: u16,
    pub number: usize,
    pub text: &'static str,
}

pub fn form(&Row { opcode, code, number, .. }: &Row, tokens: &[&'static str], arch: u32) -> Form {
    let mut form = Form {
        opcode,
        row: number,
        mask: 0,
        fixed: code.into(),
        excluded: Vec::new(),
        has_uniform_guard: false,
        modifiers: Vec::new(),
        operands: Vec::new(),
    };
    for token in tokens {
        read_token(&mut form, token, arch).unwrap_or_else(|| panic!("cannot read `{token}` in a row of {opcode}"));
    }
    let modifiers = form.modifiers.iter().map(|choice| choice.field.mask());
    let masks = modifiers.chain(form.operands.iter().map(OperandForm::mask));
    form.mask |= !masks.fold(Control::MASK | Field::run(GUARD_BIT, 4).mask(), |all, mask| all | mask);
    form
}

fn read_token(form: &mut Form, token: &'static str, arch: u32) -> Option<()> {
    let (head, place) = token.split_once('@').unwrap_or((token, ""));
    if token == "=" {
        for operand in &mut form.operands {
            operand.is_written = true;
        }
    } else if token == "unwitnessed" {
        // Only the tests read this mark.
    } else if token == "uniform-guard" {
        form.has_uniform_guard = true;
    } else if let Some((place, value)) = token.split_once("!=") {
        form.excluded.push((field(place, 1)?, integer(value)?));
    } else if token.starts_with(|first: char| first.is_ascii_digit()) {
        let (place, value) = token.split_once('=')?;
        let field = field(place, 1)?;
        form.mask |= field.mask();
        form.fixed |= field.place(integer(value)?);
    } else if let Some(names) = head.strip_prefix('.') {
        form.modifiers.push(names_choice(names, place)?);
    } else if let Some(operand) = new_operand(head, place, arch) {
        form.operands.push(operand);
    } else {
        read_attribute(form.operands.last_mut()?, head, place, arch)?;
    }
    Some(())
}

fn uniform_bits(arch: u32) -> u8 {
    if arch >= 100 { 8 } else { 6 }
}

fn new_operand(head: &'static str, place: &str, arch: u32) -> Option<OperandForm> {
    let (kind, length) = match head {
        "R" => (Kind::Register, 8),
        "UR" => (Kind::Uniform, uniform_bits(arch)),
        "P" => (Kind::Predicate, 3),
        "UP" => (Kind::UniformPredicate, 3),
        "B" => (Kind::Barrier, 4),
        "unsigned" | "signed" => (Kind::Integer, 1),
        "f32" => (Kind::Float, 32),
        "f64" => (Kind::Double, 32),
        "f16" => (Kind::Half, 16),
        "bf16" => (Kind::BFloat, 16),
        "f16x2" => (Kind::Halves, 32),
        "bf16x2" => (Kind::BFloats, 32),
        "target" => (Kind::Target, 1),
        "scoreboards" => (Kind::Scoreboards, 6),
        "c[]" => (Kind::Constant, 1),
        _ if head.ends_with("[]") => (Kind::Address(head.trim_end_matches("[]")), 1),
        _ => {
            let names = Some(names_choice(head.strip_prefix("name")?, place)?);
            return Some(OperandForm { names, ..OperandForm::new(Kind::Name, Field::default()) });
        }
    };
    let mut operand = OperandForm::new(kind, field(place, length)?);
    operand.number.is_signed = matches!(head, "signed" | "target");
    Some(operand)
}

fn read_attribute(operand: &mut OperandForm, head: &'static str, place: &str, arch: u32) -> Option<()> {
    let (name, value) = head.split_at(head.find(['=', '{']).unwrap_or(head.len()));
    let value = value.trim_start_matches('=');
    match name {
        "neg" => operand.negate = Some(place.parse().ok()?),
        "abs" => operand.absolute = Some(place.parse().ok()?),
        "not" => operand.invert = Some(place.parse().ok()?),
        "reuse" => operand.reuse = Some(place.parse().ok()?),
        "slot" if value == "-" => {}
        "slot" => {
            let slot = ["a", "b", "c"].iter().position(|&slot| slot == value)? as u8;
            operand.slot = Some(slot);
            operand.reuse = Some(FIRST_REUSE_BIT + slot);
        }
        "ahead" => operand.ahead = value.parse().ok()?,
        "select" => operand.selector = Some(names_choice(value, place)?),
        "width" => operand.width.push(choice(value, place, |entry| entry.parse().ok())?),
        "base-width" => operand.base_width.push(choice(value, place, |entry| entry.parse().ok())?),
        "bank" => operand.bank = Some(field(place, 5)?),
        "base" => operand.base = Some(field(place, 8)?),
        "uniform" => operand.uniform = Some(field(place, uniform_bits(arch))?),
        "descriptor" => operand.descriptor = Some(field(place, uniform_bits(arch))?),
        "offset" | "unsigned-offset" => {
            operand.number.field = field(place, 1)?;
            operand.number.is_signed = name == "offset";
        }
        "unit" => operand.number.unit = value.parse().ok()?,
        "complemented" => operand.is_complemented = true,
        "default" => {
            let number = match value {
                "PT" | "!PT" => PT.into(),
                "RZ" => operand.number.field.all_ones(),
                _ => integer(value)?,
            };
            operand.default = Some((number, value.starts_with('!')));
        }
        "spaced" => operand.shown = Shown::AfterSpace,
        "note" => operand.shown = Shown::InNote(value),
        _ => return None,
    }
    Some(())
}

fn integer(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// Reads `78..79` or `75+84..85`. A lone number starts a field of the usual length.
fn field(place: &str, usual_length: u8) -> Option<Field> {
    let lone_length = if place.contains('+') { 1 } else { usual_length };
    let runs = place.split_terminator('+').map(|run| match run.split_once("..") {
        Some((first, last)) => Some((first.parse().ok()?, last.parse::<u8>().ok()? + 1 - first.parse::<u8>().ok()?)),
        None => Some((run.parse().ok()?, lone_length)),
    });
    runs.collect::<Option<_>>().map(Field)
}

/// A lone name with a place is a flag.
fn names_choice(names: &'static str, place: &str) -> Option<Choice<&'static str>> {
    if !names.starts_with('{') && !place.is_empty() {
        return Some(Choice { field: field(place, 1)?, entries: vec![Some(""), Some(names)] });
    }
    choice(names, place, |name| Some(if name == "-" { "" } else { name }))
}

fn choice<T>(list: &'static str, place: &str, read: impl Fn(&'static str) -> Option<T>) -> Option<Choice<T>> {
    let mut entries = Vec::new();
    for mut entry in list.trim_matches(['{', '}']).split_ascii_whitespace() {
        if let Some((value, rest)) = entry.split_once(':') {
            entries.resize_with(integer(value)? as usize, || None);
            entry = rest;
        }
        entries.push(if entry == "?" { None } else { Some(read(entry)?) });
    }
    let field = field(place, 1)?;
    (entries.len() <= 1 << field.length()).then_some(Choice { field, entries })
}
