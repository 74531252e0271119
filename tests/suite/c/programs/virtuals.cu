// Virtual functions, virtual bases, pointers to members, and the heap.
#include "check.h"

DEVICE int trace;
DEVICE void note(int digit) { trace = trace * 10 + digit; }

struct Shape {
    int sides;
    DEVICE Shape(int sides) : sides(sides) { note(kind()); }
    DEVICE virtual ~Shape() { note(kind()); }
    DEVICE virtual int kind() const { return 1; }
    DEVICE virtual int area() const = 0;
    DEVICE virtual Shape *self() { return this; }
};
struct Named {
    long name = 7;
    DEVICE virtual long label() { return name; }
    DEVICE virtual Named *owner() { return this; }
    DEVICE virtual ~Named() {}
};
struct Square : Shape, Named {
    int edge;
    DEVICE Square(int edge) : Shape(4), edge(edge) { note(kind()); }
    DEVICE ~Square() override { note(3); }
    DEVICE int kind() const override { return 2; }
    DEVICE int area() const final { return edge * edge; }
    DEVICE long label() override { return name + edge; }
    DEVICE Square *owner() override { return this; }
};

DEVICE int dispatch()
{
    trace = 0;
    {
        Square square(3);
        Shape &shape = square;
        Named *named = &square;
        CHECK(shape.area() == 9 && shape.kind() == 2 && shape.Shape::kind() == 1);
        CHECK(named->label() == 10 && named->owner() == named && static_cast<Square *>(named) == &square);
        Square copy = square;
        CHECK(static_cast<Named &>(copy).label() == 10);
        trace = 0;
    }
    CHECK(trace == 3131 && sizeof(Square) == 40 && __is_abstract(Shape) && !__is_abstract(Square));
    Named *heap = new Square(2);
    trace = 0;
    delete heap;
    CHECK(trace == 31);
    return 0;
}

struct Root {
    int value;
    DEVICE Root(int value = 5) : value(value) { note(1); }
    DEVICE virtual int who() { return 1; }
    DEVICE ~Root() { note(6); }
};
struct Left : virtual Root {
    int left = 2;
    DEVICE Left() : Root(8) { note(who()); }
    DEVICE int who() override { return left; }
    DEVICE ~Left() { note(value); }
};
struct Right : virtual Root {
    long right = 3;
    DEVICE Right() { note(who() + 2); }
};
struct Both : Left, Right {
    char own = 4;
    DEVICE Both() : Root(9) { note(own); }
};
struct Interface { DEVICE virtual int get() const = 0; };
struct Reader : virtual Interface { int a = 1; DEVICE int twice() const { return 2 * get(); } };
struct Source : virtual Interface { int b = 6; DEVICE int get() const override { return b; } };
struct Joined : Reader, Source {};
struct Empty {};
struct OverEmpty : virtual Empty { char c; };

DEVICE int shared_bases()
{
    trace = 0;
    {
        Both both;
        CHECK(trace == 1234 && both.value == 9 && both.who() == 2);
        Right &right = both;
        CHECK(right.who() == 2 && &right.value == &both.value);
        Root *root = &right;
        right.value = 7;
        Both copy = both;
        CHECK(root->value == 7 && copy.value == 7 && &copy.value != &both.value && copy.Right::who() == 1);
        copy.value = 1;
        copy = both;
        trace = 0;
    }
    CHECK(trace == 7676);
    Joined joined{};
    const Interface &interface = joined;
    CHECK(joined.twice() == 12 && interface.get() == 6 && Left().value == 8);
    CHECK(sizeof(Left) == 32 && sizeof(Both) == 56 && sizeof(Reader) == 16 && sizeof(Joined) == 32 && sizeof(OverEmpty) == 16);
    return 0;
}

struct Pair { int first, second; DEVICE int sum(int more) const { return first + second + more; } };
struct Padded { long pad; };
struct Triple : Padded, Pair { int third; };
struct Holder { int Pair::*which; };
template <auto Member, class T> DEVICE auto &part(T &whole) { return whole.*Member; }

DEVICE int member_pointers()
{
    Triple triple{{0}, {1, 2}, 3};
    int Pair::*field = &Pair::first;
    int Triple::*inherited = &Pair::second;
    int (Triple::*method)(int) const = &Pair::sum;
    CHECK(field && triple.*field == 1 && (&triple)->*inherited == 2 && (triple.*method)(4) == 7);
    CHECK(Holder().which == nullptr && !Holder{}.which && method != nullptr && method == &Triple::sum);
    CHECK(part<&Triple::third>(triple) == 3);
    Square square(5);
    long (Named::*label)() = &Named::label;
    CHECK((square.*label)() == 12);
    return 0;
}

struct Counted {
    int id = 1;
    DEVICE ~Counted() { note(id); }
};
struct Pooled {
    int value;
    DEVICE static void *operator new(decltype(sizeof 0) size, int *pool) { return note(size), pool; }
};

struct Resource {
    DEVICE virtual ~Resource() { note(1); }
};
struct Recycled : Resource {
    char bytes[1];
    DEVICE static void *operator new(decltype(sizeof 0), void *place) { return place; }
    DEVICE static void operator delete(void *, decltype(sizeof 0) size) { note(size / sizeof(void *)); }
};

struct Noted {
    DEVICE Noted(int digit) { note(digit); }
    DEVICE operator char() const { return note(2), 0; }
};
DEVICE void operator+=(double, const Noted &) {}

DEVICE int conversions()
{
    Noted left(0);
    trace = 0;
    left += 1;
    CHECK(trace == 12);
    return 0;
}

DEVICE int heap()
{
    trace = 0;
    int count = 3;
    Counted *all = new Counted[count]{{4}, {5}};
    delete[] all;
    int pool[1];
    CHECK((new (pool) Pooled{6})->value == 6 && pool[0] == 6 && trace == 1544);
    trace = 0;
    void *place[2];
    Resource *volatile resources[] = {new (place) Recycled, new Resource};
    delete resources[0];
    delete resources[1];
    CHECK(trace == 121);
    return 0;
}

DEVICE int test()
{
    int line = dispatch();
    line = line ? line : shared_bases();
    line = line ? line : member_pointers();
    line = line ? line : conversions();
    return line ? line : heap();
}

MAIN
