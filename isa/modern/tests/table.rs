//! The table against ptxas's words, and against itself.

use std::collections::BTreeSet;

use gpuc_base::Arch;
use gpuc_isa_modern::sample::{arbitrary, row_of, rows, sample_words};
use gpuc_isa_modern::{ARCHITECTURES, Control, Instruction, Opcode, decode, encode, parse};

struct Witness {
    arch: Arch,
    address: u64,
    word: u128,
    text: &'static str,
}

/// Words that ptxas emitted, with the text that nvdisasm gives them. `tests/outside/encodings/against_nvdisasm.py` writes them.
fn witnesses() -> impl Iterator<Item = Witness> {
    include_str!("witnesses.txt").lines().map(|line| {
        let [arch, address, word, text] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        Witness {
            arch: Arch::parse(arch).unwrap(),
            address: u64::from_str_radix(address, 16).unwrap(),
            word: u128::from_str_radix(word, 16).unwrap(),
            text,
        }
    })
}

/// If the word is known, it comes back from its instruction and from its text.
fn assert_lossless(word: u128, arch: Arch) {
    let Some(instruction) = decode(word, arch) else { return };
    let text = instruction.text(0x1230);
    assert_eq!(encode(&instruction, arch), Ok(word), "{arch} {text}");
    let parsed = parse(&text, 0x1230, arch).unwrap_or_else(|error| panic!("{arch} {text}: {error}"));
    assert_eq!(Instruction { control: Control::of(word), ..parsed.instruction }, instruction, "{arch} {text}");
}

#[test]
fn the_words_of_ptxas_have_the_text_of_nvdisasm() {
    for Witness { arch, address, word, text } in witnesses() {
        assert_eq!(decode(word, arch).map(|instruction| instruction.text(address)).as_deref(), Some(text), "{arch}");
        assert_lossless(word, arch);
    }
}

#[test]
fn a_row_has_a_witness_or_says_that_it_has_none() {
    let seen: BTreeSet<_> = witnesses().filter_map(|witness| row_of(witness.word, witness.arch)).collect();
    for (number, (opcode, text)) in rows().enumerate() {
        assert_ne!(seen.contains(&number), text.contains("unwitnessed"), "{opcode} {text}");
    }
}

#[test]
fn every_form_has_words_and_loses_none_of_their_bits() {
    let mut random = arbitrary();
    for &opcode in Opcode::ALL {
        assert!(ARCHITECTURES.iter().any(|&number| opcode.exists_on(Arch::sm(number))), "{opcode} has no row");
        for arch in ARCHITECTURES.map(Arch::sm) {
            for (form, words) in sample_words(opcode, arch, 2, &mut random).into_iter().enumerate() {
                assert!(!words.is_empty(), "no word has form {form} of {opcode} on {arch}");
                for word in words {
                    assert_lossless(word, arch);
                }
            }
        }
    }
}

#[test]
fn a_changed_bit_changes_the_instruction_or_makes_it_unknown() {
    for Witness { arch, word, .. } in witnesses() {
        let original = decode(word, arch);
        for bit in 0..128 {
            assert_ne!(decode(word ^ 1 << bit, arch), original, "bit {bit} of {word:#x} on {arch}");
        }
    }
}

#[test]
fn damaged_text_is_refused_or_gives_an_instruction_that_encodes() {
    const PIECES: [&str; 24] = [
        "",
        ",",
        " ",
        "[",
        "]",
        "(",
        ")",
        "{",
        "}",
        "|",
        "-",
        "+",
        "!",
        ".",
        ";",
        "@",
        "`",
        "é",
        "0x",
        "9999999999",
        "R",
        "U",
        "=",
        "\t",
    ];
    let mut random = arbitrary();
    let mut below = |end: usize| random() as usize % end;
    for Witness { arch, text, .. } in witnesses() {
        for _ in 0..12 {
            let mut damaged = text.to_owned();
            let start = below(text.len());
            damaged.replace_range(start..text.len().min(start + below(3)), PIECES[below(PIECES.len())]);
            match parse(&damaged, 0, arch) {
                Ok(parsed) => assert_lossless(encode(&parsed.instruction, arch).unwrap(), arch),
                Err(error) => assert!(damaged.get(error.range.unwrap()).is_some(), "{damaged}"),
            }
        }
    }
}
