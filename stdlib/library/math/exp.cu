// Exponentials and hyperbolic functions. The argument is cut into k log 2 + r, and a polynomial gives e^r.

#for T, F, BITS, I in (double, , 64, long long) (float, f, 32, int)
// e^(high + low) 2^shift, where low is small.
$T __gpuc_exp$BITS($T high, $T low, int shift)
{
    const $T limit = (BIAS_$BITS + 64) * LN2_HIGH_$BITS;
    $T x = high < -limit ? -limit : high > limit ? limit : high;
    $T rounded = __builtin_fma(x, LOG2E_HIGH_$BITS, ROUNDER_$BITS), k = rounded - ROUNDER_$BITS;
    $T r = __builtin_fma(k, -LN2_SHORT_$BITS, x), rest = __builtin_fma(k, -LN2_REST_$BITS, x == high ? low : 0),
        sum = r + rest;
    $T power = 1 + (r + __builtin_fma(sum * sum, __gpuc_exp_fit$BITS(sum), rest));
    return __gpuc_scale$BITS(power, (short)__builtin_bit_cast($I, rounded) + shift);
}

$T exp10$F($T x)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    return __exp10f(x);
#else
    $T high = x * LN10_HIGH_$BITS;
    return __gpuc_exp$BITS(high, __builtin_fma(x, LN10_LOW_$BITS, __builtin_fma(x, LN10_HIGH_$BITS, -high)), 0);
#endif
}

$T expm1$F($T x)
{
    if (!(__builtin_abs(x) < FRACTION_BITS_$BITS * 0.6$F))
        return __gpuc_exp$BITS(x, 0, 0) - 1;
    $T k = __builtin_round_rn(x * LOG2E_HIGH_$BITS), scale = __gpuc_power_of_two$BITS((int)k);
    $T r = __builtin_fma(k, -LN2_SHORT_$BITS, x), rest = k * -LN2_REST_$BITS, sum = r + rest;
    $T tail = __builtin_fma(sum * sum, __gpuc_exp_fit$BITS(sum), rest);
    // 2^k (1 + r + tail) - 1, with the error of the large part carried along.
    $T head = __builtin_fma(scale, r, scale - 1);
    return x == 0 ? x : head + __builtin_fma(scale, tail, __builtin_fma(scale, r, scale - 1 - head));
}

$T sinh$F($T x)
{
    if (__builtin_abs(x) < 1)
        return __builtin_fma(x * (x * x), __gpuc_sinh_fit$BITS(x * x), x);
    $T half = __gpuc_exp$BITS(__builtin_abs(x), 0, -1);
    return copysign$F(half - 0.25$F / half, x);
}

$T cosh$F($T x)
{
    $T half = __gpuc_exp$BITS(__builtin_abs(x), 0, -1);
    return half + 0.25$F / half;
}

$T tanh$F($T x)
{
    $T size = __builtin_abs(x), square = x * x;
    if (size < 0.9$F)
        return copysign$F(__builtin_fma(size * square, __gpuc_tanh_fit$BITS(square), size), x);
#if $BITS == 32
    float inverse = __gpuc_rcp(__gpuc_ex2(size * (2 * LOG2E_HIGH_32)) + 1);
#else
    double inverse = 1 / (exp(size + size) + 1);
#endif
    return copysign$F(__builtin_fma(inverse, -2, 1), x);
}
#end

double exp(double x) { return __gpuc_exp64(x, 0, 0); }

double exp2(double x)
{
    double high = x * LN2_HIGH_64;
    return __gpuc_exp64(high, __builtin_fma(x, LN2_LOW_64, __builtin_fma(x, LN2_HIGH_64, -high)), 0);
}

float exp2f(float x) { return __exp2f(x); }

// The scale is kept among the normal numbers, and the chip's exponential takes the rest.
float expf(float x)
{
#if __GPUC_FAST_FUNCTIONS__
    return __expf(x);
#else
    float biased = __builtin_fma(__builtin_min(__builtin_max(x, -87.0f), 88.0f), LOG2E_HIGH_32, ROUNDER_32 + 127);
    float r = __builtin_fma(x, LOG2E_LOW_32, __builtin_fma(x, LOG2E_HIGH_32, ROUNDER_32 + 127 - biased));
    return __gpuc_ex2(r) * __builtin_bit_cast(float, __builtin_bit_cast(int, biased) << 23);
#endif
}
