/* The device's built-ins, as the host sees them. It can name them, and a call of one stops the program. */
#pragma GCC system_header

static const uint3 threadIdx = {0, 0, 0}, blockIdx = {0, 0, 0};
static constexpr dim3 blockDim, gridDim;
static const int warpSize = 32;

#pragma gpuc functions core/atomics.cu
#pragma gpuc functions cuda/clusters.cu
#pragma gpuc functions cuda/threads.cu
#pragma gpuc functions cuda/textures.cu
#pragma gpuc intrinsics cuda/dpx.cu
#pragma gpuc intrinsics cuda/integer.cu
#pragma gpuc functions cuda/memory.cu
#pragma gpuc intrinsics cuda/rounding.cu
#pragma gpuc intrinsics math/
