/* Programs include this name for the atomic functions, which the compiler declares. */
#include "builtin_types.h"
