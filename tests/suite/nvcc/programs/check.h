// Each program prints the checks that fail, and nothing else.
#include <cstdio>

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("line %d: %s\n", __LINE__, #condition))

// The first value in device memory, once all kernels have ended.
template <class T> T first(const T *values) {
    T value{};
    CHECK(cudaGetLastError() == cudaSuccess);
    CHECK(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);
    return value;
}

// Device memory for a few values.
template <class T> struct Cells {
    T *values;
    Cells() { cudaMalloc(&values, 8 * sizeof(T)), cudaMemset(values, 0, 8 * sizeof(T)); }
    ~Cells() { cudaFree(values); }
    operator T *() const { return values; }
    T operator*() const { return first(values); }
};
