/* The host's floats of eight bits. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <cuda_fp8.h>
#elif !defined(__GPUC_HOST_CUDA_FP8_H)
#define __GPUC_HOST_CUDA_FP8_H
#pragma GCC system_header
#include <cuda_bf16.h>
#pragma gpuc definitions cuda_fp8.h

static inline int __gpuc_clamped(int x, int least, int most) { return x < least ? least : x > most ? most : x; }
static inline unsigned short __gpuc_half_rn(float x) { return __half_as_ushort(x); }
static inline unsigned short __gpuc_bfloat16_rn(float x) { return __bfloat16_as_ushort(x); }
static inline float __gpuc_from_half(unsigned short bits) { return __ushort_as_half(bits); }
static inline float __gpuc_from_bfloat16(unsigned short bits) { return __ushort_as_bfloat16(bits); }
static inline unsigned __gpuc_least(unsigned x, unsigned y) { return x < y ? x : y; }
static inline unsigned __float_as_uint(float x) { unsigned bits; memcpy(&bits, &x, 4); return bits; }
static inline float __uint_as_float(unsigned bits) { float x; memcpy(&x, &bits, 4); return x; }
static inline unsigned __float2uint_rn(float x) { return __gpuc_saturated<unsigned>(__builtin_rint(x)); }
static inline int __float2int_rz(float x) { return __gpuc_saturated<int>(x); }
static inline unsigned __float2uint_rz(float x) { return __gpuc_saturated<unsigned>(x); }
static inline long long __float2ll_rz(float x) { return __gpuc_saturated<long long>(x); }
static inline unsigned long long __float2ull_rz(float x) { return __gpuc_saturated<unsigned long long>(x); }

/* A float from which rounding to fewer bits gives what rounding `x` would. */
static inline float __gpuc_to_odd(double x) {
    float nearest = (float)x;
    if (nearest == x || x != x) return nearest;
    return __uint_as_float((__float_as_uint(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x))) | 1);
}

#pragma push_macro("min")
#undef min
#define min __gpuc_least
#pragma gpuc definitions cuda/fp8.cu
#pragma pop_macro("min")
#endif
