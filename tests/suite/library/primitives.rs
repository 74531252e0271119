//! The DPX functions, and asynchronous copies.

use gpuc_tests::{ALL_ROUTES, Folder, assert_result};

#[test]
fn dpx_functions_give_what_nvcc_does() {
    let text = "__global__ void k(unsigned *out, unsigned a, unsigned b) {
            bool first, high, low;
            unsigned results[] = {__vibmax_u32(a, b, &first), __vimin3_u32(a, b, 9), __vimax3_s32(a, b, 9), __vimin_s32_relu(a, b),
                __viaddmax_s32(a, b, -20), __viaddmin_u16x2(a, 0x10020, 0x50050), __vimax3_s16x2_relu(a, a, 0x7fff8000),
                __vibmin_s16x2(a, 0x80000000, &high, &low)};
            for (int i = 0; i < 8; i++) out[i] = results[i];
            out[8] = 100 * first + 10 * high + low;
        }";
    let expected = [0xffff_fff0, 5, 9, 0, -11i32 as u32, 0x10, 0x7fff_0000, 0x8000_fff0, 101];
    assert_result(ALL_ROUTES, "k.cu", text, "u32x9 0xfffffff0 5", &expected);
}

#[test]
fn a_pipeline_copies_and_fills_with_zeros() {
    let text = "#include <cuda_pipeline.h>
        __global__ void k(int *data) {
            __shared__ __align__(16) int staged[8];
            for (int i = 0; i < 8; i++) staged[i] = -1;
            __pipeline_memcpy_async(staged, data + 4, 16, 4);
            __pipeline_commit();
            __pipeline_memcpy_async(staged + 4, data + 2, 8);
            __pipeline_memcpy_async(staged + 6, data + 1, 4);
            __pipeline_commit();
            __pipeline_wait_prior(0);
            for (int i = 0; i < 8; i++) data[i] = staged[i];
        }";
    let routes = ["-arch sm_20", "-arch sm_75", "-arch sm_80", "-arch sm_80 -O0"];
    assert_result(&routes, "k.cu", text, "i32x8=iota", &[4, 5, 6, 0, 2, 3, 1, -1]);
}

#[test]
fn a_barrier_needs_independent_thread_scheduling() {
    for ty in ["barrier<cuda::thread_scope_block>", "pipeline_shared_state<cuda::thread_scope_block, 2>"] {
        let folder = Folder::with(
            "k.cu",
            format!("#include <cuda/barrier>\n__global__ void k() {{ __shared__ cuda::{ty} it; }}"),
        );
        folder.ok("k.cu -arch sm_70 -o k.ptx");
        let refusal = folder.gpuc("k.cu -arch sm_61 -o k.ptx --error-format short").stderr;
        assert!(refusal.starts_with("k.cu:2:") && refusal.contains("need sm_70"), "{refusal}");
    }
}
