// What every source sees. The preprocessor adds the macros that depend on the language and the options.
#define __GPUC__ 1
#define __STDC__ 1
#define __STDC_HOSTED__ 0
#define __STDC_NO_ATOMICS__ 1
#define __STDC_NO_COMPLEX__ 1
#define __STDC_NO_THREADS__ 1
#define __STDC_NO_VLA__ 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 0
#define __CHAR_BIT__ 8
#define __INT_MAX__ 2147483647
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG_LONG__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ 1234
// The same input gives the same bytes on any day.
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
