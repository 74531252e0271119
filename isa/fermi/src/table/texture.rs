//! Textures and surfaces.

use super::common::*;
use super::memory::REDUCTIONS;

const PHASE: ModField = choice(Key::Cache, bits(7, 2), names![None T P]).or(Mod::None);
const INDIRECT: ModField = flag!(I, 50);
const NODEP: ModField = flag!(Nodep, 9);
const NDV: ModField = flag!(Ndv, 45);
const OFFSETS: ModField = flag!(Aoffi, 54);
const DEPTH: ModField = flag!(Dc, 56);
const TEXELS: Field = DEST.wide(Width::Mask);
const TEXTURE: Field = unsigned(32, 8);
const SAMPLER: Field = unsigned(40, 5);
const MASK: Field = unsigned(46, 4).or(ALL_LANES);
const SHAPE: Field = field(Kind::Name(bits(51, 3), names![Dim1 Array1 Dim2 Array2 Dim3 _ Cube ArrayCube]));
const FETCH: &[Field] =
    &[TEXELS, A.wide(Width::Coordinates), B.wide(Width::Extras).quiet(ZERO), TEXTURE, SAMPLER, SHAPE, MASK];

const LEVEL: ModField = choice(Key::Mode, bits(57, 3), names![None Lz Lb Ll _ _ Lba Lla]).or(Mod::None);
pub const TEX: &[Form] = &[form(0x8000_0000_0000_0006, &[INDIRECT, LEVEL, OFFSETS, DEPTH, NDV, NODEP, PHASE], FETCH)];
pub const TLD: &[Form] = &[form(
    0x9000_0000_0000_0006,
    &[INDIRECT, choice(Key::Mode, bits(57, 1), names![Lz Ll]), OFFSETS, flag!(Ms, 55), flag!(Cl, 56), NODEP, PHASE],
    FETCH,
)];
pub const TLD4: &[Form] = &[form(
    0xa000_0000_0000_0006,
    &[
        choice(Key::Operation, bits(5, 2), names![R G B A]),
        INDIRECT,
        flags(bits(54, 2), names![None Aoffi Ptp]),
        DEPTH,
        NDV,
        NODEP,
        PHASE,
    ],
    FETCH,
)];
pub const TMML: &[Form] = &[form(0xb000_0000_0000_0006, &[INDIRECT, NDV, NODEP, PHASE], FETCH)];
pub const TXD: &[Form] = &[form(0xe000_0000_0000_0006, &[INDIRECT, OFFSETS, NODEP, PHASE], FETCH)];
pub const TXA: &[Form] =
    &[form(0xd000_0000_0000_0006, &[NDV, NODEP, PHASE], &[TEXELS, A.wide(Width::Coordinates), TEXTURE, SAMPLER, MASK])];

const QUERY: Field =
    field(Kind::Name(bits(54, 4), names![Dimension TextureType SamplerPos _ _ _ _ _ Filter Lod Wrap BorderColor]));
pub const TXQ: &[Form] = &[form(
    0xc000_0000_0000_0006,
    &[INDIRECT, NODEP, PHASE],
    &[TEXELS, A, B.quiet(ZERO), TEXTURE, SAMPLER, QUERY, MASK],
)];

const SURFACE: Field = field(Kind::RegisterOrNumber { register: bits(26, 6), number: bits(26, 3), flag: 46 });
const SURFACE_SHAPE: ModField = choice(Key::Shape, bits(44, 2), names![Dim1 Dim2 Dim3 E2d]);
const OUTSIDE: ModField = choice(Key::Mode, bits(47, 2), names![Ign Near Trap]);
const PLACE: Field = memory(bits(0, 0), 0).wide(Width::Coordinates);

pub const SULD: &[Form] =
    &[form(0xd400_0000_0000_0005, &[flag!(B), SURFACE_SHAPE, LOAD_CACHE, SIZE, OUTSIDE], &[LOADED, PLACE, SURFACE])];
pub const SUST: &[Form] = &[
    form(0xdc00_0000_0000_0005, &[flag!(B), SURFACE_SHAPE, STORE_CACHE, SIZE, OUTSIDE], &[PLACE, STORED, SURFACE]),
    form(
        0xdc00_0000_0000_0005,
        &[flag!(P), SURFACE_SHAPE, STORE_CACHE, OUTSIDE],
        &[PLACE, register(14).wide(Width::Mask), SURFACE, unsigned(49, 4)],
    ),
];
pub const SURED: &[Form] = &[form(
    0xd800_0001_0000_0005,
    &[flag!(P), SURFACE_SHAPE, choice(Key::Operation, bits(5, 3), REDUCTIONS), OUTSIDE],
    &[PLACE, register(14), SURFACE],
)];
pub const SULEA: &[Form] = &[form(
    0xf000_0000_0000_0005,
    &[flag!(B), SURFACE_SHAPE, SIZE, OUTSIDE],
    &[predicate(54).written(), DEST.wide(Width::Two), PLACE, SURFACE],
)];
pub const SUQ: &[Form] = &[form(
    0xe400_0000_0000_0005,
    &[choice(Key::Operation, bits(5, 3), names![Rank Pixfmt Smplsz Dim Rgba Blksz])],
    &[DEST, SURFACE],
)];
