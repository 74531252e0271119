//! The text of an instruction's control fields, such as `[stall=2 yield write=0 read=1 wait=2,3]`.

use std::fmt::Write;

use gpuc_base::Code;
use gpuc_isa_modern::Control;

use crate::scan::{Outcome, Piece};

pub fn print(out: &mut String, control: Control) {
    _ = write!(out, "[stall={}", control.stall);
    if control.yields {
        out.push_str(" yield");
    }
    for (name, scoreboard) in [("write", control.write_scoreboard), ("read", control.read_scoreboard)] {
        if let Some(number) = scoreboard {
            _ = write!(out, " {name}={number}");
        }
    }
    let mut separator = " wait=";
    for number in (0..6).filter(|number| control.wait_mask >> number & 1 == 1) {
        _ = write!(out, "{separator}{number}");
        separator = ",";
    }
    out.push(']');
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Stall,
    Yield,
    Write,
    Read,
    Wait,
}

const FIELDS: [(&str, Field); 5] = [
    ("stall", Field::Stall),
    ("yield", Field::Yield),
    ("write", Field::Write),
    ("read", Field::Read),
    ("wait", Field::Wait),
];

/// Reads what is between the brackets.
pub fn parse(inside: Piece) -> Outcome<Control> {
    let mut control = Control::default();
    let mut seen = Vec::new();
    let mut rest = inside;
    while !rest.text.is_empty() {
        let (name, after) = rest.split_word();
        if name.text.is_empty() {
            return Err(rest.expected("a control field"));
        }
        let field = name.choice("a control field", &FIELDS)?;
        if seen.contains(&field) {
            return Err(name.error(Code::Redefinition, format!("`{}` is given twice", name.text)));
        }
        seen.push(field);
        rest = after;
        let mut value = |separator: &str, most: u64| -> Outcome<Option<u8>> {
            let Some(after) = rest.strip_prefix(separator) else { return Ok(None) };
            let number;
            (number, rest) = after.split_word();
            Ok(Some(number.at_most(most)? as u8))
        };
        let lacking = || name.expected(&format!("`=` and a number after `{}`", name.text));
        match field {
            Field::Yield => control.yields = true,
            Field::Stall => control.stall = value("=", 15)?.ok_or_else(lacking)?,
            Field::Write => control.write_scoreboard = Some(value("=", 5)?.ok_or_else(lacking)?),
            Field::Read => control.read_scoreboard = Some(value("=", 5)?.ok_or_else(lacking)?),
            Field::Wait => {
                control.wait_mask = 1 << value("=", 5)?.ok_or_else(lacking)?;
                while let Some(number) = value(",", 5)? {
                    control.wait_mask |= 1 << number;
                }
            }
        }
    }
    if !seen.contains(&Field::Stall) {
        let error = inside.error(Code::Syntax, "these control fields have no `stall`");
        return Err(error.help("give it, or leave the brackets out so that the assembler works out every field"));
    }
    Ok(control)
}
