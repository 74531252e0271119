// Which function, constructor, operator or specialisation is meant, where more than one would do.
#include "check.h"

template <class T> DEVICE T &&moved(T &it) { return (T &&)it; }

template <class T> DEVICE int pointer_or_reference(T &) { return 1; }
template <class T> DEVICE int pointer_or_reference(T *) { return 2; }
template <class T> DEVICE int adds_const(const T &) { return 1; }
DEVICE int adds_const(const int *) { return 2; }
DEVICE int null_or_not(int *) { return 1; }
DEVICE int null_or_not(...) { return 2; }
template <int N> DEVICE int with_zero() { return null_or_not(N); }
enum Narrow : char { NARROW };
DEVICE int promoted(char) { return 1; }
DEVICE int promoted(int) { return 2; }

struct Base { int n; };
struct Derived : Base {};
struct TwoWays {
    DEVICE operator float() { return 1; }
    DEVICE operator short() const { return 2; }
};

// Each is better for one argument, though the second only by the kind of its reference.
template <class U> DEVICE int by_reference(U &&, int);
template <class T, class U> DEVICE int by_reference(T &, const U &);
template <class T> DEVICE auto is_clear(T &it, int) -> decltype(by_reference(it, 1), true) { return true; }
template <class T> DEVICE bool is_clear(T &, long) { return false; }
template <auto, auto> constexpr bool are_alike = false;
template <auto A> constexpr bool are_alike<A, A> = true;

struct Built { int n; DEVICE Built(long n) : n(n) {} };
struct Builder {
    DEVICE operator Built() const { return Built(1); }
    DEVICE operator float() const { return 2; }
};

DEVICE int calls()
{
    int number = 0;
    const int *fixed = &number;
    CHECK(pointer_or_reference(fixed) == 2 && adds_const(&number) == 1);
    CHECK(null_or_not(0) == 1 && with_zero<0>() == 2 && promoted(NARROW) == 1);
    TwoWays two;
    short narrowed = two;
    CHECK(narrowed == 1 && -two == -1);
    const short &bound = two;
    short &&temporary = two;
    CHECK(bound == 1 && temporary == 1 && !is_clear(number, 0) && are_alike<1, 1> && !are_alike<1, 1u>);
    Builder builder;
    Built built(builder);
    CHECK(built.n == 1);
    Base base{1};
    Derived derived{{2}};
    (number ? base : derived).n = 5;
    CHECK(derived.n == 5);
    return 0;
}

struct Forwarding {
    int how = 0;
    Forwarding() = default;
    template <class T> DEVICE Forwarding(T &&) : how(1) {}
};
struct Larger;
struct FromLarger {
    int how = 0;
    FromLarger() = default;
    DEVICE FromLarger(const Larger &) : how(1) {}
};
struct Larger : FromLarger {};
struct Parent { int how; DEVICE Parent(int) : how(1) {} DEVICE Parent(char) : how(2) {} };
struct Heir : Parent { using Parent::Parent; DEVICE Heir(double) : Parent('a') {} };

struct Moves {
    int how = 0;
    Moves() = default;
    DEVICE Moves(const Moves &) : how(1) {}
    DEVICE Moves(Moves &&) : how(2) {}
    DEVICE void operator=(const Moves &) { how = 3; }
    DEVICE void operator=(Moves &&) { how = 4; }
};
struct Holds { Moves part; };
struct HoldsAndEnds { Moves part; DEVICE ~HoldsAndEnds() {} };
struct AsksToMove {
    Moves part;
    AsksToMove() = default;
    DEVICE AsksToMove(const AsksToMove &) {}
    AsksToMove(AsksToMove &&) = default;
};
struct Assigned { int how = 0; DEVICE void operator=(int) { how = 1; } };
struct AsBase : Base { using Base::operator=; AsBase() = default; DEVICE AsBase(Base) { n = 7; } };

DEVICE int constructors()
{
    Forwarding plain;
    const Forwarding fixed;
    CHECK(Forwarding(plain).how == 1 && Forwarding(fixed).how == 0);
    CHECK(FromLarger(Larger()).how == 1 && Heir(1).how == 1 && Heir(1.0).how == 2);
    Holds holds;
    HoldsAndEnds ends;
    AsksToMove asks;
    CHECK(Holds(moved(holds)).part.how == 2 && HoldsAndEnds(moved(ends)).part.how == 1);
    CHECK(AsksToMove(moved(asks)).part.how == 2);
    holds = Holds(), ends = HoldsAndEnds();
    CHECK(holds.part.how == 4 && ends.part.how == 3);
    Assigned assigned;
    assigned = {};
    AsBase as_base;
    as_base = Base{1};
    CHECK(assigned.how == 1 && as_base.n == 1);
    return 0;
}

DEVICE int by_kind(Base &) { return 1; }
DEVICE int by_kind(const Derived &&) { return 2; }
DEVICE int scalar_or_class(int) { return 1; }
DEVICE int scalar_or_class(Base) { return 2; }
DEVICE float through_reference(const float &value) { return value; }
struct Either {
    DEVICE operator Base() const { return {1}; }
    DEVICE operator int() const { return 2; }
};
struct OnRequest {
    DEVICE explicit operator int() const { return 1; }
    DEVICE operator long() const { return 2; }
};
struct Refers { const int &to; DEVICE Refers(const int &number) : to{number} {} };

DEVICE int lists()
{
    Derived derived{{1}};
    const Base &same = {derived};
    int number = 1, &alias{number};
    const Refers refers(number);
    derived.n = alias = 2;
    CHECK(same.n == 2 && number == 2 && refers.to == 2);
    CHECK(by_kind({same.n}) == 2 && by_kind({derived}) == 1);
    CHECK(scalar_or_class({1}) == 1 && scalar_or_class({{1}}) == 2);
    CHECK(through_reference({TwoWays()}) == 1 && Base{Either()}.n == 2);
    CHECK(int{OnRequest()} == 1);
    Moves from, to;
    to = {from};
    CHECK(to.how == 3);
    return 0;
}

enum Count { ONE = 1 };
struct Number { DEVICE Number(int) {} };
DEVICE int operator+(double, Number) { return 100; }
struct Half { DEVICE operator double() const { return 0.5; } };

template <class... T> struct List {};
template <class, class> struct Pick { static constexpr int which = 0; };
template <class T, class... Rest> struct Pick<T, List<Rest...>> { static constexpr int which = sizeof...(Rest); };

template <class T, class U> constexpr bool is_as_large = sizeof(T) == sizeof(U);
template <class T, class... Others> constexpr bool has_twin = (is_as_large<T, Others> || ...);

struct Alive { int *count; DEVICE ~Alive() { --*count; } };
struct Row { Alive all[2]; };

DEVICE int test()
{
    CHECK(calls() == 0);
    CHECK(constructors() == 0);
    CHECK(lists() == 0);
    CHECK(ONE + 1 == 2 && (true ? Half() : 1) == 0);
    CHECK(Pick<int, List<char, char>>::which == 2);
    CHECK(has_twin<int, char, float> && !has_twin<int, char>);
    int count = 2;
    {
        const Alive &second = (0, Row{{{&count}, {&count}}}.all[1]);
        CHECK(*second.count == 2);
    }
    CHECK(count == 0);
    return 0;
}

MAIN
