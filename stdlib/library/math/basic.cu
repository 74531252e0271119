// Signs, classes, rounding and the other functions that are exact or one instruction.

#for T, F, BITS, I in (double, , 64, long long) (float, f, 32, int)
$T fabs$F($T x) { return __builtin_abs(x); }
$T fmin$F($T x, $T y) { return __builtin_min(x, y); }
$T fmax$F($T x, $T y) { return __builtin_max(x, y); }
$T fma$F($T x, $T y, $T z) { return __builtin_fma(x, y, z); }
$T sqrt$F($T x) { return __builtin_sqrt(x); }
$T fdim$F($T x, $T y) { return x <= y ? 0 : x - y; }
#for NAME, R in (rint, rn) (nearbyint, rn) (trunc, rz) (floor, rd) (ceil, ru)
$T $NAME$F($T x) { return __builtin_round_$R(x); }
#end

$T copysign$F($T size, $T sign)
{
    unsigned $I top = (unsigned $I)1 << ($BITS - 1);
    return __builtin_bit_cast($T, __builtin_bit_cast(unsigned $I, size) & ~top
        | __builtin_bit_cast(unsigned $I, sign) & top);
}

// Rounding the sum towards zero keeps the number just below a half from reaching one.
$T round$F($T x) { return __builtin_round_rz(__builtin_add_rz(x, copysign$F(0.5$F, x))); }

#for PREFIX, L in (l, long) (ll, long long)
$L ${PREFIX}rint$F($T x) { return __builtin_convert_rn($L, x); }
$L ${PREFIX}round$F($T x) { return __builtin_convert_rz($L, round$F(x)); }
#end

$T modf$F($T x, $T *whole)
{
    *whole = __builtin_round_rz(x);
    return copysign$F(__builtin_abs(x) == INFINITY_$BITS ? 0 : x - *whole, x);
}

bool isnan($T x) { return x != x; }
bool isinf($T x) { return __builtin_abs(x) == INFINITY_$BITS; }
bool isfinite($T x) { return __builtin_abs(x) < INFINITY_$BITS; }
bool isnormal($T x) { return __builtin_abs(x) >= LEAST_NORMAL_$BITS && isfinite(x); }
bool signbit($T x) { return __builtin_bit_cast($I, x) < 0; }
int fpclassify($T x) { return x != x ? 0 : isinf(x) ? 1 : x == 0 ? 2 : isnormal(x) ? 4 : 3; }
bool isgreater($T x, $T y) { return x > y; }
bool isgreaterequal($T x, $T y) { return x >= y; }
bool isless($T x, $T y) { return x < y; }
bool islessequal($T x, $T y) { return x <= y; }
bool islessgreater($T x, $T y) { return x < y || x > y; }
bool isunordered($T x, $T y) { return x != x || y != y; }
int __isnan$F($T x) { return isnan(x); }
int __isinf$F($T x) { return isinf(x); }
int __finite$F($T x) { return isfinite(x); }
int __signbit$F($T x) { return signbit(x); }
$T nan$F(const char *payload) { return NAN_$BITS; }

$T nextafter$F($T x, $T towards)
{
    if (x != x || towards != towards)
        return x + towards;
    if (x == towards)
        return towards;
    if (x == 0)
        return copysign$F(__builtin_bit_cast($T, ($I)1), towards);
    return __builtin_bit_cast($T, __builtin_bit_cast($I, x) + ((x < towards) == (x > 0) ? 1 : -1));
}
#end

float fdividef(float x, float y)
{
#if __GPUC_FAST_FUNCTIONS__
    return __fdividef(x, y);
#else
    return __builtin_div(x, y);
#endif
}
double fdivide(double x, double y) { return x / y; }
