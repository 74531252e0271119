//! Instructions on halves, and those of PTX 9. CUDA 13's ptxas accepts each, and the values follow the PTX manual.

use gpuc_tests::{Folder, errors, ptx};

use super::kernel;

fn recent(target: &str, body: &str) -> String {
    kernel("", body).replace("8.3 .target sm_75", &format!("9.5 .target {target}"))
}

/// Each case leaves its result in `r0`. The source is run as it is, and again after gpuc has compiled it.
#[track_caller]
fn assert_cases(target: &str, cases: &[(&str, u32)]) {
    let case = |(at, (code, _)): (usize, &(&str, u32))| format!("{{ {code}; st.global.u32 [out+{}], r0; }}\n", at * 4);
    let folder = Folder::with("k.ptx", recent(target, &cases.iter().enumerate().map(case).collect::<String>()));
    folder.ok(&format!("k.ptx -arch {target} -o out.ptx"));
    let expected: Vec<u32> = cases.iter().map(|case| case.1).collect();
    for file in ["k.ptx", "out.ptx"] {
        assert_eq!(folder.buffer::<u32>(&format!("{file} u32x{}", cases.len()), 0), expected, "from {file}");
    }
}

#[test]
fn halves_convert_to_and_from_bytes_and_compare() {
    assert_cases(
        "sm_90",
        &[
            (".reg .b8 b; mov.b16 h1, 0x4396; cvt.rzi.s8.bf16 b, h1; cvt.s32.s8 r0, b", 127),
            (".reg .b8 b; mov.b16 h1, 0xC396; cvt.rzi.u8.bf16 b, h1; cvt.u32.u8 r0, b", 0),
            (".reg .b8 b; cvt.u8.u32 b, 254; cvt.rn.bf16.s8 h0, b; cvt.u32.u16 r0, h0", 0xC000),
            (".reg .b8 b; cvt.u8.u32 b, 254; cvt.rn.bf16.u8 h0, b; cvt.u32.u16 r0, h0", 0x437E),
            ("mov.b16 h1, 0x4396; cvt.rn.f32.bf16 r0, h1", 0x4396_0000),
            ("mov.b16 h1, 0x7FC0; set.nan.bf16.bf16 h0, h1, h1; cvt.u32.u16 r0, h0", 0x3F80),
            ("mov.b16 h1, 0x4000; set.nan.bf16.bf16 h0, h1, h1; cvt.u32.u16 r0, h0", 0),
            ("mov.b32 r1, -1; set.hi.f16.u32 h0, r1, 1; cvt.u32.u16 r0, h0", 0x3C00),
        ],
    );
}

#[test]
fn ptx_9_computes_on_packed_bytes_and_in_turns() {
    assert_cases(
        "sm_120f",
        &[
            ("mov.b32 r1, 0x7F80FF01; add.u8x4 r0, r1, r1", 0xFE00_FE02),
            ("add.sat.s8x4 r0, r1, r1", 0x7F80_FE02),
            ("add.sat.u16x2 r0, r1, r1", 0xFF00_FFFF),
            ("add.sat.u32 r0, r1, 0xF0000000", u32::MAX),
            ("neg.s8x4 r2, r1; mov.b32 r0, r2", 0x8180_01FF),
            ("sub.sat.u8x4 r0, r1, r2", 0x0000_FE00),
            ("max.relu.s8x4 r0, r1, r2", 0x7F00_0101),
            ("mov.f32 f1, 1000.25; sin.approx.2pi.ftz.f32 r0, f1", 1f32.to_bits()),
            ("mov.b32 r1, 0x3F80C000; cvt.rn.satfinite.e4m3x2.bf16x2 h0, r1; cvt.u32.u16 r0, h0", 0x38C0),
            ("cvt.rn.bf16x2.e4m3x2 r0, h0", 0x3F80_C000),
            (".local .b32 v; st.volatile.local.u32 [v], 7; ld.volatile.local.u32 r0, [v]", 7),
        ],
    );
}

#[test]
fn shared_memory_takes_a_32_bit_address_with_no_state_space() {
    let arrives = ".shared .align 8 .b64 gate; mov.u32 r1, gate; mbarrier.init.shared.b64 [r1], 1;
        cp.async.mbarrier.arrive.noinc.b64 [r1]; mbarrier.test_wait.parity.shared.b64 p0, [r1], 0; selp.u32 r0, 5, 6, p0";
    assert_cases("sm_80", &[(arrives, 5)]);
}

#[test]
fn the_version_follows_the_instructions() {
    let source = recent("sm_90", "ld.u64 l1, [out]; clmad.lo.u64 l0, l1, l1, l1; st.u64 [out], l0;");
    assert!(ptx("k.ptx", &source, "-arch sm_90").contains(".version 9.3"));
    let refusal = errors("e.ptx", &kernel("", "ld.volatile.local.u32 r0, [l0];"));
    assert!(refusal.starts_with("e.ptx:3:") && refusal.contains("9.1"), "{refusal}");
}

#[test]
fn reserved_shared_memory_is_apart_from_the_kernels_own() {
    let body = ".shared .u32 own; st.shared.u32 [own], 1; mov.u32 r0, %reserved_smem_offset_1; st.shared.u32 [r0], 2;
        ld.shared.u32 r1, [own]; ld.shared.u32 r2, [r0]; st.global.v2.u32 [out], {r1, r2};";
    let folder = gpuc_tests::Folder::with("k.ptx", super::kernel("", body).replace("sm_75", "sm_80"));
    assert_eq!(folder.buffer::<u32>("k.ptx u32x2", 0), [1, 2]);
}
