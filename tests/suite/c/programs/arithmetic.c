#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include "check.h"

#define KIND(x) _Generic((x), int: 1, unsigned: 2, long: 3, unsigned long: 4, long long: 5, float: 6, double: 7, \
                         char *: 8, default: 0)
enum Small { A, B = 5, C };
enum Negative { LOW = -3, HIGH };
static volatile int minus_seven = -7, two = 2;
static int calls;
static int count(void) { return ++calls; }

static int test(void)
{
    CHECK(KIND('a') == 1 && KIND(0x80000000) == 2 && KIND(1LL) == 5 && KIND(1.f + 1) == 6 && KIND("s") == 8);
    CHECK(KIND((char)1 + (short)1) == 1 && KIND(1u + 1) == 2 && KIND(1.f * 1.) == 7 && KIND(1 << 1LL) == 1);
    CHECK(minus_seven / two == -3 && minus_seven % two == -1 && minus_seven >> 1 == -4);
    CHECK((unsigned)minus_seven / two == 2147483644u && !(minus_seven < 1u) && minus_seven < 1LL);
    CHECK((signed char)(minus_seven * 40) == -24 && (unsigned short)minus_seven == 65529);
    CHECK((uint64_t)minus_seven == 0xfffffffffffffff9 && (uint64_t)(uint32_t)minus_seven == 0xfffffff9);
    CHECK((int)(minus_seven * 0.5f) == -3 && (float)(16777216 + two / 2) == 16777216.f);
    CHECK(0x1.8p1 == 3 && 1e-1f != 1e-1 && 010 == 8 && '\377' == -1 && '\x41' == 'A' && sizeof "a" "bc" == 4);
    unsigned char byte = 250;
    byte += 10;
    signed char small = 127;
    small++;
    CHECK(byte == 4 && small == -128);
    int whole = 7;
    whole *= 1.5;
    whole <<= 2LL;
    CHECK(whole == 40 && whole-- == 40 && --whole == 38);
    bool truth = 0.25;
    truth += 2;
    CHECK(truth == 1 && (bool)(1LL << 32) && !(bool)(two - 2));
    CHECK(C == 6 && HIGH == -2 && (enum Small)-1 > 0 && (enum Negative)-1 < 0);
    CHECK((0 && count()) == 0 && (1 || count()) == 1 && (two ? 3 : count()) == 3 && calls == 0);
    CHECK((count(), count()) == 2 && (count() ?: 9) == 3 && sizeof(count()) == 4 && calls == 3);
    double nan = (two - 2.0) / (two - 2);
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && 1 / -(two - 2.0) < 0);
    CHECK(INT_MIN + INT_MAX == -1 && UINT64_MAX + 1 == 0 && INT64_C(1) << 40 == 1099511627776);
    volatile double endless = __builtin_inf(), left = -2;
    CHECK(__builtin_atan2(endless, endless) == 0.7853981633974483 && __builtin_atan2f(left, left) == -2.35619450f);
    CHECK(__builtin_atan2(endless, left) == 1.5707963267948966 && __builtin_atan2f(1, left * 0) == 1.57079637f);
    return 0;
}
MAIN
