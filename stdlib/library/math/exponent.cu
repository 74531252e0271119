// The exponent of a float, and remainders, which are exact.

#for T, F, BITS, I in (double, , 64, long long) (float, f, 32, int)
// 2^n, for an n that a normal number can have.
$T __gpuc_power_of_two$BITS(int n) { return __builtin_bit_cast($T, ($I)(n + BIAS_$BITS) << FRACTION_BITS_$BITS); }

// x 2^n in two steps, for x near 1 and n up to twice what one step can take.
$T __gpuc_scale$BITS($T x, int n)
    { return x * __gpuc_power_of_two$BITS(n >> 1) * __gpuc_power_of_two$BITS(n - (n >> 1)); }

// The e for which |x| / 2^e is from 1 up to 2, where x is finite and not zero.
int __gpuc_exponent$BITS($T x)
{
    $I bits = __builtin_bit_cast($I, __builtin_abs(x));
    int biased = (int)(bits >> FRACTION_BITS_$BITS);
    return (biased ? biased : $BITS - FRACTION_BITS_$BITS - __builtin_leading_zeros(bits)) - BIAS_$BITS;
}

int ilogb$F($T x) { return x == 0 || x != x ? -2147483647 - 1 : isinf(x) ? 2147483647 : __gpuc_exponent$BITS(x); }
$T logb$F($T x) { return x == 0 ? -INFINITY_$BITS : isfinite(x) ? __gpuc_exponent$BITS(x) : x * x; }

$T frexp$F($T x, int *exponent)
{
    *exponent = x == 0 || !isfinite(x) ? 0 : __gpuc_exponent$BITS(x) + 1;
    return __gpuc_scale$BITS(x, -*exponent);
}

// From a fraction near 1, only the last step can round.
$T scalbln$F($T x, long n)
{
    int exponent;
    $T fraction = frexp$F(x, &exponent);
    int wanted = exponent + (int)__builtin_min(__builtin_max(n, -8192), 8192);
    return __gpuc_scale$BITS(fraction, __builtin_min(__builtin_max(wanted, -BIAS_$BITS - 64), BIAS_$BITS + 64));
}
$T scalbn$F($T x, int n) { return scalbln$F(x, n); }
$T ldexp$F($T x, int n) { return scalbln$F(x, n); }

// The remainder of positive numbers whose quotient is well within the fraction's bits.
$T __gpuc_short_remainder$BITS($T x, $T y)
{
    $T rest = __builtin_fma(-__builtin_round_rz(x / y), y, x);
    return rest < 0 ? rest + y : rest;
}

__noinline__ $T __gpuc_long_remainder$BITS($T x, $T y)
{
    if (!(x < INFINITY_$BITS && y > 0))
        return NAN_$BITS;
    while (x >= y) {
        int gap = __gpuc_exponent$BITS(x) - __gpuc_exponent$BITS(y) - (FRACTION_BITS_$BITS - 2);
        gap = __builtin_max(gap, 0);
        x = __gpuc_short_remainder$BITS(x, __gpuc_scale$BITS(__gpuc_scale$BITS(y, gap >> 1), gap - (gap >> 1)));
    }
    return x;
}

$T fmod$F($T x, $T y)
{
    $T rest = __builtin_abs(x), divisor = __builtin_abs(y);
    if (!(rest < divisor)) {
        bool is_short = rest < divisor * (($I)1 << (FRACTION_BITS_$BITS - 2));
        rest = is_short ? __gpuc_short_remainder$BITS(rest, divisor) : __gpuc_long_remainder$BITS(rest, divisor);
    }
    return copysign$F(rest, x);
}

$T remquo$F($T x, $T y, int *quotient)
{
    $T divisor = __builtin_abs(y), rest = fmod$F(__builtin_abs(x), 8 * divisor);
    int count = 0;
    for (int step = 4; step; step >>= 1)
        if (rest >= step * divisor)
            rest -= step * divisor, count += step;
    if (rest > divisor - rest || (rest == divisor - rest && (count & 1)))
        rest -= divisor, count++;
    *quotient = signbit(x) == signbit(y) ? count & 7 : -(count & 7);
    return signbit(x) ? -rest : rest;
}

$T remainder$F($T x, $T y)
{
    int quotient;
    return remquo$F(x, y, &quotient);
}
#end
