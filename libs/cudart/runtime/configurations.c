/* Carries a launch's configuration from `<<<>>>` to the kernel's stub.

   They form a stack, because a launch's arguments may make launches of their own. */
#include "runtime.h"

enum { MOST_NESTED = 16 };

static _Thread_local cudaLaunchConfig_t stack[MOST_NESTED];
static _Thread_local unsigned depth;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, struct CUstream_st *stream) {
    /* An exception from an argument leaves its entry behind for ever, so the oldest entries give way. */
    stack[depth++ % MOST_NESTED] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream) {
    REQUIRE(depth > 0, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *top = &stack[--depth % MOST_NESTED];
    *grid = top->gridDim;
    *block = top->blockDim;
    *shared_bytes = top->dynamicSmemBytes;
    *(cudaStream_t *)stream = top->stream;
    return cudaSuccess;
}

/* nvcc's stubs keep this handle for ever. The stub's own address never goes stale, and loads nothing yet. */
EXPORTED cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *stub) {
    *handle = (cudaKernel_t)stub;
    return cudaSuccess;
}

/* clang launches through the three calls below when it finds no toolkit. Its stub holds the arguments meanwhile. */
static _Thread_local void **arguments;
static _Thread_local size_t argument_count;

EXPORTED cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    return (cudaError_t)__cudaPushCallConfiguration(grid, block, shared_bytes, stream);
}

EXPORTED cudaError_t cudaSetupArgument(const void *value, size_t bytes, size_t offset) {
    (void)bytes, (void)offset;
    void **longer = realloc(arguments, (argument_count + 1) * sizeof *arguments);
    REQUIRE(longer, cudaErrorMemoryAllocation);
    arguments = longer;
    arguments[argument_count++] = (void *)value;
    return cudaSuccess;
}

EXPORTED cudaError_t cudaLaunch(const void *kernel) {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    cudaError_t error = __cudaPopCallConfiguration(&grid, &block, &shared_bytes, &stream);
    if (!error) error = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
    free(arguments);
    arguments = NULL;
    argument_count = 0;
    return error;
}
