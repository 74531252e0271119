/* Allocates and describes device, pinned and managed memory. */
#include "runtime.h"

/* The driver refuses to allocate no bytes, and the runtime gives a null pointer. A failure also leaves one. */
#define ALLOCATE(is_empty, ...)                                                                                        \
    REQUIRE(address, cudaErrorInvalidValue);                                                                           \
    *address = NULL;                                                                                                   \
    if (is_empty) return gpuc_keep(gpuc_enter());                                                                      \
    FORWARD(__VA_ARGS__)

cudaError_t cudaMalloc(void **address, size_t bytes) {
    ALLOCATE(bytes == 0, cuMemAlloc, (CUdeviceptr *)address, bytes);
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags) {
    ALLOCATE(bytes == 0, cuMemAllocManaged, (CUdeviceptr *)address, bytes, flags);
}

cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned flags) {
    ALLOCATE(bytes == 0, cuMemHostAlloc, address, bytes, flags);
}

cudaError_t cudaMallocHost(void **address, size_t bytes) { return cudaHostAlloc(address, bytes, cudaHostAllocDefault); }

cudaError_t cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
    REQUIRE(pitch, cudaErrorInvalidValue);
    *pitch = 0;
    ALLOCATE(width == 0 || height == 0, cuMemAllocPitch, (CUdeviceptr *)address, pitch, width, height, 4);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *rows, struct cudaExtent extent) {
    size_t height;
    REQUIRE(rows, cudaErrorInvalidValue);
    REQUIRE(!__builtin_mul_overflow(extent.height, extent.depth, &height), cudaErrorMemoryAllocation);
    *rows = make_cudaPitchedPtr(NULL, 0, extent.width, extent.height);
    return cudaMallocPitch(&rows->ptr, &rows->pitch, extent.width, height);
}

cudaError_t cudaFree(void *address) {
    if (!address) return gpuc_keep(gpuc_enter());
    FORWARD(cuMemFree, device_address(address));
}

cudaError_t cudaFreeHost(void *address) {
    if (!address) return gpuc_keep(gpuc_enter());
    FORWARD(cuMemFreeHost, address);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *address) {
    REQUIRE(attributes, cudaErrorInvalidValue);
    TRY(gpuc_enter());
    *attributes = (struct cudaPointerAttributes){0};
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
    };
    void *places[] = {&type, &is_managed, &attributes->device, &attributes->devicePointer, &attributes->hostPointer};
    TRY(DRIVER(cuPointerGetAttributes, COUNT(wanted), wanted, places, device_address(address)));
    attributes->type = is_managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    if (attributes->type == cudaMemoryTypeUnregistered) {
        attributes->device = cudaInvalidDeviceId;
        attributes->hostPointer = (void *)address;
    }
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *address, size_t bytes, unsigned flags) {
    FORWARD(cuMemHostRegister, address, bytes, flags);
}

cudaError_t cudaHostUnregister(void *address) { FORWARD(cuMemHostUnregister, address); }

cudaError_t cudaHostGetDevicePointer(void **address, void *host, unsigned flags) {
    FORWARD(cuMemHostGetDevicePointer, (CUdeviceptr *)address, host, flags);
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host) { FORWARD(cuMemHostGetFlags, flags, host); }

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) { FORWARD(cuMemGetInfo, available, total); }

cudaError_t cudaMemAdvise(
    const void *address, size_t bytes, enum cudaMemoryAdvise advice, struct cudaMemLocation location) {
    FORWARD(cuMemAdvise, device_address(address), bytes, (CUmem_advise)advice, driver_location(location));
}

cudaError_t cudaMemRangeGetAttribute(
    void *value, size_t value_bytes, enum cudaMemRangeAttribute attribute, const void *address, size_t bytes) {
    FORWARD(
        cuMemRangeGetAttribute, value, value_bytes, (CUmem_range_attribute)attribute, device_address(address), bytes);
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address) {
    FORWARD(cuIpcGetMemHandle, (CUipcMemHandle *)handle, device_address(address));
}

cudaError_t cudaIpcCloseMemHandle(void *address) { FORWARD(cuIpcCloseMemHandle, device_address(address)); }

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
    FORWARD(cuIpcGetEventHandle, (CUipcEventHandle *)handle, event);
}

cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t given, unsigned flags) {
    CUipcMemHandle handle;
    memcpy(&handle, &given, sizeof handle);
    FORWARD(cuIpcOpenMemHandle, (CUdeviceptr *)address, handle, flags);
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t given) {
    CUipcEventHandle handle;
    memcpy(&handle, &given, sizeof handle);
    FORWARD(cuIpcOpenEventHandle, event, handle);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
    CUcontext to_context, from_context;
    TRY(gpuc_primary_context(&to_context, to_device));
    TRY(gpuc_primary_context(&from_context, from_device));
    FORWARD(cuMemcpyPeer, device_address(to), to_context, device_address(from), from_context, bytes);
}

cudaError_t cudaMemcpyPeerAsync(
    void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream) {
    CUcontext to_context, from_context;
    TRY(gpuc_primary_context(&to_context, to_device));
    TRY(gpuc_primary_context(&from_context, from_device));
    FORWARD(cuMemcpyPeerAsync, device_address(to), to_context, device_address(from), from_context, bytes, stream);
}
