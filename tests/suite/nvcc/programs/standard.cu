// What device code may use from the host's standard headers, and what the host may use of CUDA's.
#include <algorithm>
#include <array>
#include <cassert>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuComplex.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <math_constants.h>
#include <mma.h>

#include "check.h"

using namespace std;
namespace cg = cooperative_groups;

struct Mixed {
    vector<int> only_on_the_host;
    int value;
    __host__ __device__ int get() const { return value; }
};

struct Lane {
    unsigned rank = threadIdx.x;
    cg::thread_block block;
    __device__ Lane() : block(cg::this_thread_block()) {}
};

template <class T> __host__ __device__ T either(T x) {
#ifdef __CUDA_ARCH__
    return __shfl_sync(1, x, 0) + 1;
#else
    return x;
#endif
}

template <class Group> __device__ __forceinline__ auto total(Group group, int x) { return cg::reduce(group, x, cg::plus<int>()); }
template <size_t... I> __device__ int indices(index_sequence<I...>) { return (I + ...); }

__global__ void work(array<int, 3> list, pair<char, double> both, tuple<short, float> parts, const Mixed *mixed, __half small) {
    CHECK(list[1] + list.size() + get<2>(list) + list.at(0) == 9 && both.second == 2.5 && get<0>(parts) == 4 && get<1>(parts) == 5);
    CHECK(std::max(1, 2) + std::min({5, 3, 4}) + std::clamp(9, 0, 4) + std::gcd(12, 18) + max(1u, 2u) == 17);
    CHECK(std::sqrt(16.0f) + std::abs(-2) + std::fabs(-0.5) + std::pow(2.0f, 2) + abs(-1.5) + ::floor(1.5) == 13);
    CHECK(numeric_limits<float>::max() > 3e38f && std::isinf(numeric_limits<double>::infinity()) && INT64_MAX == numeric_limits<int64_t>::max());
    CHECK(indices(make_index_sequence<4>()) == 6 && std::plus<>()(1, 2) == 3 && optional<int>(3).value_or(1) == 3);
    CHECK(string_view("abc").size() == 3 && chrono::milliseconds(chrono::seconds(2)).count() == 2000);
    auto [letter, number] = std::move(both);
    int copy, *heap = new int(7);
    std::memcpy(&copy, heap, sizeof copy);
    delete heap;
    assert(letter == 'a');
    CHECK(copy == 7 && mixed->get() == 8 && either(1) == 2 && Lane().rank == 0 && (float)small == 0.333251953125f);
    CHECK(total(cg::coalesced_threads(), 3) == 3 && std::to_integer<int>(byte{3}) == 3);
}

int main() {
    Cells<Mixed> mixed;
    int eight = 8;
    cudaMemcpy(&mixed.values->value, &eight, sizeof eight, cudaMemcpyHostToDevice);
    work<<<1, 1>>>({1, 2, 3}, {'a', 2.5}, {4, 5}, mixed, __float2half(1 / 3.0f));
    CHECK(cudaDeviceSynchronize() == cudaSuccess);

    CHECK(either(1) == 1 && min(1, 2) == 1 && ::max(1.0f, 2.0) == 2 && rsqrtf(4) == 0.5f && sinpi(0.5) == 1 && CUDART_PI_F > 3);
    CHECK(fabs(erf(erfinv(0.3)) - 0.3) < 1e-15 && fabs(normcdf(normcdfinv(1e-9)) / 1e-9 - 1) < 1e-13);
    CHECK(cuCreal(cuCmul(make_cuDoubleComplex(0, 1), make_cuDoubleComplex(0, 1))) == -1);
    CHECK((float)(half(1.5f) * half(2)) == 3 && (float)__nv_bfloat16(257) == 256 && (float)__nv_fp8_e4m3(17.5f) == 18);
}
