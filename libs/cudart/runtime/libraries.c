/* Device code that the program loads by itself. */
#include "runtime.h"

cudaError_t cudaLibraryLoadData(
    cudaLibrary_t *library, const void *image, enum cudaJitOption *options, void **values, unsigned count,
    enum cudaLibraryOption *own_options, void **own_values, unsigned own_count) {
    FORWARD(
        cuLibraryLoadData, library, image, (CUjit_option *)options, values, count, (CUlibraryOption *)own_options,
        own_values, own_count);
}

cudaError_t cudaLibraryLoadFromFile(
    cudaLibrary_t *library, const char *path, enum cudaJitOption *options, void **values, unsigned count,
    enum cudaLibraryOption *own_options, void **own_values, unsigned own_count) {
    FORWARD(
        cuLibraryLoadFromFile, library, path, (CUjit_option *)options, values, count, (CUlibraryOption *)own_options,
        own_values, own_count);
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { FORWARD(cuLibraryUnload, library); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    FORWARD(cuLibraryGetKernel, kernel, library, name);
}

cudaError_t cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t library) {
    FORWARD(cuLibraryGetKernelCount, count, library);
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned capacity, cudaLibrary_t library) {
    FORWARD(cuLibraryEnumerateKernels, kernels, capacity, library);
}

cudaError_t cudaLibraryGetGlobal(void **address, size_t *bytes, cudaLibrary_t library, const char *name) {
    FORWARD(cuLibraryGetGlobal, (CUdeviceptr *)address, bytes, library, name);
}

cudaError_t cudaLibraryGetManaged(void **address, size_t *bytes, cudaLibrary_t library, const char *name) {
    FORWARD(cuLibraryGetManaged, (CUdeviceptr *)address, bytes, library, name);
}

cudaError_t cudaKernelSetAttributeForDevice(
    cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value, int device) {
    FORWARD(cuKernelSetAttribute, (CUfunction_attribute)attribute, value, kernel, device);
}
