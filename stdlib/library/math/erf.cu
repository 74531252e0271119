// The error function, the normal distribution, and their inverses.

#for T, F, BITS in (double, , 64) (float, f, 32)
// e^(a^2) erfc(a), for a from 0 up. Both divisions are corrected by their residuals.
$T __gpuc_scaled_erfc$BITS($T a)
{
    $T inverse = __gpuc_inverse$BITS(a + 3), t = (a - 3) * inverse;
    t = __builtin_fma(__builtin_fma(-a, t, __builtin_fma(t + 1, -3, a)), inverse, t);
    $T fit = __gpuc_erfcx_fit$BITS(t), half = 0.5$F * __gpuc_inverse$BITS(a + 0.5$F),
        guess = __builtin_fma(fit, half, half);
    return __builtin_fma(__builtin_fma(-2 * a, guess, 1) - guess + fit, half, guess);
}

// e^(sign a^2)
$T __gpuc_exp_square$BITS($T a, $T sign)
{
    $T square = sign * a * a;
    return __gpuc_exp$BITS(square, __builtin_fma(sign * a, a, -square), 0);
}

$T erfc$F($T x)
{
    $T a = __builtin_abs(x) > 30 ? 30 : __builtin_abs(x),
        tail = __gpuc_scaled_erfc$BITS(a) * __gpuc_exp_square$BITS(a, -1);
    return x < 0 ? 2 - tail : tail;
}

$T erfcx$F($T x)
{
    if (__builtin_abs(x) > 0x1p30$F)
        return x > 0 ? 0.56418958354775629$F / x : INFINITY_$BITS;
    $T tail = __gpuc_scaled_erfc$BITS(__builtin_abs(x));
    return x < 0 ? __builtin_fma(__gpuc_exp_square$BITS(x, 1), 2, -tail) : tail;
}

$T erf$F($T x)
{
    if (!(__builtin_abs(x) >= 1))
        return __builtin_fma(x, __gpuc_erf_fit$BITS(x * x), x);
#if $BITS == 32
    return copysignf(1 - __gpuc_ex2(-__gpuc_erf_tail_fit32(__builtin_min(__builtin_abs(x), 4.0f) - 1)), x);
#else
    return copysign(1 - erfc(__builtin_abs(x)), x);
#endif
}

// The square in the exponent is taken of x itself, since it would magnify the rounding of x / sqrt(2).
$T normcdf$F($T x)
{
    $T a = __builtin_abs(x) > 40 ? 40 : __builtin_abs(x);
    $T tail = 0.5$F * __gpuc_scaled_erfc$BITS(a * 0.70710678118654752$F) * __gpuc_exp_square$BITS(a, -0.5$F);
    return x > 0 ? 1 - tail : tail;
}
#end

// Newton's method on erf, for y up to 0.75 in size.
double __gpuc_central_erfinv(double y)
{
    double x = y * __builtin_fma(y * y, __builtin_fma(y * y, 0.25, 0.22), 0.886226925452758);
#pragma unroll 1
    for (int step = 0; step < 4; step++)
        x = __builtin_fma(__builtin_fma(x, __gpuc_erf_fit64(x * x), x - y), -0.886226925452758 * exp(x * x), x);
    return x;
}

// Newton's method on the logarithm of erfc, which is nearly a parabola, for y up to 0.25.
double __gpuc_outer_erfcinv(double y)
{
    if (!(y > 0))
        return y == 0 ? INFINITY_64 : NAN_64;
    double low, high = __gpuc_log64(y, &low, false), x = __builtin_sqrt_rn(-high - 0.5 * log(-3.0 * high));
#pragma unroll 1
    for (int step = 0; step < 5; step++) {
        double scaled = __gpuc_scaled_erfc64(x);
        x = __builtin_fma(log(scaled) - (__builtin_fma(x, x, high) + low), 0.886226925452758 * scaled, x);
    }
    return x;
}

__noinline__ double erfinv(double y)
{
    return copysign(__builtin_abs(y) <= 0.75 ? __gpuc_central_erfinv(y) : __gpuc_outer_erfcinv(1 - __builtin_abs(y)),
        y);
}

__noinline__ double erfcinv(double y) { return y < 0.25 ? __gpuc_outer_erfcinv(y) : erfinv(1 - y); }
double normcdfinv(double y) { return 0 - 1.4142135623730951 * erfcinv(y + y); }

#for NAME in erfinv erfcinv normcdfinv
float ${NAME}f(float y) { return (float)$NAME((double)y); }
#end
