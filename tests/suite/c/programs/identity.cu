// Which object a name means: captured constants, static variables, members and parts.
#include "check.h"

DEVICE int copies;
struct Counted {
    DEVICE Counted() {}
    DEVICE Counted(const Counted &) { copies++; }
};

template <class... T> DEVICE int scaled(T... all) { return (... + [&] { return all * sizeof...(all); }()); }

DEVICE int captures()
{
    const int n = 3;
    CHECK([&] { return &n; }() == &n && [&](auto) { const int &same = n; return &same; }(0) == &n);
    CHECK([&] { return [&] { return &n; }(); }() == &n && [&n] { char sized[n]; return sizeof sized; }() == 3);
    Counted x;
    CHECK([=](auto) { int x = 1; return x; }(0) == 1 && copies == 0 && scaled(9, 3, 1) == 39);
    return 0;
}

struct Shared { int v = 1; };
struct Middle : virtual Shared {
    int number;
    DEVICE Middle(int step) { static int total; number = total += step; }
};
struct Heir : Middle { using Middle::Middle; };
struct Given { int v; DEVICE Given(int v) : v(v) {} };
struct VirtualHeir : virtual Given { using Given::Given; };

template <class C, int C::*Member> struct Reader { DEVICE int read(const C &object) { return object.*Member; } };
struct Described {
    char first;
    int second;
    Reader<Described, &Described::second> reader;
    static constexpr auto pointer = &Described::second;
};

DEVICE int unwrapped(const Given &given) { return given.v; }
struct Pair { int a, b; };
DEVICE int next_part() { static auto [a, b] = Pair{1, 2}; return a += b; }

DEVICE int line(int at = __builtin_LINE()) { return at; }
DEVICE int passed_on(int at = line()) { return at; }

DEVICE int test()
{
    if (int line = captures())
        return line;
    Middle middle(1);
    Heir heir(2);
    CHECK(middle.number == 1 && heir.number == 3 && heir.v == 1 && VirtualHeir(4).v == 4);
    Described described{1, 7};
    CHECK(described.reader.read(described) == 7 && described.*Described::pointer == 7);
    Given given(6);
    CHECK(unwrapped({{given}}) == 6 && next_part() == 3 && next_part() == 5);
    CHECK(passed_on() == __LINE__);
#line 1000 "elsewhere"
    CHECK(line() == 1000 && __builtin_FILE()[0] == 'e');
    return 0;
}

MAIN
