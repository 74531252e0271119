//! Matrix products, against plain loops.

use half::f16;

use crate::kernel;

fn left(row: usize, column: usize) -> f32 {
    ((row * 5 + column * 3) % 11) as f32 - 4.0
}

fn right(row: usize, column: usize) -> f32 {
    ((row * 7 + column) % 13) as f32 / 2.0
}

fn product(row: usize, column: usize) -> u32 {
    (0..16).map(|k| left(row, k) * right(k, column)).sum::<f32>().to_bits()
}

/// Room for 256 results, then the left matrix by rows and the right one by columns, as halves.
fn buffer() -> Vec<u32> {
    let halves: Vec<f32> =
        (0..256).map(|at| left(at / 16, at % 16)).chain((0..256).map(|at| right(at % 16, at / 16))).collect();
    let bits = |value: f32| u32::from(f16::from_f32(value).to_bits());
    [0; 256].into_iter().chain(halves.chunks(2).map(|pair| bits(pair[0]) | bits(pair[1]) << 16)).collect()
}

#[test]
fn wmma_multiplies_what_it_loads() {
    let fragment = |name: &str| format!("{{{}}}", (0..8).map(|at| format!("{name}{at}")).collect::<Vec<_>>().join(","));
    let a = fragment("a");
    let b = fragment("b");
    let c = fragment("c");
    let body = format!(
        ".reg .b32 a<8>, b<8>, c<8>; wmma.load.a.sync.aligned.row.m16n16k16.f16 {a}, [%out+1024];
         wmma.load.b.sync.aligned.col.m16n16k16.f16 {b}, [%out+1536], 16; wmma.load.c.sync.aligned.row.m16n16k16.f32 {c}, [%out];
         wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {c}, {a}, {b}, {c};
         wmma.store.d.sync.aligned.col.m16n16k16.f32 [%out], {c}; exit;"
    );
    assert_eq!(
        kernel(32, &body).on(&buffer()).result()[..256],
        (0..256).map(|at| product(at % 16, at / 16)).collect::<Vec<_>>()
    );
}

/// The stored half of the left matrix is its first eight columns. Row `r` keeps the places `PLACES[r / 8]` of each four.
#[test]
fn metadata_places_the_elements_of_a_sparse_factor() {
    const PLACES: [[usize; 2]; 2] = [[0, 3], [1, 2]];
    let body = "and.b32 %r0, %me, 15; mad.wide.u32 %d0, %r0, 32, %out; ldmatrix.sync.aligned.m8n8.x2.b16 {%r4, %r5}, [%d0+1024];
        and.b32 %r0, %me, 7; bfe.u32 %r1, %me, 3, 1; mad.wide.u32 %d0, %r0, 32, %out; mad.wide.u32 %d0, %r1, 16, %d0;
        ldmatrix.sync.aligned.m8n8.x2.b16 {%r8, %r9}, [%d0+1536];
        and.b32 %r6, %me, 3; set.eq.u32.u32 %r6, %r6, 2; and.b32 %r6, %r6, 0x9999cccc;
        mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r0, %r1, %r2, %r3}, {%r4, %r5}, {%r8, %r9}, {%x, %x, %x, %x}, %r6, 2;
        mad.wide.u32 %d0, %me, 8, %out; st.v2.b32 [%d0], {%r0, %r1}; st.v2.b32 [%d0+256], {%r2, %r3}; exit;";
    let sum = |row: usize, column| {
        (0..8).map(|k| left(row, k) * right(k / 2 * 4 + PLACES[row / 8][k % 2], column)).sum::<f32>()
    };
    let results = kernel(32, body).on(&buffer()).result();
    assert_eq!(
        results[..128].iter().map(|&bits| f32::from_bits(bits)).collect::<Vec<_>>(),
        (0..128).map(|at| sum(at / 8, at % 8)).collect::<Vec<_>>()
    );
}

#[test]
fn mma_takes_its_factors_as_ldmatrix_gives_them() {
    let body = "and.b32 %r0, %me, 15; shr.u32 %r1, %me, 4; mad.wide.u32 %d0, %r0, 32, %out; mad.wide.u32 %d0, %r1, 16, %d0;
        ldmatrix.sync.aligned.m8n8.x4.b16 {%r4, %r5, %r6, %r7}, [%d0+1024];
        and.b32 %r0, %me, 7; bfe.u32 %r1, %me, 3, 1; mad.wide.u32 %d0, %r0, 32, %out; mad.wide.u32 %d0, %r1, 16, %d0;
        ldmatrix.sync.aligned.m8n8.x2.b16 {%r8, %r9}, [%d0+1536];
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r0, %r1, %r2, %r3}, {%r4, %r5, %r6, %r7}, {%r8, %r9}, {%x, %x, %x, %x};
        mad.wide.u32 %d0, %me, 8, %out; st.v2.b32 [%d0], {%r0, %r1}; st.v2.b32 [%d0+256], {%r2, %r3}; exit;";
    assert_eq!(
        kernel(32, body).on(&buffer()).result()[..128],
        (0..128).map(|at| product(at / 8, at % 8)).collect::<Vec<_>>()
    );
}
