/* Memory pools. Their descriptions have the driver's layouts. */
#include "runtime.h"

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
    FORWARD(cuMemPoolCreate, pool, (const CUmemPoolProps *)properties);
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { FORWARD(cuMemPoolDestroy, pool); }

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes) { FORWARD(cuMemPoolTrimTo, pool, kept_bytes); }

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    FORWARD(cuMemPoolGetAttribute, pool, (CUmemPool_attribute)attribute, value);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
    FORWARD(cuMemPoolSetAttribute, pool, (CUmemPool_attribute)attribute, value);
}

cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool, struct cudaMemLocation *location) {
    FORWARD(cuMemPoolGetAccess, (CUmemAccess_flags *)flags, pool, (CUmemLocation *)location);
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *accesses, size_t count) {
    FORWARD(cuMemPoolSetAccess, pool, (const CUmemAccessDesc *)accesses, count);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    FORWARD(cuDeviceGetDefaultMemPool, pool, device);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) { FORWARD(cuDeviceGetMemPool, pool, device); }

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) { FORWARD(cuDeviceSetMemPool, device, pool); }

cudaError_t cudaMemGetDefaultMemPool(
    cudaMemPool_t *pool, struct cudaMemLocation *location, enum cudaMemAllocationType type) {
    FORWARD(cuMemGetDefaultMemPool, pool, (CUmemLocation *)location, (CUmemAllocationType)type);
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location, enum cudaMemAllocationType type) {
    FORWARD(cuMemGetMemPool, pool, (CUmemLocation *)location, (CUmemAllocationType)type);
}

cudaError_t cudaMemSetMemPool(struct cudaMemLocation *location, enum cudaMemAllocationType type, cudaMemPool_t pool) {
    FORWARD(cuMemSetMemPool, (CUmemLocation *)location, (CUmemAllocationType)type, pool);
}

cudaError_t cudaMemPoolExportToShareableHandle(
    void *handle, cudaMemPool_t pool, enum cudaMemAllocationHandleType type, unsigned flags) {
    FORWARD(cuMemPoolExportToShareableHandle, handle, pool, (CUmemAllocationHandleType)type, flags);
}

cudaError_t cudaMemPoolImportFromShareableHandle(
    cudaMemPool_t *pool, void *handle, enum cudaMemAllocationHandleType type, unsigned flags) {
    FORWARD(cuMemPoolImportFromShareableHandle, pool, handle, (CUmemAllocationHandleType)type, flags);
}

cudaError_t cudaMemPoolExportPointer(struct cudaMemPoolPtrExportData *data, void *address) {
    FORWARD(cuMemPoolExportPointer, (CUmemPoolPtrExportData *)data, device_address(address));
}

cudaError_t cudaMemPoolImportPointer(void **address, cudaMemPool_t pool, struct cudaMemPoolPtrExportData *data) {
    FORWARD(cuMemPoolImportPointer, (CUdeviceptr *)address, pool, (CUmemPoolPtrExportData *)data);
}
