// What the runtime's test programs share. A program stops at the first expectation that fails.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition)) exit(printf("line %d: %s\n", __LINE__, #condition) > 0);                                     \
    } while (0)
#define OK(call) EXPECT((call) == cudaSuccess)
// The error is also the thread's last, until that is read.
#define FAILS(error, call) EXPECT((call) == error && cudaGetLastError() == error && cudaGetLastError() == cudaSuccess)

__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }

static int *zeros(size_t count) {
    int *values;
    OK(cudaMalloc(&values, count * sizeof(int)));
    OK(cudaMemset(values, 0, count * sizeof(int)));
    OK(cudaStreamSynchronize(0));
    return values;
}

static int first(const int *values) {
    int value;
    OK(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}
