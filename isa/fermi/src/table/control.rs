//! Branches, the reconvergence stack and barriers.

use super::common::*;
use super::memory::INDEXED;
use super::short;

const RELATIVE: Field = field(Kind::Relative { distance: bits(26, 24), shift: 0 });
const ABSOLUTE: Field = field(Kind::Absolute(bits(26, 32)));
/// A target that is read from a constant bank.
const LOOKED_UP: Field = field(Kind::Indexed { bank: bits(42, 5), index: None, offset: bits(26, 16), shift: 0 });
const LOOKS_UP: u64 = 1 << 14;
const BRANCH: &[ModField] = &[flag!(U, 15), flag!(Lmt, 16)];
const INDIRECT: &[ModField] = &[flag!(Lmt, 16)];
const CALL: &[ModField] = &[flags(bits(16, 1), names![Noinc None])];

pub const BRA: &[Form] = &[
    form(0x4000_0000_0000_0007, BRANCH, &[TEST, RELATIVE]),
    form(0x4000_0000_0000_0007 | LOOKS_UP, BRANCH, &[TEST, LOOKED_UP]),
    short::BRA,
];
pub const JMP: &[Form] = &[form(0x7, BRANCH, &[TEST, ABSOLUTE]), form(0x7 | LOOKS_UP, BRANCH, &[TEST, LOOKED_UP])];

const NOTHING: Value = Value::Immediate(0);
pub const BRX: &[Form] = &[
    form(
        0x4800_0000_0000_0007,
        INDIRECT,
        &[TEST, A, field(Kind::Immediate(bits(26, 24), Number::Signed)).quiet(NOTHING)],
    ),
    form(0x4800_0000_0000_0007 | LOOKS_UP, INDIRECT, &[TEST, INDEXED]),
];
pub const JMX: &[Form] = &[
    form(0x0800_0000_0000_0007, INDIRECT, &[TEST, A, SIGNED_32.quiet(NOTHING)]),
    form(0x0800_0000_0000_0007 | LOOKS_UP, INDIRECT, &[TEST, INDEXED]),
];

/// The two rows of an instruction that pushes an entry on the stack.
const fn push(opcode: u64, modifiers: &'static [ModField]) -> [Form; 2] {
    [
        form(opcode, modifiers, &[RELATIVE]).ignoring_guard(),
        form(opcode | LOOKS_UP, modifiers, &[LOOKED_UP]).ignoring_guard(),
    ]
}

const CALLS: [Form; 2] = push(0x5000_0000_0000_0007, CALL);
pub const CAL: &[Form] = &[CALLS[0], CALLS[1], short::CAL];
pub const JCAL: &[Form] = &[
    form(0x1000_0000_0000_1c07, CALL, &[ABSOLUTE]).ignoring_guard(),
    form(0x1000_0000_0000_1c07 | LOOKS_UP, CALL, &[LOOKED_UP]).ignoring_guard(),
];
const SYNCS: [Form; 2] = push(0x6000_0000_0000_0007, &[]);
pub const SSY: &[Form] = &[SYNCS[0], SYNCS[1], short::SSY];
pub const PBK: &[Form] = &push(0x6800_0000_0000_1c07, &[]);
pub const PCNT: &[Form] = &push(0x7000_0000_0000_1c07, &[]);
pub const PRET: &[Form] = &push(0x7800_0000_0000_0007, CALL);
pub const PLONGJMP: &[Form] = &push(0x5800_0000_0000_1c07, &[]);

pub const EXIT: &[Form] = &[form(0x8000_0000_0000_0007, &[], &[TEST]), short::EXIT];
pub const LONGJMP: &[Form] = &[form(0x8800_0000_0000_0007, &[], &[TEST])];
pub const RET: &[Form] = &[form(0x9000_0000_0000_0007, &[], &[TEST]), short::RET];
pub const KIL: &[Form] = &[form(0x9800_0000_0000_0007, &[], &[TEST])];
pub const BRK: &[Form] = &[form(0xa800_0000_0000_0007, &[], &[TEST])];
pub const CONT: &[Form] = &[form(0xb000_0000_0000_0007, &[], &[TEST])];
pub const RTT: &[Form] = &[form(0xa000_0000_0000_0007, &[flag!(Terminate, 14)], &[]).ignoring_guard()];
pub const SAM: &[Form] = &[form(0xc000_0000_0000_0007, &[], &[]).ignoring_guard()];
pub const RAM: &[Form] = &[form(0xc800_0000_0000_0007, &[], &[]).ignoring_guard()];

pub const BREAKPOINTS: &[Mod] = names![Drain Cal Pause Trap];
pub const BPT: &[Form] = &[
    form(
        0xd000_0000_0000_0007,
        &[choice(Key::Operation, bits(14, 2), BREAKPOINTS)],
        &[unsigned(26, 20).quiet(NOTHING)],
    )
    .ignoring_guard(),
    short::BPT,
];

const UNIT: ModField = choice(Key::Mode, bits(51, 4), names![None Fma64 Fma32 Xlu Alu Agu Su Fu Fmul]).or(Mod::None);
pub const NOP: &[Form] =
    &[form(0x4000_0000_0000_0004, &[flag!(Trig, 50), UNIT], &[TEST, unsigned(26, 16).quiet(NOTHING)]), short::NOP];

const BARRIER: Field = field(Kind::RegisterOrNumber { register: bits(20, 6), number: bits(20, 4), flag: 47 });
const THREADS: Field = field(Kind::RegisterOrNumber { register: bits(26, 6), number: bits(26, 12), flag: 46 }).or(ZERO);
pub const NO_DEST: Field = implied(ZERO).written();
pub const BAR: &[Form] = &[
    form(0x50e0_0000_0000_0004, &[flag!(Red), fixed!(Operation, Popc)], &[DEST, NO_DEST_P, BARRIER, THREADS, PRED_C]),
    form(
        0x5000_0000_0000_0004,
        &[flag!(Red), choice(Key::Operation, bits(5, 2), names![_ And Or])],
        &[DEST, predicate(53).written(), BARRIER, THREADS, PRED_C],
    ),
    form(0x50ee_0000_000f_c084, &[fixed!(Operation, Arv)], &[NO_DEST, NO_DEST_P, BARRIER, THREADS, implied(TRUE)])
        .ignoring(0x00fe_0000_000f_c000),
    // As sm_30 writes it. Code for Fermi has `BAR.RED.POPC RZ, RZ` instead.
    form(
        0x500e_0000_0000_0004,
        &[fixed!(Operation, Sync)],
        &[NO_DEST, NO_DEST_P, BARRIER, THREADS.quiet(NOTHING), implied(TRUE)],
    ),
    short::BAR,
];
