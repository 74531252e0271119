//! The maths library and the CUDA C++ libraries. `tests/outside/maths.py` holds the maths to its error bounds.

mod halves;
mod primitives;

use gpuc_tests::{ALL_ROUTES, LATER_ROUTES, assert_result};

#[test]
fn exact_functions_give_what_c_requires() {
    let text = "#include <math.h>
        __global__ void k(double *out, double one) {
            int exponent, quotient;
            double whole, results[] = {
                frexp(one * 0x1p-1070, &exponent), exponent, ldexp(1.5 * one, -1074), modf(-2.75 * one, &whole), whole,
                remquo(-29 * one, 3, &quotient), quotient, round(0.49999999999999994 * one), round(-2.5 * one),
                nextafter(one, 2) - 1, pow(-2 * one, 3), fmodf(1e30f * one, 7), cbrt(-27 * one), ilogb(one / 3),
            };
            for (int i = 0; i < 14; i++) out[i] = results[i];
        }";
    let expected = [
        0.5,
        -1069.0,
        1e-323,
        -0.75,
        -2.0,
        1.0,
        -2.0,
        0.0,
        -3.0,
        f64::EPSILON,
        -8.0,
        (1e30f32 % 7.0).into(),
        -3.0,
        -2.0,
    ];
    assert_result(ALL_ROUTES, "k.c", text, "f64x14 1", &expected);
}

#[test]
fn integer_intrinsics_follow_their_documentation() {
    let text = "__global__ void k(unsigned *out, unsigned x) {
            unsigned results[] = {__popc(x), __clz(x), __ffs(x), __brev(x), __umulhi(x, x), __byte_perm(x, 0xaabbccdd, 0x4c03),
                __funnelshift_l(x, 1, 36), __vaddus4(x, 0xf0f0f0f0), __vsadu4(x, 0), __usad(3, x, 1), __hadd(-3, -4)};
            for (int i = 0; i < 11; i++) out[i] = results[i];
        }";
    let expected = [
        7,
        3,
        7,
        0x022c_0448,
        (0x1220_3440u64.pow(2) >> 32) as u32,
        0xdddd_4012,
        0x11,
        0xffff_ffff,
        0xa6,
        0x1220_343e,
        -4i32 as u32,
    ];
    assert_result(ALL_ROUTES, "k.cu", text, "u32x11 0x12203440", &expected);
}

#[test]
fn eight_bit_floats_round_to_even_and_saturate() {
    let text = "#include <cuda_fp8.h>
        __global__ void k(float *out, float one) {
            out[0] = (float)__nv_fp8_e4m3(17 * one), out[1] = (float)__nv_fp8_e4m3(17.000000001 * one);
            out[2] = (float)__nv_fp8_e4m3(-1000 * one), out[3] = (float)__nv_fp8_e4m3(3 * one / 1024);
            out[4] = (float)__nv_fp8_e5m2(one / 0), out[5] = __nv_cvt_float_to_fp8(1e6f * one, __NV_NOSAT, __NV_E5M2);
            out[6] = ((float4)__nv_fp8x4_e5m2(make_float4(one, 2, 3, 11 * one))).w;
            out[7] = (unsigned char)__nv_fp8_e4m3(half(300 * one));
        }";
    let expected = [16f32, 18.0, -448.0, 1.0 / 256.0, 57344.0, 124.0, 12.0, 255.0];
    assert_result(&["-O3", "-O0", "-arch sm_20"], "k.cu", text, "f32x8 1", &expected);
}

#[test]
fn halves_round_once_on_every_architecture() {
    let text = "#include <cuda_bf16.h>
        __global__ void k(float *out, float one) {
            half a = 2049 * one, b = 2049.0000001 * one;
            half2 pair = __floats2half2_rn(one, 3) * make_half2(a, a) + __float2half2_rn(4);
            nv_bfloat16 c = 257 * one;
            out[0] = a, out[1] = b, out[2] = pair.x, out[3] = pair.y, out[4] = c, out[5] = __float2bfloat16_ru(257 * one);
            out[6] = __hfma(c, c, nv_bfloat16(257 * one)), out[7] = (int)-a + (a < b);
            __shared__ half cells[2];
            cells[0] = 1, cells[1] = 2;
            atomicAdd(cells + 1, a);
            out[8] = cells[0] + cells[1] - a;
        }";
    let routes = ["-O3", "-O0", "-arch sm_20", "-arch sm_90"];
    let expected = [2048f32, 2050.0, 2052.0, 6148.0, 256.0, 258.0, 65536.0, -2047.0, 4.0];
    assert_result(&routes, "k.cu", text, "f32x9 1", &expected);
}

#[test]
fn tiles_and_coalesced_groups_reduce_and_scan() {
    let text = "#include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        __device__ int size_of(cg::thread_group group) { group.sync(); return group.size(); }
        __global__ void k(int *out) {
            auto block = cg::this_thread_block();
            cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
            int me = block.thread_rank(), found = cg::reduce(tile, (double)me, cg::plus<double>()) + tile.meta_group_rank();
            auto side = cg::binary_partition(cg::tiled_partition<32>(block), me % 3 == 0);
            found += 1000 * cg::exclusive_scan(side, 1) + size_of(block) + size_of(cg::tiled_partition(block, 4));
            out[me] = found + cg::reduce(side, me, cg::greater<int>());
        }";
    let expected: Vec<i32> = (0..64)
        .map(|me| {
            let side = || (me & !31..(me & !31) + 32).filter(move |other| (other % 3 == 0) == (me % 3 == 0));
            let earlier = side().filter(|&other| other < me).count() as i32;
            (me & !7..(me & !7) + 8).sum::<i32>() + me / 8 + 1000 * earlier + 68 + side().max().unwrap()
        })
        .collect();
    assert_result(LATER_ROUTES, "k.cu", text, "--block 64 i32x64", &expected);
}

#[test]
fn a_warp_multiplies_matrices() {
    let text = "#include <mma.h>
        using namespace nvcuda;
        __global__ void k(float *out) {
            __shared__ __align__(32) half left[256], right[256];
            for (int i = threadIdx.x; i < 256; i += 32) left[i] = i % 7, right[i] = i % 5;
            __syncwarp();
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
            wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
            wmma::fill_fragment(c, 1.0f);
            wmma::load_matrix_sync(a, left, 16);
            wmma::load_matrix_sync(b, right, 16);
            wmma::mma_sync(c, a, b, c);
            for (int i = 0; i < c.num_elements; i++) c.x[i] *= 2;
            wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
        }";
    let cell = |at: i32| (0..16).map(|k| (at / 16 * 16 + k) % 7 * ((at % 16 * 16 + k) % 5)).sum::<i32>();
    let expected: Vec<f32> = (0..256).map(|at| 2.0 * (cell(at) + 1) as f32).collect();
    assert_result(LATER_ROUTES, "k.cu", text, "--block 32 f32x256", &expected);
}

#[test]
fn a_fetch_takes_its_type_from_the_texel() {
    let text = "__global__ void k(float *out, cudaTextureObject_t t, cudaSurfaceObject_t s) {
            out[0] = tex2D<float4>(t, 1, 2).w + tex1Dfetch<unsigned char>(t, 3) + tex2DLod<short2>(t, 1, 2, 3).y;
            surf2Dwrite(surf2Dread<uchar4>(s, 4, 5), s, 0, 0, cudaBoundaryModeClamp);
        }";
    let ptx = gpuc_tests::ptx("k.cu", text, "");
    for opcode in [
        "tex.2d.v4.f32.f32",
        "tex.1d.v4.u32.s32",
        "tex.level.2d.v4.s32.f32",
        "suld.b.2d.b32.trap",
        "sust.b.2d.b32.clamp",
    ] {
        assert!(ptx.contains(opcode), "{opcode} in {ptx}");
    }
}

#[test]
fn traits_limits_and_hinted_accesses_work_on_any_type() {
    let text = "#include <type_traits>
        template <class T> __device__ std::enable_if_t<std::is_integral_v<T>, int> kind(T) { return 1; }
        template <class T> __device__ std::enable_if_t<!std::is_integral_v<T>, int> kind(T) { return 2; }
        __global__ void k(int *out) {
            int4 four = __ldcs((int4 *)out);
            std::swap(four.x, four.w);
            __stcg((int4 *)out, four);
            __stcs(out + 4, kind(1.0) * 10 + kind('a') + std::numeric_limits<short>::min() + __ldg(out + 5));
        }";
    assert_result(ALL_ROUTES, "k.cu", text, "i32x6=iota", &[3, 1, 2, 0, 26 - 32768, 5]);
}

#[test]
fn bessel_functions_of_large_arguments_and_orders_agree_with_mpmath() {
    let text = "__global__ void k(double *out) {
            double results[] = {j0(30), j1(-40), y0(100), y1(26), jn(5, 2), jn(7, -30), jn(40, 33), yn(3, 9)};
            for (int i = 0; i < 8; i++) out[i] = results[i];
        }";
    let expected = [
        -0.08636798358104021,
        -0.126038318037585,
        -0.07724431336508315,
        -0.15579655322960265,
        0.007039629755871685,
        -0.1451851895723283,
        0.004058987686471918,
        -0.2050948781187796,
    ];
    for (found, expected) in
        gpuc_tests::Folder::with("k.c", text).buffer::<f64>("k.c f64x8", 0).into_iter().zip(expected)
    {
        assert!((found - expected).abs() < 1e-14, "{found} is not {expected}");
    }
}

#[test]
fn a_hinted_copy_moves_whole_words_and_every_size() {
    let text = "template <class T> __device__ void copy(char *to, char *from) { __stcs((T *)to, __ldcs((T *)from)); }
        __global__ void wide(int4 *p) { __stcs(p, __ldcs(p + 1)); }
        __global__ void k(char *p) { copy<char>(p, p + 15); copy<short>(p + 2, p + 12); copy<double>(p + 8, p); }";
    assert!(!gpuc_tests::ptx("k.cu", text, "-e wide").contains("sh"));
    assert_result(LATER_ROUTES, "k.cu", text, "k u8x16=iota", &[[15u8, 1, 12, 13, 4, 5, 6, 7]; 2].concat());
}
