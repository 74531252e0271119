//! Instructions of graphics shaders, which no kernel runs.

use super::common::*;

const COUNT: ModField = choice(Key::Type, bits(5, 2), names![B32 B64 B96 B128]).or(Mod::B32);
const ATTRIBUTE: Field = field(Kind::Memory { base: Some(bits(20, 6)), offset: bits(32, 11), shift: 0, prefix: "a" });

pub const ALD: &[Form] =
    &[form(0x0400_0000_0000_0006, &[flag!(O, 9), flag!(P, 8), COUNT], &[LOADED, ATTRIBUTE, B.quiet(ZERO)])];
pub const AST: &[Form] =
    &[form(0x0800_0000_0000_0006, &[flag!(P, 8), COUNT], &[ATTRIBUTE, B.wide(Width::Of(Key::Type)), C.quiet(ZERO)])];
pub const IPA: &[Form] = &[form(
    0xc000_0000_0000_0000,
    &[
        choice(Key::Operation, bits(6, 2), names![Pass None Constant Sc]).or(Mod::None),
        choice(Key::Mode, bits(8, 2), names![None Centroid Offset]).or(Mod::None),
        flag!(Sat, 5),
    ],
    &[DEST, ATTRIBUTE, B, C],
)];
pub const OUT: &[Form] = &[form(0x1c00_0000_0000_0006, &[flag!(Emit, 5), flag!(Cut, 6)], &[DEST, A, INT_B])];
pub const PIXLD: &[Form] = &[form(
    0x1000_0000_0000_0006,
    &[choice(Key::Operation, bits(5, 3), names![Mscount Covmask Covered Offset CentroidOffset MyIndex])],
    &[DEST, predicate(53).written(), memory(bits(26, 8), 0)],
)];
pub const VILD: &[Form] = &[form(0x6, &[], &[DEST, memory(bits(26, 16), 0)])];
