/* The host's view of the primitives for asynchronous copies. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <cuda_pipeline.h>
#elif !defined(__GPUC_HOST_CUDA_PIPELINE_H)
#define __GPUC_HOST_CUDA_PIPELINE_H
#pragma GCC system_header
#include <stdint.h>
#pragma gpuc declarations cuda/pipeline.cu
#endif
