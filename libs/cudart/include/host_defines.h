/* Programs include this name for CUDA's qualifiers. */
#include "crt/host_defines.h"
