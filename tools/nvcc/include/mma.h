/* The host's view of the tensor cores' fragments. Device code has them built in. */
#ifdef __GPUC_DEVICE__
#include_next <mma.h>
#elif !defined(__GPUC_HOST_MMA_H)
#define __GPUC_HOST_MMA_H
#pragma GCC system_header
#include <cuda_bf16.h>
#include <type_traits>
#pragma gpuc declarations cuda/matrices.cu
#endif
