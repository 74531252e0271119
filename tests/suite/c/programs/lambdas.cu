#include "check.h"

template <class F> DEVICE int twice(F f, int x) { return f(f(x)); }
template <int N> struct Constant { static constexpr int value = N; DEVICE constexpr operator int() const { return N; } };
template <int N, class F> DEVICE void repeat(F &&f) { if constexpr (N > 0) { repeat<N - 1>(f); f(Constant<N - 1>{}); } }

struct Scaler {
    int factor;
    DEVICE int plain(int x) const { return x * factor; }
    DEVICE int apply(int x) { return [=] { factor++; return [this, x] { return plain(x); }(); }(); }
};

struct Table { int squares[5]; };
DEVICE constexpr Table table() { Table t{}; for (int i = 0; i < 5; ++i) t.squares[i] = i * i; return t; }
DEVICE constexpr int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
DEVICE constexpr int length(const char *s) { int n = 0; while (*s++) n++; return n; }
DEVICE constexpr int grade(int n) { switch (n) { case 0: n += 5; case 1: n += 7; break; default: return -1; } return n; }
struct Ratio {
    int top, bottom;
    DEVICE constexpr Ratio(int t, int b = 1) : top(t), bottom(b) {}
    DEVICE constexpr Ratio operator*(const Ratio &o) const { return {top * o.top, bottom * o.bottom}; }
};
constexpr Ratio half(1, 2);
static_assert(table().squares[4] == 16 && fibonacci(12) == 144 && length("four") == 4 && (half * 6).top == 6, "");
static_assert(grade(0) == 12 && grade(1) == 8 && grade(2) == -1, "");

DEVICE int test()
{
    int a = 1, b = 2, list[3] = {4, 5, 6};
    auto by_value = [=](int x) { return x + a + list[1]; };
    auto by_reference = [&, b] { a += b; };
    auto counter = [n = a * 10]() mutable -> long { return n++; };
    b = list[1] = 100;
    by_reference();
    CHECK(by_value(0) == 6 && a == 3 && counter() == 10 && counter() == 11 && twice(by_value, 1) == 13);
    auto generic = [&](auto x, const auto &y) { return x * y + a; };
    CHECK(generic(2, 3) == 9 && generic(0.5, 3) == 4.5 && [](auto... all) { return (all + ...); }(1, 2, 3) == 6);
    constexpr int size = fibonacci(5);
    int digits = 0;
    repeat<3>([&](auto i) { char local[size + decltype(i)::value]; digits = digits * 10 + sizeof local + i; });
    CHECK(digits == 579 && Scaler{2}.apply(5) == 15 && [] { return size; }() == 5);
    constexpr Table known = table();
    CHECK(known.squares[a] == 9 && fibonacci(a + 4) == 13);
    for (int x : {1, 2})
        a += x;
    CHECK(a == 6);
    return 0;
}
MAIN
