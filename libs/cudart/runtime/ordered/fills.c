/* Fills memory with a byte. */
#include "../runtime.h"

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    if (bytes == 0) return gpuc_keep(gpuc_enter());
    FORWARD(cuMemsetD8, device_address(to), (unsigned char)value, bytes);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    if (bytes == 0) return gpuc_keep(gpuc_enter());
    FORWARD(cuMemsetD8Async, device_address(to), (unsigned char)value, bytes, stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    FORWARD(cuMemsetD2D8, device_address(to), pitch, (unsigned char)value, width, height);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    FORWARD(cuMemsetD2D8Async, device_address(to), pitch, (unsigned char)value, width, height, stream);
}

static void *slice(struct cudaPitchedPtr volume, size_t z) {
    return (char *)volume.ptr + z * volume.pitch * volume.ysize;
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent) {
    REQUIRE(extent.depth <= 1 || extent.height <= to.ysize, cudaErrorInvalidValue);
    for (size_t z = 0; z < extent.depth && extent.width > 0 && extent.height > 0; z++) {
        TRY(cudaMemset2D(slice(to, z), to.pitch, value, extent.width, extent.height));
    }
    return cudaSuccess;
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream) {
    REQUIRE(extent.depth <= 1 || extent.height <= to.ysize, cudaErrorInvalidValue);
    for (size_t z = 0; z < extent.depth && extent.width > 0 && extent.height > 0; z++) {
        TRY(cudaMemset2DAsync(slice(to, z), to.pitch, value, extent.width, extent.height, stream));
    }
    return cudaSuccess;
}
