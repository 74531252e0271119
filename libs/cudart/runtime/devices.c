/* Devices and their contexts. A thread works in its current context, or else in the first device's primary one. */
#include <pthread.h>

#include "runtime.h"

enum { MOST_DEVICES = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The runtime holds one reference to each of these. */
static CUcontext primary_contexts[MOST_DEVICES];
/* A bit for each device whose primary context was reset, and must be retained again before its next use. */
static _Atomic uint64_t reset_devices;

cudaError_t gpuc_primary_context(CUcontext *context, int device) {
    TRY(gpuc_load_driver());
    REQUIRE(device >= 0 && device < MOST_DEVICES, cudaErrorInvalidDevice);
    uint64_t bit = UINT64_C(1) << device;
    cudaError_t error = cudaSuccess;
    pthread_mutex_lock(&lock);
    if (!primary_contexts[device] || (reset_devices & bit)) {
        bool was_held = primary_contexts[device] != NULL;
        error = DRIVER(cuDevicePrimaryCtxRetain, &primary_contexts[device], device);
        if (!error && was_held) error = DRIVER(cuDevicePrimaryCtxRelease, device);
        if (!error) reset_devices &= ~bit;
    }
    *context = primary_contexts[device];
    pthread_mutex_unlock(&lock);
    return error;
}

cudaError_t gpuc_current_context(CUcontext *context) {
    TRY(gpuc_load_driver());
    TRY(DRIVER(cuCtxGetCurrent, context));
    if (!*context) {
        TRY(gpuc_primary_context(context, 0));
        return DRIVER(cuCtxSetCurrent, *context);
    }
    for (uint64_t devices = reset_devices; devices != 0; devices &= devices - 1) {
        int device = __builtin_ctzll(devices);
        if (primary_contexts[device] == *context) return gpuc_primary_context(context, device);
    }
    return cudaSuccess;
}

cudaError_t gpuc_enter(void) {
    CUcontext context;
    return gpuc_current_context(&context);
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (count) *count = 0;
    QUERY(cuDeviceGetCount, count);
}

cudaError_t cudaGetDevice(int *device) {
    CUcontext context;
    REQUIRE(device, cudaErrorInvalidValue);
    TRY(gpuc_load_driver());
    TRY(DRIVER(cuCtxGetCurrent, &context));
    if (context) FORWARD(cuCtxGetDevice, device);
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    CUcontext context;
    TRY(gpuc_primary_context(&context, device));
    QUERY(cuCtxSetCurrent, context);
}

/* Host memory can always be mapped, so the driver does not take that flag. */
static cudaError_t set_flags(int device, unsigned flags) {
    QUERY(cuDevicePrimaryCtxSetFlags, device, flags & ~(unsigned)cudaDeviceMapHost);
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
    CUcontext context;
    REQUIRE(flags <= cudaInitDeviceFlagsAreValid, cudaErrorInvalidValue);
    if (flags) TRY(set_flags(device, device_flags));
    return gpuc_keep(gpuc_primary_context(&context, device));
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    int device;
    TRY(cudaGetDevice(&device));
    return set_flags(device, flags);
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    TRY(gpuc_enter());
    TRY(DRIVER(cuCtxGetFlags, flags));
    *flags |= cudaDeviceMapHost;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    int device;
    TRY(cudaGetDevice(&device));
    TRY(DRIVER(cuDevicePrimaryCtxReset, device));
    if (device < MOST_DEVICES) reset_devices |= UINT64_C(1) << device;
    gpuc_forget_fault();
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
    TRY(gpuc_enter());
    TRY(DRIVER(cuCtxSynchronize));
    /* Any fault that is still kept was another context's. */
    gpuc_forget_fault();
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    int device;
    CUcontext context;
    TRY(cudaGetDevice(&device));
    REQUIRE(peer != device, cudaErrorInvalidDevice);
    TRY(gpuc_primary_context(&context, peer));
    FORWARD(cuCtxEnablePeerAccess, context, flags);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    CUcontext context;
    TRY(gpuc_primary_context(&context, peer));
    FORWARD(cuCtxDisablePeerAccess, context);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) { QUERY(cuDeviceCanAccessPeer, can, device, peer); }

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int from, int to) {
    QUERY(cuDeviceGetP2PAttribute, value, (CUdevice_P2PAttribute)attribute, from, to);
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int capacity, int device) {
    QUERY(cuDeviceGetPCIBusId, id, capacity, device);
}

cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *id) { QUERY(cuDeviceGetByPCIBusId, device, id); }

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) { FORWARD(cuCtxGetLimit, value, (CUlimit)limit); }

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) { FORWARD(cuCtxSetLimit, (CUlimit)limit, value); }

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *choice) {
    FORWARD(cuCtxGetCacheConfig, (CUfunc_cache *)choice);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache choice) { FORWARD(cuCtxSetCacheConfig, (CUfunc_cache)choice); }

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *choice) {
    FORWARD(cuCtxGetSharedMemConfig, (CUsharedconfig *)choice);
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig choice) {
    FORWARD(cuCtxSetSharedMemConfig, (CUsharedconfig)choice);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    FORWARD(cuCtxGetStreamPriorityRange, least, greatest);
}

cudaError_t cudaCtxResetPersistingL2Cache(void) { FORWARD(cuCtxResetPersistingL2Cache); }

cudaError_t cudaProfilerStart(void) { FORWARD(cuProfilerStart); }

cudaError_t cudaProfilerStop(void) { FORWARD(cuProfilerStop); }
