//! Integer operations on bits, bytes and halves.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::{IntCond, IntOp};

use super::PtxInst;
use crate::modern::select::Selector;
use crate::modern::select::emit::flag;
use crate::modern::select::integer::sign;
use crate::modern::select::logic::CHOICE;
use crate::modern::word::*;

/// The bits in which the result of a sum differs from both terms, and the same for a difference.
const SUM_OVERFLOWS: u8 = 0x42;
const DIFFERENCE_OVERFLOWS: u8 = 0x18;

impl Selector<'_, '_> {
    pub fn expand_integer(&mut self, ptx: &PtxInst) -> Option<Word> {
        let [a, b, c, d] = [0, 1, 2, 3].map(|position| ptx.word(position));
        let (mnemonic, signed) = (ptx.opcode.mnemonic, ptx.is_signed());
        match (mnemonic, ptx.opcode.last_type()?) {
            (Mnemonic::Sad, Ty::U16 | Ty::S16) => {
                let [a, b] = [a, b].map(|word| self.extend_low(word, 16, signed));
                return Some(self.add_distance(a, b, c, signed));
            }
            (Mnemonic::Add, Ty::U16x2 | Ty::S16x2) if !ptx.has(Modifier::Sat) => {
                return Some(self.op(&["VIADD.16x2"], &register_first(a, b)));
            }
            (Mnemonic::Min | Mnemonic::Max, ty @ (Ty::U16x2 | Ty::S16x2 | Ty::S32)) => {
                let name = if ty == Ty::S32 {
                    flag("S32", self.arch >= 120)
                } else if ty == Ty::U16x2 {
                    "U16x2"
                } else {
                    "S16x2"
                };
                return Some(self.packed_extreme(
                    name,
                    ptx.flag(Modifier::Relu, "RELU"),
                    a,
                    b,
                    mnemonic == Mnemonic::Min,
                ));
            }
            (_, Ty::U32 | Ty::S32 | Ty::B32) => {}
            _ => return None,
        }
        let wraps = ptx.flag(Modifier::Wrap, "W");
        let low_byte = |this: &mut Self, word| this.extend_low(word, 8, false);
        Some(match mnemonic {
            Mnemonic::Add | Mnemonic::Sub if ptx.has(Modifier::Sat) && signed => {
                self.saturating(a, b, mnemonic == Mnemonic::Sub)
            }
            Mnemonic::Mad if ptx.has(Modifier::Sat) => {
                let high = self.multiply_high(true, a, b);
                self.saturating(high, c, false)
            }
            Mnemonic::Mul24 | Mnemonic::Mad24 => self.expand_short_product(ptx),
            Mnemonic::Sad => self.add_distance(a, b, c, signed),
            Mnemonic::Bfind => self.op(&["FLO", sign(signed), ptx.flag(Modifier::Shiftamt, "SH")], &[a]),
            Mnemonic::Bfe => {
                let [position, length] = [b, c].map(|word| low_byte(self, word));
                let moved = self.shift_right(a, position, signed);
                self.low_field(moved, length, signed, "")
            }
            Mnemonic::Bfi => {
                let [position, length] = [c, d].map(|word| low_byte(self, word));
                let (mask, moved) = (self.bit_mask(position, length, ""), self.shift_left(a, position));
                self.table([mask, moved, b], CHOICE)
            }
            Mnemonic::Bmsk => self.bit_mask(a, b, wraps),
            Mnemonic::Szext => self.low_field(a, b, signed, wraps),
            Mnemonic::Prmt => {
                use Modifier::*;
                let mode = ptx.opcode.choose(&[
                    (F4e, "F4E"),
                    (B4e, "B4E"),
                    (Rc8, "RC8"),
                    (Ecl, "ECL"),
                    (Ecr, "ECR"),
                    (Rc16, "RC16"),
                ]);
                self.op(
                    &["PRMT", mode.unwrap_or_default()],
                    &[a, c.as_number().map_or(c, |bits| Word::number(bits & 0xffff)), b],
                )
            }
            Mnemonic::Shf if ptx.has(Modifier::L) => self.op(&["SHF.L", wraps, "U32.HI"], &[a, c, b]),
            Mnemonic::Shf => self.op(&["SHF.R", wraps, "U32"], &[a, c, b]),
            Mnemonic::Lop3 if ptx.sources.len() == 4 => self.table([a, b, c], d.as_number()? as u8),
            Mnemonic::Dp4a | Mnemonic::Dp2a => {
                let is_left_signed = usize::from(ptx.opcode.types().next() == Some(Ty::S32));
                let (kind, left) = match mnemonic {
                    Mnemonic::Dp4a => ("4A", ["U8", "S8"][is_left_signed]),
                    _ => (if ptx.has(Modifier::Hi) { "2A.HI" } else { "2A.LO" }, ["U16", "S16"][is_left_signed]),
                };
                self.op(&["IDP", kind, left, if signed { "S8" } else { "U8" }], &[a, b, c])
            }
            _ => return None,
        })
    }

    /// The low `length` bits of a word, extended. `wraps` is the modifier that takes the length modulo 32.
    fn low_field(&mut self, word: Word, length: Word, signed: bool, wraps: &'static str) -> Word {
        match length.as_number().filter(|_| wraps.is_empty()) {
            Some(0) => Word::ZERO,
            Some(32..) => word,
            Some(bits) => self.extend_low(word, bits, signed),
            None => self.op(&["SGXT", wraps, sign(signed)], &[word, length]),
        }
    }

    fn bit_mask(&mut self, position: Word, length: Word, wraps: &'static str) -> Word {
        match (position.as_number(), length.as_number()) {
            (Some(position), Some(length)) if wraps.is_empty() => {
                Word::number((((1u64 << length.min(32)) - 1) << position.min(32)) as u32)
            }
            _ => self.op(&["BMSK", wraps], &[position, length]),
        }
    }

    /// `c + |a - b|`
    fn add_distance(&mut self, a: Word, b: Word, c: Word, signed: bool) -> Word {
        let [least, greatest] = [true, false].map(|least| self.extreme(a, b, signed, least));
        self.op(&["IADD3"], &[Word::TRUE, Word::TRUE, greatest, c, least.negated()])
    }

    fn saturating(&mut self, a: Word, b: Word, subtracts: bool) -> Word {
        let wrapped = if subtracts { self.subtract(a, b) } else { self.add(a, b) };
        let changes = self.table([a, b, wrapped], if subtracts { DIFFERENCE_OVERFLOWS } else { SUM_OVERFLOWS });
        let overflows = self.compare(IntCond::SLt, changes, Word::ZERO);
        let negative = self.shift_right(a, Word::number(31), true);
        let limit = self.bitwise(IntOp::Xor, negative, Word::number(i32::MAX as u32));
        self.choose(overflows, limit, wrapped)
    }

    fn expand_short_product(&mut self, ptx: &PtxInst) -> Word {
        let signed = ptx.is_signed();
        let [a, b] = [0, 1].map(|position| self.extend_low(ptx.word(position), 24, signed));
        if !ptx.has(Modifier::Hi) {
            return self.multiply_add(a, b, ptx.word(2));
        }
        let whole = self.multiply_wide(signed, a, b, numbers(0));
        let high = self.funnel(whole, 16);
        if ptx.has(Modifier::Sat) { self.saturating(high, ptx.word(2), false) } else { self.add(high, ptx.word(2)) }
    }
}
