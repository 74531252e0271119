// Correctly rounded division and square root for machine code, in every rounding mode. Nothing here may divide.
// They rely on the special function unit for no more than 18 bits.

double __gpuc_inverse_guess(double x) {
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    return guess;
}

// The root of x, to little more than half a unit, and NaN for zero and infinity.
double __gpuc_near_root(double x) {
    double guess;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    double root = x * guess, half = 0.5 * guess, error = __builtin_fma(-root, half, 0.5);
    root = __builtin_fma(root, error, root);
    return __builtin_fma(__builtin_fma(-root, root, x), __builtin_fma(half, error, half), root);
}

// The same for a quotient, and NaN or zero if an operand is zero or infinite.
double __gpuc_near_quotient(double a, double b, double guess) {
    double error = __builtin_fma(-b, guess, 1.0), quotient = a * guess;
    quotient = __builtin_fma(quotient, error, quotient);
    return __builtin_fma(__builtin_fma(-b, quotient, a), __builtin_fma(guess, error, guess), quotient);
}

// A double has more than twice the bits of a float, so these round to the float that the exact result does.
double __gpuc_float_quotient(double a, double b) {
    double guess = __gpuc_inverse_guess(b), quotient = __gpuc_near_quotient(a, b, guess), special = a * guess;
    return __builtin_abs(quotient) > 0.0 ? quotient : special;
}

double __gpuc_float_root(double x) {
    double root = __gpuc_near_root(x);
    return (root > 0.0) | (x < 0.0) ? root : x;
}

double __gpuc_widen_ftz(float x) {
    double wide;
    asm("cvt.ftz.f64.f32 %0, %1;" : "=d"(wide) : "f"(x));
    return wide;
}

// Rounds `quarters` times 2^(exponent - 54). Its top bit is bit 54, and its lowest is set if anything was dropped.
// The modes are to nearest, towards zero, down and up.
double __gpuc_round_double(bool negative, int exponent, unsigned long long quarters, int mode) {
    int field = exponent + 1022;
    if (field < 0) {
        int shift = __builtin_min(-field, 63);
        quarters = quarters >> shift | (unsigned long long)(quarters << (64 - shift) != 0);
        field = 0;
    } else if (field > 2045) {
        quarters = (1ull << 55) - 1;
        field = 2045;
    }
    unsigned added = mode == 0 ? 1 + ((unsigned)quarters >> 2 & 1) : mode == (negative ? 2 : 3) ? 3 : 0;
    unsigned long long bits = ((unsigned long long)field << 52) + ((quarters + added) >> 2);
    return __builtin_bit_cast(double, bits | (unsigned long long)negative << 63);
}

int __gpuc_exponent_of(double x) {
    return (int)(__builtin_bit_cast(unsigned long long, x) >> 52 & 0x7ff) - 1023;
}

// The digits of x, from 1 up to 2.
double __gpuc_digits_of(double x) {
    return __builtin_bit_cast(double, __builtin_bit_cast(unsigned long long, x) << 12 >> 12 | 1023ull << 52);
}

double __gpuc_step_double(double x, int steps) {
    return __builtin_bit_cast(double, __builtin_bit_cast(long long, x) + steps);
}

unsigned long long __gpuc_quarters(double digits, bool past_half, bool inexact) {
    unsigned long long whole = __builtin_bit_cast(unsigned long long, digits) - (1022ull << 52);
    return whole << 2 | (past_half ? 2u : 0u) | (inexact ? 1u : 0u);
}

bool __gpuc_is_ordinary(double x) {
    return (__builtin_abs(x) > 0.0) & (__builtin_abs(x) <= 0x1.fffffffffffffp1023);
}

__noinline__ double __gpuc_exact_quotient(double a, double b, int mode) {
    if (!__gpuc_is_ordinary(b)) return a * (b != b ? b : __gpuc_inverse_guess(b));
    if (!__gpuc_is_ordinary(a)) return a * b;
    int exponent = 0;
    if (__builtin_abs(a) < 0x1p-1022) {
        a *= 0x1p64;
        exponent -= 64;
    }
    if (__builtin_abs(b) < 0x1p-1022) {
        b *= 0x1p64;
        exponent += 64;
    }
    exponent += __gpuc_exponent_of(a) - __gpuc_exponent_of(b);
    double top = __gpuc_digits_of(a), bottom = __gpuc_digits_of(b);
    if (top < bottom) {
        top *= 2.0;
        exponent--;
    }
    double floor = __gpuc_near_quotient(top, bottom, __gpuc_inverse_guess(bottom));
    if (__builtin_fma(-bottom, floor, top) < 0.0) floor = __gpuc_step_double(floor, -1);
    double rest = __builtin_fma(-bottom, floor, top);
    return __gpuc_round_double((a < 0.0) != (b < 0.0), exponent, __gpuc_quarters(floor, rest * 0x1p53 > bottom, rest != 0.0), mode);
}

__noinline__ double __gpuc_exact_root(double x, int mode) {
    if (x < 0.0) return __builtin_bit_cast(double, 0xfff8000000000000ull);
    if (!__gpuc_is_ordinary(x)) return x + x;
    int exponent = 0;
    if (x < 0x1p-1022) {
        x *= 0x1p64;
        exponent = -64;
    }
    exponent += __gpuc_exponent_of(x);
    double square = __gpuc_digits_of(x) * (exponent & 1 ? 2.0 : 1.0), floor = __gpuc_near_root(square);
    if (__builtin_fma(-floor, floor, square) < 0.0) floor = __gpuc_step_double(floor, -1);
    double rest = __builtin_fma(-floor, floor, square);
    return __gpuc_round_double(false, exponent >> 1, __gpuc_quarters(floor, rest * 0x1p52 > floor, rest != 0.0), mode);
}

// Far from overflow and underflow, the nearer of two neighbours is the one that leaves less over.
__noinline__ double __gpuc_machine_div_rn_f64(double a, double b) {
    double size_a = __builtin_abs(a), size_b = __builtin_abs(b);
    if (!((size_a > 0x1p-500) & (size_a < 0x1p500) & (size_b > 0x1p-500) & (size_b < 0x1p500))) return __gpuc_exact_quotient(a, b, 0);
    double near = __gpuc_near_quotient(a, b, __gpuc_inverse_guess(b)), rest = __builtin_fma(-b, near, a);
    double other = __gpuc_step_double(near, (rest < 0.0) == (a < 0.0) ? 1 : -1);
    return __builtin_abs(__builtin_fma(-b, other, a)) < __builtin_abs(rest) ? other : near;
}

#for R, MODE in (rz, 1) (rd, 2) (ru, 3)
double __gpuc_machine_div_${R}_f64(double a, double b) { return __gpuc_exact_quotient(a, b, $MODE); }
#end

#for R, PTX, MODE in (rn, rn, 0) (rz, rz, 1) (rd, rm, 2) (ru, rp, 3)
double __gpuc_machine_sqrt_${R}_f64(double x) { return __gpuc_exact_root(x, $MODE); }

float __gpuc_machine_div_${R}_f32(float a, float b) { return __builtin_convert_${R}(float, __gpuc_float_quotient(a, b)); }

float __gpuc_machine_sqrt_${R}_f32(float x) { return __builtin_convert_${R}(float, __gpuc_float_root(x)); }

float __gpuc_machine_div_${R}_ftz_f32(float a, float b) {
    float quotient;
    asm("cvt.${PTX}.ftz.f32.f64 %0, %1;" : "=f"(quotient) : "d"(__gpuc_float_quotient(__gpuc_widen_ftz(a), __gpuc_widen_ftz(b))));
    return quotient;
}

float __gpuc_machine_sqrt_${R}_ftz_f32(float x) { return __builtin_convert_${R}(float, __gpuc_float_root(__gpuc_widen_ftz(x))); }
#end

double __gpuc_machine_rsqrt_approx_f64(double x) { return __gpuc_machine_div_rn_f64(1.0, __gpuc_exact_root(x, 0)); }
