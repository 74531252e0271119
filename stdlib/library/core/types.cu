// The names of integer types, and CUDA's vector types.

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ssize_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __PTRDIFF_TYPE__ intptr_t;
typedef __SIZE_TYPE__ uintptr_t;
typedef long clock_t;
typedef double max_align_t;
typedef float float_t;
typedef double double_t;
typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned long ulong;
#for K in int int_least
typedef signed char ${K}8_t;
typedef short ${K}16_t;
typedef int ${K}32_t;
typedef unsigned char u${K}8_t;
typedef unsigned short u${K}16_t;
typedef unsigned int u${K}32_t;
#end
#for K in int64 int_least64 int_fast64 intmax
typedef __INT64_TYPE__ ${K}_t;
typedef unsigned __INT64_TYPE__ u${K}_t;
#end
typedef signed char int_fast8_t;
typedef unsigned char uint_fast8_t;
#for K in 16 32
typedef long int_fast${K}_t;
typedef unsigned long uint_fast${K}_t;
#end

#for V, T, TWO, FOUR in (char, signed char, 2, 4) (uchar, unsigned char, 2, 4) (short, short, 4, 8) \
    (ushort, unsigned short, 4, 8) (int, int, 8, 16) (uint, unsigned, 8, 16) (float, float, 8, 16) \
    (long, long, 2 * sizeof(long), 16) (ulong, unsigned long, 2 * sizeof(long), 16) (longlong, long long, 16, 16) \
    (ulonglong, unsigned long long, 16, 16) (double, double, 16, 16)
struct ${V}1 { $T x; };
struct __align__($TWO) ${V}2 { $T x, y; };
struct ${V}3 { $T x, y, z; };
struct __align__($FOUR) ${V}4 { $T x, y, z, w; };
constexpr ${V}1 make_${V}1($T x) { return {x}; }
constexpr ${V}2 make_${V}2($T x, $T y) { return {x, y}; }
constexpr ${V}3 make_${V}3($T x, $T y, $T z) { return {x, y, z}; }
constexpr ${V}4 make_${V}4($T x, $T y, $T z, $T w) { return {x, y, z, w}; }
#end

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

__builtin_value const uint3 threadIdx = {__builtin_special(0), __builtin_special(1), __builtin_special(2)};
__builtin_value const uint3 blockDim = {__builtin_special(3), __builtin_special(4), __builtin_special(5)};
__builtin_value const uint3 blockIdx = {__builtin_special(6), __builtin_special(7), __builtin_special(8)};
__builtin_value const uint3 gridDim = {__builtin_special(9), __builtin_special(10), __builtin_special(11)};
__builtin_value const int warpSize = 32;

// The runtime's types that kernels take as parameters, or that stand in structs which they do.
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
typedef unsigned long long CUdeviceptr;
#for NAME, TAG in (cudaStream_t, CUstream_st) (cudaEvent_t, CUevent_st) (cudaArray_t, cudaArray) \
    (cudaMipmappedArray_t, cudaMipmappedArray)
struct $TAG;
typedef $TAG *$NAME;
#end

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

// Declared so that a variable of these types can be refused by name.
template <class T, int Dimensions = 1, int Mode = 0> struct texture {};
template <class T, int Dimensions = 1> struct surface {};
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };

typedef __int128 __int128_t;
typedef unsigned __int128 __uint128_t;
