//! Single and double precision.

use super::common::*;
use super::short;

const SIGNED_A: Field = A.neg(9).abs(7);
const SIGNED_B: Field = FLOAT_B.neg(8).abs(6);
const FLUSH: ModField = flags(bits(6, 2), names![None Ftz Fmz]);
const COMPARE: ModField = choice(Key::Compare, bits(55, 4), FLOAT_COMPARISONS);
const SCALE: ModField = choice(Key::Mode, bits(49, 3), names![None D2 D4 D8 M8 M4 M2]).or(Mod::None);

pub const FADD: &[Form] = &[
    form(0x5000_0000_0000_0000, &[flag!(Ftz, 5), ROUNDING, flag!(Sat, 49), SETS_CC], &[DEST, SIGNED_A, SIGNED_B]),
    short::FADD,
];
pub const FADD32I: &[Form] = &[form(0x2800_0000_0000_0002, &[flag!(Ftz, 5), SETS_CC_32], &[DEST, SIGNED_A, FLOAT_32])];

pub const FMUL: &[Form] = &[
    form(
        0x5800_0000_0000_0000,
        &[FLUSH, SCALE, ROUNDING, flag!(Sat, 5), SETS_CC],
        &[DEST, A.neg(57), FLOAT_B.neg_shared(57)],
    ),
    short::FMUL,
];
pub const FMUL32I: &[Form] = &[form(0x3000_0000_0000_0002, &[FLUSH, flag!(Sat, 5), SETS_CC_32], &[DEST, A, FLOAT_32])];

const FUSED: &[ModField] = &[FLUSH, ROUNDING, flag!(Sat, 5), SETS_CC];
pub const FFMA: &[Form] = &[
    form(0x3000_0000_0000_0000, FUSED, &[DEST, A.neg(9), FLOAT_B.neg_shared(9), C.neg(8)]),
    form(0x3000_0000_0000_0000 | C_IS_CONSTANT, FUSED, &[DEST, A.neg(9), C.neg_shared(9), CONSTANT_C.neg(8)]),
    short::FFMA[0],
    short::FFMA[1],
];
pub const FFMA32I: &[Form] = &[form(
    0x2000_0000_0000_0002,
    &[FLUSH, flag!(Sat, 5), SETS_CC_32],
    &[DEST, A.neg(9), FLOAT_32, register(14).neg(8)],
)];

pub const FMNMX: &[Form] =
    &[form(0x0800_0000_0000_0000, &[flag!(Ftz, 5), SETS_CC], &[DEST, SIGNED_A, SIGNED_B, PRED_C])];

pub const FSET: &[Form] = &[form(
    0x1000_0000_0000_0000,
    &[flag!(Bf, 5), COMPARE, flag!(Ftz, 59), COMBINE, SETS_CC],
    &[DEST, SIGNED_A, SIGNED_B, PRED_C],
)];
pub const FSETP: &[Form] = &[
    form(0x2000_0000_0000_0000, &[COMPARE, flag!(Ftz, 59), COMBINE], &[DEST_P, DEST_Q, SIGNED_A, SIGNED_B, PRED_C]),
    short::FSETP,
];

const CHOOSING: &[ModField] = &[COMPARE.or(Mod::Gt), flag!(Ftz, 5)];
pub const FCMP: &[Form] = &[
    form(0x3800_0000_0000_0000, CHOOSING, &[DEST, A, FLOAT_B, C]),
    form(0x3800_0000_0000_0000 | C_IS_CONSTANT, CHOOSING, &[DEST, A, C, CONSTANT_C]),
];

pub const RRO: &[Form] = &[
    form(0x6000_0000_0000_0000, &[choice(Key::Operation, bits(5, 1), names![Sincos Ex2])], &[DEST, SIGNED_B]),
    short::RRO,
];

pub const FUNCTION: ModField = choice(Key::Operation, bits(26, 3), names![Cos Sin Ex2 Lg2 Rcp Rsq Rcp64h Rsq64h]);
pub const MUFU: &[Form] = &[form(0xc800_0000_0000_0000, &[FUNCTION, flag!(Sat, 5)], &[DEST, SIGNED_A]), short::MUFU];

pub const FSWZ: &[Form] = &[form(
    0x4800_0000_0000_0000,
    &[flag!(Ftz, 5), ROUNDING, flag!(Ndv, 9), SETS_CC],
    &[DEST, A, B, unsigned(6, 3), unsigned(32, 8)],
)];

const PAIR_DEST: Field = DEST.wide(Width::Two);
const PAIR_A: Field = A.wide(Width::Two);
const PAIR_B: Field = field(Kind::Source(Number::Double)).wide(Width::Two);
const PAIR_C: Field = C.wide(Width::Two);
const SIGNED_PAIR_A: Field = PAIR_A.neg(9).abs(7);
const SIGNED_PAIR_B: Field = PAIR_B.neg(8).abs(6);
const ROUNDED: &[ModField] = &[ROUNDING, SETS_CC];

pub const DADD: &[Form] = &[form(0x4800_0000_0000_0001, ROUNDED, &[PAIR_DEST, SIGNED_PAIR_A, SIGNED_PAIR_B])];
pub const DMUL: &[Form] = &[form(0x5000_0000_0000_0001, ROUNDED, &[PAIR_DEST, PAIR_A.neg(9), PAIR_B.neg_shared(9)])];
pub const DFMA: &[Form] = &[
    form(0x2000_0000_0000_0001, ROUNDED, &[PAIR_DEST, PAIR_A.neg(9), PAIR_B.neg_shared(9), PAIR_C.neg(8)]),
    form(
        0x2000_0000_0000_0001 | C_IS_CONSTANT,
        ROUNDED,
        &[PAIR_DEST, PAIR_A.neg(9), PAIR_C.neg_shared(9), CONSTANT_C.wide(Width::Two).neg(8)],
    ),
];
pub const DMNMX: &[Form] =
    &[form(0x0800_0000_0000_0001, &[SETS_CC], &[PAIR_DEST, SIGNED_PAIR_A, SIGNED_PAIR_B, PRED_C])];
pub const DSET: &[Form] = &[form(
    0x1000_0000_0000_0001,
    &[flag!(Bf, 5), COMPARE, COMBINE, SETS_CC],
    &[DEST, SIGNED_PAIR_A, SIGNED_PAIR_B, PRED_C],
)];
pub const DSETP: &[Form] =
    &[form(0x1800_0000_0000_0001, &[COMPARE, COMBINE], &[DEST_P, DEST_Q, SIGNED_PAIR_A, SIGNED_PAIR_B, PRED_C])];
