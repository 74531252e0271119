//! Instructions that become the IR's own operations. The expected values follow the PTX manual.

use super::{assert_compiled_result, kernel};

/// Each case leaves its result in `r0`. Beforehand `r1` is -2, `r2` is 0x8001 and `f1` is -2.5, unknown to the compiler.
#[track_caller]
fn assert_cases(cases: &[(&str, u32)]) {
    let start =
        "mov.u32 r7, %tid.x; sub.u32 r1, r7, 2; add.u32 r2, r7, 0x8001; cvt.rn.f32.u32 f1, r7; sub.f32 f1, f1, 2.5;
        cvt.u16.u32 h1, r1; cvt.u16.u32 h2, r2; setp.eq.u32 p1, r7, 0;\n";
    let body =
        (0..).zip(cases).map(|(position, (code, _))| format!("{code}; st.global.u32 [out+{}], r0;\n", position * 4));
    let expected: Vec<u32> = cases.iter().map(|case| case.1).collect();
    assert_compiled_result(&kernel("", &(start.to_string() + &body.collect::<String>())), &expected);
}

#[test]
fn sixteen_bit_arithmetic_keeps_its_width_and_sign() {
    assert_cases(&[
        ("add.u16 h0, h1, h2; cvt.u32.u16 r0, h0", 0x7FFF),
        ("mul.hi.s16 h0, h2, 4; cvt.s32.s16 r0, h0", -2i32 as u32),
        ("mul.hi.u16 h0, h1, h1; cvt.u32.u16 r0, h0", 0xFFFC),
        ("mad.wide.s16 r0, h1, 3, 10", 4),
        ("shr.s16 h0, h2, 20; cvt.u32.u16 r0, h0", 0xFFFF),
        ("shr.b16 h0, h2, 15; cvt.u32.u16 r0, h0", 1),
        ("div.s16 h0, h2, h1; cvt.u32.u16 r0, h0", 0x3FFF),
        ("min.u16 h0, h1, -3; cvt.u32.u16 r0, h0", 0xFFFD),
        ("setp.lt.s16 p0, h2, 0; selp.u32 r0, 1, 0, p0", 1),
    ]);
}

#[test]
fn conversions_round_saturate_and_fill_wider_registers() {
    assert_cases(&[
        ("cvt.rni.s32.f32 r0, f1", -2i32 as u32),
        ("cvt.rmi.s8.f32 r0, f1", -3i32 as u32),
        ("cvt.rzi.u16.f32 r0, f1", 0),
        ("cvt.f64.f32 d0, f1; sqrt.rn.f64 d0, d0; cvt.rpi.u16.f64 r0, d0", 0x8000),
        ("cvt.sat.s8.u32 r0, r1", 127),
        ("cvt.sat.u16.s32 r0, r1", 0),
        ("cvt.s32.s8 r0, r2", 1),
        ("cvt.s16.u32 r0, r2", 0xFFFF_8001),
        ("cvt.sat.f32.f32 r0, f1", 0),
        ("cvt.rz.f32.u32 r0, r1", 0x4F7F_FFFF),
        ("cvt.s64.s32 l0, r1; mov.b64 {_, r0}, l0", u32::MAX),
        ("mov.b32 r0, {h2, h1}", 0xFFFE_8001),
        ("st.global.u16 [out], h2; ld.global.s16 r0, [out]; st.global.u32 [out], -2", 0xFFFF_8001),
    ]);
}

#[test]
fn comparisons_join_and_guards_keep_the_old_value() {
    assert_cases(&[
        ("set.lt.u32.s32 r0, r1, 0", u32::MAX),
        ("set.hi.and.f32.u32 r0, r1, 5, p1", 0x3F80_0000),
        ("setp.gtu.xor.f32 p2|p3, f1, 0f7FC00000, !p1; selp.u32 r0, 1, 2, p2; @p3 add.u32 r0, r0, 4", 1),
        ("slct.u32.f32 r0, 7, 8, f1", 8),
        ("mov.u32 r0, 5; @!p1 div.u32 r0, r0, r7; @!p1 ld.global.u32 r0, [out+-4096]", 5),
        ("cnot.b32 r0, r7", 1),
    ]);
}

#[test]
fn the_carry_runs_through_a_chain() {
    assert_cases(&[
        ("add.cc.u32 r0, r1, 2; addc.cc.u32 r0, r1, 1; addc.u32 r0, r0, 7", 8),
        ("sub.cc.u32 r0, r7, 1; subc.u32 r0, 5, 1", 3),
        ("mad.lo.cc.u32 r0, r1, r1, r1; madc.hi.u32 r0, r1, r1, 0", 0xFFFF_FFFD),
        ("add.cc.u32 r0, r1, 2; @!p1 add.cc.u32 r0, r7, 0; addc.u32 r0, 0, 0", 1),
    ]);
}
