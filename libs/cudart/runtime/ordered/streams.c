/* Waits for streams, queries and captures them, and orders events and allocations in them. */
#include "../runtime.h"

cudaError_t cudaStreamQuery(cudaStream_t stream) { FORWARD(cuStreamQuery, stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { FORWARD(cuStreamSynchronize, stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    FORWARD(cuStreamWaitEvent, stream, event, flags);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags) {
    FORWARD(cuStreamAddCallback, stream, (CUstreamCallback)(void (*)(void))callback, data, flags);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *address, size_t bytes, unsigned flags) {
    FORWARD(cuStreamAttachMemAsync, stream, device_address(address), bytes, flags);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) { FORWARD(cuStreamGetFlags, stream, flags); }

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) { FORWARD(cuStreamGetId, stream, id); }

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device) { FORWARD(cuStreamGetDevice, stream, device); }

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    FORWARD(cuStreamGetPriority, stream, priority);
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue *value) {
    FORWARD(cuStreamGetAttribute, stream, (CUstreamAttrID)attribute, (CUstreamAttrValue *)value);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue *value) {
    FORWARD(cuStreamSetAttribute, stream, (CUstreamAttrID)attribute, (const CUstreamAttrValue *)value);
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) { FORWARD(cuStreamCopyAttributes, to, from); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { FORWARD(cuEventRecord, event, stream); }

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    FORWARD(cuEventRecordWithFlags, event, stream, flags);
}

cudaError_t cudaMallocAsync(void **address, size_t bytes, cudaStream_t stream) {
    FORWARD(cuMemAllocAsync, (CUdeviceptr *)address, bytes, stream);
}

cudaError_t cudaMallocFromPoolAsync(void **address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    FORWARD(cuMemAllocFromPoolAsync, (CUdeviceptr *)address, bytes, pool, stream);
}

cudaError_t cudaFreeAsync(void *address, cudaStream_t stream) {
    FORWARD(cuMemFreeAsync, device_address(address), stream);
}

cudaError_t cudaMemPrefetchAsync(
    const void *address, size_t bytes, struct cudaMemLocation location, unsigned flags, cudaStream_t stream) {
    FORWARD(cuMemPrefetchAsync, device_address(address), bytes, driver_location(location), flags, stream);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    FORWARD(cuStreamBeginCapture, stream, (CUstreamCaptureMode)mode);
}

cudaError_t cudaStreamBeginCaptureToGraph(
    cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after, const cudaGraphEdgeData *edges, size_t count,
    enum cudaStreamCaptureMode mode) {
    FORWARD(
        cuStreamBeginCaptureToGraph, stream, graph, after, (const CUgraphEdgeData *)edges, count,
        (CUstreamCaptureMode)mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    FORWARD(cuStreamEndCapture, stream, graph);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    FORWARD(cuStreamIsCapturing, stream, (CUstreamCaptureStatus *)status);
}

cudaError_t cudaStreamGetCaptureInfo(
    cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id, cudaGraph_t *graph,
    const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges, size_t *count) {
    FORWARD(
        cuStreamGetCaptureInfo, stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id, graph, nodes,
        (const CUgraphEdgeData **)edges, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(
    cudaStream_t stream, cudaGraphNode_t *nodes, const cudaGraphEdgeData *edges, size_t count, unsigned flags) {
    FORWARD(cuStreamUpdateCaptureDependencies, stream, nodes, (const CUgraphEdgeData *)edges, count, flags);
}
