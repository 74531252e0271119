/* Half precision and bfloat16 on the host. Each operation is done in `double` and rounded once, which gives the
   device's result. */
#ifndef __GPUC_HALF_H
#define __GPUC_HALF_H
#pragma GCC system_header

#include <string.h>
#include <vector_functions.h>

struct __half_raw { unsigned short x; };
struct __nv_bfloat16_raw { unsigned short x; };
struct __attribute__((aligned(4))) __half2_raw { unsigned short x, y; };
struct __attribute__((aligned(4))) __nv_bfloat162_raw { unsigned short x, y; };

#ifdef __cplusplus
enum __gpuc_rounding { __gpuc_rn, __gpuc_rz, __gpuc_rd, __gpuc_ru };

inline long double __gpuc_whole(long double x, __gpuc_rounding mode) {
    long double down = __builtin_floorl(x), rest = x - down;
    bool is_up = mode == __gpuc_rn ? rest > 0.5L || (rest == 0.5L && __builtin_fmodl(down, 2) != 0)
                                   : rest > 0 && (mode == __gpuc_ru || (mode == __gpuc_rz && x < 0));
    return down + is_up;
}

/* The bits of the float of 16 bits, of which `fraction` are its fraction. */
inline unsigned short __gpuc_narrowed(long double x, int fraction, __gpuc_rounding mode) {
    if (x != x) return 0x7fff;
    int infinity = 0x7fff >> fraction << fraction, least = 2 - (1 << (14 - fraction)), sign = __builtin_signbit(x) ? 0x8000 : 0;
    if (__builtin_isinf(x) || x == 0) return sign | (x == 0 ? 0 : infinity);
    int exponent = __builtin_ilogbl(x) < least ? least : __builtin_ilogbl(x);
    /* A carry out of the fraction goes into the exponent, as it should. */
    int bits = ((exponent - least) << fraction) + (int)__builtin_fabsl(__gpuc_whole(__builtin_scalbnl(x, fraction - exponent), mode));
    bool may_be_infinite = mode == __gpuc_rn || mode == (sign ? __gpuc_rd : __gpuc_ru);
    return sign | (bits < infinity ? bits : infinity - !may_be_infinite);
}

inline float __gpuc_widened(unsigned short bits, int fraction) {
    int field = (bits & 0x7fff) >> fraction, rest = bits & ((1 << fraction) - 1), least = 2 - (1 << (14 - fraction));
    float size = field == 0x7fff >> fraction ? (rest ? __builtin_nanf("") : __builtin_inff())
                 : __builtin_scalbnf(field ? rest | 1 << fraction : rest, least + (field ? field - 1 : 0) - fraction);
    return bits & 0x8000 ? -size : size;
}

/* A conversion to an integer saturates, and gives what the device does for a NaN. */
template <class T> inline T __gpuc_saturated(long double x) {
    const bool is_signed = T(-1) < T(0);
    const T most = T(~0ull >> (64 - 8 * sizeof(T) + is_signed)), least = is_signed ? T(-most - 1) : T(0);
    if (x != x) return sizeof(T) == 8 ? T(1ull << 63) : T(0);
    return x <= least ? least : x >= most ? most : T(x);
}

#define __GPUC_FOR_INTEGERS(EACH, H, N, F) \
    EACH(H, N, F, short, short) EACH(H, N, F, ushort, unsigned short) EACH(H, N, F, int, int) EACH(H, N, F, uint, unsigned) \
    EACH(H, N, F, ll, long long) EACH(H, N, F, ull, unsigned long long)

#define __GPUC_INTEGER_MEMBERS(H, N, F, S, T) \
    H(T x) : __x(__gpuc_narrowed(x, F, __gpuc_rn)) {} \
    operator T() const { return __gpuc_saturated<T>((float)*this); }

#define __GPUC_CLASSES(H, N, F, OTHER) \
    struct H { \
        unsigned short __x; \
        H() = default; \
        constexpr H(const H##_raw &raw) : __x(raw.x) {} \
        H(float x) : __x(__gpuc_narrowed(x, F, __gpuc_rn)) {} \
        H(double x) : __x(__gpuc_narrowed(x, F, __gpuc_rn)) {} \
        explicit H(const OTHER &x); \
        __GPUC_FOR_INTEGERS(__GPUC_INTEGER_MEMBERS, H, N, F) \
        __GPUC_INTEGER_MEMBERS(H, N, F, , long) \
        __GPUC_INTEGER_MEMBERS(H, N, F, , unsigned long) \
        operator float() const { return __gpuc_widened(__x, F); } \
        operator bool() const { return __x & 0x7fff; } \
        operator char() const { return __gpuc_saturated<char>((float)*this); } \
        operator signed char() const { return __gpuc_saturated<signed char>((float)*this); } \
        operator unsigned char() const { return __gpuc_saturated<unsigned char>((float)*this); } \
        operator H##_raw() const { return {__x}; } \
    }; \
    struct __attribute__((aligned(4))) H##2 { \
        H x, y; \
        H##2() = default; \
        constexpr H##2(const H &x, const H &y) : x(x), y(y) {} \
        H##2(const H##2_raw &raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {} \
        operator H##2_raw() const { return {x.__x, y.__x}; } \
    };

#define __GPUC_INTEGER_ROUNDING(H, N, F, S, T, R) \
    inline H __##S##2##N##_##R(T x) { return H##_raw{__gpuc_narrowed(x, F, __gpuc_##R)}; } \
    inline T __##N##2##S##_##R(H x) { return __gpuc_saturated<T>(__gpuc_whole((float)x, __gpuc_##R)); }
#define __GPUC_INTEGER_CONVERSIONS(H, N, F, S, T) \
    __GPUC_INTEGER_ROUNDING(H, N, F, S, T, rn) __GPUC_INTEGER_ROUNDING(H, N, F, S, T, rz) \
    __GPUC_INTEGER_ROUNDING(H, N, F, S, T, rd) __GPUC_INTEGER_ROUNDING(H, N, F, S, T, ru)

#define __GPUC_ROUNDING(H, N, F, R) \
    inline H __float2##N##_##R(float x) { return H##_raw{__gpuc_narrowed(x, F, __gpuc_##R)}; }

#define __GPUC_ARITHMETIC(H, SIGN, NAME, PAIR_NAME) \
    inline H NAME(H a, H b) { return (double)(float)a SIGN (double)(float)b; } \
    inline H##2 PAIR_NAME(H##2 a, H##2 b) { return {NAME(a.x, b.x), NAME(a.y, b.y)}; } \
    inline H operator SIGN(const H &a, const H &b) { return NAME(a, b); } \
    inline H##2 operator SIGN(const H##2 &a, const H##2 &b) { return PAIR_NAME(a, b); } \
    inline H &operator SIGN##=(H &a, const H &b) { return a = NAME(a, b); } \
    inline H##2 &operator SIGN##=(H##2 &a, const H##2 &b) { return a = PAIR_NAME(a, b); }

#define __GPUC_VARIANTS(H, NAME) \
    inline H NAME##_rn(H a, H b) { return NAME(a, b); } \
    inline H##2 NAME##2_rn(H##2 a, H##2 b) { return NAME##2(a, b); } \
    inline H NAME##_sat(H a, H b) { return __builtin_fminf(__builtin_fmaxf(NAME(a, b), 0), 1); } \
    inline H##2 NAME##2_sat(H##2 a, H##2 b) { return {NAME##_sat(a.x, b.x), NAME##_sat(a.y, b.y)}; }

#define __GPUC_TEST(H, NAME, TEST) \
    inline bool __h##NAME(H a, H b) { float x = a, y = b; return TEST; } \
    inline bool __hb##NAME##2(H##2 a, H##2 b) { return __h##NAME(a.x, b.x) && __h##NAME(a.y, b.y); } \
    inline H##2 __h##NAME##2(H##2 a, H##2 b) { return {H(+__h##NAME(a.x, b.x)), H(+__h##NAME(a.y, b.y))}; } \
    inline unsigned __h##NAME##2_mask(H##2 a, H##2 b) { return __h##NAME(a.x, b.x) * 0xffffu | __h##NAME(a.y, b.y) * 0xffff0000u; }
#define __GPUC_COMPARISON(H, SIGN, NAME) \
    inline bool operator SIGN(const H &a, const H &b) { return __h##NAME(a, b); } \
    inline bool operator SIGN(const H##2 &a, const H##2 &b) { return __hb##NAME##2(a, b); }

#define __GPUC_EXTREME(H, NAME) \
    inline H __h##NAME(H a, H b) { return __builtin_f##NAME##f(a, b); } \
    inline H __h##NAME##_nan(H a, H b) { return __hisnan(a) || __hisnan(b) ? H(H##_raw{0x7fff}) : __h##NAME(a, b); } \
    inline H##2 __h##NAME##2(H##2 a, H##2 b) { return {__h##NAME(a.x, b.x), __h##NAME(a.y, b.y)}; } \
    inline H##2 __h##NAME##2_nan(H##2 a, H##2 b) { return {__h##NAME##_nan(a.x, b.x), __h##NAME##_nan(a.y, b.y)}; }

#define __GPUC_SIDE(H, N, SIDE, PART) \
    inline H __##SIDE##2##N(H##2 v) { return v.PART; } \
    inline float __##SIDE##2float(H##2 v) { return v.PART; } \
    inline H##2 __##SIDE##2##N##2(H##2 v) { return {v.PART, v.PART}; } \
    inline H##2 __##SIDE##s2##N##2(H##2 a, H##2 b) { return {a.PART, b.PART}; }

#define __GPUC_FUNCTIONS(H, N, F, OTHER) \
    inline H::H(const OTHER &x) : H((float)x) {} \
    inline H __ushort_as_##N(unsigned short bits) { return H##_raw{bits}; } \
    inline H __short_as_##N(short bits) { return H##_raw{(unsigned short)bits}; } \
    inline unsigned short __##N##_as_ushort(H x) { return x.__x; } \
    inline short __##N##_as_short(H x) { return (short)x.__x; } \
    inline H __float2##N(float x) { return x; } \
    inline H __double2##N(double x) { return x; } \
    inline float __##N##2float(H x) { return x; } \
    inline signed char __##N##2char_rz(H x) { return x; } \
    inline unsigned char __##N##2uchar_rz(H x) { return x; } \
    inline H##2 make_##N##2(H x, H y) { return {x, y}; } \
    inline H##2 __halves2##N##2(H x, H y) { return {x, y}; } \
    inline H##2 __##N##2##N##2(H x) { return {x, x}; } \
    inline H##2 __floats2##N##2_rn(float x, float y) { return {H(x), H(y)}; } \
    inline H##2 __float2##N##2_rn(float x) { return {H(x), H(x)}; } \
    inline H##2 __float22##N##2_rn(float2 v) { return {H(v.x), H(v.y)}; } \
    inline float2 __##N##22float2(H##2 v) { return make_float2(v.x, v.y); } \
    inline H##2 __lowhigh2highlow(H##2 v) { return {v.y, v.x}; } \
    inline bool __hisnan(H x) { return (float)x != (float)x; } \
    inline int __hisinf(H x) { return !__builtin_isinf((float)x) ? 0 : (float)x < 0 ? -1 : 1; } \
    inline H __hneg(H x) { return __ushort_as_##N(x.__x ^ 0x8000); } \
    inline H __habs(H x) { return __ushort_as_##N(x.__x & 0x7fff); } \
    inline H##2 __hneg2(H##2 v) { return {__hneg(v.x), __hneg(v.y)}; } \
    inline H##2 __habs2(H##2 v) { return {__habs(v.x), __habs(v.y)}; } \
    inline H##2 __hisnan2(H##2 v) { return {H(+__hisnan(v.x)), H(+__hisnan(v.y))}; } \
    inline H operator+(const H &a) { return a; } \
    inline H operator-(const H &a) { return __hneg(a); } \
    inline H##2 operator+(const H##2 &a) { return a; } \
    inline H##2 operator-(const H##2 &a) { return __hneg2(a); } \
    __GPUC_FOR_INTEGERS(__GPUC_INTEGER_CONVERSIONS, H, N, F) \
    __GPUC_ROUNDING(H, N, F, rn) __GPUC_ROUNDING(H, N, F, rz) __GPUC_ROUNDING(H, N, F, rd) __GPUC_ROUNDING(H, N, F, ru) \
    __GPUC_SIDE(H, N, low, x) __GPUC_SIDE(H, N, high, y) \
    __GPUC_ARITHMETIC(H, +, __hadd, __hadd2) __GPUC_ARITHMETIC(H, -, __hsub, __hsub2) \
    __GPUC_ARITHMETIC(H, *, __hmul, __hmul2) __GPUC_ARITHMETIC(H, /, __hdiv, __h2div) \
    __GPUC_VARIANTS(H, __hadd) __GPUC_VARIANTS(H, __hsub) __GPUC_VARIANTS(H, __hmul) \
    __GPUC_EXTREME(H, min) __GPUC_EXTREME(H, max) \
    __GPUC_TEST(H, eq, x == y) __GPUC_TEST(H, ne, x < y || x > y) __GPUC_TEST(H, lt, x < y) __GPUC_TEST(H, le, x <= y) \
    __GPUC_TEST(H, gt, x > y) __GPUC_TEST(H, ge, x >= y) __GPUC_TEST(H, equ, !(x < y || x > y)) __GPUC_TEST(H, neu, x != y) \
    __GPUC_TEST(H, ltu, !(x >= y)) __GPUC_TEST(H, leu, !(x > y)) __GPUC_TEST(H, gtu, !(x <= y)) __GPUC_TEST(H, geu, !(x < y)) \
    __GPUC_COMPARISON(H, ==, eq) __GPUC_COMPARISON(H, !=, neu) __GPUC_COMPARISON(H, <, lt) \
    __GPUC_COMPARISON(H, <=, le) __GPUC_COMPARISON(H, >, gt) __GPUC_COMPARISON(H, >=, ge) \
    inline H &operator++(H &a) { return a += H(1); } \
    inline H &operator--(H &a) { return a -= H(1); } \
    inline H operator++(H &a, int) { H old = a; ++a; return old; } \
    inline H operator--(H &a, int) { H old = a; --a; return old; }

struct __nv_bfloat16;
__GPUC_CLASSES(__half, half, 10, __nv_bfloat16)
__GPUC_CLASSES(__nv_bfloat16, bfloat16, 7, __half)
__GPUC_FUNCTIONS(__half, half, 10, __nv_bfloat16)
__GPUC_FUNCTIONS(__nv_bfloat16, bfloat16, 7, __half)

typedef __half half, __nv_half;
typedef __half2 half2, __nv_half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif
#endif
