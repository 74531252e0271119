//! Words of every form, with arbitrary values in their fields, for tests to put to the decoder and to nvdisasm.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use gpuc_base::Arch;

use crate::form::{Choice, Form, Kind};
use crate::{Control, Opcode, decode, table};

/// A source of arbitrary bits, which gives the same ones in every run.
pub fn arbitrary() -> impl FnMut() -> u128 {
    let mut calls = 0u64;
    move || {
        calls += 1;
        let half = |which: u8| u128::from(BuildHasherDefault::<DefaultHasher>::new().hash_one((calls, which)));
        half(0) << 64 | half(1)
    }
}

/// Up to `count` known words for each form of an opcode. `random` gives the arbitrary bits.
pub fn sample_words(opcode: Opcode, arch: Arch, count: usize, random: &mut dyn FnMut() -> u128) -> Vec<Vec<u128>> {
    let samples = |form: &Form| {
        let words = std::iter::repeat_with(|| sample(form, random)).take(200 * count);
        words.filter(|&word| decode::decode_as(form, word).is_some()).take(count).collect()
    };
    table::forms_of_opcode(opcode, arch).map(samples).collect()
}

/// Each row of the table: its opcode and its text.
pub fn rows() -> impl Iterator<Item = (Opcode, &'static str)> {
    table::rows().iter().map(|row| (row.opcode, row.text))
}

/// The place among [`rows`] of the row that describes a word.
pub fn row_of(word: u128, arch: Arch) -> Option<usize> {
    Some(table::forms_of_word(word, arch).iter().find(|form| decode::decode_as(form, word).is_some())?.row)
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
                // Pairs and quads must be aligned.
                4..7 if field.length() >= 6 && operand.kind != Kind::Integer => set(field.place(3), 0),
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
