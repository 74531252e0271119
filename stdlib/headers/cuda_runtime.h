// Every .cu file starts with this header.
#pragma aliases cuda.h cuda_runtime_api.h cuda_device_runtime_api.h device_launch_parameters.h device_functions.h
#pragma aliases device_atomic_functions.h vector_types.h vector_functions.h builtin_types.h driver_types.h
#pragma aliases host_defines.h driver_functions.h texture_types.h surface_types.h channel_descriptor.h
#pragma aliases sm_20_intrinsics.h sm_30_intrinsics.h sm_20_atomic_functions.h cuda_profiler_api.h
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#define CUDART_VERSION 12090
#define CUDA_VERSION 12090
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define CUDARTAPI
#define CUDART_CB
#define __device_builtin__
#define __builtin_align__(bytes) __align__(bytes)
