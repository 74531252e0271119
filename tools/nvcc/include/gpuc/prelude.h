/* Every CUDA source starts with this header, on both sides. */
#pragma GCC system_header

#ifndef __GPUC_DEVICE__
/* The rewriter reads these words after the preprocessor, and then removes them. */
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __forceinline__ __forceinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __maxnreg__(...)
#define __nv_pure__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
#else
#define __null 0L
#endif

/* The host knows the result of every lambda, so none needs the care that these tests ask about. */
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false

/* Programs count on these, since nvcc includes them. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <new>
#include <utility>

#include <cuda_runtime.h>

#ifndef __GPUC_DEVICE__
#include "launch.h"
#include "built_ins.h"
#include "maths.h"
#else
#include "device_cmath.h"
#endif
