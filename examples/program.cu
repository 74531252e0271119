// gpuc nvcc examples/program.cu -o target/program && target/program
#include <cstdio>

__global__ void square(int *values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
    int *values;
    cudaMallocManaged(&values, 8 * sizeof(int));
    square<<<1, 8>>>(values);
    cudaDeviceSynchronize();
    printf("7 squared is %d\n", values[7]);
    cudaFree(values);
}
