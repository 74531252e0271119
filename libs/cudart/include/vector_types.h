/* The vector types, such as float4, and dim3. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#include "crt/host_defines.h"

/* Calls a macro with each family's name, its element, and the alignments of two and of four elements. */
#define __GPUC_VECTORS(family)                                                                                         \
    family(char, signed char, 2, 4) family(uchar, unsigned char, 2, 4) family(short, short, 4, 8)                      \
    family(ushort, unsigned short, 4, 8) family(int, int, 8, 16) family(uint, unsigned, 8, 16)                         \
    family(float, float, 8, 16) family(long, long, 2 * sizeof(long), 16)                                               \
    family(ulong, unsigned long, 2 * sizeof(long), 16) family(longlong, long long, 16, 16)                             \
    family(ulonglong, unsigned long long, 16, 16) family(double, double, 16, 16)

/* The families whose vectors of four also come with a chosen alignment, as in double4_32a. */
#define __GPUC_WIDE_VECTORS(family)                                                                                    \
    family(long, long) family(ulong, unsigned long) family(longlong, long long) family(ulonglong, unsigned long long)  \
    family(double, double)

#define __GPUC_ALIGNED_VECTORS(name, element)                                                                          \
    typedef struct __builtin_align__(16) name##4_16a { element x, y, z, w; } name##4_16a;                              \
    typedef struct __builtin_align__(32) name##4_32a { element x, y, z, w; } name##4_32a;
__GPUC_WIDE_VECTORS(__GPUC_ALIGNED_VECTORS)
#undef __GPUC_ALIGNED_VECTORS

/* gpuc's front end has the rest built in. */
#ifndef __GPUC_DEVICE__

#define __GPUC_PLAIN_VECTORS(name, element, two, four)                                                                 \
    typedef struct name##1 { element x; } name##1;                                                                     \
    typedef struct __builtin_align__(two) name##2 { element x, y; } name##2;                                           \
    typedef struct name##3 { element x, y, z; } name##3;                                                               \
    typedef struct __builtin_align__(four) name##4 { element x, y, z, w; } name##4;
__GPUC_VECTORS(__GPUC_PLAIN_VECTORS)
#undef __GPUC_PLAIN_VECTORS

typedef struct dim3 {
    unsigned x, y, z;
#if defined(__cplusplus) && __cplusplus >= 201103L
    __host__ __device__ constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#elif defined(__cplusplus)
    __host__ __device__ dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
    __host__ __device__ dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ operator uint3() const { uint3 v = {x, y, z}; return v; }
#endif
} dim3;

#endif

#endif
