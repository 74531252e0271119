//! Moves, conversions and operations on predicates.

use super::common::*;
use super::short;

const LANES: Field = unsigned(5, 4).quiet(ALL_LANES);
pub const MOV: &[Form] = &[form(0x2800_0000_0000_0004, &[], &[DEST, INT_B, LANES]), short::MOV[0], short::MOV[1]];
pub const MOV32I: &[Form] = &[form(0x1800_0000_0000_0002, &[], &[DEST, UNSIGNED_32, LANES]), short::MOV32I];
pub const SEL: &[Form] = &[form(0x2000_0000_0000_0004, &[], &[DEST, A, INT_B, PRED_C])];

const PERMUTATION: &[ModField] =
    &[choice(Key::Operation, bits(5, 3), names![Idx F4e B4e Rc8 Ecl Ecr Rc16]).or(Mod::Idx)];
pub const PRMT: &[Form] = &[
    form(0x2400_0000_0000_0004, PERMUTATION, &[DEST, A, INT_B, C]),
    form(0x2400_0000_0000_0004 | C_IS_CONSTANT, PERMUTATION, &[DEST, A, C, CONSTANT_C]),
];

pub const S2R: &[Form] = &[form(0x2c00_0000_0000_0004, &[], &[DEST, field(Kind::Special(bits(26, 8)))]), short::S2R];

const PR: Field = field(Kind::Name(bits(0, 0), names![Pr])).or(Value::Name(Mod::Pr));
pub const P2R: &[Form] = &[form(0x3000_0000_0000_0004, &[flag!(H1, 5)], &[DEST, PR, A, INT_B])];
pub const R2P: &[Form] = &[form(0x3400_0000_0000_0004, &[flag!(H1, 5)], &[PR, A, INT_B])];
pub const B2R: &[Form] = &[form(
    0x3800_0000_0000_0004,
    &[choice(Key::Mode, bits(8, 2), names![None Xlu Alu]).or(Mod::None)],
    &[DEST, unsigned(20, 6)],
)];
pub const LEPC: &[Form] = &[form(0x4400_0000_0000_0004, &[], &[DEST])];

const FLOATS: &[Mod] = names![_ F16 F32 F64];
const INTEGERS: &[Mod] = names![U8 S8 U16 S16 U32 S32 U64 S64];
const TO_FLOAT: ModField = choice(Key::Type, bits(20, 2), FLOATS).or(Mod::F32).shown(Show::Always);
const FROM_FLOAT: ModField = choice(Key::TypeA, bits(23, 2), FLOATS).or(Mod::F32).shown(Show::Always);
const TO_INT: ModField = choice(Key::Type, bits(7, 1).then(20, 2), INTEGERS).or(Mod::S32).shown(Show::Always);
const FROM_INT: ModField = choice(Key::TypeA, bits(9, 1).then(23, 2), INTEGERS).or(Mod::S32).shown(Show::Always);
const NEAREST: ModField = choice(Key::Rounding, bits(49, 2), ROUNDINGS).or(Mod::Rn);
const WHOLE: ModField = choice(Key::Rounding, bits(49, 2), WHOLE_ROUNDINGS);
const CONVERTED: Field = field(Kind::Source(Number::OfSource)).wide(Width::Of(Key::TypeA)).neg(8).abs(6);
const FLOAT_OPERANDS: &[Field] = &[LOADED, CONVERTED.select(bits(56, 1), names![None H1])];
/// The upper half of a register is its byte 2.
const INT_OPERANDS: &[Field] = &[LOADED, CONVERTED.select(bits(55, 2), names![None B1 B2 B3])];

pub const F2F: &[Form] = &[
    form(
        0x1000_0000_0000_0004,
        &[flag!(Ftz, 55), TO_FLOAT, FROM_FLOAT, NEAREST, flag!(Sat, 5), SETS_CC],
        FLOAT_OPERANDS,
    ),
    form(0x1000_0000_0000_0084, &[flag!(Ftz, 55), TO_FLOAT, FROM_FLOAT, WHOLE, flag!(Sat, 5), SETS_CC], FLOAT_OPERANDS),
    short::F2F[0],
    short::F2F[1],
];
pub const F2I: &[Form] = &[
    form(0x1400_0000_0000_0004, &[flag!(Ftz, 55), TO_INT, FROM_FLOAT, WHOLE.or(Mod::Round), SETS_CC], FLOAT_OPERANDS),
    short::F2I,
];
pub const I2F: &[Form] =
    &[form(0x1800_0000_0000_0004, &[TO_FLOAT, FROM_INT, NEAREST, SETS_CC], INT_OPERANDS), short::I2F];
pub const I2I: &[Form] =
    &[form(0x1c00_0000_0000_0004, &[TO_INT, FROM_INT, flag!(Sat, 5), SETS_CC], INT_OPERANDS), short::I2I];

const FIRST: ModField = choice(Key::Operation, bits(30, 2), LOGIC).or(Mod::And).shown(Show::Always);
const PRED_B: Field = predicate(26).inv(29);
pub const PSET: &[Form] =
    &[form(0x0800_0000_0000_0004, &[flag!(Bf, 5), FIRST, COMBINE, SETS_CC], &[DEST, PRED_A, PRED_B, PRED_C])];
pub const PSETP: &[Form] = &[
    form(0x0c00_0000_0000_0004, &[FIRST, COMBINE], &[DEST_P, predicate(14).written(), PRED_A, PRED_B, PRED_C]),
    short::PSETP,
];

pub const CC_TEST: ModField = choice(Key::Compare, bits(20, 5), CONDITIONS);
pub const CC: Field = field(Kind::Name(bits(0, 0), names![Cc]));
pub const CSET: &[Form] = &[form(0x4, &[flag!(Bf, 5), CC_TEST, COMBINE, SETS_CC], &[DEST, CC, PRED_C])];
pub const CSETP: &[Form] =
    &[form(0x0400_0000_0000_0004, &[CC_TEST, COMBINE], &[DEST_P, DEST_Q, CC, PRED_C]), short::CSETP];

pub const VOTE: &[Form] = &[
    form(
        0x4800_0000_0000_0004,
        &[choice(Key::Operation, bits(5, 2), names![All Any Eq])],
        &[DEST.or(ZERO), predicate(54).written(), PRED_A],
    ),
    form(
        0x4800_0000_0000_0084,
        &[flag!(Vtg), choice(Key::Operation, bits(5, 2), names![_ R A Ra])],
        &[unsigned(26, 28)],
    ),
];
