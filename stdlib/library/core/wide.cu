// The operations on 128-bit integers that are too long to lower in line. Each integer is two halves, the low one first.

ulonglong2 __gpuc_wide_negated_if(bool is_negated, uint64_t low, uint64_t high)
{
    return {is_negated ? -low : low, is_negated ? ~high + (low == 0) : high};
}

int __gpuc_wide_leading_zeros(ulonglong2 x) { return x.y ? __builtin_leading_zeros(x.y) : 64 + __builtin_leading_zeros(x.x); }

// The amount is from 0 to 127.
ulonglong2 __gpuc_wide_shifted_left(ulonglong2 x, int amount)
{
    if (amount >= 64)
        return {0, x.x << (amount - 64)};
    return {x.x << amount, x.y << amount | x.x >> 1 >> (63 - amount)};
}

// Long division in binary, which starts at the quotient's highest possible bit.
__noinline__ ulonglong2 __gpuc_wide_divide(uint64_t top_low, uint64_t top_high, uint64_t bottom_low, uint64_t bottom_high,
                                           int is_signed, int gives_remainder)
{
    bool top_is_negative = is_signed && (int64_t)top_high < 0, bottom_is_negative = is_signed && (int64_t)bottom_high < 0;
    ulonglong2 rest = __gpuc_wide_negated_if(top_is_negative, top_low, top_high);
    ulonglong2 divisor = __gpuc_wide_negated_if(bottom_is_negative, bottom_low, bottom_high), quotient = {0, 0};
    int bit = __gpuc_wide_leading_zeros(divisor) - __gpuc_wide_leading_zeros(rest);
    if ((rest.y | divisor.y) == 0) {
        quotient.x = rest.x / divisor.x;
        rest.x -= quotient.x * divisor.x;
    } else if (bit >= 0) {
        for (divisor = __gpuc_wide_shifted_left(divisor, bit & 127); bit >= 0; bit--) {
            bool fits = rest.y != divisor.y ? rest.y > divisor.y : rest.x >= divisor.x;
            if (fits)
                rest = {rest.x - divisor.x, rest.y - divisor.y - (rest.x < divisor.x)};
            quotient = {quotient.x << 1 | fits, quotient.y << 1 | quotient.x >> 63};
            divisor = {divisor.x >> 1 | divisor.y << 63, divisor.y >> 1};
        }
    }
    if (gives_remainder)
        return __gpuc_wide_negated_if(top_is_negative, rest.x, rest.y);
    return __gpuc_wide_negated_if(top_is_negative != bottom_is_negative, quotient.x, quotient.y);
}

// The leading 64 bits are converted. Their last is set if any bit after them is, so the result is rounded only once.
#for T in float double
$T __gpuc_wide_to_$T(uint64_t low, uint64_t high, int is_signed)
{
    bool is_negative = is_signed && (int64_t)high < 0;
    ulonglong2 size = __gpuc_wide_negated_if(is_negative, low, high);
    int zeros = __builtin_leading_zeros(size.y);
    ulonglong2 top = __gpuc_wide_shifted_left(size, zeros);
    $T result = ($T)(top.y | (top.x != 0)) * ($T)__builtin_bit_cast(double, (uint64_t)(1023 + 64 - zeros) << 52);
    return is_negative ? -result : result;
}
#end

// A value that does not fit gives the nearest that does, as for narrower integers.
ulonglong2 __gpuc_wide_from_double(double x, int is_signed)
{
    if (is_signed && __builtin_abs(x) >= 0x1p127)
        return {x < 0 ? 0 : ~0ull, x < 0 ? 1ull << 63 : ~0ull >> 1};
    double size = is_signed ? __builtin_abs(x) : x;
    if (!(size >= 1))
        return {0, 0};
    if (size >= 0x1p128)
        return {~0ull, ~0ull};
    double high = __builtin_round_rz(size * 0x1p-64);
    return __gpuc_wide_negated_if(x < 0, (uint64_t)(size - high * 0x1p64), (uint64_t)high);
}
