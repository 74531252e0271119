/* Finds the driver's calls for a program that does not link with it. */
#include "../runtime.h"

/* cuda.h wraps this call for per-thread streams, but the driver has only the one symbol. */
#undef cuGetProcAddress_v2

cudaError_t cudaGetDriverEntryPointByVersion(
    const char *name, void **function, unsigned version, unsigned long long flags,
    enum cudaDriverEntryPointQueryResult *result) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
#endif
    QUERY(cuGetProcAddress, name, function, (int)version, flags, (CUdriverProcAddressQueryResult *)result);
}

cudaError_t cudaGetDriverEntryPoint(
    const char *name, void **function, unsigned long long flags, enum cudaDriverEntryPointQueryResult *result) {
    int version;
    TRY(cudaDriverGetVersion(&version));
    if (version > CUDART_VERSION) version = CUDART_VERSION;
    return cudaGetDriverEntryPointByVersion(name, function, (unsigned)version, flags, result);
}
