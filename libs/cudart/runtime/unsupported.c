/* The rest of the calls that NVIDIA's runtime exports, up to CUDA 13.5. They exist so that programs link and load.
   Each returns cudaErrorNotSupported, and says so the first time. */
#include <stdio.h>

#include "runtime.h"

static cudaError_t refuse(atomic_flag *has_said, const char *name) {
    if (!atomic_flag_test_and_set(has_said)) fprintf(stderr, "gpuc: error: this CUDA runtime has no `%s`\n", name);
    return gpuc_keep(cudaErrorNotSupported);
}

#define LACKS(name)                                                                                                    \
    EXPORTED cudaError_t name(void) {                                                                                  \
        static atomic_flag has_said = ATOMIC_FLAG_INIT;                                                                \
        return refuse(&has_said, #name);                                                                               \
    }

LACKS(__cudaGetProcAddress) LACKS(__cudaRegisterHostVar) LACKS(__cudaRegisterUnifiedTable)
LACKS(cudaArrayGetMemoryRequirements) LACKS(cudaArrayGetPlane) LACKS(cudaArrayGetSparseProperties)
LACKS(cudaDestroyExternalMemory) LACKS(cudaDestroyExternalSemaphore) LACKS(cudaDevResourceGenerateDesc)
LACKS(cudaDevSmResourceSplit) LACKS(cudaDevSmResourceSplitByCount) LACKS(cudaDeviceFlushGPUDirectRDMAWrites)
LACKS(cudaDeviceGetDevResource) LACKS(cudaDeviceGetExecutionCtx) LACKS(cudaDeviceGetHostAtomicCapabilities)
LACKS(cudaDeviceGetNvSciSyncAttributes) LACKS(cudaDeviceGetP2PAtomicCapabilities)
LACKS(cudaDeviceGetTexture1DLinearMaxWidth) LACKS(cudaDeviceRegisterAsyncNotification)
LACKS(cudaDeviceUnregisterAsyncNotification) LACKS(cudaEGLStreamConsumerAcquireFrame)
LACKS(cudaEGLStreamConsumerConnect) LACKS(cudaEGLStreamConsumerConnectWithFlags) LACKS(cudaEGLStreamConsumerDisconnect)
LACKS(cudaEGLStreamConsumerReleaseFrame) LACKS(cudaEGLStreamProducerConnect) LACKS(cudaEGLStreamProducerDisconnect)
LACKS(cudaEGLStreamProducerPresentFrame) LACKS(cudaEGLStreamProducerReturnFrame) LACKS(cudaEventCreateFromEGLSync)
LACKS(cudaExecutionCtxDestroy) LACKS(cudaExecutionCtxGetDevResource) LACKS(cudaExecutionCtxGetDevice)
LACKS(cudaExecutionCtxGetId) LACKS(cudaExecutionCtxRecordEvent) LACKS(cudaExecutionCtxStreamCreate)
LACKS(cudaExecutionCtxSynchronize) LACKS(cudaExecutionCtxWaitEvent) LACKS(cudaExternalMemoryGetMappedBuffer)
LACKS(cudaExternalMemoryGetMappedMipmappedArray) LACKS(cudaFuncGetParamCount) LACKS(cudaGLGetDevices)
LACKS(cudaGLMapBufferObject) LACKS(cudaGLMapBufferObjectAsync) LACKS(cudaGLRegisterBufferObject)
LACKS(cudaGLSetBufferObjectMapFlags) LACKS(cudaGLSetGLDevice) LACKS(cudaGLUnmapBufferObject)
LACKS(cudaGLUnmapBufferObjectAsync) LACKS(cudaGLUnregisterBufferObject) LACKS(cudaGetExportTable)
LACKS(cudaGetTextureObjectResourceViewDesc) LACKS(cudaGetTextureObjectTextureDesc)
LACKS(cudaGraphAddExternalSemaphoresSignalNode) LACKS(cudaGraphAddExternalSemaphoresWaitNode)
LACKS(cudaGraphConditionalHandleCreate_v2) LACKS(cudaGraphExecExternalSemaphoresSignalNodeSetParams)
LACKS(cudaGraphExecExternalSemaphoresWaitNodeSetParams) LACKS(cudaGraphExecGetId)
LACKS(cudaGraphExecMemcpyNodeSetParamsFromSymbol) LACKS(cudaGraphExecMemcpyNodeSetParamsToSymbol)
LACKS(cudaGraphExternalSemaphoresSignalNodeGetParams) LACKS(cudaGraphExternalSemaphoresSignalNodeSetParams)
LACKS(cudaGraphExternalSemaphoresWaitNodeGetParams) LACKS(cudaGraphExternalSemaphoresWaitNodeSetParams)
LACKS(cudaGraphGetId) LACKS(cudaGraphKernelNodeCopyAttributes) LACKS(cudaGraphMemcpyNodeSetParamsFromSymbol)
LACKS(cudaGraphMemcpyNodeSetParamsToSymbol) LACKS(cudaGraphNodeGetContainingGraph) LACKS(cudaGraphNodeGetLocalId)
LACKS(cudaGraphNodeGetParams) LACKS(cudaGraphNodeGetToolsId) LACKS(cudaGraphicsEGLRegisterImage)
LACKS(cudaGraphicsGLRegisterBuffer) LACKS(cudaGraphicsGLRegisterImage) LACKS(cudaGraphicsMapResources)
LACKS(cudaGraphicsResourceGetMappedEglFrame) LACKS(cudaGraphicsResourceGetMappedMipmappedArray)
LACKS(cudaGraphicsResourceGetMappedPointer) LACKS(cudaGraphicsResourceSetMapFlags)
LACKS(cudaGraphicsSubResourceGetMappedArray) LACKS(cudaGraphicsUnmapResources) LACKS(cudaGraphicsUnregisterResource)
LACKS(cudaGraphicsVDPAURegisterOutputSurface) LACKS(cudaGraphicsVDPAURegisterVideoSurface) LACKS(cudaGreenCtxCreate)
LACKS(cudaImportExternalMemory) LACKS(cudaImportExternalSemaphore) LACKS(cudaLaunchHostFunc_v2)
LACKS(cudaLaunchHostFunc_v2_ptsz) LACKS(cudaLibraryGetUnifiedFunction) LACKS(cudaLogsCurrent) LACKS(cudaLogsDumpToFile)
LACKS(cudaLogsDumpToMemory) LACKS(cudaLogsRegisterCallback) LACKS(cudaLogsUnregisterCallback)
LACKS(cudaMemDiscardAndPrefetchBatchAsync) LACKS(cudaMemDiscardAndPrefetchBatchAsync_ptsz)
LACKS(cudaMemDiscardBatchAsync) LACKS(cudaMemDiscardBatchAsync_ptsz) LACKS(cudaMemGetLocationInfo)
LACKS(cudaMemPrefetchBatchAsync) LACKS(cudaMemPrefetchBatchAsync_ptsz) LACKS(cudaMemRangeGetAttributes)
LACKS(cudaMemcpy3DBatchAsync) LACKS(cudaMemcpy3DBatchAsync_ptsz) LACKS(cudaMemcpy3DPeer) LACKS(cudaMemcpy3DPeerAsync)
LACKS(cudaMemcpy3DPeerAsync_ptsz) LACKS(cudaMemcpy3DPeer_ptds) LACKS(cudaMemcpy3DWithAttributesAsync)
LACKS(cudaMemcpy3DWithAttributesAsync_ptsz) LACKS(cudaMemcpyArrayToArray) LACKS(cudaMemcpyArrayToArray_ptds)
LACKS(cudaMemcpyBatchAsync) LACKS(cudaMemcpyBatchAsync_ptsz) LACKS(cudaMemcpyWithAttributesAsync)
LACKS(cudaMemcpyWithAttributesAsync_ptsz) LACKS(cudaMipmappedArrayGetMemoryRequirements)
LACKS(cudaMipmappedArrayGetSparseProperties) LACKS(cudaSetValidDevices) LACKS(cudaSignalExternalSemaphoresAsync)
LACKS(cudaSignalExternalSemaphoresAsync_ptsz) LACKS(cudaStreamBeginRecaptureToGraph)
LACKS(cudaStreamBeginRecaptureToGraph_ptsz) LACKS(cudaStreamGetDevResource) LACKS(cudaStreamGetDevResource_ptsz)
LACKS(cudaSubgridCreate) LACKS(cudaSubgridWorkerGridCreate) LACKS(cudaSubgridWorksetCreate) LACKS(cudaVDPAUGetDevice)
LACKS(cudaVDPAUSetVDPAUDevice) LACKS(cudaWaitExternalSemaphoresAsync) LACKS(cudaWaitExternalSemaphoresAsync_ptsz)
