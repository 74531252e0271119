#pragma aliases cuda_bf16.hpp
#include <cuda_fp16.h>
#define __CUDA_BF16_TYPES_EXIST__
