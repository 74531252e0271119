//! Puts words and texts to the table, for people and for the comparisons in `tests/outside/encodings`.
//!
//! - `words ARCH --debug TEXT|0xWORD...` shows what each is.
//! - `words ARCH --sample COUNT` prints that many words of each form.
//! - `words ARCH` reads lines of a hexadecimal address and word, and prints each word's row, its text and, after a
//!   tab, the registers that it reads (`<`) and writes (`>`). It prints `unknown` for a word that has no form, and starts
//!   with `lossy` where a round trip does not give the word back.

use std::error::Error;
use std::io::{BufWriter, Write};

use gpuc_base::Arch;
use gpuc_isa_modern::sample::{arbitrary, row_of, sample_words};
use gpuc_isa_modern::{File, Instruction, Opcode, decode, encode, parse};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arch = arguments.first().and_then(|name| Arch::parse(name)).ok_or("name an architecture first")?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    match arguments.get(1).map(String::as_str) {
        Some("--debug") => {
            for text in &arguments[2..] {
                let word = match text.strip_prefix("0x") {
                    Some(digits) => u128::from_str_radix(digits, 16)?,
                    None => encode(&parse(text, 0, arch)?.instruction, arch)?,
                };
                let instruction = decode(word, arch).ok_or("the word is unknown")?;
                writeln!(out, "{word:#034x} {}\n{:?}", instruction.text(0), instruction.modifiers)?;
                for operand in &instruction.operands {
                    writeln!(out, "  {operand:?}")?;
                }
            }
        }
        Some("--sample") => {
            let count = arguments.get(2).ok_or("give a count")?.parse()?;
            let mut random = arbitrary();
            for &opcode in Opcode::ALL {
                for word in sample_words(opcode, arch, count, &mut random).concat() {
                    writeln!(out, "{word:032x}")?;
                }
            }
        }
        _ => {
            for line in std::io::stdin().lines() {
                let line = line?;
                let (address, word) = line.split_once(' ').ok_or("expected an address and a word")?;
                writeln!(
                    out,
                    "{}",
                    describe(u128::from_str_radix(word, 16)?, u64::from_str_radix(address, 16)?, arch)
                )?;
            }
        }
    }
    Ok(out.flush()?)
}

fn describe(word: u128, address: u64, arch: Arch) -> String {
    let (Some(instruction), Some(row)) = (decode(word, arch), row_of(word, arch)) else { return "unknown".into() };
    let text = instruction.text(address);
    let parsed =
        parse(&text, address, arch).map(|parsed| Instruction { control: instruction.control, ..parsed.instruction });
    match (encode(&instruction, arch), parsed.and_then(|parsed| encode(&parsed, arch))) {
        (Ok(direct), Ok(through_text)) if direct == word && through_text == word => {
            format!("{row} {text}\t{}", registers(&instruction).join(" "))
        }
        (Err(error), _) | (_, Err(error)) => format!("lossy {text} {error}"),
        (Ok(direct), Ok(through_text)) => {
            format!("lossy {text} differs in {:#x}", (direct ^ word) | (through_text ^ word))
        }
    }
}

fn registers(instruction: &Instruction) -> Vec<String> {
    let mut names = Vec::new();
    for access in instruction.accesses() {
        let file = match access.file {
            File::Register => "R",
            File::Uniform => "UR",
            File::Predicate => "P",
            File::UniformPredicate => "UP",
            File::Barrier => "B",
        };
        let direction = if access.is_written { '>' } else { '<' };
        names.extend(
            (0..access.count).map(|step| format!("{direction}{file}{}", u16::from(access.first) + u16::from(step))),
        );
    }
    names
}
