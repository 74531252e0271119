// What g++ adds to gcc's macros.
#include <endian.h>
#define __GNUG__ 12
#define __GXX_ABI_VERSION 1017
#define __GXX_EXPERIMENTAL_CXX0X__ 1
#define __EXCEPTIONS 1
#define __GXX_RTTI 1
#define __GXX_WEAK__ 1
#define __GLIBCXX__ 20220819
#define _GLIBCXX_RELEASE 12
#define _GNU_SOURCE 1
#define __USE_GNU 1
#define __DEPRECATED 1
#define LONG_BIT __GPUC_ADDRESS_BITS__
#define WORD_BIT 32
#define LONG_LONG_MAX LLONG_MAX
#define LONG_LONG_MIN LLONG_MIN
#define ULONG_LONG_MAX ULLONG_MAX
#for NAME in E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2
#define M_${NAME}f ((float)M_$NAME)
#end
