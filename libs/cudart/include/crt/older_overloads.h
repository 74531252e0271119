/* The forms that calls had before CUDA 13, as overloads. Part of cuda_runtime.h. */

static inline cudaMemLocation __gpuc_location(int device) {
    cudaMemLocation location = {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, 0};
    if (device != cudaCpuDeviceId) location.id = device;
    return location;
}

static inline cudaError_t cudaMemPrefetchAsync(const void *address, size_t bytes, int device, cudaStream_t stream = 0) {
    return ::cudaMemPrefetchAsync(address, bytes, __gpuc_location(device), 0, stream);
}

static inline cudaError_t cudaMemAdvise(const void *address, size_t bytes, cudaMemoryAdvise advice, int device) {
    return ::cudaMemAdvise(address, bytes, advice, __gpuc_location(device));
}

static inline cudaError_t cudaGraphInstantiate(
    cudaGraphExec_t *instance, cudaGraph_t graph, cudaGraphNode_t *wrong_node, char *log, size_t capacity) {
    if (wrong_node) *wrong_node = 0;
    if (log && capacity > 0) *log = 0;
    return ::cudaGraphInstantiateWithFlags(instance, graph, 0);
}

static inline cudaError_t cudaGraphExecUpdate(
    cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphNode_t *wrong_node, cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo update = {cudaGraphExecUpdateError, 0, 0};
    cudaError_t error = ::cudaGraphExecUpdate(instance, graph, &update);
    if (wrong_node) *wrong_node = update.errorNode;
    if (result) *result = update.result;
    return error;
}

static inline cudaError_t cudaGraphAddNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    cudaGraphNodeParams *parameters) {
    return ::cudaGraphAddNode(node, graph, after, 0, count, parameters);
}

static inline cudaError_t cudaGraphGetEdges(
    cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
    return ::cudaGraphGetEdges(graph, from, to, 0, count);
}

static inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
    return ::cudaGraphNodeGetDependencies(node, nodes, 0, count);
}

static inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count) {
    return ::cudaGraphNodeGetDependentNodes(node, nodes, 0, count);
}

static inline cudaError_t cudaGraphAddDependencies(
    cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    return ::cudaGraphAddDependencies(graph, from, to, 0, count);
}

static inline cudaError_t cudaGraphRemoveDependencies(
    cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    return ::cudaGraphRemoveDependencies(graph, from, to, 0, count);
}
