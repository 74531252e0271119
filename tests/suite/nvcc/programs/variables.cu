// Device variables, as the host reaches them.
#include "check.h"

__device__ int counter = 5, unused[4];
static __constant__ float weights[3] = {1, 2, 3};
namespace inner { __device__ const int fixed = 7; static __device__ int counter = 6; }
template <class T> __device__ T each = sizeof(T);
__device__ int add_one(int x) { return x + 1; }
__device__ int (*function)(int) = add_one;
struct Pair { int a, b; };
__managed__ int total = 10, list[3] = {1, 2, 3};
namespace inner { static __device__ __managed__ Pair pair{20, 30}; }
int __managed__ *pointer;

__global__ void work(int (*given)(int)) {
    counter += inner::counter + inner::fixed + each<double> + weights[2];
    total = given(total) + list[2] + inner::pair.b + *pointer;
}

template <class T> T read(const T &symbol) {
    T value{};
    CHECK(cudaMemcpyFromSymbol(&value, symbol, sizeof value) == cudaSuccess);
    return value;
}

int main() {
    CHECK(read(counter) == 5 && read(inner::counter) == 6 && read(inner::fixed) == 7 && read(each<short>) == 2);
    float weight = 100;
    double eight = 1000;
    cudaMemcpyToSymbol(weights, &weight, sizeof weight, 2 * sizeof weight);
    cudaMemcpyToSymbol(each<double>, &eight, sizeof eight);
    CHECK(total == 10 && sizeof list == 12 && inner::pair.a == 20);
    list[2] = 300;
    pointer = list;
    work<<<1, 1>>>(read(function));
    CHECK(read(counter) == 1118);
    cudaDeviceSynchronize();
    CHECK(total == 342 && read(total) == 342);
}
