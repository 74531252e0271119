// The inverse trigonometric functions.

#for T, F, BITS in (double, , 64) (float, f, 32)
// The angle of a slope from 0 to 1, or that angle from a quarter turn if `is_steep`.
$T __gpuc_angle$BITS($T slope, bool is_steep)
{
    $T square = slope * slope, tail = slope * square * __gpuc_atan_fit$BITS(square);
    return is_steep ? HALF_PI_HIGH_$BITS - (slope + (tail - HALF_PI_LOW_$BITS)) : slope + tail;
}

$T atan$F($T x)
{
    $T size = __builtin_abs(x);
    return copysign$F(__gpuc_angle$BITS(size > 1 ? 1 / size : size, size > 1), x);
}

$T atan2$F($T y, $T x)
{
    $T across = __builtin_abs(x), up = __builtin_abs(y), larger = __builtin_max(across, up),
        slope = __builtin_min(across, up) / larger;
    $T angle = __gpuc_angle$BITS(larger == 0 ? 0 : slope, up > across);
    // A vertical gives exactly a quarter turn from either side.
    angle = signbit(x) && !(up > across && slope == 0) ? PI_HIGH_$BITS - (angle - PI_LOW_$BITS) : angle;
    angle = across == up && larger != 0 ? PI_HIGH_$BITS * (signbit(x) ? 0.75$F : 0.25$F) : angle;
    return x != x || y != y ? x + y : copysign$F(angle, y);
}

// asin(x), for a size up to 0.6. For a larger size, asin(sqrt((1 - size) / 2)), which is half of acos(size).
// The result is `*head` plus what is returned.
$T __gpuc_arcsine$BITS($T x, $T *head)
{
    bool is_large = __builtin_abs(x) > 0.6$F;
    $T square = is_large ? __builtin_fma(__builtin_abs(x), -0.5$F, 0.5$F) : x * x;
    *head = is_large ? __builtin_sqrt_rn(square) : x;
    return *head * square * __gpuc_asin_fit$BITS(square);
}

$T asin$F($T x)
{
    $T head, tail = __gpuc_arcsine$BITS(__builtin_abs(x), &head);
    $T folded = __builtin_fma(head, -2, HALF_PI_HIGH_$BITS) + __builtin_fma(tail, -2, HALF_PI_LOW_$BITS);
    return copysign$F(__builtin_abs(x) > 0.6$F ? folded : head + tail, x);
}

$T acos$F($T x)
{
    $T head, tail = __gpuc_arcsine$BITS(x, &head);
    if (__builtin_abs(x) > 0.6$F)
        return x > 0 ? 2 * (head + tail) : __builtin_fma(head + (tail - HALF_PI_LOW_$BITS), -2, PI_HIGH_$BITS);
    return HALF_PI_HIGH_$BITS - (head + (tail - HALF_PI_LOW_$BITS));
}
#end
