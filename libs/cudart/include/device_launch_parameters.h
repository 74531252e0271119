/* Programs include this name for threadIdx and its kin, which the compiler declares. */
#include "vector_types.h"
