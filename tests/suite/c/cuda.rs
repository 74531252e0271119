//! Whole CUDA programs: their host half, their kernels' names, and what the built-ins share with C.

use gpuc_tests::{ALL_ROUTES, Folder, LATER_ROUTES, assert_result, errors, ptx};

fn kernels(text: &str, flags: &str) -> Vec<String> {
    let module = ptx("k.cu", text, flags);
    let mut names: Vec<String> =
        module.split(".entry ").skip(1).map(|rest| rest[..rest.find('(').unwrap()].to_owned()).collect();
    names.sort();
    names
}

/// The names are NVRTC 12.9's for the same text.
#[test]
fn kernels_are_mangled_as_nvcc_mangles_them() {
    let text = "
        namespace a { struct P { int x; }; namespace b { enum E { X }; template <class T, int N> struct V { T v[N]; };
            __global__ void nested(P, P *, const P *, E, V<P, 3>) {} } }
        typedef struct { int a; } Anon;
        template <class T> struct Tr { using type = T; };
        static __global__ void hidden(float *, const float *, float *__restrict__, float2, size_t, bool, signed char, char) {}
        extern \"C\" __global__ void plain(int) {}
        __global__ void shapes(float (*)[4], void (*)(int, Anon *), Anon, const volatile int *, int **const, long long) {}
        template <class T, int N, bool B>
        __global__ void many(T *, const T *, a::b::V<T, N>, typename Tr<T>::type, T (*)[N]) {}
        template __global__ void many<float, 4, true>(float *, const float *, a::b::V<float, 4>, float, float (*)[4]);
        template <int N, a::b::E e, unsigned long M> __global__ void values() {}
        template __global__ void values<-3, a::b::X, 7>();
        template <class... T> __global__ void packs(T *...) {}
        template __global__ void packs<int, a::P>(int *, a::P *);
        template <template <class> class C, class T> __global__ void applied(C<T>) {}
        template __global__ void applied<Tr, int>(Tr<int>);
        template <int N> __global__ void expr(a::b::V<int, N * 2>) {}
        template __global__ void expr<2>(a::b::V<int, 4>);";
    let expected = [
        "_Z4exprILi2EEvN1a1b1VIiXmlT_Li2EEEE",
        "_Z4manyIfLi4ELb1EEvPT_PKS0_N1a1b1VIS0_XT0_EEEN2TrIS0_E4typeEPAT0__S0_",
        "_Z5packsIJiN1a1PEEEvDpPT_",
        "_Z6hiddenPfPKfS_6float2mbac",
        "_Z6shapesPA4_fPFviP4AnonES1_PVKiPPix",
        "_Z6valuesILin3ELN1a1b1EE0ELm7EEvv",
        "_Z7appliedI2TriEvT_IT0_E",
        "_ZN1a1b6nestedENS_1PEPS1_PKS1_NS0_1EENS0_1VIS1_Li3EEE",
        "plain",
    ];
    assert_eq!(kernels(text, ""), expected);
}

const PROGRAM: &str = r#"
    #include <vector>
    #include <cublas_v2.h>
    using namespace std;
    const int WIDTH = 4;
    static vector<int> log_of_runs{1, 2};
    class Timer { std::string name; public: virtual ~Timer() {} };
    struct Sizes { int n; std::string describe() const { return to_string(n); } __device__ int get() const { return n; } };
    template <class T, int N> __global__ void fill(T *out, Sizes sizes = {1}) { out[threadIdx.x] = N + sizes.get(); }
    template <int N> void launch(double *out) { if constexpr (N > 2) fill<double, N><<<1, 1>>>(out); else fill<char, 0><<<1, 1>>>(0); }
    template <class T> __global__ void deduced(T *out) { *out = 1; }
    int main(int argc, char **argv) try {
        std::vector<float> host(8);
        const int tile = WIDTH * 2;
        float *device;
        for (int i = 0; i < 2; i++) { fill<float, tile><<<dim3(1), 8, 0, 0>>>(device); }
        launch<3>(nullptr);
        deduced<<<1, 1>>>(device);
    } catch (...) {}
"#;

#[test]
fn a_program_gives_the_instances_that_it_launches() {
    let launched = ["_Z4fillIdLi3EEvPT_5Sizes", "_Z4fillIfLi8EEvPT_5Sizes", "_Z7deducedIfEvPT_"];
    assert_eq!(kernels(PROGRAM, ""), launched);
    assert_eq!(kernels(PROGRAM, "-e fill<int,WIDTH>"), ["_Z4fillIiLi4EEvPT_5Sizes"]);
}

#[test]
fn an_instance_is_never_guessed() {
    let text = "const int N = 1;\ntemplate <int M> __global__ void k() {}\nvoid f() { const int N = Config::size; k<N><<<1, 1>>>(); }";
    let outcome = Folder::with("k.cu", text).gpuc("k.cu -o - --error-format short");
    assert!(
        outcome.stderr.starts_with("k.cu:3:40: warning: the template arguments of `k` depend on host code"),
        "{}",
        outcome.stderr
    );
    assert!(!outcome.stdout.contains(".entry"));
}

#[test]
fn the_hosts_half_is_an_error_only_where_device_code_uses_it() {
    let text = "int counter;\nint helper() { return 1; }\nstruct Big { std::string name; int n; };\n\
        __global__ void k(int *p, Big *big) {\n*p = counter;\n*p = helper();\n*p = big->n;\n}";
    let report = errors("k.cu", text);
    for expected in [
        "5:6: error: `counter` is a host variable",
        "6:6: error: `helper` is a host function",
        "3:14: error: `std::` has no `string`",
    ] {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn a_users_function_replaces_only_the_built_in_of_its_signature() {
    let text = "__device__ float2 fminf(float2 a, float2 b) { return make_float2(fminf(a.x, b.x), fminf(a.y, b.y)); }
        __device__ int abs(int) { return 7; }
        __global__ void k(float *p) { float2 m = fminf(make_float2(1, 5), make_float2(2, 3)); p[0] = m.x + m.y; p[1] = abs(-1); p[2] = abs(-1.5f); }";
    assert_result(LATER_ROUTES, "k.cu", text, "f32x3", &[4.0f32, 7.0, 1.5]);
}

#[test]
fn c_has_no_float_overload_of_a_function_on_doubles() {
    let text =
        "__global__ void k(int *p) { p[0] = sizeof sqrt(2.f); p[1] = sizeof sqrt(2); p[2] = sizeof min(1.f, 2.f); }";
    assert_result(LATER_ROUTES, "k.c", text, "i32x3", &[8, 8, 4]);
    assert_result(LATER_ROUTES, "k.cu", text, "i32x3", &[4, 8, 4]);
}

#[test]
fn dynamic_shared_arrays_of_one_name_may_differ_in_type() {
    let text = "__device__ void put() { extern __shared__ float s[]; s[0] = 1; }
        __global__ void k(int *p) { extern __shared__ int s[]; put(); __syncthreads(); *p = s[0]; }";
    assert_result(ALL_ROUTES, "k.cu", text, "--shared 4 i32x1", &[0x3f80_0000]);
}

#[test]
fn objects_live_on_the_heap() {
    let text = "struct Tally { int *total; __device__ Tally(int *t) : total(t) { *t += 1; } __device__ ~Tally() { *total += 10; } };
        __global__ void k(int *p) { Tally *t = new Tally(p); int *list = new int[3]; list[2] = *p; delete t;
            alignas(8) char room[8]; (new (room) Tally(p))->~Tally(); p[1] = list[2]; delete[] list; }";
    assert_result(LATER_ROUTES, "k.cu", text, "i32x2", &[22, 1]);
}

#[test]
fn printf_and_assert_reach_the_user() {
    let text = "__global__ void k(int n) { printf(\"%d %.1f %s %lld\\n\", (char)n, 1.5f, \"text\", 1LL << 40);\nassert(n < 3); }";
    let folder = Folder::with("k.cu", text);
    let outcome = folder.gpuc("run k.cu --device cpu 3");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "3 1.5 text 1099511627776\n"));
    assert!(outcome.stderr.contains("k.cu:2") && outcome.stderr.contains("n < 3"), "{}", outcome.stderr);
    folder.ok("run k.cu --device cpu -DNDEBUG 3");
}

#[test]
fn options_reach_the_users_float_operations() {
    let text = "__global__ void k(float *p) { p[0] = p[1] / p[2]; p[3] = sqrtf(p[4]); p[5] = p[6] * p[7] + p[8]; }";
    for (flags, expected) in [
        ("", ["div.rn.f32", "sqrt.rn.f32", "fma.rn.f32"]),
        ("--prec-div=false --fmad=false", ["div.full.f32", "sqrt.rn.f32", "mul.rn.f32"]),
        ("--use_fast_math", ["div.approx.ftz.f32", "sqrt.approx.ftz.f32", "fma.rn.ftz.f32"]),
    ] {
        let module = ptx("k.cu", text, flags);
        assert!(expected.iter().all(|opcode| module.contains(opcode)), "{flags}\n{module}");
    }
}

#[test]
fn the_users_macros_do_not_reach_the_library() {
    let text = "#define value 1 +\n#define address ?\n#define x y\n__global__ void k(int *p) { atomicAdd(p, make_int2(2, 3).x); }";
    assert_result(LATER_ROUTES, "k.c", text, "i32x1", &[3]);
}

#[test]
fn a_pipeline_hands_batches_from_producers_to_consumers() {
    let text = "#include <cooperative_groups.h>
        #include <cuda/pipeline>
        __global__ void k(int *out, const int *in) {
            __shared__ int stage[2][32];
            __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
            __shared__ cuda::barrier<cuda::thread_scope_block> done;
            const int lane = threadIdx.x % 32, produces = threadIdx.x >= 32;
            if (threadIdx.x == 0) init(&done, 64);
            auto role = produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
            auto pipe = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state, role);
            for (int batch = 0; batch < 5; batch++)
                if (produces) {
                    pipe.producer_acquire();
                    cuda::memcpy_async(&stage[batch % 2][lane], in + 32 * batch + lane, cuda::aligned_size_t<4>(4), pipe);
                    pipe.producer_commit();
                } else {
                    pipe.consumer_wait();
                    atomicAdd(out, stage[batch % 2][31 - lane]);
                    pipe.consumer_release();
                }
            done.arrive_and_wait();
            if (threadIdx.x == 63) out[1] = out[0];
        }";
    assert_result(LATER_ROUTES, "k.cu", text, "--block 64 i32x2 i32x160=iota", &[159 * 80; 2]);
}

#[test]
fn complex_numbers_multiply_and_divide() {
    let text = "#include <cufft.h>\n__global__ void k(cufftComplex *p) { p[0] = cuCmulf(p[0], p[1]); p[1] = cuCdivf(p[0], p[1]); }";
    assert_result(LATER_ROUTES, "k.cu", text, "f32x4=1,2,2,2", &[-2.0f32, 6.0, 1.0, 2.0]);
}

#[test]
fn tables_and_methods_of_the_host_ask_for_instances_too() {
    let text = "template <bool B> __global__ void k(int *) {}
        template <class T> __global__ void j(T *) {}
        void (*table[])(int *) = {k<true>, k<false>};
        struct Runner { float *data; void go() { j<<<1, 1>>>(data); } };
        template <class T> void later();
        int main() { later<int>(); }
        template <class T> void later() { j<T><<<1, 1>>>(nullptr); }";
    assert_eq!(kernels(text, ""), ["_Z1jIfEvPT_", "_Z1jIiEvPT_", "_Z1kILb0EEvPi", "_Z1kILb1EEvPi"]);
}

#[test]
fn a_name_in_brackets_after_a_type_is_declared() {
    let text = "__global__ void k(int *p) {
            int x = 1, y = 2;
            { int(x); x = 5; int(y) = x + 2; int(*q) = &y; p[2] = *q; }
            int(x) + 1;
            p[0] = x, p[1] = int(y);
        }";
    gpuc_tests::assert_result(gpuc_tests::LATER_ROUTES, "k.cu", text, "i32x3", &[1, 2, 7]);
    gpuc_tests::ptx("k.cu", "__global__ void k(int unused) { void(unused); }", "");
}

#[test]
fn each_instance_of_a_variable_template_has_nvccs_symbol() {
    let text = "namespace n { template <int N> __device__ int each; } template <class T> __constant__ T zero;
        __global__ void k(int *p) { n::each<3> = 1; n::each<4> = 2; *p = zero<float>; }";
    let ptx = gpuc_tests::ptx("k.cu", text, "");
    for symbol in ["_ZN1n4eachILi3EEE", "_ZN1n4eachILi4EEE", "_Z4zeroIfE"] {
        assert!(ptx.contains(symbol), "{symbol}: {ptx}");
    }
}

#[test]
fn braces_in_a_template_argument_do_not_end_a_declaration() {
    let text = "template <int N, int M = 0> struct A { int v[N]; };
        A<int{3}> on_host() { return {}; }
        A<int{3} + 1> also_on_host() { return {}; }
        template <class T> A<T{2}, 1> __device__ twice(T x) { return {{x, x}}; }
        struct S { template <class T> __device__ A<T{1}> one(T) { return {{7}}; } A<int{1}> host() { return {}; } };
        __global__ void k(int *out) { *out = twice(10).v[1] + S().one(1).v[0]; }";
    assert_result(LATER_ROUTES, "k.cu", text, "i32x1", &[17]);
}

#[test]
fn an_open_angle_in_host_code_hides_no_kernel() {
    let text = "Name <class T __global__ void k() {}\nint main() {} > f() {}";
    assert!(errors("k.cu", text).contains("k.cu:1:"));
}

#[test]
fn an_instance_of_a_kernel_has_no_result_either() {
    for text in [
        "struct S { int a[9]; }; template <class T> __global__ S k(T *) { return {}; } int main() { k<int><<<1, 1>>>(0); }",
        "template <class T> __global__ T k(T *p) { return *p; } template __global__ int k(int *);",
        "template <class T> __global__ auto k(T *p) { return *p; } int main() { k<int><<<1, 1>>>(0); }",
        "template <class T> __global__ void k(T *, ...) {} int main() { k<int><<<1, 1>>>(0); }",
    ] {
        assert!(errors("k.cu", text).contains("a kernel returns `void`"), "{text}");
    }
}

#[test]
fn a_lambda_in_host_code_may_use_the_host() {
    let text = "template <int N> __global__ void k(int *p) { *p = N; }
        void log(int);
        void start(int *p, int n) { auto launch = [&] { log(n); k<2><<<1, 1>>>(p); }; launch(); }";
    assert_eq!(kernels(text, ""), ["_Z1kILi2EEvPi"]);
}

#[test]
fn pragma_once_knows_a_file_by_any_path_and_tells_it_from_a_copy() {
    let header = "#pragma once\n+ 1";
    let text =
        "__global__ void k(int *p) { *p = 0\n#include \"one.h\"\n#include <inc/one.h>\n#include <copy/one.h>\n; }";
    let folder = Folder::with("inc/k.c", text).and("inc/one.h", header).and("copy/one.h", header);
    let output = folder.command("run k.c -I.. i32x1").current_dir(folder.path("inc")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("= 2"), "{output:?}");
}

#[test]
fn a_scale_of_eight_bits_is_a_power_of_two() {
    let text = "#include <cuda_fp8.h>\n__global__ void k(float *p) {
        cudaGridDependencySynchronize();
        int codes[] = {0, 127, 130, 255};
        for (int code : codes) { float x = nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(code)); *p++ = x == x ? x : -1; }
        cudaTriggerProgrammaticLaunchCompletion();
    }";
    let scales = Folder::with("k.cu", text).buffer::<f32>("k.cu -arch sm_90 f32x4", 0);
    assert_eq!(scales, [f32::MIN_POSITIVE / 2.0, 1.0, 8.0, -1.0]);
}

#[test]
fn each_instance_of_a_launcher_discards_its_own_branches() {
    let text = "template <class T> __global__ void fill(T *p) { *p = 1; }
        template <class T> void go(T *p) {
            if constexpr (sizeof(T) == 4) { fill<float><<<1, 1>>>(p); }
            else if constexpr (sizeof(T) == 8) { fill<double><<<1, 1>>>(p); }
        }
        int main() { go<float>(nullptr); go<double>(nullptr); }";
    let code = gpuc_tests::ptx("k.cu", text, "");
    assert!(code.contains(".entry _Z4fillIfEvPT_") && code.contains(".entry _Z4fillIdEvPT_"), "{code}");
}

#[test]
fn an_asm_operand_may_be_a_piece_of_its_text() {
    let text = r#"constexpr char down[] = ".rm"; struct Up { static constexpr const char *mode = ".rp"; };
        __global__ void k(float *o, float x) {
            asm("add%2.f32 %0, %1, 0f33000000;" : "=f"(o[0]) : "f"(x), "C"(down));
            asm("add%2.f32 %0, %1, 0f33000000;" : "=f"(o[1]) : "f"(x), "C"(Up::mode));
        }"#;
    gpuc_tests::assert_result(&["-O3"], "k.cu", text, "f32x2 1", &[1.0, 1.0 + f32::EPSILON]);
}

#[test]
fn the_device_runtime_is_an_error_only_where_a_kernel_reaches_it() {
    let release = "__device__ void release(int *cells) { cudaFree(cells); }\n";
    assert!(!gpuc_tests::ptx("k.cu", &format!("{release}__global__ void k() {{}}"), "").contains("cudaFree"));
    let folder = gpuc_tests::Folder::with("k.cu", format!("{release}__global__ void k(int *p) {{ release(p); }}"));
    let said = folder.gpuc("run k.cu i32x1 --device cpu").stderr;
    assert!(said.contains("k.cu:1: error: `cudaFree` is declared but not defined"), "{said}");
}

#[test]
fn an_object_is_evaluated_even_where_its_member_needs_none() {
    let text = "struct S { __device__ static int seven() { return 7; } };
        __device__ S &touch(S &s, int &n) { ++n; return s; }
        template <class T> __device__ void pop(T *stack, int &n) { stack[--n].~T(); }
        __global__ void k(int *o) {
            S s;
            int (*function)() = &touch(s, o[0]).seven;
            o[1] = function();
            pop(o + 3, o[2]);
            const int fixed = o[0];
            o[3] = [&] { return &fixed; }() == &fixed;
        }";
    gpuc_tests::assert_result(&["-O0", "-O3"], "k.cu", text, "i32x4", &[1, 7, -1, 1]);
}

#[test]
fn a_tile_of_several_warps_works_apart_from_the_others() {
    let text = "#include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        __global__ void k(int *out) {
            __shared__ cg::block_tile_memory<256> memory;
            auto half = cg::tiled_partition<128>(cg::this_thread_block(memory));
            auto quarter = cg::tiled_partition<64>(half);
            int t = threadIdx.x, first = t / 128 * 128, rank = half.thread_rank(), wrong = 0;
            for (int round = 0; round <= t / 64; round++) quarter.sync();
            wrong += cg::reduce(half, (long long)t, cg::plus<long long>()) != 128 * first + 127 * 64;
            wrong += cg::inclusive_scan(half, rank) != rank * (rank + 1) / 2;
            wrong += cg::exclusive_scan(half, rank + 1) != rank * (rank + 1) / 2;
            wrong += half.shfl(t, 77) != first + 77 || quarter.meta_group_rank() != rank / 64;
            wrong += quarter.any(t == 100) != (t / 64 == 1) || half.all(t != 200) != (t < 128);
            wrong += cg::reduce(cg::tiled_partition<32>(quarter), 1, cg::plus<int>()) != 32;
            atomicAdd(out, wrong ? 1000 : 1);
        }";
    assert_result(LATER_ROUTES, "k.cu", text, "--block 256 i32x1", &[256]);
}

#[test]
fn a_kernel_wins_over_a_method_of_its_name() {
    let text = "struct A { __device__ __noinline__ void k(int *p) { *p += 1; } };
        namespace n { __global__ void k(int *p) { *p = 1; A().k(p); } }";
    assert_eq!(Folder::with("k.cu", text).buffer::<i32>("k.cu k i32x1", 0), [2]);
}

#[test]
fn cubins_share_what_several_files_may_define() {
    let folder = Folder::with(
        "a.cu",
        "template <class T> __device__ T twice(T n) { return 2 * n; } template __device__ int twice(int);",
    )
    .and("k.cu", "template <class T> __device__ T twice(T); __global__ void k(int *p) { *p = twice(21); }");
    folder.ok("a.cu --emit cubin -o a.cubin");
    folder.ok("a.cu --emit cubin -o b.cubin");
    folder.ok("k.cu a.cubin b.cubin --emit cubin -o all.cubin");
    assert_eq!(folder.buffer::<i32>("all.cubin k i32x1", 0), [42]);
}

#[test]
fn the_base_of_an_enumeration_may_start_at_the_global_scope() {
    let text = "typedef short Base; enum Kind : ::Base { A }; __global__ void k(int *p) { *p = sizeof(Kind); }";
    assert_result(ALL_ROUTES, "k.cu", text, "i32x1", &[2]);
}
