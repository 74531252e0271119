// C++20's constant evaluation: destructors, the heap, and the undefined behaviour that makes an expression no constant.
#include "check.h"

template <int> struct Number {};
template <class F> DEVICE constexpr auto is_constant(F, int) -> decltype(Number<(F{}(), 0)>(), true) { return true; }
template <class F> DEVICE constexpr bool is_constant(F, ...) { return false; }
#define CONSTANT(...) is_constant([] { __VA_ARGS__; }, 0)

struct Noisy {
    int &log, id;
    DEVICE constexpr Noisy(int &log, int id) : log(log), id(id) { log = log * 10 + id; }
    DEVICE constexpr ~Noisy() { log = log * 10 + id + 5; }
};

DEVICE constexpr int leave_early(int &log)
{
    Noisy outer(log, 1);
    for (;;) {
        Noisy inner(log, 2);
        return Noisy(log, 3).id;
    }
}

DEVICE constexpr int history()
{
    int log = 0, result = leave_early(log);
    return log * 10 + result;
}

struct List {
    int value;
    List *next;
    DEVICE constexpr ~List() { delete next; }
};

DEVICE constexpr int total(int count)
{
    List *first = nullptr;
    int *squares = new int[count](), sum = 0;
    for (int i = 0; i < count; i++)
        first = new List{squares[i] += i * i, first};
    for (List *at = first; at; at = at->next)
        sum += at->value;
    delete first;
    delete[] squares;
    return sum;
}

struct Empty { DEVICE constexpr int three() const { return 3; } };

DEVICE constexpr int *local_address(int n) { int *address = &n; return address; }
DEVICE constexpr int opaque(int n) { return n; }
DEVICE constexpr int by_value(Empty it) { return it.three(); }
DEVICE constexpr int when() { return __builtin_is_constant_evaluated() ? 1 : 2; }

const float only_const = 1;
const int const_table[] = {1};

union Either { int a, b, both[2]; };
struct Tagged {
    int tag;
    union { int a; struct { int x, y; } pair; };
};
union Built {
    int a, b;
    DEVICE constexpr Built(int n) : b(n) {}
};
constexpr Either second{.b = 2};

DEVICE int unions()
{
    CHECK(CONSTANT(Either u{1}; return u.a) && !CONSTANT(Either u{1}; return u.b) && !CONSTANT(Either u{}; return u.b));
    CHECK(CONSTANT(Either u{1}; u.b = 2; return u.b) && !CONSTANT(Either u{1}; u.b = 2; return u.a));
    CHECK(CONSTANT(Either u{1}; int *p = &u.b; u.b = 2; return *p) && !CONSTANT(Either u{1}; int *p = &u.b; *p = 2));
    CHECK(CONSTANT(Either u = second; return u.b) && !CONSTANT(return opaque(0) ? 0 : second.a));
    CHECK(CONSTANT(Either u{.both = {1, 2}}; return u.both[1]) && !CONSTANT(Either u{.both = {1, 2}}; u.a = 0; u.both[0] = 1; return u.both[1]));
    CHECK(CONSTANT(Tagged t{.pair = {1, 2}}, copy = t; return copy.pair.y) && !CONSTANT(Tagged t{1, {2}}; return t.pair.x));
    CHECK(CONSTANT(Tagged t{}; t.pair = {3, 4}; return t.pair.x) && !CONSTANT(Tagged t{.pair = {}}; t = {}; return t.pair.x));
    CHECK(CONSTANT(return Built(1).b) && !CONSTANT(return Built(opaque(1)).a));
    return 0;
}

DEVICE int test()
{
    static_assert(history() == 1238763 && total(5) == 30 && when() == 1);
    CHECK(history() == 1238763 && total(5) == 30 && when() == 2);

    Empty empty;
    int at_run_time[2];
    static_assert(by_value(empty) == 3 && empty.three() == 3 && at_run_time + 1 > at_run_time);
    static constexpr const int &extended = 7;
    static_assert(extended == 7 && __builtin_strlen("four") == 4 && __builtin_strcmp("a", "b") < 0);
    static_assert(__builtin_bit_cast(unsigned, __builtin_nansf("")) == 0x7fa00000);
    static_assert((__int128(1) << 100) / 3 % 1000 == 125 && ~(unsigned __int128)0 >> 127 == 1);

    CHECK(CONSTANT(int n; n = 1; return n) && !CONSTANT(int n; if (opaque(0)) n = 1; return n));
    CHECK(CONSTANT(int a[2]; return a + opaque(2) == a) && !CONSTANT(int a[2]; return a + opaque(3) == a));
    CHECK(CONSTANT(int a[2] = {}; return a[opaque(1)]) && !CONSTANT(int a[2] = {}; return a[opaque(2)]));
    CHECK(CONSTANT(return 1 << opaque(31)) && !CONSTANT(return 1 << opaque(32)) && !CONSTANT(return 1 << opaque(-1)));
    CHECK(!CONSTANT(return opaque(2147483647) + 1) && !CONSTANT(return -opaque(-2147483647 - 1)));
    CHECK(CONSTANT(return int(opaque(2) * 1e9)) && !CONSTANT(return int(opaque(3) * 1e9)) && !CONSTANT(return 1 / opaque(0)));
    CHECK(!CONSTANT(int *p = nullptr; return *p) && !CONSTANT(return *local_address(1)));
    CHECK(CONSTANT(delete new int) && !CONSTANT(new int) && !CONSTANT(int *p = new int(1); delete p; return *p));
    CHECK(!CONSTANT(int *p = new int; delete p; delete p) && !CONSTANT(int n = 0; delete &n));
    CHECK(CONSTANT(int a = 0, b = 0; return &a == &b) && !CONSTANT(int a = 0, b = 0; return &a < &b));
    CHECK(CONSTANT(int a[2][2] = {}; return a[0][opaque(1)]) && !CONSTANT(int a[2][2] = {}; return a[0][opaque(2)]));
    CHECK(!CONSTANT(int a[2][2] = {}, *p = a[0]; return p + opaque(3) == p) && !CONSTANT(int *p = nullptr; p += opaque(1)));
    CHECK(!CONSTANT(int n = 0; void *p = &n; return opaque(0) ? 0 : *static_cast<int *>(p)));
    CHECK(!CONSTANT(int n = 0; return opaque(0) ? 0 : reinterpret_cast<char &>(n)));
    CHECK(CONSTANT(int n = 0; const int &r = n; (int &)r = 1) && !CONSTANT(const int n = opaque(0); (int &)n = 1));
    CHECK(!CONSTANT(return opaque(0) ? 0 : only_const) && !CONSTANT(return const_table[opaque(0)]));
    CHECK(CONSTANT(delete[] new int[2]) && !CONSTANT(int *p = new int[2]; delete p));
    CHECK(CONSTANT(const int own[] = {1}; const float half = 0.5; return own[opaque(0)] * half));
    return unions();
}

MAIN
