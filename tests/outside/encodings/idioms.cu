// Code for which ptxas joins several PTX instructions into one, or uses its rarer kinds of control flow.
// Each computation is made twice: from values that vary by thread, and from values that a warp shares.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef unsigned u;
typedef unsigned long long w;
__constant__ int table[256];
__constant__ double doubles[32];

__device__ int pack_bytes(float x, float y) {
    int packed;
    asm("{ .reg .s32 a, b; cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2; cvt.pack.sat.s8.s32.b32 %0, a, b, 0; }"
        : "=r"(packed) : "f"(x), "f"(y));
    return packed;
}

__device__ float add_half(float x, float y, float z) {
#if __CUDA_ARCH__ >= 1000
    asm("{ .reg .b16 a, b; mov.b32 {a, b}, %1; add.f32.f16 %0, a, %0; fma.rn.f32.f16 %0, a, b, %0; }"
        : "+f"(x) : "r"(__float_as_uint(y + z)));
#endif
    return x;
}

// Each result is an index, which is where ptxas likes uniform registers best.
__device__ __forceinline__ void compute(volatile int *out, int a, int b, int c, w wide, w other, float x, float y) {
    int k = 0;
#define KEEP(value) out[(value)] = k++;
    KEEP(abs(a)) KEEP(__mulhi(a, b)) KEEP(__umulhi(a, 77)) KEEP(a / 7) KEEP(a % b) KEEP((u)a / 10 + c)
    KEEP(max(max(a, b), c)) KEEP(min(min((u)a, (u)b), 9u)) KEEP(max(a + b, c)) KEEP(max(min(a, b), 0))
    KEEP(__vadd2(a, b)) KEEP(__vsub2(a, b)) KEEP(__vaddss2(a, b)) KEEP(__vadd4(a, b)) KEEP(__vmaxs2(a, b))
    KEEP(__vabsdiffu4(a, b)) KEEP(__vsadu4(a, b)) KEEP(__vminu4(a, c)) KEEP(__vimax3_s16x2(a, b, c))
    KEEP(__viaddmin_s16x2_relu(a, b, c)) KEEP(__dp4a(a, b, c)) KEEP(__byte_perm(a, b, c)) KEEP(__clz(a) + __ffs(b))
    bool first, second;
    KEEP(__vibmax_s16x2(a, b, &first, &second)) KEEP(first + 2 * second) KEEP(__vibmin_s32(a, c, &first)) KEEP(first)
    KEEP(a > b ? wide : other) KEEP(a > c ? wide : 5) KEEP(wide < other) KEEP(min(wide, other)) KEEP(wide + other + a)
    KEEP(wide >> c) KEEP(wide * other) KEEP(wide + ((long long)a << 3)) KEEP((a >> 3) + b) KEEP(((u)a >> 31) + b)
    KEEP((a < 0) != (b < 0) ? c : 3) KEEP(a < 0 && b > 4 ? c : 1) KEEP((a ^ b) < 0 || c == 2 ? b : 7)
    KEEP((a < 0) ^ (b < 0) ^ (c < 0) ? a : b) KEEP(table[a & 255]) KEEP((int)doubles[b & 31])
    KEEP((int)fminf(x, y)) KEEP(__float_as_int(x < y ? 1.0f : 0.0f)) KEEP((int)fmaf(x, y, 2)) KEEP((int)(floorf(x) * y))
    KEEP(__half_as_short(__float2half(x))) KEEP((int)__half2float(__short_as_half(a))) KEEP((int)((float)b * x))
    KEEP((int)fmaxf(fmaxf(x, y), __int_as_float(c))) KEEP(pack_bytes(x, y)) KEEP((int)add_half(x, y, 3))
    __half2 h = __floats2half2_rn(x, y), g = *(__half2 *)&a, most = __hmax2(__hmax2(h, g), *(__half2 *)&b);
    KEEP(*(int *)&most) KEEP(__bfloat16_as_short(__float2bfloat16(x))) KEEP((int)clock()) KEEP(clock64())
    switch (a) {
    case 0: KEEP(b) break;
    case 1: KEEP(c) KEEP(3) break;
    case 2: __syncwarp(); break;
    case 3: KEEP(b * c) break;
    case 4: __nanosleep(b); break;
    case 5: atomicAdd((int *)out, 1); break;
    case 6: __threadfence(); break;
    case 7: KEEP(wide) break;
    case 8: __prof_trigger(3); break;
    }
}

extern "C" __global__ void varying(int *out, const int *in, const w *wide, const float *real) {
    int i = threadIdx.x;
    compute(out, in[i], in[i + 32], in[i + 64], wide[i], wide[i + 32], real[i], real[i + 32]);
}

extern "C" __global__ void uniform(int *out, int a, int b, int c, w wide, w other, float x, float y) {
    compute(out, a + blockIdx.x, b ^ blockIdx.y, c + blockIdx.z, wide + a, other - b, x * y, y + x);
}

__noinline__ __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__noinline__ __device__ int vote(int n) { return __ballot_sync(n, n > 1) + __syncthreads_count(n); }
__device__ int (*routines[])(int) = {fibonacci, vote};

extern "C" __global__ void calls(int *out, int n) {
    __shared__ int counter;
    int stack[40], *heap = (int *)malloc(n);
    stack[n / 2] = routines[out[threadIdx.x]](n) + routines[n](n) + fibonacci(n) + atomicAdd(&counter, 1);
    printf("%d %p", stack[out[1]], heap);
    assert(n);
}
