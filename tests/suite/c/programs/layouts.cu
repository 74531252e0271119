// Where bases and fields lie. A host program shares these records.
#include <stddef.h>

#include "check.h"

struct Tag {};
struct Tagged : Tag { int x; };
struct AlsoTag : Tag {};
struct Twice : Tag, AlsoTag {};
struct BaseAfterTag : Tag, Tagged { char c; };
struct TagAfterBase : Tagged, Tag { char c; };
struct Holder { Tag tags[2]; int x; };
struct HeldTag : Tag { Holder held; };

struct Wide { double d; };
struct Built { int x; DEVICE Built() : x(5) {} };
struct __attribute__((packed)) KeepsBuilt { char c; Built built; };

#pragma pack(push, 1)
struct Tight : Wide { char c; };
template <class T> struct TightOf { char c; T value; };
DEVICE int size_of_local() { struct Local { char c; int x; }; return sizeof(Local); }
#pragma pack(pop)

template <class T> struct LooseOf { char c; T value; };
#pragma pack(push, 1)
struct HoldsLoose { LooseOf<int> loose; };
#pragma pack(pop)

DEVICE int test()
{
    CHECK(sizeof(Twice) == 2 && sizeof(BaseAfterTag) == 12 && sizeof(TagAfterBase) == 8);
    CHECK(offsetof(BaseAfterTag, c) == 8 && offsetof(TagAfterBase, c) == 4 && offsetof(HeldTag, held) == 4);
    TagAfterBase both = {{{}, 1}, {}, 2}, copy = {};
    copy = both;
    CHECK(copy.x == 1 && copy.c == 2);

    CHECK(sizeof(KeepsBuilt) == 8 && KeepsBuilt().built.x == 5);
    CHECK(sizeof(Tight) == 9 && alignof(Tight) == 1);
    Tight pair[2] = {{{1.5}, 'a'}, {{2.5}, 'b'}};
    CHECK(pair[1].d == 2.5 && pair[0].c == 'a');

    // The pragma counts where a template or a body is written, and not where it is used.
    CHECK(sizeof(TightOf<int>) == 5 && sizeof(HoldsLoose) == 8 && size_of_local() == 5);
    return 0;
}

MAIN
