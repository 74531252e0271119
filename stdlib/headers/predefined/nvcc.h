// What nvcc defines and NVRTC does not. nvcc reads these headers of the host's before the source.
#include <stdio.h>
#include <string.h>
#include <time.h>
#define __NVCC__ 1
#define CUDA_DOUBLE_MATH_FUNCTIONS 1
#define __STDCPP_THREADS__ 1
// gpuc has no C++ library of a host. This is CCCL's switch for such a compiler.
#define _CCCL_ENABLE_FREESTANDING 1
