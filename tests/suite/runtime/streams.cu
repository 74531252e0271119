// Work that can finish only if streams run beside the host and beside each other.
#include <atomic>
#include <thread>

#include "expect.h"

__global__ void await(volatile int *flag, const int *message, int *out) {
    while (!*flag) {}
    __threadfence_system();
    *out = *(volatile const int *)message;
}

// The block's other threads go round with the one that polls.
__global__ void await_together(volatile int *flag) {
    while (!__syncthreads_or(threadIdx.x == 0 && *flag)) {}
}

__global__ void release(volatile int *flag, int *message) {
    *message = 42;
    __threadfence();
    *flag = 1;
}

__global__ void say(int number) { printf("kernel %d\n", number); }

static cudaStream_t one, two;

static void a_kernel_waits_for_the_host(int *host, int *device) {
    int *out = zeros(1), staged = 5;
    cudaEvent_t start, end;
    float milliseconds;
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    host[0] = 0;
    OK(cudaEventRecord(start, one));
    await<<<1, 1, 0, one>>>(device, device + 1, out);
    await_together<<<1, 64, 0, two>>>(device);
    OK(cudaEventRecord(end, one));
    // The legacy stream waits for both, and the source of this copy may change at once.
    add<<<1, 1>>>(out, 1);
    OK(cudaMemcpyAsync(device + 2, &staged, 4, cudaMemcpyHostToDevice));
    staged = 0;
    EXPECT(cudaStreamQuery(one) == cudaErrorNotReady && cudaStreamQuery(0) == cudaErrorNotReady);
    EXPECT(cudaEventQuery(end) == cudaErrorNotReady);
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
    OK(cudaGetLastError());
    host[1] = 8;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    *(volatile int *)host = 1;
    EXPECT(first(out) == 9 && host[2] == 5);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds > 0);
    OK(cudaFree(out));
}

static void a_kernel_waits_for_another_stream() {
    int *words;
    OK(cudaMalloc(&words, 12));
    OK(cudaMemset(words, 0, 4));
    await<<<1, 1, 0, one>>>(words, words + 1, words + 2);
    release<<<1, 1, 0, two>>>(words, words + 1);
    EXPECT(first(words + 2) == 42);
    OK(cudaFree(words));
}

static std::atomic<int> stage;

static void hold(void *) {
    while (stage == 0) std::this_thread::yield();
    stage = cudaDeviceSynchronize() == cudaErrorNotPermitted ? 2 : -1;
}

static void events_order_streams() {
    int *values = zeros(1), seen;
    cudaStream_t free_running;
    cudaEvent_t event;
    OK(cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking));
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    OK(cudaLaunchHostFunc(0, hold, NULL));
    OK(cudaEventRecord(event, 0));
    OK(cudaMemcpyAsync(&seen, values, 4, cudaMemcpyDeviceToHost, free_running));
    OK(cudaStreamWaitEvent(free_running, event));
    add<<<1, 1, 0, free_running>>>(values, 3);
    EXPECT(seen == 0 && cudaStreamQuery(free_running) == cudaErrorNotReady);
    OK(cudaStreamDestroy(free_running));
    stage = 1;
    OK(cudaDeviceSynchronize());
    EXPECT(stage == 2 && first(values) == 3);
    OK(cudaFree(values));
}

static void threads_have_their_own_streams() {
    int *values = zeros(4);
    std::thread threads[4];
    for (int index = 0; index < 4; index++) {
        threads[index] = std::thread([=] {
            for (int turn = 0; turn < 300; turn++) add<<<1, 1, 0, cudaStreamPerThread>>>(values + index, index);
        });
    }
    for (std::thread &thread : threads) thread.join();
    for (int turn = 0; turn < 1500; turn++) add<<<1, 4>>>(values, 1);
    EXPECT(first(values + 3) == 900 + 1500);
    OK(cudaFree(values));
}

static int registered[3];

int main() {
    OK(cudaStreamCreate(&one));
    OK(cudaStreamCreate(&two));
    a_kernel_waits_for_another_stream();
    int *pinned, *managed, *device;
    OK(cudaMallocHost(&pinned, 12));
    OK(cudaMallocManaged(&managed, 12));
    OK(cudaHostRegister(registered, 12, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&device, registered, 0));
    a_kernel_waits_for_the_host(pinned, pinned);
    a_kernel_waits_for_the_host(managed, managed);
    a_kernel_waits_for_the_host(registered, device);
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
    events_order_streams();
    threads_have_their_own_streams();

    // A kernel's output appears when the host synchronises, or else when the program ends.
    say<<<1, 1>>>(1);
    puts("host 1");
    OK(cudaDeviceSynchronize());
    puts("host 2");
    say<<<1, 1>>>(2);
    // The program ends although this kernel never does.
    registered[0] = 0;
    await_together<<<1, 32>>>(device);
}
