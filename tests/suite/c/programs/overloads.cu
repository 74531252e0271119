#include "check.h"

struct Base { int b; };
struct Derived : Base { int d; };
struct Metres { float value; DEVICE Metres(float v) : value(v) {} DEVICE operator float() const { return value; } };
enum Plain { ONE = 1 };
enum class Mask : unsigned char { A = 1, B = 2 };

DEVICE int which(int) { return 1; }
DEVICE int which(double) { return 2; }
DEVICE int which(const char *) { return 3; }
DEVICE int which(Base *) { return 4; }
DEVICE int which(void *) { return 5; }
DEVICE int which(bool) { return 6; }
DEVICE int bind(int &) { return 1; }
DEVICE int bind(const int &) { return 2; }
DEVICE int bind(int &&) { return 3; }
DEVICE int sum(int a, int b = 10, int c = ONE + 1) { return a + b + c; }
DEVICE int &pick(bool first, int &a, int &b) { return first ? a : b; }
DEVICE constexpr Mask operator|(Mask a, Mask b) { return Mask(int(a) | static_cast<int>(b)); }
DEVICE float twice(Metres m) { return 2 * m; }

namespace geometry {
struct Vec {
    int x, y;
    DEVICE Vec operator-() const { return {-x, -y}; }
    DEVICE Vec &operator+=(const Vec &o) { x += o.x; y += o.y; return *this; }
    DEVICE int &operator[](int i) { return i ? y : x; }
    DEVICE int operator[](int i) const { return 100 + i; }
    DEVICE Vec &operator++() { ++x; return *this; }
    DEVICE Vec operator++(int) { Vec old = *this; y++; return old; }
    DEVICE int operator()(int a, int b) const { return a * x + b * y; }
    DEVICE explicit operator bool() const { return x or y; }
    friend DEVICE bool operator==(Vec a, Vec b) { return a.x == b.x and a.y == b.y; }
};
DEVICE Vec operator+(Vec a, Vec b) { return a += b; }
DEVICE int length(Vec v) { return v.x + v.y; }
inline namespace v1 { constexpr int version = 1; }
namespace inner { DEVICE int which(long) { return 7; } }
}
namespace geo = geometry;
struct Handle { geo::Vec *to; DEVICE geo::Vec *operator->() const { return to; } };

DEVICE int test()
{
    Derived derived{{1}, 2};
    int i = 0, j = 0;
    const int k = 0;
    CHECK(which('a') == 1 && which(1.f) == 2 && which("s") == 3 && which(&derived) == 4 && which(&i) == 5);
    CHECK(which(ONE) == 1 && which(i < j) == 6 && which(Metres(1)) == 2 && geo::inner::which(1) == 7);
    CHECK(bind(i) == 1 && bind(k) == 2 && bind(i + 1) == 3 && bind(static_cast<int &&>(i)) == 3 && bind(+i) == 3);
    CHECK(sum(1) == 13 && sum(1, 2) == 5 && twice(1.5f) == 3 && twice(2) == 4 && geo::version == 1);
    pick(false, i, j) = 5;
    ++(i += 2);
    (i > j ? i : j)++;
    CHECK(i == 3 && j == 6 && (Mask::A | Mask::B) == Mask(3) && sizeof(Mask) == 1 && sizeof('a') == 1);
    geo::Vec v{1, 2};
    const geo::Vec w = -v + v + v;
    v[1] = 7;
    CHECK(w == geo::Vec{1, 2} && w[1] == 101 && length(v) == 8 && (++v)++.y == 7 && v(1, 10) == 82);
    CHECK(v && !geo::Vec() && Handle{&v}->y == 8);
    int (*chosen)(double) = which;
    CHECK(chosen(0) == 2 && static_cast<Derived *>((Base *)&derived)->d == 2);
    float f = 1;
    CHECK(reinterpret_cast<int &>(f) == 0x3f800000);
    {
        using geo::inner::which;
        CHECK(which('a') == 7 && ::which('a') == 1);
    }
    auto [x, y] = v;
    auto &[rx, ry] = v;
    rx = x + y;
    CHECK(v.x == 10 && x == 2);
    if (int n = v.x - 10; n)
        return __LINE__;
    return 0;
}
MAIN
