// C++20's deduction for aggregates and aliases, and lambdas in signatures and constraints.
#include "check.h"

template <class, class> constexpr bool same = false;
template <class T> constexpr bool same<T, T> = true;

template <class T> struct Two { T both[2]; };
template <class T> struct Labelled { Two<int> label; T value; };
template <class T = char, class U = char> struct Optional { T first{}; U second{}; };
template <class T, class U> struct Pair { T first; U second; DEVICE Pair(T first, U second) : first(first), second(second) {} };
template <class T> using WithInt = Pair<T, int>;
template <class T> using Pointers = Pair<T *, T *>;

template <class T, auto Make = [] { return sizeof(T); }> DEVICE int made() { return Make(); }
template <class, class = decltype([] {})> struct Unique {};
template <class T> concept Large = [] { return sizeof(T) > 2; }();
template <class T> concept Pointer = requires(T value) { []<class U>(U *) {}(value); };
template <class T> concept Makeable = requires { T(); };

DEVICE int test()
{
    CHECK(Makeable<int> && !Makeable<int[2]>);
    Two two{1, 2};
    Labelled labelled{1, 2, 3.5};
    Optional optional{.second = 2.5};
    CHECK(two.both[1] == 2 && labelled.value == 3.5 && same<decltype(optional), Optional<char, double>>);
    WithInt mixed(1.5, 2L);
    Pointers pointers(&mixed.first, &mixed.first);
    CHECK(same<decltype(mixed), Pair<double, int>> && *pointers.second == 1.5);
    CHECK(made<short>() == 2 && !same<Unique<int>, Unique<int>>);
    CHECK(Large<int> && !Large<char> && Pointer<int *> && !Pointer<int>);
    int doubled = [](int n) consteval { return __builtin_is_constant_evaluated() ? 2 * n : 0; }(3);
    CHECK(doubled == 6);
    return 0;
}

MAIN
