/* make_float4 and its kin. */
#ifndef __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

#define __GPUC_MAKE(type, parameters, ...)                                                                             \
    static __inline__ __host__ __device__ type make_##type parameters { type made = {__VA_ARGS__}; return made; }

#define __GPUC_MAKE_ALIGNED(name, element)                                                                             \
    __GPUC_MAKE(name##4_16a, (element x, element y, element z, element w), x, y, z, w)                                 \
    __GPUC_MAKE(name##4_32a, (element x, element y, element z, element w), x, y, z, w)
__GPUC_WIDE_VECTORS(__GPUC_MAKE_ALIGNED)
#undef __GPUC_MAKE_ALIGNED

#ifndef __GPUC_DEVICE__
#define __GPUC_MAKE_PLAIN(name, element, two, four)                                                                    \
    __GPUC_MAKE(name##1, (element x), x)                                                                               \
    __GPUC_MAKE(name##2, (element x, element y), x, y)                                                                 \
    __GPUC_MAKE(name##3, (element x, element y, element z), x, y, z)                                                   \
    __GPUC_MAKE(name##4, (element x, element y, element z, element w), x, y, z, w)
__GPUC_VECTORS(__GPUC_MAKE_PLAIN)
#undef __GPUC_MAKE_PLAIN
#endif

#undef __GPUC_MAKE

#endif
