#include <stdarg.h>
#include "check.h"

static int odd(unsigned n);
static int even(unsigned n) { return n == 0 || odd(n - 1); }
static int odd(unsigned n) { return n != 0 && even(n - 1); }

static int duff(int count)
{
    int sum = 0, turns = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum += 1000;
    case 3:      sum += 100;
    case 2:      sum += 10;
    case 1:      sum += 1;
            } while (--turns > 0);
    }
    return sum;
}

static int kind(long long value)
{
    switch (value) {
    default: return 0;
    case -5 ... -2: return 1;
    case 1LL << 40: return 2;
    case 3: case 9: case 27: case 81: break;
    }
    return 3;
}

static double total(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--)
        sum += va_arg(list, int), sum += va_arg(list, double);
    va_end(list);
    return sum;
}

static int test(void)
{
    CHECK(even(6) && !even(7) && duff(6) == 1122 && duff(4) == 1111);
    CHECK(kind(-3) == 1 && kind(-1) == 0 && kind(1LL << 40) == 2 && kind(0) == 0 && kind(27) == 3);
    CHECK(total(2, (char)1, 0.5f, 2, 0.25) == 3.75);
    int trace = 0;
    for (int i = 0;; i++) {
        switch (i) {
        case 1: continue;
        case 3: goto done;
        }
        do {
            if (i == 2)
                break;
            trace += 5;
            continue;
        } while (0);
        trace = trace * 10 + i;
    }
done:
    CHECK(trace == 502 && ({ int t = trace; t + 1; }) == 503);
    typedef int T;
    {
        T T = 3;
        CHECK(T * T == 9);
    }
    return 0;
}
MAIN
