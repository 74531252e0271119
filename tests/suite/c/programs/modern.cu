// C++20: concepts, comparisons, deduction guides, lists and literals, class-type arguments, and packs in lambdas.
#include "check.h"
#include <compare>
#include <initializer_list>

template <class A, class B> constexpr bool same = __is_same(A, B);
template <class T> concept Addable = requires(T a) { a + a; };
template <class T, class U> concept Is = same<T, U>;
template <class T> concept Sized = Addable<T> && requires(const T &a) {
    typename T::unit;
    { a.size() } noexcept -> Is<int>;
    requires sizeof(T) > 1;
};
struct Text { using unit = char; int length; DEVICE int size() const noexcept { return length; } DEVICE Text operator+(Text) const; };
struct Nothing {};
DEVICE int kind(auto) { return 0; }
DEVICE int kind(Addable auto) { return 1; }
template <Sized T> DEVICE int kind(T) { return 2; }
template <class T> struct Box {
    DEVICE int get() requires Sized<T> { return 1; }
    DEVICE int get() requires(!requires { typename T::unit; }) { return 2; }
};
template <Addable... T> DEVICE int count(T...) { return sizeof...(T); }
DEVICE int count(...) { return -1; }

DEVICE int concepts()
{
    CHECK(kind(Nothing()) == 0 && kind(1) == 1 && kind(Text()) == 2 && Box<Text>().get() == 1 && Box<int>().get() == 2);
    CHECK(count(1, 2.f) == 2 && count(1, Nothing()) == -1);
    Addable auto number = 3;
    CHECK([](auto x) { return requires { x.size(); }; }(number) == false);
    return 0;
}

struct Version { int major, minor[2]; auto operator<=>(const Version &) const = default; };
struct Real { float value; friend auto operator<=>(Real, Real) = default; };
struct Even { int value; DEVICE bool operator==(int other) const { return value == other / 2; } };

DEVICE int comparisons()
{
    Version old{1, {2, 3}}, next{.major = 1, .minor = {2, 4}};
    CHECK(old < next && next >= old && old != next && old == old && (old <=> next) < 0 && (2 <=> 1) == std::strong_ordering::greater);
    Real none{__builtin_nanf("")};
    CHECK(!(none < none) && !(none >= none) && same<decltype(none <=> none), std::partial_ordering> && 5 == Even{2} && 6 != Even{2});
    return 0;
}

template <class T, int N = 1> struct Store {
    using Item = T;
    DEVICE Store(Item) {}
    DEVICE Store(std::initializer_list<T> all, int extra) : total(extra) { for (T one : all) total += one; }
    template <class I> DEVICE Store(I, I) {}
    T total = 0;
};
template <class I> Store(I *, I *) -> Store<I, 2>;
template <class A, class B> struct Two { A a; B b; };
struct Listed {
    int how;
    DEVICE Listed(int, int) : how(1) {}
    DEVICE Listed(std::initializer_list<long> all) : how(10 * all.size()) {}
};
DEVICE constexpr long operator""_k(unsigned long long value) { return 1000 * value; }
DEVICE constexpr int operator""_length(const char *, decltype(sizeof 0) length) { return length; }
template <char... Digits> DEVICE constexpr int operator""_digits() { return sizeof...(Digits); }

DEVICE int lists()
{
    short data[2];
    Store one(1.f), copy(one);
    Store range(data, data + 2);
    Store listed({1, 2}, 3);
    CHECK(same<decltype(one), Store<float>> && same<decltype(range), Store<short, 2>> && same<decltype(copy), Store<float>>);
    CHECK(listed.total == 6 && same<decltype(Two{1, 'a'}), Two<int, char>> && Two<int, long>(1, 2).b == 2);
    CHECK(Listed(1, 2).how == 1 && Listed{1, 2}.how == 20 && 2_k == 2000 && "abc"_length == 3 && 1234_digits == 4);
    return 0;
}

struct Point { int x, y; };
template <Point P> DEVICE int across() { return P.x - P.y; }
DEVICE consteval int square(int n) { return n * n; }
DEVICE constexpr int when() { return __builtin_is_constant_evaluated() ? 1 : 2; }
template <class... T> DEVICE int packs(T... values)
{
    int total = 0;
    ([&] { total = total * 10 + values; }(), ...);
    auto later = [... kept = values + 1]<class U>(U extra) { return (extra + ... + kept); };
    return total * 100 + later(0);
}

DEVICE int constants()
{
    constexpr int early = when();
    int late = when();
    CHECK(across<Point{5, 2}>() == 3 && square(4) == 16 && early == 1 && late == 2 && packs(1, 2, 3) == 12309);
    int (*plain)(int) noexcept = [](int x) noexcept { return x + 1; };
    int unused = 1, used = 2;
    CHECK(plain(1) == 2 && noexcept(plain(1)) && !noexcept(packs()) && sizeof([=] { return used + sizeof unused; }) == sizeof used);
    Point points[] = {{1, 2}, {3, 4}};
    for (int scale = 2; auto &[x, y] : points) x += y * scale;
    CHECK(points[1].x == 11);
    return 0;
}

struct Machine { enum class State : char; };
enum class Machine::State : char { idle = 4 };
template <class T> constexpr T three(3);
struct Product { int value; DEVICE Product(int a, int b = 2) : value(a * b) {} };
struct Tripled : Product { using Product::Product; DEVICE Tripled(int a) : Product(a, 3) {} };
template <class T> struct Outer {
    template <class U> struct Inner { static constexpr int which = 1; };
    template <class U> struct Inner<U *> { static constexpr int which = 2; };
};
template <> template <class U> struct Outer<char>::Inner { static constexpr int which = 3; };

template <class...> struct Many { static constexpr int which = 0; };
template <class A> struct Many<A> { static constexpr int which = 1; };
template <class A, class... Rest> struct Many<A, Rest...> { static constexpr int which = 2; };
template <class A> DEVICE constexpr int among(Many<A>) { return 1; }
template <class A, class... Rest> DEVICE constexpr int among(Many<A, Rest...>) { return 2; }
static_assert(Many<int>::which == 1 && Many<int, int>::which == 2 && among(Many<int>()) == 1);
template <class T> T &&host_value();
template <class T, class = void> constexpr bool has_type = false;
template <class T> constexpr bool has_type<T, decltype(void(typename T::type()))> = true;
class Secret { using type = int; };
template <bool B> struct Truth { static constexpr bool value = B; };
struct Seen : Truth<has_type<Secret>> {};
static_assert(!Seen::value && requires(int *(*from)[2], const int *const (*to)[2]) { to = from; });
struct Add { DEVICE int operator()(Point a, Point b) { return a.x + b.x + 1; } };
template <int N> struct Counted {
    template <int M> static constexpr bool is_less = M < N;
    int first;
    template <int M, bool Fits = is_less<M>> DEVICE Counted(const int (&all)[N], const int (&)[M]) : first(Fits * all[0]) {}
};

DEVICE int declarations()
{
    const auto twice = [](int x) mutable { return 2 * x; };
    CHECK(twice(2) == 4 && sizeof(host_value<short>()) == 2 && ((Add()(Point(), Point())) ? 1 : 0) && Counted({7, 8}, {9}).first == 7);
    CHECK((int)Machine::State::idle == 4 && three<long> == 3 && Tripled(1).value == 3 && Tripled(1, 4).value == 4);
    CHECK(Outer<int>::Inner<int *>::which == 2 && Outer<char>::Inner<int *>::which == 3);
    CHECK((same<decltype(u8'a'), char8_t> && same<decltype(u8"a"[0]), const char8_t &>));
    void (*increment)(int &) = [](auto &x) { ++x; };
    long (*doubled)(long) = [](auto x) { return 2 * x; };
    int count = 1;
    increment(count);
    char *text = new char[]{"ab"};
    CHECK(doubled(count) == 4 && text[1] == 'b' && !text[2]);
    delete[] text;
    return 0;
}

DEVICE int test()
{
    int line = concepts();
    line = line ? line : comparisons();
    line = line ? line : lists();
    line = line ? line : declarations();
    return line ? line : constants();
}

MAIN
