/* The calls that a CUDA compiler generates, to register device code and to launch kernels. */
#ifndef __GPUC_HOST_RUNTIME_H__
#define __GPUC_HOST_RUNTIME_H__

#include "../driver_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `wrapper` points to {int 0x466243b1, int 1, the fatbin's address, a null pointer}. */
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **module);
void __cudaUnregisterFatBinary(void **module);
void __cudaRegisterFunction(
    void **module, const char *stub, char *unused, const char *name, int thread_limit, uint3 *thread, uint3 *block,
    dim3 *block_shape, dim3 *grid_shape, int *warp_size);
void __cudaRegisterVar(
    void **module, char *shadow, char *unused, const char *name, int is_extern, size_t bytes, int is_constant,
    int is_global);
/* `*address` becomes the variable's address when the module is loaded, which __cudaInitModule does. */
void __cudaRegisterManagedVar(
    void **module, void **address, char *unused, const char *name, int is_extern, size_t bytes, int is_constant,
    int is_global);
/* Returns whether the module is loaded. */
char __cudaInitModule(void **module);

/* `<<<>>>` pushes its configuration, and the kernel's stub pops it. Both return zero on success. */
unsigned __cudaPushCallConfiguration(
    dim3 grid, dim3 block __dv(1), size_t shared_bytes __dv(0), struct CUstream_st *stream __dv(0));
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream);

#ifdef __cplusplus
}
#endif

#endif
