#include "check.h"

template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool same = Same<A, B>::value;
template <bool, class T = void> struct If {};
template <class T> struct If<true, T> { using type = T; };
template <bool B, class T = void> using IfT = typename If<B, T>::type;
template <class...> using Void = void;
template <class T, class = void> struct HasX { enum { value = 0 }; };
template <class T> struct HasX<T, Void<decltype(T().x)>> { enum { value = 1 }; };
template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static const int value = 1; };
template <class T> constexpr int rank = 0;
template <class T, int N> constexpr int rank<T[N]> = 1 + rank<T>;

template <class T, int N = 2>
struct Array {
    T items[N];
    DEVICE T *begin() { return items; }
    DEVICE T *end() { return items + N; }
    DEVICE T sum() const;
    template <class U> DEVICE U as(int i) const;
    friend DEVICE T first(const Array &a) { return a.items[0]; }
};
template <class T, int N> DEVICE T Array<T, N>::sum() const { T s{}; for (const T &item : items) s += item; return s; }
template <class T, int N> template <class U> DEVICE U Array<T, N>::as(int i) const { return U(items[i]); }
struct Three : Array<int, 3> { int x; };

template <class T> DEVICE int kind(T) { return 1; }
template <class T> DEVICE int kind(T *) { return 2; }
template <class T, int N> DEVICE int kind(Array<T, N>) { return 10 + N; }
template <> DEVICE int kind<char>(char) { return 3; }
DEVICE int kind(long) { return 4; }
template <class T, int N> DEVICE constexpr int length(T (&)[N]) { return N; }
template <class T, int N> DEVICE int size(const Array<T, N> &) { return N; }
template <class T> DEVICE IfT<sizeof(T) == 1, int> narrow(T) { return 1; }
template <class T> DEVICE IfT<(sizeof(T) > 1), int> narrow(T) { return 0; }
template <class T, IfT<same<T, float>, int> = 0> DEVICE int real(T) { return 1; }
DEVICE int real(...) { return 0; }
template <class T> DEVICE bool is_place(T &&) { return same<T, int &>; }
template <class A, class B> DEVICE auto add(A a, B b) -> decltype(a + b) { return a + b; }
template <class T> DEVICE T later(T);
template <template <class, int> class C> DEVICE int bytes() { return sizeof(C<short, 3>); }
template <int (*F)(long)> DEVICE int apply() { return F(0); }

DEVICE int digits() { return 0; }
template <class T, class... Rest> DEVICE int digits(T last, Rest... rest) { return last + 10 * digits(rest...); }
template <class... T> DEVICE int folded(T... values) { return (100 - ... - values) * 10 + sizeof...(T); }
template <int... I> struct Indices {};
template <int N, int... I> struct Count : Count<N - 1, N - 1, I...> {};
template <int... I> struct Count<0, I...> { using type = Indices<I...>; };
template <int... I> DEVICE int squares(Indices<I...>) { int all[] = {I * I...}; return digits(all[I]...); }
template <class T> DEVICE auto widened(T x) { if constexpr (HasX<T>::value) return x.x; else return x * 1.5; }
template <class D> struct Static { DEVICE int call() { return static_cast<D *>(this)->own(); } };
struct Concrete : Static<Concrete> { DEVICE int own() { return 8; } };

static_assert(Factorial<5>::value == 120 && rank<int[2][3]> == 2 && HasX<Three>::value && !HasX<int>::value, "");
static_assert(same<decltype(add(1, 2.f)), float> && !same<const int, int> && same<Array<int>, Array<int, 1 + 1>>);

DEVICE int test()
{
    Array<Array<int, 3>> nested{{{1, 2, 3}, {4, 5, 6}}};
    Three three{};
    int plain[4] = {}, total = 0;
    for (auto &row : nested)
        for (int item : row)
            total += item;
    CHECK(total == 21 && nested.items[1].sum() == 15 && nested.items[0].as<float>(2) / 2 == 1.5f);
    CHECK(kind(1) == 1 && kind(plain) == 2 && kind('c') == 3 && kind(1L) == 4 && kind<>(1L) == 1 && kind(nested) == 12);
    CHECK(length(plain) == 4 && size(three) == 3 && first(nested.items[1]) == 4 && later(2) == 4);
    CHECK(narrow('a') && !narrow(1) && real(1.f) && !real(1.) && is_place(total) && !is_place(1));
    CHECK(digits(1, 2, 3) == 321 && folded() == 1000 && folded(1, 2) == 972 && squares(Count<4>::type()) == 9410);
    CHECK(widened(three) == 0 && widened(1) == 1.5 && Concrete().call() == 8 && bytes<Array>() == 6);
    return 0;
}
template <class T> DEVICE T later(T x) { return x * x; }
MAIN
