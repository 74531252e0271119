/* Gathers a device's properties from its attributes, whose numbers are the driver's. */
#include "runtime.h"

#define BYTES_OF(field) sizeof(((struct cudaDeviceProp *)0)->field)
/* The elements of an array have consecutive attributes. */
#define INTEGERS(field, first) {offsetof(struct cudaDeviceProp, field), first, BYTES_OF(field) / sizeof(int), false}
#define SIZE(field, attribute) {offsetof(struct cudaDeviceProp, field), attribute, 1, true}

static const struct field {
    unsigned short offset, first_attribute, count;
    bool is_size;
} FIELDS[] = {
    SIZE(sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock),
    INTEGERS(regsPerBlock, cudaDevAttrMaxRegistersPerBlock),
    INTEGERS(warpSize, cudaDevAttrWarpSize),
    SIZE(memPitch, cudaDevAttrMaxPitch),
    INTEGERS(maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock),
    INTEGERS(maxThreadsDim, cudaDevAttrMaxBlockDimX),
    INTEGERS(maxGridSize, cudaDevAttrMaxGridDimX),
    SIZE(totalConstMem, cudaDevAttrTotalConstantMemory),
    INTEGERS(major, cudaDevAttrComputeCapabilityMajor),
    INTEGERS(minor, cudaDevAttrComputeCapabilityMinor),
    SIZE(textureAlignment, cudaDevAttrTextureAlignment),
    SIZE(texturePitchAlignment, cudaDevAttrTexturePitchAlignment),
    INTEGERS(multiProcessorCount, cudaDevAttrMultiProcessorCount),
    INTEGERS(integrated, cudaDevAttrIntegrated),
    INTEGERS(canMapHostMemory, cudaDevAttrCanMapHostMemory),
    INTEGERS(maxTexture1D, cudaDevAttrMaxTexture1DWidth),
    INTEGERS(maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth),
    INTEGERS(maxTexture2D, cudaDevAttrMaxTexture2DWidth),
    INTEGERS(maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth),
    INTEGERS(maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth),
    INTEGERS(maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth),
    INTEGERS(maxTexture3D, cudaDevAttrMaxTexture3DWidth),
    INTEGERS(maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt),
    INTEGERS(maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth),
    INTEGERS(maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth),
    INTEGERS(maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth),
    INTEGERS(maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth),
    INTEGERS(maxSurface1D, cudaDevAttrMaxSurface1DWidth),
    INTEGERS(maxSurface2D, cudaDevAttrMaxSurface2DWidth),
    INTEGERS(maxSurface3D, cudaDevAttrMaxSurface3DWidth),
    INTEGERS(maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth),
    INTEGERS(maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth),
    INTEGERS(maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth),
    INTEGERS(maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth),
    SIZE(surfaceAlignment, cudaDevAttrSurfaceAlignment),
    INTEGERS(concurrentKernels, cudaDevAttrConcurrentKernels),
    INTEGERS(ECCEnabled, cudaDevAttrEccEnabled),
    INTEGERS(pciBusID, cudaDevAttrPciBusId),
    INTEGERS(pciDeviceID, cudaDevAttrPciDeviceId),
    INTEGERS(pciDomainID, cudaDevAttrPciDomainId),
    INTEGERS(tccDriver, cudaDevAttrTccDriver),
    INTEGERS(asyncEngineCount, cudaDevAttrAsyncEngineCount),
    INTEGERS(unifiedAddressing, cudaDevAttrUnifiedAddressing),
    INTEGERS(memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth),
    INTEGERS(l2CacheSize, cudaDevAttrL2CacheSize),
    INTEGERS(persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize),
    INTEGERS(maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor),
    INTEGERS(streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported),
    INTEGERS(globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported),
    INTEGERS(localL1CacheSupported, cudaDevAttrLocalL1CacheSupported),
    SIZE(sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor),
    INTEGERS(regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor),
    INTEGERS(managedMemory, cudaDevAttrManagedMemory),
    INTEGERS(isMultiGpuBoard, cudaDevAttrIsMultiGpuBoard),
    INTEGERS(multiGpuBoardGroupID, cudaDevAttrMultiGpuBoardGroupID),
    INTEGERS(hostNativeAtomicSupported, cudaDevAttrHostNativeAtomicSupported),
    INTEGERS(pageableMemoryAccess, cudaDevAttrPageableMemoryAccess),
    INTEGERS(concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess),
    INTEGERS(computePreemptionSupported, cudaDevAttrComputePreemptionSupported),
    INTEGERS(canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem),
    INTEGERS(cooperativeLaunch, cudaDevAttrCooperativeLaunch),
    SIZE(sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin),
    INTEGERS(pageableMemoryAccessUsesHostPageTables, cudaDevAttrPageableMemoryAccessUsesHostPageTables),
    INTEGERS(directManagedMemAccessFromHost, cudaDevAttrDirectManagedMemAccessFromHost),
    INTEGERS(maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor),
    INTEGERS(accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize),
    SIZE(reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock),
    INTEGERS(hostRegisterSupported, cudaDevAttrHostRegisterSupported),
    INTEGERS(sparseCudaArraySupported, cudaDevAttrSparseCudaArraySupported),
    INTEGERS(hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported),
    INTEGERS(timelineSemaphoreInteropSupported, cudaDevAttrTimelineSemaphoreInteropSupported),
    INTEGERS(memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported),
    INTEGERS(gpuDirectRDMASupported, cudaDevAttrGPUDirectRDMASupported),
    INTEGERS(gpuDirectRDMAFlushWritesOptions, cudaDevAttrGPUDirectRDMAFlushWritesOptions),
    INTEGERS(gpuDirectRDMAWritesOrdering, cudaDevAttrGPUDirectRDMAWritesOrdering),
    INTEGERS(memoryPoolSupportedHandleTypes, cudaDevAttrMemoryPoolSupportedHandleTypes),
    INTEGERS(deferredMappingCudaArraySupported, cudaDevAttrDeferredMappingCudaArraySupported),
    INTEGERS(ipcEventSupported, cudaDevAttrIpcEventSupport),
    INTEGERS(clusterLaunch, cudaDevAttrClusterLaunch),
    INTEGERS(deviceNumaConfig, cudaDevAttrNumaConfig),
    INTEGERS(deviceNumaId, cudaDevAttrNumaId),
    INTEGERS(mpsEnabled, cudaDevAttrMpsEnabled),
    INTEGERS(hostNumaId, cudaDevAttrHostNumaId),
    INTEGERS(gpuPciDeviceID, cudaDevAttrGpuPciDeviceId),
    INTEGERS(gpuPciSubsystemID, cudaDevAttrGpuPciSubsystemId),
    INTEGERS(hostNumaMultinodeIpcSupported, cudaDevAttrHostNumaMultinodeIpcSupported),
    INTEGERS(clockRate, cudaDevAttrClockRate),
    INTEGERS(memoryClockRate, cudaDevAttrMemoryClockRate),
    INTEGERS(computeMode, cudaDevAttrComputeMode),
    INTEGERS(deviceOverlap, cudaDevAttrGpuOverlap),
    INTEGERS(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout),
    INTEGERS(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth),
    INTEGERS(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio),
    INTEGERS(cooperativeMultiDeviceLaunch, cudaDevAttrCooperativeMultiDeviceLaunch),
    INTEGERS(unifiedFunctionPointers, CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS),
};

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    QUERY(cuDeviceGetAttribute, value, (CUdevice_attribute)attribute, device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    REQUIRE(properties, cudaErrorInvalidValue);
    TRY(gpuc_load_driver());
    memset(properties, 0, sizeof *properties);
    TRY(DRIVER(cuDeviceGetName, properties->name, sizeof properties->name, device));
    TRY(DRIVER(cuDeviceGetUuid, &properties->uuid, device));
    TRY(DRIVER(cuDeviceTotalMem, &properties->totalGlobalMem, device));
    for (const struct field *field = FIELDS; field < FIELDS + COUNT(FIELDS); field++) {
        void *place = (char *)properties + field->offset;
        for (int index = 0; index < field->count; index++) {
            /* An older driver does not know the newest attributes, which then stay zero. */
            int value = 0;
            DRIVER(cuDeviceGetAttribute, &value, (CUdevice_attribute)(field->first_attribute + index), device);
            if (field->is_size) *(size_t *)place = (unsigned)value;
            else ((int *)place)[index] = value;
        }
    }
    return cudaSuccess;
}

/* Chooses the first of the devices that match the most of the name, the compute capability and the memory. */
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
    int count, best_score = -1;
    REQUIRE(device && wanted, cudaErrorInvalidValue);
    TRY(cudaGetDeviceCount(&count));
    for (int candidate = 0; candidate < count; candidate++) {
        struct cudaDeviceProp found;
        TRY(cudaGetDeviceProperties(&found, candidate));
        int score = (strncmp(found.name, wanted->name, sizeof found.name) == 0) +
                    (found.major > wanted->major || (found.major == wanted->major && found.minor >= wanted->minor)) +
                    (found.totalGlobalMem >= wanted->totalGlobalMem);
        if (score > best_score) {
            best_score = score;
            *device = candidate;
        }
    }
    return cudaSuccess;
}
