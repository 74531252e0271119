//! Which header a name finds, and the macros that a source starts with. The values are nvcc's with gcc 12.

use gpuc_tests::{Folder, errors};

#[track_caller]
fn holds(name: &str, flags: &str, includes: &str, condition: &str) {
    let text = format!("{includes}\n#if !({condition})\n#error wrong\n#endif\n");
    Folder::with(name, text).ok(&format!("check {name} {flags}"));
}

#[test]
fn the_hosts_compiler_is_described() {
    holds("k.c", "", "", "__GNUC__ == 12 && __x86_64__ && __linux__ && !defined __GLIBC__ && !defined __cplusplus");
    holds("k.c", "", "#include <stdint.h>", "__WORDSIZE == 64 && __GLIBC__ == 2 && !defined BYTE_ORDER");
    holds("k.c", "-m32", "#include <endian.h>", "__WORDSIZE == 32 && __i386__ && BYTE_ORDER == LITTLE_ENDIAN");
    holds("k.cu", "", "", "__NVCC__ && __GNUG__ && __BYTE_ORDER != __BIG_ENDIAN && !defined CUDA_VERSION");
    holds(
        "k.cu",
        "-abi windows",
        "",
        "_WIN32 && _WIN64 && _MSC_VER && _M_X64 && !defined __GNUC__ && !defined __GLIBC__",
    );
    holds("k.cu", "-U__GNUC__", "", "!defined __GNUC__");
}

#[test]
fn the_language_and_the_target_are_described() {
    holds("k.cu", "", "", "__cplusplus == 201703L && __cpp_constexpr == 201603L && !defined __cpp_concepts");
    holds("k.cu", "", "", "__has_cpp_attribute(nodiscard) >= 201603 && !__has_cpp_attribute(packed)");
    holds("k.cu", "-arch sm_90a", "", "__CUDA_ARCH_FEAT_SM90_ALL && __CUDA_ARCH_SPECIFIC__ == 900");
    holds("k.cu", "-arch sm_100f", "", "__CUDA_ARCH_FAMILY_SPECIFIC__ == 1000 && !defined __CUDA_ARCH_SPECIFIC__");
    holds("k.cu", "-arch sm_90", "", "!defined __CUDA_ARCH_FEAT_SM90_ALL && !defined __CUDA_ARCH_FAMILY_SPECIFIC__");
}

#[test]
fn a_missing_header_is_an_error_unless_only_a_host_can_use_it() {
    for include in ["<config.h>", "\"config.h\"", "<cub/cub.cuh>", "<sys/config.h>"] {
        assert!(
            errors("k.cu", &format!("#include {include}")).starts_with("k.cu:1:1: error: cannot find"),
            "{include}"
        );
    }
    let includes = "#include <vector>\n#include <windows.h>\n#include \"cudnn.h\"\n#include <cuda/barrier>";
    holds("k.cu", "", includes, "__has_include(<vector>) && !__has_include(<windows.h>) && !__has_include(<config.h>)");
}

#[test]
fn the_users_header_wins_over_a_built_in_one_and_a_toolkits_does_not() {
    let folder = Folder::with("k.cu", "#include <math_constants.h>\n__global__ void k(float *o) { *o = CUDART_PI_F; }")
        .and("own/math_constants.h", "#define CUDART_PI_F 3")
        .and("wrapper/math_constants.h", "#include_next <math_constants.h>")
        .and("toolkit/math_constants.h", "#error not read")
        .and("toolkit/driver_types.h", "");
    let pi = |flags: &str| folder.buffer::<f32>(&format!("k.cu f32x1 {flags}"), 0)[0];
    assert_eq!([pi("-I own"), pi("-I toolkit -I own"), pi("-I wrapper -I own")], [3.0; 3]);
    assert_eq!([pi(""), pi("-I toolkit"), pi("-I wrapper")], [std::f32::consts::PI; 3]);
}

#[test]
fn a_toolkits_libraries_win_over_the_built_in_ones() {
    let text = "#include <cuda_fp16.h>\n#include <cuda/barrier>\n__global__ void k(int *o) { *o = HALF + cuda::own; }";
    let folder = Folder::with("k.cu", text)
        .and("toolkit/cuda_fp16.h", "#include \"vector_types.h\"\n#define HALF int2{40, 0}.x")
        .and("toolkit/cuda/barrier", "namespace cuda { const int own = 2; }")
        .and("toolkit/vector_types.h", "#error not read")
        .and("toolkit/driver_types.h", "")
        .and("mixed.cu", "#include <cuda/barrier>\n__global__ void k() { cuda::make_pipeline(); }");
    assert_eq!(folder.buffer::<i32>("k.cu i32x1 -I toolkit", 0), [42]);
    folder.ok("check mixed.cu");
    assert!(folder.gpuc("check mixed.cu -I toolkit").stderr.contains("make_pipeline"));
}

#[test]
fn statements_are_chosen_by_the_target() {
    let text = "#include <nv/target>
        __global__ void k(int *o) {
            NV_IF_TARGET(NV_IS_DEVICE, o[0] = 1;)
            NV_IF_TARGET(NV_IS_HOST, (unknown();), (int a = 1, b = 1; o[1] = a + b;))
            NV_IF_ELSE_TARGET(NV_HAS_FEATURE_SM_90a, o[2] = 3;, (NV_IF_TARGET(NV_IS_EXACTLY_SM_80, (o[2] = 4;))))
            NV_DISPATCH_TARGET(NV_PROVIDES_SM_90, (o[3] = 5;), NV_PROVIDES_SM_80, (o[3] = 6;), NV_IS_HOST, (o[3] = 7;))
        }";
    let folder = Folder::with("k.cu", text);
    let chosen = |arch: &str| folder.buffer::<i32>(&format!("k.cu i32x4 -arch {arch}"), 0);
    assert_eq!([chosen("sm_75"), chosen("sm_80"), chosen("sm_90a")], [[1, 2, 0, 0], [1, 2, 4, 6], [1, 2, 3, 5]]);
}
