//! Calls that exist so that programs load, and that do nothing but say so.

use crate::status::Status;

macro_rules! unsupported {
    ($($name:ident)*) => {
        calls! {
            fn $($name)|*(_) {
                Err(Status::NotSupported)
            }
        }
    };
}

unsupported! {
    cuGetExportTable cuDeviceGetLuid cuDeviceGetByPCIBusId cuDeviceGetP2PAttribute cuDeviceGetDefaultMemPool
    cuDeviceGetMemPool cuDeviceSetMemPool cuDeviceGetTexture1DLinearMaxWidth cuDeviceGetGraphMemAttribute
    cuDeviceGraphMemTrim cuDeviceGetDevResource
    cuCtxAttach cuCtxEnablePeerAccess cuCtxDisablePeerAccess cuCtxResetPersistingL2Cache cuCtxGetExecAffinity
    cuCtxRecordEvent cuCtxWaitEvent cuCtxFromGreenCtx cuGreenCtxCreate cuGreenCtxDestroy
    cuMemHostRegister cuMemHostRegister_v2 cuMemHostUnregister cuMemHostGetFlags cuMemHostGetDevicePointer
    cuMemGetAddressRange cuMemRangeGetAttribute cuMemRangeGetAttributes cuPointerSetAttribute
    cuMemAddressReserve cuMemAddressFree cuMemCreate cuMemRelease cuMemMap cuMemUnmap cuMemSetAccess cuMemGetAccess
    cuMemGetAllocationGranularity cuMemExportToShareableHandle cuMemImportFromShareableHandle
    cuMemRetainAllocationHandle
    cuMemAllocFromPoolAsync cuMemPoolCreate cuMemPoolDestroy cuMemPoolTrimTo cuMemPoolSetAttribute
    cuMemPoolGetAttribute cuMemPoolSetAccess cuMemPoolGetAccess
    cuMemcpy2D cuMemcpy2DAsync cuMemcpy2DUnaligned cuMemcpy3D cuMemcpy3DAsync cuMemcpy3DPeer cuMemcpy3DPeerAsync
    cuMemcpyHtoA cuMemcpyAtoH cuMemcpyDtoA_v2 cuMemcpyAtoD_v2 cuMemcpyAtoA_v2 cuMemcpyBatchAsync cuMemsetD2D8
    cuMemsetD2D16 cuMemsetD2D32
    cuIpcGetMemHandle cuIpcOpenMemHandle cuIpcOpenMemHandle_v2 cuIpcCloseMemHandle cuIpcGetEventHandle
    cuIpcOpenEventHandle
    cuArrayCreate cuArray3DCreate cuArrayGetDescriptor_v2 cuArray3DGetDescriptor_v2 cuArrayGetPlane
    cuMipmappedArrayCreate cuMipmappedArrayGetLevel cuMipmappedArrayDestroy
    cuTexRefCreate cuTexRefDestroy cuTexRefSetAddress cuTexRefSetAddress2D cuTexRefSetMipmappedArray
    cuTexRefSetMaxAnisotropy cuTexRefGetAddress_v2 cuTexRefGetArray cuTexRefGetAddressMode cuTexRefGetFilterMode
    cuTexRefGetFormat cuTexRefGetFlags cuSurfRefGetArray cuTexObjectGetResourceDesc cuTexObjectGetTextureDesc
    cuSurfObjectGetResourceDesc
    cuTensorMapEncodeTiled cuTensorMapEncodeIm2col cuTensorMapReplaceAddress
    cuStreamGetCaptureInfo cuStreamBeginCaptureToGraph cuStreamUpdateCaptureDependencies
    cuThreadExchangeStreamCaptureMode cuStreamGetAttribute cuStreamSetAttribute cuStreamCopyAttributes
    cuStreamWaitValue32_v2 cuStreamWaitValue64_v2 cuStreamWriteValue32_v2 cuStreamWriteValue64_v2
    cuStreamBatchMemOp_v2
    cuLaunchCooperativeKernelMultiDevice cuOccupancyMaxActiveClusters cuOccupancyMaxPotentialClusterSize
    cuFuncIsLoaded cuFuncLoad cuLibraryGetManaged cuLibraryGetUnifiedFunction
    cuGraphClone cuGraphAddNode cuGraphDestroyNode cuGraphAddDependencies cuGraphRemoveDependencies cuGraphGetEdges
    cuGraphGetRootNodes cuGraphNodeGetType cuGraphNodeGetDependencies cuGraphNodeGetDependentNodes
    cuGraphNodeSetEnabled cuGraphKernelNodeGetParams cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetParams
    cuGraphKernelNodeSetParams_v2 cuGraphMemcpyNodeGetParams cuGraphMemcpyNodeSetParams cuGraphMemsetNodeGetParams
    cuGraphMemsetNodeSetParams cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphAddMemAllocNode
    cuGraphAddMemFreeNode cuGraphInstantiateWithParams cuGraphExecUpdate cuGraphExecUpdate_v2 cuGraphDebugDotPrint
    cuGraphConditionalHandleCreate cuUserObjectCreate cuUserObjectRetain cuUserObjectRelease
    cuImportExternalMemory cuExternalMemoryGetMappedBuffer cuDestroyExternalMemory cuImportExternalSemaphore
    cuSignalExternalSemaphoresAsync cuWaitExternalSemaphoresAsync cuDestroyExternalSemaphore
    cuGraphicsGLRegisterBuffer cuGraphicsGLRegisterImage cuGraphicsMapResources cuGraphicsUnmapResources
    cuGraphicsUnregisterResource cuGraphicsResourceGetMappedPointer_v2 cuGraphicsSubResourceGetMappedArray
    cuProfilerInitialize
}
