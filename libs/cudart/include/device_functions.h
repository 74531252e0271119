/* Programs include this name for the device's functions, which the compiler declares. */
#include "builtin_types.h"
