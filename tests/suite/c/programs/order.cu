// The order in which C++17 runs operands, and how long a temporary lives.
#include "check.h"

DEVICE int history;
DEVICE int step(int digit) { return history = history * 10 + digit, 0; }
DEVICE int steps() { int all = history; return history = 0, all; }

struct Sum {
    static const int SIZE = 4;
    static DEVICE int size() { return SIZE; }
    int n;
    DEVICE Sum &operator+=(int more) { return n += more, *this; }
    DEVICE void operator-=(const long &less) { n -= less; }
    DEVICE void operator*=(int &changed) { n *= changed++; }
    DEVICE void operator=(const Sum &other) { n = other.n; }
};
struct Holds { Sum part; };
struct Plain { int n; };
struct Pair { int n; DEVICE Pair(Plain first, int) : n(first.n) {} };
DEVICE int operator<<(Plain left, int) { return left.n; }

DEVICE int operands()
{
    Sum sums[1] = {};
    Holds holders[1] = {};
    sums[step(1)] += step(2);
    sums[step(3)] = sums[step(4)];
    holders[step(5)] = holders[step(6)];
    CHECK(steps() == 214365);
    CHECK(step(1)[sums + step(2)].n == 0 && sums[step(3)].size() == 4 && sums[step(4)].SIZE == 4);
    CHECK(steps() == 1234);
    int factor = 3;
    sums[step(0)] -= 2;
    sums[step(0)] *= factor;
    CHECK(sums[0].n == -6 && factor == 4);
    Plain plain{1};
    CHECK(Pair{plain, plain.n = 2}.n == 1 && plain << (plain.n = 3) == 2);
    return 0;
}

struct Ends { int digit; DEVICE ~Ends() { step(digit); } };
struct Refers { const Ends &to; };

DEVICE int lifetimes()
{
    {
        Refers member{Ends{1}};
        Ends &&cast = static_cast<Ends &&>(Ends{2});
        const Refers &both = {Ends{3}};
        step(4);
    }
    CHECK(steps() == 4321);
    return 0;
}

DEVICE int test()
{
    CHECK(operands() == 0);
    CHECK(lifetimes() == 0);
    return 0;
}

MAIN
