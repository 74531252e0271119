// Cube roots, inverse roots and lengths.

double rsqrt(double x)
{
    double root = __builtin_sqrt_rn(x), inverse = 1 / root;
    double error = __builtin_fma(__builtin_fma(-root, root, x) * inverse, -0.5 * inverse,
        __builtin_fma(-root, inverse, 1));
    return x > 0x1p-900 && x < INFINITY_64 ? __builtin_fma(inverse, error, inverse) : inverse;
}

#for T, F, BITS in (double, , 64) (float, f, 32)
// Newton's steps from the chip's estimate, on x scaled to between 1 and 8.
$T cbrt$F($T x)
{
    int third = (__gpuc_exponent$BITS(x) + 3000) * 21846 >> 16;
    $T m = __gpuc_scale$BITS(__builtin_abs(x), -3 * (third - 1000));
    float estimate = __gpuc_ex2(__gpuc_lg2((float)m) * 0.33333334f);
    $T root = estimate, slope = __gpuc_rcp(-3 * estimate * estimate);
#if $BITS == 64
    root = __builtin_fma(__builtin_fma(root * root, root, -m), slope, root);
#endif
    $T square = root * root;
    root = __builtin_fma(__builtin_fma(__builtin_fma(root, root, -square), root, __builtin_fma(square, root, -m)),
        slope, root);
    return x == 0 || !isfinite(x) ? x : copysign$F(root * __gpuc_power_of_two$BITS(third - 1000), x);
}

$T rcbrt$F($T x)
{
    $T root = cbrt$F(x), inverse = 1 / root;
    // The cube of the root may overflow, so the step is taken on x / root^2, which is near the root.
    $T near = x * inverse, near_low = __builtin_fma(x, inverse, -near), square = inverse * inverse;
    $T error = __builtin_fma(-near, __builtin_fma(inverse, inverse, -square),
        __builtin_fma(-near_low, square, __builtin_fma(-near, square, 1)));
    return x == 0 || !isfinite(x) ? inverse : __builtin_fma(inverse * ($T)(1.0 / 3), error, inverse);
}

// The length of a vector, or its inverse. Scaling by the largest part keeps the squares in range.
$T __gpuc_length$BITS(int count, const $T *parts, bool is_inverse)
{
    $T largest = 0, sum = 0, lost = 0;
    for (int i = 0; i < count; i++)
        largest = __builtin_max(largest, __builtin_abs(parts[i]));
    if (largest == INFINITY_$BITS)
        return is_inverse ? 0 : largest;
    int exponent = __gpuc_exponent$BITS(largest);
    for (int i = 0; i < count; i++) {
        $T part = __gpuc_scale$BITS(parts[i], -exponent), next = __builtin_fma(part, part, sum);
        lost += __builtin_fma(part, part, sum - next), sum = next;
    }
    $T root = __builtin_sqrt_rn(sum + lost);
    if (!is_inverse)
        return __gpuc_scale$BITS(root, exponent);
    $T inverse = 1 / root, error = __builtin_fma((__builtin_fma(-root, root, sum) + lost) * inverse, -0.5$F * inverse,
        __builtin_fma(-root, inverse, 1));
    return sum == 0 ? inverse : __gpuc_scale$BITS(__builtin_fma(inverse, error, inverse), -exponent);
}

#for R, INVERSE in (, false) (r, true)
$T ${R}norm$F(int count, const $T *parts) { return __gpuc_length$BITS(count, parts, $INVERSE); }
$T ${R}hypot$F($T a, $T b) { $T parts[] = {a, b}; return ${R}norm$F(2, parts); }
$T ${R}norm3d$F($T a, $T b, $T c) { $T parts[] = {a, b, c}; return ${R}norm$F(3, parts); }
$T ${R}norm4d$F($T a, $T b, $T c, $T d) { $T parts[] = {a, b, c, d}; return ${R}norm$F(4, parts); }
#end
#end
