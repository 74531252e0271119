// Logarithms, powers and inverse hyperbolic functions.
//
// With x = m 2^e and s = (m - 1) / (m + 1), log x is e log 2 + 2 atanh s. The sum is kept as a high and a low part.

#for T, F, BITS, I in (double, , 64, long long) (float, f, 32, int)
// The logarithm of a finite, positive x. `precise` gives the further bits that a power needs.
$T __gpuc_log$BITS($T x, $T *low, bool precise)
{
    bool is_tiny = x < LEAST_NORMAL_$BITS;
    $I bits = __builtin_bit_cast($I, is_tiny ? x * 0x1p60$F : x);
    $I steps = (bits - __builtin_bit_cast($I, 0.70710678$F)) >> FRACTION_BITS_$BITS;
    $T m = __builtin_bit_cast($T, bits - (steps << FRACTION_BITS_$BITS)), e = (int)steps - (is_tiny ? 60 : 0);
    $T f = m - 1, inverse = __gpuc_inverse$BITS(m + 1), s = f * inverse, square = s * s, cube = s * square;
    $T s_low = __builtin_fma(-s, f, __builtin_fma(-2, s, f)) * inverse;
    $T fit = __gpuc_atanh_fit$BITS(square), factor = __builtin_fma(square, fit, TWO_THIRDS_HIGH_$BITS),
        tail = cube * factor;
    $T head = __builtin_fma(e, LN2_SHORT_$BITS, s + s), sum = head + tail;
    $T rest = __builtin_fma(s_low, __builtin_fma(square, 2, 2), __builtin_fma(e, LN2_SHORT_$BITS, -head) + (s + s))
        + (head - sum + tail);
    if (precise) {
        $T cube_low = __builtin_fma(s, __builtin_fma(s, s, -square), __builtin_fma(s, square, -cube));
        $T factor_low = __builtin_fma(square, fit, TWO_THIRDS_HIGH_$BITS - factor) + TWO_THIRDS_LOW_$BITS;
        rest += __builtin_fma(cube_low, factor, __builtin_fma(cube, factor_low, __builtin_fma(cube, factor, -tail)));
    }
    rest = __builtin_fma(e, LN2_REST_$BITS, rest);
    $T high = sum + rest;
    *low = sum - high + rest;
    return high;
}

// `found` is the logarithm, if x is finite and positive.
$T __gpuc_log_edges$BITS($T x, $T found)
{
    return x > 0 && x < INFINITY_$BITS ? found : x == 0 ? -INFINITY_$BITS : x < 0 ? NAN_$BITS : x;
}

#for BASE in 2 10
$T log$BASE$F($T x)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    return __log${BASE}f(x);
#else
    $T low, high = __gpuc_log$BITS(x, &low, false);
    $T rest = __builtin_fma(high, LOG${BASE}E_LOW_$BITS, low * LOG${BASE}E_HIGH_$BITS);
    return __gpuc_log_edges$BITS(x, __builtin_fma(high, LOG${BASE}E_HIGH_$BITS, rest));
#endif
}
#end

$T log1p$F($T x)
{
    $T sum = 1 + x, low, high = __gpuc_log$BITS(sum, &low, false);
    $T lost = x < 1 ? x - (sum - 1) : 1 - (sum - x);
    return sum == 1 ? x : __gpuc_log_edges$BITS(sum, high + (low + lost / sum));
}

// The power, where x is zero, infinite or NaN, or y is not finite.
__noinline__ $T __gpuc_power_edges$BITS($T size, $T y)
{
    if (y == 0 || (size == 1 && y == y))
        return 1;
    return size != size || y != y ? size + y : (size > 1) == (y > 0) ? INFINITY_$BITS : 0;
}

$T pow$F($T x, $T y)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    return __powf(x, y);
#else
    if (y == 2)
        return x * x;
    $T size = __builtin_abs(x), power;
    if (size > 0 && size < INFINITY_$BITS && __builtin_abs(y) < INFINITY_$BITS) {
        $T low, high = __gpuc_log$BITS(size, &low, true), product = y * high;
        power = __gpuc_exp$BITS(product, __builtin_fma(y, low, __builtin_fma(y, high, -product)), 0);
        if (x < 0 && y != __builtin_round_rz(y))
            power = NAN_$BITS;
    } else {
        power = x == 1 ? 1 : __gpuc_power_edges$BITS(size, y);
    }
    return signbit(x) && __builtin_abs(__builtin_fma(__builtin_round_rz(y * 0.5$F), -2, y)) == 1 ? -power : power;
#endif
}

$T asinh$F($T x)
{
    $T a = __builtin_abs(x);
    bool is_huge = a > 0x1p30$F;
    $T found = log1p$F(is_huge ? a : __builtin_fma(a, a / (1 + __builtin_sqrt_rn(__builtin_fma(a, a, 1))), a));
    return copysign$F(is_huge ? found + (LN2_HIGH_$BITS - 1 / a) : found, x);
}

$T acosh$F($T x)
{
    $T t = x - 1;
    bool is_huge = x > 0x1p30$F;
    $T found = log1p$F(is_huge ? t : t + __builtin_sqrt_rn(__builtin_fma(t, t, t + t)));
    return x < 1 ? NAN_$BITS : is_huge ? found + LN2_HIGH_$BITS : found;
}

$T atanh$F($T x)
{
    $T a = __builtin_abs(x), quotient = a / (1 - a);
    return copysign$F(0.5$F * log1p$F(2 * __builtin_fma(a, quotient, a)), x);
}
#end

double log(double x)
{
    double low;
    return __gpuc_log_edges64(x, __gpuc_log64(x, &low, false));
}

// One polynomial, for m from 2/3 to 4/3, is cheaper than a division.
float logf(float x)
{
#if __GPUC_FAST_FUNCTIONS__
    return __logf(x);
#else
    bool is_tiny = x < LEAST_NORMAL_32;
    int bits = __builtin_bit_cast(int, is_tiny ? x * 0x1p23f : x), steps = (bits - 0x3f2aaaab) & 0xff800000;
    float f = __builtin_bit_cast(float, bits - steps) - 1,
        e = __builtin_fma((float)steps, 0x1p-23f, is_tiny ? -23.0f : 0.0f);
    float found = __builtin_fma(e, LN2_HIGH_32, __builtin_fma(f * __gpuc_log_fit32(f), f, f));
    // The chip's logarithm is right at the edges.
    return (unsigned)bits - 1 < 0x7f7fffff ? found : __gpuc_lg2(__builtin_bit_cast(float, bits));
#endif
}
