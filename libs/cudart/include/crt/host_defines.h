/* CUDA's qualifiers for a plain host compiler, and the macros that the other headers share. */
#ifndef __HOST_DEFINES_H__
#define __HOST_DEFINES_H__

/* A CUDA compiler has its own meanings for these. */
#ifndef __CUDACC__
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif

#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#define __device_builtin__
#define __cudart_builtin__
#define CUDARTAPI
#define CUDART_CB

/* A default argument, which only C++ has. */
#ifdef __cplusplus
#define __dv(value) = value
#else
#define __dv(value)
#endif

#endif
