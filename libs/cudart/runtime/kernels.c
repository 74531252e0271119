/* Kernels' attributes and occupancy, and what launches share. */
#include "runtime.h"

/* Ends a call with one of the driver's, which may name the kernel's `function`. */
#define WITH_FUNCTION(...)                                                                                             \
    CUfunction function;                                                                                               \
    TRY(gpuc_function(&function, kernel));                                                                             \
    QUERY(__VA_ARGS__)

CUlaunchConfig gpuc_configuration(const cudaLaunchConfig_t *given) {
    dim3 grid = given->gridDim, block = given->blockDim;
    unsigned shared_bytes = given->dynamicSmemBytes < UINT_MAX ? (unsigned)given->dynamicSmemBytes : UINT_MAX;
    return (CUlaunchConfig){
        grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, given->stream,
        (CUlaunchAttribute *)given->attrs, given->numAttrs,
    };
}

static bool is_within(uint64_t extent, int attribute, int device) {
    int limit = 0;
    DRIVER(cuDeviceGetAttribute, &limit, (CUdevice_attribute)attribute, device);
    return extent > 0 && extent <= (uint64_t)limit;
}

/* The driver has one error for any wrong value, and the runtime has another for a shape that no kernel may have. */
cudaError_t gpuc_launch_error(cudaError_t error, dim3 grid, dim3 block) {
    int device;
    if (error != cudaErrorInvalidValue || cudaGetDevice(&device)) return gpuc_keep(error);
    unsigned extents[] = {block.x, block.y, block.z, grid.x, grid.y, grid.z};
    for (int axis = 0; axis < 6; axis++) {
        REQUIRE(is_within(extents[axis], cudaDevAttrMaxBlockDimX + axis, device), cudaErrorInvalidConfiguration);
    }
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    REQUIRE(is_within(threads, cudaDevAttrMaxThreadsPerBlock, device), cudaErrorInvalidConfiguration);
    return gpuc_keep(error);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel) {
    CUfunction function;
    REQUIRE(attributes, cudaErrorInvalidValue);
    TRY(gpuc_function(&function, kernel));
    int values[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1] = {0};
    for (unsigned number = 0; number < COUNT(values); number++) {
        TRY(DRIVER(cuFuncGetAttribute, &values[number], (CUfunction_attribute)number, function));
    }
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .constSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
        .localSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .maxThreadsPerBlock = values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = values[CU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion = values[CU_FUNC_ATTRIBUTE_PTX_VERSION],
        .binaryVersion = values[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .cacheModeCA = values[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .maxDynamicSharedSizeBytes = values[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
        .clusterDimMustBeSet = values[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
        .requiredClusterWidth = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
        .requiredClusterHeight = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
        .requiredClusterDepth = values[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
        .clusterSchedulingPolicyPreference = values[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
        .nonPortableClusterSizeAllowed = values[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED],
    };
    return cudaSuccess;
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *kernel) {
    return gpuc_keep(gpuc_function(function, kernel));
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    WITH_FUNCTION(cuFuncSetAttribute, function, (CUfunction_attribute)attribute, value);
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache choice) {
    WITH_FUNCTION(cuFuncSetCacheConfig, function, (CUfunc_cache)choice);
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig choice) {
    WITH_FUNCTION(cuFuncSetSharedMemConfig, function, (CUsharedconfig)choice);
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel) { WITH_FUNCTION(cuFuncGetName, name, function); }

cudaError_t cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *bytes) {
    WITH_FUNCTION(cuFuncGetParamInfo, function, index, offset, bytes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *blocks, const void *kernel, int threads, size_t shared_bytes) {
    WITH_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *kernel, int threads, size_t shared_bytes, unsigned flags) {
    WITH_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, function, threads, shared_bytes, flags);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(
    size_t *shared_bytes, const void *kernel, int blocks, int threads) {
    WITH_FUNCTION(cuOccupancyAvailableDynamicSMemPerBlock, shared_bytes, function, blocks, threads);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel, const cudaLaunchConfig_t *given) {
    REQUIRE(given, cudaErrorInvalidValue);
    CUlaunchConfig configuration = gpuc_configuration(given);
    WITH_FUNCTION(cuOccupancyMaxPotentialClusterSize, blocks, function, &configuration);
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *kernel, const cudaLaunchConfig_t *given) {
    REQUIRE(given, cudaErrorInvalidValue);
    CUlaunchConfig configuration = gpuc_configuration(given);
    WITH_FUNCTION(cuOccupancyMaxActiveClusters, clusters, function, &configuration);
}
