#include "check.h"

DEVICE long long trace;
DEVICE void note(int digit) { trace = trace * 10 + digit; }
DEVICE long long taken() { long long old = trace; trace = 0; return old; }

struct Noisy {
    int id;
    Noisy *self = this;
    DEVICE Noisy(int id = 1) : id(id) { note(id); }
    DEVICE Noisy(const Noisy &o) : id(o.id) { note(7); }
    DEVICE Noisy(Noisy &&o) : id(o.id) { note(8); }
    DEVICE Noisy &operator=(const Noisy &o) { id = o.id; note(6); return *this; }
    DEVICE ~Noisy() { note(self == this ? id : 9); }
};
DEVICE Noisy only_named(bool early) { Noisy other(2), named(3); if (early) return named; note(5); return named; }
struct Holder : Noisy { Noisy parts[2]; int plain = 4; };
struct Ordered {
    Noisy a, b;
    DEVICE Ordered() : Ordered(2) { note(5); }
    DEVICE explicit Ordered(int n) : b(n + 1), a{n} {}
    DEVICE ~Ordered() { note(4); }
};
struct Empty {};
struct Padded { int i; char c; DEVICE Padded() : i(1), c(2) {} };
struct Tail : Empty, Padded { char d = 3; };
struct Left { int l = 1; DEVICE int get() const { return l; } };
struct Right { int r = 2; DEVICE int twice() const { return 2 * r; } };
struct Both : Left, Right { DEVICE int get() const { return Left::get() + twice(); } };
struct Inherits : Noisy { using Noisy::Noisy; int more = 5; };
class Counter {
    mutable int reads = 0;
    int &target;
public:
    static constexpr int limit = 3;
    DEVICE Counter(int &target);
    DEVICE int read() const;
    DEVICE static int half(int n) { return n / 2; }
};
DEVICE Counter::Counter(int &target) : target(target) {}
DEVICE int Counter::read() const { target += half(2 * limit); return ++reads; }
struct Viewer { const Noisy &seen; DEVICE Viewer(const Noisy &n) : seen(n) {} DEVICE void show() { note(seen.id + 1); } };
struct Blank { int kept; DEVICE Blank() {} };
DEVICE Blank blank;
struct Defaults { int a; int b = 2; int c = a + b; };

DEVICE Noisy make(int id) { return Noisy(id); }
DEVICE int by_value(Noisy n) { return n.id; }
DEVICE int early(int n)
{
    Noisy outer(1);
    for (int i = 2; i < 5; i++) {
        Noisy inner(i);
        if (i == 2)
            continue;
        if (i == n)
            return taken();
        break;
    }
    return 0;
}

struct Linked {
    int first;
    int bits : 4;
    int *address = &first;
    int &alias = first;
    int next = ++first + bits;
    int zero;
};
struct Counted { int first; int second = first + 1; };
DEVICE Counted counted_early[] = {{1}, {5}};

// A default member initialiser in braces works on the object itself.
DEVICE int defaults_in_braces(int seed)
{
    Linked one = {seed * 2, 3};
    CHECK(one.address == &one.first && &one.alias == &one.first && one.first == 3 && one.next == 6 && one.zero == 0);
    Linked several[] = {{10, 1}, {20, 2}};
    CHECK(sizeof several == 2 * sizeof one && several[1].address == &several[1].first && several[1].next == 23);
    constexpr Counted known = {7};
    static_assert(known.second == 8, "");
    CHECK(counted_early[1].second == 6);
    return 0;
}

DEVICE int test()
{
    CHECK(defaults_in_braces(1) == 0);
    { Noisy a(2), b = make(3); }
    CHECK(taken() == 2332);
    CHECK(early(3) == 1223 && taken() == 31 && early(9) == 0 && taken() == 122331);
    { Noisy a(2); by_value(a); by_value(static_cast<Noisy &&>(a)); by_value(3); }
    CHECK(taken() == 27282332);
    { const Noisy &kept = make(2); make(3); note(kept.id + 3); }
    CHECK(taken() == 23352);
    for (int i = 0; i < 2; i++)
        i && make(4).id;
    CHECK(taken() == 44);
    Viewer(Noisy(2)).show();
    CHECK(taken() == 232 && blank.kept == 0);
    { Noisy early = only_named(true), late = only_named(false); }
    CHECK(taken() == 232235233);
    { Ordered o; }
    CHECK(taken() == 235432);
    { Holder a; Holder b = a; b = a; note(b.plain); }
    CHECK(taken() == 1117776664111111);
    { Inherits i(3); note(i.more); }
    CHECK(taken() == 353);
    Tail tail;
    static_cast<Padded &>(tail) = Padded();
    CHECK(sizeof(Empty) == 1 && sizeof(Tail) == 8 && tail.d == 3 && tail.c == 2);
    Both both, *none = nullptr;
    Right *right = &both;
    CHECK(both.get() == 5 && right->r == 2 && static_cast<Both *>(right) == &both && !(Right *)none);
    int target = 0;
    const Counter counter(target);
    CHECK(counter.read() + counter.read() == 3 && target == 6 && Counter::half(9) == 4);
    Defaults d{5}, zero{};
    union { int whole; short low; };
    whole = 0x10002;
    CHECK(d.c == 7 && zero.c == 2 && Defaults().a == 0 && low == 2);
    return 0;
}
MAIN
