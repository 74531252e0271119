//! The compiler directives that the preprocessor leaves to Pascal.

use std::cell::Cell;

use gpuc_base::Code;
use gpuc_middle::Unroll;

use crate::context::Context;
use crate::pascal::syntax::Switches;
use crate::token::{Token, TokenKind};

/// Changes the switches as a directive says. If it is about unrolling, gives that instead.
pub fn apply(cx: &Context, token: &Token, switches: &Cell<Switches>) -> Option<Unroll> {
    let text = match token.kind {
        TokenKind::Pragma => {
            let words = cx.stretch(*token).tokens.iter().filter(|word| word.kind != TokenKind::End);
            words.map(|word| cx.text(word.name)).collect::<Vec<_>>().join(" ")
        }
        _ => cx.text(token.name).to_string(),
    };
    let text = text.to_ascii_lowercase();
    let mut changed = switches.get();
    for part in text.split(',') {
        let part = part.trim();
        let (word, value) =
            part.split_at(part.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(part.len()));
        let value = value.trim_matches([' ', '\t', '(', ')']);
        match (word, value.parse()) {
            ("nounroll", _) | ("unroll", Ok(0 | 1)) => return Some(Unroll::Never),
            ("unroll", Ok(times)) => return Some(Unroll::Times(times)),
            ("unroll", _) => return Some(Unroll::Full),
            _ if set(&mut changed, word, value).is_some() => {}
            _ => _ = cx.error(Code::Unsupported, token.span, format!("the directive `{part}` is not supported")),
        }
    }
    switches.set(changed);
    None
}

/// Directives that have no bearing on device code are accepted, and do nothing.
fn set(switches: &mut Switches, word: &str, value: &str) -> Option<()> {
    let is_on = matches!(value, "+" | "on");
    let size = |most: u8| value.parse().ok().filter(|size: &u8| size.is_power_of_two() && *size <= most);
    let is_default = matches!(value, "default" | "normal");
    match word {
        "mode" => {
            // In the other modes, `Integer` has 16 bits.
            let is_delphi = ["objfpc", "delphi", "delphiunicode"].iter().position(|mode| *mode == value)? > 0;
            (switches.least_enum_size, switches.pack_sets) = if is_delphi { (1, 1) } else { (4, 0) };
            (switches.pointer_math, switches.name_is_result) = (!is_delphi, !is_delphi);
        }
        "packrecords" | "align" | "a" => {
            switches.pack_records = match value {
                "-" | "off" => Some(1),
                "+" | "on" => Some(4),
                "c" | "default" | "normal" => None,
                _ => Some(size(32)?),
            };
        }
        "minenumsize" | "packenum" | "z" => {
            switches.least_enum_size = if is_default || is_on {
                4
            } else if value == "-" {
                1
            } else {
                size(4)?
            };
        }
        "packset" => switches.pack_sets = if is_default || value == "fixed" || value == "0" { 0 } else { size(8)? },
        "scopedenums" => switches.scoped_enums = is_on,
        "pointermath" => switches.pointer_math = is_on,
        "writeableconst" | "j" => switches.writable_constants = is_on,
        // These would change what a program computes, or where its data lies.
        "booleval" | "b" | "bitpacking" if is_on => return None,
        "pack" | "codealign" if value.contains("record") || word == "pack" => return None,
        _ => {}
    }
    Some(())
}
