// Every .cu file starts with this header.
#pragma aliases cuda_runtime_api.h cuda_device_runtime_api.h device_launch_parameters.h device_functions.h
#pragma aliases device_atomic_functions.h vector_types.h vector_functions.h builtin_types.h driver_types.h
#pragma aliases host_defines.h driver_functions.h texture_types.h surface_types.h channel_descriptor.h
#pragma aliases sm_20_intrinsics.h sm_30_intrinsics.h sm_20_atomic_functions.h cuda_profiler_api.h
#pragma aliases sm_32_intrinsics.h sm_35_intrinsics.h sm_61_intrinsics.h sm_32_atomic_functions.h
#pragma aliases sm_35_atomic_functions.h sm_60_atomic_functions.h device_types.h device_double_functions.h
#pragma aliases common_functions.h library_types.h host_config.h crt/host_defines.h crt/host_config.h
#pragma aliases texture_fetch_functions.h texture_indirect_functions.h cuda_texture_types.h surface_functions.h
#pragma aliases surface_indirect_functions.h cuda_surface_types.h
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#define CUDART_VERSION 12090
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define CUDARTAPI
#define CUDART_CB
#define __device_builtin__
#define __builtin_align__(bytes) __align__(bytes)
#define __cudart_builtin__
#define __CUDART_API_VERSION 12090
#define __CUDA_RUNTIME_API_H__
#define __DEVICE_TYPES_H__
#define __LIBRARY_TYPES_H__
#define __SURFACE_TYPES_H__
#define __TEXTURE_TYPES_H__
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2
#define cudaEventInterprocess 4
#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2
