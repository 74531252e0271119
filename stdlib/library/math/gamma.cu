// The gamma function and its logarithm: polynomials and the recurrence near zero, and Stirling's series beyond 8.

// log(gamma(x)) for x from 8 up, as a high and a low part.
double __gpuc_stirling(double x, double *low)
{
    double log_low, log_high = __gpuc_log64(x, &log_low, true), inverse = 1 / x;
    double factor = x - 0.5, product = factor * (log_high - 1);
    double rest = __builtin_fma(factor, log_low, __builtin_fma(factor, log_high - 1, -product));
    // The constant is log(2 pi) / 2 - 1 / 2.
    double small = __builtin_fma(inverse, __gpuc_stirling_fit64(inverse * inverse), 0.41893853320467274),
        high = product + small;
    *low = product - high + small + rest;
    return high;
}

// gamma(x) for x between -8 and 8.
double __gpuc_near_gamma(double x)
{
    double whole = __builtin_round_rn(x), t = x - whole, inverse = __builtin_fma(t, __gpuc_inverse_gamma_fit64(t), 1),
        product = 1;
    for (double k = 1; k < whole; k++)
        product *= t + k;
    for (double k = 0; k >= whole; k--)
        inverse *= k == whole ? x : t + k;
    return product / inverse;
}

__noinline__ double tgamma(double x)
{
    if (x != x || (x < 0 && x == __builtin_round_rz(x)))
        return NAN_64;
    if (__builtin_abs(x) < 8)
        return __gpuc_near_gamma(x);
    double low, high = __gpuc_stirling(__builtin_min(__builtin_abs(x), 200.0), &low);
    if (x > 0)
        return __gpuc_exp64(high, low, 0);
    // The reflection, with the exponential held clear of the denormals until the end.
    return -PI_HIGH_64 / (x * sinpi(x)) * __gpuc_exp64(-high, -low, 64) * 0x1p-64;
}

double __gpuc_positive_lgamma(double x)
{
    if (x >= 8) {
        double low, high = __gpuc_stirling(x, &low);
        return high < INFINITY_64 ? high + low : INFINITY_64;
    }
    if (x > 3)
        return log(__gpuc_near_gamma(x));
    if (x >= 1.5)
        return (x - 2) * __gpuc_log_gamma_fit64(x - 2);
    if (x >= 0.7)
        return __builtin_fma(x - 1, __gpuc_log_gamma_near_one_fit64(x - 1), 0);
    return (x > 0.5 ? (x - 1) * __gpuc_log_gamma_fit64(x - 1) : x * __gpuc_log_gamma_near_one_fit64(x)) - log(x);
}

__noinline__ double lgamma(double x)
{
    if (!isfinite(x))
        return x * x;
    if (x > -0x1p-60)
        return __gpuc_positive_lgamma(__builtin_abs(x));
    if (x == __builtin_round_rz(x))
        return INFINITY_64;
    return x > -8 ? log(__builtin_abs(__gpuc_near_gamma(x)))
        : log(PI_HIGH_64 / __builtin_abs(x * sinpi(x))) - __gpuc_positive_lgamma(-x);
}

#for NAME in tgamma lgamma
float ${NAME}f(float x) { return (float)$NAME((double)x); }
#end
