//! Fermi's instructions and its reconvergence stack, on code that our back end does not write.

use gpuc_tests::Folder;

use super::refusal;

/// R0 is the thread's number, and R2 is stored for it at the label `end`.
fn listing(body: &str) -> Folder {
    let body = body.replace("; ", ";\n");
    let text = format!(
        ".arch sm_20\n.address_size 32\n.kernel k\n.param 4\nS2R R0, SR_TID.X;\nMOV R2, RZ;\n{body}\n\
         end:\nISCADD R1, R0, c[0x0][0x20], 0x2;\nST [R1], R2;\nEXIT;\n.end\n"
    );
    Folder::with("k.sass", text)
}

#[track_caller]
fn check(threads: u32, body: &str, expected: impl Fn(u32) -> u32) {
    let got = listing(body).buffer::<u32>(&format!("k.sass --block {threads} u32x{threads}"), 0);
    assert_eq!(got, (0..threads).map(expected).collect::<Vec<_>>(), "{body}");
}

const SPLIT: &str = "ISETP.LT.AND P0, PT, R0, 0x4, PT;";

#[test]
fn lanes_rejoin_only_where_the_code_says() {
    let ballot = "VOTE.ANY R2, PT, PT;";
    check(32, &format!("{SPLIT} @P0 BRA on; NOP; on: {ballot}"), |me| if me < 4 { 0xf } else { !0xf });
    check(32, &format!("{SPLIT} SSY on; @P0 BRA low; NOP.S; low: NOP.S; on: {ballot}"), |_| !0);
    check(32, &format!("{SPLIT} @P0 BRA.U end; {ballot}"), |_| !0);
}

#[test]
fn a_break_passes_over_a_pending_join() {
    let body = "PBK out; top: SSY on; ISETP.GE.AND P0, PT, R2, R0, PT; @P0 BRK; IADD.S R2, R2, 0x1; on: BRA top; \
                out: VOTE.ANY R3, PT, PT; IADD R2, R2, R3;";
    check(8, body, |me| me + 0xff);
}

#[test]
fn a_barrier_counts_a_warp_for_each_part_that_comes() {
    // The two parts of the first warp each meet the second warp once.
    let body =
        format!("{SPLIT} @P0 BRA low; BAR.RED.POPC R2, 0x0, RZ, PT; BRA end; low: BAR.RED.POPC R2, 0x0, RZ, PT;");
    check(64, &body, |me| if (4..32).contains(&me) { 28 } else { 36 });
}

#[test]
fn the_condition_code_carries_and_compares() {
    check(3, "IADD R3.CC, R0, -0x1; IADD.X R2, RZ, RZ;", |me| u32::from(me > 0));
    check(3, "IADD RZ.CC, R0, -0x1; @PT BRA CC.EQ, end; MOV32I R2, 0x7;", |me| if me == 1 { 0 } else { 7 });
    check(
        3,
        "MOV32I R3, 0x1; IADD RZ.CC, R0, -R3; ISET.LE.U32.X.AND R2, RZ, RZ, PT;",
        |me| if me <= 1 { !0 } else { 0 },
    );
    check(
        3,
        "MOV32I R3, 0x7fffffff; IADD RZ.CC, R3, R0; P2R R2, PR, RZ, 0xf000;",
        |me| if me == 0 { 0 } else { 0xa000 },
    );
}

#[test]
fn one_lane_gets_each_lock() {
    let folder = listing("LOP.AND R3, R0, 0x4; LDSLK P0, R4, [R3]; VOTE.ANY R2, PT, P0;");
    assert_eq!(folder.buffer::<u32>("k.sass --block 8 --shared 8 u32x8", 0), [0x11; 8]);
}

#[test]
fn rarer_instructions_have_their_described_results() {
    check(1, "MOV32I R3, 0x40400000; FMUL.D4 R2, R3, R3;", |_| 2.25f32.to_bits());
    check(1, "MOV32I R3, 0x80000000; I2F.F32.S32 R2, |R3|;", |_| 2147483648f32.to_bits());
    check(1, "MOV32I R3, 0x1; BFE.U32.BREV R2, R3, 0x41c;", |_| 8);
    check(1, "MOV32I R3, 0x1020304; VABSDIFF4.U8.U8.ACC R2, R3, RZ, R3;", |_| 0x102_0304 + 10);
    check(2, "SHL R3, R0, 0x3; BRX R3; MOV32I R2, 0x5; IADD R2, R2, 0x1;", |me| [6, 1][me as usize]);
}

#[test]
fn a_stack_entry_may_take_its_address_from_a_bank() {
    // The bank holds the distance from the instruction after `SSY`.
    let body = format!("{SPLIT} SSY c[0x10][0x0]; @P0 BRA low; NOP.S; low: NOP.S; VOTE.ANY R2, PT, PT;");
    check(32, &format!(".constant 16, 4; .data 0, 0x18; {body}"), |_| !0);
}

#[test]
fn a_double_constant_may_be_its_high_word_alone() {
    let bank = ".constant 16, 12; .data 0, 0x12345678, 0x3ff00000, 0x40000000;";
    check(1, &format!("{bank} DADD R2, RZ, c[0x10][0x0];"), |_| 0x1234_5678);
    check(1, &format!("{bank} DFMA R4, RZ, RZ, c[0x10][0x4]; IADD R2, R4, R5;"), |_| 0x3ff0_0000);
}

#[test]
fn a_swizzled_add_gives_the_differences_across_a_quad() {
    let squares = "IMUL R3, R0, R0; I2F R3, R3;";
    let difference = |from: u32, to: u32| ((to * to - from * from) as f32).to_bits();
    check(8, &format!("{squares} FSWZ R2, R3, R3, 0x4, 0x99;"), |me| difference(me & !1, me | 1));
    check(8, &format!("{squares} FSWZ R2, R3, R3, 0x5, 0xa5;"), |me| difference(me & !2, me | 2));
    check(8, &format!("{squares} FSWZ R2, R3, RZ, 0x2, 0x0;"), |me| difference(0, me & !3 | 2));
}

#[test]
fn a_minimum_of_three_words_is_decided_from_the_top() {
    // Each word of one number is -1, 0 or 1, as the digits of the thread's number say. The other number is zero.
    let digits = "BFE.U32 R4, R0, 0x200; BFE.U32 R5, R0, 0x202; BFE.U32 R6, R0, 0x204; \
                  IADD R4, R4, -0x1; IADD R5, R5, -0x1; IADD R6, R6, -0x1;";
    for (test, pick) in [("PT", i128::min as fn(i128, i128) -> i128), ("!PT", i128::max)] {
        let body = format!(
            "{digits} IMNMX.XHI R6.CC, R6, RZ, {test}; IMNMX.U32.XMED R5.CC, R5, RZ, {test}; \
             IMNMX.U32.XLO R4, R4, RZ, {test}; ISCADD R2, R5, R4, 0x4; ISCADD R2, R6, R2, 0x8;"
        );
        check(64, &body, |me| {
            let word = |at: u32| (me >> (2 * at) & 3).wrapping_sub(1);
            let chosen = pick(i128::from(word(2) as i32) << 64 | i128::from(word(1)) << 32 | i128::from(word(0)), 0);
            (0..3).fold(0u32, |sum, at| sum.wrapping_add(((chosen >> (32 * at)) as u32) << (4 * at)))
        });
    }
}

#[test]
fn a_video_select_takes_the_parts_of_one_side() {
    let sides = format!("{SPLIT} MOV32I R3, 0x4030201; MOV32I R4, 0x8070685;");
    check(8, &format!("{sides} VSEL4 R2, R3.B1111, R4, P0;"), |me| if me < 4 { 0x202_0202 } else { 0x807_0685 });
    check(1, &format!("{sides} VSEL4.UD.S8.S8.SAT R2, R3, R4, !P0;"), |_| 0x807_0600);
}

#[test]
fn a_negated_addend_of_a_high_product_is_subtracted_whole() {
    // NVIDIA's division finds an exponent less one in this way.
    check(1, "MOV32I R3, 0x81800000; MOV32I R4, 0x1; IMAD.U32.U32.HI R2, R3, 0x100, -R4;", |_| 0x80);
}

#[test]
fn a_broken_stack_is_a_fault() {
    for (body, problem) in [
        ("NOP.S;", "the reconvergence stack is empty"),
        ("BRK;", "no Break entry"),
        ("top: CAL top;", "more than 16384 entries"),
    ] {
        let message = refusal(&listing(body), "run k.sass u32x1 --device cpu", 1);
        assert!(message.contains(problem), "{message}");
    }
}
