// The built-in <type_traits> and <utility>, and members that share an address.
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "check.h"

template <class A, class B> constexpr bool same = std::is_same_v<A, B>;

enum class Small : unsigned char {};
struct Point { int x; DEVICE long length(int) const; };
struct Pinned { Pinned(const Pinned &) = delete; DEVICE Pinned(int); };

static_assert(same<std::decay_t<const int (&)[2]>, const int *> && same<std::decay_t<void(int)>, void (*)(int)>);
static_assert(same<std::decay_t<const volatile int &&>, int> && same<std::remove_all_extents_t<int[][3]>, int>);
static_assert(same<std::add_lvalue_reference_t<void>, void> && same<std::add_pointer_t<int &>, int *>);
static_assert(same<std::make_unsigned_t<const long long>, const unsigned long long> && same<std::make_signed_t<Small>, signed char>);
static_assert(same<std::underlying_type_t<Small>, unsigned char> && same<std::common_type_t<char, float &, long>, float>);
static_assert(std::is_pointer_v<int *const> && !std::is_pointer_v<int Point::*> && std::is_member_object_pointer_v<int Point::*>);
static_assert(std::is_scalar_v<Small> && !std::is_object_v<int &> && std::is_void_v<const void> && std::is_compound_v<Point>);
static_assert(std::rank_v<int[2][3]> == 2 && std::extent_v<int[2][3], 1> == 3 && std::extent_v<int[]> == 0);
static_assert(std::is_constructible_v<Pinned, char> && !std::is_move_constructible_v<Pinned> && std::is_copy_assignable_v<Point>);
static_assert(!std::conjunction_v<std::false_type, void> && std::disjunction_v<std::false_type, std::true_type, void>);
static_assert(same<std::invoke_result_t<decltype(&Point::length), Point *, char>, long> && !std::is_invocable_v<int, int>);
static_assert(same<std::invoke_result_t<int Point::*, Point &>, int &> && std::is_invocable_v<void (*)(int), short>);
static_assert(same<std::make_index_sequence<3>, std::index_sequence<0, 1, 2>>);
static_assert(std::numeric_limits<short>::max() == 32767 && std::numeric_limits<unsigned long long>::max() == ~0ull);

struct Empty {};
struct Padded { int a; char b; DEVICE Padded() : a(1), b(2) {} };
struct Overlapped { int n; [[no_unique_address]] Empty first, second; };
struct Apart { Empty plain; [[no_unique_address]] Empty other; char last; };
struct Hollow { [[no_unique_address]] Empty only; };
struct Tail { [[no_unique_address]] Padded head; char tail = 3; };

static_assert(sizeof(Overlapped) == 8 && offsetof(Overlapped, first) == 0 && offsetof(Overlapped, second) == 4);
static_assert(sizeof(Apart) == 2 && offsetof(Apart, other) == 1 && std::is_empty_v<Hollow> && sizeof(Tail) == 8);

DEVICE int test()
{
    auto both = std::make_pair(1, 2.5f);
    auto [whole, fraction] = both;
    CHECK(whole == 1 && fraction == 2.5f && both < std::make_pair(1, 3.f) && std::exchange(both.first, 4) == 1);
    CHECK(both == std::pair<int, float>(4, 2.5f));

    Overlapped overlapped{-1, {}, {}};
    overlapped.first = Empty();
    Tail tail;
    tail.head = Padded();
    CHECK(overlapped.n == -1 && tail.tail == 3);
    return 0;
}

MAIN
