/* Programs include this name for the C library's functions in device code, which the compiler declares. */
#include "builtin_types.h"
