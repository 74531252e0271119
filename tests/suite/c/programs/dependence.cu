// Only a call with an argument whose type depends on a template's parameters finds functions that are declared later.
#include "check.h"

struct X { int n; };
template <int> struct Number {};
template <class T> struct Box { T held; };
DEVICE int f(X, long = 0) { return 1; }
template <int N> DEVICE int f(Number<N>, long = 0) { return 1; }
DEVICE int operator+(X, long) { return 1; }
DEVICE X same(X x) { return x; }

template <class T, int N> struct Caller {
    using Fixed = X;
    using Open = T;
    X fixed;
    T open;

    DEVICE int values()
    {
        const int size = sizeof(T);
        CHECK(f(X(), int(sizeof(T))) == 1 && f(X(), N) == 1 && f(X{N}, size) == 1 && X() + N == 1);
        CHECK(f(Number<N>(), 0) == 2 && f(Number<size>(), 0) == 2 && f(Number<3>(), size) == 1);
        CHECK(f((X)open, 0) == 1 && f(static_cast<X>(open), 0) == 1 && f(X(), (int)noexcept(T())) == 1);
        return 0;
    }

    DEVICE int names(X given, T passed)
    {
        auto copy = fixed;
        auto other = open;
        decltype(passed) third = given;
        CHECK(f(fixed, 0) == 1 && f(this->fixed, 0) == 1 && f(Fixed(), 0) == 1 && f(given, 0) == 1 && copy + 0 == 1);
        CHECK(f(open, 0) == 2 && f(this->open, 0) == 2 && f(Open(), 0) == 2 && f(passed, 0) == 2 && other + 0 == 2);
        CHECK(f(same(given), 0) == 1 && f(same(passed), 0) == 2 && f(third, 0) == 2 && f(Box<X>().held, 0) == 1);
        CHECK(f(Box<T>().held, 0) == 2 && passed.n * (given + 0) == passed.n && f(given, passed.n) == 2);
        T all[1] = {};
        for (auto each : all)
            CHECK(f(each, 0) == 2);
        for (X each : all)
            CHECK(f(each, 0) == 1);
        CHECK([](auto x) { return f(x, 0); }(given) == 2 && [&] { return f(given, 0); }() == 1);
        return 0;
    }
};

DEVICE int f(X, int) { return 2; }
template <int N> DEVICE int f(Number<N>, int) { return 2; }
DEVICE int operator+(X, int) { return 2; }

// A base is dependent by what its name stands for, and not by where that name is declared.
constexpr int n = 5;
template <class T> struct Outer {
    using Fixed = X;
    using Open = T;
    struct Sees : Fixed { DEVICE int get() { return n; } };
    struct Blind : Open { DEVICE int get() { return n; } };
    using U = char;
    DEVICE static int size();
};
template <class U> DEVICE int Outer<U>::size() { return sizeof(U); }

// Neither a later `using namespace` nor a later default argument changes a body.
namespace later { DEVICE int g(int) { return 2; } }
DEVICE int g(long) { return 1; }
DEVICE int h(long) { return 1; }
DEVICE int h(int, int);
template <class> DEVICE int early() { return g(1) * 10 + h(1); }
struct Early { DEVICE int get() { return g(1); } };
using namespace later;
DEVICE int h(int, int = 0) { return 2; }

DEVICE int test()
{
    Caller<X, 1> caller{};
    if (int line = caller.values() + caller.names(X{1}, X{1}))
        return line;
    CHECK(Outer<X>::Sees().get() == 0 && Outer<X>::Blind().get() == 5 && Outer<X>::size() == 1);
    CHECK(early<int>() == 11 && Early().get() == 1 && g(1) == 2 && h(1) == 2);
    return 0;
}

MAIN
