//! Declarations, calls, scopes and old PTX.

use gpuc_tests::ptx;

use super::{assert_compiled_result, kernel};

#[test]
fn variables_have_first_values_and_addresses() {
    let outside = ".const .u16 c[2][2] = {{1, 2}, {3}}; .global .u32 g[] = {10, 20, 1 << 5};
        .global .u64 at[2] = {generic(g)+4, generic(c)}; .shared .u32 s[4];";
    let body = "ld.const.u16 r0, [c+4]; ld.global.u64 l0, at[0]; ld.u32 r1, [l0+4];
        mov.u64 l1, s; st.shared.u32 [l1+8], 7; cvta.shared.u64 l1, l1; ld.u32 r2, [l1+8];
        ld.global.u64 l0, [at+8]; ld.u16 r3, [l0+6]; st.global.v4.u32 [out], {r0, r1, r2, r3};";
    assert_compiled_result(&kernel(outside, body), &[3, 32, 7, 0]);
}

#[test]
fn calls_pass_registers_parameters_and_several_results() {
    let outside = "
        .func (.reg .u32 low, .reg .u32 high) halves(.reg .u64 whole) { mov.b64 {low, high}, whole; }
        .func (.param .b32 sum) add(.param .align 4 .b8 pair[8], .param .b32 byte) {
            .reg .b32 a, b; ld.param.u32 a, [pair+4]; ld.param.s8 b, [byte]; add.u32 a, a, b; st.param.b32 [sum], a; ret;
        }
        .func (.reg .v2 .u32 to) swap(.reg .v2 .u32 from) { mov.u32 to.x, from.y; mov.u32 to.y, from.x; }";
    let body = "call (r0, r1), halves, (0x500000004);
        { .param .align 4 .b8 pair[8]; .param .b32 byte, sum;
          st.param.u32 [pair+4], r1; st.param.b32 [byte], 0xFF;
          type: .callprototype (.param .b32 _) _ (.param .align 4 .b8 _[8], .param .b32 _);
          mov.u64 l0, add; call (sum), l0, (pair, byte), type; ld.param.b32 r2, [sum]; }
        .reg .v2 .u32 v; mov.v2.u32 v, {r0, r1}; call (v), swap, (v);
        st.global.v2.u32 [out], v; st.global.u32 [out+8], r2;";
    assert_compiled_result(&kernel(outside, body), &[5, 4, 4]);
}

#[test]
fn braces_scope_registers_and_labels() {
    let body = "mov.u32 r0, 1;
        { .reg .u32 r<2>; mov.u32 r0, 5; bra over; mov.u32 r2, 9; over: mov.u32 r2, r0; }
        { over: add.u32 r0, r0, r0; setp.lt.u32 p0, r0, 8; @p0 bra over; }
        ways: .branchtargets a, b, a; mov.u32 r3, %ntid.x; brx.idx r3, ways;
        a: exit;
        b: st.global.v2.u32 [out], {r0, r2};";
    assert_compiled_result(&kernel("", body), &[8, 5]);
}

#[test]
fn old_ptx_comes_out_as_todays() {
    let source = ".version 1.3 .target sm_12 .tex .u64 picture;
        .entry k { .param .u64 at; .reg .u64 a; .reg .f32 x, y; .reg .u16 t; .reg .pred p;
          ld.param.u64 a, [at]; ld.global.f32 x, [a]; mov.u16 t, %tid.x; cvt.rn.f32.u16 y, t;
          tex.1d.v4.f32.f32 {x, y, y, y}, [picture, {x, y, y, y}];
          div.f32 x, x, y; mad.f32 x, x, y, y; setp.lt.f32 p, x, y; vote.any.pred p, p; @p st.global.f32 [a], x; }";
    let text = ptx("old.ptx", source, "");
    for wanted in
        [".address_size 64", ".texref picture", "div.approx.ftz.f32", "fma.rn.ftz.f32", "activemask", "vote.sync.any"]
    {
        assert!(text.contains(wanted), "no {wanted} in\n{text}");
    }
    assert!(ptx("old.ptx", &source.replace(".u64", ".u32"), "").contains(".address_size 32"));
}

#[test]
fn operands_of_8_and_128_bits_pass_through() {
    let body = ".reg .b128 q; .reg .b8 b; mov.b128 q, {out, out}; atom.exch.b128 q, [out], q; mov.b128 {l0, l1}, q;
        cvt.rn.f32.u64 f0, l1; cvt.rn.satfinite.e2m1x2.f32 b, f0, f0; st.u8 [out], b;";
    let text = ptx("k.ptx", &kernel("", body).replace("8.3 .target sm_75", "8.7 .target sm_120a"), "-arch sm_120a");
    assert!(text.contains("atom.exch.b128 $staged0") && text.contains("e2m1x2.f32 $staged0"), "{text}");
}
