/* Overloads that take kernels, and the search for a good block size. Part of cuda_runtime.h. */

template <class T>
static inline cudaError_t cudaLaunchKernel(
    T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return ::cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

template <class T>
static inline cudaError_t cudaLaunchCooperativeKernel(
    T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return ::cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

#if __cplusplus >= 201103L
template <class... Parameters> struct __gpuc_launcher {
    static cudaError_t launch(const cudaLaunchConfig_t *configuration, const void *kernel, Parameters... values) {
        void *addresses[] = {(void *)&reinterpret_cast<const volatile char &>(values)..., nullptr};
        return ::cudaLaunchKernelExC(configuration, kernel, addresses);
    }
};

template <class... Parameters, class... Arguments>
static inline cudaError_t cudaLaunchKernelEx(
    const cudaLaunchConfig_t *configuration, void (*kernel)(Parameters...), Arguments &&...arguments) {
    return __gpuc_launcher<Parameters...>::launch(
        configuration, (const void *)kernel, static_cast<Arguments &&>(arguments)...);
}

template <class... Arguments>
static inline cudaError_t cudaLaunchKernelEx(
    const cudaLaunchConfig_t *configuration, cudaKernel_t kernel, Arguments... arguments) {
    return __gpuc_launcher<Arguments...>::launch(configuration, kernel, arguments...);
}
#endif

static inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
    return ::cudaEventCreateWithFlags(event, flags);
}

template <class T>
static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) {
    return ::cudaFuncGetAttributes(attributes, (const void *)kernel);
}

template <class T>
static inline cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value) {
    return ::cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <class T>
static inline cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache choice) {
    return ::cudaFuncSetCacheConfig((const void *)kernel, choice);
}

template <class T>
static inline cudaError_t cudaFuncSetSharedMemConfig(T *kernel, cudaSharedMemConfig choice) {
    return ::cudaFuncSetSharedMemConfig((const void *)kernel, choice);
}

template <class T>
static inline cudaError_t cudaFuncGetName(const char **name, T *kernel) {
    return ::cudaFuncGetName(name, (const void *)kernel);
}

template <class T>
static inline cudaError_t cudaGetKernel(cudaKernel_t *handle, T *kernel) {
    return ::cudaGetKernel(handle, (const void *)kernel);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *blocks, T kernel, int threads, size_t shared_bytes) {
    return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, T kernel, int threads, size_t shared_bytes, unsigned flags) {
    return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, (const void *)kernel, threads, shared_bytes, flags);
}

template <class T>
static inline cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(
    size_t *shared_bytes, T *kernel, int blocks, int threads) {
    return ::cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, (const void *)kernel, blocks, threads);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialClusterSize(
    int *blocks, T *kernel, const cudaLaunchConfig_t *configuration) {
    return ::cudaOccupancyMaxPotentialClusterSize(blocks, (const void *)kernel, configuration);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxActiveClusters(
    int *clusters, T *kernel, const cudaLaunchConfig_t *configuration) {
    return ::cudaOccupancyMaxActiveClusters(clusters, (const void *)kernel, configuration);
}

/* Finds the largest of the block sizes that keep the most threads resident, and the grid that fills the device. */
template <class SharedBytes, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int *grid, int *block, T kernel, SharedBytes shared_bytes_for, int limit = 0, unsigned flags = 0) {
    if (!grid || !block || !kernel) return cudaErrorInvalidValue;
    int device = 0, multiprocessors = 0;
    cudaFuncAttributes attributes;
    cudaError_t error = ::cudaFuncGetAttributes(&attributes, (const void *)kernel);
    if (!error) error = ::cudaGetDevice(&device);
    if (!error) error = ::cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (error) return error;
    if (limit <= 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
    int best_blocks = 0, best_threads = 0;
    /* After the limit itself, only whole warps are tried. */
    for (int threads = limit; threads > 0; threads = (threads - 1) / 32 * 32) {
        int blocks = 0;
        error = ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            &blocks, (const void *)kernel, threads, shared_bytes_for(threads), flags);
        if (error) return error;
        if (blocks * threads > best_blocks * best_threads) {
            best_blocks = blocks;
            best_threads = threads;
        }
    }
    *grid = best_blocks * multiprocessors;
    *block = best_threads;
    return cudaSuccess;
}

template <class SharedBytes, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(
    int *grid, int *block, T kernel, SharedBytes shared_bytes_for, int limit = 0) {
    return ::cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid, block, kernel, shared_bytes_for, limit);
}

struct __gpuc_fixed_bytes {
    size_t bytes;
    size_t operator()(int) const { return bytes; }
};

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(
    int *grid, int *block, T kernel, size_t shared_bytes = 0, int limit = 0, unsigned flags = 0) {
    __gpuc_fixed_bytes fixed = {shared_bytes};
    return ::cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid, block, kernel, fixed, limit, flags);
}

template <class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSize(
    int *grid, int *block, T kernel, size_t shared_bytes = 0, int limit = 0) {
    return ::cudaOccupancyMaxPotentialBlockSizeWithFlags(grid, block, kernel, shared_bytes, limit);
}
