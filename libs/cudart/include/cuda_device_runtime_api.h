/* Programs include this name for the runtime's calls. Device code cannot make them. */
#include "cuda_runtime_api.h"
