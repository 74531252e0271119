// 128-bit integers: every operation is held to the same operation on four words of 32 bits, or to a known value.
#include "check.h"

typedef __int128_t wide;
typedef __uint128_t uwide;
typedef unsigned long long half;

#define JOIN(high, low) ((uwide)(high) << 64 | (low))

struct fields { char first; wide narrow : 40; uwide broad : 100; wide sign : 70; };
struct __attribute__((packed)) packed { char first; wide value; };

static const uwide table[] = {1, JOIN(2, 3), (uwide)-1 / 3, (uwide)1e30};
static half state = 88172645463325252ull;

static half random_half(void)
{
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

static uwide random_wide(void)
{
    half high = random_half(), low = random_half();
    return JOIN(high, low) >> random_half() % 128;
}

static uwide by_words(uwide a, uwide b)
{
    unsigned words[4] = {0};
    for (int i = 0; i < 4; i++) {
        half carry = 0;
        for (int j = 0; i + j < 4; j++, carry >>= 32)
            words[i + j] = carry += words[i + j] + (half)(unsigned)(a >> 32 * i) * (unsigned)(b >> 32 * j);
    }
    return JOIN((half)words[3] << 32 | words[2], (half)words[1] << 32 | words[0]);
}

__attribute__((noinline)) static wide opaque(wide value)
{
    volatile wide held = value;
    return held;
}

static int chosen(wide value)
{
    switch (value) {
    case -1: return 1;
    case 5: return 2;
    default: return 3;
    }
}

static int arithmetic(void)
{
    for (int round = 0; round < 200; round++) {
        uwide a = random_wide(), b = random_wide() | 1;
        wide x = round & 1 ? a >> 1 : -(a >> 1), y = round & 2 ? b >> 1 | 1 : -(b >> 1 | 1);
        int amount = round % 128;
        CHECK(a * b == by_words(a, b) && a + b - b == a && (a ^ b) == (a | b) - (a & b) && ~a + 1 == -a);
        CHECK(a / b * b + a % b == a && a % b < b);
        CHECK(x / y * y + x % y == x && (x % y == 0 || x % y < 0 == x < 0) && x / y == -(-x / y));
        CHECK(a << amount == a * ((uwide)1 << amount) && a >> amount == a / ((uwide)1 << amount));
        CHECK(x >> amount == (x < 0 ? ~(wide)(~(uwide)x >> amount) : (wide)((uwide)x >> amount)));
        CHECK(a < b == a - b > a && a >= b == !(a < b) && x < y == (uwide)x + JOIN(1ull << 63, 0) < (uwide)y + JOIN(1ull << 63, 0));
    }
    return 0;
}

int test(void)
{
    wide big = opaque(JOIN(0x123456789abcdef0, 0xfedcba9876543210)), one = opaque(1);
    CHECK(sizeof(wide) == 16 && _Alignof(wide) == 16 && sizeof(struct packed) == 17);
    CHECK(table[1] >> 64 == 2 && table[2] == JOIN(0x5555555555555555, 0x5555555555555555));
    CHECK(table[one + 2] == JOIN(0xc9f2c9cd0, 0x4675000000000000) && *(table + one) % 16 == 3);
    CHECK((half)big == 0xfedcba9876543210 && (short)big == 0x3210 && (_Bool)(one << 100) && !(one - 1));
    CHECK((wide)(int)-one == -1 && (wide)(unsigned)-one == 0xffffffff && (uwide)(signed char)-one == ~(uwide)0);

    CHECK((double)big == 0x1.23456789abcdfp124 && (float)-big == -0x1.234568p124f && (double)(uwide)-one == 0x1p128);
    CHECK((float)((one << 100) + (one << 76)) == 0x1p100f && (float)((one << 100) + (one << 76) + 1) == 0x1.000002p100f);
    CHECK((wide)((double)one * -0x1.8p100) == -(3 * one << 99) && (uwide)((float)one * 0x1p127f) == (uwide)1 << 127);
    CHECK((wide)((double)one * -2.75) == -2 && (double)(one - 1) == 0);

    wide count = opaque(0xffffffffffffffff);
    CHECK(count++ == 0xffffffffffffffff && count == one << 64 && --count == 0xffffffffffffffff);
    CHECK((count <<= one) == JOIN(1, -2ull) && (count /= -2) == -(wide)0xffffffffffffffff && (count = 10, count *= 2.5) == 25);
    int small = 100;
    CHECK((small /= one << 64) == 0 && (small += one + 6) == 7 && (small <<= one) == 14 && small << one == 28);
    CHECK((one ? big : one) == big && (one << 64 && one) && chosen(-one) == 1 && chosen(one + 4) == 2);
    CHECK(chosen((one << 64) + 5) == 3 && chosen(0xffffffffffffffff * one) == 3);

    struct fields bits = {1, -one, big, -big};
    CHECK(bits.narrow == -1 && bits.broad == ((uwide)big << 28 >> 28) && bits.sign == (wide)((uwide)-big << 58) >> 58);
    CHECK((bits.sign = one << 69) == -(one << 69) && (bits.narrow += 3) == 2 && bits.first == 1);
    CHECK(opaque(bits.broad) == ((uwide)big << 28 >> 28));
    struct packed tight = {7, big};
    CHECK(++tight.value == big + 1 && opaque(tight.value) == big + 1 && tight.first == 7);
    return arithmetic();
}

MAIN
