//! Loads, stores, atomics and caches.

use super::common::*;
use super::short;

const EXTENDED: ModField = flag!(E, 58);
const GENERIC: Field = memory(bits(26, 32), 0).wide(Width::Address);
const NEAR: Field = memory(bits(26, 24), 0);

pub const LD: &[Form] =
    &[form(0x8000_0000_0000_0005, &[EXTENDED, LOAD_CACHE, SIZE], &[LOADED, GENERIC]), short::LD[0], short::LD[1]];
pub const LDU: &[Form] = &[form(0x8800_0000_0000_0005, &[EXTENDED, SIZE], &[LOADED, GENERIC])];
pub const LDL: &[Form] = &[
    form(
        0xc000_0000_0000_0005,
        &[choice(Key::Cache, bits(8, 2), names![Ca Cg Lu Cv]).or(Mod::Ca), SIZE],
        &[LOADED, NEAR],
    ),
    short::LDL[0],
    short::LDL[1],
];
pub const LDS: &[Form] = &[form(0xc100_0000_0000_0005, &[SIZE], &[LOADED, NEAR]), short::LDS[0], short::LDS[1]];

pub const INDEXED: Field =
    field(Kind::Indexed { bank: bits(42, 5), index: Some(bits(20, 6)), offset: bits(26, 16), shift: 0 });
pub const LDC: &[Form] = &[
    form(
        0x1400_0000_0000_0006,
        &[SIZE, choice(Key::Mode, bits(8, 2), names![None Il Is Isl]).or(Mod::None)],
        &[LOADED, INDEXED],
    ),
    short::LDC,
];

pub const LDLK: &[Form] = &[form(
    0xa000_0000_0000_0005,
    &[SIZE],
    &[field(Kind::Predicate(bits(8, 2).then(58, 1))).written(), LOADED, GENERIC],
)];
pub const LDSLK: &[Form] = &[form(0xc400_0000_0000_0005, &[SIZE], &[predicate(50).written(), LOADED, NEAR])];

pub const ST: &[Form] =
    &[form(0x9000_0000_0000_0005, &[EXTENDED, STORE_CACHE, SIZE], &[GENERIC, STORED]), short::ST[0], short::ST[1]];
pub const STL: &[Form] =
    &[form(0xc800_0000_0000_0005, &[STORE_CACHE, SIZE], &[NEAR, STORED]), short::STL[0], short::STL[1]];
pub const STS: &[Form] = &[form(0xc900_0000_0000_0005, &[SIZE], &[NEAR, STORED]), short::STS[0], short::STS[1]];
pub const STUL: &[Form] = &[form(0xe800_0000_0000_0005, &[SIZE], &[GENERIC, STORED])];
pub const STSUL: &[Form] = &[form(0xcc00_0000_0000_0005, &[SIZE], &[NEAR, STORED])];

/// The rows of a double load. One field numbers the pairs of sizes, and each offset counts units of its size.
macro_rules! double_loads {
    ($opcode:expr, $extended:expr, $first_width:expr, $($pair:literal $first:ident $first_shift:literal $second:ident $second_shift:literal,)*) => {
        &[$(form(
            $opcode | $pair << 53,
            &[$extended, fixed!(TypeA, $first), fixed!(TypeB, $second)],
            &[
                register(32).written().wide(Width::Of(Key::TypeA)),
                DEST.wide(Width::Of(Key::TypeB)),
                memory(bits(43, 10), $first_shift).wide($first_width),
                field(Kind::Memory { base: Some(bits(26, 6)), offset: bits(5, 5).then(38, 5), shift: $second_shift, prefix: "" })
                    .wide(Width::Address),
            ],
        )),*]
    };
    ($opcode:expr, $extended:expr, $first_width:expr) => {
        double_loads!($opcode, $extended, $first_width,
            0 U8 0 U8 0, 1 U8 0 S8 0, 2 U8 0 U16 1, 3 U8 0 S16 1, 4 U8 0 B32 2,
            5 S8 0 U8 0, 6 S8 0 S8 0, 7 S8 0 U16 1, 8 S8 0 S16 1, 9 S8 0 B32 2,
            10 U16 1 U8 0, 11 U16 1 S8 0, 12 U16 1 U16 1, 13 U16 1 S16 1, 14 U16 1 B32 2,
            15 S16 1 U8 0, 16 S16 1 S8 0, 17 S16 1 U16 1, 18 S16 1 S16 1, 19 S16 1 B32 2,
            20 B32 2 U8 0, 21 B32 2 S8 0, 22 B32 2 U16 1, 23 B32 2 S16 1, 24 B32 2 B32 2, 25 B32 2 B64 3, 26 B32 2 B128 4,
            27 B64 3 B32 2, 28 B64 3 B64 3, 29 B64 3 B128 4, 30 B128 4 B32 2, 31 B128 4 B64 3,
        )
    };
}
/// Bit 59 widens the first address, and bit 58 the second. `.E` is both.
const BOTH_EXTENDED: ModField = flags(bits(58, 2), names![None _ _ E]);
pub const LD_LDU: &[Form] = double_loads!(0xb000_0000_0000_0005, BOTH_EXTENDED, Width::Address);
pub const LDS_LDU: &[Form] = double_loads!(0xa800_0000_0000_0005, EXTENDED, Width::One);

pub const REDUCTIONS: &[Mod] = names![Add Min Max Inc Dec And Or Xor];
const OPERATION: ModField = choice(Key::Operation, bits(5, 4), names![Add Min Max Inc Dec And Or Xor Exch]);
const REDUCTION: ModField = choice(Key::Operation, bits(5, 3), REDUCTIONS);
const TYPE: ModField = choice(Key::Type, bits(9, 1).then(59, 1), names![U32 U64 _ S32]).or(Mod::U32);
const FLOAT_ADD: &[ModField] =
    &[EXTENDED, fixed!(Operation, Add), fixed!(Type, F32), implicit(flag!(Ftz)), implicit(flag!(Rn))];
const OLD: Field = register(43).written().wide(Width::Of(Key::Type));
const CELL: Field = memory(bits(26, 17).then(55, 3), 0).wide(Width::Address);

/// A flag that is printed, and that the text may leave out.
const fn implicit(field: ModField) -> ModField {
    only(field).shown(Show::Always)
}

pub const ATOM: &[Form] = &[
    form(0x507e_0000_0000_0005, &[EXTENDED, OPERATION, TYPE], &[OLD, CELL, STORED]),
    form(
        0x5000_0000_0000_0125,
        &[EXTENDED, fixed!(Operation, Cas), TYPE],
        &[OLD, CELL, STORED, C.wide(Width::Of(Key::Type))],
    ),
    form(0x687e_0000_0000_0205, FLOAT_ADD, &[OLD, CELL, STORED]),
];
pub const RED: &[Form] = &[
    form(0x1000_0000_0000_0005, &[EXTENDED, REDUCTION, TYPE], &[GENERIC, STORED]),
    form(0x2800_0000_0000_0205, FLOAT_ADD, &[GENERIC, STORED]),
];

const CACHE_OPERATION: ModField = choice(Key::Operation, bits(5, 3), names![Qry1 Pf1 Pf15 Pf2 Wb Iv Ivall Rs]);
const ANSWER: Field = DEST.quiet(Value::Register(0));
pub const CCTL: &[Form] = &[form(
    0x9800_0000_0000_0005,
    &[EXTENDED, choice(Key::Cache, bits(26, 2), names![None U C I]).or(Mod::None), CACHE_OPERATION],
    &[ANSWER, memory(bits(28, 30), 2).wide(Width::Address).or(Value::Memory { base: crate::RZ, offset: 0 })],
)];
pub const CCTLL: &[Form] = &[form(0xd000_0000_0000_0005, &[CACHE_OPERATION], &[ANSWER, memory(bits(28, 22), 2)])];
pub const MEMBAR: &[Form] =
    &[form(0xe000_0000_0000_0005, &[choice(Key::Operation, bits(5, 2), names![Cta Gl Sys])], &[])];
