/* The driver's calls for devices, contexts, modules, streams and launches. Part of cuda.h. */

CUresult cuInit(unsigned flags);
CUresult cuDriverGetVersion(int *version);
CUresult cuGetErrorName(CUresult, const char **name);
CUresult cuGetErrorString(CUresult, const char **meaning);
CUresult cuGetProcAddress(
    const char *name, void **function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult *);

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static __inline__ CUresult cuGetProcAddress_v2_ptsz(
    const char *name, void **function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult *result) {
    if (flags == CU_GET_PROC_ADDRESS_DEFAULT) flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    return cuGetProcAddress_v2(name, function, version, flags, result);
}
#define cuGetProcAddress_v2 cuGetProcAddress_v2_ptsz
#endif

/* Devices. */
CUresult cuDeviceGetCount(int *count);
CUresult cuDeviceGet(CUdevice *, int ordinal);
CUresult cuDeviceGetName(char *name, int capacity, CUdevice);
CUresult cuDeviceGetUuid(CUuuid *, CUdevice);
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice);
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute, CUdevice);
CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice);
CUresult cuDeviceGetPCIBusId(char *id, int capacity, CUdevice);
CUresult cuDeviceGetByPCIBusId(CUdevice *, const char *id);
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer);
CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute, CUdevice from, CUdevice to);
CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice);
CUresult cuDevicePrimaryCtxRelease(CUdevice);
CUresult cuDevicePrimaryCtxReset(CUdevice);
CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned flags);
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned *flags, int *is_active);

/* Contexts. */
CUresult cuCtxCreate(CUcontext *, CUctxCreateParams *, unsigned flags, CUdevice);
CUresult cuCtxDestroy(CUcontext);
CUresult cuCtxAttach(CUcontext *, unsigned flags);
CUresult cuCtxDetach(CUcontext);
CUresult cuCtxPushCurrent(CUcontext);
CUresult cuCtxPopCurrent(CUcontext *);
CUresult cuCtxSetCurrent(CUcontext);
CUresult cuCtxGetCurrent(CUcontext *);
CUresult cuCtxGetDevice(CUdevice *);
CUresult cuCtxGetDevice_v2(CUdevice *, CUcontext);
CUresult cuCtxGetFlags(unsigned *flags);
CUresult cuCtxSetFlags(unsigned flags);
CUresult cuCtxGetId(CUcontext, unsigned long long *id);
CUresult cuCtxGetApiVersion(CUcontext, unsigned *version);
CUresult cuCtxSynchronize(void);
CUresult cuCtxGetLimit(size_t *value, CUlimit);
CUresult cuCtxSetLimit(CUlimit, size_t value);
CUresult cuCtxGetCacheConfig(CUfunc_cache *);
CUresult cuCtxSetCacheConfig(CUfunc_cache);
CUresult cuCtxGetSharedMemConfig(CUsharedconfig *);
CUresult cuCtxSetSharedMemConfig(CUsharedconfig);
CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest);
CUresult cuCtxResetPersistingL2Cache(void);
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags);
CUresult cuCtxDisablePeerAccess(CUcontext peer);
CUresult cuCtxRecordEvent(CUcontext, CUevent);
CUresult cuCtxWaitEvent(CUcontext, CUevent);
CUresult cuCtxFromGreenCtx(CUcontext *, CUgreenCtx);
CUresult cuGreenCtxCreate(CUgreenCtx *, CUdevResourceDesc, CUdevice, unsigned flags);
CUresult cuGreenCtxDestroy(CUgreenCtx);
CUresult cuGreenCtxGetId(CUgreenCtx, unsigned long long *id);

/* Modules, libraries and the linker. */
CUresult cuModuleLoad(CUmodule *, const char *path);
CUresult cuModuleLoadData(CUmodule *, const void *image);
CUresult cuModuleLoadDataEx(CUmodule *, const void *image, unsigned count, CUjit_option *, void **values);
CUresult cuModuleLoadFatBinary(CUmodule *, const void *image);
CUresult cuModuleUnload(CUmodule);
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *);
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *name);
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule);
CUresult cuModuleEnumerateFunctions(CUfunction *, unsigned capacity, CUmodule);
CUresult cuModuleGetGlobal(CUdeviceptr *, size_t *bytes, CUmodule, const char *name);
CUresult cuModuleGetTexRef(CUtexref *, CUmodule, const char *name);
CUresult cuModuleGetSurfRef(CUsurfref *, CUmodule, const char *name);
CUresult cuLibraryLoadData(
    CUlibrary *, const void *image, CUjit_option *, void **values, unsigned count, CUlibraryOption *,
    void **own_values, unsigned own_count);
CUresult cuLibraryLoadFromFile(
    CUlibrary *, const char *path, CUjit_option *, void **values, unsigned count, CUlibraryOption *, void **own_values,
    unsigned own_count);
CUresult cuLibraryUnload(CUlibrary);
CUresult cuLibraryGetKernel(CUkernel *, CUlibrary, const char *name);
CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary);
CUresult cuLibraryEnumerateKernels(CUkernel *, unsigned capacity, CUlibrary);
CUresult cuLibraryGetModule(CUmodule *, CUlibrary);
CUresult cuLibraryGetGlobal(CUdeviceptr *, size_t *bytes, CUlibrary, const char *name);
CUresult cuLibraryGetManaged(CUdeviceptr *, size_t *bytes, CUlibrary, const char *name);
CUresult cuLinkCreate(unsigned count, CUjit_option *, void **values, CUlinkState *);
CUresult cuLinkAddData(
    CUlinkState, CUjitInputType, void *image, size_t bytes, const char *name, unsigned count, CUjit_option *,
    void **values);
CUresult cuLinkAddFile(CUlinkState, CUjitInputType, const char *path, unsigned count, CUjit_option *, void **values);
CUresult cuLinkComplete(CUlinkState, void **image, size_t *bytes);
CUresult cuLinkDestroy(CUlinkState);

/* Kernels. */
CUresult cuKernelGetFunction(CUfunction *, CUkernel);
CUresult cuKernelGetLibrary(CUlibrary *, CUkernel);
CUresult cuKernelGetName(const char **name, CUkernel);
CUresult cuKernelGetParamInfo(CUkernel, size_t index, size_t *offset, size_t *bytes);
CUresult cuKernelGetAttribute(int *value, CUfunction_attribute, CUkernel, CUdevice);
CUresult cuKernelSetAttribute(CUfunction_attribute, int value, CUkernel, CUdevice);
CUresult cuKernelSetCacheConfig(CUkernel, CUfunc_cache, CUdevice);
CUresult cuFuncGetModule(CUmodule *, CUfunction);
CUresult cuFuncGetName(const char **name, CUfunction);
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t *offset, size_t *bytes);
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute, CUfunction);
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int value);
CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache);
CUresult cuFuncSetSharedMemConfig(CUfunction, CUsharedconfig);
CUresult cuFuncLoad(CUfunction);
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction, int threads, size_t shared_bytes);
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, CUfunction, int threads, size_t shared_bytes, unsigned flags);
CUresult cuOccupancyMaxPotentialBlockSize(
    int *grid, int *block, CUfunction, CUoccupancyB2DSize, size_t shared_bytes, int limit);
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(
    int *grid, int *block, CUfunction, CUoccupancyB2DSize, size_t shared_bytes, int limit, unsigned flags);
CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, CUfunction, int blocks, int threads);
CUresult cuOccupancyMaxPotentialClusterSize(int *blocks, CUfunction, const CUlaunchConfig *);
CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction, const CUlaunchConfig *);

/* Launches. */
CUresult cuLaunchKernel(
    CUfunction, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
    unsigned block_z, unsigned shared_bytes, CUstream, void **arguments, void **extra);
CUresult cuLaunchCooperativeKernel(
    CUfunction, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
    unsigned block_z, unsigned shared_bytes, CUstream, void **arguments);
CUresult cuLaunchKernelEx(const CUlaunchConfig *, CUfunction, void **arguments, void **extra);
CUresult cuLaunchHostFunc(CUstream, CUhostFn, void *data);

/* Launches that are set up one step at a time, as before CUDA 4. */
CUresult cuFuncSetBlockShape(CUfunction, int x, int y, int z);
CUresult cuFuncSetSharedSize(CUfunction, unsigned bytes);
CUresult cuParamSetSize(CUfunction, unsigned bytes);
CUresult cuParamSeti(CUfunction, int offset, unsigned value);
CUresult cuParamSetf(CUfunction, int offset, float value);
CUresult cuParamSetv(CUfunction, int offset, void *value, unsigned bytes);
CUresult cuParamSetTexRef(CUfunction, int unit, CUtexref);
CUresult cuLaunch(CUfunction);
CUresult cuLaunchGrid(CUfunction, int width, int height);
CUresult cuLaunchGridAsync(CUfunction, int width, int height, CUstream);

/* Streams and events. */
CUresult cuStreamCreate(CUstream *, unsigned flags);
CUresult cuStreamCreateWithPriority(CUstream *, unsigned flags, int priority);
CUresult cuStreamDestroy(CUstream);
CUresult cuStreamQuery(CUstream);
CUresult cuStreamSynchronize(CUstream);
CUresult cuStreamGetFlags(CUstream, unsigned *flags);
CUresult cuStreamGetPriority(CUstream, int *priority);
CUresult cuStreamGetDevice(CUstream, CUdevice *);
CUresult cuStreamGetId(CUstream, unsigned long long *id);
CUresult cuStreamGetCtx(CUstream, CUcontext *);
CUresult cuStreamGetCtx_v2(CUstream, CUcontext *, CUgreenCtx *);
CUresult cuStreamGetAttribute(CUstream, CUstreamAttrID, CUstreamAttrValue *);
CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID, const CUstreamAttrValue *);
CUresult cuStreamCopyAttributes(CUstream to, CUstream from);
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned flags);
CUresult cuStreamAddCallback(CUstream, CUstreamCallback, void *data, unsigned flags);
CUresult cuStreamAttachMemAsync(CUstream, CUdeviceptr, size_t bytes, unsigned flags);
CUresult cuStreamWaitValue32(CUstream, CUdeviceptr, cuuint32_t value, unsigned flags);
CUresult cuStreamWaitValue64(CUstream, CUdeviceptr, cuuint64_t value, unsigned flags);
CUresult cuStreamWriteValue32(CUstream, CUdeviceptr, cuuint32_t value, unsigned flags);
CUresult cuStreamWriteValue64(CUstream, CUdeviceptr, cuuint64_t value, unsigned flags);
CUresult cuEventCreate(CUevent *, unsigned flags);
CUresult cuEventDestroy(CUevent);
CUresult cuEventRecord(CUevent, CUstream);
CUresult cuEventRecordWithFlags(CUevent, CUstream, unsigned flags);
CUresult cuEventQuery(CUevent);
CUresult cuEventSynchronize(CUevent);
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
