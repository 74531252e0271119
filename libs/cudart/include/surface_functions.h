/* Programs include this name for the functions of surfaces, which the compiler declares. */
#include "builtin_types.h"
