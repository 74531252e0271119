//! Words of every form, with arbitrary values in their fields, for tests to put to the decoder and to nvdisasm.

use gpuc_base::Arch;

use crate::form::{Choice, Form};
use crate::{Control, Opcode, decode, table};

/// Up to `count` known words for each form of an opcode. `random` gives the arbitrary bits.
pub fn sample_words(opcode: Opcode, arch: Arch, count: usize, random: &mut dyn FnMut() -> u128) -> Vec<Vec<u128>> {
    let samples = |form: &Form| {
        let words = std::iter::repeat_with(|| sample(form, random)).take(50 * count);
        words.filter(|&word| decode::decode_as(form, word).is_some()).take(count).collect()
    };
    table::forms_of_opcode(opcode, arch).map(samples).collect()
}

/// The place, among the lists of [`sample_words`] for its opcode, of the form that a word has.
pub fn form_index(word: u128, arch: Arch) -> Option<usize> {
    let mut forms = table::forms_of_opcode(decode(word, arch)?.opcode, arch);
    forms.position(|form| decode::decode_as(form, word).is_some())
}

fn sample(form: &Form, random: &mut dyn FnMut() -> u128) -> u128 {
    let mut word = random();
    let mut set = |mask: u128, bits: u128| word = word & !mask | bits;
    for operand in &form.operands {
        // All zeros and all ones are often special, as `RZ` and `PT` are.
        let parts = [&operand.base, &operand.uniform, &operand.descriptor].into_iter().flatten();
        for field in parts.chain([&operand.number.field]) {
            match random() % 8 {
                0 => set(field.mask(), 0),
                1 | 2 => set(field.mask(), field.mask()),
                3 => set(field.mask(), field.place(1 << (random() as u32 % field.length().max(1)))),
                _ => {}
            }
        }
    }
    let names = form.operands.iter().flat_map(|operand| [&operand.names, &operand.selector]).flatten();
    for choice @ Choice { field, .. } in form.modifiers.iter().chain(names) {
        let (value, _) = choice.iter().nth(random() as usize % choice.iter().count()).expect("it is in range");
        set(field.mask(), field.place(value));
    }
    set(form.mask, form.fixed);
    set(Control::MASK, Control { stall: 1, ..Control::default() }.bits().expect("it is in range"));
    word
}
