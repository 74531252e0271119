/* The names and meanings of errors. */
#include "runtime.h"

#define MEANING(error, meaning) {error, #error, meaning}
#define NAME(error) {error, #error, NULL}

static const struct row {
    cudaError_t error;
    const char *name, *meaning;
} ROWS[] = {
    MEANING(cudaSuccess, "no error"),
    MEANING(cudaErrorInvalidValue, "invalid argument"),
    MEANING(cudaErrorMemoryAllocation, "out of memory"),
    MEANING(cudaErrorInitializationError, "initialization error"),
    MEANING(cudaErrorCudartUnloading, "driver shutting down"),
    MEANING(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    MEANING(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    MEANING(cudaErrorInvalidSymbol, "invalid device symbol"),
    MEANING(cudaErrorInvalidHostPointer, "invalid host pointer"),
    MEANING(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    MEANING(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    MEANING(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    MEANING(cudaErrorInvalidFilterSetting, "only floating-point texels can be filtered linearly"),
    MEANING(cudaErrorInvalidNormSetting, "only 8-bit and 16-bit integers can be read as normalized floats"),
    MEANING(cudaErrorInsufficientDriver, "there is no usable CUDA driver"),
    MEANING(cudaErrorCallRequiresNewerDriver, "the call needs a newer CUDA driver"),
    MEANING(cudaErrorMissingConfiguration, "a kernel was called without a launch configuration"),
    MEANING(cudaErrorInvalidDeviceFunction, "invalid device function"),
    MEANING(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    MEANING(cudaErrorInvalidDevice, "invalid device ordinal"),
    MEANING(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    MEANING(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    MEANING(cudaErrorNotReady, "device not ready"),
    MEANING(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    MEANING(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    MEANING(cudaErrorAssert, "device-side assert triggered"),
    MEANING(cudaErrorMisalignedAddress, "misaligned address"),
    MEANING(cudaErrorLaunchFailure, "unspecified launch failure"),
    MEANING(cudaErrorNotSupported, "operation not supported"),
    MEANING(cudaErrorUnknown, "unknown error"),
    NAME(cudaErrorProfilerDisabled), NAME(cudaErrorProfilerNotInitialized), NAME(cudaErrorProfilerAlreadyStarted),
    NAME(cudaErrorProfilerAlreadyStopped), NAME(cudaErrorInvalidTexture), NAME(cudaErrorInvalidTextureBinding),
    NAME(cudaErrorAddressOfConstant), NAME(cudaErrorTextureFetchFailed), NAME(cudaErrorTextureNotBound),
    NAME(cudaErrorSynchronizationError), NAME(cudaErrorMixedDeviceExecution), NAME(cudaErrorNotYetImplemented),
    NAME(cudaErrorMemoryValueTooLarge), NAME(cudaErrorStubLibrary), NAME(cudaErrorInvalidSurface),
    NAME(cudaErrorDuplicateVariableName), NAME(cudaErrorDuplicateTextureName), NAME(cudaErrorDuplicateSurfaceName),
    NAME(cudaErrorDevicesUnavailable), NAME(cudaErrorIncompatibleDriverContext), NAME(cudaErrorPriorLaunchFailure),
    NAME(cudaErrorLaunchMaxDepthExceeded), NAME(cudaErrorLaunchFileScopedTex), NAME(cudaErrorLaunchFileScopedSurf),
    NAME(cudaErrorSyncDepthExceeded), NAME(cudaErrorLaunchPendingCountExceeded), NAME(cudaErrorDeviceNotLicensed),
    NAME(cudaErrorSoftwareValidityNotEstablished), NAME(cudaErrorStartupFailure), NAME(cudaErrorInvalidKernelImage),
    NAME(cudaErrorDeviceUninitialized), NAME(cudaErrorMapBufferObjectFailed), NAME(cudaErrorUnmapBufferObjectFailed),
    NAME(cudaErrorArrayIsMapped), NAME(cudaErrorAlreadyMapped), NAME(cudaErrorAlreadyAcquired),
    NAME(cudaErrorNotMapped), NAME(cudaErrorNotMappedAsArray), NAME(cudaErrorNotMappedAsPointer),
    NAME(cudaErrorECCUncorrectable), NAME(cudaErrorUnsupportedLimit), NAME(cudaErrorDeviceAlreadyInUse),
    NAME(cudaErrorPeerAccessUnsupported), NAME(cudaErrorInvalidPtx), NAME(cudaErrorInvalidGraphicsContext),
    NAME(cudaErrorNvlinkUncorrectable), NAME(cudaErrorJitCompilerNotFound), NAME(cudaErrorUnsupportedPtxVersion),
    NAME(cudaErrorJitCompilationDisabled), NAME(cudaErrorUnsupportedExecAffinity),
    NAME(cudaErrorUnsupportedDevSideSync), NAME(cudaErrorContained), NAME(cudaErrorInvalidSource),
    NAME(cudaErrorFileNotFound), NAME(cudaErrorSharedObjectSymbolNotFound), NAME(cudaErrorSharedObjectInitFailed),
    NAME(cudaErrorOperatingSystem), NAME(cudaErrorIllegalState), NAME(cudaErrorLossyQuery),
    NAME(cudaErrorSymbolNotFound), NAME(cudaErrorLaunchTimeout), NAME(cudaErrorLaunchIncompatibleTexturing),
    NAME(cudaErrorPeerAccessAlreadyEnabled), NAME(cudaErrorPeerAccessNotEnabled), NAME(cudaErrorSetOnActiveProcess),
    NAME(cudaErrorContextIsDestroyed), NAME(cudaErrorTooManyPeers), NAME(cudaErrorHostMemoryAlreadyRegistered),
    NAME(cudaErrorHostMemoryNotRegistered), NAME(cudaErrorHardwareStackError), NAME(cudaErrorIllegalInstruction),
    NAME(cudaErrorInvalidAddressSpace), NAME(cudaErrorInvalidPc), NAME(cudaErrorCooperativeLaunchTooLarge),
    NAME(cudaErrorTensorMemoryLeak), NAME(cudaErrorNotPermitted), NAME(cudaErrorSystemNotReady),
    NAME(cudaErrorSystemDriverMismatch), NAME(cudaErrorCompatNotSupportedOnDevice), NAME(cudaErrorMpsConnectionFailed),
    NAME(cudaErrorMpsRpcFailure), NAME(cudaErrorMpsServerNotReady), NAME(cudaErrorMpsMaxClientsReached),
    NAME(cudaErrorMpsMaxConnectionsReached), NAME(cudaErrorMpsClientTerminated), NAME(cudaErrorCdpNotSupported),
    NAME(cudaErrorCdpVersionMismatch), NAME(cudaErrorStreamCaptureUnsupported), NAME(cudaErrorStreamCaptureInvalidated),
    NAME(cudaErrorStreamCaptureMerge), NAME(cudaErrorStreamCaptureUnmatched), NAME(cudaErrorStreamCaptureUnjoined),
    NAME(cudaErrorStreamCaptureIsolation), NAME(cudaErrorStreamCaptureImplicit), NAME(cudaErrorCapturedEvent),
    NAME(cudaErrorStreamCaptureWrongThread), NAME(cudaErrorTimeout), NAME(cudaErrorGraphExecUpdateFailure),
    NAME(cudaErrorExternalDevice), NAME(cudaErrorInvalidClusterSize), NAME(cudaErrorFunctionNotLoaded),
    NAME(cudaErrorInvalidResourceType), NAME(cudaErrorInvalidResourceConfiguration), NAME(cudaErrorApiFailureBase),
};

static const char UNRECOGNIZED[] = "unrecognized error code";

static const struct row *row_of(cudaError_t error) {
    for (size_t index = 0; index < COUNT(ROWS); index++) {
        if (ROWS[index].error == error) return &ROWS[index];
    }
    return NULL;
}

const char *cudaGetErrorName(cudaError_t error) {
    const struct row *row = row_of(error);
    return row ? row->name : UNRECOGNIZED;
}

/* The driver describes the errors that have no meaning above. */
const char *cudaGetErrorString(cudaError_t error) {
    const struct row *row = row_of(error);
    if (!row) return UNRECOGNIZED;
    const char *meaning = row->meaning;
    if (!meaning && !gpuc_load_driver()) DRIVER(cuGetErrorString, (CUresult)error, &meaning);
    return meaning ? meaning : row->name;
}
