//! What PTX has from sm_90 on: distributed shared memory, transaction barriers, bulk copies, `wgmma` and narrow floats.

use gpuc_emulator::{FaultKind, PixelRun, TensorElement, TensorMap};
use half::f16;

use crate::{Test, kernel};

const SHARED: &str = ".shared .align 1024 .b8 s[8192]; .shared .b64 bar;";
const WAIT: &str = "wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;";

#[test]
fn blocks_of_a_cluster_reach_each_others_shared_memory() {
    let body = "mov.u32 %r0, s; st.shared.u32 [s], %me; barrier.cluster.arrive; barrier.cluster.wait;
        mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, %r1, 3; mapa.shared::cluster.u32 %r2, %r0, %r1; ld.shared::cluster.u32 %x, [%r2];
        cvta.shared.u64 %d0, s; mapa.u64 %d0, %d0, 1; ld.u32 %r3, [%d0]; mad.lo.u32 %x, %r3, 10, %x;
        getctarank.shared::cluster.u32 %r3, %r2; mad.lo.u32 %x, %r3, 100, %x; barrier.cluster.arrive; barrier.cluster.wait;";
    let test = Test { directives: ".reqnctapercluster 4", ..kernel(1, body).declaring(SHARED).in_blocks(8) };
    test.gives(|me| (me ^ 3) + 10 * (me / 4 * 4 + 1) + 100 * ((me % 4) ^ 3));
}

#[test]
fn a_phase_ends_only_when_its_bytes_have_come_too() {
    let test = |bit: u32| format!("mbarrier.test_wait.parity.shared.b64 %p0, [bar], 0; @%p0 or.b32 %x, %x, {bit};");
    let copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%out], 16, [bar];";
    let body = format!(
        "mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 32; {} {copy} {} {copy} {}
        ld.shared.u32 %r0, [s+12]; add.u32 %x, %x, %r0;",
        test(1),
        test(2),
        test(4)
    );
    assert_eq!(kernel(1, &body).declaring(SHARED).on(&[0, 0, 0, 800]).result()[0], 804);
    let odd = kernel(1, &body.replace("16, [bar]", "8, [bar]")).declaring(SHARED).on(&[0; 4]);
    assert_eq!(odd.fault().kind, FaultKind::Misaligned);
}

/// A map of 38 by 10 words, with a swizzled box of 32 by 8.
fn tiles(address: u64) -> TensorMap {
    TensorMap {
        address,
        rank: 2,
        element: TensorElement::U32,
        rounds_to_tf32: false,
        extents: [38, 10, 1, 1, 1],
        strides: [160, 0, 0, 0],
        box_extents: [32, 8, 1, 1, 1],
        steps: [1; 5],
        swizzle: 3,
        fills_with_nan: false,
        im2col: None,
    }
}

#[test]
fn a_tensor_copy_swizzles_its_box_and_fills_what_is_outside() {
    let body = format!(
        "setp.eq.u32 %p0, %me, 0; @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0; add.u64 %d0, %out, 1024;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 1024;
        @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%d0, {{12, -1}}], [bar];
        {WAIT} mov.u32 %r0, s; mad.lo.u32 %r0, %me, 4, %r0; ld.shared.u32 %x, [%r0];"
    );
    let test = kernel(256, &body).declaring(SHARED).on(&(0..1024).collect::<Vec<u32>>());
    let (result, outcome) = test.launch(&Default::default(), &|memory, _, out| {
        let map = tiles(out + 2048);
        memory.bytes(out + 1024, 128).unwrap().copy_from_slice(map.to_words().map(u32::to_le_bytes).as_flattened());
    });
    let expected = (0..256).map(|at| {
        let row = at / 32;
        let column = 12 + ((at % 32) ^ (row << 2));
        if row > 0 && column < 38 { 512 + 40 * (row - 1) + column } else { 0 }
    });
    assert_eq!((outcome.fault, &result[..256]), (None, &expected.collect::<Vec<u32>>()[..]));
}

#[test]
fn an_im2col_copy_walks_the_padded_images_in_turn() {
    let body = format!(
        "setp.eq.u32 %p0, %me, 0; @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0; add.u64 %d0, %out, 1024;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 160;
        @%p0 cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [s], [%d0, {{0, 0, -1, 0}}], [bar], {{2, 1}};
        {WAIT} mov.u32 %r0, s; mad.lo.u32 %r0, %me, 16, %r0; ld.shared.u32 %x, [%r0];"
    );
    let test = kernel(10, &body).declaring(SHARED).on(&(0..1024).map(|at| at / 4 % 128 + 1).collect::<Vec<u32>>());
    // Two images of 3 by 2 pixels, numbered from 1, under a filter of 3 by 3 with a border of 1.
    let (result, outcome) = test.launch(&Default::default(), &|memory, _, out| {
        let map = TensorMap {
            rank: 4,
            extents: [4, 3, 2, 2, 1],
            strides: [16, 48, 96, 0],
            box_extents: [4, 1, 1, 1, 1],
            swizzle: 0,
            im2col: Some(PixelRun { lower: [-1, -1, 0], upper: [-1, -1, 0], pixels: 10 }),
            ..tiles(out + 2048)
        };
        memory.bytes(out + 1024, 128).unwrap().copy_from_slice(map.to_words().map(u32::to_le_bytes).as_flattened());
    });
    assert_eq!((outcome.fault, &result[..10]), (None, &[3, 0, 5, 6, 0, 8, 9, 0, 11, 12][..]));
}

#[test]
fn a_warpgroup_multiplies_matrices_that_lie_in_cores() {
    let left = |row: usize, k: usize| ((row * 5 + k * 3) % 11) as f32 - 4.0;
    let right = |column: usize, k: usize| ((k * 7 + column) % 13) as f32 / 2.0;
    // Each core has 8 rows of 8 halves. The two cores along `k` are next to each other.
    let place = |at: usize| (at / 128 * 8 + at / 8 % 8, at / 64 % 2 * 8 + at % 8);
    let halves = (0..1024)
        .map(place)
        .map(|(row, k)| left(row, k))
        .chain((0..128).map(place).map(|(column, k)| right(column, k)));
    let halves: Vec<u32> = halves.map(|value| f16::from_f32(value).to_bits().into()).collect();
    let words: Vec<u32> = halves.chunks(2).map(|pair| pair[0] | pair[1] << 16).collect();
    let body = format!(
        "setp.eq.u32 %p0, %me, 0; @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 2304;
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%out], 2304, [bar]; {WAIT}
        mov.u64 %d0, s; shr.u64 %d0, %d0, 4; or.b64 %d0, %d0, 0x1000080000; add.u64 %d1, %d0, 128; wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r0, %r1, %r2, %r3}}, %d0, %d1, 0, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r0, %r1, %r2, %r3}}, %d0, %d1, 1, -1, -1, 0, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        mad.wide.u32 %d0, %me, 16, %out; st.v4.b32 [%d0], {{%r0, %r1, %r2, %r3}}; exit;"
    );
    let expected = (0..512).map(|at| {
        let row = at / 128 * 16 + at / 16 % 8 + at / 2 % 2 * 8;
        let column = at / 4 % 4 * 2 + at % 2;
        (0..16).map(|k| 2.0 * left(row, k) * right(column, k)).sum::<f32>()
    });
    let result = kernel(128, &body).declaring(SHARED).on(&words).result();
    assert!(result[..512].iter().map(|&bits| f32::from_bits(bits)).eq(expected));
}

#[test]
fn sixteen_bytes_are_swapped_only_if_all_are_equal() {
    let body =
        ".reg .b128 q<3>; mov.b64 %d0, {1, 2}; mov.b64 %d1, {3, 4}; mov.b128 q0, {%d0, %d1}; mov.b128 q1, {%d1, %d0};
        atom.cas.b128 q2, [%out], q0, q1; atom.cas.b128 q2, [%out+16], q0, q1; atom.exch.b128 q2, [%out+32], q2; exit;";
    let result = kernel(1, body).on(&[1, 2, 3, 4, 1, 2, 3, 5, 0, 0, 0, 0]).result();
    assert_eq!(result, [3, 4, 1, 2, 1, 2, 3, 5, 1, 2, 3, 5]);
}

#[test]
fn narrow_floats_round_to_even_and_saturate() {
    for (ty, values, expected) in [
        ("e2m1x2", [2.5, -100.0], [2.0, -6.0]),
        ("e2m1x2", [f32::NAN, 0.25], [6.0, 0.0]),
        ("e2m3x2", [f32::INFINITY, 0.1875], [7.5, 0.25]),
        ("e3m2x2", [-30.0, 0.07], [-28.0, 0.0625]),
        ("e4m3x2", [1000.0, 17.0], [448.0, 16.0]),
    ] {
        let [a, b] = values.map(f32::to_bits);
        let body = format!(
            ".reg .b{} n; cvt.rn.satfinite.{ty}.f32 n, 0f{a:08x}, 0f{b:08x}; cvt.rn.f16x2.{ty} %x, n;",
            if ty == "e2m1x2" { 8 } else { 16 }
        );
        let [high, low] = expected.map(|value| u32::from(f16::from_f32(value).to_bits()));
        kernel(1, &body).gives(|_| high << 16 | low);
    }
    kernel(1, "cvt.rp.satfinite.ue8m0x2.f32 %h0, 3.0, 0.5; cvt.u32.u16 %x, %h0;").gives(|_| 129 << 8 | 126);
}
