// Floats of eight bits. They are only stored and converted, and the conversions are done in integers on every chip.
#pragma header cuda_fp8.h

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// To nearest. The code after the greatest number is e4m3's NaN, and e5m2's infinity.
__nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind)
{
    unsigned fraction = kind == __NV_E4M3 ? 3 : 2, bias = kind == __NV_E4M3 ? 7 : 15;
    unsigned greatest = kind == __NV_E4M3 ? 0x7e : 0x7b, dropped = 23 - fraction;
    unsigned sign = __float_as_uint(x) >> 24 & 0x80, bits = __float_as_uint(x) & 0x7fffffff;
    unsigned normal = ((bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped) - ((127 - bias) << fraction);
    unsigned denormal = __float2uint_rn(__uint_as_float(bits) * (1 << (bias - 1 + fraction)));
    unsigned code = min(bits < (128 - bias) << 23 ? denormal : normal, greatest + (saturation == __NV_NOSAT));
    return x != x ? 0x7f : sign | code;
}

// Only an exponent: 0 is 2^-127, which is a denormal here, and 255 is NaN.
__nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x)
{
    return {(unsigned short)(x == 0 ? 0x40 : x == 255 ? 0x7fff : x << 7)};
}

__nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t pair)
{
    return {__nv_cvt_e8m0_to_bf16raw(pair).x, __nv_cvt_e8m0_to_bf16raw(pair >> 8).x};
}

// The sign is dropped, and the magnitude is rounded down unless the mode is `cudaRoundPosInf`.
__nv_fp8_storage_t __nv_cvt_float_to_e8m0(float x, __nv_saturation_t saturation, cudaRoundMode mode)
{
    unsigned bits = __float_as_uint(x) & 0x7fffffff;
    unsigned code = (bits + (mode == cudaRoundPosInf && bits > 0x400000 ? 0x7fffff : 0)) >> 23;
    return x != x ? 255 : min(code, 254u + (saturation == __NV_NOSAT));
}

#for NAME, T, WIDE in (double, double, __gpuc_to_odd(x)) (bfloat16raw, __nv_bfloat16_raw, __gpuc_from_bfloat16(x.x))
__nv_fp8_storage_t __nv_cvt_${NAME}_to_e8m0($T x, __nv_saturation_t saturation, cudaRoundMode mode)
{
    return __nv_cvt_float_to_e8m0($WIDE, saturation, mode);
}
#end

#for NAME, PART, T in (float2, float, float2) (double2, double, double2) (bfloat162raw, bfloat16raw, __nv_bfloat162_raw)
__nv_fp8x2_storage_t __nv_cvt_${NAME}_to_e8m0x2($T v, __nv_saturation_t saturation, cudaRoundMode mode)
{
    return __nv_cvt_${PART}_to_e8m0({v.x}, saturation, mode) | __nv_cvt_${PART}_to_e8m0({v.y}, saturation, mode) << 8;
}
#end

__half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind)
{
    unsigned magnitude = x & 0x7f;
    if (magnitude > (kind == __NV_E4M3 ? 0x7e : 0x7c))
        return {0x7fff};
    // With its fraction in line with a half's, e4m3 is too small by the difference of the biases.
    unsigned short bits = kind == __NV_E4M3 ? __gpuc_half_rn(__gpuc_from_half(magnitude << 7) * 256) : magnitude << 8;
    return {(unsigned short)(bits | (x & 0x80) << 8)};
}

__half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t pair, __nv_fp8_interpretation_t kind)
{
    return {__nv_cvt_fp8_to_halfraw(pair, kind).x, __nv_cvt_fp8_to_halfraw(pair >> 8, kind).x};
}

__nv_bfloat16_raw __nv_cvt_fp8_to_bf16raw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind)
{
    return {__gpuc_bfloat16_rn(__gpuc_from_half(__nv_cvt_fp8_to_halfraw(x, kind).x))};
}

__nv_bfloat162_raw __nv_cvt_fp8x2_to_bf162raw(__nv_fp8x2_storage_t pair, __nv_fp8_interpretation_t kind)
{
    return {__nv_cvt_fp8_to_bf16raw(pair, kind).x, __nv_cvt_fp8_to_bf16raw(pair >> 8, kind).x};
}

#for NAME, T, WIDE in (double, double, __gpuc_to_odd(x)) (halfraw, __half_raw, __gpuc_from_half(x.x)) \
    (bfloat16raw, __nv_bfloat16_raw, __gpuc_from_bfloat16(x.x))
__nv_fp8_storage_t __nv_cvt_${NAME}_to_fp8($T x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind)
{
    return __nv_cvt_float_to_fp8($WIDE, saturation, kind);
}
#end

#for NAME, T in (float, float2) (double, double2) (halfraw, __half2_raw) (bfloat16raw, __nv_bfloat162_raw)
__nv_fp8x2_storage_t __nv_cvt_${NAME}2_to_fp8x2($T v, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind)
{
    return __nv_cvt_${NAME}_to_fp8({v.x}, saturation, kind) | __nv_cvt_${NAME}_to_fp8({v.y}, saturation, kind) << 8;
}
#end

struct __nv_fp8_e8m0 {
    __nv_fp8_storage_t __x;
    __nv_fp8_e8m0() = default;
#for T in (double) (long) (unsigned long) (long long) (unsigned long long) (int) (unsigned)
    explicit __nv_fp8_e8m0($T x) : __x(__nv_cvt_double_to_e8m0(x, __NV_SATFINITE, cudaRoundPosInf)) {}
#end
#for T in float __half __nv_bfloat16
    explicit __nv_fp8_e8m0($T x) : __x(__nv_cvt_float_to_e8m0((float)x, __NV_SATFINITE, cudaRoundPosInf)) {}
#end
    explicit operator __nv_bfloat16() const { return __nv_cvt_e8m0_to_bf16raw(__x); }
    explicit operator float() const { return __gpuc_from_bfloat16(__nv_cvt_e8m0_to_bf16raw(__x).x); }
    explicit operator double() const { return (float)*this; }
    explicit operator __half() const { return (float)*this; }
};

#for F, KIND in (e4m3, __NV_E4M3) (e5m2, __NV_E5M2)
struct __nv_fp8_$F {
    __nv_fp8_storage_t __x;
    __nv_fp8_$F() = default;
    explicit __nv_fp8_$F(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, $KIND)) {}
#for T in (float) (__half) (__nv_bfloat16) (short) (unsigned short) (int) (unsigned) (long) (unsigned long) \
    (long long) (unsigned long long)
    explicit __nv_fp8_$F($T x) : __x(__nv_cvt_float_to_fp8((float)x, __NV_SATFINITE, $KIND)) {}
#end
    explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, $KIND); }
    explicit operator float() const { return __gpuc_from_half(__nv_cvt_fp8_to_halfraw(__x, $KIND).x); }
    explicit operator double() const { return (float)*this; }
    explicit operator __nv_bfloat16() const { return (float)*this; }
    explicit operator bool() const { return __x & 0x7f; }
#for T, LEAST, MOST in (char, -128, 127) (signed char, -128, 127) (unsigned char, 0, 255) (short, -32768, 32767) \
    (unsigned short, 0, 65535)
    explicit operator $T() const { return __gpuc_clamped(__float2int_rz((float)*this), $LEAST, $MOST); }
#end
#for T, SHORT in (int, int) (unsigned, uint) (long long, ll) (unsigned long long, ull)
    explicit operator $T() const { return __float2${SHORT}_rz((float)*this); }
#end
#for T in (long) (unsigned long)
    explicit operator $T() const { return ($T)(__half)*this; }
#end
};

struct __nv_fp8x2_$F {
    __nv_fp8x2_storage_t __x;
    __nv_fp8x2_$F() = default;
#for NAME, T in (float, float2) (double, double2) (halfraw, __half2) (bfloat16raw, __nv_bfloat162)
    explicit __nv_fp8x2_$F($T v) : __x(__nv_cvt_${NAME}2_to_fp8x2(v, __NV_SATFINITE, $KIND)) {}
#end
    explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, $KIND); }
    explicit operator __nv_bfloat162() const { return __nv_cvt_fp8x2_to_bf162raw(__x, $KIND); }
    explicit operator float2() const { return __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, $KIND)); }
};

struct __nv_fp8x4_$F {
    __nv_fp8x4_storage_t __x;
    __nv_fp8x4_$F() = default;
#for T in __half2 __nv_bfloat162
    explicit __nv_fp8x4_$F($T low, $T high) : __x(__nv_fp8x2_$F(low).__x | __nv_fp8x2_$F(high).__x << 16) {}
#end
#for T in float double
    explicit __nv_fp8x4_$F(${T}4 v)
        : __x(__nv_fp8x2_$F(${T}2{v.x, v.y}).__x | __nv_fp8x2_$F(${T}2{v.z, v.w}).__x << 16) {}
#end
    explicit operator float4() const
    {
        float2 low = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x, $KIND));
        float2 high = __half22float2(__nv_cvt_fp8x2_to_halfraw2(__x >> 16, $KIND));
        return {low.x, low.y, high.x, high.y};
    }
};
#end
