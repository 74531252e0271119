//! `#PTX` stretches and `asm()`.

use gpuc_tests::{ALL_ROUTES, LATER_ROUTES, assert_result, ptx};

#[test]
fn ptx_reads_and_writes_what_c_declares() {
    let source = "
#define SCALE 3u
enum { Third = 2 };
__device__ int table[3] = {5, 6, 7}, counter = 40;
int twice(int x) { return 2 * x; }
__global__ void k(int *r) {
    __shared__ int cell;
    int local[2] = {8, 9}, a, b, *p = &cell;
    short narrow = -4;
#PTX
    ld.global.u32 a, [table+Third*4];
    ld.u32 b, [local+4];
    mad.lo.s32 a, a, SCALE, b;
    st.shared.u32 [p], a;
    atom.global.add.u32 b, [counter], 2;
    shr.s16 narrow, narrow, 1;
    call (a), twice, (counter);
#C
    r[0] = cell, r[1] = b, r[2] = narrow, r[3] = a;
}";
    assert_result(ALL_ROUTES, "k.c", source, "i32x4", &[30, 40, -2, 84]);
}

#[test]
fn c_stands_inside_a_ptx_function() {
    let source = ".entry k(.param .u64 out) {
    .reg .u64 at; .reg .s32 n;
    ld.param.u64 at, [out]; mov.s32 n, 4;
#C
    int product = 1;
    while (n) product *= n--;
#PTX
    st.s32 [at], product;
}";
    assert_result(LATER_ROUTES, "k.ptx", source, "i32x1", &[24]);
}

#[test]
fn inline_ptx_is_optimised_with_its_surroundings() {
    let text = ptx(
        "k.cu",
        r#"__device__ int f() { int x; asm("mul.lo.s32 %0, %1, %2;" : "=r"(x) : "r"(6), "n"(7)); return x; }"#,
        "",
    );
    assert!(text.contains("42") && !text.contains("mul"), "{text}");
}

#[test]
fn asm_has_its_own_names_and_may_span_statements() {
    let source = r#"__global__ void k(int *r) {
        int t = 1, i = 0;
        asm volatile("{ .reg .u32 t;");
        asm volatile("mov.u32 t, %0;" :: "r"(t + 4));
        asm volatile("add.u32 %0, %0, t; }" : "+r"(r[i++]));
        asm("{ .reg .pred p; again%=: add.u32 %0, %0, %0; setp.lt.u32 p, %0, 9; @p bra again%=; }" : "+r"(t));
        asm volatile("" ::: "memory");
        r[i] = t;
    }"#;
    assert_result(ALL_ROUTES, "k.cu", source, "i32x2=2,0", &[7, 16]);
}

#[test]
fn a_carry_may_pass_from_one_function_to_the_next() {
    let source = r#"
        __device__ __forceinline__ unsigned add_cc(unsigned a, unsigned b) { asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
        __device__ __forceinline__ unsigned addc(unsigned a, unsigned b) { asm volatile("addc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
        __global__ void k(unsigned *r) { r[0] = add_cc(r[0], 3); r[1] = addc(r[1], 0); }"#;
    assert_result(ALL_ROUTES, "k.cu", source, "u32x2=4294967295,5", &[2u32, 6]);
    let source = r#"
        typedef unsigned long long W;
        #define LINK(name, op) __device__ __forceinline__ W name(W a, W b) { W d; asm volatile(op : "=l"(d) : "l"(a), "l"(b)); return d; }
        LINK(sub_cc, "sub.cc.u64 %0, %1, %2;") LINK(subc_cc, "subc.cc.u64 %0, %1, %2;") LINK(subc, "subc.u64 %0, %1, %2;")
        LINK(low, "mad.lo.cc.u64 %0, %1, %2, -1;") LINK(high, "madc.hi.u64 %0, %1, %2, 0;")
        __global__ void k(W *r) {
            r[0] = sub_cc(r[0], 1); r[1] = subc_cc(r[1], 0); r[2] = subc(r[2], 2);
            W x = r[3];
            r[3] = low(x, 1ull << 62); r[4] = high(x, 1ull << 62);
        }"#;
    assert_result(LATER_ROUTES, "k.cu", source, "u64x5=0,0,9,13,0", &[u64::MAX, u64::MAX, 6, (1 << 62) - 1, 4]);
}
