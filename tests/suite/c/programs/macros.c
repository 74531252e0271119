#include "check.h"

#define TEXT_(...) #__VA_ARGS__
#define TEXT(...) TEXT_(__VA_ARGS__)
#define JOIN(a, b) a##b
#define SELF SELF + 1
#define f(a) a * g
#define g(a) f(a)
#define EMPTY
#define LIST(first, ...) first, ##__VA_ARGS__
#define OPTION(...) 1 __VA_OPT__(+ __VA_ARGS__)
#define LONG_NA\
ME 4\
2
#if defined SELF && !defined(NONE) && -1 < 0 && -1 > 0u && (0 && 1 / 0) == 0 && 'a' == 97 && NONE + 1
#define TAKEN 1
#elif 1 / 0
#else
#error isn't reached
#endif
#if 0
#PASCAL
#if garbage (
#endif
#endif

static int same(const char *a, const char *b) { return *a == *b && (!*a || same(a + 1, b + 1)); }

static int test(void)
{
    CHECK(same(TEXT(SELF), "SELF + 1") && same(TEXT(f(2)(9)), "2 * 9 * g") && same(TEXT(f), "f"));
    CHECK(same(TEXT_( "a\n"   'b'  c ), "\"a\\n\" 'b' c") && same(TEXT(JOIN(, x) JOIN(y, ) JOIN(,)), "x y"));
    CHECK(same(TEXT(JOIN(EMPTY, 1)), "EMPTY1") && same(TEXT(LIST(1)), "1") && JOIN(1, 2) JOIN(<, <) 1 == 24);
    CHECK(OPTION() == 1 && OPTION(EMPTY) == 1 && OPTION(2) == 3 && LONG_NAME == 42 && TAKEN);
    CHECK(__COUNTER__ + 1 == __COUNTER__ && same(__func__, "test"));
#line 500 "other.c"
    CHECK(__LINE__ == 500 && same(__FILE__, "other.c"));
    return 0;
}
MAIN
