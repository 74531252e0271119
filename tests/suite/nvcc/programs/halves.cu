// The host's half precision gives the device's bits.
#include <cuda_bf16.h>

#include "check.h"

template <class H> __host__ __device__ unsigned long long digest(H x, H y, float wide) {
    unsigned long long sum = 0;
    auto add = [&](H value) { sum = sum * 31 + (__hisnan(value) ? 0x7fff : reinterpret_cast<unsigned short &>(value)); };
    add(x + y), add(x - y), add(x * y), add(x / y), add(__hadd_sat(x, y)), add(H(wide)), add(H(wide * 1.0000001)), add(H((long long)fminf(fabsf(wide), 1e18f)));
    add(__ushort_as_half(__half_as_ushort(__float2half_rz(wide)) ^ __half_as_ushort(__float2half_rd(wide)) * 3 ^ __half_as_ushort(__float2half_ru(wide)) * 5) < __half(1) ? x : y);
    return sum + (int)x + (unsigned short)y + (long long)x * 3 + (x < y) + __hneu(x, y) * 2 + __half2int_rn(__half(wide)) + __bfloat162uint_ru(__nv_bfloat16(wide));
}

__host__ __device__ unsigned long long sample(unsigned seed) {
    unsigned bits = seed * 2654435761u;
    unsigned short low = bits, high = bits >> 16;
    float wide = ldexpf((int)(bits ^ bits << 13), (int)(seed % 70) - 70);
    return digest(__ushort_as_half(low), __ushort_as_half(high), wide) * 7 + digest(__ushort_as_bfloat16(low), __ushort_as_bfloat16(high), wide);
}

const int COUNT = 4096;
__managed__ unsigned long long results[COUNT];
__global__ void work() { results[blockIdx.x * 256 + threadIdx.x] = sample(blockIdx.x * 256 + threadIdx.x); }

int main() {
    work<<<COUNT / 256, 256>>>();
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    int differences = 0;
    for (int seed = 0; seed < COUNT; seed++) differences += results[seed] != sample(seed);
    CHECK(differences == 0);
}
