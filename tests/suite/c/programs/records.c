#include <stddef.h>
#include "check.h"

struct Bits { unsigned low : 3; int sign : 4; unsigned : 0; unsigned long long wide : 40; _Bool flag : 1; char next; };
struct __attribute__((packed)) Packed { char c; int i; double d; short s[3]; long long odd : 61; };
#pragma pack(push, 2)
struct Two { char c; int i; unsigned a : 20, b : 20; };
#pragma pack(pop)
struct Outer { char tag; union { int i; struct { short lo, hi; }; }; _Alignas(16) char tail; };
struct Flexible { int count; short items[]; };
typedef struct Pair { int a, b; } Pair;
struct Node { struct Node *next; int value; };

static Pair swapped(Pair p) { p = (Pair){p.b, p.a}; return p; }
static struct Packed packed = {1, -2, 3.5, {4, 5, 6}, -7};
static struct Node last = {0, 2}, first = {&last, 1};

static int test(void)
{
    CHECK(sizeof(struct Bits) == 16 && sizeof(struct Packed) == 27 && sizeof(struct Two) == 12);
    CHECK(offsetof(struct Outer, hi) == 6 && sizeof(struct Outer) == 32 && sizeof(struct Flexible) == 4);
    CHECK(offsetof(struct Packed, s[2]) == 17 && offsetof(struct Bits, next) == 14);
    struct Bits bits = {9, -1, 0xffffffffffULL, 2, 'x'};
    CHECK(bits.low == 1 && bits.sign == -1 && bits.wide == 0xffffffffff && bits.flag && bits.next == 'x');
    CHECK((bits.sign = 9) == -7 && (bits.low += 7) == 0 && bits.low-- == 0 && bits.low == 7 && bits.low - 8 < 0);
    CHECK((unsigned)bits.low - 8 > 0 && (bits.low = 1) - 2 < 0 && bits.next == 'x');
    for (int i = 0; i < 3; i++)
        packed.s[i] *= packed.i;
    packed.d += packed.odd--;
    CHECK(packed.s[2] == -12 && packed.d == -3.5 && packed.odd == -8 && packed.c == 1);
    double *inside = &packed.d;
    *inside *= 2;
    CHECK(packed.d == -7 && *(packed.s + 1) == -10);
    struct Two two = {.b = 0xabcde, .a = 0x12345};
    CHECK(two.a == 0x12345 && two.b == 0xabcde && two.i == 0);
    struct Outer outer = {.lo = 1, 2, 3};
    CHECK(outer.i == 0x20001 && outer.tail == 3);
    Pair p = {1, 2}, q = swapped(p), both[2] = {q, p};
    CHECK(p.a == 1 && q.a == 2 && swapped(q).b == 2 && (p.a ? both[1] : q).b == 2 && (p = q).a == 2);
    CHECK(first.next->value == 2 && &both[2] - both == 2 && (char *)&both[1].b - (char *)both == 12);
    return 0;
}
MAIN
