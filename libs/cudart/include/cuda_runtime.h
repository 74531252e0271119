/* The whole runtime: its C interface, and for C++ the overloads that take typed pointers, variables and kernels. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "builtin_types.h"
#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "library_types.h"
#include "vector_functions.h"

#ifdef __CUDACC__
#include "crt/host_runtime.h"
#endif

#ifdef __cplusplus
#include "crt/kernel_overloads.h"
#include "crt/memory_overloads.h"
#include "crt/older_overloads.h"
#endif

#endif
