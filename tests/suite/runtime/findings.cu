// Mistakes in host code. The first argument chooses one, and a second argument mends it. All errors are ignored.
#include "expect.h"

__device__ int table[4];

__global__ void produce(int *values) { values[threadIdx.x] = 1; }
__global__ void consume(const int *values, int *sum) { atomicAdd(sum, values[threadIdx.x]); }

int main(int count, char **words) {
    bool is_mended = count > 2;
    int *values = zeros(2048), *sum, *pinned, on_host[5] = {};
    cudaStream_t one, two;
    cudaEvent_t event;
    cudaMallocManaged(&sum, 8);
    cudaMallocHost(&pinned, 8192);
    cudaStreamCreate(&one);
    cudaStreamCreateWithFlags(&two, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    if (!strcmp(words[1], "streams")) {
        produce<<<1, 32, 0, one>>>(values);
        consume<<<1, 32, 0, two>>>(values + 32, sum);
        cudaEventRecord(event, one);
        if (is_mended) cudaStreamWaitEvent(two, event);
        consume<<<1, 32, 0, two>>>(values + 31, sum);
    } else if (!strcmp(words[1], "legacy")) {
        cudaMemset(values, 0, 128);
        consume<<<1, 32, 0, is_mended ? one : two>>>(values, sum);
    } else if (!strcmp(words[1], "free")) {
        int *pooled;
        cudaMallocAsync(&pooled, 128, one);
        produce<<<1, 32, 0, one>>>(pooled);
        cudaFreeAsync(pooled, is_mended ? one : two);
    } else if (!strcmp(words[1], "managed")) {
        consume<<<1, 32>>>(values, sum);
        if (is_mended) cudaDeviceSynchronize();
        printf("%d\n", sum[0]);
    } else if (!strcmp(words[1], "pinned")) {
        cudaMemcpyAsync(values, pinned, 4096, cudaMemcpyHostToDevice, one);
        pinned[1024] = pinned[3];
        if (is_mended) cudaStreamSynchronize(one);
        pinned[3] = 1;
    } else if (!strcmp(words[1], "overrun")) {
        cudaMemcpy(on_host, values + 2044, is_mended ? 16 : 20, cudaMemcpyDeviceToHost);
    } else if (!strcmp(words[1], "symbol")) {
        cudaMemcpyToSymbol(table, on_host, is_mended ? 16 : 20);
    } else if (!strcmp(words[1], "kernel")) {
        produce<<<1, 32>>>(values + (is_mended ? 0 : 2040));
    }
    cudaFree(sum);
    cudaFree(values);
    if (is_mended || strcmp(words[1], "leak")) cudaFreeHost(pinned);
}
