//! From a word to an instruction.

use gpuc_base::Arch;
use smallvec::SmallVec;

use crate::form::{Choice, Field, Form, GUARD_BIT, GUARD_INVERT_BIT, Kind, OperandForm, words};
use crate::{Address, Constant, Control, Guard, Instruction, Operand, PT, Shown, URZ, Value, alias, table, texture};

/// The instruction that a word is, if the table accounts for every one of its bits.
pub fn decode(word: u128, arch: Arch) -> Option<Instruction> {
    let mut instruction = table::forms_of_word(word, arch).iter().find_map(|form| decode_as(form, word))?;
    // There is no scoreboard 6.
    instruction.control.bits()?;
    if let Some(name) = alias::of(&instruction) {
        instruction.modifiers.insert(0, name);
    }
    Some(instruction)
}

/// The instruction that a word is, if it has this form.
pub(crate) fn read_fields(form: &Form, word: u128) -> Option<Instruction> {
    if !form.matches(word) {
        return None;
    }
    let mut modifiers = SmallVec::new();
    for choice in &form.modifiers {
        modifiers.extend(words(choice.read(word)?));
    }
    let mut operands = SmallVec::with_capacity(form.operands.len());
    for operand in &form.operands {
        operands.push(decode_operand(operand, word)?);
    }
    let guard = Guard {
        predicate: (word >> GUARD_BIT) as u8 & PT,
        invert: word >> GUARD_INVERT_BIT & 1 == 1,
        is_uniform: form.has_uniform_guard,
    };
    let mut instruction = Instruction { opcode: form.opcode, guard, modifiers, operands, control: Control::of(word) };
    texture::set_widths(&mut instruction);
    Some(instruction)
}

/// The same, if the hardware can also run it.
pub(crate) fn decode_as(form: &Form, word: u128) -> Option<Instruction> {
    read_fields(form, word).filter(|instruction| instruction.misplaced_run().is_none())
}

fn decode_operand(form: &OperandForm, word: u128) -> Option<Operand> {
    let flag = |bit: Option<u8>| bit.is_some_and(|bit| word >> bit & 1 == 1);
    let invert = flag(form.invert);
    let value = decode_value(form, word)?;
    let is_default = form.default == Some((form.number.field.read(word), invert));
    Some(Operand {
        value,
        negate: flag(form.negate),
        absolute: flag(form.absolute),
        invert,
        reuse: flag(form.reuse),
        selector: form.selector.as_ref().map_or(Some(""), |choice| choice.read(word))?,
        is_written: form.is_written,
        width: product(&form.width, word)?,
        slot: form.slot,
        number_bit: value.number().and(form.number.field.0.first()).map(|&(first, _)| first),
        shown: if is_default { Shown::Omitted } else { form.shown },
    })
}

fn decode_value(form: &OperandForm, word: u128) -> Option<Value> {
    let field = &form.number.field;
    let bits = field.read(if form.is_complemented { !word } else { word });
    let uniform =
        |field: &Field| if field.read(word) == field.all_ones() { URZ } else { field.read(word) as u8 + form.ahead };
    let base = form.base.as_ref().map(|field| field.read(word) as u8);
    Some(match form.kind {
        Kind::Register => Value::Register(bits as u8),
        Kind::Uniform => Value::Uniform(uniform(field)),
        Kind::Predicate => Value::Predicate(bits as u8),
        Kind::UniformPredicate => Value::UniformPredicate(bits as u8),
        Kind::Barrier => Value::Barrier(bits as u8),
        Kind::Integer => Value::Integer(form.number.read(word)),
        Kind::Float => Value::Float(bits as u32),
        Kind::Double => Value::Double(bits << (64 - field.length())),
        Kind::Half => Value::Half(bits as u16),
        Kind::BFloat => Value::BFloat(bits as u16),
        Kind::Halves => Value::Halves(bits as u32),
        Kind::BFloats => Value::BFloats(bits as u32),
        Kind::Target => Value::Target(form.number.read(word)),
        Kind::Name => Value::Name(form.names.as_ref()?.read(word)?),
        Kind::Scoreboards => Value::Scoreboards(bits as u8),
        Kind::Constant => Value::Constant(Constant {
            bank: form.bank.as_ref()?.read(word) as u8,
            index: base,
            uniform: form.uniform.as_ref().map(uniform),
            offset: form.number.read(word) as i32,
        }),
        Kind::Address(space) => Value::Address(Address {
            space,
            descriptor: form.descriptor.as_ref().map(uniform),
            base,
            base_width: product(&form.base_width, word)?,
            uniform: form.uniform.as_ref().map(uniform),
            offset: form.number.read(word) as i32,
        }),
    })
}

fn product(factors: &[Choice<u8>], word: u128) -> Option<u8> {
    factors.iter().try_fold(1u8, |product, factor| product.checked_mul(factor.read(word)?))
}
