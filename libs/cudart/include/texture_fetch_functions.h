/* Programs include this name for the functions of textures, which the compiler declares. */
#include "builtin_types.h"
