//! Templates: words whose registers and numbers are filled in later. A compiler searches the table once for each shape
//! of instruction, and then only sets fields.

use std::ops::Range;

use gpuc_base::Arch;
use smallvec::SmallVec;

use crate::encode::{Operands, Request};
use crate::form::{Field, Kind, OperandForm};
use crate::{Control, Error, Guard, Instruction, Opcode, Operand, Value, decode, float};

pub struct Template {
    /// It is unguarded, and its control fields are zero.
    pub word: u128,
    /// The word as the decoder reads it, which gives each operand's width and direction.
    pub instruction: Instruction,
    /// One for each operand that was given.
    pub places: Vec<Place>,
}

/// Where the parts of one operand lie in the word.
#[derive(Clone, Debug)]
pub struct Place {
    /// Its index among the instruction's operands, which include those that were left out.
    pub operand: u8,
    form: &'static OperandForm,
}

impl Place {
    /// The first bit of each register that the operand has a field for. An address has its base, its uniform register
    /// and its descriptor in this order.
    pub fn register_bits(&self) -> [Option<u8>; 3] {
        let first = |field: &Field| field.0.first().map(|run| run.0);
        match self.form.kind {
            Kind::Register | Kind::Uniform | Kind::Predicate | Kind::UniformPredicate | Kind::Barrier => {
                [first(&self.form.number.field), None, None]
            }
            _ => [&self.form.base, &self.form.uniform, &self.form.descriptor].map(|it| it.as_ref().and_then(first)),
        }
    }

    pub fn reuse_bit(&self) -> Option<u8> {
        self.form.reuse
    }

    /// The word with this immediate, offset or distance, if that fits. Of a double, it takes the high 32 bits.
    pub fn with_number(&self, word: u128, number: i64) -> Option<u128> {
        let field = &self.form.number.field;
        Some(word & !field.mask() | field.place(self.form.number.bits(number)?))
    }
}

/// Operands in which an integer stands for an immediate of any type.
struct Untyped<'a>(&'a [Operand]);

impl Operands for Untyped<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn read(&self, position: usize, form: &OperandForm) -> Option<(Operand, usize)> {
        let operand = *self.0.get(position)?;
        let typed = float::from_bits(form.kind, 0).filter(|_| matches!(operand.value, Value::Integer(_)));
        Some((Operand { value: typed.unwrap_or(operand.value), ..operand }, 1))
    }

    fn range(&self, _: usize) -> Option<Range<usize>> {
        None
    }
}

impl Template {
    /// `name` is the opcode and then the modifiers. A part may be empty, or hold several words with dots between them.
    pub fn new(name: &[&'static str], operands: &[Operand], arch: Arch) -> Result<Template, Error> {
        let words: SmallVec<[&str; 12]> = name.iter().flat_map(|part| part.split_terminator('.')).collect();
        let unknown = || Error { message: format!("there is no instruction `{}`", words.join(".")), range: None };
        let opcode = words.first().and_then(|&first| Opcode::named(first)).ok_or_else(unknown)?;
        let (guard, control) = (Guard::ALWAYS, Control::default());
        let request = Request { opcode, guard, modifiers: &words[1..], operands: &Untyped(operands), control };
        let (form, word, omitted) = request.find_form(arch)?;
        let given = (0..).zip(&form.operands).filter(|(operand, _)| omitted >> operand & 1 == 0);
        Ok(Template {
            word: word & !Control::MASK,
            instruction: decode::read_fields(form, word).ok_or_else(unknown)?,
            places: given.map(|(operand, form)| Place { operand, form }).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filled_template_is_the_instruction() {
        let arch = Arch::sm(90);
        let operands = [Value::Register(0), Value::Register(0), Value::Integer(0)].map(Operand::new);
        let Template { mut word, places, .. } = Template::new(&["FADD", "", "FTZ.RZ"], &operands, arch).unwrap();
        for (place, number) in places.iter().zip([7, 12]) {
            word |= number << place.register_bits()[0].unwrap();
        }
        word = places[2].with_number(word, 1.5f32.to_bits().into()).unwrap();
        assert_eq!(crate::decode(word, arch).unwrap().text(0), "FADD.FTZ.RZ R7, R12, 1.5 ;");
        assert_eq!(places[2].with_number(word, 1 << 32), None);
    }
}
