//! What the back end makes of sources. The programs of the other tests run as its code too.

use gpuc_isa_cubin::Cubin;
use gpuc_tests::{Folder, assert_result};

const EVERY_CARD: [&str; 7] = [
    "GPUC_NATIVE=1 -arch sm_75",
    "GPUC_NATIVE=1 -arch sm_80",
    "GPUC_NATIVE=1 -arch sm_86 -O0",
    "GPUC_NATIVE=1 -arch sm_89 -maxrregcount 24",
    "GPUC_NATIVE=1 -arch sm_90",
    "GPUC_NATIVE=1 -arch sm_100",
    "GPUC_NATIVE=1 -arch sm_120",
];

fn listing(text: &str, flags: &str) -> String {
    Folder::with("k.cu", text).ok(&format!("k.cu --emit sass -o - {flags}"))
}

fn report(text: &str, flags: &str) -> String {
    Folder::with("k.cu", text).gpuc(&format!("k.cu --emit cubin -arch sm_90 -v {flags}")).stderr
}

#[test]
fn the_code_has_the_idioms_of_the_chip() {
    let text =
        "__global__ void k(float4 *p, int *q, int n) { int i = threadIdx.x, a = q[i], b = q[i + 1], c = q[i + 2];
        if (a > n) p[i] = p[a]; q[i] = (a & b ^ c) + b + c; }";
    let code = listing(text, "-arch sm_90");
    for idiom in ["IMAD.WIDE", "LOP3.LUT", "@P0 LDG.E.128", "ULDC.64", ".64+0x8]"] {
        assert!(code.contains(idiom), "{idiom}: {code}");
    }
    assert!(!code.contains("BSSY") && listing(text, "-arch sm_80").contains(", c[0x0][0x170]"), "{code}");
}

#[test]
fn an_unrolled_loop_is_right_at_every_length() {
    let text = "__global__ void k(int *out, int *in, int step) { int n = threadIdx.x, sum = 0;
        for (int i = 0; i < n; i++) sum += in[i];
        for (int i = n; i >= 0; i -= 3) sum = 3 * sum + in[i];
        for (int i = 1; i <= n; i += step) sum ^= in[i] * i;
        out[n] = sum; }";
    let sum = |n: i32| {
        let descended = (0..=n).rev().step_by(3).fold((0..n).sum(), |sum: i32, i| sum.wrapping_mul(3).wrapping_add(i));
        (1..=n).step_by(2).fold(descended, |sum, i| sum ^ (i * i))
    };
    assert_result(&EVERY_CARD, "k.cu", text, "--block 70 i32x70 i32x71=iota 2", &Vec::from_iter((0..70).map(sum)));
    assert!(listing(text, "-arch sm_90").matches("LDG").count() > 20);
}

#[test]
fn a_stepping_pointer_follows_its_index() {
    let text = "__global__ void k(int *out, int *in, int w) { int n = threadIdx.x, sum = 0;
        for (int i = 0; i < n; i++) sum += in[i * w + n];
        for (int i = n; i > 0; i -= 2) sum ^= in[(i - n) * -w];
        for (unsigned i = 1; i < n; i += w) sum += in[i];
        for (unsigned i = 0; i < n; i++) sum += in[i * 0x80000000u * (w - 1) + 7];
        out[n] = sum; }";
    let sum = |n: i32| {
        let descended =
            (1..=n).rev().step_by(2).fold((0..n).map(|i| 3 * i + n).sum(), |sum: i32, i| sum ^ (3 * (n - i)));
        descended + (1..n).step_by(3).sum::<i32>() + 7 * n
    };
    assert_result(&EVERY_CARD, "k.cu", text, "--block 40 i32x40 i32x160=iota 3", &Vec::from_iter((0..40).map(sum)));
    let column =
        "__global__ void k(int *p, int n, int w) { int s = 0; for (int i = 0; i < n; i++) s += p[i * w]; *p = s; }";
    let code = listing(column, "-arch sm_90");
    assert!(code.matches("LDG").count() > 8 && code.matches(" IMAD R").count() < 4, "{code}");
}

#[test]
fn a_cubin_says_that_it_may_synchronise_its_grid() {
    for (call, is_said) in [("cooperative_groups::this_grid().sync()", true), ("__syncthreads()", false)] {
        let folder =
            Folder::with("k.cu", format!("#include <cooperative_groups.h>\n__global__ void k() {{ {call}; }}"));
        folder.ok("k.cu --emit cubin -arch sm_90");
        assert_eq!(Cubin::read(&folder.bytes("k.cubin")).unwrap().functions[0].synchronises_groups(), is_said);
    }
}

#[test]
fn bounds_on_registers_hold() {
    let text = "__global__ void BOUNDS k(volatile int *p) { int v[80], sum = 0;
        _Pragma(\"unroll\") for (int i = 0; i < 80; i++) v[i] = p[i];
        _Pragma(\"unroll\") for (int i = 79; i >= 0; i--) sum = sum * 3 + v[i];
        *p = sum; }";
    let sum = (0..80).rev().fold(0i32, |sum, i| sum.wrapping_mul(3).wrapping_add(i));
    for (flags, most, spills) in [
        ("-DBOUNDS=", 100, false),
        ("-DBOUNDS= -maxrregcount 40", 40, true),
        ("-DBOUNDS=__launch_bounds__(1024,2)", 32, true),
    ] {
        let folder = Folder::with("k.cu", text);
        folder.ok(&format!("k.cu --emit cubin -arch sm_90 {flags}"));
        assert!(Cubin::read(&folder.bytes("k.cubin")).unwrap().functions[0].registers <= most, "{flags}");
        assert_eq!(folder.buffer::<i32>("k.cubin i32x80=iota", 0)[0], sum, "{flags}");
        assert_eq!(report(text, flags).contains(" 0 bytes of spill stores"), !spills, "{flags}");
    }
}

#[test]
fn values_outlive_recursive_calls() {
    let text = "__device__ __noinline__ int odd(int n, int x);
        __device__ __noinline__ int even(int n, int x) { return n ? x * odd(n - 1, x + 1) + n : 1; }
        __device__ __noinline__ int odd(int n, int x) { return n ? even(n - 1, x ^ n) - x : 2; }
        __global__ void k(int *p) { int i = threadIdx.x, kept = p[i] * 7; p[i] = even(i % 6, i) + kept; }";
    fn even(n: i32, x: i32) -> i32 {
        let odd = |n, x| if n > 0 { even(n - 1, x ^ n) - x } else { 2 };
        if n > 0 { x * odd(n - 1, x + 1) + n } else { 1 }
    }
    let expected = Vec::from_iter((0..40).map(|i| even(i % 6, i) + 7 * i));
    assert_result(&EVERY_CARD, "k.cu", text, "k --block 40 i32x40=iota", &expected);
}

#[test]
fn a_call_through_a_choice_of_two_functions_is_inlined() {
    let text = "static __device__ int f(int x) { return x / 2; } static __device__ int g(int x) { return 3 * x + 1; }
        __global__ void k(int *p) { int x = p[threadIdx.x]; p[threadIdx.x] = (x & 1 ? g : f)(x); }";
    assert_result(gpuc_tests::ALL_ROUTES, "k.cu", text, "--block 4 i32x4=iota", &[0, 4, 1, 10]);
    assert!(!listing(text, "-arch sm_90").contains("CALL"));
}

#[test]
fn lanes_that_are_apart_meet_at_their_shuffles() {
    let text = "__global__ void k(int *p) { int i = threadIdx.x, x;
        if (i & 1) { p[i] = 1; x = __shfl_xor_sync(~0u, i * 2, 1); } else x = 100 + __shfl_xor_sync(~0u, i * 3, 1);
        p[i] = x; }";
    let expected = Vec::from_iter((0..32).map(|i| if i & 1 == 1 { 3 * (i - 1) } else { 100 + 2 * (i + 1) }));
    assert_result(&EVERY_CARD, "k.cu", text, "--block 32 i32x32", &expected);
}

#[test]
fn division_and_roots_round_correctly_at_the_ends_of_the_range() {
    let text = "template <class T> __device__ void all(T *out, T *in) { int i = threadIdx.x;
        out[2 * i] = in[i % 8] / in[i / 8]; out[2 * i + 1] = sqrt(in[i % 8] * in[i / 8]); }
        __global__ void singles(float *out, float *in) { all(out, in); }
        __global__ void doubles(double *out, double *in) { all(out, in); }";
    let singles = [1f32, 3.0, 0.1, 1e-45, 1.2e-38, 3.4e38, 7e20, 16777215.0];
    let doubles = [1f64, 3.0, 0.1, 5e-324, 2.3e-308, 1.7e308, 7e150, 9007199254740991.0];
    let pairs = || (0..64).map(|i| (i % 8, i / 8));
    let expected =
        Vec::from_iter(pairs().flat_map(|(a, b)| [singles[a] / singles[b], (singles[a] * singles[b]).sqrt()]));
    let inputs = singles.map(|it| format!("{it:e}")).join(",");
    assert_result(&EVERY_CARD, "k.cu", text, &format!("singles --block 64 f32x128 f32x8={inputs}"), &expected);
    let expected =
        Vec::from_iter(pairs().flat_map(|(a, b)| [doubles[a] / doubles[b], (doubles[a] * doubles[b]).sqrt()]));
    let inputs = doubles.map(|it| format!("{it:e}")).join(",");
    assert_result(&EVERY_CARD, "k.cu", text, &format!("doubles --block 64 f64x128 f64x8={inputs}"), &expected);
}

#[test]
fn the_drivers_routines_are_called() {
    let text =
        "__global__ void k(int n) { int *p = (int *)malloc(4); *p = n; printf(\"%d\\n\", *p); free(p); assert(n); }";
    let folder = Folder::with("k.cu", text);
    for route in EVERY_CARD {
        assert_eq!(folder.ok(&format!("run k.cu 7 --device cpu {route}")), "7\n");
        assert!(folder.gpuc(&format!("run k.cu 0 --device cpu {route}")).stderr.contains("ssert"), "{route}");
    }
}

#[test]
fn a_handwritten_routine_links_with_compiled_code() {
    let source = "extern \"C\" __device__ int mix(int a, long b, int c);
        __global__ void k(int *p) { int kept = p[1]; p[0] = mix(kept, 40, 2) + kept; }";
    let routine =
        ".arch sm_90\n.func mix\nIADD3 R4, R4, R6, RZ ;\nIMAD R4, R4, R5, RZ ;\nMOV R3, R60 ;\nRET.ABS.NODEC R20 0x0 ;";
    let folder = Folder::with("k.cu", source).and("mix.sass", routine);
    folder.ok("k.cu mix.sass -arch sm_90 --emit cubin");
    assert_eq!(folder.buffer::<i32>("k.cubin i32x2=0,5", 0), [95, 5]);
    assert_eq!(Cubin::read(&folder.bytes("k.cubin")).unwrap().kernels().next().unwrap().registers, 63);
}

#[test]
fn packed_video_instructions_and_comparisons_of_halves_are_expanded() {
    let text = r#"__global__ void k(unsigned *p) { unsigned a = p[0], b = p[1];
        asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(p[0]) : "r"(a), "r"(b), "r"(1000));
        asm("vadd2.s32.s32.s32.sat %0.h1, %1, %2, %3;" : "=r"(p[1]) : "r"(a), "r"(b), "r"(7));
        asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(p[2]) : "r"(a), "r"(b)); }"#;
    assert_result(&EVERY_CARD, "k.cu", text, "u32x3=0x70000102,0x40000301,0", &[1051u32, 0x7fff_0007, 0xffff_0000]);
}

#[test]
fn a_fault_names_its_source_line() {
    let folder = Folder::with("k.cu", "__global__ void k(int *p)\n{\n    p[1 << 20] = 1;\n}");
    folder.ok("k.cu --emit cubin -arch sm_120 -lineinfo");
    assert!(folder.gpuc("run k.cubin i32x1 --device cpu --error-format short").stderr.contains("k.cu:3"));
}
