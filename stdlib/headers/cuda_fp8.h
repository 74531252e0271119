#pragma aliases cuda_fp8.hpp
#include <cuda_bf16.h>
#define __CUDA_FP8_TYPES_EXIST__
