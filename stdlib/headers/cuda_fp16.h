#pragma aliases cuda_fp16.hpp
#define __CUDA_FP16_TYPES_EXIST__
