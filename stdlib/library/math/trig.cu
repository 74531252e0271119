// Sines, cosines and tangents. The argument is cut into quarter turns and a rest of at most pi / 4.

// The bits of 2 / pi, after a word of zeros.
const unsigned long long __gpuc_two_over_pi[20] = {
    0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

// Payne and Hanek's reduction of a large x: the rest, or the number of quarter turns. Only 192 bits of 2 / pi matter,
// since those before them give whole turns and those after them too little.
__noinline__ double __gpuc_reduce_large(double x, bool wants_quarters)
{
    unsigned long long bits = __builtin_bit_cast(unsigned long long, x), digits = bits << 12 >> 12 | 1ull << 52,
        window[3];
    int first = (int)(bits >> 52 & 2047) - 1075 + 62, word = first >> 6, shift = first & 63;
    if (!isfinite(x))
        return wants_quarters ? 0 : x - x;
    for (int i = 0; i < 3; i++)
        window[i] = __gpuc_two_over_pi[word + i] << shift | __gpuc_two_over_pi[word + i + 1] >> 1 >> (63 - shift);
    unsigned long long carried = __builtin_mulhi(digits, window[2]), middle = digits * window[1] + carried;
    unsigned long long top = digits * window[0] + __builtin_mulhi(digits, window[1]) + (middle < carried);
    // Read as signed, the fraction is the distance from the nearest quarter.
    long long fraction = top << 2 | middle >> 62;
    int quarters = (int)(top >> 62) + (fraction < 0);
    double head = fraction & -2048, tail = (fraction & 2047) << 42 | (long long)(middle << 2 >> 22);
    double sum = __builtin_fma(tail, 0x1p-42, head), lost = __builtin_fma(tail, 0x1p-42, head - sum)
        + (middle << 2 & 0x3fffff) * 0x1p-64;
    double rest = __builtin_fma(sum, HALF_PI_HIGH_64, __builtin_fma(sum, HALF_PI_LOW_64, lost * HALF_PI_HIGH_64));
    double found = wants_quarters ? quarters : rest * 0x1p-64;
    return x < 0 ? -found : found;
}

#for T, F, BITS, I in (double, , 64, long long) (float, f, 32, int)
// x is `*quarters` quarter turns plus the result plus `*low`.
$T __gpuc_reduce$BITS($T x, int *quarters, $T *low)
{
    if (__builtin_abs(x) >= ($BITS == 32 ? 0x1p16$F : 0x1p30$F)) {
        double rest = __gpuc_reduce_large(x, false);
        *quarters = (int)__gpuc_reduce_large(x, true), *low = 0;
        return ($T)rest;
    }
    $T rounded = __builtin_fma(x, TWO_OVER_PI_$BITS, ROUNDER_$BITS), k = rounded - ROUNDER_$BITS;
    $T head = __builtin_fma(k, -HALF_PI_HIGH_$BITS, x), rest = __builtin_fma(k, -HALF_PI_LOW_$BITS, head);
    $T lost = __builtin_fma(k, -HALF_PI_LOWEST_$BITS, __builtin_fma(k, -HALF_PI_LOW_$BITS, head - rest));
    *quarters = (int)__builtin_bit_cast($I, rounded), *low = lost;
    return rest;
}

// The sine of so many quarter turns plus r plus low.
$T __gpuc_sine$BITS($T r, $T low, int quarters)
{
    $T square = r * r;
    $T sine = r + __builtin_fma(r * square, __gpuc_sin_fit$BITS(square), low);
    $T cosine = __builtin_fma(square, __builtin_fma(square, __gpuc_cos_fit$BITS(square), -0.5$F), 1);
    $T found = quarters & 1 ? cosine : sine;
    return quarters & 2 ? 0 - found : found;
}

void sincos$F($T x, $T *sine, $T *cosine)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    __sincosf(x, sine, cosine);
#else
    int quarters;
    $T low, r = __gpuc_reduce$BITS(x, &quarters, &low);
    *sine = x == 0 ? x : __gpuc_sine$BITS(r, low, quarters), *cosine = __gpuc_sine$BITS(r, low, quarters + 1);
#endif
}

#for NAME, RESULT in (sin, x == 0 ? x : __gpuc_sine$BITS(r, low, quarters)) \
    (cos, __gpuc_sine$BITS(r, low, quarters + 1))
$T $NAME$F($T x)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    return __${NAME}f(x);
#else
    int quarters;
    $T low, r = __gpuc_reduce$BITS(x, &quarters, &low);
    return $RESULT;
#endif
}
#end

// The quotient of a sine and a cosine that each have a low part.
$T tan$F($T x)
{
#if __GPUC_FAST_FUNCTIONS__ && $BITS == 32
    return __tanf(x);
#else
    int quarters;
    $T low, r = __gpuc_reduce$BITS(x, &quarters, &low), square = r * r;
    $T sine_tail = __builtin_fma(r * square, __gpuc_sin_fit$BITS(square), low), sine = r + sine_tail;
    $T cosine_tail = square * __builtin_fma(square, __gpuc_cos_fit$BITS(square), -0.5$F), cosine = 1 + cosine_tail;
    $T sine_low = r - sine + sine_tail, cosine_low = __builtin_fma(-r, low, 1 - cosine + cosine_tail);
    bool is_odd = quarters & 1;
    $T above = is_odd ? -cosine : sine, above_low = is_odd ? -cosine_low : sine_low;
    $T below = is_odd ? sine : cosine, below_low = is_odd ? sine_low : cosine_low;
    $T inverse = __gpuc_inverse$BITS(below), guess = above * inverse;
    return x == 0 ? x : __builtin_fma(__builtin_fma(-guess, below_low, __builtin_fma(-guess, below, above)
        + above_low), inverse, guess);
#endif
}

void sincospi$F($T x, $T *sine, $T *cosine)
{
    // Taking off whole turns is exact, and keeps the number of quarters small.
    $T turn = __builtin_fma(__builtin_round_rz(x * 0.5$F), -2, x), quarters = __builtin_round_rn(turn + turn),
        t = __builtin_fma(quarters, -0.5$F, turn);
    $T r = t * PI_HIGH_$BITS, low = __builtin_fma(t, PI_LOW_$BITS, __builtin_fma(t, PI_HIGH_$BITS, -r));
    $T found = __gpuc_sine$BITS(r, low, (int)quarters);
    *sine = found == 0 ? 0 * x : found, *cosine = __gpuc_sine$BITS(r, low, (int)quarters + 1);
}

#for NAME, RESULT in (sinpi, sine) (cospi, cosine)
$T $NAME$F($T x)
{
    $T sine, cosine;
    sincospi$F(x, &sine, &cosine);
    return $RESULT;
}
#end
#end
