// gcc's built-in functions that portable code calls under `#ifdef __GNUC__`.

#for L, T, U in (, int, unsigned) (l, long, unsigned long) (ll, long long, unsigned long long)
constexpr int __builtin_popcount$L($U x) { return __builtin_popc(x); }
constexpr int __builtin_parity$L($U x) { return __builtin_popc(x) & 1; }
constexpr int __builtin_clz$L($U x) { return __builtin_leading_zeros(x); }
constexpr int __builtin_ctz$L($U x) { return __builtin_popc(~x & (x - 1)); }
constexpr int __builtin_ffs$L($T x) { return x ? __builtin_popc(x ^ (x - 1)) : 0; }
constexpr int __builtin_clrsb$L($T x) { return __builtin_leading_zeros(x < 0 ? ~x : x) - 1; }
#end

constexpr uint16_t __builtin_bswap16(uint16_t x) { return x << 8 | x >> 8; }
constexpr uint64_t __gpuc_swapped_word(uint32_t x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
constexpr uint32_t __builtin_bswap32(uint32_t x) { return __gpuc_swapped_word(x); }
constexpr uint64_t __builtin_bswap64(uint64_t x) { return __gpuc_swapped_word(x) << 32 | __gpuc_swapped_word(x >> 32); }

// In the library these three names are intrinsics that keep their operands' type. A source gets gcc's types.
constexpr int __builtin_abs(int x) { return x < 0 ? -x : x; }
double __builtin_sqrt(double x) { return sqrt(x); }
double __builtin_fma(double a, double b, double c) { return fma(a, b, c); }

// A signalling NaN. gcc puts the number that the text spells in its payload, and libraries pass none.
constexpr float __builtin_nansf(const char *payload) { return __builtin_bit_cast(float, 0x7fa00000); }
constexpr double __builtin_nans(const char *payload) { return __builtin_bit_cast(double, 0x7ff4000000000000); }

template <class T> constexpr int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, T x)
{
    return x != x ? nan : isinf(x) ? infinite : isnormal(x) ? normal : x == 0 ? zero : subnormal;
}
