// Integer division, for which no chip has an instruction. Nothing here may divide.
// Each routine starts from a reciprocal that is never too great, so corrections only add.

float __gpuc_rough_inverse(float x) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
}

// At most two short of the quotient.
unsigned __gpuc_estimate_quotient(unsigned a, unsigned b) {
    // Times 2^32, less two units in the last place.
    unsigned bits = __builtin_bit_cast(unsigned, __gpuc_rough_inverse(__builtin_convert_ru(float, b))) + 0x0ffffffeu;
    unsigned inverse = __builtin_convert_rz(unsigned, __builtin_bit_cast(float, bits));
    inverse += __builtin_mulhi(inverse, 0u - inverse * b);
    return __builtin_mulhi(inverse, a);
}

unsigned __gpuc_machine_div_u32(unsigned a, unsigned b) {
    unsigned quotient = __gpuc_estimate_quotient(a, b), rest = a - quotient * b;
    if (rest >= b) {
        quotient++;
        rest -= b;
    }
    return rest >= b ? quotient + 1 : quotient;
}

unsigned __gpuc_machine_rem_u32(unsigned a, unsigned b) {
    unsigned rest = a - __gpuc_estimate_quotient(a, b) * b;
    // A subtraction that wraps gives a greater number.
    rest = __builtin_min(rest, rest - b);
    return __builtin_min(rest, rest - b);
}

__noinline__ unsigned long long __gpuc_machine_div_u64(unsigned long long a, unsigned long long b) {
    if ((a | b) >> 32 == 0) return __gpuc_machine_div_u32((unsigned)a, (unsigned)b);
    double divisor = __builtin_convert_ru(double, b);
    double inverse = __gpuc_rough_inverse(__builtin_convert_rn(float, divisor));
    inverse = __builtin_fma(__builtin_fma(-divisor, inverse, 1.0 - 0x1p-45), inverse, inverse);
    // Each step finds about 43 bits.
    unsigned long long quotient = __builtin_convert_rz(unsigned long long, __builtin_convert_rz(double, a) * inverse);
    quotient += __builtin_convert_rz(unsigned long long, __builtin_convert_rz(double, a - quotient * b) * inverse);
    return a - quotient * b >= b ? quotient + 1 : quotient;
}

unsigned long long __gpuc_machine_rem_u64(unsigned long long a, unsigned long long b) {
    return a - __gpuc_machine_div_u64(a, b) * b;
}

#for S, U, N in (int, unsigned, 32) (long long, unsigned long long, 64)
$S __gpuc_machine_div_s${N}($S a, $S b) {
    $S quotient = ($S)__gpuc_machine_div_u${N}(($U)__builtin_abs(a), ($U)__builtin_abs(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

$S __gpuc_machine_rem_s${N}($S a, $S b) {
    $S rest = ($S)__gpuc_machine_rem_u${N}(($U)__builtin_abs(a), ($U)__builtin_abs(b));
    return a < 0 ? -rest : rest;
}
#end
