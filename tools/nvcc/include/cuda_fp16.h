/* The host's half precision and bfloat16. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <cuda_fp16.h>
#elif !defined(__GPUC_HOST_CUDA_FP16_H)
#define __GPUC_HOST_CUDA_FP16_H
#pragma GCC system_header
#include <gpuc/half.h>
#pragma gpuc definitions cuda_fp16.h
#pragma gpuc definitions cuda_bf16.h
#ifdef __CUDACC__
#pragma gpuc functions cuda/half.cu
#endif
#endif
