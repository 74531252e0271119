//! The scalar video instructions.

use gpuc_isa_fermi::{Key, Mod, Modifiers, Opcode};
use gpuc_middle::OpaqueOperand;

use super::Ptx;
use crate::select::Selector;
use crate::select::emit::PLAIN;
use crate::select::word::*;

/// The part of an operand that is meant, such as `b1`, and whether it is negated.
fn decoration(operand: &OpaqueOperand) -> (&str, bool) {
    match operand {
        OpaqueOperand::Minus(inner) => (decoration(inner).0, true),
        OpaqueOperand::Selected(inner, part) => (part.trim_start_matches('.'), decoration(inner).1),
        _ => ("", false),
    }
}

fn source_type(part: &str, signed: bool) -> Option<(Mod, Mod)> {
    let (types, select) = match part {
        "" => ([Mod::U32, Mod::S32], Mod::None),
        "h0" | "h1" => ([Mod::U16, Mod::S16], if part == "h1" { Mod::H1 } else { Mod::None }),
        _ => (
            [Mod::U8, Mod::S8],
            [Mod::None, Mod::B1, Mod::B2, Mod::B3][["b0", "b1", "b2", "b3"].iter().position(|&byte| byte == part)?],
        ),
    };
    Some((types[usize::from(signed)], select))
}

fn operation(ptx: &Ptx) -> Option<(Opcode, Modifiers)> {
    let saturated = PLAIN.flag_if(Mod::Sat, ptx.has("sat"));
    let typed = saturated.with(Key::Type, if ptx.parts[1] == "s32" { Mod::Sd } else { Mod::Ud });
    Some(match ptx.parts[0] {
        "vadd" | "vsub" => (Opcode::Vadd, typed),
        "vabsdiff" => (Opcode::Vabsdiff, typed),
        "vmin" | "vmax" => (Opcode::Vmnmx, typed.flag_if(Mod::Mx, ptx.parts[0] == "vmax")),
        "vshl" => (Opcode::Vshl, typed.flag_if(Mod::W, ptx.has("wrap"))),
        "vshr" => (Opcode::Vshr, typed.flag_if(Mod::W, ptx.has("wrap"))),
        "vset" => (Opcode::Vset, PLAIN.with(Key::Compare, Mod::parse(&ptx.parts[3].to_ascii_uppercase())?)),
        "vmad" => (Opcode::Vmad, saturated.flag_if(Mod::Po, ptx.has("po"))),
        _ => return None,
    })
}

impl Selector<'_, '_> {
    pub fn expand_video(&mut self, ptx: &Ptx) -> Option<Word> {
        let ((opcode, mut modifiers), operands) = (operation(ptx)?, &ptx.opaque.operands);
        let first_type = if opcode == Opcode::Vset { 1 } else { 2 };
        let mut sources = [0, 1, 2].map(|position| ptx.word(position));
        for (position, key) in [Key::TypeA, Key::TypeB].into_iter().enumerate() {
            let (ty, select) =
                source_type(decoration(&operands[position + 1]).0, ptx.parts[first_type + position] == "s32")?;
            modifiers = modifiers.with(key, ty);
            sources[position] = Word::general(self.register(sources[position])).selecting(select);
        }
        for (source, operand) in sources.iter_mut().zip(&operands[1..]) {
            *source = if decoration(operand).1 { source.negated() } else { *source };
        }
        if ptx.parts[0] == "vsub" {
            sources[1] = sources[1].negated();
        }
        let second = ptx
            .which(&["add", "min", "max", "shr7", "shr15"])
            .map(|at| [Mod::Acc, Mod::Min, Mod::Max, Mod::Shr7, Mod::Shr15][at]);
        let (mode, odd_byte) = match decoration(&operands[0]).0 {
            "h0" => (Mod::Mrg16l, None),
            "h1" => (Mod::Mrg16h, None),
            "b0" => (Mod::Mrg8b0, None),
            "b2" => (Mod::Mrg8b2, None),
            "b1" => (Mod::Mrg8b0, Some(8)),
            "b3" => (Mod::Mrg8b0, Some(24)),
            _ => (second.unwrap_or(Mod::None), None),
        };
        let result = self.op(opcode, modifiers.with(Key::Mode, mode), &sources);
        // The chip merges only into bytes 0 and 2.
        Some(odd_byte.map_or(result, |position| {
            self.op(Opcode::Bfi, PLAIN, &[result, Word::number(8 << 8 | position), sources[2]])
        }))
    }
}
