/* Launches kernels, host functions and graphs. */
#include "../runtime.h"

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *given, const void *kernel, void **arguments) {
    CUfunction function;
    REQUIRE(given, cudaErrorInvalidValue);
    TRY(gpuc_function(&function, kernel));
    CUlaunchConfig configuration = gpuc_configuration(given);
    cudaError_t error = DRIVER(cuLaunchKernelEx, &configuration, function, arguments, NULL);
    return gpuc_launch_error(error, given->gridDim, given->blockDim);
}

cudaError_t cudaLaunchKernel(
    const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0}, kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(
    const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream) {
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    cudaLaunchConfig_t configuration = {grid, block, shared_bytes, stream, &cooperative, 1};
    return cudaLaunchKernelExC(&configuration, kernel, arguments);
}

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel __cudaLaunchKernel_ptsz
#endif

/* nvcc's stubs call this. */
EXPORTED cudaError_t __cudaLaunchKernel(
    cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    FORWARD(cuLaunchHostFunc, stream, function, data);
}

cudaError_t cudaGraphInstantiateWithParams(
    cudaGraphExec_t *instance, cudaGraph_t graph, cudaGraphInstantiateParams *parameters) {
    FORWARD(cuGraphInstantiateWithParams, instance, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)parameters);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t stream) { FORWARD(cuGraphUpload, instance, stream); }

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) { FORWARD(cuGraphLaunch, instance, stream); }
