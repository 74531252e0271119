/* The calls for graphs whose arguments the driver takes as they are. */
#include "runtime.h"

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    FORWARD(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)mode);
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) { FORWARD(cuGraphCreate, graph, flags); }

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { FORWARD(cuGraphDestroy, graph); }

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) { FORWARD(cuGraphClone, clone, graph); }

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *cloned, cudaGraphNode_t node, cudaGraph_t clone) {
    FORWARD(cuGraphNodeFindInClone, cloned, node, clone);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) { FORWARD(cuGraphDestroyNode, node); }

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type) {
    FORWARD(cuGraphNodeGetType, node, (CUgraphNodeType *)type);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    FORWARD(cuGraphGetNodes, graph, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    FORWARD(cuGraphGetRootNodes, graph, nodes, count);
}

cudaError_t cudaGraphGetEdges(
    cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, cudaGraphEdgeData *edges, size_t *count) {
    FORWARD(cuGraphGetEdges, graph, from, to, (CUgraphEdgeData *)edges, count);
}

cudaError_t cudaGraphNodeGetDependencies(
    cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges, size_t *count) {
    FORWARD(cuGraphNodeGetDependencies, node, nodes, (CUgraphEdgeData *)edges, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(
    cudaGraphNode_t node, cudaGraphNode_t *nodes, cudaGraphEdgeData *edges, size_t *count) {
    FORWARD(cuGraphNodeGetDependentNodes, node, nodes, (CUgraphEdgeData *)edges, count);
}

cudaError_t cudaGraphAddDependencies(
    cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
    size_t count) {
    FORWARD(cuGraphAddDependencies, graph, from, to, (const CUgraphEdgeData *)edges, count);
}

cudaError_t cudaGraphRemoveDependencies(
    cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
    size_t count) {
    FORWARD(cuGraphRemoveDependencies, graph, from, to, (const CUgraphEdgeData *)edges, count);
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags) {
    FORWARD(cuGraphDebugDotPrint, graph, path, flags);
}

cudaError_t cudaGraphAddEmptyNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count) {
    FORWARD(cuGraphAddEmptyNode, node, graph, after, count);
}

cudaError_t cudaGraphKernelNodeGetAttribute(
    cudaGraphNode_t node, cudaKernelNodeAttrID attribute, cudaKernelNodeAttrValue *value) {
    FORWARD(cuGraphKernelNodeGetAttribute, node, (CUkernelNodeAttrID)attribute, (CUkernelNodeAttrValue *)value);
}

cudaError_t cudaGraphKernelNodeSetAttribute(
    cudaGraphNode_t node, cudaKernelNodeAttrID attribute, const cudaKernelNodeAttrValue *value) {
    FORWARD(cuGraphKernelNodeSetAttribute, node, (CUkernelNodeAttrID)attribute, (const CUkernelNodeAttrValue *)value);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *fill) {
    FORWARD(cuGraphMemsetNodeGetParams, node, (CUDA_MEMSET_NODE_PARAMS *)fill);
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const struct cudaMemsetParams *fill) {
    FORWARD(cuGraphMemsetNodeSetParams, node, (const CUDA_MEMSET_NODE_PARAMS *)fill);
}

cudaError_t cudaGraphAddHostNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    const struct cudaHostNodeParams *call) {
    FORWARD(cuGraphAddHostNode, node, graph, after, count, (const CUDA_HOST_NODE_PARAMS *)call);
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *call) {
    FORWARD(cuGraphHostNodeGetParams, node, (CUDA_HOST_NODE_PARAMS *)call);
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const struct cudaHostNodeParams *call) {
    FORWARD(cuGraphHostNodeSetParams, node, (const CUDA_HOST_NODE_PARAMS *)call);
}

cudaError_t cudaGraphAddChildGraphNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, cudaGraph_t child) {
    FORWARD(cuGraphAddChildGraphNode, node, graph, after, count, child);
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child) {
    FORWARD(cuGraphChildGraphNodeGetGraph, node, child);
}

cudaError_t cudaGraphAddEventRecordNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, cudaEvent_t event) {
    FORWARD(cuGraphAddEventRecordNode, node, graph, after, count, event);
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event) {
    FORWARD(cuGraphEventRecordNodeGetEvent, node, event);
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
    FORWARD(cuGraphEventRecordNodeSetEvent, node, event);
}

cudaError_t cudaGraphAddEventWaitNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, cudaEvent_t event) {
    FORWARD(cuGraphAddEventWaitNode, node, graph, after, count, event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event) {
    FORWARD(cuGraphEventWaitNodeGetEvent, node, event);
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
    FORWARD(cuGraphEventWaitNodeSetEvent, node, event);
}

cudaError_t cudaGraphAddMemAllocNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
    struct cudaMemAllocNodeParams *allocation) {
    FORWARD(cuGraphAddMemAllocNode, node, graph, after, count, (CUDA_MEM_ALLOC_NODE_PARAMS *)allocation);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams *allocation) {
    FORWARD(cuGraphMemAllocNodeGetParams, node, (CUDA_MEM_ALLOC_NODE_PARAMS *)allocation);
}

cudaError_t cudaGraphAddMemFreeNode(
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count, void *address) {
    FORWARD(cuGraphAddMemFreeNode, node, graph, after, count, device_address(address));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *address) {
    FORWARD(cuGraphMemFreeNodeGetParams, node, address);
}

cudaError_t cudaDeviceGraphMemTrim(int device) { FORWARD(cuDeviceGraphMemTrim, device); }

cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value) {
    FORWARD(cuDeviceGetGraphMemAttribute, device, (CUgraphMem_attribute)attribute, value);
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute, void *value) {
    FORWARD(cuDeviceSetGraphMemAttribute, device, (CUgraphMem_attribute)attribute, value);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *instance, cudaGraph_t graph, unsigned long long flags) {
    FORWARD(cuGraphInstantiate, instance, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *instance, cudaGraph_t graph, unsigned long long flags) {
    FORWARD(cuGraphInstantiateWithFlags, instance, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) { FORWARD(cuGraphExecDestroy, instance); }

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t instance, unsigned long long *flags) {
    FORWARD(cuGraphExecGetFlags, instance, (cuuint64_t *)flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *result) {
    FORWARD(cuGraphExecUpdate, instance, graph, (CUgraphExecUpdateResultInfo *)result);
}

cudaError_t cudaGraphExecHostNodeSetParams(
    cudaGraphExec_t instance, cudaGraphNode_t node, const struct cudaHostNodeParams *call) {
    FORWARD(cuGraphExecHostNodeSetParams, instance, node, (const CUDA_HOST_NODE_PARAMS *)call);
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraph_t child) {
    FORWARD(cuGraphExecChildGraphNodeSetParams, instance, node, child);
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t instance, cudaGraphNode_t node, cudaEvent_t event) {
    FORWARD(cuGraphExecEventRecordNodeSetEvent, instance, node, event);
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t instance, cudaGraphNode_t node, cudaEvent_t event) {
    FORWARD(cuGraphExecEventWaitNodeSetEvent, instance, node, event);
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned *is_enabled) {
    FORWARD(cuGraphNodeGetEnabled, instance, node, is_enabled);
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned is_enabled) {
    FORWARD(cuGraphNodeSetEnabled, instance, node, is_enabled);
}

cudaError_t cudaUserObjectCreate(
    cudaUserObject_t *object, void *data, cudaHostFn_t destructor, unsigned count, unsigned flags) {
    FORWARD(cuUserObjectCreate, object, data, destructor, count, flags);
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
    FORWARD(cuUserObjectRetain, object, count);
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
    FORWARD(cuUserObjectRelease, object, count);
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags) {
    FORWARD(cuGraphRetainUserObject, graph, object, count, flags);
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
    FORWARD(cuGraphReleaseUserObject, graph, object, count);
}
