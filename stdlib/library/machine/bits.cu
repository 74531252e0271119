// PTX's rarer integer instructions in machine code. Each is named after its opcode.

#for T, S in (unsigned long long, u64) (long long, s64)
$T __gpuc_machine_bfe_${S}($T a, unsigned position, unsigned length) {
    position &= 0xff;
    length &= 0xff;
    if (length == 0) return 0;
    // Past the top there are only copies of the sign.
    if (position > 63) return a >> 63 >> 1;
    unsigned above = 64 - __builtin_min(position + length, 64u);
    return ($T)((unsigned long long)a << above) >> (above + position);
}

unsigned __gpuc_machine_bfind_shiftamt_${S}($T a) {
    unsigned long long bits = (unsigned long long)(a ^ (a >> 63 >> 1));
    return bits == 0 ? 0xffffffffu : (unsigned)__builtin_leading_zeros(bits);
}

unsigned __gpuc_machine_bfind_${S}($T a) {
    return 63u - (unsigned)__builtin_leading_zeros((unsigned long long)(a ^ (a >> 63 >> 1)));
}

$T __gpuc_machine_sad_${S}($T a, $T b, $T c) { return c + (a < b ? b - a : a - b); }
#end

unsigned long long __gpuc_machine_bfi_b64(unsigned long long a, unsigned long long b, unsigned position, unsigned length) {
    position &= 0xff;
    length &= 0xff;
    if (position > 63) return b;
    unsigned long long mask = (length > 63 ? ~0ull : (1ull << length) - 1) << position;
    return (b & ~mask) | (a << position & mask);
}

#for T, W, S in (unsigned, unsigned long long, u32) (int, long long, s32)
$T __gpuc_low_24_${S}($T a) { return ($T)((unsigned)a << 8) >> 8; }

$T __gpuc_machine_mul24_lo_${S}($T a, $T b) { return __gpuc_low_24_${S}(a) * __gpuc_low_24_${S}(b); }

$T __gpuc_machine_mul24_hi_${S}($T a, $T b) { return ($T)(($W)__gpuc_low_24_${S}(a) * __gpuc_low_24_${S}(b) >> 16); }

$T __gpuc_machine_mad24_lo_${S}($T a, $T b, $T c) { return __gpuc_machine_mul24_lo_${S}(a, b) + c; }

$T __gpuc_machine_mad24_hi_${S}($T a, $T b, $T c) { return __gpuc_machine_mul24_hi_${S}(a, b) + c; }

$T __gpuc_machine_szext_clamp_${S}($T a, unsigned width) {
    return width == 0 ? ($T)0 : width > 31 ? a : ($T)((unsigned)a << (32 - width)) >> (32 - width);
}

$T __gpuc_machine_szext_wrap_${S}($T a, unsigned width) { return __gpuc_machine_szext_clamp_${S}(a, width & 31); }
#end

int __gpuc_saturated_sum(int a, int b) {
    int sum;
    asm("add.sat.s32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
    return sum;
}

int __gpuc_machine_mad24_hi_sat_s32(int a, int b, int c) { return __gpuc_saturated_sum(__gpuc_machine_mul24_hi_s32(a, b), c); }

int __gpuc_machine_mad_hi_sat_s32(int a, int b, int c) { return __gpuc_saturated_sum(__builtin_mulhi(a, b), c); }

unsigned __gpuc_machine_bmsk_clamp_b32(unsigned position, unsigned width) {
    return position > 31 ? 0u : (width > 31 ? ~0u : (1u << width) - 1) << position;
}

unsigned __gpuc_machine_bmsk_wrap_b32(unsigned position, unsigned width) {
    return __gpuc_machine_bmsk_clamp_b32(position & 31, width & 31);
}

__noinline__ unsigned __gpuc_machine_fns_b32(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : 0xffffffffu;
    unsigned left = (unsigned)__builtin_abs(offset);
    for (unsigned position = base; position < 32; position += offset > 0 ? 1 : -1)
        if ((mask >> position & 1) && --left == 0) return position;
    return 0xffffffffu;
}
