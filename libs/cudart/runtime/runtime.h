/* What the parts of the runtime share.

   The runtime turns its calls into the driver's, which it finds with dlsym, so it needs no library at link time. The
   files in `ordered` hold the calls that use the default stream. They are compiled a second time with
   CUDA_API_PER_THREAD_DEFAULT_STREAM, which renames both the calls that they define and the driver's that they use. */
#ifndef GPUC_RUNTIME_H
#define GPUC_RUNTIME_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The static library hides its calls, so that each shared library that links it keeps a whole runtime to itself. */
#ifdef GPUC_SHARED
#pragma GCC visibility push(default)
#endif
#include <crt/host_runtime.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#ifdef GPUC_SHARED
#pragma GCC visibility pop
#define EXPORTED __attribute__((visibility("default")))
#else
#define EXPORTED
#endif

#include <cuda.h>
#include <cudaProfiler.h>

/* Only gpuc's driver has this call. */
CUresult cuEmulatorNoteOverrun(const char *variable, size_t size, size_t offset, size_t bytes);

/* Calls the driver, which must be loaded. Its error codes are also the runtime's. Each use looks its symbol up once. */
#define DRIVER(call, ...) ((cudaError_t)FIND(call)(__VA_ARGS__))
#define FIND(symbol)                                                                                                   \
    __extension__({                                                                                                    \
        static void *_Atomic cached_symbol;                                                                            \
        (__typeof__(&symbol))gpuc_find(&cached_symbol, #symbol);                                                       \
    })

/* Returns from the present call if a step fails, and keeps the error for cudaGetLastError. */
#define TRY(step)                                                                                                      \
    do {                                                                                                               \
        cudaError_t failure = (step);                                                                                  \
        if (failure != cudaSuccess) return gpuc_keep(failure);                                                         \
    } while (0)
#define REQUIRE(condition, error) TRY((condition) ? cudaSuccess : (error))

/* These end a call with one of the driver's. The first needs only the driver, and the second also a context. */
#define QUERY(...) return gpuc_keep(gpuc_load_driver() ? gpuc_load_driver() : DRIVER(__VA_ARGS__))
#define FORWARD(...)                                                                                                   \
    do {                                                                                                               \
        TRY(gpuc_enter());                                                                                             \
        return gpuc_keep(DRIVER(__VA_ARGS__));                                                                         \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline CUdeviceptr device_address(const void *pointer) { return (uintptr_t)pointer; }
static inline void *host_pointer(CUdeviceptr address) { return (void *)(uintptr_t)address; }

static inline CUmemLocation driver_location(struct cudaMemLocation location) {
    return (CUmemLocation){(CUmemLocationType)location.type, location.id};
}

/* loader.c */
cudaError_t gpuc_load_driver(void);
void *gpuc_find(void *_Atomic *found, const char *symbol);

/* errors.c */
cudaError_t gpuc_keep(cudaError_t error);
void gpuc_forget_fault(void);

/* devices.c. To enter is to make sure that the thread has a context. */
cudaError_t gpuc_enter(void);
cudaError_t gpuc_current_context(CUcontext *context);
cudaError_t gpuc_primary_context(CUcontext *context, int device);

/* modules.c */
cudaError_t gpuc_function(CUfunction *function, const void *kernel);
const void *gpuc_stub_of(CUfunction function);
cudaError_t gpuc_symbol_range(void **address, const void *symbol, size_t offset, size_t bytes);
unsigned gpuc_oldest_usable_arch(void);

/* kernels.c */
CUlaunchConfig gpuc_configuration(const cudaLaunchConfig_t *given);
cudaError_t gpuc_launch_error(cudaError_t error, dim3 grid, dim3 block);

/* arrays.c */
cudaError_t gpuc_driver_format(CUarray_format *name, unsigned *channels, const struct cudaChannelFormatDesc *texel);
cudaError_t gpuc_runtime_format(struct cudaChannelFormatDesc *texel, CUarray_format name, unsigned channels);
cudaError_t gpuc_array_shape(struct cudaExtent *extent, size_t *element_bytes, cudaArray_const_t array);

/* copies.c */
cudaError_t gpuc_describe_rows(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given);
cudaError_t gpuc_describe_copy(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given);
cudaError_t gpuc_read_copy(struct cudaMemcpy3DParms *copy, const CUDA_MEMCPY3D *given);

#endif
