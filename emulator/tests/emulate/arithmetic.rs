//! One thread, one value.

use gpuc_emulator::Settings;

use crate::kernel;

#[track_caller]
fn check(rows: &[(&str, u32)]) {
    for &(body, expected) in rows {
        assert_eq!(kernel(1, body).result(), [expected], "{body}");
    }
}

#[test]
fn integers_wrap_saturate_and_clamp_their_shifts() {
    check(&[
        ("add.sat.s32 %x, 0x7fffffff, 1;", 0x7fff_ffff),
        ("div.s32 %x, 0x80000000, -1;", 0x8000_0000),
        ("rem.s32 %x, -7, 2;", -1i32 as u32),
        ("mul.hi.s32 %x, -2, 0x7fffffff;", !0),
        ("mul24.hi.u32 %x, 0xff800000, 0x10000;", 0x80_0000),
        ("mul.wide.s16 %x, -2, 300;", -600i32 as u32),
        ("add.u16 %h0, 0xffff, 3; shr.u16 %h0, %h0, 1; cvt.u32.u16 %x, %h0;", 1),
        ("shl.b32 %x, 1, 32;", 0),
        ("shr.s32 %x, -8, 99;", !0),
        ("mov.b32 %r0, 36; shl.b64 %d0, 3, %r0; mov.b64 {_, %x}, %d0;", 0x30),
        ("shr.s64 %d0, 0x8000000000000000, 40; cvt.u32.u64 %x, %d0;", 0xff80_0000),
        ("shf.l.wrap.b32 %x, 0x80000000, 1, 33;", 3),
        ("mul.hi.u64 %d0, -1, -1; cvt.u32.u64 %x, %d0;", !1),
        ("add.cc.u32 %r0, -1, 1; addc.u32 %x, 5, 0;", 6),
        ("sub.cc.u32 %r0, 0, 1; subc.u32 %x, 5, 0;", 4),
        ("dp4a.s32.u32 %x, 0xff01, 0xff02, 7;", -246i32 as u32),
    ]);
}

#[test]
fn bit_fields_follow_the_manual() {
    check(&[
        ("bfe.s32 %x, 0x80000000, 28, 8;", !7),
        ("bfe.u32 %x, 0xabcd, 4, 8;", 0xbc),
        ("bfi.b32 %x, 0xff, 0, 28, 8;", 0xf000_0000),
        ("bfind.s32 %x, -2;", 0),
        ("bfind.shiftamt.u32 %x, 1;", 31),
        ("clz.b64 %x, 1;", 63),
        ("prmt.b32 %x, 0x03020180, 0x07060504, 0x8741;", 0xff07_0401),
        ("lop3.b32 %x, 0xf0, 0xcc, 0xaa, 0x1e;", 0x1e),
        ("fns.b32 %x, 0xaaaaaaaa, 3, -2;", 1),
    ]);
}

#[test]
fn floats_round_flush_and_saturate_as_asked() {
    check(&[
        ("add.rp.f32 %x, 1.0, 0f00000001;", 0x3f80_0001),
        ("add.rm.f32 %x, 1.0, -1.0;", 0x8000_0000),
        ("mul.rz.f32 %x, 0f7f7fffff, 2.0;", 0x7f7f_ffff),
        ("mul.ftz.f32 %x, 0f00800000, 0.5;", 0),
        ("sub.f32 %x, 0f7f800000, 0f7f800000;", 0x7fff_ffff),
        ("add.sat.f32 %x, 0f7fc00000, 1.0;", 0),
        ("min.f32 %x, 0f7fc00000, 2.0;", 0x4000_0000),
        ("min.f32 %x, 0.0, 0f80000000;", 0x8000_0000),
        ("max.NaN.f32 %x, 0f7fc00000, 2.0;", 0x7fff_ffff),
        ("div.rz.f64 %d0, 1.0, 10.0; cvt.u32.u64 %x, %d0;", 0x9999_9999),
        ("set.neu.u32.f32 %x, 0f7fc00000, 1.0;", !0),
        ("set.ne.u32.f32 %x, 0f7fc00000, 1.0;", 0),
        ("mov.b32 %r0, 0x3c004000; fma.rn.f16x2 %x, %r0, %r0, %r0;", 0x4000_4600),
    ]);
}

#[test]
fn conversions_saturate() {
    check(&[
        ("cvt.rni.s32.f32 %x, 2.5;", 2),
        ("cvt.rzi.u32.f32 %x, -1.5;", 0),
        ("cvt.rzi.s32.f32 %x, 0f7fc00000;", 0),
        ("cvt.rzi.s8.f32 %x, -300.0;", -128i32 as u32),
        ("cvt.sat.u8.s32 %x, -5;", 0),
        ("cvt.s32.s8 %x, 0x180;", -128i32 as u32),
        ("cvt.rz.f32.u32 %x, -1;", 0x4f7f_ffff),
        ("cvt.rn.f16.f32 %h0, 65520.0; cvt.u32.u16 %x, %h0;", 0x7c00),
        ("cvt.rn.relu.bf16x2.f32 %x, 1.0, -1.0;", 0x3f80_0000),
        ("cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, 1.0; cvt.u32.u16 %x, %h0;", 0x7e38),
        ("cvt.rna.tf32.f32 %x, 0f3f801000;", 0x3f80_2000),
    ]);
}

#[test]
fn video_instructions_pick_their_parts() {
    let setup = "mov.b32 %r0, 0x10ff0580; mov.b32 %r1, 0x20020301; mov.b32 %r2, 100;";
    check(&[
        (&format!("{setup} vabsdiff4.u32.u32.u32.add %x, %r0, %r1, %r2;"), 100 + 0x10 + 0xfd + 2 + 0x7f),
        (&format!("{setup} vadd4.u32.u32.u32.sat %x, %r0, %r1, %r2;"), 0x30ff_0881),
        (&format!("{setup} vadd.s32.s32.u32 %x, %r0.b0, %r1.b1;"), -125i32 as u32),
        (&format!("{setup} vmad.s32.u32.u32 %x, -%r0.b1, %r1.b1, %r2;"), 85),
    ]);
}

#[test]
fn the_test_mode_moves_a_reciprocal_by_at_most_one_unit() {
    let test = kernel(256, "add.u32 %r0, %me, 3; cvt.rn.f32.u32 %r0, %r0; rcp.approx.f32 %x, %r0;");
    test.gives(|me| (1.0 / (me + 3) as f32).to_bits());
    let (disturbed, _) = test.launch(&Settings { disturb: Some(1), ..Settings::default() }, &|_, _, _| {});
    let distances: Vec<u32> = disturbed.iter().zip(test.result()).map(|(a, b)| a.abs_diff(b)).collect();
    assert_eq!(distances.iter().max(), Some(&1));
    assert!(distances.iter().sum::<u32>() > 40);
}
